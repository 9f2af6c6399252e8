"""Street trees, lawns and weeds on verges and medians."""

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.materials import ground
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.design import get_road_design
from pycontrol.world.city.streets.plan import ISLAND_MARGIN_M, LAYER_M, StreetSide
from pycontrol.world.city.streets.roadside import BAY_M, Roadside
from pycontrol.world.city.vegetation.foliage import build_grass_tuft
from pycontrol.world.city.vegetation.plants import add_plant, add_street_tree
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.network.model import KERB_HEIGHT_M

_MIN_TREE_VERGE_M, _MIN_LAWN_VERGE_M = 0.8, 1.0
_MIN_TREE_CLEARANCE_M, _MAX_TREE_CLEARANCE_M = 2.2, 12.0
_SOIL_Z = KERB_HEIGHT_M + 2.9 * LAYER_M


def has_lawn(site: Site, side: StreetSide) -> bool:
    return side.verge_width >= _MIN_LAWN_VERGE_M and get_road_design(site, side.street).has_lawn


def add_verge_planting(site: Site, roadside: Roadside, buildings: shapely.STRtree) -> None:
    side, rng = roadside.side, site.rng
    offsets = side.kerb_offset + 0.15, side.kerb_offset + side.verge_width
    if has_lawn(site, side):
        paint = _sample_lawn_paint(site)
        # Driveways interrupt the lawn.
        gaps = [station + sign * BAY_M / 2 for station in roadside.entrance_stations for sign in (-1, 1)]
        for start, end in np.reshape([1.5, *gaps, side.length - 1.5], (-1, 2)).tolist():
            if end - start > 1:
                side.add_ribbon(site.mesh, (start, end), offsets, _SOIL_Z, paint)
    if not side.street.outskirts:
        _add_weeds(site, side)
    spacing_m = get_road_design(site, side.street).tree_spacing_m
    # Where cars park, a narrow verge has room too.
    if spacing_m is None or (side.verge_width < _MIN_TREE_VERGE_M and not (side.parking_width and spacing_m > 10)):
        return
    soil = Paint(ground.get_grass_material(seed=site.seed), (0.7, 0.5, 0.6), Label.TERRAIN)
    for along in roadside.take_stations(rng.uniform(4, 10), spacing_m * (1.6 if side.street.outskirts else 1), BAY_M):
        # Near the junction ahead, a tree would hide the signal.
        if along < side.length - 9 and rng.sample_bernoulli(0.92):
            is_planted = _add_tree(site, side, along, roadside.get_prop_frame(along), buildings)
            if is_planted and not has_lawn(site, side):
                side.add_ribbon(site.mesh, (along - 0.7, along + 0.7), offsets, _SOIL_Z, soil)


def add_median_planting(site: Site, side: StreetSide, buildings: shapely.STRtree) -> None:
    """Plant the raised median of the road of `side`, for both directions."""
    design, half_width = get_road_design(site, side.street), side.median_width - ISLAND_MARGIN_M - 0.1
    for start, end in side.island_spans:
        if design.has_lawn or design.tree_spacing_m:
            side.add_ribbon(
                site.mesh, (start + 3, end - 3), (-half_width, half_width), _SOIL_Z, _sample_lawn_paint(site)
            )
        for along in np.arange(start + 8, end - 7, 1.3 * design.tree_spacing_m) if design.tree_spacing_m else ():
            _add_tree(site, side, along, side.get_frame(along, 0, KERB_HEIGHT_M), buildings)


def _sample_lawn_paint(site: Site) -> Paint:
    color = site.rng.uniform(0.65, 1), site.rng.uniform(0.75, 1), site.rng.uniform(0.6, 1)
    return Paint(ground.get_grass_material(seed=site.seed), color, Label.TERRAIN)


def _add_tree(site: Site, side: StreetSide, along: float, frame: np.ndarray, buildings: shapely.STRtree) -> bool:
    """Returns False if a building is too close."""
    _, distances = buildings.query_nearest(shapely.Point(frame[:2, 3]), _MAX_TREE_CLEARANCE_M, return_distance=True)
    clearance = float(distances.min(initial=_MAX_TREE_CLEARANCE_M))
    if clearance < _MIN_TREE_CLEARANCE_M:
        return False
    is_distant = side.get_distance_from_town(along) > 60
    if site.style == "waterfront" and side.street.street_class == "avenue" and site.region != "europe":
        add_plant(site, "palm", frame, site.rng.uniform(0.85, 1.15), is_distant)
    else:
        add_street_tree(site, frame, clearance, is_distant)
    return True


def _add_weeds(site: Site, side: StreetSide) -> None:
    """Add grass tufts along the joint behind the kerb."""
    for _ in range(round(side.length * site.rng.uniform(0, 0.03 if site.style == "downtown" else 0.12))):
        frame = side.get_frame(site.rng.uniform(0, side.length), side.kerb_offset + 0.19, KERB_HEIGHT_M)
        site.merge_mesh(
            build_grass_tuft(),
            frame @ create_transform(heading=site.rng.uniform(0, 6), scale=site.rng.uniform(0.4, 1.1)),
        )
