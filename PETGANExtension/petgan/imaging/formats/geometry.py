"""Checking where a header puts its voxels, and squaring a grid that leans."""

import itertools
from pathlib import Path

import numpy as np
from nibabel import orientations

from petgan.core.errors import PetganError
from petgan.imaging.formats.recording import check_size
from petgan.imaging.volume import Grid, Volume

# The sine of 3°. Below it a lean is kept in the affine, so the voxels stay as they were stored.
_SLIGHT_SHEAR = 0.052


def check_affine(path: Path, affine: np.ndarray) -> np.ndarray:
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    volume = abs(np.linalg.det(affine[:3, :3])) if np.isfinite(affine).all() else 0.0
    if not volume > 0.1 * spacing.prod():
        raise PetganError(
            f"{path} has a damaged header: its voxels have no size or no place. Export it again."
        )
    return affine


def stated_affine(path: Path, orientation: str, grid_shape: tuple, spacing: tuple) -> np.ndarray:
    """The affine of a file that stores none, centred on the origin."""
    if not orientation:
        raise PetganError(
            f"{path} stores no orientation, so left and right are unknown. State where its three "
            "axes run, as in `petgan convert FILE --orientation LAS`, and use the converted file."
        )
    codes = orientation.upper()
    if any(sum(code in pair for code in codes) != 1 for pair in ("LR", "PA", "IS")) or codes[3:]:
        raise PetganError(
            f"'{orientation}' is not an orientation. Give three letters, one each of L or R, "
            "P or A, and I or S: the side towards which each axis runs."
        )
    affine = np.zeros((4, 4))
    for axis, (world, sign) in enumerate(orientations.axcodes2ornt(codes)):
        affine[int(world), axis] = sign * abs(spacing[axis])
    affine[:, 3] = *(-affine[:3, :3] @ (np.array(grid_shape) - 1) / 2), 1
    return affine


def shear(affine: np.ndarray) -> float:
    """The largest cosine between two voxel axes: 0 on a right-angled grid."""
    axes = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
    return float(np.abs(axes.T @ axes - np.eye(3)).max())


def squared(path: Path, volume: Volume, outside: float) -> Volume:
    """`volume` on a right-angled grid in its own slice planes, which every viewer can show."""
    if shear(volume.affine) < _SLIGHT_SHEAR:
        return volume
    from petgan.imaging.resampling import resample

    axes, lean = np.linalg.qr(volume.affine[:3, :3])
    affine = volume.affine.copy()
    affine[:3, :3] = axes * np.diag(lean)
    corners = np.array(list(itertools.product(*[(0, size - 1) for size in volume.data.shape])))
    reached = corners @ (lean / np.diag(lean)[:, None]).T
    low, high = np.round(reached.min(axis=0)), np.round(reached.max(axis=0))
    affine[:3, 3] += affine[:3, :3] @ low
    shape = tuple(int(size) for size in high - low + 1)
    check_size(path, shape, 1, 4)
    return resample(volume, Grid(shape, affine), outside=outside)
