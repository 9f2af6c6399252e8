"""Framing: a message is a header and named arrays. docs/protocol.md specifies it; Core/Framing.cs is the C# side."""

import math
import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

import numpy as np

from dataset_spec.errors import FogtownError

VERSION = 2
MAGIC = b"FOGT"
HEADER = struct.Struct("<4sHHI")  # identical in every version, so that a version mismatch can be detected
MAX_BODY_BYTES = 2**30
MAX_FIELDS = 256
MAX_RANK = 4
MAX_FRAME_SIDE = 4096  # in pixels; a frame of this size fits in one message

_TEXT_TYPE_CODE = 0
_DTYPES_BY_CODE = {
    type_code: np.dtype(name) for type_code, name in enumerate(("u1", "<u2", "<i4", "<f4", "<f8"), start=1)
}
_CODES_BY_DTYPE = {dtype: type_code for type_code, dtype in _DTYPES_BY_CODE.items()}

Fields = dict[str, Any]


class MessageKind(IntEnum):
    HELLO = 1
    ERROR = 2
    DONE = 3
    BEGIN = 4
    TEXTURE = 5
    MATERIAL = 6
    MESH = 7
    SCENE = 8
    OPEN = 9
    FRAME = 10
    CAPTURE = 11
    AUTHENTICATE = 12


class LinkError(FogtownError):
    """The peer disconnected, timed out or sent invalid data. The text follows "the player" or "the controller"."""


class Link(Protocol):
    """A bidirectional byte stream."""

    def send(self, data: bytes | memoryview) -> None: ...

    def receive_into(self, buffer: memoryview) -> None:
        """Fill the whole buffer."""

    def close(self) -> None: ...


class Message(NamedTuple):
    kind: MessageKind
    fields: Fields  # text, numbers and arrays; numbers are received as zero-dimensional arrays

    def get_text(self, name: str) -> str:
        if not isinstance(value := self.fields.get(name), str):
            raise LinkError(f"sent a {self.kind.name} message without the text '{name}'")
        return value

    def get_array(self, name: str, dtype: type, shape: tuple[int | None, ...]) -> np.ndarray:
        """`None` in `shape` matches any length."""
        value = self.fields.get(name)
        if not has_dtype_and_shape(value, dtype, shape):
            raise LinkError(f"sent a {self.kind.name} message whose '{name}' is not {dtype.__name__} {shape}")
        return np.asarray(value)


def has_dtype_and_shape(value: Any, dtype: type, shape: tuple[int | None, ...]) -> bool:
    if not isinstance(value, np.ndarray) or not np.issubdtype(value.dtype, dtype) or value.ndim != len(shape):
        return False
    return all(expected in (None, actual) for expected, actual in zip(shape, value.shape, strict=True))


def encode_message(message: Message) -> Iterator[bytes | memoryview]:
    """Yield the chunks of the encoded message. Arrays are not copied."""
    chunks = [chunk for name, value in message.fields.items() for chunk in _encode_field(name, value)]
    if (byte_count := sum(map(len, chunks))) > MAX_BODY_BYTES:
        raise FogtownError(f"a {message.kind.name} message of {byte_count:,} bytes is over the link's limit of 1 GiB")
    yield HEADER.pack(MAGIC, VERSION, message.kind, byte_count)
    yield from chunks


def send(link: Link, message: Message) -> None:
    for chunk in encode_message(message):
        link.send(chunk)


def receive(link: Link, max_body_bytes: int = MAX_BODY_BYTES) -> Message:
    magic, version, kind, byte_count = HEADER.unpack(
        _BodyReader(link, HEADER.size).read_array(np.uint8, (HEADER.size,)).data
    )
    if magic != MAGIC:
        raise LinkError(f"does not use fogtown's protocol: it sent the magic number {magic!r}")
    if version != VERSION:
        raise LinkError(
            f"uses version {version} of the protocol, not {VERSION}; rebuild the player with this version of fogtown"
        )
    if byte_count > max_body_bytes:
        raise LinkError(f"sent a message of {byte_count:,} bytes, over the limit of {max_body_bytes:,}")
    if kind not in iter(MessageKind):
        raise LinkError(f"sent a message of unknown kind {kind}")
    body = _BodyReader(link, byte_count)
    fields: Fields = {}
    while body.remaining_bytes:
        name, value = body.read_field()
        if name in fields or len(fields) == MAX_FIELDS:
            raise LinkError(f"sent a message with {name!r} twice, or with over {MAX_FIELDS} fields")
        fields[name] = value
    return Message(MessageKind(kind), fields)


def _encode_field(name: str, value: Any) -> tuple[bytes, memoryview]:
    if isinstance(value, str):
        type_code, array = _TEXT_TYPE_CODE, np.frombuffer(value.encode(), np.uint8)
    else:
        array = np.asarray(value, order="C")
        if array.dtype not in _CODES_BY_DTYPE:
            array = array.astype(np.uint8 if array.dtype == bool else np.int32, casting="same_kind")
        type_code = _CODES_BY_DTYPE[array.dtype]
    field_header = struct.pack(
        f"<BBB{len(name)}s{array.ndim}I", len(name), type_code, array.ndim, name.encode("ascii"), *array.shape
    )
    return field_header, _view_as_bytes(array)


def _view_as_bytes(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


class _BodyReader:
    """Reads each array directly into its own buffer, and never past the end of the message."""

    def __init__(self, link: Link, byte_count: int) -> None:
        self._link, self.remaining_bytes = link, byte_count

    def read_field(self) -> tuple[str, Any]:
        name_length, type_code, rank = self.read_array(np.uint8, (3,)).tolist()
        if (type_code != _TEXT_TYPE_CODE and type_code not in _DTYPES_BY_CODE) or rank > MAX_RANK:
            raise LinkError(f"sent a field of unknown type {type_code} or of too many dimensions ({rank})")
        name = self._read_text((name_length,))
        shape = tuple(self.read_array("<u4", (rank,)).tolist())
        return name, self._read_text(shape) if type_code == _TEXT_TYPE_CODE else self.read_array(
            _DTYPES_BY_CODE[type_code], shape
        )

    def read_array(self, dtype: Any, shape: tuple[int, ...]) -> np.ndarray:
        byte_count = math.prod(shape) * np.dtype(dtype).itemsize
        if byte_count > self.remaining_bytes or math.prod(max(dimension, 1) for dimension in shape) > MAX_BODY_BYTES:
            raise LinkError("sent a field that runs past the end of its message")
        self.remaining_bytes -= byte_count
        array = np.empty(shape, dtype)
        self._link.receive_into(_view_as_bytes(array))
        return array

    def _read_text(self, shape: tuple[int, ...]) -> str:
        return self.read_array(np.uint8, shape).tobytes().decode(errors="replace")
