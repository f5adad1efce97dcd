"""The result of a spatial normalisation, as arrays and as ITK transforms."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import SimpleITK as sitk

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
