"""Builds a city from an extract: mapped features first, then procedural content in the remaining space."""

from collections import Counter
from dataclasses import replace

import numpy as np
import shapely

from dataset_spec.errors import FogtownError
from dataset_spec.places import OsmCity
from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.world.city import City
from pycontrol.world.city.build import finalize_city
from pycontrol.world.city.lots import LandAllocator, build_frontages
from pycontrol.world.city.scenery.backdrop import add_hills, add_skyline, fill_back_lots
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.furniture import add_street_furniture
from pycontrol.world.city.streets.markings import add_road_markings
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.city.streets.signals import add_traffic_signals
from pycontrol.world.city.streets.surfaces import add_ground_surfaces
from pycontrol.world.importers.osm.driving_side import is_left_hand_traffic
from pycontrol.world.importers.osm.extract import MAX_EXTENT_M, Extract, Feature, read_extract
from pycontrol.world.importers.osm.facades import add_buildings
from pycontrol.world.importers.osm.footprints import fit_buildings, infer_city_style, select_building_features
from pycontrol.world.importers.osm.landscape import add_landscape
from pycontrol.world.importers.osm.layout import build_extract_layout
from pycontrol.world.importers.osm.region import infer_region
from pycontrol.world.network import compile_layout
from pycontrol.world.network.model import StreetNetwork

_PEDESTRIAN_DENSITIES = {"downtown": 1.0, "waterfront": 0.7, "residential": 0.6}
# Minimum distance from a mapped building to procedural ones: along a street, and behind the street fronts.
_FRONT_CLEARANCE_M, _BACK_CLEARANCE_M = 2.5, 14.0


def build_osm_city(spec: OsmCity, seed: int, region: RegionName | None = None, season: SeasonName = "summer") -> City:
    skipped_counts: Counter[str] = Counter()
    extract = read_extract(spec, skipped_counts)
    building_features = select_building_features(extract, skipped_counts)
    resolved_region = region or infer_region(*extract.centre)
    style = spec.style or infer_city_style(building_features)
    network = build_osm_network(
        spec, extract, building_features, _PEDESTRIAN_DENSITIES[style], seed, skipped_counts, resolved_region
    )
    site, plan = Site(style, seed, resolved_region, season), StreetPlan(network)
    land = LandAllocator(plan)
    add_ground_surfaces(site, plan)
    add_road_markings(site, plan)
    add_traffic_signals(site, plan)
    buildings, trimmed_count = fit_buildings(site, plan, building_features, skipped_counts)
    add_buildings(site, plan, buildings)
    outlines = np.array([building.outline for building in buildings], object)
    add_landscape(site, land, extract, outlines)
    for outline in shapely.buffer(outlines, _FRONT_CLEARANCE_M, join_style="bevel"):
        land.reserve_polygon(outline)
    build_frontages(site, land)
    add_street_furniture(site, plan)
    for outline in shapely.buffer(outlines, _BACK_CLEARANCE_M, join_style="bevel"):
        land.reserve_polygon(outline)
    fill_back_lots(site, land)
    land.reserve_polygon(extract.coverage)
    add_skyline(site, land)
    add_hills(site, None)

    notes = (
        [f"left out: {'; '.join(f'{reason} ({count})' for reason, count in (+skipped_counts).items())}"]
        if +skipped_counts
        else []
    )
    if trimmed_count:
        notes.append(f"buildings cut back to clear the streets: {trimmed_count} of {len(building_features)}")
    if extract.is_cropped:
        notes.append(f"only what lies within {MAX_EXTENT_M:.0f} m of the centre is built; city.centre moves it")
    if region is None:
        notes.append(f"the region here is {resolved_region}; the sequence's region changes that")
    if spec.driving_side is None:
        notes.append(f"traffic keeps {'left' if network.keeps_left else 'right'} here; city.driving_side changes that")
    return replace(finalize_city(site, plan), notes=tuple(notes))


def build_osm_network(
    spec: OsmCity,
    extract: Extract,
    buildings: list[Feature],
    pedestrian_density: float,
    seed: int,
    skipped_counts: Counter[str],
    region: RegionName = "japan",
) -> StreetNetwork:
    is_left_hand = spec.driving_side == "left" if spec.driving_side else is_left_hand_traffic(*extract.centre)
    layout = build_extract_layout(
        extract, [building.shape for building in buildings], is_left_hand, pedestrian_density, skipped_counts
    )
    if layout is None:
        latitude, longitude = extract.centre
        raise FogtownError(
            f"{spec.osm.name} has no road for cars near latitude {latitude:.5f}, longitude {longitude:.5f}; "
            "give an extract with highway ways, or set city.centre to [latitude, longitude] of a place in it"
        )
    return compile_layout(layout, seed, region)
