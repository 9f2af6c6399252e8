"""Raindrop and snowflake positions. Each size bin is a rigidly falling lattice with a few particles per cell.

A particle's position is a function of the seed and the time alone, so every camera sees the same particles.
"""

from typing import Any, NamedTuple

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from pycontrol.jit import inline, kernel
from pycontrol.jit.hashing import hash_uint64

_PARTICLES_PER_CELL = 8
# Quarter octaves, from 0.15 mm to 5.7 mm, above which drops break up.
_BIN_EDGES_MM = 2 ** (np.arange(-11, 11) / 4)
_WATER_MM3_PER_M2_S = 1e6 / 3600  # in 1 mm/h
_FLUTTER_M, _FLUTTER_RADIANS_PER_S = 0.06, 4.0


class SizeDistribution(NamedTuple):
    """One entry per size bin."""

    diameter_m: np.ndarray
    per_m3: np.ndarray
    fall_m_s: np.ndarray
    flutter_m: float
    stream: int


class Particles(NamedTuple):
    """In camera space. The velocity is in camera axes, but relative to the world."""

    position: np.ndarray  # float32 (N, 3)
    velocity: np.ndarray  # float32 (N, 3)
    diameter_m: np.ndarray  # float32 (N,)
    random_value: np.ndarray  # float32 (N,): in 0..1, constant for each particle


def compute_rain_distribution(rain_mm_h: float) -> SizeDistribution:
    """Marshall and Palmer's sizes, at the speeds of Atlas et al."""
    diameter_mm, bin_integrals = _bin_exponential_sizes(4.1 * rain_mm_h**-0.21)
    return SizeDistribution(diameter_mm / 1000, 8000 * bin_integrals, 9.65 - 10.3 * np.exp(-0.6 * diameter_mm), 0.0, 1)


def compute_snow_distribution(snow_mm_h: float) -> SizeDistribution:
    """Gunn and Marshall's melted sizes, with the number density scaled to match `snow_mm_h`."""
    melted_mm, bin_integrals = _bin_exponential_sizes(2.55 * snow_mm_h**-0.48)
    # A flake's density falls as it grows: 0.17 g/cm³ over its diameter in mm.
    diameter_mm = np.maximum(np.sqrt(melted_mm**3 / 0.17), melted_mm)
    fall_m_s = 0.8 * diameter_mm**0.16
    volume_flux = max((bin_integrals * np.pi / 6 * melted_mm**3 * fall_m_s).sum(), 1e-30)
    return SizeDistribution(
        diameter_mm / 1000, bin_integrals * snow_mm_h * _WATER_MM3_PER_M2_S / volume_flux, fall_m_s, _FLUTTER_M, 2
    )


def _bin_exponential_sizes(slope: float) -> tuple[np.ndarray, np.ndarray]:
    """Each bin's geometric centre, and the integral of exp(-slope * size) over it."""
    bounds = _BIN_EDGES_MM
    return np.sqrt(bounds[1:] * bounds[:-1]), -np.diff(np.exp(-slope * bounds)) / slope


def find_particles_in_view(
    distribution: SizeDistribution, medium: ParticipatingMedium, window: np.ndarray, max_depth_m: np.ndarray
) -> Particles:
    """Particles nearer than their bin's `max_depth_m`, with x/z and y/z in the (min, max) rows of `window`."""
    situation = medium.view_context
    rotation, origin = situation.world_from_camera[:3, :3], situation.world_from_camera[:3, 3]
    corners = np.array([(0, 0, 0), *((x, y, 1) for x in window[0] for y in window[1])]) @ rotation.T
    plane_normals = [(1, 0, -window[0, 0]), (-1, 0, window[0, 1]), (0, 1, -window[1, 0]), (0, -1, window[1, 1])]
    planes = plane_normals / np.linalg.norm(plane_normals, axis=1, keepdims=True)
    expected_counts = distribution.per_m3 * max_depth_m**3 * np.ptp(window, axis=1).prod() / 3
    keys = np.random.default_rng([situation.seed, distribution.stream]).integers(
        2**63, size=len(max_depth_m), dtype=np.uint64
    )

    particle_rows, count = np.empty((int(1.1 * expected_counts.sum()) + 2000, 8), np.float32), 0
    for index in np.flatnonzero(expected_counts > 1e-6):
        cell_size = (_PARTICLES_PER_CELL / distribution.per_m3[index]) ** (1 / 3)
        velocity = np.array([*medium.settings.wind_m_s, -distribution.fall_m_s[index]])
        camera = origin - velocity * situation.time_s
        extent = camera + corners * max_depth_m[index]
        cells = np.floor(
            np.array([extent.min(0) - distribution.flutter_m, extent.max(0) + distribution.flutter_m]) / cell_size
        )
        parameters = (
            cell_size,
            max_depth_m[index],
            distribution.diameter_m[index],
            distribution.flutter_m,
            situation.time_s,
        )
        rotation = np.ascontiguousarray(rotation)
        count += _generate_particles(
            keys[index], cells.astype(np.int64), camera, velocity, rotation, planes, parameters, particle_rows[count:]
        )
    return Particles(
        particle_rows[:count, :3], particle_rows[:count, 3:6], particle_rows[:count, 6], particle_rows[:count, 7]
    )


@inline
def _extract_unit_float(bits: Any, word_index: int) -> float:
    return np.int64((bits >> np.uint64(16 * word_index)) & np.uint64(0xFFFF)) / 65536


@inline
def _rotate_to_camera(rotation: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        x * rotation[0, 0] + y * rotation[1, 0] + z * rotation[2, 0],
        x * rotation[0, 1] + y * rotation[1, 1] + z * rotation[2, 1],
        x * rotation[0, 2] + y * rotation[1, 2] + z * rotation[2, 2],
    )


@inline
def _is_in_frustum(point: tuple[float, float, float], planes: np.ndarray, max_depth: float, margin: float) -> bool:
    x, y, z = point
    inside = z < max_depth + margin
    for plane in range(4):
        inside &= x * planes[plane, 0] + y * planes[plane, 1] + z * planes[plane, 2] > -margin
    return inside


@kernel
def _generate_particles(
    key: np.uint64,
    cells: np.ndarray,
    camera: np.ndarray,
    velocity: np.ndarray,
    rotation: np.ndarray,
    planes: np.ndarray,
    parameters: tuple[float, ...],
    particle_rows: np.ndarray,
) -> int:
    """Write a row per particle of one size bin, and return the count. `camera` is its position in the lattice."""
    cell_size, max_depth, diameter, flutter, time_s = parameters
    count = 0
    for i in range(cells[0, 0], cells[1, 0] + 1):
        for j in range(cells[0, 1], cells[1, 1] + 1):
            column_key = hash_uint64(hash_uint64(key + np.uint64(i)) + np.uint64(j))
            for k in range(cells[0, 2], cells[1, 2] + 1):
                x, y, z = i * cell_size - camera[0], j * cell_size - camera[1], k * cell_size - camera[2]
                centre = _rotate_to_camera(rotation, x + cell_size / 2, y + cell_size / 2, z + cell_size / 2)
                if not _is_in_frustum(centre, planes, max_depth, 0.87 * cell_size + flutter):
                    continue
                bits = column_key + np.uint64(k)
                for _ in range(_PARTICLES_PER_CELL):
                    bits = hash_uint64(bits)
                    random_value, east, north, rate = _extract_unit_float(bits, 3), 0.0, 0.0, 0.0
                    if flutter:
                        # Each flake spirals down at a rate and a radius of its own.
                        rate, radius = (
                            _FLUTTER_RADIANS_PER_S * (2 * random_value - 1),
                            flutter * (random_value * 61 % 1),
                        )
                        angle = np.float32((rate * time_s + random_value * 997) % (2 * np.pi))
                        east, north = radius * np.cos(angle), radius * np.sin(angle)
                    dx, dy, dz = (
                        cell_size * _extract_unit_float(bits, 0),
                        cell_size * _extract_unit_float(bits, 1),
                        cell_size * _extract_unit_float(bits, 2),
                    )
                    point = _rotate_to_camera(rotation, x + dx + east, y + dy + north, z + dz)
                    if _is_in_frustum(point, planes, max_depth, 0.0) and count < len(particle_rows):
                        motion = _rotate_to_camera(
                            rotation, velocity[0] - rate * north, velocity[1] + rate * east, velocity[2]
                        )
                        for axis in range(3):
                            particle_rows[count, axis], particle_rows[count, 3 + axis] = point[axis], motion[axis]
                        particle_rows[count, 6], particle_rows[count, 7] = diameter, random_value
                        count += 1
    return count
