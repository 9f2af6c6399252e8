"""Labelled image sets, reduced to the eleven classes that most road datasets share."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from dataset_spec import open_dataset
from dataset_spec.classes import Label
from dataset_spec.layout import MANIFEST

CLASS_LABELS = {
    "sky": (Label.SKY,),
    "building": (Label.BUILDING, Label.WALL, Label.BRIDGE),
    "pole": (Label.POLE,),
    "road": (Label.ROAD,),
    "sidewalk": (Label.SIDEWALK,),
    "vegetation": (Label.VEGETATION, Label.TERRAIN),
    "sign": (Label.TRAFFIC_SIGN, Label.TRAFFIC_LIGHT),
    "fence": (Label.FENCE,),
    "vehicle": (Label.CAR, Label.TRUCK, Label.BUS),
    "person": (Label.PERSON,),
    "cyclist": (Label.RIDER, Label.MOTORCYCLE, Label.BICYCLE),
}
IGNORED = 255
_CLASS_FROM_LABEL = np.array(
    [
        next((index for index, labels in enumerate(CLASS_LABELS.values()) if label in labels), IGNORED)
        for label in range(256)
    ],
    np.uint8,
)
_CITYSCAPES_SIZE = 720, 360


class Sample(NamedTuple):
    image: np.ndarray  # uint8 (H, W, 3)
    classes: np.ndarray  # uint8 (H, W): indices into `CLASS_LABELS`, or `IGNORED`


def read_samples(directory: Path) -> list[Sample]:
    if (directory / MANIFEST).exists():
        return _read_fogtown(directory)
    samples = _read_cityscapes(directory) if (directory / "gtFine").is_dir() else _read_pairs(directory)
    if not samples:
        raise SystemExit(f"{directory} is neither a fogtown dataset nor Cityscapes, and has no NAME.jpg with NAME.png")
    return samples


def _read_fogtown(directory: Path) -> list[Sample]:
    """Every second frame is taken in its first condition, and the others clear."""
    samples = []
    for index, frame in enumerate(open_dataset(directory)):
        conditions = list(frame.weather.values()) if index % 2 else []
        samples.append(Sample(conditions[0].image if conditions else frame.rgb, _CLASS_FROM_LABEL[frame.semantic]))
    return samples


def _read_cityscapes(directory: Path) -> list[Sample]:
    samples = []
    for path in sorted(directory.glob("leftImg8bit/val/*/*.png")):
        label_path = directory / "gtFine/val" / path.parent.name / path.name.replace("leftImg8bit", "gtFine_labelIds")
        labels = np.asarray(Image.open(label_path).resize(_CITYSCAPES_SIZE, Image.Resampling.NEAREST))
        samples.append(Sample(np.asarray(Image.open(path).resize(_CITYSCAPES_SIZE)), _CLASS_FROM_LABEL[labels]))
    return samples


def _read_pairs(directory: Path) -> list[Sample]:
    samples = []
    for path in sorted(directory.glob("*.jpg")):
        classes = np.array(Image.open(path.with_suffix(".png")))
        classes[classes >= len(CLASS_LABELS)] = IGNORED
        samples.append(Sample(np.asarray(Image.open(path).convert("RGB")), classes))
    return samples
