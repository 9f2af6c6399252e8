"""Automatic exposure and white balance, from a thumbnail of the radiance at the sensor."""

import cv2
import numpy as np

from pycontrol.sensors.parameters import CameraParameters

LUMINANCE_WEIGHTS = np.array([0.2126, 0.7152, 0.0722], np.float32)
# The metered luminance that the exposure aims at. At night the exposure time and the gain are at their limits.
_DAY_TARGET, _NIGHT_TARGET = 0.16, 0.035
_MIN_GAIN, _MAX_GAIN = 1 / 16, 12.0
# The meter saturates here, so that the sun or a lamp that enters the image does not make a video flicker.
_MAX_METERED_RADIANCE = 2.5
_HIGHLIGHT_STOPS = 1.6  # the 95th percentile of a scene with ordinary contrast is at least this far above the meter
_MIN_LUMINANCE = 1e-4


def compute_exposure_gain(thumbnail: np.ndarray, parameters: CameraParameters, daylight_fraction: float) -> np.ndarray:
    """float32 (H, W, 1): the exposure of each pixel of `thumbnail`, with local tone mapping."""
    luminance = np.clip(thumbnail @ LUMINANCE_WEIGHTS, _MIN_LUMINANCE, _MAX_METERED_RADIANCE)
    rows, columns = (np.linspace(0, 1, size) for size in luminance.shape)
    weights = np.exp(-(((rows[:, None] - parameters.metering_row) / 0.4) ** 2) - ((columns - 0.5) / 0.55) ** 2)
    # Cameras meter gamma-encoded values, which weights the sky less than a linear mean would.
    metered = float(np.average(np.sqrt(luminance), weights=weights)) ** 2
    target = _NIGHT_TARGET * (_DAY_TARGET / _NIGHT_TARGET) ** daylight_fraction
    stops = np.log2(luminance / np.float32(metered))
    # Cameras also meter the histogram, and expose a scene without highlights, such as fog, above mid grey.
    highlight_stops = float(np.percentile(stops, 95))
    target *= 2 ** (daylight_fraction * min(max(_HIGHLIGHT_STOPS - highlight_stops, 0.0), 1.0))
    gain = min(max(target / metered, _MIN_GAIN), _MAX_GAIN) ** parameters.auto_exposure * 2**parameters.exposure_ev
    local_stops = cv2.GaussianBlur(stops, (0, 0), max(luminance.shape) / 16)
    return (gain * np.exp2(-parameters.local_tone_mapping * local_stops))[..., None]


def compute_white_balance(thumbnail: np.ndarray, parameters: CameraParameters, rng: np.random.Generator) -> np.ndarray:
    """float32 (3,): channel gains that preserve the luminance of grey."""
    mean_color = np.clip(thumbnail, _MIN_LUMINANCE, _MAX_METERED_RADIANCE).mean(axis=(0, 1))
    temperature_error, tint_error = parameters.color_cast * np.clip(rng.standard_normal(2), -2.2, 2.2)
    error_stops = np.array([temperature_error / 2, 0.25 * tint_error, -temperature_error / 2])
    gains = mean_color**-parameters.auto_white_balance * np.exp2(error_stops)
    return (gains / (gains @ LUMINANCE_WEIGHTS)).astype(np.float32)
