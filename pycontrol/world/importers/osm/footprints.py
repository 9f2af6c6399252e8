"""Mapped buildings: their footprints, clipped against the streets and each other, and their heights."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import shapely

from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.importers.osm.extract import Extract, Feature, Tags
from pycontrol.world.importers.osm.tags import is_set, is_underground, parse_length_m, parse_number

HOUSE_KINDS = ("house", "detached", "semidetached_house", "bungalow", "terrace")
RESIDENTIAL_KINDS = (*HOUSE_KINDS, "apartments", "residential", "dormitory")
SHED_KINDS = ("garage", "garages", "shed", "hut", "service", "toilets", "kiosk", "warehouse", "industrial", "hangar")
_CANOPY_KINDS = ("roof", "carport", "bridge")
_STOREY_M, _GROUND_FLOOR_EXTRA_M = 3.2, 0.9
_MAX_HEIGHT_M = 850.0
_STREET_GAP_M = 0.6  # clearance for parts that protrude from a wall
_MIN_THICKNESS_M = 1.6


class Building(NamedTuple):
    outline: shapely.Polygon  # anticlockwise, and courtyards clockwise
    kind: str
    storeys: int
    height_m: float
    has_tagged_height: bool


def select_building_features(extract: Extract, skipped_counts: Counter[str]) -> list[Feature]:
    buildings = []
    for area in extract.areas:
        tags = area.tags
        if not is_set(tags, "building"):
            skipped_counts["parts of buildings"] += is_set(tags, "building:part")
        elif is_underground(tags) or ((parse_number(tags, "layer") or 0) < 0 and _parse_height(tags) is None):
            skipped_counts["underground buildings"] += 1
        elif (
            tags["building"] in _CANOPY_KINDS
            or parse_length_m(tags, "min_height")
            or parse_number(tags, "building:min_level")
        ):
            skipped_counts["canopies and raised buildings"] += 1
        else:
            buildings.append(area)
    return buildings


def infer_city_style(buildings: list[Feature]) -> str:
    """Return "downtown" if buildings over 250 m² make up most of the built area, else "residential"."""
    areas = shapely.area([building.shape for building in buildings])
    return "downtown" if areas[areas > 250].sum() > areas.sum() / 2 else "residential"


def fit_buildings(
    site: Site, plan: StreetPlan, features: list[Feature], skipped_counts: Counter[str]
) -> tuple[list[Building], int]:
    """Return the clipped buildings, and how many the streets trimmed. An overlap goes to the smaller footprint."""
    features = sorted(features, key=lambda building: building.shape.area)
    shapes, buildings, trimmed_count = shapely.STRtree([building.shape for building in features]), [], 0
    for index, (shape, tags) in enumerate(features):
        streets = plan.public_area & shape.buffer(5).envelope
        clipped_shape = shape - streets.buffer(_STREET_GAP_M, join_style="mitre")
        smaller_shapes = shapes.geometries[[other for other in shapes.query(shape, "intersects") if other < index]]
        # Morphological opening removes slivers, and leaves a small gap between party walls.
        solid = (clipped_shape - shapely.union_all(smaller_shapes)).buffer(-_MIN_THICKNESS_M / 2, join_style="mitre")
        solid = solid.buffer(_MIN_THICKNESS_M / 2 - 0.03, join_style="mitre", mitre_limit=1.6).simplify(0.15)
        parts = [part for part in shapely.get_parts(shapely.orient_polygons(solid)) if part.area > 6]
        if not parts:
            skipped_counts["buildings that lie on streets or on other buildings, or are tiny"] += 1
            continue
        trimmed_count += clipped_shape.area < 0.98 * shape.area
        storeys, height_m = (tagged_height := _parse_height(tags)) or _get_storeys_and_height(
            _estimate_storeys(site, tags, shape.area)
        )
        buildings += [Building(part, tags["building"], storeys, height_m, tagged_height is not None) for part in parts]
    return buildings, trimmed_count


def _get_storeys_and_height(storeys: int) -> tuple[int, float]:
    return storeys, storeys * _STOREY_M + _GROUND_FLOOR_EXTRA_M


def _parse_height(tags: Tags) -> tuple[int, float] | None:
    height, levels = parse_length_m(tags, "height") or 0, round(parse_number(tags, "building:levels") or 0)
    if 2 <= height <= _MAX_HEIGHT_M:
        is_plausible = levels > 0 and 2.7 <= height / levels <= 6
        return levels if is_plausible else max(round((height - _GROUND_FLOOR_EXTRA_M) / _STOREY_M - 0.3), 1), height
    return _get_storeys_and_height(levels) if 0 < levels * _STOREY_M <= _MAX_HEIGHT_M else None


def _estimate_storeys(site: Site, tags: Tags, area: float) -> int:
    if tags["building"] in SHED_KINDS or area < 30:
        return 1 + (area > 300)
    if tags["building"] in HOUSE_KINDS:
        return 2
    typical_storeys = np.interp(area, (60, 200, 800, 3000, 10_000), (2.5, 4.5, 7.5, 7, 4))
    return max(round(typical_storeys * site.rng.uniform(0.6, 1.4) * (1 if site.style == "downtown" else 0.55)), 2)
