"""The drivable area, with the measures of KITTI's road benchmark."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from pycontrol.benchmark.sources.cases import Sample, Source, convert_to_uint8
from pycontrol.benchmark.tasks.masks import MASK_SUFFIXES, OBSCURED_PIXELS_PROTOCOL, read_mask
from pycontrol.benchmark.tasks.task import (
    InvalidPredictionError,
    Metric,
    ScoreRecord,
    Task,
    divide_or_nan,
    validate_array,
)

_CONFIDENCE_LEVELS = 256
_TITLES = {"max_f": "MaxF", "ap": "AP", "precision": "Precision", "recall": "Recall"}


@dataclass(frozen=True)
class DrivableTask(Task):
    name = label = "drivable"
    title = "Drivable area"
    metrics = tuple(Metric(key, title, "highest", 3) for key, title in _TITLES.items())
    suffixes = MASK_SUFFIXES

    def describe_protocol(self, source: Source) -> list[str]:
        return [
            "All visible road counts as drivable. Pixels are pooled over the images, in the image plane.",
            OBSCURED_PIXELS_PROTOCOL,
            f"Confidence is rounded to {_CONFIDENCE_LEVELS} levels, and each is tried as the threshold. "
            "MaxF is the best "
            "F-measure, precision and recall are at its threshold, and AP is interpolated at 11 recalls.",
        ]

    def read_prediction(self, path: Path) -> np.ndarray:
        return read_mask(path)

    def validate_prediction(self, prediction: Any, sample: Sample) -> np.ndarray:
        confidence = validate_array(prediction, sample.labels.drivable.shape)
        if confidence.dtype == np.uint16 and confidence.max() >= _CONFIDENCE_LEVELS:
            return convert_to_uint8(confidence)
        max_value = 1 if confidence.dtype.kind in "fb" else _CONFIDENCE_LEVELS - 1
        if confidence.min() < 0 or confidence.max() > max_value:
            raise InvalidPredictionError(f"spans {confidence.min():g} to {confidence.max():g}, not 0 to {max_value}")
        return np.rint(confidence * np.float32((_CONFIDENCE_LEVELS - 1) / max_value)).astype(np.uint8)

    def create_scorer(self, sample: Sample) -> Callable[[np.ndarray], ScoreRecord]:
        road, scored = sample.labels.drivable > 0, ~sample.find_obscured_pixels()
        masks = road & scored, ~road & scored
        return lambda confidence: {
            "ratios": {},
            "counts": [np.bincount(confidence[mask], minlength=_CONFIDENCE_LEVELS).tolist() for mask in masks],
        }

    def aggregate_records(self, records: Sequence[ScoreRecord], weights: np.ndarray) -> dict[str, np.ndarray]:
        counts = np.tensordot(weights, np.array([record["counts"] for record in records], float), 1)
        # Cumulative counts at each threshold, in descending order.
        true_positives, false_positives = np.moveaxis(counts[..., ::-1].cumsum(axis=-1), 1, 0)
        road = true_positives[:, -1:]
        precision, recall = (
            true_positives / np.maximum(true_positives + false_positives, 1),
            divide_or_nan(true_positives, road),
        )
        f_measure = 2 * true_positives / np.maximum(true_positives + false_positives + road, 1)
        best = np.arange(len(true_positives)), f_measure.argmax(axis=1)
        average_precision = np.mean([(precision * (recall >= tenths / 10)).max(axis=1) for tenths in range(11)], axis=0)
        scores = {
            "max_f": f_measure[best],
            "ap": average_precision,
            "precision": precision[best],
            "recall": recall[best],
        }
        scores = {key: np.where(road[:, 0] > 0, values, np.nan) for key, values in scores.items()}
        return super().aggregate_records(records, weights) | scores

    def visualize_prediction(self, sample: Sample, prediction: np.ndarray | None) -> np.ndarray:
        confidence = sample.labels.drivable > 0 if prediction is None else prediction
        alpha, image = confidence * np.float32(0.55 / max(confidence.max(), 1)), sample.load_image()
        green = cv2.merge([np.full(confidence.shape, level, np.uint8) for level in (0, 200, 90)])
        return cv2.blendLinear(image, green, 1 - alpha, alpha)
