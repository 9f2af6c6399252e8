"""One record for each vehicle and person in view."""

from collections import defaultdict

import cv2
import numpy as np

from dataset_spec.classes import Label
from dataset_spec.objects import Box3D, ObjectRecord
from dataset_spec.optics import ray_length
from pycontrol.labels.silhouette import expand_bounds, rasterise_silhouette
from pycontrol.labels.surfaces import VisibleSurfaces
from pycontrol.scene.model import Scene
from pycontrol.scene.transforms import normalize, transform_points

# Fully occluded objects are listed only within this range. Beyond it there are hundreds, behind whole city blocks.
MAX_OCCLUDED_RANGE_M = 100.0
# How far skinning may move a vertex beyond the mesh's bounding radius in the rest pose.
_POSE_MARGIN_M = 1.0


class ObjectAnnotator:
    """The scene's objects: their parts, their classes, and a bounding sphere per part for culling."""

    def __init__(self, scene: Scene) -> None:
        self._instance_indices = np.flatnonzero([instance.object_id for instance in scene.instances])
        parts = [scene.instances[instance_index] for instance_index in self._instance_indices]
        self._parts_by_object: dict[int, list[int]] = defaultdict(list)
        for instance_index, part in zip(self._instance_indices.tolist(), parts, strict=True):
            self._parts_by_object[part.object_id].append(instance_index)
        meshes = {part.mesh for part in parts}
        self._label_by_mesh = {mesh: Label(int(np.bincount(mesh.labels).argmax())) for mesh in meshes}
        bounding_radii = {mesh: np.linalg.norm(mesh.positions, axis=1).max() + _POSE_MARGIN_M for mesh in meshes}
        self._bounding_radii = np.array([bounding_radii[part.mesh] for part in parts])
        self._object_ids = np.array([part.object_id for part in parts], int)
        self._is_dynamic = np.array([part.moves for part in parts], bool)[:, None, None]
        self._rest_transforms = np.array([part.world_from_mesh for part in parts]).reshape(-1, 4, 4)

    def build_records(self, surfaces: VisibleSurfaces, velocities: np.ndarray) -> tuple[ObjectRecord, ...]:
        """In order of id. `velocities` has a row for each id."""
        visible = {
            surfaces.instances[instance_index].object_id for instance_index in surfaces.visible_instance_indices
        } - {0}
        distances = ray_length(surfaces.capture.depth, surfaces.camera.intrinsics).ravel()
        mask = np.zeros(surfaces.capture.depth.shape, np.uint8)
        object_records = (
            self._build_record(surfaces, object_id, velocities[object_id], distances, mask)
            for object_id in sorted(visible | self._find_nearby_objects_in_frustum(surfaces))
        )
        return tuple(record for record in object_records if record)

    def _find_nearby_objects_in_frustum(self, surfaces: VisibleSurfaces) -> set[int]:
        transforms = np.where(
            self._is_dynamic, surfaces.state.world_from_mesh[self._instance_indices], self._rest_transforms
        )
        centres, radii = transforms[:, :, 3], self._bounding_radii * np.linalg.norm(transforms[:, :3, 0], axis=1)
        camera = surfaces.camera
        u, v, z = surfaces.image_from_world[:3]
        planes = np.array([u + z / 2, v + z / 2, camera.width * z - u, camera.height * z - v, z])
        planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        in_frustum = (planes @ centres.T > -radii).all(axis=0)
        near = np.linalg.norm(centres - camera.world_from_camera[:, 3], axis=1) < MAX_OCCLUDED_RANGE_M
        return set(self._object_ids[in_frustum & near].tolist())

    def _build_record(
        self, surfaces: VisibleSurfaces, object_id: int, velocity: np.ndarray, distances: np.ndarray, mask: np.ndarray
    ) -> ObjectRecord | None:
        parts = self._parts_by_object[object_id]
        pixels = np.concatenate([surfaces.get_pixels(instance_index) for instance_index in parts])
        extent = np.array([np.inf, np.inf, -np.inf, -np.inf])
        for instance_index in parts:
            rasterise_silhouette(
                surfaces.instances[instance_index].mesh,
                surfaces.get_positions(instance_index),
                surfaces.get_image_from_mesh(instance_index),
                mask,
                extent,
            )
        # The engine and the rasteriser may round a pixel on the outline differently; what is visible always counts.
        mask.ravel()[pixels] = 1
        full_box, full_pixel_count = _measure_and_clear_mask(mask, extent)
        if not full_pixel_count:
            return None
        box = _compute_box_3d(surfaces, parts)
        if len(pixels):
            rows, columns = np.divmod(pixels, mask.shape[1])
            visible_box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            distance = np.partition(distances[pixels], len(pixels) // 2)[len(pixels) // 2]
        else:
            visible_box, distance = None, np.linalg.norm(box.centre - surfaces.camera.world_from_camera[:3, 3])
        return ObjectRecord(
            instance=object_id,
            label=self._label_by_mesh[surfaces.instances[parts[0]].mesh],
            box_2d=visible_box,
            box_2d_full=full_box,
            visible_pixels=len(pixels),
            visible_fraction=len(pixels) / full_pixel_count,
            truncation=_compute_truncation(extent, mask.shape),
            box_3d=box,
            velocity=velocity.tolist(),
            distance_m=float(distance),
        )


def _measure_and_clear_mask(mask: np.ndarray, extent: np.ndarray) -> tuple[tuple[int, int, int, int], int]:
    """Return the bounding box and the count of the set pixels of `mask`, and clear them."""
    left, top, right, bottom = (int(min(max(edge, 0), 1e6)) for edge in extent.tolist())
    window = mask[top : bottom + 2, left : right + 2]
    if not window.size:
        return (0, 0, 0, 0), 0
    (x, y, width, height), count = cv2.boundingRect(window), cv2.countNonZero(window)
    window[:] = 0
    return (left + x, top + y, left + x + width, top + y + height), count


def _compute_truncation(extent: np.ndarray, shape: tuple[int, ...]) -> float:
    u0, v0, u1, v1 = extent.tolist()
    visible_area = max(min(u1, shape[1] - 0.5) - max(u0, -0.5), 0) * max(min(v1, shape[0] - 0.5) - max(v0, -0.5), 0)
    total_area = (u1 - u0) * (v1 - v0)
    return 1 - visible_area / total_area if total_area else 0.0


def _compute_box_3d(surfaces: VisibleSurfaces, parts: list[int]) -> Box3D:
    world_from_box = surfaces.get_world_from_mesh(parts[0]).copy()
    world_from_box[:3, :3] = normalize(world_from_box[:3, :3])
    box_from_world = np.linalg.inv(world_from_box)
    bounds = np.array([[np.inf] * 3, [-np.inf] * 3])
    for instance_index in parts:
        expand_bounds(
            surfaces.get_positions(instance_index),
            box_from_world @ surfaces.get_world_from_mesh(instance_index),
            bounds,
        )
    low, high = bounds
    return Box3D(
        centre=transform_points(world_from_box, (low + high) / 2).tolist(),
        size=(high - low).tolist(),
        rotation=world_from_box[:3, :3].tolist(),
    )
