"""Finds where a camera path enters a building, the ground or any other solid part of the city."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import transform_points
from pycontrol.world.city_geometry import CityGeometry
from pycontrol.world.mesh_queries import find_triangles_in_box, intersect_segments, iterate_instances_in_box
from pycontrol.world.trajectories.poses import CameraPath

_CHECK_STEP_S = 0.02
# A ray can pass between the leaves of a crown, so any leaf this near to the lens counts as a contact.
_FOLIAGE_CLEARANCE_M = 0.25
# Contacts with one class of obstacle that are closer in time are reported as one collision.
_MIN_COLLISION_GAP_S = 2.0
_MAX_WIRE_THICKNESS_M = 0.04
_MAX_PAIRS_PER_TEST = 20_000
_GROUND_LABELS = (Label.GROUND, Label.ROAD, Label.SIDEWALK, Label.PARKING, Label.TERRAIN)
_BUILDING, _GROUND = "a building", "the ground"


@dataclass(frozen=True, eq=False)
class Collision:
    time_s: float
    position: np.ndarray
    obstacle: str

    def __str__(self) -> str:
        x, y, z = self.position
        return f"the camera enters {self.obstacle} at {self.time_s:.2f} s, at x = {x:.1f}, y = {y:.1f}, z = {z:.1f}"


def find_collisions(
    path: CameraPath, frame_times: np.ndarray, city: CityGeometry, check_meshes: bool = True
) -> list[Collision]:
    """Each entry into an obstacle, in chronological order, checked at the frames and between them.

    Without `check_meshes`, only the buildings' outlines and the ground are obstacles.
    """
    times = np.union1d(frame_times, np.arange(0, frame_times[-1], _CHECK_STEP_S))
    positions = path(times)[:, :3, 3]
    point, building = shapely.STRtree(city.footprints).query(shapely.points(positions[:, :2]), "intersects")
    contacts = {
        _BUILDING: [point[positions[point, 2] < np.asarray(city.heights)[building]]],
        _GROUND: [np.flatnonzero(positions[:, 2] <= city.get_ground_height(positions[:, :2]))],
    }
    for label, indices in _find_mesh_contacts(positions, city) if check_meshes else ():
        contacts.setdefault(_describe_obstacle(label), []).append(indices)
    collisions = []
    for obstacle, index_arrays in contacts.items():
        indices = np.unique(np.concatenate(index_arrays))
        is_entry = np.diff(times[indices], prepend=-np.inf) > _MIN_COLLISION_GAP_S
        collisions += [Collision(float(times[index]), positions[index], obstacle) for index in indices[is_entry]]
    return sorted(collisions, key=lambda collision: collision.time_s)


def _find_mesh_contacts(positions: np.ndarray, city: CityGeometry) -> Iterator[tuple[Label, np.ndarray]]:
    """Yield an obstacle's label with the indices of the `positions` that touch it."""
    lower, upper = _compute_padded_bounds(positions)
    for instance, (mesh_lower, mesh_upper) in iterate_instances_in_box(city.instances, lower, upper):
        if instance.object_id:
            local_positions = transform_points(np.linalg.inv(instance.world_from_mesh), positions)
            is_inside = ((local_positions > mesh_lower) & (local_positions < mesh_upper)).all(axis=1)
            yield Label(instance.mesh.labels[0]), np.flatnonzero(is_inside)
    corners, labels = find_triangles_in_box(city.instances, lower, upper)
    is_obstacle = ~np.isin(labels, _GROUND_LABELS) & ~((labels == Label.STATIC) & _is_wire(corners))
    yield from _find_triangle_contacts(positions, 0, corners[is_obstacle], labels[is_obstacle])


def _find_triangle_contacts(
    positions: np.ndarray, first_index: int, corners: np.ndarray, labels: np.ndarray
) -> Iterator[tuple[Label, np.ndarray]]:
    """Bisect the path, keeping for each half the triangles that overlap its bounds, until few pairs remain."""
    lower, upper = _compute_padded_bounds(positions)
    is_near = ~((corners < lower).all(axis=1) | (corners > upper).all(axis=1)).any(axis=1)
    corners, labels = corners[is_near], labels[is_near]
    if len(positions) > 2 and len(positions) * len(corners) > _MAX_PAIRS_PER_TEST:
        middle = len(positions) // 2
        yield from _find_triangle_contacts(positions[: middle + 1], first_index, corners, labels)
        yield from _find_triangle_contacts(positions[middle:], first_index + middle, corners, labels)
        return
    is_touching = intersect_segments(np.vstack([positions[:1], positions[:-1]]), positions, corners)
    is_foliage = labels == Label.VEGETATION
    leaf_distances = np.linalg.norm(positions[:, None] - corners[is_foliage].mean(axis=1), axis=-1)
    is_touching[:, is_foliage] |= leaf_distances < _FOLIAGE_CLEARANCE_M
    for label in np.unique(labels):
        yield Label(label), first_index + np.flatnonzero(is_touching[:, labels == label].any(axis=1))


def _compute_padded_bounds(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return positions.min(axis=0) - _FOLIAGE_CLEARANCE_M, positions.max(axis=0) + _FOLIAGE_CLEARANCE_M


def _is_wire(corners: np.ndarray) -> np.ndarray:
    """Whether each triangle's smallest altitude is that of an overhead wire, which no map lets a user avoid."""
    edges = corners - np.roll(corners, 1, axis=1)
    double_areas = np.linalg.norm(np.cross(edges[:, 0], edges[:, 1]), axis=-1)
    return double_areas < _MAX_WIRE_THICKNESS_M * np.linalg.norm(edges, axis=-1).max(axis=1)


def _describe_obstacle(label: Label) -> str:
    if label == Label.VEGETATION:
        return "a tree or a hedge"
    if label in (Label.UNLABELED, Label.STATIC, Label.DYNAMIC):
        return "an object"
    return f"a {'parked ' * (label >= Label.CAR)}{label.name.lower().replace('_', ' ')}"
