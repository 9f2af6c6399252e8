"""Parking lots, small parks and convenience stores."""

import math
from dataclasses import replace

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.boundaries import enclose_lot, sample_boundary
from pycontrol.world.city.buildings.displays import add_vending_machines
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_lawn, add_lot_tree
from pycontrol.world.city.buildings.roofs import add_flat_roof
from pycontrol.world.city.buildings.shops import add_shop_row
from pycontrol.world.city.lamps import LED, WARM
from pycontrol.world.city.materials import ground, signs, walls
from pycontrol.world.city.materials.plain import BRONZE, ENAMEL, GALVANISED, MATT, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import props
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.city.vegetation.plants import add_garden_tree, add_hedge, add_plant, add_shrub
from pycontrol.world.modelling.builder import TOP, Paint

_BAY_WIDTH_M, _BAY_LENGTH_M = 2.5, 5.4
INFILL_SIZE_M = 2.4
_WHEEL_STOP = Paint(MATT, (0.42, 0.41, 0.38), Label.STATIC)
_CHAIN_COLORS = (
    parse_linear_colors("1c8c4c f0f0f0 2c78c0"),
    parse_linear_colors("d86c20 f0f0f0 1c7c48"),
    parse_linear_colors("2464b4 f0f0f0 2464b4"),
)


def build_parking_lot(site: Site, lot: Lot) -> None:
    _add_asphalt(site, lot)
    add_parking_row(site, lot, lot.depth - _BAY_LENGTH_M - 0.5)
    if lot.depth > 15 and lot.width > 9:
        add_parking_row(site, lot, 0.8, first_bay=2)
    boundary = sample_boundary(site, site.rng.choice(("public", "industrial")))._replace(hedge_height=0.0)
    enclose_lot(site, replace(lot, open_sides=(True,) * 4), boundary, [(0, 5.4)])
    site.merge_mesh(props.build_sign_post("parking", region=site.region), create_transform(0.7, 0.6, scale=1.5))
    site.merge_mesh(
        props.build_street_lamp(GALVANISED, 5.0, LED), create_transform(lot.width - 0.4, lot.depth - 0.4, 0, -0.6)
    )
    if site.rng.sample_bernoulli(0.6):
        add_vending_machines(site, 0.9, 0.25)


def build_convenience_store(site: Site, lot: Lot) -> None:
    forecourt, chain_index = _BAY_LENGTH_M + 1.5, site.rng.randrange(len(_CHAIN_COLORS))
    width, depth, wall = lot.width - 1, lot.depth - forecourt - 0.5, finishes.sample_city_cladding(site)
    _add_asphalt(site, lot)
    add_parking_row(site, lot, 0.4)
    with push_placement(site, 0.5, forecourt):
        site.record_building(width, depth, 4.6)
        for wall_index, length in iterate_wall_frames(site, width, depth):
            if wall_index == 0:
                add_shop_row(site, length, 4.0, wall, single_trade="store")
                add_wall_quad(
                    site,
                    (length / 2 - 1.7, length / 2 + 1.7),
                    (2.98, 3.83),
                    -0.09,
                    *signs.get_chain_sign(chain_index, site.textures),
                )
            else:
                add_wall_quad(site, (0, length), (0, 4.0), 0, wall)
            for stripe, color in enumerate(_CHAIN_COLORS[chain_index]):
                site.mesh.add_box(
                    (0, length),
                    (-0.08, 0),
                    (3.0 + 0.27 * stripe, 3.27 + 0.27 * stripe),
                    Paint(ENAMEL, color).scale_color(0.7),
                    FACES_WITHOUT_BACK,
                )
        add_flat_roof(site, width, depth, 4.0, wall, with_equipment=False)
    with site.mesh.push_transform(create_transform(0.2, 1.2), Label.STATIC):
        site.mesh.add_box((-0.09, 0.09), (-0.09, 0.09), (0, 5.2), GALVANISED._replace(label=Label.POLE), 15)
        site.mesh.add_box((-0.12, 0.12), (-1.1, 1.1), (5.2, 6.3), Paint(ENAMEL, _CHAIN_COLORS[chain_index][0]))
        add_two_sided_sign(site, 0.125, (-1.05, 1.05), (5.45, 6.05), signs.get_chain_sign(chain_index, site.textures))


def build_park(site: Site, lot: Lot) -> None:
    rng, mesh = site.rng, site.mesh
    mesh.add_box(
        (0, lot.width),
        (0, lot.depth),
        (0, 0.01),
        Paint(ground.get_grass_material(seed=site.seed), label=Label.TERRAIN),
        TOP,
    )
    middle = lot.width / 2
    mesh.add_box(
        (middle - 1.2, middle + 1.2),
        (0, lot.depth),
        (0, 0.014),
        Paint(ground.get_slab_material(seed=site.seed), (0.55, 0.47, 0.36), Label.SIDEWALK),
        TOP,
    )
    for x in np.arange(2.5, lot.width - 2, 7.2):
        for y in np.arange(4.4, lot.depth - 0.5, 7.5):
            if abs(x - middle) > 2 and rng.sample_bernoulli(0.8):
                add_lot_tree(site, lot, x + rng.uniform(-1, 1), y + rng.uniform(-0.5, 0.5), math.inf, y > 8)
    if lot.distant:
        return
    for start in (0.2, middle + 1.4):
        add_hedge(site, create_transform(start, 0.6), middle - 1.6, 0.75)
    if site.style == "residential" and rng.sample_bernoulli(0.4):
        _add_torii(site, middle, 1.2)
    site.merge_mesh(props.build_bench(), create_transform(middle + 1.4, 4.5, 0, -math.pi / 2))
    site.merge_mesh(props.build_street_lamp(BRONZE, 4.5, WARM), create_transform(middle - 1.5, 2.5, 0, math.pi / 2))


def _add_torii(site: Site, x: float, y: float) -> None:
    paint = Paint(
        walls.get_plaster_material(True, site.textures),
        site.rng.choice([(0.55, 0.08, 0.03), (0.42, 0.41, 0.37)]),
        Label.STATIC,
    )
    site.mesh.add_tube([((x + side * 1.4, y, 0), (x + side * 1.3, y, 3.4)) for side in (-1, 1)], 0.15, paint, 10)
    site.mesh.add_box((x - 1.8, x + 1.8), (y - 0.06, y + 0.06), (2.6, 2.82), paint)
    beam_offsets = np.linspace(-2.2, 2.2, 7)
    site.mesh.add_tube(
        np.column_stack([x + beam_offsets, y + 0 * beam_offsets, 3.45 + 0.04 * beam_offsets**2]),
        0.19,
        paint,
        4,
        caps=True,
    )


def add_infill(site: Site) -> None:
    """Fill a square of side `INFILL_SIZE_M`, too small for a building, with plants, vending machines or bicycles."""
    rng, middle = site.rng, INFILL_SIZE_M / 2
    kind = rng.sample_weighted([("tree", 3), ("shrubs", 4), ("machines", 0.8), ("bicycles", 1), ("nothing", 1)])
    if site.region != "japan" and kind != "bicycles":
        add_lawn(site, (0, INFILL_SIZE_M), (0, INFILL_SIZE_M))
        if kind == "tree":
            add_garden_tree(site, create_transform(middle, middle), middle + 0.2)
        elif kind == "shrubs":
            add_shrub(site, create_transform(middle, middle), rng.uniform(0.8, middle))
    elif kind in ("tree", "shrubs"):
        bed = (0.1, INFILL_SIZE_M - 0.1)
        site.mesh.add_box(
            bed, bed, (0, 0.3), Paint(walls.get_block_material(True, site.textures), (0.45, 0.43, 0.39), Label.WALL), 15
        )
        site.mesh.add_box(
            bed, bed, (0, 0.27), Paint(ground.get_grass_material(seed=site.seed), label=Label.TERRAIN), TOP
        )
        for x, y in rng.sample([(0.6, 0.6), (1.8, 0.6), (0.6, 1.8), (1.8, 1.8)], 1 if kind == "tree" else 3):
            add_plant(site, "shrub", create_transform(x, y, 0.1), rng.uniform(0.7, 1.0))
        add_plant(
            site, "garden" if kind == "tree" else "shrub", create_transform(middle, middle, 0.2), rng.uniform(0.9, 1.1)
        )
    elif kind == "machines":
        add_vending_machines(site, 0.1, 0.4)
        site.mesh.add_box(
            (0, INFILL_SIZE_M),
            (1.25, 1.4),
            (0, 1.6),
            Paint(walls.get_block_material(True, site.textures), (0.4, 0.39, 0.35), Label.WALL),
            FACES_WITHOUT_BOTTOM,
        )
    elif kind == "bicycles":
        for index in range(rng.randint(1, 3)):
            site.add_parked_vehicle("bicycle", create_transform(0.45 + 0.75 * index, middle, 0, rng.uniform(1.45, 1.7)))


def _add_asphalt(site: Site, lot: Lot) -> None:
    site.record_entrance((0.25 * lot.width, 0.75 * lot.width))
    site.mesh.add_box(
        (0, lot.width),
        (0, lot.depth),
        (0, 0.014),
        Paint(
            ground.get_asphalt_material(seed=site.seed), site.rng.jitter_color((0.62, 0.62, 0.62), 0.2), Label.PARKING
        ),
        TOP,
    )


def add_parking_row(site: Site, lot: Lot, y: float, first_bay: int = 0) -> None:
    line, bay_count = (
        Paint(ground.get_road_paint_material(True, seed=site.seed), label=Label.PARKING),
        int((lot.width - 1.0) / _BAY_WIDTH_M),
    )
    for bay in range(first_bay, bay_count + 1):
        x = 0.5 + bay * _BAY_WIDTH_M
        site.mesh.add_box((x - 0.06, x + 0.06), (y, y + _BAY_LENGTH_M), (0, 0.018), line, TOP)
        for stop in (x + 0.5, x + 1.4) if bay < bay_count else ():
            site.mesh.add_box((stop, stop + 0.6), (y + 5.1, y + 5.25), (0, 0.1), _WHEEL_STOP, FACES_WITHOUT_BOTTOM)
        if bay < bay_count and not lot.distant and site.rng.sample_bernoulli(0.5):
            heading = site.rng.choice((-1, -1, 1)) * math.pi / 2 + site.rng.uniform(-0.03, 0.03)
            site.add_parked_car(create_transform(x + _BAY_WIDTH_M / 2, y + _BAY_LENGTH_M / 2, 0.014, heading))
