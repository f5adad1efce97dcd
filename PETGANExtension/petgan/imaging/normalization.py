"""Spatial normalisation of an MRI or a PET to MNI space, with no manual step."""

from functools import cache

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging import pet_model
from petgan.imaging.affine_fit import rigid_about
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, Alignment, Head
from petgan.imaging.quality import modality
from petgan.imaging.t1_model import T1Model
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume
from petgan.imaging.warp_fit import Warp

# The least likeness of an affine fit that shows a head at all.
MIN_MRI_LIKENESS = 0.15
MIN_PET_LIKENESS = 0.15
NOT_A_BRAIN_PET = (
    "The PET does not fit an adult brain. Check that it is an attenuation-corrected amyloid PET of "
    "the whole head, and that its voxel size is right."
)


def align_mri(volume: Volume) -> np.ndarray:
    """The 4 × 4 RAS affine from MNI space to a T1, whole-head or skull-stripped."""
    return locate_mri(Head.of(volume, "MRI"))


def normalize_mri(volume: Volume) -> Normalization:
    head = Head.of(volume, "MRI")
    return warp_mri(head, locate_mri(head))


def align_pet(volume: Volume) -> np.ndarray:
    """The 4 × 4 RAS affine from MNI space to an amyloid PET."""
    return _brain_in(Head.of(volume, "PET"))


def normalize_pet(volume: Volume) -> Normalization:
    head = Head.of(volume, "PET")
    return warp_pet(head, _brain_in(head))


def rigid_part(affine: np.ndarray) -> np.ndarray:
    """The affine without its stretch: the head keeps its size, and the brain's centre its place."""
    return rigid_about(affine, BRAIN_CENTRE)


def locate_mri(head: Head) -> np.ndarray:
    found = _t1_model(head.masked).align(head)
    if found.likeness < MIN_MRI_LIKENESS:
        raise PetganError(
            "The MRI does not fit a T1-weighted adult head. Check that it is not a PET, a CT, "
            "another sequence or another part of the body, and that its voxel size is right."
        )
    if modality(head, found.affine) == "pet":
        raise PetganError("The scan given as the MRI looks like a PET. Give a T1-weighted MRI.")
    return found.affine


def warp_mri(head: Head, affine: np.ndarray) -> Normalization:
    model = _t1_model(head.masked)
    warp = model.warp(head, affine)
    return Normalization(affine, warp, model.likeness(head.sampler(6.0), affine, warp))


def locate_pet(head: Head, start: np.ndarray | None = None) -> Alignment:
    """The best affine fit, however poor. A rough `start` from MNI space replaces the search."""
    found = pet_model.align(head, start)
    if found.likeness > MIN_PET_LIKENESS and modality(head, found.affine) == "mri":
        raise PetganError("The scan given as the PET looks like an MRI. Give the amyloid PET.")
    return found


def warp_pet(head: Head, affine: np.ndarray, template: Volume | None = None) -> Normalization:
    """A site's `template`, in MNI space, refines the model of what its scans look like."""
    affine, warp = pet_model.warp(head, affine, template)
    return Normalization(affine, warp, pet_likeness(head, affine, warp))


def pet_likeness(head: Head, affine: np.ndarray, warp: Warp) -> float:
    return pet_model.score(head.sampler(7.0), affine, warp)


def _brain_in(head: Head) -> np.ndarray:
    found = locate_pet(head)
    if found.likeness < MIN_PET_LIKENESS:
        raise PetganError(NOT_A_BRAIN_PET)
    return found.affine


@cache
def _t1_model(masked: bool) -> T1Model:
    atlas = load_atlas()
    return T1Model(atlas.t1, atlas.depth, masked)
