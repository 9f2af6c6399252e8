"""Selects the ego car or pedestrian: the one with the highest view score, weighted towards the first seconds."""

import numpy as np
from scipy.spatial import KDTree

from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import resample_polyline
from pycontrol.world.timing import STEP_S
from pycontrol.world.tracks import get_actor_sizes
from pycontrol.world.traffic.boxes import heading_to_vector, rotate_left
from pycontrol.world.traffic.population import Agent

EGO_SELECTION_S = 24.0
_SAMPLE_TIMES_S = np.array([0, 1, 2, *np.arange(4, EGO_SELECTION_S, 2)])
_SAMPLE_WEIGHTS = np.interp(_SAMPLE_TIMES_S, [0, 1, 6, 12], [5, 2, 1.5, 0.5])
_STOP_PENALTY_END_S = 10.0  # the length of a default sequence
_VIEW_PROBE_DISTANCES_M = np.array([20, 40, 70, 110, 160])
# The first frame should be on a street, not in the empty area of a junction.
_FIRST_FRAME_PROBE_DISTANCES_M = np.array([0, 8, 16])
_MAX_SHORE_DISTANCE_M = 40.0


def select_ego_actor(network: StreetNetwork, agents: list[Agent], poses: np.ndarray, is_ego_pedestrian: bool) -> int:
    """The index of the best ego agent, given (steps, agents, 3) `poses` from time 0 until `EGO_SELECTION_S`."""
    is_pedestrian = np.array([agent.kind == "pedestrian" for agent in agents])
    candidates = np.flatnonzero([agent.is_ego_candidate for agent in agents] & (is_pedestrian == is_ego_pedestrian))
    lengths, _, heights = get_actor_sizes([agent.kind for agent in agents]).T
    size_weights = np.where(is_pedestrian, 1, np.minimum(lengths / 4, 1))
    lanes = [lane.centre for street in network.streets if not street.outskirts for lane in street.lanes]
    lane_tree = KDTree(np.vstack([resample_polyline(line, 4.0) for line in lanes]))

    def compute_street_distances(pose: np.ndarray, ahead_m: np.ndarray) -> np.ndarray:
        return lane_tree.query(pose[:, None, :2] + heading_to_vector(pose[:, None, 2]) * ahead_m[:, None])[0]

    score = 2.5 * (compute_street_distances(poses[0, candidates], _FIRST_FRAME_PROBE_DISTANCES_M) < 2.5).sum(axis=1)
    for time_s, weight in zip(_SAMPLE_TIMES_S, _SAMPLE_WEIGHTS, strict=True):
        current_poses, next_poses = poses[round(time_s / STEP_S)], poses[round(time_s / STEP_S) + 1]
        candidate_poses = current_poses[candidates]
        forward, offsets = (
            heading_to_vector(candidate_poses[:, 2]),
            current_poses[:, :2].astype(float) - candidate_poses[:, None, :2],
        )
        longitudinal, lateral = (offsets @ axis[..., None] for axis in (forward, rotate_left(forward)))
        longitudinal, lateral = longitudinal[..., 0], np.abs(lateral[..., 0])
        # Agents at a large lateral offset are assumed to be occluded by buildings.
        apparent_sizes = (
            (longitudinal > 3)
            * (lateral < np.minimum(0.75 * longitudinal, 15))
            * (longitudinal < 80)
            * size_weights
            * 15
            / np.maximum(longitudinal, 12)
        )
        heading_cosines = forward @ heading_to_vector(current_poses[:, 2]).T
        groups = (
            (is_pedestrian, 6),
            (~is_pedestrian & (heading_cosines > 0.7), 1.5),
            (~is_pedestrian & (heading_cosines < -0.7), 1.5),
        )
        actor_score = sum(np.tanh((apparent_sizes * group).sum(axis=1) / saturation) for group, saturation in groups)

        view_depth_score = np.cumprod(
            compute_street_distances(candidate_poses, _VIEW_PROBE_DISTANCES_M) < 9, axis=1
        ).mean(axis=1)
        min_gap_m = 4.0 if is_ego_pedestrian else np.where(heights > 2.5, 30.0, 10.0) + lengths / 2
        is_blocked = (
            (longitudinal > 0.1) & (longitudinal < min_gap_m) & (lateral < (0.6 if is_ego_pedestrian else 1.6))
        ).any(axis=1)
        speed = np.linalg.norm(next_poses[candidates, :2] - candidate_poses[:, :2], axis=1) / STEP_S
        speed_score = np.minimum(speed / (1.0 if is_ego_pedestrian else 7.0), 1)
        is_near_shore = network.shore_y is not None and candidate_poses[:, 1] < network.shore_y + _MAX_SHORE_DISTANCE_M
        score += (
            weight * (actor_score + 2 * view_depth_score + speed_score + 3 * is_near_shore - 1.2 * is_blocked)
            + speed_score
        )
        score -= 8 * (1 - speed_score) ** 2 * (time_s <= _STOP_PENALTY_END_S)
    return int(candidates[np.argmax(score)])
