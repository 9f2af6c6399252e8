"""Snow cover. It has no thickness, so depth and labels are those of the city without snow."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Material, Mesh
from pycontrol.world.city.materials.haze import is_distant
from pycontrol.world.city.ruts import STREET_MAP_SIZE_M, Ruts, generate_street_rut_map
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, smoothstep
from pycontrol.world.network.model import StreetNetwork

_TILE_M = 6.0
# The minimum z component of the normal of a face that is covered.
_MIN_NORMAL_Z, _LEAF_MIN_NORMAL_Z, _VEHICLE_MIN_NORMAL_Z = 0.55, 0.62, 0.86
_TRODDEN_LABELS = (Label.ROAD, Label.SIDEWALK, Label.PARKING)


class SnowCover:
    def __init__(self, network: StreetNetwork) -> None:
        self._ruts = ruts = Ruts(network) if network.streets else None
        self._origin, stains = np.zeros(2), []
        if ruts:
            self._origin = ruts.origin
            stains = [
                (ruts.draw_overview_map(), ruts.overview_size_m),
                *((generate_street_rut_map(lanes), STREET_MAP_SIZE_M) for lanes in ruts.layouts),
            ]
        rutted_materials = [
            replace(
                _get_snow_material(trodden=True),
                name="rutted snow",
                roughness=0.5,
                stain_map=image,
                stain_scale=_TILE_M / side_m,
            )
            for image, side_m in stains
        ]
        self._materials = (_get_snow_material(trodden=False), _get_snow_material(trodden=True), *rutted_materials)

    def cover_mesh(self, mesh: Mesh) -> Mesh:
        """Assign snow materials to upward faces, duplicating their vertices for new UVs and colours."""
        is_foliage = mesh.labels == Label.VEGETATION
        min_normal_z = np.where(
            mesh.labels >= Label.CAR, _VEHICLE_MIN_NORMAL_Z, np.where(is_foliage, _LEAF_MIN_NORMAL_Z, _MIN_NORMAL_Z)
        )
        min_normal_z[mesh.labels == Label.SIDEWALK] = -1  # snow also covers vertical kerb faces
        # Water and emissive materials are not covered, and distant materials keep their haze.
        accepts_snow = np.array(
            [
                material.name != "water" and not is_distant(material) and not any(material.emission_nits)
                for material in mesh.materials
            ]
        )
        accepts_snow &= [
            material.alpha_map is None for material in mesh.materials
        ]  # snow would fill an alpha map's holes
        covered_indices = np.flatnonzero(
            (mesh.normals[:, 2][mesh.triangles].mean(axis=1) > min_normal_z) & accepts_snow[mesh.material_ids]
        )
        corners = mesh.triangles[covered_indices].ravel()
        coordinates = mesh.positions[mesh.triangles[covered_indices], :2] - self._origin
        material_offsets = np.isin(mesh.labels[covered_indices], _TRODDEN_LABELS).astype(int)
        if self._ruts and len(road_indices := np.flatnonzero(mesh.labels[covered_indices] == Label.ROAD)):
            layouts, street_coordinates = self._ruts.project_onto_streets(coordinates[road_indices] + self._origin)
            material_offsets[road_indices] = 3 + layouts
            coordinates[road_indices[layouts >= 0]] = street_coordinates[layouts >= 0]
        # Foliage keeps some of its colour.
        colors = np.where(is_foliage[covered_indices].repeat(3)[:, None], 0.75 + 0.5 * mesh.colors[corners], 1).clip(
            0, 1
        )
        triangles, material_ids = mesh.triangles.copy(), mesh.material_ids.copy()
        triangles[covered_indices] = len(mesh.positions) + np.arange(len(corners)).reshape(-1, 3)
        material_ids[covered_indices] = len(mesh.materials) + material_offsets
        return replace(
            mesh,
            positions=np.concatenate([mesh.positions, mesh.positions[corners]]),
            normals=np.concatenate([mesh.normals, mesh.normals[corners]]),
            uvs=np.concatenate([mesh.uvs, coordinates.reshape(-1, 2) / _TILE_M], dtype=np.float32),
            colors=np.concatenate([mesh.colors, colors], dtype=np.float32),
            triangles=triangles,
            material_ids=material_ids,
            materials=(*map(_desaturate_foliage, mesh.materials), *self._materials),
        )


def _desaturate_foliage(material: Material) -> Material:
    """Leaves that snow does not cover are wet and dull."""
    return _get_dull_leaf_material(material) if material.name == "leaf" else material


@lru_cache(8)
def _get_dull_leaf_material(material: Material) -> Material:
    return replace(material, color=(0.8, 0.7, 0.9))


@cache
def _get_snow_material(trodden: bool) -> Material:
    rng = np.random.default_rng(72)
    drifts, grain = generate_noise(rng, 512, 110, 1.9), generate_noise(rng, 512, 5, 0.9)
    footprints = smoothstep(0.3, 1.6, generate_noise(rng, 512, 22, 1.9) + 0.4 * drifts + 0.3 * grain) * trodden
    grey = 0.86 + 0.015 * drifts + (0.015 + 0.03 * trodden) * grain - 0.22 * footprints
    return Material(
        "trodden snow" if trodden else "snow",
        (0.96, 0.975, 1.0),
        roughness=0.65,
        reflectance=0.02,
        color_map=encode_color_map(grey),
        normal_map=compute_normal_map(0.014 * drifts - 0.018 * footprints + 0.001 * grain, _TILE_M),
    )
