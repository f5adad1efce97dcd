"""The modern slice networks. Volumes are [batch, channel, level, y, x]."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from petgan.learn.filters import smooth
from petgan.learn.slices.method import SLAB_SHAPE

_STYLE = 64
# The generator's three grids: 16, 8 and 4 mm. Each covers the slab.
_GRIDS = ((5, 12, 10), (10, 24, 20), (19, 48, 40))
_NOISE_CHANNELS = 4
_GRAIN_PASSES = (1, 2, 5)
_NOISE_SHAPES = (
    (_STYLE,),
    *((_NOISE_CHANNELS, *grid) for grid in _GRIDS),
    (1, *SLAB_SHAPE),
)
# Scans differ from their class's mean by about this much SUVR.
DEVIATION = 0.25


def _leaky(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, 0.2)


def _convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Conv3d:
    convolution = nn.Conv3d(inputs, outputs, kernel, stride, (kernel - 1) // 2)
    nn.init.kaiming_normal_(convolution.weight, 0.2)
    return convolution


def _crop(volumes: Tensor, shape: tuple[int, ...]) -> Tensor:
    return volumes[:, :, : shape[0], : shape[1], : shape[2]]


def _channels_last(*parts: Tensor) -> Tensor:
    return torch.cat(parts, 1).contiguous(memory_format=torch.channels_last_3d)


class _Stage(nn.Module):
    """Two convolutions, steered by the style and told the level, the class mean and fresh noise."""

    def __init__(self, inputs: int, outputs: int, levels: int) -> None:
        super().__init__()
        self.entry = _convolution(inputs, outputs, 1)
        self.guide = _convolution(2 * _NOISE_CHANNELS, outputs)
        self.level = nn.Parameter(torch.zeros(outputs, levels, 1, 1))
        self.first, self.second = _convolution(outputs, outputs), _convolution(outputs, outputs)
        self.steering = nn.Linear(_STYLE, 4 * outputs)

    def forward(self, features: Tensor, style: Tensor, noise: Tensor, mean: Tensor) -> Tensor:
        grid = noise.shape[2:]
        features = self.entry(features)
        if features.shape[2:] != grid:
            features = _crop(functional.interpolate(features, scale_factor=2.0), grid)
        gain, shift, guide_gain, last_gain = self.steering(style)[..., None, None, None].chunk(4, 1)
        guide = self.guide(_channels_last(noise, mean)) * (1 + guide_gain)
        features = (features + guide + self.level.to(guide.dtype)) * 0.7
        change = _leaky(self.first(features) * (1 + gain) + shift)
        return _leaky(features + self.second(change) * (1 + last_gain) * 0.5)


class BrainGenerator(nn.Module):
    """One noise vector to all 36 levels of one brain, as a departure from its class's mean.

    PET has little detail below 4 mm, so the network stops there. Scanner grain is added last,
    with a strength and coarseness that the network sets.
    """

    noise_size = sum(math.prod(shape) for shape in _NOISE_SHAPES)
    class_means: Tensor

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.register_buffer("class_means", torch.zeros(2, 1, *SLAB_SHAPE))
        self.label = nn.Embedding(2, _STYLE)
        self.mapping = nn.Sequential(
            nn.Linear(2 * _STYLE, 4 * _STYLE), nn.LeakyReLU(0.2), nn.Linear(4 * _STYLE, _STYLE)
        )
        widths = (4 * width, 4 * width, 2 * width, width)
        self.start = nn.Parameter(torch.randn(widths[0], *_GRIDS[0]).flatten(1))
        self.stages = nn.ModuleList(
            _Stage(widths[index], widths[index + 1], grid[0]) for index, grid in enumerate(_GRIDS)
        )
        self.output = nn.Conv3d(width, 8 + 8, 1)
        self.overall = nn.Linear(_STYLE, 4 + len(_GRAIN_PASSES))
        nn.init.normal_(self.output.weight, std=0.02)

    def forward(self, noise: Tensor, label: Tensor) -> Tensor:
        parts = noise.split([math.prod(shape) for shape in _NOISE_SHAPES], 1)
        code, *details, grain = (
            part.reshape(-1, *shape) for part, shape in zip(parts, _NOISE_SHAPES, strict=True)
        )
        style = self.mapping(torch.cat([code, self.label(label)], 1)) * 3
        features = self.start.view(1, -1, *_GRIDS[0]).expand(len(noise), -1, -1, -1, -1)
        for stage, detail in zip(self.stages, details, strict=True):
            features = stage(features, style, detail, self._landmarks(detail.shape[2:])[label])
        maps = self.output(features).float()
        departure, loudness = (_unfold(half) for half in maps.chunk(2, 1))
        weights = self.overall(style).float()[..., None, None, None]
        trends = (self._trends()[label] * weights[:, :4]).sum(1, keepdim=True) * 0.2
        clean = self.class_means[label] + trends + smooth(departure) * (2 * DEVIATION)
        strength = (smooth(loudness) * 0.5).clamp(-4, 2).exp() * (clean.clamp_min(0) + 0.01).sqrt()
        return (clean + strength * _coloured(grain, weights[:, 4:])).clamp_min(0)

    def slab(self, noise: Tensor, label: int) -> Tensor:
        return self(noise[None], torch.full((1,), label, device=noise.device))[0, 0]

    def _trends(self) -> Tensor:
        """Ways in which whole scans vary: gain, burden, resolution and the other class."""
        own, other = self.class_means, self.class_means.flip(0)
        detail = own - smooth(own, 2)
        return torch.cat([own * 0.3, own - other, detail * 3, (own - 1).clamp_min(0) * 0.5], 1)

    def _landmarks(self, grid: tuple[int, ...]) -> Tensor:
        """The class means on a stage's grid, from which it can tell where it is in the brain."""
        factor = 2 ** (len(_GRIDS) - _GRIDS.index(tuple(grid)))  # type: ignore[arg-type]
        padding = [0, grid[2] * factor - SLAB_SHAPE[2], 0, grid[1] * factor - SLAB_SHAPE[1]]
        padding += [0, grid[0] * factor - SLAB_SHAPE[0]]
        padded = functional.pad(self._trends() * 2, padding, mode="replicate")
        return functional.avg_pool3d(padded, factor)


def _unfold(maps: Tensor) -> Tensor:
    """Eight channels at 4 mm as one at 2 mm."""
    count, _, depth, height, width = maps.shape
    blocks = maps.reshape(count, 2, 2, 2, depth, height, width).permute(0, 4, 1, 5, 2, 6, 3)
    return _crop(blocks.reshape(count, 1, 2 * depth, 2 * height, 2 * width), SLAB_SHAPE)


def _coloured(white: Tensor, weights: Tensor) -> Tensor:
    """White noise through a weighted sum of fine, middling and coarse filters."""
    grain, done = torch.zeros_like(white), 0
    for index, passes in enumerate(_GRAIN_PASSES):
        white, done = smooth(white, passes - done), passes
        grain = grain + white * (0.4 + weights[:, index : index + 1] * 0.5) * 0.2 * passes**0.75
    return grain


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
