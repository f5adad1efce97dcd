"""Joining a table of labels to visits, by subject and then by visit or date."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from petgan.cohorts import words
from petgan.cohorts.finding.dates import ORDERS, readings
from petgan.cohorts.finding.sighting import Visit
from petgan.cohorts.sheets import Sheet, column_key, read_sheet
from petgan.core.errors import PetganError

_SUBJECTS = (*words.SUBJECT_COLUMNS, "patient", "mrn", "rid", "id")
_LABELS = ("label", "amyloid", "amyloid_status", "amyloid_label", "visual_read", "progression")
_DATES = ("date", "pet_date", "scan_date", "study_date", "exam_date", "acq_date")
_NOT_COPIED = re.compile(r"(pet|mri|ct|origin|petganformat|space|units|.*file)")
_IDENTIFYING = re.compile(
    r"name|birth|dob|mrn|accession|date|address|phone|mail|ssn|zip|post.?code|initials"
    r"|(?<![a-z])(u?id|no|number)(?![a-z])|patient.?id"
)


@dataclass(frozen=True)
class Facts:
    label: str = ""
    split: str = ""
    tracer: str = ""
    extra: dict[str, str] = field(default_factory=dict)


def join_labels(
    path: Path, label_column: str, visits: list[Visit], max_days: int
) -> tuple[dict[Visit, Facts], list[str]]:
    """What the table says of each visit that it has a row for, and notes for the user."""
    sheet = read_sheet(path, _SUBJECTS)
    subject, visit = sheet.column(*_SUBJECTS) or "", sheet.column(*words.VISIT_COLUMNS)
    column = _label_column(sheet, label_column)
    split, tracer = sheet.column("split"), sheet.column("tracer")
    labels = words.read_labels(sheet, column)
    rows = _rows_by_subject(sheet, subject, {one.main.subject for one in visits})
    if not rows:
        raise PetganError(
            f"No subject in the '{subject}' column of {path} matches a scan. "
            "It must hold the DICOM patient IDs, or the names of the subjects' folders or files."
        )
    matcher = _Matcher(sheet, visits, labels, max_days)
    copied = _copied_columns(sheet, {subject, visit, column, split, tracer}, visits)
    facts, used = {}, set()
    for one in visits:
        if (number := matcher.row_of(one, rows.get(one.main.subject, []))) is None:
            continue
        cells = sheet.rows[number]
        try:
            facts[one] = Facts(
                labels[number],
                words.read_split(cells[split]) if split else "",
                words.read_tracer_name(cells[tracer]) if tracer else "",
                {name: cells[name] for name in copied},
            )
        except PetganError as error:
            raise sheet.fault(number, str(error)) from error
        used.add(number)
    notes = [] if column else ["The table has no label column; name one with --label-column."]
    if unused := len(sheet.rows) - len(used):
        notes.append(f"Rows of the label table that match no scan: {unused}.")
    return facts, notes


class _Matcher:
    """Picks, among a subject's rows, the one that speaks of a visit."""

    def __init__(
        self, sheet: Sheet, visits: list[Visit], labels: dict[int, str], max_days: int
    ) -> None:
        self._sheet, self._labels, self._max_days = sheet, labels, max_days
        self._counts = Counter(one.main.subject for one in visits)
        self._dates = _column(sheet, sheet.column(*_DATES) or sheet.column(*words.VISIT_COLUMNS))
        self._visits = {
            number: _key(cell)
            for number, cell in _column(sheet, sheet.column(*words.VISIT_COLUMNS)).items()
        }
        self._visits_match = bool({_key(one.name) for one in visits} & {*self._visits.values()})
        # A day above 12 anywhere in the column settles which way round all its dates are.
        read = [readings(cell) for cell in self._dates.values()]
        self._orders = ORDERS.intersection(*filter(None, read))

    def row_of(self, visit: Visit, numbers: list[int]) -> int | None:
        is_plain = len(numbers) == 1 and self._counts[visit.main.subject] == 1
        dated = [number for number in numbers if readings(self._dates.get(number, ""))]
        if visit.main.date and self._sheet.column(*_DATES) and not is_plain:
            for number in sorted((self._dates.keys() & numbers) - set(dated))[:1]:
                raise self._sheet.fault(
                    number, f"'{self._dates[number]}' is not a date. Write dates as YYYY-MM-DD."
                )
        if visit.main.date and dated:
            gaps = {n: self._days_apart(n, visit.main.date, is_plain) for n in dated}
            nearest = min(self._max_days, *gaps.values())
            numbers = [number for number in dated if gaps[number] == nearest]
        elif self._visits_match:
            named = [number for number in numbers if self._visits.get(number) == _key(visit.name)]
            numbers = named or [number for number in numbers if number not in self._visits]
        labelled = [number for number in numbers if self._labels[number]] or numbers
        if others := [n for n in labelled if self._labels[n] != self._labels[labelled[0]]]:
            raise self._sheet.fault(
                others[0],
                f"its label differs from that in row {labelled[0]}, for the same subject. Add a "
                "'visit' or 'date' column that matches the scans, or remove one row.",
            )
        return labelled[0] if labelled else None

    def _days_apart(self, number: int, day: date, is_plain: bool) -> int:
        cell = self._dates[number]
        days = {one for order, one in readings(cell).items() if order in (self._orders or ORDERS)}
        if len(days) > 1 and not is_plain:
            raise self._sheet.fault(
                number, f"the date {cell} can be read two ways. Write dates as YYYY-MM-DD."
            )
        return min(abs((one - day).days) for one in days)


def _column(sheet: Sheet, name: str | None) -> dict[int, str]:
    cells = {number: row[name] for number, row in sheet.rows.items()} if name else {}
    return {number: cell for number, cell in cells.items() if not words.is_missing(cell)}


def _label_column(sheet: Sheet, named: str) -> str | None:
    """Left unnamed, it is one with a usual name, or else the only one of words like 'positive'."""
    if named and not sheet.column(named):
        raise PetganError(
            f"{sheet.path} has no column '{named}'. Choose among: {', '.join(sheet.columns)}."
        )
    if column := sheet.column(*([named] if named else _LABELS)):
        return column
    fitting = [
        name for name in sheet.columns if any(map(words.is_label, _column(sheet, name).values()))
    ]
    if len(fitting) > 1:
        raise PetganError(
            f"{sheet.path} has labels in the columns {', '.join(fitting)}. "
            "Choose one with --label-column."
        )
    return fitting[0] if fitting else None


def _bare(name: str) -> str:
    return re.sub(r"^(sub|ses)-", "", words.plain(name))


def _key(name: str) -> str:
    """Spreadsheets drop leading zeros and add ".0", and people drop the prefixes of BIDS."""
    return re.sub(r"^0*(\d+)(\.0)?$", r"\1", _bare(name))


def _rows_by_subject(sheet: Sheet, column: str, subjects: set[str]) -> dict[str, list[int]]:
    """7 is 007 only where it fits a single subject, whom the table does not list as 007 too."""
    similar = defaultdict(list)
    for subject in subjects:
        is_rid = column_key(column) == "rid"  # ADNI's, which ends the subject's name.
        similar[_key(subject.rpartition("_")[2] if is_rid else subject)].append(subject)
    listed = {_bare(cells[column]) for cells in sheet.rows.values()}
    rows = defaultdict(list)
    for number, cells in sheet.rows.items():
        name = cells[column]
        near = similar.get(_key(name), [])
        fitting = (
            [one for one in near if one == name]
            or [one for one in near if _bare(one) == _bare(name)]
            or [one for one in near if _bare(one) not in listed]
        )
        if len(fitting) == 1:
            rows[fitting[0]].append(number)
    return rows


def _copied_columns(sheet: Sheet, taken: set[str | None], visits: list[Visit]) -> list[str]:
    """A cohort under pseudonyms gets no column that would undo them."""
    columns = [
        name
        for name in sheet.columns
        if name not in taken
        and not _NOT_COPIED.fullmatch(column_key(name))
        and column_key(name) not in map(column_key, ("label", *_SUBJECTS, *words.VISIT_COLUMNS))
    ]
    # Short numbers turn up as ages and scores by chance.
    private = {
        word.casefold()
        for one in visits
        for word in one.main.identifiers
        if not (word.isdecimal() and len(word) < 4)
    }
    if not any(one.main.identifiers for one in visits):
        return columns

    def identifies(name: str) -> bool:
        text = " ".join(_column(sheet, name).values()).casefold()
        found = {*re.findall(r"[^\W_]+", text), *re.findall(r"[\w-]+", text)}
        return bool(_IDENTIFYING.search(name.casefold()) or private & found)

    return [name for name in columns if not identifies(name)]
