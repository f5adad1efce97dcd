"""A spatial normalisation as ITK transforms, and transform files."""

import errno
import shutil
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.spaces import MNI
from petgan.imaging.resampling import itk_transform, to_itk
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.warp_fit import Warp

# The warp has no detail that 4 mm would lose. The grid overhangs MNI space, where ITK would
# otherwise cut the field off.
_FIELD_SPACING = 4.0
_FIELD_GRID = Grid(
    tuple(int(size * MNI.spacing / _FIELD_SPACING) + 5 for size in MNI.shape),
    np.vstack([np.c_[_FIELD_SPACING * np.eye(3), np.array(MNI.origin) - 8], [0, 0, 0, 1]]),
)


@dataclass(frozen=True, eq=False)
class Normalization:
    """The MNI point x lies at `affine @ (x + warp(x))` in the scan.

    `quality` is the share of the scan's variance that the template explains, from 0 to 1.
    """

    affine: np.ndarray
    warp: Warp = field(default_factory=Warp.none)
    quality: float = 1.0

    @cached_property
    def transform(self) -> sitk.Transform:
        """Takes MNI points to the scan, so it resamples the scan into MNI space."""
        warp = sitk.DisplacementFieldTransform(self._field())
        return sitk.CompositeTransform([itk_transform(self.affine), warp])

    def inverse(self) -> sitk.Transform:
        """Takes the scan's points to MNI space, so it resamples the atlas onto the scan."""
        inverted = sitk.InvertDisplacementField(self._field(), 20, 0.05, 0.005, False)
        warp = sitk.DisplacementFieldTransform(inverted)
        return sitk.CompositeTransform([warp, itk_transform(np.linalg.inv(self.affine))])

    def _field(self) -> sitk.Image:
        right, anterior, superior = self.warp.on(_FIELD_GRID).astype(np.float64)
        lps = (-right, -anterior, superior)
        return sitk.Compose([to_itk(Volume(part, _FIELD_GRID.affine)) for part in lps])


def read_transform(path: Path) -> sitk.Transform:
    if not path.is_file():
        raise PetganError(f"{path} does not exist. Check the path.")
    try:
        with tempfile.TemporaryDirectory() as folder:  # ITK cannot open every name on Windows.
            copy = shutil.copyfile(path, Path(folder, "transform" + path.suffix.lower()))
            transform = sitk.ReadTransform(str(copy))
        transform.TransformPoint((0, 0, 0))
    except RuntimeError as error:
        raise PetganError(
            f"{path} is not a 3D ITK transform. Save it from Slicer as .tfm or .h5."
        ) from error
    return transform


def write_transform(transform: sitk.Transform, path: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder, atomic(path) as draft:
        plain = Path(folder, "transform" + path.suffix)
        try:
            sitk.WriteTransform(transform, str(plain))
        except RuntimeError as error:
            raise OSError(errno.EIO, "The transform could not be written", folder) from error
        shutil.copyfile(plain, draft)
    return path


def matrix_of(transform: sitk.Transform) -> np.ndarray:
    """The 4 × 4 RAS matrix of a transform that only turns, shifts and stretches."""
    corners = np.vstack([np.eye(3), np.zeros(3)])
    lps = np.array([-1.0, -1.0, 1.0])
    ends = np.array([transform.TransformPoint(corner * lps) for corner in corners]) * lps
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = (ends[:3] - ends[3]).T, ends[3]
    if not (transform.IsLinear() and np.isfinite(matrix).all() and np.linalg.det(matrix) > 0.1):
        raise PetganError(
            "The alignment warps, mirrors or flattens the head. Give one that only turns, shifts "
            "and scales it."
        )
    return matrix
