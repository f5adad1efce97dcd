"""Other heads and other scanners, made from the ones at hand."""

import torch
from torch import Tensor
from torch.nn import functional

from petgan.learn.filters import coordinates, smooth, smooth_axis
from petgan.learn.mri2pet.networks import standardise

_CONTRAST_KNOTS = (0.25, 0.5, 0.75, 1.0, 1.3, 1.8)


def vary_anatomy(volumes: Tensor) -> Tensor:
    """Mirror, stretch and bend every channel alike."""
    volumes = torch.where(_chance(volumes, 0.5), volumes.flip(2), volumes)
    place = coordinates(volumes)
    shear = torch.randn(len(volumes), 3, 3, 1, 1, 1, device=volumes.device) * 0.02
    moved = place + (shear * place[:, None]).sum(2) + _field(volumes, 3, 7) * 0.02
    grid = moved.flip(1).permute(0, 2, 3, 4, 1)
    bent = functional.grid_sample(volumes, grid, padding_mode="border", align_corners=True)
    return torch.where(_chance(volumes, 0.6), bent, volumes)


def vary_scanner(mri: Tensor, brain: Tensor) -> Tensor:
    """Change a standardised T1's contrast, shading, resolution and noise, or strip its skull."""
    inside = smooth(brain, 2)
    stripped = (inside > _uniform(mri, 0.05, 0.7)) & (smooth(mri) > _uniform(mri, 0.0, 0.55))
    mri = _bend_contrast(mri)
    scalp_gain = (torch.randn_like(mri[:, :, :1, :1, :1]) * 0.3).exp()
    mri = mri * torch.lerp(scalp_gain, torch.ones_like(scalp_gain), inside)
    mri = mri * (_field(mri, 1, 3) * _uniform(mri, 0.0, 0.25)).exp()
    for axis in (2, 3, 4):
        # Below 0 this sharpens, as in a scan with finer voxels.
        blur = _uniform(mri, -0.5, 0.5) + _chance(mri, 0.15) * 0.5
        mri = torch.lerp(mri, smooth_axis(mri, axis), blur)
    noise = _uniform(mri, 0.0, 0.3) ** 2
    mri = torch.hypot(mri + torch.randn_like(mri) * noise, torch.randn_like(mri) * noise)
    return standardise(torch.where(_chance(mri, 0.2), mri * stripped, mri))


def _bend_contrast(mri: Tensor) -> Tensor:
    """A random rising curve, so that fluid, grey and white matter keep their order."""
    bent, slope = torch.zeros_like(mri), torch.zeros_like(mri[:, :, :1, :1, :1])
    for knot in (0.0, *_CONTRAST_KNOTS):
        next_slope = (torch.randn_like(slope) * 0.4).exp()
        bent, slope = bent + (next_slope - slope) * (mri - knot).clamp_min(0), next_slope
    return bent.clamp_min(0) ** _uniform(mri, -0.4, 0.4).exp()


def _field(like: Tensor, channels: int, knots: int) -> Tensor:
    coarse = torch.randn(len(like), channels, knots, knots, knots, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="trilinear", align_corners=True)


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, 1, device=like.device)


def _chance(like: Tensor, probability: float) -> Tensor:
    return _uniform(like, 0, 1) < probability
