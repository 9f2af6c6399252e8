"""Decode other datasets' depth formats to metres: infinite on sky, and zero or NaN where unknown."""

import io
from pathlib import Path

import cv2
import numpy as np

from dataset_spec.camera import CameraSpec
from dataset_spec.errors import FogtownError
from dataset_spec.model import read_bytes_limited, suggest_choice
from pycontrol.augment.cameras import Calibration
from pycontrol.util.image_files import MAX_IMAGE_BYTES, Raster, read_raster

DEPTH_FORMATS = ("kitti", "cityscapes", "vkitti", "carla", "mm", "metres")
DEPTH_SUFFIXES = (".png", ".npy", ".tif", ".tiff", ".pfm", ".pgm")
_DEPTH_FORMAT_HINT = f"set --depth-format (depth_format in Python) to one of {', '.join(DEPTH_FORMATS)}"
_CARLA_FAR_M, _MAX_UINT16 = 1000.0, 65535
# Floats with no depth_format are accepted as metres only if some lie in this range, as in any street scene.
_PLAUSIBLE_M = (1.0, 200.0)
# Stereo matching leaves islands of false disparity, above all in the sky.
_MAX_SPECKLE_FRACTION, _MAX_SPECKLE_DIFFERENCE = 2e-4, 128


def read_depth(path: Path) -> Raster:
    """Read the raw values, without decoding."""
    if path.suffix.lower() != ".npy":
        return read_raster(path)
    content = read_bytes_limited(path, MAX_IMAGE_BYTES)
    try:
        values = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except ValueError, EOFError, MemoryError:
        raise FogtownError(f"{path} is damaged, or is not a NumPy array of numbers") from None
    return Raster(values[0] if values.ndim == 3 and len(values) == 1 and values.shape[2] > 4 else values)


def decode_depth(values: np.ndarray, depth_format: str | None, camera: Calibration) -> np.ndarray:
    """float32 (H, W)."""
    if depth_format not in (None, *DEPTH_FORMATS):
        raise FogtownError(f"unknown depth format {depth_format!r}; {suggest_choice(str(depth_format), DEPTH_FORMATS)}")
    if values.dtype.kind not in "uif":
        raise FogtownError(f"the depth has {values.dtype} values; expected integers or floats")
    if depth_format == "carla":
        return _decode_carla_depth(values)
    if values.ndim == 3 and (values[..., :3] == values[..., :1]).all():
        values = values[..., 0]
    if values.ndim != 2:
        raise FogtownError("the depth has colour channels, which give no scale unless --depth-format is carla")
    if depth_format is None:
        _check_metric_depth(values)
    if depth_format in (None, "metres"):
        return np.asarray(values, np.float32)
    if values.dtype.itemsize == 1 or (values.dtype.kind == "f" and depth_format != "mm"):
        raise FogtownError(f"{depth_format} depth is 16-bit integers, but this is {values.dtype}; was it converted?")
    if depth_format == "cityscapes":
        return _decode_cityscapes_disparity(values, camera)
    metres = values.astype(np.float32) / {"kitti": 256, "vkitti": 100, "mm": 1000}[str(depth_format)]
    if depth_format == "vkitti":
        metres[values == _MAX_UINT16] = np.inf
    elif values.dtype == np.uint16:
        metres[values == _MAX_UINT16] = 0  # out of range
    return metres


def _check_metric_depth(values: np.ndarray) -> None:
    if values.dtype.kind != "f":
        raise FogtownError(
            f"the depth has {values.dtype} values, whose scale differs between datasets; {_DEPTH_FORMAT_HINT}"
        )
    for sample in (values[::16, ::16], values):
        if ((sample > _PLAUSIBLE_M[0]) & (sample < _PLAUSIBLE_M[1])).any():
            return
    raise FogtownError(
        f"no depth lies between {_PLAUSIBLE_M[0]:g} and {_PLAUSIBLE_M[1]:g}, so it may be relative, or in another "
        f"unit than metres; {_DEPTH_FORMAT_HINT}"
    )


def _decode_carla_depth(values: np.ndarray) -> np.ndarray:
    if values.dtype != np.uint8 or values.ndim != 3 or values.shape[2] < 3:
        raise FogtownError("carla depth is the raw 8-bit RGB image, and this is not; save it with no colour converter")
    red, green, blue = (values[..., channel].astype(np.float32) for channel in range(3))
    normalised_depth = (red + 256 * green + 65536 * blue) / (2**24 - 1)
    return np.where(normalised_depth < 1, normalised_depth * _CARLA_FAR_M, np.float32(np.inf))


def _decode_cityscapes_disparity(values: np.ndarray, camera: Calibration) -> np.ndarray:
    default_camera = CameraSpec(preset="cityscapes")
    if camera.is_assumed and values.shape[1] != default_camera.width:
        raise FogtownError(
            f"cityscapes disparity needs the focal length when the image is not {default_camera.width} pixels wide; "
            "give the camera or the field of view"
        )
    half_disparity = ((values.astype(np.int32) + 1) // 2).astype(np.int16)
    cv2.filterSpeckles(half_disparity, 0, int(_MAX_SPECKLE_FRACTION * values.size), _MAX_SPECKLE_DIFFERENCE)
    with np.errstate(divide="ignore"):
        metres = np.float32(256 * camera.matrix[0, 0] * (camera.baseline_m or default_camera.baseline_m)) / (
            values - np.float32(1)
        )
    return np.where(half_disparity != 0, metres, 0).astype(np.float32, copy=False)
