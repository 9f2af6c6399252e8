"""The stereographic projection of `Daylight.sky`."""

import numpy as np


def compute_sky_directions(size: int) -> np.ndarray:
    """(size, size, 3): the unit direction of each texel. Texels outside the unit disk are clamped to the horizon."""
    y, x = (np.mgrid[:size, :size].astype(np.float32) + 0.5) * (2 / size) - 1
    clamp_divisor = np.maximum(np.hypot(x, y), 1)
    x, y = x / clamp_divisor, y / clamp_divisor
    scale = 2 / (1 + x * x + y * y)
    return np.dstack([x * scale, y * scale, np.maximum(scale - 1, 0)])
