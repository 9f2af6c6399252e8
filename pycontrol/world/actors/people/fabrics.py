"""Materials for people. Cloth textures are greyscale, with folds and seams, and are tinted per person."""

from dataclasses import replace
from functools import cache, lru_cache

import cv2
import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.actors.people.appearance import Pattern
from pycontrol.world.actors.people.folds import GARMENT_TYPES, ROWS, TORSO, build_height_map
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, smoothstep

SKIN = Paint(Material("skin", roughness=0.52, reflectance=0.025))
LEATHER = Paint(Material("leather", roughness=0.45, reflectance=0.025))
CANVAS = Paint(Material("canvas", roughness=0.85, reflectance=0.01))
TOP_CANVAS = Paint(Material("top", (0.74, 0.74, 0.74), roughness=0.85, reflectance=0.01, tinted=True))
HELMET = Paint(Material("helmet", roughness=0.3, clearcoat=True))


def _ring_seam(z: float) -> list[tuple[float, float]]:
    return [(0.0, z), (0.5, z)]


def _pocket_seam(start: float, stop: float, low: float, high: float) -> list[tuple[float, float]]:
    return [(start, high), (stop, high), (stop, low), (start, low), (start, high)]


# Seam polylines on the left side, as (revolutions from the front, height), mirrored to the right.
_FRONT, _BACK, _SIDE = ([(turn, 0.0), (turn, 1.5)] for turn in (0.0, 0.5, 0.25))
_YOKE = [(0.3, 1.35), (0.5, 1.35)]
_SEAMS = {
    "suit": [_FRONT, _BACK, _SIDE, _pocket_seam(0.09, 0.2, 0.93, 0.965), [(0.09, 1.27), (0.15, 1.28)]],
    "coat": [_FRONT, _BACK, _SIDE, _YOKE, _pocket_seam(0.12, 0.135, 0.82, 0.96)],
    "jacket": [_YOKE, _SIDE, [(0.12, 1.05), (0.15, 0.94)], _pocket_seam(0.08, 0.16, 1.25, 1.29), _ring_seam(0.895)],
    "puffer": [_FRONT, [(0.13, 1.03), (0.15, 0.9)]],
    "shirt": [_YOKE, _SIDE, [(0.013, 0.45), (0.013, 1.5)]],
    "sweater": [_ring_seam(0.93)],
    "hoodie": [_ring_seam(0.9), [(0.0, 1.09), (0.08, 1.09), (0.13, 0.98), (0.13, 0.93), (0.0, 0.93)]],
    "tee": [_SIDE, _ring_seam(0.872)],
    "sleeve": [_ring_seam(0.89)],
    "jeans": [_SIDE, _ring_seam(0.075)],
    "trousers": [_SIDE],
}
_BUTTON_HEIGHTS = {"suit": (1.04, 1.13), "coat": (0.85, 0.99, 1.13), "shirt": (1.05, 1.14, 1.23, 1.32)}


@cache
def get_cloth_paint(garment_type: str, tinted: bool) -> Paint:
    """An untextured material named `garment_type`. Each city's textures are added by `texture_cloth_material`."""
    roughness, reflectance = (0.58, 0.025) if garment_type.startswith("puffer") else (0.85, 0.01)
    return Paint(Material(garment_type, roughness=roughness, reflectance=reflectance, tinted=tinted))


@lru_cache(64)
def texture_cloth_material(material: Material, pattern: Pattern, seed: int) -> Material:
    mapping = GARMENT_TYPES[material.name][0]
    albedo, normals, heights = _build_cloth_maps(material.name, seed)
    # The torso and the sleeves draw the same parameters, so that their patterns match.
    rng = np.random.default_rng([seed, *pattern.encode()])
    z = mapping.high - np.arange(ROWS, dtype=np.float32)[:, None] * mapping.texel_m - 1.2 * heights
    turns = np.linspace(-0.5, 0.5, mapping.columns, dtype=np.float32)
    period_m, contrast = rng.uniform(0.03, 0.09), rng.uniform(0.5, 0.85)
    if pattern == "stripes":
        albedo = albedo * (1 - contrast * _compute_stripes(z / period_m))
    elif pattern == "check":
        columns = _compute_stripes(turns * mapping.columns * mapping.texel_m / period_m)
        albedo = albedo * (1 - 0.7 * contrast * _compute_stripes(z / period_m)) * (1 - 0.7 * contrast * columns)
    elif pattern == "panels":
        albedo = albedo * np.where((z > rng.uniform(1.12, 1.32)) == (rng.random() < 0.5), 1 - contrast, 1)
    elif pattern == "print" and mapping is TORSO:
        is_inside = (np.abs(z - 1.22) < rng.uniform(0.05, 0.11)) & (np.abs(np.abs(turns) - 0.25) > 0.16)
        albedo = albedo * (1 - contrast * is_inside * (generate_noise(rng, ROWS, 14, 2.5) > 0))
    elif pattern == "high visibility":
        albedo = albedo * (1 - 0.55 * (np.abs(np.abs(z - rng.uniform(1.04, 1.12)) - 0.07) < 0.025))
    return replace(material, color_map=encode_color_map(albedo), normal_map=normals)


def _compute_stripes(phase: np.ndarray) -> np.ndarray:
    return smoothstep(-0.1, 0.8, np.sin(2 * np.pi * phase))


@lru_cache(len(GARMENT_TYPES))
def _build_cloth_maps(garment_type: str, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the albedo, the normal map and the height map."""
    mapping, heights = GARMENT_TYPES[garment_type][0], build_height_map(garment_type, seed)

    def to_texel(turn: float, z: float) -> tuple[int, int]:
        return round((0.5 + turn) * mapping.columns), round((mapping.high - z) / mapping.texel_m)

    seams = np.zeros(heights.shape, np.uint8)
    for line in _SEAMS.get(garment_type, []):
        sides = [np.array([to_texel(side * turn, z) for turn, z in line]) for side in (1, -1)]
        cv2.polylines(seams, sides, False, 90, 1, cv2.LINE_AA)
    for z in _BUTTON_HEIGHTS.get(garment_type, ()):
        cv2.circle(
            seams, to_texel(-0.002 if garment_type == "shirt" else -0.016, z), 1 + (garment_type != "shirt"), 215, -1
        )
    # Sky light is sampled too coarsely to resolve folds, so their ambient occlusion is baked into the albedo.
    curvature = np.tanh((heights - cv2.GaussianBlur(heights, (0, 0), 0.014 / mapping.texel_m)) / 0.003)
    vertical_slope = np.tanh(np.gradient(heights, mapping.texel_m, axis=0) * 2)
    albedo = (
        0.78
        + 0.15 * curvature
        + np.where(vertical_slope < 0, 0.26, 0.08) * vertical_slope
        + _generate_weave_noise(seed)[:, : mapping.columns]
    )
    if garment_type == "jeans":
        row_heights, angles = (
            np.linspace(mapping.high, mapping.low, ROWS)[:, None],
            np.linspace(0, 2 * np.pi, mapping.columns),
        )
        albedo *= 0.68 + 0.4 * np.exp(-(((row_heights - 0.62) / 0.25) ** 2)) * np.cos(angles) ** 2 + 0.08 * curvature
    return albedo * (1 - seams / np.float32(255)), compute_normal_map(heights, mapping.high - mapping.low), heights


@lru_cache(1)
def _generate_weave_noise(seed: int) -> np.ndarray:
    return 0.02 * generate_noise(np.random.default_rng([seed, 5]), ROWS, 30, 0.4)
