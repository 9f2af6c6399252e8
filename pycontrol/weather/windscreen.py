"""Drops on the windscreen: small defocused lenses that show an inverted image of the scene."""

import cv2
import numpy as np

from dataset_spec.medium import ParticipatingMedium
from pycontrol.jit import kernel

_STREAM = 0x61A55
_GLASS_DISTANCE_M, _PUPIL_M = 0.09, 0.0016
# The drops lie on a patch of glass that covers both cameras of a stereo pair, and tiles beyond it.
_PATCH_M, _DROP_COUNT = (0.73, 0.41), 9000
_LIFETIME_S, _FADE_IN_S = (3.0, 9.0), 0.08
_RADIUS_M = (0.0005, 0.003)
_SLIDE_M_S = 0.0025  # for the largest drop
_BLURRED_WIDTH = 80


def draw_windscreen(
    radiance: np.ndarray, particle_transmittance: np.ndarray, intrinsics: np.ndarray, medium: ParticipatingMedium
) -> None:
    """Draw in place. `particle_transmittance` is the fraction of each pixel that no particle has covered yet."""
    height, width = particle_transmittance.shape
    drops = _generate_drops(medium)
    focal, centre = intrinsics[[0, 1], [0, 1]], intrinsics[:2, 2]
    drops[:, :2] = drops[:, :2] / _GLASS_DISTANCE_M * focal + centre
    drops[:, 2] *= focal[0] / _GLASS_DISTANCE_M
    size = _BLURRED_WIDTH, max(round(_BLURRED_WIDTH * height / width), 1)
    background = cv2.GaussianBlur(cv2.resize(radiance, size, interpolation=cv2.INTER_AREA), (0, 0), 2.2)
    background = cv2.resize(background, None, fx=4, fy=4)
    blur = np.float32(max(focal[0] * _PUPIL_M / _GLASS_DISTANCE_M / 2, 0.7))
    _rasterise_drops(drops.astype(np.float32), blur, background, radiance, particle_transmittance)


def _generate_drops(medium: ParticipatingMedium) -> np.ndarray:
    """Rows of x and y on the glass, radius, opacity and a random shape value. Each drop fades in, slides, fades out."""
    situation = medium.view_context
    lifetime_s, start, *steps = np.random.default_rng([situation.seed, _STREAM]).random((10, _DROP_COUNT))
    lifetime_s = _LIFETIME_S[0] + lifetime_s * (_LIFETIME_S[1] - _LIFETIME_S[0])
    generation, age = np.divmod(situation.time_s / lifetime_s + start, 1)
    x, y, size, shape = (np.array(steps[:4]) + generation * np.array(steps[4:])) % 1
    radius = _RADIUS_M[0] * (_RADIUS_M[1] / _RADIUS_M[0]) ** size**1.6
    y += _SLIDE_M_S * size**6 * age * lifetime_s / _PATCH_M[1]
    x, y = ((x - situation.baseline_m / _PATCH_M[0]) % 1 - 0.5) * _PATCH_M[0], (y % 1 - 0.5) * _PATCH_M[1]
    opacity = np.minimum(age * lifetime_s / _FADE_IN_S, 4 * (1 - age)).clip(0, 1)
    return np.column_stack([x, y, radius, opacity, shape])[: round(_DROP_COUNT * medium.settings.windscreen_drops)]


@kernel
def _rasterise_drops(
    drops: np.ndarray,
    blur: np.float32,
    background: np.ndarray,
    radiance: np.ndarray,
    particle_transmittance: np.ndarray,
) -> None:
    height, width = particle_transmittance.shape
    for index in range(len(drops)):
        u, v, radius, opacity, shape = drops[index]
        # An oval, wider at the bottom, with a random shear.
        aspect, shear, extent = 0.85 + 0.35 * shape, 0.5 * (shape * 17 % 1 - 0.5), 1.6 * radius + blur
        opacity *= min(1.0, (radius / blur) ** 2)
        for row in range(max(int(v - extent), 0), min(int(v + extent) + 1, height)):
            for column in range(max(int(u - extent), 0), min(int(u + extent) + 1, width)):
                y = (row - v) / (radius * aspect)
                x = ((column - u) / radius + shear * y) / (1 + 0.15 * min(max(y, -1.0), 1.0))
                radial_distance = np.sqrt(x * x + y * y)
                edge = min((1 - radial_distance) * radius / (2 * blur) + 0.5, 1.0)
                if edge <= 0:
                    continue
                alpha = opacity * edge * edge * (3 - 2 * edge)
                # The refracted image is inverted and widens towards the rim, where total reflection darkens it.
                refraction = (0.1 + 0.12 * (shape * 7 % 1)) * (1 + 0.5 * radial_distance * radial_distance)
                sample_u, sample_v = u / width - refraction * x, 0.15 + 0.5 * v / height - 2 * refraction * y
                i = int(min(max(sample_v, 0.0), 0.999) * background.shape[0])
                j = int(min(max(sample_u, 0.0), 0.999) * background.shape[1])
                shade = 1 - 0.2 * min(radial_distance, 1.0) ** 4
                particle_transmittance[row, column] *= 1 - alpha
                for channel in range(3):
                    refracted = shade * background[i, j, channel]
                    radiance[row, column, channel] += alpha * (refracted - radiance[row, column, channel])
