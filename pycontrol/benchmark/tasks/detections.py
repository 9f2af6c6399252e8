"""Parse and validate a detector's output."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pydantic_core
from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, TypeAdapter, ValidationError

from dataset_spec.classes import THINGS
from dataset_spec.errors import FogtownError
from dataset_spec.model import decode_text, read_bytes_limited
from pycontrol.benchmark.tasks.task import InvalidPredictionError

_MAX_JSON_BYTES = 2**30
_LABELS = {key: label for label in THINGS for key in (label.caption, str(label.value))}
_BoxCoordinates = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


class Detections(NamedTuple):
    labels: np.ndarray
    boxes: np.ndarray  # (N, 4): x0, y0, x1, y1
    scores: np.ndarray


class _DetectionEntry(BaseModel):
    label: int | str = Field(validation_alias=AliasChoices("label", "category_id"))
    score: FiniteFloat
    box: _BoxCoordinates | None = None
    bbox: _BoxCoordinates | None = None  # COCO's x, y, width and height


_ENTRIES_ADAPTER = TypeAdapter(list[_DetectionEntry])


def read_json(path: Path) -> Any:
    text = decode_text(read_bytes_limited(path, _MAX_JSON_BYTES), str(path))
    try:
        return pydantic_core.from_json(text)
    except ValueError as error:
        raise FogtownError(f"{path} is not JSON: {error}") from None


def parse_detections(prediction: Any) -> Detections:
    try:
        entries = _ENTRIES_ADAPTER.validate_python(prediction)
    except ValidationError as error:
        first_error = error.errors()[0]
        location = ".".join(map(str, first_error["loc"])) or "the top"
        raise InvalidPredictionError(
            f"must be a list of {{label, box, score}}; at {location}: {first_error['msg']}"
        ) from None
    labels, boxes = [], []
    for entry in entries:
        label = _LABELS.get(str(entry.label).strip().lower())
        if label is None:
            valid_labels = ", ".join(f"{thing_class.caption} ({thing_class.value})" for thing_class in THINGS)
            raise InvalidPredictionError(f"has the label '{entry.label}'; use {valid_labels}")
        box = entry.box or (entry.bbox and (*entry.bbox[:2], *np.add(entry.bbox[:2], entry.bbox[2:])))
        if box is None or box[2] < box[0] or box[3] < box[1]:
            raise InvalidPredictionError("needs each box as box: [x0, y0, x1, y1], or as bbox: [x, y, width, height]")
        labels.append(label)
        boxes.append(box)
    scores = np.array([entry.score for entry in entries], float)
    return Detections(np.array(labels, int), np.array(boxes, float).reshape(-1, 4), scores)
