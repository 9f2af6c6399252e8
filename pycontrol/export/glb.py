"""The binary glTF 2.0 container: a JSON document and one buffer."""

import json
import struct
from collections import defaultdict
from typing import Any

import cv2
import numpy as np

from dataset_spec.errors import FogtownError

ARRAY_BUFFER, ELEMENT_ARRAY_BUFFER = 34962, 34963
_COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}


class GlbBuilder:
    def __init__(self) -> None:
        self._arrays: dict[str, list[Any]] = defaultdict(list)
        self._blocks: list[bytes] = []
        self._byte_length = 0

    def add_entry(self, array_name: str, entry: Any) -> int:
        """Append `entry` to the top-level array `array_name` and return its index."""
        self._arrays[array_name].append(entry)
        return len(self._arrays[array_name]) - 1

    def add_accessor(self, values: np.ndarray, target: int = ARRAY_BUFFER, **properties: Any) -> int:
        entry = {
            "bufferView": self._add_buffer_view(values.astype(values.dtype.newbyteorder("<")).tobytes(), target=target),
            "componentType": _COMPONENT_TYPES[values.dtype.name],
            "count": len(values),
            "type": "SCALAR" if values.ndim == 1 else f"VEC{values.shape[1]}",
        }
        return self.add_entry("accessors", entry | properties)

    def add_texture(self, image: np.ndarray) -> int:
        """Add an RGB or RGBA image as a texture with glTF's default sampler (repeat wrapping)."""
        png = cv2.imencode(".png", image[..., [2, 1, 0, 3][: image.shape[2]]])[1].tobytes()
        source = self.add_entry("images", {"bufferView": self._add_buffer_view(png), "mimeType": "image/png"})
        return self.add_entry("textures", {"source": source})

    def to_bytes(self) -> bytes:
        document: dict[str, Any] = {"asset": {"version": "2.0", "generator": "fogtown"}, "scene": 0, **self._arrays}
        if self._byte_length:
            document["buffers"] = [{"byteLength": self._byte_length}]
        json_chunk = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
        json_chunk += b" " * (-len(json_chunk) % 4)
        total_bytes = 20 + len(json_chunk) + (8 + self._byte_length if self._byte_length else 0)
        if total_bytes >= 2**32:
            raise FogtownError("the scene is larger than a .glb file's limit of 4 GiB; lower the traffic")
        chunks = [struct.pack("<4sIII4s", b"glTF", 2, total_bytes, len(json_chunk), b"JSON"), json_chunk]
        if self._byte_length:
            chunks += [struct.pack("<I4s", self._byte_length, b"BIN\0"), *self._blocks]
        return b"".join(chunks)

    def _add_buffer_view(self, content: bytes, **properties: int) -> int:
        entry = {"buffer": 0, "byteOffset": self._byte_length, "byteLength": len(content), **properties}
        padding = bytes(-len(content) % 4)
        self._blocks += [content, padding]
        self._byte_length += len(content) + len(padding)
        return self.add_entry("bufferViews", entry)
