"""What the ego car's driver knows about scripted obstacles: the position and velocity of visible ones."""

from dataclasses import dataclass

import numpy as np

from pycontrol.world.traffic.boxes import compute_box_corners, rotate_left


@dataclass(frozen=True, eq=False)
class EgoDriver:
    agent_index: int
    occluders: np.ndarray  # (S, 2, 2) segments: the city's cross-section at about the height of a driver's eyes


def predict_visible_boxes(
    eye: np.ndarray, previous_boxes: np.ndarray, boxes: np.ndarray, occluders: np.ndarray, step_count: int
) -> np.ndarray:
    """(step_count, visible, 6): the `boxes` with a corner in sight of `eye`, extrapolated at constant velocity."""
    corners = compute_box_corners(boxes)
    lower, upper = np.min([*corners.reshape(-1, 2), eye], axis=0), np.max([*corners.reshape(-1, 2), eye], axis=0)
    occluders = occluders[~((occluders < lower).all(axis=1) | (occluders > upper).all(axis=1)).any(axis=1)]
    box_edges = np.stack([corners, np.roll(corners, 1, axis=1)], axis=2)
    is_visible = np.zeros(len(boxes), bool)
    for index, targets in enumerate(corners):
        segments = np.vstack([occluders, np.delete(box_edges, index, axis=0).reshape(-1, 2, 2)])
        is_visible[index] = not _is_occluded(targets - eye, segments - eye).all()
    displacements = np.zeros_like(boxes)
    displacements[:, :2] = boxes[:, :2] - previous_boxes[:, :2]
    return (boxes + np.arange(step_count)[:, None, None] * displacements)[:, is_visible]


def _is_occluded(targets: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Whether the line from the origin to each of the (N, 2) `targets` crosses one of the (S, 2, 2) `segments`."""
    starts, ends = segments[:, 0], segments[:, 1]
    target_normals, segment_normals = rotate_left(targets), rotate_left(ends - starts)
    straddles_line = (target_normals @ starts.T) * (target_normals @ ends.T) <= 0
    offsets = np.vecdot(segment_normals, starts)
    is_beyond = (targets @ segment_normals.T - offsets) * offsets > 0
    return (straddles_line & is_beyond).any(axis=1)
