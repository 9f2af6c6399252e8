"""Camera paths that are known before traffic is simulated."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from dataset_spec.motion import Keyframe, Orbit
from pycontrol.scene.transforms import normalize
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.splines import Curve, fit_spline
from pycontrol.world.trajectories.poses import CameraPath, compose_poses, compute_camera_rotations, compute_yaw_pitch


def create_keyframe_path(keyframes: Sequence[Keyframe]) -> CameraPath:
    times = np.array([keyframe.time_s for keyframe in keyframes])
    positions = np.array([keyframe.position for keyframe in keyframes])
    position_curve = _fit_position_spline(times, positions)
    yaws, pitches, rolls = np.array([_get_keyframe_angles(keyframe) for keyframe in keyframes]).T
    yaw, pitch, roll = (fit_spline(times, angles) for angles in (np.unwrap(yaws), pitches, np.unwrap(rolls)))

    target_curve = None
    if all(keyframe.look_at for keyframe in keyframes):
        targets = np.array([keyframe.look_at for keyframe in keyframes])
        # Interpolating the look-at target keeps a subject centred, unless the target would pass through the camera.
        view_directions = normalize(targets - positions)
        crosses_camera = ((view_directions[:-1] * view_directions[1:]).sum(1) < -0.5) & (
            targets[:-1] != targets[1:]
        ).any(1)
        target_curve = None if crosses_camera.any() else _fit_position_spline(times, targets)

    def evaluate_path(query_times: np.ndarray) -> np.ndarray:
        camera_positions = position_curve(query_times)
        yaw_pitch = (
            compute_yaw_pitch(target_curve(query_times) - camera_positions)
            if target_curve
            else (yaw(query_times)[:, 0], pitch(query_times)[:, 0])
        )
        return compose_poses(camera_positions, compute_camera_rotations(*yaw_pitch, roll(query_times)[:, 0]))

    return evaluate_path


def _fit_position_spline(times: np.ndarray, points: np.ndarray) -> Curve:
    """Height has a separate spline, so that it never undershoots its keyframes."""
    planar_curve, height_curve = fit_spline(times, points[:, :2]), fit_spline(times, points[:, 2])
    return lambda query_times: np.hstack([planar_curve(query_times), height_curve(query_times)])


def _get_keyframe_angles(keyframe: Keyframe) -> tuple[float, float, float]:
    if keyframe.look_at is None:
        return math.radians(keyframe.yaw_deg or 0.0), math.radians(keyframe.pitch_deg), math.radians(keyframe.roll_deg)
    yaw, pitch = compute_yaw_pitch(np.subtract([keyframe.look_at], keyframe.position))
    return yaw[0], pitch[0], math.radians(keyframe.roll_deg)


def create_orbit_path(orbit: Orbit, network: StreetNetwork | None) -> CameraPath:
    """`network` may be None if `orbit.centre` is set."""
    centre = np.array(orbit.centre if orbit.centre or network is None else (*find_main_junction(network), 1.0))
    angular_speed = 2 * math.pi / orbit.period_s * (-1 if orbit.clockwise else 1)

    def evaluate_path(query_times: np.ndarray) -> np.ndarray:
        angle = math.radians(orbit.start_deg) + angular_speed * query_times
        planar_offsets = orbit.radius_m * np.column_stack([np.cos(angle), np.sin(angle)])
        offsets = np.column_stack([planar_offsets, np.full(len(query_times), orbit.height_m)])
        return compose_poses(centre + offsets, compute_camera_rotations(*compute_yaw_pitch(-offsets)))

    return evaluate_path


def find_main_junction(network: StreetNetwork) -> np.ndarray:
    """The position of the junction with the greatest total lane width. Ties go to the most central."""
    widths = dict.fromkeys((junction.id for junction in network.junctions), 0.0)
    for street in network.streets:
        widths[street.to_junction] += sum(lane.width for lane in street.lanes)
    return max(
        network.junctions, key=lambda junction: widths[junction.id] - 1e-3 * np.linalg.norm(junction.position)
    ).position


def create_interpolated_path(times: np.ndarray, poses: np.ndarray) -> CameraPath:
    """Interpolate `poses` with lerp for positions and slerp for rotations. Query times are clamped to `times`."""
    if len(times) == 1:
        return lambda query_times: np.repeat(poses, len(query_times), axis=0)
    rotation = Slerp(times, Rotation.from_matrix(poses[:, :3, :3]))
    axes = np.ascontiguousarray(poses[:, :3, 3].T)

    def evaluate_path(query_times: np.ndarray) -> np.ndarray:
        query_times = np.clip(query_times, times[0], times[-1])
        return compose_poses(
            np.column_stack([np.interp(query_times, times, axis) for axis in axes]), rotation(query_times).as_matrix()
        )

    return evaluate_path
