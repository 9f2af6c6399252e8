"""Haze-lines: pixels of one true colour lie on a line through the airlight, and its far end is free of haze."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from pycontrol.dehaze.colour import compute_luma
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, normalise_by_airlight, recover_radiance
from pycontrol.dehaze.smoothing import compute_edge_weights, solve_weighted_least_squares

_LINE_COUNT = 1000
# Cells along a side of the table of directions. One spans about a ninth of the angle between two lines.
_TABLE_SIZE = 256


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    offset = image - airlight[:, None, None]
    radius = np.sqrt(np.einsum("cyx,cyx->yx", offset, offset))
    line_indices = find_nearest_line(offset)
    max_radius, confidence = _compute_line_statistics(line_indices.ravel(), radius.ravel())
    initial_transmission = np.maximum(
        (radius / max_radius[line_indices]).clip(0.1, 1), 1 - normalise_by_airlight(image, airlight).min(axis=0)
    )
    weight = confidence[line_indices]
    # The top row is usually sky, which lies on no line. Its column's lowest transmission anchors it.
    low_confidence = weight[0] < 0.6
    weight[0, low_confidence], initial_transmission[0, low_confidence] = (
        0.8,
        initial_transmission.min(axis=0)[low_confidence],
    )
    transmission = solve_weighted_least_squares(
        initial_transmission, weight, compute_edge_weights(compute_luma(image), strength=0.1, epsilon=1e-5)
    )
    return recover_radiance(image, airlight, transmission.clip(0.1, 1))


def remove_haze_for_display(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    """Retain 6% of the airlight and stretch the contrast, as in the authors' figures."""
    result = remove_haze(image, airlight)
    assert result.airlight is not None
    clear = (result.image + 0.06 * result.airlight[:, None, None]).clip(0, 1)
    clear = (clear - clear.min()) / max(np.ptp(clear), 1e-6)
    low, high = np.quantile(clear, np.array([0.005, 0.995], np.float32), axis=(1, 2), keepdims=True)
    high = np.maximum(high, 0.2)
    low, high = 0.2 * low + 0.8 * np.minimum(low, low.mean()), 0.2 * high + 0.8 * np.maximum(high, high.mean())
    return replace(result, image=(clear - low) / np.maximum(high - low, 1e-6))


def compute_line_directions() -> np.ndarray:
    """(lines, 3): unit vectors spread evenly along a Fibonacci spiral."""
    index = np.arange(_LINE_COUNT)
    z, angle = 1 - (2 * index + 1) / _LINE_COUNT, np.pi * (3 - 5**0.5) * index
    return np.column_stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z])


def find_nearest_line(offset: np.ndarray) -> np.ndarray:
    scale = (_TABLE_SIZE / 2 - 1e-3) / np.maximum(np.abs(offset).sum(axis=0), 1e-9)
    x, y = (offset[:2] * scale + _TABLE_SIZE / 2).astype(np.int32)
    return _build_line_table().take((x * _TABLE_SIZE + y) * 2 + (offset[2] > 0))


@cache
def _build_line_table() -> np.ndarray:
    """The nearest line to each point (x, y, ±z) of the octahedron |x| + |y| + |z| = 1."""
    centres = (np.arange(_TABLE_SIZE) + 0.5) * 2 / _TABLE_SIZE - 1
    x, y, sign = np.meshgrid(centres, centres, (-1, 1), indexing="ij")
    height = 1 - np.abs(x) - np.abs(y)
    on_octahedron = height > -4 / _TABLE_SIZE
    points = np.column_stack([x[on_octahedron], y[on_octahedron], (sign * height.clip(0, None))[on_octahedron]])
    table = np.zeros(x.shape, np.intp)
    table[on_octahedron] = KDTree(compute_line_directions()).query(
        points / np.linalg.norm(points, axis=1, keepdims=True)
    )[1]
    return table


def _compute_line_statistics(line_indices: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each line's maximum radius, and a confidence that grows with its pixel count and the spread of its radii."""
    max_radius = np.full(_LINE_COUNT, 1e-6, np.float32)
    np.maximum.at(max_radius, line_indices, radius)
    radius_f64 = radius.astype(float)
    count, total, squares = (
        np.bincount(line_indices, weights, _LINE_COUNT) for weights in (None, radius_f64, radius_f64**2)
    )
    radius_std = np.sqrt((squares - total**2 / np.maximum(count, 1)).clip(0, None) / np.maximum(count - 1, 1))
    confidence = np.minimum(count / 50, 1) * (3 * (radius_std / max(radius_std.max(), 1e-6) - 0.1)).clip(0.003, 1)
    return max_radius, (confidence / confidence.max()).astype(np.float32)
