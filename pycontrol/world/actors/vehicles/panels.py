"""Clip curved bodywork against 2D outlines defined in orthographic views.

A panel is a triangle soup of shape (T, 3, 6): a position and a normal per vertex. Clipping interpolates the normals,
so reflections are continuous across adjacent pieces.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pycontrol.jit import inline, kernel, subroutine


class OrthographicView(NamedTuple):
    """A parallel projection of the surfaces that face `facing`. Its coordinates are linear in x, y and z."""

    across: tuple[float, float, float]
    up: tuple[float, float, float]
    facing: tuple[float, float, float]
    shift: float = 0.0

    def project_points(self, points: np.ndarray) -> np.ndarray:
        projected = points[..., :3].reshape(-1, 3) @ np.array([self.across, self.up], float).T + (self.shift, 0.0)
        return projected.reshape(*points.shape[:-1], 2)


SIDE = OrthographicView((1, 0, 0), (0, 0, 1), (0, 1, 0))
FRONT = OrthographicView((0, 1, 0), (0, 0, 1), (1, 0, 0))
REAR = OrthographicView((0, 1, 0), (0, 0, 1), (-1, 0, 0))
TOP = OrthographicView((1, 0, 0), (0, 1, 0), (0, 0, 1))


def corner_view(end_x: float) -> OrthographicView:
    """An oblique view of a corner, for wrap-around lamps. Its horizontal coordinate is y plus half the setback."""
    outward = float(np.sign(end_x))
    return OrthographicView((-outward / 2, 1, 0), (0, 0, 1), (outward, 0.5, 0), abs(end_x) / 2)


def rounded_hull(corners: ArrayLike | shapely.Geometry, radius: float = 0.0) -> shapely.Polygon:
    """The convex hull of `corners`, rounded with `radius`."""
    hull = (corners if isinstance(corners, shapely.Geometry) else shapely.multipoints(corners)).convex_hull
    return hull.buffer(-radius).buffer(radius, quad_segs=2).simplify(0.003) if radius else hull


def rounded_rectangle(left: float, bottom: float, right: float, top: float, radius: float = 0.0) -> shapely.Polygon:
    return rounded_hull(shapely.box(left, bottom, right, top), radius)


def split_panel(panel: np.ndarray, view: OrthographicView, outline: shapely.Polygon) -> tuple[np.ndarray, np.ndarray]:
    """Return the parts of `panel` inside and outside the convex `outline`."""
    ring = shapely.get_coordinates(shapely.orient_polygons(outline))
    inward = np.diff(ring, axis=0)[:, ::-1] * (-1, 1)
    offsets = (inward * ring[:-1]).sum(axis=1)
    candidates = _find_candidates(panel, view, ring, 0.0)
    candidates = candidates[(view.project_points(panel[candidates]) @ inward.T > offsets).any(axis=1).all(axis=1)]
    planes = np.column_stack([inward @ np.array([view.across, view.up]), inward[:, 0] * view.shift - offsets])
    # Each plane adds at most one vertex and two triangles. Buffers are doubled for slivers made concave by rounding.
    max_vertex_count = len(planes) + 3
    inside, outside = (
        np.empty((len(candidates) * max_vertex_count, 3, 6)),
        np.empty((len(candidates) * max_vertex_count * 4, 3, 6)),
    )
    counts = _clip_triangles(panel[candidates], planes, np.empty((4, 2 * max_vertex_count, 6)), inside, outside)
    return inside[: counts[0]], np.concatenate([np.delete(panel, candidates, axis=0), outside[: counts[1]]])


def sample_panel(panel: np.ndarray, view: OrthographicView, points: ArrayLike) -> np.ndarray:
    """Interpolate position and normal at each 2D point. A miss extrapolates on the nearest triangle's plane."""
    points = np.reshape(points, (-1, 2))
    candidates = _find_candidates(panel, view, points, 0.1)
    corners = view.project_points(panel[candidates]) - points[:, None, None]
    after, before = np.roll(corners, -1, axis=2), np.roll(corners, 1, axis=2)
    areas = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]
    totals = areas.sum(axis=-1, keepdims=True)
    weights = np.where(np.abs(totals) > 1e-9, areas / (totals + 1e-18), -np.inf)
    best = weights.min(axis=-1).argmax(axis=1)
    return np.einsum("pc,pcv->pv", weights[np.arange(len(points)), best], panel[candidates][best])


def _find_candidates(panel: np.ndarray, view: OrthographicView, points: np.ndarray, margin: float) -> np.ndarray:
    """The indices of the front-facing triangles whose projected bounds are within `margin` of those of `points`."""
    bounds = np.array([points.min(axis=0) - margin, points.max(axis=0) + margin], float) - (view.shift, 0.0)
    is_candidate = np.empty(len(panel), np.bool_)
    _mark_candidates(np.ascontiguousarray(panel), np.array(view[:3], float), bounds, is_candidate)
    return np.flatnonzero(is_candidate)


@kernel
def _mark_candidates(panel: np.ndarray, axes: np.ndarray, bounds: np.ndarray, is_candidate: np.ndarray) -> None:
    for index in range(len(panel)):
        facing = 0.0
        for vertex in range(3):
            for component in range(3):
                facing += panel[index, vertex, 3 + component] * axes[2, component]
        is_candidate[index] = facing > 0.1
        for axis in range(2):
            is_above_low = is_below_high = False
            for vertex in range(3):
                coordinate = 0.0
                for component in range(3):
                    coordinate += panel[index, vertex, component] * axes[axis, component]
                is_above_low |= coordinate > bounds[0, axis]
                is_below_high |= coordinate < bounds[1, axis]
            is_candidate[index] &= is_above_low and is_below_high


@kernel
def _clip_triangles(
    triangles: np.ndarray, planes: np.ndarray, scratch: np.ndarray, inside: np.ndarray, outside: np.ndarray
) -> tuple[int, int]:
    """Sutherland-Hodgman clipping that also outputs the outside part. Return both triangle counts."""
    inside_count = outside_count = 0
    inside_polygon, remaining_polygon, clipped_polygon = scratch[0], scratch[1], scratch[2]
    for triangle in triangles:
        vertex_count = remaining_count = 3
        for vertex in range(3):
            _lerp_vertex(inside_polygon[vertex], triangle[vertex], triangle[vertex], 0.0)
            _lerp_vertex(remaining_polygon[vertex], triangle[vertex], triangle[vertex], 0.0)
        for plane in planes:
            vertex_count = _split_polygon(inside_polygon, vertex_count, plane, scratch[3], clipped_polygon)[0]
        inside_count = _triangulate_fan(inside_polygon, vertex_count, inside, inside_count)
        if not vertex_count:
            outside_count = _triangulate_fan(remaining_polygon, 3, outside, outside_count)
        # Split the outside only by the planes that bound the inside; the others would only add fragments.
        for plane in planes:
            on_plane_count = 0
            for vertex in range(vertex_count):
                on_plane_count += _signed_distance(inside_polygon[vertex], plane) < 1e-12
            if on_plane_count:
                remaining_count, below_count = _split_polygon(
                    remaining_polygon, remaining_count, plane, scratch[3], clipped_polygon
                )
                outside_count = _triangulate_fan(clipped_polygon, below_count, outside, outside_count)
    return inside_count, outside_count


@subroutine
def _split_polygon(
    polygon: np.ndarray, vertex_count: int, plane: np.ndarray, upper_polygon: np.ndarray, clipped_polygon: np.ndarray
) -> tuple[int, int]:
    """Keep the part above `plane` in `polygon`, write the rest to `clipped_polygon`, and return both vertex counts."""
    above_count = below_count = 0
    for vertex in range(vertex_count):
        start, end = polygon[vertex], polygon[(vertex + 1) % vertex_count]
        distance, next_distance = _signed_distance(start, plane), _signed_distance(end, plane)
        if distance > 0:
            above_count += _lerp_vertex(upper_polygon[above_count], start, end, 0.0)
        else:
            below_count += _lerp_vertex(clipped_polygon[below_count], start, end, 0.0)
        if (distance > 0) != (next_distance > 0):
            above_count += _lerp_vertex(upper_polygon[above_count], start, end, distance / (distance - next_distance))
            below_count += _lerp_vertex(clipped_polygon[below_count], start, end, distance / (distance - next_distance))
    for vertex in range(above_count):
        _lerp_vertex(polygon[vertex], upper_polygon[vertex], upper_polygon[vertex], 0.0)
    return above_count, below_count


@inline
def _signed_distance(point: np.ndarray, plane: np.ndarray) -> float:
    return point[0] * plane[0] + point[1] * plane[1] + point[2] * plane[2] + plane[3]


@subroutine
def _lerp_vertex(out: np.ndarray, start: np.ndarray, end: np.ndarray, fraction: float) -> int:
    """Write one interpolated vertex to `out`, and return 1, the number written."""
    for component in range(6):
        out[component] = start[component] + fraction * (end[component] - start[component])
    return 1


@subroutine
def _triangulate_fan(polygon: np.ndarray, vertex_count: int, triangles: np.ndarray, count: int) -> int:
    for last in range(2, vertex_count):
        for component in range(6):
            triangles[count, 0, component] = polygon[0, component]
            triangles[count, 1, component] = polygon[last - 1, component]
            triangles[count, 2, component] = polygon[last, component]
        count += 1
    return count
