"""Averaging a pixel's samples, and recording the pixels whose samples lie at different depths."""

import math

from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import f32, inline
from pycontrol.jit.structs import add_atomically
from pycontrol.jit.vec import Vec, splat, vec

# Within this ratio of depths, transmission differs by under 1.5% at any visibility.
DEPTH_JUMP = 1.04
# Fog changes most over about this distance, so depths are averaged as 1 / (depth + this), which also suits the sky.
_FOG_SCALE_M = 100.0
_OPAQUE_FOG_M = 600.0


@inline
def write_radiance(frame: Frame, pixel: int, color: Vec) -> None:
    color = _clamp_to_positive(color)
    frame.radiance[3 * pixel], frame.radiance[3 * pixel + 1], frame.radiance[3 * pixel + 2] = color.x, color.y, color.z


@inline
def _clamp_to_positive(color: Vec) -> Vec:
    return vec(max(color.x, f32(0)), max(color.y, f32(0)), max(color.z, f32(0)), 0)


@inline
def resolve_pixel(frame: Frame, pixel: int, sample: Vec, repeats: int, first_other: int, other_count: int) -> None:
    """Average `repeats` copies of `sample` and a range of `frame.samples`: colours, with depth in the last lane."""
    count = other_count + repeats
    total, nearest, farthest, sample_weight = sample * repeats, sample.w, sample.w, f32(1) / f32(count)
    for index in range(first_other, first_other + other_count):
        other = frame.samples[index]
        total += other
        nearest, farthest = min(nearest, other.w), max(farthest, other.w)
    write_radiance(frame, pixel, total * sample_weight)
    if not farthest > nearest * f32(DEPTH_JUMP):
        return

    boundary = math.sqrt(nearest * min(farthest, max(f32(_OPAQUE_FOG_M), f32(2) * nearest)))
    near_color, near_count, near_proximity, far_proximity = splat(0), f32(0), f32(0), f32(0)
    for index in range(count):
        other = frame.samples[first_other + index] if index < other_count else sample
        proximity = f32(1) / (other.w + f32(_FOG_SCALE_M))
        if other.w <= boundary:
            near_color += other
            near_count += f32(1)
            near_proximity += proximity
        else:
            far_proximity += proximity
    edge = frame.edges[add_atomically(frame.edge_count, 0, 1)]
    edge.pixel, edge.near_radiance = pixel, _clamp_to_positive(near_color * sample_weight)
    edge.near_coverage = near_count * sample_weight
    edge.near_depth = max(near_count / near_proximity - f32(_FOG_SCALE_M), nearest)
    edge.far_depth = (f32(count) - near_count) / far_proximity - f32(_FOG_SCALE_M)
