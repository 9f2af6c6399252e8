"""Runs SUMO's netconvert on a layout, which adds lanes, junction shapes, crossings and signal plans."""

import math
from collections import defaultdict
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from dataset_spec.scenery import RegionName
from pycontrol.scene.transforms import normalize
from pycontrol.util.scratch import open_scratch_directory
from pycontrol.world import sumo_process
from pycontrol.world.network.cross_sections import PRIORITIES, SectionSampler
from pycontrol.world.network.junctions import (
    JunctionLeg,
    configure_junction,
    configure_turning_circle,
    format_shape,
    should_add_signals,
)
from pycontrol.world.network.layout import Layout
from pycontrol.world.network.model import STOP_LINE_SETBACK_M, LaneUse, StreetClass
from pycontrol.world.network.signal_timing import Approach, retime_signals

# Keyed by the widest road class in town. Shorter than most real cycles, so that the ego vehicle seldom waits long.
_SIGNAL_CYCLES_S: dict[StreetClass, int] = {"avenue": 60, "street": 44, "lane": 44}
_MAX_SHORE_SECTION_M = 13.0  # leaves room for the promenade
_PERMISSIONS: dict[LaneUse, dict[str, str]] = {
    "walk": {"allow": "pedestrian"},
    "verge": {"disallow": "all"},
    # No vehicle has a custom class. Unlike a fully closed lane, these count as carriageway, so crossings span them.
    "parking": {"allow": "custom1"},
    "median": {"allow": "custom2"},
    "cycle": {"allow": "bicycle"},
    "drive": {"allow": "passenger bus bicycle"},
}
_OPTIONS: dict[str, object] = {
    "offset.disable-normalization": True,
    "precision": 3,
    "xml-validation": "never",
    "no-warnings": True,
    "no-turnarounds": True,
    "walkingareas": True,
    "junctions.corner-detail": 8,
    "junctions.internal-link-detail": 12,
    "junctions.limit-turn-speed": 1.9,  # lateral acceleration, m/s²
    # Turning vehicles wait at the stop line. Waiting inside the junction causes overlaps and deadlocks in SUMO.
    "default.connection.cont-pos": 0,
    "tls.yellow.time": 4,  # long enough to stop gently from an avenue's speed
    "tls.allred.time": 2,
    "tls.left-green.time": 0,
    "tls.crossing-clearance.time": 12,
}


def run_netconvert(layout: Layout, seed: int, region: RegionName) -> str:
    """The text of a SUMO network file, in the layout's coordinates."""
    rng = np.random.default_rng([seed, 1])
    max_width_m = math.inf if layout.shore_y is None else _MAX_SHORE_SECTION_M
    sampler = SectionSampler(region, np.random.default_rng([seed, 2]), max_width_m)
    nodes, edges, connections = Element("nodes"), Element("edges"), Element("connections")
    legs: dict[int, list[JunctionLeg]] = defaultdict(list)
    for index, road in enumerate(layout.roads):
        names = f"s{index}", f"-s{index}"
        sections = (
            tuple(map(sampler.adapt_mapped_section, road.sections))
            if road.sections
            else sampler.sample_sections(road.street_class, road.outskirts)
        )
        for step in (1, -1):
            (outbound, inbound), (outbound_section, inbound_section) = names[::step], sections[::step]
            centre, ends = road.centre[::step], road.ends[::step]
            legs[ends[0]].append(
                JunctionLeg(
                    road, inbound, outbound, inbound_section, outbound_section, normalize(centre[1] - centre[0])
                )
            )
            _add_edge(edges, legs[ends[0]][-1], ends, centre)
    for index, (x, y) in enumerate(layout.nodes):
        node, node_legs = SubElement(nodes, "node", id=f"j{index}", x=f"{x:.3f}", y=f"{y:.3f}"), legs[index]
        if index in layout.turning_circles:
            configure_turning_circle(node, connections, layout.nodes[index], node_legs[0], layout.keeps_left)
        else:
            is_signalled = should_add_signals(node_legs, rng) if layout.signals is None else index in layout.signals
            configure_junction(node, connections, node_legs, is_signalled, layout.keeps_left, rng)

    with open_scratch_directory() as directory:
        files = {"node-files": nodes, "edge-files": edges, "connection-files": connections}
        for option, root in files.items():
            ElementTree.ElementTree(root).write(directory / option)
        options = _OPTIONS | {option: option for option in files}
        options |= {"lefthand": layout.keeps_left, "output-file": "net.xml"}
        sumo_process.run_process(
            [sumo_process.get_sumo_home() / "bin/netconvert", *sumo_process.format_options(options)], directory
        )
        # Parsing also drops the header comment, which contains a timestamp.
        net = ElementTree.parse(directory / "net.xml").getroot()
    all_legs = [leg for leg_group in legs.values() for leg in leg_group]
    approaches = {leg.inbound: Approach(leg.direction, PRIORITIES[leg.road.street_class]) for leg in all_legs}
    main_leg = min(all_legs, key=lambda leg: _rank_leg(leg, layout))
    retime_signals(net, approaches, main_leg.direction, _SIGNAL_CYCLES_S[main_leg.road.street_class])
    return ElementTree.tostring(net, encoding="unicode")


def _rank_leg(leg: JunctionLeg, layout: Layout) -> tuple[float, float]:
    """A sort key that puts the widest and most central road first."""
    return -PRIORITIES[leg.road.street_class], float(np.linalg.norm(layout.nodes[leg.road.ends[0]]))


def _add_edge(edges: Element, leg: JunctionLeg, ends: tuple[int, ...], centre: np.ndarray) -> None:
    road, section = leg.road, leg.outbound_section
    edge = SubElement(
        edges,
        "edge",
        {"from": f"j{ends[0]}", "to": f"j{ends[1]}"},
        id=leg.outbound,
        numLanes=str(len(section.lanes)),
        speed=f"{section.speed_km_h / 3.6:.2f}",
        priority=str(PRIORITIES[road.street_class]),
        shape=format_shape(centre),
    )
    for lane_index, (use, width) in enumerate(section.lanes):
        permissions = (
            {"allow": "passenger bus"} if use == "drive" and section.get_lane_indices("cycle") else _PERMISSIONS[use]
        )
        SubElement(edge, "lane", permissions, index=str(lane_index), width=str(width))
    SubElement(edge, "stopOffset", value=str(STOP_LINE_SETBACK_M + 0.6), exceptions="pedestrian")
    SubElement(edge, "param", key="class", value=road.street_class)
    SubElement(edge, "param", key="outskirts", value=str(road.outskirts))
