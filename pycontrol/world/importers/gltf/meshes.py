"""Convert glTF meshes to `Mesh`."""

from dataclasses import replace
from functools import cache

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from dataset_spec.gltf_file import GltfContent
from pycontrol.scene.model import Mesh, Skin
from pycontrol.scene.skinning import skin_mesh
from pycontrol.scene.skinning.binding import merge_meshes, select_top_influences
from pycontrol.scene.transforms import normalize, transform_points
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.document import Document
from pycontrol.world.importers.gltf.materials import MaterialReader
from pycontrol.world.importers.gltf.node_tree import NodeTree

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_LABEL_IDS = frozenset(Label) - {Label.SKY}


class GltfModel:
    """A parsed glTF file. Its meshes are in the file's axes and units."""

    def __init__(self, file: GltfContent, max_nodes: int, max_triangles: int) -> None:
        self.document = Document(file)
        self.tree, self._materials = NodeTree(self.document, max_nodes), MaterialReader(self.document)
        self._max_triangles, self._allocated_triangles = max_triangles, 0
        self._read_mesh_cached = cache(self._read_mesh)
        self.mesh_nodes = [
            index for index in self.tree.visible_nodes if self._count_mesh_triangles(self.tree.nodes[index].mesh)
        ]
        if not self.mesh_nodes:
            raise FogtownError(f"{file.name} has no triangles in its scene; export it with its meshes")
        self.reserve_triangles(
            sum(map(self._count_mesh_triangles, {self.tree.nodes[index].mesh for index in self.mesh_nodes}))
        )
        self._allocated_triangles = 0

    def reserve_triangles(self, triangle_count: int) -> None:
        """Count triangles that are about to be allocated, and raise `FogtownError` above the limit."""
        self._allocated_triangles += triangle_count
        if self._allocated_triangles > self._max_triangles:
            raise FogtownError(f"{self.document.name} has more than {self._max_triangles} triangles; decimate it")

    def read_node_mesh(self, index: int) -> tuple[Mesh, np.ndarray]:
        """Return a node's mesh and `gltf_from_mesh` per instance. A skinned mesh is posed; its joints index nodes."""
        document, node = self.document, self.tree.nodes[index]
        mesh = self._read_mesh_cached(node.mesh, node.skin is not None)
        if node.skin is None:
            return mesh, self.tree.compute_instance_transforms(index)
        assert mesh.skin
        skin = document.get_item(document.gltf.skins, node.skin, "skin")
        document.get_item(self.tree.nodes, max(skin.joints), "node")
        document.get_item(skin.joints, int(mesh.skin.joints.max()), "joint")
        bones = self.tree.gltf_from_node[skin.joints]
        if skin.inverse_bind_matrices is not None:
            columns = document.read_floats(skin.inverse_bind_matrices, 16)
            document.get_item(range(len(columns)), len(bones) - 1, "bind matrix")
            bones = bones @ columns[: len(bones)].reshape(-1, 4, 4).transpose(0, 2, 1)
        self.reserve_triangles(len(mesh.triangles))
        node_skin = Skin(np.array(skin.joints, np.int32)[mesh.skin.joints], mesh.skin.weights)
        # The specification requires a skinned mesh to ignore its node's transform.
        return replace(bake_pose(mesh, bones), skin=node_skin), np.eye(4)[None]

    def _count_mesh_triangles(self, index: int | None) -> int:
        if index is None:
            return 0
        return sum(
            map(
                self._count_primitive_triangles,
                self.document.get_item(self.document.gltf.meshes, index, "mesh").primitives,
            )
        )

    def _count_primitive_triangles(self, primitive: schema.Primitive) -> int:
        """Points and lines have no area for a ray to hit."""
        if primitive.mode < _TRIANGLES or "POSITION" not in primitive.attributes:
            return 0
        count = self.document.get_accessor_count(
            primitive.attributes["POSITION"] if primitive.indices is None else primitive.indices
        )
        return count // 3 if primitive.mode == _TRIANGLES else max(count - 2, 0)

    def _read_mesh(self, index: int, skinned: bool) -> Mesh:
        entry = self.document.gltf.meshes[index]
        return merge_meshes(
            [
                self._read_primitive(primitive, entry.weights, skinned)
                for primitive in entry.primitives
                if self._count_primitive_triangles(primitive)
            ]
        )

    def _read_primitive(self, primitive: schema.Primitive, morph_weights: list[float], skinned: bool) -> Mesh:
        document, attributes = self.document, primitive.attributes
        count = document.get_accessor_count(attributes["POSITION"])
        if any(
            document.get_accessor_count(accessor) != count
            for accessors in (attributes, *primitive.targets)
            for accessor in accessors.values()
        ):
            raise document.make_format_error("a mesh's attributes differ in length")
        triangles = self._read_triangles(primitive, count)
        rows: np.ndarray | slice = slice(None)
        if "NORMAL" not in attributes:  # flat shading, so vertices cannot be shared
            rows, triangles = triangles.ravel(), np.arange(triangles.size, dtype=np.int32).reshape(-1, 3)
        elif not np.bincount(triangles.ravel(), minlength=min(count, triangles.size + 1)).all():
            rows, corners = np.unique(triangles, return_inverse=True)
            triangles = corners.reshape(-1, 3).astype(np.int32)

        def read_attribute(name: str, *widths: int) -> np.ndarray:
            values = document.read_floats(attributes[name], *widths, rows=rows)
            for weight, target in zip(morph_weights, primitive.targets, strict=False):
                if weight and name in target:
                    values += weight * document.read_floats(target[name], values.shape[1], rows=rows)
            return values

        positions = read_attribute("POSITION", 3)
        if "NORMAL" in attributes:
            normals = read_attribute("NORMAL", 3)
        else:
            normals = normalize(np.cross(positions[1::3] - positions[::3], positions[2::3] - positions[::3])).repeat(
                3, axis=0
            )
        material = self._materials.read_material(primitive.material)
        uv_attribute = f"TEXCOORD_{material.layout.tex_coord}"
        uvs = material.layout.transform_uvs(
            read_attribute(uv_attribute, 2) if uv_attribute in attributes else np.zeros_like(positions[:, :2])
        )
        colors = (
            read_attribute("COLOR_0", 3, 4)[:, :3].clip(0, 1) if "COLOR_0" in attributes else np.ones_like(positions)
        )
        materials, material_ids = material.assign_materials(uvs, triangles)
        label = primitive.get_int_extra("label")
        labels = np.full(len(triangles), label if label in _LABEL_IDS else Label.UNLABELED, np.uint8)
        skin = None
        if skinned:
            if not (sets := [n for n in range(2) if f"JOINTS_{n}" in attributes and f"WEIGHTS_{n}" in attributes]):
                raise document.make_format_error("a skinned mesh has no joints or weights")
            joints = np.hstack([document.read_integers(attributes[f"JOINTS_{n}"], 4)[rows] for n in sets])
            skin = select_top_influences(joints, np.hstack([read_attribute(f"WEIGHTS_{n}", 4) for n in sets]))
        thin_segments = np.empty((0, 7), np.float32)
        return Mesh(positions, normals, uvs, colors, triangles, material_ids, labels, materials, thin_segments, skin)

    def _read_triangles(self, primitive: schema.Primitive, count: int) -> np.ndarray:
        indices = (
            np.arange(count) if primitive.indices is None else self.document.read_integers(primitive.indices, 1)[:, 0]
        )
        self.document.get_item(range(count), int(indices.max()), "vertex")
        face = np.arange(self._count_primitive_triangles(primitive))
        if primitive.mode == _STRIP:
            indices = indices[np.column_stack([face, face + 1 + face % 2, face + 2 - face % 2])]
        elif primitive.mode == _FAN:
            indices = indices[np.column_stack([face + 1, face + 2, 0 * face])]
        return indices.ravel()[: 3 * len(face)].reshape(-1, 3).astype(np.int32)


def bake_pose(mesh: Mesh, bones: np.ndarray) -> Mesh:
    """Return `mesh` with the pose `bones` as its new rest pose."""
    positions, normals = skin_mesh(mesh, np.ascontiguousarray(bones, np.float32))
    return replace(mesh, positions=positions, normals=normalize(normals))


def transform_mesh(mesh: Mesh, matrix: np.ndarray) -> Mesh:
    """Apply any affine `matrix`, including non-uniform scale, shear and reflection."""
    x, y, z = matrix[:3, :3].T
    cofactors, is_reflection = np.array([np.cross(y, z), np.cross(z, x), np.cross(x, y)]), np.linalg.det(matrix) < 0
    return replace(
        mesh,
        positions=transform_points(matrix, mesh.positions).astype(np.float32),
        normals=normalize(mesh.normals @ (-cofactors if is_reflection else cofactors)).astype(np.float32),
        triangles=np.ascontiguousarray(mesh.triangles[:, ::-1]) if is_reflection else mesh.triangles,
    )
