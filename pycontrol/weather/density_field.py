"""Heterogeneous fog: a 3D density field with a mean of one, defined in world space and advected by the wind."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from dataset_spec.optics import Rays
from pycontrol.jit import inline, kernel
from pycontrol.jit.vec import Vec, lerp, load_vec, vec
from pycontrol.weather.fog_kernels import approximate_exp_negative

_STREAM = 0xBA2C
# The field is the product of two copies of one tiling noise, rotated differently so that the product never repeats.
_TEXTURE_SIZE, _TEXELS_PER_BANK, _FINE_SCALE = 64, 6.0, 4.1
_VERTICAL_SCALE = 3.0
_CONTRAST = (2.6, 1.2)  # of the coarse and the fine octave, at a patchiness of 1
_GRID_RAY_COUNT, _SLICE_COUNT = 8_000, 96


class DensityField:
    """The field's mean along the rays of a coarse grid, out to each of a series of distances."""

    def __init__(self, medium: ParticipatingMedium, image: Rays) -> None:
        settings, situation = medium.settings, medium.view_context
        step = max((image.depth.size / _GRID_RAY_COUNT) ** 0.5, 1)
        slope_x, slope_y = (_build_grid_axis(slopes.ravel(), step) for slopes in (image.slope_x, image.slope_y))
        self._grid = np.array([[axis[0], 1 / (axis[1] - axis[0])] for axis in (slope_x, slope_y)], np.float32)
        # Slices are uniform in distance / (distance + mid_distance), which maps infinity to 1.
        self._mid_distance = np.float32(2 * settings.bank_size_m)
        slice_fractions = np.append(np.arange(_SLICE_COUNT), _SLICE_COUNT - 0.5) / _SLICE_COUNT
        bounds = (self._mid_distance * slice_fractions / (1 - slice_fractions)).astype(np.float32)

        texels_from_camera = compute_texels_from_world(medium) @ situation.world_from_camera
        texels_from_camera[:, :, 3] %= _TEXTURE_SIZE
        texture_transforms = np.zeros((2, 4, 4), np.float32)
        texture_transforms[:, :, :3] = texels_from_camera.transpose(0, 2, 1)
        height_transform = situation.world_from_camera[2] / (settings.layer_height_m or np.inf)
        texture_transforms[0, :, 3] = height_transform
        # Detail that a step would skip is faded to its mean, or it would flicker as the camera moves.
        texels_per_step = np.diff(bounds) * _TEXELS_PER_BANK / settings.bank_size_m * np.array([[1], [_FINE_SCALE]])
        detail_weights = np.clip(1.5 - texels_per_step / 8, 0, 1).astype(np.float32)
        self._means = np.empty((len(slope_y), len(slope_x), _SLICE_COUNT + 1), np.float32)
        coarse_texture, fine_texture = build_density_textures(settings.patchiness)
        _march_rays(
            coarse_texture, fine_texture, texture_transforms, detail_weights, bounds, slope_x, slope_y, self._means
        )

    def sample_mean_density(self, rays: Rays) -> np.ndarray:
        """The mean density along `rays`, weighted by the height profile so that it scales the optical depth."""
        density = np.empty(rays.depth.shape, np.float32)
        slope_x, slope_y, depth = (np.broadcast_to(component, density.shape) for component in rays)
        _interpolate_mean_density(self._means, self._grid, self._mid_distance, slope_x, slope_y, depth, density)
        return density


def compute_texels_from_world(medium: ParticipatingMedium) -> np.ndarray:
    """(2, 3, 4): the transforms from world space to the coarse and the fine texture."""
    settings, rng = medium.settings, np.random.default_rng([medium.view_context.seed, _STREAM])
    drift = np.append(settings.wind_m_s, 0) * medium.view_context.time_s
    transforms = []
    for scale in (1, _FINE_SCALE):
        rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
        linear = rotation * (1, 1, _VERTICAL_SCALE) * (scale * _TEXELS_PER_BANK / settings.bank_size_m)
        transforms.append(np.column_stack([linear, rng.uniform(0, _TEXTURE_SIZE, 3) - linear @ drift]))
    return np.array(transforms)


@lru_cache(maxsize=4)
def build_density_textures(patchiness: float) -> tuple[np.ndarray, ...]:
    """Two arrays (size, size, size, 4). A texel also holds its next neighbours in the last two axes, for one load."""
    packed = []
    for contrast in _CONTRAST:
        density = 1 / (1 + np.exp(patchiness * (1.4 - contrast * _generate_noise())))
        density /= density.mean()
        corners = [np.roll(density, shift, (1, 2)) for shift in ((0, 0), (0, -1), (-1, 0), (-1, -1))]
        packed.append(np.stack(corners, axis=-1))
    return tuple(packed)


@cache
def _generate_noise() -> np.ndarray:
    """Gaussian, with unit variance and a turbulent spectrum below the size of a bank."""
    spectrum = np.fft.rfftn(np.random.default_rng(_STREAM).standard_normal((_TEXTURE_SIZE,) * 3))
    full, half = np.fft.fftfreq(_TEXTURE_SIZE) ** 2, np.fft.rfftfreq(_TEXTURE_SIZE) ** 2
    squared = full[:, None, None] + full[:, None] + half
    spectrum *= squared**0.5 * (squared + (2.5 * _TEXELS_PER_BANK) ** -2) ** -1.6 * np.exp(-6 * squared)
    noise = np.fft.irfftn(spectrum)
    return (noise / noise.std()).astype(np.float32)


def _build_grid_axis(slopes: np.ndarray, step: float) -> np.ndarray:
    return np.linspace(slopes[0], slopes[-1] + 1e-3, int(len(slopes) / step) + 2, dtype=np.float32)


@inline
def _sample_trilinear(texture: np.ndarray, point: Vec) -> Any:
    x, y, z = np.floor(point.x), np.floor(point.y), np.floor(point.z)
    plane, offset = int(x), (int(y) & (_TEXTURE_SIZE - 1)) * _TEXTURE_SIZE + (int(z) & (_TEXTURE_SIZE - 1))
    before = load_vec(texture, (plane & (_TEXTURE_SIZE - 1)) * _TEXTURE_SIZE**2 + offset)
    after = load_vec(texture, ((plane + 1) & (_TEXTURE_SIZE - 1)) * _TEXTURE_SIZE**2 + offset)
    square = lerp(before, after, point.x - x)
    low, high = square.x + (square.y - square.x) * (point.z - z), square.z + (square.w - square.z) * (point.z - z)
    return low + (high - low) * (point.y - y)


@kernel
def _march_rays(
    coarse_texture: np.ndarray,
    fine_texture: np.ndarray,
    texture_transforms: np.ndarray,
    detail_weights: np.ndarray,
    bounds: np.ndarray,
    slope_x: np.ndarray,
    slope_y: np.ndarray,
    means: np.ndarray,
) -> None:
    """`texture_transforms` has the camera's axes and origin in each texture. The first's w lane is the height."""
    one = np.float32(1)
    for row in range(len(slope_y)):
        for column in range(len(slope_x)):
            x, y = slope_x[column], slope_y[row]
            inverse_length = one / np.sqrt(one + x * x + y * y)
            coarse_ray = (
                load_vec(texture_transforms, 0) * x
                + load_vec(texture_transforms, 1) * y
                + load_vec(texture_transforms, 2)
            ) * inverse_length
            fine_ray = (
                load_vec(texture_transforms, 4) * x
                + load_vec(texture_transforms, 5) * y
                + load_vec(texture_transforms, 6)
            ) * inverse_length
            total = weights = np.float32(1e-30)
            for index in range(_SLICE_COUNT):
                distance = np.float32(0.5) * (bounds[index] + bounds[index + 1])
                point, density = load_vec(texture_transforms, 3) + coarse_ray * distance, one
                if detail_weights[0, index]:
                    density += detail_weights[0, index] * (_sample_trilinear(coarse_texture, point) - one)
                if detail_weights[1, index]:
                    density *= one + detail_weights[1, index] * (
                        _sample_trilinear(fine_texture, load_vec(texture_transforms, 7) + fine_ray * distance) - one
                    )
                weight = (bounds[index + 1] - bounds[index]) * approximate_exp_negative(max(point.w, np.float32(0)))
                total, weights = total + weight * density, weights + weight
                means[row, column, index + 1] = total / weights
            means[row, column, 0] = means[row, column, 1]


@kernel
def _interpolate_mean_density(
    means: np.ndarray,
    grid: np.ndarray,
    mid_distance: np.float32,
    slope_x: np.ndarray,
    slope_y: np.ndarray,
    depth: np.ndarray,
    density: np.ndarray,
) -> None:
    zero, one, (rows, columns, _) = np.float32(0), np.float32(1), means.shape
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            x, y = slope_x[row, column], slope_y[row, column]
            u = min(max((x - grid[0, 0]) * grid[0, 1], zero), np.float32(columns - 1.01))
            v = min(max((y - grid[1, 0]) * grid[1, 1], zero), np.float32(rows - 1.01))
            distance = depth[row, column] * np.sqrt(one + x * x + y * y)
            w = (one - mid_distance / (distance + mid_distance)) * np.float32(_SLICE_COUNT - 1e-3)
            i, j, k = np.uint32(v), np.uint32(u), np.uint32(w)
            next_i, next_j, next_k = np.uint32(i + 1), np.uint32(j + 1), np.uint32(k + 1)
            near = vec(means[i, j, k], means[i, next_j, k], means[next_i, j, k], means[next_i, next_j, k])
            far = vec(
                means[i, j, next_k], means[i, next_j, next_k], means[next_i, j, next_k], means[next_i, next_j, next_k]
            )
            square, right = lerp(near, far, w - np.float32(k)), u - np.float32(j)
            upper, lower = square.x + (square.y - square.x) * right, square.z + (square.w - square.z) * right
            density[row, column] = upper + (lower - upper) * (v - np.float32(i))
