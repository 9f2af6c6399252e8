"""Polylines, as (N, 2) arrays."""

import numpy as np
from numpy.typing import ArrayLike


def compute_arc_lengths(line: np.ndarray) -> np.ndarray:
    """The cumulative distance from the first point to each point, along the first axis."""
    steps = np.linalg.norm(np.diff(line, axis=0, prepend=line[:1]), axis=-1)
    return np.cumsum(steps, axis=0, dtype=float)


def interpolate_polyline(line: np.ndarray, distances: ArrayLike) -> np.ndarray:
    arc_lengths = compute_arc_lengths(line)
    return np.stack([np.interp(np.asarray(distances), arc_lengths, axis) for axis in line.T], axis=-1)


def resample_polyline(line: np.ndarray, step_m: float) -> np.ndarray:
    """Evenly spaced points, about `step_m` apart, from one end to the other."""
    length = compute_arc_lengths(line)[-1]
    return interpolate_polyline(line, np.linspace(0, length, max(round(length / step_m), 1) + 1))


def compute_max_turn_angle(line: np.ndarray, window_m: int) -> float:
    """The maximum change of heading, in radians, within any `window_m` metres of the line."""
    dx, dy = np.diff(resample_polyline(line, 1.0), axis=0).T
    headings = np.pad(np.unwrap(np.arctan2(dy, dx)), window_m, "edge")
    return float(np.abs(headings[window_m:] - headings[:-window_m]).max())
