"""Optical flow to the next frame."""

import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import cv2
import numpy as np

from dataset_spec.encodings import decode_flo
from dataset_spec.errors import FogtownError
from dataset_spec.model import read_bytes_limited
from pycontrol.benchmark.sources.cases import Sample, Source
from pycontrol.benchmark.tasks.task import DistanceBands, Metric, ScoreRecord, Task, read_npy, validate_array
from pycontrol.util.image_files import MAX_IMAGE_BYTES, read_rgb_image

_MIN_DIS_SIZE_PX = 64


@dataclass(frozen=True)
class FlowTask(Task):
    name = label = "flow"
    title = "Optical flow"
    metrics = (
        Metric("epe", "EPE (px)", "lowest", 2),
        Metric("f1_all", "F1-all (%)", "lowest", 1),
        Metric("epe_occluded", "EPE with occlusions", "lowest", 2),
        Metric("f1_all_occluded", "F1-all with occlusions", "lowest", 1),
    )
    suffixes = (".flo", ".png", ".npy")
    built_in_methods: ClassVar[Mapping[str, str]] = {"dis": "OpenCV's dense inverse search, with its medium preset"}
    default_methods = ("dis",)

    def describe_protocol(self, source: Source) -> list[str]:
        return [
            "Flow is from each frame to the next in the same condition, so a sequence's last frame is left out.",
            "EPE is the mean end-point error. F1-all is the share of pixels whose error is over both 3 px and 5% of "
            "the true flow.",
            "Both pool the pixels of all images that are not sky and are still visible in the next frame. "
            "'With occlusions' adds those that become hidden or leave the image.",
        ]

    def load_inputs(self, sample: Sample) -> tuple[np.ndarray, ...]:
        assert sample.load_next_image is not None
        return sample.load_image(), sample.load_next_image()

    def bind_built_in_method(self, method: str, sample: Sample) -> Callable[[], Any]:
        return partial(_estimate_dis_flow, *self.load_inputs(sample))

    def read_prediction(self, path: Path) -> np.ndarray:
        if path.suffix.lower() == ".npy":
            return read_npy(path)
        if path.suffix.lower() == ".png":
            codes = read_rgb_image(path)
            if codes.dtype != np.uint16:
                raise FogtownError(f"{path} has 8 bits a channel; flow in a PNG must be in KITTI's 16-bit encoding")
            return (codes[..., :2] - np.float32(2**15)) / 64
        content = read_bytes_limited(path, MAX_IMAGE_BYTES)
        try:
            return decode_flo(content)
        except ValueError, struct.error:
            raise FogtownError(f"{path} is truncated, or is not in Middlebury's .flo format") from None

    def validate_prediction(self, prediction: Any, sample: Sample) -> np.ndarray:
        shape = sample.labels.flow.shape
        flow = validate_array(prediction, shape, (2, *shape[:2]))
        return np.ascontiguousarray(flow if flow.shape == shape else np.moveaxis(flow, 0, -1), np.float32)

    def create_scorer(self, sample: Sample) -> Callable[[np.ndarray], ScoreRecord]:
        truth, visible = sample.labels.flow, sample.labels.flow_valid
        _, non_sky, distance, *_ = sample.load_ground_truth()
        magnitude = _compute_magnitude(truth)
        # A point that passes behind the camera has no flow, which is stored as an invalid zero.
        groups = {
            "": DistanceBands(non_sky & visible, distance),
            "_occluded": DistanceBands(non_sky & (visible | (magnitude > 0)), None),
        }

        def score_prediction(flow: np.ndarray) -> ScoreRecord:
            ratios: ScoreRecord = {}
            error = _compute_magnitude(flow - truth)
            outlier_percent = (error > np.maximum(3, 0.05 * magnitude)) * np.float32(100)
            for suffix, bands in groups.items():
                ratios |= bands.compute_ratios(f"epe{suffix}", error) | bands.compute_ratios(
                    f"f1_all{suffix}", outlier_percent
                )
            return {"ratios": ratios}

        return score_prediction

    def visualize_prediction(self, sample: Sample, prediction: np.ndarray | None) -> np.ndarray:
        """Hue is direction, and saturation is magnitude."""
        flow = sample.labels.flow if prediction is None else prediction
        saturation_magnitude = max(float(np.quantile(_compute_magnitude(sample.labels.flow[::4, ::4]), 0.9)), 1.0)
        magnitude, hue = cv2.cartToPolar(flow[..., 0], flow[..., 1], angleInDegrees=True)
        colours = cv2.merge([hue, np.sqrt(magnitude / saturation_magnitude).clip(0, 1), np.ones_like(hue)])
        return cv2.convertScaleAbs(cv2.cvtColor(colours, cv2.COLOR_HSV2RGB), alpha=255)


def _compute_magnitude(flow: np.ndarray) -> np.ndarray:
    return np.hypot(flow[..., 0], flow[..., 1])


def _estimate_dis_flow(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    height, width = first.shape[:2]
    # OpenCV raises or crashes on images that are too small for its pyramid.
    padding = [(0, max(0, _MIN_DIS_SIZE_PX - side)) for side in (height, width)]
    first_grey, second_grey = (
        np.pad(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), padding, "edge") for image in (first, second)
    )
    estimator: Any = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return estimator.calc(first_grey, second_grey, None)[:height, :width]
