"""From a cohort of paired scans to a trained MRI-to-PET model."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.splits import split_for_training, without_test_subjects
from petgan.cohorts.table import read_cohort
from petgan.core.card import ModelCard
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import Space
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid
from petgan.learn.mri2pet.method import Pairs, Pix2Pix
from petgan.report.pictures import picture_indices, write_slices
from petgan.workflows import training as shared
from petgan.workflows.prepared import ensure_prepared, load_pair
from petgan.workflows.translation import SPACES

if TYPE_CHECKING:
    from petgan.tasks.train import TrainMri2Pet

RECIPES = {
    "modern": shared.Recipe(steps=10_000, validate_every=250, batch_size=4, rate=5e-4),
    "paper": shared.Recipe(steps=10_000, validate_every=250, batch_size=1, rate=2e-4),
}
_DEFAULT_CENTILOID = 0.0


def train_mri2pet(task: TrainMri2Pet, out: Path, progress: Progress) -> Result:
    cohort = without_test_subjects(read_cohort(task.cohort))
    cohort.require("mri", "pet")
    split_for_training(cohort, task.seed)  # Refuses too small a cohort before any work.
    shared.one_tracer(cohort)
    cohort = ensure_prepared(cohort, out / "prepared", progress.part(0, 0.1), task.workers)
    training, validation = split_for_training(cohort, task.seed)
    recipe, space = RECIPES[task.preset].as_asked(task), SPACES[task.preset]
    takes_burden = task.preset == "modern"

    def pairs(rows: Cohort, part: Progress) -> Pairs:
        centiloids = np.array([_burden(row) if takes_burden else 0 for row in rows], np.float32)
        return Pairs(shared.stacked(rows, partial(_load, space=space), out, part), centiloids)

    seen, held_out = (
        pairs(training, progress.part(0.1, 0.11)),
        pairs(validation, progress.part(0.11, 0.12)),
    )
    build = partial(
        Pix2Pix,
        training=seen,
        validation=held_out,
        brain=resample(load_atlas().brain, Grid.of(space), interpolation="nearest").data,
        preview_heights=picture_indices(space),
        preset=task.preset,
        width=task.width,
        batch_size=recipe.batch_size,
        rate=recipe.rate,
    )
    span = [float(round(extreme(seen.centiloids))) for extreme in (min, max)]
    card = ModelCard(
        kind="mri2pet",
        preset=task.preset,
        network={"width": task.width},
        trained_on=shared.data_origin(cohort),
        tracer=shared.one_tracer(cohort),
        default_centiloid=min(max(_DEFAULT_CENTILOID, span[0]), span[1]) if takes_burden else None,
        centiloid_range=span if takes_burden else None,
        training=shared.describe_run(recipe, training, validation),
        digests=shared.scan_digests(cohort),
    )
    data = shared.fingerprint(training, validation)
    return shared.train_model(
        build, recipe.schedule(task), card, data, out, progress.part(0.12, 1), _draw_preview
    )


def _burden(row: Row) -> float:
    if not row.extra.get("centiloid"):
        raise PetganError(
            f"The tracer of subject {row.name} is unknown, so its burden is too. "
            "Add a `tracer` column to the cohort."
        )
    return float(row.extra["centiloid"])


def _load(row: Row, space: Space) -> np.ndarray:
    mri, pet = (np.nan_to_num(volume.data) for volume in load_pair(row, space))
    return np.stack([mri / mri.max(), pet])  # A scanner's own values can overflow float16.


def _draw_preview(path: Path, slices: np.ndarray, step: int) -> None:
    mri, pet, synthetic = slices
    rows = [("MRI", "anatomy", mri / 1.8), ("PET", "suvr", pet), ("Synthetic", "suvr", synthetic)]
    write_slices(path, rows, f"A held-out subject at step {step}")
