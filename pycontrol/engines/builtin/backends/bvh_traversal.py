"""Tracing one ray through the two-level software BVH."""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from pycontrol.engines.builtin.backends.bvh_nodes import (
    MAX_DEPTH,
    WIDTH,
    LeafInstance,
    LeafTriangle,
    Node,
    decode_leaf,
    get_triangle_index,
)
from pycontrol.engines.builtin.passes.steps import WorkItem
from pycontrol.engines.builtin.shading.rays import record_miss, record_normal
from pycontrol.engines.builtin.shading.textures import is_cut_out
from pycontrol.engines.builtin.tables import CUT_OUT, Frame, Hit, Ray
from pycontrol.jit import f32, i32, i64, inline
from pycontrol.jit.structs import Int64, Pointer, Struct, allocate_local, as_pointer
from pycontrol.jit.vec import Vec, cross, dot, get_float_bits, maximum, minimum, splat, vec

# Stack entries that are neither nodes nor leaves.
_FINISHED, _LEAVE_INSTANCE = -(1 << 31), 1 - (1 << 31)
_MISSED = 0x7F800000 << 32  # an entry at infinite distance
_MIN_COMPONENT, _MAX_DISTANCE = 1e-18, 1e16
_EDGE_TOLERANCE = 2.0**-23


class _Stack(Struct):
    """An entry has the bits of a distance above a child, so entries sort by distance as integers."""

    entries: Annotated[Pointer[Int64], 2 * (WIDTH - 1) * MAX_DEPTH + 2]


@inline
def _make_entry(distance: float, child: int) -> int:
    return i64(get_float_bits(distance)) << 32 | child & 0xFFFFFFFF


@inline
def _invert(value: float) -> float:
    return f32(1) / (value if abs(value) > f32(_MIN_COMPONENT) else f32(_MIN_COMPONENT))


@inline
def _prepare_slabs(origin: Vec, direction: Vec) -> tuple[Vec, Vec]:
    """The distance to the plane p along an axis is p * inverse + shift."""
    inverse = vec(_invert(direction.x), _invert(direction.y), _invert(direction.z), 0)
    return inverse, origin * inverse * -1


@inline
def _intersect_slabs(node: Node, axis: int, inverse: float, shift: float) -> tuple[Vec, Vec]:
    flip = 3 if inverse < 0 else 0
    return node.planes[axis + flip] * inverse + shift, node.planes[axis + 3 - flip] * inverse + shift


@inline
def _intersect_children(node: Node, inverse: Vec, shift: Vec, far: float) -> tuple[int, int, int, int]:
    """Stack entries, nearest first."""
    near_x, far_x = _intersect_slabs(node, 0, inverse.x, shift.x)
    near_y, far_y = _intersect_slabs(node, 1, inverse.y, shift.y)
    near_z, far_z = _intersect_slabs(node, 2, inverse.z, shift.z)
    enter = maximum(maximum(near_x, near_y), maximum(near_z, splat(_MIN_COMPONENT)))
    leave = minimum(minimum(far_x, far_y), minimum(far_z, splat(far))) * f32(1 + 2.0**-21)
    a = _make_entry(enter.x if enter.x <= leave.x else f32(np.inf), node.children[0])
    b = _make_entry(enter.y if enter.y <= leave.y else f32(np.inf), node.children[1])
    c = _make_entry(enter.z if enter.z <= leave.z else f32(np.inf), node.children[2])
    d = _make_entry(enter.w if enter.w <= leave.w else f32(np.inf), node.children[3])
    a, b = _sort_pair(a, b)
    c, d = _sort_pair(c, d)
    a, c = _sort_pair(a, c)
    b, d = _sort_pair(b, d)
    b, c = _sort_pair(b, c)
    return a, b, c, d


@inline
def _sort_pair(a: int, b: int) -> tuple[int, int]:
    is_swapped = i32(b >> 32) < i32(a >> 32)
    return b if is_swapped else a, a if is_swapped else b


@inline
def _pop_child(stack: Pointer[Int64], size: int, far: float) -> tuple[int, int]:
    """The top entry that is not beyond `far`, and the new size."""
    size = i32(size - 1)
    while i32(stack[size] >> 32) > get_float_bits(far):
        size = i32(size - 1)
    return i32(stack[size]), size


@inline
def _push_entry(stack: Pointer[Int64], size: int, entry: int) -> int:
    if i32(entry >> 32) == _MISSED >> 32:
        return size
    stack[size] = entry
    return i32(size + 1)


@inline
def _intersect_triangle(triangle: LeafTriangle, origin: Vec, direction: Vec) -> tuple[float, float, float, Vec]:
    """The distance, which is 0 for a miss, u, v and the normal.

    The two triangles at an edge compute exactly opposite Plücker products for it, so no ray passes between them.
    """
    a, b, c = triangle.a - origin, triangle.b - origin, triangle.c - origin
    u, v = dot(cross(c - a, c + a), direction), dot(cross(a - b, a + b), direction)
    w = dot(cross(b - c, b + c), direction)
    total = u + v + w
    tolerance = abs(total) * f32(_EDGE_TOLERANCE)
    if not (min(u, v, w) >= -tolerance or max(u, v, w) <= tolerance) or total == 0:
        return f32(0), f32(0), f32(0), splat(0)
    normal = cross(triangle.b - triangle.a, triangle.c - triangle.a)
    return dot(a, normal) / dot(direction, normal), u / total, v / total, normal


def _create_traversal(stops_at_any_hit: bool) -> Callable[[Frame, Ray, Hit], tuple[float, Vec]]:
    @inline
    def traverse(frame: Frame, ray: Ray, hit: Hit) -> tuple[float, Vec]:
        """Set the ids and barycentrics of `hit`, and return the distance and the normal in the mesh's frame."""
        stack, size = allocate_local(_Stack).entries, i32(1)
        stack[0] = _make_entry(f32(0), _FINISHED)
        origin, direction, far = ray.origin, ray.direction, min(ray.max_distance, f32(_MAX_DISTANCE))
        inverse, shift = _prepare_slabs(origin, direction)
        nodes, instances = as_pointer(frame.bvh, Node), as_pointer(frame.bvh_instances, LeafInstance)
        child, current, hit_normal, hit.instance = i32(0), i32(-1), splat(0), -1
        # A NaN would enter every box, including those of absent children.
        if not abs(dot(direction, direction) + dot(origin, origin) + far) < f32(np.inf):
            return far, hit_normal
        while True:
            while child >= 0:
                a, b, c, d = _intersect_children(nodes[child], inverse, shift, far)
                if i32(a >> 32) == _MISSED >> 32:
                    child, size = _pop_child(stack, size, far)
                else:
                    child, size = i32(a), _push_entry(stack, _push_entry(stack, _push_entry(stack, size, d), c), b)
            if child == _FINISHED:
                return far, hit_normal
            start, end = decode_leaf(child)
            if child == _LEAVE_INSTANCE:
                origin, direction, nodes, current = ray.origin, ray.direction, as_pointer(frame.bvh, Node), i32(-1)
                inverse, shift = _prepare_slabs(origin, direction)
            elif current < 0:
                columns, nodes, current, child = instances[start].columns, instances[start].nodes, start, i32(0)
                origin = columns[0] * origin.x + columns[1] * origin.y + columns[2] * origin.z + columns[3]
                direction = columns[0] * direction.x + columns[1] * direction.y + columns[2] * direction.z
                inverse, shift = _prepare_slabs(origin, direction)
                size = _push_entry(stack, size, _make_entry(f32(0), _LEAVE_INSTANCE))
                continue
            else:
                instance = instances[current]
                for position in range(start, end):
                    triangle = instance.triangles[position]
                    distance, u, v, normal = _intersect_triangle(triangle, origin, direction)
                    mask, index = i32(triangle.mask), get_triangle_index(triangle)
                    if not (0 < distance < far and mask & ray.mask):
                        continue
                    if mask & CUT_OUT and is_cut_out(frame, instance.index, index, u, v):
                        continue
                    far, hit_normal = distance, normal
                    hit.instance, hit.triangle, hit.u, hit.v = instance.index, index, u, v
                    if stops_at_any_hit:
                        return far, hit_normal
            child, size = _pop_child(stack, size, far)

    return traverse


_find_closest_hit, _find_any_hit = _create_traversal(False), _create_traversal(True)


@inline
def trace_hit(frame: Frame, item: WorkItem) -> None:
    if item.ray.mask:
        distance, normal = _find_closest_hit(frame, item.ray, item.hit)
        if item.hit.instance < 0:
            record_miss(item.hit)
        else:
            record_normal(frame, item.hit, item.ray.direction, normal, distance)
        item.ray.mask = 0


@inline
def trace_shadow(frame: Frame, item: WorkItem) -> None:
    item.is_lit = False
    if item.shadow_ray.mask:
        hit = allocate_local(Hit)
        _find_any_hit(frame, item.shadow_ray, hit)
        item.is_lit, item.shadow_ray.mask = hit.instance < 0, 0
