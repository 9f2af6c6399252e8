"""Geometry that vehicles and people share."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.modelling.builder import MeshBuilder, Paint

X, Y, Z = range(3)


def rotation_matrix(axis: int, angles: ArrayLike) -> np.ndarray:
    """Right-handed rotations about `axis`. About y, a positive angle pitches the front down."""
    cos, sin = np.cos(angles), np.sin(angles)
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrices = np.zeros((*cos.shape, 3, 3))
    matrices[..., axis, axis] = 1
    matrices[..., first, first] = matrices[..., second, second] = cos
    matrices[..., second, first], matrices[..., first, second] = sin, -sin
    return matrices


def rigid_transform(rotations: np.ndarray, translations: ArrayLike) -> np.ndarray:
    matrices = np.zeros((*rotations.shape[:-2], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = rotations, translations, 1
    return matrices


def rotate_points(rotations: np.ndarray, points: ArrayLike) -> np.ndarray:
    return np.einsum("...ij,...j->...i", rotations, np.asarray(points))


def stack_xyz(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    stacked = np.empty((*np.broadcast(x, y, z).shape, 3))
    stacked[..., X], stacked[..., Y], stacked[..., Z] = x, y, z
    return stacked


def compute_grid_normals(points: np.ndarray) -> np.ndarray:
    """Normals of a (rows, columns, 3) grid. They point outwards if rows ascend and columns run anticlockwise."""
    column_tangents = np.gradient(points, axis=1)
    if np.abs(points[:, 0] - points[:, -1]).max() < 1e-6:
        column_tangents[:, 0] = column_tangents[:, -1] = points[:, 1] - points[:, -2]
    return normalize(np.cross(column_tangents, np.gradient(points, axis=0)))


def add_grid_surface(
    builder: MeshBuilder, points: np.ndarray, paint: Paint, color_factor: ArrayLike = 1.0, uvs: np.ndarray | None = None
) -> None:
    """`color_factor` broadcasts against the grid's rows and columns, and may have a third axis for RGB."""
    colors = np.broadcast_to(color_factor, points.shape if np.ndim(color_factor) == 3 else points.shape[:2])
    builder.add_loft(points, paint, normals=compute_grid_normals(points), uvs=uvs, colors=colors)


def mirror_mesh(mesh: Mesh) -> Mesh:
    """Mirror `mesh` across the plane y = 0."""
    flip = np.array([1, -1, 1], np.float32)
    return replace(
        mesh,
        positions=mesh.positions * flip,
        normals=mesh.normals * flip,
        triangles=mesh.triangles[:, ::-1],
        thin_segments=mesh.thin_segments * np.array([*flip, *flip, 1]),
        lights=tuple(replace(light, position=tuple((light.position * flip).tolist())) for light in mesh.lights),
    )


def extract_submesh(mesh: Mesh, triangle_mask: np.ndarray) -> Mesh:
    """Return the selected triangles of an unskinned mesh, with only the vertices that they reference."""
    vertex_indices, remapped_indices = np.unique(mesh.triangles[triangle_mask], return_inverse=True)
    return replace(
        mesh,
        positions=mesh.positions[vertex_indices],
        normals=mesh.normals[vertex_indices],
        uvs=mesh.uvs[vertex_indices],
        colors=mesh.colors[vertex_indices],
        triangles=remapped_indices.reshape(-1, 3).astype(np.int32),
        material_ids=mesh.material_ids[triangle_mask],
        labels=mesh.labels[triangle_mask],
    )


def signed_power(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * np.abs(values).round(12) ** power


def superellipsoid(
    centre: ArrayLike, size: ArrayLike, roundness: float = 0.5, rows: int = 6, segments: int = 12
) -> np.ndarray:
    """The vertex grid of a superellipsoid: an ellipsoid at `roundness` 1, nearly a box at 0.2."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, rows + 1)[:, None]
    longitude = (np.arange(segments + 1) + 0.5) * (2 * np.pi / segments)
    # The poles keep a small nonzero radius, so that their normals are defined.
    ring_radius = np.maximum(signed_power(np.cos(latitude), roundness), 1e-3)
    x, y = signed_power(np.cos(longitude), roundness), signed_power(np.sin(longitude), roundness)
    unit_points = stack_xyz(
        ring_radius * x / x.max(), ring_radius * y / y.max(), signed_power(np.sin(latitude), roundness)
    )
    return np.asarray(centre) + unit_points * np.asarray(size) / 2
