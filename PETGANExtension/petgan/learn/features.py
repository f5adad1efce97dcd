"""ImageNet DenseNet121 features of grey images."""

from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from petgan.core.errors import PetganError
from petgan.learn.densenet import DenseNetFeatures
from petgan.learn.devices import choose_compute, explained_memory_errors

# On a processor, a larger batch falls out of the cache and is slower.
_CPU_BATCH, _CUDA_BATCH = 4, 72


class Extractor:
    """Takes images [N, H, W] from 0 to 1. `network` is the differentiable module itself."""

    def __init__(self, weights: Path, device: str = "auto") -> None:
        self._compute = choose_compute(device)
        try:
            self.network = DenseNetFeatures(load_file(weights)).to(self._compute.device)
            self.features(np.zeros((1, 8, 8), np.float32))
        except (SafetensorError, KeyError, RuntimeError, ValueError) as error:
            raise PetganError(
                f"{weights} does not hold DenseNet121's weights. Give model.safetensors of "
                "timm/densenet121.tv_in1k as --feature-weights."
            ) from error

    def features(self, images: np.ndarray) -> np.ndarray:
        """[N, 1024]."""
        return self.maps(images).mean((2, 3))

    def maps(self, images: np.ndarray) -> np.ndarray:
        """The features before pooling, [N, 1024, 7, 7]."""
        with torch.inference_mode(), explained_memory_errors():
            size = _CUDA_BATCH if self._compute.is_cuda else _CPU_BATCH
            batches = self._compute.tensor(images).split(size)
            return torch.cat([self.network.maps(batch) for batch in batches]).cpu().numpy()
