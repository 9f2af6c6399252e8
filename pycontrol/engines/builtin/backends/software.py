"""The backend that traverses its own two-level BVH: on CUDA, and on the CPU where tests compare it with Embree."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pycontrol.engines.builtin.backends.bvh_builder import build_bvh
from pycontrol.engines.builtin.backends.bvh_nodes import (
    Box,
    LeafInstance,
    LeafTriangle,
    Node,
    clear_box,
    extend_by_padded,
    extend_by_triangle,
    set_leaf_triangle,
)
from pycontrol.engines.builtin.backends.bvh_refit import REFIT_NODES, MeshTree, RefitParameters
from pycontrol.engines.builtin.backends.bvh_traversal import trace_hit, trace_shadow
from pycontrol.engines.builtin.backends.composition import Stage, compose_pass
from pycontrol.engines.builtin.compiling import SOURCE_DIRECTORIES, host_kernel
from pycontrol.engines.builtin.meshes import PackedMesh
from pycontrol.engines.builtin.passes.steps import RayPass, Step, Trace, initialize_item
from pycontrol.engines.builtin.tables import Frame, PackedInstance, Triangle, Vertex
from pycontrol.jit import f32, inline
from pycontrol.jit.devices import BufferPool, Device
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import allocate_local, as_pointer
from pycontrol.jit.vec import Vec, cross, dot, maximum, vec

_LEAF_TRIANGLES = 3


class SoftwareMeshBvh:
    def __init__(self, device: Device, mesh: PackedMesh) -> None:
        count, geometry = len(mesh.triangles), (mesh.vertices.ctypes.data, mesh.triangles.ctypes.data, mesh.masks)
        leaves, boxes = np.empty(count, LeafTriangle.dtype), np.empty(count, Box.dtype)
        _gather_triangles(*geometry, np.arange(count, dtype=np.int32), leaves.ctypes.data, boxes.ctypes.data)
        nodes, order = build_bvh(boxes, _LEAF_TRIANGLES)
        _gather_triangles(*geometry, order, leaves.ctypes.data, boxes.ctypes.data)
        self._buffers = device.upload(nodes), device.upload(leaves), mesh.vertex_buffer, mesh.triangle_buffer
        planes = nodes["planes"][0]
        bounds = (*planes[:3].min(axis=1), 0), (*planes[3:].max(axis=1), 0)
        sizes = len(nodes), count, len(mesh.vertices), nodes["depth"][-1]
        self.tree = (bounds, *(buffer.address for buffer in self._buffers), *sizes)


class SoftwareSceneBvh:
    def __init__(self, mesh_bvhs: Sequence[SoftwareMeshBvh], buffers: BufferPool, is_hidden: np.ndarray) -> None:
        self._mesh_bvhs, self._buffers, self._is_hidden = mesh_bvhs, buffers, is_hidden
        positions = {bvh: position for position, bvh in enumerate(dict.fromkeys(mesh_bvhs))}
        self._rest_trees = np.array([bvh.tree for bvh in positions], MeshTree.dtype)[
            [positions[bvh] for bvh in mesh_bvhs]
        ]
        self._posed_trees = self._rest_trees[:0]

    def reserve_posed_vertices(self, indices: np.ndarray) -> np.ndarray:
        self._posed_trees = trees = self._rest_trees[indices]
        arrays = ("nodes", "node", Node), ("leaves", "triangle", LeafTriangle), ("vertices", "vertex", Vertex)
        for field, element, struct in arrays:
            sizes = trees[f"{element}_count"].astype(np.int64) * struct.dtype.itemsize
            trees[field] = self._buffers.reserve(f"posed {field}", int(sizes.sum())).address + sizes.cumsum() - sizes
        return trees["vertices"]

    def update(self, instances: np.ndarray, posed_indices: np.ndarray) -> tuple[int, int]:
        trees = self._rest_trees.copy()
        if len(posed_indices):
            trees[posed_indices] = self._refit_posed_trees(trees[posed_indices])
        leaves, boxes = np.empty(len(trees), LeafInstance.dtype), np.empty(len(trees), Box.dtype)
        addresses = (array.ctypes.data for array in (instances, trees, leaves, boxes))
        nodes, order = build_bvh(boxes[: _gather_instances(self._is_hidden, *addresses)], leaf_size=1)
        return self._buffers.write("top nodes", nodes), self._buffers.write("top leaves", leaves.take(order))

    def _refit_posed_trees(self, rest_trees: np.ndarray) -> np.ndarray:
        """Returns the posed trees with their new bounds."""
        buffers, parameters = self._buffers, np.zeros(1, RefitParameters.dtype)
        parameters["rest_trees"] = buffers.write("rest trees", rest_trees)
        parameters["posed_trees"] = buffers.write("posed trees", self._posed_trees)
        node_count = int(rest_trees["node_count"].max())
        for depth in range(rest_trees["depth"].max(), -1, -1):
            parameters["depth"] = depth
            buffers.stream.launch(REFIT_NODES, parameters, range(len(rest_trees)), node_count)
        return buffers.stream.read(buffers["posed trees"], rest_trees.shape, MeshTree.dtype)


class SoftwareBackend:
    def __init__(self, device: Device) -> None:
        self.device = device

    def get_kernel(self, ray_pass: RayPass) -> GridKernel:
        return create_item_kernel(ray_pass)

    def build_mesh_bvh(self, mesh: PackedMesh) -> SoftwareMeshBvh:
        return SoftwareMeshBvh(self.device, mesh)

    def create_scene_bvh(
        self, mesh_bvhs: Sequence[SoftwareMeshBvh], buffers: BufferPool, is_hidden: np.ndarray
    ) -> SoftwareSceneBvh:
        return SoftwareSceneBvh(mesh_bvhs, buffers, is_hidden)


@cache
def create_item_kernel(ray_pass: RayPass) -> GridKernel:
    """Each element runs all the steps of one item, which so stays in registers."""

    def adapt_step(step: Step) -> Stage:
        return (trace_shadow if step.is_shadow else trace_hit) if isinstance(step, Trace) else step

    start_item, item_class = ray_pass.start, ray_pass.item
    finish_item = compose_pass(ray_pass, adapt_step, adapt_step)

    @inline
    def process_item(frame: Frame, group: int, offset: int) -> None:
        item = allocate_local(item_class)
        initialize_item(item, group, offset)
        if start_item(frame, item):
            finish_item(frame, item)

    return GridKernel(f"software_{ray_pass.name}", Frame, SOURCE_DIRECTORIES, process_item)


@host_kernel
def _gather_triangles(
    vertices: int, triangles: int, masks: np.ndarray, order: np.ndarray, leaves: int, boxes: int
) -> None:
    for position, index in enumerate(order):
        leaf, box = as_pointer(leaves, LeafTriangle)[position], as_pointer(boxes, Box)[position]
        triangle = as_pointer(triangles, Triangle)[index]
        set_leaf_triangle(leaf, as_pointer(vertices, Vertex), triangle, index, f32(masks[index]))
        clear_box(box)
        # Like Embree, skip a triangle that is not finite. No ray can hit it, wherever its box is.
        if dot(leaf.a, leaf.a) + dot(leaf.b, leaf.b) + dot(leaf.c, leaf.c) < np.inf:
            extend_by_triangle(box, leaf)


@host_kernel
def _gather_instances(is_hidden: np.ndarray, instances: int, trees: int, leaves: int, boxes: int) -> int:
    """Write a leaf and a box in the world for each instance that a ray can hit, and return their count."""
    count = 0
    for index in range(len(is_hidden)):
        columns, tree = as_pointer(instances, PackedInstance)[index].columns, as_pointer(trees, MeshTree)[index]
        x, y, z, translation = columns[0], columns[1], columns[2], columns[3]
        determinant = dot(x, cross(y, z))
        if (
            is_hidden[index]
            or tree.triangle_count == 0
            or not 0 < abs(determinant) + dot(translation, translation) * 0 < np.inf
        ):
            continue
        leaf, box = as_pointer(leaves, LeafInstance)[count], as_pointer(boxes, Box)[count]
        a, b, c = cross(y, z) / determinant, cross(z, x) / determinant, cross(x, y) / determinant
        leaf.columns[0], leaf.columns[1], leaf.columns[2] = (
            vec(a.x, b.x, c.x, 0),
            vec(a.y, b.y, c.y, 0),
            vec(a.z, b.z, c.z, 0),
        )
        leaf.columns[3] = vec(dot(a, translation), dot(b, translation), dot(c, translation), 0) * -1
        leaf.nodes, leaf.triangles, leaf.index = tree.nodes, tree.leaves, index
        centre, extent = (tree.bounds.upper + tree.bounds.lower) * 0.5, (tree.bounds.upper - tree.bounds.lower) * 0.5
        centre = x * centre.x + y * centre.y + z * centre.z + translation
        extent = _absolute(x) * extent.x + _absolute(y) * extent.y + _absolute(z) * extent.z
        clear_box(box)
        extend_by_padded(box, centre - extent, centre + extent)
        count += 1
    return count


@inline
def _absolute(value: Vec) -> Vec:
    return maximum(value, value * -1)
