"""Finds the ego lane: the lane under the camera."""

import numpy as np
import shapely

from pycontrol.scene.transforms import normalize
from pycontrol.world.network.model import Lane, StreetNetwork
from pycontrol.world.network.polylines import compute_arc_lengths, interpolate_polyline

_MAX_LOOK_AHEAD_M = 200.0


class LaneFinder:
    def __init__(self, network: StreetNetwork) -> None:
        lanes = [lane for street in network.streets for lane in street.lanes if lane.use == "drive"]
        self._lanes = {lane.id: lane for lane in lanes}
        # Each segment is a lane with itself, or a junction link with the lane that it leads to.
        self._segments = [(lane.centre, lane) for lane in lanes] + [
            (link.centre, self._lanes[link.to_lane])
            for lane in lanes
            for link in lane.links
            if link.to_lane in self._lanes
        ]
        self._tree = shapely.STRtree([shapely.LineString(line) for line, _ in self._segments])

    def find_lane_polygon(self, position: np.ndarray, forward: np.ndarray) -> shapely.Polygon:
        """The lane under `position`, extended straight through the junctions ahead. Empty off the carriageway."""
        point, candidates = shapely.Point(position), []
        for index in sorted(self._tree.query(point, "dwithin", 2.5)):
            (line, lane), shape = self._segments[index], self._tree.geometries[index]
            if (distance := shape.distance(point)) <= lane.width / 2 + 0.1:
                behind, ahead = interpolate_polyline(line, shape.project(point) + np.array([-0.5, 0.5]))
                # Links cross inside a junction, where only their direction distinguishes them.
                candidates.append(
                    (distance + 2 * np.linalg.norm(normalize(ahead - behind) - normalize(forward)), index)
                )
        if not candidates:
            return shapely.Polygon()
        line, lane = self._segments[min(candidates)[1]]
        segments = [] if line is lane.centre else [(line, lane.width)]
        segments += self._follow_straight_links(lane)
        # The 5 cm dilation closes the seams between segments.
        strips = [shapely.LineString(line).buffer(width / 2 - 0.05, cap_style="flat") for line, width in segments]
        return shapely.union_all(shapely.buffer(strips, 0.05, join_style="mitre"))

    def _follow_straight_links(self, lane: Lane) -> list[tuple[np.ndarray, float]]:
        segments, distance_m = [(lane.centre, lane.width)], 0.0
        while distance_m < _MAX_LOOK_AHEAD_M:
            link = next((link for link in lane.links if link.turn == "straight" and link.to_lane in self._lanes), None)
            if link is None:
                break
            lane = self._lanes[link.to_lane]
            segments += [(link.centre, lane.width), (lane.centre, lane.width)]
            distance_m += compute_arc_lengths(lane.centre)[-1]
        return segments
