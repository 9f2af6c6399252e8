"""Detached and semi-detached houses of Europe and the USA, behind front gardens."""

from dataclasses import replace

from pycontrol.world.city.buildings.boundaries import enclose_lot, sample_boundary
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, FACES_WITHOUT_BOTTOM, add_wall_quad, compute_bays
from pycontrol.world.city.buildings.fittings import add_railing
from pycontrol.world.city.buildings.frames import Lot, push_placement
from pycontrol.world.city.buildings.grounds import (
    add_bin,
    add_drive,
    add_footway,
    add_lawn,
    add_lot_tree,
    plant_front_garden,
)
from pycontrol.world.city.buildings.masonry import add_masonry_walls, compute_levels
from pycontrol.world.city.buildings.masonry_design import MasonryDesign, sample_house_design
from pycontrol.world.city.buildings.masonry_roofs import add_chimney
from pycontrol.world.city.buildings.roofs import add_pitched_roof
from pycontrol.world.city.buildings.street_blocks import add_bay_window
from pycontrol.world.city.lamps import LENS_PAINTS, WARM, add_spot_light
from pycontrol.world.city.materials import walls
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint, Span

_DRIVE_WIDTH_M, _PORCH_DEPTH_M, _MIN_HOUSE_DEPTH_M = 3.0, 1.9, 6.0


def build_suburban_house(site: Site, lot: Lot) -> None:
    rng, design, is_american = site.rng, sample_house_design(site), site.region == "usa"
    max_setback = max(min(lot.depth - _MIN_HOUSE_DEPTH_M - 1, 10 if is_american else 7.5), 2.5)
    setback, drive_width = max_setback * rng.uniform(0.7, 1), _DRIVE_WIDTH_M * (lot.width > 11.5)
    width, depth = lot.width - 2.4 - drive_width, min(lot.depth - setback - 1, rng.uniform(7.5, 9.5))
    on_left = rng.sample_bernoulli(0.5)
    left = 1.2 + drive_width * on_left
    add_lawn(site, (0, lot.width), (0, lot.depth))
    with push_placement(site, left, setback):
        site.record_building(width, depth, add_suburban_structure(site, lot, (width, depth), design, setback > 4))
    path = (left + width / 2 - 0.55, left + width / 2 + 0.55)
    gaps = [path]
    add_footway(site, path, (0, setback))
    if drive_width:
        drive_left = 0.9 if on_left else lot.width - 0.9 - drive_width
        gaps.append(drive := (drive_left, drive_left + drive_width))
        has_garage = not lot.distant and setback > 4 and rng.sample_bernoulli(0.5)
        length = setback + (1.8 if has_garage else 4)
        add_drive(site, drive, length, not lot.distant and rng.sample_bernoulli(0.6))
        if has_garage:
            with push_placement(site, drive_left, length):
                _add_garage(site, min(lot.depth - length - 0.6, 5.5), design)
    enclose_lot(site, lot, sample_boundary(site, "lawn" if is_american else "garden"), gaps, setback)
    for x in (left - 0.2, path[0]), (path[1], left + width + 0.2):
        plant_front_garden(site, lot, x, setback)
    if lot.depth - setback - depth > 3.5 and rng.sample_bernoulli(0.3 + 0.6 * site.greenery):
        add_lot_tree(site, lot, lot.width * rng.uniform(0.3, 0.7), lot.depth - 2.1, 5.0, distant=True)
    if not lot.distant and rng.sample_bernoulli(0.25):
        add_bin(site, path[1] + 0.1, 0.55)


def add_suburban_structure(site: Site, lot: Lot, size: Span, design: MasonryDesign, has_front_space: bool) -> float:
    """Returns the height of the eaves. With `has_front_space`, a porch or bays project toward -y."""
    rng, (width, depth), is_american = site.rng, size, site.region == "usa"
    levels = compute_levels(design, 1 if rng.sample_bernoulli(0.45 if is_american else 0.12) else 2, "door")
    # From the street, the side walls of a detached house are as visible as its front.
    lot = replace(lot, open_sides=(True, True, False, True), occluded_height_m=(0, 0, 0, 0))
    design = design._replace(cornice_depth=0.1)
    add_masonry_walls(site, lot, size, levels, design, "door")
    slope = rng.uniform(0.4, 0.8) if is_american else rng.uniform(0.65, 1.05)
    hipped = rng.sample_bernoulli(0.35)
    ridge_along_y = depth > width if hipped else width < 10 and rng.sample_bernoulli(0.5)
    ridge = add_pitched_roof(site, width, depth, levels[-1], design.wall, design.roofing, hipped, slope, ridge_along_y)
    if rng.sample_bernoulli(0.5 if is_american else 0.9):
        add_chimney(
            site, width * rng.uniform(0.2, 0.7), 0.4 * depth, (levels[-1], ridge + 0.7), design, not lot.distant
        )
    if lot.distant or not has_front_space:
        return levels[-1]
    if is_american and rng.sample_bernoulli(0.75):
        _add_porch(site, width, levels[1] - 0.3, design)
    elif not is_american and width > 7 and rng.sample_bernoulli(0.6):
        # A wide house is a semi-detached pair, with a bay at each end.
        for left in (0.3, width - 3.1)[: 1 + (width > 10)]:
            add_bay_window(site, (left, left + 2.8), levels[1], design)
    return levels[-1]


def _add_porch(site: Site, width: float, height: float, design: MasonryDesign) -> None:
    mesh, front, trim = site.mesh, -_PORCH_DEPTH_M, design.trim
    mesh.add_box((0, width), (front, 0), (0, 0.3), trim.scale_color(0.45), FACES_WITHOUT_BOTTOM)
    mesh.add_box((-0.1, width + 0.1), (front - 0.1, 0), (height - 0.22, height), trim, FACES_WITHOUT_BACK)
    edge, top = front - 0.3, height + 0.7
    mesh.add_quad((-0.25, edge, height), (width + 0.25, edge, height), (width, 0, top), (0, 0, top), design.roofing)
    bays = compute_bays(width, 2.4, 1.0, 0.1)
    for x in [bays[0][0], *(end for _, end in bays)]:
        mesh.add_box((x - 0.08, x + 0.08), (front, front + 0.16), (0.3, height - 0.22), trim, 15)
    for span in (0.1, width / 2 - 0.6), (width / 2 + 0.6, width - 0.1):
        add_railing(site, span, front + 0.08, (0.3, 1.15), trim, 0.16)
    mesh.add_box((width / 2 - 0.1, width / 2 + 0.1), (-0.9, -0.7), (height - 0.32, height - 0.22), LENS_PAINTS[WARM])
    add_spot_light(mesh, (width / 2, -0.8, height - 0.4), (0, -0.3, -1), 12, WARM)


def _add_garage(site: Site, depth: float, design: MasonryDesign) -> None:
    site.mesh.add_box((0, _DRIVE_WIDTH_M), (0, depth), (0, 2.5), design.wall, 15)
    site.mesh.add_box((-0.1, _DRIVE_WIDTH_M + 0.1), (-0.2, depth), (2.5, 2.68), design.trim)
    door = Paint(walls.get_siding_material(False, site.textures), site.rng.choice((design.trim, design.joinery)).color)
    add_wall_quad(site, (0.3, _DRIVE_WIDTH_M - 0.3), (0, 2.15), -0.02, door)
