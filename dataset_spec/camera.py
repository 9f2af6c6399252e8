"""The camera's part of a recipe."""

import math
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from dataset_spec.model import Model

MAX_SIDE = 8192
DEFAULT_FOV_DEG = 80.0
FieldOfView = Annotated[float, Field(ge=1, le=170)]


class _Preset(NamedTuple):
    defaults: dict[str, float]
    fx: float
    fy: float
    cx: float
    cy: float


# From one calibration file of each dataset.
_PRESETS = {
    "kitti": _Preset(
        {"width": 1242, "height": 375, "mount_height_m": 1.65, "baseline_m": 0.54},
        fx=721.5377,
        fy=721.5377,
        cx=609.5593,
        cy=172.854,
    ),
    "cityscapes": _Preset(
        {"width": 2048, "height": 1024, "mount_height_m": 1.22, "baseline_m": 0.209313},
        fx=2262.52,
        fy=2265.30,
        cx=1096.98,
        cy=513.137,
    ),
}


class CameraSpec(Model):
    """A pinhole camera. Its focal length comes from one of `fov_deg`, `fx` and `preset`."""

    preset: Literal["kitti", "cityscapes"] | None = None
    """Sets every other key's default. At another width the horizontal field of view stays the same."""
    width: int = Field(default=1280, ge=1, le=MAX_SIDE)
    height: int = Field(default=720, ge=1, le=MAX_SIDE)
    fov_deg: FieldOfView | None = None
    """The horizontal field of view; 80 by default."""
    fx: float | None = Field(default=None, ge=0.01, le=1e6)
    """The focal length in pixels."""
    fy: float | None = Field(default=None, ge=0.01, le=1e6)
    """Equal to fx by default."""
    cx: float | None = Field(default=None, ge=-MAX_SIDE, le=2 * MAX_SIDE)
    """The principal point; the image's centre by default. Integer coordinates are pixel centres."""
    cy: float | None = Field(default=None, ge=-MAX_SIDE, le=2 * MAX_SIDE)
    mount_height_m: float = Field(default=1.5, ge=0.1, le=100)
    """Above the road, on a vehicle."""
    baseline_m: float = Field(default=0.3, gt=0, le=5)
    """How far to the right the second camera of a stereo pair is."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset_defaults(cls, data: Any) -> Any:
        if isinstance(data, dict) and (preset := _PRESETS.get(str(data.get("preset")))):
            return preset.defaults | data
        return data

    @model_validator(mode="after")
    def _validate_focal_length(self) -> Self:
        if self.fov_deg is not None and self.fx is not None:
            raise ValueError("fov_deg and fx both set the focal length; remove one")
        if self.fy is not None and self.fx is None:
            raise ValueError("fy needs fx as well")
        return self

    @property
    def intrinsics(self) -> np.ndarray:
        fx = fy = self.fx or self.width / 2 / math.tan(math.radians(self.fov_deg or DEFAULT_FOV_DEG) / 2)
        cx, cy = (self.width - 1) / 2, (self.height - 1) / 2
        if self.preset:
            preset = _PRESETS[self.preset]
            scale_x, scale_y = self.width / preset.defaults["width"], self.height / preset.defaults["height"]
            cx, cy = preset.cx * scale_x + (scale_x - 1) / 2, preset.cy * scale_y + (scale_y - 1) / 2
            if self.fx is None and self.fov_deg is None:
                fx, fy = preset.fx * scale_x, preset.fy * scale_x
        cx, cy = cx if self.cx is None else self.cx, cy if self.cy is None else self.cy
        return np.array([[fx, 0.0, cx], [0.0, self.fy or fy, cy], [0.0, 0.0, 1.0]])
