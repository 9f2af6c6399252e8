"""Apartment buildings, from two-storey terraces to towers."""

from itertools import pairwise

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.displays import add_vending_machines
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    FACES_WITHOUT_BOTTOM,
    Glazing,
    add_glazed_storey,
    add_wall_quad,
    add_window,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import add_air_conditioner, add_railing, add_vent
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_footway
from pycontrol.world.city.buildings.roofs import add_flat_roof
from pycontrol.world.city.buildings.shops import SHOP_DEPTH_M, add_shop_row
from pycontrol.world.city.buildings.side_walls import add_side_wall
from pycontrol.world.city.lamps import LENS_PAINTS, WARM, add_spot_light
from pycontrol.world.city.materials.plain import ENAMEL, IVORY, MATT, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_hedge
from pycontrol.world.modelling.builder import Paint, Span

_STOREY_M, _BALCONY_M = 2.95, 1.25
_LAUNDRY_COLORS = parse_linear_colors("e8e8e4 e8e8e4 b8c8dc d8b8b8 3c4660 d8d0a8 707070")
_PANEL_COLORS = parse_linear_colors("a4acac 8c9898 b8bcb8 6c6c6c 8c8070")


def build_apartment_building(site: Site, lot: Lot, storeys: int) -> None:
    rng, setback = site.rng, _BALCONY_M + site.rng.uniform(0.3, 0.9)
    # On a corner, balconies run along the side street too.
    balcony_wall_indices = [
        wall_index
        for wall_index in (1, 3)
        if lot.open_sides[wall_index] and lot.width > 12 and rng.sample_bernoulli(0.8)
    ]
    left, right = (_BALCONY_M + 0.3 if wall_index in balcony_wall_indices else 0.6 for wall_index in (3, 1))
    width, depth = lot.width - left - right, lot.depth - setback - 0.5
    has_shops = (
        (lot.street_class != "lane" or site.style == "downtown") and not lot.distant and rng.sample_bernoulli(0.7)
    )
    ground_floor_height = 3.9 if has_shops else _STOREY_M + 0.3
    levels = [ground_floor_height + _STOREY_M * floor for floor in range(storeys)]
    wall, glazing = finishes.sample_city_cladding(site), finishes.sample_glazing(site, is_residential=True)
    front = finishes.sample_trim(site) if rng.sample_bernoulli(0.55) else wall
    guard_kind = rng.sample_weighted([("solid", 5), ("bars", 0 if lot.distant or storeys > 8 else 3), ("glass", 3)])
    add_footway(site, (0, lot.width), (-0.12, setback))
    with push_placement(site, left, setback):
        site.record_building(width, depth, levels[-1] + 1)
        for wall_index, length in iterate_wall_frames(site, width, depth):
            if wall_index == 0 or (storeys > 14 and wall_index == 2) or wall_index in balcony_wall_indices:
                _add_ground_floor(
                    site,
                    length,
                    ground_floor_height,
                    wall,
                    glazing,
                    has_shops and wall_index != 2,
                    SHOP_DEPTH_M + 0.2 if wall_index else 0.15,
                )
                add_balconies(site, length, levels, wall, front, guard_kind, glazing, lot.distant)
            elif lot.open_sides[wall_index] and not lot.distant:
                openings = compute_bays(length, rng.uniform(3, 4.5), 0.38)
                for floor, ceiling in pairwise([0, *levels]):
                    add_glazed_storey(
                        site, length, (floor, ceiling), openings, (floor + 1.0, floor + 2.2), wall, glazing
                    )
                    site.mesh.add_box((0, length), (-0.05, 0), (ceiling - 0.2, ceiling), front, FACES_WITHOUT_BACK)
                    add_vent(site, openings[0][1] + 0.3, floor + 2.2, wall)
                add_hedge(site, create_transform(0.3, -0.3), length - 0.6, 0.75)
            else:
                add_side_wall(
                    site,
                    length,
                    [0, *levels],
                    wall,
                    glazing,
                    not lot.distant and wall_index != 2 and site.region == "japan",
                    lot.occluded_height_m[wall_index],
                )
        add_flat_roof(site, width, depth, levels[-1], wall)


def _add_ground_floor(
    site: Site, length: float, height: float, wall: Paint, glazing: Glazing, has_shops: bool, margin: float
) -> None:
    if has_shops:
        add_shop_row(site, length, height, finishes.sample_plinth_cladding(site), margin)
        return
    add_glazed_storey(
        site, length, (0, height), compute_bays(length, 3.4, 0.55), (0.35, 2.4), wall.scale_color(0.8), glazing
    )
    add_spot_light(site.mesh, (0.8 * length, -0.5, 2.6), (0, -0.4, -1), 25, WARM)
    site.mesh.add_box(
        (0.8 * length - 0.1, 0.8 * length + 0.1), (-0.12, 0), (2.5, 2.7), LENS_PAINTS[WARM], FACES_WITHOUT_BACK
    )
    planter_length = length * site.rng.uniform(0.4, 0.62)
    site.mesh.add_box(
        (0, planter_length),
        (-1.4, -0.5),
        (0, 0.4),
        wall.scale_color(0.7)._replace(label=Label.WALL),
        FACES_WITHOUT_BOTTOM,
    )
    add_hedge(site, create_transform(0, -0.95, 0.3), planter_length, 0.75)
    if site.rng.sample_bernoulli(0.3) and length - planter_length > 2.5:
        add_vending_machines(site, length - 2.3, -0.75)
    elif site.rng.sample_bernoulli(0.5):
        for index in range(min(site.rng.randint(1, 4), int((length - planter_length - 0.6) / 0.9))):
            site.add_parked_vehicle(
                "bicycle", create_transform(planter_length + 0.9 + 0.9 * index, -0.8, 0, site.rng.uniform(0.75, 0.85))
            )


def add_balconies(
    site: Site,
    length: float,
    levels: list[float],
    wall: Paint,
    front: Paint,
    guard_kind: str,
    glazing: Glazing,
    distant: bool,
) -> None:
    mesh, rng, edge = site.mesh, site.rng, -_BALCONY_M
    panel = Paint(ENAMEL, rng.choice(_PANEL_COLORS))
    apartment_spans = compute_bays(length, rng.uniform(4.2, 6.2), 1.0, 0.0)
    add_wall_quad(site, (0, length), (levels[0], levels[-1]), 0, wall)
    for x in (0.002, length - 0.162):
        mesh.add_box((x, x + 0.16), (edge - 0.03, 0), (levels[0] - 0.2, levels[-1] + 0.02), wall, FACES_WITHOUT_BACK)
    for x, _ in apartment_spans[1:]:
        mesh.add_box((x - 0.03, x + 0.03), (edge + 0.15, 0), (levels[0], levels[-1] - 0.1), IVORY, 7)
        mesh.add_box((x + 0.1, x + 0.17), (edge + 0.14, edge + 0.21), (levels[0], levels[-1] - 0.1), IVORY, 7)
    for floor in levels:
        mesh.add_box((0.01, length - 0.01), (edge, 0), (floor - 0.18, floor), front, FACES_WITHOUT_BACK)
    for floor in levels[:-1]:
        _add_balcony_guard(site, (0.16, length - 0.16), floor, guard_kind, front, glazing.frame, panel)
        for left, right in apartment_spans:
            add_window(site, (left + 0.45, left + 2.25), (floor + 0.08, floor + 2.15), -0.03, glazing)
            if right - left > 4.6:
                add_window(site, (right - 2.0, right - 0.4), (floor + 0.9, floor + 2.15), -0.03, glazing)
            if not distant and floor < 25 and site.region == "japan":
                if rng.sample_bernoulli(0.6):
                    add_air_conditioner(site, left + 2.4, -0.08, floor + rng.choice((0.02, 2.1)))
                if rng.sample_bernoulli(0.22):
                    add_laundry(site, (left + 0.5, right - 0.6), edge + 0.3, floor + 1.85)


def _add_balcony_guard(site: Site, x: Span, floor: float, kind: str, front: Paint, metal: Paint, panel: Paint) -> None:
    edge = -_BALCONY_M
    if kind == "bars":
        site.mesh.add_box(x, (edge, edge + 0.12), (floor, floor + 0.2), front, FACES_WITHOUT_BOTTOM)
        add_railing(site, x, edge + 0.06, (floor + 0.2, floor + 1.15), metal, 0.15)
        return
    if kind == "solid":
        site.mesh.add_box(x, (edge, edge + 0.12), (floor, floor + 1.0), front, FACES_WITHOUT_BOTTOM)
    else:
        for start, end in compute_bays(x[1] - x[0], 1.2, 0.95, 0.0):
            add_wall_quad(
                site, (x[0] + start, x[0] + end), (floor + 0.08, floor + 1.06), edge + 0.05, panel, top_shade=0.85
            )
    site.mesh.add_box(x, (edge + 0.03, edge + 0.09), (floor + 1.1, floor + 1.15), metal)


def add_laundry(site: Site, x: Span, y: float, line_z: float) -> None:
    rng, left = site.rng, x[0]
    while (right := left + rng.uniform(0.3, 0.7)) < x[1]:
        low, sway = line_z - rng.uniform(0.5, 0.9), rng.uniform(-0.12, 0.12)
        cloth = Paint(MATT, rng.choice(_LAUNDRY_COLORS)).scale_color(0.85)
        site.mesh.add_quad(
            (left, y - sway, low), (right, y + sway, low), (right, y + sway, line_z), (left, y - sway, line_z), cloth
        )
        left = right + rng.uniform(0.03, 0.4)
