"""Irradiance probes on a coarse grid in the world. They light the surfaces that secondary rays hit.

A probe is measured when it is first requested, among the instances that never move and with the lamps off. Its value
is thus the same whichever frame measures it, so concurrent frames share the grid with no lock.
"""

import math
from typing import Annotated

import numpy as np

from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem
from pycontrol.engines.builtin.shading.indirect_light import add_later_bounces, estimate_openness_gain, evaluate_bounce
from pycontrol.engines.builtin.shading.rays import set_ray
from pycontrol.engines.builtin.shading.sampling import create_sphere_directions
from pycontrol.engines.builtin.shading.sky import get_unoccluded_light
from pycontrol.engines.builtin.tables import OPAQUE, Frame, QueuedRay
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.structs import Pointer, add_atomically
from pycontrol.jit.vec import Vec, clamp_max, dot, load_vec, replace_w, splat, unpack_bytes, vec

_SIDE, _LAYERS, _CELL_M = 512, 12, 4.0
PROBE_COUNT = _SIDE * _SIDE * _LAYERS
_MAX_OPENNESS = 2.0
# Ledges and clutter leave a surface less open than the air in front of it.
_SURFACE_FRACTION, _HALF_CONFIDENCE_M = 0.85, 1.2
# Farther from the camera a probe would serve too few pixels to be worth its rays.
_RANGE_M, _FADE_M = 140.0, 40.0
# Requests are counted in a window that wraps around, and is wider than the range. Each of its columns is a group.
REQUEST_GROUP_COUNT = int(2 * _RANGE_M / _CELL_M) + 2
REQUEST_GROUP_SIZE = REQUEST_GROUP_COUNT * _LAYERS
_RAY_COUNT = 64
_AXES = np.array([np.eye(4)[axis] * sign for axis in range(3) for sign in (1, -1)], np.float32)
_DIRECTIONS = np.pad(create_sphere_directions(_RAY_COUNT), ((0, 0), (0, 1))).astype(np.float32)


@inline
def request_probe(frame: Frame, ray: QueuedRay) -> None:
    """Choose the probe for the hit of `ray`, and queue it unless it has been measured."""
    ray.probe, hit = -1, ray.hit
    if not frame.has_probes or hit.instance < 0:
        return
    # The ray came through open air, so a probe on its way is seldom inside a wall.
    point = ray.origin + ray.direction * max(hit.distance - f32(1.5), f32(0)) + hit.normal
    offset, cell = point - frame.eye, point * f32(1 / _CELL_M) + vec(_SIDE // 2, _SIDE // 2, 0, 0)
    fade = min((f32(_RANGE_M) - math.sqrt(dot(offset, offset))) * f32(1 / _FADE_M), f32(1))
    if not (fade > 0 and 0 <= cell.x < f32(_SIDE) and 0 <= cell.y < f32(_SIDE) and 0 <= cell.z < f32(_LAYERS)):
        return
    x, y, z = i32(cell.x), i32(cell.y), i32(cell.z)
    # Close to the ray's origin, the openness there is the better estimate.
    ray.probe_confidence = fade * hit.distance / (hit.distance + f32(_HALF_CONFIDENCE_M))
    ray.probe = (x * _SIDE + y) * _LAYERS + z
    first, second, third = _load_sides(frame, ray)
    if not (first and second and third):
        group, row = x % REQUEST_GROUP_COUNT, y % REQUEST_GROUP_COUNT
        if add_atomically(frame.probe_requests, group * REQUEST_GROUP_SIZE + row * _LAYERS + z, 1) == 0:
            frame.probe_queue[group * REQUEST_GROUP_SIZE + add_atomically(frame.probe_counts, group, 1)] = ray.probe


@inline
def sample_probe(frame: Frame, ray: QueuedRay) -> Vec:
    """The openness at the hit of `ray`, with its confidence in the last lane."""
    if ray.probe < 0:
        return splat(0)
    first, second, third = _load_sides(frame, ray)
    weights = ray.hit.normal * ray.hit.normal * f32(1 / 255)
    root = unpack_bytes(first) * weights.x + unpack_bytes(second) * weights.y + unpack_bytes(third) * weights.z
    return replace_w(root * root * f32(_MAX_OPENNESS * _SURFACE_FRACTION), root.w * ray.probe_confidence)


@inline
def _load_sides(frame: Frame, ray: QueuedRay) -> tuple[int, int, int]:
    sides, normal = frame.probes[ray.probe].sides, ray.hit.normal
    return sides[int(normal.x < 0)], sides[2 + int(normal.y < 0)], sides[4 + int(normal.z < 0)]


class _ProbeItem(WorkItem):
    centre: Vec
    direct: Vec
    light: Annotated[Pointer[Vec], 6]
    unoccluded: Annotated[Pointer[Vec], 6]
    probe: int
    ray_count: int
    sees_sky: bool


@inline
def _start_probe(frame: Frame, item: _ProbeItem) -> bool:
    item.probe = frame.probe_queue[item.group * REQUEST_GROUP_SIZE + item.offset]
    column, z = divmod(item.probe, _LAYERS)
    item.centre = (vec(column // _SIDE - _SIDE // 2, column % _SIDE - _SIDE // 2, z, 0) + 0.5) * _CELL_M
    item.ray_count, item.sees_sky = 0, False
    for side in range(6):
        item.light[side] = item.unoccluded[side] = splat(0)
    return True


@inline
def _generate_ray_or_finish(frame: Frame, item: _ProbeItem) -> bool:
    if item.ray_count < _RAY_COUNT:
        set_ray(item.ray, item.centre, load_vec(_DIRECTIONS, item.ray_count), OPAQUE)
        item.ray_count += 1
        return True
    # A probe that sees no sky is inside a building. Its confidence is not quite zero, which would mean unmeasured.
    confidence = 255 if item.sees_sky else 1
    for side in range(6):
        scale = f32(4 / _RAY_COUNT) / get_unoccluded_light(frame, load_vec(_AXES, side))
        light = add_later_bounces(item.light[side] * scale, item.unoccluded[side] * scale)
        light = clamp_max(light * f32(1 / _MAX_OPENNESS), 1)
        word = _encode(light.x) | _encode(light.y) << 8 | _encode(light.z) << 16 | confidence << 24
        frame.probes[item.probe].sides[side] = word
    return False


@inline
def _shade_hit(frame: Frame, item: _ProbeItem) -> None:
    direction = item.ray.direction
    bounce = evaluate_bounce(frame, item.centre, direction, item.hit, f32(0.5), item.shadow_ray)
    rise_m = direction.z * min(item.hit.distance, f32(1e3))
    _accumulate(item.light, direction, bounce.emitted + bounce.unoccluded * estimate_openness_gain(rise_m))
    _accumulate(item.unoccluded, direction, bounce.unoccluded)
    item.direct = bounce.direct
    item.sees_sky |= item.hit.instance < 0


@inline
def _add_direct_light(frame: Frame, item: _ProbeItem) -> None:
    if item.is_lit:
        _accumulate(item.light, item.ray.direction, item.direct)


@inline
def _accumulate(sums: Pointer[Vec], direction: Vec, color: Vec) -> None:
    for side in range(6):
        sums[side] += color * max(dot(direction, load_vec(_AXES, side)), f32(0))


@inline
def _encode(value: float) -> int:
    return int(math.sqrt(value) * f32(255) + f32(0.5))


MEASURE_PROBES = RayPass(
    "measure_probes",
    _ProbeItem,
    _start_probe,
    (Trace.HITS, _shade_hit, Trace.SHADOWS, _add_direct_light),
    repeat_while=_generate_ray_or_finish,
    is_order_independent=True,
)
