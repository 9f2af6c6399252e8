"""A view under one weather condition: the base class that the reader and the Python API share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Protocol

import numpy as np

from dataset_spec import optics
from dataset_spec.conditions import WeatherSpec
from dataset_spec.medium import ParticipatingMedium, ViewContext
from dataset_spec.objects import ObjectRecord
from dataset_spec.optics import Rays

_BOX_MARGIN_M = 0.02


class _View(Protocol):
    @property
    def depth(self) -> np.ndarray: ...

    @property
    def intrinsics(self) -> np.ndarray: ...

    @property
    def view_context(self) -> ViewContext: ...


class WeatherView(ABC):
    def __init__(self, view: _View, settings: WeatherSpec) -> None:
        self._clear_view, self.settings = view, settings

    @abstractmethod
    def _get_array(self, kind: str) -> np.ndarray:
        """One of the arrays that cannot be derived: `weather`, `transmission` or `particles`."""

    @cached_property
    def medium(self) -> ParticipatingMedium:
        return ParticipatingMedium(self.settings, self._clear_view.view_context)

    @property
    def image(self) -> np.ndarray:
        """uint8 (H, W, 3), sRGB."""
        return self._get_array("weather")

    @property
    def visibility_m(self) -> float:
        """In this frame."""
        return self.medium.visibility_m

    @property
    def airlight(self) -> np.ndarray:
        """float32 (3,), linear, before any clouds or sun glow."""
        return self.medium.airlight

    @property
    def airlight_map(self) -> np.ndarray:
        """float32 (H, W, 3), linear: the airlight of each pixel."""
        height, width = self._clear_view.depth.shape
        return self.medium.compute_airlight_map(self._clear_view.intrinsics, width, height)

    @property
    def transmission(self) -> np.ndarray:
        """float32 (H, W) along each pixel's ray, or (H, W, 3) when it depends on wavelength."""
        return self._get_array("transmission") if self.settings.patchiness else self._derived_transmission

    @cached_property
    def _derived_transmission(self) -> np.ndarray:
        depth, intrinsics = self._clear_view.depth, self._clear_view.intrinsics
        if self.medium.is_homogeneous and not self.settings.has_precipitation:
            return optics.transmission(depth, intrinsics, self.visibility_m)
        return self.medium.compute_transmission(Rays.from_depth_map(depth, intrinsics))

    @property
    def particle_mask(self) -> np.ndarray:
        """uint8 (H, W): the coverage of each pixel by drops and flakes, from 0 to 255."""
        return (
            self._get_array("particles")
            if self.settings.has_particles
            else np.zeros(self._clear_view.depth.shape, np.uint8)
        )

    def contrast(self, record: ObjectRecord) -> float:
        """The fraction of an object's contrast that remains: the median green transmission of its visible pixels."""
        if self.medium.is_homogeneous:
            return float(np.exp(-self.medium.extinction * record.distance_m))
        if (pixels := _find_pixels_in_box(record, self._clear_view)) is not None:
            values = self.transmission[pixels]
        else:
            values = self.medium.compute_transmission(_build_ray_to_centre(record, self._clear_view))[0]
        return float(np.median(values if values.ndim == 1 else values[:, 1]))


def attach_contrast(records: Iterable[ObjectRecord], conditions: Mapping[str, WeatherView]) -> tuple[ObjectRecord, ...]:
    return tuple(
        record.model_copy(
            update={"contrast": {name: condition.contrast(record) for name, condition in conditions.items()}}
        )
        for record in records
    )


def _find_pixels_in_box(record: ObjectRecord, view: _View) -> tuple[np.ndarray, np.ndarray] | None:
    """Find an object's visible pixels without the instance image, which is an optional output."""
    if record.box_2d is None:
        return None
    left, top, right, bottom = record.box_2d
    rays = Rays.from_depth_map(view.depth, view.intrinsics)
    rows, columns = np.nonzero(np.isfinite(view.depth[top:bottom, left:right]))
    rows, columns = rows + top, columns + left
    points = np.stack([rays.slope_x[0, columns], rays.slope_y[rows, 0], np.ones(len(rows))]) * view.depth[rows, columns]
    box_from_camera = np.linalg.inv(record.box_3d.world_from_box) @ view.view_context.world_from_camera
    box_points = box_from_camera[:3, :3] @ points + box_from_camera[:3, 3:]
    half_size = np.array(record.box_3d.size)[:, None] / 2
    # Exclude the road surface, which touches the bottom of the box.
    inside = (np.abs(box_points) <= half_size + _BOX_MARGIN_M).all(axis=0) & (
        box_points[2] > _BOX_MARGIN_M - half_size[2]
    )
    return (rows[inside], columns[inside]) if inside.any() else None


def _build_ray_to_centre(record: ObjectRecord, view: _View) -> Rays:
    pose = view.view_context.world_from_camera
    x, y, z = (record.box_3d.centre - pose[:3, 3]) @ pose[:3, :3]
    z = max(z, 1e-3)
    return Rays(*np.array([x / z, y / z, z], np.float32)[:, None, None])
