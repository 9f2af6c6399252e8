"""Props in front of shops. None extends more than 0.5 m from the wall."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.materials import interiors, signs
from pycontrol.world.city.materials.hardware import get_hardware_material, get_hardware_uv
from pycontrol.world.city.materials.plain import BLACK, ENAMEL, MATT, WHITE_ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import props
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.city.vegetation.plants import add_potted_plant
from pycontrol.world.modelling.builder import MeshBuilder, Paint, Span

_CRATE_COLORS = parse_linear_colors("c8a020 a82820 284c88 38683c")
_DISPLAY_WEIGHTS = {
    "eatery": [("board", 3.0), ("banner", 3.0), ("pot", 1.5), ("crates", 1.5), ("bicycle", 0.4)],
    "store": [("rack", 4.0), ("banner", 3.0), ("board", 1.0), ("bicycle", 0.8), ("cone", 0.3)],
    "office": [("pot", 3.0), ("board", 1.5), ("banner", 1.0), ("bicycle", 0.8), ("cone", 0.5)],
    "cafe": [("pot", 5.0), ("board", 2.5), ("bicycle", 0.5)],
}


def add_shop_display(site: Site, x: Span, trade: str) -> None:
    rng, item_x = site.rng, x[0] + site.rng.uniform(0.2, 1.0)
    while item_x < x[1] - 0.3:
        kind = rng.sample_weighted(_DISPLAY_WEIGHTS[trade])
        if site.region != "japan" and kind in ("banner", "crates", "rack"):
            item_x += 2.5
            continue
        half_width = {"bicycle": 0.7, "rack": 0.4}.get(kind, 0.0)
        if item_x + 2 * half_width < x[1] - 0.3:
            with site.mesh.push_transform(create_transform(item_x + half_width, -0.24), Label.STATIC):
                _add_display_item(site, kind, trade)
        item_x += 2 * half_width + rng.uniform(0.6, 2.6)


def _add_display_item(site: Site, kind: str, trade: str) -> None:
    rng, mesh = site.rng, site.mesh
    if kind == "board":
        top = rng.uniform(0.95, 1.35)
        mesh.add_box((-0.04, 0.04), (-0.25, 0.25), (0.25, top), rng.choice((BLACK, WHITE_ENAMEL)))
        for y in (-0.24, 0.21):
            mesh.add_box((-0.03, 0.03), (y, y + 0.03), (0, 0.25), BLACK, 15)
        poster = signs.sample_poster(rng, "menu" if trade in ("eatery", "cafe") else "advert", site.textures)
        add_two_sided_sign(site, 0.045, (-0.22, 0.22), (top - 0.66, top - 0.03), poster)
    elif kind == "banner":
        mesh.add_box((-0.012, 0.012), (0.18, 0.204), (0, 2.3), WHITE_ENAMEL, FACES_WITHOUT_BOTTOM)
        mesh.add_box((-0.14, 0.14), (0, 0.23), (0, 0.16), WHITE_ENAMEL, FACES_WITHOUT_BOTTOM)
        with mesh.push_transform(create_transform(0, 0.18, 0, rng.uniform(-0.6, 0.6))):
            add_two_sided_sign(site, 0.003, (-0.44, 0), (0.6, 2.25), signs.sample_blade_sign(rng, True, site.textures))
    elif kind == "pot":
        add_potted_plant(site, 0, 0.05, rng.uniform(0.7, 1.3))
    elif kind == "crates":
        for level in range(rng.randint(1, 3)):
            x = rng.uniform(-0.25, -0.2)
            crate = Paint(ENAMEL, rng.choice(_CRATE_COLORS)).scale_color(0.7)
            props.add_textured_box(
                mesh, (x, x + 0.45), (-0.15, 0.2), (0.31 * level, 0.31 * level + 0.3), crate, "crate"
            )
    elif kind == "rack":
        left, top, right, bottom = interiors.sample_shop_wall_uv(rng, "store")
        goods_uv = (left, 0.6 * top + 0.4 * bottom, 0.75 * left + 0.25 * right, 0.1 * top + 0.9 * bottom)
        mesh.add_box((-0.55, 0.55), (-0.2, 0.2), (0, 1.25), WHITE_ENAMEL, FACES_WITHOUT_BOTTOM)
        add_wall_quad(
            site, (-0.53, 0.53), (0.1, 1.22), -0.205, Paint(interiors.get_shop_wall_material(site.textures)), goods_uv
        )
    elif kind == "cone":
        site.merge_mesh(props.build_traffic_cone(), create_transform())
    else:
        site.add_parked_vehicle("bicycle", create_transform(0, -0.04, 0, rng.choice((0, math.pi))))


@cache
def build_lantern(is_red: bool) -> Mesh:
    """A paper lantern that hangs from the origin."""
    color, nits = ((0.5, 0.03, 0.02), (2000, 110, 40)) if is_red else ((0.6, 0.55, 0.42), (2000, 1450, 700))
    mesh, (left, top, right, bottom) = MeshBuilder(Label.STATIC), get_hardware_uv("lantern")
    paper = Paint(replace(get_hardware_material(), name="lantern", color=color, roughness=0.8, emission_nits=nits))
    v, u = np.array([0, 0.1, 0.3, 0.7, 0.9, 1])[:, None], np.linspace(0, 1, 7)
    radii = np.array([0.08, 0.14, 0.18, 0.18, 0.14, 0.08])[:, None]
    uvs = np.dstack(np.broadcast_arrays(left + (right - left) * u, top + (bottom - top) * v))
    # Each half carries the text and faces one direction of the street.
    for angles in (np.pi * (u + 0.5), np.pi * (u - 0.5)):
        points = np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), -0.1 - 0.58 * v)
        mesh.add_loft(np.dstack(points), paper, uvs=uvs)
    for z in (-0.73, -0.68), (-0.1, -0.04):
        mesh.add_tube(np.outer(z, (0, 0, 1)), 0.085, Paint(MATT, BLACK.color), 8, caps=True)
    return mesh.build()


def add_vending_machines(site: Site, x: float, y: float) -> None:
    """Add one or two machines in a row at most 2.2 m long. Outside Japan, streets have none."""
    if site.region != "japan":
        return
    count = site.rng.randint(1, 2)
    for index in range(count):
        design = site.rng.randrange(len(signs.VENDING_COLORS))
        site.merge_mesh(props.build_vending_machine(design), create_transform(x + 1.1 * index, y))
    if count == 1:
        bin_paint = Paint(ENAMEL, site.rng.choice(signs.VENDING_COLORS), Label.STATIC).scale_color(0.7)
        site.mesh.add_box((x + 1.15, x + 1.5), (y + 0.1, y + 0.5), (0, 0.85), bin_paint, FACES_WITHOUT_BOTTOM)
        add_wall_quad(site, (x + 1.21, x + 1.44), (0.66, 0.77), y + 0.095, BLACK._replace(label=Label.STATIC))
