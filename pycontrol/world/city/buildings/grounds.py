"""The ground surfaces of lots, labelled by the Cityscapes definitions, and the plants on them."""

import math

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.materials import ground
from pycontrol.world.city.materials.plain import ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_garden_tree, add_park_tree, add_shrub
from pycontrol.world.modelling.builder import TOP, Paint, Span

CAR_LENGTH_M = 5.4  # of the longest parked car, with a margin
_PARK_TREE_CLEARANCE_M = 3.5  # beyond this radius, a mature tree's crown is above traffic
_LAWN_Z, _PAVING_Z, _DRIVE_Z = 0.004, 0.009, 0.014


def add_lawn(site: Site, x: Span, y: Span) -> None:
    color = site.rng.jitter_color((0.85, 0.85, 0.8), 0.18)
    site.mesh.add_box(x, y, (0, _LAWN_Z), Paint(ground.get_grass_material(seed=site.seed), color, Label.TERRAIN), TOP)


def add_footway(site: Site, x: Span, y: Span) -> None:
    """A forecourt or path. Paving for pedestrians is `sidewalk`, whoever owns it."""
    material = ground.get_paving_material(*site.rng.choice([(8, 8, 0.05), (6, 12, 0.07)]), seed=site.seed)
    paint = Paint(material, site.rng.jitter_color((0.31, 0.295, 0.265), 0.25), Label.SIDEWALK)
    site.mesh.add_box(x, y, (0, _PAVING_Z), paint, TOP)


def add_vehicle_paving(site: Site, x: Span, y: Span) -> None:
    """A drive, a loading apron or the forecourt of a petrol station, all of which are `parking`."""
    rng = site.rng
    if rng.sample_bernoulli(0.5):
        paint = Paint(
            ground.get_slab_material(seed=site.seed), rng.jitter_color((0.42, 0.4, 0.36), 0.25), Label.PARKING
        )
    else:
        paint = Paint(
            ground.get_asphalt_material(seed=site.seed), rng.jitter_color((0.7, 0.7, 0.7), 0.25), Label.PARKING
        )
    site.mesh.add_box(x, y, (0, _DRIVE_Z), paint, TOP)


def add_drive(site: Site, x: Span, length: float, with_car: bool) -> None:
    rng = site.rng
    site.record_entrance((x[0] + 0.5, x[1] - 0.5))
    add_vehicle_paving(site, x, (0, length))
    if with_car and length > CAR_LENGTH_M + 0.3:
        y = rng.uniform(0.3, min(length - CAR_LENGTH_M, 3)) + CAR_LENGTH_M / 2
        heading = rng.choice((-1, 1, 1)) * math.pi / 2 + rng.uniform(-0.03, 0.03)
        site.add_parked_car(create_transform((x[0] + x[1]) / 2, y, _DRIVE_Z, heading))


def add_lot_tree(site: Site, lot: Lot, x: float, y: float, max_radius_m: float, distant: bool = False) -> None:
    """Add the largest kind of tree within `max_radius_m` whose low branches stay clear of the streets around `lot`."""
    edge_distances = y, lot.width - x, lot.depth - y, x
    clearance = min(
        distance + (0 if is_open else 1.5) for distance, is_open in zip(edge_distances, lot.open_sides, strict=True)
    )
    if min(clearance, max_radius_m) > _PARK_TREE_CLEARANCE_M:
        add_park_tree(site, create_transform(x, y), distant or lot.distant)
    elif clearance > 0.8:
        add_garden_tree(site, create_transform(x, y), min(clearance + 0.1, max_radius_m), distant or lot.distant)


def plant_front_garden(site: Site, lot: Lot, x: Span, setback: float) -> None:
    """Add shrubs and trees, more of them in a greener city, between the boundary and a facade at y = `setback`."""
    rng, length = site.rng, x[1] - x[0]
    if length < 2.2 or setback < 2.2:
        return
    for index in range(tree_slot_count := max(round(length / 8), 1)):
        if rng.sample_bernoulli((0.2 + 0.7 * site.greenery) * min(setback / 4.5, 1)):
            y = rng.uniform(0.48, 0.6) * setback
            tree_x = x[0] + length * (index + rng.uniform(0.3, 0.7)) / tree_slot_count
            add_lot_tree(site, lot, tree_x, y, 1.15 * (setback - y))
    for _ in range(0 if lot.distant else rng.randint(0, 1 + int(length / 6))):
        radius = min(rng.uniform(0.6, 1.5), 0.3 * setback, length / 2)
        position = rng.uniform(x[0] + radius, x[1] - radius), rng.choice((0.2 + radius, setback - 0.8 * radius))
        add_shrub(site, create_transform(*position), radius)


def add_bin(site: Site, x: float, y: float) -> None:
    """A wheeled refuse bin, which is `dynamic` because it may be gone the next day."""
    color = site.rng.choice(((0.02, 0.07, 0.035), (0.025, 0.025, 0.028), (0.02, 0.06, 0.2), (0.08, 0.045, 0.025)))
    paint = Paint(ENAMEL, color, Label.DYNAMIC)
    site.mesh.add_box((x + 0.03, x + 0.53), (y + 0.04, y + 0.62), (0, 0.98), paint, 15)
    site.mesh.add_box((x, x + 0.56), (y, y + 0.68), (0.98, 1.06), paint.scale_color(1.3))
