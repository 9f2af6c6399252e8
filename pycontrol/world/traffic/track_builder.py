"""Builds tracks from planar poses: upsamples them, and adds the ground height and the distance travelled."""

from collections.abc import Callable, Sequence

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.world.network.polylines import compute_arc_lengths
from pycontrol.world.timing import SCRIPT_START_S, STEP_S
from pycontrol.world.tracks import Tracks, get_actor_sizes
from pycontrol.world.traffic.boxes import heading_to_vector
from pycontrol.world.traffic.smoothing import smooth_over_time
from pycontrol.world.traffic.vehicle_kinematics import REAR_AXLE_FRACTION

TRACK_STEP_S = STEP_S / 2


def upsample_poses(poses: np.ndarray) -> np.ndarray:
    """Insert cubic midpoints along the first axis."""
    padded = np.concatenate([poses[:1], poses, poses[-1:]])
    upsampled_poses = np.repeat(poses, 2, axis=0)[:-1]
    # Computed from differences, so that a constant pose stays exactly constant.
    deltas = np.diff(padded, axis=0)
    upsampled_poses[1::2] += deltas[1:-1] / 2 + (deltas[:-2] - deltas[2:]) / 16
    return upsampled_poses


def build_tracks(
    kinds: Sequence[ActorKind],
    get_poses: Callable[[int], np.ndarray],
    step_count: int,
    get_ground_height: Callable[[np.ndarray], np.ndarray],
    placed_jumping: Sequence[np.ndarray],
) -> Tracks:
    """`get_poses(index)` returns one actor's x, y and heading at each step. Placed actors come first."""
    samples, jumping = np.zeros((step_count, len(kinds), 5), np.float32), np.zeros((step_count, len(kinds)), bool)
    for index, (kind, length) in enumerate(zip(kinds, get_actor_sizes(kinds)[:, 0], strict=True)):
        pose, track = get_poses(index)[:step_count], samples[:, index]
        track[:, :2], track[:, 3] = pose[:, :2], pose[:, 2]
        if index < len(placed_jumping):
            jumping[:, index] = placed_jumping[index][:step_count]
        if kind == "pedestrian" or index < len(placed_jumping):
            track[:, 2] = smooth_over_time(
                np.asarray(get_ground_height(pose[:, :2].astype(float)), float), 0.1, TRACK_STEP_S
            )
        axle_positions = pose[:, :2] - (kind != "pedestrian") * (REAR_AXLE_FRACTION - 0.5) * length * heading_to_vector(
            pose[:, 2]
        )
        track[:, 4] = compute_arc_lengths(axle_positions)
    return Tracks(tuple(kinds), SCRIPT_START_S, TRACK_STEP_S, samples, jumping)
