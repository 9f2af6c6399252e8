"""Textures of adverts, menus, property listings and the fronts of vending machines."""

import random

import cv2
import numpy as np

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
from pycontrol.world.city.materials.trades import SIGN_VOCABULARIES, SignVocabulary

_TEXT_COLOR: SrgbColor = (28, 26, 26)
_FOOD_COLORS = parse_srgb_colors("c8903c a85820 e0c888 6c3018 d8b060 5c7c2c c03820 ece0c8")
_GOODS_COLORS = parse_srgb_colors("e8e8e0 d8d8d8 c82820 2c58a8 e0b830 3c8848 382820 d87828 90b8d8 202024")


def _draw_dish(rng: random.Random, image: np.ndarray, box: Box) -> None:
    """A photograph of food."""
    dish_image = create_canvas(96, 72, rng.choice(parse_srgb_colors("281c14 48301c d8d0c0 181818")))
    draw_ellipse(dish_image, (6, 18, 90, 70), (20, 14, 10))
    draw_ellipse(dish_image, (6, 10, 90, 62), rng.choice(parse_srgb_colors("e8e4dc 701814 e8e4dc")))
    draw_ellipse(dish_image, (14, 15, 82, 53), rng.choice(_FOOD_COLORS[:4]))
    for _ in range(26):
        x, y = rng.randint(22, 62), rng.randint(16, 42)
        draw_ellipse(dish_image, (x, y, x + rng.randint(4, 16), y + rng.randint(3, 8)), rng.choice(_FOOD_COLORS))
    image[box[1] : box[3], box[0] : box[2]] = cv2.resize(
        cv2.blur(dish_image, (2, 2)), (box[2] - box[0], box[3] - box[1])
    )


def _draw_landscape(rng: random.Random, vocabulary: SignVocabulary, image: np.ndarray) -> None:
    """Adverts show no people or vehicles, which a detector would find where the labels have none."""
    image[60:200] = np.linspace(rng.choice(parse_srgb_colors("5890d0 d89870 88b8e0")), (230, 232, 228), 140)[:, None]
    for top, color in (
        (100, (130, 150, 176)),
        (140, (84, 116, 100)),
        (168, rng.choice(parse_srgb_colors("507838 d8a0b0 3870a0"))),
    ):
        ridge = [(x, top + rng.randint(0, 28)) for x in range(0, 257, 32)]
        cv2.fillPoly(image, [np.array([*ridge, (256, 200), (0, 200)])], color, cv2.LINE_AA)
    draw_text(image, rng.choice(vocabulary.trades["office"].small_print), (16, 68, 240, 92), _TEXT_COLOR, "serif")


def draw_advert(rng: random.Random, vocabulary: SignVocabulary) -> np.ndarray:
    trade = vocabulary.trades[name := rng.choice(("eatery", "store", "office", "office"))]
    background, text_color, accent = rng.choice(trade.color_schemes)
    image = create_canvas(
        256, 256, rng.choice(parse_srgb_colors("d8e4ec ece4d8 e8d8dc a8c8e0")) if name == "office" else background
    )
    if name == "office":
        _draw_landscape(rng, vocabulary, image)
        text_color = (28, 52, 120)
    elif name == "eatery":
        _draw_dish(rng, image, (0, 60, 256, 200))
    else:
        draw_text(image, vocabulary.sample_price(rng), (16, 70, 240, 160), accent, "italic")
        draw_text(image, rng.choice(trade.small_print), (16, 170, 240, 190), text_color)
    draw_text(
        image,
        rng.choice(trade.businesses if name == "office" else vocabulary.notices),
        (16, 10, 240, 54),
        text_color,
        rng.choice(trade.font_styles),
    )
    fill_rectangle(image, (0, 200, 256, 256), accent)
    draw_text(image, rng.choice(trade.names) + vocabulary.branch_suffix, (16, 208, 240, 244), background)
    return image


def draw_menu(rng: random.Random, vocabulary: SignVocabulary) -> np.ndarray:
    background, text_color, _ = rng.choice(vocabulary.trades["eatery"].color_schemes)
    image, columns = create_canvas(256, 256, background), rng.randint(2, 3)
    draw_text(image, rng.choice(vocabulary.menu_titles), (20, 10, 236, 44), text_color, "brush")
    pitch = 240 // columns
    for top in range(52, 240, 66):
        for left in range(10, 240, pitch):
            _draw_dish(rng, image, (left, top, left + pitch - 6, top + 44))
            draw_text(
                image,
                vocabulary.sample_price(rng),
                (left, top + 46, left + pitch - 6, top + 60),
                text_color,
            )
    return image


def draw_listings(rng: random.Random) -> np.ndarray:
    image = create_canvas(256, 256, (70, 74, 76))
    for top in range(6, 250, 62):
        for left in range(6, 250, 62):
            fill_rectangle(image, (left, top, left + 57, top + 57), WHITE)
            fill_rectangle(image, (left + 2, top + 2, left + 55, top + 11), rng.choice(_GOODS_COLORS[2:6]))
            fill_rectangle(image, (left + 4, top + 16, left + 26, top + rng.randint(36, 52)), (190, 176, 150))
            image[top + 16 : top + 52 : 5, left + 30 : left + 53] = 120
    return image


def draw_vending_front(rng: random.Random, body_color: SrgbColor) -> np.ndarray:
    image = create_canvas(256, 512, body_color)
    fill_rectangle(image, (14, 22, 242, 278), (90, 92, 96))
    fill_rectangle(image, (18, 26, 238, 274), (226, 232, 236))
    for top in (34, 114, 194):
        fill_rectangle(image, (18, top + 56, 238, top + 74), (44, 48, 56))
        for left in range(22, 226, 18):
            color, neck = rng.choice(_GOODS_COLORS), top + rng.choice((10, 10, 26))
            fill_rectangle(
                image, (left + 4, neck - 9 * (neck < top + 20), left + 10, neck), rng.choice(_GOODS_COLORS[:3])
            )
            fill_rectangle(image, (left, neck, left + 14, top + 55), color)
            fill_rectangle(image, (left, top + 34, left + 14, top + 45), rng.choice(_GOODS_COLORS))
            fill_rectangle(image, (left + 11, neck, left + 14, top + 55), (color[0] // 2, color[1] // 2, color[2] // 2))
            fill_rectangle(image, (left, top + 58, left + 14, top + 63), (60, 120, 220) if top < 190 else (210, 50, 40))
            draw_ellipse(image, (left + 2, top + 66, left + 12, top + 71), (190, 196, 200))
    image[294:400, 20:146] = cv2.resize(
        draw_advert(rng, SIGN_VOCABULARIES["japan"]), (126, 106), interpolation=cv2.INTER_AREA
    )
    for box in (172, 296, 232, 322), (172, 334, 200, 372), (210, 336, 232, 356), (196, 392, 226, 412):
        fill_rectangle(image, box, (56, 58, 62))
    fill_rectangle(image, (28, 424, 204, 478), (110, 110, 112))
    fill_rectangle(image, (32, 428, 200, 474), (22, 22, 24))
    return image
