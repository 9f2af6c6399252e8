"""The driveways, gardens and boundary walls of houses."""

import math

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.displays import add_vending_machines
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.buildings.fences import add_fence, sample_fence
from pycontrol.world.city.buildings.fittings import add_equipment_box, add_railing
from pycontrol.world.city.buildings.frames import Lot, push_placement
from pycontrol.world.city.buildings.side_walls import add_rain_streaks
from pycontrol.world.city.materials import ground, walls
from pycontrol.world.city.materials.plain import ALUMINIUM, BRONZE, ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_hedge, add_plant, add_potted_plant
from pycontrol.world.modelling.builder import TOP, Paint, Span


def add_driveway(site: Site, x: Span) -> None:
    site.record_entrance((x[0] + 0.8, x[1] - 0.8))
    rng, mesh = site.rng, site.mesh
    mesh.add_box(
        x,
        (0.06, 5.25),
        (0, 0.008),
        Paint(ground.get_slab_material(seed=site.seed), rng.jitter_color((0.45, 0.44, 0.41), 0.2), Label.PARKING),
        TOP,
    )
    if rng.sample_bernoulli(0.34):
        site.add_parked_car(
            create_transform(
                (x[0] + x[1]) / 2, 2.65, 0.006, rng.choice((-1, -1, 1)) * math.pi / 2 + rng.uniform(-0.03, 0.03)
            )
        )
    elif rng.sample_bernoulli(0.6):
        site.add_parked_vehicle(
            rng.choice(("bicycle", "bicycle", "scooter")),
            create_transform(x[0] + 0.8, 1.6, 0.006, rng.uniform(1.2, 1.9)),
        )
    if rng.sample_bernoulli(0.35):
        frame = rng.choice((ALUMINIUM, BRONZE))
        for y in (1.0, 4.2):
            mesh.add_box((x[0], x[0] + 0.1), (y, y + 0.1), (0, 2.35), frame, FACES_WITHOUT_BOTTOM)
            mesh.add_box(x, (y + 0.01, y + 0.09), (2.25, 2.36), frame)
        mesh.add_box((x[0] - 0.02, x[1] + 0.02), (0.35, 5.0), (2.36, 2.42), Paint(ENAMEL, (0.2, 0.19, 0.17)))


def add_garden(site: Site, lot: Lot, x: Span, setback: float) -> None:
    rng, mesh = site.rng, site.mesh
    mesh.add_box(
        x,
        (0.3, setback),
        (0, 0.004),
        Paint(ground.get_grass_material(seed=site.seed), (0.8, 0.65, 0.7), Label.TERRAIN),
        TOP,
    )
    kind = rng.sample_weighted([("blocks", 4), ("fence", 4), ("hedge", 1 + 3 * site.greenery), ("open", 1)])
    height = rng.choice((1.0, 1.2, 1.4, 1.6)) if kind == "blocks" else 0.6 if kind == "fence" else 0.4
    masonry = rng.sample_weighted(
        [
            (Paint(walls.get_block_material(True, site.textures), rng.jitter_color((0.4, 0.385, 0.345), 0.25)), 3),
            (finishes.sample_house_cladding(site), 1),
        ]
    )
    masonry, metal = masonry._replace(label=Label.WALL), rng.choice((BRONZE, ALUMINIUM))._replace(label=Label.FENCE)
    fence = sample_fence(site, rng.choice(("railing", "ranch", "site mesh")))._replace(height=1.45, paint=metal)
    gate = rng.uniform(x[0] + 0.3, x[1] - 1.5)
    for wall_span in ((x[0], gate), (gate + 1.1, x[1])) if kind != "open" else ():
        mesh.add_box(wall_span, (0.32, 0.46), (0, height), masonry, FACES_WITHOUT_BOTTOM)
        add_wall_quad(site, wall_span, (0, 0.3), 0.316, masonry.scale_color(0.5), top_shade=2.0)
        if height > 0.9:
            with push_placement(site, wall_span[0], 0.32):
                add_rain_streaks(site, wall_span[1] - wall_span[0], (0.3, height), masonry)
        mesh.add_box(
            (wall_span[0] - 0.01, wall_span[1] + 0.01), (0.3, 0.48), (height, height + 0.05), masonry.scale_color(0.7)
        )
        if kind == "fence":
            with push_placement(site, 0, 0.39):
                add_fence(site, wall_span, height + 0.05, fence)
        elif kind == "hedge" and wall_span[1] - wall_span[0] > 1.2:
            add_hedge(site, create_transform(wall_span[0], 0.75, 0.2), wall_span[1] - wall_span[0], 1.5)
    if kind != "open":
        add_railing(site, (gate + 0.03, gate + 1.07), 0.42, (0.05, 1.2), metal, 0.08)
    mesh.add_box((gate - 0.45, gate), (0.28, 0.52), (0, 1.45), masonry.scale_color(0.9), FACES_WITHOUT_BOTTOM)
    letterbox = rng.sample_weighted([(ALUMINIUM, 5), (BRONZE, 4), (Paint(ENAMEL, (0.22, 0.03, 0.02)), 0.7)])
    add_equipment_box(
        site, "meter", (gate - 0.38, gate - 0.07), (0.22, 0.3), (0.85, 1.08), letterbox._replace(label=Label.STATIC)
    )
    add_wall_quad(
        site, (gate - 0.33, gate - 0.12), (1.2, 1.3), 0.272, masonry._replace(material=ENAMEL, color=(0.55, 0.53, 0.48))
    )
    mesh.add_box((0.0, 0.12), (0.5, lot.depth), (0, max(height, 0.8) - 0.03), masonry, FACES_WITHOUT_BOTTOM)
    if lot.open_sides[1]:
        mesh.add_box(
            (lot.width - 0.14, lot.width - 0.02),
            (0.5, lot.depth),
            (0, max(height, 0.8) - 0.03),
            masonry,
            FACES_WITHOUT_BOTTOM,
        )
    for tree_index in range(rng.randint(0, 2)):
        frame_from_tree = create_transform(
            x[0] + (x[1] - x[0]) * (tree_index + rng.uniform(0.25, 0.75)) / 2, min(1.7, setback - 0.2)
        )
        add_plant(
            site,
            rng.choice(("garden", "garden", "maple", "pine")),
            frame_from_tree,
            min(rng.uniform(0.7, 1.15), frame_from_tree[1, 3] / 1.6),
        )
    if rng.sample_bernoulli(0.5):
        add_plant(site, "shrub", create_transform(rng.uniform(x[0] + 0.6, x[1] - 0.6), 1.05), rng.uniform(1.0, 1.5))
    pot_x = rng.uniform(x[0] + 0.3, x[1] - 1.4)
    for index in range(rng.choice((0, 0, 1, 3))):
        add_potted_plant(site, pot_x + 0.4 * index, 0.15, rng.uniform(0.55, 0.85))
    if kind == "open" and rng.sample_bernoulli(0.6) and x[1] - x[0] > 2.5:
        add_vending_machines(site, x[0] + 0.1, 0.1)
