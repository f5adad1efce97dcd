"""From a folder, one file of a series, or a list of files, to a recording."""

import re
from dataclasses import replace
from pathlib import Path

from petgan.core.errors import PetganError
from petgan.core.progress import SILENT, Progress
from petgan.imaging.dicom.finding import Found, find_series
from petgan.imaging.dicom.series import Series, choose
from petgan.imaging.dicom.slices import read_slices
from petgan.imaging.dicom.stacking import stack
from petgan.imaging.formats.folders import is_series_list, list_files, read_series_list
from petgan.imaging.formats.recording import Recording, damaged
from petgan.imaging.naming import MODALITY_NAMES

_STARTS_AT = 132  # The preamble and its magic word.


def open_dicom(path: Path, modality: str | None, wanted: str, progress: Progress) -> Recording:
    series, found, files = _locate(path, modality, wanted, progress.part(0, 0.2))
    slices = read_slices(series.files, progress.part(0.2, 1))
    if len({one.position for one in slices}) != slices[0].expected:
        _check_no_slice_is_lost(series, found, files)
    recording = stack(slices, series.modality)
    notes = [f"This series is {series.flaw}."] if series.flaw else []
    if len(found.series) > 1:
        name = MODALITY_NAMES.get(series.modality, "scan")
        notes.append(f"Read the {name} in series {series.number}, of {len(found.series)} series.")
    return replace(
        recording, notes=(*notes, *recording.notes), modality=series.modality, tracer=series.tracer
    )


def find_one(path: Path, modality: str | None, wanted: str) -> Series:
    return _locate(path, modality, wanted, SILENT)[0]


def _locate(
    path: Path, modality: str | None, wanted: str, progress: Progress
) -> tuple[Series, Found, list[Path]]:
    source = path.parent if path.name.upper() == "DICOMDIR" else path
    is_one_file = source.is_file() and not is_series_list(source)
    if is_one_file:
        _check_found(source, find_series([source]))
        files = sorted({source, *list_files(source.parent, nested=False)})
    else:
        files = list_files(source, progress) if source.is_dir() else read_series_list(source)
    found = find_series(files, progress)
    candidates = [one for one in found.series if not is_one_file or source in one.files]
    _check_found(source, Found(candidates, found.unreadable))
    return choose(source, candidates, modality, wanted), found, files


def _check_found(source: Path, found: Found) -> None:
    if found.series:
        return
    if found.unreadable:
        raise PetganError(next(iter(found.unreadable.values())))
    if source.is_dir():
        raise PetganError(f"{source} holds no DICOM. For another format, give the file itself.")
    remedy = "Unpack it first." if source.suffix.lower() in (".zip", ".gz", ".tar", ".7z") else ""
    raise PetganError(
        f"{source} is not a scan that PETGAN reads, or is damaged. "
        + (remedy or "Give NIfTI, NRRD, MetaImage or DICOM.")
    )


def _check_no_slice_is_lost(series: Series, found: Found, files: list[Path]) -> None:
    """A file cut off before it names its series could be this one's first or last slice."""

    def pattern(path: Path) -> tuple[Path, str]:
        return path.parent, re.sub(r"\d+", "0", path.name)

    own = set(series.files)
    patterns = set(map(pattern, own))
    for path in files:
        if path not in own and pattern(path) in patterns:
            if path in found.unreadable:
                raise PetganError(found.unreadable[path])
            if path.stat().st_size < _STARTS_AT:
                raise damaged(path)
