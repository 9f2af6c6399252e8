"""The files that a benchmark writes. Each states the protocol."""

import json
from pathlib import Path

from pycontrol.benchmark.reports.html_report import render_html_report
from pycontrol.benchmark.reports.tables import format_csv_table, format_latex_table, format_terminal_table
from pycontrol.benchmark.results import Results
from pycontrol.util.files import write_atomically

__all__ = ["REPORT_FILE", "REPORT_FILES", "format_terminal_table", "write_reports"]

REPORT_FILE = "report.html"
REPORT_FILES = ("results.json", "results.csv", "table.tex", REPORT_FILE)


def write_reports(results: Results, directory: Path) -> None:
    writers = _format_json, format_csv_table, format_latex_table, render_html_report
    for name, writer in zip(REPORT_FILES, writers, strict=True):
        write_atomically(directory / name, writer(results).encode(errors="replace"))


def _format_json(results: Results) -> str:
    content = {
        "task": results.task,
        "protocol": results.protocol,
        "methods": results.methods,
        "conditions": results.conditions,
        "condition_titles": results.condition_titles,
        "metrics": {metric.key: {"title": metric.title, "best": metric.best} for metric in results.metrics},
        "scores": [score._asdict() for score in results.scores],
        "images": results.images,
    }
    return json.dumps(content, indent=1) + "\n"
