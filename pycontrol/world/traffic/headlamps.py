"""The headlamps of the ego car. The car is not rendered, but at night its headlamps light the road."""

import numpy as np

from pycontrol.scene.model import Instance, Material
from pycontrol.scene.transforms import create_transform
from pycontrol.world.actors.vehicles.lamps import add_low_beam
from pycontrol.world.carrier import Carrier
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.tracks import ACTOR_SIZES


def build_headlamps(car: Carrier) -> Instance:
    length, width, _ = ACTOR_SIZES[car.kind]
    mesh = MeshBuilder()
    for side in (-1, 1):
        add_low_beam(mesh, (length / 2, side * 0.36 * width, 0.68))
    # A mesh needs at least one triangle, so add one below the road.
    mesh.add_triangles([(0, 0, -3), (0.01, 0, -3), (0, 0.01, -3)], [(0, 1, 2)], Paint(Material("buried")))
    return Instance(mesh.build(), moves=True)


def get_headlamps_pose(car: Carrier, time_s: float) -> np.ndarray:
    return create_transform(*car.sample_poses(np.array([time_s]))[0].tolist())
