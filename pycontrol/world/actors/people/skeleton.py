"""The skeleton of all people, 1.70 m tall with straight limbs at rest, and its inverse kinematics."""

from typing import NamedTuple

import numpy as np

from pycontrol.scene.transforms import normalize
from pycontrol.world.actors.geometry import Y, rotate_points, rotation_matrix, stack_xyz

HEIGHT_M = 1.70

# Limbs come in pairs, left first.
PELVIS, CHEST, HEAD = range(3)
THIGH, SHIN, FOOT, UPPER_ARM, FOREARM = range(3, 13, 2)
HEM_FRONT, HEM_BACK, HAND_BAG = range(13, 16)
BONE_COUNT = 16
OPPOSITE_BONES = np.array([0, 1, 2, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 13, 14, 15], np.int32)
SIDES = np.array([1.0, -1.0])

HIP_Y, SHOULDER_Y = 0.082, 0.168
ANKLE_Z, KNEE_Z, HIP_Z, WAIST_Z, NECK_Z = 0.075, 0.475, 0.88, 1.03, 1.48
GRIP_Z, WRIST_Z, ELBOW_Z, SHOULDER_Z = 0.75, 0.855, 1.095, 1.372
HEEL_X, TOE_X = -0.06, 0.15  # the ends of the sole's flat part
LEG_M = HIP_Z - ANKLE_Z

_JOINTS = np.concatenate(
    [stack_xyz(0, 0, [HIP_Z, WAIST_Z, NECK_Z])]
    + [stack_xyz(0, SIDES * HIP_Y, z) for z in (HIP_Z, KNEE_Z, ANKLE_Z)]
    + [stack_xyz(0, SIDES * SHOULDER_Y, z) for z in (SHOULDER_Z, ELBOW_Z)]
    + [stack_xyz(0, [0, 0, SHOULDER_Y], [HIP_Z, HIP_Z, GRIP_Z])]
)


class Posture(NamedTuple):
    """IK targets for n people, each in its local frame and at the skeleton's scale."""

    hips: np.ndarray  # (n, 3), midway between the hip joints
    pelvis: np.ndarray  # (n, 3, 3), as are the chest and the head
    chest: np.ndarray
    head: np.ndarray
    ankles: np.ndarray  # (n, 2, 3)
    feet: np.ndarray  # (n, 2, 3, 3)
    wrists: np.ndarray  # (n, 2, 3)


def solve_pose(posture: Posture, scales: np.ndarray) -> np.ndarray:
    """`posed_from_rest` as float32 (n, BONE_COUNT, 4, 4), for meshes that are `scales` times the skeleton."""
    count = len(scales)
    rotations, joints = np.empty((count, BONE_COUNT, 3, 3)), np.empty((count, BONE_COUNT, 3))
    rotations[:, PELVIS], rotations[:, CHEST], rotations[:, HEAD] = posture.pelvis, posture.chest, posture.head
    joints[:, PELVIS] = posture.hips

    def propagate_joints(parent: int, child: int, bone_count: int = 1) -> None:
        offsets = _JOINTS[child : child + bone_count] - _JOINTS[parent]
        joints[:, child : child + bone_count] = joints[:, parent, None] + rotate_points(
            rotations[:, parent, None], offsets
        )

    def solve_limbs(
        upper: int, targets: np.ndarray, lengths: tuple[float, float], hinge_axes: np.ndarray
    ) -> np.ndarray:
        first, second = slice(upper, upper + 2), slice(upper + 2, upper + 4)
        joints[:, second], end_positions, rotations[:, first], rotations[:, second] = _solve_two_bone_ik(
            joints[:, first], targets, lengths, hinge_axes
        )
        return end_positions

    propagate_joints(PELVIS, CHEST)
    propagate_joints(CHEST, HEAD)
    propagate_joints(PELVIS, THIGH, 2)
    propagate_joints(CHEST, UPPER_ARM, 2)
    knee_hinges = posture.feet[..., 1] + posture.pelvis[:, None, :, 1]
    ankles = solve_limbs(THIGH, posture.ankles, (HIP_Z - KNEE_Z, KNEE_Z - ANKLE_Z), knee_hinges)
    joints[:, FOOT : FOOT + 2], rotations[:, FOOT : FOOT + 2] = ankles, posture.feet
    elbow_hinges = rotate_points(posture.chest[:, None], stack_xyz(0.45 * SIDES, 1, 0))
    solve_limbs(UPPER_ARM, posture.wrists, (-(SHOULDER_Z - ELBOW_Z), ELBOW_Z - WRIST_Z), elbow_hinges)

    propagate_joints(FOREARM, HAND_BAG)
    rotations[:, HAND_BAG] = posture.pelvis

    # The hem bones follow the leading knee forwards and the trailing calf backwards.
    knees = joints[:, SHIN : SHIN + 2] - posture.hips[:, None]
    calves = 0.55 * knees + 0.45 * (ankles - posture.hips[:, None])
    knee_angles, calf_angles = (np.arctan2(-points[..., 0], -points[..., 2]) for points in (knees, calves))
    rotations[:, HEM_FRONT] = rotation_matrix(Y, 0.85 * knee_angles.min(axis=1))
    rotations[:, HEM_BACK] = rotation_matrix(Y, 0.8 * np.maximum(knee_angles, calf_angles).max(axis=1))
    joints[:, HEM_FRONT] = joints[:, HEM_BACK] = posture.hips

    bone_matrices = np.zeros((count, BONE_COUNT, 4, 4), np.float32)
    bone_matrices[..., :3, :3], bone_matrices[..., 3, 3] = rotations, 1
    bone_matrices[..., :3, 3] = (joints - rotate_points(rotations, _JOINTS)) * scales[:, None, None]
    return bone_matrices


def _solve_two_bone_ik(
    roots: np.ndarray, targets: np.ndarray, lengths: tuple[float, float], hinges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the middle joint, the end joint and both rotations. A negative `lengths[0]` bends backwards (elbows)."""
    upper, lower = abs(lengths[0]), lengths[1]
    offsets = targets - roots
    direction = normalize(offsets)
    distance = np.clip(np.einsum("...i,...i", offsets, direction), 0.1, upper + lower)[..., None]
    forward = normalize(np.cross(direction, hinges))
    hinges = np.cross(forward, direction)
    cos = (upper**2 + distance**2 - lower**2) / (2 * upper * distance)
    sin = np.sign(lengths[0]) * np.sqrt(np.maximum(1 - cos**2, 0))

    def build_rotation(cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
        return np.stack([forward * cos - direction * sin, hinges, -direction * cos - forward * sin], axis=-1)

    first, second = build_rotation(cos, sin), build_rotation((distance - upper * cos) / lower, -upper * sin / lower)
    return roots - upper * first[..., 2], roots + distance * direction, first, second
