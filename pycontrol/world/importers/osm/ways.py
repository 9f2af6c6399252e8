"""Selects the ways that are roads, and derives their widths from their tags and the adjacent buildings."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from pycontrol.world.importers.osm.extract import Feature, Tags
from pycontrol.world.importers.osm.tags import is_set, is_underground, parse_number, parse_speed_km_h
from pycontrol.world.network.cross_sections import CrossSection
from pycontrol.world.network.model import LaneUse, StreetClass
from pycontrol.world.network.polylines import resample_polyline

_HIGHWAY_RANKS = {
    "motorway": 5,
    "trunk": 5,
    "primary": 5,
    "secondary": 4,
    "tertiary": 3,
    "unclassified": 2,
    "residential": 2,
    "road": 2,
    "living_street": 1,
    "service": 1,
}
_MAX_LANES = 4  # per direction
_BUILDING_SEARCH_RADIUS_M = 16.0
_LANE_WIDTH_M, _CYCLE_LANE_WIDTH_M = 3.2, 1.5
# The minimum distance from the centre line to the buildings that each feature needs.
_KERB_SETBACK_M, _FOUR_LANE_SETBACK_M, _CYCLE_LANE_SETBACK_M = 6.2, 10.2, 5.2
_DEFAULT_SPEED_KM_H: dict[StreetClass, float] = {"avenue": 45, "street": 36, "lane": 24}
_MAX_SPEED_KM_H = 50


@dataclass(frozen=True)
class Way:
    """A road's properties, along the direction of its line."""

    rank: int
    lanes: tuple[int, int]  # along the line and against it
    speed_km_h: float | None
    setback_m: float | None  # from the centre line to the buildings, where there are any
    name: str
    is_raised: bool
    is_roundabout: bool

    @property
    def is_one_way(self) -> bool:
        return 0 in self.lanes

    @property
    def street_class(self) -> StreetClass:
        if max(self.lanes) > 1:
            return "avenue"
        return "street" if self.rank > 2 or (self.rank == 2 and (self.setback_m or 0) > _KERB_SETBACK_M) else "lane"

    @property
    def half_width(self) -> float:
        return sum(section.width for section in self.build_cross_sections()) / 2

    def reverse_direction(self) -> Way:
        return replace(self, lanes=self.lanes[::-1])

    def build_cross_sections(self) -> tuple[CrossSection, CrossSection]:
        kind, carriageway_half_width = self.street_class, sum(self.lanes) * _LANE_WIDTH_M / 2
        speed = min(max(0.9 * self.speed_km_h, 10), _MAX_SPEED_KM_H) if self.speed_km_h else _DEFAULT_SPEED_KM_H[kind]
        roadside_width = (
            self.setback_m or carriageway_half_width + (4.4 if kind == "avenue" else 3.3)
        ) - carriageway_half_width
        has_cycle_lane = kind == "avenue" and roadside_width > _CYCLE_LANE_SETBACK_M and not self.is_one_way
        verge_width = 1.2 if roadside_width > 4 else 0.8
        sidewalk_width = round(
            min(max(roadside_width - verge_width - _CYCLE_LANE_WIDTH_M * has_cycle_lane - 0.6, 1.8), 4.5), 1
        )
        roadside: tuple[tuple[LaneUse, float], ...] = (
            ("walk", sidewalk_width),
            ("verge", verge_width),
            ("cycle", _CYCLE_LANE_WIDTH_M),
        )
        drive_lane: tuple[LaneUse, float] = "drive", 4.0 if sum(self.lanes) == 1 else _LANE_WIDTH_M
        if kind == "lane":
            roadside, drive_lane = (("walk", 1.2),), ("drive", 2.9 if self.is_one_way else 2.4)

        def build_section(lane_count: int) -> CrossSection:
            return CrossSection((*roadside[: 2 + has_cycle_lane], *[drive_lane] * lane_count), speed)

        return build_section(self.lanes[0]), build_section(self.lanes[1])


def iter_road_ways(
    lines: list[Feature], footprints: list[shapely.Geometry], skipped_counts: Counter[str]
) -> Iterator[tuple[shapely.LineString, Way]]:
    """One-way roads are oriented in their direction of travel."""
    buildings = shapely.STRtree(footprints)
    for line, tags in lines:
        if tags.get("railway") in ("rail", "tram", "light_rail", "monorail") and not is_underground(tags):
            skipped_counts["railway tracks"] += 1
        if "highway" not in tags:
            continue
        kind = tags["highway"].removesuffix("_link")
        if kind not in _HIGHWAY_RANKS or is_set(tags, "area"):
            skipped_counts["footways, paths and other ways that are closed to cars"] += 1
        elif kind == "service" and (tags.get("service", "alley") != "alley" or tags.get("access") in ("private", "no")):
            skipped_counts["driveways and parking aisles"] += 1
        elif is_underground(tags):
            skipped_counts["roads in tunnels"] += 1
        else:
            way = _parse_way(kind, tags, _measure_setback(line, buildings))
            yield line.reverse() if tags.get("oneway") in ("-1", "reverse") else line, way


def _measure_setback(line: shapely.LineString, buildings: shapely.STRtree) -> float | None:
    points = shapely.points(
        resample_polyline(shapely.get_coordinates(shapely.clip_by_rect(line, -2e3, -2e3, 2e3, 2e3) or line), 5)
    )
    _, distances = buildings.query_nearest(points, _BUILDING_SEARCH_RADIUS_M, return_distance=True, all_matches=False)
    return float(np.percentile(distances, 25)) if len(distances) >= 4 else None


def _parse_way(kind: str, tags: Tags, setback_m: float | None) -> Way:
    is_link, is_roundabout = tags["highway"] != kind, tags.get("junction") in ("roundabout", "circular")
    rank = min(_HIGHWAY_RANKS[kind], 3) if is_link else _HIGHWAY_RANKS[kind]
    is_one_way = is_set(tags, "oneway") if "oneway" in tags else is_roundabout or kind == "motorway"
    total, forward, backward = (parse_number(tags, f"lanes{suffix}") for suffix in ("", ":forward", ":backward"))
    if setback_m is None or (is_one_way and rank > 3):
        default_lane_count = 1 + (rank == 5 or (is_one_way and rank == 4))
    else:
        default_lane_count = 1 + (
            rank > 2 and not is_link and 0 < setback_m + _LANE_WIDTH_M * is_one_way - _FOUR_LANE_SETBACK_M < rank
        )
    if is_one_way:
        lanes = _clamp_lane_count(total or default_lane_count), 0
    else:
        total = total or 2 * default_lane_count
        forward = forward or (total - backward if backward else total // 2)
        lanes = (
            _clamp_lane_count(forward),
            _clamp_lane_count(backward or (total - forward if "lanes:forward" in tags else forward)),
        )
    is_raised = is_set(tags, "bridge") or (parse_number(tags, "layer") or 0) != 0
    return Way(rank, lanes, parse_speed_km_h(tags), setback_m, tags.get("name", ""), is_raised, is_roundabout)


def _clamp_lane_count(lanes: float) -> int:
    return min(max(round(lanes), 1), _MAX_LANES)
