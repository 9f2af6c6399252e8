"""Makes SUMO's vehicles stop for obstacles that SUMO does not simulate, or pass them if there is a second lane."""

import math
from functools import cache

import libsumo
import numpy as np

from pycontrol.world.network.polylines import resample_polyline
from pycontrol.world.timing import RESERVATION_S, STEP_S
from pycontrol.world.traffic.boxes import BOTTOM_Z, HALF_LENGTH, HALF_WIDTH, compute_signed_distance
from pycontrol.world.traffic.perception import EgoDriver, predict_visible_boxes

_LOOK_AHEAD_M = 48.0
_PATH_STEP_M = 0.5
_SIDE_MARGIN_M = 0.3
_STOP_GAP_M = 1.5
_LANE_CHANGE_GAP_M, _LANE_RETURN_GAP_M = 16.0, 32.0
_COMFORT_DECELERATION, _MAX_DECELERATION, _EMERGENCY_DECELERATION = 2.2, 3.0, 7.5  # m/s²
_DEFAULT_SPEED_MODE, _SPEED_MODE_WITHOUT_DECELERATION_LIMIT = 0b11111, 0b11011
_REQUESTED_AND_STRATEGIC_LANE_CHANGES = 0b10_0000_0001


class YieldController:
    """Ambient vehicles know the obstacles' future, so they never hit one. The ego driver knows only the present."""

    def __init__(self, vehicle_ids: list[str], obstacles: np.ndarray, ego_driver: EgoDriver | None) -> None:
        self._vehicle_ids, self._obstacles, self._ego_driver = vehicle_ids, obstacles, ego_driver
        self._slowed_ids: set[str] = set()

    def control_vehicles(self, step: int, bumper_positions: np.ndarray) -> None:
        reserved_boxes = self._obstacles[step : step + round(RESERVATION_S / STEP_S) + 1]
        radius = _LOOK_AHEAD_M + np.linalg.norm(reserved_boxes[:, :, :2] - reserved_boxes[0, :, :2], axis=-1).max(
            axis=0
        )
        is_near = np.linalg.norm(bumper_positions[:, None] - reserved_boxes[0, :, :2], axis=-1) < radius
        slowed_ids, min_bottom_z = set(), reserved_boxes[..., BOTTOM_Z].min(axis=0)
        for index in np.flatnonzero(is_near.any(axis=1)):
            vehicle_id, max_deceleration = self._vehicle_ids[index], _MAX_DECELERATION
            is_relevant = is_near[index] & (min_bottom_z < libsumo.vehicle.getHeight(vehicle_id) + 0.3)
            boxes = reserved_boxes[:, is_relevant]
            if self._ego_driver and index == self._ego_driver.agent_index:
                previous_boxes = self._obstacles[max(step - 1, 0), is_relevant]
                boxes = predict_visible_boxes(
                    bumper_positions[index], previous_boxes, boxes[0], self._ego_driver.occluders, len(boxes)
                )
                max_deceleration = _EMERGENCY_DECELERATION
            if boxes.size and _slow_vehicle(vehicle_id, boxes, max_deceleration):
                slowed_ids.add(vehicle_id)
        for vehicle_id in sorted(self._slowed_ids - slowed_ids):
            libsumo.vehicle.setSpeedMode(vehicle_id, _DEFAULT_SPEED_MODE)
            libsumo.vehicle.setSpeed(vehicle_id, -1)
        self._slowed_ids = slowed_ids


def _slow_vehicle(vehicle_id: str, boxes: np.ndarray, max_deceleration: float) -> bool:
    """Limit the speed so as to stop before the (times, count, 6) `boxes`. Returns whether it was limited."""
    is_moving = (boxes != boxes[0]).any(axis=(0, 2))
    gap = _compute_free_distance(vehicle_id, boxes[0, ~is_moving], boxes[:, is_moving], max_deceleration)
    speed = libsumo.vehicle.getSpeed(vehicle_id)
    safe_speed = math.sqrt(2 * _COMFORT_DECELERATION * gap) if gap > _PATH_STEP_M else 0.0
    if safe_speed >= speed + 0.5:
        return False
    if max_deceleration > _MAX_DECELERATION:
        libsumo.vehicle.setSpeedMode(vehicle_id, _SPEED_MODE_WITHOUT_DECELERATION_LIMIT)
        safe_speed = max(safe_speed, speed - max_deceleration * STEP_S)
    libsumo.vehicle.setSpeed(vehicle_id, safe_speed)
    return True


def _compute_free_distance(
    vehicle_id: str, static_boxes: np.ndarray, moving_boxes: np.ndarray, max_deceleration: float
) -> float:
    """The distance that the vehicle may travel, given (count, 6) static and (times, count, 6) moving boxes."""
    path, half_width = _sample_path_ahead(vehicle_id), libsumo.vehicle.getWidth(vehicle_id) / 2 + _SIDE_MARGIN_M
    static_distance = _compute_contact_distances(path, half_width, static_boxes).min(initial=np.inf)
    moving_distances = _compute_contact_distances(path, half_width, moving_boxes)
    # A vehicle that is already inside a reserved area, or cannot stop before it, ignores the reservation.
    braking_m = libsumo.vehicle.getSpeed(vehicle_id) ** 2 / (2 * max_deceleration)
    reservation_distances = moving_distances.min(axis=0, initial=np.inf)
    moving_distances = np.where(
        reservation_distances > max(braking_m - _PATH_STEP_M, 0), reservation_distances, moving_distances[0]
    )
    gaps = [gap for gap in (static_distance, *moving_distances) if gap > 0]
    if 0 < static_distance < np.inf and _request_lane_change(vehicle_id, static_distance):
        gaps.append(static_distance - _LANE_CHANGE_GAP_M * (libsumo.vehicle.getLateralSpeed(vehicle_id) == 0))
    return float(min(gaps, default=np.inf)) - _STOP_GAP_M


def _compute_contact_distances(path: np.ndarray, half_width: float, boxes: np.ndarray) -> np.ndarray:
    """The distance along `path` to the first contact with each of the (..., 6) `boxes`. Infinite if there is none."""
    rows = boxes.reshape(-1, 6)
    contacts = np.full(len(rows), np.inf)
    if len(rows):
        # Broad phase: few boxes are near the path, and a bounding circle test finds them cheaply.
        radius = rows[:, HALF_LENGTH] + rows[:, HALF_WIDTH] + half_width
        squared_distances = np.square(rows[:, :1] - path[:, 0]) + np.square(rows[:, 1:2] - path[:, 1])
        box, point = np.nonzero(squared_distances < np.square(radius)[:, None])
        if len(box):
            is_touching = compute_signed_distance(path[point], rows[box])[0] < half_width
            np.minimum.at(contacts, box[is_touching], point[is_touching] * _PATH_STEP_M)
    return contacts.reshape(boxes.shape[:-1])


def _request_lane_change(vehicle_id: str, obstacle_m: float) -> bool:
    """Request a change to an adjacent lane from which the route can continue. Returns whether there is one."""
    lane, index = libsumo.vehicle.getLaneID(vehicle_id), libsumo.vehicle.getLaneIndex(vehicle_id)
    remaining_m = libsumo.lane.getLength(lane) - libsumo.vehicle.getLanePosition(vehicle_id)
    if lane.startswith(":") or obstacle_m > remaining_m:
        return False
    street = libsumo.lane.getEdgeID(lane)
    next_street = libsumo.vehicle.getRoute(vehicle_id)[libsumo.vehicle.getRouteIndex(vehicle_id) + 1]
    for other_index in (index + 1, index - 1):
        if not (
            0 <= other_index < libsumo.edge.getLaneNumber(street)
            and _is_lane_allowed(f"{street}_{other_index}", vehicle_id)
        ):
            continue
        if remaining_m - obstacle_m > _LANE_RETURN_GAP_M or _find_next_lane(
            f"{street}_{other_index}", next_street, vehicle_id
        ):
            libsumo.vehicle.setLaneChangeMode(vehicle_id, _REQUESTED_AND_STRATEGIC_LANE_CHANGES)
            libsumo.vehicle.changeLane(vehicle_id, other_index, 8.0)
            return True
    return False


def _is_lane_allowed(lane: str, vehicle_id: str) -> bool:
    return libsumo.vehicle.getVehicleClass(vehicle_id) in libsumo.lane.getAllowed(lane)


def _find_next_lane(lane: str, street: str, vehicle_id: str) -> str:
    """The id of the lane or junction link that leads from `lane` towards `street`. Empty if there is none."""
    links = libsumo.lane.getLinks(lane)
    return next(
        (
            via or to_lane
            for to_lane, _, _, _, via, *_ in links
            if libsumo.lane.getEdgeID(to_lane) == street and _is_lane_allowed(to_lane, vehicle_id)
        ),
        "",
    )


def _sample_path_ahead(vehicle_id: str) -> np.ndarray:
    lane = libsumo.vehicle.getLaneID(vehicle_id)
    points = _get_lane_points(lane)
    segments = [
        points[round(libsumo.vehicle.getLanePosition(vehicle_id) / libsumo.lane.getLength(lane) * (len(points) - 1)) :]
    ]
    remaining_route = libsumo.vehicle.getRoute(vehicle_id)[libsumo.vehicle.getRouteIndex(vehicle_id) + 1 :]
    point_count = round(_LOOK_AHEAD_M / _PATH_STEP_M)
    while sum(map(len, segments)) < point_count and (lane := _find_next_lane(lane, remaining_route[0], vehicle_id)):
        remaining_route = remaining_route if lane.startswith(":") else remaining_route[1:]
        segments.append(_get_lane_points(lane)[1:])
    return np.vstack(segments)[:point_count]


@cache
def _get_lane_points(lane: str) -> np.ndarray:
    line = np.array(libsumo.lane.getShape(lane))
    return resample_polyline(line, _PATH_STEP_M)
