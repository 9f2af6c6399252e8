"""The CPU backend: Embree's acceleration structures and ray packets."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from pycontrol.engines.builtin.backends.embree_api import FLOAT4X4_COLUMN_MAJOR, VERTEX_BUFFER, EmbreeScene, link_embree
from pycontrol.engines.builtin.backends.embree_packets import create_packet_kernel
from pycontrol.engines.builtin.compiling import host_kernel
from pycontrol.engines.builtin.meshes import PackedMesh
from pycontrol.engines.builtin.passes.steps import RayPass
from pycontrol.engines.builtin.tables import CUT_OUT, EVERYTHING, PackedInstance
from pycontrol.jit.devices import BufferPool, CpuDevice
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import as_pointer, get_address

_set_instanced_scene = link_embree("rtcSetGeometryInstancedScene", 2)
_set_transform = link_embree("rtcSetGeometryTransform", 4)
_update_buffer = link_embree("rtcUpdateGeometryBuffer", 3)
_commit_geometry = link_embree("rtcCommitGeometry", 1)
_commit_scene = link_embree("rtcCommitScene", 1)


class EmbreeMeshBvh:
    def __init__(self, mesh: PackedMesh, is_deformable: bool = False) -> None:
        """A deformable BVH has its own vertices. Refitting keeps the topology of the rest pose."""
        self.mesh, self.scene = mesh, EmbreeScene(is_deformable)
        self.vertices = mesh.vertices.copy() if is_deformable else mesh.vertices
        self.vertex_address: int = self.vertices.ctypes.data
        masks = np.flatnonzero(np.bincount(mesh.masks)).tolist()
        for mask in masks:
            # Every geometry lists every triangle, so that Embree's primitive ids are the mesh's own.
            corners = mesh.triangles
            if len(masks) > 1:
                corners = np.where((mesh.masks == mask)[:, None], corners["corners"], np.int32(len(mesh.vertices) - 1))
            self.scene.add_triangles(self.vertices, corners, mask & EVERYTHING, is_filtered=bool(mask & CUT_OUT))
        self.scene.commit()


class EmbreeSceneBvh:
    def __init__(self, mesh_bvhs: Sequence[EmbreeMeshBvh], is_hidden: np.ndarray) -> None:
        self._mesh_bvhs, self._scene = mesh_bvhs, EmbreeScene()
        for hidden in is_hidden.tolist():
            self._scene.add_instance(0 if hidden else EVERYTHING)
        self._geometries = np.array(self._scene.geometries, np.int64)
        self._rest_handles = np.array([bvh.scene.handle for bvh in mesh_bvhs], np.int64)
        self._copies: dict[EmbreeMeshBvh, list[EmbreeMeshBvh]] = defaultdict(list)
        self._posed: list[EmbreeMeshBvh] = []

    def reserve_posed_vertices(self, indices: np.ndarray) -> np.ndarray:
        self._posed, used_counts = [], Counter[EmbreeMeshBvh]()
        for index in indices.tolist():
            rest = self._mesh_bvhs[index]
            copies = self._copies[rest]
            if used_counts[rest] == len(copies):
                copies.append(EmbreeMeshBvh(rest.mesh, is_deformable=True))
            self._posed.append(copies[used_counts[rest]])
            used_counts[rest] += 1
        return np.array([bvh.vertex_address for bvh in self._posed], np.int64)

    def update(self, instances: np.ndarray, posed_indices: np.ndarray) -> tuple[int, int]:
        posed, handles = [bvh.scene for bvh in self._posed[: len(posed_indices)]], self._rest_handles.copy()
        handles[posed_indices] = [scene.handle for scene in posed]
        _refit_scenes(
            np.array([each for scene in posed for each in scene.geometries], np.int64), handles[posed_indices]
        )
        _place_instances(self._geometries, handles, instances.ctypes.data)
        self._scene.commit()
        return self._scene.handle, 0


class EmbreeBackend:
    def __init__(self, thread_count: int = 1) -> None:
        self.device = CpuDevice(thread_count)

    def get_kernel(self, ray_pass: RayPass) -> GridKernel:
        return create_packet_kernel(ray_pass)

    def build_mesh_bvh(self, mesh: PackedMesh) -> EmbreeMeshBvh:
        return EmbreeMeshBvh(mesh)

    def create_scene_bvh(
        self, mesh_bvhs: Sequence[EmbreeMeshBvh], buffers: BufferPool, is_hidden: np.ndarray
    ) -> EmbreeSceneBvh:
        return EmbreeSceneBvh(mesh_bvhs, is_hidden)


@host_kernel
def _refit_scenes(geometries: np.ndarray, scenes: np.ndarray) -> None:
    for geometry in geometries:
        _update_buffer(geometry, VERTEX_BUFFER, 0)
        _commit_geometry(geometry)
    for scene in scenes:
        _commit_scene(scene)


@host_kernel
def _place_instances(geometries: np.ndarray, scenes: np.ndarray, instances: int) -> None:
    for index, geometry in enumerate(geometries):
        _set_instanced_scene(geometry, scenes[index])
        _set_transform(
            geometry, 0, FLOAT4X4_COLUMN_MAJOR, get_address(as_pointer(instances, PackedInstance)[index].columns)
        )
        _commit_geometry(geometry)
