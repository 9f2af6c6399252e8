"""The windscreen: tint, veiling glare, dirt and the dashboard's reflection. All are far out of focus."""

import cv2
import numpy as np

# Iron oxide absorbs red light. The values are optical depths at full strength, less that of green.
_TINT_OPTICAL_DEPTH = np.array([0.22, 0.0, 0.07], np.float32)
# At full strength: fractions of the scene's mean radiance, and the greatest opacity of dirt.
_VEILING_GLARE, _DASHBOARD_REFLECTION, _DIRT_OPACITY = 0.05, 0.16, 0.3


def compute_glass_layers(
    thumbnail: np.ndarray, strength: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The transmittance of the glass and the radiance that it adds, each with the shape of `thumbnail`."""
    shape = thumbnail.shape[:2]
    tint, glare, dirt, reflection = (strength * rng.uniform(0.2, 1.0, 4)).tolist()
    smears = _generate_smooth_noise(rng, shape, 4, 6)
    spots = _generate_smooth_noise(rng, shape, 14, 24)
    opacity = (dirt * _DIRT_OPACITY * np.clip(0.25 * smears + np.maximum(spots - 1.3, 0), 0, 1))[..., None]
    # The sun is limited so that it lights the dirt near it without veiling the whole image.
    limited = np.minimum(thumbnail, np.float32(30))
    mean_radiance = limited.mean(axis=(0, 1))
    forward_scatter = cv2.blur(cv2.blur(limited, (15, 15)), (15, 15))
    veil = glare * _VEILING_GLARE * (mean_radiance + forward_scatter) / 2
    dashboard = reflection * _DASHBOARD_REFLECTION * _generate_dashboard_pattern(rng, shape)[..., None] * mean_radiance
    transmittance = np.exp(-tint * _TINT_OPTICAL_DEPTH) * (1 - opacity)
    return transmittance, veil + dashboard + 0.7 * opacity * forward_scatter


def _generate_dashboard_pattern(rng: np.random.Generator, shape: tuple[int, ...]) -> np.ndarray:
    """Values in 0..1: a panel below a curved edge, crossed by a row of demister vents."""
    y = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    x = np.linspace(-1, 1, shape[1], dtype=np.float32) - rng.uniform(-0.5, 0.5)
    below_edge = y - rng.uniform(0.35, 0.75) - rng.uniform(-0.12, 0.12) * x * x - rng.uniform(-0.08, 0.08) * x
    vent_row = np.exp(-(((below_edge - rng.uniform(0.08, 0.2)) / 0.04) ** 2))
    vents = vent_row * (0.6 + 0.4 * np.sin(x * rng.uniform(12, 35)))
    shading = np.clip(0.6 + 0.3 * _generate_smooth_noise(rng, shape, 4, 5), 0, 1)
    return np.clip(below_edge / 0.05, 0, 1) * shading * (1 - 0.85 * vents)


def _generate_smooth_noise(
    rng: np.random.Generator, shape: tuple[int, ...], row_count: int, column_count: int
) -> np.ndarray:
    lattice = rng.standard_normal((row_count, column_count), np.float32)
    return cv2.resize(lattice, shape[::-1], interpolation=cv2.INTER_CUBIC)
