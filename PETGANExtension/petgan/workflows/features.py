"""DenseNet121 features of slabs: one path for real and synthetic scans, cached by content."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.progress import SILENT, Progress
from petgan.core.spaces import SUVR_RANGE

if TYPE_CHECKING:
    from petgan.learn.features import Extractor

FEATURES = 1024
REPOSITORY, WEIGHTS_FILE = "timm/densenet121.tv_in1k", "model.safetensors"
# Raise it when the same slice and weights would give other features.
_RECIPE = 1


def slab_features(
    slabs: np.ndarray | Iterable[np.ndarray],
    progress: Progress = SILENT,
    *,
    levels: Sequence[int] | None = None,
    weights: Path | None = None,
    device: str = "auto",
    total: int = 0,
) -> np.ndarray:
    """SUVR slabs [N, L, 95, 79] to features [N, L, 1024], of `levels` (from 1) only if given.

    `slabs` may be a generator, so that a cohort is never in memory at once: give its `total`.
    """
    source = FeatureSource(weights, device)
    slabs = progress.track(slabs, "Extracting features", total)
    return np.stack([source.of(slab, levels) for slab in slabs])


def slice_maps(slices: np.ndarray, weights: Path | None = None, device: str = "auto") -> np.ndarray:
    """SUVR slices [L, 95, 79] to the features before pooling, [L, 1024, 7, 7], in (y, x) order."""
    return FeatureSource(weights, device).extractor.maps(_as_images(slices))[:, :, ::-1]


class FeatureSource:
    """`digest` names the weights."""

    def __init__(self, weights: Path | None = None, device: str = "auto") -> None:
        self._weights, self._device = weights or published_weights(), device
        with self._weights.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def extractor(self) -> "Extractor":
        from petgan.learn.features import Extractor

        return Extractor(self._weights, self._device)

    @cached_property
    def _folder(self) -> Path:
        root = Path(os.environ.get("PETGAN_CACHE") or Path.home() / ".cache" / "petgan")
        return root / f"features-{_RECIPE}-{self.digest[:16]}-{self.extractor.arithmetic}"

    def of(self, slab: np.ndarray, levels: Sequence[int] | None = None) -> np.ndarray:
        images = _as_images(slab)
        wanted = np.arange(len(images)) if levels is None else np.array(levels) - 1
        key = hashlib.sha256(str(images.shape).encode() + images.tobytes()).hexdigest()
        file = self._folder / key[:2] / f"{key[2:32]}.npy"
        try:
            known = np.load(file).reshape(len(images), FEATURES)
        except (OSError, ValueError, EOFError):
            known = np.full((len(images), FEATURES), np.nan, np.float32)
        if len(missing := wanted[np.isnan(known[wanted, 0])]):
            known[missing] = self.extractor.features(images[missing])
            # A cache that cannot be written costs only time.
            with suppress(OSError), atomic(file) as draft:
                np.save(draft, known)
        return known[wanted]


def _as_images(slices: np.ndarray) -> np.ndarray:
    """Upright, with the fixed SUVR range as 0 to 1."""
    return np.clip(np.nan_to_num(slices[:, ::-1].astype(np.float32)) / SUVR_RANGE, 0, 1)


@cache
def published_weights() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(found := try_to_load_from_cache(REPOSITORY, WEIGHTS_FILE), str):
        return Path(found)
    try:
        return Path(hf_hub_download(REPOSITORY, WEIGHTS_FILE))
    except Exception as error:  # The errors of its HTTP client differ from release to release.
        raise PetganError(
            f"Cannot download DenseNet121's weights (32 MB). On a machine with a network, get "
            f"https://huggingface.co/{REPOSITORY}/resolve/main/{WEIGHTS_FILE} and give that file "
            "as --feature-weights."
        ) from error
