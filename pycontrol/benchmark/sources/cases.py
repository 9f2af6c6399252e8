"""The interface between the benchmark and each kind of dataset."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from dataset_spec.condition_summary import ConditionSummary, summarise_conditions
from dataset_spec.errors import FogtownError
from dataset_spec.frame import Frame
from dataset_spec.labelling import DEFAULT_RULE
from dataset_spec.reader import Dataset
from pycontrol.util.image_files import read_rgb_image


class GroundTruth(NamedTuple):
    """What a hazy image is scored against."""

    clear: np.ndarray  # uint8 (H, W, 3)
    evaluation_mask: np.ndarray  # bool (H, W)
    distance: np.ndarray | None = None
    transmission: np.ndarray | None = None
    airlight: np.ndarray | None = None  # encoded as the images are


class Sample(NamedTuple):
    """A case's data, loaded lazily and cached."""

    load_image: Callable[[], np.ndarray]
    load_ground_truth: Callable[[], GroundTruth]
    frame: Frame | None = None
    load_next_image: Callable[[], np.ndarray] | None = None
    weather: str | None = None  # the condition of `frame`; None for its clear image

    @property
    def labels(self) -> Frame:
        assert self.frame is not None
        return self.frame

    def find_obscured_pixels(self) -> np.ndarray:
        return DEFAULT_RULE.find_obscured_pixels(self.labels, self.weather)


class Case(NamedTuple):
    """One frame in one condition. It holds no pixels, so that all cases of a dataset fit in memory."""

    scene: str
    sequence: str  # frames of one sequence are not independent
    condition: str
    result_names: tuple[str, ...]  # accepted paths in a results directory, without the suffix
    files: tuple[Path, ...]  # that its score depends on
    load_sample: Callable[[], Sample]
    is_clear: bool = False
    coco_id: int | None = None  # in a COCO release of the dataset


class Source(NamedTuple):
    kind: str
    mask_description: str  # which pixels dehazing scores, for the protocol
    frames: Sequence[int]
    list_cases: Callable[[int], list[Case]]  # takes an element of `frames`
    dataset: Dataset | None = None  # None for other layouts

    def summarise_conditions(self, cases: Sequence[Case]) -> Mapping[str, ConditionSummary]:
        """Describe the conditions of `cases`, over their sequences. Only a fogtown dataset records them."""
        if self.dataset is None:
            return {}
        sequence_names, conditions = ({getattr(case, field) for case in cases} for field in ("sequence", "condition"))
        sequences = (sequence for sequence in self.dataset.sequences if sequence.name in sequence_names)
        summaries = summarise_conditions(self.dataset, sequences)
        return {name: summary for name, summary in summaries.items() if name in conditions}


def convert_to_uint8(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=1 / 257) if image.dtype == np.uint16 else image


def read_image(path: Path) -> np.ndarray:
    return convert_to_uint8(read_rgb_image(path))


def require_same_size(array: np.ndarray, hazy_image: np.ndarray, path: Path) -> np.ndarray:
    """Return `array`, which was read from `path`, or raise if its size differs from that of `hazy_image`."""
    if array.shape[:2] != hazy_image.shape[:2]:
        sizes = [f"{image.shape[1]}x{image.shape[0]}" for image in (array, hazy_image)]
        raise FogtownError(f"{path} is {sizes[0]}, but its hazy image is {sizes[1]}")
    return array
