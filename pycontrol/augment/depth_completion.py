"""Edge-aware depth completion for lidar and stereo depth.

Each hole first takes the geodesically nearest measurement, where colour gradients add to the path cost. An edge-aware
filter (Gastal and Oliveira's recursive domain transform) then smooths the steps between measurements. Both operate on
inverse depth, which is linear across a plane.
"""

import cv2
import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.augment.sky import find_sky
from pycontrol.jit import inline, kernel

# A colour difference of one 8-bit level costs as much as this many pixels of distance.
_COST_PER_CODE = 0.5
# Vertical steps are cheaper: vertical structures keep their depth above the lidar's field of view.
_VERTICAL_COST = 0.3
_SKY_COST = 100.0
_SWEEP_COUNT = 2
# The filter radius is _BLUR_PX plus _BLUR_GROWTH times the distance to the nearest measurement.
_BLUR_PX, _BLUR_GROWTH = 4.0, 0.6
_MAX_DEPTH_M = 1e6
# For the filter, a depth ratio of e equals a colour edge of this many 8-bit levels.
_CODES_PER_DEPTH_STEP = 60.0
_SHADOW_GAMMA_LUT = np.rint(255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)


def complete_depth(rgb: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """float32 (H, W), positive everywhere. Measured pixels keep their values."""
    known = depth > 0
    if known.all():
        return depth
    measured = known & (depth < np.inf)
    if np.count_nonzero(depth < 0) > np.count_nonzero(known) and depth[depth < 0].std() > 0:
        raise FogtownError("the depth is mostly negative; give distances in front of the camera as positive")
    if not measured.any():
        raise FogtownError("the depth has no measured pixel; check the file and its format")
    sky = find_sky(rgb, depth)
    inverse_depth = np.divide(1, depth, out=np.zeros(depth.shape, np.float32), where=measured)
    gradient_x, gradient_y = _compute_colour_gradients(cv2.LUT(cv2.GaussianBlur(rgb, (3, 3), 0), _SHADOW_GAMMA_LUT))
    cost = np.where(measured, np.float32(0), np.float32(np.inf))
    for _ in range(_SWEEP_COUNT):
        _propagate_depth(gradient_x, gradient_y, sky, cost, inverse_depth)

    depth_gradients = _compute_absolute_differences(np.log(inverse_depth) * np.float32(_CODES_PER_DEPTH_STEP))
    gradient_x, gradient_y = (
        cv2.add(step, cv2.convertScaleAbs(depth_gradient))
        for step, depth_gradient in zip((gradient_x, gradient_y), depth_gradients, strict=True)
    )
    sample_distance = cv2.distanceTransform((~measured).view(np.uint8), cv2.DIST_L2, 3)
    weight = (~sky).astype(np.float32)
    inverse_depth *= weight
    for scale in (1.0, 0.5):
        _apply_domain_transform(gradient_x, gradient_y, sample_distance, np.float32(scale), inverse_depth, weight)
    result = np.where(known, depth, weight / np.maximum(inverse_depth, weight / _MAX_DEPTH_M + 1e-30))
    result[sky] = np.inf
    return result


def _compute_colour_gradients(rgb: np.ndarray) -> list[np.ndarray]:
    """uint8 (H, W): each pixel's change of colour from its left neighbour, and from the one above."""
    return [
        cv2.transform(difference, np.full((1, 3), 0.5)).reshape(rgb.shape[:2])
        for difference in _compute_absolute_differences(rgb)
    ]


def _compute_absolute_differences(image: np.ndarray) -> list[np.ndarray]:
    padded = cv2.copyMakeBorder(image, 1, 0, 1, 0, cv2.BORDER_REPLICATE)
    return [cv2.absdiff(image, previous) for previous in (padded[1:, :-1], padded[:-1, 1:])]


@inline
def _relax_path(
    cost: np.ndarray, inverse_depth: np.ndarray, target: tuple[int, int], source: tuple[int, int], step: np.float32
) -> None:
    candidate_cost = cost[source] + step
    is_cheaper = candidate_cost < cost[target]
    cost[target], inverse_depth[target] = (
        (candidate_cost, inverse_depth[source]) if is_cheaper else (cost[target], inverse_depth[target])
    )


@kernel
def _propagate_depth(
    gradient_x: np.ndarray, gradient_y: np.ndarray, sky: np.ndarray, cost: np.ndarray, inverse_depth: np.ndarray
) -> None:
    """Geodesic distance sweeps: up and down the image, and both ways along each row."""
    height, width = cost.shape
    cost_per_code, sky_cost = np.float32(_COST_PER_CODE), np.float32(_SKY_COST)
    for direction in (-1, 1):
        for index in range(height):
            row = index if direction > 0 else height - 1 - index
            if index:
                border = max(row, row - direction)
                for column in range(width):
                    step = np.float32(_VERTICAL_COST) * (np.float32(1) + cost_per_code * gradient_y[border, column])
                    _relax_path(
                        cost,
                        inverse_depth,
                        (row, column),
                        (row - direction, column),
                        step + sky_cost * sky[row, column],
                    )
            for column in range(1, width):
                step = np.float32(1) + cost_per_code * gradient_x[row, column] + sky_cost * sky[row, column]
                _relax_path(cost, inverse_depth, (row, column), (row, column - 1), step)
            for column in range(width - 1, 0, -1):
                step = np.float32(1) + cost_per_code * gradient_x[row, column] + sky_cost * sky[row, column]
                _relax_path(cost, inverse_depth, (row, column - 1), (row, column), step)


@inline
def _compute_feedback_weight(difference: np.uint8, sample_distance: np.float32, scale: np.float32) -> np.float32:
    """The recursive filter's weight of the previous pixel. Weak edges count less far from any measurement."""
    radius = scale * (np.float32(_BLUR_PX) + np.float32(_BLUR_GROWTH) * sample_distance)
    edge = np.float32(difference) * np.float32(0.25)
    return radius / (radius + np.float32(1) + edge * edge / (np.float32(1) + np.float32(0.1) * sample_distance))


@kernel
def _apply_domain_transform(
    gradient_x: np.ndarray,
    gradient_y: np.ndarray,
    sample_distance: np.ndarray,
    scale: np.float32,
    inverse_depth: np.ndarray,
    weight: np.ndarray,
) -> None:
    height, width = sample_distance.shape
    for row in range(height):
        for direction in (1, -1):
            first = 0 if direction > 0 else width - 1
            value, total = inverse_depth[row, first], weight[row, first]
            for index in range(1, width):
                column = first + direction * index
                feedback = _compute_feedback_weight(
                    gradient_x[row, max(column, column - direction)], sample_distance[row, column], scale
                )
                # Sky has no weight, and the floor keeps what leaks into it from becoming denormal.
                value = feedback * value + ((np.float32(1) - feedback) * inverse_depth[row, column] + np.float32(1e-25))
                total = feedback * total + ((np.float32(1) - feedback) * weight[row, column] + np.float32(1e-25))
                inverse_depth[row, column], weight[row, column] = value, total
    for direction in (1, -1):
        for index in range(1, height):
            row = index if direction > 0 else height - 1 - index
            gradients, distances = gradient_y[max(row, row - direction)], sample_distance[row]
            for layer in (inverse_depth, weight):
                current, previous = layer[row], layer[row - direction]
                for column in range(width):
                    current[column] += _compute_feedback_weight(gradients[column], distances[column], scale) * (
                        previous[column] - current[column]
                    )
