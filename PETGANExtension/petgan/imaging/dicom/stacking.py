"""Slices into frames, and a frame into a volume on an even grid."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.dicom.headers import DAY
from petgan.imaging.dicom.slices import Slice
from petgan.imaging.formats.geometry import check_affine
from petgan.imaging.formats.recording import Frame, Recording, check_size
from petgan.imaging.volume import Volume

_SAME_PLACE_MM = 0.02
_WIDE_GAP = 1.5  # Times the usual one.
_OFF_GRID = 0.1  # Of a gap; positions are rounded, and bed positions overlap imperfectly.
_LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def stack(slices: Sequence[Slice], modality: str) -> Recording:
    """A frame is the n-th image in time at every place, whatever each slice's own clock says."""
    plane, path = slices[0].plane, slices[0].path
    across, down = np.reshape(plane.directions, (2, 3))
    places, heights = _by_place(slices, np.cross(across, down))
    count = max(map(len, places))
    check_size(path, (plane.columns, plane.rows, len(places)), count, 4)
    if short := [place for place in places if len(place) < count]:
        raise PetganError(
            f"A slice is missing: the place of {short[0][0].path} has {len(short[0])} of "
            f"{count} frames. Export the series again."
        )
    _check_gaps([place[0] for place in places], np.diff(heights), modality)

    even, notes = _even_heights(heights), []
    if len(even) != len(heights) or np.abs(even - heights).max() > _OFF_GRID * (even[1] - even[0]):
        check_size(path, (plane.columns, plane.rows, len(even)), count, 4)
        notes.append("The slices have uneven gaps, and were interpolated onto even ones.")
    else:
        heights = even
    if count == 1 and (slices[0].expected or 0) > len(places):
        notes.append(
            f"The series holds {len(places)} slices, and its header counts {slices[0].expected:g}. "
            "The rest are missing from an end."
        )
    start, end = np.array(places[0][0].position), np.array(places[-1][0].position)
    affine = np.eye(4)
    steps = [across * plane.spacing[0], down * plane.spacing[1], (end - start) / (len(even) - 1)]
    affine[:3] = np.column_stack([*steps, start])
    affine = check_affine(path, _LPS_TO_RAS @ affine)

    frames = list(zip(*places, strict=True))
    starts = _starts(frames)
    return Recording(
        [
            Frame(partial(_load, frame, heights, even, affine), begins, frame[0].duration)
            for frame, begins in zip(frames, starts, strict=True)
        ],
        _injection(slices[0].injection, starts[0]),
        tuple(notes),
    )


def _by_place(slices: Sequence[Slice], normal: np.ndarray) -> tuple[list[list[Slice]], np.ndarray]:
    """From the bottom of the stack up, and within a place in time order."""
    positions = np.array([one.position for one in slices])
    heights = positions @ normal
    order = np.argsort(heights)
    runs = np.split(order, np.flatnonzero(np.diff(heights[order]) > _SAME_PLACE_MM) + 1)
    if len(runs) > 1:
        low, high = order[0], order[-1]
        share = (heights - heights[low]) / (heights[high] - heights[low])
        line = positions[low] + share[:, None] * (positions[high] - positions[low])
        astray = np.linalg.norm(positions - line, axis=1)
        if astray.max() > min(slices[0].plane.spacing):
            raise PetganError(
                f"{slices[astray.argmax()].path} is out of line with the rest of its series, so "
                "they form no volume. Give another series."
            )
    places = [sorted((slices[index] for index in run), key=lambda one: one.order) for run in runs]
    return places, heights[[run[0] for run in runs]]


def _usual_gap(gaps: np.ndarray) -> float:
    return float(np.percentile(gaps, 25, method="lower"))


def _check_gaps(slices: list[Slice], gaps: np.ndarray, modality: str) -> None:
    usual = np.full(len(gaps), _usual_gap(gaps))
    if modality == "ct" and len(gaps) > 1:
        # CT changes its gap on purpose, so the slices' numbers and the nearest gaps must tell.
        padded = np.pad(gaps, 1, mode="reflect")
        beside = np.array([padded[:-2], padded[2:]])
        numbers = np.array([one.instance for one in slices], float)
        if not np.isfinite(numbers).all() or len(set(numbers)) < len(numbers):
            usual = beside.max(axis=0)
        elif np.ptp(numbers) < len(numbers):
            return
        else:
            steps = np.abs(np.diff(numbers))
            usual = np.where(steps > steps.min(), beside.min(axis=0), gaps)
    for index in np.flatnonzero(gaps > _WIDE_GAP * usual)[:1]:
        raise PetganError(
            f"A slice is missing between {slices[index].path} and {slices[index + 1].path.name}: "
            f"they lie {gaps[index]:.3g} mm apart, and others {usual[index]:.3g} mm. "
            "Export the series again."
        )


def _even_heights(heights: np.ndarray) -> np.ndarray:
    gaps = np.diff(heights)
    count = len(gaps) if gaps.max() < 1.2 * gaps.min() else round(gaps.sum() / _usual_gap(gaps))
    return np.linspace(heights[0], heights[-1], min(count, 10**5) + 1)


def _load(
    frame: Sequence[Slice], heights: np.ndarray, even: np.ndarray, affine: np.ndarray
) -> Volume:
    data = np.empty((frame[0].plane.columns, frame[0].plane.rows, len(frame)), np.float32, "F")
    for index, one in enumerate(frame):
        data[..., index] = one.values().T
    if heights is not even:
        place = np.interp(even, heights, np.arange(len(heights)))
        below = np.minimum(place.astype(int), len(heights) - 2)
        share = (place - below).astype(np.float32)
        data = data[..., below] * (1 - share) + data[..., below + 1] * share
    return Volume(data, affine)


def _starts(frames: Sequence[Sequence[Slice]]) -> list[float | None]:
    """Some scanners give every frame the series' acquisition time; the reference time differs."""
    for clock in ("acquired", "reference"):
        times = [getattr(frame[0], clock) for frame in frames]
        if None not in times and all(early < late for early, late in pairwise(times)):
            first = frames[0][0].acquired
            return [time - times[0] + (times[0] if first is None else first) for time in times]
    return [None] * len(frames)


def _injection(injection: float | None, start: float | None) -> float | None:
    """Within half a day of the scan: anonymisers shift one date and leave the other."""
    if injection is None or start is None:
        return None
    return start - ((start - injection + DAY / 2) % DAY - DAY / 2)
