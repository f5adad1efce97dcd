"""Spatial normalisation of an MRI or a PET to MNI space, with no manual step."""

from functools import cache

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.affine_fit import rigid_about
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, Head
from petgan.imaging.quality import modality
from petgan.imaging.t1_model import T1Model
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume

_MIN_MRI_LIKENESS = 0.15


def align_mri(volume: Volume) -> np.ndarray:
    """The 4 × 4 RAS affine from MNI space to a T1, whole-head or skull-stripped."""
    return _align_mri(Head.of(volume, "MRI"), None)


def normalize_mri(volume: Volume, start: np.ndarray | None = None) -> Normalization:
    """`start` is a rough affine from MNI space to the scan, which replaces the search."""
    head = Head.of(volume, "MRI")
    model, affine = _t1_model(head.masked), _align_mri(head, start)
    warp = model.warp(head, affine)
    return Normalization(affine, warp, model.likeness(head.sampler(6.0), affine, warp))


def rigid_part(affine: np.ndarray) -> np.ndarray:
    """The affine without its stretch: the head keeps its size, and the brain's centre its place."""
    return rigid_about(affine, BRAIN_CENTRE)


def _align_mri(head: Head, start: np.ndarray | None) -> np.ndarray:
    found = _t1_model(head.masked).align(head, start)
    if found.likeness < _MIN_MRI_LIKENESS:
        raise PetganError(
            "The MRI does not fit a T1-weighted adult head. Check that it is not a PET, a CT, "
            "another sequence or another part of the body, and that its voxel size is right."
        )
    if modality(head, found.affine) == "pet":
        raise PetganError("The scan given as the MRI looks like a PET. Give a T1-weighted MRI.")
    return found.affine


@cache
def _t1_model(masked: bool) -> T1Model:
    atlas = load_atlas()
    return T1Model(atlas.t1, atlas.depth, masked)
