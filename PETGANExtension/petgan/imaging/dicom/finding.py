"""Sorting files into series, quickly enough for a whole archive."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from petgan.core.errors import PetganError
from petgan.core.progress import SILENT, Progress
from petgan.imaging.dicom.headers import parsing, read_dataset, text
from petgan.imaging.dicom.series import Series, describe
from petgan.imaging.formats.recording import damaged

_HEAD_BYTES = 32 * 2**10
# The tag of SeriesInstanceUID and the length of its value, with or without its type.
_SERIES_UID = re.compile(rb"\x20\x00\x0e\x00(?:UI(.)\x00|(.)\x00\x00\x00)", re.S)
_DIRECTORY_CLASS = b"1.2.840.10008.1.3.10"


@dataclass
class Found:
    """`unreadable` holds the DICOM files that cannot tell their series, with the reason."""

    series: list[Series] = field(default_factory=list)
    unreadable: dict[Path, str] = field(default_factory=dict)


def find_series(files: Sequence[Path], progress: Progress = SILENT) -> Found:
    """Parsing a header takes a millisecond, so only a few of each series are parsed.

    The others are recognised by holding the same series identifiers in their first bytes.
    """
    found = Found()
    members: dict[str, list[Path]] = defaultdict(list)
    known: dict[tuple[bytes, ...], str] = {}
    for path in progress.track(files, "Reading headers"):
        try:
            if (marks := _marks(path)) is not None:
                uid = known.get(marks) or _series_uid(path)
                members[uid].append(path)
                if uid.encode() in marks:
                    known[marks] = uid
        except PetganError as error:
            found.unreadable[path] = str(error)
        except OSError as error:
            found.unreadable[path] = f"Cannot read {path}: {error.strerror}. Check the file."
    for paths in members.values():
        # The middle file, because a series can start with a scout or a cover page.
        middle = paths[len(paths) // 2]
        try:
            with parsing(middle):
                header = read_dataset(middle)
                series = describe(header, paths)
                if series.flaw and "Rows" in header and "PixelData" not in header:
                    raise damaged(middle)
            found.series.append(series)
        except PetganError as error:
            found.unreadable[middle] = str(error)
    return found


def _marks(path: Path) -> tuple[bytes, ...] | None:
    """The series identifiers near the start of a DICOM file; None for any other file."""
    with path.open("rb", buffering=0) as stream:
        head = stream.read(_HEAD_BYTES)
    has_preamble = head[128:132] == b"DICM"
    if _DIRECTORY_CLASS in head[:512] or not (has_preamble or head[:2] in (b"\2\0", b"\10\0")):
        return None
    marks = tuple(
        head[tag.end() : tag.end() + ord(tag[1] or tag[2])].rstrip(b"\0 ")
        for tag in _SERIES_UID.finditer(head)
    )
    return marks if marks or has_preamble else None


def _series_uid(path: Path) -> str:
    with parsing(path):
        header = read_dataset(path)
        if "SeriesInstanceUID" not in header and "PixelData" not in header:
            raise damaged(path)
        # Some anonymisers blank the identifier.
        keys = ("PatientID", "Modality", "SeriesNumber", "SeriesDescription")
        return text(header, "SeriesInstanceUID") or str(
            [path.parent, *(text(header, key) for key in keys)]
        )
