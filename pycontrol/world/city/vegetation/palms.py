"""The mesh of a palm."""

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.world.city.vegetation.foliage import UP
from pycontrol.world.city.vegetation.materials import FROND, get_bark_material
from pycontrol.world.modelling.builder import MeshBuilder, Paint


def build_palm(rng: np.random.Generator) -> Mesh:
    mesh = MeshBuilder(Label.VEGETATION)
    height_fractions = np.linspace(0, 1, 7)
    trunk = np.column_stack(
        [
            rng.normal(0, 0.25) * height_fractions**2,
            0 * height_fractions,
            rng.uniform(8.5, 11.5) * height_fractions - 0.1,
        ]
    )
    mesh.add_tube(
        trunk, (0.3, 0.21, 0.18, 0.17, 0.17, 0.18, 0.3), Paint(get_bark_material("furrowed"), (0.26, 0.22, 0.18)), 10
    )
    along = np.linspace(0.12, 1, 26)[:, None]
    for index, elevation in enumerate(np.linspace(-0.9, 1.4, 44)):
        radial_direction = np.array([np.cos(2.4 * index), np.sin(2.4 * index), 0])
        rib = trunk[-1] + rng.uniform(2.1, 2.7) * (
            along * (radial_direction * np.cos(elevation) + UP * np.sin(elevation)) - 0.42 * along**2.3 * UP
        )
        step = np.gradient(rib, axis=0)
        color = (0.2, 0.15, 0.07) if elevation < -0.65 else (0.085 + 0.02 * elevation, 0.14 + 0.03 * elevation, 0.04)
        for sign in (-1, 1):
            spread = sign * np.cross(radial_direction, UP) - 0.45 * UP + 4 * step + rng.normal(0, 0.08, rib.shape)
            tips = rib + spread * 0.52 * np.sin(0.3 + 2.5 * along)
            mesh.add_triangles(
                np.stack([rib, rib + 0.95 * step, tips], axis=1), np.arange(3 * len(rib)), Paint(FROND, color)
            )
    return mesh.build()
