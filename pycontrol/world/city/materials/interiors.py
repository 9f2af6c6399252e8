"""Shop interiors, as emissive textures with baked lighting."""

import random

import cv2
import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.materials.drawing import (
    Box,
    SrgbColor,
    create_canvas,
    draw_ellipse,
    draw_text,
    fill_rectangle,
    parse_srgb_colors,
)
from pycontrol.world.city.materials.patterns import generate_brick_pattern, get_atlas_cell_uv, pack_atlas
from pycontrol.world.city.materials.texture_set import TextureSet, cache_per_texture_set
from pycontrol.world.city.materials.trades import SIGN_VOCABULARIES, SignVocabulary
from pycontrol.world.modelling.builder import UvRect
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise

_VARIANT_COUNT = 4
_PACKAGE_COLORS = parse_srgb_colors(
    "e4e0d8 e4e0d8 d0ccc4 c8b898 a83830 c89838 486890 587850 48403c c87848 d0a8a8 a0b4c4 282828"
)
_BOTTLE_COLORS = parse_srgb_colors("281c10 203018 584020 c8c0a8 401410 788078")
_WALL_COLORS = {
    "eatery": parse_srgb_colors("8c6844 a88858 5c4028 b8a480"),
    "store": parse_srgb_colors("d8d8d0 d0ccc0 dcdcd8 c8c8c0"),
    "office": parse_srgb_colors("d0d0c8 c8c4b8 c0c8c8 d4ccbc"),
    "cafe": parse_srgb_colors("a89c88 605040 c4bcac 786858"),
}


def _create_emissive_material(name: str, image: np.ndarray, tile_m: float = 1.0, warm: bool = False) -> Material:
    nits = (2300, 1700, 1050) if warm else (2300, 2300, 2150)
    return Material(name, (0.45, 0.45, 0.45), emission_nits=nits, color_map=image, tile_m=tile_m)


@cache_per_texture_set
def get_shop_wall_material(textures: TextureSet) -> Material:
    rng, vocabulary = textures.create_scalar_rng("shop walls"), SIGN_VOCABULARIES[textures.region]
    return _create_emissive_material(
        "shop walls",
        pack_atlas(
            [_draw_wall(rng, vocabulary, trade, wall) for trade in _WALL_COLORS for wall in _WALL_COLORS[trade]],
            _VARIANT_COUNT,
        ),
    )


def sample_shop_wall_uv(rng: random.Random, trade: str) -> UvRect:
    return get_atlas_cell_uv(
        list(_WALL_COLORS).index(trade) * _VARIANT_COUNT + rng.randrange(_VARIANT_COUNT),
        _VARIANT_COUNT,
        len(_WALL_COLORS),
    )


@cache_per_texture_set
def get_shop_floor_material(warm: bool, textures: TextureSet) -> Material:
    rng = textures.create_rng("shop floor")
    joints, tiles = generate_brick_pattern(rng, 128, *((24, 3) if warm else (8, 8)), 1.0)
    shade = (
        (0.09 if warm else 0.26) * np.exp(0.08 * tiles + 0.25 * generate_noise(rng, 128, 70, 2.2)) * (1 - 0.4 * joints)
    )
    return _create_emissive_material("shop floor", encode_color_map(shade), 3.6, warm)


@cache_per_texture_set
def get_shop_ceiling_material(warm: bool, textures: TextureSet) -> Material:
    """Downlights in a dark ceiling if `warm`, else fluorescent tubes. The map stores a fifth of the radiance."""
    lamps, size = np.zeros((128, 128), np.float32), textures.create_rng("shop ceiling").uniform(0.8, 1.25)
    if warm:
        lamps[np.hypot(*(np.mgrid[:128, :128] % 64 - 32)) < 3.5] = 1
    else:
        lamps[28:34, 20:100] = lamps[92:98, 20:100] = 1
    shade = lamps + size * (0.012 if warm else 0.06) + 0.25 * cv2.GaussianBlur(lamps, (0, 0), 8)
    nits = (13000, 9500, 5500) if warm else (11000, 11000, 10500)
    return Material("shop ceiling", emission_nits=nits, color_map=encode_color_map(shade), tile_m=2.6 * size)


def _draw_wall(rng: random.Random, vocabulary: SignVocabulary, trade: str, color: SrgbColor) -> np.ndarray:
    """Five metres of wall, from floor to ceiling."""
    image = create_canvas(512, 256, color)
    if trade == "store":
        for left in range(0, 512, 86):
            _draw_shelves(rng, image, (left + 2, rng.choice((62, 62, 84)), left + 84, 246), _PACKAGE_COLORS)
            fill_rectangle(image, (left + 8, 30, left + 78, 54), rng.choice(_PACKAGE_COLORS[4:10]))
            draw_text(image, rng.choice(vocabulary.notices), (left + 12, 34, left + 74, 50), _PACKAGE_COLORS[0])
    else:
        _draw_furniture(rng, vocabulary, image, trade)
    y, x = np.mgrid[:256, :512].astype(np.float32)
    light_pattern = 1 + (0.06 if trade in ("store", "office") else 0.3) * np.cos(x / 20.4) * np.exp(
        -((y / 70 - 0.9) ** 2)
    )
    light = light_pattern * np.interp(y, (0, 30, 150, 240, 255), (0.66, 0.92, 0.86, 0.62, 0.35))
    return (cv2.GaussianBlur(image, (0, 0), 0.7) * light[..., None]).clip(0, 255).astype(np.uint8)


def _draw_shelves(rng: random.Random, image: np.ndarray, box: Box, goods_colors: tuple[SrgbColor, ...]) -> None:
    left, top, right, bottom = box
    fill_rectangle(image, box, (52, 48, 44))
    pitch = rng.randint(21, 30)
    for shelf in range(top + pitch, bottom, pitch):
        x = left
        while x < right - 4:
            width, height = rng.randint(4, 9), rng.randint(9, pitch - 6)
            color, label = rng.choice(goods_colors), rng.choice(goods_colors)
            for _ in range(rng.randint(1, 3)):
                end = min(x + width, right)
                fill_rectangle(image, (x, shelf - height, end - 1, shelf), color)
                fill_rectangle(image, (x, shelf - 2 * height // 3, end - 1, shelf - height // 3), label)
                x = end
        fill_rectangle(image, (left, shelf, right, shelf + 3), (200, 198, 190))


def _draw_furniture(rng: random.Random, vocabulary: SignVocabulary, image: np.ndarray, trade: str) -> None:
    wood = rng.choice(
        parse_srgb_colors("483420 6c5030 302820") if trade != "office" else parse_srgb_colors("a8a49c 8c8478 b8b4a8")
    )
    image[:, :: rng.choice((11, 43, 86))] //= 2 if trade != "office" else 1
    left = 4
    while left < 430:
        width, item_sample = rng.randint(44, 78), rng.random()
        if item_sample < 0.2:
            fill_rectangle(image, (left, 60, left + width, 256), (44, 38, 34))
        elif item_sample < 0.55:
            _draw_shelves(
                rng, image, (left, 62, left + width, 160), _PACKAGE_COLORS[:7] if trade == "office" else _BOTTLE_COLORS
            )
        elif trade == "eatery":
            for x in range(left, left + width - 12, 14):
                fill_rectangle(image, (x, 44, x + 12, 96), (222, 212, 188))
                draw_text(image, rng.choice(vocabulary.trades[trade].businesses), (x + 1, 46, x + 11, 94), (30, 24, 20))
        else:
            fill_rectangle(image, (left + 6, 72, left + width - 6, 130), wood)
            fill_rectangle(image, (left + 8, 74, left + width - 8, 128), _PACKAGE_COLORS[0])
            fill_rectangle(
                image, (left + 13, 80, left + width - 13, rng.randint(100, 122)), rng.choice(_PACKAGE_COLORS[3:])
            )
        left += width + rng.randint(4, 24)
    fill_rectangle(image, (0, 168, 512, 256), wood)
    fill_rectangle(image, (0, 163, 512, 168), (190, 176, 150))
    for x in range(14, 490, 52):
        fill_rectangle(image, (x + rng.randint(0, 30), rng.randint(146, 158), x + 38, 163), rng.choice(_PACKAGE_COLORS))
        draw_ellipse(image, (x, 178, x + 32, 208), (34, 28, 26))
        for leg in (x + 3, x + 27):
            fill_rectangle(image, (leg, 200, leg + 3, 254), (28, 24, 22))
