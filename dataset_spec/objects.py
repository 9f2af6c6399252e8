"""The ground truth about one vehicle or person in one frame."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from dataset_spec.classes import Label

Vector = tuple[float, float, float]


class Box3D(BaseModel):
    """The tight box around a posed object, along the object's own axes: x forward, y left, z up."""

    model_config = ConfigDict(frozen=True)

    centre: Vector  # in the world
    size: Vector  # length, width, height
    rotation: tuple[Vector, Vector, Vector]  # world from box, by rows

    @property
    def heading(self) -> float:
        """Radians anticlockwise from east."""
        return math.atan2(self.rotation[1][0], self.rotation[0][0])

    @property
    def world_from_box(self) -> np.ndarray:
        return np.vstack([np.column_stack([self.rotation, self.centre]), (0, 0, 0, 1)])

    @property
    def corners(self) -> np.ndarray:
        """(8, 3), in the world. Bits 2, 1 and 0 of the index mean front, left and top."""
        offsets = np.indices((2, 2, 2)).reshape(3, 8).T - 0.5
        return (offsets * self.size) @ np.transpose(self.rotation) + self.centre


class ObjectRecord(BaseModel):
    """Pixel boxes are (x0, y0, x1, y1) with the ends exclusive."""

    model_config = ConfigDict(frozen=True)

    instance: int  # its value in the instance image
    label: Label
    box_2d: tuple[int, int, int, int] | None  # of the visible pixels; None when hidden
    box_2d_full: tuple[int, int, int, int]  # of the pixels it would cover with nothing in front
    visible_pixels: int
    visible_fraction: float  # of the pixels it would cover with nothing in front
    truncation: float  # the fraction of its projected bounding rectangle that lies outside the image
    box_3d: Box3D
    velocity: Vector  # in the world, per second
    distance_m: float  # the median ray length of its visible pixels; to its centre when hidden
    # By condition, the median fraction of its contrast that remains. Derived, so that weather can be added later.
    contrast: dict[str, float] = Field(default_factory=dict, exclude=True)

    def get_contrast(self, condition: str | None) -> float:
        """`condition` is None for the clear image."""
        return 1.0 if condition is None else self.contrast[condition]
