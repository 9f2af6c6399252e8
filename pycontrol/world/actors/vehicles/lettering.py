"""Number plates, signs and the graphics of invented companies, for each region."""

import colorsys
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import RGB, Material
from pycontrol.world.actors.fleet import sample_weighted
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles.materials import PAINT
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import encode_color_map, render_text

PlateType = Literal["private", "kei", "commercial"]

_WHITE, _YELLOW, _BLACK = (0.68, 0.68, 0.65), (0.7, 0.46, 0.03), (0.01, 0.01, 0.01)
# Background and text colours.
_JAPANESE_PLATE_COLORS = {
    "private": (_WHITE, (0.01, 0.07, 0.03)),
    "kei": (_YELLOW, _BLACK),
    "commercial": ((0.01, 0.09, 0.04), _WHITE),
}
# Front and rear background colours. One pair applies to a whole city.
_EUROPEAN_PLATE_WEIGHTS = {(_WHITE, _WHITE): 7, (_WHITE, _YELLOW): 2, (_YELLOW, _YELLOW): 1}
_LETTERS, _DIGITS = "ABCDEFGHJKLMNPRSTVWXYZ", "0123456789"
_NAME_PARTS = {
    "japan": (list("霧朝山川港北青松"), list("町日田野島原")),
    "latin": (
        ("Al", "Bren", "Cor", "Dal", "Fen", "Hart", "Kel", "Mar", "Nor", "Ost", "Ren", "Wex"),
        ("by", "co", "dale", "ford", "gate", "ley", "mann", "ton", "vik", "wood"),
    ),
}
_TRADES = {
    "japan": ("運輸", "急便", "工務店", "電気", "食品", "不動産"),
    "latin": ("Logistics", "Express", "& Sons", "Electric", "Foods", "Rental", "Service"),
}


class Plates(NamedTuple):
    width: float
    height: float
    front: Paint | None
    rear: Paint


def sample_accent_color(rng: np.random.Generator) -> RGB:
    """A saturated colour for liveries: mostly blue, red or green."""
    hue = rng.normal(sample_weighted(rng, {0.62: 4, 0.0: 3, 0.38: 2, 0.1: 1.5}), 0.025) % 1
    return colorsys.hsv_to_rgb(hue, rng.uniform(0.85, 0.98), rng.uniform(0.12, 0.55))


def sample_place_name(rng: np.random.Generator, region: RegionName) -> str:
    return "".join(str(rng.choice(parts)) for parts in _NAME_PARTS["japan" if region == "japan" else "latin"])


def sample_company_name(rng: np.random.Generator, region: RegionName) -> str:
    if region == "japan":
        return sample_place_name(rng, region) + str(rng.choice(_TRADES["japan"]))
    name = f"{sample_place_name(rng, region)} {rng.choice(_TRADES['latin'])}"
    return name.upper() if rng.random() < 0.5 else name


def build_plates(plate_type: PlateType, rng: np.random.Generator, style: ActorStyle) -> Plates:
    def fill_pattern(pattern: str) -> str:
        alphabets = {"A": _LETTERS, "0": _DIGITS}
        return "".join(str(rng.choice(list(alphabets.get(symbol, symbol)))) for symbol in pattern)

    def build_paint(image: np.ndarray) -> Paint:
        return Paint(Material("number plate", roughness=0.45, color_map=encode_color_map(image)))

    if style.region == "japan":
        background, color = _JAPANESE_PLATE_COLORS[plate_type]
        image = np.full((64, 128, 3), background, np.float32)
        draw_text(image, sample_place_name(rng, "japan") + fill_pattern(" 500"), (30, 6, 68, 16), color)
        draw_text(image, str(rng.choice(list("さすなはみら"))), (7, 36, 14, 16), color)
        draw_text(image, fill_pattern("00-00"), (28, 27, 93, 31), color, 2)
        paint = build_paint(image)
        return Plates(0.33, 0.165, paint, paint)
    if style.region == "usa":
        background = sample_weighted(
            rng, {_WHITE: 7, (0.4, 0.55, 0.68): 1, (0.68, 0.45, 0.08): 1, (0.66, 0.6, 0.45): 1}
        )
        image = np.full((64, 128, 3), background, np.float32)
        draw_text(image, sample_place_name(rng, "usa"), (36, 5, 56, 11), sample_accent_color(rng))
        draw_text(
            image, fill_pattern(str(rng.choice(["0AAA000", "AAA 0000"]))), (8, 21, 112, 32), (0.01, 0.015, 0.08), 2
        )
        paint = build_paint(image)
        return Plates(0.305, 0.152, paint if rng.random() < 0.6 else None, paint)
    city_rng = np.random.default_rng([style.city_seed, 21])
    backgrounds = sample_weighted(city_rng, _EUROPEAN_PLATE_WEIGHTS)
    text = fill_pattern(str(city_rng.choice(["AA00 AAA", "A AA 0000", "AA-000-AA", "00-AAA-0"])))
    paints = []
    for background in backgrounds:
        image = np.full((32, 128, 3), background, np.float32)
        image[:, :10] = (0.01, 0.04, 0.35)
        draw_text(image, text, (14, 5, 110, 22), _BLACK, 2)
        paints.append(build_paint(image))
    return Plates(0.52, 0.11, paints[0], paints[1])


def draw_text(
    image: np.ndarray, text: str, box: tuple[int, int, int, int], color: tuple[float, ...], stroke_width: int = 1
) -> None:
    """Draw `text` into the linear RGB `image`, stretched to `box`: left, top, width and height in pixels."""
    left, top, width, height = box
    window = image[top : top + height, left : left + width]
    window += render_text(text, width, height, stroke_width)[..., None] * (np.asarray(color) - window)


def build_sign_material(text: str, background_color: RGB, text_color: RGB, nits: float = 0.0) -> Paint:
    image = np.full((64, 256, 3), background_color, np.float32)
    draw_text(image, text, (20, 12, 216, 40), text_color)
    return Paint(
        Material("signboard", roughness=0.45, color_map=encode_color_map(image), emission_nits=(nits, nits, nits))
    )


def draw_company_graphic(rng: np.random.Generator, region: RegionName, background_color: RGB) -> np.ndarray:
    """A 256x128 linear RGB image of a logo, a name, a telephone number and sometimes a curved stripe."""
    image = np.full((128, 256, 3), background_color, np.float32)
    color, logo_color = sample_accent_color(rng), sample_accent_color(rng)
    v, u = np.ogrid[:128, :256]
    if rng.random() < 0.5:
        centre = 112 + rng.uniform(0, 10) * np.sin(u / rng.uniform(40, 120) + rng.uniform(0, 6))
        image[np.abs(v - centre) < rng.uniform(3, 12)] = logo_color
    power, radius = rng.uniform(1, 4), rng.uniform(14, 26)
    distance = (np.abs(u - 32) ** power + np.abs(v - 48) ** power) ** (1 / power)
    image[(distance < radius) & (distance > radius * rng.uniform(-0.5, 0.7))] = logo_color
    name_box = 66, int(rng.integers(18, 32)), int(rng.integers(140, 184)), int(rng.integers(22, 38))
    draw_text(image, sample_company_name(rng, region), name_box, color, int(rng.integers(1, 4)))
    telephone = f"0{rng.integers(100, 1000)} {rng.integers(100, 1000)} {rng.integers(1000, 10000)}"
    draw_text(image, telephone, (66, 76, int(rng.integers(90, 150)), int(rng.integers(10, 17))), _BLACK)
    return image


def build_signwriting_paint(rng: np.random.Generator, region: RegionName) -> Paint:
    """Body paint with a company graphic. The background is white, so the instance's tint colours it."""
    image = draw_company_graphic(rng, region, (1.0, 1.0, 1.0))
    return Paint(replace(PAINT.material, color_map=encode_color_map(image)))


def build_advert_paint(rng: np.random.Generator, region: RegionName) -> Paint:
    red, green, blue = 0.25 + 0.9 * np.array(sample_accent_color(rng))
    image = draw_company_graphic(rng, region, (red, green, blue))
    return Paint(Material("advert", roughness=0.4, color_map=encode_color_map(image)))
