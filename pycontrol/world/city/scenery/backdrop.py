"""Background geometry: back lots, the distant skyline, the plain and the hills."""

import itertools
import math

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Material
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.churches import add_church_tower
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM
from pycontrol.world.city.buildings.frames import iterate_wall_frames
from pycontrol.world.city.buildings.grounds import add_lawn
from pycontrol.world.city.buildings.masonry import add_plain_wall, compute_levels
from pycontrol.world.city.buildings.masonry_design import sample_design, sample_house_design, sample_street_architecture
from pycontrol.world.city.buildings.masonry_roofs import add_masonry_roof
from pycontrol.world.city.buildings.roofs import add_flat_roof, add_pitched_roof, sample_roofing
from pycontrol.world.city.buildings.side_walls import add_side_wall
from pycontrol.world.city.lots import LandAllocator
from pycontrol.world.city.materials import ground
from pycontrol.world.city.materials.glazing import (
    DISTANT_CELL_M,
    DISTANT_CELLS,
    DISTANT_KINDS,
    get_distant_facade_material,
)
from pycontrol.world.city.materials.haze import assign_distance_band
from pycontrol.world.city.materials.plain import MATT, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_park_tree
from pycontrol.world.modelling.builder import TOP, Paint
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, smoothstep
from pycontrol.world.network.model import KERB_HEIGHT_M

# From eye height, the edge of a disc this wide lies within a fiftieth of a pixel of the true horizon.
HORIZON_M = 60_000.0
_WALL_COLORS = parse_linear_colors("ccc8c0 c4b8a4 a8acb0 c0c0c0 a08c7c 8c98a4 d0ccc0")
_HILL_RANGES = ((2800, 260), (4400, 480), (7000, 950))  # distance and height in m; the first is residential only
# The typical height range, the height range of tall buildings, and the probability of a tall one.
_HEIGHTS = {
    ("japan", "downtown"): ((10, 32), (50, 130), 0.07),
    ("japan", "residential"): ((6, 7), (9, 17), 0.07),
    ("japan", "waterfront"): ((7, 20), (45, 120), 0.08),
    ("europe", "downtown"): ((9, 19), (30, 70), 0.02),
    ("europe", "residential"): ((6, 7), (9, 20), 0.06),
    ("europe", "waterfront"): ((6, 16), (30, 60), 0.03),
    ("usa", "downtown"): ((6, 20), (50, 170), 0.08),
    ("usa", "residential"): ((4, 6.5), (8, 14), 0.04),
    ("usa", "waterfront"): ((5, 12), (40, 120), 0.04),
}
_DETAILED_BACKGROUND_M = 700.0  # beyond this distance from the town, every building is a textured box


def fill_back_lots(site: Site, land: LandAllocator) -> None:
    """Add low-detail buildings on free ground near each street, aligned with it."""
    rng, is_residential = site.rng, site.style == "residential"
    tree_probability = (
        (0.1 + 0.55 * site.greenery) * (1 if is_residential else 0.6) * (0.5 if site.region == "japan" else 1)
    )
    for row in (0, 15, 27, 44, 70):
        for side in (side for side in land.plan.sides if row or side.street.outskirts):
            for along in np.arange(
                -10, side.length, 13 if is_residential and not side.street.outskirts else 19
            ).tolist():
                width, depth = (rng.uniform(7, 11) * (1 if is_residential else 1.6) for _ in range(2))
                frame = side.get_frame(along, side.width + row + rng.uniform(0.3, 4), KERB_HEIGHT_M)
                if not land.try_reserve_rectangle(frame, width + 1, depth + 1):
                    continue
                with site.mesh.push_transform(frame, Label.BUILDING):
                    if rng.sample_bernoulli(tree_probability):
                        add_lawn(site, (0, width + 1), (0, depth + 1))
                        add_park_tree(site, create_transform(width / 2 + 0.5, depth / 2 + 0.5), distant=True)
                    else:
                        site.record_building(
                            width,
                            depth,
                            _add_background_building(site, width, depth, side.get_distance_from_town(along), row < 20),
                        )


def add_skyline(site: Site, land: LandAllocator) -> None:
    rng = site.rng
    for _ in range(1900):
        distance, bearing = 380 + 2400 * rng.random() ** 1.7, rng.uniform(0, 2 * math.pi)
        size = (14 if site.style == "residential" else 19) + distance / (90 if site.style == "residential" else 55)
        width, depth = size * rng.uniform(0.7, 1.3), size * rng.uniform(0.7, 1.3)
        frame = create_transform(distance * math.cos(bearing), distance * math.sin(bearing), -0.1, rng.uniform(0, 1.6))
        if land.try_reserve_rectangle(frame, width, depth):
            with site.mesh.push_transform(frame, Label.BUILDING):
                site.record_building(width, depth, _add_background_building(site, width, depth, distance, False))


def _add_background_building(site: Site, width: float, depth: float, distance: float, near_street: bool) -> float:
    """Returns its height. `distance` is from the town, and 0 within it."""
    typical_range, tall_range, tall_probability = _HEIGHTS[site.region, site.style]
    height = site.rng.uniform(
        *(
            tall_range
            if site.rng.sample_bernoulli(tall_probability) and (distance or site.style == "residential")
            else typical_range
        )
    )
    height = min(height, 3.8 * min(width, depth))
    if site.region != "japan" and height < 22 and distance < _DETAILED_BACKGROUND_M:
        return _add_background_masonry(site, (width, depth), height, with_windows=near_street or not distance)
    if height < 7 and distance < _DETAILED_BACKGROUND_M:
        wall = finishes.sample_house_cladding(site)
        if distance and not near_street:
            site.mesh.add_box((0, width), (0, depth), (0, 5.9), wall, 15)
        else:
            glazing = finishes.sample_glazing(site, is_residential=True)
            for _, length in iterate_wall_frames(site, width, depth):
                add_side_wall(site, length, (0, 2.95, 5.9), wall, glazing, with_fittings=False)
        return add_pitched_roof(site, width, depth, 5.9, wall, sample_roofing(site), True, 0.4, depth > width)
    if near_street and not distance:
        wall, glazing = finishes.sample_city_cladding(site), finishes.sample_glazing(site, is_residential=True)
        levels = np.linspace(0, height, round(height / 3.1) + 1).tolist()
        for _, length in iterate_wall_frames(site, width, depth):
            add_side_wall(site, length, levels, wall, glazing, with_fittings=False)
        add_flat_roof(site, width, depth, height, wall)
    else:
        add_distant_tower(site, width, depth, height, distance)
    return height


def _add_background_masonry(site: Site, size: tuple[float, float], height: float, with_windows: bool) -> float:
    """Add a European or American building about `height` tall. Returns its height."""
    is_house = height < 7 and site.style == "residential"
    design = sample_house_design(site) if is_house else sample_design(site, sample_street_architecture(site))
    levels = compute_levels(design, max(round(height / design.storey_height), 1), "windows")
    if site.region == "europe" and site.rng.sample_bernoulli(0.012):
        add_church_tower(site, 6.0, tower_height := site.rng.uniform(22, 38), sample_design(site, "stone"))
        return tower_height
    if not with_windows and not is_house:
        add_distant_tower(site, *size, height, 0.0)
        return height
    for wall_index, length in iterate_wall_frames(site, *size):
        add_plain_wall(site, length, levels, design, 0.0 if with_windows else math.inf, is_gable=wall_index % 2 == 1)
    return add_masonry_roof(site, *size, levels[-1], design._replace(roof_kind="gable") if is_house else design, False)


def add_distant_tower(site: Site, width: float, depth: float, height: float, distance: float) -> None:
    rng, mesh, color = site.rng, site.mesh, site.rng.jitter_color(site.rng.choice(_WALL_COLORS), 0.2)
    wall = Paint(
        assign_distance_band(
            get_distant_facade_material(rng.choice(DISTANT_KINDS[: 4 if height > 24 else 3]), site.textures), distance
        ),
        color,
    )
    roof_paint, top = Paint(assign_distance_band(MATT, distance), color).scale_color(0.65), height - 1
    corners = (0.0, 0.0), (width, 0.0), (width, depth), (0.0, depth), (0.0, 0.0)
    for start, end in itertools.pairwise(corners):
        u, v = (rng.randrange(DISTANT_CELLS) / DISTANT_CELLS for _ in "uv")
        u_extent, v_extent = (
            max(round(size / DISTANT_CELL_M), 1) / DISTANT_CELLS for size in (math.dist(start, end), top)
        )
        mesh.add_quad((*start, 0), (*end, 0), (*end, top), (*start, top), wall, (u, v, u + u_extent, v + v_extent))
    mesh.add_box((0, width), (0, depth), (top, height), roof_paint, FACES_WITHOUT_BOTTOM)
    x, y = rng.uniform(0.05, 0.5) * width, rng.uniform(0.05, 0.5) * depth
    mesh.add_box(
        (x, x + 0.4 * width),
        (y, y + 0.4 * depth),
        (height, height + rng.uniform(2, 5)),
        roof_paint,
        FACES_WITHOUT_BOTTOM,
    )


def add_horizon_plane(site: Site, paint: Paint, z: float, min_y: float | None = None) -> None:
    """Add a horizontal grid whose cells double in size outward, so that near cells keep floating-point precision."""
    steps = 250.0 * 2.0 ** np.arange(8)
    edges = np.concatenate([[-HORIZON_M], -steps[::-1], [0], steps, [HORIZON_M]])
    rows = edges if min_y is None else np.append(min_y, edges[edges > min_y])
    for x in itertools.pairwise(edges):
        for y in itertools.pairwise(rows):
            site.mesh.add_box(x, y, (z, z), paint, TOP)


def add_hills(site: Site, shore_y: float | None) -> None:
    add_horizon_plane(site, Paint(ground.get_countryside_material(), label=Label.TERRAIN), -0.1, shore_y)
    forest = Material(
        "forest", reflectance=0.0, color_map=encode_color_map(0.75 + 0.1 * generate_noise(site.array_rng, 512, 60, 0.9))
    )
    ring_count, bearing_count = 14, 1024
    bearing, radial_fraction = (
        np.linspace(0, 2 * np.pi, bearing_count, endpoint=False),
        np.linspace(0, 1, ring_count)[:, None],
    )
    fields = generate_noise(site.array_rng, bearing_count, 130, 1.85)
    relief = site.rng.uniform(0.6, 1.1) if site.region == "japan" else 0.05 + 0.7 * site.rng.random() ** 3
    for index, (min_distance, max_height) in enumerate(_HILL_RANGES[site.style != "residential" :]):
        distance = min_distance * (1 + 0.5 * radial_fraction)
        field = fields[300 * index : 300 * index + 3 * ring_count : 3]
        height = (
            relief
            * max_height
            * np.clip(0.6 + 0.22 * field, 0.02, None)
            * np.sin(np.pi * radial_fraction).clip(0) ** 0.8
        )
        if shore_y is not None:
            height *= smoothstep(-0.45, 0.3, np.sin(bearing))
        x, y = distance * np.cos(bearing), distance * np.sin(bearing)
        forest_paint = Paint(assign_distance_band(forest, min_distance), (0.05, 0.08, 0.045), Label.VEGETATION)
        site.mesh.add_loft(np.dstack([x, y, height - 3]), forest_paint, True, uvs=np.dstack([x, y]) / 1200)
