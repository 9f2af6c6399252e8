"""Warehouses and container yards."""

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.boundaries import enclose_lot, sample_boundary
from pycontrol.world.city.buildings.displays import add_vending_machines
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    FACES_WITHOUT_BOTTOM,
    add_wall_quad,
    add_wall_with_openings,
    add_window,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import add_wall_utilities
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_vehicle_paving
from pycontrol.world.city.buildings.roofs import add_pitched_roof
from pycontrol.world.city.buildings.signage import add_fascia_sign
from pycontrol.world.city.lamps import LED, LENS_PAINTS, add_spot_light
from pycontrol.world.city.materials import signs, walls
from pycontrol.world.city.materials.plain import BLACK, ENAMEL, GALVANISED, GREY_ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import ALL_FACES, TOP, Paint

_SHEET_METAL_COLORS = parse_linear_colors("d0d2d0 c4bca8 8ea2b0 a8b0a8 b8b8b4 6c8498")
_CONTAINER_COLORS = parse_linear_colors("8c4434 385478 40685c b0683c a8a8a4 704038 5c8498 b8b8b0")


def build_warehouse(site: Site, lot: Lot) -> None:
    rng, apron = site.rng, 0.3 * lot.depth
    width, depth, height = lot.width - 2, lot.depth - apron - 1, rng.uniform(7, 13)
    wall = Paint(
        walls.get_corrugated_material(rng.sample_bernoulli(0.7), site.textures),
        rng.jitter_color(rng.choice(_SHEET_METAL_COLORS)),
    )
    if rng.sample_bernoulli(0.2):
        wall = Paint(walls.get_brick_material(True, site.textures), rng.jitter_color((0.3, 0.1, 0.06)))
    if site.region != "japan" and rng.sample_bernoulli(0.35):
        wall = finishes.sample_brickwork(site)
    glazing, band = finishes.sample_glazing(site, is_residential=False), Paint(ENAMEL, rng.choice(_CONTAINER_COLORS))
    add_vehicle_paving(site, (0, lot.width), (0, apron))
    with push_placement(site, 1, apron):
        site.record_building(width, depth, height)
        for wall_index, length in iterate_wall_frames(site, width, depth):
            doors = compute_bays(length, 8, 0.55, 1.0) if wall_index == 0 else []
            add_wall_with_openings(site, length, (0, height), doors, (0, 4.2), wall, 0.3)
            for door in doors:
                add_wall_quad(
                    site,
                    door,
                    (0, 4.2),
                    0.3,
                    BLACK
                    if rng.sample_bernoulli(0.2)
                    else Paint(walls.get_corrugated_material(True, site.textures, horizontal=True), (0.5, 0.52, 0.52)),
                )
            for left, right in compute_bays(length, 5.5, 0.55, 1.0):
                add_window(site, (left, right), (height - 2.1, height - 1.1), -0.04, glazing)
                site.mesh.add_box((right + 0.9, right + 1.02), (-0.15, -0.03), (0, height), GREY_ENAMEL, 7)
            add_wall_quad(site, (0, length), (height - 0.8, height - 0.3), -0.02, band)
            if wall_index:
                add_wall_quad(
                    site,
                    (0, length),
                    (0, 1.1),
                    -0.03,
                    Paint(walls.get_concrete_material(True, site.textures), (0.42, 0.41, 0.38)),
                )
                add_wall_utilities(site, length, height)
            for left, _ in doors[::2]:
                site.mesh.add_box((left, left + 0.8), (-1.3, -1.1), (4.42, 4.5), LENS_PAINTS[LED], ALL_FACES & ~TOP)
                add_spot_light(site.mesh, (left, -1.2, 4.3), (0, 0, -1), 260, inner_angle=0.9)
            if wall_index == 0:
                site.mesh.add_box(
                    (0.5, length - 0.5), (-min(2.8, apron - 0.5), 0), (4.5, 4.8), GREY_ENAMEL, FACES_WITHOUT_BACK
                )
            if height > 9 and lot.open_sides[wall_index]:
                add_fascia_sign(site, (1, length - 1), (5.1, 6.7), "firm", thickness=0.2)
        add_pitched_roof(
            site, width, depth, height, wall, wall.scale_color(0.6), False, 0.16, rng.sample_bernoulli(0.5)
        )
    if not lot.distant:
        site.record_entrance((0.3 * lot.width, 0.7 * lot.width))
        if rng.sample_bernoulli(0.7):
            enclose_lot(site, lot, sample_boundary(site, "industrial"), [(0.35 * lot.width, 0.65 * lot.width)])
        if apron > 4.8 and rng.sample_bernoulli(0.7):
            site.add_parked_vehicle("truck", create_transform(rng.uniform(7, lot.width - 5), 2.3, 0.014))
        for x in np.arange(3.2, lot.width - 2, 1.3).tolist():
            if rng.sample_bernoulli(0.2):
                _add_pallets(site, x, apron - 1.3)
        if rng.sample_bernoulli(0.4):
            add_vending_machines(site, 0.6, 0.3)


def _add_pallets(site: Site, x: float, y: float) -> None:
    wood = Paint(
        walls.get_timber_material(site.textures), site.rng.choice(((0.4, 0.3, 0.19), (0.08, 0.17, 0.32))), Label.STATIC
    )
    for level in range(site.rng.randint(3, 11)):
        left, z = x + site.rng.uniform(0, 0.06), 0.15 * level
        site.mesh.add_box((left + 0.06, left + 1.04), (y + 0.06, y + 1.04), (z, z + 0.09), wood.scale_color(0.25), 15)
        site.mesh.add_box((left, left + 1.1), (y, y + 1.1), (z + 0.09, z + 0.15), wood, FACES_WITHOUT_BOTTOM)


def build_container_yard(site: Site, lot: Lot) -> None:
    rng = site.rng
    with site.mesh.push_transform(np.eye(4), Label.STATIC):
        for x in np.arange(1, lot.width - 12.5, 12.8).tolist():
            for y in np.arange(2.5, lot.depth - 3, 2.9).tolist():
                stack_count = rng.randint(0, 3)
                for level in range(stack_count):
                    with push_placement(site, x + rng.uniform(0, 0.12), y + rng.uniform(0, 0.08), 2.62 * level + 0.03):
                        _add_container(site, with_sign=y < 3)
                if stack_count:
                    with push_placement(site, x, y):
                        site.record_building(12.19, 2.44, 2.62 * stack_count)
    enclose_lot(site, lot, sample_boundary(site, "industrial"))


def _add_container(site: Site, with_sign: bool) -> None:
    mesh, color = site.mesh, site.rng.jitter_color(site.rng.choice(_CONTAINER_COLORS), 0.2)
    frame = Paint(walls.get_plaster_material(True, site.textures), color).scale_color(0.7)
    mesh.add_box(
        (0.04, 12.15),
        (0.04, 2.4),
        (0.1, 2.5),
        Paint(walls.get_corrugated_material(True, site.textures), color),
        FACES_WITHOUT_BOTTOM,
    )
    for z in (0.0, 0.16), (2.44, 2.56):
        mesh.add_box((0.01, 12.18), (0.01, 2.43), z, frame, 15)
    for x in (0, 12.03):
        for y in (0, 2.28):
            mesh.add_box((x, x + 0.16), (y, y + 0.16), (0, 2.57), frame, 15)
    for y in (0.45, 0.9, 1.5, 1.95):
        mesh.add_box((-0.01, 0.03), (y, y + 0.04), (0.05, 2.5), GALVANISED, 13)
    if with_sign and site.rng.sample_bernoulli(0.6):
        add_wall_quad(site, (4.2, 8), (1.0, 1.95), 0.03, *signs.sample_fascia_sign(site.rng, "firm", site.textures))
