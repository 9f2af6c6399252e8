"""Shop signs, banners, posters and the fronts of vending machines."""

import random
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.materials.drawing import (
    WHITE,
    Box,
    SrgbColor,
    create_canvas,
    draw_ellipse,
    draw_text,
    fill_rectangle,
    parse_srgb_colors,
)
from pycontrol.world.city.materials.patterns import get_atlas_cell_uv, pack_atlas
from pycontrol.world.city.materials.plain import parse_linear_colors
from pycontrol.world.city.materials.posters import draw_advert, draw_listings, draw_menu, draw_vending_front
from pycontrol.world.city.materials.texture_set import DEFAULT_TEXTURES, TextureSet, cache_per_texture_set
from pycontrol.world.city.materials.trades import SIGN_VOCABULARIES, SignVocabulary, Trade
from pycontrol.world.city.rng import Rng
from pycontrol.world.modelling.builder import Paint, UvRect

_FASCIAS_PER_TRADE = 24
_FASCIA_GRID, _BLADE_GRID, _POSTER_GRID = (4, 32), (16, 4), (8, 4)
_TENANT_SIGN_COUNT, _BANNER_COUNT = 44, 16  # cells of the blade atlas; the rest are the sides of vending machines
_VENDING_HEX_CODES = "b81c1c e8e8e4 1c4c9c d8d4c4"
_TRADE_NAMES = list(SIGN_VOCABULARIES["japan"].trades)


class Sign(NamedTuple):
    paint: Paint
    uv: UvRect


def sample_fascia_sign(rng: Rng, trade: str, textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    """A sign with aspect ratio 4:1. Its left edge is uniform, and can be stretched to extend the board."""
    index = _TRADE_NAMES.index(trade) * _FASCIAS_PER_TRADE + rng.sample_without_replacement(trade, _FASCIAS_PER_TRADE)
    return Sign(Paint(_get_fascia_material(textures)), get_atlas_cell_uv(index, *_FASCIA_GRID))


def sample_noren_sign(rng: Rng, textures: TextureSet) -> Sign:
    return Sign(Paint(_get_dyed_cloth_material(textures)), sample_fascia_sign(rng, "eatery", textures).uv)


@cache_per_texture_set
def _get_dyed_cloth_material(textures: TextureSet) -> Material:
    return replace(_get_fascia_material(textures), name="dyed cloth", roughness=0.9, emission_nits=(0, 0, 0))


def get_chain_sign(index: int, textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    """The name of a chain of convenience stores."""
    return Sign(
        Paint(_get_fascia_material(textures)),
        get_atlas_cell_uv(len(_TRADE_NAMES) * _FASCIAS_PER_TRADE + index, *_FASCIA_GRID),
    )


def sample_blade_sign(rng: Rng, cloth: bool = False, textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    """A sign with aspect ratio 1:4."""
    index = (
        _TENANT_SIGN_COUNT + rng.sample_without_replacement("banners", _BANNER_COUNT)
        if cloth
        else rng.sample_without_replacement("blades", _TENANT_SIGN_COUNT)
    )
    return Sign(Paint(_get_blade_material(not cloth, textures)), get_atlas_cell_uv(index, *_BLADE_GRID))


def get_pole_advert(index: int, textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    return Sign(Paint(_get_blade_material(False, textures)), get_atlas_cell_uv(2 + 4 * index, *_BLADE_GRID))


def get_drinks_advert(design: int, textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    return Sign(
        Paint(_get_blade_material(False, textures)),
        get_atlas_cell_uv(_TENANT_SIGN_COUNT + _BANNER_COUNT + design, *_BLADE_GRID),
    )


@cache_per_texture_set
def get_timetable_sign() -> Sign:
    """A bus timetable, which has no lettering and so suits every region."""
    material = Material("timetable", (0.66, 0.66, 0.66), 0.4, color_map=draw_listings(random.Random(52)))
    return Sign(Paint(material), get_atlas_cell_uv(0, 1, 1))


def sample_poster(rng: random.Random, kind: str = "advert", textures: TextureSet = DEFAULT_TEXTURES) -> Sign:
    """A square `advert`, `menu` or sheet of `listings`."""
    index = rng.randrange(*{"advert": (0, 20), "menu": (20, 28), "listings": (28, 32)}[kind])
    return Sign(Paint(_get_poster_material(textures)), get_atlas_cell_uv(index, *_POSTER_GRID))


def _create_backlit_material(name: str, image: np.ndarray, nits: float) -> Material:
    return Material(name, (0.66, 0.66, 0.66), 0.4, emission_nits=(nits, nits, 0.95 * nits), color_map=image)


@cache_per_texture_set
def _get_fascia_material(textures: TextureSet) -> Material:
    rng, vocabulary = textures.create_scalar_rng("fascias"), SIGN_VOCABULARIES[textures.region]
    cells = [_draw_fascia(rng, trade) for trade in vocabulary.trades.values() for _ in range(_FASCIAS_PER_TRADE)]
    for index in range(_FASCIA_GRID[0] * _FASCIA_GRID[1] - len(cells)):
        cells.append(create_canvas(512, 128, WHITE))
        draw_text(cells[-1], vocabulary.chain_names[index % 3], (30, 14, 400, 112), (28, 84, 168), "italic")
        _draw_emblem(rng, cells[-1], (410, 22, 494, 106), "24", (216, 100, 28), WHITE)
    nits = 1300 if textures.region == "japan" else rng.uniform(200, 700)
    return _create_backlit_material("fascias", pack_atlas(cells, _FASCIA_GRID[0]), nits)


@cache_per_texture_set
def _get_blade_material(lit: bool, textures: TextureSet) -> Material:
    return _create_backlit_material("blade signs" if lit else "banners", _generate_blade_atlas(textures), 1500 * lit)


@cache_per_texture_set
def _generate_blade_atlas(textures: TextureSet) -> np.ndarray:
    rng, vocabulary = textures.create_scalar_rng("blades"), SIGN_VOCABULARIES[textures.region]
    trades = list(vocabulary.trades.values())
    cells = [_draw_blade(rng, vocabulary, trades[index % 4]) for index in range(_TENANT_SIGN_COUNT)]
    cells += [_draw_banner(rng, vocabulary, trades[index % 2]) for index in range(_BANNER_COUNT)]
    for body_color, text_color in zip(
        parse_srgb_colors(_VENDING_HEX_CODES), parse_srgb_colors("f0f0f0 1c4c9c f0f0f0 483020"), strict=True
    ):
        cells.append(create_canvas(128, 512, body_color))
        text = rng.choice(("つめたい飲料", "天然水", "香る珈琲") if textures.region == "japan" else vocabulary.notices)
        draw_text(cells[-1], text, (14, 30, 114, 480), text_color, "italic")
    return pack_atlas(cells, _BLADE_GRID[0])


@cache_per_texture_set
def _get_poster_material(textures: TextureSet) -> Material:
    rng, vocabulary = textures.create_scalar_rng("posters"), SIGN_VOCABULARIES[textures.region]
    cells = [draw(rng, vocabulary) for draw, count in ((draw_advert, 20), (draw_menu, 8)) for _ in range(count)]
    cells += [draw_listings(rng) for _ in range(4)]
    return _create_backlit_material("posters", pack_atlas(cells, _POSTER_GRID[0]), 700)


def _sample_color_scheme(rng: random.Random, trade: Trade) -> list[SrgbColor]:
    """One of the trade's schemes, with a random gain on each channel."""
    fading = rng.uniform(0.85, 1.0)
    red_gain, green_gain, blue_gain = (fading * rng.uniform(0.95, 1.0) for _ in range(3))
    return [
        (int(red * red_gain), int(green * green_gain), int(blue * blue_gain))
        for red, green, blue in rng.choice(trade.color_schemes)
    ]


def _draw_fascia(rng: random.Random, trade: Trade) -> np.ndarray:
    (background, text_color, accent), font_style = (
        _sample_color_scheme(rng, trade),
        rng.choice(trade.font_styles),
    )
    name, business = rng.choice(trade.names), rng.choice(trade.businesses)
    layout = rng.random()
    image = create_canvas(512, 128, background)
    if layout < 0.3:
        _draw_emblem(rng, image, (30, 26, 102, 98), name[0], accent, background)
        draw_text(image, name + business, (114, 18, 490, 84), text_color, font_style)
        draw_text(image, rng.choice(trade.small_print), (114, 90, 490, 110), text_color, "plain")
    elif layout < 0.55:
        fill_rectangle(image, (28, 24, 170, 74), accent)
        draw_text(image, business, (34, 30, 164, 68), background)
        draw_text(image, rng.choice(trade.small_print), (28, 82, 170, 102), text_color, "plain")
        draw_text(image, name, (184, 16, 490, 110), text_color, font_style)
    elif layout < 0.8:
        draw_text(image, rng.choice(trade.small_print), (60, 12, 452, 32), text_color, "plain")
        draw_text(image, name + business, (34, 38, 478, 108), text_color, font_style)
    else:
        draw_text(image, name + business, (50, 30, 462, 94), text_color, font_style)
    if rng.random() < 0.4:
        fill_rectangle(image, (0, 114, 512, 128), accent)
    return image


def _draw_emblem(
    rng: random.Random, image: np.ndarray, box: Box, letter: str, color: SrgbColor, background: SrgbColor
) -> None:
    (draw_ellipse if rng.random() < 0.6 else fill_rectangle)(image, box, color)
    draw_text(image, letter, (box[0] + 12, box[1] + 12, box[2] - 12, box[3] - 12), background, "round")


def _draw_blade(rng: random.Random, vocabulary: SignVocabulary, trade: Trade) -> np.ndarray:
    (background, text_color, accent), image = _sample_color_scheme(rng, trade), create_canvas(128, 512, WHITE)
    name, business = rng.choice(trade.names), rng.choice(trade.businesses)
    if name.isascii():
        # Latin names are written horizontally on a stack of small plates, one per floor.
        for floor in range(4):
            tenant = rng.choice(list(vocabulary.trades.values())[:4])
            background, text_color, accent = rng.choice(tenant.color_schemes)
            top = 128 * floor
            fill_rectangle(image, (0, top + 2, 128, top + 126), background)
            draw_text(
                image,
                rng.choice(tenant.names),
                (10, top + 14, 118, top + 52),
                text_color,
                rng.choice(tenant.font_styles),
            )
            draw_text(image, rng.choice(tenant.businesses), (10, top + 58, 118, top + 90), text_color)
            draw_text(image, rng.choice(vocabulary.directions), (10, top + 98, 118, top + 118), accent)
        return image
    fill_rectangle(image, (0, 0, 128, 512), background)
    top = 22
    if len(name + business) < 5:
        _draw_emblem(rng, image, (28, 20, 100, 92), name[0], accent, background)
        top = 104
    draw_text(image, name + business, (20, top, 108, 440), text_color, rng.choice(trade.font_styles))
    fill_rectangle(image, (0, 452, 128, 512), accent)
    draw_text(image, rng.choice(vocabulary.directions), (14, 460, 114, 498), background)
    return image


def _draw_banner(rng: random.Random, vocabulary: SignVocabulary, trade: Trade) -> np.ndarray:
    background, text_color, accent = _sample_color_scheme(rng, trade)
    image = create_canvas(128, 512, background)
    fill_rectangle(image, (0, 0, 128, 50), accent)
    draw_text(
        image,
        rng.choice([*vocabulary.notices, *trade.businesses]),
        (12, 64, 96, 490),
        text_color,
        rng.choice(trade.font_styles),
    )
    draw_text(image, rng.choice(trade.small_print), (100, 70, 118, 400), text_color, "plain")
    return image


VENDING_COLORS = parse_linear_colors(_VENDING_HEX_CODES)


@cache_per_texture_set
def get_vending_front_material(textures: TextureSet = DEFAULT_TEXTURES) -> Material:
    rng = textures.create_scalar_rng("vending fronts")
    return _create_backlit_material(
        "vending fronts",
        pack_atlas([draw_vending_front(rng, body_color) for body_color in parse_srgb_colors(_VENDING_HEX_CODES)], 4),
        1300,
    )
