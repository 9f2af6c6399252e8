"""Detached houses."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.apartments import add_laundry
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    FACES_WITHOUT_BOTTOM,
    Glazing,
    add_glazed_storey,
    add_wall_quad,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import HORIZONTAL_BAR_FACES, add_railing, add_vent, add_wall_utilities
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.gardens import add_driveway, add_garden
from pycontrol.world.city.buildings.roofs import add_pitched_roof, sample_roofing
from pycontrol.world.city.buildings.side_walls import add_side_wall
from pycontrol.world.city.lamps import LENS_PAINTS, WARM, add_spot_light
from pycontrol.world.city.materials import ground, walls
from pycontrol.world.city.materials.plain import (
    ALUMINIUM,
    BRONZE,
    ENAMEL,
    GALVANISED,
    MATT,
    WHITE_ENAMEL,
    parse_linear_colors,
)
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_plant
from pycontrol.world.modelling.builder import MeshBuilder, Paint, Span

_FOOTING_M, _STOREY_M, _DRIVEWAY_WIDTH_M = 0.4, 2.75, 3.0
_DOOR_COLORS = parse_linear_colors("4a3020 30241c 6c4c2c 8c8c88")


class _HouseFinish(NamedTuple):
    lower: Paint
    upper: Paint
    glazing: Glazing
    roofing_paint: Paint
    hipped: bool
    slope: float


def build_house(site: Site, lot: Lot) -> None:
    rng = site.rng
    has_side_driveway = lot.width > 11 and rng.sample_bernoulli(0.75)
    has_front_driveway = not has_side_driveway and lot.depth > 12.5 and rng.sample_bernoulli(0.6)
    setback, on_left = 5.3 if has_front_driveway else rng.uniform(1.5, 2.8), rng.sample_bernoulli(0.5)
    width, depth = lot.width - 1.6 - _DRIVEWAY_WIDTH_M * has_side_driveway, min(lot.depth - setback - 0.8, 10.5)
    with push_placement(site, 0.8 + _DRIVEWAY_WIDTH_M * (has_side_driveway and on_left), setback):
        site.record_building(width, depth, add_house_structure(site, lot, width, depth))
    if lot.distant:
        if rng.sample_bernoulli(0.6):
            add_plant(
                site,
                "garden",
                create_transform(rng.uniform(1, lot.width - 1), 0.9),
                rng.uniform(0.8, 1.5),
                distant=True,
            )
        return
    garden_span = (0.1, lot.width - 0.1)
    if has_side_driveway or has_front_driveway:
        left = 0.2 if on_left else lot.width - 0.2 - _DRIVEWAY_WIDTH_M
        add_driveway(site, (left, left + _DRIVEWAY_WIDTH_M))
        garden_span = (left + _DRIVEWAY_WIDTH_M, garden_span[1]) if on_left else (garden_span[0], left)
    add_garden(site, lot, garden_span, setback)


def add_house_structure(site: Site, lot: Lot, width: float, depth: float) -> float:
    """Returns the height of its eaves."""
    rng, upper = site.rng, finishes.sample_house_cladding(site)
    storeys = rng.sample_weighted([(1, 0.6), (2, 8), (3, 1.4)])
    timber_cladding = Paint(walls.get_timber_material(site.textures), rng.jitter_color(rng.choice(_DOOR_COLORS[:3])))
    lower = rng.sample_weighted([(upper, 6), (finishes.sample_house_cladding(site), 3), (timber_cladding, 0.8)])
    glazing = finishes.sample_glazing(site, is_residential=True)._replace(recess=0.07)
    finish = _HouseFinish(
        lower, upper, glazing, sample_roofing(site), rng.sample_bernoulli(0.5), rng.uniform(0.38, 0.58)
    )
    if lot.distant:
        return _add_house_volume(site, width, depth, storeys, finish, detailed=False)
    front, recess = (0.0, width), 0.0
    if width > 6 and depth > 6.5 and rng.sample_bernoulli(0.55):
        # A wing projects at one end, and the door is in the inner corner.
        wing, recess, on_left = rng.uniform(2.9, 0.58 * width), rng.uniform(1.2, 1.9), rng.sample_bernoulli(0.5)
        front = (wing, width) if on_left else (0.0, width - wing)
        with push_placement(site, 0.03 if on_left else width - wing - 0.03, 0, -0.01):
            _add_house_volume(site, wing, recess + wing, rng.randint(1, min(storeys, 2)), finish, wing=True)
    with push_placement(site, 0, recess):
        eave_height = _add_house_volume(site, width, depth - recess, storeys, finish)
        _add_porch(site, rng.choice((front[0] + 0.3, front[1] - 1.8)), lower)
        upper_floor_z, balcony_margin = _FOOTING_M + _STOREY_M, 0.0 if recess else 0.28 * width
        if storeys > 1 and rng.sample_bernoulli(0.6):
            x = (front[0] + 0.05 + balcony_margin * rng.random(), front[1] - 0.05 - balcony_margin * rng.random())
            _add_balcony(site, x, upper_floor_z, upper, glazing.frame)
        elif storeys > 1 and rng.sample_bernoulli(0.8):
            _add_skirt_roof(site, (front[0] - 0.3, front[1] + 0.3), upper_floor_z + 0.35, 1.05, finish.roofing_paint)
    return eave_height


def _add_house_volume(
    site: Site,
    width: float,
    depth: float,
    storeys: int,
    finish: _HouseFinish,
    detailed: bool = True,
    wing: bool = False,
) -> float:
    """Four walls and a roof. Returns the height of the eaves."""
    rng, mesh, upper, roofing_paint = site.rng, site.mesh, finish.upper, finish.roofing_paint
    levels = [_FOOTING_M + _STOREY_M * floor for floor in range(storeys + 1)]
    footing = Paint(walls.get_plaster_material(True, site.textures), (0.4, 0.39, 0.37))
    mesh.add_box((0.02, width - 0.02), (0.02, depth - 0.02), (0, _FOOTING_M), footing, 15)
    for wall_index, length in iterate_wall_frames(site, width, depth):
        if wing and wall_index:
            add_wall_quad(site, (0, length), (levels[0], levels[1]), 0, finish.lower)
            if storeys > 1:
                add_wall_quad(site, (0, length), (levels[1], levels[-1]), 0, upper)
            continue
        if not detailed or wall_index == 2:
            add_side_wall(site, length, levels, upper, finish.glazing, with_fittings=False)
            continue
        windows = []
        for floor in levels[:-1]:
            wall = finish.lower if floor == _FOOTING_M else upper
            windows += _add_storey(site, length, floor, wall, finish.glazing, roofing_paint, front=wall_index == 0)
        mesh.add_box((0.1, 0.17), (-0.09, -0.02), (0, levels[-1]), Paint(ENAMEL, roofing_paint.color), 7)
        if wall_index:
            add_wall_utilities(site, length, levels[-1], windows)
            add_vent(site, rng.uniform(0.4, length - 0.6), rng.choice(levels[1:]) - 0.36, upper)
        if storeys > 1 and finish.lower is not upper:
            mesh.add_box(
                (0, length), (-0.025, 0.01), (levels[1] - 0.09, levels[1] + 0.09), WHITE_ENAMEL, HORIZONTAL_BAR_FACES
            )
    ridge_along_y = depth > width if finish.hipped or wing else rng.sample_bernoulli(0.55)
    ridge = add_pitched_roof(
        site, width, depth, levels[-1], upper, roofing_paint, finish.hipped, finish.slope, ridge_along_y
    )
    if detailed and not wing and rng.sample_bernoulli(0.45):
        site.merge_mesh(_build_antenna(), create_transform(width / 2, depth / 2, ridge, rng.uniform(0, 3)))
    return levels[-1]


@cache
def _build_antenna() -> Mesh:
    mesh = MeshBuilder(Label.BUILDING)
    mesh.add_tube(np.array([[(0, 0, 0), (0, 0, 2.1)], [(-0.6, 0, 2), (0.6, 0, 2)]]), 0.016, GALVANISED, 3)
    for x in (-0.55, -0.3, -0.05, 0.2, 0.45):
        mesh.add_box((x, x + 0.014), (-0.2, 0.2), (2, 2.014), GALVANISED)
    return mesh.build()


def _add_storey(
    site: Site, length: float, floor: float, wall: Paint, glazing: Glazing, roofing_paint: Paint, front: bool
) -> list[Span]:
    rng = site.rng
    sill = rng.choice((0.15, 0.85, 0.95)) if front else rng.choice((0.95, 1.25))
    openings = []
    for left, right in compute_bays(length, rng.uniform(2.7, 3.6), 0.85):
        width = min(rng.choice((1.65, 1.65, 1.2) if front else (1.65, 0.7, 1.2)), right - left)
        if rng.sample_bernoulli(0.95 if front else 0.8):
            start = rng.uniform(left, right - width)
            openings.append((start, start + width))
    z = (floor + sill, floor + 2.1)
    add_glazed_storey(site, length, (floor, floor + _STOREY_M), openings, z, wall, glazing)
    for left, right in openings:
        fitting_sample = rng.random()
        if fitting_sample < 0.3:
            site.mesh.add_box(
                (left - 0.15, right + 0.15),
                (-0.35, 0),
                (z[1] + 0.1, z[1] + 0.15),
                Paint(MATT, roofing_paint.color),
                FACES_WITHOUT_BACK,
            )
        elif fitting_sample < 0.6:  # the box of a storm shutter
            site.mesh.add_box(
                (left - 0.04, right + 0.04), (-0.16, 0), (z[1], z[1] + 0.24), glazing.frame, FACES_WITHOUT_BACK
            )
        elif fitting_sample < 0.8 and floor == _FOOTING_M and sill > 0.5:
            add_railing(site, (left, right), -0.08, z, glazing.frame)
    return openings


def _add_porch(site: Site, x: float, wall: Paint) -> None:
    mesh = site.mesh
    mesh.add_box((x, x + 1.5), (-0.42, 0), (0, 2.75), wall, FACES_WITHOUT_BACK)
    add_wall_quad(
        site,
        (x + 0.28, x + 1.22),
        (0.3, 2.45),
        -0.43,
        Paint(walls.get_timber_material(site.textures), site.rng.choice(_DOOR_COLORS)),
    )
    mesh.add_box((x + 1.08, x + 1.11), (-0.48, -0.43), (1.0, 1.6), ALUMINIUM)
    if site.rng.sample_bernoulli(0.6):
        mesh.add_box((x + 1.3, x + 1.42), (-0.52, -0.42), (2.0, 2.2), LENS_PAINTS[WARM], FACES_WITHOUT_BACK)
        add_spot_light(mesh, (x + 1.2, -0.8, 2.3), (0, -0.3, -1), 12, WARM)
    mesh.add_box((x - 0.1, x + 1.6), (-1.15, 0), (2.6, 2.7), BRONZE, FACES_WITHOUT_BACK)
    mesh.add_box(
        (x + 0.05, x + 1.45),
        (-1.1, -0.42),
        (0, 0.25),
        Paint(ground.get_paving_material(8, 8, 0.05, seed=site.seed), (0.4, 0.34, 0.28)),
        FACES_WITHOUT_BOTTOM,
    )


def _add_balcony(site: Site, x: Span, floor: float, wall: Paint, metal: Paint) -> None:
    if site.rng.sample_bernoulli(0.6):
        site.mesh.add_box(x, (-0.95, 0), (floor - 0.2, floor + 1.0), wall, FACES_WITHOUT_BACK)
        site.mesh.add_box((x[0] - 0.02, x[1] + 0.02), (-0.97, -0.8), (floor + 1.0, floor + 1.05), metal)
    else:
        site.mesh.add_box(x, (-0.95, 0), (floor - 0.15, floor), metal, FACES_WITHOUT_BACK)
        add_railing(site, x, -0.92, (floor, floor + 1.05), metal)
        for end in x:
            with push_placement(site, end, 0, 0, math.pi / 2):
                add_railing(site, (-0.9, -0.03), 0, (floor, floor + 1.05), metal)
    if site.rng.sample_bernoulli(0.4):
        add_laundry(site, (x[0] + 0.3, x[1] - 0.3), -0.6, floor + 1.85)


def _add_skirt_roof(site: Site, x: Span, z: float, overhang: float, roofing_paint: Paint) -> None:
    low = z - 0.4 * overhang
    site.mesh.add_quad((x[0], -overhang, low), (x[1], -overhang, low), (x[1], 0, z), (x[0], 0, z), roofing_paint)
    site.mesh.add_box(
        x,
        (-overhang - 0.04, 0),
        (low - 0.11, low - 0.005),
        Paint(MATT, roofing_paint.color).scale_color(0.8),
        FACES_WITHOUT_BACK,
    )
