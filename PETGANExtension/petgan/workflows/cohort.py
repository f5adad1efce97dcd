"""From a folder of scans to a cohort table, a list of what was left out, and a key."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from petgan.cohorts.finding.labels import Facts, join_labels
from petgan.cohorts.finding.pairing import Rules, pair
from petgan.cohorts.finding.pseudonyms import KEY_COLUMNS, pseudonyms
from petgan.cohorts.finding.sighting import Sighting, Visit
from petgan.cohorts.finding.survey import survey
from petgan.cohorts.table import stored_path, write_cohort, write_table
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Cell, Result, Table
from petgan.core.tracers import find_tracer
from petgan.imaging.formats.folders import SERIES_LIST, write_series_list

if TYPE_CHECKING:
    from petgan.tasks.cohort import FindCohort


def find_cohort(task: FindCohort, out: Path, progress: Progress) -> Result:
    tracer = find_tracer(task.tracer).name if task.tracer else ""
    sightings = survey(task.folder, bool(tracer), progress.part(0, 0.9))
    visits, reasons = pair(sightings, Rules(task.max_days, tracer, task.prefer))
    counts = Counter(reasons.values()).most_common()
    if not visits:
        found = "".join(f"\n  {count} × {reason}" for reason, count in counts)
        raise PetganError(
            f"{task.folder} holds no usable amyloid PET. Check the folder"
            + (f", and what was left out:{found}" if found else ": it holds no scan at all.")
        )
    facts, notes = (
        join_labels(task.labels, task.label_column, visits, task.max_days)
        if task.labels
        else ({}, [])
    )
    aliases = pseudonyms({one.main.subject for one in visits if one.main.identifiers}, task.key)
    paths = _Paths(out)
    cohort = Cohort(
        tuple(
            _row(one, facts.get(one, Facts()), aliases, paths)
            for one in progress.part(0.9, 1).track(visits, "Writing the table")
        )
    )
    _check_splits(cohort, task)
    files = {
        "cohort": write_cohort(cohort, out / "cohort.csv"),
        "excluded": write_table(_excluded(reasons, out), out / "excluded.csv"),
    }
    if aliases:
        files["key"] = write_table(_key(visits, aliases), out / "key.csv")
        notes.append(
            "Subjects are pseudonyms. key.csv links them to patient IDs, and paths can name "
            "patients: keep this folder private."
        )
    if unknown := sum(bool(row.pet) and not row.tracer for row in cohort):
        notes.append(f"Scans that name no tracer: {unknown}. If all are of one, give --tracer.")
    if not cohort.rows[0].pet:
        notes.append("The folder holds no PET, so the table lists its T1 scans.")
    values = {
        "scans": len(cohort),
        "subjects": len(cohort.subjects),
        **{f"with_{name}": sum(bool(getattr(r, name)) for r in cohort) for name in ("mri", "ct")},
        "labelled": sum(bool(row.label) for row in cohort),
        "excluded": len(reasons),
    }
    left_out = Table("Left out", ["reason", "scans"], [list(pair) for pair in counts])
    return Result(values, files, {"excluded": left_out}, notes=notes)


class _Paths:
    """A DICOM series is named by its folder, if that is its own and names no patient."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._lists: dict[Sighting, Path] = {}

    def of(self, scan: Sighting) -> Path:
        if not scan.files:
            return scan.path
        stored = stored_path(scan.path, self._out).casefold()
        if scan.path.is_dir() and not any(word.casefold() in stored for word in scan.identifiers):
            return scan.path
        if scan not in self._lists:
            name = f"{len(self._lists) + 1:05}-{scan.modality}{SERIES_LIST}"
            self._lists[scan] = write_series_list(scan.files, self._out / "series" / name)
        return self._lists[scan]


def _row(visit: Visit, facts: Facts, aliases: dict[str, str], paths: _Paths) -> Row:
    main, mri = visit.main, visit.mri
    scans = {scan.modality: paths.of(scan) for scan in visit.scans}
    gap = {"mri_days": str((mri.date - main.date).days)} if mri and mri.date and main.date else {}
    return Row(
        subject=aliases.get(main.subject, main.subject),
        visit=visit.name,
        pet=scans.get("pet"),
        mri=scans.get("mri"),
        ct=scans.get("ct"),
        tracer=main.tracer or facts.tracer,
        label=facts.label,
        split=facts.split,
        origin=main.origin,
        extra=facts.extra | gap,
    )


def _check_splits(cohort: Cohort, task: FindCohort) -> None:
    splits: dict[str, str] = {}
    for row in cohort:
        if row.split and splits.setdefault(row.subject, row.split) != row.split:
            raise PetganError(
                f"{task.labels} puts subject {row.subject} in two splits. Keep each in one."
            )


def _excluded(reasons: dict[Sighting, str], out: Path) -> Table:
    rows: list[list[Cell]] = [
        [stored_path(one.path, out), one.description if one.files else "", reason]
        for one, reason in sorted(reasons.items(), key=lambda pair: pair[0].path)
    ]
    return Table("Left out", ["path", "series", "reason"], rows)


def _key(visits: list[Visit], aliases: dict[str, str]) -> Table:
    rows: list[list[Cell]] = [
        [aliases[one.main.subject], one.name, one.main.subject, str(one.main.date or "")]
        for one in visits
        if one.main.subject in aliases
    ]
    return Table("Key", KEY_COLUMNS, rows)
