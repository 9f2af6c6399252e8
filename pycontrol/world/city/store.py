"""Serialization of a `City` as one file.

The file holds the aligned array data, the CBOR encoding of the dataclasses that refer to the arrays, the length of that
encoding, and a CRC-32 of all preceding bytes. CBOR value sharing preserves the identity of meshes, materials and
textures that have several references. Loaded arrays are views of one buffer: in a fresh process, that is faster than
allocating thousands of arrays, as safetensors and NPZ do.
"""

import dataclasses
import math
from pathlib import Path
from typing import IO, Any

import cbor2
import numpy as np
import shapely
from isal.isal_zlib import crc32

from pycontrol.scene import model as scene_model
from pycontrol.world.city import model
from pycontrol.world.network import model as network

_DATACLASSES: dict[str, Any] = {
    name: value
    for module in (scene_model, model, network)
    for name, value in vars(module).items()
    if dataclasses.is_dataclass(value)
}
_ALIGNMENT = 64
_OBJECT_TAG = 27  # the registered CBOR tag for a type name followed by constructor arguments


def save_city(city: model.City, file: IO[bytes]) -> None:
    checksum = 0

    def write_bytes(data: bytes | memoryview) -> None:
        nonlocal checksum
        checksum = crc32(data, checksum)
        file.write(data)

    @cbor2.shareable_encoder
    def encode_object(encoder: cbor2.CBOREncoder, value: Any) -> None:
        content: tuple[Any, ...]
        if isinstance(value, np.ndarray):
            write_bytes(bytes(-file.tell() % _ALIGNMENT))
            content = "ndarray", value.dtype.str, value.shape, file.tell()
            write_bytes(np.ravel(value).view(np.uint8).data)
        elif isinstance(value, shapely.Geometry):
            content = "Geometry", value.wkb
        else:
            content = type(value).__name__, *(getattr(value, field.name) for field in dataclasses.fields(value))
        encoder.encode(cbor2.CBORTag(_OBJECT_TAG, content))

    write_bytes(structure := cbor2.dumps(city, default=encode_object, value_sharing=True))
    write_bytes(len(structure).to_bytes(8))
    write_bytes(checksum.to_bytes(4))


def read_city(path: Path) -> model.City:
    """Raises ValueError if the file is corrupt."""
    buffer = np.fromfile(path, np.uint8)
    if len(buffer) < 12 or crc32(buffer[:-4].data) != int.from_bytes(buffer[-4:].data):
        raise ValueError(f"{path} is corrupt: its CRC-32 does not match")

    def decode_object(content: tuple[Any, ...], _immutable: bool) -> Any:
        type_name, *arguments = content
        if type_name == "ndarray":
            dtype, shape, offset = arguments
            return np.frombuffer(buffer, dtype, math.prod(shape), offset).reshape(shape)
        if type_name == "Geometry":
            return shapely.from_wkb(*arguments)
        names = (field.name for field in dataclasses.fields(_DATACLASSES[type_name]))
        return _DATACLASSES[type_name](**dict(zip(names, arguments, strict=True)))

    structure = buffer[-12 - int.from_bytes(buffer[-12:-4].data) : -12].tobytes()
    return cbor2.loads(structure, semantic_decoders={_OBJECT_TAG: decode_object}, immutable=True)
