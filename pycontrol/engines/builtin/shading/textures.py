"""Mip-mapped textures, filtered over the footprint of a ray, and alpha cut-outs."""

import math
from typing import NamedTuple

import numpy as np

from pycontrol.engines.builtin.tables import Frame, Texture
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.vec import Vec, get_float_bits, lerp, splat, unpack_bytes


class Footprint(NamedTuple):
    """An ellipse in texture space: its centre, the axis that a slanted view stretches, and the axis across it."""

    u: float
    v: float
    along_u: float
    along_v: float
    across_u: float
    across_v: float


@inline
def sample_texture(texture: Texture, footprint: Footprint, scale: float, max_taps: int) -> Vec:
    width, height = f32(texture.width) * scale, f32(texture.height) * scale
    along = math.sqrt((footprint.along_u * width) ** 2 + (footprint.along_v * height) ** 2)
    across = max(math.sqrt((footprint.across_u * width) ** 2 + (footprint.across_v * height) ** 2), f32(1))
    tap_count = i32(min(along / across + f32(0.5), f32(max_taps)) if along > across else f32(1))
    tap_weight = f32(1) / f32(tap_count)
    # A float's bits are a piecewise linear logarithm. Taps straddle two levels, which hides the step between them.
    level = f32(i32(get_float_bits(min(max(along * tap_weight, across), f32(1e6))) - (127 << 23))) * f32(2.0**-23)
    total = splat(0)
    for tap in range(tap_count):
        fraction = (f32(tap) + f32(0.5)) * tap_weight
        offset = fraction - f32(0.5)
        u, v = footprint.u + footprint.along_u * offset, footprint.v + footprint.along_v * offset
        # Clamped at both ends, since a degenerate triangle's footprint may be NaN.
        tap_level = max(min(i32(level + fraction * f32(0.75)), texture.last_level), i32(0))
        root = _sample_bilinear(texture, tap_level, u * scale, v * scale)
        total += root * root
    return total * (tap_weight * f32(1 / 255**2))


@inline
def _sample_bilinear(texture: Texture, level: int, u: float, v: float) -> Vec:
    width, height = i32(max(texture.width >> level, 1)), i32(max(texture.height >> level, 1))
    x, y = u * f32(width) - f32(0.5), v * f32(height) - f32(0.5)
    x_floor, y_floor = np.floor(x), np.floor(y)
    column, row, start = i32(x_floor), i32(y_floor), texture.level_starts[level]
    left, right = column & (width - 1), (column + 1) & (width - 1)
    top, bottom = start + (row & (height - 1)) * width, start + ((row + 1) & (height - 1)) * width
    upper = lerp(_load_texel(texture, top + left), _load_texel(texture, top + right), x - x_floor)
    lower = lerp(_load_texel(texture, bottom + left), _load_texel(texture, bottom + right), x - x_floor)
    return lerp(upper, lower, y - y_floor)


@inline
def _load_texel(texture: Texture, index: int) -> Vec:
    return unpack_bytes(texture.texels[i32(index)])


@inline
def is_cut_out(frame: Frame, instance_index: int, triangle_index: int, u: float, v: float) -> bool:
    """Whether the alpha map, which the triangle's material must have, is a hole at barycentric (`u`, `v`)."""
    instance = frame.instances[instance_index]
    triangle = instance.triangles[triangle_index]
    texture, vertices = frame.textures[frame.materials[triangle.material].alpha_map], instance.vertices
    a, b, c = vertices[triangle.corners[0]], vertices[triangle.corners[1]], vertices[triangle.corners[2]]
    x = (a.u + (b.u - a.u) * u + (c.u - a.u) * v) * f32(texture.width)
    y = (a.v + (b.v - a.v) * u + (c.v - a.v) * v) * f32(texture.height)
    column, row = i32(np.floor(x)) & (texture.width - 1), i32(np.floor(y)) & (texture.height - 1)
    return _load_texel(texture, row * texture.width + column).x < f32(255 * 0.5**0.5)
