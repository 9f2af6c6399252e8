"""One rendered frame in memory, with the same fields as a frame read from a dataset."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.frame_base import FrameBase
from dataset_spec.loading import validate_model
from dataset_spec.medium import ViewContext
from dataset_spec.objects import ObjectRecord
from dataset_spec.recipe import Recipe
from dataset_spec.scenery_defaults import require_compatible_hour, require_compatible_surface
from dataset_spec.weather_view import WeatherView
from pycontrol.rendering.imaging import develop_clear_image, develop_weather_arrays
from pycontrol.scene.model import Camera
from pycontrol.sensors import CameraModel
from pycontrol.weather import StoredView


@dataclass(frozen=True, eq=False, repr=False)
class Shot(FrameBase):
    recipe: Recipe
    time_s: float
    camera: Camera
    view: StoredView
    view_context: ViewContext
    surface: str
    hour: float
    sensor: CameraModel | None
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)
    records: tuple[ObjectRecord, ...] = ()
    right_shot: "Shot | None" = None

    def __repr__(self) -> str:
        return f"<Shot at {self.time_s:g} s: {', '.join(self.recipe.outputs)}>"

    @cached_property
    def rgb(self) -> np.ndarray:
        return develop_clear_image(self.view, self.sensor)

    @property
    def depth(self) -> np.ndarray:
        return self.view.depth

    @property
    def sky(self) -> np.ndarray:
        return np.isinf(self.view.depth)

    @property
    def intrinsics(self) -> np.ndarray:
        return self.camera.intrinsics

    @property
    def world_from_camera(self) -> np.ndarray:
        return self.camera.world_from_camera

    @property
    def right(self) -> "Shot":
        self._require_output("stereo")
        assert self.right_shot is not None
        return self.right_shot

    @property
    def weather(self) -> dict[str, "WeatherShot"]:
        """The recipe's conditions by name."""
        return {name: WeatherShot(self, settings) for name, settings in self.recipe.weather.items()}

    def fog(self, visibility_m: float | None = None, **settings: Any) -> "WeatherShot":
        """This view in any weather. The settings are the keys of a recipe's condition."""
        visibility_setting = {} if visibility_m is None else {"visibility_m": visibility_m}
        weather = validate_model(WeatherSpec, visibility_setting | settings, "fog()")
        try:
            require_compatible_surface("fog()", weather, self.surface)
            require_compatible_hour("fog()", weather, self.hour)
        except ValueError as error:
            raise FogtownError(str(error)) from None
        return WeatherShot(self, weather)

    def _load_part(self, part: str) -> Any:
        return self.records if part == "objects" else self.labels[part]

    def _describe_missing_output(self, output: str) -> str:
        return f"this shot has no {output}; add '{output}' to outputs, and read it from the left camera's shot"


class WeatherShot(WeatherView):
    """A shot in one kind of weather."""

    def __init__(self, shot: Shot, settings: WeatherSpec) -> None:
        super().__init__(shot, settings)
        self._shot = shot

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return develop_weather_arrays(self._shot.view, self.medium, self._shot.sensor)

    def _get_array(self, kind: str) -> np.ndarray:
        return self._arrays[kind]
