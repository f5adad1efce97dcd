"""`petgan prepare`, for one scan or a cohort."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from petgan.cohorts.table import read_cohort, write_table
from petgan.core.cohort import Row
from petgan.core.progress import Progress
from petgan.core.result import Cell, Chart, Image, Result, Series, Table
from petgan.core.tracers import find_tracer
from petgan.imaging.atlas import REGION_CODES
from petgan.imaging.reading import Choice, open_scan
from petgan.workflows.prepare_cohort import prepare_rows, set_aside
from petgan.workflows.prepare_scan import Settings, prepare_scan, read_template
from petgan.workflows.review import COHORT_FILE, SCANS_FILE, SET_ASIDE_FILE, Review

if TYPE_CHECKING:
    from petgan.tasks.prepare import Prepare

_ESTIMATE = "Centiloids are estimates: this pipeline is not calibrated against the standard one."


def prepare(task: Prepare, out: Path, progress: Progress) -> Result:
    has_anatomy = task.mri or task.ct
    settings = Settings(
        reference=task.reference,
        tracer=task.tracer and find_tracer(task.tracer).name,
        choice=Choice.of(task),
        normalized=task.normalized,
        template=task.template,
        start=None if has_anatomy else task.start,
        guess=task.start if has_anatomy else None,
        registration=task.registration,
    )
    if task.cohort is None:
        return _one_scan(Row("", pet=task.pet, mri=task.mri, ct=task.ct), settings, out, progress)
    cohort = read_cohort(task.cohort)
    if task.template:
        read_template(task.template)
    review = prepare_rows(cohort, out, settings, progress, task.workers, task.cluster)
    return _cohort_result(review, out)


def _one_scan(row: Row, settings: Settings, out: Path, progress: Progress) -> Result:
    assert row.pet
    progress.update(0.0, "Reading")
    scan = open_scan(row.pet, "pet", settings.choice, progress.part(0, 0.15))
    made = prepare_scan(row, scan.volume, settings, out, progress)
    measured, synthetic = made.measured, made.row.origin == "synthetic"
    values: dict[str, Cell] = {"suvr": measured.suvr}
    notes = [*scan.notes, *made.notes]
    if centiloid := made.row.extra.get("centiloid"):
        values |= {"centiloid": float(centiloid), "tracer": made.row.tracer}
        notes.append(_ESTIMATE)
    elif not made.row.tracer:
        notes.append("The tracer is unknown, so there is no Centiloid. Name it with --tracer.")
    if made.row.origin:
        notes.append(f"This PET is {made.row.origin}.")
    if row.mri and row.ct:
        notes.append("The PET was registered to the MRI, so the CT was not used.")
    by_region = {"centiloid-cortex": measured.suvr} | measured.regions
    regions = Table(
        "Regional SUVR",
        ["region", "suvr"],
        [[name, suvr] for name, suvr in by_region.items()],
        f"Mean uptake over that of the reference region ({measured.reference}).",
    )
    return Result(
        values=values | {"quality": made.quality, "reference": measured.reference},
        files=made.files | {"regions": write_table(regions, out / "regions.csv")},
        tables={"regions": regions},
        images=[Image("Synthetic SUVR" if synthetic else "SUVR", "suvr", "suvr", synthetic)],
        notes=notes,
        synthetic=synthetic,
    )


def _cohort_result(review: Review, out: Path) -> Result:
    kept, failed = review.cohort(), set_aside(review)
    passed = [scan for scan in review.scans if scan.prepared]
    rows: list[list[Cell]] = []
    for scan in passed:
        assert scan.prepared
        centiloid = scan.prepared.extra.get("centiloid") if scan.prepared.tracer else None
        rows.append(
            [scan.raw.subject, scan.raw.visit, scan.quality, scan.suvr]
            + [float(centiloid) if centiloid and scan.quality else None]
            + [scan.regions.get(name) for name in REGION_CODES]
        )
    columns = ["subject", "visit", "quality", "suvr", "centiloid", *REGION_CODES]
    table = Table("Scans that passed quality control, worst first", columns, rows)
    result = Result(
        values={
            "prepared": len(kept),
            "set_aside": len(failed.rows),
            "rejected": len(passed) - len(kept),
        },
        files={
            "cohort": out / COHORT_FILE,
            "regions": write_table(table, out / "regions.csv"),
            "set_aside": out / SET_ASIDE_FILE,
            "scans": out / SCANS_FILE,
        },
        tables={"scans": table} | ({"set_aside": failed} if failed.rows else {}),
        synthetic=any(row.origin == "synthetic" for row in kept),
    )
    if points := [(scan.suvr, scan.quality) for scan in passed if scan.suvr and scan.quality]:
        series = Series("scans", [suvr for suvr, _ in points], [quality for _, quality in points])
        result.charts["quality"] = Chart("Quality of fit", "scatter", "SUVR", "Quality", [series])
    if failed.rows:
        result.notes.append(
            f"{len(failed.rows)} of {len(review.scans)} scans were set aside. "
            f"{SET_ASIDE_FILE} gives the reasons."
        )
    digests = Counter(row.extra["pet_digest"] for row in kept)
    if repeats := sum(count for count in digests.values() if count > 1):
        result.notes.append(
            f"{repeats} rows hold copies of one another's PET. They share a pet_digest in "
            f"{COHORT_FILE}."
        )
    if any(row.extra.get("centiloid") for row in kept):
        result.notes.append(_ESTIMATE)
    return result
