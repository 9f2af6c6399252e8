"""General fog with lamp glow: I = J t + A (1 - t) + G, for each surface in a pixel."""

from functools import cached_property

import cv2
import numpy as np

from dataset_spec import srgb
from dataset_spec.medium import ParticipatingMedium
from dataset_spec.optics import Rays
from pycontrol.weather.density_field import DensityField
from pycontrol.weather.fog import blend_encoded_edges
from pycontrol.weather.glow import LampGlow
from pycontrol.weather.lamps import Lamps
from pycontrol.weather.stored_view import StoredView


class FogCompositor:
    """Composites a participating medium over one view."""

    def __init__(self, view: StoredView, medium: ParticipatingMedium) -> None:
        self._view, self._medium = view, medium
        self._rays = Rays.from_depth_map(view.depth, view.intrinsics)
        self._density_field = DensityField(medium, self._rays) if medium.settings.patchiness else None

    @cached_property
    def transmission(self) -> np.ndarray:
        return self._compute_transmission(self._rays)

    @cached_property
    def lamps(self) -> Lamps:
        return Lamps(self._view, self._medium, self._compute_transmission)

    def compute_radiance(self) -> np.ndarray:
        """float32 (H, W, 3), not clipped."""
        view, edges, (height, width) = self._view, self._view.edges, self._view.depth.shape
        near, far = (self._rays.select_pixels(edges.pixels, depth) for depth in (edges.near_depth, edges.far_depth))
        t_near, t_far = (_expand_to_rgb(self._compute_transmission(rays))[0] for rays in (near, far))
        airlight, coverage = (
            self._medium.compute_airlight_map(view.intrinsics, width, height),
            edges.near_coverage[:, None],
        )
        if self._medium.settings.space == "encoded":
            airlight = srgb.encode(airlight)
            radiance = srgb.decode(self._blend_airlight(view.rgb / np.float32(np.iinfo(view.rgb.dtype).max), airlight))
            edge_radiance = blend_encoded_edges(view, t_near, t_far, airlight.reshape(-1, 3).take(edges.pixels, axis=0))
        else:
            radiance, edge_airlight = (
                self._blend_airlight(view.decode_radiance(), airlight),
                airlight.reshape(-1, 3).take(edges.pixels, axis=0),
            )
            edge_radiance = edge_airlight + (view.edge_radiance - edge_airlight) * t_far
            edge_radiance += (edges.near_radiance - coverage * edge_airlight) * (t_near - t_far)
        if len(view.lights) and self._medium.settings.lamp_glow:
            glow = LampGlow(self.lamps, self._rays, self._medium)
            radiance += glow.compute_radiance(self._rays)
            edge_radiance += coverage * glow.compute_radiance(near)[0] + (1 - coverage) * glow.compute_radiance(far)[0]
        radiance.reshape(-1, 3)[edges.pixels] = edge_radiance
        return radiance

    def _compute_transmission(self, rays: Rays) -> np.ndarray:
        return self._medium.compute_transmission(
            rays, self._density_field.sample_mean_density(rays) if self._density_field else None
        )

    def _blend_airlight(self, clear: np.ndarray, airlight: np.ndarray) -> np.ndarray:
        clear -= airlight
        clear *= _expand_to_rgb(self.transmission)
        clear += airlight
        return clear


def _expand_to_rgb(transmission: np.ndarray) -> np.ndarray:
    if transmission.ndim == 3:
        return transmission
    # Broadcasting over a last axis of three is several times slower than a copy. OpenCV refuses empty arrays.
    return cv2.cvtColor(transmission, cv2.COLOR_GRAY2RGB) if transmission.size else transmission[..., None]
