"""Differentiable smoothing of volumes shaped [batch, channel, depth, height, width]."""

import torch
from torch import Tensor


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
