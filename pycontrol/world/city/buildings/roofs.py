"""Flat roofs with their rooftop equipment, and pitched roofs."""

import math

from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad
from pycontrol.world.city.buildings.fittings import add_railing
from pycontrol.world.city.buildings.frames import iterate_wall_frames, push_placement
from pycontrol.world.city.buildings.side_walls import add_rain_streaks
from pycontrol.world.city.materials import ground, signs, walls
from pycontrol.world.city.materials.plain import GALVANISED, GREY_ENAMEL, IVORY, MATT, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import ALL_FACES, TOP, X_HIGH, Paint

_ROOF_COLORS = parse_linear_colors("55575c 3c3e42 47494c 5a4436 39465a 7a4634 6a6c6e 3e4a42")


def add_flat_roof(
    site: Site,
    width: float,
    depth: float,
    z: float,
    wall: Paint,
    with_billboard: bool = False,
    with_equipment: bool = True,
) -> None:
    rng, mesh, parapet = site.rng, site.mesh, site.rng.uniform(0.5, 1.1)
    has_railing = rng.sample_bernoulli(0.3)
    mesh.add_box(
        (0, width), (0, depth), (z, z + 0.05), Paint(ground.get_slab_material(seed=site.seed), (0.4, 0.41, 0.4)), TOP
    )
    for _, length in iterate_wall_frames(site, width, depth):
        add_wall_quad(site, (0, length), (z, z + parapet), 0, wall)
        if z < 25:
            add_rain_streaks(site, length, (z, z + parapet), wall)
        if has_railing:
            add_railing(site, (0.2, length - 0.2), 0.1, (z + parapet, z + parapet + 0.9), GALVANISED, 0.7)
        mesh.add_box(
            (-0.05, length - 0.25), (-0.05, 0.25), (z + parapet, z + parapet + 0.08), GREY_ENAMEL, ALL_FACES & ~X_HIGH
        )
    if min(width, depth) < 6.5 or not with_equipment:
        return
    x, y = rng.uniform(0.3, width - 4), rng.uniform(2, depth - 4.2)
    top = z + rng.uniform(2.6, 4.2)
    mesh.add_box((x, x + 3.6), (y, y + 4), (z, top), wall, FACES_WITHOUT_BOTTOM)
    if rng.sample_bernoulli(0.5):
        mesh.add_box(
            (x + 0.7, x + 2.7),
            (y + 1, y + 3),
            (top + 0.3, top + 2),
            Paint(walls.get_panel_material(True, site.textures), (0.62, 0.57, 0.42)),
        )
    if rng.sample_bernoulli(0.5):
        mesh.add_tube([(x + 0.3, y + 0.3, top), (x + 0.3, y + 0.3, top + rng.uniform(2, 5))], 0.025, GALVANISED, 4)
    for _ in range(rng.randint(1, 5)):
        x, y = rng.uniform(0.5, width - 2), rng.uniform(0.6, depth - 1.6)
        mesh.add_box((x, x + 1.3), (y, y + 0.8), (z, z + rng.uniform(1.2, 2.0)), IVORY, FACES_WITHOUT_BOTTOM)
    if with_billboard:
        side = min(width, depth, 8) - 1.5
        with push_placement(site, 0.7, 0.7, z):
            for _, length in iterate_wall_frames(site, side, side):
                add_wall_quad(
                    site, (0, length), (2.2, 2.2 + 0.8 * side), 0, *signs.sample_poster(rng, "advert", site.textures)
                )
                for x in (0.1, length / 2):
                    mesh.add_box((x, x + 0.14), (0.05, 0.19), (0, 2.2), GALVANISED, 15)


def sample_roofing(site: Site) -> Paint:
    return Paint(
        walls.get_roof_tile_material(site.textures)
        if site.rng.sample_bernoulli(0.55)
        else walls.get_roof_slate_material(site.textures),
        site.rng.jitter_color(site.rng.choice(_ROOF_COLORS)),
    )


def add_pitched_roof(
    site: Site,
    width: float,
    depth: float,
    z: float,
    wall: Paint,
    roofing_paint: Paint,
    hipped: bool,
    slope: float,
    ridge_along_y: bool,
) -> float:
    """Returns the height of the ridge, which runs along x unless `ridge_along_y`."""
    if ridge_along_y:
        with push_placement(site, width, 0, 0, math.pi / 2):
            return add_pitched_roof(site, depth, width, z, wall, roofing_paint, hipped, slope, False)
    mesh, eave = site.mesh, site.rng.uniform(0.4, 0.7)
    left, right, front, back, middle = -eave, width + eave, -eave, depth + eave, depth / 2
    low, ridge = z - eave * slope + 0.16, z + middle * slope + 0.16
    inset = min(middle + eave, width / 2 + eave - 0.05) if hipped else 0.0
    ridge_start, ridge_end = (left + inset, middle, ridge), (right - inset, middle, ridge)
    slopes = [
        ((left, front, low), (right, front, low), ridge_end, ridge_start),
        ((right, back, low), (left, back, low), ridge_start, ridge_end),
    ]
    if hipped:
        slopes += [
            ((right, front, low), (right, back, low), ridge_end, ridge_end),
            ((left, back, low), (left, front, low), ridge_start, ridge_start),
        ]
    fascia_paint, soffit = Paint(MATT, roofing_paint.color).scale_color(0.7), Paint(MATT, (0.5, 0.48, 0.44))
    for corners in slopes:
        a, b, c, d = corners
        a2, b2, c2, d2 = ((x, y, height - 0.15) for x, y, height in corners)
        mesh.add_quad(a, b, c, d, roofing_paint)
        mesh.add_quad(a2, b2, c2, d2, soffit)
        mesh.add_quad(a2, b2, b, a, fascia_paint)
        if not hipped:
            mesh.add_quad(b2, c2, c, b, fascia_paint)
            mesh.add_quad(d2, a2, a, d, fascia_paint)
    if not hipped:
        for x in (0, width):
            peak = (x, middle, ridge - 0.16)
            mesh.add_quad((x, 0, z), (x, depth, z), peak, peak, wall)
    mesh.add_box(
        (ridge_start[0], ridge_end[0]),
        (middle - 0.11, middle + 0.11),
        (ridge - 0.08, ridge + 0.13),
        fascia_paint.scale_color(1.3),
    )
    if hipped:
        for (x, y, _), _, _, top in slopes:
            # The hip cap: two narrow quads that meet above the hip.
            for dx in (-0.16, 0.16):
                mesh.add_quad(
                    (x + dx, y, low - 0.02),
                    (x, y, low + 0.12),
                    (*top[:2], ridge + 0.12),
                    (top[0] + dx, top[1], ridge - 0.02),
                    fascia_paint,
                )
    else:
        for x in (-0.02, width + 0.02):
            mesh.add_box(
                (x - 0.01, x + 0.01), (middle - 0.2, middle + 0.2), (ridge - 0.95, ridge - 0.6), fascia_paint, 3
            )
    for y in (front - 0.1, back):
        mesh.add_box((left, right), (y, y + 0.1), (low - 0.13, low - 0.04), fascia_paint)
    return ridge
