"""Reads a SUMO network file into plain data."""

import io
from collections import defaultdict
from itertools import product
from typing import Any
from xml.sax import parse

import numpy as np
import sumolib

from pycontrol.world.network.layout import Layout
from pycontrol.world.network.model import (
    Crossing,
    Junction,
    Lane,
    LaneUse,
    Link,
    SignalPlan,
    Street,
    StreetNetwork,
    Turn,
)

# The extra distance that a SUMO pedestrian walks to avoid a red signal.
_RED_SIGNAL_DETOUR_M = 19.0
_TURNS: dict[str, Turn] = {"l": "left", "L": "left", "s": "straight", "r": "right", "R": "right"}
_USES_BY_VEHICLE_CLASS: dict[str, LaneUse] = {
    "passenger": "drive",
    "bicycle": "cycle",
    "pedestrian": "walk",
    "custom1": "parking",
    "custom2": "median",
}


def read_network(sumo_xml: str, layout: Layout) -> StreetNetwork:
    reader = sumolib.net.NetReader(withInternal=True, withPedestrianConnections=True, withPrograms=True)
    parse(io.StringIO(sumo_xml), reader)
    net = reader.getNet()
    edges = defaultdict(list)
    for edge in net.getEdges():
        edges[edge.getFunction() or "normal"].append(edge)
    streets = tuple(_read_street(net, edge) for edge in edges["normal"])
    major_junctions = {street.to_junction for street in streets if street.street_class != "lane"}

    crossings, walking_areas = defaultdict(list), defaultdict(list)
    for edge in edges["crossing"]:
        junction = edge.getFromNode().getID()
        crossings[junction].append(_read_crossing(edge, painted=junction in major_junctions))
    for edge in edges["walkingarea"]:
        walking_areas[edge.getFromNode().getID()].append(edge)
    plans = {signal.getID(): _read_signal_plan(signal) for signal in net.getTrafficLights()}
    junctions = tuple(
        Junction(
            id=node.getID(),
            position=np.array(node.getCoord()),
            outline=np.array(node.getShape()),
            walking_areas=tuple(np.array(area.getLane(0).getShape()) for area in walking_areas[node.getID()]),
            crossings=tuple(crossings[node.getID()]),
            signal_plan=plans.get(node.getID()),
            connected_sidewalks=_find_connected_sidewalks(walking_areas[node.getID()]),
        )
        for node in net.getNodes()
        if node.getType() != "internal"
    )
    return StreetNetwork(
        streets, junctions, sumo_xml, layout.shore_y, layout.pedestrian_density, layout.keeps_left, layout.town_radius_m
    )


def _read_street(net: Any, edge: Any) -> Street:
    start, end = edge.getFromNode(), edge.getToNode()
    name = edge.getID()
    return Street(
        id=name,
        street_class=edge.getParam("class", "street"),
        lanes=tuple(_read_lane(net, lane) for lane in edge.getLanes()),
        from_junction=start.getID(),
        to_junction=end.getID(),
        opposite=name[1:] if name.startswith("-") else f"-{name}",
        speed_limit=edge.getSpeed(),
        must_stop=_has_stop_sign(edge),
        outskirts=edge.getParam("outskirts") == "True",
    )


def _has_stop_sign(edge: Any) -> bool:
    return any(link.getState() in "sw" for lane in edge.getLanes() for link in lane.getOutgoing())


def _read_lane(net: Any, lane: Any) -> Lane:
    use: LaneUse = next((use for name, use in _USES_BY_VEHICLE_CLASS.items() if lane.allows(name)), "verge")
    links = lane.getOutgoing() if use in ("drive", "cycle") else []
    allowed_turns = {_TURNS.get(link.getDirection()) for link in links}
    signalled_links = sorted((link for link in links if link.getTLSID()), key=lambda link: link.getDirection() != "s")
    return Lane(
        id=lane.getID(),
        use=use,
        centre=np.array(lane.getShape()),
        width=lane.getWidth(),
        turns=tuple(turn for turn in dict.fromkeys(_TURNS.values()) if turn in allowed_turns),
        signal_link=signalled_links[0].getTLLinkIndex() if signalled_links else None,
        links=tuple(_read_link(net, link) for link in links),
    )


def _read_link(net: Any, connection: Any) -> Link:
    points, via = [], connection.getViaLaneID()
    while via:
        points += net.getLane(via).getShape()
        via = net.getLane(via).getOutgoing()[0].getViaLaneID()
    points = points or [connection.getFromLane().getShape()[-1], connection.getToLane().getShape()[0]]
    return Link(connection.getToLane().getID(), _TURNS.get(connection.getDirection(), "right"), np.array(points))


def _find_connected_sidewalks(walking_areas: list[Any]) -> tuple[tuple[str, str], ...]:
    adjacent_edges = [{*area.getIncoming(), *area.getOutgoing()} for area in walking_areas]
    streets = [[edge.getID() for edge in edges if not edge.getFunction()] for edges in adjacent_edges]
    corners = list(zip(adjacent_edges, streets, strict=True))
    adjacent_corners = [
        (first_streets, second_streets)
        for (edges, first_streets), (other_edges, second_streets) in product(corners, corners)
        if edges & other_edges and not _has_short_detour(edges, other_edges, walking_areas)
    ]
    return tuple(
        sorted(
            {
                pair
                for first_streets, second_streets in adjacent_corners
                for pair in product(first_streets, second_streets)
                if pair[0] != pair[1]
            }
        )
    )


def _has_short_detour(first_corner: set[Any], second_corner: set[Any], walking_areas: list[Any]) -> bool:
    """Whether SUMO would avoid a red crossing between two corners by taking two crossings through a third corner.

    It skips the first crossing of such a detour, so the pedestrian would walk across the carriageway.
    """
    if first_corner is second_corner or not walking_areas[0].getFromNode().getType().startswith("traffic_light"):
        return False
    direct_edges = first_corner & second_corner
    max_length_m = min(edge.getLength() for edge in direct_edges) + _RED_SIGNAL_DETOUR_M
    return any(
        first.getLength() + area.getLength() + second.getLength() < max_length_m
        for area in walking_areas
        for edges in [{*area.getIncoming(), *area.getOutgoing()} - direct_edges]
        for first, second in product(edges & first_corner, edges & second_corner)
    )


def _read_crossing(edge: Any, painted: bool) -> Crossing:
    lane = edge.getLane(0)
    links = [link.getTLLinkIndex() for links in edge.getIncoming().values() for link in links if link.getTLSID()]
    return Crossing(np.array(lane.getShape())[[0, -1]], lane.getWidth(), painted, links[0] if links else None)


def _read_signal_plan(signal: Any) -> SignalPlan:
    (program,) = signal.getPrograms().values()
    phases = program.getPhases()
    durations, states = tuple(float(phase.duration) for phase in phases), tuple(phase.state for phase in phases)
    return SignalPlan(durations, states, float(program.getOffset()))
