"""A validated glTF document, and the arrays in its buffers."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from dataset_spec.errors import FogtownError
from dataset_spec.gltf_file import GltfContent
from pycontrol.world.importers.gltf import schema

_log = logging.getLogger("fogtown")
_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_COMPONENT_COUNTS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
MATERIAL_EXTENSIONS = tuple(
    f"KHR_materials_{name}"
    for name in ("clearcoat", "transmission", "emissive_strength", "ior", "specular", "pbrSpecularGlossiness", "unlit")
)
_SUPPORTED_EXTENSIONS = {
    *MATERIAL_EXTENSIONS,
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "EXT_texture_webp",
    "EXT_mesh_gpu_instancing",
}
_REMEDIES = {
    "KHR_draco_mesh_compression": "export it without Draco compression",
    "EXT_meshopt_compression": "export it without meshopt compression",
    "KHR_texture_basisu": "export it with PNG or JPEG textures in place of KTX2",
}


class Document:
    def __init__(self, file: GltfContent) -> None:
        self.name, self._parts = file.name, file.parts
        self._warned: set[str] = set()
        try:
            self.gltf = schema.Gltf.model_validate_json(self._parts.document)
        except ValidationError as error:
            raise self._convert_validation_error(error) from None
        for extension in self.gltf.extensions_required:
            if extension not in _SUPPORTED_EXTENSIONS:
                remedy = _REMEDIES.get(extension, "export it without that extension")
                raise FogtownError(f"{self.name} requires {extension[:80]}, which fogtown cannot read; {remedy}")

    def make_format_error(self, problem: str) -> FogtownError:
        return FogtownError(f"{self.name} is not valid glTF 2.0: {problem}; export it again")

    def warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            _log.warning("%s: %s", self.name, problem)

    def get_item[Item](self, items: Sequence[Item], index: int, item_type: str) -> Item:
        if index >= len(items):
            raise self.make_format_error(f"it refers to {item_type} {index}, but has {len(items)}")
        return items[index]

    def parse_extensions[AnyEntry: schema.Entry](
        self, entry: schema.Entry, model: type[AnyEntry], *names: str
    ) -> AnyEntry:
        """Merge the keys of the extensions `names` of `entry`, and validate them as `model`."""
        keys: dict[str, Any] = {}
        for name in names:
            if isinstance(extension_keys := entry.extensions.get(name), dict):
                keys |= extension_keys
        try:
            return model.model_validate(keys)
        except ValidationError as error:
            raise self._convert_validation_error(error) from None

    def read_content(self, entry: schema.Buffer) -> bytes | memoryview:
        """Return the bytes of a buffer or an image."""
        if entry.uri:
            return self._parts.by_uri[entry.uri]
        if not isinstance(entry, schema.Image):
            return self._parts.binary
        if entry.buffer_view is None:
            raise self.make_format_error("an image has no data")
        return self._read_buffer_view(entry.buffer_view)[0]

    def get_accessor_count(self, index: int) -> int:
        return self.get_item(self.gltf.accessors, index, "accessor").count

    def read_integers(self, index: int, width: int) -> np.ndarray:
        values = self._read_accessor(index, (width,))
        if values.dtype.kind != "u":
            raise self.make_format_error(f"accessor {index} must have an unsigned integer component type")
        return values

    def read_floats(self, index: int, *widths: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return the selected `rows` of accessor `index` as float32 (count, width)."""
        raw = self._read_accessor(index, widths)[rows]
        if not np.abs(values := raw.astype(np.float32)).max(initial=0) < 1e9:
            raise self.make_format_error(f"accessor {index} contains NaN or a magnitude of 1e9 or more")
        if self.gltf.accessors[index].normalized and raw.dtype.kind != "f":
            return np.maximum(values / np.iinfo(raw.dtype).max, -1)
        return values

    def _read_accessor(self, index: int, widths: tuple[int, ...]) -> np.ndarray:
        accessor = self.get_item(self.gltf.accessors, index, "accessor")
        if (width := _COMPONENT_COUNTS.get(accessor.type, 0)) not in widths:
            raise self.make_format_error(f"accessor {index} has type {accessor.type}, which is invalid for its use")
        dtype = _DTYPES[accessor.component_type]
        if accessor.buffer_view is None:
            values = np.broadcast_to(np.zeros(width, dtype), (accessor.count, width))
        else:
            values = self._read_array(accessor.buffer_view, accessor.byte_offset, dtype, accessor.count, width)
        if sparse := accessor.sparse:
            sparse_indices, sparse_values = sparse.indices, sparse.values
            rows = self._read_array(
                sparse_indices.buffer_view,
                sparse_indices.byte_offset,
                _DTYPES[sparse_indices.component_type],
                sparse.count,
                1,
            )[:, 0]
            if rows.max(initial=0) >= len(values):
                raise self.make_format_error(f"accessor {index} has sparse indices out of range")
            values = values.copy()
            values[rows] = self._read_array(
                sparse_values.buffer_view, sparse_values.byte_offset, dtype, sparse.count, width
            )
        return values

    def _read_array(self, view_index: int, offset: int, dtype: str, count: int, width: int) -> np.ndarray:
        content, stride = self._read_buffer_view(view_index)
        item_size = np.dtype(dtype).itemsize
        stride = stride or item_size * width
        if offset + stride * (max(count, 1) - 1) + item_size * width > len(content) or stride > 252:
            raise self.make_format_error(f"an accessor reads past the end of buffer view {view_index}")
        return np.ndarray((count, width), dtype, content, offset, (stride, item_size))

    def _read_buffer_view(self, index: int) -> tuple[memoryview, int]:
        view = self.get_item(self.gltf.buffer_views, index, "buffer view")
        content = memoryview(self.read_content(self.get_item(self.gltf.buffers, view.buffer, "buffer")))
        if view.byte_offset + view.byte_length > len(content):
            raise self.make_format_error(f"buffer {view.buffer} is truncated")
        return content[view.byte_offset : view.byte_offset + view.byte_length], view.byte_stride

    def _convert_validation_error(self, error: ValidationError) -> FogtownError:
        problem = error.errors(include_url=False)[0]
        return self.make_format_error(f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].lower()}")
