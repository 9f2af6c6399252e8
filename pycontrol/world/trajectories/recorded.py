"""Adapts a pose file to a sequence's frame rate and city."""

import math

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from dataset_spec.errors import FogtownError
from dataset_spec.motion import Mount
from dataset_spec.recipe import SequenceSpec
from pycontrol.scene.transforms import normalize, transform_points
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import interpolate_polyline, resample_polyline
from pycontrol.world.trajectories.pose_files import read_poses
from pycontrol.world.trajectories.poses import CameraPath, compose_poses, compute_camera_rotations
from pycontrol.world.trajectories.scripted import create_interpolated_path, find_main_junction

_PATH_SAMPLE_COUNT = 200
_MAX_LANE_DISTANCE_M = 1.8  # from a centre line, for a position on the road


def load_recorded_path(
    sequence: SequenceSpec, network: StreetNetwork | None, height_m: float
) -> tuple[CameraPath, float]:
    """Return the path and its end time. `network` may be None if the poses are in world coordinates."""
    spec = sequence.trajectory
    assert spec.file is not None
    times, poses = read_poses(spec.file.text, spec.file.name, spec.axes)
    times = np.arange(len(poses)) / sequence.fps if times is None else times
    # Unix times are exact to about a microsecond.
    available_frames = math.floor((times[-1] + 1e-5) * sequence.fps) + 1
    if sequence.frames > available_frames:
        raise FogtownError(
            f"{spec.file.name} has poses for {available_frames} frames at {sequence.fps:g} fps, but sequence "
            f"'{sequence.name}' asks for {sequence.frames}; set its frames to {available_frames} or fewer"
        )
    if spec.origin == "street":
        assert network is not None
        poses = np.linalg.inv(poses[0]) @ poses
        poses = _select_start_pose(network, poses[:, :3, 3], spec.mount, spec.mount.height_m or height_m) @ poses
    return create_interpolated_path(*_extrapolate_ends(times, poses, 1 / sequence.fps)), float(times[-1])


def _extrapolate_ends(times: np.ndarray, poses: np.ndarray, interval_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Add a pose `interval_s` beyond each end, at constant velocity, for the flow of the first and last frames."""
    if len(times) == 1:
        return times, poses
    baseline_s, outward = min(interval_s, times[-1] - times[0]), np.array([-1, 1])
    end_times, end_poses = times[[0, -1]], poses[[0, -1]]
    inner_poses = create_interpolated_path(times, poses)(end_times - outward * baseline_s)
    ratio = interval_s / baseline_s
    turns = Rotation.from_matrix(end_poses[:, :3, :3] @ inner_poses[:, :3, :3].mT) ** ratio
    first, last = compose_poses(
        end_poses[:, :3, 3] + ratio * (end_poses - inner_poses)[:, :3, 3], turns.as_matrix() @ end_poses[:, :3, :3]
    )
    first_time, last_time = end_times + outward * interval_s
    return np.concatenate([[first_time], times, [last_time]]), np.concatenate([[first], poses, [last]])


def _select_start_pose(network: StreetNetwork, offsets: np.ndarray, mount: Mount, height_m: float) -> np.ndarray:
    """The camera pose at the lane start from which the path stays longest on the road.

    `offsets` are the path's positions in the first pose's axes. Ties go to the farthest start that points at the main
    junction.
    """
    lanes = [lane for street in network.streets for lane in street.lanes if lane.use == "drive"]
    centre_lines = [lane.centre for lane in lanes] + [link.centre for lane in lanes for link in lane.links]
    lane_tree = KDTree(np.vstack([resample_polyline(line, 1.0) for line in centre_lines]))
    sampled_offsets = offsets[np.linspace(0, len(offsets) - 1, _PATH_SAMPLE_COUNT).round().astype(int)]
    centre, candidates = find_main_junction(network), []
    for street in network.streets:
        lane = next((lane for lane in street.lanes if lane.use == "drive"), None)
        if lane is None or street.outskirts:
            continue
        position, next_position = interpolate_polyline(lane.centre, [4.0, 14.0])
        forward = normalize(next_position - position)
        left, to_centre = np.array([-forward[1], forward[0]]), centre - position
        position = position + (mount.forward_m or 0) * forward + mount.left_m * left
        pose = compose_poses((*position, height_m), compute_camera_rotations(math.atan2(*forward[::-1])))[0]
        is_on_road = lane_tree.query(transform_points(pose, sampled_offsets)[:, :2])[0] < _MAX_LANE_DISTANCE_M
        candidates.append((np.cumprod(is_on_road).sum(), abs(to_centre @ left) < 8, to_centre @ forward, pose))
    return max(candidates, key=lambda candidate: candidate[:3])[3]
