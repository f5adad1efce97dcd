"""DenseNet121 features, beside plain float32 torch at batch 32."""

import re
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from petgan.core.spaces import SUVR_RANGE


class PlainDenseNet:
    """MONAI's DenseNet121, used as its documentation shows. It shares no code with ours."""

    def __init__(self, weights: Path) -> None:
        from monai.networks.nets import DenseNet121

        self._network = DenseNet121(spatial_dims=2, in_channels=3, out_channels=1000).eval()
        self._network.features.load_state_dict(
            {
                re.sub(r"(denselayer\d+)", r"\1.layers", name.removeprefix("features.")): tensor
                for name, tensor in load_file(weights).items()
                if name.startswith("features.")
            }
        )

    @torch.no_grad()
    def __call__(self, slices: np.ndarray) -> np.ndarray:
        """SUVR slices [N, 95, 79] to [N, 1024]."""
        mean = torch.tensor([0.485, 0.456, 0.406])[:, None, None]
        std = torch.tensor([0.229, 0.224, 0.225])[:, None, None]
        features = []
        for batch in torch.tensor(slices).flip(1).div(SUVR_RANGE).clamp(0, 1).split(32):
            images = torch.nn.functional.interpolate(batch[:, None], (224, 224), mode="bilinear")
            features.append(self._network.features((images - mean) / std).relu().mean((2, 3)))
        return torch.cat(features).numpy()
