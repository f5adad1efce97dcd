"""Scans among DICOM files: a PACS export, or a download from ADNI."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

from petgan.cohorts.finding.names import adni_place, adni_rank, adni_tracer
from petgan.cohorts.finding.sighting import Sighting
from petgan.core.progress import Progress
from petgan.imaging.dicom.finding import find_series
from petgan.imaging.dicom.series import NOT_T1, Series

_NO_ID = re.compile(r"(anon(ymous|ymi[sz]ed)?|unknown|none|n/?a|[0x_*-]*)", re.I)


def sight_dicom(root: Path, files: Sequence[Path], progress: Progress) -> list[Sighting]:
    found = find_series(files, progress)
    shared = _shared_ids(found.series)
    sightings = [Sighting(path, flaw="damaged or unreadable") for path in found.unreadable]
    folders = _own_folders(found.series)
    for series in found.series:
        one = _sighting(root, series, folders.get(series.uid, series.files[0]))
        if one.identifiers and series.patient_id in shared:
            one = replace(one, flaw="its patient ID is shared by people of different names")
        sightings.append(one)
    return sightings


def _sighting(root: Path, series: Series, path: Path) -> Sighting:
    is_other_mri = series.modality == "mri" and series.t1_rank == NOT_T1
    one = Sighting(
        path=path,
        modality=series.modality,
        date=series.date,
        tracer=series.tracer,
        description=series.description,
        flaw=series.flaw or ("not a plain T1" if is_other_mri else ""),
        rank=(series.t1_rank, series.is_derived, -series.images, _whole(series.number)),
        study=series.study,
        files=series.files,
    )
    if place := adni_place(series.files[0]):
        subject, description, day = place
        rank = (adni_rank(description), *one.rank)
        tracer = one.tracer or adni_tracer(description)
        return replace(one, subject=subject, date=day, rank=rank, tracer=tracer)
    subject = series.patient_id
    if _NO_ID.fullmatch(subject):  # An anonymiser gave everybody the same one.
        below = series.files[0].relative_to(root).parts[:-1]
        has_name = not _NO_ID.fullmatch(series.patient_name.strip("^"))
        subject = series.patient_name if has_name else (*below, root.name)[0]
    identifiers = tuple(word for word in (subject, *_name_words(series)) if len(word) > 1)
    return replace(one, subject=subject, identifiers=identifiers or (subject,))


def _shared_ids(found: list[Series]) -> set[str]:
    """A name may gain a middle part, or change while the birth date stays."""
    people: dict[str, set[tuple[frozenset[str], str]]] = defaultdict(set)
    for series in found:
        if not _NO_ID.fullmatch(series.patient_id):
            people[series.patient_id].add((frozenset(_name_words(series)), series.birth_date))
    return {
        patient
        for patient, seen in people.items()
        for (name, born), (other, other_born) in combinations(seen, 2)
        if not (name <= other or other <= name or (born and born == other_born))
    }


def _own_folders(found: list[Series]) -> dict[str, Path]:
    """The folder of each series that has one to itself, with no other series below it."""
    folders = {series.uid: {file.parent for file in series.files} for series in found}
    held: dict[Path, set[str]] = defaultdict(set)
    for uid, own in folders.items():
        for folder in {above for one in own for above in (one, *one.parents)}:
            held[folder].add(uid)
    alone = {uid: own.pop() for uid, own in folders.items() if len(own) == 1}
    return {uid: folder for uid, folder in alone.items() if len(held[folder]) == 1}


def _name_words(series: Series) -> list[str]:
    return re.findall(r"[^\W_]+", series.patient_name.casefold())


def _whole(number: str) -> int:
    return int(number) if number.isdecimal() else 0
