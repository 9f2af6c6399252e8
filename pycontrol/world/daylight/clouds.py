"""Cloud layers seen from the ground."""

import cv2
import numpy as np

from pycontrol.world.modelling.texturing import generate_noise, smoothstep

_SLICE_COUNT = 24


def _compute_shell_distance(directions: np.ndarray, height_km: float) -> np.ndarray:
    """Distance in km to the shell at `height_km`. An exaggerated Earth curvature makes it finite at the horizon."""
    sin_elevation = directions[..., 2]
    return np.float32(2 * height_km) / (
        sin_elevation + np.sqrt(sin_elevation * sin_elevation + np.float32(2 * height_km / 1500))
    )


def _sample_wrapped(field: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    size = len(field)
    x, y = (axis - size * np.floor(axis * np.float32(1 / size)) for axis in (x, y))
    return cv2.remap(field, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def generate_stratus_noise(rng: np.random.Generator, directions: np.ndarray, stretch: float) -> np.ndarray:
    """Low-frequency noise for a stratus layer, with unit deviation, faded out near the horizon to avoid aliasing."""
    size, tile_km = 1024, 24.0
    texel_scale = _compute_shell_distance(directions + np.array([0, 0, 0.1], np.float32), 2.0) * np.float32(
        size / tile_km
    )
    field = _sample_wrapped(
        generate_noise(rng, size, 300, 1.75, stretch),
        directions[..., 0] * texel_scale,
        directions[..., 1] * texel_scale,
    )
    return field * smoothstep(-0.02, 0.16, directions[..., 2])


def render_cirrus(rng: np.random.Generator, directions: np.ndarray) -> np.ndarray:
    """The density of cirrus in 0..1: patches of fibres that the wind has drawn out along a random heading."""
    size, tile_km, heading = 512, 90.0, rng.uniform(0, np.pi)
    distance = _compute_shell_distance(directions + np.array([0, 0, 0.06], np.float32), 9.0) * (size / tile_km)
    cosine, sine = np.float32(np.cos(heading)), np.float32(np.sin(heading))
    x = (directions[..., 0] * cosine - directions[..., 1] * sine) * distance
    y = (directions[..., 0] * sine + directions[..., 1] * cosine) * distance
    patches = _sample_wrapped(generate_noise(rng, size, 160, 2.6), x, y)
    fibres = _sample_wrapped(generate_noise(rng, size, 40, 1.4, 7.0), x + 9 * patches, y)
    return smoothstep(-0.5, 2.2, 0.8 * patches + 0.6 * fibres) * smoothstep(0.0, 0.15, directions[..., 2])


def render_cumulus(
    rng: np.random.Generator, directions: np.ndarray, to_sun: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Render flat-based cumulus clouds. Returns their opacity and sunlit fraction, both in 0..1.

    Horizontal slices are composited from the top down, which is both the direction of the light and back to front.
    """
    base_km, thickness_km, tile_km, size = 1.1, 0.75, 13.0, 512
    base_density = generate_noise(rng, size, 120, 2.45) - threshold
    billow_layers = [0.34 * np.abs(generate_noise(rng, size, 30, 1.45)) for _ in range(_SLICE_COUNT // 4 + 2)]
    light_step_px = to_sun[1::-1] / max(to_sun[2], 0.25) * thickness_km / _SLICE_COUNT * size / tile_km
    # Jitter the sampling height of each texel, which turns banding between slices into faint noise.
    jitter = rng.random(directions.shape[:2], np.float32)
    texel_scale = _compute_shell_distance(directions, base_km) / np.float32(base_km * tile_km / size)
    x, y = directions[..., 0] * texel_scale, directions[..., 1] * texel_scale
    transmittance = np.ones((size, size), np.float32)
    composite: np.ndarray = np.zeros((*jitter.shape, 2), np.float32)
    for index in reversed(range(_SLICE_COUNT)):
        height_fraction, (layer, blend) = index / (_SLICE_COUNT - 1), divmod(index, 4)
        billow = cv2.addWeighted(billow_layers[layer], 1 - blend / 4, billow_layers[layer + 1], blend / 4, 0)
        density = np.clip(
            1.5 * (base_density + billow - (0.3 + 1.7 * height_fraction**1.5 + 0.3 * (index == 0))), 0, 0.85
        )
        shift = np.round(light_step_px * (index + 1)) - np.round(light_step_px * index)
        transmittance = np.roll(transmittance, -shift.astype(int), axis=(0, 1))
        illumination = 0.6 * transmittance + 0.4 * cv2.blur(transmittance, (9, 9))
        transmittance = illumination * (1 - 0.17 * density)
        height = (jitter + index) * np.float32(thickness_km / _SLICE_COUNT) + np.float32(base_km)
        slice_sample = _sample_wrapped(cv2.merge([density, density * illumination]), x * height, y * height)
        composite = cv2.add(slice_sample, cv2.multiply(composite, cv2.merge([1 - slice_sample[..., 0]] * 2)))
    # Warp the image with noise, to add detail above the resolution of the slices.
    row, column = np.indices(jitter.shape, np.float32)
    dx, dy = (generate_noise(rng, len(jitter), 22, 1.5) * (0.4 + 3 * directions[..., 2]) for _ in "xy")
    opacity, light = cv2.split(
        cv2.remap(cv2.GaussianBlur(composite, (0, 0), 0.7), column + dx, row + dy, cv2.INTER_LINEAR)
    )
    return smoothstep(0.03, 0.9, opacity), light / np.maximum(opacity, 1e-4)
