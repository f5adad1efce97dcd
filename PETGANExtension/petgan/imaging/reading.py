"""Reading a scan, whatever its format, as one static volume.

Readers are imported when a file needs them, so that a NIfTI loads no DICOM or ITK code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.progress import SILENT, Progress
from petgan.core.tracers import TRACERS
from petgan.imaging.dynamic import Scan, average, select_frames
from petgan.imaging.formats import sidecar
from petgan.imaging.formats.geometry import squared
from petgan.imaging.formats.nifti import open_nifti, read_header
from petgan.imaging.formats.recording import Frame, Recording
from petgan.imaging.naming import MODALITY_NAMES, tracer_in
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp

Modality = Literal["pet", "mri", "ct"]

_NIFTI = (".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz")
_TEXT_HEADERS = (".nrrd", ".nhdr", ".mha", ".mhd")
_AIR = -1000.0


@dataclass(frozen=True)
class Choice:
    """What a user may decide about a scan. `frames` count from 1, in time order."""

    series: str = ""
    frames: tuple[int, ...] = ()
    minutes: tuple[float, ...] = ()
    orientation: str = ""
    tracer: str = ""  # Sets the late window of a long dynamic scan.

    def __post_init__(self) -> None:
        if self.frames and self.minutes:
            raise PetganError("Give --frames or --minutes, not both.")
        if self.frames and not (len(self.frames) <= 2 and 1 <= self.frames[0] <= self.frames[-1]):
            raise PetganError("--frames takes the first and the last frame, as in --frames 3 6.")
        if self.minutes and not (len(self.minutes) == 2 and self.minutes[0] < self.minutes[1]):
            raise PetganError("--minutes takes a start and an end, as in --minutes 50 70.")

    @classmethod
    def of(cls, task: object) -> "Choice":
        """From whichever of these fields a task has."""
        given = {field.name: getattr(task, field.name, None) for field in fields(cls)}
        return cls(**{name: value for name, value in given.items() if value})


_UNCHOSEN = Choice()


def read_scan(
    path: str | Path,
    modality: Modality | None = None,
    choice: Choice = _UNCHOSEN,
    progress: Progress = SILENT,
) -> Volume:
    """A float32 volume in the scan's own units. `modality` picks a series in a DICOM folder."""
    return open_scan(path, modality, choice, progress).volume


def open_scan(
    path: str | Path,
    modality: Modality | None = None,
    choice: Choice = _UNCHOSEN,
    progress: Progress = SILENT,
) -> Scan:
    """As `read_scan`, with what the user should know of how it was read."""
    path = Path(path)
    with _readable(path), _recording(path, modality, choice, progress.part(0, 0.3)) as recording:
        kind = modality or recording.modality or "pet"
        stated = replace(recording, tracer=tracer_in([choice.tracer], []) or recording.tracer)
        frames, notes = select_frames(stated, choice.frames, choice.minutes, modality == "pet")
        if kind != "pet" and len(frames) > 1:
            raise PetganError(
                f"{path} holds {len(frames)} volumes, so it is no anatomical "
                f"{MODALITY_NAMES.get(kind, 'scan')}. Give another scan, or pick one volume with "
                "`petgan convert --frames N`."
            )

        def load(frame: Frame) -> Volume:
            volume = frame.load()
            volume.data[np.isinf(volume.data)] = np.nan
            return squared(path, volume, _AIR if kind == "ct" else 0.0)

        scan = average(frames, load, progress.part(0.3, 1))
    said = (*recording.notes, *notes, *scan.notes)
    known = modality or recording.modality
    return replace(scan, notes=said, modality=known, tracer=recording.tracer)


def read_stamp(path: str | Path) -> Stamp:
    """What PETGAN wrote in a file's header; an empty stamp for any other scan."""
    path = Path(path)
    with _readable(path):
        if _has_suffix(path, _NIFTI):
            return Stamp.parse(read_header(path)["descrip"].item().decode(errors="replace"))
        if _has_suffix(path, _TEXT_HEADERS):
            from petgan.imaging.formats.text_headers import read_fields

            return Stamp.parse(read_fields(path)[0].get("descrip", ""))
    return Stamp()


def read_tracer(path: str | Path, choice: Choice = _UNCHOSEN) -> str:
    """The amyloid tracer that a PET's headers, sidecar or name give; empty for none."""
    tracer = read_any_tracer(path, choice)
    return tracer if tracer in TRACERS else ""


def read_any_tracer(path: str | Path, choice: Choice = _UNCHOSEN) -> str:
    """As `read_tracer`, but it also names tracers that are not for amyloid, such as FDG."""
    path = Path(path)
    with _readable(path):
        if is_image_file(path):
            stamped = tracer_in([], [read_stamp(path).remark])
            return stamped or sidecar.tracer_of(path, sidecar.read_sidecar(path))
        from petgan.imaging.dicom.opening import find_one

        return find_one(path, None, choice.series).tracer


def is_image_file(path: Path) -> bool:
    """Whether its name is that of a whole scan in one of the formats other than DICOM."""
    return _has_suffix(path, _NIFTI + _TEXT_HEADERS)


@contextmanager
def _recording(
    path: Path, modality: Modality | None, choice: Choice, progress: Progress
) -> Iterator[Recording]:
    if _has_suffix(path, _NIFTI):
        with open_nifti(path, choice.orientation) as recording:
            yield sidecar.with_sidecar(path, recording)
    elif _has_suffix(path, _TEXT_HEADERS):
        from petgan.imaging.formats.text_headers import open_text_header

        yield sidecar.with_sidecar(path, open_text_header(path, choice.orientation))
    else:
        from petgan.imaging.dicom.opening import open_dicom

        yield open_dicom(path, modality, choice.series, progress)


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        if not (path.is_file() or path.is_dir()):
            raise PetganError(f"{path} does not exist. Check the path.")
        yield
    except OSError as error:
        raise PetganError(
            f"Cannot read {error.filename or path}: {error.strerror}. Check the path and its "
            "permissions."
        ) from error


def _has_suffix(path: Path, suffixes: tuple[str, ...]) -> bool:
    """Some archives name DICOM files `.img`; those have no header beside them."""
    name = path.name.lower()
    if not name.endswith(suffixes) or path.is_dir():
        return False
    if name.endswith(".img") and path.is_file():
        with path.open("rb") as stream:
            return stream.read(132)[128:] != b"DICM"
    return True
