"""Gyri and sulci for the atlas, whose own were averaged away."""

from functools import cache

import numpy as np
from scipy import ndimage, special

from petgan.imaging.atlas import REGION_CODES, load_atlas
from petgan.imaging.simulation.fields import smooth_field

_FOLD_MM = 6.0
_WHITE, _FIRST_CORTEX, _SULCUS = 81, 100, 1
_T1_WHITE, _T1_CORTEX, _T1_FLUID = 1.0, 0.7, 0.35


def folded_atlas(chance: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Labels and a T1. Over many draws, a voxel is each tissue as often as in the atlas's heads."""
    atlas = load_atlas()
    zone, white, brain, cortex_codes = _cerebrum()
    height = special.ndtr(smooth_field(atlas.grid, _FOLD_MM, chance)[zone])
    kinds = [height < white, height < brain]
    labels, t1 = atlas.labels.data.copy(), atlas.t1.data.copy()
    labels[zone] = np.select(kinds, [_WHITE, cortex_codes], _SULCUS * atlas.brain.data[zone])
    usual = _T1_WHITE * white + _T1_CORTEX * (brain - white) + _T1_FLUID * (1 - brain)
    t1[zone] *= np.select(kinds, [_T1_WHITE, _T1_CORTEX], _T1_FLUID) / usual
    return labels, t1


@cache
def _cerebrum() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Its voxels and, for each, the share of white matter, that of brain, and a cortical code."""
    atlas = load_atlas()
    labels, white = atlas.labels.data, atlas.tissues["white-matter"].data
    lobes = [name for name, codes in REGION_CODES.items() if max(codes) >= _FIRST_CORTEX]
    cortex = np.sum([atlas.tissues[name].data for name in lobes], axis=0)
    is_cortex = labels >= _FIRST_CORTEX
    is_cerebral = is_cortex | np.isin(labels, range(_WHITE, _WHITE + 8)) | (labels <= _SULCUS)
    zone = is_cerebral & (cortex > 0.03)
    nearest = ndimage.distance_transform_edt(
        ~is_cortex, return_distances=False, return_indices=True
    )
    return zone, white[zone], (white + cortex)[zone], labels[tuple(nearest[:, zone])]
