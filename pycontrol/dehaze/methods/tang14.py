"""A random forest that regresses a patch's transmission from sorted haze-relevant features."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dataset_spec import srgb
from pycontrol.dehaze.colour import compute_luma, compute_value_and_saturation, convert_linear_to_lab
from pycontrol.dehaze.filters import (
    apply_box_filter,
    apply_guided_filter,
    apply_max_filter,
    apply_min_filter,
    downscale_image,
)
from pycontrol.dehaze.model import (
    DehazeResult,
    compute_dark_channel,
    estimate_median_airlight,
    normalise_by_airlight,
    recover_radiance,
)
from pycontrol.dehaze.weights import load_weights
from pycontrol.jit import kernel

SHORT_SIDE = 360  # of the training frames
PATCH_SIZE = 5
_SCALES = (1, 4, 7, 10)
_STRIDE = 4


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    return recover_radiance(image, *estimate_haze(image, airlight))


def estimate_haze(image: np.ndarray, airlight: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the airlight and the transmission."""
    if airlight is None:
        airlight = estimate_median_airlight(image, compute_dark_channel(image))
    maps = np.pad(
        compute_feature_maps(normalise_by_airlight(downscale_image(image, SHORT_SIDE), airlight)),
        ((0, 0), (2, 2), (2, 2)),
        mode="edge",
    )
    patches = sliding_window_view(maps, (PATCH_SIZE, PATCH_SIZE), axis=(1, 2))[:, ::_STRIDE, ::_STRIDE]
    initial_transmission = predict_transmission(load_weights("tang14"), sort_patch_features(patches)).reshape(
        patches.shape[1:3]
    )
    radius = max(4, round(20 * min(image.shape[1:]) / SHORT_SIDE))
    return airlight, apply_guided_filter(compute_luma(image), initial_transmission, radius, epsilon=1e-3).clip(0.1, 1)


def compute_feature_maps(image: np.ndarray) -> np.ndarray:
    """(13, H, W), of I/A: dark channel, contrast and saturation at four scales, and hue disparity."""
    image = image.clip(0, 1)
    min_channel, saturation = image.min(axis=0), compute_value_and_saturation(image)[1]
    variance = sum(apply_box_filter(plane**2, 5) - plane * (2 * apply_box_filter(plane, 5) - plane) for plane in image)
    contrast = np.sqrt(np.maximum(variance, 0) / 3)
    maps = [apply_min_filter(min_channel, window_size) for window_size in _SCALES]
    maps += [apply_max_filter(plane, window_size) for plane in (contrast, saturation) for window_size in _SCALES]
    disparity = np.abs(_compute_hue(np.maximum(image, 1 - image)) - _compute_hue(image))
    return np.stack([*maps, cv2.medianBlur(disparity, 5)])


def sort_patch_features(patches: np.ndarray) -> np.ndarray:
    """(N, 325) from patches (13, ..., 5, 5). Sorting discards the spatial layout and keeps the statistics."""
    features = np.moveaxis(patches, 0, -3).copy().reshape(-1, len(patches), PATCH_SIZE**2)
    features.sort(axis=-1)
    return features.reshape(len(features), -1)


def predict_transmission(forest: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    total = np.zeros(len(features), np.float32)
    _accumulate_tree_outputs(forest["roots"], forest["feature"], forest["value"], forest["right"], features, total)
    return total / len(forest["roots"])


def _compute_hue(image: np.ndarray) -> np.ndarray:
    """The CIE LCh hue angle, as a fraction of a full turn."""
    _, a, b = convert_linear_to_lab(srgb.decode(image))
    return np.arctan2(-b, -a) / (2 * np.pi) + 0.5


@kernel
def _accumulate_tree_outputs(
    roots: np.ndarray, feature: np.ndarray, value: np.ndarray, right: np.ndarray, samples: np.ndarray, total: np.ndarray
) -> None:
    """Nodes are in depth-first order. `right` is the offset of the right child, or 0 at a leaf with its `value`."""
    for sample in range(len(samples)):
        for root in roots:
            node = np.int64(root)
            while right[node]:
                node += 1 if samples[sample, feature[node]] <= value[node] else right[node]
            total[sample] += value[node]
