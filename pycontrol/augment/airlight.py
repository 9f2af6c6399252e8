"""Estimate the airlight for a clear photograph."""

import cv2
import numpy as np

from dataset_spec import srgb
from pycontrol.augment.darkness import is_night_image

_SAMPLE_COUNT = 4000
_MIN_SKY_FRACTION, _BRIGHTEST_FRACTION = 0.01, 0.02
# Fog is white and lit from all sides, so it keeps little of the sky's colour. A clipped sky would give clipped fog.
_SATURATION_SCALE, _MAX_AIRLIGHT = 0.2, 0.75


def estimate_airlight(rgb: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """(3,), linear: from the sky, or where there is none from the brightest patches of the dark channel."""
    step = max(int((depth.size / _SAMPLE_COUNT) ** 0.5), 1)
    samples, selection = rgb[::step, ::step], np.isinf(depth[::step, ::step])
    if selection.mean() < _MIN_SKY_FRACTION:
        dark_channel = cv2.erode(
            np.minimum(np.minimum(samples[..., 0], samples[..., 1]), samples[..., 2]), np.ones((3, 3))
        )
        # At night the brightest patches are lamps, so average the whole image.
        fraction = 1 if is_night_image(rgb, depth) else _BRIGHTEST_FRACTION
        selection = dark_channel >= np.sort(dark_channel, axis=None)[int((1 - fraction) * dark_channel.size)]
    colour = srgb.decode(samples[selection].mean(axis=0) / np.iinfo(rgb.dtype).max)
    colour += (1 - _SATURATION_SCALE) * (colour.mean() - colour)
    return colour * (_MAX_AIRLIGHT / max(colour.max(), _MAX_AIRLIGHT))
