"""Smooth non-linear registration: a cosine basis, fitted by Gauss-Newton and conjugate gradients.

The displacement lies in template space and comes before the affine, so the fit does not depend on
the scan's pose. The basis is separable, which makes every product three small matrix products.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from petgan.core.spaces import MNI
from petgan.imaging.sampling import Sampler, along_axes, points_of
from petgan.imaging.volume import Grid

_EXTENT = np.array(MNI.shape) * MNI.spacing
_CORNER = np.array(MNI.origin) - MNI.spacing / 2

# From the scan's values at the mask's points (NaN where missing): residuals, and their weights.
Mismatch = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Warp:
    """Millimetres of displacement, as cosine coefficients of shape (3, a, b, c) over MNI space."""

    coefficients: np.ndarray

    @classmethod
    def none(cls) -> Warp:
        return cls(np.zeros((3, 1, 1, 1), np.float32))

    def on(self, grid: Grid) -> np.ndarray:
        """The displacement at each voxel of an axis-aligned grid, in shape (3, *grid.shape)."""
        return along_axes(self.coefficients, _cosines(grid, self.coefficients.shape[1:]))

    def refined(self, detail: float) -> Warp:
        """The same warp, with room for half-waves as short as `detail` mm."""
        more = np.ceil(_EXTENT / detail).astype(int) - self.coefficients.shape[1:]
        return Warp(np.pad(self.coefficients, [(0, 0), *((0, max(0, n)) for n in more)]))


def fit_warp(
    scan: Sampler,
    affine: np.ndarray,
    grid: Grid,
    mask: np.ndarray,
    mismatch: Mismatch,
    start: Warp,
    stiffness: float,
    steps: int,
    inner_steps: int = 8,
) -> Warp:
    """Minimise the mean weighted square residual plus `stiffness` times the warp's energy."""
    coefficients = start.coefficients.copy()
    cosines = _cosines(grid, coefficients.shape[1:])
    transposed = [np.ascontiguousarray(matrix.T) for matrix in cosines]
    points, where = points_of(mask, grid), np.flatnonzero(mask)
    penalty = stiffness * _energy(coefficients.shape[1:])
    pull = np.zeros((3, mask.size), np.float32)
    push = np.zeros(mask.size, np.float32)

    def project(field: np.ndarray) -> np.ndarray:
        return along_axes((pull * field).reshape(3, *mask.shape), transposed) / where.size

    def curvature(direction: np.ndarray) -> np.ndarray:
        field = along_axes(direction, cosines).reshape(3, -1)
        return project(np.einsum("cn,cn->n", pull, field)) + penalty * direction

    for _ in range(steps):
        displacement = along_axes(coefficients, cosines).reshape(3, -1).take(where, axis=1)
        values, gradients = scan(affine, points + displacement)
        residual, weight = mismatch(values)
        seen = np.isfinite(values)
        for axis in range(3):
            pull[axis, where] = np.where(seen, gradients[axis] * weight, 0)
        push[where] = np.where(seen, residual * weight, 0)
        slope = project(push) + penalty * coefficients
        diagonal = penalty + float(np.vdot(pull, pull)) / (3 * where.size)
        coefficients -= _conjugate_gradients(curvature, slope, diagonal, inner_steps)
    return Warp(coefficients)


def _conjugate_gradients(
    product: Callable[[np.ndarray], np.ndarray], goal: np.ndarray, diagonal: np.ndarray, steps: int
) -> np.ndarray:
    solution, residual = np.zeros_like(goal), goal
    direction = residual / diagonal
    size = float(np.vdot(residual, direction))
    for _ in range(steps):
        if size < 1e-20:
            break
        image = product(direction)
        length = size / float(np.vdot(direction, image))
        solution += length * direction
        residual = residual - length * image
        scaled = residual / diagonal
        earlier, size = size, float(np.vdot(residual, scaled))
        direction = scaled + size / earlier * direction
    return solution


def _cosines(grid: Grid, counts: tuple[int, ...]) -> list[np.ndarray]:
    matrices = []
    for axis, count in enumerate(counts):
        places = grid.affine[axis, 3] + grid.affine[axis, axis] * np.arange(grid.shape[axis])
        phase = np.pi * (places - _CORNER[axis]) / _EXTENT[axis]
        matrix = np.sqrt(2) * np.cos(np.outer(phase, np.arange(count)))
        matrix[:, 0] = 1
        matrices.append(matrix.astype(np.float32))
    return matrices


def _energy(counts: tuple[int, ...]) -> np.ndarray:
    """Stretching plus bending energy of each cosine. They weigh the same for a 60 mm wave."""
    waves = np.ix_(*(np.pi * np.arange(n) / size for n, size in zip(counts, _EXTENT, strict=True)))
    squared = waves[0] ** 2 + waves[1] ** 2 + waves[2] ** 2
    return (squared + 100 * squared**2 + 1e-5).astype(np.float32)
