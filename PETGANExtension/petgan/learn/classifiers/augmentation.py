"""Conventional augmentation of whole scans (Yan et al. 2018, section 2.3)."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_MOST_DEGREES = 20


def turn_and_flip(scans: Tensor, front_to_back: bool) -> Tensor:
    """Turn and mirror `scans[batch, z, y, x]`, whose axial slices are square, in that plane."""
    angle, across, along = torch.rand(3, len(scans), device=scans.device) * 2 - 1
    angle = angle * math.radians(_MOST_DEGREES)
    across = torch.where(across < 0, -1.0, 1.0)
    along = torch.where((along < 0) & front_to_back, -1.0, 1.0)
    cos, sin, zero = angle.cos(), angle.sin(), torch.zeros_like(angle)
    matrices = torch.stack([cos * across, -sin * along, zero, sin * across, cos * along, zero], 1)
    grid = functional.affine_grid(matrices.view(-1, 2, 3), list(scans.shape), align_corners=False)
    return functional.grid_sample(scans, grid, align_corners=False)
