"""An evaluation's material, from cohorts of scans."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from petgan.core.cohort import Row
from petgan.core.progress import Progress
from petgan.core.result import Image, Result
from petgan.core.spaces import LEVELS, SUVR_RANGE
from petgan.imaging.atlas import load_atlas
from petgan.report.evaluation.material import Material
from petgan.stats.assessment import FEWEST_SUBJECTS, Samples, at_most
from petgan.workflows.copies import check_copies, release
from petgan.workflows.features import FEATURES, REPOSITORY, FeatureSource
from petgan.workflows.scan_sets import (
    ScanSets,
    in_slab,
    is_grey,
    number_of,
    open_sets,
    subjects_of,
    write_slab,
)

if TYPE_CHECKING:
    from petgan.tasks.evaluate import Evaluate

_MEASURED = 500
_SIDES = ("real", "synthetic", "training")


def gather(task: Evaluate, out: Path, result: Result, progress: Progress) -> Material:
    """Files, images and notes go into `result`."""
    source = FeatureSource(task.feature_weights, task.device)
    levels = sorted(set(task.levels or range(1, LEVELS + 1)))
    tables = task.real, task.synthetic, task.training
    with open_sets(*tables, out, progress.part(0, 0.05), task.workers) as sets:
        chosen = _choose(sets, task)
        _show_examples(sets, chosen, out, result)
        copies = check_copies(sets, out, result, progress.part(0.05, 0.12))
        if copies.of_training:
            release(sets, copies, out, result, progress.part(0.12, 0.15))
        classes = _measure(sets, chosen, source, levels, progress.part(0.15, 1))
    result.notes += sets.notes
    window = f"SUVR 0 to {SUVR_RANGE:g}" if sets.in_suvr else "its own minimum to maximum"
    weights = "weights from a local file" if task.feature_weights else REPOSITORY
    features = (
        f"Each axial slice of the 79 × 95 × {LEVELS} slab in MNI space was windowed from {window}, "
        f"resized bilinearly to 224 × 224, and pooled to {FEATURES} features by DenseNet121 "
        f"({weights}, SHA-256 {source.digest[:12]})."
    )
    regions = list(_region_masks()) if sets.in_suvr else []
    return Material(classes, levels, copies, features, from_scans=True, regions=regions)


def regional_suvr(slab: np.ndarray) -> list[float]:
    """The Centiloid cortex first."""
    return [float(slab.take(voxels).mean()) for voxels in _region_masks().values()]


@cache
def _region_masks() -> dict[str, np.ndarray]:
    """The flat indices of each region that lies mostly in the slab."""
    atlas = load_atlas()
    masks = {"Centiloid cortex": atlas.cortex} | {
        name.replace("-", " "): atlas.regions.with_data(atlas.regions.data == number)
        for number, name in atlas.region_names.items()
    }
    voxels = {name: np.flatnonzero(in_slab(mask)) for name, mask in masks.items()}
    return {name: v for name, v in voxels.items() if len(v) > masks[name].data.sum() / 2}


def _choose(sets: ScanSets, task: Evaluate) -> dict[tuple[str, str], list[Row]]:
    """The rows to measure, by class and side."""
    chance, most = np.random.default_rng(task.seed), task.max_subjects or _MEASURED
    chosen: dict[tuple[str, str], list[Row]] = {}
    for label in sets.classes(FEWEST_SUBJECTS):
        for side in _SIDES:
            rows = subjects_of(getattr(sets, side), label)
            if side != "training" and len(rows) > most:
                sets.notes.append(
                    f"Measured on {most} of {len(rows)} {side} subjects of class '{label}' "
                    "(--max-subjects)."
                )
            # Training scans only stand beside the real ones, at the same n.
            limit = len(chosen[label, "real"]) if side == "training" else most
            chosen[label, side] = [rows[n] for n in at_most(limit, len(rows), chance)]
    return chosen


def _measure(
    sets: ScanSets,
    chosen: dict[tuple[str, str], list[Row]],
    source: FeatureSource,
    levels: list[int],
    progress: Progress,
) -> dict[str, Samples]:
    features = {
        key: np.empty((len(rows), len(levels), FEATURES), np.float32)
        for key, rows in chosen.items()
    }
    uptake = {key: np.empty((len(rows), len(_region_masks()))) for key, rows in chosen.items()}
    scans = [(key, index, row) for key, rows in chosen.items() for index, row in enumerate(rows)]
    for key, index, row in progress.track(scans, "Extracting features"):
        slab = sets.slab(row)
        features[key][index], uptake[key][index] = source.of(slab, levels), regional_suvr(slab)
    return {
        label: Samples(
            features[label, "real"],
            features[label, "synthetic"],
            features[label, "training"] if len(chosen[label, "training"]) > 1 else None,
            (uptake[label, "real"], uptake[label, "synthetic"]) if sets.in_suvr else None,
        )
        for label, side in chosen
        if side == "real"
    }


def _show_examples(
    sets: ScanSets, chosen: dict[tuple[str, str], list[Row]], out: Path, result: Result
) -> None:
    """The first real and synthetic scan of each class, as a picture and for the viewer."""
    pictured = {}
    for (label, side), rows in chosen.items():
        if side != "training":
            key, name = (
                f"{side}_{label}",
                f"{side.capitalize()} scan {number_of(rows[0])} ({label})",
            )
            path = out / "examples" / f"{side}-{label}.nii.gz"
            result.files[key] = write_slab(rows[0], path, side == "synthetic")
            kind: Literal["suvr", "grey"] = "grey" if is_grey(rows[0]) else "suvr"
            result.images.append(Image(name, key, kind, side == "synthetic"))
            pictured[name] = rows[0]
    title = "The first scan of each set and class"
    result.files["examples"] = sets.picture(out / "examples.png", list(pictured.items()), title)
