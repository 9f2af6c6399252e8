"""The parts of a recipe that are applied after rendering: weather, then camera effects."""

from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from dataset_spec.model import Model, Name, require_unique_names
from dataset_spec.weather_presets import PRESETS, PresetName


def _expand_grey_to_rgb(value: Any) -> Any:
    return (value,) * 3 if isinstance(value, str | int | float) else value


_Level = Annotated[float, Field(ge=0, le=1)]
_Channels = tuple[_Level, _Level, _Level]
Colour = Annotated[_Channels, BeforeValidator(_expand_grey_to_rgb, json_schema_input_type=_Channels | _Level)]
_Visibility = Annotated[float, Field(ge=0.001, le=1e9)]
_Speed = Annotated[float, Field(ge=-60, le=60)]
_VISIBILITY_KEYS = ("visibility_m", "visibility_range_m", "visibility_over_time")
MAX_VISIBILITY_STEPS = 100
MAX_CONDITIONS = 32
# The context of a dump that is to be edited and loaded again.
EDITABLE = "editable"


class VisibilityAt(Model):
    time_s: float = Field(ge=0)
    visibility_m: _Visibility


class WeatherSpec(Model):
    """One condition, applied to every frame. Its keys combine."""

    preset: PresetName | None = None
    """Sets the other keys' defaults, and the sky and hour of sequences that state none."""
    visibility_m: _Visibility | None = None
    """Where a black target keeps 5% contrast, at ground level. By default 300, or what the rain and snow leave."""
    visibility_range_m: tuple[_Visibility, _Visibility] | None = None
    """Each sequence draws its visibility between these two, evenly in the logarithm."""
    visibility_over_time: tuple[VisibilityAt, ...] | None = Field(
        default=None, min_length=1, max_length=MAX_VISIBILITY_STEPS
    )
    """Visibility at some times, in order. Between them it changes at a steady ratio."""
    airlight: Colour | None = None
    """The fog's colour in linear light, as a grey level or [red, green, blue]. By default it suits the sun and sky."""
    space: Literal["linear", "encoded"] = "linear"
    """`encoded` mixes the sRGB values, as Foggy Cityscapes and FRIDA do."""
    layer_height_m: float | None = Field(default=None, ge=0.1, le=1e5)
    """The fog thins by a factor of e over each such rise."""
    patchiness: _Level = 0.0
    """From even fog to banks with clear air between them. The mean density stays the same."""
    bank_size_m: float = Field(default=30.0, ge=1, le=5000)
    wind_m_s: tuple[_Speed, _Speed] = (1.5, 0.5)
    """Towards the east and the north. It carries banks, rain and snow."""
    airlight_variation: _Level = 0.0
    """Brighter and darker clouds in the airlight."""
    sun_glow: _Level = 0.0
    """How much the airlight gathers round the sun."""
    lamp_glow: float = Field(default=1.0, ge=0, le=10)
    """Scales the light that the air scatters from lamps after dark."""
    asymmetry: float = Field(default=0.85, ge=0, le=0.95)
    """Henyey and Greenstein's g, for the sun's and the lamps' glow."""
    wavelength_exponent: float = Field(default=0.0, ge=0, le=4)
    """Extinction goes as wavelength to the minus this: 0 for fog, 1.3 for haze."""
    tint: Colour = (1.0, 1.0, 1.0)
    """The colour of smog or dust. It multiplies all scattered light."""
    rain_mm_h: float = Field(default=0.0, ge=0, le=300)
    snow_mm_h: float = Field(default=0.0, ge=0, le=30)
    """Of melted water."""
    exposure_s: float = Field(default=0.008, ge=1e-5, le=0.1)
    """The shutter time that draws drops and flakes out into streaks."""
    streak_gain: float = Field(default=3.0, gt=0, le=30)
    """Multiplies the opacity of rain streaks. At 1 they are physical, and by day nearly invisible."""
    windscreen_drops: _Level = 0.0
    """How wet the glass before the camera is."""
    allow_dry: bool = False
    """Let rain or snow fall on a dry street."""

    @model_validator(mode="before")
    @classmethod
    def _apply_preset_defaults(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        explicit_values = {
            key: value for key, value in data.items() if value is not None or key not in _VISIBILITY_KEYS
        }
        preset_values = _get_preset_values(str(data.get("preset")))
        if explicit_values.keys() & _VISIBILITY_KEYS:
            preset_values.pop("visibility_m", None)
        # Records omit None values, so None must be equivalent to an omitted key.
        return explicit_values | {
            key: value for key, value in preset_values.items() if explicit_values.get(key) is None
        }

    @model_validator(mode="after")
    def _validate_visibility(self) -> Self:
        if len(visibility_keys := [key for key in _VISIBILITY_KEYS if getattr(self, key) is not None]) > 1:
            raise ValueError(
                f"{visibility_keys[0]} and {visibility_keys[1]} both set the visibility; remove one, or set it to null"
            )
        if self.visibility_range_m and self.visibility_range_m[0] > self.visibility_range_m[1]:
            raise ValueError("visibility_range_m: put the shorter distance first")
        if any(earlier.time_s >= later.time_s for earlier, later in pairwise(self.visibility_over_time or ())):
            raise ValueError("visibility_over_time: each time_s must be later than the one before")
        return self

    @model_serializer(mode="wrap")
    def _serialize_model(self, handler: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        """An editable dump omits the preset's values, so that an override can replace the preset."""
        data = handler(self)
        if info.context != EDITABLE:
            return data
        defaults = WeatherSpec(preset=self.preset)
        return {
            key: value for key, value in data.items() if key == "preset" or getattr(self, key) != getattr(defaults, key)
        }

    @property
    def has_precipitation(self) -> bool:
        return bool(self.rain_mm_h or self.snow_mm_h)

    @property
    def has_particles(self) -> bool:
        return self.has_precipitation or bool(self.windscreen_drops)


def _get_preset_values(name: str) -> dict[str, Any]:
    return next((dict(preset.keys) for preset_name, preset in PRESETS.items() if preset_name == name), {})


def _validate_condition_names(conditions: dict[str, WeatherSpec]) -> dict[str, WeatherSpec]:
    require_unique_names(conditions)
    return conditions


Conditions = Annotated[
    dict[Name, WeatherSpec], Field(max_length=MAX_CONDITIONS), AfterValidator(_validate_condition_names)
]
