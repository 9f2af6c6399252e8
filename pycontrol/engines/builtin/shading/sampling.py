"""Mapping evenly spread points of the unit square to directions."""

import math

import numpy as np

from pycontrol.engines.builtin.tables import Pattern
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, cross, normalize, vec

# Each bit of a position in the tile flips these bits of its point's index. They were searched for so that every row,
# column and small window is evenly spread too, which is all that a pole or a rail can average.
_INDEX_FLIPS = {2: (1, 2), 4: (1, 6, 3, 14), 8: (21, 39, 12, 1, 2, 4), 16: (121, 138, 59, 54, 206, 163, 12, 150)}


def build_interleaved_pattern(period: int) -> np.ndarray:
    """Sobol's points of the unit disc as a period x period tile of (x, y, height of the hemisphere, radius²)."""
    count, flips = period**2, _INDEX_FLIPS[period]
    indices = np.bitwise_xor.reduce([(np.arange(count) >> bit & 1) * flip for bit, flip in enumerate(flips)])
    first, second = np.zeros((2, count), int)
    direction = count >> 1
    for bit in range(len(flips)):
        first ^= (indices >> bit & 1) * (count >> bit + 1)
        second ^= (indices >> bit & 1) * direction
        direction ^= direction >> 1
    squared_radius, angle = (first + 0.5) / count, (second + 0.5) / count * 2 * np.pi
    radius = np.sqrt(squared_radius)
    lanes = [radius * np.cos(angle), radius * np.sin(angle), np.sqrt(1 - squared_radius), squared_radius]
    return np.stack(lanes, axis=-1).astype(np.float32).reshape(period, period, 4)


def create_sphere_directions(count: int) -> np.ndarray:
    """A Fibonacci lattice, from the zenith down."""
    z, angle = 1 - (2 * np.arange(count) + 1) / count, np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z])


@inline
def get_pattern_point(pattern: Pattern, x: int, y: int) -> Vec:
    mask = (1 << pattern.shift) - 1
    return pattern.points[(y & mask) << pattern.shift | x & mask]


@inline
def sample_disc(first: float, second: float) -> Vec:
    """A point of the unit disc, with the height of the hemisphere above it: a cosine-weighted direction."""
    radius, angle = math.sqrt(first), f32(2 * np.pi) * second
    return vec(radius * math.cos(angle), radius * math.sin(angle), math.sqrt(f32(1) - first), 0)


@inline
def orient_around(axis: Vec, local: Vec) -> Vec:
    """`local` in a frame whose z is `axis`. The frame is fixed in the world and varies smoothly over common faces."""
    tangent = normalize(cross(axis, vec(0.5377, 0.3119, 0.7833, 0)))
    return tangent * local.x + cross(axis, tangent) * local.y + axis * local.z


@inline
def sample_cone(axis: Vec, radius: float, disc: Vec) -> Vec:
    return orient_around(axis, vec(disc.x * radius, disc.y * radius, 1, 0))
