"""Office buildings and narrow multi-tenant commercial buildings."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.displays import add_vending_machines
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    Glazing,
    add_glazed_storey,
    add_wall_quad,
    add_window,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import (
    VERTICAL_BAR_FACES,
    add_air_conditioner,
    add_exterior_stairs,
    add_railing,
)
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_footway
from pycontrol.world.city.buildings.roofs import add_flat_roof
from pycontrol.world.city.buildings.shops import SHOP_DEPTH_M, add_shop_row
from pycontrol.world.city.buildings.side_walls import add_side_wall
from pycontrol.world.city.buildings.signage import SHOP_TRADE_WEIGHTS, add_billboard, add_blade_signs, add_fascia_sign
from pycontrol.world.city.materials import signs
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint, Span

_SETBACK_M, _SIDE_GAP_M = 0.55, 0.35


class FacadeDesign(NamedTuple):
    kind: str
    wall: Paint
    trim: Paint
    glazing: Glazing
    pitch: float
    window_fraction: float  # window width as a fraction of the bay
    sill: float
    has_ledges: bool


def build_commercial_building(site: Site, lot: Lot, storeys: int) -> None:
    rng = site.rng
    left, right = (_SETBACK_M if lot.open_sides[wall_index] else _SIDE_GAP_M for wall_index in (3, 1))
    width, depth = lot.width - left - right, lot.depth - _SETBACK_M - _SIDE_GAP_M
    ground_floor, storey = rng.uniform(3.9, 4.4), rng.uniform(3.0, 3.5 if width < 15 else 3.9)
    levels = [ground_floor + storey * floor for floor in range(storeys)]
    design = choose_design(site, storeys)
    base = finishes.sample_plinth_cladding(site) if rng.sample_bernoulli(0.6) else design.wall
    side_wall = design.wall if rng.sample_bernoulli(0.6) else design.trim
    # Japanese slant-plane regulations limit the height of a street facade, so top floors are set back.
    has_top_setback = storeys > 3 and depth > 10 and rng.sample_bernoulli(0.3)
    lower_levels = levels[:-1] if has_top_setback else levels
    add_footway(site, (-0.05, lot.width + 0.05), (-0.12, lot.depth))
    with push_placement(site, left, _SETBACK_M):
        site.record_building(width, depth, levels[-1] + 1)
        for wall_index, length in iterate_wall_frames(site, width, depth):
            faces_street = lot.open_sides[wall_index] and wall_index != 2
            if not faces_street and storeys < 12:
                add_side_wall(
                    site,
                    length,
                    [0, *lower_levels],
                    side_wall,
                    design.glazing,
                    not lot.distant and wall_index != 2 and site.region == "japan",
                    lot.occluded_height_m[wall_index],
                )
                if wall_index != 2 and storeys > 4 and not lot.distant and rng.sample_bernoulli(0.3):
                    size = rng.uniform(2.6, 4.2)
                    add_billboard(
                        site, 0.4 if wall_index == 1 else length - size - 0.4, lower_levels[-1] - size - 0.3, size, -0.2
                    )
                continue
            add_ground_floor(site, length, ground_floor, base, design, wall_index, lot.distant or not faces_street)
            add_upper_floors(site, length, lower_levels, design, lot.distant or not faces_street)
            if width < 17 and faces_street and not lot.distant and len(lower_levels) > 1:
                add_advertising(site, length, lower_levels)
        if has_top_setback:
            add_flat_roof(site, width, depth, lower_levels[-1], design.wall, with_equipment=False)
            with push_placement(site, 0.3, 2.6):
                for _, length in iterate_wall_frames(site, width - 0.6, depth - 2.9):
                    add_side_wall(site, length, levels[-2:], design.wall, design.glazing, with_fittings=False)
                add_flat_roof(site, width - 0.6, depth - 2.9, levels[-1], design.wall)
        else:
            add_flat_roof(
                site,
                width,
                depth,
                levels[-1],
                design.wall,
                with_billboard=site.region == "japan" and rng.sample_bernoulli(0.25) and 3 < storeys < 12,
            )


def choose_design(site: Site, storeys: int) -> FacadeDesign:
    rng = site.rng
    kind = rng.sample_weighted([("punched", 4), ("ribbon", 3.5), ("grid", 2), ("curtain", 2.2 if storeys > 4 else 0)])
    return FacadeDesign(
        kind,
        finishes.sample_city_cladding(site),
        finishes.sample_trim(site),
        finishes.sample_glazing(
            site, is_residential=storeys < 4, coated=kind == "curtain" or (storeys > 3 and rng.sample_bernoulli(0.2))
        ),
        rng.uniform(2.2, 3.6),
        0.86 if kind == "grid" else rng.uniform(0.58, 0.8),
        rng.uniform(0.65, 0.95),
        kind == "grid" or rng.sample_bernoulli(0.45),
    )


def add_ground_floor(
    site: Site, length: float, height: float, base: Paint, design: FacadeDesign, wall_index: int, low_detail: bool
) -> None:
    if low_detail:
        add_glazed_storey(site, length, (0, height), compute_bays(length, 4.5, 0.8), (0.3, 2.8), base, design.glazing)
        if wall_index == 0:
            add_fascia_sign(site, (0.5, length - 0.5), (2.9, 3.8), site.rng.sample_weighted(SHOP_TRADE_WEIGHTS))
    elif wall_index == 0:
        add_shop_row(site, length, height, base)
    else:
        # The front shops occupy the first ROOM_M of each side wall.
        corner = min(SHOP_DEPTH_M + 0.1, length)
        x, shops_x = (0.0, corner) if wall_index == 1 else (length - corner, 0.0)
        add_wall_quad(site, (x, x + corner), (0, height), 0, base)
        if site.rng.sample_bernoulli(0.5):
            add_vending_machines(site, x + 0.7, -0.55)
        else:
            add_billboard(site, x + 0.9, 0.8, 1.7)
        with push_placement(site, shops_x):
            add_shop_row(site, length - corner, height, base)
    site.mesh.add_box((0, length), (-0.1, 0), (height - 0.05, height + 0.12), design.trim, FACES_WITHOUT_BACK)


def add_upper_floors(site: Site, length: float, levels: Sequence[float], design: FacadeDesign, flush: bool) -> None:
    if design.kind == "curtain" or flush:
        _add_curtain_wall(site, length, levels, design, flush)
        return
    glazed_length = length
    if site.region == "japan" and 8 < length < 17 and len(levels) > 3 and site.rng.sample_bernoulli(0.25):
        glazed_length = length - 3.8
        add_wall_quad(site, (glazed_length, length), (levels[0], levels[-1]), 0, design.wall)
        add_exterior_stairs(site, (glazed_length + 0.2, length - 0.5), levels, design.trim)
    openings = (
        [(0.5, glazed_length - 0.5)]
        if design.kind == "ribbon"
        else compute_bays(glazed_length, design.pitch, design.window_fraction)
    )
    _add_masonry_wall(site, glazed_length, levels, openings, design)


def _add_masonry_wall(
    site: Site, length: float, levels: Sequence[float], openings: list[Span], design: FacadeDesign
) -> None:
    rng, mesh, wall = site.rng, site.mesh, design.wall
    band, ledge_depth = (
        design.trim if design.kind == "grid" or rng.sample_bernoulli(0.5) else wall,
        rng.choice((0.1, 0.16, 0.26)),
    )
    has_air_conditioners, has_railings = (
        site.region == "japan" and length < 12 and rng.sample_bernoulli(0.35),
        length < 10 and rng.sample_bernoulli(0.25),
    )
    for floor, ceiling in pairwise(levels):
        sill = floor + design.sill
        add_glazed_storey(site, length, (floor, ceiling), openings, (sill, ceiling - 0.6), wall, design.glazing)
        if design.has_ledges:
            mesh.add_box((0, length), (-ledge_depth, 0), (ceiling - 0.42, ceiling - 0.1), band, FACES_WITHOUT_BACK)
        for left, right in openings if floor < 16 else ():
            if has_air_conditioners and rng.sample_bernoulli(0.4):
                add_air_conditioner(site, rng.uniform(left, right - 0.8), -0.06, sill - 0.64)
            if has_railings:
                add_railing(site, (left, right), -0.1, (sill, sill + 0.55), design.glazing.frame, 0.16)
            elif length < 15 and not design.glazing.is_residential and rng.sample_bernoulli(0.16):
                # A tenant's sign on the window.
                x, lettering = (
                    (left + 0.06, min(right - 0.06, left + 3.2)),
                    signs.sample_fascia_sign(rng, "office", site.textures),
                )
                add_wall_quad(
                    site, x, (sill + 0.3, sill + 0.3 + (x[1] - x[0]) / 3.4), design.glazing.recess - 0.04, *lettering
                )
    if design.kind == "grid":
        starts, ends = [0.01] + [right for _, right in openings], [left for left, _ in openings] + [length - 0.01]
        for start, end in zip(starts, ends, strict=True):
            mesh.add_box(
                (start + 0.02, end - 0.02), (-0.3, 0), (levels[0] + 0.12, levels[-1]), band, FACES_WITHOUT_BACK
            )


def _add_curtain_wall(site: Site, length: float, levels: Sequence[float], design: FacadeDesign, flush: bool) -> None:
    add_wall_quad(site, (0, length), (levels[0], levels[-1]), 0, design.wall)
    x, all_glass = (0.3, length - 0.3), design.kind == "curtain"
    glazing = design.glazing._replace(pane_width=2.4) if flush else design.glazing
    for floor, ceiling in pairwise(levels):
        add_window(site, x, (floor + 1.0, ceiling - (0 if all_glass else 0.7)), -0.03, glazing)
        if all_glass:
            add_window(
                site,
                x,
                (floor, floor + 1.0),
                -0.03,
                glazing._replace(glass=glazing.glass.scale_color(0.6), lit_fraction=0),
            )
    if all_glass and not flush:
        for start, _ in compute_bays(length - 0.65, glazing.pane_width, 1.0, 0.0)[:: site.rng.randint(1, 2)]:
            site.mesh.add_box(
                (0.3 + start, 0.35 + start), (-0.16, -0.03), (levels[0], levels[-1]), glazing.frame, VERTICAL_BAR_FACES
            )


def add_advertising(site: Site, length: float, levels: Sequence[float]) -> None:
    """Add the signs of upper-floor tenants, which only Japanese buildings have."""
    rng = site.rng
    if site.region != "japan":
        return
    if rng.sample_bernoulli(0.8 if site.style == "downtown" else 0.4):
        z = (levels[0] + 0.5, min(levels[-1], rng.uniform(8, 24)))
        add_blade_signs(site, rng.choice((0.2, length - 0.2)), z, rng.uniform(0.6, 0.95))
    for floor in levels[1:4]:
        if rng.sample_bernoulli(0.3):
            add_fascia_sign(
                site,
                (0.5, min(length - 0.5, 8)),
                (floor - 0.4, floor + 0.6),
                rng.sample_weighted(SHOP_TRADE_WEIGHTS),
                -0.31,
                0.08,
            )
    if rng.sample_bernoulli(0.12) and len(levels) > 3 and length > 5:
        add_billboard(site, rng.uniform(0.6, length - 4), levels[1] + 0.7, rng.uniform(2.4, 3.3), -0.4)
