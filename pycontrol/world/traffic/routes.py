"""Random routes. Each is sampled step by step from its own RNG stream, so a shorter route is a prefix of a longer."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.world.network.model import Lane, Link, Street, StreetClass, StreetNetwork
from pycontrol.world.network.polylines import compute_arc_lengths, compute_max_turn_angle, interpolate_polyline
from pycontrol.world.tracks import BUS_KINDS

# A street, and the junction that the pedestrian is walking towards.
WalkState = tuple[Street, str]

_VEHICLE_STREET_WEIGHTS: dict[StreetClass, float] = {"avenue": 1.0, "street": 0.38, "lane": 0.09}
_PEDESTRIAN_STREET_WEIGHTS: dict[StreetClass, float] = {"avenue": 1.0, "street": 0.3, "lane": 0.14}
# A turn across oncoming traffic blocks the lane behind it, so it has a low weight.
_KERBSIDE_TURN_WEIGHT, _CROSSING_TURN_WEIGHT = 0.4, 0.07
_OUTSKIRTS_WEIGHT = 0.08
# Inner lanes mostly carry through traffic, so the inbound density must match the outbound flow.
_OUTSKIRTS_DENSITY, _OUTSKIRTS_INNER_DENSITY = 0.1, 0.25
# The ego route's weights include the streets that follow, discounted by this factor at each junction.
_EGO_ROUTE_DISCOUNT, _EGO_ROUTE_DEPTH = 0.85, 6
# The maximum angles that a car and a bus can turn within 10 m without leaving their lane.
_TURN_WINDOW_M, _MAX_CAR_TURN, _MAX_BUS_TURN = 10, math.radians(115), math.radians(22)


class Router:
    """Samples routes on graphs without dead ends, because an agent at a dead end would leave the simulation."""

    def __init__(self, network: StreetNetwork) -> None:
        self.pedestrian_density = network.pedestrian_density
        # Where every avenue has one lane each way, each turning vehicle blocks it, and the usual density jams.
        avenue_lane_counts = {
            sum(lane.use == "drive" for lane in street.lanes)
            for street in network.streets
            if street.street_class == "avenue"
        }
        self.vehicle_density = 0.5 if max(avenue_lane_counts, default=0) == 1 else 1.0
        self.street_by_lane = {lane.id: street for street in network.streets for lane in street.lanes}
        self.lanes = {lane.id: lane for street in network.streets for lane in street.lanes}
        self.lengths = {lane.id: compute_arc_lengths(lane.centre)[-1] for lane in self.lanes.values()}
        # In a waterfront town, traffic is densest near the shore.
        traffic_centre = 0.0, 0.75 * (network.shore_y or 0.0)
        self._centrality = {
            street: 1
            / (1 + (math.dist(street.lanes[0].centre.mean(axis=0), traffic_centre) / network.town_radius_m) ** 4)
            for street in network.streets
        }
        # Where there is no avenue, the streets take more of the traffic.
        self._widest_class: StreetClass = max(
            (street.street_class for street in network.streets), key=_VEHICLE_STREET_WEIGHTS.__getitem__, default="lane"
        )
        kerbside, self._crossing_turn = ("left", "right") if network.keeps_left else ("right", "left")
        self._turn_weights = {
            "straight": 1.0,
            kerbside: _KERBSIDE_TURN_WEIGHT,
            self._crossing_turn: _CROSSING_TURN_WEIGHT,
        }

        self._links = {lane: self._find_drivable_links(lane) for lane in self.lanes.values()}
        self._driving_graph = self._build_lane_graph(lambda lane: lane.use == "drive")
        self._cycling_graph = self._build_lane_graph(
            lambda lane: lane is get_cycling_lane(self.street_by_lane[lane.id])
        )
        self._in_town_graph = self._build_lane_graph(
            lambda lane: lane.use == "drive" and not self.street_by_lane[lane.id].outskirts
        )
        self._walking_graph = _prune_dead_ends(_build_walking_graph(network))

    def is_lane_allowed(self, lane: Lane, kind: ActorKind) -> bool:
        if kind == "pedestrian":
            return lane.use == "walk" and bool(self._get_walk_states(self.street_by_lane[lane.id]))
        return lane in (self._cycling_graph if kind == "bicycle" else self._driving_graph)

    def is_valid_ego_lane(self, lane: Lane) -> bool:
        """Whether `lane` is an outer lane from which a route can stay in town. If none can, any outer lane is valid."""
        return not self.is_inner_lane(lane) and (lane in self._in_town_graph or not self._in_town_graph)

    def is_inner_lane(self, lane: Lane) -> bool:
        """Whether another traffic lane lies between it and the kerb."""
        lanes = self.street_by_lane[lane.id].lanes
        return any(other.use == "drive" for other in lanes[: lanes.index(lane)])

    def compute_street_weight(self, street: Street, kind: ActorKind) -> float:
        """The traffic weight of `street`, relative to an avenue."""
        table = _PEDESTRIAN_STREET_WEIGHTS if kind == "pedestrian" else _VEHICLE_STREET_WEIGHTS
        weight = table[street.street_class] / table[self._widest_class] ** (0.3 if kind == "pedestrian" else 0.6)
        if kind == "pedestrian":
            return 0.0 if street.outskirts else weight * self._centrality[street]
        # Cars cannot pass a bicycle outside a cycle lane, and trucks barely fit a lane.
        weight **= 2 if kind in ("bicycle", "truck") else 1
        return weight * (_OUTSKIRTS_WEIGHT if street.outskirts else self._centrality[street])

    def compute_lane_density(self, lane: Lane, kind: ActorKind) -> float:
        """The initial agent density of `lane`, relative to an avenue's."""
        street = self.street_by_lane[lane.id]
        if street.outskirts and kind != "pedestrian":
            density = _OUTSKIRTS_INNER_DENSITY if self.is_inner_lane(lane) else _OUTSKIRTS_DENSITY
            return density * min(40 * self._centrality[street], 1)
        return self.compute_street_weight(street, kind)

    def get_bus_lanes(self) -> set[Lane]:
        """The outer lanes of the roads that run straight through the town, which a bus can follow with no turn."""
        return {lane for lane in self._bus_routes if not self.is_inner_lane(lane)}

    def sample_driving_route(
        self, lane: Lane, kind: ActorKind, stays_in_town: bool, length_m: float, rng: np.random.Generator
    ) -> list[Lane]:
        """Lanes that follow one another with no lane change, for at least `length_m` after the first."""
        route = [lane]
        while length_m > 0:
            if kind in BUS_KINDS:
                route.append(self._bus_routes[route[-1]][0])
            else:
                links = [
                    link for link in self._links[route[-1]] if self.is_lane_allowed(self.lanes[link.to_lane], kind)
                ]
                weights = [self._compute_link_weight(link, kind, stays_in_town) for link in links]
                route.append(self.lanes[_choose_weighted(links, weights, rng).to_lane])
            length_m -= self.lengths[route[-1].id]
        return route

    def sample_walking_route(self, street: Street, length_m: float, rng: np.random.Generator) -> list[Street]:
        """Streets with connected sidewalks, traversed in either direction."""
        starts = self._get_walk_states(street)
        route = [starts[rng.integers(len(starts))]]
        while length_m > 0:
            options = self._walking_graph[route[-1]]
            route.append(
                _choose_weighted(
                    options, [self.compute_street_weight(option, "pedestrian") ** 1.5 for option, _ in options], rng
                )
            )
            length_m -= self.lengths[route[-1][0].lanes[0].id]
        return [street for street, _ in route]

    def _get_walk_states(self, street: Street) -> list[WalkState]:
        return [
            state
            for state in ((street, street.from_junction), (street, street.to_junction))
            if state in self._walking_graph
        ]

    def _find_drivable_links(self, lane: Lane) -> list[Link]:
        """Exclude the curves and turns of imported maps that are too sharp for a car."""
        if not lane.links or compute_max_turn_angle(lane.centre, _TURN_WINDOW_M) > _MAX_CAR_TURN:
            return []
        approach = interpolate_polyline(lane.centre, self.lengths[lane.id] - 2)
        return [
            link
            for link in lane.links
            for exit_point in [interpolate_polyline(self.lanes[link.to_lane].centre, 2.0)]
            if compute_max_turn_angle(np.vstack([approach, link.centre, exit_point]), _TURN_WINDOW_M) < _MAX_CAR_TURN
        ]

    def _build_lane_graph(self, is_open: Callable[[Lane], bool]) -> dict[Lane, list[Lane]]:
        lanes = filter(is_open, self.lanes.values())
        return _prune_dead_ends({lane: [self.lanes[link.to_lane] for link in self._links[lane]] for lane in lanes})

    @cached_property
    def _bus_routes(self) -> dict[Lane, list[Lane]]:
        def get_successors(lane: Lane) -> list[Lane]:
            street = self.street_by_lane[lane.id]
            links = [
                link
                for link in lane.links
                if link.turn == "straight" or self.street_by_lane[link.to_lane].id == street.opposite
            ]
            return [self.lanes[link.to_lane] for link in links]

        wide_lanes = (lane for lane in self._driving_graph if self.street_by_lane[lane.id].street_class != "lane")
        return _prune_dead_ends(
            {
                lane: get_successors(lane)
                for lane in wide_lanes
                if compute_max_turn_angle(lane.centre, _TURN_WINDOW_M) < _MAX_BUS_TURN
            }
        )

    @cached_property
    def _ego_lane_weights(self) -> dict[Lane, float]:
        """The preference for entering each lane. It looks ahead, because a busy street may lead only to empty ones."""
        # Inner lanes are avoided, because from them the ego vehicle must turn across traffic.
        own_weights = {
            lane: self.compute_street_weight(self.street_by_lane[lane.id], "sedan") ** 2
            * (1 if lane in self._in_town_graph else 1e-12)
            * (1e-6 if self.is_inner_lane(lane) else 1)
            for lane in self._driving_graph
        }
        weights = own_weights
        for _ in range(_EGO_ROUTE_DEPTH):
            weights = {
                lane: own_weight
                * sum(
                    self._turn_weights[link.turn] * weights.get(self.lanes[link.to_lane], 0)
                    for link in self._links[lane]
                )
                ** _EGO_ROUTE_DISCOUNT
                for lane, own_weight in own_weights.items()
            }
        return weights

    def _compute_link_weight(self, link: Link, kind: ActorKind, stays_in_town: bool) -> float:
        lane, turn_weight = self.lanes[link.to_lane], self._turn_weights[link.turn]
        if stays_in_town:
            return turn_weight * self._ego_lane_weights[lane]
        street_weight = self.compute_street_weight(self.street_by_lane[lane.id], kind)
        return turn_weight * street_weight * (1e-9 if kind == "bicycle" and link.turn == self._crossing_turn else 1)


def get_cycling_lane(street: Street) -> Lane | None:
    return next((lane for lane in street.lanes if lane.use in ("cycle", "drive")), None)


def _build_walking_graph(network: StreetNetwork) -> dict[WalkState, list[WalkState]]:
    """No edge needs two crossings at one junction: SUMO would teleport the pedestrian to the first that turns green.

    No edge connects streets that share both junctions, because the junction would be ambiguous to SUMO.
    """
    streets, graph = {street.id: street for street in network.streets}, defaultdict(list)
    for junction in network.junctions:
        for first, second in junction.connected_sidewalks:
            street, other = streets[first], streets[second]
            far_junction = other.to_junction if other.from_junction == junction.id else other.from_junction
            if far_junction not in (street.from_junction, street.to_junction):
                graph[street, junction.id].append((other, far_junction))
    return graph


def _prune_dead_ends[State: Hashable](graph: Mapping[State, Iterable[State]]) -> dict[State, list[State]]:
    """The subgraph of the states from which an infinite path exists."""
    successors_by_state = {
        state: [successor for successor in successors if successor in graph] for state, successors in graph.items()
    }
    predecessors = defaultdict(list)
    for state, successors in successors_by_state.items():
        for successor in successors:
            predecessors[successor].append(state)
    dead_ends = [state for state, successors in successors_by_state.items() if not successors]
    for state in dead_ends:
        del successors_by_state[state]
        for predecessor in predecessors[state]:
            successors_by_state[predecessor].remove(state)
            if not successors_by_state[predecessor]:
                dead_ends.append(predecessor)
    return successors_by_state


def _choose_weighted[Option](options: Sequence[Option], weights: list[float], rng: np.random.Generator) -> Option:
    remainder = rng.random() * sum(weights)
    for option, weight in zip(options, weights, strict=True):
        if (remainder := remainder - weight) < 0:
            return option
    return options[-1]
