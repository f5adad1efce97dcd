"""The network of Kang et al. 2020 (section 2.3): one for each level, all run as one batch."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

_HIDDEN = (128, 128, 64)


class LevelNetworks(nn.Module):
    """Features [batch, levels, values] to log-odds [batch, levels]. Levels share no weight."""

    centre: Tensor
    spread: Tensor

    def __init__(self, levels: int, values: int) -> None:
        super().__init__()
        sizes = list(pairwise((values, *_HIDDEN, 1)))
        self.register_buffer("centre", torch.zeros(levels, values))
        self.register_buffer("spread", torch.ones(levels, 1))
        # Glorot's uniform start, as in Keras, which the paper used.
        self.weights = nn.ParameterList(
            (2 * torch.rand(levels, *size) - 1) * (6 / sum(size)) ** 0.5 for size in sizes
        )
        self.biases = nn.ParameterList(torch.zeros(levels, 1, outputs) for _, outputs in sizes)

    def forward(self, features: Tensor) -> Tensor:
        values = ((features - self.centre) / self.spread).transpose(0, 1)
        for number, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = torch.baddbmm(bias, values.relu() if number else values, weight)
        return values[..., 0].T


def networks_for(features: np.ndarray) -> LevelNetworks:
    """Untrained networks that centre and scale their input as these features need."""
    networks = LevelNetworks(*features.shape[1:])
    networks.centre.copy_(torch.tensor(features.mean(axis=0)))
    spread = np.sqrt(features.var(axis=0).mean(axis=1, keepdims=True))
    networks.spread.copy_(torch.tensor(spread).clamp_min(1e-6))
    return networks
