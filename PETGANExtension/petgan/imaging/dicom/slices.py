"""The images of a series: where and when each was taken, and what its stored values mean."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.dicom import headers
from petgan.imaging.dicom.headers import group, item, moment, moment_of, number, text
from petgan.imaging.dicom.pixels import Pixels
from petgan.imaging.formats.recording import damaged


@dataclass(frozen=True)
class Plane:
    """`directions` run along a row and down a column, in LPS; `spacing` is in that order too."""

    columns: int
    rows: int
    spacing: tuple[float, ...]
    directions: tuple[float, ...]

    def matches(self, other: "Plane") -> bool:
        ours, theirs = (np.array([*p.spacing, *p.directions]) for p in (self, other))
        same_size = (self.columns, self.rows) == (other.columns, other.rows)
        return same_size and bool(np.abs(ours - theirs).max() < 2e-3)


@dataclass(frozen=True)
class Slice:
    """Image `index` of a file. Times are in seconds; `order` lists what may tell its frame."""

    pixels: Pixels
    index: int
    plane: Plane
    position: tuple[float, ...]
    slope: float
    intercept: float
    instance: float | None
    echo: float
    acquired: float | None
    reference: float | None
    duration: float | None
    order: tuple[float, ...]
    injection: float | None
    expected: float | None

    @property
    def path(self) -> Path:
        return self.pixels.path

    def values(self) -> np.ndarray:
        return self.pixels.read(self.index) * self.slope + self.intercept


def read_slices(files: Sequence[Path], progress: Progress) -> list[Slice]:
    """Each image once, without the scouts, phase images and later echoes that a series may hold."""
    unique: dict[tuple, Slice] = {}
    for path in progress.track(files, "Reading slices"):
        with headers.parsing(path):
            dataset = headers.read_dataset(path)
            pixels = Pixels.of(path, dataset)
            if pixels.count > 1 and "PerFrameFunctionalGroupsSequence" not in dataset:
                raise PetganError(
                    f"{path} does not say where its images lie. Export it as single slices."
                )
            if {"LOCALIZER", "P", "PHASE"} & set(text(dataset, "ImageType").split("\\")):
                continue
            uid = text(dataset, "SOPInstanceUID")
            for one in (_slice(pixels, dataset, index) for index in range(pixels.count)):
                if one is not None:
                    unique.setdefault((uid, one.position, one.echo, one.acquired, one.order), one)
    if not unique:
        raise PetganError(f"{files[0]} is a picture with no place in the patient, not a scan.")
    first_echo = min(one.echo for one in unique.values())
    return _in_main_plane([one for one in unique.values() if one.echo == first_echo])


def _slice(pixels: Pixels, dataset: Any, index: int) -> Slice | None:
    path = pixels.path

    def numbers(sequence: str, keyword: str) -> tuple[float, ...]:
        return tuple(map(float, group(dataset, index, sequence).get(keyword) or ()))

    position = numbers("PlanePositionSequence", "ImagePositionPatient")
    directions = numbers("PlaneOrientationSequence", "ImageOrientationPatient")
    spacing = numbers("PixelMeasuresSequence", "PixelSpacing")[::-1]
    if not position or (number(dataset, "SamplesPerPixel") or 1) > 1:
        return None
    if (len(position), len(directions), len(spacing)) != (3, 6, 2):
        raise PetganError(f"{path} stores no orientation or pixel size. Export it again.")
    if not np.isfinite([*position, *directions, *spacing]).all():
        raise damaged(path)

    scaling = group(dataset, index, "PixelValueTransformationSequence")
    content = group(dataset, index, "FrameContentSequence")
    dose = item(dataset, "RadiopharmaceuticalInformationSequence")
    series_day = text(dataset, "SeriesDate") or text(dataset, "StudyDate")
    acquired = moment_of(text(content, "FrameAcquisitionDateTime")) or moment(
        text(dataset, "AcquisitionDate") or series_day, text(dataset, "AcquisitionTime")
    )
    offset = number(dataset, "FrameReferenceTime")
    reference = moment_of(text(content, "FrameReferenceDateTime"))
    if offset is not None:
        reference = (moment(series_day, text(dataset, "SeriesTime")) or 0.0) + offset / 1000
    duration = number(content, "FrameAcquisitionDuration") or number(dataset, "ActualFrameDuration")
    instance = number(dataset, "InstanceNumber")
    temporal = number(content, "TemporalPositionIndex") or number(dataset, "ImageIndex")
    return Slice(
        pixels=pixels,
        index=index,
        plane=Plane(dataset.Columns, dataset.Rows, spacing, directions),
        position=position,
        slope=number(scaling, "RescaleSlope") or 1.0,
        intercept=number(scaling, "RescaleIntercept") or 0.0,
        instance=instance,
        echo=number(group(dataset, index, "MREchoSequence"), "EffectiveEchoTime")
        or number(dataset, "EchoTime")
        or 0.0,
        acquired=acquired,
        reference=reference,
        duration=duration / 1000 if duration and duration > 0 else None,
        order=tuple(value or 0.0 for value in (reference, acquired, temporal, instance, index)),
        injection=moment_of(text(dose, "RadiopharmaceuticalStartDateTime"))
        or moment("", text(dose, "RadiopharmaceuticalStartTime")),
        expected=number(dataset, "NumberOfSlices"),
    )


def _in_main_plane(slices: list[Slice]) -> list[Slice]:
    """A reformatted series often carries one picture that shows where its slices lie."""
    planes = Counter(one.plane for one in slices)
    main = planes.most_common(1)[0][0]
    others = {plane for plane in planes if not plane.matches(main)}
    strays = [one for one in slices if one.plane in others]
    if len(strays) > 1:
        raise PetganError(
            f"{strays[0].path} differs in size or direction from the rest of its series, so they "
            "form no volume. Give another series."
        )
    return [one for one in slices if one.plane not in others]
