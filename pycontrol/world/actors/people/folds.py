"""Cloth folds: one height map per garment type.

Each map is a cylindrical projection of the torso or a limb, centred on the front, over a range of skeleton heights.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from pycontrol.world.modelling.texturing import generate_noise

ROWS = 256


class CylindricalMapping(NamedTuple):
    low: float
    high: float
    columns: int  # chosen to make the texels about square

    @property
    def texel_m(self) -> float:
        return (self.high - self.low) / ROWS

    def compute_uvs(self, z: np.ndarray, angles: np.ndarray) -> np.ndarray:
        return np.stack(np.broadcast_arrays(0.5 + angles / (2 * np.pi), (self.high - z) / (self.high - self.low)), -1)


class _FoldGroup(NamedTuple):
    """A group of ridges, generated on both sides of the body."""

    ridge_count: int
    turns: tuple[float, float]  # in revolutions from the front; the back is 0.5
    heights: tuple[float, float]
    slant_deg: float  # from horizontal, rising towards the back
    zigzag_deg: float  # alternate ridges deviate from the slant by plus and minus this angle
    length_m: float
    width_m: float
    depth_m: float


TORSO, SLEEVE, LEG, SKIRT = (
    CylindricalMapping(0.45, 1.5, 256),
    CylindricalMapping(0.8, 1.45, 128),
    CylindricalMapping(0.0, 1.05, 128),
    CylindricalMapping(0.0, 1.05, 256),
)

_ARMPITS = (
    _FoldGroup(3, (0.13, 0.2), (1.17, 1.3), 68, 10, 0.24, 0.012, 0.009),
    _FoldGroup(3, (0.3, 0.38), (1.15, 1.3), 105, 8, 0.28, 0.013, 0.01),
    _FoldGroup(3, (0.06, 0.18), (1.02, 1.16), 125, 14, 0.3, 0.017, 0.009),
    _FoldGroup(3, (0.33, 0.46), (1.02, 1.18), 55, 12, 0.32, 0.018, 0.01),
)
_DRAPE = (_FoldGroup(6, (0.03, 0.48), (0.55, 0.9), 90, 6, 0.6, 0.024, 0.016),)
_WAIST = (_FoldGroup(4, (0.17, 0.33), (0.97, 1.12), 0, 22, 0.2, 0.011, 0.008),)
_BLOUSED = (_FoldGroup(11, (0.0, 0.5), (0.95, 1.08), 0, 20, 0.24, 0.012, 0.011),)
_TUCKED = (_FoldGroup(13, (0.03, 0.5), (0.99, 1.07), 90, 22, 0.22, 0.008, 0.008),)
_SLEEVES = (
    _FoldGroup(6, (0.0, 0.25), (1.03, 1.17), 0, 26, 0.17, 0.009, 0.009),
    _FoldGroup(5, (0.0, 0.5), (0.9, 1.0), 0, 24, 0.16, 0.009, 0.007),
    _FoldGroup(3, (0.05, 0.45), (1.18, 1.3), 50, 18, 0.22, 0.013, 0.008),
)
_LEGS = (
    _FoldGroup(3, (0.0, 0.2), (0.72, 0.86), 18, 12, 0.19, 0.009, 0.005),
    _FoldGroup(2, (0.33, 0.48), (0.68, 0.78), 10, 14, 0.22, 0.012, 0.008),
    _FoldGroup(4, (0.25, 0.48), (0.4, 0.55), 0, 22, 0.19, 0.01, 0.008),
    _FoldGroup(5, (0.0, 0.5), (0.08, 0.22), 0, 28, 0.19, 0.012, 0.011),
    _FoldGroup(2, (0.08, 0.4), (0.25, 0.4), 112, 10, 0.4, 0.016, 0.011),
    _FoldGroup(2, (0.1, 0.4), (0.52, 0.68), 60, 12, 0.32, 0.017, 0.009),
)
_SKIRT_DRAPE = (_FoldGroup(9, (0.0, 0.5), (0.25, 0.45), 90, 3, 1.1, 0.018, 0.02),)

# Per garment type: its UV mapping, its fold groups and the scale factor of their depth.
GARMENT_TYPES: dict[str, tuple[CylindricalMapping, tuple[_FoldGroup, ...], float]] = {
    "suit": (TORSO, _ARMPITS + _WAIST, 0.7),
    "coat": (TORSO, _ARMPITS + _WAIST + _DRAPE, 0.9),
    "jacket": (TORSO, _ARMPITS + _BLOUSED, 1.0),
    "puffer": (TORSO, _ARMPITS + _TUCKED + _WAIST, 0.6),
    "sweater": (TORSO, _ARMPITS + _BLOUSED, 1.0),
    "hoodie": (TORSO, _ARMPITS + _BLOUSED, 1.15),
    "shirt": (TORSO, _ARMPITS + _TUCKED, 0.9),
    "tee": (TORSO, _ARMPITS + _WAIST + _DRAPE, 0.9),
    "sleeve": (SLEEVE, _SLEEVES, 1.0),
    "puffer sleeve": (SLEEVE, _SLEEVES, 0.7),
    "trousers": (LEG, _LEGS, 0.85),
    "jeans": (LEG, _LEGS + _LEGS[:3], 0.85),
    "skirt": (SKIRT, _SKIRT_DRAPE, 1.0),
}
QUILT_SPACING_M = 0.105


def build_height_map(garment_type: str, seed: int) -> np.ndarray:
    """Return the cloth's displacement from its smooth surface, in metres."""
    mapping, groups, softness = GARMENT_TYPES[garment_type]
    rng = np.random.default_rng([seed, *garment_type.encode()])
    # The buffer is three periods wide, so that ridges wrap across the UV seam.
    squared_heights = np.zeros((ROWS, 3 * mapping.columns), np.float32)
    for group in groups:
        for index in range(2 * group.ridge_count):
            side, zigzag_factor = (-1) ** index, (-1) ** (index // 2) * rng.uniform(0.3, 1.3)
            x = (1.5 + side * rng.uniform(*group.turns)) * mapping.columns
            y = (mapping.high - rng.uniform(*group.heights)) / mapping.texel_m
            length, width, depth = group[-3:] * rng.uniform((0.7, 0.8, 0.7), (1.3, 1.7, 1.4))
            slant = side * np.radians(group.slant_deg + zigzag_factor * group.zigzag_deg)
            _add_ridge(
                squared_heights,
                x,
                y,
                slant,
                length / mapping.texel_m,
                width / mapping.texel_m,
                depth,
                rng.normal(0, 0.1),
            )
    heights = softness * np.sqrt(squared_heights.reshape(ROWS, 3, -1).sum(axis=1))
    wrinkles = generate_noise(rng, ROWS, 26, 3.4)[:, :: ROWS // mapping.columns]
    heights += 0.0006 * np.abs(wrinkles)
    if garment_type.startswith("puffer"):
        z = np.linspace(mapping.high, mapping.low, ROWS, dtype=np.float32)[:, None] + 0.002 * wrinkles
        heights += 0.013 * np.abs(np.sin(np.pi * z / QUILT_SPACING_M)) ** 0.6 - 0.004
    return heights


def sample_displacement(garment_type: str, uvs: np.ndarray) -> np.ndarray:
    """Sample the low-frequency part of the height map, which the mesh resolution can represent.

    Mesh parts are shared by all cities, so this is the height map of seed 0.
    """
    blurred_heights = _blur_height_map(garment_type)
    columns = (uvs[..., 0] * blurred_heights.shape[1]).round().astype(int) % blurred_heights.shape[1]
    return blurred_heights[np.clip(uvs[..., 1] * ROWS, 0, ROWS - 1).astype(int), columns]


@cache
def _blur_height_map(garment_type: str) -> np.ndarray:
    return cv2.GaussianBlur(build_height_map(garment_type, 0), (0, 0), 0.006 / GARMENT_TYPES[garment_type][0].texel_m)


def _add_ridge(
    squared_heights: np.ndarray,
    x: float,
    y: float,
    slant: float,
    length: float,
    width: float,
    depth: float,
    bend: float,
) -> None:
    """Accumulate squared heights, so that overlapping ridges blend instead of summing."""
    cos, sin = np.cos(slant), np.sin(slant)
    extent_x, extent_y = (length / 2 * (abs(component) + abs(bend)) + 3 * width for component in (cos, sin))
    left, top = max(int(x - extent_x), 0), max(int(y - extent_y), 0)
    window = squared_heights[top : int(y + extent_y), left : int(x + extent_x)]
    right = np.arange(window.shape[1], dtype=np.float32) + np.float32(left - x)
    up = np.float32(y - top) - np.arange(len(window), dtype=np.float32)[:, None]
    along = np.minimum(np.abs(right * float(cos) + up * float(sin)) * float(2 / length), 1) ** 2
    across = (up * float(cos) - right * float(sin) - along * float(bend * length / 2)) / float(width)
    # Gravity makes a fold's lower side the steeper.
    across *= np.where(across * cos < 0, np.float32(1.35), np.float32(0.75))
    window += (float(depth) * (1 - along) ** 2 * np.exp(-(across**2))) ** 2
