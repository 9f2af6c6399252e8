"""Group the meshes of each vehicle or person in a glTF scene into one object."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.skinning.binding import merge_meshes
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.importers.gltf.asset_geometry import compute_bounds
from pycontrol.world.importers.gltf.meshes import GltfModel, transform_mesh

# The maximum (length, width) of one object per label. A larger group of nodes is split into several objects.
_MAX_FOOTPRINTS_M = {Label.CAR: (6.5, 2.8), Label.TRUCK: (19.0, 3.5), Label.BUS: (19.0, 3.5)}
_MAX_FOOTPRINTS_M |= {
    Label.PERSON: (2.1, 1.1),
    Label.RIDER: (2.1, 1.1),
    Label.BICYCLE: (2.6, 1.1),
    Label.MOTORCYCLE: (2.8, 1.3),
}


class ObjectPart(NamedTuple):
    mesh: Mesh
    world_from_mesh: np.ndarray
    candidate_roots: tuple[
        int, ...
    ]  # the nodes that may be the object's root, from the topmost down to this part's node


def has_object_label(mesh: Mesh) -> bool:
    return int(mesh.labels.min()) == int(mesh.labels.max()) in _MAX_FOOTPRINTS_M


class ObjectGrouper:
    def __init__(self, model: GltfModel, world_from_gltf: np.ndarray) -> None:
        self._model, self._world_from_gltf = model, world_from_gltf
        self._get_box_corners = cache(lambda mesh: np.array(list(product(*compute_bounds([mesh]).T))))
        self._merged_meshes: dict[tuple, Mesh] = {}

    def group_objects(self, parts: list[ObjectPart]) -> Iterator[tuple[Mesh, np.ndarray, bool]]:
        """Yield (mesh, `world_from_mesh`, is a single object). One mesh may contain a whole crowd."""
        groups = defaultdict(list)
        for index, part in enumerate(parts):
            groups[
                part.candidate_roots[0], int(part.mesh.labels[0]), index if len(part.candidate_roots) == 1 else -1
            ].append(part)
        for (node, label, _), members in groups.items():
            if (frame := self._fit_object_frame(node, Label(label), members)) is not None:
                yield self._merge_parts(members, frame), frame, True
            elif len(members[0].candidate_roots) == 1:
                yield members[0].mesh, members[0].world_from_mesh, False
            else:
                yield from self.group_objects(
                    [part._replace(candidate_roots=part.candidate_roots[1:]) for part in members]
                )

    def _fit_object_frame(self, node: int, label: Label, parts: list[ObjectPart]) -> np.ndarray | None:
        """Return an upright frame facing the node's +z, or a vehicle's long axis; None if too large for one object."""
        axes = self._world_from_gltf @ self._model.tree.gltf_from_node[node]
        if len(parts[0].candidate_roots) == 1:
            axes = parts[0].world_from_mesh
        x, y, _ = axes[:3, 2] if abs(axes[2, 2]) < abs(axes[2, 1]) else -axes[:3, 1]
        frame = create_transform(*axes[:3, 3]) @ create_transform(heading=np.arctan2(y, x))
        corners = np.concatenate(
            [
                transform_points(np.linalg.inv(frame) @ world_from_mesh, self._get_box_corners(mesh))
                for mesh, world_from_mesh, _ in parts
            ]
        )
        footprint = np.ptp(corners[:, :2], axis=0)
        if (np.sort(footprint)[::-1] > _MAX_FOOTPRINTS_M[label]).any():
            return None
        return frame @ create_transform(heading=np.pi / 2 * (label >= Label.CAR and footprint[1] > footprint[0]))

    def _merge_parts(self, parts: list[ObjectPart], frame: np.ndarray) -> Mesh:
        """Merge `parts` into one mesh, which identical objects share."""
        local_parts = [(mesh, np.linalg.inv(frame) @ world_from_mesh) for mesh, world_from_mesh, _ in parts]
        key = tuple((mesh, (matrix.round(6) + 0).tobytes()) for mesh, matrix in local_parts)
        if key not in self._merged_meshes:
            self._model.reserve_triangles(sum(len(mesh.triangles) for mesh, _ in local_parts))
            self._merged_meshes[key] = merge_meshes([transform_mesh(mesh, matrix) for mesh, matrix in local_parts])
        return self._merged_meshes[key]
