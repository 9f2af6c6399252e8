"""Score tables as terminal text, CSV and LaTeX."""

import csv
import io
from collections.abc import Sequence
from typing import NamedTuple

from pycontrol.benchmark.results import Results, Score, compute_loss
from pycontrol.benchmark.tasks.task import Metric

_LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " ", "\r": " "}
)


class Column(NamedTuple):
    title: str
    metric: Metric
    condition: str
    distance: str | None = None


class Cell(NamedTuple):
    value: str = ""
    low: str = ""
    high: str = ""
    best: bool = False


class Table(NamedTuple):
    titles: list[str]
    rows: dict[str, list[Cell]]  # by method


def build_table(results: Results, columns: Sequence[Column]) -> Table:
    rows: dict[str, list[Cell]] = {method: [] for method in results.methods}
    for _, metric, condition, distance in columns:
        scores = {method: results.score(method, condition, metric.key, distance) for method in rows}
        losses = [compute_loss(metric, score.value) for score in scores.values() if score]
        for method, score in scores.items():
            if score is None:
                rows[method].append(Cell())
                continue
            value, low, high = ("" if number is None else f"{number:z.{metric.decimals}f}" for number in score[4:7])
            rows[method].append(
                Cell(value, low, high, len(losses) > 1 and compute_loss(metric, score.value) == min(losses))
            )
    return Table([column.title for column in columns], rows)


def build_summary_table(results: Results) -> Table:
    """The ranking metric in each condition, then the other main metrics over all of them."""
    if not results.metrics:
        return build_table(results, [])
    ranking_metric, *other_metrics = (metric for metric in results.metrics if not metric.detail)
    columns = [
        Column(f"{ranking_metric.title}, {results.condition_titles[condition]}", ranking_metric, condition)
        for condition in results.conditions
    ]
    return build_table(
        results, columns + [Column(metric.title, metric, results.conditions[-1]) for metric in other_metrics]
    )


def format_terminal_table(results: Results) -> str:
    titles, rows = build_summary_table(results)
    # Titles take two lines, to keep the table narrow.
    title_parts = [title.partition(", " if ", " in title else " ") for title in titles]
    upper, lower = ([half[part] for half in title_parts] for part in (0, 2))
    lines = [["", *upper], ["", *lower]]
    lines += [[method, *(cell.value or "-" for cell in cells)] for method, cells in rows.items()]
    name_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    table = "\n".join(
        "  ".join([name.ljust(name_width), *map(str.rjust, cells, widths, strict=True)]).rstrip()
        for name, *cells in lines
    )
    return "\n".join([table, *results.notes])


def format_csv_table(results: Results) -> str:
    """One score per row. The protocol is a column filled in the first row, so that any CSV parser accepts the file."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*Score._fields, "protocol"])
    for index, score in enumerate(results.scores):
        writer.writerow([*map(_format_csv_value, score), "" if index else " ".join(results.protocol)])
    return text.getvalue()


def _format_csv_value(value: object) -> object:
    """Round floats, and escape strings that a spreadsheet would evaluate as a formula."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return "'" + value
    return round(value, 6) if isinstance(value, float) else value


def format_latex_table(results: Results) -> str:
    titles, rows = build_summary_table(results)
    last_title = results.condition_titles[results.conditions[-1]]
    caption = f"{' '.join(results.protocol)} Columns that name no condition are for {last_title}."
    lines = [
        r"% Needs \usepackage{booktabs, graphicx}.",
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{_escape_latex(caption)}}}",
        r"\medskip\renewcommand{\arraystretch}{1.4}",
        r"\resizebox{\textwidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(titles)}}}",
        r"\toprule",
        " & ".join(["Method", *map(_escape_latex, titles)]) + r" \\",
        r"\midrule",
        *(
            " & ".join([_escape_latex(method), *map(_format_latex_cell, cells)]) + r" \\"
            for method, cells in rows.items()
        ),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _escape_latex(text: str) -> str:
    return text.translate(_LATEX_ESCAPES)


def _format_latex_cell(cell: Cell) -> str:
    if not cell.value:
        return "--"
    value = rf"\mathbf{{{cell.value}}}" if cell.best else cell.value
    return f"${value}_{{{cell.low}}}^{{{cell.high}}}$" if cell.low else f"${value}$"
