"""Export one frame of a scene as glTF: y up, skinning baked, one node per instance."""

import math
from typing import Any, NamedTuple

import numpy as np

from pycontrol.export.glb import ELEMENT_ARRAY_BUFFER, GlbBuilder
from pycontrol.export.materials import MaterialTable, has_textures
from pycontrol.scene.model import Camera, FrameState, Instance, Mesh, Scene
from pycontrol.scene.skinning import skin_mesh
from pycontrol.scene.transforms import GLTF_FROM_WORLD, normalize

# A glTF camera looks along -z with y up.
_OPTICAL_FROM_GLTF_CAMERA = np.diag([1.0, -1.0, -1.0, 1.0])
_NEAR_PLANE_M = 0.05


def encode_glb(scene: Scene, state: FrameState) -> bytes:
    glb = GlbBuilder()
    meshes = _MeshTable(glb, MaterialTable(glb, scene.daylight.exposure))
    nodes = [glb.add_entry("nodes", _build_camera_node(glb, state.camera))]
    for instance_index, instance in enumerate(scene.instances):
        if not len(instance.mesh.triangles):
            continue
        world_from_mesh = state.world_from_mesh[instance_index] if instance.moves else instance.world_from_mesh
        node = {
            "name": f"object{instance.object_id}_slot{instance_index}"
            if instance.object_id
            else f"scenery_slot{instance_index}",
            "mesh": meshes.get_mesh_index(instance, int(state.lamps[instance_index]), state.bones.get(instance_index)),
            "extras": {"instance": int(instance.object_id)},
            **_encode_matrix(GLTF_FROM_WORLD @ world_from_mesh @ GLTF_FROM_WORLD.T),
        }
        nodes.append(glb.add_entry("nodes", node))
    glb.add_entry("scenes", {"nodes": nodes})
    return glb.to_bytes()


def _encode_matrix(transform: np.ndarray) -> dict[str, list[float]]:
    return {} if np.array_equal(transform, np.eye(4)) else {"matrix": transform.T.ravel().tolist()}


def _build_camera_node(glb: GlbBuilder, camera: Camera) -> dict[str, Any]:
    """glTF has no principal point, so the exact intrinsics are stored in `extras`."""
    sensor_width, sensor_height = camera.width / camera.intrinsics[0, 0], camera.height / camera.intrinsics[1, 1]
    entry = {
        "type": "perspective",
        "perspective": {
            "yfov": 2 * math.atan(sensor_height / 2),
            "aspectRatio": float(sensor_width / sensor_height),
            "znear": _NEAR_PLANE_M,
        },
        "extras": {"width": camera.width, "height": camera.height, "intrinsics": camera.intrinsics.tolist()},
    }
    pose = GLTF_FROM_WORLD @ camera.world_from_camera @ _OPTICAL_FROM_GLTF_CAMERA
    return {"name": "camera", "camera": glb.add_entry("cameras", entry), **_encode_matrix(pose)}


class _Submesh(NamedTuple):
    """Triangles that share a material and a label, with the accessors of their pose-independent data."""

    material_id: int
    label: int
    vertices: np.ndarray
    indices: int
    attributes: dict[str, int]


class _MeshTable:
    """Deduplicates meshes. Instances that differ only in materials share their vertex data."""

    def __init__(self, glb: GlbBuilder, materials: MaterialTable) -> None:
        self._glb, self._materials = glb, materials
        self._submeshes: dict[Mesh, list[_Submesh]] = {}
        self._geometries: dict[tuple[Mesh, bytes], list[dict[str, int]]] = {}
        self._mesh_indices: dict[tuple[Mesh, bytes, tuple[int, ...]], int] = {}

    def get_mesh_index(self, instance: Instance, lamps: int, bones: np.ndarray | None) -> int:
        mesh, pose = instance.mesh, b"" if bones is None else bones.tobytes()
        if mesh not in self._submeshes:
            self._submeshes[mesh] = self._split_mesh(mesh)
        submeshes = self._submeshes[mesh]
        if (mesh, pose) not in self._geometries:
            positions, normals = skin_mesh(mesh, bones)
            self._geometries[mesh, pose] = [
                self._add_geometry(positions[submesh.vertices], normals[submesh.vertices]) for submesh in submeshes
            ]
        materials = tuple(
            self._materials.get_material_index(mesh.materials[submesh.material_id], instance.tint, lamps)
            for submesh in submeshes
        )
        if (mesh, pose, materials) not in self._mesh_indices:
            primitives = [
                {
                    "attributes": geometry | submesh.attributes,
                    "indices": submesh.indices,
                    "material": material,
                    "extras": {"label": submesh.label},
                }
                for submesh, geometry, material in zip(submeshes, self._geometries[mesh, pose], materials, strict=True)
            ]
            self._mesh_indices[mesh, pose, materials] = self._glb.add_entry("meshes", {"primitives": primitives})
        return self._mesh_indices[mesh, pose, materials]

    def _split_mesh(self, mesh: Mesh) -> list[_Submesh]:
        keys = mesh.material_ids.astype(np.int32) << 8 | mesh.labels
        submeshes = []
        for key in np.unique(keys).tolist():
            material_id, label = divmod(key, 256)
            vertices, indices = np.unique(mesh.triangles[keys == key].ravel(), return_inverse=True)
            # The largest value of an index type is reserved.
            compact_indices = indices.astype(np.uint16 if len(vertices) < 65535 else np.uint32)
            material, attributes = mesh.materials[material_id], {}
            if has_textures(material):
                attributes["TEXCOORD_0"] = self._glb.add_accessor(mesh.uvs[vertices])
            if ((colors := mesh.colors[vertices]) != 1).any():
                # Four channels keep each vertex aligned to four bytes.
                rgba = np.rint(65535 * np.pad(colors.clip(0, 1), ((0, 0), (0, 1)), constant_values=1))
                attributes["COLOR_0"] = self._glb.add_accessor(rgba.astype(np.uint16), normalized=True)
            submeshes.append(
                _Submesh(
                    material_id,
                    label,
                    vertices,
                    self._glb.add_accessor(compact_indices, ELEMENT_ARRAY_BUFFER),
                    attributes,
                )
            )
        return submeshes

    def _add_geometry(self, positions: np.ndarray, normals: np.ndarray) -> dict[str, int]:
        rotation = GLTF_FROM_WORLD[:3, :3].T.astype(np.float32)
        positions, normals = positions @ rotation, normalize(normals @ rotation)
        # glTF requires unit normals, even on degenerate triangles.
        normals[np.einsum("ij,ij->i", normals, normals) < 0.99] = (0, 1, 0)
        bounds = {"min": positions.min(axis=0).tolist(), "max": positions.max(axis=0).tolist()}
        return {"POSITION": self._glb.add_accessor(positions, **bounds), "NORMAL": self._glb.add_accessor(normals)}
