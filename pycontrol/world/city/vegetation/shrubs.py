"""The meshes of clipped shrubs, hedges and ivy: an opaque core with leaves on its surface."""

from typing import NamedTuple

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import RGB, Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.city.vegetation.foliage import (
    UP,
    add_leaves,
    sample_leaf_colors,
    sample_leaf_corners,
    sample_wave_noise,
)
from pycontrol.world.city.vegetation.seasons import FoliageState
from pycontrol.world.modelling.builder import MeshBuilder, triangulate_grid

IVY_PATCH_SIZE_M = 1.6


class ShrubSpecies(NamedTuple):
    leaf_color: RGB
    autumn_color: RGB | None = None
    blossom_color: RGB | None = None


SHRUB_SPECIES = {
    "box": ShrubSpecies((0.085, 0.145, 0.032)),
    "privet": ShrubSpecies((0.07, 0.125, 0.035)),
    "laurel": ShrubSpecies((0.06, 0.125, 0.025)),
    "yew": ShrubSpecies((0.032, 0.062, 0.026)),
    "thuja": ShrubSpecies((0.075, 0.115, 0.028)),
    "beech": ShrubSpecies((0.09, 0.15, 0.03), (0.24, 0.13, 0.05)),
    "hawthorn": ShrubSpecies((0.07, 0.12, 0.035), (0.12, 0.085, 0.05), (0.6, 0.62, 0.52)),
    "forsythia": ShrubSpecies((0.1, 0.16, 0.04), (0.16, 0.11, 0.05), (0.62, 0.5, 0.04)),
    "azalea": ShrubSpecies((0.085, 0.135, 0.035), None, (0.55, 0.13, 0.3)),
    "photinia": ShrubSpecies((0.07, 0.115, 0.035), None, (0.26, 0.07, 0.035)),
}


def build_clipped_shrub(
    rng: np.random.Generator, foliage: FoliageState, half_size: tuple[float, float, float], squareness: float
) -> Mesh:
    """A perturbed superellipsoid of exponent `squareness` that stands on the origin."""
    mesh, roughness = MeshBuilder(Label.VEGETATION), rng.uniform(0.015, 0.04)
    latitude, longitude = np.linspace(-1.3, 1.55, 8)[:, None], np.arange(14) * np.pi / 7
    grid = np.dstack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude) + 0 * longitude]
    ).reshape(-1, 3)
    leaf_count = int(430 * (half_size[0] + half_size[1]) * (half_size[2] + half_size[1]))
    directions = np.concatenate([grid, normalize(rng.standard_normal((leaf_count, 3)) + 0.2 * UP)])
    unit_points = directions / (np.abs(directions) ** squareness).sum(axis=1, keepdims=True) ** (1 / squareness)
    outward = normalize(np.sign(unit_points) * np.abs(unit_points) ** (squareness - 1) / half_size)
    points = (unit_points + 0.92 * UP) * half_size
    points += roughness * sample_wave_noise(rng, points, 0.9)[:, None] * outward

    faces = triangulate_grid(8, 14, closed=True).reshape(-1, 3)
    core = (points - 0.05 * outward)[faces]
    centres = points[len(grid) :] + outward[len(grid) :] * (rng.exponential(roughness, (leaf_count, 1)) - 0.02)
    corners = np.concatenate([core, sample_leaf_corners(rng, centres, outward[len(grid) :], 0.125)])
    centroids = corners.mean(axis=1)
    colors = sample_leaf_colors(rng, foliage, centroids, 0.7) * (0.7 + 0.22 * centroids[:, 2:] / half_size[2])
    colors[: len(core)] = 0.6 * colors[: len(core)].mean(axis=0)
    add_leaves(mesh, rng, corners, np.concatenate([outward[faces].mean(axis=1), outward[len(grid) :]]), colors)
    return mesh.build()


def build_ivy_patch(rng: np.random.Generator, foliage: FoliageState) -> Mesh:
    """An irregular disc of `IVY_PATCH_SIZE_M` in diameter on the plane y = 0, centred on the origin and facing -y."""
    mesh, leaf_count, interior_count = MeshBuilder(Label.VEGETATION), 700, 60
    angles, distances = rng.uniform(0, 2 * np.pi, leaf_count), np.sqrt(rng.random(leaf_count))
    is_interior = np.arange(leaf_count) < interior_count
    distances *= np.where(is_interior, 0.6, 1) * (0.8 + 0.12 * np.sin(3 * angles) + 0.08 * np.sin(7 * angles + 1))
    centres = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]) * distances[:, None] * IVY_PATCH_SIZE_M / 2
    centres[:, 1] = np.where(is_interior, -0.04, -0.05 - 0.14 * rng.random(leaf_count) * (1.2 - distances))
    outward = np.broadcast_to((0.0, -1.0, 0.0), centres.shape)
    corners = sample_leaf_corners(rng, centres, 2 * outward, np.where(is_interior, 0.4, 0.12), 0.9)
    corners[..., 1] = np.minimum(corners[..., 1], -rng.uniform(0.01, 0.03, (leaf_count, 3)))
    colors = sample_leaf_colors(rng, foliage, centres, 0.8) * np.where(is_interior, 0.6, 1)[:, None]
    add_leaves(mesh, rng, corners, outward, colors)
    return mesh.build()
