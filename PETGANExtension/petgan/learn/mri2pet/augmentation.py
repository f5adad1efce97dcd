"""Other heads and other scanners, made from the ones at hand."""

import torch
from torch import Tensor
from torch.nn import functional

from petgan.learn.filters import smooth, smooth_axis
from petgan.learn.mri2pet.networks import BRIGHTEST

_PATCH, _OVERHANG = 64, 10
_CONTRAST_KNOTS = (0.25, 0.5, 0.75, 1.0, 1.3, 1.8)


def draw_patches(volumes: Tensor) -> Tensor:
    """The `coordinates` of a random patch of each volume."""
    axes = []
    for size in volumes.shape[2:]:
        side = min(size, _PATCH)
        # Many patches are pushed against a face of the grid, which few would otherwise reach.
        start = torch.randint(
            -_OVERHANG, size - side + 1 + _OVERHANG, (len(volumes), 1), device=volumes.device
        )
        start = start.clamp(0, size - side)
        axes.append((start + torch.arange(side, device=volumes.device)) * (2 / (size - 1)) - 1)
    x, y, z = axes
    spread = x[:, :, None, None], y[:, None, :, None], z[:, None, None, :]
    return torch.stack(torch.broadcast_tensors(*spread), 1)


def vary_anatomy(place: Tensor) -> Tensor:
    """Where to sample a head so that it comes out mirrored, stretched and bent."""
    shear = torch.randn(len(place), 3, 3, 1, 1, 1, device=place.device) * 0.02
    shift = (shear * place[:, None]).sum(2) + _field(place, 3, 5) * 0.02
    moved = place + shift * _chance(place, 0.6)
    return torch.cat(
        [torch.where(_chance(place, 0.5), -moved[:, :1], moved[:, :1]), moved[:, 1:]], 1
    )


def vary_scanner(mri: Tensor, brain: Tensor) -> Tensor:
    """Change a standardised T1's contrast, shading, resolution and noise, or strip its skull."""
    inside = smooth(brain, 2)
    stripped = (inside > _uniform(mri, 0.05, 0.7)) & (smooth(mri) > _uniform(mri, 0.0, 0.55))
    mri = _bend_contrast(mri)
    scalp_gain = (torch.randn_like(mri[:, :, :1, :1, :1]) * 0.3).exp()
    mri = mri * torch.lerp(scalp_gain, torch.ones_like(scalp_gain), inside)
    mri = mri * (_field(mri, 1, 2) * _uniform(mri, 0.0, 0.25)).exp()
    for axis in (2, 3, 4):
        # Below 0 this sharpens, as in a scan with finer voxels.
        blur = _uniform(mri, -0.5, 0.5) + _chance(mri, 0.15) * 0.5
        mri = torch.lerp(mri, smooth_axis(mri, axis), blur)
    noise = _uniform(mri, 0.0, 0.3) ** 2
    mri = torch.hypot(mri + torch.randn_like(mri) * noise, torch.randn_like(mri) * noise)
    return torch.where(_chance(mri, 0.2), mri * stripped, mri).clamp_max(BRIGHTEST)


def _bend_contrast(mri: Tensor) -> Tensor:
    """A random rising curve through (1, 1), so fluid, grey and white matter keep their order."""
    bent, at_one, slope = torch.zeros_like(mri), _uniform(mri, 0, 0), _uniform(mri, 0, 0)
    for knot in (0.0, *_CONTRAST_KNOTS):
        change = (torch.randn_like(slope) * 0.35).exp() - slope
        bent = bent + change * (mri - knot).clamp_min(0)
        at_one, slope = at_one + change * max(1 - knot, 0), slope + change
    return (bent / at_one).clamp_min(0) ** _uniform(mri, -0.35, 0.35).exp()


def _field(like: Tensor, channels: int, knots: int) -> Tensor:
    coarse = torch.randn(len(like), channels, knots, knots, knots, device=like.device)
    return functional.interpolate(coarse, like.shape[2:], mode="trilinear", align_corners=True)


def _uniform(like: Tensor, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(len(like), 1, 1, 1, 1, device=like.device)


def _chance(like: Tensor, probability: float) -> Tensor:
    return _uniform(like, 0, 1) < probability
