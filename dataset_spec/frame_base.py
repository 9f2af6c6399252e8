"""The labels and derived values that a stored `Frame` and an in-memory `Shot` share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from dataset_spec import optics
from dataset_spec.errors import FogtownError
from dataset_spec.layout import get_part_output
from dataset_spec.objects import ObjectRecord
from dataset_spec.recipe import Recipe
from dataset_spec.weather_view import WeatherView, attach_contrast


class FrameBase(ABC):
    """Reading a label whose output is not in the recipe's `outputs` raises `FogtownError`."""

    recipe: Recipe

    @property
    @abstractmethod
    def depth(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def intrinsics(self) -> np.ndarray: ...

    @property
    @abstractmethod
    def weather(self) -> Mapping[str, WeatherView]: ...

    @abstractmethod
    def _load_part(self, part: str) -> Any:
        """Return the value of a part that the recipe's `outputs` include."""

    @abstractmethod
    def _describe_missing_output(self, output: str) -> str:
        """Return an error message that says how to add `output`."""

    @cached_property
    def semantic(self) -> np.ndarray:
        """uint8 (H, W): Cityscapes label ids."""
        return self._load_label("semantic")

    @cached_property
    def instance(self) -> np.ndarray:
        """uint16 (H, W): ids that are stable over a sequence; 0 for none."""
        return self._load_label("instance")

    @cached_property
    def objects(self) -> tuple[ObjectRecord, ...]:
        """The vehicles and people in the field of view, hidden ones included."""
        return attach_contrast(self._load_label("objects"), self.weather)

    @cached_property
    def flow(self) -> np.ndarray:
        """float32 (H, W, 2): (u, v) pixels to the next frame."""
        return self._load_label("flow")

    @cached_property
    def flow_valid(self) -> np.ndarray:
        """bool (H, W): the point is still visible in the next frame."""
        return self._load_label("flow_valid")

    @cached_property
    def flow_backward(self) -> np.ndarray:
        """float32 (H, W, 2): (u, v) pixels to the previous frame."""
        return self._load_label("flow_backward")

    @cached_property
    def flow_backward_valid(self) -> np.ndarray:
        """bool (H, W): the point was visible in the previous frame."""
        return self._load_label("flow_backward_valid")

    @cached_property
    def drivable(self) -> np.ndarray:
        """uint8 (H, W): 2 on the camera's own lane, 1 on other road, and 0 elsewhere."""
        return self._load_label("drivable")

    @cached_property
    def normals(self) -> np.ndarray:
        """float32 (H, W, 3): unit vectors in the camera's axes; zero on sky."""
        return self._load_label("normals")

    @cached_property
    def disparity(self) -> np.ndarray:
        """float32 (H, W): how many pixels farther left each point is in the right view; zero on sky."""
        self._require_output("stereo")
        return optics.disparity(self.depth, self.intrinsics, self.recipe.camera.baseline_m)

    def _load_label(self, part: str) -> Any:
        self._require_output(get_part_output(part))
        return self._load_part(part)

    def _require_output(self, output: str) -> None:
        if output not in self.recipe.outputs:
            raise FogtownError(self._describe_missing_output(output))
