"""Choosing the skinned instances that a frame needs, and posing them on the device."""

from collections.abc import Mapping

import numpy as np

from pycontrol.engines.builtin.backends import SceneBvh
from pycontrol.engines.builtin.meshes import PackedMesh
from pycontrol.engines.builtin.passes.skinning import SKIN_VERTICES, SkinningJob, SkinningParameters
from pycontrol.jit.devices import Buffer, BufferPool, Device
from pycontrol.scene.model import FrameState, Mesh, Scene

# People out of view stay in the rest pose, unless they are near enough for their shadow or reflection to show a pose.
_ALWAYS_POSED_M = 15.0


class SkinTable:
    def __init__(self, device: Device, scene: Scene, packed_meshes: Mapping[Mesh, PackedMesh]) -> None:
        self._buffers: list[Buffer] = []
        descriptions = {}
        for mesh, packed in packed_meshes.items():
            if mesh.skin:
                joints = device.upload(np.asarray(mesh.skin.joints, np.int32))
                weights = device.upload(np.asarray(mesh.skin.weights, np.float32))
                self._buffers += [joints, weights]
                addresses = packed.vertex_buffer.address, joints.address, weights.address, 0, 0
                radius = np.linalg.norm(mesh.positions, axis=1).max()
                descriptions[mesh] = (*addresses, *mesh.skin.joints.shape[::-1]), radius
        self._jobs, self._radii = np.zeros(len(scene.instances), SkinningJob.dtype), np.zeros(len(scene.instances))
        for index, instance in enumerate(scene.instances):
            if instance.mesh.skin:
                self._jobs[index], self._radii[index] = descriptions[instance.mesh]

    def pose_instances(self, state: FrameState, bvh: SceneBvh, buffers: BufferPool) -> tuple[np.ndarray, np.ndarray]:
        """Returns the indices of the instances that were posed, and the addresses of their vertices."""
        indices = np.array(sorted(state.bones), int)
        if not len(indices):
            return indices, indices
        skeletons = [state.bones[index] for index in indices.tolist()]
        bones = np.concatenate(skeletons, dtype=np.float32)
        starts = np.cumsum([0, *map(len, skeletons[:-1])])
        # A bone takes no vertex farther from the origin than the mesh's radius plus the bone's translation.
        squared_shifts = np.einsum("ij,ij->i", bones[:, :3, 3], bones[:, :3, 3])
        radii = self._radii[indices] + np.sqrt(np.maximum.reduceat(squared_shifts, starts))
        is_needed = _is_potentially_visible(state, indices, radii)
        indices, starts = indices[is_needed], starts[is_needed]

        jobs = self._jobs[indices]
        jobs["bones"] = buffers.write("bones", bones) + starts * bones.strides[0]
        jobs["posed_vertices"] = bvh.reserve_posed_vertices(indices)
        parameters = np.array([(buffers.write("skinning jobs", jobs),)], SkinningParameters.dtype)
        counts, largest = buffers.write("vertex counts", jobs["vertex_count"]), int(jobs["vertex_count"].max(initial=0))
        buffers.stream.launch(SKIN_VERTICES, parameters, range(len(jobs)), largest, counts)
        return indices, jobs["posed_vertices"]


def _is_potentially_visible(state: FrameState, indices: np.ndarray, radii: np.ndarray) -> np.ndarray:
    camera, transforms = state.camera, state.world_from_mesh[indices]
    radii = radii * np.linalg.norm(transforms[:, :3, 0], axis=1)
    centres = (transforms[:, :3, 3] - camera.world_from_camera[:3, 3]) @ camera.world_from_camera[:3, :3]
    x, y, z = camera.intrinsics
    planes = np.array([x + z, camera.width * z - x, y + z, camera.height * z - y])
    in_frustum = (centres @ planes.T / np.linalg.norm(planes, axis=1)).min(axis=1) > -radii
    return in_frustum | (np.linalg.norm(centres, axis=1) < _ALWAYS_POSED_M)
