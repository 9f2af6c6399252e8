"""Placement of street furniture along each street."""

import math
from typing import Literal

import numpy as np
import shapely

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.lamps import LED, SODIUM, WARM
from pycontrol.world.city.materials import signs
from pycontrol.world.city.materials.plain import BRONZE, ENAMEL, GALVANISED, WHITE_ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import barriers, props
from pycontrol.world.city.streets.design import BLACK_ENAMEL, get_road_design
from pycontrol.world.city.streets.markings import get_speed_limit_text
from pycontrol.world.city.streets.parking import add_kerbside_cars
from pycontrol.world.city.streets.plan import StreetPlan, StreetSide
from pycontrol.world.city.streets.planting import add_median_planting, add_verge_planting, has_lawn
from pycontrol.world.city.streets.road_signs import (
    add_direction_board,
    add_sign_post,
    add_sign_stack,
    sample_sign_name,
    sample_sign_stack,
)
from pycontrol.world.city.streets.roadside import BAY_M, Roadside
from pycontrol.world.city.streets.street_lamps import build_lantern_post, build_street_lamp
from pycontrol.world.city.streets.wires import add_overhead_wires, add_timber_pole_lines
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.city.vegetation.plants import add_hedge
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.network.model import KERB_HEIGHT_M

_Barrier = Literal["none", "hedge", "pipe rail", "bar railing", "junction railing", "guard rail", "bollards"]
_BARRIER_WEIGHTS: dict[RegionName, list[tuple[_Barrier, float]]] = {
    "japan": [("none", 2), ("hedge", 2), ("pipe rail", 3), ("bar railing", 2), ("guard rail", 1), ("bollards", 1)],
    "europe": [("none", 5), ("junction railing", 4), ("bar railing", 0.5), ("pipe rail", 0.5), ("bollards", 1.6)],
    "usa": [("none", 12), ("bollards", 0.4), ("junction railing", 0.4)],
}
_JAPANESE_RAIL_PAINTS = (
    WHITE_ENAMEL,
    WHITE_ENAMEL,
    BRONZE,
    Paint(ENAMEL, (0.04, 0.16, 0.09)),
)
_SIGN_SPACINGS_M = {"avenue": (11, 20), "street": (12, 24), "lane": (20, 45)}
_JUNCTION_RAILING_M = 14.0


def add_street_furniture(site: Site, plan: StreetPlan) -> None:
    wired_sides = [side for side in plan.sides if side.is_primary and _has_overhead_wires(site, side)]
    pole_stations = (add_overhead_wires if site.region == "japan" else add_timber_pole_lines)(site, wired_sides)
    entrances, buildings = shapely.STRtree(site.entrances), shapely.STRtree(site.footprints)
    for side, approach in zip(plan.sides, plan.approaches, strict=True):
        stations = pole_stations.get(side, np.empty(0))
        roadside = Roadside(approach, entrances, stations if approach is side else side.length - stations)
        _add_junction_signs(site, roadside)
        if side.has_kerb and not (site.region == "japan" and side in pole_stations):
            _add_street_lamps(site, roadside)
        add_verge_planting(site, roadside, buildings)
        _add_street_signs(site, roadside)
        if side.has_kerb:
            _add_small_furniture(site, roadside)
            _add_barriers(site, roadside)
        if approach.island_spans:
            _add_island_sign(site, approach)
        if side.is_primary and side.has_raised_median:
            add_median_planting(site, side, buildings)
    add_kerbside_cars(site, plan.approaches, entrances)


def _has_overhead_wires(site: Site, side: StreetSide) -> bool:
    if site.region == "europe" or side.street.street_class == "avenue" or side.length < 8:
        return False
    if site.region == "usa":
        return site.rng.sample_bernoulli(0.1 if site.style == "downtown" else 0.6)
    return not side.has_kerb or site.rng.sample_bernoulli({"downtown": 0.85, "residential": 1.0}.get(site.style, 0.3))


def _add_junction_signs(site: Site, roadside: Roadside) -> None:
    side, rng = roadside.side, site.rng
    if not side.driven_width or len(roadside.free_stations) < 4:
        return
    if side.street.must_stop:
        names = ["give way" if site.region == "europe" and rng.sample_bernoulli(0.75) else "stop"]
        if site.region == "japan" and rng.sample_bernoulli(0.5):
            site.merge_mesh(props.build_corner_mirror(), side.get_roadside_frame(0.8, rng.uniform(-0.6, 0.6)))
    elif site.region == "europe":
        names = [rng.choice(("priority road", "priority road", "ahead only", "crossing"))]
    elif not side.end_junction.signal_plan and any(crossing.painted for crossing in side.end_junction.crossings):
        names = ["crossing"]
    else:
        return
    if site.region == "usa":
        names.insert(0, sample_sign_name(site, "street name"))
    if (along := roadside.take_station(side.length - 4)) is not None:
        add_sign_post(site, side.get_roadside_frame(along), get_road_design(site, side.street).pole_paint, names)


def _add_street_signs(site: Site, roadside: Roadside) -> None:
    side, rng = roadside.side, site.rng
    if not side.driven_width:
        return
    street_class, paint = side.street.street_class, get_road_design(site, side.street).pole_paint
    has_board = side.length > 35 and rng.sample_bernoulli({"avenue": 0.7, "street": 0.5, "lane": 0}[street_class])
    if has_board and (along := roadside.take_station(side.length - 22)) is not None:
        is_overhead = site.region == "japan" or (street_class == "avenue" and rng.sample_bernoulli(0.3))
        add_direction_board(site, side.get_roadside_frame(along), side.handedness, is_overhead)
    limit = get_speed_limit_text(side)
    for along in roadside.take_stations(rng.uniform(4, 12), rng.uniform(*_SIGN_SPACINGS_M[street_class])):
        if roadside.is_near_town(along):
            reverse_names = sample_sign_stack(site, limit) if rng.sample_bernoulli(0.5) else None
            add_sign_post(site, side.get_roadside_frame(along), paint, sample_sign_stack(site, limit), reverse_names)


def _add_island_sign(site: Site, side: StreetSide) -> None:
    """Add a keep-right sign to the end of each island that the traffic of `side` meets first."""
    for start, _ in side.island_spans if side.handedness == -1 else ():
        paint = get_road_design(site, side.street).pole_paint
        add_sign_post(site, side.get_frame(start + 1.2, 0, KERB_HEIGHT_M), paint, ["keep right"])


def _add_street_lamps(site: Site, roadside: Roadside) -> None:
    side, rng, design = roadside.side, site.rng, get_road_design(site, roadside.side.street)
    street_class = side.street.street_class
    color = SODIUM if site.style == "waterfront" else (LED, WARM)[design.lamp_design % 2]
    height = {"avenue": 10.0, "street": 7.0, "lane": 6.0}[street_class]
    if site.region == "japan":
        lamp = build_street_lamp(GALVANISED if street_class == "avenue" else BRONZE, height, color)
    elif design.lamp_design == 0 and street_class != "avenue":
        lamp = build_lantern_post(BLACK_ENAMEL, 4.6, color)
    else:
        reach_m, rise_m = ((1.5, 1.5), (0.3, 0.15), (1.4, 0.4), (2.4, 1.0))[design.lamp_design]
        lamp = build_street_lamp(design.pole_paint, height, color, reach_m + (site.region == "usa"), rise_m)
    has_pennant = site.region == "japan" and site.style == "downtown" and rng.sample_bernoulli(0.4)
    pennant = signs.sample_blade_sign(rng, True, site.textures) if has_pennant else None
    for along in roadside.take_stations(15.0, 45.0 if street_class == "lane" else 30.0):
        site.merge_mesh(lamp, frame := roadside.get_prop_frame(along))
        if pennant:
            with site.mesh.push_transform(frame, Label.STATIC):
                add_two_sided_sign(site, 0.004, (0.1, 0.55), (3.2, 4.8), pennant)
        elif roadside.is_near_town(along) and rng.sample_bernoulli(0.35):
            with site.mesh.push_transform(side.get_roadside_frame(along)):
                add_sign_stack(site.mesh, site.region, sample_sign_stack(site, get_speed_limit_text(side))[:2], 2.2)


def _add_small_furniture(site: Site, roadside: Roadside) -> None:
    side, rng = roadside.side, site.rng
    if side.street.outskirts or not roadside.free_stations:
        return
    paint, is_major = get_road_design(site, side.street).pole_paint, side.street.street_class != "lane"
    if is_major and not side.parking_width and side.length > 35 and rng.sample_bernoulli(0.3):
        for along in roadside.take_stations(side.length / 2, side.length):
            add_sign_post(site, side.get_roadside_frame(along), paint, ["bus stop"], ["bus stop"])
        for along in roadside.take_stations(side.length / 2 - BAY_M, side.length):
            site.merge_mesh(props.build_bus_shelter(paint), roadside.get_prop_frame(along))
    # Each prop, with its mean spacing in metres.
    options: list[tuple[Mesh, float]] = [(props.build_transformer_cabinet(), 170)]
    if site.region == "japan":
        options.append((props.build_post_box(), 260))
    else:
        options.append((props.build_litter_bin(rng.choice((paint, BLACK_ENAMEL))), 70 if is_major else 300))
    if site.region == "usa":
        options.append((props.build_fire_hydrant(rng.choice(((0.5, 0.03, 0.02), (0.6, 0.42, 0.03)))), 90))
        if side.parking_width and site.style == "downtown":
            options.append((props.build_parking_meter(), 9))
    for prop, spacing_m in options:
        for along in roadside.take_stations(rng.uniform(0, spacing_m), spacing_m):
            site.merge_mesh(prop, roadside.get_prop_frame(along))
    bicycle_spacing_m = (50 if site.style == "downtown" else 110) * (3 if site.region == "usa" else 1)
    for along in roadside.take_stations(rng.uniform(0, bicycle_spacing_m), bicycle_spacing_m):
        frame = roadside.get_prop_frame(along)
        site.merge_mesh(barriers.build_pipe_rail(paint, 0.9), frame @ create_transform(-0.45, -0.14))
        heading = rng.choice([0, math.pi]) + rng.uniform(-0.05, 0.05)
        site.add_parked_vehicle("bicycle", frame @ create_transform(y=0.03, heading=heading))


def _add_barriers(site: Site, roadside: Roadside) -> None:
    side, rng = roadside.side, site.rng
    kind = rng.sample_weighted(_BARRIER_WEIGHTS[site.region])
    is_minor = side.street.street_class == "lane"
    if kind == "none" or side.parking_width or has_lawn(site, side) or (is_minor and kind != "bollards"):
        return
    paint = (
        rng.choice(_JAPANESE_RAIL_PAINTS) if site.region == "japan" else get_road_design(site, side.street).pole_paint
    )
    if kind == "bollards":
        panel = barriers.build_bollards(paint, BAY_M, *rng.choice(((0.8, 0.05), (1.0, 0.04), (0.95, 0.08))))
    elif kind == "guard rail":
        panel = barriers.build_guard_rail(BAY_M)
    else:
        panel = (barriers.build_bar_railing if kind.endswith("railing") else barriers.build_pipe_rail)(paint, BAY_M)
    has_hedge, hedge_kind = (
        kind == "hedge" and side.verge_width > 1 and not side.street.outskirts,
        rng.choice((0, 0, 1)),
    )
    for along in roadside.free_stations:
        is_mid_block = _JUNCTION_RAILING_M < along < side.length - _JUNCTION_RAILING_M
        if not roadside.is_near_town(along) or (kind == "junction railing" and is_mid_block):
            continue
        start = roadside.get_prop_frame(along) @ create_transform(-BAY_M / 2)
        if has_hedge:
            add_hedge(site, start, BAY_M, 0.75, hedge_kind)
        else:
            site.merge_mesh(panel, start @ create_transform(y=0.3 - side.verge_width / 2))
