"""A high-voltage power line outside the residential town, visible above the roofs."""

from functools import cache
from itertools import pairwise

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.lots import LandAllocator
from pycontrol.world.city.materials.plain import GALVANISED
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import MeshBuilder

_BASE_M, _SPAN_M = 9.0, 260.0
_ATTACHMENT_POINTS = np.array(
    [(0, side * arm_length, z) for side in (-1, 1) for arm_length, z in ((5.5, 32), (6.2, 38), (5.0, 44))]
)


def add_power_line(site: Site, land: LandAllocator) -> None:
    if site.region != "japan" and site.rng.sample_bernoulli(0.6):
        return
    route = create_transform(heading=site.rng.uniform(0, 6.28)) @ create_transform(y=site.rng.uniform(310, 380))
    towers = []
    for x in np.arange(-6, 7) * _SPAN_M:
        frames = (route @ create_transform(x + shift) for shift in (0, 30, -30, 60))
        corner = create_transform(-_BASE_M / 2, -_BASE_M / 2)
        if (
            frame := next(
                (candidate for candidate in frames if land.try_reserve_rectangle(candidate @ corner, _BASE_M, _BASE_M)),
                None,
            )
        ) is not None:
            site.merge_mesh(_build_pylon(), frame)
            towers.append(transform_points(frame, _ATTACHMENT_POINTS))
    span_fraction = np.linspace(0, 1, 13)[:, None]
    for start, end in pairwise(towers):
        wires = (
            start[:, None]
            + (end - start)[:, None] * span_fraction
            - 4 * span_fraction * (1 - span_fraction) * (0, 0, 8)
        )
        site.mesh.add_tube(wires, 0.035, GALVANISED._replace(label=Label.STATIC).scale_color(0.6), 3)


@cache
def _build_pylon() -> Mesh:
    heights = np.array([-0.2, 8, 15, 21, 26, 30, 33, 36, 39, 42, 45, 51])
    half_widths = np.interp(heights, (0, 30, 45, 51), (_BASE_M / 2, 1.2, 0.8, 0.05))
    square = np.array([(1, 1, 0), (-1, 1, 0), (-1, -1, 0), (1, -1, 0)])
    rings = square * half_widths[:, None, None] + np.outer(heights, (0, 0, 1))[:, None]
    rotated_rings, mesh, steel = np.roll(rings, 1, axis=1), MeshBuilder(Label.POLE), GALVANISED.scale_color(0.9)
    mesh.add_tube(rings.transpose(1, 0, 2), 0.13, steel, 3)
    braces = [
        np.stack(ends, axis=2).reshape(-1, 2, 3)
        for ends in ((rings[:-1], rotated_rings[1:]), (rotated_rings[:-1], rings[1:]))
    ]
    mesh.add_tube(np.concatenate(braces), 0.07, steel, 3)
    mesh.add_tube(
        [((0, 0, z + rise), (x, y, z)) for x, y, z in _ATTACHMENT_POINTS for rise in (0.0, 2.2)], 0.09, steel, 3
    )
    return mesh.build()
