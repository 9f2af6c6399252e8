"""The walls of mapped footprints, and what each of them faces."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.buildings.shops import SHOP_DEPTH_M
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.importers.osm.footprints import HOUSE_KINDS, SHED_KINDS, Building

NON_RETAIL_KINDS = (
    *SHED_KINDS,
    *HOUSE_KINDS,
    "school",
    "college",
    "university",
    "church",
    "temple",
    "shrine",
    "hospital",
    "public",
)
MAX_FRONTAGE_DISTANCE_M, MAX_SHOP_DISTANCE_M = 30.0, 10.0  # from a wall to the street that it faces
MIN_GLAZED_WIDTH_M = 3.0


class Wall(NamedTuple):
    frame: np.ndarray
    length: float
    to_street_m: float  # infinite if it faces none
    to_neighbour_m: float
    occluded_height_m: float  # the height up to which an adjacent building covers it


def iter_walls(
    building: Building, plan: StreetPlan, buildings: list[Building], outlines: shapely.STRtree
) -> Iterator[Wall]:
    probe_distances = np.append([0.4, 1.0], np.arange(1.5, MAX_FRONTAGE_DISTANCE_M, 1.5))
    for ring in shapely.get_rings(building.outline):
        for (x, y), (x1, y1) in pairwise(ring.coords):
            frame, length = create_transform(x, y, 0, math.atan2(y1 - y, x1 - x)), math.hypot(x1 - x, y1 - y)
            # Sample three lines of probe points, perpendicular to the wall.
            local = np.stack(
                np.broadcast_arrays(length * np.array([[0.2], [0.5], [0.8]]), -probe_distances, 0), axis=-1
            )
            probes = transform_points(frame, local)[..., :2]
            heights = np.zeros(probes.shape[:2])
            probe, neighbour = outlines.query(shapely.points(probes).ravel(), "within")
            heights.flat[probe] = [buildings[index].height_m for index in neighbour]
            is_open = np.cumprod(heights == 0, axis=1, dtype=bool)
            on_street = shapely.contains_xy(plan.public_area, probes[..., 0], probes[..., 1]) & is_open
            to_street, to_neighbour = (
                probe_distances[hit_mask.any(axis=0)].min(initial=np.inf) for hit_mask in (on_street, ~is_open)
            )
            yield Wall(frame, length, to_street, to_neighbour, heights[:, 1].min())


def compute_shop_floor(wall: Wall, x: tuple[float, float]) -> shapely.Polygon:
    """The floor of the shops behind the interval `x` of `wall`, in world coordinates."""
    start, end = x[0] + 0.4, x[1] - 0.4
    corners = np.array([(start, 0, 0), (end, 0, 0), (end, SHOP_DEPTH_M, 0), (start, SHOP_DEPTH_M, 0)])
    return shapely.Polygon(transform_points(wall.frame, corners)[:, :2])
