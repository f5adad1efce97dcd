"""Yan's progression classifier: a 3D ResNet on the whole PET."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.splits import split_for_training
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.spaces import YAN, Space
from petgan.learn.classifiers.augmentation import turn_and_flip
from petgan.learn.classifiers.method import Classification
from petgan.learn.classifiers.resnet import ResNet
from petgan.learn.classifiers.trained import TrainedNetwork
from petgan.learn.training import Build, Schedule
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.prepared import load_pet
from petgan.workflows.training import stacked

if TYPE_CHECKING:
    from petgan.tasks.classifiers import ProgressionFields

SPACINGS = (1.5, 3.0, 6.0, 12.0)
_VALIDATIONS = 10
_HIGHEST_SUVR = 6.0


@dataclass(frozen=True)
class Recipe:
    depth: int
    width: int
    spacing: float
    batch_size: int
    rate: float
    epochs: int


_PRESETS = {
    "paper": Recipe(depth=152, width=64, spacing=1.5, batch_size=1, rate=1e-4, epochs=100),
    "modern": Recipe(depth=18, width=16, spacing=3.0, batch_size=8, rate=3e-4, epochs=100),
}


def recipe_of(task: ProgressionFields) -> Recipe:
    preset = _PRESETS[task.preset]
    given = {name: getattr(task, name) for name in vars(preset)}
    return replace(preset, **{name: value for name, value in given.items() if value is not None})


def space_of(spacing: float) -> Space:
    """Yan's field of view, in larger voxels."""
    x, y, z = (round(size * YAN.spacing / spacing) for size in YAN.shape)
    left, back, bottom = (at + (spacing - YAN.spacing) / 2 for at in YAN.origin)
    return Space((x, y, z), spacing, (left, back, bottom))


def pose_of(rows: Iterable[Row]) -> str:
    """PETGAN keeps each head's own shape. A scan that another tool normalised has lost it."""
    rigid = {bool(row.extra.get("aligned_pet_file")) for row in rows}
    if len(rigid) > 1:
        raise PetganError(
            "Some scans come warped to MNI space and some do not, which a network would learn in "
            "place of the label. Give all of them raw, or all normalised."
        )
    return "rigid" if rigid == {True} else "normalised"


def read_scan_array(row: Row, spacing: float) -> np.ndarray:
    """[z, y, x] in SUVR, at the precision that training stores."""
    scan = Row(row.subject, row.visit, Path(row.extra.get("aligned_pet_file") or row.pet or ""))
    return load_pet(scan, space_of(spacing)).data.T.clip(0, _HIGHEST_SUVR).astype(np.float16)


def read_scans(cohort: Cohort, spacing: float, folder: Path, progress: Progress) -> Examples:
    load = partial(read_scan_array, spacing=spacing)
    return Examples.of(cohort, stacked(cohort, load, folder, progress))


def plan_training(
    task: ProgressionFields, examples: Examples, balanced: bool, augmented: bool, seed: int
) -> tuple[Build, Schedule]:
    """Real subjects are held out to choose the checkpoint. Epochs count only real scans."""
    recipe, paper = recipe_of(task), task.preset == "paper"
    held_out = set(split_for_training(Cohort(examples.rows), seed)[1].subjects)
    held = np.array([row.subject in held_out for row in examples.rows])
    build = partial(
        Classification,
        network=partial(ResNet, recipe.depth, recipe.width),
        training=examples[~held].labelled(balanced),
        validation=examples[held & examples.real].labelled(balanced=True),
        batch_size=recipe.batch_size,
        rate=recipe.rate,
        augment=partial(turn_and_flip, front_to_back=paper) if augmented else None,
        averaged=not paper,
    )
    steps = math.ceil(recipe.epochs * (~held & examples.real).sum() / recipe.batch_size)
    return build, Schedule(steps, math.ceil(steps / _VALIDATIONS), seed=seed, device=task.device)


def load_progression(weights: Path, depth: int, width: int, device: str) -> TrainedNetwork:
    return TrainedNetwork(weights, partial(ResNet, depth, width), device)
