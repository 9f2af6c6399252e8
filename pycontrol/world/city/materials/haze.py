"""Aerial perspective. Engines do not scatter light in clear air, so distant materials emit a fraction of airlight."""

from dataclasses import replace

import numpy as np

from pycontrol.scene.model import Daylight, Lamp, Material
from pycontrol.world.city.materials.texture_set import cache_per_texture_set

# By material name prefix: the band's minimum distance in metres, and the fraction of airlight in its colour.
_DISTANCE_BANDS = {
    "beyond": (450.0, 0.1),
    "far": (900.0, 0.2),
    "farther": (1800.0, 0.3),
    "remote": (4000.0, 0.45),
    "farthest": (6500.0, 0.6),
}
_UNIFORM_MAP = np.full((1, 1, 3), 255, np.uint8)
_HAZE_TINT = (0.7, 0.86, 1.06)


def assign_distance_band(material: Material, distance: float) -> Material:
    """Prefix the name of `material` with the band for `distance` from the town, if there is one."""
    bands = [band for band, (start, _) in _DISTANCE_BANDS.items() if distance >= start]
    return _get_band_material(material, bands[-1]) if bands else material


@cache_per_texture_set
def _get_band_material(material: Material, band: str) -> Material:
    return replace(material, name=f"{band}: {material.name}")


def is_distant(material: Material) -> bool:
    return _get_distance_band(material) is not None


def _get_distance_band(material: Material) -> tuple[float, float] | None:
    return _DISTANCE_BANDS.get(material.name.partition(": ")[0])


def apply_haze(material: Material, daylight: Daylight) -> Material:
    """Blend a distant material with the airlight. At night, emissive materials keep their own emission instead."""
    band = _get_distance_band(material)
    if band is None or (daylight.dark and any(material.emission_nits)):
        return material
    airlight_fraction = band[1]
    red, green, blue = (airlight_fraction * daylight.airlight * _HAZE_TINT / daylight.exposure).tolist()
    color = (
        (1 - airlight_fraction) * material.color[0],
        (1 - airlight_fraction) * material.color[1],
        (1 - airlight_fraction) * material.color[2],
    )
    return replace(material, color=color, emission_nits=(red, green, blue), emission_map=_UNIFORM_MAP, lamp=Lamp.NONE)
