"""Weather, computed from stored views. Nothing here renders."""

from collections.abc import Callable

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from pycontrol.weather.compositor import FogCompositor
from pycontrol.weather.fog import apply_uniform_fog, encode_linear
from pycontrol.weather.quantization import encode_radiance
from pycontrol.weather.stored_view import StoredView
from pycontrol.weather.streaks import draw_precipitation
from pycontrol.weather.windscreen import draw_windscreen

__all__ = ["StoredView", "apply_weather"]


def apply_weather(
    view: StoredView, medium: ParticipatingMedium, develop_image: Callable[[np.ndarray], np.ndarray] | None = None
) -> dict[str, np.ndarray]:
    """Apply one weather condition. Returns an array for each of `layout.list_weather_kinds`.

    The image, `weather`, is `develop_image` of the linear radiance; by default, sRGB with the bit depth of `view.rgb`.
    """
    settings = medium.settings
    is_simple_fog = (
        medium.is_homogeneous and medium.has_uniform_airlight and not (settings.has_particles or len(view.lights))
    )
    if is_simple_fog and develop_image is None:
        return {"weather": apply_uniform_fog(view, medium.visibility_m, medium.airlight, settings.space == "encoded")}
    compositor = FogCompositor(view, medium)
    radiance = compositor.compute_radiance()
    ground_truth = {"transmission": compositor.transmission} if settings.patchiness else {}
    if settings.has_particles:
        ground_truth["particles"] = _add_particles(radiance, view, medium, compositor)
    if develop_image is not None:
        image = develop_image(radiance)
    elif view.rgb.dtype == np.uint16:
        image = encode_linear(radiance, view.rgb.dtype)
    else:
        image, _ = encode_radiance(radiance)
    return {"weather": image} | ground_truth


def _add_particles(
    radiance: np.ndarray, view: StoredView, medium: ParticipatingMedium, compositor: FogCompositor
) -> np.ndarray:
    particle_transmittance = np.ones(view.depth.shape, np.float32)
    draw_precipitation(radiance, particle_transmittance, view, medium, compositor.lamps)
    if medium.settings.windscreen_drops:
        draw_windscreen(radiance, particle_transmittance, view.intrinsics, medium)
    # Rounded up, so that zero means untouched.
    return np.ceil((1 - particle_transmittance) * 255).astype(np.uint8)
