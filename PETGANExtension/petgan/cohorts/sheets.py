"""Tables as users save them, in CSV, TSV or Excel files, and as we write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.result import Cell, Table

MAX_ROWS = 100_000
MAX_COLUMNS = 1_000
MAX_CELLS = 10_000_000  # Empty ones too.
MAX_BYTES = 64 * 2**20  # Unpacked, for a workbook.
_TITLE_ROWS = 50

_FORMULA = re.compile(r"['\s]*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.I)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060]")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+([eE][+-]?\d+)?")
_FOOTER = re.compile(r"(grand )?(total|sum|mean|average|count):?|(notes?:|[#*†] |```).*", re.I)
_LAST_LINE = "\ue000"  # Goes missing into a cell whose quotation mark is never closed.

Lines = Iterator[list[str]]


@dataclass(frozen=True)
class Sheet:
    """`rows` maps each row's number, as a spreadsheet shows it, to its cells by column."""

    path: Path
    columns: list[str]
    rows: dict[int, dict[str, str]]

    def column(self, *names: str) -> str | None:
        """The column that has the first of these names, however it is spelled."""
        keys = [column_key(column) for column in self.columns]
        for key in map(column_key, names):
            if f"{key}(2)" in keys:
                name = self.columns[keys.index(key)]
                raise PetganError(f"{self.path} has two columns named '{name}'. Remove one.")
            if key in keys:
                return self.columns[keys.index(key)]
        return None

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
    found = []
    for lines in _readings(path):
        top = list(islice(lines, _TITLE_ROWS))
        for index, line in enumerate([_clean(cell) for cell in line] for line in top):
            if wanted & set(map(column_key, line)):
                found.append((sum(map(bool, line)), index, top, lines))
                if found[-1][0] > 2:  # Later rows are data, even if a subject is called "ID".
                    break
    if not found:
        raise PetganError(
            f"{path} has no '{next(iter(key_columns))}' column. Name the columns in a header row."
        )
    # A title can hold the word "Subject" too, but the header is wider.
    _, index, top, rest = max(found, key=lambda candidate: candidate[0])
    header = [_clean(cell) for cell in top[index]]
    return _sheet(path, header, enumerate(chain(top[index + 1 :], rest), start=index + 2))


def write_table(table: Table, path: Path) -> Path:
    """A CSV file in which no spreadsheet finds a formula."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(map(_as_text, table.columns))
        writer.writerows(map(_as_text, row) for row in table.rows)
    return path


def _sheet(path: Path, header: list[str], lines: Iterable[tuple[int, list[str]]]) -> Sheet:
    if sum(map(bool, header)) > MAX_COLUMNS:
        raise PetganError(f"{path} is over the limit of {MAX_COLUMNS:,} columns. Remove some.")
    named, seen = {}, Counter[str]()
    for index, name in enumerate(header):
        if name:
            seen[key := column_key(name)] += 1
            named[index] = name if seen[key] == 1 else f"{name} ({seen[key]})"
    sheet, cells_read = Sheet(path, list(named.values()), {}), 0
    for number, line in lines:
        cells_read += max(len(line), len(header))
        if cells_read > MAX_CELLS:
            raise PetganError(f"{path} is over the limit of {MAX_CELLS:,} cells. Split it.")
        cells = [_clean(cell) for cell in line] if any(line) else []
        if not any(cells) or cells == header:
            continue
        if _FOOTER.fullmatch(next(filter(None, cells))) and not any(map(_is_word, cells[1:])):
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


def _readings(path: Path) -> list[Lines]:
    """One for each sheet of a workbook, or each separator of a text. One of them has a header."""
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        from petgan.cohorts.workbooks import read_pages, unpacked_size

        _check_bytes(path, unpacked_size(path))
        return read_pages(path)
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise PetganError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
        ) from error

    def lines(separator: str) -> Lines:
        stream = chain(io.StringIO(text, newline=""), [_LAST_LINE])
        reader = csv.reader(stream, delimiter=separator, skipinitialspace=True)
        number = 0
        with suppress(csv.Error):  # A cell that runs on past the csv module's own limit.
            for line in reader:
                if line == [_LAST_LINE]:
                    return
                if line and line[-1].endswith(_LAST_LINE):
                    break
                number = reader.line_num
                # Spreadsheets that separate with semicolons write decimal commas.
                yield [_with_point(cell) for cell in line] if separator == ";" else line
        # Under the wrong separator this proves nothing, so it waits until the table is read on.
        yield from [[]] * _TITLE_ROWS
        raise PetganError(f"{path}, row {number + 1}: a quotation mark is not closed. Remove it.")

    return [lines(separator) for separator in ",;\t"]


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise PetganError(
            f"{path} is over the limit of {MAX_BYTES >> 20} MB for a table. "
            "Save only the rows and columns that you need."
        )


def _is_word(cell: str) -> bool:
    return bool(cell) and not _NUMBER.fullmatch(cell)


def _with_point(cell: str) -> str:
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell.strip()) else cell


def _as_text(cell: Cell) -> Cell:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def _clean(cell: str) -> str:
    cell = _INVISIBLE.sub("", cell).strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
