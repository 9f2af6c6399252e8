"""Camera poses in batches. A body's axes are x forward, y left and z up; a camera's are OpenCV's."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

# Maps (N,) times to (N, 4, 4) `world_from_camera`. Each pose is a pure function of its time.
CameraPath = Callable[[np.ndarray], np.ndarray]

BODY_FROM_CAMERA = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def compute_camera_rotations(yaw: ArrayLike, pitch: ArrayLike = 0.0, roll: ArrayLike = 0.0) -> np.ndarray:
    """Yaw is anticlockwise from +x, pitch looks up, and roll lowers the camera's right side."""
    angles = np.column_stack(np.broadcast_arrays(yaw, np.negative(pitch), roll))
    return Rotation.from_euler("ZYX", angles).as_matrix() @ BODY_FROM_CAMERA


def compute_yaw_pitch(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The yaw and pitch that look along (N, 3) directions. Straight up or down, the camera's right is east."""
    x, y, z = directions.T
    horizontal_length = np.hypot(x, y)
    return np.where(horizontal_length > 1e-9, np.arctan2(y, x), np.pi / 2), np.arctan2(z, horizontal_length)


def compose_poses(positions: ArrayLike, rotations: np.ndarray) -> np.ndarray:
    poses = np.tile(np.eye(4), (len(rotations), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = rotations, positions
    return poses
