"""Cladding and roofing materials, generated from a `TextureSet`. Paint colours multiply them."""

from dataclasses import replace

import numpy as np

from pycontrol.scene.model import RGB, Material
from pycontrol.world.city.materials.patterns import generate_brick_pattern, generate_cracks
from pycontrol.world.city.materials.texture_set import DEFAULT_TEXTURES, TextureSet, cache_per_texture_set
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, rgb, smoothstep

_SIZE = 256
_STAIN_TILE_M = 19.0
# Linear albedo of each kind of facing brick.
BRICK_COLORS: dict[str, RGB] = {
    "red": (0.33, 0.115, 0.07),
    "brown": (0.2, 0.115, 0.075),
    "stock": (0.42, 0.32, 0.18),
    "grey": (0.25, 0.22, 0.18),
}


@cache_per_texture_set
def _generate_weathering_map(weathered: bool, textures: TextureSet) -> np.ndarray:
    """Rain streaks, soot and damp."""
    rng = textures.create_rng(f"weathering {weathered}")
    damp = generate_noise(rng, 512, rng.uniform(90, 220), rng.uniform(1.25, 1.6), 1.6)
    streaks = generate_noise(rng, 512, rng.uniform(8, 20), 1.1, rng.uniform(10, 24))
    strength = rng.uniform(0.8, 1.5) if textures.region == "japan" else rng.uniform(0.9, 2.0)
    dirt = smoothstep(-0.8, 2.8, 0.6 * streaks + 0.8 * damp) * (0.24 if weathered else 0.08)
    dirt = strength * (dirt + 0.005 * streaks + (0.022 if weathered else 0.014) * damp)
    dirt += 0.16 * weathered * generate_cracks(rng, 512, 12, 120, 0.5)
    return encode_color_map(np.maximum(0.96 - dirt[..., None] * rgb(rng.uniform(0.92, 1.02), 1.0, 1.06), 0.2))


def _create_cladding_material(
    textures: TextureSet,
    name: str,
    linear: np.ndarray,
    tile_m: float,
    weathered: bool,
    roughness: float,
    relief_m: np.ndarray | None = None,
) -> Material:
    tile_m *= textures.create_rng(f"{name} scale").uniform(0.88, 1.15)
    return Material(
        f"old {name}" if weathered else name,
        roughness=roughness,
        reflectance=0.018 if "roof" in name else 0.04,
        color_map=encode_color_map(linear),
        normal_map=None if relief_m is None else compute_normal_map(relief_m, tile_m),
        stain_map=_generate_weathering_map(weathered, textures),
        stain_scale=tile_m / _STAIN_TILE_M,
        tile_m=tile_m,
    )


@cache_per_texture_set
def get_tile_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"tile {weathered}")
    joints, tiles = generate_brick_pattern(rng, 512, int(rng.integers(12, 25)), 2 * int(rng.integers(18, 28)), 1.4, 0.5)
    seams, _ = generate_brick_pattern(rng, 512, 1, 1, 3.0)
    grey = (0.86 + rng.uniform(0.03, 0.08) * tiles) * (1 - joints) + rng.uniform(0.55, 0.75) * joints
    return _create_cladding_material(textures, "tile", grey * (1 - 0.35 * seams), 3.2, weathered, 0.42)


@cache_per_texture_set
def get_brick_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"brick {weathered}")
    joints, bricks = generate_brick_pattern(rng, _SIZE, 8, 24, rng.uniform(1.2, 1.8), 0.5)
    grey = (0.68 + rng.uniform(0.08, 0.16) * bricks) * (1 - joints) + joints
    return _create_cladding_material(textures, "brick", grey, 1.8, weathered, 0.6)


@cache_per_texture_set
def get_facing_brick_material(kind: str, textures: TextureSet) -> Material:
    """Brickwork in the colour `BRICK_COLORS[kind]`, with overburnt bricks, soot and grey mortar."""
    rng = textures.create_rng(f"{kind} brick")
    joints, bricks = generate_brick_pattern(rng, 512, int(rng.integers(15, 22)), 48, rng.uniform(1.2, 1.9), 0.5)
    shade = np.exp(rng.uniform(0.12, 0.3) * bricks + rng.uniform(0.06, 0.16) * generate_noise(rng, 512, 130, 1.1))
    shade *= 1 - rng.uniform(0.2, 0.6) * (bricks < -1.4)
    color = rgb(*BRICK_COLORS[kind]) * rgb(*np.exp(rng.normal(0, 0.05, 3) + rng.normal(0, 0.12)))
    faces = shade[..., None] * color * (1 + np.sin(9 * bricks)[..., None] * rgb(0.1, 0, -0.06))
    mortar = rng.uniform(0.14, 0.42) * rgb(1, 0.94, 0.82)
    return _create_cladding_material(
        textures, f"{kind} brick", faces + (mortar - faces) * joints[..., None], 3.6, True, 0.9
    )


@cache_per_texture_set
def get_ashlar_material(rough: bool, textures: TextureSet) -> Material:
    """Coursed stone: large dressed blocks or, if `rough`, small ones of uneven tone."""
    rng = textures.create_rng(f"ashlar {rough}")
    columns, rows = int(rng.integers(5, 8)) * (1 + rough), 2 * int(rng.integers(6, 8)) * (1 + rough)
    joints, blocks = generate_brick_pattern(rng, 512, columns, rows, 1.5 + rough, rng.uniform(0.3, 0.5))
    shade = rng.uniform(0.07, 0.13) * (1 + 1.2 * rough) * blocks + 0.1 * generate_noise(rng, 512, 80, 0.9, 1.8)
    grey = 0.7 * np.exp(shade) * (1 - rng.uniform(0.35, 0.6) * joints)
    linear = grey[..., None] * (1 + np.sin(9 * blocks)[..., None] * rgb(0.03, 0, -0.06))
    return _create_cladding_material(textures, "rubble" if rough else "ashlar", linear, 4.8, True, 0.9)


@cache_per_texture_set
def get_panel_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"panel {weathered}")
    joints, panels = generate_brick_pattern(rng, 512, int(rng.integers(3, 8)), int(rng.integers(2, 7)), 1.8)
    grey = 0.86 + rng.uniform(0.02, 0.05) * panels + 0.015 * generate_noise(rng, 512, 9, 0.6)
    return _create_cladding_material(textures, "panel", grey * (1 - 0.55 * joints), 6.0, weathered, 0.5)


@cache_per_texture_set
def get_stone_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"stone {weathered}")
    joints, slabs = generate_brick_pattern(rng, _SIZE, int(rng.integers(3, 6)), int(rng.integers(4, 8)), 1.0)
    grey = (0.8 + rng.uniform(0.03, 0.08) * slabs + 0.05 * generate_noise(rng, _SIZE, 4, 0.5)) * (1 - 0.5 * joints)
    return _create_cladding_material(textures, "stone", grey, 3.0, weathered, 0.32)


@cache_per_texture_set
def get_timber_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng("timber")
    joints, boards = generate_brick_pattern(rng, _SIZE, int(rng.integers(10, 17)), 1, 1.6)
    grey = 0.72 + rng.uniform(0.06, 0.13) * boards + 0.07 * generate_noise(rng, _SIZE, 5, 1.0, 14.0)
    return _create_cladding_material(textures, "timber", grey * (1 - 0.7 * joints), 1.8, False, 0.75)


@cache_per_texture_set
def get_concrete_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"concrete {weathered}")
    joints, boards = generate_brick_pattern(rng, 512, 2, 4, 1.5)
    y, x = np.ogrid[:512, :512]
    tie_holes = np.hypot(x % 85.33 - 42, y % 64 - 32) < 2.4
    grey = 0.8 + rng.uniform(0.015, 0.04) * boards + rng.uniform(0.03, 0.07) * generate_noise(rng, 512, 90, 1.0)
    grey = grey * (1 - 0.3 * joints) * (1 - rng.uniform(0, 0.6) * tie_holes)
    return _create_cladding_material(textures, "concrete", grey, 3.6, weathered, 0.8)


@cache_per_texture_set
def get_plaster_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"plaster {weathered}")
    grey = 0.88 + rng.uniform(0.02, 0.05) * generate_noise(rng, _SIZE, rng.uniform(25, 70), rng.uniform(0.5, 0.9))
    return _create_cladding_material(textures, "plaster", grey, 2.5, weathered, 0.88)


@cache_per_texture_set
def get_canvas_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    return replace(get_plaster_material(True, textures), name="canvas", translucency=0.25)


@cache_per_texture_set
def get_spun_concrete_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    """The concrete of utility poles, with streaks and the marks of old stickers and bands."""
    rng = textures.create_rng("spun concrete")
    grey = 0.8 + 0.06 * generate_noise(rng, _SIZE, 30, 1.0, 9.0) + 0.04 * generate_noise(rng, _SIZE, 3, 0.5)
    grey *= 1 - 0.25 * smoothstep(1.3, 2.2, generate_noise(rng, _SIZE, 40, 1.2, 0.6))
    return _create_cladding_material(textures, "spun concrete", grey, 1.9, True, 0.85)


@cache_per_texture_set
def get_siding_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    """Horizontal boards. Outside Japan they overlap, and so have darker joints."""
    rng = textures.create_rng(f"siding {weathered}")
    joint_px, darkening = (1.3, 0.3) if textures.region == "japan" else (2.4, rng.uniform(0.45, 0.7))
    joints, boards = generate_brick_pattern(rng, _SIZE, 1, int(rng.integers(14, 22)), joint_px)
    grey = 0.86 + rng.uniform(0.01, 0.035) * boards + 0.025 * generate_noise(rng, _SIZE, 8, 0.8, 0.1)
    return _create_cladding_material(textures, "siding", grey * (1 - darkening * joints), 3.0, weathered, 0.6)


@cache_per_texture_set
def get_block_material(weathered: bool, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng(f"block {weathered}")
    joints, blocks = generate_brick_pattern(rng, 512, 8, 16, 2.2, 0.5 * (textures.region != "japan"))
    pores = generate_noise(rng, 512, 3, 0.6)
    grey = (0.8 + 0.05 * blocks + 0.05 * generate_noise(rng, 512, 110, 1.0) + 0.05 * pores) * (1 - 0.34 * joints)
    grey *= 1 - rng.uniform(0.2, 0.55) * smoothstep(0.2, 2.4, generate_noise(rng, 512, 60, 1.05, 5.0))
    return _create_cladding_material(textures, "block", grey, 3.2, weathered, 0.9, 0.0005 * pores - 0.005 * joints)


@cache_per_texture_set
def get_corrugated_material(
    weathered: bool, textures: TextureSet = DEFAULT_TEXTURES, horizontal: bool = False
) -> Material:
    """Ribs are vertical, or `horizontal` for a shutter."""
    name, tile_m = ("shutter", 1.5) if horizontal else ("corrugated", 3.2)
    rng = textures.create_rng(f"{name} {weathered}")
    ribs = np.tile(np.clip(rng.uniform(1, 3) * np.sin(np.arange(_SIZE) * np.pi / 8), -1, 1), (_SIZE, 1))
    ribs = ribs.T if horizontal else ribs
    grey = 0.8 + rng.uniform(0.06, 0.13) * ribs + 0.015 * generate_noise(rng, _SIZE, 60)
    return _create_cladding_material(textures, name, grey, tile_m, weathered, 0.45, 0.008 * ribs)


@cache_per_texture_set
def get_roof_tile_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_rng("roof tiles")
    _, tiles = generate_brick_pattern(rng, _SIZE, 8, 8, 1.0)
    y, x = np.mgrid[:_SIZE, :_SIZE] / 32
    wave = np.abs(np.sin(np.pi * x)) ** rng.uniform(0.5, 0.9)
    lap = (y + 0.15 * wave) % 1
    grey = (0.8 + rng.uniform(0.05, 0.13) * tiles) * (0.3 + 0.7 * smoothstep(0.05, 0.3, lap))
    grey *= 1 - 0.35 * smoothstep(0.5, 0.1, wave)
    weathered = textures.region != "japan"
    return _create_cladding_material(textures, "roof tiles", grey, 2.2, weathered, 0.62, 0.035 * (lap * 0.5 - wave))


@cache_per_texture_set
def get_roof_slate_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    """Slates, or asphalt shingles."""
    rng = textures.create_rng("roof slates")
    joints, slates = generate_brick_pattern(rng, _SIZE, int(rng.integers(4, 13)), 16, 2.0, 0.5)
    grey = (0.78 + rng.uniform(0.06, 0.14) * slates) * (1 - 0.55 * joints)
    return _create_cladding_material(textures, "roof slates", grey, 3.2, True, 0.75)


@cache_per_texture_set
def get_smooth_slate_material(textures: TextureSet) -> Material:
    """Slates with a specular sheen."""
    return replace(get_roof_slate_material(textures), roughness=0.35, reflectance=0.05)
