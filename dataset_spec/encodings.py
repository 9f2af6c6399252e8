"""File encoders and decoders. All encodings are lossless, and equal values give equal bytes.

PNG, TIFF and NPZ are assembled here around ISA-L's deflate, which is four times as fast as zlib's quickest setting at
the same size; no imaging library offers it. It also decodes these PNGs in half of OpenCV's time. On a 1280x720 frame,
tifffile and imageio take three times the CPU time for the depth map, and zipfile five times for the layers.
"""

import io
import math
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import cv2
import numpy as np
from isal import isal_zlib

_DEFLATE_LEVEL = 2
_PNG_HEADER = struct.Struct(">IIBBBBB")
_FLO_HEADER = struct.Struct("<4sii")


class Encoding(NamedTuple):
    suffix: str
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


def encode_png(image: np.ndarray) -> bytes:
    """uint8 or uint16, grey (H, W) or RGB (H, W, 3)."""
    height, width = image.shape[:2]
    rows = np.ascontiguousarray(image, image.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0] = 2  # the Up filter
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = _PNG_HEADER.pack(width, height, 8 * image.itemsize, 2 if image.ndim == 3 else 0, 0, 0, 0)
    segments = [b"\x89PNG\r\n\x1a\n"]
    for kind, body in ((b"IHDR", header), (b"IDAT", _deflate_array(filtered)), (b"IEND", b"")):
        checksum = isal_zlib.crc32(body, isal_zlib.crc32(kind))
        segments += (struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum))
    return b"".join(segments)


def decode_png(content: bytes) -> np.ndarray:
    """The inverse of `encode_png`. Any other PNG needs `decode_image`."""
    width, height, bits, colour_type, *_ = _PNG_HEADER.unpack_from(content, 16)
    shape = (height, width, 3) if colour_type else (height, width)
    size = height + math.prod(shape) * bits // 8
    decompressed = np.frombuffer(isal_zlib.decompress(memoryview(content)[41:-16], bufsize=size), np.uint8)
    filtered = decompressed.reshape(height, -1)[:, 1:]
    rows, previous_row = np.empty(filtered.shape, np.uint8), np.zeros(filtered.shape[1], np.uint8)
    for differences, row in zip(filtered, rows, strict=True):
        previous_row = np.add(previous_row, differences, out=row)
    return rows.view(f">u{bits // 8}").astype(f"u{bits // 8}", copy=False).reshape(shape)


def encode_tiff(image: np.ndarray) -> bytes:
    """float32 (H, W) or (H, W, 3), as one deflated strip with the floating-point predictor."""
    height, width = image.shape[:2]
    channels = 3 if image.ndim == 3 else 1
    # The predictor lays each row out as byte planes, the most significant first, and takes differences along it.
    value_bytes = np.ascontiguousarray(image, "<f4").view(np.uint8).reshape(height, -1, 4)
    planes = np.ascontiguousarray(value_bytes[:, :, ::-1].transpose(0, 2, 1)).reshape(height, -1)
    differences = np.empty_like(planes)
    differences[:, :channels] = planes[:, :channels]
    np.subtract(planes[:, channels:], planes[:, :-channels], out=differences[:, channels:])
    strip = _deflate_array(differences)
    return _build_tiff_header(width, height, channels, len(strip)) + strip


def _build_tiff_header(width: int, height: int, channels: int, strip_size: int) -> bytes:
    short, long = 3, 4
    # Three values do not fit in a directory entry, so they sit before the directory and it holds their offsets.
    bits_offset, formats_offset, directory_offset, strip_offset = 8, 14, 20, 160
    entries = [
        (256, long, 1, width),
        (257, long, 1, height),
        (258, short, channels, bits_offset if channels > 1 else 32),
        (259, short, 1, 8),  # deflate
        (262, short, 1, 2 if channels > 1 else 1),  # RGB or grey
        (273, long, 1, strip_offset),
        (277, short, 1, channels),
        (278, long, 1, height),  # rows in the strip
        (279, long, 1, strip_size),
        (317, short, 1, 3),  # the floating-point predictor
        (339, short, channels, formats_offset if channels > 1 else 3),  # IEEE floats
    ]
    header = struct.pack("<2sHI3H3HH", b"II", 42, directory_offset, 32, 32, 32, 3, 3, 3, len(entries))
    return (header + b"".join(struct.pack("<HHII", *entry) for entry in entries)).ljust(strip_offset, b"\0")


def _deflate_array(data: np.ndarray) -> bytes:
    return isal_zlib.compress(data.data, _DEFLATE_LEVEL)


def decode_image(content: bytes) -> np.ndarray:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    assert image is not None
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB, dst=image) if image.ndim == 3 else image


def encode_npy(array: np.ndarray) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()


def encode_npz(arrays: Mapping[str, np.ndarray]) -> bytes:
    """A deflated ZIP archive. Its timestamps are fixed at 1980, so that the bytes are reproducible."""
    members, directory = b"", b""
    for key, array in arrays.items():
        name, uncompressed = f"{key}.npy".encode(), encode_npy(array)
        compressed = isal_zlib.compress(uncompressed, _DEFLATE_LEVEL, wbits=-15)
        sizes = isal_zlib.crc32(uncompressed), len(compressed), len(uncompressed), len(name), 0
        entry = struct.pack("<5H3I2H", 20, 0, 8, 0, 33, *sizes)  # version, flags, deflate, time, date
        directory += b"PK\1\2\x14\0" + entry + struct.pack("<10xI", len(members)) + name
        members += b"PK\3\4" + entry + name + compressed
    end = struct.pack("<4s4x2H2I2x", b"PK\5\6", len(arrays), len(arrays), len(directory), len(members))
    return members + directory + end


def decode_npz(content: bytes) -> dict[str, np.ndarray]:
    return dict(np.load(io.BytesIO(content), allow_pickle=False))


def encode_flo(flow: np.ndarray) -> bytes:
    """float32 (H, W, 2) in Middlebury's format. It is not compressed, which keeps flow cheap in time."""
    header = _FLO_HEADER.pack(b"PIEH", flow.shape[1], flow.shape[0])
    return b"".join((header, np.ascontiguousarray(flow, "<f4").data))


def decode_flo(content: bytes) -> np.ndarray:
    _, width, height = _FLO_HEADER.unpack_from(content)
    return np.frombuffer(content, "<f4", offset=_FLO_HEADER.size).reshape(height, width, 2).copy()


PNG = Encoding(".png", encode_png, decode_png)
MASK = Encoding(".png", lambda mask: encode_png(mask * np.uint8(255)), lambda content: decode_png(content) > 0)
TIFF = Encoding(".tiff", encode_tiff, decode_image)
FLO = Encoding(".flo", encode_flo, decode_flo)
NPZ = Encoding(".npz", encode_npz, decode_npz)
