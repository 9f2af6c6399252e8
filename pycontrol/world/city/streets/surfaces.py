"""The ground: carriageways with their wear, kerbs and gutters, sidewalks, and the land between."""

from collections import defaultdict

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.world.city.materials import ground
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.design import get_city_design, get_road_design
from pycontrol.world.city.streets.plan import LAYER_M, Polyline, StreetPlan, StreetSide
from pycontrol.world.city.streets.wear import (
    TRACK_OFFSETS,
    TRACK_SHADES,
    add_junction_wear,
    add_sidewalk_wear,
    add_street_wear,
)
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.network.cross_sections import PRIORITIES
from pycontrol.world.network.model import KERB_HEIGHT_M, Junction

TOWN_HALF_SIZE_M = 1024.0
_KERB_COLOR = (0.43, 0.41, 0.37)
_HALF_GAUGE_M = 0.72


def add_ground_surfaces(site: Site, plan: StreetPlan) -> None:
    mesh, pavement = site.mesh, plan.public_area - plan.roadway
    approaches: dict[Junction, list[StreetSide]] = defaultdict(list)
    for side in plan.approaches:
        approaches[side.end_junction].append(side)
    # A junction continues the surfaces of its main road.
    main_sides = [
        max(sides, key=lambda side: (PRIORITIES[side.street.street_class], side.driven_width))
        for sides in approaches.values()
    ]
    _add_junction_surfaces(site, plan, main_sides)
    base_paint = get_city_design(site).frontage_paint
    add_tiled_polygons(mesh, pavement, KERB_HEIGHT_M, base_paint, 32)
    south = -TOWN_HALF_SIZE_M if plan.network.shore_y is None else plan.network.shore_y
    land = shapely.box(-TOWN_HALF_SIZE_M, south, TOWN_HALF_SIZE_M, TOWN_HALF_SIZE_M) - plan.public_area - plan.roadway
    land_paint = Paint(ground.get_slab_material(seed=site.seed), (0.31, 0.3, 0.27), Label.GROUND)
    if site.region != "japan":
        land_paint = Paint(ground.get_grass_material(seed=site.seed), label=Label.TERRAIN)
        # The paving extends to the facades, which stand back from the sidewalk by up to a corner's setback.
        margin = plan.public_area.buffer(2.2 if site.style == "downtown" else 0.35, join_style="bevel") & land
        add_tiled_polygons(mesh, margin, KERB_HEIGHT_M, base_paint, 64)
        land -= margin
    add_tiled_polygons(mesh, land, KERB_HEIGHT_M, land_paint, 64)

    for polygon in shapely.get_parts(shapely.orient_polygons(plan.roadway, exterior_cw=True)):
        for ring in shapely.get_rings(polygon):
            _add_kerb(site, Polyline(shapely.get_coordinates(ring)))
    for side in plan.sides:
        if side.kerb_offset:
            _add_carriageway(site, side)
        if side.has_kerb:
            _add_sidewalk(site, side)
    for side in main_sides:
        junction, design = side.end_junction, get_road_design(site, side.street)
        outline = shapely.multipoints(np.vstack([junction.outline, *junction.walking_areas])).convex_hull
        if outline.area > 0:
            corners = pavement & outline
            mesh.add_polygons(corners, KERB_HEIGHT_M + LAYER_M / 2, design.sidewalk_paint)
        add_junction_wear(site, junction, plan.roadway, design.asphalt_paint)
        _add_junction_tracks(site, side, approaches[junction])
    if get_city_design(site).has_trams:
        _add_tram_tracks(site, plan)


def add_tiled_polygons(mesh: MeshBuilder, shape: shapely.Geometry, z: float, paint: Paint, tile_m: float) -> None:
    """Bisect `shape` recursively until its triangles are compact; sliver triangles slow BVH traversal."""
    if shape.is_empty:
        return
    west, south, east, north = shape.bounds
    size = max(east - west, north - south)
    if size <= tile_m or (size <= 4 * tile_m and shapely.get_num_coordinates(shape) <= 5):
        mesh.add_polygons(shape, z, paint)
        return
    if east - west > north - south:
        halves = (west, south, (west + east) / 2, north), ((west + east) / 2, south, east, north)
    else:
        halves = (west, south, east, (south + north) / 2), (west, (south + north) / 2, east, north)
    for half in halves:
        parts = shapely.get_parts(shape & shapely.box(*half))
        add_tiled_polygons(mesh, shapely.multipolygons(parts[shapely.area(parts) > 0]), z, paint, tile_m)


def _add_junction_surfaces(site: Site, plan: StreetPlan, main_sides: list[StreetSide]) -> None:
    # The extra width leaves no sliver along the kerbs, so that each junction is a separate polygon.
    streets = shapely.union_all([side.get_outline((-0.1, side.kerb_offset + 0.1), -0.2) for side in plan.sides])
    centres = shapely.STRtree(shapely.points([side.end_junction.position for side in main_sides]))
    for polygon in shapely.get_parts(plan.roadway - streets):
        paint = get_road_design(site, main_sides[centres.nearest(polygon)].street).asphalt_paint
        add_tiled_polygons(site.mesh, polygon, -LAYER_M, paint, 16)


def _add_kerb(site: Site, edge: Polyline) -> None:
    """Add the kerb and gutter of one block or island. The road is on the line's right."""
    mesh, rng = site.mesh, site.rng
    grime = np.exp(0.14 * site.array_rng.standard_normal((len(edge.sample_stations((0.0, edge.length))), 3)))
    full_span, top = (0.0, edge.length), KERB_HEIGHT_M + 3 * LAYER_M
    material = ground.get_kerbstone_material(seed=site.seed)
    stone = Paint(material, rng.jitter_color(_KERB_COLOR), Label.SIDEWALK).scale_color(rng.uniform(0.35, 1.2))
    gutter, gutter_m, kerb_m = stone._replace(label=Label.ROAD), 0.42, 0.17
    if site.region == "europe":
        gutter_m, kerb_m = rng.uniform(0.1, 0.2), rng.uniform(0.11, 0.2)
        if rng.sample_bernoulli(0.85):  # silt on the asphalt, in place of a stone channel
            silt = Paint(ground.get_sidewalk_asphalt_material(site.seed), (1.1, 1.0, 0.85), Label.ROAD)
            gutter = silt.scale_color(rng.uniform(1.2, 2.4) * get_city_design(site).road_albedo)
    elif site.region == "usa":
        gutter_m = rng.choice((0.1, 0.1, 0.45))
    offsets = gutter_m * np.array([-1, -0.33, 0.0])
    edge.add_ribbon(mesh, full_span, offsets, 1.5 * LAYER_M, gutter, grime * (0.68, 0.68, 0.25))
    # A splayed kerb with a clean face has little contrast, and an upright dirty one has much.
    face_offsets, face_shades = (-rng.choice((0.02, 0.03, 0.05, 0.09)), -0.005), (rng.uniform(0.25, 0.85), 0.8)
    edge.add_ribbon(mesh, full_span, face_offsets, np.array([-0.01, top]), stone, grime[:, :2] * face_shades)
    edge.add_ribbon(mesh, full_span, (-0.005, kerb_m), top, stone)


def _add_carriageway(site: Site, side: StreetSide) -> None:
    design, driving_spans = get_road_design(site, side.street), side.get_spans("drive")
    offsets = np.append(
        [inner + (outer - inner) * TRACK_OFFSETS for inner, outer in driving_spans] or 0.0, side.kerb_offset + 0.1
    )
    # Tyres darken some asphalts and polish others.
    unevenness = ground.sample_asphalt_unevenness(site.seed)
    track_shades = TRACK_SHADES ** (unevenness**0.5 * site.rng.uniform(-0.4, 1.0))
    shades = np.append(np.tile(track_shades, len(driving_spans)) if driving_spans else 1.1, site.rng.uniform(0.8, 1.15))
    stations = side.sample_stations((0.0, side.length))
    shades = shades * (1 + 0.05 * unevenness * site.array_rng.standard_normal((len(stations), len(offsets))))
    # Oil stains at the lane centre, where vehicles queue.
    distances_to_end = side.length - stations if side.junctions[1] == side.end_junction.id else stations
    shades[:, 4 :: len(TRACK_OFFSETS)] *= np.interp(distances_to_end, (0, 6, 26), (0.95, 0.75, 1))[:, None]
    if side.median_width:
        offsets, shades = np.append(0.0, offsets), np.column_stack([shades[:, 0], shades])
    side.add_ribbon(site.mesh, (0.0, side.length), offsets, 0.0, design.paint, shades)
    if side.is_primary or side.one_way:
        # Underlies the seam between the two directions, whose centre lines differ by rounding.
        side.add_ribbon(site.mesh, (0.0, side.length), (-0.3, 0.3), -1.5 * LAYER_M, design.paint)
    if driving_spans and not side.street.outskirts:
        add_street_wear(site, side, design)


def _add_junction_tracks(site: Site, main_side: StreetSide, approaches: list[StreetSide]) -> None:
    """Continue the tyre tracks of the road of `main_side` through its junction."""
    axis, paint = main_side.get_frame(main_side.length, 0)[:2, 0], get_road_design(site, main_side.street).asphalt_paint
    aligned_sides = [side for side in approaches if abs(side.get_frame(side.length, 0)[:2, 0] @ axis) > 0.9]
    lane_links = [
        (lane, link) for side in aligned_sides for lane in side.spans if lane.use == "drive" for link in lane.links
    ]
    for index, (lane, link) in enumerate(pair for pair in lane_links if pair[1].turn == "straight"):
        if np.ptp(link.centre, axis=0).max() > 1:
            line, offsets = Polyline(link.centre), (np.append(TRACK_OFFSETS, 1) - 0.5) * (lane.width - 0.1)
            z = -LAYER_M * (0.2 + 0.1 * (index % 7))
            line.add_ribbon(site.mesh, (0, line.length), offsets, z, paint, np.append(TRACK_SHADES, 1.1) ** 0.4)


def _add_sidewalk(site: Site, side: StreetSide) -> None:
    rng, full_span, z = site.rng, (0.0, side.length), KERB_HEIGHT_M + LAYER_M
    paint, walk_offset = get_road_design(site, side.street).sidewalk_paint, side.kerb_offset + side.verge_width
    # Dirt collects along the walls, and the middle is worn clean.
    offsets = np.array([side.kerb_offset + 0.1, walk_offset, side.width - 0.4, side.width])
    noise = site.array_rng.standard_normal((len(side.sample_stations(full_span)), len(offsets)))
    side.add_ribbon(site.mesh, full_span, offsets, z, paint, (1 + 0.07 * noise) * (0.92, 1, 1, rng.uniform(0.45, 0.95)))
    if side.street.outskirts:
        return
    add_sidewalk_wear(site, side, paint)
    if site.region == "europe" and rng.sample_bernoulli(0.08):
        setts = Paint(ground.get_cobble_material(site.seed), rng.jitter_color((0.25, 0.24, 0.22), 0.35), Label.SIDEWALK)
        side.add_ribbon(site.mesh, full_span, (offsets[0], walk_offset), z + 0.7 * LAYER_M, setts)
    elif site.region == "japan" and rng.sample_bernoulli(0.8 if side.street.street_class == "avenue" else 0.35):
        middle = (walk_offset + side.width) / 2
        strip = Paint(ground.get_tactile_paving_material(), ground.TACTILE_YELLOW, Label.SIDEWALK)
        side.add_ribbon(site.mesh, full_span, (middle - 0.15, middle + 0.15), z + LAYER_M, strip)


def _add_tram_tracks(site: Site, plan: StreetPlan) -> None:
    """Add grooved rails to the innermost lane of each avenue. Cars drive on them, so they are labelled road."""
    lanes = [
        lane
        for street in plan.network.streets
        if street.street_class == "avenue"
        for lane in [lane for lane in street.lanes if lane.use == "drive"][-1:]
    ]
    lane_ids = {lane.id for lane in lanes}
    links = [link for lane in lanes for link in lane.links if link.turn == "straight" and link.to_lane in lane_ids]
    paint = Paint(ground.get_rail_material(), label=Label.ROAD)
    # A strip of sealant, the groove, the polished rail head, and sealant again.
    offsets, shades = (
        np.array([-0.09, -0.04, -0.005, 0.0, 0.055, 0.06, 0.11]),
        np.array([0.2, 0.04, 0.04, 1, 1, 0.15, 0.2]),
    )
    for centre in [lane.centre for lane in lanes] + [link.centre for link in links]:
        if np.ptp(centre, axis=0).max() > 0.1:
            for line in Polyline(centre), Polyline(centre, -1):
                line.add_ribbon(site.mesh, (0, line.length), _HALF_GAUGE_M + offsets, 2.5 * LAYER_M, paint, shades)
