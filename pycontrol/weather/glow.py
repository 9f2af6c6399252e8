"""In-scattered lamp light over an image: integrated on a grid and where interpolation fails, interpolated elsewhere."""

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from dataset_spec.optics import Rays
from pycontrol.jit import kernel
from pycontrol.jit.vec import compute_luminance, load_vec, splat
from pycontrol.weather.lamps import MAX_LIGHT_RANGE_M, Lamps
from pycontrol.weather.scattering import integrate_single_scattering

_GRID_RAY_COUNT = 30_000
# Grid nodes are interpolated only if their depths match the ray's, and their glow each other's, within these ratios.
_DEPTH_TOLERANCE, _GLOW_TOLERANCE = 0.06, 1.25
_ABSOLUTE_TOLERANCE, _MIN_LAMP_RADIANCE = 5e-4, 1e-4  # relative to white
_PROBES_PER_AXIS, _TILE_COLUMN_COUNT = 22, 16
_OPAQUE_VISIBILITIES = 1.5


class LampGlow:
    def __init__(self, lamps: Lamps, image: Rays, medium: ParticipatingMedium) -> None:
        settings, (height, width) = medium.settings, image.depth.shape
        self._asymmetry, self._tile_width = settings.asymmetry, np.ptp(image.slope_x) / _TILE_COLUMN_COUNT + 1e-6
        # Half of what a drop or a flake takes from a beam is diffracted by too small an angle to make a halo.
        fog_fraction = medium.fog_extinction / medium.extinction
        strength = settings.lamp_glow * (fog_fraction * medium.spectrum + (1 - fog_fraction) / 2)
        tinted_lamps = lamps.rows.copy()
        tinted_lamps["intensity"] *= (strength * settings.tint).astype(np.float32)
        self._lamps = _cull_lamps(tinted_lamps, image, settings.asymmetry)
        # Depths beyond this give the same glow, so they need not count as different.
        max_depth = (
            MAX_LIGHT_RANGE_M
            if not medium.is_homogeneous
            else min(_OPAQUE_VISIBILITIES * medium.visibility_m, MAX_LIGHT_RANGE_M)
        )
        self._inverse_depth_offset = np.float32(1 / max_depth)

        step = max(round((width * height / _GRID_RAY_COUNT) ** 0.5), 1)
        rows, columns = (np.minimum(np.arange(0, length + step + 1, step), length - 1) for length in (height, width))
        depth = image.depth[np.ix_(rows, columns)]
        slope_x, slope_y = np.broadcast_arrays(image.slope_x[:, columns], image.slope_y[rows])
        light = self._integrate_exact(slope_x.ravel(), slope_y.ravel(), depth.ravel())
        self._nodes = np.dstack([light.reshape(*depth.shape, 3), 1 / depth + self._inverse_depth_offset])
        spans = [(axis[0], axis[-1] - axis[0], len(axis) - 1) for axis in (image.slope_x[0], image.slope_y[:, 0])]
        self._grid = np.array([(first, gaps / step / (span or 1)) for first, span, gaps in spans], np.float32)

    def compute_radiance(self, rays: Rays) -> np.ndarray:
        """float32, the rays' shape by 3."""
        light, needs_exact = np.empty((*rays.depth.shape, 3), np.float32), np.empty(rays.depth.shape, bool)
        slope_x, slope_y, depth = (np.broadcast_to(component, needs_exact.shape) for component in rays)
        _interpolate_glow(
            self._nodes, self._grid, self._inverse_depth_offset, slope_x, slope_y, depth, light, needs_exact
        )
        exact_indices = np.divmod(np.flatnonzero(needs_exact), rays.depth.shape[1])
        light[exact_indices] = self._integrate_exact(
            slope_x[exact_indices], slope_y[exact_indices], depth[exact_indices]
        )
        return light

    def _integrate_exact(self, slope_x: np.ndarray, slope_y: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Integrate in order of tile column, since most lamps light only a small part of the image."""
        order = np.argsort((slope_x // self._tile_width).astype(np.int16), kind="stable")
        light = np.empty((len(order), 3), np.float32)
        light[order] = integrate_single_scattering(
            self._lamps, Rays(slope_x[order], slope_y[order], depth[order]), self._asymmetry
        )
        return light


def _cull_lamps(lamps: np.ndarray, image: Rays, asymmetry: float) -> np.ndarray:
    """Drop the lamps that add little to a few probe rays, fading out near the threshold. Most are occluded."""
    rows, columns = (np.linspace(0, length - 1, _PROBES_PER_AXIS, dtype=int) for length in image.depth.shape)
    # Each probe takes the maximum depth of its block of pixels, so that a gap between buildings counts.
    depth = np.maximum.reduceat(np.maximum.reduceat(image.depth, rows), columns, axis=1)
    probes = Rays(
        *(component.ravel() for component in np.broadcast_arrays(image.slope_x[:, columns], image.slope_y[rows], depth))
    )
    peaks = np.zeros(len(lamps), np.float32)
    integrate_single_scattering(lamps, probes, asymmetry, peaks)
    lamps["intensity"] *= np.clip(peaks / _MIN_LAMP_RADIANCE - 1, 0, 1)[:, None]
    return lamps[peaks > _MIN_LAMP_RADIANCE]


@kernel
def _interpolate_glow(
    nodes: np.ndarray,
    grid: np.ndarray,
    inverse_depth_offset: np.float32,
    slope_x: np.ndarray,
    slope_y: np.ndarray,
    depth: np.ndarray,
    light: np.ndarray,
    needs_exact: np.ndarray,
) -> None:
    """A node holds its glow and its inverse depth, which is linear across a plane."""
    zero, one, stride = np.float32(0), np.float32(1), nodes.shape[1]
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            u, v = (slope_x[row, column] - grid[0, 0]) * grid[0, 1], (slope_y[row, column] - grid[1, 0]) * grid[1, 1]
            left, top = int(u), int(v)
            u, v = u - np.float32(left), v - np.float32(top)
            inverse_depth = one / depth[row, column] + inverse_depth_offset
            tolerance = np.float32(_DEPTH_TOLERANCE) * inverse_depth
            total, weights, min_level, max_level = splat(0), zero, np.float32(np.inf), zero
            for corner in range(4):
                node = load_vec(nodes, (top + (corner >> 1)) * stride + left + (corner & 1))
                if abs(node.w - inverse_depth) < np.float32(4) * tolerance:
                    weight = (u if corner & 1 else one - u) * (v if corner >> 1 else one - v)
                    total, weights = total + node * weight, weights + weight
                    level = np.float32(compute_luminance(node))
                    min_level, max_level = min(min_level, level), max(max_level, level)
            mean = total / max(weights, np.float32(1e-6))
            light[row, column, 0], light[row, column, 1], light[row, column, 2] = mean.x, mean.y, mean.z
            needs_exact[row, column] = (
                (weights < np.float32(0.15))
                | (abs(mean.w - inverse_depth) > tolerance)
                | (max_level > np.float32(_GLOW_TOLERANCE) * min_level + np.float32(_ABSOLUTE_TOLERANCE))
            )
