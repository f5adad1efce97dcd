"""What a task returns: values, files, and descriptions that the report and the scene both draw."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from petgan.core.errors import PetganError
from petgan.core.files import inside, read_document, relative, write_document

RESULT_FILE = "result.json"
RESULT_FORMAT = 1

Cell = str | float | int | bool | None


@dataclass(frozen=True)
class Table:
    """Rows of cells. A column named `level` holds slab levels, 1 to 36, that a viewer can show."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    caption: str = ""


@dataclass(frozen=True)
class Series:
    """One line, set of bars or cloud of points. `low` and `high` bound an interval round `y`."""

    name: str
    x: list[Any]
    y: list[float]
    low: list[float] | None = None
    high: list[float] | None = None
    dashed: bool = False


@dataclass(frozen=True)
class Chart:
    """The kinds are those that Slicer can plot. The `x` of a bar chart holds names."""

    title: str
    kind: Literal["line", "bar", "scatter"]
    x_label: str
    y_label: str
    series: list[Series]
    y_range: list[float] | None = None
    caption: str = ""


@dataclass(frozen=True)
class Image:
    """A volume for the viewer. `file` is its key in `Result.files`."""

    name: str
    file: str
    kind: Literal["anatomy", "suvr", "grey", "difference", "labels", "saliency"]
    synthetic: bool = False


@dataclass
class Result:
    """`notes` are sentences for the user; `provenance` holds the verb, settings and versions."""

    values: dict[str, Any] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    charts: dict[str, Chart] = field(default_factory=dict)
    images: list[Image] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    synthetic: bool = False
    provenance: dict[str, Any] = field(default_factory=dict)

    def save(self, folder: Path, name: str = RESULT_FILE) -> None:
        content = asdict(self)
        content["files"] = {key: relative(path, folder) for key, path in self.files.items()}
        content |= content.pop("provenance")
        write_document(folder / name, _strict_json(content), RESULT_FORMAT)

    @classmethod
    def load(cls, folder: str | Path, name: str = RESULT_FILE) -> Result:
        folder = Path(folder)
        stored = read_document(folder / name, RESULT_FORMAT)
        del stored["format"]
        try:
            return cls(
                values=stored.pop("values"),
                files={key: inside(folder, path) for key, path in stored.pop("files").items()},
                tables={key: Table(**table) for key, table in stored.pop("tables").items()},
                charts={key: _chart(**chart) for key, chart in stored.pop("charts").items()},
                images=[Image(**image) for image in stored.pop("images")],
                notes=stored.pop("notes"),
                synthetic=stored.pop("synthetic"),
                provenance=stored,
            )
        except (KeyError, TypeError, AttributeError) as error:
            raise PetganError(f"{folder / name} is damaged. Run the task again.") from error


def _chart(series: list[dict[str, Any]], **rest: Any) -> Chart:
    return Chart(series=[Series(**one) for one in series], **rest)


def _strict_json(value: Any) -> Any:
    """JSON has no NaN or infinity, so they are stored as null."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
