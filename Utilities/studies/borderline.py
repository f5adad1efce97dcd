"""Both studies on simulated borderline cohorts, with true and with shuffled labels.

    python -m Utilities.studies.borderline FOLDER [amyloid amyloid-shuffled progression ...]

Everything is scaled down to minutes of one core, so most runs take the embedded generators in
place of training their own. Run it again to resume.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.card import DEMO
from petgan.core.cohort import Cohort, Row
from petgan.core.result import Result
from petgan.core.spaces import NAMED_LEVELS
from petgan.tasks.simulate import Simulate
from petgan.tasks.study import StudyAmyloid, StudyProgression
from Utilities.benchmarks.timing import show

_OWN = {"generator": None, "generator_steps": 50, "generator_width": 16, "generator_batch_size": 4}
RUNS: dict[str, dict[str, Any]] = {
    "amyloid": {},
    "amyloid-own-generator": _OWN | {"folds": 1},
    "amyloid-shuffled": {"shuffle_labels": True, "seeds": 1},
    "progression": {},
    "progression-shuffled": {"shuffle_labels": True, "seeds": 1, "with_leaky_protocol": True},
}
# Yan's sizes: the subjects with a PET, and the progressive ones with only an MRI.
_WITH_PET, _MRI_ONLY = 79, 29


def simulated(folder: Path, **fields: Any) -> Path:
    if not (folder / "result.json").exists():
        Simulate(space="mni", out=folder, overwrite=True, **fields).run()
    return folder / "cohort.csv"


def amyloid_cohort(folder: Path) -> Path:
    """Every burden is within 10 Centiloids of the cut-off."""
    return simulated(folder / "amyloid-cohort", count=100, centiloid_range=(15, 35), seed=1)


def progression_cohort(folder: Path) -> Path:
    """The simulator's anatomy says nothing of the label, so any MRI can stand for either class."""
    fields = {"labels": "progression", "centiloid_range": (0, 60)}
    table = simulated(folder / "progression-cohort", count=_WITH_PET + _MRI_ONLY, seed=2, **fields)
    rows = read_cohort(table).rows
    spare = [Row(row.subject, mri=row.mri, label="progressive") for row in rows[_WITH_PET:]]
    return write_cohort(Cohort((*rows[:_WITH_PET], *spare)), folder / "progression.csv")


def study(name: str, folder: Path) -> Result:
    fields: dict[str, Any] = {"folds": 2, "seeds": 2, "generator": DEMO} | RUNS[name]
    if name.startswith("amyloid"):
        levels = tuple(NAMED_LEVELS.values())
        table = amyloid_cohort(folder)
        return StudyAmyloid(cohort=table, levels=levels, out=folder / name, **fields).run()
    fields |= {"depth": 10, "width": 8, "spacing": 6, "epochs": 50}
    return StudyProgression(cohort=progression_cohort(folder), out=folder / name, **fields).run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="*", help=f"any of {', '.join(RUNS)}; all if left out")
    given = parser.parse_args()
    if unknown := set(given.runs) - set(RUNS):
        parser.error(f"there is no run '{unknown.pop()}'")
    for name in given.runs or RUNS:
        result = study(name, given.folder.absolute())
        show(replace(result.tables["performance"], title=name, caption="\n".join(result.notes)))


if __name__ == "__main__":
    main()
