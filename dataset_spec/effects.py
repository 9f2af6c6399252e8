"""The recipe's keys for camera effects."""

from typing import Any, Literal

from pydantic import Field, model_validator

from dataset_spec.model import Model

CameraPresetName = Literal["dashcam", "automotive", "cctv"]
_BASIC_DEFAULTS = {"tone_curve": False, "noise": 0.0, "vignette": 0.0, "bloom": 0.0}


class EffectsSpec(Model):
    """What a real camera adds, to the clear and the foggy images alike. An unset key is the preset's, or else off."""

    preset: CameraPresetName | None = None
    """A kind of camera, whose parameters are drawn from the sequence's seed. The other keys override them."""
    tone_curve: bool | None = None
    """Roll highlights off and add contrast."""
    noise: float | None = Field(default=None, ge=0, le=0.5)
    """The standard deviation of sensor noise at white, in linear light."""
    vignette: float | None = Field(default=None, ge=0, le=1)
    """The fraction of light lost in the corners."""
    bloom: float | None = Field(default=None, ge=0, le=1)
    """The fraction of light that the lens spreads into a glow."""
    exposure_ev: float | None = Field(default=None, ge=-8, le=8)
    """Exposure compensation in stops. It replaces a preset's metering error."""
    blur: float | None = Field(default=None, ge=0, le=10)
    """The standard deviation of lens blur, in pixels of an image whose longer side is 640."""
    chromatic_aberration: float | None = Field(default=None, ge=0, le=5)
    """The displacement of red and blue from green in the corners, in the same unit as `blur`."""
    flare: float | None = Field(default=None, ge=0, le=1)
    """The strength of the ghost images of the sun and lamps."""
    windscreen: float | None = Field(default=None, ge=0, le=1)
    """The strength of the windscreen's tint, veiling glare, dirt and dashboard reflection."""
    color_cast: float | None = Field(default=None, ge=0, le=1)
    """The standard deviation of the white balance error, in stops of red against blue."""
    saturation: float | None = Field(default=None, ge=0, le=3)
    """Scales chroma: 0 is monochrome, and 1 is unchanged."""
    sharpening: float | None = Field(default=None, ge=0, le=5)
    """The gain of the unsharp mask."""
    jpeg_quality: int | None = Field(default=None, ge=1, le=100)
    """The quality of the camera's compression. 100 disables it."""

    @model_validator(mode="before")
    @classmethod
    def _apply_basic_defaults(cls, data: Any) -> Any:
        """Without a preset, an unset basic key equals an explicit zero, which is what manifests store."""
        if isinstance(data, dict) and data.get("preset") is None:
            return data | {key: value for key, value in _BASIC_DEFAULTS.items() if data.get(key) is None}
        return data

    @property
    def uses_camera_model(self) -> bool:
        """Whether any key is set other than `tone_curve`, `noise`, `vignette` and `bloom`."""
        return any(value is not None for key, value in self if key not in _BASIC_DEFAULTS)

    @property
    def enabled(self) -> bool:
        return self.uses_camera_model or bool(self.tone_curve or self.noise or self.vignette or self.bloom)
