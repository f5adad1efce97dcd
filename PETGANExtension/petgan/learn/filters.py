"""Smoothing and sampling of volumes shaped [batch, channel, depth, height, width]."""

import torch
from torch import Tensor
from torch.nn import functional


def smooth(volumes: Tensor, passes: int = 1) -> Tensor:
    """The filter (1, 2, 1) / 4 along each axis. Each pass adds half a voxel² of variance."""
    for _ in range(passes):
        for axis in (2, 3, 4):
            volumes = smooth_axis(volumes, axis)
    return volumes


def smooth_axis(volumes: Tensor, axis: int) -> Tensor:
    size = volumes.shape[axis]
    ends = volumes.narrow(axis, 0, 1), volumes.narrow(axis, size - 1, 1)
    padded = torch.cat([ends[0], volumes, ends[1]], axis)
    return torch.lerp(
        volumes, (padded.narrow(axis, 0, size) + padded.narrow(axis, 2, size)) / 2, 0.5
    )


def coordinates(like: Tensor) -> Tensor:
    """[1, 3, depth, height, width]: each voxel's place along each axis, from -1 to 1."""
    axes = [torch.linspace(-1, 1, size, device=like.device) for size in like.shape[2:]]
    return torch.stack(torch.meshgrid(*axes, indexing="ij"))[None]


def sample_at(volumes: Tensor, place: Tensor) -> Tensor:
    """Values at `coordinates`, interpolated linearly. One volume serves a whole batch."""
    volumes = volumes.expand(len(place), -1, -1, -1, -1)
    grid = place.flip(1).permute(0, 2, 3, 4, 1)
    return functional.grid_sample(volumes, grid, padding_mode="border", align_corners=True)
