"""Semantic segmentation, scored with Cityscapes' metrics."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dataset_spec.classes import COLOURS, TRAIN_IDS, Label
from pycontrol.benchmark.sources.cases import Sample, Source
from pycontrol.benchmark.tasks.masks import MASK_SUFFIXES, OBSCURED_PIXELS_PROTOCOL, read_mask
from pycontrol.benchmark.tasks.task import (
    InvalidPredictionError,
    Metric,
    ScoreRecord,
    Task,
    compute_nanmean,
    validate_array,
)

_CLASSES = [label for label in Label if label in TRAIN_IDS]
_IGNORE_ID = 255
_MAX_LABEL_ID, _MAX_TRAIN_ID = max(TRAIN_IDS), max(TRAIN_IDS.values())


@dataclass(frozen=True)
class SemanticTask(Task):
    train_ids: bool = False

    name = label = "semantic"
    title = "Semantic segmentation"
    metrics = (
        Metric("miou", "mIoU", "highest", 3),
        Metric("accuracy", "Pixel accuracy", "highest", 3),
        *(
            Metric(f"iou_{scored_class.name.lower()}", f"IoU, {scored_class.caption}", "highest", 3, detail=True)
            for scored_class in _CLASSES
        ),
    )
    suffixes = MASK_SUFFIXES

    def describe_protocol(self, source: Source) -> list[str]:
        return [
            f"Predictions hold Cityscapes' {'train' if self.train_ids else 'label'} ids. Pixels are pooled over the "
            "images, and those of classes that Cityscapes does not score are left out.",
            OBSCURED_PIXELS_PROTOCOL,
            "mIoU is the mean over the scored classes that occur in the truth or the predictions.",
        ]

    def read_prediction(self, path: Path) -> np.ndarray:
        return read_mask(path)

    def validate_prediction(self, prediction: Any, sample: Sample) -> np.ndarray:
        """Return the prediction as label ids."""
        ids = validate_array(prediction, sample.labels.semantic.shape)
        if ids.min() < 0 or ids.max() > _IGNORE_ID or (ids.dtype.kind == "f" and (ids % 1).any()):
            raise InvalidPredictionError(f"must hold integer class ids from 0 to {_IGNORE_ID}")
        ids = ids.astype(np.uint8)
        counts = np.bincount(ids.ravel(), minlength=_IGNORE_ID)[:_IGNORE_ID]
        present_ids = np.flatnonzero(counts)
        max_id = present_ids.max(initial=0)
        if max_id > (_MAX_TRAIN_ID if self.train_ids else _MAX_LABEL_ID):
            raise InvalidPredictionError(
                f"holds {max_id}, which is no Cityscapes {'train' if self.train_ids else 'label'} id"
            )
        if self.train_ids:
            label_ids = np.zeros(256, np.uint8)
            label_ids[list(TRAIN_IDS.values())] = list(TRAIN_IDS)
            return label_ids[ids]
        # Train ids 0, 1 and 2 are road, sidewalk and building. Label ids 0, 1 and 2 are void classes.
        if max_id <= _MAX_TRAIN_ID and counts[1:3].any() and counts[:3].sum() > ids.size / 5:
            raise InvalidPredictionError("seems to hold train ids; add --train-ids, or convert it to label ids")
        return ids

    def create_scorer(self, sample: Sample) -> Callable[[np.ndarray], ScoreRecord]:
        true_ids = np.where(sample.find_obscured_pixels(), Label.UNLABELED.value, sample.labels.semantic)
        row_offsets = true_ids.astype(np.intp) * 256

        def score_prediction(ids: np.ndarray) -> ScoreRecord:
            confusion = np.bincount((row_offsets + ids).ravel(), minlength=256**2).reshape(256, 256)[_CLASSES]
            true_counts, predicted = confusion.sum(axis=1), confusion[:, _CLASSES]
            intersections, unions = predicted.diagonal(), true_counts + predicted.sum(axis=0) - predicted.diagonal()
            ratios = {"accuracy": (int(intersections.sum()), int(true_counts.sum()))}
            for scored_class, intersection, union in zip(
                _CLASSES, intersections.tolist(), unions.tolist(), strict=True
            ):
                ratios[f"iou_{scored_class.name.lower()}"] = (intersection, union)
            return {"ratios": ratios}

        return score_prediction

    def aggregate_records(self, records: Sequence[ScoreRecord], weights: np.ndarray) -> dict[str, np.ndarray]:
        scores = super().aggregate_records(records, weights)
        by_class = np.column_stack([values for key, values in scores.items() if key.startswith("iou_")])
        return scores | {"miou": compute_nanmean(by_class)}

    def visualize_prediction(self, sample: Sample, prediction: np.ndarray | None) -> np.ndarray:
        palette = np.zeros((256, 3), np.uint8)
        palette[list(COLOURS)] = list(COLOURS.values())
        return palette[sample.labels.semantic if prediction is None else prediction]
