"""Read and write external image files."""

import io
import warnings
from pathlib import Path
from typing import NamedTuple

import cv2
import imageio.v3 as iio
import numpy as np
from PIL import ExifTags, Image

from dataset_spec.encodings import encode_png
from dataset_spec.errors import FogtownError
from dataset_spec.model import read_bytes_limited

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".ppm", ".pgm")
MAX_IMAGE_PIXELS = 2**26
MAX_IMAGE_BYTES = 2**29
_16_BIT_SUFFIXES = (".png", ".tif", ".tiff", ".ppm", ".pgm")
_MAX_SIDE_PIXELS = {".jpg": 65_500, ".jpeg": 65_500, ".webp": 16_383}


class Raster(NamedTuple):
    """A file's pixels: grey (H, W), RGB or RGBA."""

    stored: np.ndarray
    orientation: int = 1  # the EXIF orientation tag

    @property
    def upright(self) -> np.ndarray:
        """The pixels with the EXIF orientation applied."""
        pixels = self.stored.swapaxes(0, 1) if self.orientation in (5, 6, 7, 8) else self.stored
        row_step, column_step = (
            -1 if self.orientation in flipping_codes else 1 for flipping_codes in ((3, 4, 7, 8), (2, 3, 6, 7))
        )
        return np.ascontiguousarray(pixels[::row_step, ::column_step])


def read_raster(path: Path) -> Raster:
    """Pillow reads the header, and OpenCV the pixels, because Pillow truncates 16-bit colour to 8 bits.

    imageio does not fit here: its metadata reader decodes a whole PNG, and its OpenCV plugin rejects multi-channel
    float64 and int32 TIFF files.
    """
    content = read_bytes_limited(path, MAX_IMAGE_BYTES)
    unreadable_error = FogtownError(f"{path} is damaged or is not an image; use PNG, JPEG, TIFF, WebP or BMP")
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(content)) as header:
            if header.width * header.height > MAX_IMAGE_PIXELS:
                raise Image.DecompressionBombError
            # OpenCV applies a TIFF's orientation itself. getexif() would decode a whole PNG that has no EXIF.
            has_exif = header.format != "TIFF" and "exif" in header.info
            orientation = header.getexif().get(ExifTags.Base.Orientation, 1) if has_exif else 1
            grey_with_alpha = header.mode == "LA"
    except Image.DecompressionBombError:
        raise FogtownError(f"{path} has more than the limit of {MAX_IMAGE_PIXELS:,} pixels; scale it down") from None
    except (OSError, ValueError, SyntaxError):
        raise unreadable_error from None
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise unreadable_error
    return Raster(
        pixels[..., [0, 3]] if grey_with_alpha and pixels.shape[2:] == (4,) else _convert_bgr_to_rgb(pixels),
        orientation,
    )


def read_rgb_image(path: Path) -> np.ndarray:
    """Upright RGB (H, W, 3), uint8 or uint16."""
    pixels = read_raster(path).upright
    if pixels.dtype not in (np.uint8, np.uint16):
        raise FogtownError(f"{path} has {pixels.dtype} values; save it with 8 or 16 bits per channel")
    return convert_to_rgb(pixels)


def convert_to_rgb(pixels: np.ndarray) -> np.ndarray:
    """Replicate grey to three channels, and drop alpha."""
    pixels = np.atleast_3d(pixels)
    return np.ascontiguousarray(pixels[..., :3]) if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2)


def encode_image(pixels: np.ndarray, suffix: str) -> bytes:
    """The file's content. Alpha and 16 bits are kept where the format has them."""
    suffix, channels = suffix.lower(), np.atleast_3d(pixels).shape[2]
    if pixels.dtype == np.uint16 and suffix not in _16_BIT_SUFFIXES:
        pixels = cv2.convertScaleAbs(pixels, alpha=1 / 257)
    if suffix == ".png" and channels in (1, 3):
        return encode_png(pixels)
    if suffix == ".pgm":
        pixels = cv2.cvtColor(convert_to_rgb(pixels), cv2.COLOR_RGB2GRAY)
    elif suffix in (".ppm", ".jpg", ".jpeg") and (channels > 1 or suffix == ".ppm"):
        pixels = convert_to_rgb(pixels)
    elif channels == 2:
        pixels = pixels[..., [0, 0, 0, 1]]
    height, width = pixels.shape[:2]
    # Checked first, because imageio prints a traceback from its finaliser after an encoder fails.
    if max(height, width) > _MAX_SIDE_PIXELS.get(suffix, MAX_IMAGE_PIXELS):
        raise FogtownError(f"an image of {width}x{height} cannot be a {suffix} file; use .png")
    try:
        return iio.imwrite("<bytes>", pixels, plugin="opencv", extension=suffix)
    except OSError as error:
        raise FogtownError(f"cannot encode an image of {width}x{height} as {suffix}: {error}") from None


def _convert_bgr_to_rgb(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
