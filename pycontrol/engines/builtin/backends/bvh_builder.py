"""Building the software BVH on the host, top down, by the binned surface area heuristic."""

from typing import Annotated

import numpy as np

from pycontrol.engines.builtin.backends.bvh_nodes import (
    MAX_DEPTH,
    WIDTH,
    Box,
    Node,
    NodeBoxes,
    clear_box,
    encode_leaf,
    extend_box,
    set_child_boxes,
)
from pycontrol.engines.builtin.compiling import host_kernel
from pycontrol.jit import f32, inline, subroutine
from pycontrol.jit.structs import Pointer, Struct, allocate_local, as_pointer
from pycontrol.jit.vec import Vec, dot, vec

_MAX_BINS = 16


class _Range(Struct):
    bounds: Box
    centres: Box  # of twice the centres
    start: int
    end: int


class _Bin(Struct):
    bounds: Box
    count: int
    right_cost: float


class _Scratch(Struct):
    ranges: Annotated[Pointer[_Range], WIDTH]
    bins: Annotated[Pointer[_Bin], 3 * _MAX_BINS]


def build_bvh(boxes: np.ndarray, leaf_size: int) -> tuple[np.ndarray, np.ndarray]:
    """From rows of `Box`, which are permuted. Returns the nodes, and the index of the box at each leaf position."""
    nodes, order = np.zeros(max(len(boxes), 1), Node.dtype), np.arange(len(boxes), dtype=np.int32)
    return nodes[: _build_nodes(boxes.ctypes.data, order, nodes.ctypes.data, leaf_size)], order


@host_kernel
def _build_nodes(box_address: int, order: np.ndarray, node_address: int, leaf_size: int) -> int:
    """Breadth first: the nodes are their own work queue. Returns their count."""
    boxes, nodes, scratch = as_pointer(box_address, Box), as_pointer(node_address, Node), allocate_local(_Scratch)
    ranges, child_boxes = scratch.ranges, allocate_local(NodeBoxes).children
    nodes[0].end, node_count, node_index = len(order), 1, 0
    while node_index < node_count:
        node, range_count = nodes[node_index], 1
        _measure_range(ranges[0], boxes, node.start, node.end)
        # Where an uneven split could exceed MAX_DEPTH, the fullest range is halved instead.
        is_balanced = node.end - node.start > 1 << 2 * (MAX_DEPTH - 2 - node.depth)
        while range_count < WIDTH:
            chosen = _choose_range(ranges, range_count, leaf_size, is_balanced)
            if chosen < 0:
                break
            start, end = ranges[chosen].start, ranges[chosen].end
            middle = start if is_balanced else _partition_range(ranges[chosen], boxes, order, scratch.bins)
            middle = middle if start < middle < end else (start + end) // 2
            _measure_range(ranges[chosen], boxes, start, middle)
            _measure_range(ranges[range_count], boxes, middle, end)
            range_count += 1
        for slot in range(WIDTH):
            clear_box(child_boxes[slot])
            start, end = ranges[slot].start, ranges[slot].end
            if slot >= range_count or start == end:
                continue
            child_boxes[slot] = ranges[slot].bounds
            if end - start <= leaf_size:
                node.children[slot] = encode_leaf(start, end - start)
            else:
                child, node.children[slot] = nodes[node_count], node_count
                child.start, child.end, child.depth = start, end, node.depth + 1
                node_count += 1
        set_child_boxes(node, child_boxes)
        node_index += 1
    return node_count


@inline
def _compute_half_area(box: Box) -> float:
    size = box.upper - box.lower
    return dot(size, vec(size.y, size.z, size.x, 0))


@subroutine
def _measure_range(target: _Range, boxes: Pointer[Box], start: int, end: int) -> None:
    bounds, centres = allocate_local(Box), allocate_local(Box)
    clear_box(bounds)
    clear_box(centres)
    for index in range(start, end):
        box = boxes[index]
        extend_box(bounds, box.lower, box.upper)
        extend_box(centres, box.lower + box.upper, box.lower + box.upper)
    target.bounds, target.centres, target.start, target.end = bounds, centres, start, end


@inline
def _choose_range(ranges: Pointer[_Range], range_count: int, leaf_size: int, by_count: bool) -> int:
    """The largest range that is too full for a leaf, or -1."""
    chosen, largest = -1, f32(-1)
    for index in range(range_count):
        count = ranges[index].end - ranges[index].start
        size = f32(count) if by_count else _compute_half_area(ranges[index].bounds)
        if count > leaf_size and size > largest:
            chosen, largest = index, size
    return chosen


@inline
def _get_bin(position: Vec, axis: int) -> int:
    return int(position.x if axis == 0 else position.y if axis == 1 else position.z)


@inline
def _partition_range(source: _Range, boxes: Pointer[Box], order: np.ndarray, bins: Pointer[_Bin]) -> int:
    """Split at the plane of least cost. Returns the index at which the second part starts."""
    start, end, origin = source.start, source.end, source.centres.lower
    bin_count = min(_MAX_BINS, end - start)
    scale = (f32(bin_count) - f32(0.01)) / (source.centres.upper - origin + f32(1e-12))
    for index in range(3 * bin_count):
        clear_box(bins[index].bounds)
        bins[index].count = 0
    for index in range(start, end):
        lower, upper = boxes[index].lower, boxes[index].upper
        for axis in range(3):
            target = bins[axis * bin_count + _get_bin((lower + upper - origin) * scale, axis)]
            extend_box(target.bounds, lower, upper)
            target.count += 1
    axis, first_right_bin = _find_best_split(bins, bin_count, end - start)

    left, right, swapped = start + 0, end - 1, allocate_local(NodeBoxes).children
    while left <= right:
        if _get_bin((boxes[left].lower + boxes[left].upper - origin) * scale, axis) < first_right_bin:
            left += 1
        else:
            swapped[0] = boxes[left]
            boxes[left] = boxes[right]
            boxes[right] = swapped[0]
            order[left], order[right] = order[right], order[left]
            right -= 1
    return left


@inline
def _find_best_split(bins: Pointer[_Bin], bin_count: int, total_count: int) -> tuple[int, int]:
    best_cost, best_axis, best_bin, box = f32(np.inf), 0, 0, allocate_local(Box)
    for axis in range(3):
        clear_box(box)
        count = 0
        for index in range(bin_count - 1, 0, -1):
            current = bins[axis * bin_count + index]
            extend_box(box, current.bounds.lower, current.bounds.upper)
            count += current.count
            current.right_cost = _compute_half_area(box) * f32(count)
        clear_box(box)
        count = 0
        for index in range(1, bin_count):
            previous = bins[axis * bin_count + index - 1]
            extend_box(box, previous.bounds.lower, previous.bounds.upper)
            count += previous.count
            cost = _compute_half_area(box) * f32(count) + bins[axis * bin_count + index].right_cost
            if 0 < count < total_count and cost < best_cost:
                best_cost, best_axis, best_bin = cost, axis, index
    return best_axis, best_bin
