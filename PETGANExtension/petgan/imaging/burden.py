"""Setting a drawn PET to the burden that was chosen."""

import numpy as np

from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.suvr import CENTILOID_REFERENCE
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume


def blend_to_suvr(less: Volume, more: Volume, normalization: Normalization, suvr: float) -> Volume:
    """The blend of one head's PET at two burdens, on which the standard regions measure `suvr`.

    A network draws what a burden looks like on average, and thin cortex then measures low. No
    blend goes beyond the two, so a model that cannot reach `suvr` is not stretched to.
    """
    atlas = load_atlas()
    masks = atlas.cortex.data, atlas.references[CENTILOID_REFERENCE].data
    in_mni = (resample(pet, atlas.grid, normalization.transform).data for pet in (less, more))
    cortex, reference = np.array([[pet[mask].mean() for mask in masks] for pet in in_mni]).T
    short, over = cortex - suvr * reference
    share = float(np.clip(short / (short - over), 0, 1)) if over > short else 0.5
    unit = float(np.interp(share, [0, 1], reference)) or 1.0
    return less.with_data((less.data + share * (more.data - less.data)) / unit)
