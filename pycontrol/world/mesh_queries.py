"""Spatial queries on a city's triangles that need no ray tracer."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from pycontrol.scene.model import Instance, Mesh
from pycontrol.scene.transforms import transform_points


def find_triangles_in_box(
    instances: Sequence[Instance], lower: np.ndarray, upper: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (T, 3, 3) world corners and (T,) labels of the triangles whose bounds overlap the axis-aligned box."""
    corners, labels = [np.empty((0, 3, 3), np.float32)], [np.empty(0, np.uint8)]
    for instance, _ in iterate_instances_in_box(instances, lower, upper):
        positions = transform_points(instance.world_from_mesh, instance.mesh.positions).astype(np.float32)
        # Cohen-Sutherland outcodes: a triangle is outside if all its corners are beyond the same face of the box.
        outcodes = np.packbits(np.hstack([positions < lower, positions > upper]), axis=1)[:, 0]
        first, second, third = outcodes[instance.mesh.triangles.T]
        is_overlapping = first & second & third == 0
        corners.append(positions[instance.mesh.triangles[is_overlapping]])
        labels.append(instance.mesh.labels[is_overlapping])
    return np.concatenate(corners), np.concatenate(labels)


def iterate_instances_in_box(
    instances: Sequence[Instance], lower: np.ndarray, upper: np.ndarray
) -> Iterator[tuple[Instance, np.ndarray]]:
    """Yield each instance whose bounds overlap the axis-aligned box, with its (2, 3) bounds in the mesh's frame."""

    @cache
    def compute_bounds(mesh: Mesh) -> np.ndarray:
        return np.array([(axis.min(), axis.max()) for axis in mesh.positions.T]).T

    for instance in instances:
        bounds = compute_bounds(instance.mesh)
        corners = transform_points(instance.world_from_mesh, np.array(list(product(*bounds.T))))
        if (corners.min(axis=0) <= upper).all() and (corners.max(axis=0) >= lower).all():
            yield instance, bounds


def slice_triangles(corners: np.ndarray, z: float) -> np.ndarray:
    """The (S, 2, 2) segments, in x and y, in which the (T, 3, 3) triangles cross the horizontal plane at `z`."""
    starts, ends = corners, np.roll(corners, 1, axis=1)
    is_crossing = (starts[..., 2] < z) != (ends[..., 2] < z)
    starts, ends = starts[is_crossing], ends[is_crossing]
    fractions = (z - starts[:, 2:]) / (ends[:, 2:] - starts[:, 2:])
    return (starts + fractions * (ends - starts))[:, :2].reshape(-1, 2, 2)


def intersect_segments(starts: np.ndarray, ends: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """bool (S, T): whether each segment crosses each triangle, by the Moller-Trumbore test."""
    directions, offsets = (ends - starts)[:, None], starts[:, None] - corners[:, 0]
    first_edges, second_edges = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    p, q = np.cross(directions, second_edges), np.cross(offsets, first_edges)
    with np.errstate(divide="ignore", invalid="ignore"):
        u, v, t = (
            np.vecdot(a, b) / np.vecdot(first_edges, p) for a, b in ((offsets, p), (directions, q), (second_edges, q))
        )
        return (u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0) & (t <= 1)
