"""Optical flow: where each pixel centre's surface point projects in another frame, and whether it is visible there."""

from typing import Any, NamedTuple

import numpy as np

from pycontrol.jit import inline, kernel
from pycontrol.labels.surfaces import PosedScene, VisibleSurfaces
from pycontrol.labels.vectors import Vector, add_scaled, cross, dot, load_triangle, subtract, transform_point

# A surface occludes a point only if it is nearer by this fraction of the distance.
_DEPTH_TOLERANCE = 1e-3
# Points nearer to the other camera's plane than this, or behind it, have no projection.
_NEAR_PLANE_M = 1e-3


class Flow(NamedTuple):
    vectors: np.ndarray  # float32 (H, W, 2), in pixels
    valid: np.ndarray  # bool (H, W): inside the other image and not occluded there


def compute_flow(source: VisibleSurfaces, destination: PosedScene, destination_depth: np.ndarray) -> Flow:
    capture = source.capture
    vectors, inverse_depth = np.empty((*capture.depth.shape, 2), np.float32), np.empty_like(capture.depth)
    # Every pixel is first treated as static, in a loop simple enough to vectorise.
    _compute_static_flow(
        capture.depth, destination.image_from_world @ source.world_from_image, vectors.reshape(-1), inverse_depth
    )
    for instance_index in source.visible_instance_indices:
        skinned = instance_index in source.state.bones or instance_index in destination.state.bones
        if not (skinned or source.instances[instance_index].moves):
            continue
        pixels, transforms = (
            source.get_pixels(instance_index),
            (
                np.linalg.inv(source.get_image_from_mesh(instance_index)),
                destination.get_image_from_mesh(instance_index),
            ),
        )
        if skinned:
            mesh = (
                source.instances[instance_index].mesh.triangles,
                (source.get_positions(instance_index), destination.get_positions(instance_index)),
            )
            _compute_skinned_flow(pixels, capture.depth, capture.triangle, *mesh, transforms, vectors, inverse_depth)
        else:
            _compute_rigid_flow(pixels, capture.depth, transforms[1] @ transforms[0], vectors, inverse_depth)
    valid = np.empty(capture.depth.shape, bool)
    _test_visibility(vectors, inverse_depth, destination_depth, valid)
    return Flow(vectors, valid)


@inline
def _estimate_inverse_depth_drop(depth: np.ndarray, row: int, column: int, row_step: int, column_step: int) -> Any:
    """The largest drop in inverse depth over one pixel step, estimated from the neighbours on both sides.

    The forward difference covers planes and ridges; the extrapolated backward difference covers creases.
    """
    height, width = depth.shape
    forward = 1.0 / depth[min(max(row + row_step, 0), height - 1), min(max(column + column_step, 0), width - 1)]
    backward = 1.0 / depth[min(max(row - row_step, 0), height - 1), min(max(column - column_step, 0), width - 1)]
    centre = 1.0 / depth[row, column]
    return max(centre - forward, backward - centre, 0.0)


@kernel
def _test_visibility(vectors: np.ndarray, inverse_depth: np.ndarray, depth: np.ndarray, valid: np.ndarray) -> None:
    """Compare each moved point with the other image's depth."""
    height, width = depth.shape
    for row in range(height):
        for column in range(width):
            u, v = column + np.float64(vectors[row, column, 0]), row + np.float64(vectors[row, column, 1])
            point_inverse_depth, visible = inverse_depth[row, column] * (1 + _DEPTH_TOLERANCE), False
            if (point_inverse_depth >= 0) & (u >= -0.5) & (u < width - 0.5) & (v >= -0.5) & (v < height - 0.5):
                x, y = int(u + 0.5), int(v + 0.5)
                surface_inverse_depth = 1.0 / depth[np.uint32(y), np.uint32(x)]
                if point_inverse_depth < surface_inverse_depth:
                    surface_inverse_depth -= abs(u - x) * _estimate_inverse_depth_drop(
                        depth, y, x, 0, 1 if u > x else -1
                    )
                    surface_inverse_depth -= abs(v - y) * _estimate_inverse_depth_drop(
                        depth, y, x, 1 if v > y else -1, 0
                    )
                visible = point_inverse_depth >= surface_inverse_depth
            valid[row, column] = visible


@inline
def _project_flow(row: Any, column: Any, target: Vector, weight: Any) -> Vector:
    """The flow to a homogeneous point in the other image, and its inverse depth there: -1 with no projection."""
    inverse, in_front = 1.0 / target[2], target[2] > _NEAR_PLANE_M
    return (
        target[0] * inverse - column if in_front else 0.0,
        target[1] * inverse - row if in_front else 0.0,
        weight * inverse if in_front else -1.0,
    )


@kernel
def _compute_static_flow(
    depth: np.ndarray, motion: np.ndarray, flat_vectors: np.ndarray, inverse_depth: np.ndarray
) -> None:
    height, width = depth.shape
    shift = motion[0, 3], motion[1, 3], motion[2, 3]
    ray_step = transform_point(motion, (1.0, 0.0, 0.0), 0.0)
    for row in range(height):
        start = transform_point(motion, (0.0, np.float64(row), 1.0), 0.0)
        depths, pairs, inverses = depth[row], flat_vectors[2 * row * width :], inverse_depth[row]
        for column in range(width):
            # Sky is a direction: only rotation moves it.
            is_surface = depths[column] < np.inf
            z, weight = np.float64(depths[column]) if is_surface else 1.0, 1.0 if is_surface else 0.0
            ray = add_scaled(start, ray_step, np.float64(column))
            target = add_scaled(add_scaled((0.0, 0.0, 0.0), ray, z), shift, weight)
            pairs[2 * column], pairs[2 * column + 1], inverses[column] = _project_flow(row, column, target, weight)


@inline
def _unproject_pixel(pixel: Any, depth: np.ndarray) -> tuple[Any, Any, Vector]:
    row, column = divmod(pixel, depth.shape[1])
    z = np.float64(depth[row, column])
    return row, column, (column * z, row * z, z)


@kernel
def _compute_rigid_flow(
    pixels: np.ndarray, depth: np.ndarray, motion: np.ndarray, vectors: np.ndarray, inverse_depth: np.ndarray
) -> None:
    for pixel in pixels:
        row, column, point = _unproject_pixel(pixel, depth)
        target = transform_point(motion, point, 1.0)
        vectors[row, column, 0], vectors[row, column, 1], inverse_depth[row, column] = _project_flow(
            row, column, target, 1.0
        )


@kernel
def _compute_skinned_flow(
    pixels: np.ndarray,
    depth: np.ndarray,
    triangle_ids: np.ndarray,
    triangles: np.ndarray,
    positions: tuple[np.ndarray, np.ndarray],
    transforms: tuple[np.ndarray, np.ndarray],
    vectors: np.ndarray,
    inverse_depth: np.ndarray,
) -> None:
    """Each point keeps its barycentric coordinates on its triangle."""
    mesh_from_image, destination_from_mesh = transforms
    for pixel in pixels:
        row, column, point = _unproject_pixel(pixel, depth)
        point = transform_point(mesh_from_image, point, 1.0)
        a, b, c = load_triangle(positions[0], triangles, triangle_ids[row, column])
        normal = cross(subtract(b, a), subtract(c, a))
        area = max(dot(normal, normal), 1e-40)
        # Rounding can put a point far outside a sliver.
        weight_b = min(max(dot(cross(subtract(point, a), subtract(c, a)), normal) / area, 0.0), 1.0)
        weight_c = min(max(dot(cross(subtract(b, a), subtract(point, a)), normal) / area, 0.0), 1.0 - weight_b)
        new_a, new_b, new_c = load_triangle(positions[1], triangles, triangle_ids[row, column])
        point = add_scaled(point, subtract(new_a, a), 1.0 - weight_b - weight_c)
        point = add_scaled(add_scaled(point, subtract(new_b, b), weight_b), subtract(new_c, c), weight_c)
        target = transform_point(destination_from_mesh, point, 1.0)
        vectors[row, column, 0], vectors[row, column, 1], inverse_depth[row, column] = _project_flow(
            row, column, target, 1.0
        )
