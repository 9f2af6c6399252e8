"""Convert glTF materials to `Material`."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.scene.model import RGB, Material
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.document import MATERIAL_EXTENSIONS, Document
from pycontrol.world.importers.gltf.textures import TextureReader, UvMapping

MAX_MATERIALS = 20_000
# glTF viewers display an emission of 1 as white; this luminance does the same at daytime exposure.
_WHITE_NITS = 8000.0
_MIN_GLASS_OPACITY, _MAX_GLASS_OPACITY = 0.03, 0.93
_MAX_MAP_TRANSMISSION = 0.8  # transmittance at a transmission map value of 1
# Barycentric coordinates at which a triangle's opacity is sampled: its centroid, and towards each vertex.
_SAMPLE_BARYCENTRICS = np.array([(2, 2, 2), (4, 1, 1), (1, 4, 1), (1, 1, 4)]) / 6


class ImportedMaterial(NamedTuple):
    """A converted glTF material. Its alpha-blended triangles may be assigned a glass material instead."""

    base_material: Material
    layout: UvMapping
    opacity: np.ndarray | None = None  # float (H, W), for a material that is partly glass

    def assign_materials(self, uvs: np.ndarray, triangles: np.ndarray) -> tuple[tuple[Material, ...], np.ndarray]:
        """Return materials and per-triangle ids. Uniformly translucent triangles are glass; the rest are cutouts."""
        if self.opacity is None:
            return (self.base_material,), np.zeros(len(triangles), np.uint16)
        size = np.array(self.opacity.shape[::-1])
        columns, rows = np.moveaxis(
            np.minimum((_SAMPLE_BARYCENTRICS @ uvs[triangles] % 1 * size).astype(int), size - 1), -1, 0
        )
        samples = self.opacity[rows, columns]
        is_glass = (
            (samples > _MIN_GLASS_OPACITY).all(axis=1)
            & (samples < _MAX_GLASS_OPACITY).all(axis=1)
            & (np.ptp(samples, axis=1) < 0.15)
        )
        if not is_glass.any():
            return (self.base_material,), np.zeros(len(triangles), np.uint16)
        return (
            self.base_material,
            _make_glass_material(self.base_material, round(float(samples[is_glass].mean()), 2)),
        ), is_glass.astype(np.uint16)


class MaterialReader:
    def __init__(self, document: Document) -> None:
        if (count := len(document.gltf.materials)) > MAX_MATERIALS:
            raise FogtownError(f"{document.name} has {count} materials; merge them to get under {MAX_MATERIALS}")
        self._document, self._textures = document, TextureReader(document)
        self.read_material = cache(self._read_material)

    def _read_material(self, index: int | None) -> ImportedMaterial:
        if index is None:  # the glTF default is fully metallic, which is rarely intended
            return ImportedMaterial(Material("", (0.6, 0.6, 0.6)), UvMapping())
        entry = self._document.get_item(self._document.gltf.materials, index, "material")
        extensions = self._document.parse_extensions(entry, schema.MaterialExtensions, *MATERIAL_EXTENSIONS)
        pbr = _to_metallic_roughness(entry, extensions)
        layout, maps = self._read_maps(entry, pbr, extensions)
        is_emissive = entry.emissive_texture is None or "emission" in maps
        normal_reflectance = (
            ((extensions.ior - 1) / (extensions.ior + 1)) ** 2
            * extensions.specular_factor
            * max(extensions.specular_color_factor)
        )
        base_material = Material(
            entry.name or "",
            _clamp_color(pbr.base_color_factor),
            roughness=_clamp_unit(pbr.roughness_factor),
            metallic=_clamp_unit(pbr.metallic_factor),
            reflectance=0.0 if "KHR_materials_unlit" in entry.extensions else _clamp_unit(normal_reflectance),
            clearcoat=extensions.clearcoat_factor >= 0.5,
            transmission=0.0 if extensions.transmission_texture else _clamp_unit(extensions.transmission_factor),
            emission_nits=_clamp_color(
                entry.emissive_factor, _WHITE_NITS * max(extensions.emissive_strength, 0) * is_emissive
            ),
            color_map=maps.get("color"),
            normal_map=maps.get("normal"),
            emission_map=maps.get("emission"),
            metallic_roughness_map=maps.get("metallic_roughness"),
        )
        if entry.alpha_mode == "OPAQUE":
            if "transmission" not in maps:
                return ImportedMaterial(base_material, layout)
            return ImportedMaterial(
                base_material,
                layout,
                1 - maps["transmission"][..., 0] / 255 * extensions.transmission_factor * _MAX_MAP_TRANSMISSION,
            )
        alpha = self._textures.read_alpha(pbr.base_color_texture) if pbr.base_color_texture else np.full((1, 1), 255)
        opacity = alpha * np.float32(pbr.base_color_factor[3] / 255)
        if (is_cutout := opacity < (entry.alpha_cutoff if entry.alpha_mode == "MASK" else 0.5)).any():
            base_material = replace(
                base_material, alpha_map=np.repeat(~is_cutout[..., None] * np.uint8(255), 3, axis=2)
            )
        return ImportedMaterial(base_material, layout, opacity if entry.alpha_mode == "BLEND" else None)

    def _read_maps(
        self, entry: schema.Material, pbr: schema.MetallicRoughness, extensions: schema.MaterialExtensions
    ) -> tuple[UvMapping, dict[str, np.ndarray]]:
        """A mesh has one UV set, so only the maps with the same UV mapping as the first are kept."""
        texture_infos = {
            "color": pbr.base_color_texture,
            "emission": entry.emissive_texture,
            "normal": entry.normal_texture,
            "metallic_roughness": pbr.metallic_roughness_texture,
            "transmission": extensions.transmission_texture,
        }
        layouts = {map_name: self._textures.read_uv_mapping(info) for map_name, info in texture_infos.items() if info}
        layout = next(iter(layouts.values()), UvMapping())
        maps = {
            map_name: self._textures.read_rgb(info)
            for map_name, info in texture_infos.items()
            if info and layouts[map_name] == layout
        }
        if len(maps) < len(layouts):
            self._document.warn(f"material {entry.name!r} has maps with different UV mappings; some are ignored")
        if entry.emissive_texture is None and any(entry.emissive_factor) and "color" in maps:
            maps["emission"] = np.full((1, 1, 3), 255, np.uint8)  # otherwise the colour map would tint the emission
        if entry.normal_texture and (scale := entry.normal_texture.scale) != 1 and "normal" in maps:
            scaled_normals = (maps["normal"] - np.float32(127.5)) * (scale, scale, 1)
            maps["normal"] = (scaled_normals + 128).clip(0, 255).astype(np.uint8)
        return layout, maps


def _to_metallic_roughness(entry: schema.Material, extensions: schema.MaterialExtensions) -> schema.MetallicRoughness:
    pbr = entry.pbr_metallic_roughness
    if "KHR_materials_unlit" in entry.extensions:
        return pbr.model_copy(update={"metallic_factor": 0, "roughness_factor": 1, "metallic_roughness_texture": None})
    if "KHR_materials_pbrSpecularGlossiness" not in entry.extensions:
        return pbr
    return schema.MetallicRoughness.model_construct(
        base_color_factor=extensions.diffuse_factor,
        base_color_texture=extensions.diffuse_texture,
        metallic_factor=0.0,
        roughness_factor=max(1 - extensions.glossiness_factor, 0.4),  # an unread glossiness map may lower the factor
    )


@lru_cache(maxsize=256)
def _make_glass_material(base_material: Material, opacity: float) -> Material:
    """Return glass with the transmittance of alpha blending at `opacity`, slightly tinted by the base colour."""
    transmittance = _clamp_color(
        1 - opacity + 0.5 * opacity * np.array(base_material.color) * (base_material.color_map is None)
    )
    return Material(base_material.name, transmittance, roughness=0.02, transmission=1.0)


def _clamp_unit(value: float) -> float:
    return min(max(float(value), 0.0), 1.0)


def _clamp_color(channels: tuple[float, ...] | np.ndarray, gain: float = 1.0) -> RGB:
    return gain * _clamp_unit(channels[0]), gain * _clamp_unit(channels[1]), gain * _clamp_unit(channels[2])
