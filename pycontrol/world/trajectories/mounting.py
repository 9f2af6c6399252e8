"""The rotations that are applied to any camera path: mount angles, body pitch and shake."""

import math

import numpy as np

from dataset_spec.motion import TrajectorySpec
from pycontrol.world.trajectories.poses import BODY_FROM_CAMERA, CameraPath, compute_camera_rotations

_PITCH_PER_ACCELERATION = math.radians(0.35)  # per m/s²
_SUSPENSION_S = 0.4
_MIN_SHAKE_HZ, _MAX_SHAKE_HZ = 0.4, 4.0
_SHAKE_WAVE_COUNT = 12


def apply_mount(path: CameraPath, spec: TrajectorySpec, seed: int) -> CameraPath:
    mount_rotation = _compute_local_rotation(
        *np.radians([spec.mount.yaw_deg, spec.mount.pitch_deg, spec.mount.roll_deg])
    )
    rng = np.random.default_rng([seed, 2])
    angular_frequencies = (
        2 * math.pi * _MIN_SHAKE_HZ * (_MAX_SHAKE_HZ / _MIN_SHAKE_HZ) ** rng.random((3, _SHAKE_WAVE_COUNT))
    )
    phases = rng.uniform(0, 2 * math.pi, angular_frequencies.shape)
    amplitude = math.radians(spec.shake_deg) * math.sqrt(2 / _SHAKE_WAVE_COUNT)

    def evaluate_path(times: np.ndarray) -> np.ndarray:
        poses = path(times)
        yaw, pitch, roll = amplitude * np.sin(times[:, None, None] * angular_frequencies + phases).sum(-1).T
        if spec.body_pitch:
            earlier, later = (path(times + offset)[:, :3, 3] for offset in (-_SUSPENSION_S, _SUSPENSION_S))
            acceleration = (earlier - 2 * poses[:, :3, 3] + later) / _SUSPENSION_S**2
            forward_acceleration = np.clip((acceleration * poses[:, :3, 2]).sum(1), -9, 9)
            pitch = pitch + spec.body_pitch * _PITCH_PER_ACCELERATION * forward_acceleration
        poses[:, :3, :3] = poses[:, :3, :3] @ _compute_local_rotation(yaw, pitch, roll) @ mount_rotation
        return poses

    return evaluate_path


def _compute_local_rotation(yaw: np.ndarray, pitch: np.ndarray, roll: np.ndarray) -> np.ndarray:
    """The rotation by `yaw`, `pitch` and `roll` about the camera's local axes."""
    return BODY_FROM_CAMERA.T @ compute_camera_rotations(yaw, pitch, roll)
