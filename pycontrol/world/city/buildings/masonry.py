"""Walls with rows of framed windows, built from a `MasonryDesign`."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from pycontrol.world.city.buildings.cladding import sample_gloss_paint
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    HOME_CELLS,
    add_wall_quad,
    add_wall_with_openings,
    compute_bays,
    sample_room_glass,
)
from pycontrol.world.city.buildings.fittings import VERTICAL_BAR_FACES, add_railing
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames
from pycontrol.world.city.buildings.ground_floors import add_mixed_ground_floor
from pycontrol.world.city.buildings.masonry_design import MasonryDesign
from pycontrol.world.city.buildings.shops import add_shop_row
from pycontrol.world.city.buildings.side_walls import add_rain_streaks
from pycontrol.world.city.buildings.wall_clutter import add_drainpipe
from pycontrol.world.city.materials.plain import BLACK
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import BOTTOM, TOP, Y_LOW, Span

GroundFloor = Literal["windows", "door", "shops", "mixed", "none"]  # with "none", the caller adds it
SHOP_STOREY_M = 3.9
_LEDGE_FACES = Y_LOW | TOP | BOTTOM
_MAX_ORNAMENT_HEIGHT_M = 17.0  # higher windows are too far from the street for small parts to be resolved


def compute_levels(design: MasonryDesign, storeys: int, ground_floor: GroundFloor) -> list[float]:
    """The height of each floor from 0, and then of the eaves."""
    first_floor = max(design.storey_height + 0.35, SHOP_STOREY_M * (ground_floor == "shops"))
    return [0.0, *(first_floor + design.storey_height * index for index in range(storeys))]


def add_masonry_walls(
    site: Site, lot: Lot, size: Span, levels: Sequence[float], design: MasonryDesign, ground_floor: GroundFloor
) -> None:
    """Add the four walls of a building of `size`, with full detail on those that face a street."""
    for wall_index, length in iterate_wall_frames(site, *size):
        if lot.open_sides[wall_index] and not lot.distant:
            add_masonry_facade(
                site, length, levels, design, "windows" if wall_index and ground_floor != "mixed" else ground_floor
            )
        else:
            add_plain_wall(
                site, length, levels, design, lot.occluded_height_m[wall_index], is_gable=wall_index % 2 == 1
            )


def add_plain_wall(
    site: Site,
    length: float,
    levels: Sequence[float],
    design: MasonryDesign,
    occluded_height_m: float = 0.0,
    is_gable: bool = False,
) -> None:
    """Add a wall with surface-mounted windows. A gable wall has fewer, and none if it adjoins a neighbour."""
    add_wall_quad(site, (0, length), (levels[0], levels[-1]), 0, design.wall.scale_color(0.8), top_shade=1.2)
    if is_gable and occluded_height_m:
        return
    openings = _compute_openings(length, design, 1.9 if is_gable else 1.15)
    for floor, ceiling in pairwise(levels):
        for x in openings if floor >= occluded_height_m else ():
            add_framed_window(site, x, _compute_window_z(floor, ceiling, design), -0.02, design, with_bars=False)


def add_masonry_facade(
    site: Site, length: float, levels: Sequence[float], design: MasonryDesign, ground_floor: GroundFloor
) -> None:
    rng, mesh, openings = site.rng, site.mesh, _compute_openings(length, design)
    has_balcony = [rng.sample_bernoulli(design.balcony_probability) for _ in openings]
    for floor, ceiling in pairwise(levels):
        z = _compute_window_z(floor, ceiling, design)
        if floor == 0:
            _add_ground_floor(site, length, ceiling, openings, design, ground_floor)
            continue
        add_wall_with_openings(site, length, (floor, ceiling), openings, z, design.wall, design.glazing.recess)
        for x, with_balcony in zip(openings, has_balcony, strict=True):
            add_dressed_window(site, x, z, design)
            if with_balcony and floor > 3.2:
                _add_balcony(site, x, z[0], design)
        if design.has_string_courses:
            mesh.add_box((0, length), (-0.08, 0), (floor - 0.04, floor + 0.16), design.trim, _LEDGE_FACES)
    top = levels[-1]
    if design.has_pilasters and len(levels) > 2:
        half_width, projection = rng.uniform(0.08, 0.22), rng.uniform(0.1, 0.3)
        for centre in [0.22, *((left[1] + right[0]) / 2 for left, right in pairwise(openings)), length - 0.22]:
            mesh.add_box(
                (centre - half_width, centre + half_width),
                (-projection, 0),
                (levels[1], top - 0.2),
                design.trim,
                FACES_WITHOUT_BACK,
            )
    for depth, z in (design.cornice_depth / 2, (top - 0.3, top - 0.14)), (design.cornice_depth, (top - 0.14, top)):
        mesh.add_box((0, length), (-depth, 0), z, design.trim, FACES_WITHOUT_BACK)
    if design.cornice_depth > 0.4:
        for x in compute_bays(length, 0.7, 0.25, 0.1):
            mesh.add_box(x, (-0.8 * design.cornice_depth, 0), (top - 0.36, top - 0.141), design.trim, 7 | BOTTOM)
    for pipe_x in [0.08, *((left[1] + right[0]) / 2 for left, right in pairwise(openings))]:
        if rng.sample_bernoulli(0.7 if pipe_x < 0.1 else 0.15 * (ground_floor != "none")):
            add_drainpipe(site, pipe_x, top - 0.55)


def _compute_openings(length: float, design: MasonryDesign, pitch_scale: float = 1.0) -> list[Span]:
    if length < design.window_width + 1.0:
        return []
    centres = [(start + end) / 2 for start, end in compute_bays(length, design.pitch * pitch_scale, 1.0, 0.25)]
    half_width = min(design.window_width, 0.8 * (length - 0.5) / len(centres)) / 2
    return [(centre - half_width, centre + half_width) for centre in centres]


def _compute_window_z(floor: float, ceiling: float, design: MasonryDesign) -> Span:
    height = ceiling - floor
    return floor + min(design.sill_height + 0.3 * (floor == 0), 0.4 * height), ceiling - 0.21 * height


def _add_ground_floor(
    site: Site, length: float, height: float, openings: list[Span], design: MasonryDesign, kind: GroundFloor
) -> None:
    rng, base = site.rng, design.base
    if kind == "none":
        return
    if kind == "mixed":
        add_mixed_ground_floor(site, length, height, base)
        return
    if kind == "shops":
        add_shop_row(site, length, height, rng.choice((base, design.joinery, sample_gloss_paint(site))), 0.25)
        site.mesh.add_box((0, length), (-0.22, 0), (height - 0.06, height + 0.08), design.trim, FACES_WITHOUT_BACK)
        return
    z = _compute_window_z(0, height, design)
    door = rng.choice(openings) if kind == "door" and openings else None
    windows = [x for x in openings if x != door]
    add_wall_with_openings(site, length, (0, height), windows, z, base, design.glazing.recess)
    site.mesh.add_box((0, length), (-0.04, 0), (0, 0.45), base.scale_color(rng.uniform(0.4, 0.75)), Y_LOW | TOP)
    add_rain_streaks(site, length, (0.45, z[0] - 0.08), base)
    for x in windows:
        add_dressed_window(site, x, z, design)
    if door:
        add_door(site, (door[0] + door[1]) / 2, design)


def add_door(site: Site, centre: float, design: MasonryDesign) -> None:
    """Add a panelled door with a fanlight, a surround and a step."""
    mesh, x = site.mesh, (centre - 0.48, centre + 0.48)
    add_wall_quad(site, x, (0.15, 2.2), -0.05, design.joinery)
    for left in (x[0] + 0.12, centre + 0.06):
        for z in (0.35, 1.0), (1.15, 2.05):
            add_wall_quad(site, (left, left + 0.3), z, -0.054, design.joinery.scale_color(0.6))
    add_framed_window(site, x, (2.2, 2.55), -0.05, design, with_bars=False)
    for left in (x[0] - 0.15, x[1]):
        mesh.add_box((left, left + 0.15), (-0.14, 0), (0, 2.55), design.trim, VERTICAL_BAR_FACES)
    mesh.add_box((x[0] - 0.22, x[1] + 0.22), (-0.28, 0), (2.55, 2.7), design.trim, FACES_WITHOUT_BACK)
    mesh.add_box(x, (-0.28, 0), (0, 0.15), design.trim.scale_color(0.5), VERTICAL_BAR_FACES | TOP)


def add_framed_window(site: Site, x: Span, z: Span, y: float, design: MasonryDesign, with_bars: bool = True) -> None:
    """Add a frame at depth `y`, one sheet of glass with a random tilt, and glazing bars in front of it."""
    rng, frame, (columns, rows) = site.rng, design.glazing.frame, design.pane_grid
    add_wall_quad(site, x, z, y, frame)
    left, right, bottom, top = x[0] + 0.07, x[1] - 0.07, z[0] + 0.07, z[1] - 0.07
    near, yaw, tilt = y - 0.014, (rng.random() - 0.5) * 0.01, (rng.random() - 0.5) * 0.014
    site.mesh.add_quad(
        (left, near, bottom),
        (right, near + yaw, bottom),
        (right, near + yaw + tilt, top),
        (left, near + tilt, top),
        sample_room_glass(site, design.glazing),
        rng.choice(HOME_CELLS),
    )
    if not with_bars:
        return
    half_bar = 0.014 if columns * rows > 6 else 0.028
    for column in range(1, columns):
        centre = left + (right - left) * column / columns
        add_wall_quad(site, (centre - half_bar, centre + half_bar), z, y - 0.03, frame)
    for row in range(1, rows):
        centre = bottom + (top - bottom) * row / rows
        add_wall_quad(site, x, (centre - half_bar, centre + half_bar), y - 0.032, frame)


def add_dressed_window(site: Site, x: Span, z: Span, design: MasonryDesign) -> None:
    """Add a window in an opening, with its sill, surround and shutters."""
    mesh, trim, (left, right), (bottom, top) = site.mesh, design.trim, x, z
    is_near = bottom < _MAX_ORNAMENT_HEIGHT_M
    add_framed_window(site, x, z, design.glazing.recess, design, is_near)
    outer = (left - 0.13, right + 0.13)
    mesh.add_box(outer, (-0.09, design.glazing.recess), (bottom - 0.08, bottom + 0.005), trim, _LEDGE_FACES)
    if design.surround == "arch":
        _add_arch(site, x, top, design)
    elif design.surround != "none":
        add_wall_quad(site, outer, (top, top + (0.24 if design.surround == "lintel" else 0.14)), -0.02, trim)
    if design.surround in ("architrave", "pediment"):
        for jamb in (outer[0], left), (right, outer[1]):
            add_wall_quad(site, jamb, z, -0.02, trim)
    if not is_near:
        return
    if design.surround == "pediment":
        mesh.add_box((left - 0.22, right + 0.22), (-0.2, 0), (top + 0.2, top + 0.3), trim, FACES_WITHOUT_BACK)
        apex = ((left + right) / 2, -0.1, top + 0.58)
        mesh.add_quad((left - 0.2, -0.1, top + 0.3), (right + 0.2, -0.1, top + 0.3), apex, apex, trim)
    if design.has_shutters:
        for shutter in (left - 0.46, left - 0.04), (right + 0.04, right + 0.46):
            mesh.add_box(shutter, (-0.06, 0), z, design.joinery, VERTICAL_BAR_FACES)
    if bottom > 3 and site.rng.sample_bernoulli(0.5):
        add_wall_quad(
            site, x, (bottom - 0.6, bottom - 0.08), -0.003, design.wall, top_shade=site.rng.uniform(0.5, 0.85)
        )


def _add_arch(site: Site, x: Span, spring: float, design: MasonryDesign) -> None:
    """Add a segmental arch of voussoirs above an opening."""
    centre, radius = (x[0] + x[1]) / 2, (x[1] - x[0]) / 2
    for index, angles in enumerate(pairwise(math.pi * step / 5 for step in range(6))):
        (a, b), (d, c) = (
            [
                (centre - (radius + grow) * math.cos(angle), -0.02, spring + (0.16 + 2 * grow) * math.sin(angle))
                for angle in angles
            ]
            for grow in (0.0, 0.16)
        )
        site.mesh.add_quad(a, b, c, d, design.trim.scale_color(0.75 + 0.2 * (index % 2)))


def _add_balcony(site: Site, x: Span, sill: float, design: MasonryDesign) -> None:
    span, floor = (x[0] - 0.25, x[1] + 0.25), sill - 0.55
    if design.architecture == "post-war":
        site.mesh.add_box(span, (-1.0, 0), (floor - 0.3, floor + 0.75), design.trim, FACES_WITHOUT_BACK)
        return
    site.mesh.add_box(span, (-0.5, 0), (floor - 0.14, floor), design.trim, FACES_WITHOUT_BACK)
    add_railing(site, span, -0.46, (floor, floor + 1.0), BLACK, 0.15)
    for end in span:
        site.mesh.add_box((end - 0.02, end + 0.02), (-0.46, 0), (floor + 0.96, floor + 1.0), BLACK)
