"""An external image's intrinsics: from a field of view, a matrix, a calibration file or the depth format's default."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dataset_spec.camera import CameraSpec
from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.model import decode_text, read_bytes_limited
from dataset_spec.plain_yaml import parse_yaml

CAMERA_SUFFIXES = (".json", ".txt", ".yaml", ".yml")
_MAX_BYTES = 2**20
_DEFAULT_FOV_DEG = {"kitti": 81.4, "vkitti": 81.2, "carla": 90.0, "cityscapes": 48.7}
_KITTI_ROW = re.compile(r"^[ \t]*(?:P2|P_rect_02)[ \t]*:(.*)$", re.MULTILINE | re.IGNORECASE)


class Calibration(NamedTuple):
    matrix: np.ndarray
    baseline_m: float | None = None
    is_assumed: bool = False  # the focal length is a default, not user input


def resolve_calibration(
    width: int, height: int, depth_format: str | None, fov_deg: float | None, intrinsics: Any
) -> Calibration:
    if intrinsics is not None and fov_deg is not None:
        raise FogtownError("give the field of view or the camera, not both")
    if intrinsics is None:
        fov = _DEFAULT_FOV_DEG.get(str(depth_format)) if fov_deg is None else fov_deg
        focal = validate_model(CameraSpec, {"width": 1, "fov_deg": fov}, "").intrinsics[0, 0] * width
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        return Calibration(matrix, is_assumed=fov_deg is None)
    calibration = intrinsics if isinstance(intrinsics, Calibration) else Calibration(_validate_matrix(intrinsics))
    cx, cy = calibration.matrix[:2, 2]
    if not (-1 <= cx <= width and -1 <= cy <= height):
        raise FogtownError(
            f"the camera's principal point ({cx:g}, {cy:g}) is outside the {width}x{height} image; "
            "scale the calibration with the image"
        )
    return calibration


def _validate_matrix(intrinsics: Any) -> np.ndarray:
    error = FogtownError("intrinsics: expected [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels")
    try:
        matrix = np.array(intrinsics, float)
    except TypeError, ValueError:
        raise error from None
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all() or min(matrix[0, 0], matrix[1, 1]) < 0.01:
        raise error
    if matrix[2].tolist() != [0, 0, 1]:
        raise error
    return matrix


def read_calibration(path: Path) -> Calibration:
    """KITTI's calibration text, Cityscapes' JSON, or fx, fy, cx and cy as JSON or YAML."""
    text = decode_text(read_bytes_limited(path, _MAX_BYTES), str(path))
    try:
        if row := _KITTI_ROW.search(text.replace("\r", "\n")):
            projection = np.array(row[1].split(), float).reshape(3, 4)
            fields = dict(zip(("fx", "fy", "cx", "cy"), projection[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(), strict=True))
        else:
            fields = _extract_camera_fields(
                json.loads(text) if path.suffix.lower() == ".json" else parse_yaml(text, str(path))
            )
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        cause = f" ({error})" if isinstance(error, json.JSONDecodeError | FogtownError) else ""
        raise FogtownError(
            f"{path} is not a camera file{cause}: expected KITTI's line P2 with 12 numbers, Cityscapes' JSON, "
            "or the keys fx, cx and cy in JSON or YAML"
        ) from None
    camera = validate_model(CameraSpec, fields, str(path))
    return Calibration(camera.intrinsics, camera.baseline_m if "baseline_m" in fields else None)


def _extract_camera_fields(data: Any) -> dict[str, Any]:
    if "intrinsic" in data:
        intrinsic = data["intrinsic"]
        stereo_fields = {"baseline_m": data["extrinsic"]["baseline"]} if "extrinsic" in data else {}
        data = {
            "fx": intrinsic["fx"],
            "fy": float(intrinsic["fy"]),
            "cx": intrinsic["u0"],
            "cy": intrinsic["v0"],
        } | stereo_fields
    return data | {key: float(data[key]) for key in ("fx", "cx", "cy")}
