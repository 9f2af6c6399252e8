"""Computes the poses of ambient traffic at each simulation step."""

import numpy as np

from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import interpolate_polyline
from pycontrol.world.timing import SCRIPT_START_S, time_to_step
from pycontrol.world.tracks import get_actor_sizes
from pycontrol.world.traffic.boxes import create_boxes
from pycontrol.world.traffic.pedestrian_avoidance import compute_pedestrian_poses
from pycontrol.world.traffic.population import Agent, Population
from pycontrol.world.traffic.simulator import SpeedOverride
from pycontrol.world.traffic.smoothing import vector_to_heading
from pycontrol.world.traffic.vehicle_kinematics import compute_vehicle_poses

# The total look-ahead of all the smoothing windows for vehicles and pedestrians.
SMOOTHING_LOOK_AHEAD_S = 5.0
_MAX_PEDESTRIAN_SPEED = 2.0


def compute_ambient_poses(
    network: StreetNetwork,
    population: Population,
    positions: np.ndarray,
    obstacles: np.ndarray,
    speed_override: SpeedOverride | None,
) -> np.ndarray:
    """(steps, agents, 3) x, y and heading from `SCRIPT_START_S` on. `positions` begin at SUMO's first step."""
    if not population.agents:
        return np.empty((len(positions) - time_to_step(SCRIPT_START_S), 0, 3), np.float32)
    vehicle_count, start_step = len(population.vehicles), time_to_step(SCRIPT_START_S)
    sizes = get_actor_sizes([agent.kind for agent in population.vehicles])
    headings = np.array([_compute_initial_heading(agent) for agent in population.agents])
    vehicle_poses = compute_vehicle_poses(positions[:, :vehicle_count], sizes[:, 0], headings[:vehicle_count])[
        start_step:
    ]
    if not population.pedestrians:
        return vehicle_poses
    boxes = np.hstack([create_boxes(vehicle_poses, sizes), obstacles[: len(vehicle_poses)]])
    is_standing = np.array([agent.is_standing for agent in population.pedestrians])
    max_speeds = np.full(len(is_standing), _MAX_PEDESTRIAN_SPEED)
    if speed_override and speed_override.agent_index >= vehicle_count:
        max_speeds[speed_override.agent_index - vehicle_count] += speed_override.speed
    pedestrian_poses = compute_pedestrian_poses(
        positions[start_step:, vehicle_count:],
        is_standing,
        headings[vehicle_count:],
        max_speeds,
        boxes,
        _build_signalled_crossing_boxes(network),
    )
    return np.hstack([vehicle_poses, pedestrian_poses])


def _build_signalled_crossing_boxes(network: StreetNetwork) -> np.ndarray:
    rows = [
        (*crossing.centre.mean(axis=0), vector_to_heading(span), np.linalg.norm(span), crossing.width)
        for junction in network.junctions
        for crossing in junction.crossings
        if crossing.signal_link is not None
        for span in np.diff(crossing.centre, axis=0)
    ]
    table = np.array(rows, float).reshape(-1, 5)
    return create_boxes(table[:, :3], table[:, 3:])


def _compute_initial_heading(agent: Agent) -> float:
    behind, position = interpolate_polyline(agent.lane.centre, [agent.position_m - 1, agent.position_m + 0.1])
    lane_heading = float(vector_to_heading(position - behind))
    # Standing pedestrians face the road or a shop window, with a random deviation.
    rng = np.random.default_rng([agent.seed, 1])
    return (
        lane_heading + rng.choice([-1, -1, 1]) * np.pi / 2 + rng.normal(0, 0.5) if agent.is_standing else lane_heading
    )
