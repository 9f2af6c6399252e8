"""Churches with a tower, in a churchyard."""

from dataclasses import replace

from pycontrol.world.city.buildings.boundaries import enclose_lot, sample_boundary
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, FACES_WITHOUT_BOTTOM, add_wall_quad, compute_bays
from pycontrol.world.city.buildings.frames import Lot, iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.grounds import add_footway, add_lawn, add_lot_tree
from pycontrol.world.city.buildings.masonry_design import MasonryDesign, sample_design
from pycontrol.world.city.buildings.roofs import add_pitched_roof
from pycontrol.world.city.materials.plain import MATT
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint, Span

_LEADED_GLASS = Paint(replace(MATT, name="leaded glass", roughness=0.3), (0.02, 0.024, 0.03))


def build_church(site: Site, lot: Lot) -> None:
    rng = site.rng
    design = sample_design(site, "stone" if site.region == "europe" else rng.choice(("timber", "brick")))
    design = design._replace(wall=design.wall.scale_color(rng.uniform(0.6, 1.0)))
    tower_width, setback, height = rng.uniform(4.5, 6), rng.uniform(2.5, 4.5), rng.uniform(6.5, 10)
    width, depth = lot.width - tower_width - 6, min(lot.depth - setback - 1.5, 11)
    add_lawn(site, (0, lot.width), (0, lot.depth))
    path = (1 + tower_width / 2, 3 + tower_width / 2)
    add_footway(site, path, (0, setback))
    enclose_lot(site, lot, sample_boundary(site, "public"), [path])
    with push_placement(site, 2, setback):
        tower_height = height + rng.uniform(9, 18)
        add_church_tower(site, tower_width, tower_height, design)
        site.record_building(tower_width, tower_width, tower_height)
        _add_lancet(site, (tower_width / 2 - 0.9, tower_width / 2 + 0.9), (0, 2.6), design.joinery, design.trim)
    with push_placement(site, 2 + tower_width, setback + 0.3):
        for _, length in iterate_wall_frames(site, width, depth):
            add_church_wall(site, length, height, design)
        add_pitched_roof(site, width, depth, height, design.wall, design.roofing, False, rng.uniform(0.8, 1.2), False)
        site.record_building(width, depth, height)
    add_lot_tree(site, lot, lot.width - 2, 3.0, 3.0)


def add_church_wall(site: Site, length: float, height: float, design: MasonryDesign) -> None:
    add_wall_quad(site, (0, length), (0, height), 0, design.wall.scale_color(0.7), top_shade=1.4)
    rng = site.rng
    half_width, sill, pinnacle_height = rng.uniform(0.35, 0.85), rng.uniform(0.12, 0.35), rng.uniform(1.5, 4)
    has_pinnacles = rng.sample_bernoulli(0.65)
    for z in sill * height - 0.5, height - 0.25:
        site.mesh.add_box((0, length), (-0.13, 0), (z, z + 0.25), design.trim, FACES_WITHOUT_BACK)
    for start, end in compute_bays(length, rng.uniform(2.7, 4.2), 1.0, 0.3) if length > 3 else ():
        x = ((start + end) / 2 - half_width, (start + end) / 2 + half_width)
        _add_lancet(site, x, (sill * height, 0.7 * height), _LEADED_GLASS, design.trim)
        _add_buttress(site, start - 0.3, 0.85 * height, design.wall)
        if has_pinnacles:
            _add_pinnacle(site, start, (0.85 * height, height + pinnacle_height), design.trim)


def _add_pinnacle(site: Site, x: float, z: Span, paint: Paint) -> None:
    path = [(x, -0.15, height) for height in (z[0], z[1] - 1.4, z[1] - 1.3, z[1])]
    site.mesh.add_tube(path, (0.27, 0.25, 0.36, 0.09), paint, 4)


def add_church_tower(site: Site, width: float, height: float, design: MasonryDesign) -> None:
    """Add a square tower with a spire or battlements."""
    mesh, spire_height = site.mesh, site.rng.choice((0, 1, 1)) * width * site.rng.uniform(1.5, 3.5)
    for _, length in iterate_wall_frames(site, width, width):
        add_wall_quad(site, (0, length), (0, height), 0, design.wall.scale_color(0.75), top_shade=1.3)
        for fraction in (0.35, 0.68, 0.98):
            mesh.add_box((0, length), (-0.14, 0), (fraction * height, fraction * height + 0.3), design.trim)
        for z in (0.45 * height, 0.55 * height), (0.74 * height, 0.87 * height):
            _add_lancet(site, (length / 2 - 0.65, length / 2 + 0.65), z, _LEADED_GLASS, design.trim)
        for x in (0, length - 0.6):
            _add_buttress(site, x, 0.68 * height, design.wall)
        _add_pinnacle(site, 0.1, (0.68 * height, height + 3), design.trim)
        apex = (length / 2, length / 2, height + spire_height)
        mesh.add_quad((0, 0, height), (length, 0, height), apex, apex, design.roofing)
        for merlon in () if spire_height else compute_bays(length, 1.1, 0.6, 0.0):
            mesh.add_box(merlon, (0, 0.35), (height, height + 0.9), design.wall, FACES_WITHOUT_BOTTOM)


def _add_buttress(site: Site, x: float, height: float, wall: Paint) -> None:
    for projection, z in (0.8, (0, 0.55 * height)), (0.45, (0.55 * height, height)):
        site.mesh.add_box((x, x + 0.6), (-projection, 0), z, wall.scale_color(0.85), FACES_WITHOUT_BACK)


def _add_lancet(site: Site, x: Span, z: Span, infill: Paint, trim: Paint) -> None:
    """Add an opening whose pointed arch springs from `z[1]`. Above ground level it has a mullion."""
    middle = (x[0] + x[1]) / 2
    for border, y, paint in (0.2, -0.02, trim), (0.0, -0.03, infill):
        half_width = x[1] - middle + border
        add_wall_quad(site, (middle - half_width, middle + half_width), (max(z[0] - border, 0), z[1]), y, paint)
        for side in (-half_width, half_width):
            haunch, apex = (middle + 0.7 * side, y, z[1] + 0.9 * half_width), (middle, y, z[1] + 1.6 * half_width)
            site.mesh.add_quad((middle, y, z[1]), (middle + side, y, z[1]), haunch, apex, paint)
    if z[0] > 0:
        site.mesh.add_box((middle - 0.06, middle + 0.06), (-0.1, 0), (z[0], z[1] + 0.9), trim, 7)
