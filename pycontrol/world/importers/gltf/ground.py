"""Ground height queries for a scene without a street network."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from pycontrol.scene.transforms import normalize, transform_points

_GROUND_LABELS = (Label.ROAD, Label.SIDEWALK, Label.PARKING, Label.GROUND, Label.TERRAIN)
_MAX_STEP_M = 0.5  # a pavement or marking on the lowest surface is ground too; a bridge or a roof is not


class GroundSurface:
    def __init__(self, instances: Sequence[Instance], xy_bounds: np.ndarray, default_height: float) -> None:
        """`xy_bounds` has shape (instances, 2, 2). `default_height` is returned where the scene has no ground."""
        self._instances, self._xy_bounds, self._default_height = instances, xy_bounds, default_height
        self._find_triangles_cached = cache(self._find_upward_triangles)

    def compute_height(self, xy: np.ndarray) -> np.ndarray:
        """Return the height of the surfaces with a ground label at `xy`, falling back to unlabelled surfaces."""
        points = xy.reshape(-1, 2)
        heights = np.full(len(points), np.nan)
        for labels in (_GROUND_LABELS, (Label.UNLABELED,)):
            if len(pending_points := points[missing := np.isnan(heights)]):
                nearby_triangles = (
                    self._find_triangles_cached(instance_index, labels)
                    for instance_index in np.flatnonzero(_overlaps_points(self._xy_bounds, pending_points)).tolist()
                )
                triangles = [
                    np.empty((0, 3, 3)),
                    *(corners[_overlaps_points(xy_bounds, pending_points)] for corners, xy_bounds in nearby_triangles),
                ]
                heights[missing] = _compute_lowest_level(np.concatenate(triangles), pending_points)
        return np.nan_to_num(heights, nan=self._default_height).reshape(xy.shape[:-1])

    def _find_upward_triangles(self, instance_index: int, labels: tuple[Label, ...]) -> tuple[np.ndarray, np.ndarray]:
        """Return the (triangles, 3, 3) world-space vertices of upward-facing triangles, and their xy bounds."""
        mesh, world_from_mesh = self._instances[instance_index].mesh, self._instances[instance_index].world_from_mesh
        triangles = mesh.triangles[np.isin(mesh.labels, labels)]
        triangles = triangles[mesh.normals[triangles[:, 0]] @ normalize(world_from_mesh[2, :3]) > 0.5]
        corners = transform_points(world_from_mesh, mesh.positions[triangles.T])
        return corners.swapaxes(0, 1), np.stack([corners.min(axis=0), corners.max(axis=0)], axis=1)[..., :2]


def _overlaps_points(xy_bounds: np.ndarray, points: np.ndarray) -> np.ndarray:
    return ((xy_bounds[:, 0] <= points.max(axis=0)) & (xy_bounds[:, 1] >= points.min(axis=0))).all(axis=1)


def _compute_lowest_level(triangles: np.ndarray, points: np.ndarray) -> np.ndarray:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    triangles, normals = triangles[has_area := np.abs(normals[:, 2]) > 1e-9], normals[has_area]
    triangle_index, point_index = shapely.STRtree(shapely.points(points)).query(
        shapely.polygons(triangles[..., :2]), "intersects"
    )
    corner, normal = triangles[triangle_index, 0], normals[triangle_index]
    z = corner[:, 2] - ((points[point_index] - corner[:, :2]) * normal[:, :2]).sum(axis=1) / normal[:, 2]
    lowest, heights = np.full((2, len(points)), np.nan)
    np.fmin.at(lowest, point_index, z)
    np.fmax.at(heights, point_index, np.where(z <= lowest[point_index] + _MAX_STEP_M, z, np.nan))
    return heights
