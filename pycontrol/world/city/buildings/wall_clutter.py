"""Small items at the base of a wall: drainpipes, posters, graffiti, meter boxes and plaques."""

import math
from collections.abc import Sequence

from pycontrol.world.city.buildings.cladding import sample_gloss_paint
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, add_wall_quad
from pycontrol.world.city.buildings.fittings import VERTICAL_BAR_FACES, add_equipment_box
from pycontrol.world.city.materials import signs
from pycontrol.world.city.materials.plain import BLACK, GALVANISED, GREY_ENAMEL, IVORY, MATT, WHITE_ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Span

_CLUTTER_KINDS = ("poster", "poster", "graffiti", "meter", "louvre", "plaque")


def add_drainpipe(site: Site, x: float, height: float) -> None:
    paint, width = site.rng.choice((BLACK, BLACK, WHITE_ENAMEL, GALVANISED)), site.rng.uniform(0.08, 0.15)
    site.mesh.add_box((x, x + width), (-0.19 - width, -0.19), (0, height), paint, VERTICAL_BAR_FACES)
    site.mesh.add_box((x - 0.08, x + width + 0.08), (-0.36, 0), (height, height + 0.22), paint, FACES_WITHOUT_BACK)


def add_wall_clutter(site: Site, x: Span, kinds: Sequence[str] = _CLUTTER_KINDS) -> None:
    """Add random items of `kinds` to the interval `x` of a wall without openings."""
    rng, left = site.rng, x[0] + site.rng.uniform(0.2, 2.5)
    while left < x[1] - 1.3:
        kind = rng.choice(kinds)
        size, z = rng.uniform(0.4, 1.1), rng.uniform(0.7, 1.4)
        if kind == "poster":
            poster = signs.sample_poster(rng, rng.choice(("advert", "advert", "menu")), site.textures)
            add_wall_quad(site, (left, left + size), (z, z + 1.3 * size), -0.012, *poster)
        elif kind == "graffiti":
            _add_graffiti(site, (left, left + 1.2), z)
        elif kind == "plaque":
            add_wall_quad(site, (left, left + size / 2), (z + 0.6, z + 1), -0.012, sample_gloss_paint(site))
        else:
            paint = rng.choice((IVORY, GREY_ENAMEL, WHITE_ENAMEL))
            add_equipment_box(site, kind, (left, left + 0.7 * size), (-0.13, 0), (z - 0.4, z + 0.3), paint)
        left += rng.uniform(1.25, 5)


def _add_graffiti(site: Site, x: Span, z: float) -> None:
    rng, paint, stroke_count = site.rng, sample_gloss_paint(site)._replace(material=MATT), 12
    x0, z0, half_width = x[0], z, rng.uniform(0.015, 0.05)
    for index in range(stroke_count):
        x1 = x[0] + (x[1] - x[0]) * (index + rng.uniform(-1.5, 2)) / stroke_count
        z1, y = z + rng.uniform(0, 0.7), -0.008 - 0.0005 * index
        angle = math.atan2(z1 - z0, x1 - x0)
        dx, dz = -half_width * math.sin(angle), half_width * math.cos(angle)
        site.mesh.add_quad(
            (x0 - dx, y, z0 - dz), (x1 - dx, y, z1 - dz), (x1 + dx, y, z1 + dz), (x0 + dx, y, z0 + dz), paint
        )
        x0, z0 = x1, z1
