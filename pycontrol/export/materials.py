"""Convert materials to glTF. No extension is required: a viewer without one renders the core PBR material."""

from typing import Any

import cv2
import numpy as np

from dataset_spec.srgb import linear_from_srgb
from pycontrol.export.glb import GlbBuilder
from pycontrol.scene.model import RGB, WHITE, Material

# Reflectance of glTF's dielectrics at normal incidence.
_DIELECTRIC_F0 = 0.04


class MaterialTable:
    """Writes one glTF material per (material, tint, lamp state), and each texture once."""

    def __init__(self, glb: GlbBuilder, exposure: float) -> None:
        self._glb, self._exposure = glb, exposure
        self._material_indices: dict[tuple[Material, RGB, bool], int] = {}
        self._textures: dict[int, int] = {}
        self._alpha_mask_textures: dict[tuple[int, int], int] = {}
        self._mean_stains: dict[Material, np.ndarray] = {}
        self._extensions: set[str] = set()

    def get_material_index(self, material: Material, tint: RGB, lamps: int) -> int:
        key = (material, tint if material.tinted else WHITE, not material.lamp or bool(material.lamp & lamps))
        if key not in self._material_indices:
            self._material_indices[key] = self._glb.add_entry("materials", self._build_material(*key))
        return self._material_indices[key]

    def _build_material(self, material: Material, tint: RGB, is_lit: bool) -> dict[str, Any]:
        color = np.clip(np.multiply(material.color, tint) * self._compute_mean_stain(material), 0, 1)
        pbr = {
            "baseColorFactor": [*color.tolist(), 1.0],
            "metallicFactor": float(material.metallic),
            "roughnessFactor": float(material.roughness),
        }
        entry: dict[str, Any] = {"name": material.name, "doubleSided": True, "pbrMetallicRoughness": pbr}
        if material.alpha_map is not None:
            pbr["baseColorTexture"], entry["alphaMode"] = (
                self._get_alpha_mask_texture(material.color_map, material.alpha_map),
                "MASK",
            )
        elif material.color_map is not None:
            pbr["baseColorTexture"] = self._get_texture(material.color_map)
        if material.metallic_roughness_map is not None:
            pbr["metallicRoughnessTexture"] = self._get_texture(material.metallic_roughness_map)
        if material.normal_map is not None:
            entry["normalTexture"] = self._get_texture(material.normal_map)
        extensions = _build_extensions(material)
        emission = np.multiply(material.emission_nits, self._exposure * is_lit)
        if emission.any():
            strength = max(float(emission.max()), 1.0)
            entry["emissiveFactor"] = (emission / strength).tolist()
            if (
                emissive_map := material.color_map if material.emission_map is None else material.emission_map
            ) is not None:
                entry["emissiveTexture"] = self._get_texture(emissive_map)
            if strength > 1:
                extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": strength}
        for name in sorted(extensions.keys() - self._extensions):
            self._extensions.add(name)
            self._glb.add_entry("extensionsUsed", name)
        return entry | {"extensions": extensions} if extensions else entry

    def _compute_mean_stain(self, material: Material) -> np.ndarray:
        """glTF has no second colour texture, so `stain_map` is reduced to its mean linear colour."""
        if material.stain_map is None:
            return np.ones(3)
        if material not in self._mean_stains:
            self._mean_stains[material] = linear_from_srgb(material.stain_map).mean(axis=(0, 1), dtype=float)
        return self._mean_stains[material]

    def _get_alpha_mask_texture(self, colors: np.ndarray | None, alpha: np.ndarray) -> Any:
        """glTF stores alpha in the base colour texture. Sizes are powers of two, so upscaling moves no texel edge."""
        if (key := (id(colors), id(alpha))) not in self._alpha_mask_textures:
            layers = np.full((1, 1, 3), 255, np.uint8) if colors is None else colors, alpha
            size = max(layer.shape[1] for layer in layers), max(len(layer) for layer in layers)
            rgba = np.dstack([cv2.resize(layer, size, interpolation=cv2.INTER_NEAREST) for layer in layers])[..., :4]
            self._alpha_mask_textures[key] = self._glb.add_texture(rgba)
        return {"index": self._alpha_mask_textures[key]}

    def _get_texture(self, image: np.ndarray) -> Any:
        if id(image) not in self._textures:
            self._textures[id(image)] = self._glb.add_texture(image)
        return {"index": self._textures[id(image)]}


def has_textures(material: Material) -> bool:
    """Whether the exported material references a texture."""
    maps = material.color_map, material.normal_map, material.metallic_roughness_map, material.emission_map
    return any(image is not None for image in (*maps, material.alpha_map))


def _build_extensions(material: Material) -> dict[str, Any]:
    extensions: dict[str, Any] = {}
    if material.clearcoat:
        extensions["KHR_materials_clearcoat"] = {"clearcoatFactor": 1.0}
    if material.transmission:
        extensions["KHR_materials_transmission"] = {"transmissionFactor": float(material.transmission)}
    ratio = float(material.reflectance) / _DIELECTRIC_F0
    if ratio != 1:
        # Only the colour factor may exceed one.
        specular = {"specularFactor": ratio} if ratio < 1 else {"specularColorFactor": [ratio] * 3}
        extensions["KHR_materials_specular"] = specular
    return extensions
