"""Wall-mounted equipment: air conditioners, vents, meters, pipes, railings and stairs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, add_wall_quad
from pycontrol.world.city.materials.hardware import get_hardware_material, get_hardware_uv
from pycontrol.world.city.materials.plain import ALUMINIUM, GALVANISED, GREY_ENAMEL, IVORY
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import ALL_FACES, Y_LOW, Paint, Span

VERTICAL_BAR_FACES = 7  # the front and both sides of a box
HORIZONTAL_BAR_FACES = ALL_FACES & ~3  # all faces of a box except its two ends along x


def add_equipment_box(site: Site, name: str, x: Span, y: Span, z: Span, paint: Paint) -> None:
    """Add a box with the hardware texture `name` on its front face."""
    site.mesh.add_box(x, y, z, paint, FACES_WITHOUT_BACK & ~Y_LOW)
    add_wall_quad(site, x, z, y[0], Paint(get_hardware_material(), paint.color), get_hardware_uv(name))


def add_air_conditioner(site: Site, x: float, y: float, z: float) -> None:
    """An outdoor unit with its back at `y`."""
    add_equipment_box(
        site,
        "air conditioner",
        (x, x + 0.8),
        (y - 0.3, y),
        (z, z + 0.56),
        IVORY.scale_color(site.rng.uniform(0.8, 1.15)),
    )


def add_vent(site: Site, x: float, z: float, wall: Paint) -> None:
    """Add a vent hood and a soot streak below it."""
    add_equipment_box(site, "louvre", (x, x + 0.24), (-0.12, 0), (z, z + 0.24), ALUMINIUM)
    add_wall_quad(site, (x + 0.02, x + 0.22), (z - site.rng.uniform(0.4, 1.1), z), -0.007, wall, top_shade=0.62)


def add_pipe(site: Site, x: float, z: Span, width: float = 0.08) -> None:
    site.mesh.add_box(
        (x, x + width), (-0.05 - width, -0.04), z, site.rng.choice((GREY_ENAMEL, IVORY)), VERTICAL_BAR_FACES
    )


def add_wall_utilities(site: Site, length: float, top: float, windows: Sequence[Span] = ()) -> None:
    """Add back doors, meters, ducts, air conditioners and pipes along the base of a side wall, avoiding `windows`."""
    rng, x = site.rng, site.rng.uniform(0.3, 1.5)
    while x < length - 1.5:
        if any(left - 1 < x < right + 0.05 for left, right in windows):
            x += 0.3
            continue
        kind = rng.sample_weighted([("door", 1), ("meters", 2), ("cooler", 3), ("duct", 0.6 * (top > 9)), ("drain", 2)])
        if kind == "door":
            add_equipment_box(site, "door", (x, x + 0.9), (-0.05, 0), (0.1, 2.1), rng.choice((GREY_ENAMEL, IVORY)))
        elif kind == "meters":
            for left in (x, x + 0.42)[: rng.randint(1, 2)]:
                add_equipment_box(
                    site, "meter", (left, left + 0.34), (-0.16, 0), (1.3, 1.8), rng.choice((GREY_ENAMEL, IVORY))
                )
                add_pipe(site, left + 0.15, (0, 1.3), 0.035)
        elif kind == "cooler":
            for z in (0.1, 0.8)[: rng.randint(1, 2)]:
                add_air_conditioner(site, x, -0.04, z)
            add_pipe(site, x + 0.84, (0.3, min(rng.uniform(2.4, 7), top - 0.3)))
        elif kind == "duct":
            site.mesh.add_box((x, x + 0.4), (-0.3, 0), (2.5, top + 0.4), GALVANISED, FACES_WITHOUT_BACK)
        else:
            add_pipe(site, x, (0, top - 0.2), 0.1)
        x += rng.uniform(1.2, 3.6)


def add_railing(site: Site, x: Span, y: float, z: Span, paint: Paint, spacing: float = 0.13) -> None:
    """Add vertical bars, `spacing` apart, between two rails."""
    for height in (z[0] + 0.08, z[1] - 0.04):
        site.mesh.add_box(x, (y - 0.02, y + 0.02), (height, height + 0.04), paint, HORIZONTAL_BAR_FACES)
    for bar_x in np.linspace(x[0], x[1], max(round((x[1] - x[0]) / spacing), 1) + 1).tolist():
        site.mesh.add_box((bar_x - 0.011, bar_x + 0.011), (y - 0.008, y + 0.008), (z[0], z[1] - 0.01), paint, 5)


def add_exterior_stairs(site: Site, x: Span, levels: Sequence[float], paint: Paint) -> None:
    """Add a switchback staircase with solid balustrades."""
    (left, right), mesh = x, site.mesh
    for floor, ceiling in pairwise(levels):
        landing_z = (floor + ceiling) / 2
        for y, start, end in (-1.1, floor, landing_z), (-0.55, ceiling, landing_z):
            a, b = left + 0.9, right - 0.9
            mesh.add_quad((a, y, start - 0.2), (b, y, end - 0.2), (b, y, end + 1), (a, y, start + 1), paint)
            mesh.add_quad(
                (a, y, start - 0.2), (a, y + 0.55, start - 0.2), (b, y + 0.55, end - 0.2), (b, y, end - 0.2), paint
            )
        mesh.add_box((left, left + 0.9), (-1.1, 0), (floor - 0.2, floor + 1), paint, FACES_WITHOUT_BACK)
        mesh.add_box((right - 0.9, right), (-1.1, 0), (landing_z - 0.2, landing_z + 1), paint, FACES_WITHOUT_BACK)
        add_equipment_box(site, "door", (left + 0.05, left + 0.85), (-0.06, 0), (floor + 1, floor + 2.1), GREY_ENAMEL)
