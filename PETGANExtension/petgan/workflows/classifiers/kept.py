"""Held-out scores on disk, so that a run that was killed repeats no finished training."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.files import read_document, write_document

_FORMAT = 1


def kept_scores(folder: Path, data: str, compute: Callable[[Path], np.ndarray]) -> np.ndarray:
    """What `compute(folder)` returns or once returned. `data` names what it is computed from.

    The scores are kept beside the folder, and the folder, with its checkpoint, is removed.
    """
    file = scores_file(folder)
    if not file.exists():
        write_document(file, {"data": data, "scores": compute(folder)}, _FORMAT)
    shutil.rmtree(folder, ignore_errors=True)
    stored = read_document(file, _FORMAT)
    if stored.get("data") != data:
        raise PetganError(
            f"The cohort has changed since {file} was written. "
            "Use a new folder, or add --overwrite to start again."
        )
    return np.array(stored["scores"], float)


def scores_file(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.json")
