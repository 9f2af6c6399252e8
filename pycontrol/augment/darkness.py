"""Detect night photographs. Weather does not relight an image, so a night preset needs one."""

import numpy as np

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.weather_presets import PRESETS

_SAMPLE_COUNT = 4000
_DUSK_HOUR, _NIGHT_HOUR = 18.5, 20.0
# Upper limits of the ambient level. Lamps distinguish a lit street from an underexposed daylight scene.
_MAX_UNLIT_NIGHT_LEVEL, _MAX_LIT_NIGHT_LEVEL, _MAX_DUSK_LEVEL = 0.25, 0.45, 0.6
_MIN_LAMP_VALUE, _MIN_LAMP_FRACTION = 0.9, 0.001
_MIN_SKY_FRACTION = 0.01


def is_night_image(rgb: np.ndarray, depth: np.ndarray) -> bool:
    ambient_level, has_lamps = _measure_light(rgb, depth)
    return ambient_level <= (_MAX_LIT_NIGHT_LEVEL if has_lamps else _MAX_UNLIT_NIGHT_LEVEL)


def require_matching_light(weather: WeatherSpec, rgb: np.ndarray, depth: np.ndarray) -> None:
    """Raise if `weather` has a preset for dusk or night and the image is too bright for that."""
    preset = PRESETS[weather.preset] if weather.preset else None
    if preset is None or preset.hour is None or preset.hour < _DUSK_HOUR:
        return
    if preset.hour >= _NIGHT_HOUR:
        time_of_day, is_dark_enough = "night", is_night_image(rgb, depth)
    else:
        time_of_day, is_dark_enough = "dusk", _measure_light(rgb, depth)[0] <= _MAX_DUSK_LEVEL
    if not is_dark_enough:
        settings = " and ".join(f"{key}={value}" for key, value in preset.keys.items())
        raise FogtownError(
            f"preset={weather.preset} needs a photograph taken at {time_of_day}, but this one shows daylight; "
            f"give a {time_of_day} photograph, render {time_of_day} with `fogtown generate`, or replace the preset "
            f"with {settings} for the same weather in daylight"
        )


def _measure_light(rgb: np.ndarray, depth: np.ndarray) -> tuple[float, bool]:
    """Return the ambient level, as an sRGB value in 0..1, and whether any part of the image is as bright as a lamp.

    The level is the largest of three quantiles, which lamps are too small to raise: the medians of the image and of
    its sky, and the upper quartile of its top third.
    """
    step = max(int((depth.size / _SAMPLE_COUNT) ** 0.5), 1)
    values, sky = rgb[::step, ::step].max(axis=2) / np.iinfo(rgb.dtype).max, np.isinf(depth[::step, ::step])
    sky_level = np.median(values[sky]) if sky.mean() >= _MIN_SKY_FRACTION else 0
    ambient_level = max(np.median(values), sky_level, np.quantile(values[: len(values) // 3 + 1], 0.75))
    return float(ambient_level), bool(np.mean(values >= _MIN_LAMP_VALUE) >= _MIN_LAMP_FRACTION)
