"""Markings within junctions: pedestrian crossings, centre marks and yellow boxes."""

import numpy as np
import shapely
from shapely import affinity

from dataset_spec.classes import Label
from pycontrol.world.city.materials import ground
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.design import get_city_design
from pycontrol.world.city.streets.plan import LAYER_M, Polyline, StreetPlan, StreetSide
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.network.model import KERB_HEIGHT_M, Crossing, Junction

MARKING_Z = 2 * LAYER_M
YELLOW = (1.0, 0.68, 0.14)


def create_marking_paint(site: Site, is_worn: bool) -> Paint:
    return Paint(ground.get_road_paint_material(is_worn, seed=site.seed), (1.0, 1.0, 0.97), Label.ROAD)


def add_junction_markings(site: Site, plan: StreetPlan, junction: Junction) -> None:
    approaches = [side for side in plan.approaches if side.end_junction is junction]
    has_stripes = site.region == "japan" or site.rng.sample_bernoulli(0.45 if site.region == "usa" else 0.3)
    for crossing in junction.crossings:
        if crossing.painted and has_stripes:
            _add_zebra_crossing(site, crossing)
        elif crossing.painted and junction.signal_plan:
            _add_crossing_edges(site, crossing)
        if crossing.painted and site.region == "japan":
            _add_tactile_pads(site, plan, crossing)
    if site.region == "japan":
        _add_centre_marking(site, junction, approaches)
    elif get_city_design(site).has_yellow_lines and junction.signal_plan and site.rng.sample_bernoulli(0.5):
        _add_yellow_box(site, junction, approaches)


def _add_centre_marking(site: Site, junction: Junction, approaches: list[StreetSide]) -> None:
    """Add a cross or T along the exits where only lanes meet, or a turning-guide diamond where only avenues meet."""
    paint, classes = create_marking_paint(site, True), {side.street.street_class for side in approaches}
    if len(approaches) < 3 or classes not in ({"lane"}, {"avenue"}):
        return
    outward = [-side.get_frame(side.length, 0)[:2, 0] for side in approaches]
    if classes == {"lane"}:
        mark = shapely.MultiLineString([[(0, 0), 0.9 * direction] for direction in outward]).buffer(
            0.1, cap_style="square"
        )
    else:
        mark = shapely.MultiPoint([1.3 * direction for direction in outward]).convex_hull.boundary.buffer(
            0.1, join_style="mitre"
        )
    site.mesh.add_polygons(affinity.translate(mark, *junction.position), MARKING_Z, paint)


def _add_yellow_box(site: Site, junction: Junction, approaches: list[StreetSide]) -> None:
    half_size = min(side.driven_width for side in approaches) - 0.2
    if len(approaches) < 3 or half_size < 2:
        return
    forward = approaches[0].get_frame(approaches[0].length, 0)[:2, 0]
    axis = Polyline(junction.position + np.outer((0, 1), forward))
    # Three diagonals in each direction, and the outline.
    shifts = half_size * np.array([-1.0, 0.0, 1.0])
    diagonals = [(max(shift, 0) - half_size, min(shift, 0) + half_size) for shift in shifts]
    paint, along = create_marking_paint(site, True)._replace(color=YELLOW), np.array(diagonals)
    for sign in (-1, 1):
        axis.add_strokes(site.mesh, along, sign * (along - shifts[:, None]), 0.12, MARKING_Z, paint)
        axis.add_strokes(site.mesh, (-half_size, half_size), sign * half_size, 0.18, MARKING_Z, paint)
        axis.add_strokes(site.mesh, sign * half_size, (-half_size, half_size), 0.18, MARKING_Z, paint)


def _add_zebra_crossing(site: Site, crossing: Crossing) -> None:
    line, is_worn = Polyline(crossing.centre), site.rng.sample_bernoulli(0.5)
    stripe_m, half_width = (0.45, crossing.width / 2) if site.region == "japan" else (0.55, 0.38 * crossing.width)
    first = 0.6 + (line.length - 1.2 - stripe_m) % (2 * stripe_m) / 2 + stripe_m / 2
    for along in np.arange(first, line.length - 0.7, 2 * stripe_m):
        # Tyres wear some stripes more than others.
        paint = create_marking_paint(site, is_worn or site.rng.sample_bernoulli(0.3))
        paint = paint.scale_color(site.rng.uniform(0.8, 1))
        line.add_strokes(site.mesh, along, (-half_width, half_width), stripe_m, MARKING_Z, paint)


def _add_crossing_edges(site: Site, crossing: Crossing) -> None:
    """Add the two transverse lines of a signalled crossing: solid in the USA, and dashed in Europe."""
    line, paint = Polyline(crossing.centre), create_marking_paint(site, site.rng.sample_bernoulli(0.5))
    along, width = np.arange(0.5, line.length - 0.8, 0.7)[:, None] + (0, site.rng.choice((0.15, 0.5))), 0.13
    if site.region == "usa":
        along, width = np.array([0.4, line.length - 0.4]), 0.3
    for offset in (-0.38 * crossing.width, 0.38 * crossing.width):
        line.add_strokes(site.mesh, along, offset, width, MARKING_Z, paint)


def _add_tactile_pads(site: Site, plan: StreetPlan, crossing: Crossing) -> None:
    line = Polyline(crossing.centre)
    tactile_paint = Paint(ground.get_tactile_paving_material(), ground.TACTILE_YELLOW, Label.SIDEWALK)
    for start in (-1.6, line.length + 1.0):
        pad = shapely.Polygon(
            line.get_point(np.array([start, start + 0.6, start + 0.6, start]), np.array([-1.2, -1.2, 1.2, 1.2]))
        )
        if plan.public_area.contains(pad) and not plan.roadway.intersects(pad):
            site.mesh.add_polygons(pad, KERB_HEIGHT_M + 2.5 * LAYER_M, tactile_paint)
