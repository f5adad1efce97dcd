"""Tables as users save them, in CSV, TSV or Excel files, and as we write them."""

import csv
import datetime
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.result import Cell, Table

MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_BYTES = 64 * 2**20  # Unpacked, for a workbook.
_TITLE_ROWS = 50

_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")

Lines = Iterator[list[str]]


@dataclass(frozen=True)
class Sheet:
    """`rows` maps each row's number, as a spreadsheet shows it, to its cells by column."""

    path: Path
    columns: list[str]
    rows: dict[int, dict[str, str]]

    def column(self, *names: str) -> str | None:
        """The column that has the first of these names, however it is spelled."""
        by_key = {column_key(column): column for column in self.columns}
        return next((by_key[key] for key in map(column_key, names) if key in by_key), None)

    def fault(self, number: int, message: str) -> PetganError:
        return PetganError(f"{self.path}, row {number}: {message}")


def column_key(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


def read_sheet(path: Path, key_columns: Collection[str]) -> Sheet:
    """The table under the header, which is the row that names one of `key_columns`."""
    if not path.is_file():
        problem = "is a folder, not a table" if path.is_dir() else "does not exist"
        raise PetganError(f"{path} {problem}. Check the path.")
    _check_bytes(path, path.stat().st_size)
    wanted = {column_key(name) for name in key_columns}
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    found = []
    for lines in _workbook_lines(path) if is_workbook else _text_lines(path):
        top = [[_clean(cell) for cell in line] for line in islice(lines, _TITLE_ROWS)]
        for index, line in enumerate(top):
            if wanted & set(map(column_key, line)):
                found.append((sum(map(bool, line)), index, top, lines))
                # A title can be the bare word "Subject"; a header of several names is no title.
                if found[-1][0] > 1:
                    break
    if not found:
        raise PetganError(
            f"{path} has no '{next(iter(key_columns))}' column. Name the columns in a header row."
        )
    _, index, top, rest = max(found, key=lambda candidate: min(candidate[0], 2))
    below = (line for part in (top[index + 1 :], rest) for line in part)
    return _sheet(path, top[index], enumerate(below, start=index + 2))


def write_table(table: Table, path: Path) -> Path:
    """A CSV file in which no spreadsheet finds a formula."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows(map(_as_text, row) for row in [table.columns, *table.rows])
    return path


def _sheet(path: Path, header: list[str], lines: Iterable[tuple[int, list[str]]]) -> Sheet:
    named = {index: name for index, name in enumerate(header) if name}
    sheet = Sheet(path, list(named.values()), {})
    if len(named) > MAX_COLUMNS:
        raise PetganError(f"{path} is over the limit of {MAX_COLUMNS:,} columns. Remove some.")
    keys = [column_key(name) for name in sheet.columns]
    if twice := [name for name in sheet.columns if keys.count(column_key(name)) > 1]:
        raise PetganError(f"{path} has two columns named '{twice[0]}'. Rename or remove one.")
    for number, line in lines:
        cells = [_clean(cell) for cell in line] if any(line) else []
        if not any(cells) or cells == header:
            continue
        if len(sheet.rows) == MAX_ROWS:
            raise PetganError(f"{path} is over the limit of {MAX_ROWS:,} rows. Split it.")
        if any(cells[len(header) :]):
            raise sheet.fault(
                number, "it has more cells than the header. Quote any cell that holds a separator."
            )
        cells += [""] * (len(header) - len(cells))
        sheet.rows[number] = {name: cells[index] for index, name in named.items()}
    return sheet


def _text_lines(path: Path) -> list[Lines]:
    """One reading for each separator. Only the right one shows a header."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise PetganError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
        ) from error

    def lines(separator: str) -> Lines:
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        try:
            yield from reader
        except csv.Error as error:
            raise PetganError(
                f"{path}, line {reader.line_num}: {error}. Check its quotation marks."
            ) from error

    return [lines(separator) for separator in ",;\t"]


def _workbook_lines(path: Path) -> list[Lines]:
    import zipfile

    import openpyxl

    content = io.BytesIO(path.read_bytes())
    with zipfile.ZipFile(content) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(content, read_only=True, data_only=True)
    return [([_cell_text(cell) for cell in row] for row in page.rows) for page in book.worksheets]


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # Shown as 007.
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value)


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise PetganError(
            f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table. "
            "Save only the rows and columns that you need."
        )


def _as_text(cell: Cell) -> Cell:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _clean(cell: str) -> str:
    cell = _INVISIBLE.sub("", cell).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
