"""Time and memory from 300 to 3,000 subjects.

The scans are samples of the demo model, which need no registration. So this measures all that
could grow faster than the cohort, and `verbs` has the time that each raw scan adds.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort
from petgan.core.result import Cell, Table
from petgan.tasks import Simulate
from Utilities.benchmarks.timing import Timed, show, time_process
from Utilities.benchmarks.verbs import command_line

_SIZES = (300, 3000)


def _times(folder: Path, size: int, real: Path) -> dict[str, Timed]:
    os.environ["PETGAN_CACHE"] = str(folder / "cache")
    found = {}

    def time(verb: str, **settings: Any) -> Path:
        found[verb] = time_process(command_line(verb, settings | {"out": folder / verb}))
        return folder / verb / "cohort.csv"

    samples = time("sample", count=size // 2)
    time("cohort", folder=folder / "sample", tracer="florbetaben")
    prepared = time("prepare", cohort=samples)
    both = Cohort(read_cohort(prepared).rows + read_cohort(real).rows)  # Samples cannot validate.
    time(
        "train slices",
        cohort=write_cohort(both, folder / "both.csv"),
        steps=1,
        width=8,
        batch_size=2,
    )
    time("evaluate", real=real, synthetic=prepared, levels=22, max_subjects=100)
    return found


def run() -> Table:
    with tempfile.TemporaryDirectory() as name:
        real = Simulate(count=16, space="mni", out=Path(name, "real")).run().files["cohort"]
        small, large = (_times(Path(name, str(size)), size, real) for size in _SIZES)
    rows: list[list[Cell]] = [
        [verb, one.seconds, large[verb].seconds, one.peak_mb, large[verb].peak_mb]
        for verb, one in small.items()
    ]
    columns = [f"{unit}, {size:,}" for unit in ("Seconds", "Peak MB") for size in _SIZES]
    return Table("Scale", ["Verb", *columns], rows)


if __name__ == "__main__":
    show(run())
