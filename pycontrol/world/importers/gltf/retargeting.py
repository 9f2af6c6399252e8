"""Retarget the built-in walk to characters that have no animation clips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import rigid_transform, rotate_points
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.gait import Gait, WalkAnimator
from pycontrol.world.importers.gltf.landmarks import JOINT_COUNT, Landmarks
from pycontrol.world.importers.gltf.meshes import bake_pose
from pycontrol.world.tracks import Tracks

_PARENTS = np.array([0, 0, 1, 0, 0, 3, 4, 5, 6, 1, 1, 9, 10])
_SOLE_M = 0.012
_HAND_CLEARANCE_M = 0.035


@dataclass(frozen=True, eq=False)
class RetargetedCharacter:
    """A character in the rest pose of the built-in skeleton, with its limbs straight down."""

    mesh: Mesh
    joints: np.ndarray  # (JOINT_COUNT, 3)
    scale: float  # leg length, relative to the skeleton's
    sole: dict[str, Any]  # values for the sole fields of `Gait`
    arm_spread: float

    def create_animator(
        self, tracks: Tracks, actors: np.ndarray, rngs: Sequence[np.random.Generator]
    ) -> RetargetedAnimator:
        gaits = [Gait.sample_random(rng, self.scale, arm_spread=self.arm_spread)._replace(**self.sole) for rng in rngs]
        return RetargetedAnimator(self, WalkAnimator(tracks, actors, gaits))


@dataclass(frozen=True, eq=False)
class RetargetedAnimator:
    character: RetargetedCharacter
    walk_animator: WalkAnimator

    def compute_bones(self, time_s: float) -> np.ndarray:
        """Apply the built-in skeleton's rotations about the character's joints."""
        source_bones = self.walk_animator.compute_bones(time_s)[:, :JOINT_COUNT]
        hips = source_bones[:, rig.PELVIS, :3] @ (0, 0, rig.HIP_Z * self.character.scale, 1)
        return _solve_forward_kinematics(source_bones[..., :3, :3], self.character.joints, hips).astype(np.float32)


def build_retargeted_character(mesh: Mesh, landmarks: Landmarks) -> RetargetedCharacter:
    mesh, joints = replace(mesh, skin=landmarks.skin), landmarks.joints
    dominant_bones = landmarks.skin.joints[:, 0]
    rotations = np.tile(np.eye(3), (JOINT_COUNT, 1, 1))
    for bone in (*range(rig.THIGH, rig.FOOT), *range(rig.UPPER_ARM, JOINT_COUNT)):
        # A bone points at its child joint. A forearm has none, so it points at the centroid of its vertices.
        targets = joints[bone + 2, None] if bone < rig.FOREARM else mesh.positions[dominant_bones == bone]
        if (direction := (targets - joints[bone]).sum(axis=0)).any():
            rotations[bone] = Rotation.align_vectors([(0, 0, -1)], [direction])[0].as_matrix()
    bones = _solve_forward_kinematics(rotations, joints, joints[rig.PELVIS] * (0, 0, 1))
    bones[:, 2, 3] -= bake_pose(mesh, bones).positions[:, 2].min()
    mesh, joints = bake_pose(mesh, bones), rotate_points(bones[:, :3, :3], joints) + bones[:, :3, 3]

    # Move the leg joints to the skeleton's proportions, so that the feet reach its footholds exactly.
    ankle_z = joints[rig.FOOT : rig.FOOT + 2, 2].mean()
    scale = float(joints[rig.PELVIS, 2] - ankle_z) / rig.LEG_M
    above_ankles = np.repeat([rig.HIP_Z, rig.KNEE_Z, rig.ANKLE_Z], 2) - rig.ANKLE_Z
    joints[rig.THIGH : rig.UPPER_ARM, 2] = ankle_z + scale * above_ankles
    x, y, z = mesh.positions.T / scale
    sole = x[z < _SOLE_M]
    hip_width = np.abs(y[(dominant_bones < rig.UPPER_ARM) & (np.abs(z - rig.HIP_Z) < 0.15)]).max(initial=0)
    spread = hip_width + _HAND_CLEARANCE_M - abs(joints[rig.UPPER_ARM, 1]) / scale
    sole_dimensions = {"ankle_z": float(ankle_z / scale), "heel_x": float(sole.min()), "toe_x": float(sole.max())}
    return RetargetedCharacter(mesh, joints, scale, sole_dimensions, float(np.clip(spread - 0.05, 0, 0.1)))


def _solve_forward_kinematics(rotations: np.ndarray, joints: np.ndarray, hips: np.ndarray) -> np.ndarray:
    """Return `posed_from_rest` for connected bones with the given absolute `rotations`."""
    positions = np.empty(rotations.shape[:-1])
    positions[..., rig.PELVIS, :] = hips
    for bone, parent in enumerate(_PARENTS[1:], start=1):
        positions[..., bone, :] = positions[..., parent, :] + rotations[..., parent, :, :] @ (
            joints[bone] - joints[parent]
        )
    return rigid_transform(rotations, positions - rotate_points(rotations, joints))
