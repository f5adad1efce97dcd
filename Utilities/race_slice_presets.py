"""Train the paper's slice preset for a set time, and the modern one for a fifth of it.

    python -m Utilities.race_slice_presets TRAINING_CSV HELD_OUT_CSV WORK_FOLDER MINUTES

Both tables hold prepared scans. The score is Kang's MMD to the held-out slices on DenseNet121
features, averaged over both classes and the six named levels.
"""

import sys
from pathlib import Path
from typing import Literal

import numpy as np

import petgan
from petgan.cohorts.table import read_cohort
from petgan.core.cohort import AMYLOID_LABELS, Cohort
from petgan.core.result import Cell, Table
from petgan.core.spaces import NAMED_LEVELS
from petgan.stats.distances import mmd
from petgan.workflows.features import slab_features
from petgan.workflows.prepared import load_slab
from Utilities.benchmarks.timing import show

_SAMPLES = 30


def mean_mmd(real: Cohort, other: Cohort) -> float:
    distances = []
    for label in AMYLOID_LABELS:
        slabs = [
            [load_slab(row) for row in c.where(label=label).rows[:_SAMPLES]] for c in (real, other)
        ]
        first, second = (
            slab_features(np.stack(s), levels=list(NAMED_LEVELS.values())) for s in slabs
        )
        distances += [mmd(first[:, level], second[:, level]) for level in range(len(NAMED_LEVELS))]
    return float(np.mean(distances))


def main(training: Path, held_out: Path, work: Path, minutes: float) -> None:
    real = read_cohort(held_out)
    rows: list[list[Cell]] = [["training scans", None, None, mean_mmd(real, read_cohort(training))]]
    shares: dict[Literal["paper", "modern"], float] = {"paper": 1.0, "modern": 0.2}
    for preset, share in shares.items():
        trained = petgan.TrainSlices(
            cohort=training, preset=preset, minutes=minutes * share, out=work / preset
        ).run()
        samples = petgan.Sample(
            model=str(trained.files["model"]), count=_SAMPLES, out=work / "samples", overwrite=True
        ).run()
        score = mean_mmd(real, read_cohort(samples.files["cohort"]))
        rows.append([preset, trained.values["training_seconds"], trained.values["steps"], score])
    show(Table("Slice presets", ["Scans", "Seconds", "Steps", "MMD to held-out scans"], rows))


if __name__ == "__main__":
    training, held_out, work, minutes = sys.argv[1:]
    main(Path(training), Path(held_out), Path(work), float(minutes))
