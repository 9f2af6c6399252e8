"""The sea, its promenade, and the port and bridge across the bay."""

import math

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.lamps import LENS_PAINTS, WARM
from pycontrol.world.city.materials import ground, walls
from pycontrol.world.city.materials.haze import assign_distance_band
from pycontrol.world.city.materials.plain import BRONZE, GALVANISED, MATT, WHITE_ENAMEL
from pycontrol.world.city.scenery.backdrop import HORIZON_M, add_distant_tower, add_horizon_plane
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import props
from pycontrol.world.city.streets.surfaces import TOWN_HALF_SIZE_M
from pycontrol.world.modelling.builder import TOP, Paint
from pycontrol.world.network.model import KERB_HEIGHT_M

_SEA_LEVEL_M = -1.6
_RAIL_LENGTH_M = 2.5
_CRANE_COLORS = {"japan": (0.42, 0.1, 0.07), "europe": (0.06, 0.16, 0.36), "usa": (0.5, 0.52, 0.54)}
_DISTANT_MATERIAL = assign_distance_band(MATT, 1000)


def build_harbour(site: Site, shore_y: float) -> None:
    mesh, rng = site.mesh, site.rng
    add_horizon_plane(site, Paint(ground.get_water_material(), label=Label.GROUND), _SEA_LEVEL_M)
    quay = Paint(walls.get_concrete_material(True, site.textures), (0.42, 0.41, 0.38), Label.WALL)
    for outer_span in (-HORIZON_M, -TOWN_HALF_SIZE_M), (TOWN_HALF_SIZE_M, HORIZON_M):
        add_wall_quad(site, outer_span, (_SEA_LEVEL_M - 1, 0), shore_y, quay)
    for x in np.arange(-TOWN_HALF_SIZE_M, TOWN_HALF_SIZE_M, 32).tolist():
        mesh.add_box(
            (x, x + 32),
            (shore_y - 0.1, shore_y + 0.4),
            (_SEA_LEVEL_M - 1, KERB_HEIGHT_M + 0.12),
            quay,
            FACES_WITHOUT_BOTTOM & ~3,
        )
    for x in np.arange(-400, 400, _RAIL_LENGTH_M).tolist():
        site.merge_mesh(
            props.build_pipe_rail(GALVANISED, _RAIL_LENGTH_M, 1.05),
            create_transform(x, shore_y + 0.15, KERB_HEIGHT_M + 0.12),
        )
    promenade = Paint(ground.get_paving_material(12, 24, 0.11, seed=site.seed), (0.3, 0.23, 0.18), Label.SIDEWALK)
    for index, x in enumerate(np.arange(-400, 400, 16).tolist()):
        mesh.add_box((x, x + 16), (shore_y + 0.4, shore_y + 4.6), (0, KERB_HEIGHT_M + 0.004), promenade, TOP)
        mesh.add_box(
            (x + 2, x + 16),
            (shore_y + 5.4, shore_y + 7.6),
            (0, KERB_HEIGHT_M + 0.004),
            Paint(ground.get_grass_material(seed=site.seed), label=Label.TERRAIN),
            TOP,
        )
        site.merge_mesh(props.build_bench(), create_transform(x + 7, shore_y + 4.7, KERB_HEIGHT_M))
        if index % 2:
            site.merge_mesh(
                props.build_street_lamp(BRONZE, 4.5, WARM), create_transform(x + 1, shore_y + 5, KERB_HEIGHT_M)
            )

    for side in (-1, 1):
        centre = np.array([side * rng.uniform(700, 1000), shore_y - rng.uniform(520, 900)])
        with mesh.push_transform(
            create_transform(centre[0], centre[1], _SEA_LEVEL_M, rng.uniform(-0.3, 0.3)), Label.BUILDING
        ):
            _add_island(site, float(np.linalg.norm(centre)), is_port=side < 0)
    for side in (-1, 1) if site.region == "japan" else (1,)[: rng.randint(0, 1)]:
        with mesh.push_transform(
            create_transform(side * rng.uniform(1150, 1400), shore_y - 380, _SEA_LEVEL_M, math.pi / 2 + side * 0.25),
            Label.BRIDGE,
        ):
            _add_suspension_bridge(site)
    for _ in range(6):
        with mesh.push_transform(
            create_transform(
                rng.uniform(-900, 900),
                shore_y - rng.uniform(110, 300),
                _SEA_LEVEL_M,
                rng.uniform(-0.4, 0.4),
                rng.uniform(0.3, 1),
            ),
            Label.DYNAMIC,
        ):
            _add_ship(site)


def _add_island(site: Site, distance: float, is_port: bool) -> None:
    rng = site.rng
    site.mesh.add_box(
        (-520, 520), (-150, 150), (0, 3), Paint(_DISTANT_MATERIAL, (0.2, 0.2, 0.2), Label.GROUND), FACES_WITHOUT_BOTTOM
    )
    for x in range(-500, 470, 48):
        for y in (-120, -40, 40):
            is_tall = not is_port and rng.sample_bernoulli(0.05 if site.region == "europe" else 0.3)
            with site.mesh.push_transform(create_transform(x + rng.uniform(0, 8), y + rng.uniform(0, 30))):
                add_distant_tower(site, 36, 34, rng.uniform(60, 150) if is_tall else rng.uniform(12, 30), distance)
    for x in range(-420, 480, 130) if is_port else ():
        with site.mesh.push_transform(create_transform(x + rng.uniform(-20, 20), 125, 3), Label.STATIC):
            _add_gantry_crane(site)


def _add_gantry_crane(site: Site) -> None:
    mesh, livery, white = (
        site.mesh,
        Paint(_DISTANT_MATERIAL, _CRANE_COLORS[site.region]),
        Paint(_DISTANT_MATERIAL, (0.6, 0.6, 0.6)),
    )
    for x in (-9, 9):
        for y in (-14, 14):
            mesh.add_tube([(x, y, 0), (x, y, 44)], 1.0, livery, 4)
        mesh.add_tube([(x, -14, 16), (x, 14, 16), (x, -14, 43)], 0.7, livery, 4)
        mesh.add_tube([(x, 14, 44), (0, 10, 70), (x / 3, -34, 45)], 0.6, white, 4)
    mesh.add_box((-10, 10), (12.5, 15.5), (41, 44.5), livery)
    mesh.add_box((-3, 3), (-38, 14), (42, 45), white)
    mesh.add_box((-5, 5), (-30, -14), (45, 51), white)
    boom_angle = site.rng.choice((0.0, 1.3))
    for section in range(5):
        ends = [
            (0, 15 + 12 * joint_index * math.cos(boom_angle), 43.5 + 12 * joint_index * math.sin(boom_angle))
            for joint_index in (section, section + 1)
        ]
        mesh.add_tube(ends, 1.6, white if section % 2 else livery, 4)


def _add_suspension_bridge(site: Site) -> None:
    mesh, steel = site.mesh, Paint(_DISTANT_MATERIAL, (0.5, 0.52, 0.54))
    half_span, deck, top = 230, 44, 118
    mesh.add_box((-900, 900), (-13, 13), (deck - 7, deck), steel.scale_color(0.75))
    for x in (-860, -740, -620, -500, -380, 380, 500, 620, 740, 860):
        mesh.add_box((x - 3, x + 3), (-9, 9), (0, deck - 7), steel.scale_color(0.7), 15)
    along = np.linspace(-380, 380, 39)
    distance_past_tower = np.abs(along) - half_span
    cable = (
        deck
        + 3
        + (top - deck - 3)
        * np.where(distance_past_tower < 0, (along / half_span) ** 2, (1 - distance_past_tower / 150) ** 1.3)
    )
    for y in (-14, 14):
        mesh.add_tube(np.column_stack([along, 0 * along + y, cable]), 0.6, steel, 4)
        for hanger_x, z in zip(along, cable, strict=True):
            mesh.add_tube([(hanger_x, y, deck), (hanger_x, y, z)], 0.14, steel, 3)
            mesh.add_box((x - 0.6, x + 0.6), (y - 0.8, y + 0.8), (z, z + 1.2), LENS_PAINTS[WARM])
        for x in (-half_span, half_span):
            mesh.add_box((x - 2.5, x + 2.5), (y - 2, y + 2), (0, top), steel)
    for x in (-half_span, half_span):
        for z in (top - 9, deck - 14):
            mesh.add_box((x - 2, x + 2), (-12, 12), (z, z + 6), steel)


def _add_ship(site: Site) -> None:
    beam = np.array([0.01, 5, 6, 6, 6, 4, 0.01])
    outline = np.column_stack([np.tile([-35, -35, -28, 0, 20, 30, 38], 2), np.append(beam, -beam)])[
        [*range(7), *range(12, 7, -1)]
    ]
    hull = np.array(
        [
            np.column_stack([outline * scale, np.full(len(outline), z)])
            for scale, z in ((0.93, -1), (1, 4.5), (0.01, 4.5))
        ]
    )
    site.mesh.add_loft(
        hull, Paint(MATT, site.rng.choice([(0.03, 0.05, 0.12), (0.6, 0.6, 0.6), (0.04, 0.04, 0.04)])), closed=True
    )
    for level in range(3):
        x, y, z = (-31 + level, -19 - level), (-5 + 0.5 * level, 5 - 0.5 * level), 4.5 + 2.6 * level
        site.mesh.add_box(x, y, (z, z + 2.6), WHITE_ENAMEL, FACES_WITHOUT_BOTTOM)
        site.mesh.add_box(
            (x[0] + 0.8, x[1] + 0.05),
            (y[0] - 0.05, y[1] + 0.05),
            (z + 1.3, z + 1.9),
            Paint(MATT, (0.04, 0.05, 0.06)),
            15,
        )
    site.mesh.add_tube([(-27, 0, 12), (-27, 0, 19)], (0.5, 0.1), WHITE_ENAMEL, 5)
