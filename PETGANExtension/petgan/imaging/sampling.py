"""Fast smoothing and point sampling, on which every registration here is built."""

from collections.abc import Sequence

import numpy as np

from petgan.imaging.volume import Grid, Volume

FWHM_PER_SIGMA = 2.3548


def along_axes(data: np.ndarray, matrices: Sequence[np.ndarray]) -> np.ndarray:
    """Apply one matrix along each of the last three axes: a separable filter at BLAS speed."""
    first, second, third = matrices
    data = (data.reshape(-1, data.shape[-1]) @ third.T).reshape(*data.shape[:-1], -1)
    data = second @ data
    flat = first @ data.reshape(*data.shape[:-2], -1)
    return flat.reshape(*flat.shape[:-1], *data.shape[-2:])


def blur(volume: Volume, fwhm: float, spacing: float = 0.0) -> Volume:
    """Gaussian smoothing that keeps every nth voxel, about `spacing` mm apart.

    Missing voxels count for nothing, and stay missing. The data may have leading channels.
    """
    steps = volume.grid.spacing
    strides = np.maximum(1, (spacing / steps + 0.3).astype(int))
    matrices = [
        _gaussian_rows(size, fwhm / FWHM_PER_SIGMA / step, stride)
        for size, step, stride in zip(volume.data.shape[-3:], steps, strides, strict=True)
    ]
    data = volume.data.astype(np.float32, copy=False)
    known = np.isfinite(data)
    if known.all():
        smooth = along_axes(data, matrices)
    else:
        share = along_axes(known.astype(np.float32), matrices)
        smooth = along_axes(np.where(known, data, 0), matrices) / np.maximum(share, 1e-6)
        smooth[share < 0.5] = np.nan
    return Volume(smooth, volume.affine @ np.diag([*strides, 1.0]))


def _gaussian_rows(size: int, sigma: float, stride: int) -> np.ndarray:
    distance = (np.arange(0, size, stride)[:, None] - np.arange(size)) / max(sigma, 1e-3)
    rows = np.exp(-0.5 * distance**2) * (np.abs(distance) < 4)
    return (rows / rows.sum(axis=1, keepdims=True)).astype(np.float32)


def moved(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`points`, of shape (3, n), through a 4 × 4 matrix."""
    matrix = matrix.astype(np.float32)
    return matrix[:3, :3] @ points + matrix[:3, 3:]


def points_of(mask: np.ndarray, grid: Grid) -> np.ndarray:
    """Where the mask's voxels lie, in shape (3, n) and in the order of `data[mask]`."""
    return moved(grid.affine, np.array(np.nonzero(mask), np.float32))


class Sampler:
    """Trilinear values and gradients of a volume. They are NaN where it has no data."""

    def __init__(self, volume: Volume) -> None:
        padded = np.pad(volume.data.astype(np.float32), 1, constant_values=np.nan)
        self._flat = np.ascontiguousarray(padded).ravel()
        self._shape = padded.shape
        self._to_index = np.linalg.inv(volume.affine)
        self._to_index[:3, 3] += 1

    def __call__(self, matrix: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values at `matrix @ points`, and their gradients with respect to `points`."""
        to_index = self._to_index @ matrix
        index = moved(to_index, points)
        np.clip(index, 0, np.array(self._shape, np.float32)[:, None] - 1.001, out=index)
        floor = np.floor(index)
        fx, fy, fz = index - floor
        i, j, k = floor.astype(np.int32)
        row, plane = self._shape[2], self._shape[1] * self._shape[2]
        corner = (i * plane + j * row + k).astype(np.intp)

        def edge(offset: int) -> tuple[np.ndarray, np.ndarray]:
            low = self._flat[offset:].take(corner, mode="clip")
            rise = self._flat[offset + 1 :].take(corner, mode="clip") - low
            return low + fz * rise, rise

        def face(offset: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            (low, low_dz), (high, high_dz) = edge(offset), edge(offset + row)
            dy = high - low
            return low + fy * dy, dy, low_dz + fy * (high_dz - low_dz)

        (near, near_dy, near_dz), (far, far_dy, far_dz) = face(0), face(plane)
        dx = far - near
        dy, dz = near_dy + fx * (far_dy - near_dy), near_dz + fx * (far_dz - near_dz)
        return near + fx * dx, to_index[:3, :3].T.astype(np.float32) @ np.stack([dx, dy, dz])


def antialiased(volume: Volume, spacing: float) -> Volume:
    """`volume`, smoothed just enough to be resampled to voxels of `spacing` mm."""
    finest = float(volume.grid.spacing.min())
    if finest > 0.8 * spacing:
        return volume
    return blur(volume, np.sqrt(spacing**2 - finest**2), spacing / 2)


def cut(
    volume: Volume, low: Sequence[int] | np.ndarray, high: Sequence[int] | np.ndarray
) -> Volume:
    """The voxels from index `low` up to `high`, where they were."""
    return Volume(volume.data[tuple(map(slice, low, high))], shifted(volume.affine, low))


def shifted(affine: np.ndarray, first_voxel: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.column_stack([affine[:, :3], affine @ [*first_voxel, 1]])
