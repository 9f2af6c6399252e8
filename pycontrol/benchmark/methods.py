"""Sources of predictions: a built-in method, a user's function, or files."""

import copy
import hashlib
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from dataset_spec.errors import FogtownError
from dataset_spec.image_ids import require_unique_image_ids
from dataset_spec.labelling import DEFAULT_RULE
from pycontrol.benchmark.sources.cases import Case, Sample, Source
from pycontrol.benchmark.tasks.task import InvalidPredictionError, Task
from pycontrol.util.paths import list_files

Timings = dict[str, tuple[float, int]]


def hash_file(path: Path) -> str | None:
    """Return the SHA-256 of the content, which unlike size and mtime changes with it, or None for a missing file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class BenchmarkMethod(ABC):
    input_paths: tuple[Path, ...] = ()  # files that a report must not overwrite

    def __init__(self, name: str, description: str, task: Task) -> None:
        self.name, self.description, self.task = name, description, task

    def prepare_cases(self, cases: list[Case], source: Source) -> list[Case]:
        """Return the cases that the method has predictions for. Raise here, before scoring, where possible."""
        return cases

    @abstractmethod
    def get_fingerprint(self, case: Case) -> object:
        """A cached score is reused only while this value is unchanged. None disables caching."""

    def get_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        raw_prediction, timings = self._get_raw_prediction(case, sample)
        try:
            return self.task.validate_prediction(raw_prediction, sample), timings
        except InvalidPredictionError as error:
            raise FogtownError(f"{self._describe_prediction(case)} {error}") from None

    @abstractmethod
    def _get_raw_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]: ...

    def _describe_prediction(self, case: Case) -> str:
        return f"{self.name}'s result for {case.scene} in {case.condition}"


def _time_call(call: Callable[[], Any]) -> tuple[Any, Timings]:
    wall_start, cpu_start = time.perf_counter(), time.thread_time()
    result = call()
    return result, {
        "time_ms": (1e3 * (time.perf_counter() - wall_start), 1),
        "cpu_ms": (1e3 * (time.thread_time() - cpu_start), 1),
    }


class BuiltInMethod(BenchmarkMethod):
    def __init__(self, name: str, method: str, task: Task) -> None:
        super().__init__(name, task.built_in_methods[method], task)
        self._method, self._is_warmed_up, self._lock = method, False, threading.Lock()

    def get_fingerprint(self, case: Case) -> object:
        return self._method

    def _get_raw_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        call = self.task.bind_built_in_method(self._method, sample)
        # An untimed warm-up call excludes import and compilation time.
        with self._lock:
            if not self._is_warmed_up:
                call()
                self._is_warmed_up = True
        return _time_call(call)


class FunctionMethod(BenchmarkMethod):
    """A user's function. Calls are serialized, as it may not be thread-safe, and get copies that it may modify."""

    def __init__(self, name: str, function: Callable[..., Any], task: Task) -> None:
        super().__init__(name, f"The function {getattr(function, '__qualname__', type(function).__name__)}", task)
        self._function, self._lock = function, threading.Lock()

    def get_fingerprint(self, case: Case) -> object:
        """A function's result may depend on weights, files or other state that cannot be fingerprinted."""
        return None

    def get_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        with self._lock:
            # The function may write its next result into the same buffer.
            return copy.deepcopy(super().get_prediction(case, sample))

    def _get_raw_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        call = partial(self._function, *(image.copy() for image in self.task.load_inputs(sample)))
        try:
            return _time_call(call)
        except Exception as error:
            stack_frame = traceback.extract_tb(error.__traceback__)[-1]
            raise FogtownError(
                f"{self.name} failed on {case.scene} in {case.condition}, at "
                f"{stack_frame.filename}:{stack_frame.lineno}: "
                f"{type(error).__name__}: {error}"
            ) from error


class DirectoryMethod(BenchmarkMethod):
    def __init__(self, name: str, directory: Path, task: Task) -> None:
        super().__init__(name, f"The results in {directory.resolve().name}", task)
        self._directory = directory
        self._files: dict[str, list[Path]] = {}
        for path in list_files(directory, task.suffixes):
            self._files.setdefault(path.relative_to(directory).with_suffix("").as_posix().lower(), []).append(path)

    def prepare_cases(self, cases: list[Case], source: Source) -> list[Case]:
        """Predictions for the clear images may be omitted, if all are. Any other omission would bias the scores."""
        weather_cases = [case for case in cases if not case.is_clear]
        if weather_cases and not any(self._find_candidates(case) for case in cases if case.is_clear):
            cases = weather_cases
        missing = [case for case in cases if not self._find_candidates(case)]
        if missing:
            raise FogtownError(
                f"{self._directory} lacks {len(missing)} of {len(cases)} results, such as {missing[0].result_names[0]}"
                f"{self.task.suffixes[0]}; add them, or score fewer with --sequences, --conditions or --frames"
            )
        return cases

    def get_fingerprint(self, case: Case) -> object:
        return [
            (path.suffix, hash_file(path)) for path in self.task.list_prediction_files(self._get_prediction_path(case))
        ]

    def _get_raw_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        return self.task.read_prediction(self._get_prediction_path(case)), {}

    def _describe_prediction(self, case: Case) -> str:
        return str(self._get_prediction_path(case))

    def _find_candidates(self, case: Case) -> list[Path]:
        names = dict.fromkeys(name.lower() for name in case.result_names)
        return [path for name in names for path in self._files.get(name, ())]

    def _get_prediction_path(self, case: Case) -> Path:
        first, *duplicates = self._find_candidates(case)
        if duplicates:
            raise FogtownError(f"both {first} and {duplicates[0]} could be the result for one image; remove one")
        return first


class CocoResultsMethod(BenchmarkMethod):
    """One file of detections in COCO's results format, with the image ids of `fogtown release --format coco`."""

    def __init__(self, name: str, path: Path, task: Task) -> None:
        super().__init__(name, f"The results in {path.name}", task)
        self._path, self.input_paths = path, (path,)
        self._detections_by_image: dict[int | None, list[Any]] = {}
        entries = task.read_prediction(path)
        for entry in entries if isinstance(entries, list) else [None]:
            if not (isinstance(entry, dict) and isinstance(entry.get("image_id"), int)):
                raise FogtownError(f"{path} must be a list of {{image_id, category_id, bbox, score}}, with integer ids")
            self._detections_by_image.setdefault(entry["image_id"], []).append(entry)

    def prepare_cases(self, cases: list[Case], source: Source) -> list[Case]:
        """The format cannot distinguish no detections from a skipped image, so check each condition and sequence."""
        assert source.dataset is not None
        require_unique_image_ids(source.dataset.recipe)
        listed_cases = [case for case in cases if case.coco_id in self._detections_by_image]
        conditions, sequences = ({getattr(case, field) for case in listed_cases} for field in ("condition", "sequence"))
        scored_cases = [case for case in cases if case.condition in conditions]
        unlisted_cases = (case for case in scored_cases if case.sequence not in sequences and _has_objects(case))
        if (unlisted_case := next(unlisted_cases, None) if listed_cases else cases[0]) is not None:
            raise FogtownError(
                f"{self._path} has nothing for the sequence {unlisted_case.sequence}; check that its image ids are "
                "those of `fogtown release --format coco`, or choose what to score with --sequences"
            )
        return scored_cases

    def get_fingerprint(self, case: Case) -> object:
        return self._detections_by_image.get(case.coco_id, [])

    def _get_raw_prediction(self, case: Case, sample: Sample) -> tuple[Any, Timings]:
        return self._detections_by_image.get(case.coco_id, []), {}


def _has_objects(case: Case) -> bool:
    sample = case.load_sample()
    return any(DEFAULT_RULE.accepts_object(record, sample.weather) for record in sample.labels.objects)
