"""The land uses of each region and city style, with their lot sizes and weights."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from pycontrol.world.city.buildings.apartments import build_apartment_building
from pycontrol.world.city.buildings.churches import build_church
from pycontrol.world.city.buildings.commercial import build_commercial_building
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.buildings.green_lots import build_building_site, build_green, build_wood
from pycontrol.world.city.buildings.houses import build_house
from pycontrol.world.city.buildings.modern_blocks import build_modern_block, build_supermarket
from pycontrol.world.city.buildings.open_lots import build_convenience_store, build_park, build_parking_lot
from pycontrol.world.city.buildings.retail import build_petrol_station, build_strip_mall
from pycontrol.world.city.buildings.street_blocks import (
    build_civic_building,
    build_gothic_hall,
    build_slab,
    build_street_block,
    build_terrace,
)
from pycontrol.world.city.buildings.suburban_houses import build_suburban_house
from pycontrol.world.city.buildings.warehouses import build_container_yard, build_warehouse
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Span

LotBuilder = Callable[[Site, Lot], None]


class LandUse(NamedTuple):
    build: LotBuilder
    width: tuple[float, float]
    depth: tuple[float, float]  # minimum and maximum
    min_wall_height: float = 0.0  # of a wall along the full length of each side
    openness: float = 0.0  # from -1 to 1: how strongly its weight rises with `Site.greenery`
    is_repeatable: bool = True  # whether it tends to occur in runs


def _create_multistorey_use(
    build: Callable[[Site, Lot, int], None],
    storeys: tuple[int, int],
    width: Span,
    depth: Span,
    is_attached: bool = True,
) -> LandUse:
    """Only a building that `is_attached` fills its lot's width, and so occludes its neighbours' side walls."""
    min_wall_height, openness = (3.0 * storeys[0], -0.5) if is_attached else (0.0, 0.0)
    return LandUse(
        lambda site, lot: build(site, lot, site.rng.randint(*storeys)), width, depth, min_wall_height, openness
    )


def _create_street_block_use(storeys: tuple[int, int], width: Span, shop_probability: float) -> LandUse:
    return _create_multistorey_use(
        partial(build_street_block, shop_probability=shop_probability), storeys, width, (7, 15)
    )


LAND_USES: dict[str, LandUse] = {
    "house": LandUse(build_house, (8.5, 14), (9, 15)),
    "narrow_house": LandUse(build_house, (7, 8), (8, 12)),
    "shop": _create_multistorey_use(build_commercial_building, (2, 4), (5.5, 10), (7, 14)),
    "narrow_shop": _create_multistorey_use(build_commercial_building, (2, 5), (4.5, 6), (5, 12)),
    "multi_tenant": _create_multistorey_use(build_commercial_building, (4, 9), (6.5, 14), (8, 18)),
    "low_office": _create_multistorey_use(build_commercial_building, (3, 6), (17, 30), (11, 20)),
    "office": _create_multistorey_use(build_commercial_building, (7, 11), (16, 28), (14, 24)),
    "office_tower": _create_multistorey_use(build_commercial_building, (14, 24), (24, 32), (20, 26)),
    "low_apartments": _create_multistorey_use(build_apartment_building, (2, 4), (11, 18), (9, 14), False),
    "apartments": _create_multistorey_use(build_apartment_building, (5, 11), (12, 22), (11, 17), False),
    "housing_tower": _create_multistorey_use(build_apartment_building, (15, 30), (24, 32), (20, 26), False),
    "warehouse": LandUse(build_warehouse, (22, 42), (16, 28)),
    "yard": LandUse(build_container_yard, (27, 40), (12, 24)),
    "parking": LandUse(build_parking_lot, (9, 22), (8, 17), openness=0.2),
    "store": LandUse(build_convenience_store, (15, 20), (14, 18), is_repeatable=False),
    "park": LandUse(build_park, (14, 26), (8, 20), openness=1),
    "narrow_park": LandUse(build_park, (7, 12), (5, 12)),
    "green": LandUse(build_green, (18, 45), (9, 26), openness=1),
    "wood": LandUse(build_wood, (14, 40), (8, 20), openness=1),
    "copse": LandUse(build_wood, (6, 10), (5, 12)),
    "building_site": LandUse(build_building_site, (12, 26), (8, 18)),
    "terrace": _create_multistorey_use(build_terrace, (2, 3), (12, 32), (8.5, 15), False)._replace(openness=-0.3),
    "high_street": _create_street_block_use((2, 4), (6, 13), 0.8),
    "main_street": _create_street_block_use((1, 3), (7, 16), 0.8),
    "town_house": _create_street_block_use((2, 4), (4.5, 7), 0.4),
    "perimeter_block": _create_street_block_use((4, 6), (11, 22), 0.45),
    "modern_block": _create_multistorey_use(build_modern_block, (2, 6), (10, 28), (7, 16)),
    "gothic_hall": _create_multistorey_use(build_gothic_hall, (2, 4), (13, 28), (8, 14)),
    "supermarket": LandUse(build_supermarket, (18, 38), (12, 22), is_repeatable=False),
    "slab": _create_multistorey_use(build_slab, (3, 7), (20, 42), (12, 22), False)._replace(openness=0.3),
    "civic": _create_multistorey_use(build_civic_building, (2, 4), (20, 36), (12, 22), False),
    "church": LandUse(build_church, (24, 34), (13, 20), is_repeatable=False),
    "suburban_house": LandUse(build_suburban_house, (10, 18), (11, 22), openness=0.3),
    "strip_mall": LandUse(build_strip_mall, (22, 44), (15, 26), openness=0.2),
    "petrol_station": LandUse(build_petrol_station, (22, 28), (16, 22), is_repeatable=False),
}

# By region and style: the use that fills narrow gaps, and then the mean weights on avenues, streets and lanes.
_ZONING_TABLES: dict[tuple[str, str], tuple[str, dict[str, tuple[float, float, float]]]] = {
    ("japan", "downtown"): (
        "narrow_shop",
        {
            "multi_tenant": (10, 7, 2),
            "office": (6, 1, 0),
            "office_tower": (1, 0, 0),
            "apartments": (1.2, 3, 1),
            "shop": (1, 6, 9),
            "low_apartments": (0, 0, 3),
            "house": (0, 0, 1.5),
            "parking": (0, 1.2, 1.2),
            "store": (0, 0.3, 0),
            "park": (0.5, 0.5, 0.2),
            "wood": (0.4, 0.3, 0.2),
            "building_site": (0.3, 0.3, 0.3),
        },
    ),
    ("japan", "residential"): (
        "narrow_house",
        {
            "house": (12, 12, 18),
            "shop": (3, 3, 0),
            "low_apartments": (2, 1.8, 1.6),
            "apartments": (1, 0.6, 0),
            "parking": (1, 1, 0.7),
            "store": (1, 0.7, 0),
            "park": (0.6, 0.6, 0.6),
            "wood": (0.8, 0.8, 0.8),
        },
    ),
    ("japan", "waterfront"): (
        "narrow_park",
        {
            "housing_tower": (2.5, 0.6, 0),
            "office_tower": (1, 0, 0),
            "office": (2, 0, 0),
            "apartments": (2, 2, 0),
            "park": (2, 1, 0),
            "green": (1, 0.5, 0.3),
            "warehouse": (1.5, 5, 6),
            "store": (1, 0, 0),
            "yard": (0, 1.5, 2.5),
            "parking": (0, 2, 1.5),
            "shop": (0, 1, 1),
            "low_apartments": (0, 0, 1),
        },
    ),
    ("europe", "downtown"): (
        "town_house",
        {
            "perimeter_block": (8, 6, 3),
            "high_street": (6, 8, 8),
            "modern_block": (5, 4.5, 3.5),
            "gothic_hall": (1.3, 1.3, 1.2),
            "supermarket": (0.6, 0.6, 0.3),
            "terrace": (0.5, 1.5, 2),
            "low_office": (1, 0.5, 0.2),
            "office": (0.5, 0, 0),
            "slab": (1.2, 1, 0.4),
            "civic": (1.5, 1, 0.6),
            "church": (0.6, 0.6, 0.4),
            "green": (1.5, 1.2, 0.7),
            "wood": (0.8, 0.7, 0.5),
            "parking": (0.3, 0.6, 0.7),
            "building_site": (0.4, 0.4, 0.3),
        },
    ),
    ("europe", "residential"): (
        "copse",
        {
            "suburban_house": (8, 8, 10),
            "terrace": (5, 5, 5),
            "high_street": (3, 2.5, 0.5),
            "modern_block": (1.5, 1.3, 0.8),
            "gothic_hall": (0.3, 0.3, 0.2),
            "supermarket": (0.8, 0.6, 0.2),
            "perimeter_block": (1, 0.8, 0.3),
            "slab": (1.5, 1.2, 0.8),
            "church": (0.3, 0.4, 0.2),
            "green": (1.2, 1.2, 0.8),
            "wood": (1.3, 1.3, 1),
            "parking": (0.4, 0.4, 0.3),
            "petrol_station": (0.3, 0.3, 0),
            "strip_mall": (0.3, 0.3, 0),
        },
    ),
    ("europe", "waterfront"): (
        "copse",
        {
            "perimeter_block": (4, 2, 1),
            "low_office": (1, 0.7, 0.3),
            "modern_block": (3.5, 3, 2),
            "supermarket": (1.5, 1.5, 1),
            "slab": (2, 2, 1),
            "housing_tower": (0.4, 0, 0),
            "terrace": (1, 2, 2),
            "high_street": (2, 1, 1),
            "warehouse": (1, 3, 4),
            "yard": (0, 0.8, 1.5),
            "strip_mall": (1, 1, 0),
            "petrol_station": (0.4, 0.4, 0),
            "parking": (0.7, 1.5, 1.5),
            "green": (2, 1, 0.6),
            "wood": (1, 1.2, 1),
            "building_site": (0.4, 0.6, 0.6),
        },
    ),
    ("usa", "downtown"): (
        "town_house",
        {
            "main_street": (5, 8, 7),
            "perimeter_block": (3, 3, 2),
            "low_office": (1.5, 1, 0.5),
            "modern_block": (5, 4.5, 3.5),
            "gothic_hall": (0.4, 0.4, 0.3),
            "supermarket": (0.7, 0.7, 0.3),
            "office": (3, 1, 0),
            "office_tower": (1, 0.2, 0),
            "terrace": (0, 1, 2),
            "civic": (1, 0.6, 0),
            "church": (0.3, 0.4, 0.2),
            "parking": (1.5, 2.5, 2.5),
            "strip_mall": (1, 1, 0),
            "petrol_station": (0.5, 0.4, 0),
            "green": (1.3, 1, 0.6),
            "wood": (0.5, 0.5, 0.5),
            "building_site": (0.4, 0.4, 0.3),
        },
    ),
    ("usa", "residential"): (
        "copse",
        {
            "suburban_house": (8, 11, 16),
            "strip_mall": (3, 1.6, 0),
            "petrol_station": (1, 0.6, 0),
            "main_street": (2, 1.5, 0),
            "modern_block": (1, 0.7, 0.2),
            "supermarket": (1, 0.6, 0),
            "slab": (0.6, 0.4, 0.3),
            "church": (0.4, 0.4, 0.2),
            "parking": (0.6, 0.5, 0.1),
            "green": (1, 1, 0.8),
            "wood": (1.5, 1.5, 1.3),
        },
    ),
    ("usa", "waterfront"): (
        "copse",
        {
            "strip_mall": (4, 2.5, 0.5),
            "petrol_station": (1, 0.7, 0),
            "low_office": (2, 1, 0),
            "housing_tower": (0.7, 0, 0),
            "main_street": (2, 1.5, 1),
            "modern_block": (2.5, 2, 1.5),
            "supermarket": (1.5, 1.5, 1),
            "suburban_house": (0.5, 1.5, 2),
            "warehouse": (1, 3.5, 5),
            "yard": (0, 1, 2),
            "parking": (1.5, 2, 1.5),
            "green": (2, 1, 0.5),
            "wood": (1, 1.2, 1),
            "building_site": (0.3, 0.6, 0.6),
        },
    ),
}
STREET_CLASSES = ("avenue", "street", "lane")
_GREENERY_GAIN = 3.2  # the natural logarithm of the weight ratio of an open use, greenest city to densest
_MAX_DENSE_GREENERY = 0.3  # below this, a European town has buildings in its narrow gaps
_WEIGHT_SPREAD = 0.6  # the standard deviation of a use's log weight between cities


class Zoning(NamedTuple):
    gap_filler: LandUse
    weights: dict[str, list[tuple[LandUse, float]]]  # by street class


def sample_zoning(site: Site) -> Zoning:
    """The land-use weights of one city, which depend on its seed."""
    gap_filler, table = _ZONING_TABLES[site.region, site.style]
    if site.region == "europe" and site.greenery < _MAX_DENSE_GREENERY:
        gap_filler = "town_house"
    weights: dict[str, list[tuple[LandUse, float]]] = {street_class: [] for street_class in STREET_CLASSES}
    for name, mean_weights in table.items():
        use = LAND_USES[name]
        gain = math.exp(site.rng.gauss(_GREENERY_GAIN * use.openness * (site.greenery - 0.5), _WEIGHT_SPREAD))
        for street_class, weight in zip(STREET_CLASSES, mean_weights, strict=True):
            weights[street_class].append((use, gain * weight))
    return Zoning(LAND_USES[gap_filler], weights)
