"""A 3D pre-activation ResNet (He et al. 2016), as Yan et al. 2018 use to classify PET."""

import math

import torch
from torch import nn

from petgan.learn.classifiers.convolution import Convolution

# Blocks in each of the four stages. From 50 layers up they are bottlenecks.
STAGES = {
    10: (1, 1, 1, 1),
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
}
_CALM_FAN_IN = 64


class ResNet(nn.Module):
    """Scans [batch, z, y, x] of any size to log-odds [batch]."""

    def __init__(self, depth: int, width: int = 64) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv3d(1, width, 7, 2, 3), nn.MaxPool3d(3, 2, 1))
        blocks, channels = [], width
        for stage, count in enumerate(STAGES[depth]):
            for index in range(count):
                stride = 2 if stage > 0 and index == 0 else 1
                blocks.append(_Block(channels, width << stage, stride, bottleneck=depth >= 50))
                channels = blocks[-1].outputs
        self.blocks = nn.Sequential(*blocks, _activation(channels))
        self.head = nn.Linear(channels, 1)

    def forward(self, scans: torch.Tensor) -> torch.Tensor:
        values = self.stem(scans[..., None].permute(0, 4, 1, 2, 3))  # One channel, laid out last.
        return self.head(self.blocks(values).mean(dim=(2, 3, 4)))[:, 0]


class _Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int, bottleneck: bool) -> None:
        super().__init__()
        self.outputs = 4 * width if bottleneck else width
        self.activation = _activation(inputs)
        if bottleneck:
            first = [
                Convolution(inputs, width, 1),
                _activation(width),
                Convolution(width, width, 3, stride),
            ]
        else:
            first = [Convolution(inputs, width, 3, stride)]
        last = Convolution(width, self.outputs, 1 if bottleneck else 3)
        # Every block starts as the identity, so 152 layers begin to learn as quickly as 10.
        nn.init.zeros_(last.weight)
        # Adam moves every weight alike, so a wide layer's first steps would swamp the shortcut.
        self.gain = min(1.0, _CALM_FAN_IN / last.weight.shape[1:].numel())
        self.residual = nn.Sequential(*first, _activation(width), last)
        changes_shape = stride > 1 or inputs != self.outputs
        self.projection = Convolution(inputs, self.outputs, 1, stride) if changes_shape else None

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        activated = self.activation(values)
        shortcut = values if self.projection is None else self.projection(activated)
        return shortcut.add(self.residual(activated), alpha=self.gain)


def _activation(channels: int) -> nn.Module:
    # With the paper's batch of one, batch norm would compute one thing in training and another
    # in use. Group norm (Wu and He 2018) does not depend on the batch.
    groups = math.gcd(channels, min(max(channels // 4, 1), 32))
    return nn.Sequential(nn.GroupNorm(groups, channels), nn.ReLU(inplace=True))
