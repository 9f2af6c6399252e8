"""Fusion of a white-balanced and a contrast-stretched copy. There is no physical model, so the airlight is unused."""

import cv2
import numpy as np

from pycontrol.dehaze.colour import compute_luma, compute_value_and_saturation
from pycontrol.dehaze.model import DehazeResult

_PYRAMID_LEVELS = 5
_CONTRAST_GAIN = 2.5
_SATURATION_SIGMA = 0.3


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    means = image.mean(axis=(1, 2), keepdims=True) + 1e-6
    balanced = (image * (means.mean() / means)).clip(0, 1)
    stretched = (_CONTRAST_GAIN * (image - compute_luma(means))).clip(0, 1)
    balanced_weight, stretched_weight = _compute_weight_map(balanced) + 1e-12, _compute_weight_map(stretched) + 1e-12
    weight_pyramid = [balanced_weight / (balanced_weight + stretched_weight)]
    while len(weight_pyramid) < _PYRAMID_LEVELS:
        weight_pyramid.append(cv2.pyrDown(weight_pyramid[-1]))
    # The two weights sum to one and pyramids are linear, so one pyramid of the difference is enough.
    return DehazeResult(
        stretched + np.stack([_weight_laplacian_pyramid(plane, weight_pyramid) for plane in balanced - stretched])
    )


def _compute_weight_map(image: np.ndarray) -> np.ndarray:
    brightness = image.mean(axis=0)
    luminance = np.sqrt(np.square(image - brightness).mean(axis=0))
    chromatic = np.exp(np.square(compute_value_and_saturation(image)[1] - 1) / (-2 * _SATURATION_SIGMA**2))
    saliency = np.abs(cv2.GaussianBlur(brightness, (5, 5), 0) - brightness.mean())
    return luminance * chromatic * saliency


def _weight_laplacian_pyramid(plane: np.ndarray, weight_pyramid: list[np.ndarray]) -> np.ndarray:
    """Weigh each level of the plane's Laplacian pyramid, and collapse it."""
    if len(weight_pyramid) == 1:
        return plane * weight_pyramid[0]
    coarse, size = cv2.pyrDown(plane), plane.shape[::-1]
    detail = plane - cv2.pyrUp(coarse, dstsize=size)
    return detail * weight_pyramid[0] + cv2.pyrUp(_weight_laplacian_pyramid(coarse, weight_pyramid[1:]), dstsize=size)
