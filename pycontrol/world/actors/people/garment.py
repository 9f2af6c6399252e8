"""Cloth meshes: a smooth surface displaced by a fold height map."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pycontrol.world.actors.geometry import compute_grid_normals
from pycontrol.world.actors.people.folds import GARMENT_TYPES, sample_displacement
from pycontrol.world.modelling.builder import MeshBuilder, Paint

Surface = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]  # maps heights, angles and offsets to points


@dataclass(frozen=True)
class Garment:
    garment_type: str
    surface: Surface
    displacement_scale: Callable[[np.ndarray], np.ndarray]  # maps height to the fraction of the fold depth applied

    def add_to_mesh(
        self,
        builder: MeshBuilder,
        paint: Paint,
        z: np.ndarray,
        angles: np.ndarray,
        offset: ArrayLike = 0.0,
        color_factor: ArrayLike = 1.0,
    ) -> None:
        """Normals are those of the smooth shape, since the cloth's normal map holds the folds."""
        uvs = GARMENT_TYPES[self.garment_type][0].compute_uvs(z, angles)
        normals = compute_grid_normals(self.surface(z, angles, np.zeros(1)))
        points = self.surface(
            z, angles, sample_displacement(self.garment_type, uvs) * self.displacement_scale(z) + offset
        )
        builder.add_loft(
            points, paint, normals=normals, uvs=uvs, colors=np.broadcast_to(color_factor, points.shape[:2])
        )


def compute_hem_rows(low: float, high: float, step: float, *extra_heights: float) -> tuple[np.ndarray, np.ndarray]:
    """Return columns of heights and offsets. The first row is offset inwards, to give the hem a thickness."""
    z = np.array([low - 0.002, *np.linspace(low, high, max(round((high - low) / step), 1) + 1), *extra_heights])[
        :, None
    ]
    return z, np.where(z < low, -0.012, 0.0)
