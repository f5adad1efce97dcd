"""The cohort table. Any other column whose name ends in `_file` holds paths too."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from petgan.cohorts import words
from petgan.cohorts.sheets import Sheet, read_sheet, write_table
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.files import relative
from petgan.core.result import Cell, Table

__all__ = ["read_cohort", "stored_path", "write_cohort", "write_table"]

COHORT_FORMAT = 1
_FORMAT_COLUMN = "petgan_format"
_SCANS = ("pet", "mri", "ct")
_COLUMNS = ("subject", "visit", *_SCANS, "tracer", "label", "split", "origin")
_NAMES = {"subject": words.SUBJECT_COLUMNS, "visit": words.VISIT_COLUMNS}


def read_cohort(path: str | Path) -> Cohort:
    """Paths come back absolute. Whether the scans exist is not checked here."""
    sheet = read_sheet(Path(path), words.SUBJECT_COLUMNS)
    if not sheet.rows:
        raise PetganError(f"{path} lists no scans. Add a row for each.")
    columns = {name: sheet.column(*_NAMES.get(name, [name])) for name in _COLUMNS}
    version = sheet.column(_FORMAT_COLUMN)
    others = [column for column in sheet.columns if column not in {version, *columns.values()}]
    labels = words.read_labels(sheet, columns["label"])
    folder = sheet.path.absolute().parent.resolve()
    rows = {}
    for number, cells in sheet.rows.items():
        own = {name: cells[column] if column else "" for name, column in columns.items()}
        try:
            _check_format(cells[version] if version else "")
            rows[number] = _row(own, labels[number], {key: cells[key] for key in others}, folder)
        except PetganError as error:
            raise sheet.fault(number, str(error)) from error
    _check_splits(sheet, rows)
    _check_scans(sheet, rows)
    return Cohort(tuple(_with_distinct_visits(sheet, rows)))


def write_cohort(cohort: Cohort, path: str | Path) -> Path:
    """Columns that no row fills are left out."""
    path = Path(path)
    own = [name for name in _COLUMNS if name == "subject" or any(getattr(r, name) for r in cohort)]
    others = list(dict.fromkeys(name for row in cohort for name in row.extra))

    def cell(name: str, value: str | Path | None) -> Cell:
        is_path = value and (name in _SCANS or _holds_paths(name))
        return stored_path(Path(value), path.parent) if value and is_path else str(value or "")

    rows = [
        [cell(name, getattr(row, name)) for name in own]
        + [cell(name, str(row.extra.get(name, ""))) for name in others]
        + [COHORT_FORMAT]
        for row in cohort
    ]
    return write_table(Table("Cohort", [*own, *others, _FORMAT_COLUMN], rows), path)


def stored_path(path: Path, folder: Path) -> str:
    """A link keeps its own name: DataLad's lead to a store where a scan has no sidecar."""
    return (Path(relative(path.parent, folder)) / path.name).as_posix()


def _row(own: dict[str, str], label: str, extra: dict[str, str], folder: Path) -> Row:
    if not own["subject"]:
        raise PetganError("the subject is empty. Fill it in, or remove the row.")
    for name in filter(_holds_paths, extra):
        extra[name] = str(_path(extra[name], folder) or "")
    return Row(
        subject=own["subject"],
        visit="" if words.is_missing(own["visit"]) else own["visit"].removesuffix(".0"),
        pet=_path(own["pet"], folder),
        mri=_path(own["mri"], folder),
        ct=_path(own["ct"], folder),
        tracer=words.read_tracer_name(own["tracer"]),
        label=label,
        split=words.read_split(own["split"]),
        origin=words.read_origin(own["origin"]),
        extra=extra,
    )


def _holds_paths(column: str) -> bool:
    return column.endswith("_file")


def _path(cell: str, folder: Path) -> Path | None:
    """Windows writes backslashes, and its "Copy as path" adds quotation marks."""
    if words.is_missing(cell):
        return None
    if not cell.isprintable() and set(cell) & set("\0\r\n"):
        raise PetganError(f"the path {cell[:80]!r} runs over a line. Check its quotation marks.")
    text = cell.strip('"').replace("\\", "/")
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    return Path(os.path.normpath(folder / path))


def _check_format(cell: str) -> None:
    if cell.isdecimal() and int(cell) > COHORT_FORMAT:
        raise PetganError(
            f"it has format {cell}, and this PETGAN reads up to {COHORT_FORMAT}. Upgrade PETGAN."
        )


def _check_splits(sheet: Sheet, rows: dict[int, Row]) -> None:
    first: dict[str, int] = {}
    for number, row in rows.items():
        earlier = first.setdefault(words.plain(row.subject), number) if row.split else number
        if rows[earlier].split != row.split:
            raise sheet.fault(
                number,
                f"subject {row.subject} is in two splits, {row.split} here and "
                f"{rows[earlier].split} in row {earlier}. Keep all of a subject's scans in one.",
            )


def _check_scans(sheet: Sheet, rows: dict[int, Row]) -> None:
    """Only an MRI or CT may repeat: beside several PETs of its subject, or synthetic ones."""
    first: dict[str, tuple[int, str]] = {}
    for number, row in rows.items():
        for column in _SCANS:
            scan = getattr(row, column)
            if scan is None or (column != "pet" and row.origin == "synthetic"):
                continue
            earlier, earlier_column = first.setdefault(os.path.realpath(scan), (number, column))
            other = rows[earlier]
            if other.subject != row.subject:
                raise sheet.fault(
                    number,
                    f"{scan} is listed under two subjects, {row.subject} here and {other.subject} "
                    f"in row {earlier}. Correct or remove one row.",
                )
            is_shared = column != "pet" and (row.pet or other.pet)
            if earlier_column != column or (earlier != number and not is_shared):
                raise sheet.fault(
                    number,
                    f"{scan} is listed twice for subject {row.subject}, here and in row {earlier}. "
                    "Remove one.",
                )


def _with_distinct_visits(sheet: Sheet, rows: dict[int, Row]) -> list[Row]:
    """A subject's rows that name no visit are numbered in the table's order."""

    def key(row: Row) -> tuple[str, ...]:
        return row.subject, row.visit, row.tracer, row.origin

    totals = Counter(key(row) for row in rows.values() if row.origin != "synthetic")
    seen: Counter[tuple[str, ...]] = Counter()
    distinct = []
    for number, row in rows.items():
        seen[key(row)] += 1
        repeats = totals[key(row)] > 1
        if repeats and row.visit and seen[key(row)] > 1:
            raise sheet.fault(
                number, f"subject {row.name} is listed twice. Give each scan a visit of its own."
            )
        distinct.append(replace(row, visit=row.visit or str(seen[key(row)])) if repeats else row)
    return distinct
