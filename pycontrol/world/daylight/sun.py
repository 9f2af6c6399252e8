"""The sun's position, by region and season."""

import math

import numpy as np

from dataset_spec.scenery import RegionName, SeasonName

_LATITUDES_DEG: dict[RegionName, float] = {"japan": 35.7, "europe": 50.0, "usa": 39.0}
# Early April, mid August, late October and mid January.
_DECLINATIONS_DEG: dict[SeasonName, float] = {"spring": 5.0, "summer": 13.0, "autumn": -12.0, "winter": -21.0}
# Sunset, and the ends of civil and nautical twilight.
_TWILIGHT_ELEVATIONS_DEG = (0.0, -6.0, -12.0)


def compute_sun_direction(hour: float, region: RegionName = "japan", season: SeasonName = "summer") -> np.ndarray:
    """The unit vector towards the sun.

    `hour` is local solar time in a Japanese summer. Elsewhere it is rescaled so that sunrise, sunset and twilight fall
    at the same values, and so an `hour` that means day, dusk or night does so in every region and season.
    """
    latitude, declination = math.radians(_LATITUDES_DEG[region]), math.radians(_DECLINATIONS_DEG[season])
    nominal_angle = math.radians(15 * (hour - 12))
    knots = _compute_twilight_hour_angles("japan", "summer"), _compute_twilight_hour_angles(region, season)
    hour_angle = math.copysign(np.interp(abs(nominal_angle), *knots), nominal_angle)
    meridian_component = math.cos(declination) * math.cos(hour_angle)
    return np.array(
        [
            -math.cos(declination) * math.sin(hour_angle),
            math.cos(latitude) * math.sin(declination) - math.sin(latitude) * meridian_component,
            math.sin(latitude) * math.sin(declination) + math.cos(latitude) * meridian_component,
        ]
    )


def _compute_twilight_hour_angles(region: RegionName, season: SeasonName) -> list[float]:
    """The hour angles of noon, each twilight elevation, and midnight."""
    latitude, declination = np.radians([_LATITUDES_DEG[region], _DECLINATIONS_DEG[season]])
    offsets = np.sin(np.radians(_TWILIGHT_ELEVATIONS_DEG)) - np.sin(latitude) * np.sin(declination)
    return [0.0, *np.arccos(offsets / (np.cos(latitude) * np.cos(declination))), math.pi]
