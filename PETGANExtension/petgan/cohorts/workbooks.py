"""The sheets of an Excel workbook, as the text that their cells show."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from petgan.core.errors import PetganError

_EXCEL_ROWS = 2**20


def unpacked_size(path: Path) -> int:
    """As the archive declares it. zipfile unpacks no more than that."""
    with _parsing(path), zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def read_pages(path: Path) -> list[Iterator[list[str]]]:
    content = path.read_bytes()

    def pages(values: bool) -> list[Any]:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values)
        return [page for page in book.worksheets if page.sheet_state == "visible"]

    with _parsing(path):
        return [_lines(path, *pair) for pair in zip(pages(True), pages(False), strict=True)]


def _lines(path: Path, values: Any, formulas: Any) -> Iterator[list[str]]:
    # The stored extent of a sheet is often wrong, either way.
    values.reset_dimensions()
    formulas.reset_dimensions()
    rows = zip(values.rows, formulas.values, strict=True)
    for _ in range(_EXCEL_ROWS):
        with _parsing(path):
            if (row := next(rows, None)) is None:
                return
            line = [_text(cell, written) for cell, written in zip(*row, strict=True)]
        yield line


def _text(cell: Any, written: Any) -> str:
    value = cell.value
    if value is None:
        # A formula that no spreadsheet has worked out yet stays text. One that gave "" is empty.
        return "" if written is None or cell.data_type == "str" else str(written)
    if isinstance(value, datetime.datetime):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and set(cell.number_format) == {"0"}:  # Shown as 007.
        return str(value).zfill(len(cell.number_format))
    return str(value)


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Of styles and extensions that it skips.
            yield
    except PermissionError:
        raise
    except Exception as error:  # The zip, XML and openpyxl layers each have their own.
        raise PetganError(
            f"{path} is damaged, locked by a password, or not a workbook. Save it again as .xlsx."
        ) from error
