"""Refitting the BVHs of posed meshes on the device: one launch for each depth, from the leaves up."""

from pycontrol.engines.builtin.backends.bvh_nodes import (
    WIDTH,
    Box,
    LeafTriangle,
    Node,
    NodeBoxes,
    clear_box,
    decode_leaf,
    extend_by_node,
    extend_by_triangle,
    get_triangle_index,
    set_child_boxes,
    set_leaf_triangle,
)
from pycontrol.engines.builtin.compiling import SOURCE_DIRECTORIES
from pycontrol.engines.builtin.tables import Triangle, Vertex
from pycontrol.jit import inline
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import Pointer, Struct, allocate_local


class MeshTree(Struct):
    """The BVH of one mesh, in the rest pose or posed."""

    bounds: Box
    nodes: Pointer[Node]
    leaves: Pointer[LeafTriangle]
    vertices: Pointer[Vertex]
    triangles: Pointer[Triangle]
    node_count: int
    triangle_count: int
    vertex_count: int
    depth: int


class RefitParameters(Struct):
    rest_trees: Pointer[MeshTree]
    posed_trees: Pointer[MeshTree]
    depth: int


@inline
def _refit_node(parameters: RefitParameters, tree_index: int, node_index: int) -> None:
    rest, posed = parameters.rest_trees[tree_index], parameters.posed_trees[tree_index]
    if node_index >= rest.node_count or rest.nodes[node_index].depth != parameters.depth:
        return
    node, boxes = posed.nodes[node_index], allocate_local(NodeBoxes).children
    for slot in range(WIDTH):
        child = node.children[slot] = rest.nodes[node_index].children[slot]
        clear_box(boxes[slot])
        if child > 0:
            extend_by_node(boxes[slot], posed.nodes[child])
        elif child < 0:
            start, end = decode_leaf(child)
            for position in range(start, end):
                index, mask = get_triangle_index(rest.leaves[position]), rest.leaves[position].mask
                set_leaf_triangle(posed.leaves[position], posed.vertices, posed.triangles[index], index, mask)
                extend_by_triangle(boxes[slot], posed.leaves[position])
    set_child_boxes(node, boxes)
    if node_index == 0:
        clear_box(posed.bounds)
        extend_by_node(posed.bounds, node)


REFIT_NODES = GridKernel("refit_nodes", RefitParameters, SOURCE_DIRECTORIES, _refit_node)
