"""The reader's frames. Each array is loaded on first access and cached by its frame."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dataset_spec.conditions import WeatherSpec
from dataset_spec.frame_base import FrameBase
from dataset_spec.frame_files import REGENERATE_HINT, FrameFiles, MissingFileError
from dataset_spec.layout import LEFT, RIGHT, format_weather_part, get_chunk_path
from dataset_spec.manifest import read_chunk
from dataset_spec.medium import ViewContext
from dataset_spec.recipe import Recipe, SequenceSpec
from dataset_spec.weather_view import WeatherView


class View:
    """One camera's view of one frame."""

    def __init__(self, root: Path, recipe: Recipe, sequence: SequenceSpec, index: int, side: str = LEFT) -> None:
        self._root, self.recipe, self._spec, self._side = root, recipe, sequence, side
        self.sequence, self.index, self.time_s = sequence.name, index, sequence.get_time_s(index)
        # Conditions refer to their view. Caching them here would form a cycle that delays freeing their arrays.
        self._weather_arrays: dict[tuple[str, str], np.ndarray] = {}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.sequence}/{self._side}{self.index}>"

    @cached_property
    def rgb(self) -> np.ndarray:
        """uint8 (H, W, 3), sRGB: the clear image."""
        return self._load_part("rgb")

    @cached_property
    def depth(self) -> np.ndarray:
        """float32 (H, W): metres along the optical axis; infinite on sky."""
        return self._load_part("depth")

    @cached_property
    def sky(self) -> np.ndarray:
        """bool (H, W)."""
        return self._load_part("sky")

    @property
    def intrinsics(self) -> np.ndarray:
        """(3, 3). Integer pixel coordinates are pixel centres."""
        return np.array(self.files.record.intrinsics)

    @property
    def world_from_camera(self) -> np.ndarray:
        """(4, 4). The camera's x is right, y down and z forward; the world's z is up."""
        return self.view_context.world_from_camera

    @property
    def view_context(self) -> ViewContext:
        """The pose with the camera's motion and the sun."""
        baseline_m = self.recipe.camera.baseline_m if self._side == RIGHT else 0.0
        record = self.files.record
        return record.to_view_context(record.get_seed(self.recipe, self._spec), baseline_m)

    @property
    def weather(self) -> dict[str, "Condition"]:
        """The conditions by name."""
        return {name: Condition(self, name, spec) for name, spec in self.recipe.get_weather(self._spec).items()}

    @cached_property
    def files(self) -> FrameFiles:
        """The frame's record, and access to its checksum-verified files."""
        directory = self._root / self.sequence
        record = read_chunk(get_chunk_path(directory, self.index)).frames.get(self.index)
        if record is None:
            raise MissingFileError(
                f"frame {self.index} of {directory} has not been made yet; {REGENERATE_HINT}, "
                "or read only the finished sequences with open_dataset(..., finished_only=True)"
            )
        return FrameFiles(directory, self.index, record)

    def _load_part(self, part: str) -> Any:
        return self.files.load_part(self._side + part)

    def _get_cached_array(self, kind: str, name: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if (kind, name) not in self._weather_arrays:
            self._weather_arrays[kind, name] = compute()
        return self._weather_arrays[kind, name]

    def _load_weather(self, kind: str, name: str, settings: WeatherSpec) -> np.ndarray:
        part = self._side + format_weather_part(name, kind)
        file_record = self.files.record.files.get(part)
        if file_record is None or file_record.weather != settings:
            raise MissingFileError(
                f"{self.files.get_path(part)} is from an unfinished or a later change of weather; "
                f"run `fogtown weather {self._root}` and open the dataset again"
            )
        return self.files.load_part(part)


class Condition(WeatherView):
    """A view in one kind of weather."""

    def __init__(self, view: View, name: str, settings: WeatherSpec) -> None:
        super().__init__(view, settings)
        self._view, self.name = view, name

    def _get_array(self, kind: str) -> np.ndarray:
        return self._view._get_cached_array(
            kind, self.name, lambda: self._view._load_weather(kind, self.name, self.settings)
        )

    @property
    def transmission(self) -> np.ndarray:
        return self._view._get_cached_array("transmission", self.name, lambda: super(Condition, self).transmission)


class Frame(View, FrameBase):
    """The main camera's view, with its labels."""

    @cached_property
    def right(self) -> View:
        """The second camera of the stereo pair."""
        self._require_output("stereo")
        return View(self._root, self.recipe, self._spec, self.index, RIGHT)

    def _describe_missing_output(self, output: str) -> str:
        return f"{self._root} has no {output}; add '{output}' to the recipe's outputs and run `fogtown generate` again"
