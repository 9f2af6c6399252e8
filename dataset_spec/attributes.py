"""Metadata derived from a recipe: BDD100K attributes, regions and data attribution."""

import math
from collections.abc import Iterable

import numpy as np

from dataset_spec.camera import CameraSpec
from dataset_spec.conditions import WeatherSpec
from dataset_spec.medium import ParticipatingMedium, ViewContext
from dataset_spec.places import OSM_CREDIT, OsmCity
from dataset_spec.recipe import SequenceSpec

# The meteorological definition of fog: visibility below this value.
_MAX_FOG_VISIBILITY_M = 1000
_WEATHER_BY_SKY = {"clear": "clear", "cloudy": "partly cloudy", "hazy": "overcast", "overcast": "overcast"}
_SCENE_BY_CITY = {
    "residential": "residential",
    "highway": "highway",
    "countryside": "undefined",
    "mountain": "undefined",
}
# Hours from noon at which the sun is about 7 degrees above the horizon, and 7 below it.
_DAY_OFFSET_H, _DUSK_OFFSET_H = 6.0, 7.25


def get_bdd_attributes(sequence: SequenceSpec, medium: ParticipatingMedium | None) -> dict[str, str]:
    """`medium` is None for the clear image."""
    hours_from_noon = abs(sequence.hour - 12)
    return {
        "weather": _classify_weather(sequence, medium),
        "timeofday": "daytime"
        if hours_from_noon <= _DAY_OFFSET_H
        else "dawn/dusk"
        if hours_from_noon <= _DUSK_OFFSET_H
        else "night",
        "scene": _SCENE_BY_CITY.get(get_city_name(sequence), "city street"),
    }


def get_city_name(sequence: SequenceSpec) -> str:
    return sequence.city if isinstance(sequence.city, str) else "imported"


def get_region_name(sequence: SequenceSpec) -> str:
    """Empty for an imported city that sets no region, because the recipe does not determine it."""
    return sequence.region or ("japan" if isinstance(sequence.city, str) else "")


def compute_fov_deg(camera: CameraSpec) -> float:
    """The horizontal field of view, whichever key sets the focal length."""
    return camera.fov_deg or math.degrees(2 * math.atan(camera.width / 2 / camera.intrinsics[0, 0]))


def get_attribution(sequences: Iterable[SequenceSpec]) -> str:
    """The attribution that the sequences' source data requires, or an empty string."""
    return OSM_CREDIT if any(isinstance(sequence.city, OsmCity) for sequence in sequences) else ""


def is_uniform(weather: WeatherSpec) -> bool:
    """Whether transmission can be computed from a frame's visibility and ray lengths alone."""
    return create_medium(weather).is_homogeneous


def is_constant_uniform_fog(weather: WeatherSpec) -> bool:
    """Whether one extinction coefficient describes it in every frame, as in Foggy Cityscapes."""
    visibility_varies = weather.visibility_range_m or weather.visibility_over_time
    return is_uniform(weather) and not visibility_varies and not weather.has_particles


def create_medium(weather: WeatherSpec, seed: int = 0, time_s: float = 0.0) -> ParticipatingMedium:
    """A medium with a placeholder pose and lighting, for values that depend only on the recipe, such as visibility."""
    return ParticipatingMedium(weather, ViewContext(np.eye(4), np.ones(3), time_s, seed))


def _classify_weather(sequence: SequenceSpec, medium: ParticipatingMedium | None) -> str:
    if medium is not None and medium.settings.has_precipitation:
        return "snowy" if medium.settings.snow_mm_h else "rainy"
    if medium is not None and medium.visibility_m < _MAX_FOG_VISIBILITY_M:
        return "foggy"
    return _WEATHER_BY_SKY[sequence.sky]
