"""Local collision avoidance for SUMO's pedestrians.

SUMO moves pedestrians as points that jump between stripes and sometimes overlap. Here each pedestrian tracks its
smoothed point, with an offset that grows to avoid predicted collisions and then decays.
"""

import numpy as np
from scipy.spatial import KDTree

from pycontrol.scene.transforms import normalize
from pycontrol.world.timing import STEP_S
from pycontrol.world.traffic.boxes import (
    BOTTOM_Z,
    HALF_LENGTH,
    HALF_WIDTH,
    HEADING,
    compute_signed_distance,
    heading_to_vector,
    rotate_left,
)
from pycontrol.world.traffic.smoothing import smooth_over_time, vector_to_heading, wrap_angle

_TARGET_SEPARATION_M = 0.72  # centre to centre
_MIN_SEPARATION_M = 0.52
_BODY_RADIUS_M = 0.35
_BOX_MARGIN_M = 0.6
# The target waiting distance behind the kerb, and the minimum to which a crowd can reduce it.
_KERB_MARGIN_M, _MIN_KERB_MARGIN_M = 1.1, 0.4
_STOP_LOOK_AHEAD_STEPS = 5
_MAX_OBSTACLE_BOTTOM_M = 2.2
_TIME_HORIZON_S = 1.4
_SWEEP_STEPS, _SIDESTEP_S = 8, 0.6
_RELAXATION_S = 2.5
_MAX_WAITING_SPEED = 0.5
_MAX_TURN_RATE = 3.5  # rad/s


def compute_pedestrian_poses(
    points: np.ndarray,
    is_standing: np.ndarray,
    initial_headings: np.ndarray,
    max_speeds: np.ndarray,
    boxes: np.ndarray,
    crossings: np.ndarray,
) -> np.ndarray:
    """(steps, pedestrians, 3) x, y and heading, from SUMO's `points` and the (steps, count, 6) `boxes` to avoid."""
    targets = smooth_over_time(_offset_waiting_points(points, crossings), 0.6)
    targets[:, is_standing] = points[0, is_standing]
    positions = np.empty_like(targets)
    position, avoidance_velocity = targets[0].astype(float), np.zeros(targets.shape[1:])
    for step, target in enumerate(targets):
        positions[step] = position
        next_step = min(step + 1, len(targets) - 1)
        tracking_error = target - position
        velocity = (targets[next_step] - target) / STEP_S + _clamp_length(tracking_error / _RELAXATION_S, 0.6)
        correction = _avoid_pedestrians(position, velocity, is_standing) + _avoid_boxes(
            position, velocity, boxes[step], boxes[next_step]
        )
        correction += _avoid_swept_areas(
            position, velocity, boxes[step], boxes[min(step + _SWEEP_STEPS, len(targets) - 1)]
        )
        waiting_indices = np.flatnonzero(
            np.linalg.norm(targets[next_step] - target, axis=1) < _MAX_WAITING_SPEED * STEP_S
        )
        correction[waiting_indices] += (
            _compute_kerb_offsets(position[waiting_indices], crossings, _MIN_KERB_MARGIN_M) / _SIDESTEP_S
        )
        avoidance_velocity += 0.6 * (correction - avoidance_velocity)
        position = position + STEP_S * _clamp_length(velocity + avoidance_velocity, max_speeds * ~is_standing)
    positions = smooth_over_time(positions, 0.2)
    for step, position in enumerate(positions):
        _resolve_overlaps(position, is_standing)
        pedestrian, _, distance, normal = _measure_near_boxes(position, boxes[step])
        np.add.at(position, pedestrian, normal * np.maximum(_BODY_RADIUS_M - distance, 0)[:, None])
    return np.dstack([positions, _compute_headings(positions, initial_headings)])


def _clamp_length(vectors: np.ndarray, max_length: float | np.ndarray) -> np.ndarray:
    return vectors * np.minimum(1, max_length / np.maximum(np.linalg.norm(vectors, axis=1), 1e-9))[:, None]


def _avoid_pedestrians(position: np.ndarray, velocity: np.ndarray, is_standing: np.ndarray) -> np.ndarray:
    """Velocities that increase each pair's distance at its closest approach."""
    first, second = _build_kd_tree(position).query_pairs(3.5, output_type="ndarray").T
    separation, relative_velocity = position[first] - position[second], velocity[first] - velocity[second]
    closest_time = np.clip(
        -(separation * relative_velocity).sum(1) / np.maximum((relative_velocity**2).sum(1), 1e-6), 0, _TIME_HORIZON_S
    )
    closest_separation = separation + relative_velocity * closest_time[:, None]
    penetration = np.maximum(_TARGET_SEPARATION_M - np.linalg.norm(closest_separation, axis=1), 0)
    # In an exactly head-on encounter, both step to their left.
    correction = (
        normalize(closest_separation + 0.02 * rotate_left(relative_velocity) + 1e-4)
        * (penetration / (0.6 * closest_time + 0.3))[:, None]
    )
    total = np.zeros_like(position)
    np.add.at(total, first, correction * (1 + is_standing[second, None]))
    np.add.at(total, second, -correction * (1 + is_standing[first, None]))
    return total


def _resolve_overlaps(position: np.ndarray, is_standing: np.ndarray) -> None:
    """Separate overlapping pedestrians in place. Velocity-based avoidance alone fails in a dense crowd."""
    first, second = _build_kd_tree(position).query_pairs(_TARGET_SEPARATION_M, output_type="ndarray").T
    for _ in range(4):
        separation = position[first] - position[second]
        shift = (
            normalize(separation) * np.maximum(_MIN_SEPARATION_M - np.linalg.norm(separation, axis=1), 0)[:, None] / 2
        )
        np.add.at(position, first, shift * ~is_standing[first, None])
        np.add.at(position, second, -shift * ~is_standing[second, None])


def _avoid_boxes(position: np.ndarray, velocity: np.ndarray, boxes: np.ndarray, next_boxes: np.ndarray) -> np.ndarray:
    """Velocities that cancel the approach to a box and steer around it."""
    total = np.zeros_like(position)
    pedestrian, box, distance, normal = _measure_near_boxes(position, boxes)
    relative_velocity = velocity[pedestrian] - (next_boxes[box, :2] - boxes[box, :2]) / STEP_S
    excess = np.maximum(-(relative_velocity * normal).sum(1) - (distance - _BOX_MARGIN_M) / 0.5, 0)
    tangent = rotate_left(normal)
    side = np.sign(
        ((relative_velocity + 0.3 * normalize(position[pedestrian] - boxes[box, :2])) * tangent).sum(1) + 1e-6
    )
    is_static = (next_boxes[box] == boxes[box]).all(axis=1) & (np.linalg.norm(relative_velocity, axis=1) > 0.3)
    np.add.at(total, pedestrian, excess[:, None] * (normal + tangent * (0.7 * side * is_static)[:, None]))
    return total


def _avoid_swept_areas(
    position: np.ndarray, velocity: np.ndarray, boxes: np.ndarray, later_boxes: np.ndarray
) -> np.ndarray:
    """Velocities that move pedestrians sideways out of the area that a moving box is about to sweep."""
    displacement = later_boxes[:, :2] - boxes[:, :2]
    distances = np.linalg.norm(displacement, axis=1)
    swept_boxes = (boxes + later_boxes) / 2
    swept_boxes[:, HALF_LENGTH] += distances / 2
    swept_boxes, forward = swept_boxes[distances > 1], normalize(displacement[distances > 1])
    pedestrian, box = _find_near_pairs(position, swept_boxes, 2.0)
    offset, left = position[pedestrian] - swept_boxes[box, :2], rotate_left(forward[box])
    outwards = left * np.sign((offset * left).sum(1))[:, None]
    clearance = ((offset + _SIDESTEP_S * velocity[pedestrian]) * outwards).sum(1) - swept_boxes[box, HALF_WIDTH]
    is_alongside = np.abs((offset * forward[box]).sum(1)) < swept_boxes[box, HALF_LENGTH] + _BODY_RADIUS_M
    total = np.zeros_like(position)
    np.add.at(
        total, pedestrian, outwards * (is_alongside * np.maximum(_BOX_MARGIN_M - clearance, 0) / _SIDESTEP_S)[:, None]
    )
    return total


def _offset_waiting_points(points: np.ndarray, crossings: np.ndarray) -> np.ndarray:
    """Stop pedestrians behind the kerb. SUMO stops them on its edge, and stepping back would reverse their heading."""
    is_waiting = np.linalg.norm(np.diff(points, axis=0, append=points[-1:]), axis=2) < _MAX_WAITING_SPEED * STEP_S
    offsets = np.zeros_like(points)
    offsets[is_waiting] = _compute_kerb_offsets(points[is_waiting], crossings, _KERB_MARGIN_M)
    upcoming_offsets = offsets[np.minimum(np.arange(len(points)) + _STOP_LOOK_AHEAD_STEPS, len(points) - 1)]
    return points + np.where(is_waiting[..., None], offsets, upcoming_offsets)


def _compute_kerb_offsets(position: np.ndarray, crossings: np.ndarray, margin_m: float) -> np.ndarray:
    pedestrian, crossing = _find_near_pairs(position, crossings, 3.0)
    boxes, forward = crossings[crossing], heading_to_vector(crossings[crossing, HEADING])
    offset = position[pedestrian] - boxes[:, :2]
    longitudinal = (offset * forward).sum(1)
    is_waiting = np.abs(longitudinal) > boxes[:, HALF_LENGTH] - 2
    is_waiting &= np.abs((offset * rotate_left(forward)).sum(1)) < boxes[:, HALF_WIDTH] + 1
    excess = np.clip(boxes[:, HALF_LENGTH] + margin_m - np.abs(longitudinal), 0, margin_m + 0.3)
    total = np.zeros_like(position)
    np.add.at(total, pedestrian, forward * (is_waiting * np.sign(longitudinal) * excess)[:, None])
    return total


def _find_near_pairs(position: np.ndarray, boxes: np.ndarray, margin_m: float) -> tuple[np.ndarray, np.ndarray]:
    """The index pairs of pedestrians and of the boxes that may be within `margin_m` of them."""
    radius = float(boxes[:, HALF_LENGTH].max(initial=0)) + margin_m
    pairs = _build_kd_tree(position).sparse_distance_matrix(_build_kd_tree(boxes[:, :2]), radius, output_type="ndarray")
    near_boxes = boxes[pairs["j"]]
    pairs = pairs[
        (near_boxes[:, BOTTOM_Z] < _MAX_OBSTACLE_BOTTOM_M) & (pairs["v"] < near_boxes[:, HALF_LENGTH] + margin_m)
    ]
    return pairs["i"], pairs["j"]


def _measure_near_boxes(
    position: np.ndarray, boxes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each close pair: the pedestrian's index, the box's index, their distance, and the box's outward normal."""
    pedestrian, box = _find_near_pairs(position, boxes, 3.0)
    return pedestrian, box, *compute_signed_distance(position[pedestrian], boxes[box])


def _build_kd_tree(points: np.ndarray) -> KDTree:
    """The tree serves one query, so its options minimise construction time."""
    return KDTree(points, balanced_tree=False, compact_nodes=False)


def _compute_headings(positions: np.ndarray, initial_headings: np.ndarray) -> np.ndarray:
    """Pedestrians turn towards their upcoming velocity, and keep their heading when they stop."""
    headings, heading = np.empty(positions.shape[:2], np.float32), initial_headings
    for step in range(len(positions)):
        velocity = (positions[min(step + 2, len(positions) - 1)] - positions[max(step - 1, 0)]) / (3 * STEP_S)
        max_turn = _MAX_TURN_RATE * STEP_S * np.clip((np.linalg.norm(velocity, axis=1) - 0.1) / 0.4, 0, 1)
        headings[step] = heading = heading + np.clip(
            wrap_angle(vector_to_heading(velocity) - heading), -max_turn, max_turn
        )
    return smooth_over_time(headings, 0.2)
