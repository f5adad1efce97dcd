"""Drawing samples from a trained slice model."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from petgan.learn.devices import Compute, explained_memory_errors
from petgan.learn.slices.kang import KangGenerators
from petgan.learn.slices.networks import BrainGenerator
from petgan.learn.weights import load_network

_GENERATORS = {"paper": KangGenerators, "modern": BrainGenerator}


class Sampler:
    def __init__(
        self, weights: Path, preset: str, network: dict[str, Any], compute: Compute
    ) -> None:
        self._compute = compute
        self._generator: Any = compute.place(
            load_network(weights, lambda: _GENERATORS[preset](**network))
        )

    def __call__(self, label: int, seed: int, number: int) -> np.ndarray:
        """A slab, [level, y, x], that depends on nothing but the three arguments."""
        chance = np.random.default_rng([seed, label, number])
        noise = chance.standard_normal(self._generator.noise_size, dtype=np.float32)
        with torch.inference_mode(), explained_memory_errors(), self._compute.autocast():
            return self._generator.slab(self._compute.tensor(noise), label).cpu().numpy()
