"""Simulates a sequence's ambient traffic around the recipe's scripted actors and camera."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import SequenceSpec
from dataset_spec.scenery import RegionName
from pycontrol.world.importers.gltf.assets import find_kind_substitutes
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.timing import SCRIPT_START_S, STEP_S, time_to_script_step, time_to_step
from pycontrol.world.tracks import get_actor_sizes
from pycontrol.world.traffic.ambient_poses import SMOOTHING_LOOK_AHEAD_S, compute_ambient_poses
from pycontrol.world.traffic.boxes import BOTTOM_Z, HALF_LENGTH, compute_overlap_mask, create_boxes
from pycontrol.world.traffic.ego_selection import EGO_SELECTION_S, select_ego_actor
from pycontrol.world.traffic.perception import EgoDriver
from pycontrol.world.traffic.population import Agent, Population, generate_population
from pycontrol.world.traffic.routes import Router
from pycontrol.world.traffic.simulator import SpeedOverride, run_sumo

MAX_ACTOR_SECONDS = 1_500_000
# Agents that a scripted obstacle would hit within this time are removed. It does not depend on the sequence length.
SCREENING_S = 120.0
_SETTLING_S = 5.0
_MIN_EGO_SELECTION_DENSITY = 0.25
_FIRST_CONTACT_CHECK_S = -1.0


@dataclass(frozen=True, eq=False)
class AmbientTraffic:
    agents: list[Agent]
    poses: np.ndarray  # (steps, members, 3) x, y and heading, from `SCRIPT_START_S`
    ego_index: int | None  # the agent that the camera is attached to
    contacts: list[tuple[float, int, int]]  # the time, agent index and obstacle index of each remaining contact


def compute_screening_end(script_end_s: float) -> float:
    return min(script_end_s + _SETTLING_S, SCREENING_S)


def simulate_ambient(
    network: StreetNetwork,
    sequence: SequenceSpec,
    seed: int,
    end_s: float,
    obstacles: np.ndarray,
    screening_end_s: float,
    region: RegionName,
    occluders: np.ndarray,
) -> AmbientTraffic:
    """`obstacles` are (steps, count, 6) boxes from `SCRIPT_START_S` until well after `end_s` and `screening_end_s`."""
    spec, router = sequence.trajectory, Router(network)
    substitutes = find_kind_substitutes(sequence.assets)
    population = generate_population(router, sequence.traffic, seed, substitutes, region)
    if (actor_count := len(population.agents) + obstacles.shape[1]) * end_s > MAX_ACTOR_SECONDS:
        raise FogtownError(
            f"sequence '{sequence.name}': {actor_count} actors for {end_s:.0f} s exceed the limit of "
            f"{MAX_ACTOR_SECONDS} "
            f"actor-seconds; lower traffic, or keep frames / fps under {MAX_ACTOR_SECONDS // actor_count - 10} s"
        )

    def simulate_poses(
        population: Population,
        until_s: float,
        obstacles: np.ndarray,
        speed_override: SpeedOverride | None = None,
        ego_driver: EgoDriver | None = None,
    ) -> np.ndarray:
        positions = run_sumo(
            network,
            router,
            population,
            time_to_step(until_s + SMOOTHING_LOOK_AHEAD_S),
            obstacles,
            speed_override,
            ego_driver,
        )
        return compute_ambient_poses(network, population, positions, obstacles, speed_override)[
            : time_to_script_step(until_s) + 1
        ]

    ego_index, poses, speed_override = None, None, None
    if spec.is_traffic_driven:
        group = "pedestrians" if spec.kind == "walk" else "vehicles"
        density = max(getattr(sequence.traffic, group), _MIN_EGO_SELECTION_DENSITY)
        candidates = generate_population(
            router, sequence.traffic.model_copy(update={group: density}), seed, substitutes, region
        )
        if not any(
            agent.is_ego_candidate and (agent.kind == "pedestrian") == (group == "pedestrians")
            for agent in candidates.agents
        ):
            raise FogtownError(
                f"sequence '{sequence.name}': trajectory: this city's streets have no circuit for a {spec.kind}; "
                "use keyframes or an orbit, or a larger extract"
            )
        # Ego selection ignores scripted obstacles, so that placing an actor on the ego's route does not change it.
        is_final = candidates.agents == population.agents and not obstacles.size and spec.speed_m_s is None
        trial_poses = simulate_poses(
            candidates, max(EGO_SELECTION_S, end_s) if is_final else EGO_SELECTION_S, obstacles[:, :0]
        )
        ego_agent = candidates.agents[
            select_ego_actor(network, candidates.agents, trial_poses[time_to_script_step(0) :], spec.kind == "walk")
        ]
        population = population.include_agent(ego_agent)
        ego_index, poses = population.agents.index(ego_agent), trial_poses if is_final else None
        speed_override = SpeedOverride(ego_index, spec.speed_m_s) if spec.speed_m_s else None
    if poses is None:
        ego_driver = None if ego_index is None else EgoDriver(ego_index, occluders)
        poses = simulate_poses(population, max(end_s, screening_end_s), obstacles, speed_override, ego_driver)

    agents = population.agents
    contacts = _find_contacts(agents, poses, obstacles)
    removed_indices = {
        agent_index for time_s, agent_index, _ in contacts if time_s <= screening_end_s and agent_index != ego_index
    }
    if obstacles.size:
        screened_poses = poses[time_to_script_step(0) : time_to_script_step(screening_end_s)]
        removed_indices |= {
            first if second == ego_index else second
            for first, second in _find_vehicle_overlaps(population.vehicles, screened_poses)
        }
    retained_indices = [index for index in range(len(agents)) if index not in removed_indices]
    return AmbientTraffic(
        [agents[index] for index in retained_indices],
        poses[:, retained_indices] if removed_indices else poses,
        None if ego_index is None else retained_indices.index(ego_index),
        [
            (time_s, retained_indices.index(agent_index), obstacle)
            for time_s, agent_index, obstacle in contacts
            if agent_index not in removed_indices
        ],
    )


def _find_vehicle_overlaps(vehicles: list[Agent], poses: np.ndarray) -> set[tuple[int, int]]:
    """The index pairs of vehicles that overlap in `poses`.

    After a slow lane change around an obstacle, SUMO frees the old lane while the vehicle's rear is still in it.
    """
    sizes = get_actor_sizes([vehicle.kind for vehicle in vehicles])
    pairs: set[tuple[int, int]] = set()
    for step_poses in poses[:, : len(vehicles)] if vehicles else ():
        boxes = create_boxes(step_poses, sizes)
        near_pairs = KDTree(boxes[:, :2]).query_pairs(sizes[:, 0].max() + 1, output_type="ndarray")
        pairs.update(map(tuple, near_pairs[compute_overlap_mask(*boxes[near_pairs.T])].tolist()))
    return pairs


def _find_contacts(agents: list[Agent], poses: np.ndarray, obstacles: np.ndarray) -> list[tuple[float, int, int]]:
    """The first contact of each pair of agent and obstacle, in chronological order."""
    if not obstacles.size or not agents:
        return []
    sizes = get_actor_sizes([agent.kind for agent in agents])
    first_contact_times: dict[tuple[int, int], float] = {}
    for step in range(time_to_script_step(_FIRST_CONTACT_CHECK_S), len(poses) - 1):
        (agent_boxes, next_agent_boxes), (obstacle_boxes, next_obstacle_boxes) = (
            create_boxes(poses[step : step + 2], sizes),
            obstacles[step : step + 2],
        )
        max_distance = agent_boxes[:, None, HALF_LENGTH] + obstacle_boxes[:, HALF_LENGTH] + 12
        is_near = (np.abs(agent_boxes[:, None, :2] - obstacle_boxes[:, :2]).max(-1) < max_distance) & (
            obstacle_boxes[:, BOTTOM_Z] < sizes[:, 2:]
        )
        agent_index, obstacle = np.nonzero(is_near)
        # Test substeps, because small, fast boxes could tunnel through each other between two steps.
        fractions = np.linspace(0, 1, 8, endpoint=False)[:, None, None]
        interpolated_boxes = (
            (a[i] + fractions * (b[i] - a[i]))
            for a, b, i in (
                (agent_boxes, next_agent_boxes, agent_index),
                (obstacle_boxes, next_obstacle_boxes, obstacle),
            )
        )
        is_touching = compute_overlap_mask(*interpolated_boxes).any(axis=0)
        for pair in zip(agent_index[is_touching].tolist(), obstacle[is_touching].tolist(), strict=True):
            first_contact_times.setdefault(pair, SCRIPT_START_S + step * STEP_S)
    return [(time_s, *pair) for pair, time_s in first_contact_times.items()]
