"""Department stores, office blocks and supermarkets: large blank or glazed walls, with fins, bands and canopies."""

from collections.abc import Sequence
from itertools import pairwise

from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.attachments import add_facade_attachments
from pycontrol.world.city.buildings.cladding import sample_cladding, sample_gloss_paint, sample_opaque_glass
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    FACES_WITHOUT_BOTTOM,
    add_wall_quad,
    add_window,
    compute_bays,
)
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.ground_floors import add_display_window, add_glass_wall, add_mixed_ground_floor
from pycontrol.world.city.buildings.grounds import add_footway
from pycontrol.world.city.buildings.roofs import add_flat_roof
from pycontrol.world.city.buildings.shops import add_shop_row
from pycontrol.world.city.buildings.signage import add_fascia_sign
from pycontrol.world.city.buildings.street_blocks import get_wall_span
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint


def build_modern_block(site: Site, lot: Lot, storeys: int) -> None:
    """A flat-roofed building that fills its frontage. Each wall has one or more independent sections."""
    rng, (left, right), wall = site.rng, get_wall_span(lot), sample_cladding(site)
    base = wall if rng.sample_bernoulli(0.45) else sample_cladding(site)
    first_floor, storey_height = rng.uniform(3.9, 4.8), rng.uniform(2.9, 3.7)
    levels, size = [first_floor + storey_height * index for index in range(storeys)], (right - left, lot.depth - 1.4)
    add_footway(site, (-0.05, lot.width + 0.05), (-0.12, lot.depth))
    with push_placement(site, left, 0.55):
        site.record_building(*size, levels[-1] + 1)
        for wall_index, length in iterate_wall_frames(site, *size):
            if not lot.open_sides[wall_index]:
                add_wall_quad(site, (0, length), (0, levels[-1]), 0, wall)
                continue
            if wall_index == 0 and not lot.distant and not any(lot.open_sides[1:]) and rng.sample_bernoulli(0.25):
                add_shop_row(site, length, first_floor, base)
            else:
                add_mixed_ground_floor(site, length, first_floor, base)
            for start, end in compute_bays(length, rng.uniform(8, 25), 1.0, 0.0):
                with push_placement(site, start):
                    _add_upper_section(site, end - start, levels, rng.choice((wall, wall, wall, base)))
            if wall_index == 0 and not lot.distant:
                add_facade_attachments(site, length, [0, *levels], True)
        add_flat_roof(site, *size, levels[-1], wall, with_equipment=False)


def _add_upper_section(site: Site, length: float, levels: Sequence[float], wall: Paint) -> None:
    rng, mesh, z = site.rng, site.mesh, (levels[0], levels[-1])
    kind = rng.sample_weighted([("blank", 2), ("curtain", 2), ("ribbon", 2), ("slots", 2.5), ("irregular", 2)])
    trim = rng.choice((wall, sample_gloss_paint(site), sample_cladding(site, "render"), finishes.sample_trim(site)))
    glazing = finishes.sample_glazing(site, False, rng.sample_bernoulli(0.4))._replace(pane_width=rng.uniform(1.2, 2.4))
    add_wall_quad(site, (0, length), z, 0, wall)
    bays = compute_bays(length, rng.uniform(1.6, 3.8), rng.uniform(0.2, 0.45 if kind == "slots" else 0.85), 0.2)
    if kind == "curtain":
        add_glass_wall(site, (0.2, length - 0.2), z, -0.05, trim, sample_opaque_glass(site))
    elif kind != "blank":
        sill, head = rng.uniform(0.2, 1.3), rng.uniform(0.25, 0.8)
        band_depth = rng.choice((0, rng.uniform(0.1, 0.6)))
        for floor, ceiling in pairwise(levels):
            for x in [(0.3, length - 0.3)] if kind == "ribbon" else bays:
                if kind != "irregular" or rng.sample_bernoulli(0.65):
                    add_window(site, x, (floor + sill, ceiling - head), -0.03, glazing)
                elif rng.sample_bernoulli(0.5):
                    add_wall_quad(site, x, (floor, ceiling), -0.02, trim)
            if band_depth:
                mesh.add_box((0, length), (-band_depth, 0), (floor, floor + 0.8 * sill), trim, FACES_WITHOUT_BACK)
    if rng.sample_bernoulli(0.5):
        width, depth = rng.uniform(0.08, 0.45), rng.uniform(0.15, 0.55)
        foot = rng.choice((0, z[0]))
        for start, _ in compute_bays(length, (length - 0.4) / len(bays) / rng.choice((1, 1, 2)), 1.0, 0.2):
            mesh.add_box((start - width / 2, start + width / 2), (-depth, 0), (foot, z[1]), trim, FACES_WITHOUT_BACK)


def build_supermarket(site: Site, lot: Lot) -> None:
    """A shed with a glazed front, behind a canopy on columns."""
    rng, mesh, paint = site.rng, site.mesh, sample_gloss_paint(site)
    wall = sample_cladding(site, rng.choice(("panel", "panel", "ribbed", "render", "brick")))
    setback, head, (left, right) = rng.uniform(2.2, 5), rng.uniform(3.2, 5), get_wall_span(lot, 0.8)
    size, height = (right - left, lot.depth - setback - 0.85), head + rng.uniform(1.5, 4)
    add_footway(site, (0, lot.width), (-0.12, lot.depth))
    with push_placement(site, left, setback):
        site.record_building(*size, height)
        for wall_index, length in iterate_wall_frames(site, *size):
            add_wall_quad(site, (0, length), (head, height), 0, wall)
            if wall_index == 0:
                add_display_window(site, (0, length), (0, head), 0, paint)
            elif lot.open_sides[wall_index]:
                add_mixed_ground_floor(site, length, head, wall)
            else:
                add_wall_quad(site, (0, length), (0, head), 0, wall)
        front, fascia_z = -rng.uniform(1.2, setback - 0.4), (head, head + rng.uniform(0.5, 1.4))
        mesh.add_box((0, size[0]), (front, 0), fascia_z, rng.choice((wall, wall, paint)), FACES_WITHOUT_BACK)
        add_fascia_sign(site, (1, 7), fascia_z, "store", front)
        width = rng.uniform(0.25, 0.5)
        for start, _ in compute_bays(size[0], rng.uniform(3.5, 7), 0.5, 0.0):
            column = (start, start + width), (front + 0.1, front + 0.1 + width), (0, head)
            mesh.add_box(*column, wall, FACES_WITHOUT_BOTTOM)
        add_flat_roof(site, *size, height, wall, with_equipment=False)
