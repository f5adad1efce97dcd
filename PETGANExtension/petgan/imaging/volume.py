"""A 3D image and its place in the world."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np
from nibabel import orientations

from petgan.core.spaces import Space


@dataclass(frozen=True, eq=False)
class Grid:
    """`affine` takes voxel indices (i, j, k) to RAS millimetres."""

    shape: tuple[int, ...]
    affine: np.ndarray

    @classmethod
    def of(cls, space: Space) -> Grid:
        affine = np.diag([space.spacing] * 3 + [1.0])
        affine[:3, 3] = space.origin
        return cls(space.shape, affine)

    @property
    def spacing(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def matches(self, other: Grid) -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)


@dataclass(frozen=True, eq=False)
class Volume:
    """`data[i, j, k]` lies at `affine @ (i, j, k, 1)`, in RAS millimetres. NaN is missing."""

    data: np.ndarray
    affine: np.ndarray

    @property
    def grid(self) -> Grid:
        return Grid(self.data.shape, self.affine)

    def with_data(self, data: np.ndarray) -> Volume:
        return Volume(data, self.affine)

    def canonical(self) -> Volume:
        """The same voxels, with the axes running closest to right, anterior and superior."""
        order = orientations.io_orientation(self.affine)
        affine = self.affine @ orientations.inv_ornt_aff(order, self.data.shape)
        return Volume(orientations.apply_orientation(self.data, order), affine)

    def digest(self) -> str:
        """Names the scan by its voxels, whatever its file name, format, axis order or pose."""
        values = np.sort(np.nan_to_num(self.data.astype(np.float32)) + 0.0, axis=None)
        return hashlib.sha256(values.data).hexdigest()[:32]
