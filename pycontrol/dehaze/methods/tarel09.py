"""The atmospheric veil as a local median of whiteness, less its median deviation."""

from dataclasses import replace

import cv2
import numpy as np

from pycontrol.dehaze.filters import resize_plane, subsample_plane
from pycontrol.dehaze.model import DehazeResult

_HAZE_REMOVAL_FRACTION = 0.95
_CONTRAST_GAIN = 1.3
_HALF_CODE = 0.5 / 255


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    result, balanced = _remove_veil(image, airlight)
    return replace(result, image=_apply_tone_mapping(result.image.clip(0, None), balanced))


def remove_haze_plain(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    return _remove_veil(image, airlight)[0]


def _remove_veil(image: np.ndarray, airlight: np.ndarray | None) -> tuple[DehazeResult, np.ndarray]:
    """The restoration, and the white-balanced input."""
    window_size = 2 * (max(image.shape[1:]) // 50) + 1
    white = _estimate_local_white(image, window_size) if airlight is None else airlight[:, None, None]
    balanced = image / white
    whiteness = balanced.min(axis=0).clip(0, 1)
    median = _apply_median_filter(whiteness, window_size)
    veil = _HAZE_REMOVAL_FRACTION * np.minimum(
        median - _apply_median_filter(np.abs(whiteness - median), window_size), whiteness
    ).clip(0, None)
    transmission = 1 - veil
    return DehazeResult((image - white * veil) / transmission, transmission, airlight), balanced


def _estimate_local_white(image: np.ndarray, window_size: int) -> np.ndarray:
    # The paper divides the medians by their mean first, which cancels in the result.
    tint = np.sqrt(np.stack([_apply_median_filter(plane, window_size) for plane in image]) + _HALF_CODE)
    return tint / tint.mean(axis=0)


def _apply_median_filter(plane: np.ndarray, window_size: int) -> np.ndarray:
    """On 8-bit levels, where OpenCV takes constant time. Wide windows are subsampled to at least 17 pixels a side."""
    step = max(1, window_size // 17)
    codes = cv2.medianBlur(cv2.convertScaleAbs(subsample_plane(plane, step), alpha=255), window_size // step | 1)
    return resize_plane(codes / np.float32(255), plane.shape)


def _apply_tone_mapping(restored: np.ndarray, hazy: np.ndarray) -> np.ndarray:
    """Match the log brightness of the bottom third, where haze is thinnest, then compress the highlights."""
    bottom = 2 * restored.shape[1] // 3
    log_hazy, log_restored = (np.log(image[:, bottom:].mean(axis=0) + _HALF_CODE) for image in (hazy, restored))
    # A flat image has no spread to match, and an extreme power would overflow.
    power = min(_CONTRAST_GAIN * (log_hazy.std() + 1e-4) / (log_restored.std() + 1e-4), 4)
    matched = restored**power * np.exp(log_hazy.mean() - power * log_restored.mean())
    peak = matched.max()
    return matched / (1 + (1 - 1 / peak) * matched) if peak > 1e-6 else matched
