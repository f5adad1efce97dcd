"""Preparing one scan: from a raw PET to SUVR in MNI space, or to a refusal."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from petgan.core.cohort import Row
from petgan.core.errors import PetganError
from petgan.core.progress import SILENT, Progress
from petgan.core.spaces import MNI, SLAB, SUVR_RANGE, YAN
from petgan.core.tracers import TRACERS
from petgan.imaging import placement
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import Head
from petgan.imaging.placement import Hints, Placement
from petgan.imaging.reading import Choice, read_any_tracer, read_scan, read_stamp
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.suvr import CENTILOID_REFERENCE, Measurement, measure
from petgan.imaging.transforms import matrix_of, read_transform, write_transform
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.workflows.prepared_files import in_mni, on_grid, posed, rounded, store_measured, to_mni


@dataclass(frozen=True)
class Settings:
    """`start`, `guess` and `registration` are transform files, as in `Hints`.

    Scans prepared `for_user` get transforms, pictures and the papers' grids as well.
    With `overrule`, a reviewer has accepted a doubtful fit.
    """

    reference: str = CENTILOID_REFERENCE
    tracer: str = ""
    choice: Choice = field(default_factory=Choice)
    normalized: bool = False
    template: Path | None = None
    start: Path | None = None
    guess: Path | None = None
    registration: Path | None = None
    for_user: bool = True
    overrule: bool = False


@dataclass(frozen=True)
class Prepared:
    row: Row
    measured: Measurement
    quality: float
    overruled: bool
    files: dict[str, Path]
    notes: list[str]


class Refused(PetganError):
    """A scan that failed quality control. `fit` shows where it was put, for a reviewer."""

    def __init__(self, reason: str, quality: float, doubtful: bool, fit: Volume, stamp: Stamp):
        super().__init__(reason)
        self.quality, self.doubtful, self.stamp = quality, doubtful, replace(stamp, units="")
        level = np.percentile(np.nan_to_num(fit.data)[load_atlas().brain.data], 90)
        self.fit = rounded(fit, float(level) / 2 or 1.0)


def prepare_scan(
    row: Row, pet: Volume, settings: Settings, folder: Path, progress: Progress = SILENT
) -> Prepared:
    assert row.pet
    stamp = read_stamp(row.pet)
    tracer, notes = _tracer(row, settings)
    row = replace(row, tracer=tracer, origin=stamp.origin or row.origin)
    stamp = Stamp(row.origin, "suvr", True, stamp.remark)
    normalized = settings.normalized or in_mni(row)
    mri = read_scan(row.mri, "mri") if row.mri else None
    progress.update(0.2, "Registering")
    placed = _place(row, pet, mri, normalized, settings)

    progress.update(0.7, "Measuring")
    overlaid = pet
    if mri is not None and placed.coregistration is not None:
        overlaid = Volume(pet.data, np.linalg.inv(placed.coregistration) @ pet.affine)
    normalization = placed.normalization
    fit = to_mni(overlaid, normalization)
    if placed.hopeless:
        raise Refused(placed.fault, normalization.quality, False, fit, stamp)
    try:
        measured = measure(fit, settings.reference)
    except PetganError as error:
        raise Refused(str(error), normalization.quality, False, fit, stamp) from error
    if placed.fault and not settings.overrule:
        raise Refused(placed.fault, normalization.quality, True, fit, stamp)

    progress.update(0.8, "Saving")
    made = store_measured(row, overlaid, mri, normalization, fit, measured, folder, stamp.remark)
    assert made.pet
    files = {"suvr": made.pet}
    if settings.for_user:
        files |= _export(overlaid, mri, fit, placed, measured, stamp, folder)
    return Prepared(made, measured, normalization.quality, bool(placed.fault), files, notes)


def read_template(path: Path) -> Volume:
    template = read_scan(path, "pet")
    if placement.place_as_it_is(Head.of(template, "template")).fault:
        raise PetganError(
            f"{path} is not a brain PET in MNI space. Make a template with `petgan template`."
        )
    on_mni = on_grid(MNI, template)
    return on_mni.with_data(on_mni.data / on_mni.data[load_atlas().brain.data].mean())


def _tracer(row: Row, settings: Settings) -> tuple[str, list[str]]:
    assert row.pet
    given, recorded = row.tracer or settings.tracer, read_any_tracer(row.pet, settings.choice)
    if not given and recorded and recorded not in TRACERS:
        raise PetganError(
            f"The PET's header names the tracer {recorded}, which is not an amyloid tracer. If "
            "the header is wrong, name the tracer with --tracer or in the 'tracer' column."
        )
    conflict = f"The tracer is taken to be {given}, as given, though the scan says {recorded}."
    return given or recorded, [conflict] if given and recorded and given != recorded else []


def _place(
    row: Row, pet: Volume, mri: Volume | None, normalized: bool, settings: Settings
) -> Placement:
    head = Head.of(pet, "PET")
    if normalized:
        return placement.place_as_it_is(head)
    files = (settings.start, settings.guess, settings.registration)
    hints = Hints(*(matrix_of(read_transform(path)) if path else None for path in files))
    if mri is not None:
        if row.origin == "synthetic" and not any(files):  # It was drawn over this very MRI.
            hints = Hints(registration=np.eye(4))
        return placement.place_through_mri(head, Head.of(mri, "MRI"), hints)
    template = read_template(settings.template) if settings.template else None
    if row.ct and settings.for_user:  # The CT has no part in the SUVR.
        return placement.place_with_ct(head, read_scan(row.ct, "ct"), hints, template)
    return placement.place_alone(head, hints, template)


def _export(
    pet: Volume,
    mri: Volume | None,
    fit: Volume,
    placed: Placement,
    measured: Measurement,
    stamp: Stamp,
    folder: Path,
) -> dict[str, Path]:
    from petgan.report.overlay import write_overlay

    normalization, unit = placed.normalization, measured.reference_mean
    suvr = rounded(fit, unit)
    volumes = {
        "slab": (resample(suvr, Grid.of(SLAB)), stamp),
        "yan_pet": (
            rounded(on_grid(YAN, posed(pet, normalization)), unit),
            replace(stamp, in_mni=False),
        ),
    }
    rows = [(f"SUVR, from 0 (black) to {SUVR_RANGE:g} (white)", "suvr", suvr.data)]
    if mri is not None:
        volumes["yan_mri"] = (rounded(on_grid(YAN, posed(mri, normalization))), Stamp())
        warped = np.nan_to_num(to_mni(mri, normalization).data)
        white = np.percentile(warped[load_atlas().brain.data], 99)
        rows.append(("MRI", "grey", warped / (white or 1)))
    files = {
        name: write_volume(volume, folder / f"{name}.nii.gz", own)
        for name, (volume, own) in volumes.items()
    }
    files["normalization"] = write_transform(normalization.transform, folder / "normalization.h5")
    if placed.coregistration is not None:
        rigid = itk_transform(placed.coregistration)
        files["coregistration"] = write_transform(rigid, folder / "coregistration.tfm")
    title = f"SUVR {measured.suvr:.3f}, quality {normalization.quality:.2f}"
    if stamp.origin not in ("", "real"):
        title = f"{stamp.origin.capitalize()} PET. {title}"
    files["picture"] = write_overlay(folder / "quality.png", rows, measured.reference, title)
    return files
