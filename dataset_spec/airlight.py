"""Direction-dependent airlight. It is defined in world coordinates, so it does not rotate with the camera."""

import cv2
import numpy as np

from dataset_spec.conditions import WeatherSpec
from dataset_spec.optics import compute_ray_slopes, henyey_greenstein

_GRID_NODES = 9000
_CLOUD_STREAM, _CLOUD_WAVES = 0xC10D, 48
_CLOUD_RADIANS_PER_S = 0.04
# At a `sun_glow` of 1: the irradiance that the fog scatters, and the fraction of uniform airlight that it replaces.
_SCATTERED_SUN, _REPLACED_AIRLIGHT = 1.6, 0.3
# Irradiance is clamped to this, as a camera facing a brighter sun would expose for the glow.
_MAX_SUN_IRRADIANCE = 1.5
# Most of the glow is multiple scattering, which widens the phase function.
_SINGLE_SCATTERING_FRACTION, _MULTIPLE_SCATTERING_ORDER = 0.15, 4


def compute_airlight_map(
    settings: WeatherSpec,
    base_airlight: np.ndarray,
    intrinsics: np.ndarray,
    width: int,
    height: int,
    *,
    world_from_camera: np.ndarray,
    sun_direction: np.ndarray,
    sun_irradiance: np.ndarray,
    seed: int,
    time_s: float,
) -> np.ndarray:
    """float32 (H, W, 3). It is smooth, so it is evaluated on a coarse grid and upsampled."""
    step = max((width * height / _GRID_NODES) ** 0.5, 1)
    slope_x, slope_y = (
        cv2.resize(slopes[None], (max(round(len(slopes) / step), 1), 1))[0]
        for slopes in compute_ray_slopes(intrinsics, width, height)
    )
    rays = np.stack(np.broadcast_arrays(slope_x, slope_y[:, None], 1.0), axis=-1) @ world_from_camera[:3, :3].T
    rays = (rays / np.linalg.norm(rays, axis=-1, keepdims=True)).astype(np.float32)

    cosine, asymmetry = rays @ sun_direction, settings.asymmetry
    phase = _SINGLE_SCATTERING_FRACTION * henyey_greenstein(cosine, asymmetry)
    phase += (1 - _SINGLE_SCATTERING_FRACTION) * henyey_greenstein(cosine, asymmetry**_MULTIPLE_SCATTERING_ORDER)
    sun = settings.sun_glow * sun_irradiance / max(sun_irradiance.max(), _MAX_SUN_IRRADIANCE)
    radiance = base_airlight * (1 - _REPLACED_AIRLIGHT * sun.max())
    radiance = radiance + phase[..., None] * (_SCATTERED_SUN * sun * settings.tint)
    if settings.airlight_variation:
        clouds = _sample_cloud_noise(rays, seed, time_s)
        radiance *= 1 + 0.5 * settings.airlight_variation * np.tanh(0.7 * clouds[..., None] - 0.3)
    return cv2.resize(radiance.astype(np.float32), (width, height))


def _sample_cloud_noise(directions: np.ndarray, seed: int, time_s: float) -> np.ndarray:
    """Noise of unit variance over the sphere, flattened into layers, that changes over tens of seconds."""
    rng = np.random.default_rng([seed, _CLOUD_STREAM])
    axes, frequencies = rng.normal(size=(_CLOUD_WAVES, 3)), np.geomspace(2.5, 30, _CLOUD_WAVES)
    waves = axes / np.linalg.norm(axes, axis=1, keepdims=True) * frequencies[:, None] * (1, 1, 2)
    phases = rng.uniform(0, 2 * np.pi, _CLOUD_WAVES) + rng.normal(size=_CLOUD_WAVES) * _CLOUD_RADIANS_PER_S * time_s
    amplitudes = 2**0.5 / frequencies / np.linalg.norm(1 / frequencies)
    return np.sin(directions @ waves.T.astype(np.float32) + phases.astype(np.float32)) @ amplitudes.astype(np.float32)
