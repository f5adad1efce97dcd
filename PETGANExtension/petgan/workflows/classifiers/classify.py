"""One scan through a trained classifier."""

from __future__ import annotations

import tempfile
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import ndimage
from scipy.special import expit

from petgan.core.card import Model, open_model
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Cell, Chart, Image, Result, Series, Table
from petgan.core.spaces import LEVELS, SLAB, YAN, level_height
from petgan.core.tracers import find_tracer
from petgan.imaging.atlas import load_atlas
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.learn.classifiers.resnet import STAGES
from petgan.workflows.classifiers import progression
from petgan.workflows.classifiers.amyloid import NAMES, Scorer, load_amyloid
from petgan.workflows.classifiers.examples import CLASSES, RESEARCH_USE, reference_of
from petgan.workflows.features import FeatureSource, slice_maps
from petgan.workflows.prepare_cohort import prepare_rows
from petgan.workflows.prepare_scan import Settings
from petgan.workflows.prepared import load_pet, load_slab

if TYPE_CHECKING:
    from petgan.tasks.classifiers import Classify

_SALIENCY_BLUR_MM = 6.0
_NUDGE = 0.01


@dataclass(frozen=True)
class _Reading:
    """`evidence` overlays `pet`, and is above zero where the scan looks like the second class."""

    log_odds: float
    pet: Volume
    evidence: Volume
    by_level: dict[int, float] = field(default_factory=dict)


def classify(task: Classify, out: Path, progress: Progress) -> Result:
    model = open_model(task.model, "amyloid", "progression")
    card, read = model.card, _read_amyloid if model.card.kind == "amyloid" else _read_progression
    with tempfile.TemporaryDirectory(dir=out) as folder:
        row = _prepared(task, model, Path(folder), progress.part(0, 0.6))
        progress.update(0.6, "Classifying")
        reading = read(task, model, row)

    classes, probability = CLASSES[card.kind], float(expit(reading.log_odds))
    decided = int(reading.log_odds > 0)
    support = np.maximum(reading.evidence.data * (1 if decided else -1), 0)
    saliency = reading.evidence.with_data(support / (support.max() or 1))
    stamp, synthetic = Stamp(row.origin, remark="research use only"), row.origin == "synthetic"
    result = Result(
        values={"label": classes[decided], "probability": probability}
        | {name: float(row.extra[name]) for name in ("suvr", "centiloid") if row.extra.get(name)},
        files={
            "suvr": write_volume(reading.pet, out / "suvr.nii.gz", replace(stamp, units="suvr")),
            "saliency": write_volume(saliency, out / "saliency.nii.gz", stamp),
        },
        images=[
            Image("SUVR", "suvr", "suvr", synthetic),
            Image(f"Evidence for {classes[decided]}", "saliency", "saliency", synthetic),
        ],
        notes=[f"The probability is that of being {classes[1]}.", *card.caveats],
        synthetic=synthetic,
    )
    if row.extra.get("pet_digest") in card.digests:
        result.notes.append("The model was trained on this scan, so this is no test of it.")
    if card.tracer and not row.tracer:
        result.notes.append(f"The scan names no tracer. The model holds only for {card.tracer}.")
    if reading.by_level:
        _add_levels(result, reading.by_level)
    return result


def _prepared(task: Classify, model: Model, folder: Path, progress: Progress) -> Row:
    """Prepared as the training scans were."""
    card = model.card
    reference = _setting(model, "reference", load_atlas().references)
    tracer = find_tracer(task.tracer).name if task.tracer else ""
    given = Cohort((Row("scan", pet=task.pet, mri=task.mri, tracer=tracer),))
    try:
        review = prepare_rows(given, folder, Settings(reference, for_user=False), progress, 1)
    except PetganError as error:
        reason = str(error).partition("Subject scan: ")[2] or str(error)
        raise PetganError(f"{task.pet}: {reason}") from error
    (row,) = review.cohort()
    reference_of([row])
    if card.tracer and row.tracer not in ("", card.tracer):
        raise PetganError(
            f"The scan is {row.tracer}, and the model learnt {card.tracer}, whose SUVRs differ. "
            "Use a model of the scan's tracer."
        )
    return row


def _setting(model: Model, name: str, allowed: Container[Any]) -> Any:
    """A card may come from a stranger, so its values are checked before they size anything."""
    value = model.card.network.get(name)
    items = value if name == "levels" and isinstance(value, list) and value else [value]
    if not all(type(item) in (int, float, str) and item in allowed for item in items):
        raise PetganError(
            f"The card in {model.folder} has no valid '{name}'. Restore the model from a copy."
        )
    return items if name == "levels" else value


def _read_amyloid(task: Classify, model: Model, row: Row) -> _Reading:
    levels = [int(level) for level in _setting(model, "levels", range(1, LEVELS + 1))[:LEVELS]]
    score = load_amyloid(model.weights, _setting(model, "method", NAMES), len(levels), task.device)
    if FeatureSource(task.feature_weights).digest != model.card.network.get("features"):
        raise PetganError(
            "The model was trained on other DenseNet121 weights than these. "
            "Give the file that it was trained with as --feature-weights."
        )
    slab, chosen = load_slab(row), np.array(levels) - 1
    maps = slice_maps(slab[chosen], task.feature_weights, task.device)
    by_level = score(maps.mean(axis=(2, 3))[None])[0]
    coarse, evidence = _class_activation(score, maps), np.zeros_like(slab)
    zoom = np.divide(evidence[chosen].shape, coarse.shape)
    evidence[chosen] = ndimage.zoom(coarse, zoom, order=3, mode="nearest", grid_mode=True)
    grid = Grid.of(SLAB)
    brain = resample(load_atlas().brain, grid, interpolation="nearest").data
    assert row.pet
    return _Reading(
        float(by_level.mean()),
        read_scan(row.pet),
        Volume(evidence.T * brain, grid.affine),
        dict(zip(levels, expit(by_level).tolist(), strict=True)),
    )


def _class_activation(score: Scorer, maps: np.ndarray) -> np.ndarray:
    """Grad-CAM: how the log-odds move as a slice's features go a little way to those of a place."""
    levels, values, *places = maps.shape
    local = maps.reshape(levels, values, -1).transpose(2, 0, 1)
    whole = local.mean(axis=0, keepdims=True)
    moves = (score(whole + _NUDGE * (local - whole)) - score(whole)) / _NUDGE
    return moves.T.reshape(levels, *places)


def _read_progression(task: Classify, model: Model, row: Row) -> _Reading:
    spacing = _setting(model, "spacing", progression.SPACINGS)
    depth, width = _setting(model, "depth", STAGES), _setting(model, "width", range(1, 129))
    network = progression.load_progression(model.weights, depth, width, task.device)
    if _setting(model, "pose", ("rigid", "normalised")) == "normalised":
        row = replace(row, extra={})
    elif progression.pose_of([row]) != "rigid":
        raise PetganError(
            f"{task.pet} is warped to MNI space, and the model learnt from heads of their own "
            "shape. Give the raw PET."
        )
    scan = progression.read_scan_array(row, spacing)
    blur = max(_SALIENCY_BLUR_MM / spacing, 1)
    evidence = ndimage.gaussian_filter(network.sensitivity(scan), blur)
    grid = Grid.of(progression.space_of(spacing))
    log_odds = float(network.log_odds(scan[None])[0])
    return _Reading(log_odds, load_pet(row, YAN), Volume(evidence.T, grid.affine))


def _add_levels(result: Result, by_level: dict[int, float]) -> None:
    title, levels = "Probability of amyloid by level", list(by_level)
    rows: list[list[Cell]] = [[n, level_height(n), chance] for n, chance in by_level.items()]
    result.tables["levels"] = Table(title, ["level", "z_mm", "probability"], rows)
    series = [
        Series("Probability", levels, list(by_level.values())),
        Series("Undecided", [levels[0], levels[-1]], [0.5, 0.5], dashed=True),
    ]
    result.charts["levels"] = Chart(
        title, "line", "Level", "Probability of positive", series, [0, 1], RESEARCH_USE
    )
