"""A DICOM series, as its first file describes it, and choosing one among many."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError
from petgan.imaging.dicom.headers import day, group, item, number, text
from petgan.imaging.naming import MODALITY_NAMES, is_other_mri, is_t1, is_uncorrected, tracer_in

_MODALITIES = {"PT": "pet", "MR": "mri", "CT": "ct"}
_PICTURE = re.compile(r"LOCALIZER|SCOUT|MIP|PROJECTION|SCREEN|REPORT")
_LISTED = 12
NOT_T1 = 2


@dataclass(frozen=True)
class Series:
    """`flaw` says why it is no scan to work on, and is empty for one that is.

    `t1_rank` is 0 for an MRI that is named a T1, 1 for one that may be, and 2 for any other scan.
    """

    files: tuple[Path, ...]
    uid: str
    modality: str
    number: str
    description: str
    patient_id: str
    patient_name: str
    birth_date: str
    study: str
    date: date | None
    images: int
    tracer: str
    t1_rank: int
    is_derived: bool
    flaw: str

    @property
    def title(self) -> str:
        modality = MODALITY_NAMES.get(self.modality, self.modality)
        return (
            f"series {self.number or '?'} ({modality} '{self.description}', {self.images} images)"
        )


def describe(header: Any, files: list[Path]) -> Series:
    stored = text(header, "Modality")
    modality = _MODALITIES.get(stored, stored)
    description = text(header, "SeriesDescription") or text(header, "ProtocolName")
    images = len(files) * int(number(header, "NumberOfFrames") or 1)
    dates = (day(text(header, f"{level}Date")) for level in ("Study", "Acquisition", "Series"))
    return Series(
        files=tuple(files),
        uid=text(header, "SeriesInstanceUID"),
        modality=modality,
        number=text(header, "SeriesNumber"),
        description=description,
        patient_id=text(header, "PatientID"),
        patient_name=text(header, "PatientName"),
        birth_date=text(header, "PatientBirthDate"),
        study=text(header, "StudyInstanceUID"),
        date=next(filter(None, dates), None),
        images=images,
        tracer=_tracer(header) if modality == "pet" else "",
        t1_rank=_t1_rank(header, description) if modality == "mri" else NOT_T1,
        is_derived="DERIVED" in text(header, "ImageType"),
        flaw=_flaw(header, modality, description, images),
    )


def choose(source: Path, found: list[Series], modality: str | None, wanted: str) -> Series:
    """The one series that fits. With no modality named, PET comes before MRI, and MRI before CT."""
    if wanted:
        fitting = [one for one in found if wanted in (one.number, one.uid, one.description)]
        fitting = [one for one in fitting if modality in (None, one.modality)]
        missing = f"no series '{wanted}'"
    else:
        present = {one.modality for one in found}
        modality = modality or next((kind for kind in MODALITY_NAMES if kind in present), "pet")
        fitting = [one for one in found if one.modality == modality and not one.flaw]
        best = min((one.t1_rank for one in fitting), default=0)
        fitting = [one for one in fitting if one.t1_rank == best]
        missing = f"no usable {MODALITY_NAMES[modality]}"
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        raise PetganError(f"{source} holds {missing}. Give another scan. It holds:{_list(found)}")
    raise PetganError(
        f"{source} holds {len(fitting)} series that fit. Give one file of the one that you want, "
        f"or choose it with `petgan convert --series NUMBER`:{_list(fitting)}"
    )


def _list(found: list[Series]) -> str:
    lines = [f"{one.title}, {one.flaw or one.files[0]}" for one in found[:_LISTED]]
    more = [f"and {len(found) - _LISTED} more"] if len(found) > _LISTED else []
    return "".join(f"\n  {line}" for line in lines + more)


def _flaw(header: Any, modality: str, description: str, images: int) -> str:
    if modality not in MODALITY_NAMES:
        return "not PET, MRI or CT"
    kinds = f"{text(header, 'ImageType')} {text(header, 'SeriesType')}".upper()
    is_placed = text(group(header, 0, "PlanePositionSequence"), "ImagePositionPatient")
    if _PICTURE.search(kinds) or not is_placed or (number(header, "SamplesPerPixel") or 1) > 1:
        return "a screenshot, scout or projection"
    if images < 2:
        return "a single image"
    corrections = text(header, "CorrectedImage")
    if modality == "pet" and (
        (corrections and "ATTN" not in corrections)
        or text(header, "AttenuationCorrected") == "NO"
        or is_uncorrected(description)
    ):
        return "not corrected for attenuation"
    return ""


def _t1_rank(header: Any, description: str) -> int:
    sequence = " ".join(text(header, key) for key in ("SequenceName", "AcquisitionContrast"))
    had_contrast = text(header, "ContrastBolusAgent").lower() not in ("", "no", "none", "n")
    if is_other_mri(description) or had_contrast:
        return NOT_T1
    if is_t1(f"{description} {sequence}"):
        return 0
    is_other = (number(header, "EchoTime") or 0) > 20 or "EP" in text(header, "ScanningSequence")
    return NOT_T1 if is_other else 1


def _tracer(header: Any) -> str:
    dose = item(header, "RadiopharmaceuticalInformationSequence")
    code = item(dose, "RadiopharmaceuticalCodeSequence")
    stated = [text(dose, "Radiopharmaceutical"), text(code, "CodeMeaning")]
    described = [text(header, "SeriesDescription"), text(header, "ProtocolName")]
    return tracer_in(stated, described) or tracer_in([], [text(header, "StudyDescription")])
