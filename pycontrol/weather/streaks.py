"""Draw the near drops and flakes. Each covers its true area, spread over its path and its blur."""

from typing import Any, NamedTuple

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from dataset_spec.optics import compute_ray_slopes
from dataset_spec.srgb import linear_from_srgb
from pycontrol.jit import inline, kernel
from pycontrol.weather.lamps import Lamps
from pycontrol.weather.particles import (
    SizeDistribution,
    compute_rain_distribution,
    compute_snow_distribution,
    find_particles_in_view,
)
from pycontrol.weather.stored_view import StoredView

# The lens is focused far away, so that everything near is blurred by the width of its pupil.
_PUPIL_M = 0.003
# Particles fade in over these depths. Nearer ones would be behind the windscreen.
_FADE_START_M, _FADE_END_M = 0.3, 0.6
# Narrower particles count only as extinction, and so do the farthest ones beyond the maximum count.
_MIN_WIDTH_PX = 0.15
_MAX_PARTICLE_COUNT = 45_000
_MARGIN = 0.06  # of the image's larger side, for streaks that reach in from outside


class _Appearance(NamedTuple):
    brightness: float  # relative to the ambient light
    backscatter_fraction: float  # of lamplight, scattered back towards the lamp
    flicker: float  # amplitude of the brightness modulation along a streak, from the drop's oscillation
    blob_count: int


_DROP, _FLAKE = _Appearance(1.0, 0.1, 0.5, 1), _Appearance(1.12, 0.65, 0.0, 4)


def draw_precipitation(
    radiance: np.ndarray,
    particle_transmittance: np.ndarray,
    view: StoredView,
    medium: ParticipatingMedium,
    lamps: Lamps,
) -> None:
    """Draw in place. `particle_transmittance` is the fraction of each pixel that no particle has covered yet."""
    settings = medium.settings
    if settings.rain_mm_h:
        _draw_particles(
            compute_rain_distribution(settings.rain_mm_h),
            _DROP,
            settings.streak_gain,
            radiance,
            particle_transmittance,
            view,
            medium,
            lamps,
        )
    if settings.snow_mm_h:
        _draw_particles(
            compute_snow_distribution(settings.snow_mm_h),
            _FLAKE,
            1.0,
            radiance,
            particle_transmittance,
            view,
            medium,
            lamps,
        )


def _draw_particles(
    distribution: SizeDistribution,
    appearance: _Appearance,
    gain: float,
    radiance: np.ndarray,
    particle_transmittance: np.ndarray,
    view: StoredView,
    medium: ParticipatingMedium,
    lamps: Lamps,
) -> None:
    (height, width), situation = view.depth.shape, medium.view_context
    focal, centre = view.intrinsics[[0, 1], [0, 1]], view.intrinsics[:2, 2]
    window = np.array([slopes[[0, -1]] for slopes in compute_ray_slopes(view.intrinsics, width, height)])
    window += np.outer((1 + _MARGIN * max(width, height)) / focal, (-1, 1))
    count_at_unit_depth = (distribution.per_m3 * distribution.diameter_m**3).sum() * np.ptp(window, axis=1).prod() / 3
    max_depth_in_diameters = min(
        focal[0] / _MIN_WIDTH_PX, (_MAX_PARTICLE_COUNT / max(count_at_unit_depth, 1e-30)) ** (1 / 3)
    )
    particles = find_particles_in_view(distribution, medium, window, distribution.diameter_m * max_depth_in_diameters)

    depth = particles.position[:, 2]
    fade = np.clip((depth - _FADE_START_M) / (_FADE_END_M - _FADE_START_M), 0, 1)
    fade *= np.clip(4 - 4 * depth / (particles.diameter_m * np.float32(max_depth_in_diameters)), 0, 1)
    # The fog in front of a particle hides it as it would a surface.
    opacity = fade * np.float32(gain) * np.exp(depth * np.float32(-medium.extinction))
    colour = lamps.compute_particle_radiance(
        particles.position, appearance.backscatter_fraction
    ) + appearance.brightness * _estimate_ambient_light(view, medium)
    camera_motion = np.array([situation.velocity, situation.angular_velocity]) @ situation.world_from_camera[:3, :3]
    camera_parameters = np.array([*focal, *centre, medium.settings.exposure_s / 2, appearance.flicker], np.float32)
    _rasterise_particles(
        *particles,
        opacity,
        colour,
        camera_motion.astype(np.float32),
        camera_parameters,
        appearance.blob_count,
        view.depth,
        radiance,
        particle_transmittance,
    )


def _estimate_ambient_light(view: StoredView, medium: ParticipatingMedium) -> np.ndarray:
    """The mean ambient light. At night the lit street adds to the airlight; the image mean approximates it."""
    if not len(view.lights):
        return medium.airlight
    return medium.airlight + linear_from_srgb(view.rgb[::8, ::8]).mean(axis=(0, 1))


@kernel
def _rasterise_particles(
    position: np.ndarray,
    velocity: np.ndarray,
    diameter: np.ndarray,
    random_value: np.ndarray,
    opacity: np.ndarray,
    colour: np.ndarray,
    camera_motion: np.ndarray,
    camera_parameters: np.ndarray,
    blob_count: int,
    depth: np.ndarray,
    radiance: np.ndarray,
    particle_transmittance: np.ndarray,
) -> None:
    fx, fy, cx, cy, half_exposure_s, flicker = camera_parameters
    (vx, vy, vz), (wx, wy, wz) = camera_motion[0], camera_motion[1]
    for index in range(len(position)):
        if opacity[index] <= 0:
            continue
        x, y, z = position[index]
        dx = (velocity[index, 0] - vx - (wy * z - wz * y)) * half_exposure_s
        dy = (velocity[index, 1] - vy - (wz * x - wx * z)) * half_exposure_s
        dz = (velocity[index, 2] - vz - (wx * y - wy * x)) * half_exposure_s
        # The path is cut short where it would reach the lens.
        path_fraction = min(np.float32(1), np.float32(0.5) * z / max(abs(dz), np.float32(1e-9)))
        dx, dy, dz = dx * path_fraction, dy * path_fraction, dz * path_fraction
        u0, v0 = fx * (x - dx) / (z - dz) + cx, fy * (y - dy) / (z - dz) + cy
        u1, v1 = fx * (x + dx) / (z + dz) + cx, fy * (y + dy) / (z + dz) + cy
        size, blur = fx * diameter[index] / z, fx * np.float32(_PUPIL_M) / z
        # A flake that is large enough to have a shape is a clump of smaller ones.
        part_count = blob_count if size > 2.5 else 1
        part_size = size / np.sqrt(np.float32(part_count))
        radius = np.sqrt(np.float32(0.5) * (part_size * part_size + blur * blur) + np.float32(1.2))
        area = opacity[index] * path_fraction * np.float32(np.pi / 4) * part_size * part_size
        for part in range(part_count):
            du = dv = np.float32(0)
            if part_count > 1:
                spread = np.float32(0.75) * size
                du = spread * np.float32(random_value[index] * (37 + 54 * part) % 1 - 0.5)
                dv = spread * np.float32(random_value[index] * (59 + 86 * part) % 1 - 0.5)
            endpoints = u0 + du, v0 + dv, u1 + du, v1 + dv
            _rasterise_streak(
                endpoints,
                radius,
                area,
                flicker,
                random_value[index],
                z,
                colour[index],
                depth,
                radiance,
                particle_transmittance,
            )


@inline
def _rasterise_streak(
    endpoints: tuple,
    radius: Any,
    area: Any,
    flicker: Any,
    random_value: Any,
    z: Any,
    colour: np.ndarray,
    depth: np.ndarray,
    radiance: np.ndarray,
    particle_transmittance: np.ndarray,
) -> None:
    """A capsule whose opacity is (1 - (distance / radius)²)², scaled so that it adds up to `area`."""
    zero, one, (u0, v0, u1, v1) = np.float32(0), np.float32(1), endpoints
    du, dv = u1 - u0, v1 - v0
    squared_length = max(du * du + dv * dv, np.float32(1e-12))
    length, inverse, falloff = np.sqrt(squared_length), one / squared_length, one / (radius * radius)
    peak = area / (radius * (np.float32(16 / 15) * length + np.float32(np.pi / 3) * radius))
    flicker *= min(length * np.float32(1 / 24), one)
    waves = np.float32(1.5) + np.float32(2) * random_value
    slant = du / dv if abs(dv) > np.float32(1e-3) else np.float32(1e6)
    half_width = radius * np.sqrt(one + slant * slant)
    left, right = max(min(u0, u1) - radius, zero), min(max(u0, u1) + radius, np.float32(depth.shape[1] - 1))
    top, bottom = max(min(v0, v1) - radius, zero), min(max(v0, v1) + radius, np.float32(depth.shape[0] - 1))
    if bottom < zero or right < zero:
        return
    # Unsigned indices avoid a negative-index check at every access.
    for row in range(np.uint32(min(np.ceil(top), bottom + one)), np.uint32(bottom + one)):
        y = np.float32(row) - v0
        middle = u0 + y * slant
        first, last = np.ceil(max(middle - half_width, left)), max(min(middle + half_width, right) + one, zero)
        for column in range(np.uint32(min(first, last)), np.uint32(last)):
            x = np.float32(column) - u0
            along = min(max((x * du + y * dv) * inverse, zero), one)
            profile = one - ((x - along * du) ** 2 + (y - along * dv) ** 2) * falloff
            if profile > 0 and depth[row, column] > z:
                phase = along * waves + random_value * np.float32(16)
                wave = np.float32(4) * abs(phase - np.floor(phase) - np.float32(0.5)) - one
                alpha = min(peak * profile * profile * (one + flicker * wave), one)
                particle_transmittance[row, column] *= one - alpha
                for channel in range(3):
                    radiance[row, column, channel] += alpha * (colour[channel] - radiance[row, column, channel])
