"""Filters along time, the first axis. Each has a finite window, so a longer run does not change earlier values."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from pycontrol.world.timing import STEP_S


def smooth_over_time(values: np.ndarray, sigma_s: float, step_s: float = STEP_S) -> np.ndarray:
    """A Gaussian filter, truncated at three times `sigma_s`."""
    return gaussian_filter1d(values, sigma_s / step_s, axis=0, mode="nearest", truncate=3)


def wrap_angle(angle: np.ndarray) -> np.ndarray:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def vector_to_heading(vectors: np.ndarray) -> np.ndarray:
    return np.arctan2(vectors[..., 1], vectors[..., 0])
