"""The public dehazing functions: input validation and conversion to and from planar float32."""

from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import cv2
import numpy as np
from numpy.typing import ArrayLike

from dataset_spec.errors import FogtownError
from pycontrol.dehaze.methods.sarf_like import remove_haze_by_wavelength
from pycontrol.dehaze.model import MIN_AIRLIGHT, DehazeResult
from pycontrol.dehaze.registry import DEFAULT_METHOD, METHODS, parse_method_name

MAX_PIXELS = 120_000_000
_INTEGER_DEPTHS = {np.dtype(np.uint8): cv2.CV_8U, np.dtype(np.uint16): cv2.CV_16U}


def dehaze(image: ArrayLike, method: str = DEFAULT_METHOD, *, airlight: ArrayLike | None = None) -> DehazeResult:
    """Remove the haze from an RGB (H, W, 3) or grey (H, W) image: uint8, uint16, or floats in 0..1.

    A known `airlight` is a grey level or a colour in 0..1, encoded as the image is.
    """
    module, function = METHODS[parse_method_name(method)].function.split(".")
    image = np.asarray(image)
    if image.ndim not in (2, 3) or image.shape[2:] not in ((), (1,), (3,)):
        raise FogtownError(f"an image to dehaze must have the shape (H, W, 3) or (H, W), not {image.shape}")
    planes = convert_to_planes(image)
    method_function = getattr(import_module(f"pycontrol.dehaze.methods.{module}"), function)
    result = method_function(planes if len(planes) == 3 else planes.repeat(3, axis=0), validate_airlight(airlight))
    if len(planes) == 1:
        result = replace(result, image=result.image.mean(axis=0, keepdims=True))
    return _restore_input_format(result, image)


def dehaze_bands(
    bands: ArrayLike,
    wavelengths_nm: Sequence[float],
    *,
    exponent: float | None = None,
    airlight: ArrayLike | None = None,
) -> DehazeResult:
    """`esarf-like` for a multispectral (H, W, bands) image.

    Scattering falls as wavelength ** -exponent: 0 in fog, about 1 in haze, and 4 in clear air. By default the
    exponent is estimated from the visible bands.
    """
    bands, wavelengths = np.asarray(bands), np.asarray(wavelengths_nm, np.float32)
    if bands.ndim != 3 or wavelengths.shape != bands.shape[2:]:
        raise FogtownError(
            f"expected bands of shape (H, W, bands) and one wavelength per band, "
            f"not shape {bands.shape} and {wavelengths.size} wavelengths"
        )
    if not np.all((wavelengths >= 100) & (wavelengths <= 20_000)):
        raise FogtownError(f"wavelengths must be in nanometres, from 100 to 20,000, not {wavelengths.tolist()}")
    if exponent is not None and not 0 <= exponent <= 4:
        raise FogtownError(f"the exponent must be from 0 to 4, not {exponent}")
    known_airlight = validate_airlight(airlight, len(wavelengths))
    return _restore_input_format(
        remove_haze_by_wavelength(convert_to_planes(bands), known_airlight, wavelengths, exponent), bands
    )


def validate_airlight(airlight: ArrayLike | None, channels: int = 3) -> np.ndarray | None:
    if airlight is None:
        return None
    error_message = f"the airlight must be one number or {channels}, each from 0 to 1, not {airlight}"
    try:
        levels = np.broadcast_to(np.asarray(airlight, np.float32), channels)
    except TypeError, ValueError:
        raise FogtownError(error_message) from None
    if not np.all((levels >= 0) & (levels <= 1)):
        raise FogtownError(error_message)
    return np.maximum(levels, MIN_AIRLIGHT)


def convert_to_planes(image: np.ndarray) -> np.ndarray:
    """Convert an (H, W[, channels]) image to float32 (channels, H, W) in 0..1."""
    height, width = image.shape[:2]
    if not image.size or height * width > MAX_PIXELS:
        raise FogtownError(f"an image must have from 1 to {MAX_PIXELS:,} pixels, not {width}x{height}")
    channels = image.reshape(height, width, -1)
    if image.dtype in _INTEGER_DEPTHS:
        planes = np.empty((channels.shape[2], height, width), np.float32)
        for plane, codes in zip(planes, cv2.split(channels), strict=True):
            np.divide(codes, np.float32(np.iinfo(image.dtype).max), out=plane)
        return planes
    if image.dtype.kind != "f":
        raise FogtownError(f"an image must be uint8, uint16 or floating point, not {image.dtype}")
    low, high = image.min(), image.max()
    # Resampling and rounding leave values a little outside the range.
    if not (low >= -0.01 and high <= 1.01):
        raise FogtownError(f"a floating-point image must lie in 0..1, but this one spans {low:g} to {high:g}")
    return np.ascontiguousarray(channels.transpose(2, 0, 1), np.float32).clip(0, 1)


def _restore_input_format(result: DehazeResult, input_image: np.ndarray) -> DehazeResult:
    if input_image.dtype in _INTEGER_DEPTHS:
        # One pass that scales, rounds and clips.
        max_value, depth = np.iinfo(input_image.dtype).max, _INTEGER_DEPTHS[input_image.dtype]
        image = cv2.merge([cv2.addWeighted(plane, max_value, plane, 0, 0, dtype=depth) for plane in result.image])
    else:
        image = np.ascontiguousarray(result.image.clip(0, 1).transpose(1, 2, 0), input_image.dtype)
    return replace(result, image=image.reshape(input_image.shape))
