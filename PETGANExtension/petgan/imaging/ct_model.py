"""How a head CT is placed in MNI space, and split into classes for registration."""

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.affine_fit import Model, fit_affine
from petgan.imaging.atlas import load_atlas
from petgan.imaging.coregistration import Anatomy
from petgan.imaging.heads import SEARCH_FWHM, Alignment, Head, find_head
from petgan.imaging.quality import is_head_sized
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.sampling import blur, points_of
from petgan.imaging.volume import Volume

_MIN_EXPLAINED = 0.5
_GOOD_EXPLAINED = 0.65


def ct_anatomy(ct: Volume) -> Anatomy:
    units = np.nan_to_num(ct.data, nan=-1000)
    if units.min() > -500 or units.max() < 300:
        raise PetganError(
            "The CT is not in Hounsfield units, with air near -1000 and bone above 300. "
            "Check that it is a CT, and not windowed."
        )
    # Air is almost 0, as a true 0 would read as blank. Soft tissue is 1 and bone 2.
    density = np.interp(units, [-800, -100, 100, 600], [1e-3, 1, 1, 2]).astype(np.float32)
    head = Head.of(ct.with_data(density), "CT")
    scan, fine = head.sampler(7.0), _skull_model(8.0, 6.0)

    def refine(rough: np.ndarray) -> Alignment:
        fit = fit_affine(scan, fine, rough, tolerance=0.1)
        has_skull = fit.weights[1] > 0.2 * fit.weights[0] > 0
        return Alignment(fit.matrix, fit.merit * has_skull * is_head_sized(fit.matrix))

    found = find_head(head, _skull_model(SEARCH_FWHM, 8.0), refine, _GOOD_EXPLAINED, None)
    if found.likeness < _MIN_EXPLAINED:
        raise PetganError("The CT shows no adult skull. Give the CT of the head, or leave it out.")
    return Anatomy(_classes(ct.with_data(units), found.affine), found.affine)


def _skull_model(fwhm: float, spacing: float) -> Model:
    atlas = load_atlas()
    skull = (atlas.depth.data < -2) & (atlas.depth.data > -10)
    maps = blur(atlas.head.with_data(np.stack([atlas.head.data, skull])), fwhm, spacing).data
    depth = blur(atlas.depth, 0, spacing)
    mask = depth.data > -26
    return Model(points_of(mask, depth.grid), np.stack([*maps[:, mask], np.ones(mask.sum(), "f4")]))


def _classes(ct: Volume, affine: np.ndarray) -> np.ndarray:
    """Brain and scalp have one density, so the brain is found as the soft tissue in the skull."""
    atlas = load_atlas()
    units = resample(blur(ct, 2.0, 1.0), atlas.grid, itk_transform(affine), outside=np.nan).data
    body, bone = np.clip(units / 1000 + 1, 0, 1), np.clip((units - 80) / 500, 0, 1)
    soft = (np.abs(units - 30) < 90) & (atlas.depth.data > -12)
    inside = atlas.depth.data > 8
    for _ in range(10):
        inside = _grown(inside) & soft
    brain = _grown(inside) * (body - bone)
    fluid = brain * np.clip((22 - blur(Volume(units, atlas.grid.affine), 4.0).data) / 14, 0, 1)
    # The CT hardly shows white matter, so the atlas says roughly where it lies.
    white = blur(atlas.regions.with_data(np.isin(atlas.regions.data, (12, 13, 15))), 10.0).data
    return np.stack([brain - fluid, fluid, (brain - fluid) * white, bone, body - bone - brain])


def _grown(mask: np.ndarray) -> np.ndarray:
    shifts = [np.roll(mask, step, axis) for axis in range(3) for step in (-1, 1)]
    return np.logical_or.reduce([mask, *shifts])
