"""Camera paths that are attached to an actor."""

import numpy as np

from dataset_spec.motion import Mount
from pycontrol.scene.transforms import normalize
from pycontrol.world.carrier import Carrier
from pycontrol.world.tracks import ACTOR_SIZES, Tracks
from pycontrol.world.traffic.boxes import heading_to_vector, rotate_left
from pycontrol.world.trajectories.poses import CameraPath, compose_poses, compute_camera_rotations, compute_yaw_pitch

_WINDSCREEN_OFFSET_M = 0.7  # ahead of a car's centre
_EYE_HEIGHT_M = 1.6
# A pedestrian's camera yaw is averaged over these time offsets, to remove the oscillation of the gait.
_YAW_WINDOW_S = np.linspace(-2.0, 2.0, 21)


def create_ego_path(carrier: Carrier, mount: Mount, vehicle_height_m: float) -> CameraPath:
    """A camera fixed to a car, or held by a pedestrian."""
    is_pedestrian = carrier.kind == "pedestrian"
    forward = mount.forward_m if mount.forward_m is not None else 0.0 if is_pedestrian else _WINDSCREEN_OFFSET_M
    height = mount.height_m or (_EYE_HEIGHT_M if is_pedestrian else vehicle_height_m)
    weights = np.hanning(len(_YAW_WINDOW_S)) / np.hanning(len(_YAW_WINDOW_S)).sum()

    def evaluate_path(times: np.ndarray) -> np.ndarray:
        current_samples = carrier.sample_poses(times)
        yaw = (
            (carrier.sample_poses(times[:, None] + _YAW_WINDOW_S)[..., 3] * weights).sum(1)
            if is_pedestrian
            else current_samples[:, 3]
        )
        planar_position = (
            current_samples[:, :2]
            + forward * heading_to_vector(yaw)
            + mount.left_m * rotate_left(heading_to_vector(yaw))
        )
        return compose_poses(
            np.column_stack([planar_position, current_samples[:, 2] + height]), compute_camera_rotations(yaw)
        )

    return evaluate_path


def create_follow_path(tracks: Tracks, actor: int, mount: Mount) -> CameraPath:
    """A camera that looks at an actor. Behind the actor it follows the actor's track, which avoids buildings."""
    track = tracks.select_actors([actor])
    length, _, actor_height = ACTOR_SIZES[tracks.kinds[actor]]
    is_pedestrian = tracks.kinds[actor] == "pedestrian"
    forward = mount.forward_m if mount.forward_m is not None else -4.0 if is_pedestrian else -6.0 - length / 2
    # High enough to clear a following pedestrian or bus.
    height = mount.height_m or (2.3 if is_pedestrian else 3.7)
    samples = track.samples[:, 0].astype(float)
    trail = np.vstack([samples[0, :2] - 200 * heading_to_vector(samples[0, 3]), samples[:, :2]]).T.copy()
    trail_distances = np.concatenate([[samples[0, 4] - 200], samples[:, 4]])

    def evaluate_path(times: np.ndarray) -> np.ndarray:
        current_samples = track.sample_at(times, np.array(0))
        if forward < 0:
            planar_position = np.column_stack(
                [np.interp(current_samples[:, 4] + forward, trail_distances, axis) for axis in trail]
            )
            planar_position = planar_position + mount.left_m * rotate_left(
                normalize(current_samples[:, :2] - planar_position)
            )
        else:
            planar_position = (
                current_samples[:, :2]
                + forward * heading_to_vector(current_samples[:, 3])
                + mount.left_m * rotate_left(heading_to_vector(current_samples[:, 3]))
            )
        position = np.column_stack([planar_position, current_samples[:, 2] + height])
        return compose_poses(
            position,
            compute_camera_rotations(
                *compute_yaw_pitch(current_samples[:, :3] + (0, 0, 0.7 * actor_height) - position)
            ),
        )

    return evaluate_path
