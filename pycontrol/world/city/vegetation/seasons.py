"""The state of foliage and the colour of ground cover in each season."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import RGB, Material

_SPRING_GAIN, _WINTER_GAIN = np.array([1.75, 1.5, 1.05]), np.array([0.9, 0.78, 0.85])
_LUSH_GRASS_GAIN, _DORMANT_GRASS_GAIN = np.array([0.8, 1.05, 0.62]), np.array([1.6, 1.0, 1.5])
# The range of the dormant fraction of a lawn. European lawns stay green in winter, and Japanese zoysia turns brown.
_DORMANCY: dict[SeasonName, dict[RegionName, tuple[float, float]]] = {
    "spring": {"japan": (0.0, 0.4), "europe": (0.0, 0.1), "usa": (0.0, 0.3)},
    "summer": {"japan": (0.0, 0.3), "europe": (0.0, 0.55), "usa": (0.0, 0.7)},
    "autumn": {"japan": (0.3, 0.7), "europe": (0.1, 0.4), "usa": (0.2, 0.7)},
    "winter": {"japan": (0.8, 1.0), "europe": (0.1, 0.55), "usa": (0.55, 1.0)},
}
_FOREST_GAINS: dict[SeasonName, RGB] = {
    "spring": (1.2, 1.15, 0.9),
    "summer": (1.0, 1.0, 1.0),
    "autumn": (1.8, 1.0, 0.75),
    "winter": (1.35, 0.78, 1.1),
}


class FoliageState(NamedTuple):
    density: float  # the fraction of the summer's leaf area; 0 is bare
    color: np.ndarray
    accent_color: np.ndarray  # of blossom, new shoots or leaves that have turned
    accent_fraction: float


def sample_foliage_state(
    rng: np.random.Generator,
    season: SeasonName,
    leaf_color: RGB,
    autumn_color: RGB | None = None,
    blossom_color: RGB | None = None,
) -> FoliageState:
    """Sample one plant's foliage from its summer `leaf_color`. A plant without an `autumn_color` is evergreen."""
    green, progress = np.array(leaf_color), rng.random()
    if season == "spring" and blossom_color:
        density = 0.75 if autumn_color else 1.0
        return FoliageState(density, green * _SPRING_GAIN, np.array(blossom_color), 0.55 + 0.45 * progress)
    if season == "summer" or autumn_color is None:
        color = green * _WINTER_GAIN if season == "winter" else green
        return FoliageState(1.0, color, color * _SPRING_GAIN, 0.3 if season == "spring" else 0.12 * progress)
    if season == "spring":
        return FoliageState(0.45 + 0.55 * progress, green * (1 + _SPRING_GAIN) / 2, green * _SPRING_GAIN, 0.7)
    turned = np.array(autumn_color) * np.exp(rng.normal(0, 0.12, 3))
    if season == "autumn":
        return FoliageState(1 - 0.55 * progress**2, green * (1.35, 1.05, 0.9), turned, 0.2 + 0.8 * progress)
    return FoliageState(0.0, turned, turned, 0.0)


def tint_ground_cover(material: Material, region: RegionName, season: SeasonName, seed: int) -> Material:
    """Give the colour of `season` to a material with "grass" or "forest" in its name. Others are unchanged."""
    if "grass" in material.name:
        dormancy = np.random.default_rng([seed, 0x1A3]).uniform(*_DORMANCY[season][region])
        gain = _LUSH_GRASS_GAIN + dormancy * (_DORMANT_GRASS_GAIN - _LUSH_GRASS_GAIN)
    elif "forest" in material.name:
        gain = np.array(_FOREST_GAINS[season])
    else:
        return material
    red, green, blue = (gain * material.color).tolist()
    return replace(material, color=(red, green, blue))
