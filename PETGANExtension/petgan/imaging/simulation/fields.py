"""Blur and smooth random fields, in millimetres."""

import numpy as np

from petgan.imaging import sampling
from petgan.imaging.volume import Grid, Volume


def blur(values: np.ndarray, grid: Grid, fwhm: float) -> np.ndarray:
    return sampling.blur(Volume(values.astype(np.float32, copy=False), grid.affine), fwhm).data


def smooth_field(grid: Grid, scale: float, chance: np.random.Generator) -> np.ndarray:
    """Mean 0 and variance 1, changing over about `scale` millimetres."""
    # Gaussian bumps on a coarse lattice, summed one axis at a time.
    bases = []
    for size, spacing in zip(grid.shape, grid.spacing, strict=True):
        places = np.arange(size) * spacing / scale + chance.random()
        basis = np.exp(-(((places[:, None] - np.arange(-1, places[-1] + 2)) / 0.9) ** 2))
        bases.append((basis / np.linalg.norm(basis, axis=1, keepdims=True)).astype(np.float32))
    field = chance.standard_normal([basis.shape[1] for basis in bases], dtype=np.float32)
    for basis in bases:
        field = np.tensordot(field, basis, axes=(0, 1))
    return field
