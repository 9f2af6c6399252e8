"""Vectorized operations on flat faces: expansion of boxes to quads, and texture coordinates in metres."""

import numpy as np

_BOX_CORNERS = np.array(
    [
        [(0, 1, 0), (0, 0, 0), (0, 0, 1), (0, 1, 1)],
        [(1, 0, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)],
        [(0, 0, 0), (1, 0, 0), (1, 0, 1), (0, 0, 1)],
        [(1, 1, 0), (0, 1, 0), (0, 1, 1), (1, 1, 1)],
        [(0, 1, 0), (1, 1, 0), (1, 0, 0), (0, 0, 0)],
        [(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)],
    ]
)


def expand_boxes_to_quads(boxes: bytearray) -> np.ndarray:
    """Convert `MeshBuilder`'s packed box rows (13 floats) to quad rows (23 floats)."""
    rows = np.frombuffer(boxes, np.float32).reshape(-1, 13)
    box_indices, face_indices = np.nonzero(rows[:, 6, None].astype(int) >> np.arange(6) & 1)
    quads = np.empty((len(box_indices), 23), np.float32)
    quads[:, :12] = rows[box_indices[:, None], (_BOX_CORNERS + np.array([0, 2, 4])).reshape(6, 12)[face_indices]]
    quads[:, 12:17] = (np.nan, np.nan, np.nan, np.nan, 1.0)  # metric UVs, and a top_shade of 1
    quads[:, 17:] = rows[box_indices, 7:]
    return quads


def compute_metric_uvs(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Project onto each face's plane, with u horizontal and v downhill. Horizontal faces use the x and y axes."""
    nx, ny, nz = normals[..., 0], normals[..., 1], normals[..., 2]
    slope = np.hypot(nx, ny)
    is_horizontal = slope < 0.02
    tx, ty = np.where(is_horizontal, 1, -ny / (slope + 1e-12)), np.where(is_horizontal, 0, nx / (slope + 1e-12))
    x, y, z = points[..., 0], points[..., 1], points[..., 2]
    return np.stack([x * tx + y * ty, nz * (x * ty - y * tx) - z * slope], axis=-1)
