"""The modern slice networks. Volumes are [batch, channel, level, y, x]."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from petgan.learn.filters import smooth
from petgan.learn.slices.method import SLAB_SHAPE
from petgan.learn.slices.sketch import COARSE, MOST_PATTERNS, Sketcher

_NOISE_SHAPE = (4, *(size // 2 for size in COARSE))
# Scans differ from their class's mean by about this much SUVR.
DEVIATION = 0.25


def _leaky(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, 0.2)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv3d:
    convolution = nn.Conv3d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(convolution.weight, 0.2)
    return convolution


def _channels_last(*parts: Tensor) -> Tensor:
    return torch.cat(parts, 1).contiguous(memory_format=torch.channels_last_3d)


class BrainGenerator(nn.Module):
    """One noise vector to all 36 levels of one brain: a sketch, which a small U-Net corrects.

    The U-Net works at 4 and 8 mm. It is told the class and the level, and starts by changing
    nothing.
    """

    def __init__(self, width: int = 32, patterns: int = MOST_PATTERNS) -> None:
        super().__init__()
        self.sketcher = Sketcher(patterns)
        self.noise_size = self.sketcher.noise_size + math.prod(_NOISE_SHAPE)
        self.condition = nn.Parameter(torch.zeros(2, width * COARSE[0]))
        self.entry = _convolution(2, width, 4, 2)
        self.down = _convolution(width, 2 * width, 3, 2)
        self.middle = _convolution(2 * width + _NOISE_SHAPE[0], 2 * width)
        self.up = _convolution(2 * width, width)
        self.merge = _convolution(width, width)
        self.output = nn.Conv3d(width, 8, 1, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(self, noise: Tensor, label: Tensor) -> Tensor:
        for_sketch, own = noise.tensor_split([self.sketcher.noise_size], 1)
        with torch.autocast("cuda" if noise.is_cuda else "cpu", enabled=False):
            sketch = self.sketcher(for_sketch, label)
        departure = (sketch - self.sketcher.means[label]) / DEVIATION
        fine = self.entry(functional.pad(_channels_last(departure, sketch - 1), (0, 1, 0, 1)))
        condition = self.condition[label].view(len(noise), -1, COARSE[0], 1, 1)
        fine = _leaky(fine + condition.to(fine.dtype))
        coarse = _channels_last(_leaky(self.down(fine)), own.view(-1, *_NOISE_SHAPE).to(fine.dtype))
        context = functional.interpolate(self.up(_leaky(self.middle(coarse))), scale_factor=2.0)
        correction = self.output(_leaky(self.merge(_leaky(fine + context))))
        return (sketch + smooth(_unfold(correction.float())) * DEVIATION).clamp_min(0)

    def slab(self, noise: Tensor, label: int) -> Tensor:
        return self(noise[None], torch.full((1,), label, device=noise.device))[0, 0]


def _unfold(maps: Tensor) -> Tensor:
    """Eight channels at 4 mm as one at 2 mm."""
    count, _, depth, height, width = maps.shape
    blocks = maps.reshape(count, 2, 2, 2, depth, height, width).permute(0, 4, 1, 5, 2, 6, 3)
    whole = blocks.reshape(count, 1, 2 * depth, 2 * height, 2 * width)
    return whole[..., : SLAB_SHAPE[1], : SLAB_SHAPE[2]]


class BrainCritic(nn.Module):
    """Judges patches at three scales, so that no one verdict can rest on knowing a subject.

    It sees a scan's departure from its class's mean, the fine detail of that, and the mean.
    """

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        widths = (width, 2 * width, 4 * width, 4 * width)
        self.entry = _convolution(4, widths[0], 4, 2)
        self.blocks = nn.ModuleList(_convolution(widths[i], widths[i + 1], 3, 2) for i in range(3))
        self.mixers = nn.ModuleList(_convolution(size, size, 1) for size in widths[1:])
        self.verdicts = nn.ModuleList(nn.Conv3d(size, 2, 1) for size in widths[1:])
        self.overall = nn.Sequential(
            nn.Linear(sum(widths), 4 * width), nn.LeakyReLU(0.2), nn.Linear(4 * width, 2)
        )

    def forward(self, scans: Tensor, means: Tensor, label: Tensor) -> list[Tensor]:
        """Verdicts, each [batch, patches]; the last is on the whole scan."""
        departure = (scans - means) / DEVIATION
        detail = (scans - smooth(scans)) * (4 / DEVIATION)
        features = _leaky(self.entry(_channels_last(departure, detail, scans - 1, means - 1)))
        verdicts, summaries = [], [features.mean((2, 3, 4))]
        for block, mixer, verdict in zip(self.blocks, self.mixers, self.verdicts, strict=True):
            features = _leaky(block(features))
            mixed = _leaky(mixer(features))
            verdicts.append(verdict(mixed).flatten(2))
            summaries.append(mixed.mean((2, 3, 4)))
        verdicts.append(self.overall(torch.cat(summaries, 1))[..., None])
        positive = label.view(-1, 1) == 1
        return [torch.where(positive, both[:, 1], both[:, 0]).float() for both in verdicts]
