"""Retimes netconvert's signal plans, so that main roads flow and the ego vehicle seldom waits long."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from pycontrol.world.timing import WARM_UP_S

# Applies to the main road, so that its queues are already moving at the first frame.
_GREEN_BEFORE_FIRST_FRAME_S = 6
_MIN_WALK_S, _MIN_WALKING_SPEED_M_S = 5, 1.15


class Approach(NamedTuple):
    direction: np.ndarray
    priority: int


def retime_signals(net: Element, approaches: Mapping[str, Approach], main_axis: np.ndarray, cycle_s: int) -> None:
    """`approaches` is keyed by street id. Signals along `main_axis` turn green together, as is common in Japan."""
    crossings = {edge.get("id"): float(edge[0].attrib["length"]) for edge in net.iterfind("edge[@function='crossing']")}
    vehicle_links: dict[str, dict[int, Approach]] = defaultdict(dict)
    crossing_lengths: dict[str, dict[int, float]] = defaultdict(dict)
    for link in net.iterfind("connection[@tl]"):
        signal, index = link.attrib["tl"], int(link.attrib["linkIndex"])
        if link.attrib["to"] in crossings:
            crossing_lengths[signal][index] = crossings[link.attrib["to"]]
        elif link.attrib["from"] in approaches:
            vehicle_links[signal][index] = approaches[link.attrib["from"]]
    for plan in net.iter("tlLogic"):
        phases = [(phase.attrib["state"], float(phase.attrib["duration"])) for phase in plan.iter("phase")]
        signal = plan.attrib["id"]
        phases = _allocate_green_time(phases, vehicle_links[signal], crossing_lengths[signal], cycle_s)
        plan[:] = [Element("phase", state=state, duration=str(duration)) for state, duration in phases]
        main_axis_links = [
            index
            for index, approach in vehicle_links[signal].items()
            if abs(approach.direction @ main_axis) > math.sqrt(0.5)
        ]
        first_green_phase = next(
            (
                phase_index
                for phase_index, (state, _) in enumerate(phases)
                if _get_green_links(state) & {*main_axis_links}
            ),
            0,
        )
        green_start_s = sum(duration for _, duration in phases[:first_green_phase])
        total_s = sum(duration for _, duration in phases)
        plan.set("offset", str((WARM_UP_S - _GREEN_BEFORE_FIRST_FRAME_S - green_start_s) % total_s))


def _get_green_links(state: str) -> set[int]:
    return {index for index, letter in enumerate(state) if letter in "gG"}


def _allocate_green_time(
    phases: list[tuple[str, float]],
    vehicle_links: dict[int, Approach],
    crossing_lengths: dict[int, float],
    cycle_s: int,
) -> list[tuple[str, float]]:
    """Give the wider road most of the green time. Pedestrians use its start, and turning vehicles its end."""

    def is_stage(state: str) -> bool:
        return "y" not in state and bool(_get_green_links(state) & vehicle_links.keys())

    # netconvert follows each stage with a copy in which the crossings are red.
    base_phases = [
        (state, duration)
        for (previous_state, _), (state, duration) in zip([("y", 0.0), *phases], phases, strict=False)
        if not (
            is_stage(previous_state) and is_stage(state) and _get_green_links(state) < _get_green_links(previous_state)
        )
    ]
    priorities = {
        state: max(vehicle_links[i].priority for i in _get_green_links(state) & vehicle_links.keys())
        for state, _ in base_phases
        if is_stage(state)
    }
    weights = {state: 1 + 0.6 * (priority == max(priorities.values())) for state, priority in priorities.items()}
    total_green_s = cycle_s - sum(duration for state, duration in base_phases if state not in weights)
    timed_phases = []
    for state, duration in base_phases:
        if state not in weights:
            timed_phases.append((state, duration))
            continue
        green_s = max(round(total_green_s * weights[state] / sum(weights.values())), 2 * _MIN_WALK_S)
        max_crossing_m = max(
            (crossing_lengths[index] for index in _get_green_links(state) & crossing_lengths.keys()), default=0.0
        )
        clearance_s = min(math.ceil(max_crossing_m / _MIN_WALKING_SPEED_M_S), green_s - _MIN_WALK_S)
        walk_s = max((green_s - clearance_s) // 3, _MIN_WALK_S)
        dont_walk_state = "".join("r" if index in crossing_lengths else letter for index, letter in enumerate(state))
        timed_phases += [
            (state, walk_s),
            (dont_walk_state, clearance_s),
            (dont_walk_state, green_s - walk_s - clearance_s),
        ]
    return [(state, duration) for state, duration in timed_phases if duration]
