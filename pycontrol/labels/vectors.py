"""Three-vectors as float64 tuples, for the label kernels. World coordinates are too large for float32 at 0.02 px."""

from typing import Any

import numpy as np

from pycontrol.jit import inline

Vector = tuple[Any, Any, Any]


@inline
def load_row(rows: np.ndarray, index: Any) -> Vector:
    return np.float64(rows[index, 0]), np.float64(rows[index, 1]), np.float64(rows[index, 2])


@inline
def load_triangle(positions: np.ndarray, triangles: np.ndarray, triangle: Any) -> tuple[Vector, Vector, Vector]:
    a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
    return load_row(positions, a), load_row(positions, b), load_row(positions, c)


@inline
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def add_scaled(a: Vector, b: Vector, scale: Any) -> Vector:
    return a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale


@inline
def dot(a: Vector, b: Vector) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def transform_point(matrix: np.ndarray, point: Vector, weight: Any) -> Vector:
    """Apply the top three rows to a homogeneous point. A weight of zero makes it a direction."""
    return (
        dot(load_row(matrix, 0), point) + matrix[0, 3] * weight,
        dot(load_row(matrix, 1), point) + matrix[1, 3] * weight,
        dot(load_row(matrix, 2), point) + matrix[2, 3] * weight,
    )
