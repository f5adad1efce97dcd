"""ImageNet DenseNet121 features of grey images."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from petgan.core.errors import PetganError
from petgan.learn.densenet import DenseNetFeatures
from petgan.learn.devices import choose_compute, explained_memory_errors

_BATCH = 36


class Extractor:
    """Takes images [N, H, W] from 0 to 1. `network` is the differentiable module itself."""

    def __init__(self, weights: Path, device: str = "auto") -> None:
        self._weights, self._compute = weights, choose_compute(device)
        # A GPU is fast enough as it is.
        rounds = self._compute.bfloat16 and not self._compute.is_cuda
        self._precision = torch.bfloat16 if rounds else torch.float32

    @property
    def arithmetic(self) -> str:
        """Features that were rounded differently must not be compared with one another."""
        return self._compute.device.type + ("-rounded" if self._compute.bfloat16 else "")

    @cached_property
    def network(self) -> DenseNetFeatures:
        try:
            network = DenseNetFeatures(load_file(self._weights), self._precision)
            network(torch.zeros(1, 8, 8))
        except (SafetensorError, KeyError, RuntimeError, ValueError) as error:
            raise PetganError(
                f"{self._weights} does not hold DenseNet121's weights. Give model.safetensors of "
                "timm/densenet121.tv_in1k as --feature-weights."
            ) from error
        return network.to(self._compute.device)

    def features(self, images: np.ndarray) -> np.ndarray:
        """[N, 1024]."""
        return self.maps(images).mean((2, 3))

    def maps(self, images: np.ndarray) -> np.ndarray:
        """The features before pooling, [N, 1024, 7, 7]."""
        with torch.no_grad(), explained_memory_errors():
            batches = self._compute.tensor(images).split(_BATCH)
            return torch.cat([self.network.maps(batch) for batch in batches]).cpu().numpy()
