"""The heads that simulated tracer is put into: real T1s with label maps, or the atlas, varied."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petgan.core.errors import PetganError
from petgan.imaging.atlas import REGION_CODES, load_atlas
from petgan.imaging.normalization import normalize_mri
from petgan.imaging.resampling import resample
from petgan.imaging.sampling import antialiased
from petgan.imaging.simulation.fields import blur, smooth_field
from petgan.imaging.simulation.folds import folded_atlas
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Grid, Volume

_SPACING = 2.0
_CEREBRAL_WHITE = range(81, 89)


@dataclass(frozen=True)
class Anatomy:
    """`labels` are MUSE codes; they and the weights of the Centiloid regions lie on the T1's grid.

    `digest` is that of the T1 as it was given.
    """

    t1: Volume
    labels: np.ndarray
    cortex: np.ndarray
    reference: np.ndarray
    normalization: Normalization
    digest: str

    @cached_property
    def centre(self) -> np.ndarray:
        return (self.t1.affine @ [*ndimage.center_of_mass(self.labels > 0), 1])[:3]

    @cached_property
    def rightward(self) -> np.ndarray:
        """Each voxel's distance to the right of the midline."""
        row = (np.linalg.inv(self.normalization.affine) @ self.t1.affine)[0].astype(np.float32)
        i, j, k = np.ix_(*(np.arange(size, dtype=np.float32) for size in self.labels.shape))
        return row[0] * i + row[1] * j + row[2] * k + row[3]

    @cached_property
    def soft_tissue(self) -> np.ndarray:
        """From 0 in air to 1. Compact bone is as dark as air on a T1, but lies beside the brain."""
        bone = 0.4 * np.clip((9 - self._outward) / 3, 0, 1)
        return np.maximum(np.clip((self._brightness - 0.1) / 0.25, 0, 1), bone)

    @cached_property
    def marrow(self) -> np.ndarray:
        """From 0 to 1: the vault, and the bright tissue of the skull base and neck."""
        vault = np.exp(-(((self._outward - 6) / 4) ** 2)) * self.soft_tissue
        buried = np.clip((blur(self.soft_tissue, self.t1.grid, 30) - 0.7) / 0.15, 0, 1)
        return vault * (0.8 - 0.6 * buried) + buried * np.clip(self._brightness - 0.55, 0, 0.7)

    @cached_property
    def _outward(self) -> np.ndarray:
        """Millimetres outside the brain."""
        return ndimage.distance_transform_edt(self.labels == 0, self.t1.grid.spacing).astype("f4")

    @cached_property
    def _brightness(self) -> np.ndarray:
        return self.t1.data / np.median(self.t1.data[np.isin(self.labels, _CEREBRAL_WHITE)])


def labelled_anatomy(t1: Volume, labels: Volume) -> Anatomy:
    normalization = normalize_mri(t1)
    scale = np.maximum(_SPACING / t1.grid.spacing, 1)
    shape = tuple(np.rint(t1.data.shape / scale).astype(int))
    grid = Grid(shape, t1.affine @ np.diag([*scale, 1]))
    codes = np.rint(np.nan_to_num(resample(labels, grid, interpolation="nearest").data))
    # A voxel weighs as much as the number of the region's voxels that land on it.
    atlas, numbers = load_atlas(), np.arange(codes.size, dtype=np.int32).reshape(shape)
    lands = resample(Volume(numbers, grid.affine), atlas.grid, normalization.transform, "nearest")
    cortex, reference = (
        np.bincount(lands.data[mask.data], minlength=codes.size).reshape(shape).astype(np.float32)
        for mask in (atlas.cortex, atlas.references["whole-cerebellum"])
    )
    cerebellar = REGION_CODES["cerebellar-cortex"] + REGION_CODES["cerebellar-white-matter"]
    agrees = np.average(np.isin(codes, cerebellar), weights=reference) > 0.5
    if codes.min() < 0 or codes.max() > 255 or not agrees:
        raise PetganError(
            "The label map does not overlay its T1, or does not use MUSE codes. "
            "Label the T1 with DLMUSE."
        )
    coarse = resample(antialiased(t1.with_data(np.nan_to_num(t1.data)), _SPACING), grid)
    return Anatomy(coarse, codes.astype(np.uint8), cortex, reference, normalization, t1.digest())


def varied_atlas(chance: np.random.Generator) -> Anatomy:
    """The atlas, with folds, ventricles, size and pose of its own."""
    atlas = load_atlas()
    grid = atlas.grid
    ventricles = blur(np.isin(atlas.labels.data, (51, 52)), grid, 18)
    swelling = chance.gamma(2.0, 10.0)
    places = np.indices(grid.shape, np.float32)
    for axis, towards_ventricles in enumerate(np.gradient(ventricles)):
        bends = 0.6 * smooth_field(grid, 28, chance) + 0.3 * smooth_field(grid, 12, chance)
        places[axis] += bends + swelling * towards_ventricles
    nearest = tuple(
        np.clip(np.rint(p), 0, n - 1).astype(int) for p, n in zip(places, grid.shape, strict=True)
    )
    labels, t1 = folded_atlas(chance)
    labels, t1 = labels[nearest], blur(t1[nearest], grid, 2.5)
    t1 = t1 * np.exp(0.04 * smooth_field(grid, 80, chance))
    t1 = np.abs(t1 + 0.015 * chance.standard_normal(grid.shape, dtype=np.float32))

    pose = np.eye(4)
    size = chance.normal(0.92, 0.025) * np.exp(chance.normal(0, 0.02, 3))
    pose[:3, :3] = Rotation.from_euler("xyz", chance.normal(0, 4, 3), True).as_matrix() * size
    pose[:3, 3] = chance.normal(0, 6, 3)
    mri = Volume(1000 * t1, pose @ grid.affine)
    return Anatomy(
        mri,
        labels,
        atlas.cortex.data[nearest].astype(np.float32),
        atlas.references["whole-cerebellum"].data[nearest].astype(np.float32),
        Normalization(pose),
        mri.digest(),
    )
