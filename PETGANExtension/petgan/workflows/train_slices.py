"""From a labelled cohort to a trained slice model."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.splits import split_for_training, without_test_subjects
from petgan.cohorts.table import read_cohort
from petgan.core.card import ModelCard
from petgan.core.cohort import AMYLOID_LABELS, Cohort
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import NAMED_LEVELS
from petgan.learn.slices.kang import KangMethod
from petgan.learn.slices.method import Slabs
from petgan.learn.slices.modern import ModernMethod
from petgan.learn.slices.sketch import pattern_count
from petgan.report.pictures import write_slices
from petgan.workflows import training as shared
from petgan.workflows.prepared import ensure_prepared, load_slab

if TYPE_CHECKING:
    from petgan.tasks.train import TrainSlices

RECIPES = {
    "modern": shared.Recipe(steps=4000, validate_every=200, batch_size=8, rate=4e-4),
    "paper": shared.Recipe(steps=12_000, validate_every=100, batch_size=64, rate=5e-5),
}
METHODS = {"modern": ModernMethod, "paper": KangMethod}
FEWEST_SUBJECTS = 4


def train_slices(task: TrainSlices, out: Path, progress: Progress) -> Result:
    cohort = without_test_subjects(read_cohort(task.cohort))
    cohort.require("pet", "label")
    _split(cohort, task.seed)  # Refuses a cohort that cannot train before any work.
    cohort = ensure_prepared(cohort, out / "prepared", progress.part(0, 0.1), task.workers)
    training, validation = _split(cohort, task.seed)
    recipe = RECIPES[task.preset].as_asked(task)
    network = {"width": task.width}
    if task.preset == "modern":
        fewest = min(len(training.where(label=label).subjects) for label in AMYLOID_LABELS)
        network["patterns"] = pattern_count(fewest)

    def slabs(rows: Cohort, part: Progress) -> Slabs:
        labels = np.array([AMYLOID_LABELS.index(row.label) for row in rows])
        return Slabs(shared.stacked(rows, load_slab, out, part), labels)

    build = partial(
        METHODS[task.preset],
        training=slabs(training, progress.part(0.1, 0.11)),
        validation=slabs(validation, progress.part(0.11, 0.12)),
        batch_size=recipe.batch_size,
        rate=recipe.rate,
        **network,
    )
    card = ModelCard(
        kind="slices",
        preset=task.preset,
        network=network,
        trained_on=shared.data_origin(cohort),
        tracer=shared.one_tracer(cohort),
        training=shared.describe_run(recipe, training, validation),
        digests=shared.scan_digests(cohort),
    )
    data = shared.fingerprint(training, validation)
    return shared.train_model(
        build, recipe.schedule(task), card, data, out, progress.part(0.12, 1), _draw_preview
    )


def _split(cohort: Cohort, seed: int) -> tuple[Cohort, Cohort]:
    shared.one_tracer(cohort)
    for row in cohort:
        if row.label not in AMYLOID_LABELS:
            raise PetganError(
                f"Subject {row.name} is labelled {row.label}, and a slice model needs amyloid "
                "labels. Label every scan negative or positive."
            )
        if row.extra.get("units") == "grey":
            raise PetganError(f"Subject {row.name} is in grey levels. Train on SUVR scans only.")
    for label in AMYLOID_LABELS:
        if (count := len(cohort.where(label=label).subjects)) < FEWEST_SUBJECTS:
            raise PetganError(
                f"The cohort has {count} {label} subjects to train on, and a slice model needs "
                f"at least {FEWEST_SUBJECTS} of each class. Add subjects; it is made for about 70."
            )
    sets = split_for_training(cohort, seed)
    for name, rows in zip(("training", "validation"), sets, strict=True):
        if lacking := set(AMYLOID_LABELS) - {row.label for row in rows}:
            raise PetganError(
                f"The {name} split has no {lacking.pop()} subject. Put both classes in each split."
            )
    return sets


def _draw_preview(path: Path, slices: np.ndarray, step: int) -> None:
    names = [f"Synthetic, {label}" for label in AMYLOID_LABELS for _ in range(2)]
    rows = [(name, "suvr", row) for name, row in zip(names, slices, strict=True)]
    write_slices(path, rows, f"Synthetic samples at step {step}", list(NAMED_LEVELS))
