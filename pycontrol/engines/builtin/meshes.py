"""Meshes in the layout that kernels read."""

import math

import numpy as np

from dataset_spec.classes import Label
from pycontrol.engines.builtin.compiling import host_kernel
from pycontrol.engines.builtin.tables import CUT_OUT, FOLIAGE, GLASS, OPAQUE, TRANSLUCENT, Triangle, Vertex
from pycontrol.jit.devices import Device
from pycontrol.jit.structs import as_pointer
from pycontrol.jit.vec import vec
from pycontrol.scene.model import Material, Mesh


class PackedMesh:
    def __init__(self, device: Device, mesh: Mesh, material_indices: dict[Material, int]) -> None:
        self.is_skinned = mesh.skin is not None
        # The extra vertex is NaN, and a backend can disable a triangle by referring to it.
        self.vertices = np.empty(len(mesh.positions) + 1, Vertex.dtype)
        self.vertices[-1:].view(np.float32).fill(np.nan)
        attributes = [
            np.asarray(each, np.float32, order="C") for each in (mesh.positions, mesh.normals, mesh.uvs, mesh.colors)
        ]
        _pack_vertices(self.vertices.ctypes.data, *attributes)

        materials = np.array([material_indices[each] for each in mesh.materials], np.uint16)[mesh.material_ids]
        flags = np.array([TRANSLUCENT * (each.translucency > 0) for each in mesh.materials], np.uint8)[
            mesh.material_ids
        ]
        flags[mesh.labels == Label.VEGETATION] |= FOLIAGE
        self.triangles = np.empty(len(mesh.triangles), Triangle.dtype)
        corners = np.asarray(mesh.triangles, np.int32, order="C")
        _pack_triangles(corners, materials, flags, self.vertices.ctypes.data, self.triangles.ctypes.data)
        self.masks = np.array([_get_ray_mask(each) for each in mesh.materials], np.uint8)[mesh.material_ids]
        self.vertex_buffer, self.triangle_buffer = device.upload(self.vertices), device.upload(self.triangles)


def _get_ray_mask(material: Material) -> int:
    return (GLASS if material.transmission > 0 else OPAQUE) | (0 if material.alpha_map is None else CUT_OUT)


@host_kernel
def _pack_vertices(
    address: int, positions: np.ndarray, normals: np.ndarray, uvs: np.ndarray, colors: np.ndarray
) -> None:
    for index in range(len(positions)):
        vertex = as_pointer(address, Vertex)[index]
        vertex.position = vec(positions[index, 0], positions[index, 1], positions[index, 2], uvs[index, 0])
        vertex.normal = vec(normals[index, 0], normals[index, 1], normals[index, 2], uvs[index, 1])
        vertex.color = vec(colors[index, 0], colors[index, 1], colors[index, 2], 0)


@host_kernel
def _pack_triangles(corners: np.ndarray, materials: np.ndarray, flags: np.ndarray, vertices: int, address: int) -> None:
    for index in range(len(corners)):
        triangle, color = as_pointer(address, Triangle)[index], as_pointer(vertices, Vertex)[corners[index, 0]].color
        for corner in range(3):
            triangle.corners[corner] = corners[index, corner]
        shade = int(math.sqrt(color.x) * 8) + int(math.sqrt(color.y) * 8) * 9 + int(math.sqrt(color.z) * 8) * 81
        triangle.material = materials[index]
        triangle.surface_key = (np.int64(materials[index]) * 743 + shade) << 2 | flags[index]
