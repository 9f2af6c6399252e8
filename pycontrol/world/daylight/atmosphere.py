"""Sunlight scattered by air and aerosol in a spherical atmosphere (Nishita et al. 1993), in lux and nits."""

import cv2
import numpy as np

from dataset_spec.optics import henyey_greenstein

SOLAR_ILLUMINANCE = 128_000.0
_EARTH_RADIUS_M = 6.36e6
_ATMOSPHERE_HEIGHT_M = 80e3
# Extinction per metre at the red, green and blue primaries, and the scale height of each component.
_RAYLEIGH_EXTINCTION, _RAYLEIGH_SCALE_HEIGHT_M = np.array([6.0e-6, 12.8e-6, 28.0e-6]), 8000.0
_AEROSOL_SPECTRUM, _AEROSOL_SCALE_HEIGHT_M = np.array([0.92, 1.0, 1.12]), 1400.0
# Ozone only absorbs. At low sun elevations the long path through its layer makes twilight blue.
_OZONE_ABSORPTION, _OZONE_PEAK_M, _OZONE_HALF_WIDTH_M = np.array([2.3e-6, 1.9e-6, 0.1e-6]), 25e3, 15e3
_AEROSOL_ALBEDO = 0.92
GROUND_ALBEDO = 0.15
_MARCH_STEP_COUNT = 24
_TABLE_HEIGHT_COUNT, _TABLE_ANGLE_COUNT, _MIN_SIN_ELEVATION = 48, 160, -0.2


class Atmosphere:
    def __init__(self, aerosol_depth: float) -> None:
        """`aerosol_depth` is the vertical optical depth of the aerosol, measured from the ground."""
        self._aerosol_extinction = aerosol_depth / _AEROSOL_SCALE_HEIGHT_M * _AEROSOL_SPECTRUM
        # A look-up table of direct sunlight by height and by the sine of elevation, densest at low values of both.
        heights = _ATMOSPHERE_HEIGHT_M * np.linspace(0, 1, _TABLE_HEIGHT_COUNT)[:, None, None] ** 2
        sin_elevations = (
            _MIN_SIN_ELEVATION + (1 - _MIN_SIN_ELEVATION) * np.linspace(0, 1, _TABLE_ANGLE_COUNT)[:, None] ** 2
        )
        _, step_lengths, sample_heights = _march_rays(heights, sin_elevations)
        optical_depth = (sum(self._compute_extinctions(sample_heights)) * step_lengths).sum(axis=-2)
        self._sunlight_table = (
            SOLAR_ILLUMINANCE * np.exp(-optical_depth) * (sample_heights.min(axis=-1, keepdims=True) >= 0)
        ).astype("f4")

    def sample_sunlight(self, sin_elevation: float | np.ndarray, height_m: float | np.ndarray = 0.0) -> np.ndarray:
        """Direct solar illuminance at `height_m`, for a sun whose elevation has the sine `sin_elevation`."""
        column = np.sqrt(np.maximum(sin_elevation - _MIN_SIN_ELEVATION, 0) / (1 - _MIN_SIN_ELEVATION)) * (
            _TABLE_ANGLE_COUNT - 1
        )
        row = np.sqrt(np.maximum(height_m, 0) / _ATMOSPHERE_HEIGHT_M) * (_TABLE_HEIGHT_COUNT - 1)
        x, y = (np.atleast_2d(axis).astype(np.float32) for axis in (column, row))
        return cv2.remap(self._sunlight_table, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).squeeze()

    def compute_sky_radiance(self, directions: np.ndarray, to_sun: np.ndarray) -> np.ndarray:
        """Cloudless radiance, for directions that cover the upper hemisphere."""
        rays = directions.reshape(-1, 3)
        distances, step_lengths, heights = _march_rays(0.0, rays[:, 2:])
        rayleigh, aerosol, ozone = (extinction * step_lengths for extinction in self._compute_extinctions(heights))
        optical_depth = rayleigh + aerosol + ozone + 1e-12
        step_weights = (
            np.exp(optical_depth - np.cumsum(optical_depth, axis=-2)) * -np.expm1(-optical_depth) / optical_depth
        )

        cosine = rays @ to_sun
        local_sin_elevation = (_EARTH_RADIUS_M * to_sun[2] + distances * cosine[:, None]) / (_EARTH_RADIUS_M + heights)
        cosine, aerosol = cosine[:, None, None], _AEROSOL_ALBEDO * aerosol
        phase = rayleigh * 3 / (16 * np.pi) * (1 + cosine**2) + aerosol * henyey_greenstein(cosine, 0.68)
        single_scattering = (step_weights * phase * self.sample_sunlight(local_sin_elevation, heights)).sum(axis=-2)
        # Multiple scattering is treated as isotropic: the mean radiance of the sky and the sunlit ground.
        ground_radiance = GROUND_ALBEDO / np.pi * self.sample_sunlight(to_sun[2]) * max(to_sun[2], 0)
        ambient_radiance = single_scattering[rays[:, 2] > 0.1].mean(axis=0) * (0.8, 0.95, 1.25) + 0.5 * ground_radiance
        radiance = single_scattering + ambient_radiance * (step_weights * (rayleigh + aerosol)).sum(axis=-2)
        # With three wavelengths the blend from blue to orange is green; with a full spectrum it is white.
        radiance[:, 1] = np.minimum(1.05 * radiance[:, 1], 0.54 * radiance[:, 0] + 0.46 * radiance[:, 2])
        return radiance.reshape(directions.shape)

    def _compute_extinctions(self, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        heights = np.maximum(heights, 0)[..., None]
        return (
            _RAYLEIGH_EXTINCTION * np.exp(-heights / _RAYLEIGH_SCALE_HEIGHT_M),
            self._aerosol_extinction * np.exp(-heights / _AEROSOL_SCALE_HEIGHT_M),
            _OZONE_ABSORPTION * np.maximum(1 - np.abs(heights - _OZONE_PEAK_M) / _OZONE_HALF_WIDTH_M, 0),
        )


def _march_rays(height: float | np.ndarray, sin_elevation: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sample rays up to the top of the atmosphere. Returns each step's distance, length and height."""
    radius = _EARTH_RADIUS_M + height
    length = (
        np.sqrt(
            np.maximum((radius * sin_elevation) ** 2 + (_EARTH_RADIUS_M + _ATMOSPHERE_HEIGHT_M) ** 2 - radius**2, 0)
        )
        - radius * sin_elevation
    )
    bounds = length * np.linspace(0, 1, _MARCH_STEP_COUNT + 1) ** 2.5
    midpoints = (bounds[..., 1:] + bounds[..., :-1]) / 2
    heights = np.sqrt(radius**2 + midpoints * (midpoints + 2 * radius * sin_elevation)) - _EARTH_RADIUS_M
    return midpoints, np.diff(bounds)[..., None], heights
