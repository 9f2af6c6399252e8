"""Meshes of street lamps. The road is toward -y. A luminaire is much wider than its pole, so it is labelled static."""

from functools import cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import RGB, Mesh
from pycontrol.world.city.lamps import LENS_PAINTS, add_spot_light
from pycontrol.world.modelling.builder import MeshBuilder, Paint


@cache
def build_street_lamp(paint: Paint, height: float, color: RGB, reach_m: float = 1.5, rise_m: float = 1.5) -> Mesh:
    """A column whose arm is a quarter ellipse with the semi-axes `reach_m` and `rise_m`."""
    mesh, angles = MeshBuilder(Label.POLE), np.linspace(0, 1.35, 6)
    arm = np.column_stack([0 * angles, reach_m * (np.cos(angles) - 1), height + rise_m * (np.sin(angles) - 1)])
    mesh.add_tube([(0, 0, 0), (0, 0, 1.0), (0, 0, 1.1), *arm], [0.11, 0.11, 0.08, *np.linspace(0.055, 0.04, 6)], paint)
    _, y, z = arm[-1]
    mesh.label = Label.STATIC
    mesh.add_tube(
        [(0, y + 0.05, z), (0, y - 0.2, z + 0.03), (0, y - 0.7, z + 0.08), (0, y - 0.85, z + 0.1)],
        (0.05, 0.13, 0.14, 0.04),
        paint,
    )
    mesh.add_box((-0.11, 0.11), (y - 0.72, y - 0.22), (z - 0.17, z), LENS_PAINTS[color])
    add_spot_light(mesh, (0, y - 0.5, z - 0.24), (0, -0.25, -1), 19 * height**2, color, inner_angle=0.6)
    return mesh.build()


@cache
def build_lantern_post(paint: Paint, height: float, color: RGB) -> Mesh:
    mesh = MeshBuilder(Label.POLE)
    mesh.add_tube(np.outer((0, 0.9, 1.05, height - 0.5), (0, 0, 1)), (0.11, 0.095, 0.06, 0.04), paint)
    mesh.label = Label.STATIC
    mesh.add_tube(np.outer((height - 0.5, height), (0, 0, 1)), (0.1, 0.2), LENS_PAINTS[color], 6)
    mesh.add_tube(np.outer((height, height + 0.16, height + 0.3), (0, 0, 1)), (0.27, 0.08, 0.01), paint, 6)
    add_spot_light(mesh, (0, -0.3, height - 0.5), (0, -0.3, -1), 22 * height**2, color, inner_angle=0.9)
    return mesh.build()
