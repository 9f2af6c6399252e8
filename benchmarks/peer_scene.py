"""The quickest form of a scene for another renderer: one flat mesh of diffuse vertex colours, and a panorama."""

from functools import cache
from typing import NamedTuple

import numpy as np

from dataset_spec.srgb import linear_from_srgb
from pycontrol.scene.model import Daylight, FrameState, Material, Scene
from pycontrol.scene.skinning import skin_mesh
from pycontrol.scene.transforms import transform_points


class FlatMesh(NamedTuple):
    positions: np.ndarray
    colors: np.ndarray
    triangles: np.ndarray


def flatten_scene(scene: Scene, state: FrameState) -> FlatMesh:
    positions, colors, triangles, vertex_count = [], [], [], 0
    for instance_index, instance in enumerate(scene.instances):
        mesh = instance.mesh
        positions.append(
            transform_points(state.world_from_mesh[instance_index], skin_mesh(mesh, state.bones.get(instance_index))[0])
        )
        palette = np.array(
            [_compute_mean_albedo(material) * (instance.tint if material.tinted else 1) for material in mesh.materials]
        )
        material_of_vertex = np.zeros(len(mesh.positions), int)
        material_of_vertex[mesh.triangles] = mesh.material_ids[:, None]
        colors.append((mesh.colors * palette[material_of_vertex]).astype(np.float32))
        triangles.append(mesh.triangles + vertex_count)
        vertex_count += len(mesh.positions)
    return FlatMesh(np.concatenate(positions, dtype=np.float32), np.concatenate(colors), np.concatenate(triangles))


@cache
def _compute_mean_albedo(material: Material) -> np.ndarray:
    albedo = np.array(material.color)
    for image in material.color_map, material.stain_map:
        if image is not None:
            albedo = albedo * linear_from_srgb(image[::4, ::4]).mean(axis=(0, 1))
    return albedo


def make_panorama(daylight: Daylight, rows: int = 256) -> np.ndarray:
    polar, azimuth = np.meshgrid(
        np.linspace(0, np.pi, rows), np.linspace(0, 2 * np.pi, 2 * rows, endpoint=False), indexing="ij"
    )
    east, north, up = np.sin(polar) * np.sin(azimuth), np.sin(polar) * np.cos(azimuth), np.cos(polar)
    size = len(daylight.sky)
    columns, lines = (((axis / (1 + abs(up)) + 1) * size / 2).astype(int).clip(0, size - 1) for axis in (east, north))
    return np.where(up[..., None] > 0, daylight.sky[lines, columns], daylight.ground).astype(np.float32)
