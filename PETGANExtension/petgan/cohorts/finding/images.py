"""Scans among NIfTI and other image files, known by their names, sidecars and stamps."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from petgan.cohorts.finding import names
from petgan.cohorts.finding.sighting import Sighting
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.formats import sidecar
from petgan.imaging.naming import is_uncorrected, tracer_in
from petgan.imaging.reading import read_stamp
from petgan.imaging.writing import Stamp

_BIDS_SUFFIXES = {"pet": "pet", "t1w": "mri", "t1": "mri", "ct": "ct"}
_SIDECAR_MODALITIES = {"PT": "pet", "PET": "pet", "MR": "mri", "CT": "ct"}
_UNNAMED = "neither its name nor a sidecar says whether it is PET, MRI or CT"


def sight_images(
    root: Path, files: Sequence[Path], unnamed_are_pet: bool, progress: Progress
) -> list[Sighting]:
    """No voxel is read, so a data set can be listed before its images are fetched."""
    placed, plain = [], []
    for path in progress.track(files, "Reading names"):
        name = sidecar.stem(path)
        if entities := names.bids_entities(name):
            placed.append(_bids(path, entities))
        elif place := names.adni_place(path):
            subject, description, day = place
            one = _described(path, [description], "pet" * ("_PT_" in name))
            rank, tracer = names.adni_rank(description), names.adni_tracer(description)
            one = replace(one, subject=subject, date=day, rank=(rank,), tracer=one.tracer or tracer)
            placed.append(one)
        else:
            folders = path.relative_to(root.parent).parts[-2::-1]
            plain.append(_described(path, [name, *folders]))
    if unnamed_are_pet and not any(one.modality == "pet" for one in placed + plain):
        plain = [replace(o, modality="pet", flaw="") if o.flaw == _UNNAMED else o for o in plain]
    return placed + _with_subjects(root, plain)


def _bids(path: Path, entities: dict[str, str]) -> Sighting:
    suffix, visit = entities["suffix"], entities.get("ses", "")
    named = _BIDS_SUFFIXES.get(suffix.lower()) or names.kind_in(suffix)[0]
    one = Sighting(path, named, f"sub-{entities['sub']}", visit, names.date_in(visit))
    if not named or names.kind_in(suffix)[1] or "ce" in entities or entities.get("part") == "phase":
        return replace(one, flaw="not PET, a plain T1 or CT")
    known = _described(path, [suffix], named)
    one = replace(known, subject=one.subject, visit=visit, date=one.date)
    if named == "pet" and is_uncorrected(entities.get("rec", "")):
        return replace(one, flaw="not corrected for attenuation")
    if named == "pet" and not one.tracer and "trc" in entities:
        return replace(one, flaw="its tracer is not a known amyloid tracer")
    return one


def _described(path: Path, texts: list[str], modality: str = "") -> Sighting:
    """`texts` are the names that may tell its kind, the most telling first."""
    stamp, fields = Stamp(), dict[str, Any]()
    # A damaged file is refused, by name, by the command that needs its voxels.
    with suppress(PetganError):
        stamp = read_stamp(path)
    with suppress(PetganError, OSError):
        fields = sidecar.read_sidecar(path)
    description = str(fields.get("SeriesDescription", ""))
    named, flaw = names.first_kind([texts[0], description, stamp.remark, *texts[1:]])
    stated = modality or _SIDECAR_MODALITIES.get(str(fields.get("Modality")), "")
    if stated and named not in ("", stated):
        flaw = ""
    modality = stated or named or ("pet" if stamp.units else "")
    tracer = sidecar.tracer_of(path, fields) or tracer_in([], [stamp.remark, *texts])
    return Sighting(
        path,
        modality,
        tracer=tracer if modality == "pet" else "",
        origin=stamp.origin,
        description=f"{texts[0]} {sidecar.stem(path)} {description}",
        flaw=flaw or ("" if modality else _UNNAMED),
    )


def _with_subjects(root: Path, found: list[Sighting]) -> list[Sighting]:
    """Subjects are named by folders or by files: whichever tells apart and pairs more scans."""

    def placed(by_folders: bool) -> list[Sighting]:
        rules = [names.subject_in_name, names.subject_in_folders][:: -1 if by_folders else 1]
        result = []
        for one in found:
            where = one.path.relative_to(root).parts[:-1], sidecar.stem(one.path)
            places = (rule(*where) for rule in rules)
            subject, visit = next((place for place in places if place[0]), (root.name, ""))
            result.append(replace(one, subject=subject, visit=visit, date=names.date_in(visit)))
        return result

    def merit(sightings: list[Sighting]) -> int:
        usable = [one for one in sightings if not one.flaw]
        pets = {(one.subject, one.visit) for one in usable if one.modality == "pet"}
        anatomy = {(one.subject, one.visit) for one in usable if one.modality != "pet"}
        with_anatomy = {subject for subject, _ in anatomy}
        return len(pets or anatomy) + sum(subject in with_anatomy for subject, _ in pets)

    return max(placed(True), placed(False), key=merit)
