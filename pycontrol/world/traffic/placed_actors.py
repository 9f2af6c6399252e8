"""The tracks of the actors that a recipe places."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from dataset_spec.motion import ActorSpec
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import interpolate_polyline
from pycontrol.world.splines import fit_spline
from pycontrol.world.traffic.boxes import heading_to_vector
from pycontrol.world.traffic.smoothing import smooth_over_time, vector_to_heading

_WALKING_SPEED = 1.3
_HEADING_SIGMA_S = 0.2


def get_motion_end_time(actor: ActorSpec) -> float:
    return actor.path[-1].time_s if actor.path else math.inf if _get_speed(actor) else 0.0


def compute_placed_poses(actors: Sequence[ActorSpec], network: StreetNetwork, times: np.ndarray) -> np.ndarray:
    """(times, actors, 3) x, y and heading, at evenly spaced times."""
    poses = np.empty((len(times), len(actors), 3), np.float32)
    centres = [lane.centre for street in network.streets for lane in street.lanes if lane.use == "drive"]
    lanes = np.array([shapely.LineString(centre) for centre in centres] if actors else [], object)
    for index, actor in enumerate(actors):
        poses[:, index] = (
            _compute_path_poses(actor, lanes, times) if actor.path else _compute_straight_poses(actor, lanes, times)
        )
    return poses


def compute_jump_flags(actor: ActorSpec, times: np.ndarray) -> np.ndarray:
    path = actor.path or ()
    states = [(point.animation or actor.animation) == "jump" for point in path]
    initial_state = states[0] if path and path[0].time_s == 0 else actor.animation == "jump"
    return np.array([initial_state, *states])[np.searchsorted([point.time_s for point in path], times + 1e-9)]


def _get_speed(actor: ActorSpec) -> float:
    return actor.speed_m_s if actor.speed_m_s is not None else _WALKING_SPEED * (actor.animation == "walk")


def _compute_straight_poses(actor: ActorSpec, lanes: np.ndarray, times: np.ndarray) -> np.ndarray:
    assert actor.position is not None
    heading = np.full(len(times), _compute_rest_heading(actor, actor.position, lanes))
    return np.column_stack([actor.position + _get_speed(actor) * times[:, None] * heading_to_vector(heading), heading])


def _compute_path_poses(actor: ActorSpec, lanes: np.ndarray, times: np.ndarray) -> np.ndarray:
    assert actor.path is not None
    points = np.array([point.position for point in actor.path])
    curve = fit_spline([point.time_s for point in actor.path], points)
    velocity = curve(times + 1e-3) - curve(times - 1e-3)
    first_segment = next((segment for segment in np.diff(points, axis=0) if segment.any()), None)
    if first_segment is None or actor.heading_deg is not None:
        initial_heading = _compute_rest_heading(actor, actor.path[0].position, lanes)
    else:
        initial_heading = float(vector_to_heading(first_segment))
    # A stationary actor keeps its last heading.
    last_moving_index = np.maximum.accumulate(
        np.where(np.linalg.norm(velocity, axis=1) > 1e-7, np.arange(len(times)), -1)
    )
    heading = np.unwrap(np.append(vector_to_heading(velocity), initial_heading)[last_moving_index])
    return np.column_stack([curve(times), smooth_over_time(heading, _HEADING_SIGMA_S, times[1] - times[0])])


def _compute_rest_heading(actor: ActorSpec, position: tuple[float, float], lanes: np.ndarray) -> float:
    if actor.heading_deg is not None:
        return math.radians(actor.heading_deg)
    if not len(lanes):
        return 0.0
    point = shapely.Point(position)
    nearest_lane = lanes[np.argmin(shapely.distance(lanes, point))]
    arc_length = nearest_lane.project(point)
    behind, ahead = interpolate_polyline(shapely.get_coordinates(nearest_lane), [arc_length - 1, arc_length + 1])
    return float(vector_to_heading(ahead - behind))
