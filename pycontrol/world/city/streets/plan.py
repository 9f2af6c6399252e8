"""The network's outlines, and positions measured along its streets."""

import math
from bisect import bisect_left
from functools import cached_property
from operator import itemgetter

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pycontrol.scene.transforms import create_transform, normalize
from pycontrol.world.modelling.builder import MeshBuilder, Paint, Span
from pycontrol.world.network.model import KERB_HEIGHT_M, Junction, Lane, LaneUse, Street, StreetNetwork

# Layers of the ground lie this far apart, so that no two surfaces are coplanar.
LAYER_M = 0.002
_MAX_TOWN_RADIUS_M = 380.0
_MIN_RAISED_MEDIAN_M, _ISLAND_SETBACK_M, _REFUGE_LENGTH_M = 1.2, 2.5, 6.0
ISLAND_MARGIN_M = 0.25  # between an island and the traffic lanes


class Polyline:
    """A polyline with coordinates: distance along it, and offset to its left (its right if `handedness` is -1)."""

    def __init__(self, points: np.ndarray, handedness: int = 1) -> None:
        self.handedness = handedness
        self.points = points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-3)]
        steps = np.diff(self.points, axis=0)
        self.stations = np.append(0, np.cumsum(np.linalg.norm(steps, axis=1)))
        self.length = float(self.stations[-1])
        forward = normalize(steps)
        before, after = np.vstack([forward[0], forward]), np.vstack([forward, forward[-1]])
        bisectors = normalize(before + after)
        mitres = bisectors / np.maximum((bisectors * after).sum(axis=1, keepdims=True), 0.6)
        self._normals = handedness * np.column_stack([-mitres[:, 1], mitres[:, 0]])
        self._knots = np.column_stack([self.stations, self.points, self._normals]).tolist()

    def get_point(self, along: float | np.ndarray, offset: float | np.ndarray = 0.0) -> np.ndarray:
        """Extrapolates linearly beyond the ends."""
        index = np.searchsorted(self.stations[1:-1], along)
        fraction = np.asarray((along - self.stations[index]) / (self.stations[index + 1] - self.stations[index]))[
            ..., None
        ]
        left = self._normals[index] + (self._normals[index + 1] - self._normals[index]) * np.clip(fraction, 0, 1)
        return (
            self.points[index]
            + (self.points[index + 1] - self.points[index]) * fraction
            + left * np.asarray(offset)[..., None]
        )

    def get_frame(self, along: float, offset: float, z: float = 0.0, rotation: float = 0.0) -> np.ndarray:
        """A frame with x along the line and y to its left, then rotated by `rotation` about z."""
        # A scalar version of `get_point`, without array overhead: a city makes tens of thousands of calls.
        index = bisect_left(self._knots, along, 1, len(self._knots) - 1, key=itemgetter(0))
        (start, x, y, left_x, left_y), (end, x1, y1, left_x1, left_y1) = self._knots[index - 1 : index + 1]
        fraction, dx, dy = (along - start) / (end - start), x1 - x, y1 - y
        clamped_fraction = min(max(fraction, 0), 1)
        x += dx * fraction + (left_x + (left_x1 - left_x) * clamped_fraction) * offset
        y += dy * fraction + (left_y + (left_y1 - left_y) * clamped_fraction) * offset
        return create_transform(x, y, z, math.atan2(dy, dx) + rotation)

    def sample_stations(self, along: Span, max_step: float = 8.0) -> np.ndarray:
        start, end = along
        corners = self.stations[(self.stations > start + 0.01) & (self.stations < end - 0.01)]
        knots = np.concatenate([[start], corners, [end]])
        step_counts = np.append(0, np.cumsum(np.ceil(np.diff(knots) / max_step)))
        return np.interp(np.arange(step_counts[-1] + 1), step_counts, knots)

    def get_outline(self, across: Span, end_extension: float = 0.05) -> shapely.Geometry:
        along = self.sample_stations((-end_extension, self.length + end_extension), self.length + 1)
        return _create_valid_polygon(
            np.vstack([self.get_point(along, across[0]), self.get_point(along, across[1])[::-1]])
        )

    def add_ribbon(
        self,
        mesh: MeshBuilder,
        along: Span,
        offsets: Span | np.ndarray,
        z: float | np.ndarray,
        paint: Paint,
        shades: np.ndarray | None = None,
    ) -> None:
        """Sweep a profile along the line, with its texture following. `z` and `shades` may vary across it."""
        stations, offsets = self.sample_stations(along)[:, None], np.asarray(offsets, float)
        heights = np.broadcast_to(z, (len(stations), len(offsets)))
        points = np.dstack([self.get_point(stations, offsets), heights])
        across = offsets[0] + np.append(0, np.cumsum(np.hypot(np.diff(offsets), np.diff(heights[0]))))
        # Each line has its own texture offset, so that no two streets look the same.
        uvs = (np.dstack(np.broadcast_arrays(across, stations)) + self.points[0] % 97) / paint.material.tile_m
        colors = None if shades is None else np.broadcast_to(shades, heights.shape)
        up_normals = np.broadcast_to((0.0, 0.0, 1.0), points.shape) if np.ndim(z) == 0 else None
        mesh.add_loft(points, paint, normals=up_normals, uvs=uvs, colors=colors)

    def add_strokes(
        self, mesh: MeshBuilder, along: ArrayLike, offsets: ArrayLike, width: float, z: float, paint: Paint
    ) -> None:
        """Add straight horizontal strokes. `along` and `offsets` broadcast to (strokes, 2): each start and end."""
        ends = self.get_point(*np.broadcast_arrays(np.asarray(along, float), np.asarray(offsets, float)))
        for (x0, y0), (x1, y1) in ends.reshape(-1, 2, 2).tolist():
            scale = width / 2 / max(math.hypot(x1 - x0, y1 - y0), 1e-6)
            dx, dy = (y0 - y1) * scale, (x1 - x0) * scale
            corners = (x0 - dx, y0 - dy, z), (x1 - dx, y1 - dy, z), (x1 + dx, y1 + dy, z), (x0 + dx, y0 + dy, z)
            mesh.add_quad(*corners, paint)


class StreetSide(Polyline):
    """One direction of a street, measured from the street's centre line outwards."""

    def __init__(self, street: Street, end_junction: Junction, handedness: int, step: int, one_way: bool) -> None:
        """`step` is 1 for a line that runs with the traffic, and -1 for one that runs against it."""
        inner = Polyline(street.lanes[-1].centre[::step], handedness)
        super().__init__(inner.get_point(inner.stations, -street.lanes[-1].width / 2), handedness)
        self.street, self.end_junction, self.one_way = street, end_junction, one_way
        self.junctions = (street.from_junction, street.to_junction)[::step]
        edges = np.cumsum([0.0] + [lane.width for lane in reversed(street.lanes)]).tolist()
        self.spans: dict[Lane, Span] = {lane: (edges[i], edges[i + 1]) for i, lane in enumerate(reversed(street.lanes))}
        self.has_kerb = street.has_kerb
        self.width: float = edges[-1]
        self.median_width, self.parking_width = self._sum_widths("median"), self._sum_widths("parking")
        self.verge_width = self._sum_widths("verge")
        self.driven_width = self._sum_widths("median", "drive", "cycle")  # to the outer edge of moving traffic
        self.kerb_offset = self.driven_width + self.parking_width if self.has_kerb else self.width
        # True for exactly one of the two directions, which generates their shared geometry.
        self.is_primary = street.opposite is None or street.id < street.opposite

    def _sum_widths(self, *uses: LaneUse) -> float:
        return sum(lane.width for lane in self.street.lanes if lane.use in uses)

    def get_spans(self, use: LaneUse) -> list[Span]:
        """The inner and outer offsets of the lanes of `use`, from the centre line outwards."""
        return [span for lane, span in self.spans.items() if lane.use == use]

    @property
    def has_raised_median(self) -> bool:
        return self.median_width >= _MIN_RAISED_MEDIAN_M

    @property
    def island_spans(self) -> list[Span]:
        """Where the median is a kerbed island: all of a wide one, and the two ends of a narrow one."""
        start, end = _ISLAND_SETBACK_M, self.length - _ISLAND_SETBACK_M
        if not self.median_width or end - start < 3 * _REFUGE_LENGTH_M:
            return []
        if self.has_raised_median:
            return [(start, end)]
        return [(start, start + _REFUGE_LENGTH_M), (end - _REFUGE_LENGTH_M, end)]

    def get_distance_from_town(self, along: float) -> float:
        """The distance outside the town in metres; 0 except on outskirts roads."""
        if not self.street.outskirts:
            return 0.0
        is_outbound = np.linalg.norm(self.points[-1]) > np.linalg.norm(self.points[0])
        # An imported map can have outskirts streets that begin far from any camera.
        inner_end = min(np.linalg.norm(self.points[[0, -1]], axis=1))
        return (along if is_outbound else self.length - along) + max(inner_end - _MAX_TOWN_RADIUS_M, 0)

    def get_roadside_frame(self, along: float, rotation: float = 0.0) -> np.ndarray:
        """A frame for a pole clear of traffic and pedestrians: on the verge, or else just outside the road edge."""
        return self.get_frame(
            along, self.kerb_offset + (self.verge_width / 2 if self.has_kerb else 0.2), KERB_HEIGHT_M, rotation
        )


class StreetPlan:
    def __init__(self, network: StreetNetwork) -> None:
        self.network = network
        junctions = {junction.id: junction for junction in network.junctions}
        drivable_ids = {street.id for street in network.streets if street.lanes[-1].use in ("drive", "median")}

        def create_sides(handedness: int, step: int) -> list[StreetSide]:
            return [
                StreetSide(
                    street,
                    junctions[street.to_junction],
                    handedness,
                    step,
                    not drivable_ids >= {street.id, street.opposite},
                )
                for street in network.streets
            ]

        # Each street in two orientations: buildings on the left, and driving direction (equal in left-hand traffic).
        self.sides = create_sides(1, 1 if network.keeps_left else -1)
        self.approaches = self.sides if network.keeps_left else create_sides(-1, 1)

    @cached_property
    def public_area(self) -> shapely.Geometry:
        """Roads and pavements."""
        outlines = [_create_valid_polygon(junction.outline) for junction in self.network.junctions]
        corners = [
            _create_valid_polygon(area) for junction in self.network.junctions for area in junction.walking_areas
        ]
        return _union_without_gaps(
            [side.get_outline((-0.05, side.width)) for side in self.sides] + outlines + corners + self._link_areas
        )

    @cached_property
    def roadway(self) -> shapely.Geometry:
        kerbed_junction_ids = {side.end_junction.id for side in self.sides if side.has_kerb}
        shapes = [side.get_outline((-0.05, side.kerb_offset)) for side in self.sides]
        for junction in self.network.junctions:
            corners = shapely.union_all([_create_valid_polygon(area) for area in junction.walking_areas])
            outline = _create_valid_polygon(junction.outline)
            shapes.append(outline - corners if junction.id in kerbed_junction_ids else outline | corners)
        islands = [
            shapely.LineString(side.get_point(side.sample_stations((start + radius, end - radius)))).buffer(radius, 4)
            for side in self.sides
            if side.is_primary
            for radius in [side.median_width - ISLAND_MARGIN_M]
            for start, end in side.island_spans
        ]
        roadway = _union_without_gaps(shapes + self._link_areas)
        if islands:
            roadway -= shapely.union_all(islands)
            shapely.prepare(roadway)
        return roadway

    @cached_property
    def _link_areas(self) -> list[shapely.Geometry]:
        """The area that cars sweep in junctions. An irregular junction's outline can omit part of it."""
        lanes = (lane for street in self.network.streets for lane in street.lanes if lane.use == "drive")
        return [shapely.LineString(link.centre).buffer(1.0, quad_segs=2) for lane in lanes for link in lane.links]


def _create_valid_polygon(outline: np.ndarray) -> shapely.Geometry:
    return shapely.Polygon(outline).buffer(0) if len(outline) > 2 else shapely.Polygon()


def _union_without_gaps(shapes: list[shapely.Geometry]) -> shapely.Geometry:
    """A union without the slivers and hairline gaps that rounded coordinates leave."""
    union = shapely.union_all(shapes)
    for distance in (0.25, -0.5, 0.25):
        union = union.buffer(distance, join_style="mitre", mitre_limit=2.0)
    union = union.simplify(0.01)
    shapely.prepare(union)
    return union
