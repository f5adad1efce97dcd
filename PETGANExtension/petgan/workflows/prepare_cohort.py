"""Preparing a cohort: in parallel, with failures set aside, and only what is left to do."""

import hashlib
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from petgan.cohorts.table import write_table
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.files import read_document, write_document
from petgan.core.progress import Progress
from petgan.core.result import Cell, Table
from petgan.core.version import VERSION
from petgan.imaging.reading import read_scan, read_stamp
from petgan.imaging.suvr import measure
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.workflows.parallel import run_each
from petgan.workflows.prepare_scan import Refused, Settings, prepare_scan
from petgan.workflows.prepared_files import in_mni, is_prepared, is_slab, measured_columns, merged
from petgan.workflows.review import FORMAT, SET_ASIDE_FILE, Review, Scan

_RECORD_FILE = "scan.json"


@dataclass(frozen=True)
class _Work:
    scan: Scan
    settings: Settings
    folder: Path


def prepare_rows(
    cohort: Cohort,
    folder: Path,
    settings: Settings,
    progress: Progress,
    workers: int = 0,
    cluster: str = "",
) -> Review:
    folder = folder.resolve()
    review = Review(folder, [])
    scans: dict[str, Scan] = {}
    left = []
    for name, row in zip(
        _names(cohort), progress.part(0, 0.02).track(cohort, "Checking"), strict=True
    ):
        scan, own = Scan(name, row), settings
        if alignment := review.alignment(scan):
            from_mni = alignment.stem == "mni"
            own = replace(own, start=alignment) if from_mni else replace(own, guess=alignment)
        scan = replace(scan, recipe=_recipe(row, own))
        own = replace(own, overrule=review.decision(scan) == "accept")
        work = _Work(scan, own, review.scan_folder(scan))
        scans[name] = _finished(work) or scan
        if scans[name] is scan:
            left.append(work)
    done = run_each(_prepare, left, workers, cluster)
    progress.update(0.02, f"Preparing {len(left)} scans")
    for scan in progress.part(0.02, 1).track(done, "Preparing scans", len(left)):
        scans[scan.id] = scan

    review = Review(folder, list(scans.values()))
    review.save()
    write_table(set_aside(review), folder / SET_ASIDE_FILE)
    if not any(scan.prepared for scan in review.scans):
        first = next(iter(scans.values()))
        raise PetganError(f"No scan could be prepared. Subject {first.raw.name}: {first.reason}")
    return review


def set_aside(review: Review) -> Table:
    rows: list[list[Cell]] = [
        [scan.raw.subject, scan.raw.visit, scan.reason]
        for scan in review.scans
        if not scan.prepared
    ]
    return Table("Scans set aside", ["subject", "visit", "reason"], rows)


def _names(cohort: Cohort) -> Iterator[str]:
    """A folder name for each row that stays the same when other rows come and go."""
    seen: Counter[tuple[str, ...]] = Counter()
    for row in cohort:
        key = (row.subject, row.visit, row.tracer, row.origin)
        seen[key] += 1
        readable = re.sub(r"[^A-Za-z0-9]+", "-", f"{row.subject} {row.visit}")[:40].strip("-")
        yield f"{readable or 'scan'}-{_digest((key, seen[key]))[:8]}"


def _recipe(row: Row, settings: Settings) -> str:
    files = (row.pet, row.mri, row.ct, settings.template, settings.start, settings.guess)
    marks = [row.extra.get(column, "") for column in ("space", "units")]
    options = (settings.reference, settings.choice, settings.normalized, settings.tracer)
    return _digest((VERSION, options, marks, [path and _state(path) for path in files]))[:16]


def _state(path: Path) -> list[tuple[str, int, int]]:
    """Changes when a scan does: its file and sidecars, or all the files in its folder."""
    stem = re.sub(r"(\.\w+)?(\.gz)?$", "", path.name, count=1, flags=re.IGNORECASE)
    beside = [path.with_name(stem + suffix) for suffix in (".json", ".img", ".hdr", ".raw")]
    state = []
    for file in sorted(path.rglob("*")) if path.is_dir() else [path, *beside]:
        with suppress(OSError):
            status = file.stat()
            state.append((file.name, status.st_size, status.st_mtime_ns))
    return state


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _finished(work: _Work) -> Scan | None:
    """The earlier outcome if it still holds, with the table's present labels and columns."""
    try:
        stored = read_document(work.folder / _RECORD_FILE, FORMAT)["scan"]
        earlier = Scan.restore(stored, work.folder)
    except (PetganError, KeyError, TypeError):
        return None
    raw, made = work.scan.raw, earlier.prepared
    if earlier.recipe != work.scan.recipe:
        return None
    if made is None:
        # A scan that could not be read costs little to try again, and may be readable now.
        retry = earlier.quality is None or (earlier.doubtful and work.settings.overrule)
        return None if retry else replace(earlier, raw=raw)
    files = (made.pet, made.mri, made.extra.get("aligned_pet_file"))
    if not all(Path(file).exists() for file in files if file):
        return None
    return _with_columns(replace(earlier, raw=raw))


def _with_columns(scan: Scan) -> Scan:
    assert scan.prepared
    made = scan.prepared
    row = replace(made, label=scan.raw.label, split=scan.raw.split, extra=merged(scan.raw, made))
    return replace(scan, prepared=row)


def _prepare(work: _Work) -> Scan:
    scan, folder = work.scan, work.folder
    (folder / _RECORD_FILE).unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    try:
        scan = _attempt(scan, work.settings, folder)
    except Refused as refusal:
        scan = replace(
            scan, reason=str(refusal), quality=refusal.quality, doubtful=refusal.doubtful
        )
        write_volume(refusal.fit, folder / "failed_fit.nii.gz", refusal.stamp)
    except PetganError as error:
        scan = replace(scan, reason=str(error))
    write_document(folder / _RECORD_FILE, {"scan": scan.stored(folder)}, FORMAT)
    return _with_columns(scan) if scan.prepared else scan


def _attempt(scan: Scan, settings: Settings, folder: Path) -> Scan:
    row = scan.raw
    if is_prepared(row):
        reference = row.extra.get("reference") or settings.reference
        if settings.for_user and reference != settings.reference:
            raise PetganError(
                f"The scan is already prepared, over the {reference}. Prepare the raw scan instead."
            )
        return replace(scan, prepared=row)
    if row.pet is None:
        raise PetganError("The row has no PET. Fill in its 'pet' column, or remove it.")
    pet = read_scan(row.pet, "pet", settings.choice)
    stamp = read_stamp(row.pet)
    units = row.extra.get("units", "").lower() or stamp.units
    if is_slab(pet) or (in_mni(row) and units in ("suvr", "grey") and not settings.for_user):
        return replace(scan, prepared=_as_it_is(row, pet, units, stamp))
    made = prepare_scan(row, pet, settings, folder)
    regions = {name: round(value, 4) for name, value in made.measured.regions.items()}
    return replace(
        scan, prepared=made.row, quality=made.quality, regions=regions, doubtful=made.overruled
    )


def _as_it_is(row: Row, pet: Volume, units: str, stamp: Stamp) -> Row:
    """A slab or an SUVR in MNI space, from another verb or tool, needs only its columns."""
    high = float(np.percentile(np.nan_to_num(pet.data), 99))
    if not high > 0:
        raise PetganError(
            "The PET is empty: nearly every voxel is zero or missing. Check the file."
        )
    if units not in ("suvr", "grey") and not 1.05 < high < 8:
        raise PetganError(
            f"The slab's values reach {high:.3g}, so it is not in SUVR, and it has no cerebellum "
            "to divide by. Give the whole scan, or add a 'units' column that says suvr or grey."
        )
    columns = {"space": "MNI", "units": "grey" if units == "grey" else "suvr"}
    if columns["units"] == "suvr" and not is_slab(pet):
        columns = measured_columns(row, measure(pet)) | {"reference": ""}
    columns["pet_digest"] = pet.digest()
    if row.mri:
        columns["mri_digest"] = read_scan(row.mri, "mri").digest()
    return replace(row, origin=stamp.origin or row.origin, extra=columns)
