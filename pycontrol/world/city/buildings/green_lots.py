"""Lots without buildings: greens, woods and building sites."""

import math

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.boundaries import enclose_lot, sample_boundary
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, compute_bays
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.buildings.grounds import add_footway, add_lawn, add_lot_tree
from pycontrol.world.city.materials import ground, walls
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import props
from pycontrol.world.city.vegetation.plants import add_shrub
from pycontrol.world.modelling.builder import TOP, Paint

_DETAILED_TREE_DEPTH_M = 9.0


def build_green(site: Site, lot: Lot) -> None:
    """A lawn with a path and scattered trees."""
    path_x = lot.width * site.rng.uniform(0.3, 0.7)
    path = (path_x - 0.9, path_x + 0.9)
    add_lawn(site, (0, lot.width), (0, lot.depth))
    add_footway(site, path, (0, lot.depth))
    if site.rng.sample_bernoulli(0.55):
        enclose_lot(site, lot, sample_boundary(site, "public"), [path])
    for x in (0.0, path[0]), (path[1], lot.width):
        _plant_trees(site, lot, x, 10.0, 0.45 + 0.4 * site.greenery)
    if not lot.distant:
        site.merge_mesh(props.build_bench(), create_transform(path[1] + 0.3, 2.5))


def build_wood(site: Site, lot: Lot) -> None:
    """Closely spaced trees, with undergrowth along the street."""
    rng = site.rng
    add_lawn(site, (0, lot.width), (0, lot.depth))
    _plant_trees(site, lot, (0, lot.width), 8.5, 0.9)
    if rng.sample_bernoulli(0.35):
        enclose_lot(site, lot, sample_boundary(site, rng.choice(("garden", "industrial", "public"))))
    for start, end in () if lot.distant else compute_bays(lot.width, 3.5, 0.6, 1.8):
        radius = rng.uniform(1.2, 2.0)
        add_shrub(site, create_transform(rng.uniform(start, end), radius + rng.uniform(0, 0.8)), radius)


def _plant_trees(site: Site, lot: Lot, x: tuple[float, float], spacing: float, probability: float) -> None:
    """Plant a jittered grid. Trees far from a street have less detail."""
    rng = site.rng
    for column in compute_bays(x[1] - x[0], spacing, 0.3, 0.6):
        for row in compute_bays(lot.depth, spacing, 0.3, 0.6):
            if not rng.sample_bernoulli(probability):
                continue
            y = rng.uniform(*row)
            add_lot_tree(site, lot, x[0] + rng.uniform(*column), y, math.inf, y > _DETAILED_TREE_DEPTH_M)


def build_building_site(site: Site, lot: Lot) -> None:
    """Bare soil and stacked materials behind temporary fencing."""
    rng, soil = site.rng, Paint(ground.get_asphalt_material(seed=site.seed), (1.0, 0.75, 0.5), Label.TERRAIN)
    site.mesh.add_box((0, lot.width), (0, lot.depth), (0, 0.004), soil, TOP)
    enclose_lot(site, lot, sample_boundary(site, "building site"), front_depth=lot.depth - 0.5)
    for start, end in compute_bays(lot.width, 4, 0.6, 1.0):
        y, color = rng.uniform(1.5, lot.depth - 3), rng.jitter_color((0.4, 0.32, 0.22), 0.4)
        paint = Paint(walls.get_timber_material(site.textures), color, Label.STATIC)
        site.mesh.add_box((start, end), (y, y + 1.2), (0, rng.uniform(0.4, 1.5)), paint, FACES_WITHOUT_BOTTOM)
