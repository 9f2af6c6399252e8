"""Score the uncached cases in parallel."""

import base64
import io
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from pycontrol.benchmark.methods import BenchmarkMethod, hash_file
from pycontrol.benchmark.score_cache import compute_cache_key, open_score_cache
from pycontrol.benchmark.sources.cases import Case
from pycontrol.benchmark.tasks.task import ScoreRecord, Task
from pycontrol.dehaze.parallel import map_without_opencv_threads
from pycontrol.util.parallel import map_parallel
from pycontrol.util.progress import Progress

_THUMBNAIL_WIDTH = 480

CaseRecords = list[tuple[Case, ScoreRecord]]


def score_methods(
    task: Task,
    cases_by_method: dict[BenchmarkMethod, list[Case]],
    example_cases: list[Case],
    output: Path,
    workers: int | None,
    progress: Progress,
) -> dict[BenchmarkMethod, CaseRecords]:
    keys = _compute_cache_keys(task, cases_by_method, example_cases, workers)
    records: dict[tuple[Case, BenchmarkMethod], ScoreRecord] = {}
    with open_score_cache(output) as score_cache:
        jobs = []
        for case, keys_by_method in keys.items():
            for method, key in keys_by_method.items():
                if key and (record := score_cache.get_record(key)):
                    records[case, method] = record
            if uncached_methods := [method for method in keys_by_method if (case, method) not in records]:
                jobs.append((case, uncached_methods, case in example_cases))
        progress.set_total(len(jobs), "images")
        for case, new_records in map_without_opencv_threads(partial(_score_case, task), jobs, workers):
            score_cache.put_records(
                {key: record for method, record in new_records.items() if (key := keys[case][method])}
            )
            records |= {(case, method): record for method, record in new_records.items()}
            progress.add_completed(1)
    return {method: [(case, records[case, method]) for case in cases] for method, cases in cases_by_method.items()}


def _compute_cache_keys(
    task: Task, cases_by_method: dict[BenchmarkMethod, list[Case]], example_cases: list[Case], workers: int | None
) -> dict[Case, dict[BenchmarkMethod, str | None]]:
    """A key is None for a method whose scores are not cached."""
    methods_by_case: dict[Case, list[BenchmarkMethod]] = {}
    for method, cases in cases_by_method.items():
        for case in cases:
            methods_by_case.setdefault(case, []).append(method)
    # The conditions of a frame share its ground-truth files.
    hash_input_file = cache(hash_file)

    def compute_key(case: Case, method: BenchmarkMethod) -> str | None:
        if (fingerprint := method.get_fingerprint(case)) is None:
            return None
        checksums = [hash_input_file(path) for path in case.files]
        return compute_cache_key(task, case.result_names, checksums, case in example_cases, fingerprint)

    def compute_case_keys(case: Case) -> dict[BenchmarkMethod, str | None]:
        return {method: compute_key(case, method) for method in methods_by_case[case]}

    return dict(zip(methods_by_case, map_parallel(compute_case_keys, methods_by_case, workers), strict=True))


def _score_case(
    task: Task, job: tuple[Case, list[BenchmarkMethod], bool]
) -> tuple[Case, dict[BenchmarkMethod, ScoreRecord]]:
    case, methods, is_example = job
    sample, records = case.load_sample(), {}
    scorer = task.create_scorer(sample)
    for method in methods:
        prediction, timings = method.get_prediction(case, sample)
        record = records[method] = scorer(prediction)
        record["ratios"] |= timings
        if is_example:
            record["picture"] = encode_thumbnail(task.visualize_prediction(sample, prediction))
    return case, records


def encode_thumbnail(image: np.ndarray) -> str:
    height, width = image.shape[:2]
    if width > _THUMBNAIL_WIDTH:
        size = _THUMBNAIL_WIDTH, max(1, round(height * _THUMBNAIL_WIDTH / width))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    content = io.BytesIO()
    Image.fromarray(image).save(content, "JPEG", quality=82)
    return base64.b64encode(content.getvalue()).decode()
