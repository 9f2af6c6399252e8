"""Derive a sequence's default sky, hour and surface from its weather conditions."""

from collections.abc import Mapping
from typing import Any

from dataset_spec.conditions import WeatherSpec
from dataset_spec.weather_presets import PRESETS

# The hours between which it is too bright for a night preset, and for a dusk preset. The first includes twilight.
_BRIGHT_HOUR_RANGES = (4.9, 19.1), (5.5, 18.5)


def infer_scenery(conditions: Mapping[str, WeatherSpec], explicit_keys: set[str]) -> dict[str, Any]:
    """Return values for those of `sky`, `hour` and `surface` that are not in `explicit_keys`."""
    presets = [PRESETS[weather.preset] for weather in conditions.values() if weather.preset]
    precipitating_conditions = [
        weather for weather in conditions.values() if weather.has_precipitation and not weather.allow_dry
    ]
    defaults: dict[str, Any] = {}
    if skies := {preset.sky for preset in presets if preset.sky} | {"overcast" for _ in precipitating_conditions}:
        defaults["sky"] = "overcast" if "overcast" in skies else min(skies)
    if precipitating_conditions:
        # Snow may melt on a wet street, but rain on snow would leave no snow.
        defaults["surface"] = "wet" if any(weather.rain_mm_h for weather in precipitating_conditions) else "snow"
    hours = sorted({preset.hour for preset in presets if preset.hour is not None})
    if len(hours) > 1 and "hour" not in explicit_keys:
        raise ValueError(
            f"the conditions' presets ask for the hours {hours[0]:g} and {hours[1]:g}; "
            "set hour, or give each a sequence of its own"
        )
    if hours:
        defaults["hour"] = hours[0]
    return {key: value for key, value in defaults.items() if key not in explicit_keys}


def require_compatible_surface(name: str, weather: WeatherSpec, surface: str) -> None:
    if weather.has_precipitation and surface == "dry" and not weather.allow_dry:
        kind, required_surface = ("rain", "wet") if weather.rain_mm_h else ("snow", "snow")
        raise ValueError(
            f"the {kind} of '{name}' would fall on a dry street; render with surface: {required_surface}, "
            "or give the condition allow_dry: true to add it anyway"
        )


def require_compatible_hour(name: str, weather: WeatherSpec, hour: float) -> None:
    """Raise `ValueError` for a dusk or night preset on a view that is rendered in brighter light."""
    preset_hour = PRESETS[weather.preset].hour if weather.preset else None
    if preset_hour is not None and any(
        start < hour < end and not start < preset_hour < end for start, end in _BRIGHT_HOUR_RANGES
    ):
        raise ValueError(
            f"'{name}' has the preset {weather.preset}, but the hour is {hour:g}, and darkness must be rendered; "
            f"generate a sequence with hour: {preset_hour:g} (in a draw, give that item of weather its own hour), "
            "or use a daytime preset"
        )
