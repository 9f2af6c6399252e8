"""The appearance of a city's streets, sampled per city, per road and per side.

Each design is a pure function of the seed and the street's id, so the surface, marking and furniture passes agree.
"""

import math
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import RGB
from pycontrol.world.city.materials import ground
from pycontrol.world.city.materials.plain import BRONZE, ENAMEL, GALVANISED, GREY_ENAMEL, WHITE_ENAMEL
from pycontrol.world.city.rng import Rng
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.network.model import Street

Surface = Literal["asphalt", "concrete", "flagstones", "pavers", "cobbles"]
BLACK_ENAMEL = Paint(ENAMEL, (0.018, 0.018, 0.02))
_GREEN_ENAMEL = Paint(ENAMEL, (0.02, 0.07, 0.04))
_SIDEWALK_WEIGHTS: dict[RegionName, list[tuple[Surface, float]]] = {
    "japan": [("asphalt", 4), ("pavers", 5), ("flagstones", 1)],
    "europe": [("asphalt", 5), ("flagstones", 3.2), ("pavers", 1.4), ("cobbles", 0.3), ("concrete", 0.3)],
    "usa": [("concrete", 8), ("asphalt", 1), ("pavers", 1)],
}
_POLE_PAINTS: dict[RegionName, tuple[Paint, ...]] = {
    "japan": (WHITE_ENAMEL, WHITE_ENAMEL, GALVANISED, BRONZE),
    "europe": (GALVANISED, GALVANISED, GREY_ENAMEL, GREY_ENAMEL.scale_color(0.4), BLACK_ENAMEL, BLACK_ENAMEL),
    "usa": (GALVANISED, GALVANISED, GREY_ENAMEL, _GREEN_ENAMEL, BLACK_ENAMEL),
}
# Columns and rows per tile, and tone variation.
_FLAGSTONE_PATTERNS = (4, 4, 0.06), (3, 4, 0.08), (6, 6, 0.05), (8, 8, 0.05)
_PAVER_PATTERNS = (12, 24, 0.1), (6, 12, 0.07), (16, 16, 0.08)


@dataclass(frozen=True)
class CityDesign:
    """Conventions that hold throughout one city."""

    road_albedo: float
    sidewalk_surface: Surface  # the most common one
    frontage_paint: Paint  # of the paving between a sidewalk and the facades
    has_yellow_lines: bool  # no-parking lines along kerbs, box junctions, and zigzags before crossings
    has_trams: bool  # on the avenues
    dash_m: tuple[float, float]  # painted length and gap
    line_width_m: float
    cycle_lane_color: RGB | None
    signal_paint: Paint
    has_signal_backboards: bool


@dataclass(frozen=True)
class RoadDesign:
    """Shared by both directions of a road."""

    surface: Surface
    paint: Paint  # of the carriageway
    asphalt_paint: Paint  # of its patches and junctions
    sidewalk_paint: Paint
    pole_paint: Paint
    lamp_design: int
    has_worn_markings: bool
    patch_spacing_m: float
    tree_spacing_m: float | None  # where the verge has room; None on a bare street
    has_lawn: bool  # on a wide verge or median


def create_design_rng(seed: int, key: str) -> Rng:
    return Rng(seed << 32 | zlib.crc32(key.encode()))


@lru_cache(maxsize=1)
def _sample_city_design(seed: int, region: RegionName, style: str) -> CityDesign:
    rng, is_europe = create_design_rng(seed, f"{region} {style}"), region == "europe"
    dark_paints = BLACK_ENAMEL, BLACK_ENAMEL, _GREEN_ENAMEL if is_europe else Paint(ENAMEL, (0.6, 0.36, 0.02))
    road_albedo = _sample_log_uniform(rng, 0.045, 0.15 if region == "usa" else 0.125)
    sidewalk_surface = rng.sample_weighted(_SIDEWALK_WEIGHTS[region])
    return CityDesign(
        road_albedo=road_albedo,
        sidewalk_surface=sidewalk_surface,
        has_yellow_lines=is_europe and rng.sample_bernoulli(0.7),
        has_trams=is_europe and rng.sample_bernoulli(0.3),
        dash_m={"japan": (5.0, 5.0), "usa": (3.0, 9.0)}.get(region, (rng.uniform(2, 4), rng.uniform(2, 6))),
        line_width_m=0.15 if region == "japan" else rng.uniform(0.1, 0.14),
        cycle_lane_color=rng.choice([None, (0.32, 0.14, 0.12) if is_europe else (0.13, 0.3, 0.14)]),
        signal_paint=GREY_ENAMEL if region == "japan" else rng.choice(dark_paints),
        has_signal_backboards=rng.sample_bernoulli(0.6),
        frontage_paint=_sample_sidewalk_paint(rng, seed, sidewalk_surface, road_albedo),
    )


def get_city_design(site: Site) -> CityDesign:
    return _sample_city_design(site.seed, site.region, site.style)


def get_road_design(site: Site, street: Street) -> RoadDesign:
    return _sample_road_design(site.seed, site.region, site.style, street.id.removeprefix("-"), street.street_class)


@lru_cache(maxsize=1024)
def _sample_road_design(seed: int, region: RegionName, style: str, road_id: str, street_class: str) -> RoadDesign:
    city, rng = _sample_city_design(seed, region, style), create_design_rng(seed, f"{region} {style} {road_id}")
    albedo = min(max(city.road_albedo * rng.lognormvariate(0, 0.28), 0.035), 0.21)
    variant = 0 if albedo < 0.06 else rng.randrange(ground.ASPHALT_VARIANT_COUNT)
    # Warm or reddish aggregate on some roads, and a neutral to bluish grey on the others.
    warmth = rng.uniform(0.06, 0.2) if rng.sample_bernoulli(0.15) else rng.gauss(-0.025, 0.045)
    asphalt_paint = Paint(
        ground.get_street_asphalt_material(seed, variant, True),
        _create_tint(albedo / ground.STREET_ASPHALT_ALBEDO, warmth),
        Label.ROAD,
    )
    surface: Surface = "asphalt"
    if region == "usa" and rng.sample_bernoulli(0.06):
        surface = "concrete"
    elif (
        region == "europe" and street_class != "avenue" and rng.sample_bernoulli(0.03 if style == "downtown" else 0.01)
    ):
        surface = "cobbles"
    paint = asphalt_paint
    if surface != "asphalt":
        material = ground.get_cobble_material(seed) if surface == "cobbles" else ground.get_concrete_material(seed, 3.5)
        surface_albedo = rng.uniform(0.08, 0.15) if surface == "cobbles" else rng.uniform(0.17, 0.27)
        paint = Paint(material, _create_tint(surface_albedo / ground.PAVING_ALBEDO, rng.uniform(0, 0.1)), Label.ROAD)
    is_typical = rng.sample_bernoulli(0.35)
    sidewalk_surface = city.sidewalk_surface if is_typical else rng.sample_weighted(_SIDEWALK_WEIGHTS[region])
    lawn_probability = {"japan": 0.0, "europe": 0.55, "usa": 0.95}[region] * (0.3 if style == "downtown" else 1)
    return RoadDesign(
        surface,
        paint,
        asphalt_paint,
        _sample_sidewalk_paint(rng, seed, sidewalk_surface, albedo),
        pole_paint=rng.choice(_POLE_PAINTS[region]),
        lamp_design=rng.randrange(4),
        has_worn_markings=variant > 0 and rng.sample_bernoulli(0.6),
        patch_spacing_m=rng.uniform(40, 150) if variant == 0 else rng.uniform(6, 35),
        tree_spacing_m=rng.sample_weighted([(None, 1.5), (9.0, 3.5), (12.0, 3.5), (21.0, 1.5)]),
        has_lawn=rng.sample_bernoulli(lawn_probability),
    )


def _sample_sidewalk_paint(rng: Rng, seed: int, surface: Surface, road_albedo: float) -> Paint:
    warmth, albedo = rng.uniform(0.0, 0.15), _sample_log_uniform(rng, 0.085, 0.26)
    if surface == "asphalt":
        material, albedo = ground.get_sidewalk_asphalt_material(seed), min(road_albedo * rng.uniform(0.85, 1.7), 0.23)
    elif surface == "concrete":
        material, albedo = ground.get_concrete_material(seed, 1.5), rng.uniform(0.18, 0.36)
    elif surface == "cobbles":
        material = ground.get_cobble_material(seed)
    elif surface == "flagstones":
        material = ground.get_paving_material(*rng.choice(_FLAGSTONE_PATTERNS), seed=seed)
    else:
        material = ground.get_paving_material(*rng.choice(_PAVER_PATTERNS), seed=seed)
        if rng.sample_bernoulli(0.35):  # clay
            albedo, warmth = 0.7 * albedo, rng.uniform(0.2, 0.5)
    return Paint(material, _create_tint(albedo / ground.PAVING_ALBEDO, warmth), Label.SIDEWALK)


def _sample_log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _create_tint(grey: float, warmth: float) -> RGB:
    return grey * (1 + warmth), grey * (1 - 0.15 * warmth), grey * (1 - 0.9 * warmth)
