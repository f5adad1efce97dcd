"""A chart's description, drawn as a vector figure."""

import io
import textwrap
import warnings
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from petgan.core.result import Chart, Series

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_MARKERS = "o^sDvP"
_STYLE: Any = {
    "font.size": 9,
    "text.parse_math": False,  # A dollar sign in a user's text is a dollar sign.
    "svg.fonttype": "none",
    "svg.hashsalt": "petgan",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#777777",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
}


def chart_svg(chart: Chart) -> bytes:
    """The same bytes for the same chart. Text stays text, so that it can be edited."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The viewer draws the text, with fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure(figsize=(5.4, 3.7), layout="constrained")
        axes = figure.add_subplot()
        draw = {"line": _lines, "bar": _bars, "scatter": _points}[chart.kind]
        handles = draw(axes, chart.series)
        axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=chart.y_range)
        axes.set_title(textwrap.fill(chart.title, 56), loc="left", fontweight="bold", fontsize=10)
        axes.grid(axis="y")
        if len(handles) > 1:
            names = [series.name for series in chart.series]
            columns = int(np.clip(64 // (max(map(len, names)) + 6), 1, 4))
            figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
        drawn = io.BytesIO()
        figure.savefig(drawn, format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()


def _lines(axes: Axes, all_series: list[Series]) -> list[Any]:
    handles = []
    for series, colour in zip(all_series, cycle(_COLOURS)):
        marker = "o" if len(series.y) <= 12 and not series.dashed else ""
        style = "--" if series.dashed else "-"
        handles += axes.plot(series.x, _numbers(series.y), marker + style, color=colour, ms=3.5)
        if series.low is not None and series.high is not None:
            low, high = _numbers(series.low), _numbers(series.high)
            axes.fill_between(series.x, low, high, color=colour, alpha=0.15, linewidth=0)
    if all(isinstance(x, int) for series in all_series for x in series.x):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return handles


def _bars(axes: Axes, all_series: list[Series]) -> list[Any]:
    """A dashed series is a line of reference across the bars, such as chance."""
    names = list(dict.fromkeys(str(x) for series in all_series for x in series.x))
    width = 0.8 / max(1, sum(not series.dashed for series in all_series))
    offset = (width - 0.8) / 2
    handles: list[Any] = []
    for series, colour in zip(all_series, cycle(_COLOURS)):
        places = np.array([names.index(str(x)) for x in series.x])
        if series.dashed:
            handles.append(
                axes.hlines(_numbers(series.y), places - 0.5, places + 0.5, "#222222", "dashed")
            )
            continue
        handles.append(axes.bar(places + offset, _numbers(series.y), width * 0.92, color=colour))
        _whiskers(axes, places + offset, series, "#222222")
        offset += width
    crowded = len(names) * max(map(len, names), default=0) > 60
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(range(len(names)), names, **slant)
    return handles


def _points(axes: Axes, all_series: list[Series]) -> list[Any]:
    """A dashed series is a line of reference among the points, such as a threshold."""
    handles = []
    for series, colour, marker in zip(all_series, cycle(_COLOURS), cycle(_MARKERS)):
        style = "--" if series.dashed else marker
        handles += axes.plot(
            series.x, _numbers(series.y), style, color=colour, ms=4.5, alpha=0.75, mew=0
        )
        _whiskers(axes, series.x, series, colour)
    return handles


def _whiskers(axes: Axes, places: Any, series: Series, colour: str) -> None:
    if series.low is not None and series.high is not None:
        axes.vlines(places, _numbers(series.low), _numbers(series.high), colour, linewidth=1)


def _numbers(values: list[float]) -> np.ndarray:
    """A stored result holds None for a missing value, which becomes NaN and is not drawn."""
    return np.array(values, dtype=float)
