"""Materials and their mip-mapped textures in the layout that kernels read."""

import math
from collections.abc import Collection
from itertools import pairwise

import cv2
import numpy as np

from dataset_spec.srgb import LINEAR_FROM_CODE
from pycontrol.engines.builtin.tables import PackedMaterial, Texture
from pycontrol.jit import f32, kernel
from pycontrol.jit.devices import Buffer, Device
from pycontrol.jit.vec import splat, unpack_bytes
from pycontrol.scene.model import Material

_MAP_IS_SRGB = {
    "color_map": True,
    "stain_map": True,
    "emission_map": True,
    "normal_map": False,
    "metallic_roughness_map": False,
    "wetness_map": False,
    "alpha_map": False,
}
_SCALAR_FIELDS = [
    name for name in PackedMaterial.dtype.names or () if isinstance(getattr(Material(""), name, None), int | float)
]
_ROOT_FROM_SRGB = np.rint(255 * np.sqrt(LINEAR_FROM_CODE)).astype(np.uint8)
_ROOT_FROM_CODE = np.rint(np.sqrt(255 * np.arange(256))).astype(np.uint8)


class MaterialTable:
    def __init__(self, device: Device, materials: Collection[Material], exposure: float) -> None:
        self._device = device
        self._texture_indices: dict[tuple[int, bool], int] = {}
        # Index 0 stands for no texture.
        self._textures, self._means = [np.zeros(1, Texture.dtype)], [np.ones(4)]
        self._texel_buffers: list[Buffer] = []
        rows = np.zeros(len(materials), PackedMaterial.dtype)
        for row, material in zip(rows, materials, strict=True):
            self._pack_material(row, material, exposure)
        self.has_cut_outs = bool(rows["alpha_map"].any())
        self.materials = device.upload(rows)
        self.textures = device.upload(np.concatenate(self._textures, dtype=Texture.dtype))

    def _pack_material(self, row: np.void, material: Material, exposure: float) -> None:
        for name in _SCALAR_FIELDS:
            row[name] = getattr(material, name)
        for name, is_srgb in _MAP_IS_SRGB.items():
            if (image := getattr(material, name)) is not None:
                row[name], row["has_maps"] = self._add_texture(image, is_srgb), True
        row["color"], row["emission"] = (*material.color, 0), np.array((*material.emission_nits, 0)) * exposure
        row["mean_albedo"] = row["color"] * self._means[row["color_map"]] * self._means[row["stain_map"]]
        row["mean_emission"] = row["emission"] * self._means[row["emission_map"] or row["color_map"]]

    def _add_texture(self, image: np.ndarray, is_srgb: bool) -> int:
        key = id(image), is_srgb
        if key not in self._texture_indices:
            texels, starts = _build_mip_chain(image, is_srgb)
            self._texel_buffers.append(self._device.upload(texels))
            texture = np.zeros(1, Texture.dtype)
            texture["texels"], texture["last_level"] = self._texel_buffers[-1].address, len(starts) - 1
            texture["height"], texture["width"] = image.shape[:2]
            texture["level_starts"][0, : len(starts)] = starts
            self._texture_indices[key] = len(self._textures)
            self._textures.append(texture)
            self._means.append((texels[-1:].view(np.uint8) / 255) ** 2)
        return self._texture_indices[key]


def _build_mip_chain(image: np.ndarray, is_srgb: bool) -> tuple[np.ndarray, np.ndarray]:
    """The texels of all levels, and the index at which each level starts."""
    height, width, _ = image.shape
    if height & (height - 1) or width & (width - 1):
        raise ValueError(f"a texture's sides must be powers of two, not {width}x{height}")
    shapes = [(max(height >> level, 1), max(width >> level, 1)) for level in range(max(height, width).bit_length())]
    ends = np.cumsum([rows * columns for rows, columns in shapes])
    texels = np.empty(ends[-1], np.uint32)
    levels = [level.reshape(shape) for level, shape in zip(np.split(texels, ends[:-1]), shapes, strict=True)]
    finest = levels[0].view(np.uint8).reshape(height, width, 4)
    cv2.LUT(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), _ROOT_FROM_SRGB if is_srgb else _ROOT_FROM_CODE, finest)
    for source, target in pairwise(levels):
        _downsample(source, target)
    return texels, np.append(0, ends[:-1])


@kernel
def _downsample(source: np.ndarray, target: np.ndarray) -> None:
    """Halves are rounded up and down in turn, or each level would be a little brighter than the last."""
    row_count, column_count = source.shape
    for y in range(len(target)):
        upper, lower = source[2 * y], source[min(2 * y + 1, row_count - 1)]
        for x in range(target.shape[1]):
            total, right = splat(0), min(2 * x + 1, column_count - 1)
            for texel in (upper[2 * x], upper[right], lower[2 * x], lower[right]):
                total += unpack_bytes(texel) * unpack_bytes(texel)
            word, rounding = 0, f32(0.4 if (x + y) % 2 else 0.6)
            for square in (total.w, total.z, total.y, total.x):
                word = word << 8 | int(math.sqrt(square * f32(0.25)) + rounding)
            target[y, x] = word
