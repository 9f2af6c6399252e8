"""Run a benchmark: load the dataset, score the methods and write the reports."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dataset_spec.condition_summary import ConditionSummary
from pycontrol.benchmark.methods import BenchmarkMethod
from pycontrol.benchmark.reports import REPORT_FILES, write_reports
from pycontrol.benchmark.results import POOLED_CONDITION, Bootstrap, Example, Results, Score, compute_loss
from pycontrol.benchmark.score_cache import validate_output_directory
from pycontrol.benchmark.scoring import CaseRecords, encode_thumbnail, score_methods
from pycontrol.benchmark.selection import MethodSpecs, resolve_methods, select_cases
from pycontrol.benchmark.sources import open_source
from pycontrol.benchmark.sources.cases import Case
from pycontrol.benchmark.tasks import create_task
from pycontrol.benchmark.tasks.task import TIMING_METRICS, Task
from pycontrol.util.paths import require_not_input
from pycontrol.util.progress import Progress
from pycontrol.version import __version__

_NO_PROGRESS = Progress()
_EXAMPLE_SCENE_COUNT, _MAX_EXAMPLE_CASES = 3, 12


def benchmark(
    dataset: str | os.PathLike[str],
    output: str | os.PathLike[str],
    methods: MethodSpecs | None = None,
    *,
    task: str = "dehazing",
    frames: int | None = None,
    sequences: Iterable[str] | None = None,
    conditions: Iterable[str] | None = None,
    airlight: Any = None,
    with_sky: bool = False,
    train_ids: bool = False,
    workers: int | None = None,
    progress: Progress = _NO_PROGRESS,
) -> Results:
    """Run `fogtown benchmark`. A method is a built-in name, a function or a directory; a mapping names them."""
    dataset_directory, output = Path(dataset), Path(output)
    benchmark_task = create_task(task, airlight=airlight, with_sky=with_sky, train_ids=train_ids)
    source = open_source(dataset_directory, benchmark_task.label, sequences)
    validate_output_directory(output)
    cases = select_cases(source, frames, conditions)
    cases_by_method = {
        method: method.prepare_cases(cases, source) for method in resolve_methods(methods, benchmark_task)
    }
    for name in REPORT_FILES:
        require_not_input(output / name, [path for method in cases_by_method for path in method.input_paths])
    example_cases = _select_example_cases(cases)
    records_by_method = score_methods(benchmark_task, cases_by_method, example_cases, output, workers, progress)
    bootstrap, summaries = Bootstrap(cases), source.summarise_conditions(cases)
    notes = _describe_mixed_conditions(summaries) + _describe_unscored_conditions(cases, cases_by_method)
    protocol = [
        f"{benchmark_task.title} on {len({case.scene for case in cases}):,} of the {len(source.frames):,} frames of "
        f"{dataset_directory.resolve().name} ({source.kind}), evenly spaced, by fogtown {__version__}.",
        *benchmark_task.describe_protocol(source),
        *_describe_visibilities(summaries),
        *notes,
        bootstrap.protocol,
    ]
    results = _build_results(benchmark_task, protocol, cases, records_by_method, bootstrap, example_cases)
    titles = {name: summaries[name].format_title(name) if name in summaries else name for name in results.conditions}
    results = replace(results, condition_titles=titles, notes=notes)
    write_reports(results, output)
    return results


def _describe_visibilities(summaries: Mapping[str, ConditionSummary]) -> list[str]:
    visibilities = ", ".join(f"{summary.format_visibility()} in {name}" for name, summary in summaries.items())
    return [f"Visibility is {visibilities}."] if summaries else []


def _describe_mixed_conditions(summaries: Mapping[str, ConditionSummary]) -> list[str]:
    return [
        f"The condition {summary.format_title(name)} pools different weather: {summary.format_variants()}."
        for name, summary in summaries.items()
        if summary.is_mixed
    ]


def _describe_unscored_conditions(cases: list[Case], cases_by_method: dict[BenchmarkMethod, list[Case]]) -> list[str]:
    notes, conditions = [], dict.fromkeys(case.condition for case in cases)
    for method, method_cases in cases_by_method.items():
        scored_conditions = {case.condition for case in method_cases}
        if unscored_conditions := [condition for condition in conditions if condition not in scored_conditions]:
            notes.append(f"{method.name} has no predictions, and so no score, in {', '.join(unscored_conditions)}.")
    return notes


def _select_example_cases(cases: list[Case]) -> list[Case]:
    scenes = list(dict.fromkeys(case.scene for case in cases))
    selected_scenes = {
        scenes[(2 * index + 1) * len(scenes) // (2 * _EXAMPLE_SCENE_COUNT)] for index in range(_EXAMPLE_SCENE_COUNT)
    }
    return [case for case in cases if case.scene in selected_scenes][:_MAX_EXAMPLE_CASES]


def _build_results(
    task: Task,
    protocol: list[str],
    cases: list[Case],
    records_by_method: dict[BenchmarkMethod, CaseRecords],
    bootstrap: Bootstrap,
    example_cases: list[Case],
) -> Results:
    all_cases = sorted(
        (case for pairs in records_by_method.values() for case, _ in pairs), key=lambda case: not case.is_clear
    )
    conditions = list(dict.fromkeys(case.condition for case in all_cases))
    weather_count = sum(not case.is_clear for case in cases)
    # A pooled score is comparable only if it covers every condition.
    pooled_methods = [
        method
        for method, pairs in records_by_method.items()
        if sum(not case.is_clear for case, _ in pairs) == weather_count
    ]
    if pooled_methods and len({case.condition for case in cases if not case.is_clear}) > 1:
        conditions.append(POOLED_CONDITION)
    scores: list[Score] = []
    images = []
    for method, pairs in records_by_method.items():
        for condition in conditions:
            selected_pairs = [
                pair
                for pair in pairs
                if pair[0].condition == condition
                or (condition == POOLED_CONDITION and method in pooled_methods and not pair[0].is_clear)
            ]
            scores += bootstrap.compute_scores(task, method.name, condition, selected_pairs) if selected_pairs else []
        for case, record in pairs:
            image_scores = {
                key: total / count for key, (total, count) in record["ratios"].items() if count and "@" not in key
            }
            images.append(
                {"method": method.name, "condition": case.condition, "image": case.result_names[0]} | image_scores
            )
    measured_metrics, ranking_metric = {score.metric for score in scores}, task.metrics[0]
    if "time_ms" in measured_metrics:
        protocol = [*protocol, "Time is the wall time of one call, without files, while other workers run."]
    loss_by_method = {
        score.method: compute_loss(ranking_metric, score.value)
        for score in scores
        if score[1:4] == (conditions[-1], None, ranking_metric.key)
    }
    ranked_methods = sorted(records_by_method, key=lambda method: loss_by_method.get(method.name, np.inf))
    thumbnails = {
        method: {case: record["picture"] for case, record in records_by_method[method] if "picture" in record}
        for method in ranked_methods
    }
    examples = []
    for case in example_cases:
        sample = case.load_sample()
        reference_thumbnails = [
            ("input", encode_thumbnail(sample.load_image())),
            ("truth", encode_thumbnail(task.visualize_prediction(sample, None))),
        ]
        method_thumbnails = [
            (method.name, thumbnails[method][case]) for method in ranked_methods if case in thumbnails[method]
        ]
        examples += (
            [Example(case.scene, case.condition, reference_thumbnails + method_thumbnails)] if method_thumbnails else []
        )
    methods = {method.name: method.description for method in ranked_methods}
    metrics = [metric for metric in (*task.metrics, *TIMING_METRICS) if metric.key in measured_metrics]
    return Results(task.name, task.title, protocol, methods, conditions, metrics, scores, images, examples, {}, [])
