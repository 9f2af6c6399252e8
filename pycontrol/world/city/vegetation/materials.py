"""Materials of foliage and bark. The maps are grey and shared by all cities; vertex colours give the hue."""

from functools import cache

import cv2
import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.vegetation.species import BarkPattern
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, smoothstep

FOLIAGE_MAP_MEAN, BARK_MAP_MEAN = 0.55, 0.6
FROND = Material("leaf", roughness=0.56, reflectance=0.016, tinted=True, translucency=0.35)
GRASS_BLADE = Material("grass blade", roughness=0.56, reflectance=0.016, translucency=0.35)
# A flat triangle represents a round twig, which is partly lit from either side.
TWIG = Material("twig", roughness=0.9, reflectance=0.0, translucency=0.3)


@cache
def get_foliage_material() -> Material:
    """Overlapping leaves. They add detail within the triangles, which is filtered and so does not flicker."""
    rng, size, leaf_count = np.random.default_rng(63), 256, 1500
    shades = np.full((size + 32, size + 32), 0.04, np.float32)
    for index, (x, y, angle) in enumerate(rng.integers(0, (size + 32, size + 32, 180), (leaf_count, 3)).tolist()):
        cv2.ellipse(shades, (x, y), (8, 4), angle, 0, 360, 0.12 + 0.88 * (index / leaf_count) ** 1.5, -1)
    return Material(
        "leaf",
        roughness=0.6,
        reflectance=0.01,
        tinted=True,
        translucency=0.3,
        color_map=_encode_with_mean(shades[16:-16, 16:-16], FOLIAGE_MAP_MEAN),
        tile_m=1.3,
    )


@cache
def get_bark_material(pattern: BarkPattern) -> Material:
    rng = np.random.default_rng(60)
    stains = 0.16 * generate_noise(rng, 256, 70, 1.6)
    if pattern == "furrowed":
        shades = np.exp(stains + 0.38 * generate_noise(rng, 256, 10, 1.1, 7.0))
    elif pattern == "smooth":
        shades = np.exp(1.3 * stains + 0.08 * generate_noise(rng, 256, 6, 1.0))
    elif pattern == "mottled":
        shades = np.exp(stains) * (0.4 + 0.6 * smoothstep(-0.1, 0.1, generate_noise(rng, 256, 45, 2.2, 1.8)))
    else:
        shades = 1 - 0.9 * smoothstep(0.5, 1.1, generate_noise(rng, 256, 14, 1.5, 4.0).T + 3 * stains)
    return Material(
        "bark", roughness=0.9, reflectance=0.01, color_map=_encode_with_mean(shades, BARK_MAP_MEAN), tile_m=1.4
    )


def _encode_with_mean(shades: np.ndarray, mean: float) -> np.ndarray:
    return encode_color_map(np.minimum(shades * (mean / shades.mean()), 1))
