"""A result as one self-contained web page, with its tables and figures beside it as files."""

import base64
import math
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from petgan.cohorts.table import write_table
from petgan.core.files import atomic
from petgan.core.result import Cell, Result
from petgan.core.version import VERSION
from petgan.report.charts import chart_svg

# Longer tables are cut short on the page. Their CSV files are whole.
SHOWN_ROWS = 200


def write_report(result: Result, path: Path, title: str, methods: str = "") -> Path:
    """Write the page at `path`, and `tables/*.csv` and `figures/*.svg` beside it.

    The page shows the result's notes, plain values, PNG files, charts and tables, and never a
    path. It is meant to be shared: what goes into the result must name no patient.
    """
    pictures = [
        {"title": _words(key), "address": data_address(file.read_bytes(), "image/png")}
        for key, file in result.files.items()
        if file.suffix == ".png"
    ]
    figures = []
    for key, chart in result.charts.items():
        file, drawing = path.parent / "figures" / f"{_stem(key)}.svg", chart_svg(chart)
        with atomic(file) as draft:
            draft.write_bytes(drawing)
        address = data_address(drawing, "image/svg+xml")
        figures.append({"chart": chart, "name": file.name, "address": address})
    tables = []
    for key, table in result.tables.items():
        file = path.parent / "tables" / f"{_stem(key)}.csv"
        write_table(table, file)
        address = data_address(file.read_bytes(), "text/csv")
        tables.append({"table": table, "name": file.name, "address": address})
    return write_page(
        "report.html",
        path,
        title=title,
        result=result,
        values={k: v for k, v in result.values.items() if isinstance(v, str | int | float)},
        pictures=pictures,
        figures=figures,
        tables=tables,
        shown_rows=SHOWN_ROWS,
        methods=methods,
        version=VERSION,
    )


def write_page(template: str, path: Path, **content: Any) -> Path:
    """Fill in one of `templates/`. All content is escaped."""
    pages = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["cell"] = _cell
    with atomic(path) as draft:
        draft.write_text(pages.get_template(template).render(content), encoding="utf-8")
    return path


def data_address(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _cell(value: Cell) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return str(value)


def _stem(key: str) -> str:
    return re.sub(r"[^\w-]+", "-", key)


def _words(key: str) -> str:
    return key[:1].upper() + key[1:].replace("_", " ")
