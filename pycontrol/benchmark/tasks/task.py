"""The base class of benchmark tasks, and their shared aggregation and validation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.sources.cases import Sample, Source

_BAND_EDGES_M = (10, 25, 50, 100, 200)
DISTANCE_BANDS = (*(f"{near}-{far} m" for near, far in pairwise((0, *_BAND_EDGES_M))), f"over {_BAND_EDGES_M[-1]} m")

# One image's JSON-serializable statistics. "ratios" maps a metric or "metric@band" to (numerator, denominator).
ScoreRecord = dict[str, Any]


class Metric(NamedTuple):
    key: str
    title: str
    best: Literal["lowest", "highest", "zero"]
    decimals: int
    detail: bool = False  # excluded from the summary table


TIMING_METRICS = (
    Metric("time_ms", "Time (ms)", "lowest", 0),
    Metric("cpu_ms", "CPU time (ms)", "lowest", 0, detail=True),
)


class InvalidPredictionError(FogtownError):
    """The message is a predicate: the caller prefixes it with the method and image names."""


@dataclass(frozen=True)
class Task(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    metrics: ClassVar[tuple[Metric, ...]]  # the first ranks the methods
    suffixes: ClassVar[tuple[str, ...]]  # of prediction files
    label: ClassVar[str | None] = None  # the dataset output that holds the ground truth
    built_in_methods: ClassVar[Mapping[str, str]] = {}  # description by method name
    default_methods: ClassVar[Sequence[str]] = ()

    def bind_built_in_method(self, method: str, sample: Sample) -> Callable[[], Any]:
        """Return the call to be timed, with its inputs already loaded."""
        raise KeyError(method)

    def load_inputs(self, sample: Sample) -> tuple[np.ndarray, ...]:
        """Return the arguments for a user's function."""
        return (sample.load_image(),)

    def list_prediction_files(self, path: Path) -> list[Path]:
        """Return the files that `read_prediction` reads for `path`."""
        return [path]

    @abstractmethod
    def describe_protocol(self, source: Source) -> list[str]: ...

    @abstractmethod
    def read_prediction(self, path: Path) -> Any: ...

    @abstractmethod
    def validate_prediction(self, prediction: Any, sample: Sample) -> Any:
        """Validate `prediction` and convert it to the form that `create_scorer` and `visualize_prediction` use."""

    @abstractmethod
    def create_scorer(self, sample: Sample) -> Callable[[Any], ScoreRecord]:
        """Precompute the ground-truth data of `sample` and return a function that scores one prediction."""

    @abstractmethod
    def visualize_prediction(self, sample: Sample, prediction: Any | None) -> np.ndarray:
        """Return a uint8 RGB image of `prediction`, or of the ground truth if it is None."""

    def aggregate_records(self, records: Sequence[ScoreRecord], weights: np.ndarray) -> dict[str, np.ndarray]:
        """Compute each metric for each row of `weights`, which holds each record's multiplicity. NaN is undefined."""
        keys = list(dict.fromkeys(key for record in records for key in record["ratios"]))
        ratio_terms = np.array([[record["ratios"].get(key, (0, 0)) for key in keys] for record in records], float)
        totals = np.tensordot(weights, ratio_terms.reshape(len(records), len(keys), 2), 1)
        return dict(zip(keys, divide_or_nan(totals[..., 0], totals[..., 1]).T, strict=True))


def divide_or_nan(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.nan)


def compute_nanmean(values: np.ndarray) -> np.ndarray:
    """The mean along the last axis, ignoring NaN."""
    return divide_or_nan(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


class DistanceBands:
    """The scored pixels, grouped by distance."""

    def __init__(self, evaluation_mask: np.ndarray, distance: np.ndarray | None) -> None:
        self._has_distance = distance is not None
        band: np.ndarray = np.zeros(evaluation_mask.shape, np.uint8)
        if distance is not None:
            for edge in _BAND_EDGES_M:
                band += distance >= edge
        band = np.where(evaluation_mask, band, np.uint8(len(DISTANCE_BANDS))).ravel()
        # Adjacent pixels mostly share a band, so summing runs is much faster than binning each pixel.
        self._run_starts = np.flatnonzero(np.concatenate([[True], band[1:] != band[:-1]]))
        self._run_bands = band[self._run_starts]
        self._counts = self._sum_by_band(np.diff(self._run_starts, append=band.size))
        self.pixel_count = self._counts.sum()

    def compute_ratios(self, key: str, values: np.ndarray) -> dict[str, tuple[float, float]]:
        """Return (sum of `values`, pixel count), overall and for each band."""
        sums = self._sum_by_band(np.add.reduceat(values.ravel(), self._run_starts, dtype=np.float32))
        by_band = zip(DISTANCE_BANDS if self._has_distance else (), sums, self._counts, strict=False)
        return {key: (sums.sum(), self.pixel_count)} | {
            f"{key}@{band}": (total, count) for band, total, count in by_band
        }

    def _sum_by_band(self, run_values: np.ndarray) -> np.ndarray:
        return np.bincount(self._run_bands, run_values, len(DISTANCE_BANDS) + 1)[:-1]


def validate_array(prediction: Any, *shapes: tuple[int, ...]) -> np.ndarray:
    """Return `prediction` as a finite numeric array with one of `shapes`, or raise."""
    try:
        array = np.asarray(prediction)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InvalidPredictionError(f"is not an array: {error}") from None
    if array.dtype.kind not in "buif":
        raise InvalidPredictionError(f"is a {type(prediction).__name__}, not an array of numbers")
    if array.shape not in shapes:
        raise InvalidPredictionError(f"has the shape {array.shape}, not {shapes[0]}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InvalidPredictionError("holds NaN or infinity")
    return array


def read_npy(path: Path) -> np.ndarray:
    """Memory-map the file, so that a wrong shape is rejected before any data is read."""
    try:
        return np.lib.format.open_memmap(path, "r")
    except (ValueError, EOFError, OSError) as error:
        raise FogtownError(f"{path} is not a NumPy array of numbers: {error}") from None
