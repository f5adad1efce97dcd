"""Values from DICOM headers, which leave out or misspell almost anything."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any

import pydicom
from pydicom.uid import DeflatedExplicitVRLittleEndian

from petgan.core.errors import PetganError
from petgan.imaging.formats.recording import MAX_BYTES, damaged

DAY = 86_400.0
_DEFERRED_BYTES = 2**16


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """pydicom parses lazily, raises many kinds of error, and quotes values in its warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (PetganError, ImportError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:  # The disk's fault, not the file's.
            raise
        raise damaged(path) from error


def read_dataset(path: Path) -> pydicom.Dataset:
    """Large values, such as the pixels, stay on disk until they are used."""
    if path.stat().st_size > MAX_BYTES:
        raise PetganError(f"{path} is over the limit of {MAX_BYTES >> 30} GB. Export fewer frames.")
    with path.open("rb") as stream:
        if DeflatedExplicitVRLittleEndian.encode() in stream.read(1024):
            # pydicom unpacks such a file whole, before any limit could apply.
            raise PetganError(f"{path} is deflated DICOM. Export it uncompressed or as JPEG.")
    return pydicom.dcmread(path, defer_size=_DEFERRED_BYTES, force=True)


def text(dataset: Any, keyword: str) -> str:
    value = dataset.get(keyword)
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return "\\".join(map(str, value))
    return "" if value is None else str(value).strip()


def number(dataset: Any, keyword: str) -> float | None:
    try:
        value = float(dataset.get(keyword))
    except (TypeError, ValueError):
        return None
    return value if math.isfinite(value) else None


def item(dataset: Any, keyword: str) -> Any:
    """The first item of a sequence, or an empty one."""
    return (dataset.get(keyword) or [{}])[0]


def group(dataset: Any, index: int, keyword: str) -> Any:
    """Where image `index` keeps a kind of value: a functional group, or else the top level."""
    own = dataset.get("PerFrameFunctionalGroupsSequence")
    shared = item(dataset, "SharedFunctionalGroupsSequence")
    return item(own[index] if own else {}, keyword) or item(shared, keyword) or dataset


def day(value: str) -> date | None:
    try:
        return date.fromisoformat(re.sub(r"\D", "", value)[:8])
    except ValueError:
        return None


def moment(day_text: str, time_text: str) -> float | None:
    """Seconds on one clock for all headers; since midnight, when there is no date."""
    found = re.match(r"(\d\d):?(\d\d):?(\d\d(?:\.\d*)?)?", time_text)
    if not found:
        return None
    known = day(day_text)
    seconds = int(found[1]) * 3600 + int(found[2]) * 60 + float(found[3] or 0)
    return (known.toordinal() * DAY if known else 0.0) + seconds


def moment_of(date_time: str) -> float | None:
    return moment(date_time[:8], date_time[8:])
