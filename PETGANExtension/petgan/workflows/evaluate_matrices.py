"""An evaluation's material, from .npy matrices of features."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import LEVELS
from petgan.report.evaluation.material import POOLED, CopyCheck, Material
from petgan.stats.assessment import FEWEST_SUBJECTS, Samples, at_most
from petgan.stats.memorisation import match_features

if TYPE_CHECKING:
    from petgan.tasks.evaluate import Evaluate

_MEASURED = 3000
_MAX_ROWS, _MAX_VALUES, _MAX_MAGNITUDE = 100_000, 250_000_000, 1e15


def gather(task: Evaluate, out: Path, result: Result, progress: Progress) -> Material:
    """Files and notes go into `result`."""
    paths = {"real": task.real, "synthetic": task.synthetic, "training": task.training}
    sets = {name: _read(path) for name, path in paths.items() if path}
    real, synthetic = sets["real"], sets["synthetic"]
    for name, matrix in sets.items():
        if matrix.shape[1:] != real.shape[1:]:
            raise PetganError(
                f"--real has the shape {real.shape} and --{name} has {matrix.shape}. "
                "Give the same features for every set."
            )
    count = real.shape[1] if real.ndim == 3 else 0
    if task.levels and max(task.levels) > count:
        raise PetganError(
            f"--levels asks for level {max(task.levels)}, and the matrices have {count} levels."
        )
    levels = sorted(set(task.levels or range(1, count + 1)))

    progress.update(0, "Looking for copies")
    references = sets.get("training", real)
    copies = CopyCheck(
        matches=match_features(synthetic, references),
        held_out=match_features(real, references, leave_one_out=references is real).distance,
        of_training=references is not real,
        numbers=list(range(1, len(synthetic) + 1)),
        reference_numbers=list(range(1, len(references) + 1)),
    )
    if copies.of_training:
        _refuse_overlap(copies.held_out)
        result.files["released"] = out / "released.npy"
        with atomic(result.files["released"]) as draft:
            np.save(draft, synthetic[~copies.is_copy])

    chance, most = np.random.default_rng(task.seed), task.max_subjects or _MEASURED
    measured = {}
    for name, matrix in sets.items():
        if len(matrix) > most:
            result.notes.append(
                f"Measured on {most} of {len(matrix)} {name} rows (--max-subjects)."
            )
        rows = matrix[at_most(most, len(matrix), chance)]
        measured[name] = rows[:, np.array(levels) - 1] if levels else rows[:, None]
    samples = Samples(measured["real"], measured["synthetic"], measured.get("training"))
    features = f"The {real.shape[-1]} features were supplied as matrices."
    return Material({POOLED: samples}, levels or [None], copies, features, from_scans=False)


def _read(path: Path) -> np.ndarray:
    try:
        # Mapping runs no pickle, and allocates nothing for a header that claims too much.
        matrix = np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, OverflowError) as error:
        raise PetganError(
            f"{path} is not a whole .npy matrix of numbers. Save it again with numpy.save."
        ) from error
    has_levels = matrix.ndim == 3 and matrix.shape[1] <= LEVELS
    if matrix.dtype.kind not in "fiu" or not (matrix.ndim == 2 or has_levels) or not matrix.size:
        raise PetganError(
            f"{path} holds {matrix.dtype} in the shape {matrix.shape}. Give numbers, as "
            f"[subjects, features] or [subjects, up to {LEVELS} levels, features]."
        )
    if len(matrix) < FEWEST_SUBJECTS:
        raise PetganError(
            f"{path} has too few rows: {len(matrix)}. Give at least {FEWEST_SUBJECTS} subjects."
        )
    if len(matrix) > _MAX_ROWS or matrix.size > _MAX_VALUES:
        raise PetganError(
            f"{path} has the shape {matrix.shape}, over the limit of {_MAX_ROWS:,} rows or "
            f"{_MAX_VALUES:,} values. Give a sample of its rows."
        )
    sound = (np.abs(matrix) < np.float64(_MAX_MAGNITUDE)).reshape(len(matrix), -1).all(1)
    if not sound.all():
        raise PetganError(
            f"Row {sound.argmin() + 1} of {path} holds NaN, infinity or a number over "
            f"{_MAX_MAGNITUDE:g}. Remove that row."
        )
    return np.array(matrix)


def _refuse_overlap(held_out: np.ndarray) -> None:
    if not held_out.all():
        raise PetganError(
            f"Row {held_out.argmin() + 1} of --real is in both --real and --training. "
            "--real must hold only subjects that the generator never saw."
        )
