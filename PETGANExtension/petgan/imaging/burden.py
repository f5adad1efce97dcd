"""Holding a drawn PET to the burden that was chosen."""

import numpy as np

from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.suvr import CENTILOID_REFERENCE
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume


def blend_within(
    less: Volume, more: Volume, normalization: Normalization, suvrs: tuple[float, float]
) -> Volume:
    """The most even blend of one head's PET at two burdens that measures between the `suvrs`.

    A network draws what a burden looks like on average, and thin cortex then measures low. No
    blend goes beyond the two, so a model that cannot reach that range is not stretched to.
    """
    atlas = load_atlas()
    masks = atlas.cortex.data, atlas.references[CENTILOID_REFERENCE].data
    in_mni = (resample(pet, atlas.grid, normalization.transform).data for pet in (less, more))
    cortex, reference = np.array([[pet[mask].mean() for mask in masks] for pet in in_mni]).T
    short, over = cortex - np.clip(cortex.sum() / (reference.sum() or 1), *suvrs) * reference
    share = float(np.clip(short / (short - over), 0, 1)) if over > short else 0.5
    unit = float(np.interp(share, [0, 1], reference)) or 1.0
    return less.with_data((less.data + share * (more.data - less.data)) / unit)
