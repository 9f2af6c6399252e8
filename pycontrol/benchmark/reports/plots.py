"""The report's plots, as SVG."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from pycontrol.benchmark.results import POOLED_CONDITION, Results, Score
from pycontrol.benchmark.tasks.task import Metric

# Emit SVG text elements, so that the browser's fonts render any script, and do not parse $ as mathtext.
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fogtown",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e3e3",
    "legend.frameon": False,
}
_MAX_PANEL_COLUMNS = 4


@matplotlib.rc_context(_STYLE)
def plot_by_condition(results: Results, metric: Metric) -> bytes:
    """A row for each method, with a point and its interval for each condition."""
    conditions, methods = _list_unpooled_conditions(results), list(results.methods)
    figure = Figure((9, 1 + len(methods) * (0.14 + 0.06 * len(conditions))), layout="constrained")
    axes = figure.subplots()
    for index, (condition, colour) in enumerate(zip(conditions, _get_condition_colours(conditions), strict=True)):
        value, low, high = _stack_intervals([results.score(method, condition, metric.key) for method in methods])
        rows = np.arange(len(methods)) + 0.7 * ((index + 0.5) / len(conditions) - 0.5)
        axes.hlines(rows, low, high, colors=[colour], linewidth=1.2)
        axes.plot(value, rows, "o", color=colour, markersize=4.5, label=condition)
    for row in range(0, len(methods), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f4f4f4", zorder=0)
    axes.set_yticks(range(len(methods)), methods)
    axes.set(ylim=(len(methods) - 0.5, -0.5), xlabel=metric.title)
    axes.grid(axis="x")
    return _encode_svg(figure, axes, [results.condition_titles[name] for name in conditions])


@matplotlib.rc_context(_STYLE)
def plot_by_distance(results: Results, metric: Metric, bands: Sequence[str]) -> bytes:
    """A panel for each method, with a line and its interval for each condition."""
    conditions, methods = _list_unpooled_conditions(results), list(results.methods)
    column_count = min(len(methods), _MAX_PANEL_COLUMNS)
    row_count = -(-len(methods) // column_count)
    figure = Figure((9, 0.7 + row_count * (1.7 if row_count > 1 else 2.8)), layout="constrained")
    panels = figure.subplots(row_count, column_count, sharey=True, squeeze=False).ravel()
    for axes, method in zip(panels, methods, strict=False):
        for condition, colour in zip(conditions, _get_condition_colours(conditions), strict=True):
            value, low, high = _stack_intervals([results.score(method, condition, metric.key, band) for band in bands])
            axes.fill_between(range(len(bands)), low, high, color=colour, alpha=0.15, linewidth=0)
            axes.plot(value, "o-", color=colour, markersize=3, linewidth=1.3, label=condition)
        starts = [band.removesuffix(" m").removeprefix("over ").partition("-")[0] for band in bands]
        axes.set_xticks(np.arange(len(bands)) - 0.5, starts)
        axes.set(title=method, xlim=(-0.5, len(bands) - 0.5))
        axes.grid()
    if results.task == "flow":
        # Flow magnitude differs by a factor of 100 between near and distant surfaces.
        panels[0].set_yscale("log")
        panels[0].yaxis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    for axes in panels[len(methods) :]:
        axes.remove()
    figure.supxlabel("Distance (m)", fontsize=9)
    figure.supylabel(metric.title, fontsize=9)
    return _encode_svg(figure, panels[0], [results.condition_titles[name] for name in conditions])


def _list_unpooled_conditions(results: Results) -> list[str]:
    return [condition for condition in results.conditions if condition != POOLED_CONDITION]


def _get_condition_colours(conditions: list[str]) -> np.ndarray:
    return matplotlib.colormaps["viridis"](np.linspace(0.8, 0.05, len(conditions)))


def _stack_intervals(scores: list[Score | None]) -> np.ndarray:
    """Return rows of values, lower bounds and upper bounds, with NaN for missing scores."""
    return np.array([score[4:7] if score else (None,) * 3 for score in scores], float).T


def _encode_svg(figure: Figure, axes: Axes, conditions: list[str]) -> bytes:
    figure.legend(list(axes.lines), conditions, loc="outside upper right", ncols=min(len(conditions), 6))
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None})
    return content.getvalue()
