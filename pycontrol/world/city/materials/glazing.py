"""Window materials, with textures of the rooms behind them."""

from dataclasses import replace

import cv2
import numpy as np

from dataset_spec.srgb import linear_from_srgb
from pycontrol.scene.model import Lamp, Material
from pycontrol.world.city.materials.patterns import generate_brick_pattern, pack_atlas
from pycontrol.world.city.materials.texture_set import DEFAULT_TEXTURES, TextureSet, cache_per_texture_set
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, rgb, smoothstep

WINDOW_GRID = 8  # the upper half of the atlas is homes and the lower half offices, darkest first
DISTANT_KINDS = ("ribbons", "punched", "balconies", "glass")
DISTANT_CELLS, DISTANT_CELL_M = 16, 3.25
_CELL_PX = 128
_TEXEL_INDICES = np.arange(_CELL_PX)
_CURTAIN_COLORS = np.array(
    [(0.5, 0.45, 0.36), (0.3, 0.33, 0.36), (0.33, 0.26, 0.2), (0.3, 0.34, 0.27), (0.55, 0.53, 0.5)]
)

SHOP_GLASS = Material("shop glass", (0.8, 0.86, 0.85), roughness=0.02, reflectance=0.1, transmission=1.0)


def _draw_room(rng: np.random.Generator, brightness: float) -> np.ndarray:
    """A ceiling, a back wall, and silhouettes of furniture."""
    shade = np.interp(_TEXEL_INDICES, (0, 40, 48, 127), (1.5, 1.2, 0.75, 0.55))[:, None] * np.ones(_CELL_PX)
    for _ in range(6):
        left, top = rng.integers(0, 110), rng.integers(60, 118)
        shade[top:, left : left + rng.integers(10, 40)] = rng.uniform(0.2, 1.1)
    return cv2.GaussianBlur(shade, (0, 0), 1.6)[..., None] * rgb(0.95, 1.0, 1.0) * brightness


def _draw_home_interior(rng: np.random.Generator, lace_fraction: float) -> np.ndarray:
    image, kind = _draw_room(rng, rng.uniform(0.02, 0.05)), rng.random()
    pleats = np.cumsum(rng.uniform(0.2, 1.0, _CELL_PX)) + np.linspace(0, 1, _CELL_PX)[:, None] * np.sin(
        _TEXEL_INDICES / 9
    )
    folds = (1 + 0.2 * np.sin(pleats))[..., None]
    if kind < lace_fraction:
        lace = np.abs(_TEXEL_INDICES - rng.integers(40, 88)) >= rng.choice([0, 0, 4, 16])
        image[:, lace] = (folds * rng.uniform(0.2, 0.5) * (0.96, 1.0, 1.02))[:, lace]
    elif kind < 1.2 * lace_fraction:
        image[:] = cv2.blur(_draw_room(rng, 0.08), (15, 15)) + rng.uniform(0.14, 0.26) * rgb(0.88, 1.0, 1.02)
    if rng.random() < 0.55:
        curtain_color = _CURTAIN_COLORS[rng.integers(len(_CURTAIN_COLORS))] * rng.uniform(0.5, 0.95)
        curtain_mask = np.abs(_TEXEL_INDICES - 64) > rng.choice([0, 28, 44, 50])
        image[:, curtain_mask] = (folds * curtain_color)[:, curtain_mask]
    return image * np.interp(_TEXEL_INDICES, (0, 26, 127), (0.45, 0.85, 1.0))[:, None, None]


def _draw_office_interior(rng: np.random.Generator, blind_height_px: int) -> np.ndarray:
    image = _draw_room(rng, rng.uniform(0.06, 0.09))
    if rng.random() < 0.7:
        left = int(rng.integers(8, 60))
        for step, (row, length) in enumerate(((9, 46), (24, 32), (35, 22))):
            image[row : row + 3 - step // 2, left + 9 * step : left + 9 * step + length] = 0.75
    slats = (1 + 0.14 * np.sin(_TEXEL_INDICES * np.pi / 2.5))[:, None, None] * rng.uniform(0.3, 0.38)
    image[:blind_height_px] = (slats * (0.95, 1.0, 0.98) * np.interp(_TEXEL_INDICES, (0, 24), (0.6, 1))[:, None, None])[
        :blind_height_px
    ]
    return image


@cache_per_texture_set
def _generate_interior_atlas(textures: TextureSet) -> np.ndarray:
    rng, half = textures.create_rng("rooms"), WINDOW_GRID**2 // 2
    lace_fraction = rng.uniform(0.5, 0.75) if textures.region == "japan" else rng.uniform(0.1, 0.45)
    blinds = np.interp(np.arange(half), (0, 11, 24, 26), (0, 0, 90, _CELL_PX)).astype(int).tolist()
    cells = [_draw_home_interior(rng, lace_fraction) for _ in range(half)] + [
        _draw_office_interior(rng, blind_height_px) for blind_height_px in blinds
    ]
    return encode_color_map(pack_atlas(cells, WINDOW_GRID))


@cache_per_texture_set
def _generate_lit_interior_atlas(textures: TextureSet) -> np.ndarray:
    """The emission map of lit rooms, in which a room is about as bright as its curtains."""
    linear = linear_from_srgb(_generate_interior_atlas(textures))
    return encode_color_map(
        np.where(linear < 0.14, 2.4 * linear, np.maximum(0.34 - 0.5 * (linear - 0.14), 1.6 * linear - 0.3))
    )


@cache_per_texture_set
def get_window_material(textures: TextureSet) -> Material:
    reflectance = textures.create_rng("window").uniform(0.06, 0.13)  # from single to double glazing
    return Material(
        "window",
        (0.72, 0.74, 0.75),
        roughness=0.03,
        reflectance=reflectance,
        color_map=_generate_interior_atlas(textures),
    )


@cache_per_texture_set
def get_coated_glass_material(textures: TextureSet) -> Material:
    """The reflective glazing of office towers."""
    return Material(
        "coated glass", (0.2, 0.3, 0.36), roughness=0.03, reflectance=0.22, color_map=_generate_interior_atlas(textures)
    )


@cache_per_texture_set
def get_lit_glass_material(textures: TextureSet, coated: bool, is_residential: bool) -> Material:
    glass = get_coated_glass_material(textures) if coated else get_window_material(textures)
    nits = (2300, 1650, 900) if is_residential else (2200, 2400, 2350)
    return replace(
        glass,
        name=f"lit {glass.name}",
        emission_nits=nits,
        emission_map=_generate_lit_interior_atlas(textures),
        lamp=Lamp.DARK,
    )


@cache_per_texture_set
def get_distant_facade_material(kind: str, textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    """A grid of windows as one texture, for buildings too distant to need window geometry."""
    rng, cell = textures.create_rng(f"distant {kind}"), 32
    size = DISTANT_CELLS * cell
    _, rooms = generate_brick_pattern(rng, size, 2 * DISTANT_CELLS, DISTANT_CELLS, 1.0)
    y, x = (np.mgrid[:size, :size].astype(np.float32) % cell + 0.5) / cell
    rows = {"balconies": (0.06, 0.6), "glass": (0.0, 0.93)}.get(kind, (rng.uniform(0.18, 0.3), rng.uniform(0.66, 0.78)))
    glass = (
        (y > rows[0])
        & (y < rows[1])
        & ((abs(x - 0.5) < rng.uniform(0.18, 0.34)) if kind == "punched" else (x % 0.5 > 0.04))
    )
    interior = 0.09 + 0.22 * smoothstep(0.2, 1.6, rooms) * smoothstep(rows[0], rows[0] + 0.2, y)
    if kind == "glass":
        interior = 0.24 + 0.02 * rooms + 0.05 * generate_noise(rng, size, size / 2, 2.5) + 0.08 * (y > 0.66)
    elif kind == "balconies":
        interior = np.where(x < 0.3, 0.16 + 0.45 * y, interior)
    wall = (0.82 + 0.025 * generate_noise(rng, size, 100, 1.2, 4.0)) * (1 - 0.14 * (y > 0.95))
    tint = rgb(0.6, 0.9, 1.25) if kind == "glass" else rgb(0.85, 1.0, 1.15)
    _, lamps = generate_brick_pattern(
        rng, size, DISTANT_CELLS // (4 if kind in ("ribbons", "glass") else 1), DISTANT_CELLS, 1.0
    )
    lit_intensity = glass * (y > 0.2) * (y < 0.7) * smoothstep(0.3, 1.8, lamps) * np.exp(0.3 * rooms)
    emission = lit_intensity[..., None] * (0.8 + 0.2 * np.sin(40 * lamps)[..., None] * rgb(1, 0, -1.6)) + 0.006
    return Material(
        f"distant {kind}",
        roughness=0.5,
        color_map=encode_color_map(np.where(glass[..., None], interior[..., None] * tint, wall[..., None])),
        emission_nits=(1900, 1750, 1450),
        emission_map=encode_color_map(emission),
        lamp=Lamp.DARK,
    )
