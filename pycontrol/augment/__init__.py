"""Weather augmentation of external images with depth. `fogtown fog` and training loops both call `add_fog`."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.medium import ParticipatingMedium, ViewContext
from dataset_spec.model import Model
from dataset_spec.recipe import Seed
from pycontrol.augment.airlight import estimate_airlight
from pycontrol.augment.cameras import Calibration, resolve_calibration
from pycontrol.augment.darkness import require_matching_light
from pycontrol.augment.depth_completion import complete_depth
from pycontrol.augment.depth_formats import decode_depth
from pycontrol.augment.sky import estimate_sky_edges
from pycontrol.util.image_files import convert_to_rgb
from pycontrol.weather import StoredView, apply_weather

__all__ = ["add_fog", "fill_depth"]

# A photograph has no pose, so assume a level camera 1.5 m above the ground, facing north.
_WORLD_FROM_CAMERA = np.array([[1, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 1.5], [0, 0, 0, 1]])


class _SeedAndTime(Model):
    seed: Seed
    time_s: float = Field(ge=0, le=1e6)


def add_fog(
    image: ArrayLike,
    depth: ArrayLike,
    visibility_m: float | None = None,
    *,
    depth_format: str | None = None,
    fov_deg: float | None = None,
    intrinsics: ArrayLike | Calibration | None = None,
    seed: int = 0,
    time_s: float = 0.0,
    **settings: Any,
) -> np.ndarray:
    """The sRGB image in fog, or in any other weather, with its own shape and type.

    `image` is grey or RGB, with or without alpha: uint8, uint16, or floats in 0..1. `depth` is z in metres, infinite
    on sky and zero or NaN where unknown, unless `depth_format` says otherwise. The `settings` are the keys of a
    recipe's condition. `seed` and `time_s` determine the positions of fog banks, rain and snow.
    """
    visibility_setting = {} if visibility_m is None else {"visibility_m": visibility_m}
    weather = validate_model(WeatherSpec, visibility_setting | settings, "add_fog()")
    seed_and_time = validate_model(_SeedAndTime, {"seed": seed, "time_s": time_s}, "add_fog()")
    image = np.asarray(image)
    rgb = _convert_to_integer_rgb(image)
    metres, matrix = _decode_depth_and_intrinsics(rgb, depth, depth_format, fov_deg, intrinsics)
    if metres.min() > 0:
        view = StoredView(rgb, metres, matrix)
    else:
        metres = complete_depth(_convert_to_uint8(rgb), metres)
        view = StoredView(rgb, metres, matrix).with_edges(estimate_sky_edges(_convert_to_uint8(rgb), metres))
    require_matching_light(weather, rgb, metres)
    airlight = np.asarray(weather.airlight or estimate_airlight(rgb, metres))
    medium = ParticipatingMedium(
        weather, ViewContext(_WORLD_FROM_CAMERA, airlight, seed_and_time.time_s, seed_and_time.seed)
    )
    return _restore_input_format(image, apply_weather(view, medium)["weather"])


def fill_depth(
    image: ArrayLike,
    depth: ArrayLike,
    *,
    depth_format: str | None = None,
    fov_deg: float | None = None,
    intrinsics: ArrayLike | Calibration | None = None,
) -> np.ndarray:
    """float32 (H, W) metres with no holes, infinite on sky: the depth that `add_fog` uses."""
    rgb = _convert_to_integer_rgb(np.asarray(image))
    return complete_depth(
        _convert_to_uint8(rgb), _decode_depth_and_intrinsics(rgb, depth, depth_format, fov_deg, intrinsics)[0]
    )


def _decode_depth_and_intrinsics(
    rgb: np.ndarray, depth: ArrayLike, depth_format: str | None, fov_deg: float | None, intrinsics: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Depth in metres, with holes unfilled, and the intrinsic matrix."""
    depth, (height, width) = np.asarray(depth), rgb.shape[:2]
    if depth.shape[:2] != (height, width):
        size = "x".join(map(str, depth.shape[1::-1]))
        raise FogtownError(f"the image is {width}x{height} but its depth is {size}; give both the same size")
    calibration = resolve_calibration(width, height, depth_format, fov_deg, intrinsics)
    return decode_depth(depth, depth_format, calibration), calibration.matrix


def _convert_to_integer_rgb(image: np.ndarray) -> np.ndarray:
    """RGB, uint8 or uint16."""
    if image.ndim not in (2, 3) or not image.size or np.atleast_3d(image).shape[2] > 4:
        raise FogtownError(f"the image has the shape {image.shape}; give (H, W) or (H, W, C), with the channels last")
    if image.dtype in (np.uint8, np.uint16):
        return convert_to_rgb(image)
    if image.dtype.kind != "f" or not 0 <= image.min() <= image.max() <= 1.001:
        raise FogtownError(f"the image must be uint8, uint16, or floats from 0 to 1; this {image.dtype} image is not")
    floats = convert_to_rgb(image).astype(np.float32, copy=False)
    return cv2.addWeighted(floats, 65535, floats, 0, 0, dtype=cv2.CV_16U)


def _convert_to_uint8(rgb: np.ndarray) -> np.ndarray:
    return rgb if rgb.dtype == np.uint8 else (rgb >> 8).astype(np.uint8)


def _restore_input_format(image: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    channels = np.atleast_3d(image)
    colours = rgb if channels.shape[2] >= 3 else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None]
    if image.dtype.kind == "f":
        colours = (colours / np.float32(65535)).astype(image.dtype, copy=False)
    has_alpha = channels.shape[2] in (2, 4)
    return (np.dstack([colours, channels[..., -1]]) if has_alpha else colours).reshape(image.shape)
