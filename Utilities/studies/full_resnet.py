"""Yan's full ResNet-152, at the paper's batch and rate, learning simulated scans.

    python -m Utilities.studies.full_resnet [--steps N] [--spacing 1.5]

The paper's 1.5 mm takes eight times the work of the default 3 mm. The classes are clearly
negative and positive scans.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from petgan.cohorts.table import read_cohort
from petgan.core.progress import SILENT
from petgan.core.result import Cell, Table
from petgan.learn.devices import choose_compute
from petgan.learn.stepping import Stepper, seed_step
from petgan.tasks.classifiers import TrainProgression
from petgan.workflows.classifiers.progression import plan_training, read_scans, recipe_of
from Utilities.benchmarks.timing import show
from Utilities.studies.borderline import simulated

_SUBJECTS, _TESTED, _REPORTS = 80, 30, 5


def run(steps: int, spacing: float, folder: Path) -> Table:
    """The training method is stepped directly, to spare checkpoints of 2 GB."""
    task = TrainProgression(
        cohort=simulated(folder, count=_SUBJECTS), preset="paper", spacing=spacing
    )
    scans = read_scans(read_cohort(task.cohort), recipe_of(task).spacing, folder, SILENT)
    tested = np.arange(_SUBJECTS) < _TESTED
    build, _ = plan_training(task, scans[~tested], balanced=False, augmented=True, seed=0)
    seed_step(0, -1)
    method = build(choose_compute(), validation=scans[tested].labelled(balanced=True))  # type: ignore[call-arg]
    stepper, stretch, start = Stepper(method, 0), steps // _REPORTS, time.monotonic()
    rows: list[list[Cell]] = [[0, None, *method.validate().values(), 0]]
    for done in range(0, stretch * _REPORTS, stretch):
        for step in range(done, done + stretch):
            stepper.take(step)
        loss = stepper.collect()["cross_entropy"] / stretch
        rows.append([done + stretch, loss, *method.validate().values(), time.monotonic() - start])
    columns = ["step", "training loss", "test loss", "test accuracy", "seconds"]
    return Table(f"ResNet-152, tested on {_TESTED} other subjects", columns, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--spacing", type=float, default=3.0)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        show(run(given.steps, given.spacing, Path(scratch)))
