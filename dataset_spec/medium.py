"""The participating medium of one condition at one time: visibility, airlight and closed-form transmission."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from dataset_spec import optics
from dataset_spec.airlight import compute_airlight_map
from dataset_spec.conditions import WeatherSpec
from dataset_spec.optics import Rays

DEFAULT_VISIBILITY_M = 300.0
_MAX_VISIBILITY_M = 1e9
_STRIP_PIXELS = 24_000
_VISIBILITY_STREAM = 0xF06


def _zero_vector() -> np.ndarray:
    return np.zeros(3)


@dataclass(frozen=True, eq=False)
class ViewContext:
    """The per-view inputs of the weather model other than pixels. Vectors are in world coordinates."""

    world_from_camera: np.ndarray
    airlight: np.ndarray  # the default, for conditions that set no airlight
    time_s: float = 0.0
    seed: int = 0  # the sequence's seed
    sun_direction: np.ndarray = field(default_factory=_zero_vector)
    sun_irradiance: np.ndarray = field(default_factory=_zero_vector)
    velocity: np.ndarray = field(default_factory=_zero_vector)  # of the camera
    angular_velocity: np.ndarray = field(default_factory=_zero_vector)
    baseline_m: float = 0.0  # how far this camera is to the right of the main one

    def translate_right(self, baseline_m: float) -> Self:
        pose, offset = self.world_from_camera.copy(), baseline_m * self.world_from_camera[:3, 0]
        pose[:3, 3] += offset
        velocity = self.velocity + np.cross(self.angular_velocity, offset)
        return replace(self, world_from_camera=pose, velocity=velocity, baseline_m=baseline_m)


class ParticipatingMedium:
    """Rain and snow are homogeneous. The remaining extinction is fog, which may be heterogeneous and spectral."""

    def __init__(self, settings: WeatherSpec, view_context: ViewContext) -> None:
        self.settings, self.view_context = settings, view_context
        precipitation_extinction = optics.compute_rain_extinction(settings.rain_mm_h) + optics.compute_snow_extinction(
            settings.snow_mm_h
        )
        self.visibility_m = self._resolve_explicit_visibility() or self._compute_default_visibility(
            precipitation_extinction
        )
        self.extinction = optics.compute_extinction(self.visibility_m)
        self.fog_extinction = max(self.extinction - precipitation_extinction, 0.0)
        self.airlight = (np.asarray(settings.airlight or view_context.airlight) * settings.tint).astype(np.float32)

    @property
    def is_homogeneous(self) -> bool:
        """Whether transmission is an exponential of ray length, equal in all channels."""
        return not (self.settings.layer_height_m or self.settings.patchiness or self.settings.wavelength_exponent)

    @property
    def has_uniform_airlight(self) -> bool:
        return not (self.settings.airlight_variation or self.settings.sun_glow)

    @cached_property
    def spectrum(self) -> np.ndarray:
        """The fog's extinction by channel, as a multiple of green's."""
        return (optics.WAVELENGTHS_NM / optics.WAVELENGTHS_NM[1]) ** -self.settings.wavelength_exponent

    def compute_airlight_map(self, intrinsics: np.ndarray, width: int, height: int) -> np.ndarray:
        """float32 (H, W, 3): the airlight in each pixel's direction."""
        if self.has_uniform_airlight:
            return np.tile(self.airlight, (width, 1))[None].repeat(height, axis=0)
        return compute_airlight_map(
            self.settings,
            self.airlight,
            intrinsics,
            width,
            height,
            world_from_camera=self.view_context.world_from_camera,
            sun_direction=self.view_context.sun_direction,
            sun_irradiance=self.view_context.sun_irradiance,
            seed=self.view_context.seed,
            time_s=self.view_context.time_s,
        )

    def compute_transmission(self, rays: Rays, density: np.ndarray | None = None) -> np.ndarray:
        """float32, with a last axis of three if spectral. `density` is the mean fog bank density along each ray."""
        height, width = rays.depth.shape
        factors = self.spectrum if self.settings.wavelength_exponent else [1.0]
        transmittance = np.empty((height, width, len(factors)), np.float32)
        # Process strips that fit in the CPU cache.
        row_count = max(_STRIP_PIXELS // max(width, 1), 1)
        for strip in (slice(top, top + row_count) for top in range(0, height, row_count)):
            with np.errstate(over="ignore"):
                fog, precipitation = self._compute_optical_depths(
                    Rays(*(component[strip] if len(component) > 1 else component for component in rays))
                )
                fog = fog if density is None else fog * density[strip]
                for channel, factor in enumerate(factors):
                    transmittance[strip, :, channel] = np.exp(fog * np.float32(-factor) - precipitation)
        return transmittance if len(factors) > 1 else transmittance[..., 0]

    def _compute_optical_depths(self, rays: Rays) -> tuple[Any, Any]:
        """Return the optical depths of fog and of precipitation. An absent one is the scalar zero, even on sky."""
        precipitation_extinction, zero = self.extinction - self.fog_extinction, np.float32(0)
        fog_rays = rays._replace(depth=self._integrate_height_falloff(rays)) if self.settings.layer_height_m else rays
        return (
            optics.compute_optical_depth(fog_rays, self.fog_extinction) if self.fog_extinction else zero,
            optics.compute_optical_depth(rays, precipitation_extinction) if precipitation_extinction else zero,
        )

    def _integrate_height_falloff(self, rays: Rays) -> np.ndarray:
        """The integral of exp(-height / layer height) over depth, taken from the lower end so that it stays finite."""
        assert self.settings.layer_height_m
        height_per_x, height_per_y, height_per_z, camera_height = (
            self.view_context.world_from_camera[2] / self.settings.layer_height_m
        ).astype(np.float32)
        slope = (height_per_x * rays.slope_x + height_per_z) + height_per_y * rays.slope_y
        absolute_slope = np.maximum(np.abs(slope), np.float32(1e-16))
        height_range = absolute_slope * rays.depth
        min_height = np.where(slope < 0, camera_height - height_range, camera_height).clip(-30, 60)
        return np.exp(-min_height) * np.expm1(-height_range) / -absolute_slope

    def _resolve_explicit_visibility(self) -> float | None:
        if bounds := self.settings.visibility_range_m:
            fraction = np.random.default_rng([self.view_context.seed, _VISIBILITY_STREAM]).random()
            return bounds[0] * (bounds[1] / bounds[0]) ** fraction
        if steps := self.settings.visibility_over_time:
            times, logarithms = zip(*((step.time_s, math.log(step.visibility_m)) for step in steps), strict=True)
            return math.exp(np.interp(self.view_context.time_s, times, logarithms))
        return self.settings.visibility_m

    def _compute_default_visibility(self, precipitation_extinction: float) -> float:
        if not precipitation_extinction:
            return DEFAULT_VISIBILITY_M
        # A condition that sets the fog's height, patchiness or spectrum implies that there is fog.
        fog = 0.0 if self.is_homogeneous else optics.compute_extinction(DEFAULT_VISIBILITY_M)
        return min(optics.compute_extinction(1.0) / (precipitation_extinction + fog), _MAX_VISIBILITY_M)
