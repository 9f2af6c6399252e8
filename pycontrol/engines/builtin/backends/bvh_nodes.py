"""The layout of the software BVH: nodes with four children, over triangles or over instances."""

from typing import Annotated

from pycontrol.engines.builtin.tables import Triangle, Vertex
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.structs import LastLane, Pointer, Struct
from pycontrol.jit.vec import Vec, maximum, minimum, replace_w, splat, vec

WIDTH = 4
# Bounds of an empty box. They are finite, so that the slab test gives no NaN.
EMPTY_EXTENT = 1e18
# No tree is deeper, which bounds the traversal stack.
MAX_DEPTH = 28


class Box(Struct):
    lower: Vec
    upper: Vec


class NodeBoxes(Struct):
    children: Annotated[Pointer[Box], WIDTH]


class Node(Struct):
    """One cache line of a GPU. The root is node 0, and children follow their parents."""

    planes: Annotated[Pointer[Vec], 6]  # lower x, y and z, then upper; a lane for each child
    children: Annotated[Pointer[int], WIDTH]  # a node's index, 0 for none, or a negative leaf: see `encode_leaf`
    depth: int
    start: int  # the range of primitives under it
    end: int


class LeafTriangle(Struct):
    """Integers are stored as floats, since their bits would be slow denormals in vector arithmetic."""

    a: Vec
    index_low: LastLane  # 16 bits of its index in the mesh
    b: Vec
    index_high: LastLane
    c: Vec
    mask: LastLane


class LeafInstance(Struct):
    columns: Annotated[Pointer[Vec], 4]  # of mesh_from_world
    nodes: Pointer[Node]
    triangles: Pointer[LeafTriangle]
    index: int


@inline
def encode_leaf(start: int, count: int) -> int:
    return ~(start << 2 | count - 1)


@inline
def decode_leaf(child: int) -> tuple[int, int]:
    """The start and end of its primitives."""
    start = i32(~child >> 2)
    return start, i32(start + (~child & 3) + 1)


@inline
def get_triangle_index(triangle: LeafTriangle) -> int:
    return i32(triangle.index_high) << 16 | i32(triangle.index_low)


@inline
def set_leaf_triangle(
    leaf: LeafTriangle, vertices: Pointer[Vertex], triangle: Triangle, index: int, mask: float
) -> None:
    leaf.a = replace_w(vertices[triangle.corners[0]].position, index & 0xFFFF)
    leaf.b = replace_w(vertices[triangle.corners[1]].position, index >> 16)
    leaf.c = replace_w(vertices[triangle.corners[2]].position, mask)


@inline
def clear_box(box: Box) -> None:
    box.lower, box.upper = splat(EMPTY_EXTENT), splat(-EMPTY_EXTENT)


@inline
def extend_box(box: Box, lower: Vec, upper: Vec) -> None:
    box.lower, box.upper = minimum(box.lower, lower), maximum(box.upper, upper)


@inline
def extend_by_padded(box: Box, lower: Vec, upper: Vec) -> None:
    """The padding exceeds the rounding error of the slab test, so that it never culls a hit."""
    padding = maximum(lower * -1, upper) * f32(1e-6) + f32(3e-4)
    extend_box(box, replace_w(lower - padding, 0), replace_w(upper + padding, 0))


@inline
def extend_by_triangle(box: Box, triangle: LeafTriangle) -> None:
    a, b, c = triangle.a, triangle.b, triangle.c
    extend_by_padded(box, minimum(minimum(a, b), c), maximum(maximum(a, b), c))


@inline
def extend_by_node(box: Box, node: Node) -> None:
    planes = node.planes
    lower = vec(_min_lane(planes[0]), _min_lane(planes[1]), _min_lane(planes[2]), 0)
    extend_box(box, lower, vec(_min_lane(planes[3] * -1), _min_lane(planes[4] * -1), _min_lane(planes[5] * -1), 0) * -1)


@inline
def _min_lane(value: Vec) -> float:
    return min(value.x, value.y, value.z, value.w)


@inline
def set_child_boxes(node: Node, boxes: Pointer[Box]) -> None:
    _transpose_into(node, 0, boxes[0].lower, boxes[1].lower, boxes[2].lower, boxes[3].lower)
    _transpose_into(node, 3, boxes[0].upper, boxes[1].upper, boxes[2].upper, boxes[3].upper)


@inline
def _transpose_into(node: Node, first_plane: int, a: Vec, b: Vec, c: Vec, d: Vec) -> None:
    node.planes[first_plane] = vec(a.x, b.x, c.x, d.x)
    node.planes[first_plane + 1] = vec(a.y, b.y, c.y, d.y)
    node.planes[first_plane + 2] = vec(a.z, b.z, c.z, d.z)
