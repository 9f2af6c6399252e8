"""2D detection of vehicles and people, scored with COCO's average precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dataset_spec.classes import COLOURS, THINGS
from dataset_spec.labelling import DEFAULT_RULE
from pycontrol.benchmark.sources.cases import Sample, Source
from pycontrol.benchmark.tasks.detections import Detections, parse_detections, read_json
from pycontrol.benchmark.tasks.task import Metric, ScoreRecord, Task, compute_nanmean

_IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALL_THRESHOLDS = np.linspace(0, 1, 101)
_MAX_DETECTIONS_PER_CLASS = 100
_FALSE_POSITIVE, _TRUE_POSITIVE, _IGNORED = 0, 1, 2


@dataclass(frozen=True)
class DetectionTask(Task):
    name = "detection"
    label = "objects"
    title = "Object detection"
    metrics = (
        Metric("ap", "AP", "highest", 3),
        Metric("ap50", "AP50", "highest", 3),
        Metric("ap75", "AP75", "highest", 3),
        *(
            Metric(f"ap_{thing_class.name.lower()}", f"AP, {thing_class.caption}", "highest", 3, detail=True)
            for thing_class in THINGS
        ),
    )
    suffixes = (".json",)

    def describe_protocol(self, source: Source) -> list[str]:
        return [
            f"AP is COCO's: 101 recalls, overlaps from 0.5 to 0.95, the {_MAX_DETECTIONS_PER_CLASS} best boxes of a "
            "class in an "
            "image, and a mean over the classes that occur.",
            "True boxes are tight round the visible pixels.",
            f"As in a COCO release, {DEFAULT_RULE.describe_objects()} are crowd regions: neither missed nor false.",
        ]

    def read_prediction(self, path: Path) -> Any:
        return read_json(path)

    def validate_prediction(self, prediction: Any, sample: Sample) -> Detections:
        return parse_detections(prediction)

    def create_scorer(self, sample: Sample) -> Callable[[Detections], ScoreRecord]:
        truth, crowd = _get_ground_truth(sample), _get_ground_truth(sample, is_ignored=True)

        def score_prediction(predicted: Detections) -> ScoreRecord:
            classes = {}
            for label in THINGS:
                true_boxes, indices = truth.boxes[truth.labels == label], np.flatnonzero(predicted.labels == label)
                indices = indices[np.argsort(-predicted.scores[indices], kind="stable")[:_MAX_DETECTIONS_PER_CLASS]]
                classes[label.name.lower()] = {
                    "objects": len(true_boxes),
                    "scores": predicted.scores[indices].tolist(),
                    "outcomes": _match_boxes(
                        predicted.boxes[indices], true_boxes, crowd.boxes[crowd.labels == label]
                    ).tolist(),
                }
            return {"ratios": {}, "classes": classes}

        return score_prediction

    def aggregate_records(self, records: Sequence[ScoreRecord], weights: np.ndarray) -> dict[str, np.ndarray]:
        names = list(records[0]["classes"])
        # (resample, IoU threshold, class)
        ap_table = np.dstack(
            [_compute_average_precision([record["classes"][name] for record in records], weights) for name in names]
        )
        ap_by_threshold = compute_nanmean(ap_table)
        scores = {"ap": ap_by_threshold.mean(axis=1), "ap50": ap_by_threshold[:, 0], "ap75": ap_by_threshold[:, 5]}
        scores |= {f"ap_{name}": ap_table[..., index].mean(axis=1) for index, name in enumerate(names)}
        return super().aggregate_records(records, weights) | scores

    def visualize_prediction(self, sample: Sample, prediction: Detections | None) -> np.ndarray:
        image, detections = sample.load_image().copy(), _get_ground_truth(sample) if prediction is None else prediction
        for label, box, score in zip(*detections, strict=True):
            if score >= 0.3 * detections.scores.max():
                x0, y0, x1, y1 = box.clip(-1, 10**6).astype(int).tolist()
                cv2.rectangle(image, (x0, y0), (x1, y1), COLOURS[label], max(1, image.shape[1] // 400))
        return image


def _get_ground_truth(sample: Sample, is_ignored: bool = False) -> Detections:
    """Return the visible objects that the labelling rule accepts, or with `is_ignored` those that it rejects."""
    records = [
        record
        for record in sample.labels.objects
        if record.box_2d and DEFAULT_RULE.accepts_object(record, sample.weather) != is_ignored
    ]
    boxes = np.array([record.box_2d for record in records], float).reshape(-1, 4)
    return Detections(np.array([record.label for record in records], int), boxes, np.ones(len(records)))


def _compute_areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def _compute_intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    sizes = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sizes.clip(0, None).prod(axis=2)


def _match_boxes(predicted: np.ndarray, ground_truth: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    """Greedily match boxes, in confidence order, by IoU. Return outcomes of shape (predicted, IoU threshold).

    As in COCO, an unmatched box is ignored if the fraction of it inside one `crowd` box reaches the threshold.
    """
    areas, intersections = _compute_areas(predicted), _compute_intersections(predicted, ground_truth)
    ious = intersections / (areas[:, None] + _compute_areas(ground_truth) - intersections)
    crowd_fractions = _compute_intersections(predicted, crowd).max(axis=1, initial=0) / np.maximum(areas, 1e-12)
    outcomes = np.where(crowd_fractions[:, None] >= _IOU_THRESHOLDS, _IGNORED, _FALSE_POSITIVE)
    unmatched = np.ones((len(_IOU_THRESHOLDS), len(ground_truth)), bool)
    for index in np.flatnonzero(ious.max(axis=1, initial=0) >= _IOU_THRESHOLDS[0]):
        candidate_ious = np.where(unmatched & (ious[index] >= _IOU_THRESHOLDS[:, None]), ious[index], 0)
        matched = candidate_ious.any(axis=1)
        unmatched[matched, candidate_ious.argmax(axis=1)[matched]] = False
        outcomes[index, matched] = _TRUE_POSITIVE
    return outcomes


def _compute_average_precision(images: list[ScoreRecord], weights: np.ndarray) -> np.ndarray:
    """Return one class's average precision, of shape (resample, IoU threshold)."""
    order = np.argsort(-np.concatenate([image["scores"] for image in images]), kind="stable")
    outcomes = np.array([row for image in images for row in image["outcomes"]]).reshape(-1, len(_IOU_THRESHOLDS))[order]
    image_indices = np.repeat(np.arange(len(images)), [len(image["scores"]) for image in images])[order]
    object_counts = weights @ np.array([image["objects"] for image in images], float)
    result = np.full((len(weights), len(_IOU_THRESHOLDS)), np.nan)
    for threshold_index, outcome in enumerate(outcomes.T):
        counted = outcome != _IGNORED
        counted_image_indices, true_positive_indices = (
            image_indices[counted],
            np.flatnonzero(outcome[counted] == _TRUE_POSITIVE),
        )
        for row in np.flatnonzero(object_counts):
            counts = weights[row].take(counted_image_indices)
            true_positives = counts[true_positive_indices].cumsum()
            precision = np.append(true_positives / np.maximum(counts.cumsum()[true_positive_indices], 1), 0)
            envelope = np.maximum.accumulate(precision[::-1])[::-1]
            result[row, threshold_index] = envelope[
                np.searchsorted(true_positives / object_counts[row], _RECALL_THRESHOLDS)
            ].mean()
    return result
