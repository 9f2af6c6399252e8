"""Smooth curves through timed points."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline

Curve = Callable[[np.ndarray], np.ndarray]


def fit_spline(times: ArrayLike, points: ArrayLike) -> Curve:
    """A C1 cubic Hermite spline that is constant before its first point and after its last.

    A repeated point is an exact pause, and a one-dimensional spline never overshoots. A spline that starts at time 0
    is extrapolated linearly to negative times.
    """
    knots, values = np.asarray(times, float), np.asarray(points, float).reshape(np.size(times), -1)
    if len(knots) == 1:
        return lambda query_times: np.repeat(values, len(query_times), axis=0)
    spans = np.diff(knots)[:, None]
    slopes = np.diff(values, axis=0) / spans
    left_slopes, right_slopes = slopes[:-1], slopes[1:]
    inner_tangents = (spans[1:] * left_slopes + spans[:-1] * right_slopes) / (spans[1:] + spans[:-1])
    speeds = np.linalg.norm(slopes, axis=1)
    # Where the direction reverses, the speed must fall to zero.
    turn_cosine = (left_slopes * right_slopes).sum(1) / np.maximum(speeds[:-1] * speeds[1:], 1e-30)
    max_speed = 2 * np.minimum(speeds[:-1], speeds[1:]) * np.clip(1 + turn_cosine, 0, 1)
    inner_tangents *= np.minimum(1, max_speed / np.maximum(np.linalg.norm(inner_tangents, axis=1), 1e-30))[:, None]
    spline = CubicHermiteSpline(knots, values, np.vstack([slopes[0], inner_tangents, slopes[-1]]))
    initial_velocity = slopes[0] * (knots[0] == 0)
    return lambda query_times: (
        spline(np.clip(query_times, knots[0], knots[-1])) + np.minimum(query_times, 0)[:, None] * initial_velocity
    )
