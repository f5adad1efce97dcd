"""The one resampling path, and the bridge between RAS volumes and ITK's LPS world."""

from typing import Literal

import numpy as np
import SimpleITK as sitk

from petgan.imaging.volume import Grid, Volume

_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_INTERPOLATORS = {
    "nearest": sitk.sitkNearestNeighbor,
    "linear": sitk.sitkLinear,
    "cubic": sitk.sitkBSpline,
}

Interpolation = Literal["nearest", "linear", "cubic"]


def resample(
    volume: Volume,
    grid: Grid,
    transform: sitk.Transform | None = None,
    interpolation: Interpolation = "linear",
    outside: float = 0.0,
) -> Volume:
    """`volume` on `grid`. As in ITK, `transform` takes points of the grid to the volume."""
    if transform is None and volume.grid.matches(grid):
        return volume
    image = to_itk(volume)
    origin, spacing, direction = _itk_geometry(grid)
    resampled = sitk.Resample(
        image,
        [int(size) for size in grid.shape],
        sitk.Transform() if transform is None else transform,
        _INTERPOLATORS[interpolation],
        origin,
        spacing,
        direction,
        outside,
        image.GetPixelID() if interpolation == "nearest" else sitk.sitkFloat32,
    )
    return Volume(sitk.GetArrayFromImage(resampled).T, grid.affine)


def to_itk(volume: Volume) -> sitk.Image:
    data = volume.data.astype(np.uint8) if volume.data.dtype == bool else volume.data
    image = sitk.GetImageFromArray(data.T)
    origin, spacing, direction = _itk_geometry(volume.grid)
    image.SetOrigin(origin)
    image.SetSpacing(spacing)
    image.SetDirection(direction)
    return image


def from_itk(image: sitk.Image) -> Volume:
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
    affine[:3, 3] = image.GetOrigin()
    return Volume(sitk.GetArrayFromImage(image).T, _RAS_TO_LPS @ affine)


def itk_transform(matrix: np.ndarray) -> sitk.AffineTransform:
    """The ITK transform that moves points as the 4 × 4 RAS `matrix` does."""
    lps = _RAS_TO_LPS @ matrix @ _RAS_TO_LPS
    return sitk.AffineTransform(lps[:3, :3].ravel().tolist(), lps[:3, 3].tolist())


def _itk_geometry(grid: Grid) -> tuple[list[float], list[float], list[float]]:
    lps = _RAS_TO_LPS @ grid.affine
    direction = lps[:3, :3] / grid.spacing
    return lps[:3, 3].tolist(), grid.spacing.tolist(), direction.ravel().tolist()
