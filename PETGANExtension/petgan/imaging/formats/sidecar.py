"""The JSON file that BIDS and dcm2niix put beside an image."""

import json
import math
import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError
from petgan.imaging.formats.recording import MAX_HEADER_BYTES, Recording
from petgan.imaging.naming import tracer_in

_SUFFIX = re.compile(r"\.[a-z]+(\.gz)?$", re.I)
_SECONDS = {"ms": 0.001, "msec": 0.001, "min": 60.0}
_BIDS_DEPTH, _BIDS_ENTITIES = 4, 7


def stem(path: Path) -> str:
    return _SUFFIX.sub("", path.name)


def read_sidecar(path: Path) -> dict[str, Any]:
    """Its fields over those that it inherits from higher in a BIDS data set."""
    name = stem(path)
    files = [path.with_name(name + suffix) for suffix in (".JSON", ".json")]
    *entities, suffix = name.split("_")
    if name.startswith("sub-") and suffix == "pet" and len(entities) <= _BIDS_ENTITIES:
        subsets = (part for n in range(len(entities)) for part in combinations(entities, n))
        shared = ["_".join([*part, "pet.json"]) for part in subsets]
        for folder in path.absolute().parents[:_BIDS_DEPTH]:
            files[:0] = [folder / one for one in shared]
            if (folder / "dataset_description.json").exists():
                break
    fields: dict[str, Any] = {}
    for file in filter(Path.is_file, files):
        fields |= _read_json(file)
    return fields


def tracer_of(path: Path, fields: dict[str, Any]) -> str:
    """What a curator wrote comes before what the scanner did, and that before the file's name."""
    entity = re.findall(r"(?:^|_)trc-([^_]+)", stem(path))
    curated, *scanned = (
        str(fields.get(key, ""))
        for key in ("TracerName", "Radiopharmaceutical", "SeriesDescription", "ProtocolName")
    )
    return (
        tracer_in([*entity, curated], [])
        or tracer_in(scanned[:1], scanned[1:])
        or tracer_in([], [re.sub(r"^sub-[^_]+", "", stem(path))])
    )


def with_sidecar(path: Path, recording: Recording) -> Recording:
    """Give frames their times. One frame is static, whatever its sidecar says it was made of."""
    count = len(recording.frames)
    if count == 1:
        return recording
    fields = read_sidecar(path)
    unit = _SECONDS.get(str(fields.get("FrameDurationUnits")).lower(), 1.0)

    def seconds(key: str) -> list[float] | list[None]:
        stored = fields.get(key)
        if stored in (None, [], "n/a"):
            return [None] * count
        values = stored if isinstance(stored, list) else [stored]
        if len(values) == 1 and key == "FrameDuration":
            values = values * count
        if len(values) != count:
            raise PetganError(
                f"{path} holds {count} frames, and {key} in its sidecar lists {len(values)}. "
                "Correct the sidecar."
            )
        if not all(map(_is_number, values)) or (key == "FrameDuration" and min(values) < 0):
            raise PetganError(f"{key} in the sidecar of {path} is not a list of times. Correct it.")
        return [value * unit for value in values]

    times = zip(recording.frames, seconds("FrameTimesStart"), seconds("FrameDuration"), strict=True)
    injection = fields.get("InjectionStart")
    return replace(
        recording,
        frames=[replace(frame, start=start, duration=length) for frame, start, length in times],
        injection=injection * unit if injection is not None and _is_number(injection) else None,
        tracer=tracer_of(path, fields),
    )


def _read_json(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size <= MAX_HEADER_BYTES:
            return {**json.loads(file.read_bytes())}
    except (ValueError, TypeError, RecursionError) as error:
        raise PetganError(
            f"{file} is not a JSON sidecar ({error}). Repair or remove it."
        ) from error
    raise PetganError(f"{file} is over the limit of {MAX_HEADER_BYTES >> 20} MB. Remove it.")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) < math.inf
