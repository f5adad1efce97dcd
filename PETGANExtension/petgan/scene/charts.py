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
_NAME = "name"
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
    if y_range := chart.y_range or _y_range(chart):
        low, high = y_range
        # The legend is fixed at the top right, so the data must stay below it.
        room = min(0.1 * len(chart.series), 0.6) * node.GetLegendVisibility()
        node.SetYAxisRangeAuto(False)
        node.SetYAxisRange(low, high + room * (high - low))
    for series, colour in zip(chart.series, cycle(_COLOURS)):
        for plot in _series_plots(scene, chart, series):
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


def _has_bars(chart: Chart) -> bool:
    """Slicer cannot draw an interval on a bar, so such bars become points with whiskers."""
    return chart.kind == "bar" and not any(series.low for series in chart.series)


def _y_range(chart: Chart) -> list[float] | None:
    """Bars start at zero."""
    columns = [column for one in chart.series for column in (one.y, one.low, one.high) if column]
    ys = [y for column in columns for y in _numbers(column) if math.isfinite(y)]
    if not ys:
        return None
    margin = 0.05 * (max(ys) - min(ys)) or 0.5
    low, high = min(ys) - margin, max(ys) + margin
    return [0 if min(ys) >= 0 else low, max(high, 0)] if _has_bars(chart) else [low, high]


def _places(chart: Chart, series: Series) -> list[float]:
    if not (names := _names(chart)):
        return _numbers(series.x)
    beside = [one for one in chart.series if not one.dashed]
    shift = 0.0
    if chart.kind == "bar" and not _has_bars(chart) and not series.dashed:
        shift = 0.5 * ((beside.index(series) + 0.5) / len(beside) - 0.5)
    return [names.index(str(x)) + 1 + shift for x in series.x]


def _series_plots(scene: Any, chart: Chart, series: Series) -> list[Any]:
    styles = slicer.vtkMRMLPlotSeriesNode
    title, xs = f"{chart.title}, {series.name}", _places(chart, series)
    columns: list[tuple[str, Sequence[Any]]] = [("x", xs), ("y", _numbers(series.y))]
    if _names(chart):
        columns.append((_NAME, [str(x) for x in series.x]))
    if LEVEL in chart.x_label.lower():
        texts = [x if isinstance(x, str) else f"{x:g}" for x in series.x]
        columns.append((LEVEL, [level_named(text) for text in texts]))
    plot = _line(scene, add_columns(scene, title, columns), series.name)
    plot.SetLabelColumnName(_NAME if _names(chart) else "")
    plot.SetLineWidth(2)
    if series.dashed:
        plot.SetLineStyle(styles.LineStyleDash)
    elif _has_bars(chart):
        plot.SetPlotType(styles.PlotTypeScatterBar)
    elif chart.kind != "line":
        plot.SetLineStyle(styles.LineStyleNone)
    if not series.dashed and (chart.kind != "line" or len(xs) <= _MOST_MARKERS):
        plot.SetMarkerStyle(styles.MarkerStyleCircle)
    if not (series.low and series.high):
        return [plot]
    # One line draws every whisker, since a NaN breaks it. With no name it is not in the legend.
    ends = zip(_numbers(series.low), _numbers(series.high), strict=True)
    whiskers = [
        ("x", [x for x in xs for _ in range(3)]),
        ("y", [y for low, high in ends for y in (low, high, math.nan)]),
    ]
    return [plot, _line(scene, add_columns(scene, f"{title}, interval", whiskers), "")]


def _line(scene: Any, table: Any, name: str) -> Any:
    """Slicer's own line type ignores x, so a line is a scatter plot with its points joined."""
    plot = scene.AddNewNodeByClass("vtkMRMLPlotSeriesNode", table.GetName())
    plot.SetName(name)
    plot.SetAndObserveTableNodeID(table.GetID())
    plot.SetXColumnName("x")
    plot.SetYColumnName("y")
    plot.SetPlotType(plot.PlotTypeScatter)
    plot.SetLineStyle(plot.LineStyleSolid)
    plot.SetLineWidth(1)
    plot.SetMarkerStyle(plot.MarkerStyleNone)
    plot.SetMarkerSize(7)
    return plot


def _numbers(values: Sequence[Any]) -> list[float]:
    """A stored result holds null where a number was missing."""
    return [math.nan if value is None else float(value) for value in values]
