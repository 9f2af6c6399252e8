"""Cross sections: the lanes of one direction of a road, sampled from each region's ranges."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dataset_spec.scenery import RegionName
from pycontrol.world.network.model import LaneUse, StreetClass

PRIORITIES: dict[StreetClass, int] = {"avenue": 3, "street": 2, "lane": 1}
_Range = tuple[float, float]
_Lanes = tuple[tuple[LaneUse, float], ...]
_MIN_WALK_M, _NARROW_VERGE_M, _CYCLE_LANE_M = 1.4, 0.6, 1.5
_PARKING_WIDTHS_M: dict[RegionName, float] = {"japan": 2.1, "europe": 2.1, "usa": 2.4}


@dataclass(frozen=True)
class CrossSection:
    """The direction against a one-way road has only its sidewalk."""

    lanes: _Lanes  # (use, width), from the buildings to the centre line
    speed_km_h: float

    def get_lane_indices(self, use: LaneUse) -> list[int]:
        return [index for index, (lane_use, _) in enumerate(self.lanes) if lane_use == use]

    @property
    def width(self) -> float:
        return sum(width for _, width in self.lanes)


@dataclass(frozen=True)
class _Profile:
    """The ranges of one street class in one region. Widths are per direction."""

    speed_km_h: float
    drive_m: _Range
    walk_m: _Range
    wide_verge_m: _Range | None  # None gives no verge, and therefore no kerb
    wide_verge_probability: float = 1.0  # otherwise the verge has room only for poles
    parking_probability: float = 0.0
    cycle_probability: float = 0.0
    second_lane_probability: float = 0.0
    median_widths_m: tuple[float, ...] = (0.0,)  # equally probable


_PROFILES: dict[RegionName, dict[StreetClass, _Profile]] = {
    "japan": {
        "avenue": _Profile(45, (3.1, 3.3), (2.6, 3.6), (1.2, 1.5), 0.75, 0.25, 1.0, 1.0),
        "street": _Profile(36, (3.1, 3.4), (1.9, 2.9), (0.8, 1.1), 0.6, 0.3),
        "lane": _Profile(24, (2.4, 2.4), (1.3, 1.3), None),
    },
    "europe": {
        "avenue": _Profile(45, (3.1, 3.4), (2.5, 4.2), (1.2, 2.2), 0.3, 0.25, 0.4, 0.3, (0.0, 0.0, 0.9, 0.9, 1.4)),
        "street": _Profile(36, (2.9, 3.5), (2.0, 3.4), (1.1, 2.0), 0.22, 0.28, 0.15, 0.0, (0.0, 0.0, 0.0, 0.0, 0.8)),
        "lane": _Profile(24, (2.4, 2.7), (1.5, 2.3), (1.0, 1.6), 0.12, 0.35),
    },
    "usa": {
        "avenue": _Profile(48, (3.3, 3.6), (1.8, 3.6), (1.2, 2.2), 0.6, 0.45, 0.5, 1.0, (0.0, 0.0, 0.9, 1.5)),
        "street": _Profile(38, (3.3, 3.7), (1.5, 2.8), (1.2, 2.4), 0.65, 0.65, 0.3),
        "lane": _Profile(28, (2.8, 3.1), (1.4, 1.8), (1.2, 2.2), 0.7, 0.55),
    },
}


class SectionSampler:
    """The traffic lanes of a street class are equal throughout a city, so that they align across junctions.

    The sidewalk, the verge and the parking lane vary by road and by side.
    """

    def __init__(self, region: RegionName, rng: np.random.Generator, max_width_m: float = math.inf) -> None:
        self._region, self._rng, self._max_width_m = region, rng, max_width_m
        self._traffic_lanes = {name: self._sample_traffic_lanes(value) for name, value in _PROFILES[region].items()}

    def sample_sections(self, street_class: StreetClass, is_outskirts: bool) -> tuple[CrossSection, CrossSection]:
        """Both directions of a road. An outskirts road is symmetric, as its turning circle requires."""
        forward = self._sample_section(street_class, allows_parking=not is_outskirts)
        return forward, forward if is_outskirts else self._sample_section(street_class, allows_parking=True)

    def adapt_mapped_section(self, section: CrossSection) -> CrossSection:
        """Outside Japan, add a kerb where `section` has none, and convert spare sidewalk width to a parking lane."""
        if self._region == "japan":
            return section
        (_, walk_m), *inner_lanes = section.lanes
        if not section.get_lane_indices("verge"):
            return replace(section, lanes=(("walk", walk_m), ("verge", _NARROW_VERGE_M), *inner_lanes))
        (_, verge_m), *traffic_lanes = inner_lanes
        parking_m = _PARKING_WIDTHS_M[self._region]
        walk_m = round(walk_m + verge_m - _NARROW_VERGE_M - parking_m, 1)
        if traffic_lanes and walk_m >= _MIN_WALK_M and self._rng.random() < 0.7:
            lanes: _Lanes = (("walk", walk_m), ("verge", _NARROW_VERGE_M), ("parking", parking_m), *traffic_lanes)
            return replace(section, lanes=lanes)
        return section

    def _sample_width(self, limits: _Range) -> float:
        return round(self._rng.uniform(*limits), 1)

    def _sample_traffic_lanes(self, profile: _Profile) -> _Lanes:
        rng = self._rng
        lanes: list[tuple[LaneUse, float]] = [("drive", self._sample_width(profile.drive_m))]
        if rng.random() < profile.second_lane_probability:
            lanes *= 2
        if rng.random() < profile.cycle_probability:
            lanes.insert(0, ("cycle", _CYCLE_LANE_M))
        if median_m := float(rng.choice(profile.median_widths_m)):
            lanes.append(("median", median_m))
        return tuple(lanes)

    def _sample_section(self, street_class: StreetClass, allows_parking: bool) -> CrossSection:
        profile, lanes = _PROFILES[self._region][street_class], self._traffic_lanes[street_class]
        spare_m = self._max_width_m - sum(width for _, width in lanes) - _MIN_WALK_M
        parking_m = _PARKING_WIDTHS_M[self._region]
        has_room = spare_m >= parking_m + _NARROW_VERGE_M
        if allows_parking and has_room and self._rng.random() < profile.parking_probability:
            lanes, spare_m = (("parking", parking_m), *lanes), spare_m - parking_m
        if profile.wide_verge_m:
            is_wide = self._rng.random() < profile.wide_verge_probability
            verge_m = max(min(self._sample_width(profile.wide_verge_m) * is_wide, spare_m), _NARROW_VERGE_M)
            lanes, spare_m = (("verge", round(verge_m, 1)), *lanes), max(spare_m - verge_m, 0)
        walk_m = round(min(self._sample_width(profile.walk_m), _MIN_WALK_M + spare_m), 1)
        return CrossSection((("walk", walk_m), *lanes), profile.speed_km_h)
