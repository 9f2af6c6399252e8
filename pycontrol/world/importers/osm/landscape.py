"""Mapped water, greenery, car parks and trees."""

import math
from collections.abc import Iterator

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.lots import LandAllocator
from pycontrol.world.city.materials import ground
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import LAYER_M, Polyline
from pycontrol.world.city.streets.surfaces import add_tiled_polygons
from pycontrol.world.city.vegetation.plants import add_garden_tree, add_park_tree
from pycontrol.world.importers.osm.extract import MAX_EXTENT_M, Extract, Tags
from pycontrol.world.importers.osm.layout import DETAIL_RADIUS_M
from pycontrol.world.importers.osm.tags import is_set, is_underground, parse_length_m
from pycontrol.world.modelling.builder import TOP, Paint
from pycontrol.world.network.model import KERB_HEIGHT_M
from pycontrol.world.network.polylines import resample_polyline

# In order of priority: where two overlap, the earlier one is used.
_LAND_COVER_TAGS = {
    "water": "natural=water natural=pond landuse=reservoir landuse=basin waterway=riverbank leisure=swimming_pool",
    "parking": "amenity=parking",
    "pitch": "leisure=pitch leisure=track leisure=playground",
    "sand": "natural=beach natural=sand",
    "wood": "natural=wood landuse=forest landuse=orchard",
    "lawn": "landuse=grass landuse=meadow landuse=flowerbed landuse=farmland natural=grassland natural=heath",
    "park": "leisure=park leisure=garden leisure=golf_course landuse=cemetery landuse=recreation_ground natural=scrub",
}
_TREE_SPACING_M = {"wood": 9.0, "park": 14.0}
_WATERWAY_WIDTHS_M = {"river": 12.0, "canal": 8.0, "stream": 2.5}
_MAX_TREES, _MAX_PARKED_CARS = 1200, 120  # those nearest to a street are kept
_NEAR_STREET_M = 18.0
_CROWN_RADII_M = (1.2, 2.5, 4.5)  # the largest is that of a mature tree
_SURFACE_Z = KERB_HEIGHT_M + 2 * LAYER_M


def add_landscape(site: Site, land: LandAllocator, extract: Extract, buildings: np.ndarray) -> None:
    paints = {
        "water": Paint(ground.get_water_material(), label=Label.GROUND),
        "parking": Paint(ground.get_asphalt_material(seed=site.seed), (0.7, 0.7, 0.7), Label.PARKING),
        "sand": Paint(ground.get_asphalt_material(seed=site.seed), (1.0, 0.9, 0.65), Label.TERRAIN),
        "pitch": Paint(ground.get_slab_material(seed=site.seed), (0.55, 0.47, 0.36), Label.GROUND),
    }
    built_area = shapely.union_all(buildings)
    covers, occupied_area = {}, land.plan.public_area | built_area
    for name, shapes in collect_land_covers(extract).items():
        covers[name] = shape = shapely.union_all(shapes) - occupied_area
        occupied_area |= shape
        add_tiled_polygons(
            site.mesh,
            _filter_polygons(shape),
            _SURFACE_Z,
            paints.get(name, Paint(ground.get_grass_material(seed=site.seed), label=Label.TERRAIN)),
            32,
        )
        for part in shapely.get_parts(_filter_polygons(shape)):
            land.reserve_polygon(part)
    for ring in shapely.get_rings(shapely.get_parts(_filter_polygons(covers["water"].buffer(-0.3).simplify(0.1)))):
        bank, stone = (
            Polyline(shapely.get_coordinates(ring)),
            Paint(ground.get_kerbstone_material(seed=site.seed), (0.4, 0.39, 0.36), Label.WALL),
        )
        bank.add_ribbon(
            site.mesh,
            (0, bank.length),
            np.array([-0.25, -0.2, 0.2, 0.25]),
            _SURFACE_Z + np.array([0, 0.3, 0.3, 0]),
            stone,
        )
    _add_parked_cars(site, land, covers["parking"])
    _add_trees(site, land, extract, covers, built_area)


def _filter_polygons(shape: shapely.Geometry) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shape)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 1]))


def _classify_land_cover(tags: Tags) -> str | None:
    if is_underground(tags) or is_set(tags, "building") or tags.get("parking", "surface") != "surface":
        return None
    pairs = {f"{key}={value}" for key, value in tags.items()}
    return next((name for name, cover_tags in _LAND_COVER_TAGS.items() if pairs & {*cover_tags.split()}), None)


def collect_land_covers(extract: Extract) -> dict[str, list[shapely.Geometry]]:
    covers = {
        name: [shape for shape, tags in extract.areas if _classify_land_cover(tags) == name]
        for name in _LAND_COVER_TAGS
    }
    extent = shapely.box(-MAX_EXTENT_M, -MAX_EXTENT_M, MAX_EXTENT_M, MAX_EXTENT_M)
    for line, tags in extract.lines:
        if (default_width_m := _WATERWAY_WIDTHS_M.get(tags.get("waterway", ""))) and not is_underground(tags):
            covers["water"].append(
                line.buffer(min(parse_length_m(tags, "width") or default_width_m, 300) / 2, quad_segs=3) & extent
            )
    coasts = [line for line, tags in extract.lines if tags.get("natural") == "coastline"]
    covers["water"] += _find_sea_polygons(coasts, extent) or _find_sea_polygons(coasts, extract.coverage)
    return covers


def _find_sea_polygons(coasts: list[shapely.LineString], limit: shapely.Polygon) -> list[shapely.Geometry]:
    """The sea is on a coastline's right. Returns no polygon if the coastline does not reach `limit`."""
    if not coasts:
        return []
    lines = [Polyline(shapely.get_coordinates(coast)) for coast in coasts]
    sea_samples, land_samples = (
        shapely.MultiPoint(
            np.vstack(
                [line.get_point(np.arange(0.5, line.length, 5), offset) for line in lines if line.length > 1]
                or [np.empty((0, 2))]
            )
        )
        for offset in (-0.3, 0.3)
    )
    pieces = shapely.get_parts(
        shapely.polygonize([shapely.union_all([limit.boundary, *shapely.intersection(coasts, limit)])])
    )
    return [
        piece
        for piece in pieces
        if shapely.get_num_coordinates(piece & sea_samples) > 3 * shapely.get_num_coordinates(piece & land_samples)
    ]


def _select_near_streets(land: LandAllocator, points: np.ndarray, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the `max_count` points nearest to a street in town, and every point's distance to one."""
    lines = [shapely.LineString(side.points) for side in land.plan.sides]
    distances = shapely.STRtree(lines).query_nearest(shapely.points(points), return_distance=True, all_matches=False)[1]
    distances += np.maximum(np.linalg.norm(points, axis=1) - DETAIL_RADIUS_M, 0)
    return np.argsort(distances, kind="stable")[:max_count], distances


def _iter_parking_bays(lot: shapely.Polygon) -> Iterator[np.ndarray]:
    """The transforms of the parking bays that fit in `lot`, in rows along its longer side."""
    a, b, c, d = shapely.get_coordinates(shapely.orient_polygons(shapely.oriented_envelope(lot)))[:4]
    a, b, c = (a, b, c) if math.dist(a, b) > math.dist(b, c) else (b, c, d)
    frame = create_transform(a[0], a[1], _SURFACE_Z, math.atan2(*(b - a)[::-1]))
    for row, y in enumerate(np.arange(3.0, math.dist(b, c), 8.0)):
        for x in np.arange(1.8, math.dist(a, b), 2.5):
            bay = frame @ create_transform(x, y + 2.8 * (row % 2))
            corners = transform_points(
                bay, np.array([(-1.25, -2.5, 0), (1.25, -2.5, 0), (1.25, 2.5, 0), (-1.25, 2.5, 0)])
            )
            if shapely.contains_xy(lot, corners[:, 0], corners[:, 1]).all():
                yield bay


def _add_parked_cars(site: Site, land: LandAllocator, parking: shapely.Geometry) -> None:
    frames = np.reshape(
        [bay for lot in shapely.get_parts(_filter_polygons(parking)) for bay in _iter_parking_bays(lot)], (-1, 4, 4)
    )
    nearest = set(_select_near_streets(land, frames[:, :2, 3], 2 * _MAX_PARKED_CARS)[0].tolist())
    for index, frame in enumerate(frames):
        with site.mesh.push_transform(frame):
            site.mesh.add_box(
                (-1.31, -1.19),
                (-2.5, 2.5),
                (0, 0.004),
                Paint(ground.get_road_paint_material(True, seed=site.seed), label=Label.PARKING),
                TOP,
            )
            if index in nearest and site.rng.sample_bernoulli(0.5):
                site.add_parked_car(create_transform(heading=site.rng.choice((-1, 1)) * math.pi / 2))


def _add_trees(
    site: Site, land: LandAllocator, extract: Extract, covers: dict[str, shapely.Geometry], built_area: shapely.Geometry
) -> None:
    """Mapped trees on a street are skipped, because street generation adds its own trees to the verges."""
    groups = [shapely.get_coordinates([point for point, tags in extract.points if tags.get("natural") == "tree"])]
    groups += [
        resample_polyline(shapely.get_coordinates(line), 8)
        for line, tags in extract.lines
        if tags.get("natural") == "tree_row"
    ]
    for name, spacing in _TREE_SPACING_M.items():
        steps = np.arange(-MAX_EXTENT_M, MAX_EXTENT_M, spacing)
        grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        grid += site.array_rng.uniform(-0.4, 0.4, grid.shape) * spacing
        groups.append(grid[shapely.contains_xy(covers[name], *grid.T)])
    points = np.vstack(groups)
    for obstacle, margin_m in (
        (land.plan.public_area, 0.6),
        (built_area, 2.0),
        (covers["water"] | covers["parking"], 0.01),
    ):
        shapely.prepare(obstacle)
        points = points[~shapely.dwithin(obstacle, shapely.points(points), margin_m)]
    selected_indices, distances = _select_near_streets(land, points, _MAX_TREES)
    clearances = _measure_clearances(points, [land.plan.public_area, built_area])
    for index in selected_indices:
        x, y = points[index]
        frame, distant = create_transform(x, y, KERB_HEIGHT_M), distances[index] > _NEAR_STREET_M
        if (clearance := clearances[index]) == _CROWN_RADII_M[-1]:
            add_park_tree(site, frame, distant)
        else:
            add_garden_tree(site, frame, clearance, distant)
        land.reserve_polygon(shapely.Point(x, y).buffer(2, quad_segs=1))


def _measure_clearances(points: np.ndarray, obstacles: list[shapely.Geometry]) -> np.ndarray:
    """Each point's distance to the nearest of `obstacles`, rounded down to a crown radius of `_CROWN_RADII_M`."""
    clearances, geometries = np.full(len(points), _CROWN_RADII_M[0]), shapely.points(points)
    for radius in _CROWN_RADII_M[1:]:
        clearances[~np.any([shapely.dwithin(obstacle, geometries, radius) for obstacle in obstacles], axis=0)] = radius
    return clearances
