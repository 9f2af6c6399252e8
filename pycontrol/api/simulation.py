"""Open a city, place actors, set the camera, step time and capture arrays, with no files."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe, validate_model
from dataset_spec.model import Model, suggest_choice
from dataset_spec.motion import MAX_COORDINATE_M, MAX_TIME_S, ActorSpec, Keyframe
from dataset_spec.recipe import MAX_FRAMES, Recipe, SequenceSpec
from pycontrol.engines import DEFAULT_DEVICE, create_engine_factory
from pycontrol.rendering.renderer import Renderer
from pycontrol.rendering.shot import Shot
from pycontrol.scene.capture import Engine
from pycontrol.util.parallel import count_usable_cpus
from pycontrol.world.unity_scene import UnityWorld
from pycontrol.world.world import World, build_world

_RECIPE_KEYS = [key for key in Recipe.model_fields if key != "entries"]
_SEQUENCE_KEYS = [key for key in SequenceSpec.model_fields if key not in (*Recipe.model_fields, "frames", "draw")]
_MIN_SIMULATED_S = 10.0


class _EngineSettings(Model):
    engine: str
    device: str
    player: Path | None
    connect: str | None
    threads: int | None = Field(ge=1, le=1024)


class _StepArguments(Model):
    seconds: float = Field(ge=-MAX_TIME_S, le=MAX_TIME_S)


class Simulation:
    """A city with traffic, a camera and a clock.

    The settings are the keys of a recipe and of one sequence, side by side. Nothing is built before the first
    capture, and a capture equals the frame that `fogtown generate` writes for the same settings and time.
    """

    def __init__(
        self,
        city: Any = "downtown",
        *,
        engine: str = "builtin",
        device: str = DEFAULT_DEVICE,
        player: str | Path | None = None,
        connect: str | None = None,
        threads: int | None = None,
        **settings: Any,
    ) -> None:
        for key in sorted(settings.keys() - {*_RECIPE_KEYS, *_SEQUENCE_KEYS}):
            raise FogtownError(
                f"Simulation(): unknown argument '{key}'; {suggest_choice(key, _RECIPE_KEYS + _SEQUENCE_KEYS)}"
            )
        settings = _convert_numpy_values({"city": city, **settings})
        recipe_settings = {key: settings.pop(key) for key in _RECIPE_KEYS if key in settings}
        engine_arguments = {
            "engine": engine,
            "device": device,
            "player": player,
            "connect": connect,
            "threads": threads,
        }
        engine_options = validate_model(_EngineSettings, engine_arguments, "Simulation()")
        self._engine_factory = create_engine_factory(
            engine_options.engine, engine_options.player, engine_options.connect, engine_options.device
        )
        self._threads = engine_options.threads
        sequence = validate_model(SequenceSpec, {"frames": 1, **settings}, "Simulation()")
        self._recipe = validate_model(Recipe, recipe_settings | {"sequences": [sequence]}, "Simulation()")
        self._recipe.require_compatible_hours()
        self._sequence = self._recipe.sequences[0]
        self._index = 0.0
        self._world: World | UnityWorld | None = None
        self._engine: Engine | None = None
        self._renderer: Renderer | None = None

    @classmethod
    def from_recipe(
        cls, recipe: str | Path, sequence: str | None = None, overrides: Sequence[str] = (), **engine_settings: Any
    ) -> Self:
        """Open one sequence of a recipe file or a built-in recipe; by default its first."""
        loaded_recipe = load_recipe(recipe, overrides)
        for key in sorted(engine_settings.keys() - _EngineSettings.model_fields.keys()):
            raise FogtownError(
                f"from_recipe(): unknown argument '{key}'; change the recipe with overrides=['KEY=VALUE']"
            )
        simulation = cls(**engine_settings)
        simulation._recipe, simulation._sequence = loaded_recipe, loaded_recipe.find_sequence(sequence, str(recipe))
        return simulation

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def time_s(self) -> float:
        return self._index / self._sequence.fps

    @property
    def world_from_camera(self) -> np.ndarray:
        """The camera's pose now, without rendering."""
        return self._get_or_build_world().get_state_at(self.time_s).camera.world_from_camera

    def place(self, kind: str, position: ArrayLike | None = None, **settings: Any) -> None:
        """Add a vehicle or a person, with the keys of a recipe's actor. Traffic is simulated again from time zero."""
        actor = validate_model(
            ActorSpec, _convert_numpy_values({"kind": kind, "position": position, **settings}), "place()"
        )
        self._update_sequence("place()", actors=(*self._sequence.actors, actor))

    def set_camera(self, position: ArrayLike, look_at: ArrayLike | None = None, **angles: float) -> None:
        """Fix the camera at `position`, facing `look_at` or oriented by `yaw_deg`, `pitch_deg` and `roll_deg`."""
        data = _convert_numpy_values({"time_s": 0, "position": position, "look_at": look_at, **angles})
        self._update_sequence(
            "set_camera()", trajectory={"keyframes": [validate_model(Keyframe, data, "set_camera()")]}
        )

    def set_trajectory(self, trajectory: str | Mapping[str, Any]) -> None:
        """Move the camera as a recipe's `trajectory` does."""
        self._update_sequence("set_trajectory()", trajectory=_convert_numpy_values(trajectory))

    def step(self, seconds: float | None = None) -> None:
        """Move the clock on by one frame, or by any time, forwards or back."""
        fps = self._sequence.fps
        index = self._index + (
            1 if seconds is None else validate_model(_StepArguments, {"seconds": seconds}, "step()").seconds * fps
        )
        # Snap to a frame index, so that rounding errors of decimal steps do not accumulate.
        index = float(round(index)) if abs(index - round(index)) < 1e-6 else index
        if not 0 <= index <= self._max_frame_count - 1:
            raise FogtownError(
                f"step(): seconds: the clock would read {index / fps:g} s; "
                f"keep it between 0 and {(self._max_frame_count - 1) / fps:g} s"
            )
        self._index = index

    def capture(self, world_from_camera: ArrayLike | None = None) -> Shot:
        """Render now. `world_from_camera` looks from another pose, without simulating again: traffic ignores it."""
        pose = None if world_from_camera is None else _validate_rigid_transform(world_from_camera)
        world = self._get_or_build_world()
        if self._renderer is None:
            self._engine_factory.validate_recipe(self._recipe, [self._sequence])
            self._engine = self._engine_factory.open_engine(
                world.scene, self._recipe.quality, self._threads or count_usable_cpus()
            )
            self._renderer = Renderer(self._engine, world, self._recipe, self._sequence, in_order=False)
        camera = None if pose is None else replace(world.get_state_at(self.time_s).camera, world_from_camera=pose)
        return self._renderer.render_shot(self._index, camera)

    def close(self) -> None:
        """Free the city and the engine. A later capture builds them again."""
        self._release_world()
        self._engine_factory.close()

    def _release_world(self) -> None:
        if self._engine is not None:
            self._engine.close()
        self._world = self._engine = self._renderer = None

    @property
    def _max_frame_count(self) -> int:
        return min(MAX_FRAMES, math.floor(MAX_TIME_S * self._sequence.fps))

    def _update_sequence(self, caller: str, **keys: Any) -> None:
        self._sequence = validate_model(SequenceSpec, dict(self._sequence) | keys, caller)
        self._release_world()

    def _get_or_build_world(self) -> World | UnityWorld:
        required_frame_count = math.ceil(self._index) + 1
        if self._world is not None and required_frame_count <= self._sequence.frames:
            return self._world
        self._release_world()
        # A frame does not depend on the sequence's length, so the simulated time can grow in large strides.
        padded_frame_count = min(
            max(2 * required_frame_count, math.ceil(_MIN_SIMULATED_S * self._sequence.fps)), self._max_frame_count
        )
        try:
            return self._build_world(padded_frame_count)
        except FogtownError:
            # A path may end, or enter a building, at a time that is never asked for.
            return self._build_world(required_frame_count)

    def _build_world(self, frame_count: int) -> World | UnityWorld:
        sequence = self._sequence.model_copy(update={"frames": frame_count})
        build = UnityWorld if sequence.unity_scene else build_world
        self._world, self._sequence = build(self._recipe, sequence), sequence
        return self._world


def _convert_numpy_values(value: Any) -> Any:
    """Turn NumPy's arrays and numbers into Python's, wherever they are nested."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return {key: _convert_numpy_values(item) for key, item in value.items()}
    return [_convert_numpy_values(item) for item in value] if isinstance(value, list | tuple) else value


def _validate_rigid_transform(matrix: ArrayLike) -> np.ndarray:
    message = "capture(): world_from_camera: expected a 4x4 matrix of a rotation and a translation"
    try:
        pose = np.array(matrix, float)
    except TypeError, ValueError:
        raise FogtownError(message) from None
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise FogtownError(message)
    rotation = pose[:3, :3]
    is_rotation = np.allclose(rotation.T @ rotation, np.eye(3), atol=1e-5) and np.linalg.det(rotation) > 0
    if not is_rotation or not np.array_equal(pose[3], (0, 0, 0, 1)) or np.abs(pose[:3, 3]).max() > MAX_COORDINATE_M:
        raise FogtownError(f"{message} of at most {MAX_COORDINATE_M} m, with no scale or mirroring")
    return pose
