"""Where a PET lies in MNI space: by itself, through an MRI, or because it is there already."""

from dataclasses import dataclass, replace

import numpy as np

from petgan.imaging.coregistration import Anatomy
from petgan.imaging.heads import Head
from petgan.imaging.normalization import (
    MIN_PET_LIKENESS,
    NOT_A_BRAIN_PET,
    locate_mri,
    locate_pet,
    pet_likeness,
    warp_mri,
    warp_pet,
)
from petgan.imaging.quality import distance_between
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume
from petgan.imaging.warp_fit import Warp

MIN_QUALITY = 0.4
_MIN_MATCH = 0.3
_MAX_OFFSET_MM = 6.0
_MANUAL = "Align it by hand and give that as the start, or leave the scan out."


@dataclass(frozen=True, eq=False)
class Hints:
    """4 × 4 RAS matrices into the PET, from MNI space (`start`) or from the MRI or CT.

    `start` and `guess` are refined. `registration` is taken as it is.
    """

    start: np.ndarray | None = None
    guess: np.ndarray | None = None
    registration: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Placement:
    """`normalization` is of the MRI if one was used, else of the PET.

    `coregistration` takes points of the MRI or CT to the PET. A fit with a `fault` is not to be
    trusted; one that is also `hopeless` shows no brain at all.
    """

    normalization: Normalization
    coregistration: np.ndarray | None = None
    fault: str = ""
    hopeless: bool = False


def place_alone(pet: Head, hints: Hints, template: Volume | None) -> Placement:
    found = locate_pet(pet, hints.start)
    if found.likeness < MIN_PET_LIKENESS:
        rough = Normalization(found.affine, quality=max(found.likeness, 0))
        return Placement(rough, fault=NOT_A_BRAIN_PET, hopeless=True)
    return _checked(Placement(warp_pet(pet, found.affine, template)))


def place_as_it_is(pet: Head) -> Placement:
    quality = pet_likeness(pet, np.eye(4), Warp.none())
    placed = Placement(Normalization(np.eye(4), quality=quality))
    found = locate_pet(pet, np.eye(4))
    if found.likeness < MIN_PET_LIKENESS or distance_between(found.affine) > _MAX_OFFSET_MM:
        fault = (
            "The PET is said to be normalised, but is not a brain in MNI space. Leave out "
            "--normalized, or the table's 'space' column, to have it normalised."
        )
        return replace(placed, fault=fault, hopeless=True)
    return _checked(placed)


def place_through_mri(pet: Head, mri: Head, hints: Hints) -> Placement:
    affine = locate_mri(mri)
    matrix, match = coregister(pet, Anatomy.of_mri(mri, affine), hints)
    normalization = warp_mri(mri, affine)
    # A PET can match its MRI and still be no brain PET, so it faces the atlas too.
    quality = pet_likeness(pet, matrix @ affine, normalization.warp)
    placed = Placement(replace(normalization, quality=min(quality, normalization.quality)), matrix)
    if quality < MIN_PET_LIKENESS and hints.registration is None:
        return replace(placed, fault=NOT_A_BRAIN_PET, hopeless=True)
    return _checked(placed, match, "MRI")


def place_with_ct(pet: Head, ct: Volume, hints: Hints, template: Volume | None) -> Placement:
    from petgan.imaging.ct_model import ct_anatomy

    anatomy = ct_anatomy(ct)
    given = hints.guess if hints.registration is None else hints.registration
    start = hints.start if given is None else given @ anatomy.affine
    placed = place_alone(pet, Hints(start), template)
    if placed.fault:
        return placed
    matrix, match = coregister(pet, anatomy, replace(hints, start=placed.normalization.affine))
    return _checked(replace(placed, coregistration=matrix), match, "CT")


def coregister(pet: Head, anatomy: Anatomy, hints: Hints) -> tuple[np.ndarray, float]:
    """The rigid transform from the anatomy to the PET, and how well the two then match."""
    given = hints.guess if hints.registration is None else hints.registration
    start = hints.start if given is None else given @ anatomy.affine
    by_atlas = locate_pet(pet, start).affine @ np.linalg.inv(anatomy.affine)
    if hints.registration is not None:
        found = anatomy.judge(pet, hints.registration)
    else:
        by_hand = np.eye(4) if start is None else start @ np.linalg.inv(anatomy.affine)
        found = anatomy.register(pet, [by_atlas, by_hand])
    return found.affine, found.likeness


def _checked(placed: Placement, match: float = 1.0, anatomy: str = "") -> Placement:
    quality = placed.normalization.quality
    if match < _MIN_MATCH:
        fault = (
            f"The PET does not match the {anatomy} (match {match:.2f}, and {_MIN_MATCH} is "
            f"needed). Check that both are of one person. {_MANUAL}"
        )
    elif quality < MIN_QUALITY:
        fault = (
            f"The scan fits the atlas poorly (quality {quality:.2f}, and {MIN_QUALITY} is "
            f"needed). {_MANUAL}"
        )
    else:
        return placed
    return replace(placed, fault=fault)
