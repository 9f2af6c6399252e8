"""Builds walls, shops and roofs on arbitrary footprints, with the components of the built-in cities."""

import math

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.apartments import add_balconies
from pycontrol.world.city.buildings.commercial import (
    FacadeDesign,
    add_advertising,
    add_ground_floor,
    add_upper_floors,
    choose_design,
)
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_glazed_storey, add_wall_quad, compute_bays
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.buildings.houses import add_house_structure
from pycontrol.world.city.buildings.masonry_design import sample_house_design
from pycontrol.world.city.buildings.shops import SHOP_DEPTH_M
from pycontrol.world.city.buildings.side_walls import add_side_wall
from pycontrol.world.city.buildings.suburban_houses import add_suburban_structure
from pycontrol.world.city.materials import ground
from pycontrol.world.city.materials.plain import GREY_ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.importers.osm.footprints import HOUSE_KINDS, RESIDENTIAL_KINDS, Building
from pycontrol.world.importers.osm.layout import DETAIL_RADIUS_M
from pycontrol.world.importers.osm.masonry_facades import MAX_MASONRY_STOREYS, add_masonry_block
from pycontrol.world.importers.osm.walls import (
    MAX_FRONTAGE_DISTANCE_M,
    MAX_SHOP_DISTANCE_M,
    MIN_GLAZED_WIDTH_M,
    NON_RETAIL_KINDS,
    Wall,
    compute_shop_floor,
    iter_walls,
)
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.network.model import KERB_HEIGHT_M

_PARAPET_M = 0.6
_BALCONY_CLEARANCE_M = 1.3


def add_buildings(site: Site, plan: StreetPlan, buildings: list[Building]) -> None:
    outlines = shapely.STRtree([building.outline for building in buildings])
    for building in buildings:
        walls = list(iter_walls(building, plan, buildings, outlines))
        is_distant = building.outline.distance(shapely.Point(0, 0)) > DETAIL_RADIUS_M
        with site.mesh.push_transform(create_transform(z=KERB_HEIGHT_M), Label.BUILDING):
            is_masonry = site.region != "japan" and building.storeys <= MAX_MASONRY_STOREYS
            add_block = add_masonry_block if is_masonry else _add_block
            height_m = _add_house(site, building, walls, is_distant) or add_block(site, building, walls, is_distant)
        site.footprints.append(building.outline)
        site.heights.append(height_m + KERB_HEIGHT_M)


def _add_house(site: Site, building: Building, walls: list[Wall], is_distant: bool) -> float:
    """Build a low, small rectangle as a house with a pitched roof. Returns its height, or 0 for any other shape."""
    outline, front = building.outline, min(walls, key=lambda wall: (wall.length < 4, wall.to_street_m))
    is_house = building.kind in HOUSE_KINDS or (building.kind in ("yes", "residential") and building.storeys <= 2)
    if building.has_tagged_height or not is_house or outline.area > 220:
        return 0.0
    corners = transform_points(
        np.linalg.inv(front.frame), shapely.get_coordinates(shapely.force_3d(outline), include_z=True)
    )
    (x, y), (width, depth) = corners[:, :2].min(axis=0), np.ptp(corners[:, :2], axis=0)
    if min(width, depth) < 4.5 or outline.area < 0.9 * width * depth:
        return 0.0
    # Eaves and the porch stay within the outline.
    with site.mesh.push_transform(front.frame @ create_transform(x + 0.3, y + 0.6)):
        lot, size = Lot(width, depth, (True, False, False, False), "lane", is_distant), (width - 0.6, depth - 0.9)
        if site.region == "japan":
            return add_house_structure(site, lot, *size)
        has_front_space = min(front.to_street_m, front.to_neighbour_m) > 3
        return add_suburban_structure(site, lot, size, sample_house_design(site), has_front_space)


def _add_block(site: Site, building: Building, walls: list[Wall], is_distant: bool) -> float:
    rng, top = site.rng, building.height_m - _PARAPET_M
    ground_floor_height = top if building.storeys == 1 else min(top / building.storeys + 0.9, 5.0)
    levels = np.linspace(ground_floor_height, top, building.storeys).tolist()
    is_home = building.kind in RESIDENTIAL_KINDS or (building.kind == "yes" and rng.sample_bernoulli(0.3))
    design, railing = choose_design(site, building.storeys), rng.choice(("solid", "solid", "glass"))
    if is_home:
        design = design._replace(kind="punched", glazing=finishes.sample_glazing(site, is_residential=True))
    base = finishes.sample_plinth_cladding(site) if rng.sample_bernoulli(0.6) else design.wall
    has_shops = (
        building.kind not in NON_RETAIL_KINDS
        and ground_floor_height > 3.5
        and rng.sample_bernoulli(0.9 if site.style == "downtown" else 0.4)
    )
    free_floor = building.outline.buffer(0.01, join_style="mitre")
    for wall in sorted(walls, key=lambda wall: wall.to_street_m - wall.length):
        with site.mesh.push_transform(wall.frame):
            _add_parapet(site, wall.length, top, design.wall)
            if wall.length < MIN_GLAZED_WIDTH_M or wall.occluded_height_m >= top or ground_floor_height < 3:
                add_wall_quad(site, (0, wall.length), (0, top), 0, design.wall)
                continue
            is_near = wall.to_street_m < MAX_FRONTAGE_DISTANCE_M and not is_distant
            if not is_near and (wall.to_neighbour_m < MAX_FRONTAGE_DISTANCE_M or is_distant) and building.storeys < 12:
                add_side_wall(
                    site, wall.length, [0, *levels], design.wall, design.glazing, False, wall.occluded_height_m
                )
                continue
            if has_shops and is_near and wall.to_street_m < MAX_SHOP_DISTANCE_M:
                free_floor = _add_shops(site, wall, ground_floor_height, base, design, free_floor)
            else:
                _add_lobby(site, wall.length, ground_floor_height, base, design)
            if len(levels) == 1:
                continue
            if is_home and wall.length > 7 and min(wall.to_neighbour_m, wall.to_street_m + 1) > _BALCONY_CLEARANCE_M:
                add_balconies(site, wall.length, levels, design.wall, design.trim, railing, design.glazing, not is_near)
                continue
            add_upper_floors(site, wall.length, levels, design, flush=not is_near)
            if has_shops and is_near and wall.to_street_m < MAX_SHOP_DISTANCE_M and 5 < wall.length < 30:
                add_advertising(site, wall.length, levels)
    _add_roof(site, building.outline, top, design.wall)
    return building.height_m


def _add_lobby(site: Site, length: float, height: float, base: Paint, design: FacadeDesign) -> None:
    add_glazed_storey(site, length, (0, height), compute_bays(length, 3.6, 0.7), (0.6, 2.7), base, design.glazing)


def _add_shops(
    site: Site, wall: Wall, height: float, base: Paint, design: FacadeDesign, free_floor: shapely.Geometry
) -> shapely.Geometry:
    """Add shops if their floor fits in `free_floor`, which adjacent walls share. Returns the remaining floor."""
    corner = SHOP_DEPTH_M + 0.1
    for wall_index, (start, end) in (0, (0, wall.length)), (1, (corner, wall.length)), (3, (0, wall.length - corner)):
        if end - start > 3 and free_floor.covers(rooms := compute_shop_floor(wall, (start, end))):
            add_ground_floor(site, wall.length, height, base, design, wall_index, low_detail=False)
            return free_floor - rooms
    _add_lobby(site, wall.length, height, base, design)
    return free_floor


def _add_parapet(site: Site, length: float, z: float, wall: Paint) -> None:
    add_wall_quad(site, (0, length), (z, z + _PARAPET_M - 0.08), 0, wall)
    top = z + _PARAPET_M - site.rng.uniform(0, 0.01)  # copings overlap at the corners
    site.mesh.add_box((0, length), (-0.05, 0.25), (top - 0.08, top), GREY_ENAMEL)


def _add_roof(site: Site, outline: shapely.Polygon, z: float, wall: Paint) -> None:
    site.mesh.add_polygons(outline, z + 0.05, Paint(ground.get_slab_material(seed=site.seed), (0.4, 0.41, 0.4)))
    (x, y), rim = shapely.get_coordinates(shapely.maximum_inscribed_circle(outline, 1.0))
    if (half_size := min(0.45 * math.dist((x, y), rim), 5.0)) > 1.5:
        with site.mesh.push_transform(create_transform(x, y, z, math.atan2(rim[1] - y, rim[0] - x))):
            site.mesh.add_box(
                (-half_size, half_size),
                (-half_size, half_size),
                (0, site.rng.uniform(2.4, 3.6)),
                wall,
                FACES_WITHOUT_BOTTOM,
            )
