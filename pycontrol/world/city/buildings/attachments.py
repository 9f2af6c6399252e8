"""Structures that make European and American facades irregular. Cityscapes counts them as part of the building."""

from collections.abc import Sequence
from itertools import pairwise

from pycontrol.world.city.buildings.facade import add_wall_quad, compute_bays
from pycontrol.world.city.buildings.fittings import add_equipment_box, add_railing
from pycontrol.world.city.buildings.frames import push_placement
from pycontrol.world.city.materials import signs, walls
from pycontrol.world.city.materials.plain import BLACK, GALVANISED, GREY_ENAMEL, IVORY
from pycontrol.world.city.site import Site
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.modelling.builder import Paint

_PROJECTION_M = 0.55  # the maximum at ground level, which is the minimum setback of a facade


def add_facade_attachments(site: Site, length: float, levels: Sequence[float], has_shops: bool) -> None:
    """Add a random selection to the facade in the current frame. `levels` runs from 0 to the eaves."""
    rng = site.rng
    if length < 4:
        return
    if len(levels) > 2 and rng.sample_bernoulli(0.06):
        _add_scaffolding(site, length, levels[-1])
    elif site.region == "usa" and len(levels) > 3 and length > 7 and rng.sample_bernoulli(0.3):
        _add_fire_escape(site, rng.uniform(0.5, length - 4), levels[1:-1])
    if len(levels) > 2 and rng.sample_bernoulli(0.35 if has_shops else 0.06):
        size = rng.uniform(0.6, 0.9)
        with push_placement(site, rng.choice((0.3, length - 0.3)), 0, levels[1] + 0.2):
            site.mesh.add_box((-0.02, 0.02), (-0.3 - size, 0), (size, size + 0.05), BLACK)
            add_two_sided_sign(
                site, 0.02, (-0.25 - size, -0.25), (0, size), signs.sample_poster(rng, "advert", site.textures)
            )
    if len(levels) > 2 and rng.sample_bernoulli(0.1):  # a balustrade on the cornice
        paint = rng.choice((IVORY, BLACK, GALVANISED))
        add_railing(site, (0, length), -0.1, (levels[-1], levels[-1] + 1.1), paint, 0.25)
    if len(levels) > 2 and has_shops and rng.sample_bernoulli(0.25):  # a banner
        left, size = rng.uniform(0.3, length - 2), rng.uniform(0.7, 1.6)
        poster = signs.sample_poster(rng, "advert", site.textures)
        add_wall_quad(site, (left, left + size), (levels[1] + 0.3, levels[1] + 0.3 + 1.3 * size), -0.32, *poster)
    for _ in range(rng.randint(0, 2)):  # alarms, vents and junction boxes
        x, z = rng.choice((0.15, length - 0.5)), rng.uniform(2.8, max(min(levels[-1] - 0.6, 7), 2.8))
        add_equipment_box(site, "louvre", (x, x + 0.3), (-0.14, 0), (z, z + 0.3), rng.choice((IVORY, GREY_ENAMEL)))


def _add_scaffolding(site: Site, length: float, height: float) -> None:
    mesh, y = site.mesh, -_PROJECTION_M
    boards = Paint(walls.get_timber_material(site.textures), (0.36, 0.28, 0.18))
    for start, end in compute_bays(length, 2.2, 1.0, 0.1):
        for x in (start, end) if start < 0.2 else (end,):
            mesh.add_box((x - 0.03, x + 0.03), (y, y + 0.06), (0, height + 1), GALVANISED, 15)
    lifts = [z for z, _ in compute_bays(height - 2.6, 2.0, 1.0, 0.0)]
    for z in lifts:
        mesh.add_box((0.1, length - 0.1), (y, 0), (z + 2.6, z + 2.78), boards)
        mesh.add_box((0.1, length - 0.1), (y - 0.03, y + 0.02), (z + 3.6, z + 3.65), GALVANISED)
    if site.rng.sample_bernoulli(0.4):
        color = site.rng.choice(((0.08, 0.25, 0.17), (0.55, 0.55, 0.52), (0.08, 0.17, 0.36)))
        add_wall_quad(
            site, (0.1, length - 0.1), (2.8, height), y - 0.04, Paint(walls.get_canvas_material(site.textures), color)
        )


def _add_fire_escape(site: Site, left: float, floors: Sequence[float]) -> None:
    x = (left, left + 3.4)
    for floor in floors:
        site.mesh.add_box(x, (-0.95, 0), (floor + 0.4, floor + 0.46), BLACK)
        add_railing(site, x, -0.93, (floor + 0.46, floor + 1.4), BLACK, 0.2)
    for floor, ceiling in pairwise(floors):
        foot, head = (x[0] + 0.4, floor + 0.46), (x[1] - 0.6, ceiling + 0.4)
        site.mesh.add_quad(
            (foot[0], -0.85, foot[1]),
            (foot[0], -0.35, foot[1]),
            (head[0], -0.35, head[1]),
            (head[0], -0.85, head[1]),
            BLACK,
        )
