"""Rays, disparity, and the laws of extinction and scattering."""

import math
from typing import NamedTuple, Self

import numpy as np

# Meteorological optical range is the path length at which transmittance falls to this value.
CONTRAST_AT_VISIBILITY = 0.05
# Of the red, green and blue primaries. Visibility is stated at green's.
WAVELENGTHS_NM = np.array([610.0, 550.0, 465.0])


def compute_extinction(visibility_m: float) -> float:
    """The extinction coefficient, per metre."""
    return -math.log(CONTRAST_AT_VISIBILITY) / visibility_m


def compute_rain_extinction(rain_mm_h: float) -> float:
    """Per metre (Weber et al. 2015)."""
    return 0.312e-3 * rain_mm_h**0.67


def compute_snow_extinction(snow_mm_h: float) -> float:
    """Per metre: Stoelinga and Warner's law, for flakes that fall at 1 m/s."""
    return 10.36e-3 * (snow_mm_h / 3.6) ** 0.7776


def henyey_greenstein(cosine: np.ndarray, asymmetry: float) -> np.ndarray:
    """The phase function: the fraction of scattered light per steradian."""
    return (1 - asymmetry**2) / (4 * np.pi * (1 + asymmetry**2 - 2 * asymmetry * cosine) ** 1.5)


def compute_ray_slopes(intrinsics: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """x/z of each column's rays and y/z of each row's."""
    (fx, _, cx), (_, fy, cy) = intrinsics[:2]
    return (np.arange(width) - cx) / fx, (np.arange(height) - cy) / fy


class Rays(NamedTuple):
    """Rays from the camera to the points (slope_x, slope_y, 1) * depth. The float32 fields broadcast in two axes."""

    slope_x: np.ndarray
    slope_y: np.ndarray
    depth: np.ndarray

    @classmethod
    def from_depth_map(cls, depth: np.ndarray, intrinsics: np.ndarray) -> Self:
        slope_x, slope_y = compute_ray_slopes(intrinsics, depth.shape[1], depth.shape[0])
        return cls(slope_x.astype(np.float32)[None], slope_y.astype(np.float32)[:, None], depth)

    def select_pixels(self, pixels: np.ndarray, depth: np.ndarray) -> "Rays":
        """Return the rays of `pixels` as one row, ending at `depth`. A pixel index is row * width + column."""
        rows, columns = np.divmod(pixels, self.slope_x.size)
        return Rays(self.slope_x.take(columns)[None], self.slope_y.take(rows)[None], depth[None])

    @property
    def length_per_depth(self) -> np.ndarray:
        """Metres of ray for each metre of depth."""
        return np.sqrt((1 + self.slope_x**2) + self.slope_y**2)


def ray_length(depth: np.ndarray, intrinsics: np.ndarray) -> np.ndarray:
    """Metres along each pixel's ray, from z along the optical axis."""
    return depth * Rays.from_depth_map(depth, intrinsics).length_per_depth


def compute_optical_depth(rays: Rays, extinction_per_m: float) -> np.ndarray:
    """The optical depth of each ray in a homogeneous medium."""
    return rays.length_per_depth * rays.depth * np.float32(extinction_per_m)


def transmission(depth: np.ndarray, intrinsics: np.ndarray, visibility_m: float) -> np.ndarray:
    """The transmittance along each pixel's ray in homogeneous fog, by the Beer-Lambert law. It is zero on sky."""
    with np.errstate(over="ignore"):
        exponent = compute_optical_depth(Rays.from_depth_map(depth, intrinsics), -compute_extinction(visibility_m))
    return np.exp(exponent, out=exponent)


def disparity(depth: np.ndarray, intrinsics: np.ndarray, baseline_m: float) -> np.ndarray:
    """How many pixels farther left each point lies in the right view of a rectified pair. It is zero on sky."""
    return np.float32(intrinsics[0, 0] * baseline_m) / depth
