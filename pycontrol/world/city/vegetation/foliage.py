"""Leaves, twigs and grass. They are opaque geometry, so that labels and depth follow their outline."""

from functools import cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.city.vegetation.materials import FOLIAGE_MAP_MEAN, GRASS_BLADE, get_foliage_material
from pycontrol.world.city.vegetation.seasons import FoliageState
from pycontrol.world.modelling.builder import MeshBuilder, Paint

UP = np.array([0.0, 0.0, 1.0])


def sample_wave_noise(rng: np.random.Generator, points: np.ndarray, wavelength_m: float) -> np.ndarray:
    """A smooth random field at (..., 3) `points`, with zero mean and unit deviation."""
    wave_vectors = rng.normal(0, 2 * np.pi / wavelength_m / np.sqrt(3), (3, 8))
    return 0.5 * np.sin((points @ wave_vectors + rng.uniform(0, 2 * np.pi, 8)).astype(np.float32)).sum(axis=-1)


def sample_leaf_colors(
    rng: np.random.Generator, state: FoliageState, centres: np.ndarray, patch_size_m: float
) -> np.ndarray:
    """The albedo of leaves at `centres`. The accent colour and the brightness vary in patches of `patch_size_m`."""
    noise = 0.8 * sample_wave_noise(rng, centres, 2 * patch_size_m) + 0.6 * rng.standard_normal(len(centres))
    rank = 1 / (1 + np.exp(-1.7 * noise))  # the logistic approximation of the normal distribution function
    accent = np.clip((1.3 * state.accent_fraction - rank) / 0.3, 0, 1)[:, None]
    brightness = 0.14 * sample_wave_noise(rng, centres, patch_size_m) + 0.13 * rng.standard_normal(len(centres))
    return (state.color + accent * (state.accent_color - state.color)) * np.exp(brightness)[:, None]


def sample_leaf_corners(
    rng: np.random.Generator,
    centres: np.ndarray,
    outward: np.ndarray,
    lengths: float | np.ndarray,
    aspect: float = 0.7,
    directions: np.ndarray | None = None,
) -> np.ndarray:
    """The (N, 3, 3) corners of triangles that tend to face up and `outward`, and point along `directions` if given."""
    facing = 0.8 * outward + 0.35 * UP + 0.55 * rng.standard_normal(centres.shape)
    scatter = rng.standard_normal(centres.shape)
    along = normalize(np.cross(facing, scatter) if directions is None else directions + 0.3 * scatter)
    across = normalize(np.cross(facing, along))
    sizes = (lengths * rng.uniform(0.7, 1.3, len(centres)))[:, None]
    along, across = along * sizes, across * sizes * aspect / 2
    skew = rng.uniform(-0.25, 0.25, (len(centres), 1)) * along
    return centres[:, None] + np.stack([-along / 3 - across + skew, 2 * along / 3, -along / 3 + across - skew], axis=1)


def add_leaves(
    mesh: MeshBuilder, rng: np.random.Generator, corners: np.ndarray, outward: np.ndarray, colors: np.ndarray
) -> None:
    """Add triangles with a texture of leaves. Normals are biased `outward`, so that a clump is shaded as one volume."""
    edges = corners[:, 1:] - corners[:, :1]
    normals, tangents = normalize(np.cross(edges[:, 0], edges[:, 1])), normalize(edges[:, 0])
    material = get_foliage_material()
    uvs = (corners - corners[:, :1]) @ np.stack([tangents, np.cross(normals, tangents)], axis=2) / material.tile_m
    mesh.add_triangles(
        corners,
        np.arange(3 * len(corners)),
        Paint(material),
        (normals + 0.9 * outward).repeat(3, axis=0),
        uvs + rng.random((len(corners), 1, 2)),
        (colors / FOLIAGE_MAP_MEAN).repeat(3, axis=0),
    )


def sample_twig_corners(
    rng: np.random.Generator, roots: np.ndarray, vectors: np.ndarray, widths: np.ndarray, side_twig_count: int
) -> np.ndarray:
    """The (N, 3, 3) corners of one twig along each of `vectors`, and of `side_twig_count` that fork from each."""
    shape = (len(roots), side_twig_count)
    fractions, lengths = rng.uniform(0.15, 0.8, (*shape, 1)), np.linalg.norm(vectors, axis=1)[:, None, None]
    side_roots = roots[:, None] + fractions * vectors[:, None]
    side_vectors = normalize(vectors[:, None] + 0.5 * lengths * rng.standard_normal((*shape, 3)))
    side_vectors *= lengths * (0.85 - 0.45 * fractions)
    widths = np.concatenate([widths, 0.72 * widths.repeat(side_twig_count)])[:, None]
    roots = np.concatenate([roots, side_roots.reshape(-1, 3)])
    vectors = np.concatenate([vectors, side_vectors.reshape(-1, 3)])
    across = normalize(np.cross(vectors, rng.standard_normal(vectors.shape))) * widths / 2
    across *= np.where(np.cross(across, vectors)[:, 2:] < 0, -1, 1)  # the front faces up, where snow settles
    return np.stack([roots - across, roots + across, roots + vectors], axis=1)


@cache
def build_grass_tuft() -> Mesh:
    rng, mesh, blade_count = np.random.default_rng(64), MeshBuilder(Label.VEGETATION), 40
    roots, across = rng.normal(0, (0.06, 0.03, 0), (blade_count, 3)), rng.normal(0, (0.009, 0.009, 0), (blade_count, 3))
    tips = roots + rng.normal((0, 0, 0.16), (0.07, 0.05, 0.05), (blade_count, 3))
    corners = np.stack([roots - across, roots + across, tips], axis=1)
    mesh.add_triangles(corners, np.arange(3 * blade_count), Paint(GRASS_BLADE, (0.14, 0.19, 0.05)))
    return mesh.build()
