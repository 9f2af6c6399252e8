"""The node hierarchy of a glTF scene, and its transforms."""

import re

import numpy as np
from scipy.spatial.transform import Rotation

from dataset_spec.errors import FogtownError
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.document import Document

MAX_NODES, MAX_DEPTH = 200_000, 256
# Game engines identify these nodes by name: they render one level of detail at a time, and no colliders.
_COARSE_LOD = re.compile(r"(?<![a-z])(LOD_?)[1-9]\d*$", re.IGNORECASE)
_COLLIDER = re.compile(r"^(UCX|UBX|USP|UCP)_|-(conv)?colonly$")


class NodeTree:
    def __init__(self, document: Document, max_nodes: int = MAX_NODES) -> None:
        self._document, self.nodes = document, document.gltf.nodes
        if len(self.nodes) > max_nodes:
            raise FogtownError(f"{document.name} has {len(self.nodes)} nodes; join meshes to get under {max_nodes}")
        self.parents = np.full(len(self.nodes), -1)
        for parent, node in enumerate(self.nodes):
            for child in node.children:
                document.get_item(self.nodes, child, "node")
                if self.parents[child] >= 0:
                    raise document.make_format_error(f"node {child} has two parents")
                self.parents[child] = parent
        self.levels = self._group_by_depth(np.flatnonzero(self.parents < 0).tolist())
        if sum(map(len, self.levels)) < len(self.nodes):
            raise document.make_format_error("its nodes form a cycle")
        self.visible_nodes = self._find_visible_nodes()
        self.poses = {
            path: np.reshape([getattr(node, path) for node in self.nodes], (-1, width))
            for path, width in (("translation", 3), ("rotation", 4), ("scale", 3))
        }
        self.gltf_from_node = self.compute_transforms(**self.poses)

    def compute_transforms(self, translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """Return `gltf_from_node` as (..., nodes, 4, 4), from each node's local translation, rotation and scale."""
        matrices = _compose_trs(translation, rotation, scale)
        for index, node in enumerate(self.nodes):
            if node.matrix:
                matrices[..., index, :, :] = np.reshape(node.matrix, (4, 4)).T
        for level in self.levels[1:]:
            matrices[..., level, :, :] = matrices[..., self.parents[level], :, :] @ matrices[..., level, :, :]
        if not np.abs(matrices).max(initial=0) < 1e12:
            raise self._document.make_format_error("a node's transform contains a magnitude of 1e12 or more")
        return matrices

    def compute_instance_transforms(self, index: int) -> np.ndarray:
        """Return `gltf_from_mesh` for each GPU instance of a node's mesh; one matrix if it is not instanced."""
        document, node = self._document, self.nodes[index]
        if "EXT_mesh_gpu_instancing" not in node.extensions:
            return self.gltf_from_node[index, None]
        attributes = document.parse_extensions(node, schema.GpuInstancing, "EXT_mesh_gpu_instancing").attributes
        if (
            len(counts := {document.get_accessor_count(accessor) for accessor in attributes.values()}) != 1
            or max(counts) > MAX_NODES
        ):
            raise document.make_format_error(
                f"node {index} has unequal instance attribute counts, or a count over {MAX_NODES}"
            )
        poses = (
            document.read_floats(attributes[key], len(default))
            if key in attributes
            else np.tile(default, (max(counts), 1))
            for key, default in (("TRANSLATION", (0, 0, 0)), ("ROTATION", (0, 0, 0, 1)), ("SCALE", (1, 1, 1)))
        )
        return self.gltf_from_node[index] @ _compose_trs(*poses)

    def get_node_path(self, index: int) -> list[int]:
        """Return the node indices from the root down to `index`."""
        node_path = [index]
        while self.parents[node_path[-1]] >= 0:
            node_path.append(int(self.parents[node_path[-1]]))
        return node_path[::-1]

    def _group_by_depth(self, roots: list[int], skipped: frozenset[int] = frozenset()) -> list[list[int]]:
        levels: list[list[int]] = []
        while level := [index for index in roots if index not in skipped]:
            if len(levels) == MAX_DEPTH:
                raise FogtownError(f"{self._document.name} nests nodes more than {MAX_DEPTH} deep; flatten them")
            levels.append(level)
            roots = [child for index in level for child in self.nodes[index].children]
        return levels

    def _find_visible_nodes(self) -> list[int]:
        """The default scene's nodes, without collision shapes and the coarser levels of detail."""
        document, names = self._document, [node.name or "" for node in self.nodes]
        roots = self.levels[0] if self.levels else []
        if document.gltf.scenes:
            roots = document.get_item(document.gltf.scenes, document.gltf.scene, "scene").nodes
        for root in roots:
            document.get_item(self.nodes, root, "node")
        known_names = set(names)
        skipped = frozenset(
            index
            for index, name in enumerate(names)
            if _COLLIDER.search(name) or (_COARSE_LOD.search(name) and _COARSE_LOD.sub(r"\g<1>0", name) in known_names)
        )
        levels = self._group_by_depth(list(dict.fromkeys(roots)), skipped)
        return list(dict.fromkeys(index for level in levels for index in level))


def _compose_trs(translation: np.ndarray, rotation: np.ndarray, scale: np.ndarray) -> np.ndarray:
    matrices = np.zeros((*translation.shape[:-1], 4, 4))
    if matrices.size:
        quaternions = rotation.reshape(-1, 4).astype(float)
        quaternions[np.abs(quaternions).max(axis=1) < 1e-9] = 0, 0, 0, 1
        rotations = Rotation.from_quat(quaternions).as_matrix().reshape(*translation.shape, 3)
        matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = (
            rotations * scale[..., None, :],
            translation,
            1,
        )
    return matrices
