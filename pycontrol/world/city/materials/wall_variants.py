"""Variants of wall materials. They share a few texture maps, and differ in scale, roughness and soiling."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.materials import walls
from pycontrol.world.city.materials.plain import ENAMEL
from pycontrol.world.city.materials.texture_set import TextureSet, cache_per_texture_set
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, rgb, smoothstep

VARIANT_COUNT = 6
GLOSS_PAINT = replace(ENAMEL, name="gloss paint", roughness=0.2)
MIRROR_GLASS = Material("mirror glass", roughness=0.03, metallic=0.8)
DARK_GLASS = Material("dark glass", roughness=0.03, reflectance=0.09)
_SOILING_MAP_COUNT, _SOILING_PX = 4, 256


@cache_per_texture_set
def _generate_soiling_map(index: int, textures: TextureSet) -> np.ndarray:
    """Soot, run-off streaks and repairs at metre scale. Contrast rises with `index`."""
    rng, size = textures.create_rng(f"soiling {index}"), _SOILING_PX
    blotches = generate_noise(rng, size, rng.uniform(30, 90), rng.uniform(1.0, 1.3), rng.uniform(0.6, 2.5))
    streaks = generate_noise(rng, size, rng.uniform(5, 14), 1.0, rng.uniform(6, 20))
    streak_weight = rng.uniform(0.3, 0.8)
    dirt = smoothstep(-0.6, 1.7, streak_weight * streaks + (1.2 - streak_weight) * blotches)
    for left, top, width, height in rng.integers((0, 0, 6, 6), (size, size, 50, 40), (8, 4)).tolist():
        dirt[top : top + height, left : left + width] *= rng.uniform(0.3, 0.9)
    absorption = (0.25 + 0.14 * index) * rgb(1, rng.uniform(0.95, 1.02), rng.uniform(0.97, 1.08))
    return encode_color_map(0.98 - dirt[..., None] * absorption)


@cache_per_texture_set
def get_wall_variant(
    get_material: Callable[..., Material], argument: str | bool, index: int, textures: TextureSet
) -> Material:
    """Variant `index` of `get_material(argument, textures)`. From `_SOILING_MAP_COUNT` on, it keeps its stain map."""
    material = get_material(argument, textures)
    rng = textures.create_rng(f"{material.name} variant {index}")
    is_unit_size_fixed = get_material in (walls.get_facing_brick_material, walls.get_siding_material)
    tile_m = material.tile_m * (rng.uniform(0.85, 1.35) if is_unit_size_fixed else rng.uniform(0.55, 1.8))
    is_glossy = material.roughness < 0.55 and rng.random() < 0.4
    return replace(
        material,
        tile_m=tile_m,
        roughness=rng.uniform(0.18, 0.35) if is_glossy else material.roughness,
        stain_map=_generate_soiling_map(index, textures) if index < _SOILING_MAP_COUNT else material.stain_map,
        stain_scale=tile_m / rng.uniform(11, 26),
    )


@cache_per_texture_set
def get_ribbed_material(horizontal: bool, textures: TextureSet) -> Material:
    """Profiled sheet metal, with the signature that `get_wall_variant` requires."""
    return walls.get_corrugated_material(True, textures, horizontal=horizontal)
