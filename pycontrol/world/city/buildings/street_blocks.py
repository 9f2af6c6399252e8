"""Terraces, perimeter blocks, main-street shops, post-war slabs and civic buildings."""

import math
from dataclasses import replace
from itertools import pairwise

from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.attachments import add_facade_attachments
from pycontrol.world.city.buildings.boundaries import Boundary, enclose_lot, sample_boundary
from pycontrol.world.city.buildings.churches import add_church_wall
from pycontrol.world.city.buildings.facade import add_wall_quad, add_wall_with_openings, compute_bays
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_bin, add_footway, add_lawn, plant_front_garden
from pycontrol.world.city.buildings.masonry import (
    GroundFloor,
    add_door,
    add_dressed_window,
    add_framed_window,
    add_masonry_walls,
    compute_levels,
)
from pycontrol.world.city.buildings.masonry_design import MasonryDesign, sample_design, sample_street_design
from pycontrol.world.city.buildings.masonry_roofs import add_masonry_roof
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_ivy
from pycontrol.world.modelling.builder import Span

_CLEARANCE_M = 0.55  # from a street to a wall, for steps, pipes and shop displays


def get_wall_span(lot: Lot, margin: float = 0.0) -> Span:
    """The x range of a building that is `margin` from its neighbours, and clear of side streets."""
    left, right = (max(margin, (_CLEARANCE_M + 0.3) * lot.open_sides[wall_index]) for wall_index in (3, 1))
    return left, lot.width - right


def _add_block(
    site: Site, lot: Lot, x: Span, setback: float, storeys: int, design: MasonryDesign, ground_floor: GroundFloor
) -> None:
    size, levels = (x[1] - x[0], min(lot.depth - setback - 0.85, 14)), compute_levels(design, storeys, ground_floor)
    with push_placement(site, x[0], setback):
        add_masonry_walls(site, lot, size, levels, design, ground_floor)
        if not lot.distant:
            add_facade_attachments(site, size[0], levels, ground_floor == "shops")
        roof_height = add_masonry_roof(site, *size, levels[-1], design, not lot.distant)
        site.record_building(*size, (levels[-1] + roof_height) / 2)


def build_street_block(site: Site, lot: Lot, storeys: int, shop_probability: float) -> None:
    """A building that fills its frontage: part of a perimeter block, or of a main street."""
    rng, design = site.rng, sample_street_design(site)
    setback = _CLEARANCE_M + rng.uniform(0, 0.25)
    add_footway(site, (-0.05, lot.width + 0.05), (-0.12, lot.depth))
    ground_floor: GroundFloor = (
        "shops" if rng.sample_bernoulli(shop_probability) else rng.choice(("door", "mixed", "mixed"))
    )
    _add_block(site, lot, get_wall_span(lot), setback, storeys, design, ground_floor)


def build_gothic_hall(site: Site, lot: Lot, storeys: int) -> None:
    """A college hall or chapel in weathered stone, with its buttresses at the back of the pavement."""
    rng, design, (left, right) = site.rng, sample_design(site, "stone"), get_wall_span(lot)
    wall = design.wall.scale_color(rng.uniform(0.45, 1.1))
    design = design._replace(wall=wall, trim=wall.scale_color(rng.uniform(0.7, 1.4)), roof_kind="gable")
    size, height = (right - left, lot.depth - 1.8), storeys * rng.uniform(3.2, 4.2)
    add_footway(site, (-0.05, lot.width + 0.05), (-0.12, lot.depth))
    with push_placement(site, left, 0.9):
        for wall_index, length in iterate_wall_frames(site, *size):
            if lot.open_sides[wall_index]:
                add_church_wall(site, length, height, design)
            else:
                add_wall_quad(site, (0, length), (0, height), 0, wall)
        add_masonry_roof(site, *size, height, design, False)
        site.record_building(*size, height)


def build_terrace(site: Site, lot: Lot, storeys: int) -> None:
    """A row of houses of one design, behind small front gardens or directly on the pavement."""
    rng, (left, right) = site.rng, get_wall_span(lot)
    design = sample_design(site, "brick" if rng.sample_bernoulli(0.5 + 0.45 * site.brickwork) else "stucco")
    has_gardens = lot.depth > 10 and rng.sample_bernoulli(0.6 + 0.35 * site.greenery)
    setback = rng.uniform(2.3, min(lot.depth - 7.5, 5)) if has_gardens else _CLEARANCE_M
    has_bays, shared_boundary = has_gardens and rng.sample_bernoulli(0.65), sample_boundary(site, "garden")
    houses = compute_bays(right - left, rng.uniform(4.8, 6.2), 1.0, 0.0)
    if site.region == "europe":
        design = design._replace(roof_kind="gable")
    (add_lawn if has_gardens else add_footway)(site, (0, lot.width), (0, lot.depth))
    for index, (start, end) in enumerate(houses):
        x, is_first, is_last = (left + start, left + end), index == 0, index == len(houses) - 1
        # Each owner has cleaned, painted or rendered the house differently.
        owner = sample_design(site, "stucco")
        wall = owner.wall if rng.sample_bernoulli(0.15) else design.wall.scale_color(rng.uniform(0.8, 1.15))
        house_design = design._replace(wall=wall, base=wall, joinery=owner.joinery, pitch=(end - start - 0.5) / 2)
        house_lot = replace(
            lot,
            width=end - start,
            depth=min(lot.depth, setback + 9.5),
            open_sides=(True, lot.open_sides[1] and is_last, False, lot.open_sides[3] and is_first),
            occluded_height_m=(0, 0 if is_last else math.inf, 0, 0 if is_first else math.inf),
        )
        _add_block(site, house_lot, x, setback, storeys, house_design, "none")
        with push_placement(site, x[0], setback):
            _add_terrace_entrance(site, house_lot, house_design, has_bays)
        if has_gardens:
            with push_placement(site, x[0]):
                boundary = shared_boundary if rng.sample_bernoulli(0.55) else sample_boundary(site, "garden")
                _add_terrace_garden(site, replace(house_lot, open_sides=(True, False, False, False)), setback, boundary)


def _add_terrace_entrance(site: Site, lot: Lot, design: MasonryDesign, has_bay: bool) -> None:
    """Add the front of the ground floor: a door on the left, and a window or a bay on the right."""
    if lot.distant:
        return
    height, x, z = compute_levels(design, 1, "none")[1], (lot.width - 2.5, lot.width - 0.9), (0.95, 2.5)
    add_wall_with_openings(site, lot.width, (0, height), [] if has_bay else [x], z, design.wall, design.glazing.recess)
    add_door(site, 1.1, design)
    if has_bay:
        add_bay_window(site, (x[0] - 0.45, x[1] + 0.45), height, design)
    else:
        add_dressed_window(site, x, z, design)


def _add_terrace_garden(site: Site, lot: Lot, setback: float, boundary: Boundary) -> None:
    add_footway(site, (0.6, 1.6), (0, setback))
    enclose_lot(site, lot, boundary, [(0.65, 1.55)], setback)
    plant_front_garden(site, lot, (1.7, lot.width), setback)
    if not lot.distant and site.rng.sample_bernoulli(0.3):
        add_bin(site, 1.7, 0.55)


def add_bay_window(site: Site, x: Span, height: float, design: MasonryDesign) -> None:
    """Add a canted bay that projects from the wall at y = 0."""
    corners = (x[0], 0.0), (x[0] + 0.55, -0.7), (x[1] - 0.55, -0.7), (x[1], 0.0)
    wall, top = design.trim if design.surround != "none" else design.wall, height - 0.25
    for (x0, y0), (x1, y1) in pairwise(corners):
        length = math.hypot(x1 - x0, y1 - y0)
        with site.mesh.push_transform(create_transform(x0, y0, 0, math.atan2(y1 - y0, x1 - x0))):
            add_wall_quad(site, (0, length), (0, 0.9), 0, design.wall)
            add_wall_quad(site, (0, length), (0.9, top), 0, wall)
            add_framed_window(site, (0.12, length - 0.12), (1.0, top - 0.35), -0.01, design)
        peak = ((x[0] + x[1]) / 2, 0.0, height + 0.3)
        site.mesh.add_quad((x0, 1.15 * y0, top), (x1, 1.15 * y1, top), peak, peak, design.roofing)


def build_slab(site: Site, lot: Lot, storeys: int) -> None:
    """Post-war flats or offices, behind a lawn."""
    _add_freestanding_block(site, lot, storeys, sample_design(site, "post-war"))


def build_civic_building(site: Site, lot: Lot, storeys: int) -> None:
    """A town hall, college or bank in stone, with a portico where there is room."""
    design = sample_design(site, "stone")
    setback = _add_freestanding_block(site, lot, storeys, design)
    if setback < 3.5 or lot.distant:
        return
    height = compute_levels(design, min(storeys, 2), "door")[-1] - 0.9
    with push_placement(site, lot.width / 2, setback):
        columns = [((x, -2.0, 0.4), (x, -2.0, height)) for x in (-3.3, -1.1, 1.1, 3.3)]
        site.mesh.add_tube(columns, (0.36, 0.29), design.trim, 10)
        for z in (0, 0.4), (height, height + 0.8):
            site.mesh.add_box((-3.9, 3.9), (-2.5, 0), z, design.trim)
        base, apex = height + 0.8, height + 2.2
        site.mesh.add_quad((-3.9, -2.4, base), (3.9, -2.4, base), (0, -2.4, apex), (0, -2.4, apex), design.wall)
        for x in (-4.1, 4.1):
            site.mesh.add_quad((x, -2.6, base), (x, 0, base), (0, 0, apex + 0.1), (0, -2.6, apex + 0.1), design.trim)


def _add_freestanding_block(site: Site, lot: Lot, storeys: int, design: MasonryDesign) -> float:
    """Returns the setback of its facade."""
    setback, middle = site.rng.uniform(1.8, max(min(lot.depth - 9, 8), 2)), lot.width / 2
    add_lawn(site, (0, lot.width), (0, lot.depth))
    add_footway(site, (middle - 1.2, middle + 1.2), (0, setback))
    _add_block(
        site,
        replace(lot, open_sides=(True, True, False, True), occluded_height_m=(0, 0, 0, 0)),
        get_wall_span(lot, 1.5),
        setback,
        storeys,
        design,
        "door",
    )
    enclose_lot(site, lot, sample_boundary(site, "public"), [(middle - 1.2, middle + 1.2)])
    if not lot.distant and site.rng.sample_bernoulli(0.25 * site.greenery):
        add_ivy(site, create_transform(1.5, setback), site.rng.uniform(2.5, 5), site.rng.uniform(3, 6))
    for x in (0.5, middle - 4), (middle + 4, lot.width - 0.5):
        plant_front_garden(site, lot, x, setback)
    return setback
