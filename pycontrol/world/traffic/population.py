"""Generates ambient agents, their spawn points and their routes. The set is fixed, so none appears mid-sequence."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from dataset_spec.motion import ActorKind, TrafficSpec
from dataset_spec.scenery import RegionName
from pycontrol.world.actors.fleet import COMMERCIAL_WEIGHTS, PRIVATE_CAR_WEIGHTS, TWO_WHEELER_WEIGHTS, sample_weighted
from pycontrol.world.network.model import Lane
from pycontrol.world.tracks import ACTOR_SIZES, BUS_KINDS
from pycontrol.world.traffic.routes import Router, get_cycling_lane

CAR_KINDS: tuple[ActorKind, ...] = ("kei", "hatchback", "sedan", "estate", "suv", "minivan", "taxi")
# Per kilometre of an avenue's lane or sidewalk. Other street classes have fewer.
_VEHICLES_PER_KM, _PEDESTRIANS_PER_KM = 52.0, 480.0
# Limits at density 1. Each agent adds triangles, and time in every frame.
_MAX_VEHICLES, _MAX_PEDESTRIANS = 200, 680
_STANDING_PROBABILITY = 0.12
_CYCLE_LANE_PROBABILITY = 0.8  # that a bicycle starts in a cycle lane, while one has a free spawn point
_VEHICLE_SPACING_M, _PEDESTRIAN_SPACING_M = 14.0, 1.2
# SUMO looks this far along a route, so its end must stay farther away than that.
_LOOK_AHEAD_M = 3200.0
_MAX_DRIVING_SPEED, _MAX_WALKING_SPEED = 14.0, 1.8


@dataclass(frozen=True)
class Agent:
    kind: ActorKind
    lane: Lane
    position_m: float  # along the lane
    seed: int
    is_standing: bool = False
    is_ego_candidate: bool = False  # if so, its route stays in town


@dataclass(frozen=True, eq=False)
class Population:
    vehicles: list[Agent]
    pedestrians: list[Agent]

    @property
    def agents(self) -> list[Agent]:
        return self.vehicles + self.pedestrians

    def include_agent(self, agent: Agent) -> Population:
        if agent in self.agents:
            return self
        if agent.kind == "pedestrian":
            return Population(self.vehicles, [*self.pedestrians, agent])
        return Population([*self.vehicles, agent], self.pedestrians)


def generate_population(
    router: Router,
    traffic: TrafficSpec,
    seed: int,
    kind_substitutes: Mapping[ActorKind, ActorKind],
    region: RegionName = "japan",
) -> Population:
    """A denser population begins with the agents of a sparser one. The first of each group is an ego candidate."""
    return Population(
        list(_generate_vehicles(router, traffic, kind_substitutes, region, np.random.default_rng([seed, 0]))),
        list(
            _generate_pedestrians(
                router, traffic.pedestrians * router.pedestrian_density, np.random.default_rng([seed, 1])
            )
        ),
    )


def _sample_spawn_points(
    router: Router, kind: ActorKind, spacing_m: float, per_km: float, rng: np.random.Generator
) -> tuple[list[tuple[Lane, float]], float]:
    """Spawn points in a random order weighted by lane density, and the number that are occupied at density 1."""
    spawn_points = [
        (lane, float(position))
        for lane in router.lanes.values()
        if router.is_lane_allowed(lane, kind) and router.compute_lane_density(lane, kind) > 0
        for position in np.arange(spacing_m - 1, router.lengths[lane.id] - 4, spacing_m)
    ]
    density_by_lane = {lane: router.compute_lane_density(lane, kind) for lane in dict(spawn_points)}
    weights = np.array([density_by_lane[lane] for lane, _ in spawn_points])
    order = np.argsort(rng.exponential(size=len(spawn_points)) / weights)
    return [spawn_points[index] for index in order], weights.sum() * spacing_m / 1000 * per_km


def _generate_vehicles(
    router: Router,
    traffic: TrafficSpec,
    kind_substitutes: Mapping[ActorKind, ActorKind],
    region: RegionName,
    rng: np.random.Generator,
) -> Iterator[Agent]:
    spawn_points, default_count = _sample_spawn_points(router, "sedan", _VEHICLE_SPACING_M, _VEHICLES_PER_KM, rng)
    # A cycle lane has its own copy of the adjacent lane's spawn points, so that cyclists there displace no car.
    cycle_points = [
        (cycle_lane, position)
        for lane, position in spawn_points
        if (cycle_lane := get_cycling_lane(router.street_by_lane[lane.id]))
        and cycle_lane.use == "cycle"
        and router.is_lane_allowed(cycle_lane, "bicycle")
        and not router.is_inner_lane(lane)
    ]
    bus_lanes = router.get_bus_lanes()
    kinds = _sample_vehicle_kinds(
        min(default_count, _MAX_VEHICLES) * router.vehicle_density, traffic, region, rng.spawn(1)[0]
    )
    for agent_index, sampled_kind in enumerate(kinds):
        kind = kind_substitutes.get(sampled_kind, sampled_kind)
        if kind == "bicycle" and cycle_points and rng.random() < _CYCLE_LANE_PROBABILITY:
            yield Agent(kind, *cycle_points.pop(0), int(rng.integers(2**32)))
            continue
        valid_indices = (
            index
            for index, (lane, _) in enumerate(spawn_points)
            if _is_valid_spawn_lane(router, kind, lane, bus_lanes, agent_index == 0)
        )
        if (index := next(valid_indices, None)) is None:
            continue
        lane, position = spawn_points.pop(index)
        is_ego_candidate = kind in CAR_KINDS and _is_valid_spawn_lane(router, kind, lane, bus_lanes, requires_ego=True)
        yield Agent(kind, lane, position, int(rng.integers(2**32)), is_ego_candidate=is_ego_candidate)


def _sample_vehicle_kinds(
    default_count: float, traffic: TrafficSpec, region: RegionName, rng: np.random.Generator
) -> Iterator[ActorKind]:
    """Motor vehicles, of which the first is a sedan, interleaved with two-wheelers at an even rate."""
    motor_weights = Counter(PRIVATE_CAR_WEIGHTS[region]) + Counter(COMMERCIAL_WEIGHTS[region])
    motor_share = motor_weights.total() / (motor_weights.total() + sum(TWO_WHEELER_WEIGHTS[region].values()))
    rider_rate = traffic.riders * (1 - motor_share) / motor_share
    motor_rng, rider_rng = rng.spawn(2)
    for index in range(math.ceil(default_count * motor_share * traffic.vehicles)):
        yield sample_weighted(motor_rng, motor_weights) if index else "sedan"
        for _ in range(int((index + 1) * rider_rate) - int(index * rider_rate)):
            yield sample_weighted(rider_rng, TWO_WHEELER_WEIGHTS[region])


def _is_valid_spawn_lane(router: Router, kind: ActorKind, lane: Lane, bus_lanes: set[Lane], requires_ego: bool) -> bool:
    street = router.street_by_lane[lane.id]
    if requires_ego:
        return router.is_valid_ego_lane(lane)
    if kind in BUS_KINDS:
        return lane in bus_lanes
    if kind == "bicycle":
        # Cars cannot pass a bicycle in a traffic lane, so none starts in an avenue's.
        return street.street_class != "avenue" and router.is_lane_allowed(lane, kind)
    return kind != "truck" or street.street_class != "lane"


def _generate_pedestrians(router: Router, density: float, rng: np.random.Generator) -> Iterator[Agent]:
    spawn_points, default_count = _sample_spawn_points(
        router, "pedestrian", _PEDESTRIAN_SPACING_M, _PEDESTRIANS_PER_KM, rng
    )
    default_count = min(default_count, _MAX_PEDESTRIANS)
    for agent_index, (lane, position) in enumerate(spawn_points[: math.ceil(default_count * density)]):
        has_space = lane.width >= 2 and position > 4
        is_standing = rng.random() < _STANDING_PROBABILITY and has_space and agent_index > 0
        yield Agent(
            "pedestrian", lane, position, int(rng.integers(2**32)), is_standing, is_ego_candidate=not is_standing
        )


def build_demand_xml(router: Router, population: Population, duration_s: float, max_speed: float) -> str:
    """SUMO's route file. An agent's id is its index, and no route ends within `duration_s`."""
    root = Element("routes")
    for agent_index, agent in enumerate(population.agents):
        name, rng = str(agent_index), np.random.default_rng(agent.seed)
        if agent.kind == "pedestrian":
            _add_pedestrian(
                root, name, agent, router, max(_MAX_WALKING_SPEED, min(max_speed, 3)) * duration_s + 100, rng
            )
        else:
            length_m = max(_MAX_DRIVING_SPEED, max_speed) * duration_s + _LOOK_AHEAD_M
            _add_vehicle(root, name, agent, router, length_m, rng)
    return ElementTree.tostring(root, encoding="unicode")


def _add_element(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key: str(value) for key, value in attributes.items()})


def _add_vehicle(
    root: Element, name: str, agent: Agent, router: Router, length_m: float, rng: np.random.Generator
) -> None:
    length, width, height = ACTOR_SIZES[agent.kind]
    is_bicycle, is_heavy = agent.kind == "bicycle", agent.kind in (*BUS_KINDS, "truck")
    _add_element(
        root,
        "vType",
        id=name,
        vClass="bus" if agent.kind in BUS_KINDS else "bicycle" if is_bicycle else "passenger",
        length=length,
        width=width,
        height=height,
        maxSpeed=rng.uniform(3.8, 5.5) if is_bicycle else _MAX_DRIVING_SPEED,
        speedFactor=rng.uniform(0.9, 1.1),
        speedDev=0,
        accel=rng.uniform(1.0, 1.4) if is_bicycle or is_heavy else rng.uniform(1.6, 2.3),
        decel=3.0,
        sigma=0,
        tau=rng.uniform(1.1, 1.6),
        minGap=rng.uniform(1.8, 3.0),
        jmStoplineGap=0.5,
        jmCrossingGap=5,
        lcMaxSpeedLatStanding=0,
        lcMaxSpeedLatFactor=0.25,
    )
    route = router.sample_driving_route(agent.lane, agent.kind, agent.is_ego_candidate, length_m, rng)
    vehicle = _add_element(
        root,
        "vehicle",
        id=name,
        type=name,
        depart=0,
        departLane=router.street_by_lane[agent.lane.id].lanes.index(agent.lane),
        departPos=agent.position_m,
        insertionChecks="none",
    )
    _add_element(vehicle, "route", edges=" ".join(router.street_by_lane[lane.id].id for lane in route))


def _add_pedestrian(
    root: Element, name: str, agent: Agent, router: Router, length_m: float, rng: np.random.Generator
) -> None:
    # A standing pedestrian is simulated as a very slow one, so that others avoid it.
    speed = 1e-4 if agent.is_standing else np.clip(rng.normal(1.3, 0.17), 0.9, 1.7)
    _add_element(
        root,
        "vType",
        id=name,
        vClass="pedestrian",
        desiredMaxSpeed=speed,
        speedDev=0,
        length=0.3,
        width=0.42,
        minGap=0.45,
    )
    person = _add_element(root, "person", id=name, type=name, depart=0, departPos=agent.position_m)
    street = router.street_by_lane[agent.lane.id]
    if agent.is_standing:
        _add_element(person, "walk", edges=street.id, arrivalPos=agent.position_m + 2, departPosLat="right")
    else:
        _add_element(
            person, "walk", edges=" ".join(step.id for step in router.sample_walking_route(street, length_m, rng))
        )
