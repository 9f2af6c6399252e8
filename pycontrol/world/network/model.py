"""A street network as plain data. Lines are (N, 2) world coordinates in the direction of travel."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

StreetClass = Literal["avenue", "street", "lane"]
# Ordered from the buildings to the centre line. The verge is closed to all traffic: it holds poles, trees and rails.
# The parking lane and the median are part of the carriageway, and are closed to traffic too.
LaneUse = Literal["walk", "verge", "parking", "cycle", "drive", "median"]
Turn = Literal["left", "straight", "right"]

TOWN_RADIUS_M = 220.0
KERB_HEIGHT_M = 0.15
STOP_LINE_SETBACK_M = 2.0  # before the end of a street; vehicles wait behind it


@dataclass(frozen=True, eq=False)
class Link:
    """A path across a junction, from the end of one lane to the start of another."""

    to_lane: str
    turn: Turn
    centre: np.ndarray


@dataclass(frozen=True, eq=False)
class Lane:
    id: str
    use: LaneUse
    centre: np.ndarray
    width: float
    turns: tuple[Turn, ...] = ()  # allowed at its end
    signal_link: int | None = None  # at the junction ahead: the link that goes straight on, or else the first
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, eq=False)
class Street:
    """One direction of a street, from the edge of one junction to the edge of the next.

    The direction against a one-way street has only its sidewalk and verge.
    """

    id: str
    street_class: StreetClass
    lanes: tuple[Lane, ...]  # from the buildings to the centre line
    from_junction: str
    to_junction: str
    opposite: str | None
    speed_limit: float
    must_stop: bool  # at its end
    outskirts: bool  # leads out of town, for distant views; default camera paths avoid it

    @property
    def has_kerb(self) -> bool:
        """A street without a verge has no kerb: pedestrians walk on the asphalt, behind a white line."""
        return any(lane.use == "verge" for lane in self.lanes)


@dataclass(frozen=True, eq=False)
class Crossing:
    centre: np.ndarray  # (2, 2): from kerb to kerb
    width: float
    painted: bool
    signal_link: int | None


@dataclass(frozen=True, eq=False)
class SignalPlan:
    durations: tuple[float, ...]
    states: tuple[str, ...]  # for each phase, SUMO's letter for each link
    offset: float


@dataclass(frozen=True, eq=False)
class Junction:
    id: str
    position: np.ndarray
    outline: np.ndarray  # (N, 2), corner pavements included
    walking_areas: tuple[np.ndarray, ...]  # outlines of the corners where people wait
    crossings: tuple[Crossing, ...]
    signal_plan: SignalPlan | None
    connected_sidewalks: tuple[tuple[str, str], ...] = ()  # street pairs whose sidewalks are 0 or 1 crossing apart


@dataclass(frozen=True, eq=False)
class StreetNetwork:
    streets: tuple[Street, ...]
    junctions: tuple[Junction, ...]
    sumo_xml: str  # the network file that traffic runs on, in the same coordinates
    shore_y: float | None = None  # where there is a sea, it lies south of this line
    pedestrian_density: float = 1.0  # relative to the downtown style
    keeps_left: bool = True
    town_radius_m: float = TOWN_RADIUS_M  # the distance from the origin at which traffic density is halved
