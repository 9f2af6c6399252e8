"""Linear blend skinning, shared by the engines, the labels and the exporter so that all use the same surface."""

from typing import Any

import numpy as np

from pycontrol.jit import inline, kernel
from pycontrol.jit.vec import Vec, dot, load_vec, splat, vec
from pycontrol.scene.model import Mesh


def skin_mesh(mesh: Mesh, bones: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return positions and normals in the mesh's frame. If `bones` is None, return the rest pose."""
    if bones is None:
        return mesh.positions, mesh.normals
    assert mesh.skin is not None
    positions, normals = np.empty_like(mesh.positions), np.empty_like(mesh.normals)
    influences = mesh.skin.joints.ravel(), mesh.skin.weights.ravel(), mesh.skin.joints.shape[1]
    matrices = np.ascontiguousarray(bones, np.float32)
    _blend_vertices(mesh.positions, mesh.normals, *influences, matrices, positions, normals)
    return positions, normals


@inline
def blend_vertex(
    position: Vec, normal: Vec, joints: Any, weights: Any, start: int, end: int, bones: Any
) -> tuple[Vec, Vec]:
    """Apply the influences from `start` to `end`. The last lanes are preserved, and `normal` is not renormalised."""
    x = y = z = splat(0)
    for influence in range(start, end):
        # Most vertices have only one or two non-zero weights.
        weight = weights[influence]
        if weight != 0:
            first_row = 4 * joints[influence]
            x += load_vec(bones, first_row) * weight
            y += load_vec(bones, first_row + 1) * weight
            z += load_vec(bones, first_row + 2) * weight
    posed_position = vec(dot(x, position) + x.w, dot(y, position) + y.w, dot(z, position) + z.w, position.w)
    return posed_position, vec(dot(x, normal), dot(y, normal), dot(z, normal), normal.w)


@kernel
def _blend_vertices(
    rest_positions: np.ndarray,
    rest_normals: np.ndarray,
    joints: np.ndarray,
    weights: np.ndarray,
    influence_count: int,
    bones: np.ndarray,
    positions: np.ndarray,
    normals: np.ndarray,
) -> None:
    for index in range(len(positions)):
        position = vec(rest_positions[index, 0], rest_positions[index, 1], rest_positions[index, 2], 0)
        normal = vec(rest_normals[index, 0], rest_normals[index, 1], rest_normals[index, 2], 0)
        start = index * influence_count
        position, normal = blend_vertex(position, normal, joints, weights, start, start + influence_count, bones)
        positions[index, 0], positions[index, 1], positions[index, 2] = position.x, position.y, position.z
        normals[index, 0], normals[index, 1], normals[index, 2] = normal.x, normal.y, normal.z
