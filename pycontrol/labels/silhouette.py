"""Rasterise one object in isolation, to find the pixel centres that it would cover without occlusion."""

from typing import Any

import numpy as np

from pycontrol.jit import inline, kernel
from pycontrol.labels.vectors import Vector, add_scaled, cross, dot, load_row, load_triangle, subtract, transform_point
from pycontrol.scene.model import Mesh

# The bounding rectangle covers the geometry beyond this plane.
_NEAR_PLANE_M = 1e-6
_NO_ALPHA_MAP = np.empty((0, 0, 3), np.uint8)


@kernel
def expand_bounds(positions: np.ndarray, box_from_mesh: np.ndarray, bounds: np.ndarray) -> None:
    """Widen `bounds`, the rows (low, high), to hold the transformed positions."""
    low, high = load_row(bounds, 0), load_row(bounds, 1)
    for vertex in range(len(positions)):
        x, y, z = transform_point(box_from_mesh, load_row(positions, vertex), 1.0)
        low = min(low[0], x), min(low[1], y), min(low[2], z)
        high = max(high[0], x), max(high[1], y), max(high[2], z)
    for axis in range(3):
        bounds[0, axis], bounds[1, axis] = low[axis], high[axis]


def rasterise_silhouette(
    mesh: Mesh, positions: np.ndarray, image_from_mesh: np.ndarray, mask: np.ndarray, extent: np.ndarray
) -> None:
    """Set the covered pixels of `mask`, and widen `extent`, (u0, v0, u1, v1), to hold the projected vertices."""
    points, pixel_bounds = np.empty((len(positions), 3)), np.empty((len(positions), 4), np.int32)
    _project_vertices(positions, image_from_mesh, mask, points, pixel_bounds, extent)
    alpha_maps = {
        index: material.alpha_map for index, material in enumerate(mesh.materials) if material.alpha_map is not None
    }
    opaque_triangles = mesh.triangles[~np.isin(mesh.material_ids, list(alpha_maps))] if alpha_maps else mesh.triangles
    _rasterise_triangles(points, pixel_bounds, opaque_triangles, mesh.uvs, _NO_ALPHA_MAP, mask, extent)
    for index, alpha in alpha_maps.items():
        _rasterise_triangles(
            points, pixel_bounds, mesh.triangles[mesh.material_ids == index], mesh.uvs, alpha, mask, extent
        )


@kernel
def _project_vertices(
    positions: np.ndarray,
    image_from_mesh: np.ndarray,
    mask: np.ndarray,
    points: np.ndarray,
    pixel_bounds: np.ndarray,
    extent: np.ndarray,
) -> None:
    """`pixel_bounds` receives the first pixel centre at or after each vertex, and the last at or before it."""
    height, width = mask.shape
    u0, v0, u1, v1 = extent[0], extent[1], extent[2], extent[3]
    for vertex in range(len(positions)):
        x, y, z = transform_point(image_from_mesh, load_row(positions, vertex), 1.0)
        points[vertex, 0], points[vertex, 1], points[vertex, 2] = x, y, z
        left, top, right, bottom = -np.inf, -np.inf, np.inf, np.inf
        if z > _NEAR_PLANE_M:
            left, top = right, bottom = x / z, y / z
            u0, v0, u1, v1 = min(u0, left), min(v0, top), max(u1, right), max(v1, bottom)
        pixel_bounds[vertex, 0] = np.ceil(min(max(left, 0.0), width))
        pixel_bounds[vertex, 1] = np.ceil(min(max(top, 0.0), height))
        pixel_bounds[vertex, 2] = np.floor(max(min(right, width - 1.0), -1.0))
        pixel_bounds[vertex, 3] = np.floor(max(min(bottom, height - 1.0), -1.0))
    extent[0], extent[1], extent[2], extent[3] = u0, v0, u1, v1


@inline
def _expand_extent_at_near_plane(extent: np.ndarray, a: Vector, b: Vector) -> None:
    if (a[2] > _NEAR_PLANE_M) != (b[2] > _NEAR_PLANE_M):
        x, y, _ = add_scaled(a, subtract(b, a), (_NEAR_PLANE_M - a[2]) / (b[2] - a[2]))
        u, v = x / _NEAR_PLANE_M, y / _NEAR_PLANE_M
        extent[0], extent[1] = min(extent[0], u), min(extent[1], v)
        extent[2], extent[3] = max(extent[2], u), max(extent[3], v)


@inline
def _clip_span(edge: Vector, orientation: Any, row: int, left: Any, right: Any) -> tuple[Any, Any]:
    """Clip a row's span to the inner side of `edge`."""
    slope, offset = orientation * edge[0], orientation * (edge[1] * row + edge[2])
    if slope > 0:
        return max(left, -offset / slope), right
    if slope < 0:
        return left, min(right, -offset / slope)
    return left, right if offset >= 0 else -1.0


@inline
def _is_opaque(weights: Vector, corners: np.ndarray, uvs: np.ndarray, alpha: np.ndarray) -> bool:
    """The alpha test at the barycentric `weights`, which need not sum to one."""
    i, j, k, total = corners[0], corners[1], corners[2], weights[0] + weights[1] + weights[2]
    u, v = dot(weights, (uvs[i, 0], uvs[j, 0], uvs[k, 0])), dot(weights, (uvs[i, 1], uvs[j, 1], uvs[k, 1]))
    height, width, _ = alpha.shape
    return alpha[int(np.floor(v / total * height)) % height, int(np.floor(u / total * width)) % width, 0] >= 128


@kernel
def _rasterise_triangles(
    points: np.ndarray,
    pixel_bounds: np.ndarray,
    triangles: np.ndarray,
    uvs: np.ndarray,
    alpha: np.ndarray,
    mask: np.ndarray,
    extent: np.ndarray,
) -> None:
    """Edges are tested in homogeneous coordinates, so a triangle that passes the camera needs no clipping."""
    for triangle in range(len(triangles)):
        i, j, k = (
            pixel_bounds[np.uint32(triangles[triangle, 0])],
            pixel_bounds[np.uint32(triangles[triangle, 1])],
            pixel_bounds[np.uint32(triangles[triangle, 2])],
        )
        first_column, last_column = min(i[0], j[0], k[0]), max(i[2], j[2], k[2])
        first_row, last_row = min(i[1], j[1], k[1]), max(i[3], j[3], k[3])
        if (first_column > last_column) | (first_row > last_row):
            continue
        a, b, c = load_triangle(points, triangles, triangle)
        if min(a[2], b[2], c[2]) <= _NEAR_PLANE_M:
            _expand_extent_at_near_plane(extent, a, b)
            _expand_extent_at_near_plane(extent, b, c)
            _expand_extent_at_near_plane(extent, c, a)
        ab, bc, ca = cross(a, b), cross(b, c), cross(c, a)
        volume = dot(ab, c)
        if volume == 0 or max(a[2], b[2], c[2]) <= _NEAR_PLANE_M:
            continue
        orientation = 1.0 if volume > 0 else -1.0
        for row in range(first_row, last_row + 1):
            left, right = _clip_span(ab, orientation, row, np.float64(first_column), np.float64(last_column))
            left, right = _clip_span(bc, orientation, row, left, right)
            left, right = _clip_span(ca, orientation, row, left, right)
            if left > right:
                continue
            if not alpha.size:
                mask[row, int(np.ceil(left)) : int(right) + 1] = 1
                continue
            for column in range(int(np.ceil(left)), int(right) + 1):
                ray = np.float64(column), np.float64(row), 1.0
                if _is_opaque((dot(bc, ray), dot(ca, ray), dot(ab, ray)), triangles[triangle], uvs, alpha):
                    mask[row, column] = 1
