"""Finding the pixels on edges and on thin geometry, which need extra camera rays."""

import math

import numpy as np

from pycontrol.engines.builtin.passes.resolve import DEPTH_JUMP
from pycontrol.engines.builtin.passes.steps import element_pass
from pycontrol.engines.builtin.shading.bilateral import get_pixel, is_same_surface
from pycontrol.engines.builtin.shading.rays import get_camera_ray
from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.vec import Vec, clamp_max, dot, lerp, replace_w, splat

FEW_SAMPLES, MANY_SAMPLES = 4, 8
# Contrasts, roughly in sRGB from 0 to 1, from which an edge gets few or many extra rays.
_VISIBLE_CONTRAST, _STRONG_CONTRAST = 0.06, 0.3
# Widths in pixels between which a wire is visible, yet can pass between two centre rays.
_MIN_WIRE_WIDTH, _MAX_WIRE_WIDTH = 0.06, 1.3


@element_pass
def mark_wires(frame: Frame, group: int, wire: int) -> None:
    start, end = _project(frame, frame.wires[2 * wire]), _project(frame, frame.wires[2 * wire + 1])
    width_at_unit_depth = f32(2) * frame.wires[2 * wire].w / frame.pixel_angle
    near, far = width_at_unit_depth * f32(1 / _MAX_WIRE_WIDTH), width_at_unit_depth * f32(1 / _MIN_WIRE_WIDTH)
    first, last = _clip_range(f32(0), f32(1), start.z - near, end.z - near)
    first, last = _clip_range(first, last, far - start.z, far - end.z)
    for at_start, at_end, size in ((start.x, end.x, f32(frame.width)), (start.y, end.y, f32(frame.height))):
        first, last = _clip_range(first, last, at_start + start.z, at_end + end.z)
        first, last = _clip_range(first, last, size * start.z - at_start, size * end.z - at_end)
    if first >= last:
        return
    start, end = lerp(start, end, first), lerp(start, end, last)
    start, end = replace_w(start, 1) / start.z, replace_w(end, 1) / end.z
    step_count = int(max(abs(end.x - start.x), abs(end.y - start.y)) * f32(1.5)) + 1
    for step in range(step_count + 1):
        point = lerp(start, end, f32(step) / f32(step_count))
        radius = f32(0.5) * width_at_unit_depth * point.w
        for y in range(max(_round(point.y - radius), 0), min(_round(point.y + radius) + 1, frame.height)):
            for x in range(max(_round(point.x - radius), 0), min(_round(point.x + radius) + 1, frame.width)):
                pixel = get_pixel(frame, x, y)
                if pixel.hit.distance * point.w > f32(0.99):
                    pixel.sample_count = MANY_SAMPLES


@inline
def _round(value: float) -> int:
    return int(np.floor(value + f32(0.5)))


@inline
def _project(frame: Frame, point: Vec) -> Vec:
    columns = frame.projection
    return columns[0] * point.x + columns[1] * point.y + columns[2] * point.z + columns[3]


@inline
def _clip_range(first: float, last: float, at_start: float, at_end: float) -> tuple[float, float]:
    """Narrow a range along a segment to where a linear function of it is positive."""
    if at_start < 0:
        return (f32(1), f32(0)) if at_end < 0 else (max(first, at_start / (at_start - at_end)), last)
    return (first, min(last, at_start / (at_start - at_end))) if at_end < 0 else (first, last)


@element_pass
def mark_edges(frame: Frame, y: int, x: int) -> None:
    right = _count_edge_samples(frame, x, y, x + 1, y) if x + 1 < frame.width else 0
    lower = _count_edge_samples(frame, x, y, x, y + 1) if y + 1 < frame.height else 0
    get_pixel(frame, x, y).edge_samples = right | lower << 4


@inline
def get_edge_sample_count(frame: Frame, x: int, y: int) -> int:
    """The most that any of a pixel's four edges needs."""
    own, left, upper = get_pixel(frame, x, y), get_pixel(frame, max(x - 1, 0), y), get_pixel(frame, x, max(y - 1, 0))
    return max(
        i32(own.edge_samples) & 15,
        i32(own.edge_samples) >> 4,
        i32(left.edge_samples) & 15,
        i32(upper.edge_samples) >> 4,
    )


@inline
def _count_edge_samples(frame: Frame, x: int, y: int, column: int, row: int) -> int:
    pixel = get_pixel(frame, x, y)
    if is_same_surface(frame, pixel, get_camera_ray(frame, x, y), column, row):
        return 0
    contrast = _compute_contrast(frame.colors[y * frame.width + x], frame.colors[row * frame.width + column])
    if contrast > f32(_STRONG_CONTRAST):
        return MANY_SAMPLES
    # Fog reveals a jump in depth even where the clear image has no contrast.
    depth, other_depth = pixel.hit.distance, get_pixel(frame, column, row).hit.distance
    is_depth_jump = max(depth, other_depth) > f32(DEPTH_JUMP**4) * min(depth, other_depth)
    return FEW_SAMPLES if contrast > f32(_VISIBLE_CONTRAST) or is_depth_jump else 0


@inline
def _compute_contrast(a: Vec, b: Vec) -> float:
    a, b = clamp_max(a, 1), clamp_max(b, 1)
    return math.sqrt(dot(a - b, a - b) / (f32(2) * dot(a + b, splat(1)) + f32(1e-3)))
