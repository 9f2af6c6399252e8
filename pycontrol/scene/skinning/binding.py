"""Builds skins from bone weights, and merges skinned meshes."""

from collections.abc import Sequence

import numpy as np

from pycontrol.scene.model import Mesh, Skin

_MAX_INFLUENCES = 4


def select_top_influences(joints: np.ndarray, weights: np.ndarray) -> Skin:
    """Keep the four bones with the largest weights for each vertex, in descending order."""
    order = np.argsort(-weights, axis=1, kind="stable")[:, :_MAX_INFLUENCES]
    top_weights = np.maximum(np.take_along_axis(weights, order, axis=1), 0).astype(np.float32)
    top_weights[~top_weights.any(axis=1), 0] = 1
    bones = np.take_along_axis(joints, order, axis=1).astype(np.int32)
    return Skin(np.where(top_weights > 0, bones, bones[:, :1]), top_weights / top_weights.sum(axis=1, keepdims=True))


def merge_meshes(parts: Sequence[Mesh]) -> Mesh:
    """Merge meshes that share a coordinate frame. The result has a skin if all `parts` have one."""
    materials = {material: None for part in parts for material in part.materials}
    material_indices = {material: index for index, material in enumerate(materials)}
    vertex_offsets = np.cumsum([0] + [len(part.positions) for part in parts], dtype=np.int32)
    skins = [part.skin for part in parts if part.skin]

    def concatenate_field(name: str, sources: Sequence[Mesh | Skin] = parts) -> np.ndarray:
        return np.concatenate([getattr(source, name) for source in sources])

    return Mesh(
        positions=concatenate_field("positions").astype(np.float32, copy=False),
        normals=concatenate_field("normals").astype(np.float32, copy=False),
        uvs=concatenate_field("uvs"),
        colors=concatenate_field("colors").clip(0, 1).astype(np.float32, copy=False),
        triangles=np.concatenate(
            [part.triangles + vertex_offset for part, vertex_offset in zip(parts, vertex_offsets, strict=False)]
        ),
        material_ids=np.concatenate(
            [
                np.array([material_indices[material] for material in part.materials], np.uint16)[part.material_ids]
                for part in parts
            ]
        ),
        labels=concatenate_field("labels"),
        materials=tuple(materials),
        thin_segments=concatenate_field("thin_segments").astype(np.float32),
        skin=Skin(concatenate_field("joints", skins), concatenate_field("weights", skins))
        if len(skins) == len(parts)
        else None,
    )
