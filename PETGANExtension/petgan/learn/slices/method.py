"""What both slice presets share: the data, the validation score and the preview."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from petgan.core.spaces import NAMED_LEVELS, SLAB
from petgan.learn.devices import Compute
from petgan.learn.filters import smooth
from petgan.learn.method import Method

SLAB_SHAPE = SLAB.shape[::-1]
_SAMPLES_FOR_SCORE = 32
_SUBJECTS_FOR_SCALE = 64


@dataclass(frozen=True)
class Slabs:
    """`volumes` is [scan, level, y, x] in SUVR; `labels` are 0 for negative, 1 for positive."""

    volumes: np.ndarray
    labels: np.ndarray

    def members(self, label: int) -> np.ndarray:
        return np.flatnonzero(self.labels == label)


class SliceMethod(Method):
    """Its product has a `noise_size` and a method `slab(noise, label)`."""

    def __init__(self, compute: Compute, training: Slabs, validation: Slabs) -> None:
        super().__init__(compute)
        self._held_out, self._spread = [], []
        for label in (0, 1):
            seen = self._describe(training, training.members(label)[:_SUBJECTS_FOR_SCALE])
            self._spread.append(seen.std(0).clamp_min(0.02))
            self._held_out.append(self._describe(validation, validation.members(label)))

    def validate(self) -> dict[str, float]:
        """The energy distance to held-out subjects. It needs no downloaded network."""
        distances = []
        for label in (0, 1):
            slabs = (self._sample(label) for _ in range(_SAMPLES_FOR_SCORE))
            fake = torch.stack([texture_features(slab) for slab in slabs]) / self._spread[label]
            real = self._held_out[label] / self._spread[label]
            within_real = torch.pdist(real).mean() if len(real) > 1 else 0.0
            energy = 2 * torch.cdist(real, fake).mean() - torch.pdist(fake).mean() - within_real
            distances.append(float(energy) / real.shape[1] ** 0.5)
        return {"distance": sum(distances) / 2}

    def preview(self) -> np.ndarray:
        levels = [level - 1 for level in NAMED_LEVELS.values()]
        return torch.stack([self._sample(label)[levels] for label in (0, 0, 1, 1)]).cpu().numpy()

    def _sample(self, label: int) -> Tensor:
        generator: Any = self.product()
        with self.compute.autocast():
            return generator.slab(
                torch.randn(generator.noise_size, device=self.compute.device), label
            )

    def _describe(self, slabs: Slabs, members: np.ndarray) -> Tensor:
        volumes = (self.compute.tensor(slabs.volumes[index]).float() for index in members)
        return torch.stack([texture_features(volume) for volume in volumes])


def texture_features(slab: Tensor) -> Tensor:
    """Mean uptake, and the strength of detail at three scales, in coarse blocks of the slab."""
    volume, features = slab[None, None], []
    for _ in range(3):
        blurred = smooth(volume)
        energy = functional.adaptive_avg_pool3d((volume - blurred).square(), (3, 4, 4))
        features.append((energy + 1e-6).log().flatten() / 2)
        volume = blurred[..., ::2, ::2, ::2]
    features.append(functional.adaptive_avg_pool3d(slab[None, None], (4, 6, 6)).flatten())
    return torch.cat(features)
