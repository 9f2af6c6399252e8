"""Writes netconvert's description of each junction: its signals, crossings and lane connections."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from pycontrol.world.network.cross_sections import CrossSection
from pycontrol.world.network.layout import Road

TURNING_CIRCLE_RADIUS_M = 17.0
TURNING_CIRCLE_OFFSET_M = TURNING_CIRCLE_RADIUS_M + 4  # from the road's end to its centre


@dataclass(frozen=True, eq=False)
class JunctionLeg:
    """A road at one of its two junctions."""

    road: Road
    inbound: str
    outbound: str
    inbound_section: CrossSection
    outbound_section: CrossSection
    direction: np.ndarray  # away from the junction


def should_add_signals(legs: list[JunctionLeg], rng: np.random.Generator) -> bool:
    major_count = sum(leg.road.street_class != "lane" for leg in legs)
    on_avenue = any(leg.road.street_class == "avenue" for leg in legs)
    return (
        major_count >= 4
        or (major_count == 3 and on_avenue)
        or (major_count >= 2 and len(legs) == 4 and rng.random() < 0.4)
    )


def configure_junction(
    node: Element,
    connections: Element,
    legs: list[JunctionLeg],
    is_signalled: bool,
    keeps_left: bool,
    rng: np.random.Generator,
) -> None:
    node.set("type", "traffic_light" if is_signalled else "priority_stop" if len(legs) > 2 else "priority")
    is_continuation = (
        len(legs) == 2
        and legs[0].direction @ legs[1].direction < -0.95
        and legs[0].inbound_section == legs[1].outbound_section
    )
    has_kerb = any(leg.inbound_section.get_lane_indices("verge") for leg in legs)
    node.set("radius", "0.5" if is_continuation else "4.0" if has_kerb else "3.0")
    # A signal at a junction with only two legs has one crossing.
    for leg in legs if len(legs) > 2 else legs[:is_signalled]:
        # Without signals, every side road has a crossing, and a through street has one at a quarter of its junctions.
        is_through = any(other.direction @ leg.direction < -0.8 for other in legs)
        is_main = is_through and leg.road.street_class != "lane"
        if is_signalled or not is_main or (leg.road.street_class == "street" and rng.random() < 0.25):
            # Pedestrians yield on streets: with priority, a steady flow of them would block the traffic.
            has_priority = is_signalled or leg.road.street_class == "lane"
            width = 2.5 if leg.road.street_class == "lane" else 4.0
            edges = [
                name
                for name, section in ((leg.inbound, leg.inbound_section), (leg.outbound, leg.outbound_section))
                if section.get_lane_indices("drive")
            ]
            crossing = {"edges": " ".join(edges), "priority": str(has_priority), "width": str(width)}
            SubElement(connections, "crossing", crossing, node=node.attrib["id"])
    for leg in legs:
        _connect_lanes(connections, leg, [other for other in legs if other is not leg], keeps_left)


def _connect_lanes(connections: Element, start: JunctionLeg, other_legs: list[JunctionLeg], keeps_left: bool) -> None:
    """Connect each turn through the lanes on its own side, so that no route needs a lane change."""
    sources, exits = (
        start.inbound_section.get_lane_indices("drive"),
        [end for end in other_legs if end.outbound_section.get_lane_indices("drive")],
    )
    (x, y), links = -start.direction, []
    for end in exits if sources else ():
        (u, v), targets = end.direction, end.outbound_section.get_lane_indices("drive")
        kerbside_angle = math.atan2(x * v - y * u, x * u + y * v) * (1 if keeps_left else -1)
        if abs(kerbside_angle) > 0.8 * math.pi:
            continue
        if abs(kerbside_angle) < math.pi / 4 or len(other_legs) == 1:
            pairs = list(zip(sources, targets, strict=False))
            # Where the road only narrows or widens, its inner lanes merge or fork.
            if len(other_legs) == 1:
                pairs += [(source, targets[-1]) for source in sources[len(targets) :]]
                pairs += [(sources[-1], target) for target in targets[len(sources) :]]
        else:
            pairs = [(sources[0], targets[0]) if kerbside_angle > 0 else (sources[-1], targets[-1])]
        cycle_indices = [section.get_lane_indices("cycle") for section in (start.inbound_section, end.outbound_section)]
        if kerbside_angle > -math.pi / 4 and any(cycle_indices):
            pairs.append(((cycle_indices[0] or sources)[0], (cycle_indices[1] or targets)[0]))
        links += [{"to": end.outbound, "fromLane": str(first), "toLane": str(second)} for first, second in pairs]
    # A connection element with no target stops netconvert from inferring connections.
    for link in links or [{}]:
        SubElement(connections, "connection", {"from": start.inbound, **link})


def configure_turning_circle(
    node: Element, connections: Element, end: np.ndarray, leg: JunctionLeg, keeps_left: bool
) -> None:
    """Add a turnaround loop at a road's dead end, so that vehicles never have to leave the simulation."""
    forward, side_sign = -leg.direction, 1 if keeps_left else -1
    axes = np.array([forward, (-side_sign * forward[1], side_sign * forward[0])])
    widths = np.array([width for _, width in leg.inbound_section.lanes])
    offsets = widths.sum() - np.cumsum(widths) + widths / 2

    def compute_loop_outline(offset: float, radius: float) -> np.ndarray:
        angles = np.linspace(0.6 * math.pi, -0.6 * math.pi, 21)
        arc = np.column_stack([TURNING_CIRCLE_OFFSET_M + radius * np.cos(angles), radius * np.sin(angles)])
        return end + np.vstack([(0, offset), arc, (0, -offset)]) @ axes

    node.set("type", "priority")
    node.set("shape", format_shape(compute_loop_outline(widths.sum(), TURNING_CIRCLE_RADIUS_M + 1)))
    for index in (*leg.inbound_section.get_lane_indices("cycle"), *leg.inbound_section.get_lane_indices("drive")):
        shape = format_shape(
            compute_loop_outline(offsets[index], min(4.5 + 1.6 * offsets[index], TURNING_CIRCLE_RADIUS_M))
        )
        lanes = {"fromLane": str(index), "toLane": str(index), "shape": shape, "speed": "4"}
        SubElement(connections, "connection", {"from": leg.inbound, "to": leg.outbound, **lanes})


def format_shape(points: np.ndarray) -> str:
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in points)
