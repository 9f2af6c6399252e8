"""The recipe: every setting that determines a dataset's content."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from dataset_spec.assets import Assets, GltfCity
from dataset_spec.camera import CameraSpec, FieldOfView
from dataset_spec.conditions import Conditions, WeatherSpec
from dataset_spec.effects import EffectsSpec
from dataset_spec.errors import FogtownError
from dataset_spec.model import MAX_NAME_LENGTH, Model, Name, require_unique_names, suggest_choice
from dataset_spec.motion import MAX_TIME_S, Actors, TrafficSpec, Trajectory, TrajectorySpec
from dataset_spec.scenery import City, CityName, Hour, RegionName, SeasonName, SkyName, SurfaceName, UnityCity
from dataset_spec.scenery_defaults import infer_scenery, require_compatible_hour, require_compatible_surface
from dataset_spec.sequence_sampling import MAX_SEQUENCES, Draw, format_sequence_name

__all__ = ["CameraSpec", "CityName", "EffectsSpec", "Recipe", "SequenceSpec", "UnityCity", "WeatherSpec"]

Quality = Literal["draft", "standard", "reference"]
Output = Literal["rgb", "depth", "sky", "semantic", "instance", "objects", "flow", "drivable", "normals", "stereo"]
_SEED_COUNT = 2**63
Seed = Annotated[int, Field(ge=0, lt=_SEED_COUNT)]

# Weather is computed from these, so every dataset has them.
BASE_OUTPUTS: tuple[Output, ...] = ("rgb", "depth", "sky")
MAX_FRAMES = 100_000


class SequenceSpec(Model):
    """One camera's run through one city."""

    name: Name = "sequence0"
    """Its directory. By default `sequence0`, `sequence1` and so on."""
    city: City = "downtown"
    region: RegionName | None = None
    """Selects the driving side, buildings, signs and vehicles. By default `japan`, or where an OSM extract lies."""
    season: SeasonName = "summer"
    """By default `winter` on a `snow` surface, otherwise `summer`."""
    frames: int = Field(default=100, ge=1, le=MAX_FRAMES)
    fps: float = Field(default=10.0, ge=0.01, le=1000)
    trajectory: Trajectory = Field(default_factory=TrajectorySpec)
    traffic: TrafficSpec = Field(default_factory=TrafficSpec)
    actors: Actors = ()
    assets: Assets = Field(default_factory=Assets)
    """Your own glTF models."""
    hour: Hour = 10.5
    """Solar time, scaled so that sunrise is at 5.4 and sunset at 18.6. Lamps are on from dusk to dawn."""
    sky: SkyName = "hazy"
    surface: SurfaceName = "dry"
    """Wet roads have puddles, and snow has wheel tracks."""
    seed: Seed | None = None
    """Replaces the recipe's seed."""
    weather: Conditions | None = None
    """Replaces the recipe's conditions."""
    effects: EffectsSpec | None = None
    """Replaces the recipe's camera effects."""
    fov_deg: FieldOfView | None = None
    """Replaces the horizontal field of view of the recipe's camera."""
    draw: Draw | None = None
    """Makes this stand for many sequences, each with a seed of its own."""

    @model_validator(mode="after")
    def _validate_duration(self) -> Self:
        if self.frames / self.fps > MAX_TIME_S:
            raise ValueError(
                f"{self.frames} frames at {self.fps:g} fps last longer than the limit of {MAX_TIME_S} s; "
                "raise fps or split the sequence"
            )
        return self

    @model_validator(mode="after")
    def _validate_city_options(self) -> Self:
        for city in (self.draw and self.draw.city) or [self.city]:
            if isinstance(city, UnityCity) and self.assets != Assets():
                raise ValueError("a Unity scene takes no assets; add the models to the scene in the Editor")
            if isinstance(city, GltfCity) and self.trajectory.needs_streets:
                raise ValueError(
                    "a glTF city has no streets, so script the camera: give trajectory keyframes, "
                    "a file with origin: world, an orbit with a centre, or a placed actor to follow"
                )
            if isinstance(city, GltfCity) and any(prop.at is None for prop in self.assets.props):
                raise ValueError("a glTF city has no kerbs; say where each prop stands, as at: [{position: [x, y]}]")
        return self

    @model_validator(mode="after")
    def _validate_draw(self) -> Self:
        if self.draw is None:
            return self
        if (excess := len(format_sequence_name(self.name, 0)) - MAX_NAME_LENGTH) > 0:
            raise ValueError(f"the name is too long to append each sequence's index; shorten it by {excess}")
        if self.trajectory.has_absolute_position and self.draw.drawn_keys & {"forward_m", "left_m", "height_m"}:
            raise ValueError("this trajectory gives the camera's position itself; keep only the angles in draw.mount")
        for model in self, self.traffic, self.trajectory.mount:
            for key, field in type(model).model_fields.items():
                if key in self.draw.drawn_keys and getattr(model, key) != field.default:
                    raise ValueError(f"{key} is both given and drawn; remove one")
        return self

    def apply_scenery_defaults(self, recipe_weather: dict[str, WeatherSpec]) -> Self:
        """Return a copy in which an unset season, sky, hour or surface is derived from the conditions."""
        explicit_keys = self.model_fields_set | (self.draw.drawn_keys if self.draw else set())

        def resolve_scenery(conditions: dict[str, WeatherSpec], explicit_scenery: dict[str, Any]) -> dict[str, Any]:
            scenery = infer_scenery(conditions, explicit_keys | explicit_scenery.keys()) | explicit_scenery
            surface = scenery.get("surface", self.surface)
            for name, weather in conditions.items():
                require_compatible_surface(name, weather, surface)
            return ({"season": "winter"} if surface == "snow" and "season" not in explicit_keys else {}) | scenery

        try:
            if not (self.draw and self.draw.weather):
                return _copy_with_scenery(
                    self, resolve_scenery(recipe_weather if self.weather is None else self.weather, {})
                )
            weather_choices = tuple(
                _copy_with_scenery(
                    choice, resolve_scenery(choice.merge_shared_conditions(self.weather), choice.scenery)
                )
                for choice in self.draw.weather
            )
        except ValueError as error:
            raise ValueError(f"in '{self.name}', {error}") from None
        return self.model_copy(update={"draw": self.draw.model_copy(update={"weather": weather_choices})})

    def reset_inferred_seasons(self) -> Self:
        """Return a copy in which no season is derived from a `snow` surface, as in format 1."""
        draw = self.draw
        if draw and draw.weather:
            draw = draw.model_copy(update={"weather": tuple(map(_reset_inferred_season, draw.weather))})
        return _reset_inferred_season(self).model_copy(update={"draw": draw})

    def map_conditions(self, transform: Callable[[dict[str, WeatherSpec]], dict[str, WeatherSpec]]) -> Self:
        """Return a copy with `transform` applied to each set of conditions that this sequence defines."""
        draw = self.draw
        if draw and draw.weather:
            weather_choices = (
                choice.model_copy(update={"conditions": transform(choice.conditions)}) for choice in draw.weather
            )
            draw = draw.model_copy(update={"weather": tuple(weather_choices)})
        return self.model_copy(
            update={"weather": None if self.weather is None else transform(self.weather), "draw": draw}
        )

    @property
    def names(self) -> list[str]:
        """The names of the sequences that this entry expands to."""
        return (
            [format_sequence_name(self.name, index) for index in range(self.draw.count)] if self.draw else [self.name]
        )

    def expand_draw(self, recipe_seed: int) -> Iterator[Self]:
        """Yield the sequences that this entry expands to."""
        if self.draw is None:
            yield self
            return
        first_seed = _derive_seed(recipe_seed, self.name) if self.seed is None else self.seed
        for index, name in enumerate(self.names):
            seed = (first_seed + index) % _SEED_COUNT
            sampled_settings = self.draw.sample_settings(seed, self.traffic, self.trajectory, self.weather)
            yield self.model_copy(update=sampled_settings | {"name": name, "seed": seed, "draw": None})

    @property
    def unity_scene(self) -> str:
        """Empty for a city that fogtown builds."""
        return self.city.unity if isinstance(self.city, UnityCity) else ""

    def get_time_s(self, frame_index: int) -> float:
        return frame_index / self.fps


def _copy_with_scenery[AnyModel: Model](model: AnyModel, scenery: dict[str, Any]) -> AnyModel:
    """An inferred season stays out of `model_fields_set`, which distinguishes it from an explicit one."""
    copy = model.model_copy(update=scenery)
    if "season" not in model.model_fields_set:
        copy.model_fields_set.discard("season")
    return copy


def _reset_inferred_season[AnyModel: Model](model: AnyModel) -> AnyModel:
    if "season" in model.model_fields_set:
        return model
    return model.model_copy(update={"season": type(model).model_fields["season"].default})


def _derive_seed(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed}/{name}".encode()).digest()[:4]) >> 1


def _create_default_weather() -> dict[str, WeatherSpec]:
    visibilities = {"low": 600.0, "medium": 300.0, "high": 150.0}
    return {name: WeatherSpec(visibility_m=metres) for name, metres in visibilities.items()}


class Recipe(Model):
    """A fogtown dataset. Every key has a default."""

    seed: Seed = 0
    quality: Quality = "standard"
    camera: CameraSpec = Field(default_factory=CameraSpec)
    effects: EffectsSpec = Field(default_factory=EffectsSpec)
    outputs: tuple[Output, ...] = BASE_OUTPUTS
    """rgb, depth and sky are always written."""
    weather: Conditions = Field(default_factory=_create_default_weather)
    """Conditions by name."""
    entries: tuple[SequenceSpec, ...] = Field(
        alias="sequences",
        default_factory=lambda: (SequenceSpec(),),
        validate_default=True,
        min_length=1,
        max_length=MAX_SEQUENCES,
    )
    """One with a `draw` stands for many."""
    _sequences: tuple[SequenceSpec, ...] = PrivateAttr()

    @field_validator("outputs")
    @classmethod
    def _complete_outputs(cls, outputs: tuple[Output, ...]) -> tuple[Output, ...]:
        return tuple(output for output in get_args(Output) if output in outputs or output in BASE_OUTPUTS)

    @field_validator("entries", mode="before")
    @classmethod
    def _assign_default_names(cls, sequences: Any) -> Any:
        if not isinstance(sequences, list | tuple):
            return sequences
        return [
            {"name": f"sequence{index}"} | sequence if isinstance(sequence, dict) else sequence
            for index, sequence in enumerate(sequences)
        ]

    @field_validator("entries")
    @classmethod
    def _validate_sequence_names(cls, sequences: tuple[SequenceSpec, ...]) -> tuple[SequenceSpec, ...]:
        if (count := sum(entry.draw.count if entry.draw else 1 for entry in sequences)) > MAX_SEQUENCES:
            raise ValueError(f"{count:,} sequences exceed the limit of {MAX_SEQUENCES:,}; use fewer and longer ones")
        require_unique_names(entry.name for entry in sequences)
        require_unique_names(name for entry in sequences for name in entry.names)
        return sequences

    @field_validator("entries")
    @classmethod
    def _apply_scenery_defaults(
        cls, sequences: tuple[SequenceSpec, ...], info: ValidationInfo
    ) -> tuple[SequenceSpec, ...]:
        return tuple(sequence.apply_scenery_defaults(info.data.get("weather", {})) for sequence in sequences)

    @model_validator(mode="after")
    def _validate_flow(self) -> Self:
        for entry in self.entries if "flow" in self.outputs else ():
            if entry.trajectory.kind == "stills":
                raise ValueError(f"the stills of '{entry.name}' have no flow; remove flow from outputs, or use a drive")
        return self

    def require_compatible_hours(self) -> None:
        """Refuse a night preset in daylight. It is no validator, because a stored recipe must always load."""
        for sequence in self.sequences:
            for name, weather in self.get_weather(sequence).items():
                try:
                    require_compatible_hour(name, weather, sequence.hour)
                except ValueError as error:
                    raise FogtownError(f"sequence '{sequence.name}': {error}") from None

    def model_post_init(self, _: Any) -> None:
        self._sequences = tuple(sequence for entry in self.entries for sequence in entry.expand_draw(self.seed))

    def __iter__(self) -> Any:
        """By the keys of a recipe file, so that `Recipe(**dict(recipe))` is a copy."""
        return ((field.alias or name, getattr(self, name)) for name, field in Recipe.model_fields.items())

    @property
    def sequences(self) -> tuple[SequenceSpec, ...]:
        """Every sequence, the drawn ones included. `entries` has them as the recipe gives them."""
        return self._sequences

    @property
    def total_frames(self) -> int:
        return sum(sequence.frames for sequence in self.sequences)

    def find_sequence(self, name: str | None, source: str) -> SequenceSpec:
        """The first sequence when `name` is None. `source` names the recipe in errors."""
        by_name = {sequence.name: sequence for sequence in self.sequences}
        if name is not None and name not in by_name:
            raise FogtownError(f"{source} has no sequence {name!r}; {suggest_choice(str(name), by_name)}")
        return self.sequences[0] if name is None else by_name[name]

    def get_city_seed(self, sequence: SequenceSpec) -> int:
        """Sequences without a seed of their own share their streets."""
        return self.seed if sequence.seed is None else sequence.seed

    def get_traffic_seed(self, sequence: SequenceSpec) -> int:
        """Sequences without a seed of their own differ in traffic and route.

        A sequence with `seed: N` equals the unnamed sequence of a recipe with `seed: N`, and `Simulation(seed=N)`.
        """
        return (
            _derive_seed(self.seed, sequence.name)
            if sequence.seed is None
            else _derive_seed(sequence.seed, "sequence0")
        )

    def get_weather(self, sequence: SequenceSpec) -> dict[str, WeatherSpec]:
        return self.weather if sequence.weather is None else sequence.weather

    def get_effects(self, sequence: SequenceSpec) -> EffectsSpec:
        return self.effects if sequence.effects is None else sequence.effects

    def get_camera(self, sequence: SequenceSpec) -> CameraSpec:
        """Every sequence has the recipe's image size and stereo baseline, but may have its own focal length."""
        if sequence.fov_deg is None:
            return self.camera
        return self.camera.model_copy(update={"fov_deg": sequence.fov_deg, "fx": None, "fy": None})
