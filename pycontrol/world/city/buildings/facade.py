"""Walls and windows. In a wall's frame x runs left to right as seen from outside, and outside is toward -y."""

from collections.abc import Sequence
from typing import NamedTuple

from pycontrol.world.city.materials.glazing import WINDOW_GRID, get_lit_glass_material
from pycontrol.world.city.materials.patterns import get_atlas_cell_uv
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import ALL_FACES, BOTTOM, METRIC_UV, Y_HIGH, Paint, Span, UvRect

FACES_WITHOUT_BACK = ALL_FACES & ~Y_HIGH
FACES_WITHOUT_BOTTOM = ALL_FACES & ~BOTTOM
_CELLS = [get_atlas_cell_uv(index, WINDOW_GRID, WINDOW_GRID) for index in range(WINDOW_GRID**2)]
HOME_CELLS, _OFFICE_CELLS = _CELLS[: len(_CELLS) // 2], _CELLS[len(_CELLS) // 2 :]


class Glazing(NamedTuple):
    glass: Paint
    frame: Paint
    is_residential: bool
    recess: float = 0.14
    pane_width: float = 0.9
    lit_fraction: float = 0.4  # fraction of rooms that are lit at night
    blinds: float = 0.4  # mean extension of office blinds, from 0 (raised) to 1 (lowered)


def add_wall_quad(
    site: Site, x: Span, z: Span, y: float, paint: Paint, uv: UvRect = METRIC_UV, top_shade: float = 1.0
) -> None:
    (left, right), (bottom, top) = x, z
    site.mesh.add_quad((left, y, bottom), (right, y, bottom), (right, y, top), (left, y, top), paint, uv, top_shade)


def compute_bays(length: float, pitch: float, opening_fraction: float, margin: float = 0.4) -> list[Span]:
    """Evenly spaced openings, each `opening_fraction` of its bay wide."""
    bay_count = max(round((length - 2 * margin) / pitch), 1)
    bay_width = (length - 2 * margin) / bay_count
    return [
        (
            margin + bay_width * (index + 0.5 - opening_fraction / 2),
            margin + bay_width * (index + 0.5 + opening_fraction / 2),
        )
        for index in range(bay_count)
    ]


def sample_room_glass(site: Site, glazing: Glazing) -> Paint:
    """The glass of one room, which is emissive at night with probability `glazing.lit_fraction`."""
    glass = glazing.glass
    if not site.rng.sample_bernoulli(glazing.lit_fraction):
        return glass
    coated = glass.material.name == "coated glass"
    return Paint(get_lit_glass_material(site.textures, coated, glazing.is_residential), glass.color)


def add_window(site: Site, x: Span, z: Span, y: float, glazing: Glazing) -> None:
    """Add a frame and its panes at depth `y`. Each pane is tilted at random, so reflections are discontinuous."""
    rng, (left, right), (bottom, top) = site.rng, x, z
    add_wall_quad(site, x, z, y, glazing.frame)
    pane_count = max(round((right - left) / glazing.pane_width), 1)
    width, glass = (right - left - 0.05) / pane_count, sample_room_glass(site, glazing)
    u0, v0, u1, v1 = rng.choice(HOME_CELLS)
    blinds = glazing.blinds + rng.uniform(-0.25, 0.25)
    bottom, top, y = bottom + 0.05, top - 0.05, y - 0.012
    for pane_index in range(pane_count):
        if glazing.is_residential:
            uv = (u0 + (u1 - u0) * pane_index / pane_count, v0, u0 + (u1 - u0) * (pane_index + 1) / pane_count, v1)
        else:
            blind_fraction = blinds + rng.uniform(-0.1, 0.1) if rng.sample_bernoulli(0.88) else rng.random()
            uv = _OFFICE_CELLS[min(max(int(blind_fraction * len(_OFFICE_CELLS)), 0), len(_OFFICE_CELLS) - 1)]
        start = left + 0.05 + pane_index * width
        end, yaw, tilt = start + width - 0.05, (rng.random() - 0.5) * 0.009, (rng.random() - 0.5) * 0.012
        site.mesh.add_quad(
            (start, y, bottom),
            (end, y + yaw, bottom),
            (end, y + yaw + tilt, top),
            (start, y + tilt, top),
            glass,
            uv,
        )


def add_wall_with_openings(
    site: Site, length: float, z: Span, openings: Sequence[Span], opening_z: Span, wall: Paint, recess: float
) -> None:
    """Add a wall with `openings` cut out of its geometry, and their reveals, `recess` deep."""
    (low, high), add_quad = opening_z, site.mesh.add_quad
    if low > z[0]:
        add_wall_quad(site, (0, length), (z[0], low), 0, wall)
    add_wall_quad(site, (0, length), (high, z[1]), 0, wall)
    pier_start = 0.0
    for left, right in openings:
        add_wall_quad(site, (pier_start, left), opening_z, 0, wall)
        add_quad((left, 0, low), (left, recess, low), (left, recess, high), (left, 0, high), wall)
        add_quad((right, recess, low), (right, 0, low), (right, 0, high), (right, recess, high), wall)
        pier_start = right
    add_wall_quad(site, (pier_start, length), opening_z, 0, wall)
    if openings:
        left, right = openings[0][0], openings[-1][1]
        add_quad((left, 0, high), (left, recess, high), (right, recess, high), (right, 0, high), wall)


def add_glazed_storey(
    site: Site, length: float, z: Span, openings: Sequence[Span], opening_z: Span, wall: Paint, glazing: Glazing
) -> None:
    add_wall_with_openings(site, length, z, openings, opening_z, wall, glazing.recess)
    sill = opening_z[0]
    for left, right in openings:
        add_window(site, (left, right), opening_z, glazing.recess, glazing)
        site.mesh.add_box(
            (left - 0.03, right + 0.03),
            (-0.04, glazing.recess),
            (sill - 0.04, sill + 0.005),
            glazing.frame,
            FACES_WITHOUT_BACK & ~3,
        )
        if site.rng.sample_bernoulli(0.4) and sill - z[0] > 0.5:
            # A rain streak below one end of the sill.
            x, streak_length = site.rng.choice((left, right)), site.rng.uniform(0.5, 1) * (sill - z[0])
            add_wall_quad(
                site,
                (x - 0.06, x + 0.06),
                (sill - streak_length, sill - 0.04),
                -0.003,
                wall,
                top_shade=site.rng.uniform(0.6, 0.85),
            )
