"""European and American facades and mansard roofs on arbitrary footprints."""

from itertools import pairwise

import numpy as np
import shapely

from pycontrol.scene.transforms import normalize
from pycontrol.world.city.buildings.churches import add_church_wall
from pycontrol.world.city.buildings.facade import add_wall_quad, compute_bays
from pycontrol.world.city.buildings.masonry import SHOP_STOREY_M, GroundFloor, add_masonry_facade, add_plain_wall
from pycontrol.world.city.buildings.masonry_design import MasonryDesign, sample_design, sample_street_architecture
from pycontrol.world.city.buildings.masonry_roofs import MANSARD_RISE_M, MANSARD_RUN_M, add_dormer
from pycontrol.world.city.site import Site
from pycontrol.world.importers.osm.footprints import SHED_KINDS, Building
from pycontrol.world.importers.osm.walls import (
    MAX_FRONTAGE_DISTANCE_M,
    MAX_SHOP_DISTANCE_M,
    MIN_GLAZED_WIDTH_M,
    NON_RETAIL_KINDS,
    Wall,
    compute_shop_floor,
)

MAX_MASONRY_STOREYS = 8
_CHURCH_KINDS = ("church", "cathedral", "chapel")
_CIVIC_KINDS = (*_CHURCH_KINDS, "public", "civic", "government", "college", "university", "train_station")
_MIN_STOREY_M = 2.4


def add_masonry_block(site: Site, building: Building, walls: list[Wall], is_distant: bool) -> float:
    """Returns the building's height, which is that of the map."""
    rng, kind = site.rng, building.kind
    design = sample_design(site, "stone" if kind in _CIVIC_KINDS else sample_street_architecture(site))
    roof_outline = _inset_outline(building.outline) if design.roof_kind != "flat" and building.height_m > 8.5 else None
    eave_z = building.height_m - (MANSARD_RISE_M if roof_outline else 0)
    storeys = max(min(building.storeys - bool(roof_outline), int(eave_z / _MIN_STOREY_M)), 1)
    shop_probability = 0.7 if site.style == "downtown" else 0.25
    has_shops = kind not in (*NON_RETAIL_KINDS, *_CIVIC_KINDS) and rng.sample_bernoulli(shop_probability)
    has_shops &= eave_z > SHOP_STOREY_M + _MIN_STOREY_M * (storeys - 1)
    first_floor = eave_z if storeys == 1 else max(eave_z / storeys + 0.3, SHOP_STOREY_M * has_shops)
    levels = [0.0, *np.linspace(first_floor, eave_z, storeys).tolist()]
    free_floor = building.outline.buffer(0.01, join_style="mitre")
    for wall in sorted(walls, key=lambda wall: wall.to_street_m - wall.length):
        with site.mesh.push_transform(wall.frame):
            is_blank = wall.length < MIN_GLAZED_WIDTH_M or wall.occluded_height_m >= eave_z or kind in SHED_KINDS
            if is_blank or first_floor < 2.8:
                add_wall_quad(site, (0, wall.length), (0, eave_z), 0, design.wall)
            elif is_distant or wall.to_street_m >= MAX_FRONTAGE_DISTANCE_M:
                add_plain_wall(site, wall.length, levels, design, wall.occluded_height_m)
            elif kind in _CHURCH_KINDS:
                add_church_wall(site, wall.length, eave_z, design)
            else:
                ground_floor: GroundFloor = "door"
                shop_floor = compute_shop_floor(wall, (0, wall.length))
                if has_shops and wall.to_street_m < MAX_SHOP_DISTANCE_M and free_floor.covers(shop_floor):
                    ground_floor, free_floor = "shops", free_floor - shop_floor
                add_masonry_facade(site, wall.length, levels, design, ground_floor)
                for start, end in (
                    compute_bays(wall.length, design.pitch, 1.0, 1.3) if roof_outline and wall.length > 5 else ()
                ):
                    add_dormer(site, (start + end) / 2, eave_z, MANSARD_RUN_M / MANSARD_RISE_M, design)
    if roof_outline:
        _add_mansard_slopes(site, building.outline, roof_outline, eave_z, design)
    site.mesh.add_polygons(roof_outline or building.outline, building.height_m, design.roofing)
    return building.height_m


def _inset_outline(outline: shapely.Polygon) -> shapely.Polygon | None:
    """Move each edge inward by `MANSARD_RUN_M`, keeping the vertex order. Returns None if the result is invalid."""
    rings = []
    for ring in shapely.get_rings(outline):
        corners = shapely.get_coordinates(ring)[:-1]
        directions = normalize(np.roll(corners, -1, axis=0) - corners)
        normals = np.column_stack([-directions[:, 1], directions[:, 0]])
        previous_normals = np.roll(normals, 1, axis=0)
        mitre_divisors = np.maximum(1 + (normals * previous_normals).sum(axis=1, keepdims=True), 0.2)
        rings.append(corners + MANSARD_RUN_M * (normals + previous_normals) / mitre_divisors)
    inset = shapely.Polygon(rings[0], rings[1:])
    return inset if inset.is_valid and outline.contains(inset) else None


def _add_mansard_slopes(
    site: Site, outline: shapely.Polygon, roof_outline: shapely.Polygon, eave_z: float, design: MasonryDesign
) -> None:
    top = eave_z + MANSARD_RISE_M
    for lower, upper in zip(shapely.get_rings(outline), shapely.get_rings(roof_outline), strict=True):
        for (a, d), (b, c) in pairwise(zip(lower.coords, upper.coords, strict=True)):
            site.mesh.add_quad((*a, eave_z), (*b, eave_z), (*c, top), (*d, top), design.roofing)
