"""The report as one self-contained HTML file."""

import base64
import warnings
from pathlib import Path

import jinja2

from pycontrol.benchmark.reports import plots
from pycontrol.benchmark.reports.tables import Column, build_summary_table, build_table
from pycontrol.benchmark.results import Results
from pycontrol.benchmark.tasks.task import DISTANCE_BANDS


def render_html_report(results: Results) -> str:
    metric_band_pairs = {(score.metric, score.distance) for score in results.scores if score.distance}
    bands = [band for band in DISTANCE_BANDS if any(band == distance for _, distance in metric_band_pairs)]
    banded_metrics = [metric for metric in results.metrics if any(metric.key == key for key, _ in metric_band_pairs)]
    # Matplotlib only measures the text, so missing glyphs in its font are harmless.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        condition_plots = [plots.plot_by_condition(results, metric) for metric in results.metrics[:1]]
        distance_plots = [plots.plot_by_distance(results, metric, bands) for metric in banded_metrics[:1]]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return environment.get_template("report.html").render(
        results=results,
        summary_table=build_summary_table(results),
        condition_plots=condition_plots,
        distance_plots=distance_plots,
        condition_tables={
            results.condition_titles[condition]: build_table(
                results, [Column(metric.title, metric, condition) for metric in results.metrics]
            )
            for condition in results.conditions
        },
        distance_tables={
            f"{metric.title}, {results.condition_titles[condition]}": build_table(
                results, [Column(band, metric, condition, band) for band in bands]
            )
            for metric in banded_metrics[:2]
            for condition in results.conditions
        },
    )
