"""Oriented bounding boxes. A box is a row of x, y, heading, half length, half width and the z of its bottom."""

import numpy as np

X, Y, HEADING, HALF_LENGTH, HALF_WIDTH, BOTTOM_Z = range(6)


def create_boxes(poses: np.ndarray, sizes: np.ndarray, bottom_z: float | np.ndarray = 0.0) -> np.ndarray:
    """From (..., 3) x, y and heading, and lengths and widths that broadcast against them."""
    boxes = np.empty((*poses.shape[:-1], 6), np.float32)
    boxes[..., :3], boxes[..., 3:5], boxes[..., BOTTOM_Z] = poses, sizes[..., :2] / 2, bottom_z
    return boxes


def heading_to_vector(heading: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(heading), np.sin(heading)], axis=-1)


def rotate_left(direction: np.ndarray) -> np.ndarray:
    return direction[..., ::-1] * (-1, 1)


def compute_signed_distance(points: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's signed distance from a box (negative inside), and the gradient of that distance."""
    forward = heading_to_vector(boxes[..., HEADING])
    left, offset = rotate_left(forward), points - boxes[..., :2]
    local = np.stack([(offset * forward).sum(-1), (offset * left).sum(-1)], axis=-1)
    excess = np.abs(local) - boxes[..., 3:5]
    max_excess = excess.max(-1, keepdims=True)
    outside = np.maximum(excess, 0)
    distance = np.linalg.norm(outside, axis=-1, keepdims=True)
    gradient = np.copysign(np.where(max_excess > 0, outside / np.maximum(distance, 1e-9), excess == max_excess), local)
    return (distance + np.minimum(max_excess, 0))[..., 0], gradient[..., :1] * forward + gradient[..., 1:] * left


def compute_overlap_mask(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Whether the boxes overlap in the ground plane, by the separating axis test on their four axes."""
    is_separated = np.zeros(np.broadcast_shapes(first.shape, second.shape)[:-1], bool)
    for box, other in ((first, second), (second, first)):
        relative_heading, forward = other[..., HEADING] - box[..., HEADING], heading_to_vector(box[..., HEADING])
        cos, sin, offset = (
            np.abs(np.cos(relative_heading)),
            np.abs(np.sin(relative_heading)),
            other[..., :2] - box[..., :2],
        )
        length, width = other[..., HALF_LENGTH], other[..., HALF_WIDTH]
        is_separated |= np.abs((offset * forward).sum(-1)) > box[..., HALF_LENGTH] + length * cos + width * sin
        is_separated |= (
            np.abs((offset * rotate_left(forward)).sum(-1)) > box[..., HALF_WIDTH] + length * sin + width * cos
        )
    return ~is_separated


def compute_box_corners(boxes: np.ndarray) -> np.ndarray:
    """(..., 4, 2), anticlockwise from the front left."""
    forward = heading_to_vector(boxes[..., HEADING])
    along, across = forward * boxes[..., HALF_LENGTH, None], rotate_left(forward) * boxes[..., HALF_WIDTH, None]
    return boxes[..., None, :2] + np.stack([along + across, across - along, -along - across, along - across], axis=-2)
