"""A recipe's `draw`: the choices and ranges from which many sequences are sampled."""

import hashlib
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter

from dataset_spec.camera import FieldOfView
from dataset_spec.conditions import MAX_CONDITIONS, Conditions, WeatherSpec
from dataset_spec.effects import CameraPresetName, EffectsSpec
from dataset_spec.model import Model, require_unique_names
from dataset_spec.motion import (
    Degrees,
    MountHeight,
    MountOffset,
    PedestrianDensity,
    Pitch,
    RiderDensity,
    TrafficSpec,
    TrajectorySpec,
    VehicleDensity,
)
from dataset_spec.scenery import City, Hour, RegionName, SeasonName, SkyName, SurfaceName
from dataset_spec.weather_presets import PresetName

MAX_SEQUENCES = 10_000
MAX_CHOICES = 100

Item = TypeVar("Item")
_PRESET_NAME: TypeAdapter[PresetName] = TypeAdapter(PresetName)


def _validate_bounds(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("put the lower number first")
    return bounds


Choices = Annotated[tuple[Item, ...], Field(min_length=1, max_length=MAX_CHOICES)]
Range = Annotated[tuple[Item, Item], AfterValidator(_validate_bounds)]


class WeatherChoice(Model):
    """Conditions that a sequence may draw, with any season, sky, hour and surface that must go with them."""

    conditions: Conditions
    season: SeasonName | None = None
    sky: SkyName | None = None
    hour: Hour | None = None
    surface: SurfaceName | None = None

    @property
    def scenery(self) -> dict[str, Any]:
        return {key: value for key, value in self if key != "conditions" and value is not None}

    def merge_shared_conditions(self, shared_conditions: dict[str, WeatherSpec] | None) -> dict[str, WeatherSpec]:
        """Return these conditions, followed by those that every sequence of the draw has."""
        require_unique_names(names := [*self.conditions, *(shared_conditions or ())])
        if len(names) > MAX_CONDITIONS:
            raise ValueError(f"{len(names)} conditions exceed the limit of {MAX_CONDITIONS}; remove some")
        return self.conditions | (shared_conditions or {})


def _expand_preset_shorthand(value: Any) -> Any:
    return {"conditions": {value: {"preset": _PRESET_NAME.validate_python(value)}}} if isinstance(value, str) else value


_WeatherChoice = Annotated[
    WeatherChoice, BeforeValidator(_expand_preset_shorthand, json_schema_input_type=PresetName | WeatherChoice)
]
_EffectsChoice = Annotated[
    EffectsSpec,
    BeforeValidator(
        lambda value: {"preset": value} if isinstance(value, str) else value,
        json_schema_input_type=CameraPresetName | EffectsSpec,
    ),
]


class MountRanges(Model):
    """A range for any key of the trajectory's `mount`."""

    forward_m: Range[MountOffset] | None = None
    left_m: Range[MountOffset] | None = None
    height_m: Range[MountHeight] | None = None
    yaw_deg: Range[Degrees] | None = None
    pitch_deg: Range[Pitch] | None = None
    roll_deg: Range[Degrees] | None = None


class Draw(Model):
    """Each sequence draws one item of each list, and a number from each range. Repeat an item to favour it."""

    count: int = Field(ge=1, le=MAX_SEQUENCES)
    """How many sequences. Raising it leaves the earlier ones as they are."""
    city: Choices[City] | None = None
    region: Choices[RegionName] | None = None
    season: Choices[SeasonName] | None = None
    sky: Choices[SkyName] | None = None
    weather: Choices[_WeatherChoice] | None = None
    """In place of the recipe's. A preset's name stands for one condition of that name."""
    effects: Choices[_EffectsChoice] | None = None
    """In place of the recipe's. A preset's name stands for that preset."""
    hour: Range[Hour] | None = None
    fov_deg: Range[FieldOfView] | None = None
    mount: MountRanges | None = None
    vehicles: Range[VehicleDensity] | None = None
    pedestrians: Range[PedestrianDensity] | None = None
    riders: Range[RiderDensity] | None = None

    @property
    def drawn_keys(self) -> set[str]:
        """The keys of a sequence, of its traffic and of its mount that this draw replaces."""
        return {key for key, value in (*self, *(self.mount or ())) if value} - {"count", "weather", "mount"}

    def sample_settings(
        self,
        seed: int,
        traffic: TrafficSpec,
        trajectory: TrajectorySpec,
        shared_conditions: dict[str, WeatherSpec] | None,
    ) -> dict[str, Any]:
        """Return the sampled values, by key, of the sequence with this `seed`."""

        def sample_choices(*keys: str) -> dict[str, Any]:
            return {
                key: items[int(_hash_to_unit_interval(seed, key) * len(items))]
                for key in keys
                if (items := getattr(self, key))
            }

        def sample_ranges(ranges: Model, *keys: str) -> dict[str, Any]:
            return {
                key: _interpolate_bounds(bounds, _hash_to_unit_interval(seed, key))
                for key in keys
                if (bounds := getattr(ranges, key))
            }

        sampled_settings = sample_choices("city", "region", "season", "sky", "weather", "effects")
        sampled_settings |= sample_ranges(self, "hour", "fov_deg")
        if densities := sample_ranges(self, "vehicles", "pedestrians", "riders"):
            sampled_settings["traffic"] = traffic.model_copy(update=densities)
        if self.mount:
            mount = trajectory.mount.model_copy(update=sample_ranges(self.mount, *MountRanges.model_fields))
            sampled_settings["trajectory"] = trajectory.model_copy(update={"mount": mount})
        if weather_choice := sampled_settings.get("weather"):
            sampled_settings |= weather_choice.scenery | {
                "weather": weather_choice.conditions | (shared_conditions or {})
            }
        return sampled_settings


def format_sequence_name(name: str, index: int) -> str:
    return f"{name}_{index:04d}"


def _hash_to_unit_interval(seed: int, key: str) -> float:
    """In [0, 1). Unlike a library's RNG, a hash is stable across releases and independent for each `key`."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{key}".encode()).digest()[:6]) / 2**48


def _interpolate_bounds(bounds: tuple[float, float], fraction: float) -> float:
    """Two decimals keep the value easy to read, and to type into a recipe."""
    low, high = bounds
    return min(max(round(low + fraction * (high - low), 2), low), high)
