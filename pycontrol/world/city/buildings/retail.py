"""Roadside commerce: strip malls, petrol stations and their pylon signs."""

import math

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.buildings.fittings import add_equipment_box
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_footway, add_lawn, add_lot_tree, add_vehicle_paving
from pycontrol.world.city.buildings.open_lots import add_parking_row
from pycontrol.world.city.buildings.roofs import add_flat_roof
from pycontrol.world.city.buildings.shops import add_shop_row
from pycontrol.world.city.buildings.signage import SHOP_TRADE_WEIGHTS
from pycontrol.world.city.lamps import LED, LENS_PAINTS, add_spot_light
from pycontrol.world.city.materials import signs
from pycontrol.world.city.materials.plain import ENAMEL, GREY_ENAMEL, WHITE_ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.city.vegetation.plants import add_hedge
from pycontrol.world.modelling.builder import BOTTOM, Paint, Span

_BRAND_COLORS = parse_linear_colors("b82420 1c6c3c 204890 d8a81c d06018 383c40")
_SHOP_HEIGHT_M, _VERGE_M, _ENTRANCE_M = 4.2, 1.8, 5.5


def build_strip_mall(site: Site, lot: Lot) -> None:
    """A single-storey row of shops behind a car park and a verge."""
    rng, setback = site.rng, min(max(lot.depth - 8, 9.5), 17)
    site.record_entrance((0.5, _ENTRANCE_M))
    add_lawn(site, (_ENTRANCE_M, lot.width), (0, _VERGE_M))
    add_vehicle_paving(site, (0, _ENTRANCE_M), (0, _VERGE_M))
    add_vehicle_paving(site, (0, lot.width), (_VERGE_M, setback - 1.8))
    add_footway(site, (0, lot.width), (setback - 1.8, lot.depth))
    add_parking_row(site, lot, setback - 7.3, first_bay=0 if setback > 14 else 2)
    with push_placement(site, 0.6, setback):
        _add_shop_building(site, (lot.width - 1.2, lot.depth - setback - 0.5))
    add_pylon_sign(
        site,
        _ENTRANCE_M + 1,
        [
            signs.sample_fascia_sign(rng, rng.sample_weighted(SHOP_TRADE_WEIGHTS), site.textures)
            for _ in range(rng.randint(2, 5))
        ],
    )
    if not lot.distant and rng.sample_bernoulli(site.greenery):
        add_hedge(site, create_transform(_ENTRANCE_M + 2.5, 0.9), lot.width - _ENTRANCE_M - 5, 0.75)
    add_lot_tree(site, lot, lot.width - 1.6, 1.5, 2.0)


def build_petrol_station(site: Site, lot: Lot) -> None:
    rng, mesh, chain_sign = site.rng, site.mesh, signs.get_chain_sign(site.rng.randrange(3), site.textures)
    brand, x, y = Paint(ENAMEL, rng.jitter_color(rng.choice(_BRAND_COLORS))), (3.0, lot.width - 3), (2.0, 9.0)
    site.record_entrance((2, lot.width - 2))
    add_vehicle_paving(site, (0, lot.width), (0, lot.depth))
    mesh.add_box(x, y, (4.7, 5.6), brand, FACES_WITHOUT_BOTTOM)
    mesh.add_box(x, y, (4.7, 4.7), WHITE_ENAMEL, BOTTOM)
    add_wall_quad(site, (x[0] + 0.5, x[0] + 3.7), (4.75, 5.55), y[0] - 0.01, *chain_sign)
    for pump_x in (0.32 * lot.width, 0.68 * lot.width):
        mesh.add_box((pump_x - 1.1, pump_x - 0.8), (5.35, 5.65), (0, 4.7), WHITE_ENAMEL, 15)
        mesh.add_box((pump_x - 0.5, pump_x + 0.5), (3.5, 4.1), (4.62, 4.69), LENS_PAINTS[LED])
        add_spot_light(mesh, (pump_x, 3.8, 4.5), (0, 0, -1), 260, inner_angle=0.9)
        with mesh.push_transform(create_transform(pump_x, 5.5), Label.STATIC):
            mesh.add_box((-1.5, 1.5), (-0.5, 0.5), (0, 0.15), GREY_ENAMEL, FACES_WITHOUT_BOTTOM)
            add_equipment_box(site, "meter", (-0.4, 0.7), (-0.25, 0.25), (0.15, 1.7), WHITE_ENAMEL)
            mesh.add_box((-0.45, 0.75), (-0.28, 0.28), (1.7, 2.1), brand)
        if not lot.distant and rng.sample_bernoulli(0.5):
            site.add_parked_car(create_transform(pump_x, 3.6, 0.014, rng.choice((0, math.pi))))
    with push_placement(site, 0.25 * lot.width, 10.5):
        _add_shop_building(site, (0.6 * lot.width, min(lot.depth - 11, 9)))
    add_pylon_sign(site, 0.8, [chain_sign, signs.sample_fascia_sign(rng, "store", site.textures)])


def _add_shop_building(site: Site, size: Span) -> None:
    wall, band = finishes.sample_city_cladding(site), finishes.sample_trim(site)
    site.record_building(*size, _SHOP_HEIGHT_M + 1)
    for wall_index, length in iterate_wall_frames(site, *size):
        if wall_index:
            add_wall_quad(site, (0, length), (0, _SHOP_HEIGHT_M), 0, wall)
        else:
            add_shop_row(site, length, _SHOP_HEIGHT_M, wall)
            site.mesh.add_box((0, length), (-0.7, 0), (_SHOP_HEIGHT_M, _SHOP_HEIGHT_M + 0.5), band, FACES_WITHOUT_BACK)
    add_flat_roof(site, *size, _SHOP_HEIGHT_M, wall, with_equipment=False)


def add_pylon_sign(site: Site, x: float, panels: list[signs.Sign]) -> None:
    """Add a stack of `panels` on two posts. A freestanding commercial sign is `static`, never `traffic sign`."""
    width, bottom = site.rng.uniform(2, 3), site.rng.uniform(2.6, 5.5)
    y, panel_height = (0.3, 0.3 + width), width / 3.6
    with site.mesh.push_transform(create_transform(x), Label.STATIC):
        for post_y in (y[0] + 0.2, y[1] - 0.4):
            site.mesh.add_box(
                (-0.1, 0.1), (post_y, post_y + 0.2), (0, bottom), GREY_ENAMEL._replace(label=Label.POLE), 15
            )
        site.mesh.add_box((-0.14, 0.14), y, (bottom, bottom + panel_height * len(panels)), GREY_ENAMEL)
        for index, panel in enumerate(panels):
            low = bottom + panel_height * index
            add_two_sided_sign(site, 0.145, (y[0] + 0.05, y[1] - 0.05), (low + 0.03, low + panel_height - 0.03), panel)
