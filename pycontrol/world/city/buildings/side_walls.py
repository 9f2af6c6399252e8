"""Side and back walls, which a neighbouring building usually occludes in part."""

from collections.abc import Sequence

from pycontrol.world.city.buildings.facade import Glazing, add_wall_quad, add_window, compute_bays
from pycontrol.world.city.buildings.fittings import add_air_conditioner, add_vent, add_wall_utilities
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import BOTTOM, TOP, Y_LOW, Paint, Span


def add_side_wall(
    site: Site,
    length: float,
    levels: Sequence[float],
    wall: Paint,
    glazing: Glazing,
    with_fittings: bool,
    occluded_height_m: float = 0.0,
) -> None:
    """Add a wall with columns of small surface-mounted windows and, if `with_fittings`, exterior plumbing."""
    rng, floors = site.rng, [floor for floor in levels[:-1] if floor + 2.2 > occluded_height_m]
    add_wall_quad(site, (0, length), (levels[0], levels[-1]), 0, wall)
    wall_glazing = glazing._replace(pane_width=glazing.pane_width if with_fittings else 9.0)
    columns: list[Span] = []
    for left, right in compute_bays(length, rng.uniform(3.2, 4.4), 0.95):
        if (columns and rng.sample_bernoulli(0.2)) or right - left < 2.1:
            continue
        width, height = rng.choice([(0.6, 0.9), (1.6, 1.1), (1.2, 1.2), (1.7, 1.3), (1.7, 1.3)])
        x, fitting_sample = rng.uniform(left, right - width - 0.4), rng.random() if with_fittings else 1.0
        columns.append((x, x + width + 0.4))
        for floor in floors:
            add_window(site, (x, x + width), (floor + 2.2 - height, floor + 2.2), -0.03, wall_glazing)
            if with_fittings and floor < 25:
                lintel_z = (floor + 2.2, floor + 2.26)
                site.mesh.add_box(
                    (x - 0.05, x + width + 0.05), (-0.14, 0), lintel_z, glazing.frame, Y_LOW | TOP | BOTTOM
                )
                if fitting_sample < 0.3 and floor > 2 and rng.sample_bernoulli(0.7):
                    add_air_conditioner(site, x, -0.05, floor + 0.15)
                elif 0.3 < fitting_sample < 0.6:
                    add_vent(site, x + width + 0.15, floor + 2.1, wall)
    if with_fittings and not occluded_height_m:
        add_wall_utilities(site, length, levels[-1], columns)
        for floor in floors[1:]:
            add_wall_quad(site, (0, length), (floor - 0.03, floor), -0.004, wall.scale_color(0.68))
        add_wall_quad(site, (0, length), (levels[0], levels[0] + 0.7), -0.004, wall.scale_color(0.66), top_shade=1.5)


def add_rain_streaks(site: Site, length: float, z: Span, wall: Paint) -> None:
    """Add dirt streaks below a coping."""
    rng, x = site.rng, site.rng.uniform(0, 1)
    while (end := x + rng.uniform(0.06, 0.5)) < length:
        add_wall_quad(
            site,
            (x, end),
            (z[0] + rng.uniform(0, 0.4) * (z[1] - z[0]), z[1]),
            -0.002,
            wall,
            top_shade=rng.uniform(0.62, 0.9),
        )
        x = end + rng.uniform(0, 1.3)
