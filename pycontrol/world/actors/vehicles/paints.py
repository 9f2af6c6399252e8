"""The distribution of paint colours, by region and kind of vehicle."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from dataset_spec.motion import ActorKind
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import RGB
from pycontrol.world.actors.fleet import sample_weighted
from pycontrol.world.actors.style import ActorStyle


class Finish(NamedTuple):
    color: RGB
    is_metallic: bool = False


_WHITE, _BLACK = Finish((0.72, 0.72, 0.71)), Finish((0.008, 0.008, 0.01))
_SILVER, _GREY = Finish((0.48, 0.49, 0.51), True), Finish((0.1, 0.105, 0.115), True)
_NAVY, _BLUE = Finish((0.01, 0.022, 0.085), True), Finish((0.02, 0.09, 0.32))
_PALE_BLUE, _GREEN = Finish((0.16, 0.26, 0.38), True), Finish((0.015, 0.07, 0.045), True)
_RED, _MAROON = Finish((0.42, 0.014, 0.014)), Finish((0.14, 0.01, 0.018), True)
_BEIGE, _BROWN = Finish((0.42, 0.36, 0.26), True), Finish((0.08, 0.04, 0.025), True)
_YELLOW, _ORANGE = Finish((0.72, 0.45, 0.02)), Finish((0.55, 0.13, 0.015))
_IVORY, _LEAF_GREEN = Finish((0.72, 0.66, 0.48)), Finish((0.04, 0.22, 0.08))

# Per cent of private cars in Japan, Europe and the USA.
_PRIVATE_SHARES = {
    _WHITE: (36, 16, 24),
    _BLACK: (20, 20, 20),
    _SILVER: (11, 19, 15),
    _GREY: (7, 17, 16),
    _NAVY: (5, 7, 5),
    _BLUE: (1, 4, 3),
    _PALE_BLUE: (4, 3, 2),
    _RED: (3, 6, 5),
    _MAROON: (3, 2, 4),
    _BEIGE: (5, 2, 3),
    _BROWN: (2, 1, 1),
    _GREEN: (1, 2, 1),
    _YELLOW: (1, 0.5, 0.5),
    _ORANGE: (1, 0.5, 0.5),
}
_PRIVATE_WEIGHTS = {
    region: {finish: shares[index] for finish, shares in _PRIVATE_SHARES.items()}
    for index, region in enumerate(("japan", "europe", "usa"))
}
_COMMERCIAL_WEIGHTS = {_WHITE: 66, _SILVER: 9, _BLUE: 6, _NAVY: 4, _GREY: 4, _RED: 4, _YELLOW: 4, _BLACK: 3}
_BICYCLE_WEIGHTS = {_BLACK: 35, _SILVER: 15, _GREY: 12, _BLUE: 10, _RED: 9, _WHITE: 9, _GREEN: 6, _PALE_BLUE: 4}
_TAXI_WEIGHTS: dict[RegionName, Mapping[Finish, float]] = {
    "japan": {Finish((0.006, 0.008, 0.028)): 6, _YELLOW: 2, _LEAF_GREEN: 1, _WHITE: 1},
    "europe": {_IVORY: 3, _BLACK: 3, _WHITE: 3, _SILVER: 1, _YELLOW: 1},
    "usa": {_YELLOW: 7, _WHITE: 2, _ORANGE: 1},
}
_BUS_WEIGHTS: dict[RegionName, Mapping[Finish, float]] = {
    "japan": {_WHITE: 1, _IVORY: 1},
    "europe": {_WHITE: 4, _RED: 3, _BLUE: 2, _YELLOW: 1, _LEAF_GREEN: 1, _SILVER: 1},
    "usa": {_WHITE: 6, _SILVER: 2, _BLUE: 1, _ORANGE: 1},
}
_MAIN_OPERATOR_SHARE = 0.6  # of a city's taxis or buses, which have one colour


def sample_finish(kind: ActorKind, rng: np.random.Generator, style: ActorStyle) -> Finish:
    """A palette entry, with its brightness and hue perturbed so that no two vehicles have the same paint."""
    weights: Mapping[Finish, float]
    palette_rng = rng
    if kind in ("taxi", "bus", "double_decker"):
        weights = (_TAXI_WEIGHTS if kind == "taxi" else _BUS_WEIGHTS)[style.region]
        if rng.random() < _MAIN_OPERATOR_SHARE:
            palette_rng = np.random.default_rng([style.city_seed, 22, *kind.encode()])
    elif kind in ("van", "truck"):
        weights = _COMMERCIAL_WEIGHTS
    else:
        weights = _BICYCLE_WEIGHTS if kind == "bicycle" else _PRIVATE_WEIGHTS[style.region]
    finish = sample_weighted(palette_rng, weights)
    color = np.array(finish.color)
    saturation = np.ptp(color) / color.max()
    factors = 1 + rng.uniform(-0.35, 0.35) * (1 - color.max()) + rng.uniform(-1, 1, 3) * (0.012 + 0.18 * saturation**2)
    red, green, blue = (color * factors).tolist()
    return finish._replace(color=(red, green, blue))
