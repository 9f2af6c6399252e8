"""Rigid transforms as 4x4 matrices."""

import math

import numpy as np
from numpy.typing import ArrayLike

GLTF_FROM_WORLD = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def create_transform(
    x: float = 0.0, y: float = 0.0, z: float = 0.0, heading: float = 0.0, scale: float = 1.0
) -> np.ndarray:
    """Scale by `scale`, rotate anticlockwise about +z by `heading`, then translate to (`x`, `y`, `z`)."""
    cos, sin = scale * math.cos(heading), scale * math.sin(heading)
    return np.array([[cos, -sin, 0.0, x], [sin, cos, 0.0, y], [0.0, 0.0, scale, z], [0.0, 0.0, 0.0, 1.0]])


def look_at(position: ArrayLike, target: ArrayLike) -> np.ndarray:
    """`world_from_camera` for a camera with a level horizon. Looking straight up or down, its right is east."""
    forward = normalize(np.subtract(target, position, dtype=float))
    right = normalize(np.cross(forward, (0.0, 0.0, 1.0))) if abs(forward[2]) < 1 - 1e-12 else np.array([1.0, 0.0, 0.0])
    world_from_camera = np.eye(4)
    world_from_camera[:3] = np.column_stack([right, np.cross(forward, right), forward, np.asarray(position)])
    return world_from_camera


def transform_points(transform: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ transform[:3, :3].T + transform[:3, 3]


def normalize(vectors: np.ndarray) -> np.ndarray:
    """Normalise along the last axis. A zero vector stays zero."""
    return vectors / np.sqrt(np.maximum(np.einsum("...i,...i->...", vectors, vectors), 1e-30))[..., None]
