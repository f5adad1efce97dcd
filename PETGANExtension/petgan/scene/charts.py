"""Charts as MRML plot nodes."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import slicer

from petgan.core.result import Chart, Series
from petgan.scene.tables import LEVEL, add_columns, level_in_row, level_named

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = [
    (0.0, 0.45, 0.7),
    (0.84, 0.37, 0.0),
    (0.0, 0.62, 0.45),
    (0.8, 0.47, 0.65),
    (0.9, 0.62, 0.0),
    (0.34, 0.71, 0.91),
    (0.3, 0.3, 0.3),
]
_X, _NAME = "x", "name"
_MOST_MARKERS = 40


def add_chart(scene: Any, chart: Chart) -> Any:
    node = scene.AddNewNodeByClass("vtkMRMLPlotChartNode", chart.title)
    node.SetTitle(chart.title)
    node.SetDescription(chart.caption)
    node.SetXAxisTitle(_x_title(chart))
    node.SetYAxisTitle(chart.y_label)
    node.SetTitleFontSize(15)
    node.SetAxisTitleFontSize(13)
    node.SetLegendFontSize(12)
    node.SetLegendVisibility(len(chart.series) > 1)
    if chart.y_range:
        node.SetYAxisRangeAuto(False)
        node.SetYAxisRange(*chart.y_range)
    for series, colour in zip(chart.series, cycle(_COLOURS)):
        table = add_columns(scene, f"{chart.title}, {series.name}", _columns(chart, series))
        plots = [_plot(scene, table, "y", series.name, chart, series.dashed)]
        if series.low and series.high:
            plots += _bounds(scene, table, series.name, chart)
        for plot in plots:
            plot.SetColor(*colour)
            node.AddAndObservePlotSeriesNodeID(plot.GetID())
    return node


def chart_parts(node: Any) -> list[Any]:
    """The series of a chart, and their tables."""
    plots = _plots(node)
    return list(dict.fromkeys([*plots, *filter(None, (plot.GetTableNode() for plot in plots))]))


def level_at_point(series: Any, point: int) -> int | None:
    """The slab level of a point of a plot series, if its chart runs along the levels."""
    table = series.GetTableNode()
    return level_in_row(table, point) if table else None


def _plots(node: Any) -> list[Any]:
    plots = map(node.GetNthPlotSeriesNode, range(node.GetNumberOfPlotSeriesNodes()))
    return list(filter(None, plots))


def _names(chart: Chart) -> list[str]:
    """The names along the x axis; none if it holds numbers."""
    xs = [x for series in chart.series for x in series.x]
    named = chart.kind == "bar" or any(isinstance(x, str) for x in xs)
    return list(dict.fromkeys(map(str, xs))) if named else []


def _x_title(chart: Chart) -> str:
    """Slicer cannot write names along an axis, so they are numbered and listed under it."""
    keys = [f"{place} {name}" for place, name in enumerate(_names(chart), start=1)]
    lines = [",  ".join(keys[start : start + 3]) for start in range(0, len(keys), 3)]
    return "\n".join(filter(None, [chart.x_label, *lines]))


def _columns(chart: Chart, series: Series) -> list[tuple[str, Sequence[Any]]]:
    names = _names(chart)
    places = [names.index(str(x)) + 1 for x in series.x] if names else series.x
    numbers = {_X: places, "y": series.y, "low": series.low, "high": series.high}
    columns: list[tuple[str, Sequence[Any]]] = [
        (name, [math.nan if value is None else float(value) for value in values])
        for name, values in numbers.items()
        if values is not None
    ]
    if names:
        columns.append((_NAME, [str(x) for x in series.x]))
    if LEVEL in chart.x_label.lower():
        texts = [x if isinstance(x, str) else f"{x:g}" for x in series.x]
        columns.append((LEVEL, [level_named(text) for text in texts]))
    return columns


def _plot(scene: Any, table: Any, column: str, name: str, chart: Chart, dashed: bool) -> Any:
    styles = slicer.vtkMRMLPlotSeriesNode
    plot = scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", name)
    plot.SetAndObserveTableNodeID(table.GetID())
    plot.SetXColumnName(_X)
    plot.SetYColumnName(column)
    if _names(chart):
        plot.SetLabelColumnName(_NAME)
    # Slicer's own line type ignores x, so a line is a scatter plot with its points joined.
    plot.SetPlotType(styles.PlotTypeScatterBar if chart.kind == "bar" else styles.PlotTypeScatter)
    line = styles.LineStyleDash if dashed else styles.LineStyleSolid
    is_cloud = chart.kind == "scatter" and not dashed
    plot.SetLineStyle(styles.LineStyleNone if is_cloud else line)
    plot.SetLineWidth(2)
    marked = is_cloud or (not dashed and table.GetNumberOfRows() <= _MOST_MARKERS)
    plot.SetMarkerStyle(styles.MarkerStyleCircle if marked else styles.MarkerStyleNone)
    plot.SetMarkerSize(7)
    return plot


def _bounds(scene: Any, table: Any, name: str, chart: Chart) -> list[Any]:
    """An interval round a line is two dotted lines. Slicer cannot draw one on a bar."""
    if chart.kind != "line":
        return []
    # A series with no name stays out of the legend.
    plots = [_plot(scene, table, bound, name, chart, dashed=True) for bound in ("low", "high")]
    for plot in plots:
        plot.SetName("")
        plot.SetLineStyle(slicer.vtkMRMLPlotSeriesNode.LineStyleDot)
        plot.SetLineWidth(1)
    return plots
