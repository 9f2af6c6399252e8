"""Unobstructed prop positions on the verges, outside walking and driving lanes."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np
import shapely

from pycontrol.scene.model import Instance, Mesh
from pycontrol.scene.transforms import transform_points
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import compute_arc_lengths, interpolate_polyline

_MIN_OBSTACLE_HEIGHT_M, HEADROOM_M = 0.3, 2.3  # geometry between these heights is an obstacle
_CANDIDATE_STEP_M, _CELL_M, _CLEARANCE_M = 1.0, 0.25, 0.1
_END_GAP_M, _SPACING_M = 4.0, 3.0
_MAX_OBSTACLE_LENGTH_M = 12.0


class VergeAllocator:
    def __init__(self, network: StreetNetwork, instances: Sequence[Instance]) -> None:
        self._network, self._instances = network, instances
        self._occupied = np.empty((0, 3))  # x, y and exclusion radius

    def find_candidates(self, depth: float, width: float) -> np.ndarray:
        """Return rows of (x, y, heading towards the road) wherever a verge is wide enough for `depth`."""
        rows = [np.empty((0, 3))]
        for street in self._network.streets:
            for lane in street.lanes:
                if lane.use == "verge" and depth <= lane.width + _CLEARANCE_M and not street.outskirts:
                    margin = _END_GAP_M + width
                    distances = np.arange(margin, compute_arc_lengths(lane.centre)[-1] - margin, _CANDIDATE_STEP_M)
                    centres, next_centres = (
                        interpolate_polyline(lane.centre, distances),
                        interpolate_polyline(lane.centre, distances + 0.5),
                    )
                    normals, road = (
                        (next_centres - centres)[:, ::-1] * (1, -1),
                        interpolate_polyline(street.lanes[-1].centre, distances),
                    )
                    normals *= np.sign((normals * (road - centres)).sum(axis=1))[:, None]
                    rows.append(np.column_stack([centres, np.arctan2(normals[:, 1], normals[:, 0])]))
        return np.concatenate(rows)

    def allocate_poses(self, candidates: np.ndarray, depth: float, width: float, count: int) -> np.ndarray:
        """Reserve and return up to `count` of the first unobstructed `candidates`."""
        cos, sin = np.abs([np.cos(candidates[:, 2]), np.sin(candidates[:, 2])])
        half_extents = np.column_stack([cos * depth + sin * width, sin * depth + cos * width]) / 2 + _CLEARANCE_M
        blocked = self._obstacles.query(
            shapely.box(*np.hstack([candidates[:, :2] - half_extents, candidates[:, :2] + half_extents]).T)
        )[0]
        selected = []
        for candidate in np.delete(candidates, blocked, axis=0):
            if (np.linalg.norm(self._occupied[:, :2] - candidate[:2], axis=1) > self._occupied[:, 2] + width / 2).all():
                self._occupied = np.vstack([self._occupied, (*candidate[:2], width / 2 + _SPACING_M)])
                selected.append(candidate)
                if len(selected) == count:
                    break
        return np.reshape(selected, (-1, 3))

    @cached_property
    def _obstacles(self) -> shapely.STRtree:
        """A spatial index of the xy bounds of all obstacle triangles, snapped to a coarse grid."""
        get_obstacle_triangles, boxes = cache(select_obstacle_triangles), []
        for instance in self._instances:
            corners = (
                transform_points(instance.world_from_mesh, get_obstacle_triangles(instance.mesh))[..., :2] / _CELL_M
            )
            boxes.append(np.hstack([np.floor(corners.min(axis=0)), np.ceil(corners.max(axis=0))]))
        cells = np.concatenate(boxes).astype(np.int64)
        sizes = cells[:, 2:] - cells[:, :2]
        # Longer triangles belong to walls or terrain, and their bounds would cover the adjacent street.
        is_small = sizes.max(axis=1) * _CELL_M < _MAX_OBSTACLE_LENGTH_M
        keys = cells[is_small, :2] @ (2**16, 2**40) + sizes[is_small] @ (1, 2**8)
        return shapely.STRtree(shapely.box(*cells[is_small][np.unique(keys, return_index=True)[1]].T * _CELL_M))


def select_obstacle_triangles(mesh: Mesh) -> np.ndarray:
    z = mesh.positions[:, 2][mesh.triangles.T]
    return mesh.positions[mesh.triangles[(z.max(axis=0) > _MIN_OBSTACLE_HEIGHT_M) & (z.min(axis=0) < HEADROOM_M)].T]
