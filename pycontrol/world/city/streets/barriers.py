"""Meshes of railings, bollards and crash barriers. Each runs along +x from the origin, with the road toward -y."""

from functools import cache
from itertools import pairwise

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.world.city.materials import walls
from pycontrol.world.city.materials.plain import WHITE_ENAMEL
from pycontrol.world.modelling.builder import MeshBuilder, Paint


@cache
def build_bollards(paint: Paint, length: float, height: float, radius: float) -> Mesh:
    mesh = MeshBuilder(Label.POLE)
    for x in (0.25 * length, 0.75 * length):
        mesh.add_tube(
            [(x, 0, 0), (x, 0, height - radius), (x, 0, height)], (radius, radius, radius / 3), paint, caps=True
        )
        mesh.add_tube([(x, 0, height - 0.2), (x, 0, height - 0.14)], radius + 0.004, WHITE_ENAMEL)
    return mesh.build()


@cache
def build_bar_railing(paint: Paint, length: float) -> Mesh:
    """A pedestrian guard railing with vertical bars."""
    mesh = MeshBuilder(Label.FENCE)
    for x in (0.0, length / 2 - 0.025, length - 0.05):
        mesh.add_box((x, x + 0.05), (-0.025, 0.025), (0, 1.05), paint)
    for z in (0.14, 1.0):
        mesh.add_box((0, length), (-0.02, 0.02), (z, z + 0.045), paint)
    mesh.add_tube([[(x, 0, 0.16), (x, 0, 1.0)] for x in np.linspace(0, length, 23)[1:-1]], 0.012, paint, 3)
    return mesh.build()


@cache
def build_pipe_rail(paint: Paint, length: float, height: float = 0.8) -> Mesh:
    mesh = MeshBuilder(Label.FENCE)
    frame = [
        (0.06, 0),
        (0.06, height - 0.08),
        (0.14, height),
        (length - 0.14, height),
        (length - 0.06, height - 0.08),
        (length - 0.06, 0),
    ]
    mesh.add_tube([(x, 0, z) for x, z in frame], 0.028, paint, 6)
    for z in (0.33 * height, 0.66 * height):
        mesh.add_tube([(0.06, 0, z), (length - 0.06, 0, z)], 0.018, paint, 4)
    return mesh.build()


@cache
def build_guard_rail(length: float) -> Mesh:
    mesh, paint = MeshBuilder(Label.GUARD_RAIL), Paint(walls.get_plaster_material(True), (0.6, 0.6, 0.58))
    for x in (0.4, length - 0.4):
        mesh.add_tube([(x, 0, 0), (x, 0, 0.78)], 0.057, paint, caps=True)
    profile = [(-0.06, 0.42), (-0.11, 0.48), (-0.11, 0.53), (-0.06, 0.595), (-0.11, 0.66), (-0.11, 0.71), (-0.06, 0.77)]
    for low, high in pairwise(profile):
        # The folds are darker, to represent dirt.
        shades = (0.62, 1.6) if low[0] > high[0] else (1.0, 0.62 if low[0] < high[0] else 1.0)
        mesh.add_quad(
            (0, *low), (length, *low), (length, *high), (0, *high), paint.scale_color(shades[0]), top_shade=shades[1]
        )
    return mesh.build()
