"""Bar charts as SVG, written directly: Matplotlib takes more CPU time than the whole of a small release."""

from collections.abc import Sequence
from html import escape

from pycontrol.visualization.statistics import Chart

_COLUMN_PX, _ROW_PX, _LABEL_PX, _BAR_PX = 320, 18, 120, 130


def format_number(value: float) -> str:
    if 0 < value < 0.01:
        return "under 0.01"
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def render_charts_svg(charts: Sequence[Chart], column_count: int = 3) -> bytes:
    column_heights, elements = [0] * column_count, []
    for chart in charts:
        column = column_heights.index(min(column_heights))
        elements.append(
            f'<g transform="translate({column * _COLUMN_PX},{column_heights[column]})">{_render_chart(chart)}</g>\n'
        )
        column_heights[column] += (len(chart.bars) + 3) * _ROW_PX
    size = f'width="{column_count * _COLUMN_PX}" height="{max(column_heights)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#222">\n'
        f'<rect {size} fill="#fff"/>\n{"".join(elements)}</svg>\n'
    ).encode()


def _render_chart(chart: Chart) -> str:
    elements = [f'<text x="12" y="22"><tspan font-weight="bold">{escape(chart.title)}</tspan>, {chart.unit}</text>']
    for row, (name, value) in enumerate(chart.bars.items(), start=2):
        y, bar_length = row * _ROW_PX + 8, _BAR_PX * value / max(chart.bars.values())
        elements += (
            f'<text x="{_LABEL_PX - 6}" y="{y}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{_LABEL_PX}" y="{y - 11}" width="{bar_length:.1f}" height="13" fill="#4a7fb5"/>',
            f'<text x="{_LABEL_PX + bar_length + 4:.1f}" y="{y}">{format_number(value)}</text>',
        )
    return "".join(elements)
