"""Asphalt, road paint, paving, kerbs, grass and water. A `seed` selects a texture's noise and its parameters."""

from dataclasses import replace
from functools import cache, lru_cache

import cv2
import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.materials.patterns import generate_brick_pattern, generate_cracks
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, rgb, smoothstep

ASPHALT_TILE_M = 3.0
TACTILE_YELLOW = (0.62, 0.43, 0.09)
ASPHALT_VARIANT_COUNT = 3
STREET_ASPHALT_ALBEDO, PAVING_ALBEDO = 0.24, 0.55  # the mean albedos that a paint's colour multiplies
_STAIN_TILE_M = 27.0
# Holds the textures of one city and of the default seed, so that memory does not grow with the number of cities.
_cache_by_seed = lru_cache(maxsize=16)


def sample_asphalt_unevenness(seed: int, variant: int = 0) -> float:
    """Scales every variation of a city's asphalt that is coarser than its grain. Much real asphalt has almost none."""
    return min(0.12 + np.random.default_rng([17, seed]).random() ** 2 * (0.7 + 0.2 * variant), 1.0)


@_cache_by_seed
def _generate_aggregate_map(seed: int, variant: int) -> np.ndarray:
    """Higher variants have coarser stones and more contrast."""
    rng = np.random.default_rng([1, seed, variant])
    coarseness = (variant + rng.random()) / ASPHALT_VARIANT_COUNT
    stones = generate_noise(rng, 512, 1.6 + 2 * coarseness, 1.6)
    mottle = generate_noise(rng, 512, rng.uniform(40, 140), rng.uniform(0.7, 1.1))
    grey = 0.3 * np.exp((0.12 + 0.2 * coarseness) * stones + 0.11 * sample_asphalt_unevenness(seed, variant) * mottle)
    return encode_color_map(grey + 0.3 * coarseness * smoothstep(1.7, 2.6, stones))


@lru_cache(maxsize=6)
def _generate_road_stain_map(seed: int, lengthwise: bool, cracked: bool) -> np.ndarray:
    """Low-frequency tone variation and stains at 512 px, multiplied by cracks at a higher resolution."""
    rng = np.random.default_rng([2, seed, lengthwise, cracked])
    age = rng.uniform(0.7, 1.3) if cracked else rng.uniform(0.3, 0.7)
    low_frequency = generate_noise(rng, 512, 130, 1.2, 3.0 if lengthwise else 1.0)
    unevenness = sample_asphalt_unevenness(seed, cracked)
    shade = 0.78 + 0.08 * unevenness * age * low_frequency
    if lengthwise:
        shade += unevenness * rng.uniform(0.02, 0.055) * generate_noise(rng, 512, 20, 1.05, 22.0)
    drips = smoothstep(2.2, 3.2, generate_noise(rng, 512, 6, 1.6))
    drips += 0.7 * unevenness * smoothstep(1.2, 2.6, generate_noise(rng, 512, 35, 1.3))
    stains = encode_color_map(
        (shade * (1 - 0.3 * age * drips))[..., None] * (1 + low_frequency[..., None] * rgb(0.008, 0, -0.014))
    )
    if not cracked:
        return stains
    size = 2048 if lengthwise else 1024
    lines = generate_cracks(rng, size, round(40 * age), size // 5, 0.55 * lengthwise)
    sealed_lines = generate_cracks(rng, size, int(rng.integers(1, 7)), size * 2 // 3, 0.7 * lengthwise)
    lines = cv2.max(lines, cv2.dilate(sealed_lines, np.ones((size // 512,) * 2)) * 0.75)
    crack_attenuation = cv2.cvtColor(cv2.convertScaleAbs(lines, alpha=-115, beta=255), cv2.COLOR_GRAY2RGB)
    return cv2.multiply(cv2.resize(stains, (size, size)), crack_attenuation, scale=1 / 255)


@_cache_by_seed
def get_street_asphalt_material(seed: int, variant: int, lengthwise: bool) -> Material:
    """Variant 0 is new and has no cracks. `lengthwise` streaks and cracks follow v, along a street."""
    return Material(
        "street asphalt" if lengthwise else "asphalt",
        roughness=0.66 + 0.06 * variant,
        reflectance=0.026,
        color_map=_generate_aggregate_map(seed, variant),
        stain_map=_generate_road_stain_map(seed, lengthwise, variant > 0),
        stain_scale=ASPHALT_TILE_M / _STAIN_TILE_M,
        tile_m=ASPHALT_TILE_M,
    )


@_cache_by_seed
def get_asphalt_material(*, seed: int = 0) -> Material:
    """Asphalt for car parks and yards, with a mean albedo of 0.12."""
    return replace(get_street_asphalt_material(seed, 1, False), color=(0.52, 0.51, 0.5))


@_cache_by_seed
def get_sidewalk_asphalt_material(seed: int) -> Material:
    """Finer than a carriageway, with isotropic blotches in place of streaks. Its mean albedo is `PAVING_ALBEDO`."""
    rng = np.random.default_rng([16, seed])
    grain, blotches = generate_noise(rng, 512, 1.5, 1.6), generate_noise(rng, 512, rng.uniform(50, 130), 1.3)
    grey = 0.72 * np.exp(0.06 * grain + rng.uniform(0.03, 0.08) * blotches)
    grey *= 1 - rng.uniform(0.1, 0.4) * generate_cracks(rng, 512, 5, 110)
    return replace(_create_pavement_material("asphalt", grey, 4.0, seed), roughness=0.78, reflectance=0.026)


@_cache_by_seed
def get_road_paint_material(worn: bool, *, seed: int = 0) -> Material:
    rng = np.random.default_rng([3, seed, worn])
    grit, traffic = generate_noise(rng, 512, 3.5, 1.0), generate_noise(rng, 512, 130, 1.5)
    threshold = rng.uniform(-0.5, 0.2) if worn else rng.uniform(0.7, 1.4)
    exposed_fraction = smoothstep(0.9, 1.6, 0.8 * grit + 0.65 * traffic - threshold)
    exposed_fraction = np.maximum(exposed_fraction, generate_cracks(rng, 512, 60 if worn else 15, 85) * 0.7)
    return Material(
        "worn road paint" if worn else "road paint",
        roughness=0.7,
        color_map=encode_color_map(
            ((0.52 if worn else 0.64) - 0.03 * traffic + 0.03 * grit) * (1 - exposed_fraction) + 0.13 * exposed_fraction
        ),
        stain_map=_generate_road_stain_map(seed, False, False),
        stain_scale=4.0 / _STAIN_TILE_M,
        tile_m=4.0,
    )


@_cache_by_seed
def get_paving_material(columns: int, rows: int, variation: float, *, seed: int = 0) -> Material:
    """Neutral blocks, `columns` by `rows` per 2.4 m tile, which the paint's colour multiplies."""
    rng = np.random.default_rng([4, columns, rows, seed])
    joints, blocks = generate_brick_pattern(rng, 512, columns, rows, rng.uniform(1.2, 2.6), 0.5 * (columns != rows))
    grey = (0.74 + variation * blocks + 0.035 * generate_noise(rng, 512, 30, 0.6)) * (
        1 - rng.uniform(0.2, 0.65) * joints
    )
    warmth = 1 + variation * 0.4 * np.sin(7 * blocks)[..., None] * rgb(1, 0, -1)
    return _create_pavement_material(f"paving {columns}x{rows}", grey[..., None] * warmth, 2.4, seed)


@_cache_by_seed
def get_cobble_material(seed: int) -> Material:
    """Rounded stone setts in uneven rows."""
    rng = np.random.default_rng([14, seed])
    joints, stones = generate_brick_pattern(rng, 512, int(rng.integers(12, 20)), 2 * int(rng.integers(9, 13)), 3.0, 0.5)
    grey = 0.85 * np.exp(0.16 * stones) * (1 - np.minimum(1.3 * cv2.GaussianBlur(joints, (0, 0), 1.8), 0.8))
    color = (grey[..., None] * (1 + 0.06 * np.sin(7 * stones)[..., None] * rgb(1, 0, -1))).astype(np.float32)
    y, x = (axis + 1.6 * generate_noise(rng, 512, 40, 2.2) for axis in np.mgrid[:512, :512].astype(np.float32))
    uneven_color = cv2.remap(color, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return replace(_create_pavement_material("cobbles", uneven_color, 2.4, seed), roughness=0.6)


@_cache_by_seed
def get_concrete_material(seed: int, slab_m: float) -> Material:
    """Cast concrete with a joint every `slab_m` metres."""
    rng = np.random.default_rng([15, seed, round(100 * slab_m)])
    joints, slabs = generate_brick_pattern(rng, 512, 4, 4, 2.4 / slab_m)
    grey = 0.74 + rng.uniform(0.02, 0.06) * slabs + 0.04 * generate_noise(rng, 512, 60, 0.8)
    grey *= 1 - 0.6 * np.maximum(joints, 0.6 * generate_cracks(rng, 512, 6, 120))
    return _create_pavement_material("concrete", grey, 4 * slab_m, seed)


@cache
def get_tactile_paving_material() -> Material:
    rng = np.random.default_rng(5)
    joints, blocks = generate_brick_pattern(rng, 256, 4, 4, 2.0)
    ribs = np.sin(np.arange(256) * np.pi / 8)[None] * (1 - joints)
    return _create_pavement_material("tactile paving", (0.72 + 0.05 * blocks + 0.12 * ribs) * (1 - 0.6 * joints), 1.2)


@_cache_by_seed
def get_kerbstone_material(*, seed: int = 0) -> Material:
    rng = np.random.default_rng([6, seed])
    joints, blocks = generate_brick_pattern(rng, 512, 1, int(rng.integers(4, 9)), 1.6)
    return _create_pavement_material(
        "kerbstone", (0.72 + 0.08 * blocks + 0.06 * generate_noise(rng, 512, 70, 0.9)) * (1 - 0.65 * joints), 4.8, seed
    )


@_cache_by_seed
def get_slab_material(*, seed: int = 0) -> Material:
    rng = np.random.default_rng([7, seed])
    joints, blocks = generate_brick_pattern(rng, 512, 2, 2, 1.5)
    return _create_pavement_material(
        "slab", (0.72 + 0.03 * blocks + 0.06 * generate_noise(rng, 512, 120, 1.0)) * (1 - 0.6 * joints), 5.0, seed
    )


@cache
def get_manhole_material() -> Material:
    """One manhole cover fills the texture."""
    y, x = np.mgrid[-1:1:128j, -1:1:128j]
    radius = np.hypot(x, y)
    relief_mask = np.where(radius > 0.8, np.cos(radius * 45) > -0.3, np.sin(x * 26) * np.sin(y * 26) > -0.1)
    grey = 0.025 + 0.075 * relief_mask + 0.01 * generate_noise(np.random.default_rng(8), 128, 20)
    return Material("ironwork", (1.0, 0.88, 0.8), roughness=0.5, color_map=encode_color_map(grey))


@cache
def get_rail_material() -> Material:
    return Material("tram rail", (0.3, 0.29, 0.28), roughness=0.4, metallic=0.5)


@cache
def get_grating_material() -> Material:
    y, x = np.mgrid[:64, :64]
    bars = (x % 4 < 2) | (y % 20 < 4) | (x > 60)
    return Material("grating", roughness=0.5, color_map=encode_color_map(np.where(bars, 0.2, 0.006)))


@_cache_by_seed
def get_grass_material(*, seed: int = 0) -> Material:
    rng = np.random.default_rng([9, seed])
    blades, dry = (
        generate_noise(rng, 512, 4, 1.0)[..., None],
        smoothstep(-0.5, 2.0, generate_noise(rng, 512, 130, 1.2))[..., None],
    )
    color = (rgb(0.085, 0.14, 0.035) * (1 - dry) + rgb(0.2, 0.18, 0.09) * dry) * np.exp(0.3 * blades)
    return _create_pavement_material("grass", color, 7.0, seed)


@cache
def get_countryside_material() -> Material:
    """Fields, woods and roofs as a flat texture, for distant terrain."""
    rng = np.random.default_rng(13)
    joints, fields = generate_brick_pattern(rng, 512, 16, 32, 1.0, 0.5)
    roofs = 0.2 * np.exp(0.5 * generate_brick_pattern(rng, 512, 128, 128, 1.0)[1])[..., None] * rgb(0.95, 1.0, 1.08)
    crops = np.exp(0.3 * fields[..., None] * rgb(1.0, 0.6, 0.5)) * rgb(0.075, 0.105, 0.075) + 0.06 * joints[..., None]
    built_fraction = smoothstep(-0.8, 0.0, generate_noise(rng, 512, 120, 1.4))[..., None]
    return Material("countryside", color_map=encode_color_map(crops + (roofs - crops) * built_fraction), tile_m=1400.0)


@cache
def get_water_material() -> Material:
    rng = np.random.default_rng(10)
    ripples, gusts = generate_noise(rng, 512, 26, 2.1, 0.45), generate_noise(rng, 256, 60, 1.3, 0.25)
    # At a distance, waves show their dark camera-facing slopes and reflect much less than a flat surface.
    return Material(
        "water",
        (0.05, 0.095, 0.125),
        roughness=0.28,
        reflectance=0.011,
        normal_map=compute_normal_map(0.03 * ripples, 40.0),
        color_map=encode_color_map(0.7 + 0.12 * ripples),
        stain_map=encode_color_map(0.75 + 0.12 * gusts),
        stain_scale=0.07,
        tile_m=40.0,
    )


@_cache_by_seed
def _generate_pavement_stain_map(seed: int) -> np.ndarray:
    rng = np.random.default_rng([11, seed])
    damp, spots = generate_noise(rng, 512, 130, 1.2), smoothstep(2.3, 3.1, generate_noise(rng, 512, 5, 1.5))
    return encode_color_map((0.78 + 0.07 * damp - 0.14 * smoothstep(0.8, 2.4, damp[::-1].T)) * (1 - 0.35 * spots))


def _create_pavement_material(name: str, linear: np.ndarray, tile_m: float, seed: int = 0) -> Material:
    return Material(
        name,
        color_map=encode_color_map(linear),
        stain_map=_generate_pavement_stain_map(seed),
        stain_scale=tile_m / 17.0,
        tile_m=tile_m,
    )
