"""Random body parameters and clothing, for a region, a season and the weather."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import RGB
from pycontrol.world.actors.fleet import sample_weighted
from pycontrol.world.actors.people.skeleton import HEIGHT_M
from pycontrol.world.actors.style import ActorStyle

Top = Literal["suit", "coat", "jacket", "puffer", "sweater", "hoodie", "shirt", "tee"]
Pattern = Literal["none", "stripes", "check", "panels", "print", "high visibility"]
Bottom = Literal["trousers", "jeans", "wide", "shorts", "skirt", "long skirt"]
Hair = Literal["short", "parted", "bob", "long", "ponytail", "bald"]
Hat = Literal["none", "cap", "bucket", "beanie", "hood", "helmet", "cycle helmet"]
ArmPose = Literal["free", "carrying", "holding", "pocket", "phone", "umbrella"]
Bag = Literal["none", "briefcase", "backpack", "tote", "shopping"]

APPEARANCE_COUNT = 96  # in each city

HAND_BAGS = ("briefcase", "shopping")

# Linear albedos. Street clothes are mostly dark or neutral, and the coloured ones have low saturation.
_BLACK, _CHARCOAL, _NAVY = (0.014, 0.014, 0.016), (0.04, 0.041, 0.045), (0.015, 0.019, 0.036)
_GREY, _WHITE, _CREAM = (0.19, 0.19, 0.195), (0.72, 0.72, 0.72), (0.6, 0.56, 0.48)
_BEIGE, _CAMEL, _BROWN = (0.38, 0.32, 0.24), (0.24, 0.155, 0.09), (0.058, 0.038, 0.027)
_OLIVE, _WINE, _RED = (0.068, 0.067, 0.05), (0.07, 0.024, 0.028), (0.27, 0.045, 0.04)
_SKY, _BLUE, _PINK = (0.42, 0.49, 0.6), (0.045, 0.085, 0.17), (0.52, 0.39, 0.38)
_MUSTARD, _DENIM, _FADED_DENIM = (0.33, 0.25, 0.12), (0.028, 0.04, 0.065), (0.125, 0.165, 0.225)
_BRIGHT_BLUE, _GREEN = (0.03, 0.16, 0.45), (0.04, 0.17, 0.08)

_TOP_COLORS: dict[Top, tuple[RGB, ...]] = {
    "suit": (_BLACK, _BLACK, _CHARCOAL, _NAVY, _NAVY, (0.08, 0.08, 0.088)),
    "coat": (_BEIGE, _BEIGE, _CAMEL, _BLACK, _BLACK, _NAVY, _GREY, _CREAM),
    "jacket": (_OLIVE, _NAVY, _BLACK, _BLACK, _BEIGE, _FADED_DENIM, _BROWN, _GREY, _WINE, _RED, _BLUE),
    "puffer": (_BLACK, _BLACK, _NAVY, _NAVY, _OLIVE, _CHARCOAL, _RED, _BEIGE, _BLUE, _BRIGHT_BLUE, _WHITE),
    "sweater": (_GREY, _CREAM, _NAVY, _WINE, _MUSTARD, _PINK, _WHITE, _CHARCOAL, _BEIGE),
    "hoodie": (_GREY, _GREY, _BLACK, _NAVY, _CREAM, _OLIVE, _WINE),
    "shirt": (_WHITE, _WHITE, _WHITE, _SKY, _CREAM, _PINK),
    "tee": (_WHITE, _WHITE, _BLACK, _BLACK, _GREY, _BLUE, _OLIVE, _SKY, _RED, _BRIGHT_BLUE, _GREEN, _PINK, _MUSTARD),
}
_HIGH_VISIBILITY_COLORS = (0.72, 0.9, 0.03), (0.72, 0.9, 0.03), (0.95, 0.25, 0.02)
_DARK_COLORS = _BLACK, _BLACK, _BLACK, _CHARCOAL, _NAVY, _NAVY, _BROWN, _OLIVE
_ACCESSORY_COLORS = (*_DARK_COLORS, _GREY, _CREAM, _RED, _WINE, _BLUE, _BRIGHT_BLUE, _CAMEL)
_HAIR_COLORS = (0.016, 0.014, 0.013), (0.045, 0.027, 0.017), (0.13, 0.075, 0.04), (0.42, 0.3, 0.15), (0.2, 0.065, 0.025)
_GREY_HAIR = (0.27, 0.265, 0.26)
_SKIN_TONES = np.array([(0.64, 0.45, 0.37), (0.53, 0.35, 0.26), (0.3, 0.165, 0.1), (0.085, 0.045, 0.03)])


class _Demographics(NamedTuple):
    mean_heights_m: tuple[float, float]  # of men and of women
    mean_girth: float
    skin_weights: dict[tuple[float, float], float]  # by range of fractional index into `_SKIN_TONES`
    hair_weights: tuple[float, ...]  # of `_HAIR_COLORS`, for light skin
    mask_probability: float
    suit_factor: float


_DEMOGRAPHICS: dict[RegionName, _Demographics] = {
    "japan": _Demographics((1.71, 1.58), 1.0, {(0.5, 1.4): 97, (1.4, 3): 3}, (65, 27, 8, 0, 0), 0.22, 1.0),
    "europe": _Demographics(
        (1.78, 1.65), 1.05, {(0, 1.1): 82, (1.1, 2.2): 12, (2.2, 3): 6}, (15, 35, 28, 19, 3), 0.01, 0.4
    ),
    "usa": _Demographics(
        (1.76, 1.62), 1.11, {(0, 1.1): 62, (1.1, 2.2): 24, (2.2, 3): 14}, (20, 36, 25, 16, 3), 0.02, 0.3
    ),
}
_TOP_WEIGHTS: dict[SeasonName, dict[Top, float]] = {
    "spring": {"jacket": 30, "coat": 12, "puffer": 8, "sweater": 14, "hoodie": 12, "shirt": 8, "tee": 6, "suit": 14},
    "summer": {"jacket": 7, "sweater": 6, "hoodie": 5, "shirt": 26, "tee": 48, "suit": 9},
    "autumn": {"jacket": 32, "coat": 20, "puffer": 18, "sweater": 9, "hoodie": 11, "shirt": 2, "suit": 12},
    "winter": {"jacket": 20, "coat": 36, "puffer": 38, "hoodie": 4, "suit": 3},
}
_COLDNESS: dict[SeasonName, float] = {"spring": 0.35, "summer": 0.0, "autumn": 0.55, "winter": 1.0}
_UMBRELLA_PROBABILITIES: dict[RegionName, float] = {"japan": 0.7, "europe": 0.4, "usa": 0.35}


@dataclass(frozen=True)
class Appearance:
    """All appearance parameters of a person except the top's colour, which is the instance tint."""

    seed: int
    texture_seed: int  # shared by the people of a city
    female: bool
    height_m: float
    girth: float
    shoulder_width: float  # these three are factors on the base mesh
    head_width: float
    hem_length: float
    darkness: float  # the probability that the top has a dark colour regardless of its type
    skin: RGB
    face: int  # 0, 1 or 2, from young to old
    hair: Hair
    hair_color: RGB
    hat: Hat
    masked: bool
    glasses: bool
    top: Top
    pattern: Pattern
    neckwear: RGB | None  # a tie with a suit, otherwise a scarf
    inner_color: RGB
    bottom: Bottom
    bottom_color: RGB
    leg_color: RGB  # below a skirt or a trouser leg
    shoe_color: RGB
    trainers: bool
    bag: Bag
    bag_color: RGB
    hat_color: RGB
    glove_color: RGB | None
    umbrella_color: RGB | None
    arms: tuple[ArmPose, ArmPose]  # poses of the left and the right arm

    @property
    def scale(self) -> float:
        return self.height_m / HEIGHT_M


def choose_option[Option](rng: np.random.Generator, *options: Option) -> Option:
    return options[rng.integers(len(options))]


def choose_top_color(appearance: Appearance, rng: np.random.Generator) -> RGB:
    palette = _DARK_COLORS if rng.random() < appearance.darkness else _TOP_COLORS[appearance.top]
    return _sample_color(rng, *(_HIGH_VISIBILITY_COLORS if appearance.pattern == "high visibility" else palette))


def _sample_color(rng: np.random.Generator, *palette: RGB) -> RGB:
    """A palette entry with its brightness and hue perturbed."""
    color = np.array(choose_option(rng, *palette))
    factors = 1 + rng.uniform(-0.3, 0.4) * (1 - color.max()) + rng.uniform(-0.05, 0.05, 3)
    red, green, blue = np.minimum(color * factors, 1).tolist()
    return red, green, blue


def generate_appearance(index: int, style: ActorStyle) -> Appearance:
    """Person number `index` of the city that `style` describes."""
    rng = np.random.default_rng([style.city_seed, 3, index, *style.region.encode()])
    people, female, face = _DEMOGRAPHICS[style.region], index % 2 == 1, choose_option(rng, 0, 0, 1, 1, 2)
    height_m = float(np.clip(rng.normal(people.mean_heights_m[female], 0.06), 1.46, 1.86))
    skin, hair_color = _sample_complexion(rng, people, is_old=face == 2)
    hair: Hair = (
        choose_option(rng, "bob", "long", "long", "ponytail")
        if female
        else sample_weighted(rng, {"short": 5, "parted": 3, "bald": 0.3 + face})
    )

    coldness, top_weights = _COLDNESS[style.season], _TOP_WEIGHTS[style.season]
    top_weights = top_weights | {"suit": top_weights["suit"] * people.suit_factor}
    if style.is_raining:
        top_weights["jacket"] += 25
    top = sample_weighted(rng, top_weights)
    bottom, bag = _sample_bottom(rng, top, female, coldness), _sample_bag(rng, top, female)
    has_umbrella = style.is_raining and rng.random() < _UMBRELLA_PROBABILITIES[style.region]
    if has_umbrella and bag != "backpack":
        bag = "none"
    is_outerwear = top in ("coat", "jacket", "puffer")
    neckwear = None
    if top == "suit" and not female and rng.random() < 0.7:
        neckwear = _sample_color(rng, _BLUE, _WINE, _NAVY)
    elif is_outerwear and rng.random() < 0.5 * coldness**2:
        neckwear = _sample_color(rng, *_ACCESSORY_COLORS)
    trainers = top != "suit" and rng.random() < 0.6
    plain_colors = (_BLACK, _BLACK, _CHARCOAL, _NAVY, _BEIGE, _GREY, _OLIVE, _CREAM)
    if bottom == "jeans":
        bottom_color = _sample_color(rng, _DENIM, _DENIM, _FADED_DENIM, (0.06, 0.09, 0.15))
    else:
        bottom_color = _sample_color(rng, *(_DARK_COLORS if rng.random() < 0.7 * coldness else plain_colors))
    has_bare_legs = bottom == "shorts" or (female and rng.random() > coldness)
    return Appearance(
        seed=index,
        texture_seed=style.city_seed,
        female=female,
        height_m=height_m,
        girth=float(np.clip(people.mean_girth * rng.lognormal(0, 0.065) + 0.02 * face + 0.04 * coldness, 0.9, 1.35)),
        shoulder_width=rng.uniform(0.95, 1.06) + 0.04 * coldness * is_outerwear,
        head_width=rng.uniform(0.94, 1.06),
        hem_length=rng.uniform(0.55, 1.1),
        darkness=0.5 * coldness,
        skin=skin,
        face=face,
        hair=hair,
        hair_color=hair_color,
        hat=_sample_hat(rng, top, coldness, is_exposed_to_rain=style.is_raining and not has_umbrella),
        masked=rng.random() < people.mask_probability,
        glasses=rng.random() < 0.25,
        top=top,
        pattern=_sample_pattern(rng, top),
        neckwear=neckwear,
        inner_color=_WHITE if top == "suit" else _sample_color(rng, _WHITE, _CHARCOAL, _BLACK, _GREY, _NAVY, _SKY),
        bottom=bottom,
        bottom_color=bottom_color,
        leg_color=skin if has_bare_legs else _BLACK,
        shoe_color=_sample_color(rng, *((_WHITE, _BLACK, _GREY) if trainers else (_BLACK, _BLACK, _BROWN))),
        trainers=trainers,
        bag=bag,
        bag_color=_sample_color(rng, *((_WHITE, _BEIGE, _RED, _GREEN) if bag == "shopping" else _ACCESSORY_COLORS)),
        hat_color=_sample_color(rng, *_ACCESSORY_COLORS),
        glove_color=_sample_color(rng, *_DARK_COLORS) if rng.random() < coldness - 0.55 else None,
        umbrella_color=_sample_color(rng, *_ACCESSORY_COLORS, _WHITE, _BLACK) if has_umbrella else None,
        arms=_choose_arm_poses(rng, top, bag, has_umbrella),
    )


def _sample_complexion(rng: np.random.Generator, people: _Demographics, is_old: bool) -> tuple[RGB, RGB]:
    """Return the skin colour and the hair colour."""
    tone = rng.uniform(*sample_weighted(rng, people.skin_weights))
    red, green, blue = (float(np.interp(tone, range(len(_SKIN_TONES)), channel)) for channel in _SKIN_TONES.T)
    hair = sample_weighted(rng, dict(zip(_HAIR_COLORS, people.hair_weights, strict=True)))
    hair = _GREY_HAIR if is_old and rng.random() < 0.6 else hair if tone < 1.4 else _HAIR_COLORS[0]
    return (red, green, blue), _sample_color(rng, hair)


def _sample_bottom(rng: np.random.Generator, top: Top, female: bool, coldness: float) -> Bottom:
    if top == "suit":
        return "skirt" if female and rng.random() < 0.5 else "trousers"
    weights: dict[Bottom, float] = {"jeans": 5, "trousers": 4, "shorts": 4 * (top in ("tee", "shirt") and not coldness)}
    if female:
        weights |= {"skirt": 2.2 - 1.4 * coldness, "long skirt": 1.2 - 0.6 * coldness, "wide": 1}
    return sample_weighted(rng, weights)


def _sample_bag(rng: np.random.Generator, top: Top, female: bool) -> Bag:
    weights: dict[Bag, float] = {"none": 4, "backpack": 2, "shopping": 1.3, "tote": 4 * female}
    return sample_weighted(rng, weights | {"briefcase": 6 * (top == "suit" and not female)})


def _sample_hat(rng: np.random.Generator, top: Top, coldness: float, is_exposed_to_rain: bool) -> Hat:
    if top == "suit":
        return "none"
    hood_weight = (top in ("jacket", "puffer", "hoodie")) * (0.12 * coldness + 0.9 * is_exposed_to_rain)
    weights: dict[Hat, float] = {"none": 1, "cap": 0.11, "bucket": 0.07 * (1 - coldness), "beanie": 0.55 * coldness**3}
    return sample_weighted(rng, weights | {"hood": hood_weight})


def _sample_pattern(rng: np.random.Generator, top: Top) -> Pattern:
    weights: dict[Pattern, float] = {
        "none": 6,
        "stripes": 1.2 * (top in ("tee", "sweater", "shirt")),
        "check": 3 * (top == "shirt") + 0.5 * (top == "coat"),
        "panels": 2 * (top in ("jacket", "puffer", "hoodie")),
        "print": 2.5 * (top in ("tee", "hoodie")),
        "high visibility": 0.35 * (top == "jacket"),
    }
    return sample_weighted(rng, weights)


def _choose_arm_poses(rng: np.random.Generator, top: Top, bag: Bag, has_umbrella: bool) -> tuple[ArmPose, ArmPose]:
    idle: ArmPose = "pocket" if top in ("coat", "jacket", "puffer", "hoodie") and rng.random() < 0.45 else "free"
    left: ArmPose = "carrying" if bag in HAND_BAGS else "holding" if bag == "tote" else idle
    return "umbrella" if has_umbrella else left, "phone" if rng.random() < 0.16 else idle
