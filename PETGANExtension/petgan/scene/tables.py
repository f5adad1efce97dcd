"""Tables as MRML nodes."""

import math
from collections.abc import Sequence
from typing import Any

import vtk

from petgan.core.cohort import AMYLOID_LABELS
from petgan.core.result import Cell, Table
from petgan.core.spaces import LEVELS, NAMED_LEVELS

LEVEL = "level"


def add_table(scene: Any, table: Table) -> Any:
    columns = [
        (name, [_rounded(row[index]) for row in table.rows])
        for index, name in enumerate(table.columns)
    ]
    node = add_columns(scene, table.title, columns)
    node.SetDescription(table.caption)
    return node


def add_columns(scene: Any, title: str, columns: Sequence[tuple[str, Sequence[Cell]]]) -> Any:
    node = scene.AddNewNodeByClass("vtkMRMLTableNode", title)
    for name, cells in columns:
        node.AddColumn(_array(name, cells))
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    return node


def has_levels(node: Any) -> bool:
    return node.GetTable().GetColumnByName(LEVEL) is not None


def level_in_row(node: Any, row: int) -> int | None:
    """The slab level that a row speaks of, if any."""
    if not has_levels(node) or not 0 <= row < node.GetNumberOfRows():
        return None
    return level_named(node.GetCellText(row, node.GetColumnIndex(LEVEL)))


def label_in_row(node: Any, row: int) -> str:
    """The amyloid class that a row speaks of, if any."""
    cells = (node.GetCellText(row, column) for column in range(node.GetNumberOfColumns()))
    return next((cell for cell in cells if cell in AMYLOID_LABELS), "")


def level_named(text: str) -> int | None:
    level = int(text) if text.isdecimal() else NAMED_LEVELS.get(text, 0)
    return level if 1 <= level <= LEVELS else None


def _array(name: str, cells: Sequence[Cell]) -> Any:
    types = {type(cell) for cell in cells}
    values: Sequence[Any]
    if types == {int}:
        array, values = vtk.vtkLongLongArray(), cells
    elif types and all(issubclass(kind, float) or kind is int for kind in types):
        array, values = vtk.vtkDoubleArray(), cells
    else:
        array, values = vtk.vtkStringArray(), [cell_text(cell) for cell in cells]
    array.SetName(name)
    for value in values:
        array.InsertNextValue(value)
    return array


def cell_text(cell: Cell) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    text = "" if (cell := _rounded(cell)) is None else str(cell)
    # Slicer saves a table as tab-separated lines, and loses text round a straight quote.
    return " ".join(text.replace('"', "”").split())


def _rounded(cell: Cell) -> Cell:
    if not isinstance(cell, float):
        return cell
    if not math.isfinite(cell):
        return None
    return round(cell) if abs(cell) >= 1000 else float(f"{cell:.4g}")
