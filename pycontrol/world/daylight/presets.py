"""The parameters of each `sky`: fixed ones that fit plain sRGB, and physical ones drawn from a seed."""

from typing import NamedTuple

import numpy as np


class SkyPreset(NamedTuple):
    aerosol_depth: float
    stratus_cover: float  # the fraction of the sky that the stratus layer covers
    sun_scale: float  # scales direct sunlight, for attenuation by cloud and for a camera's shadow lift
    sun_radius: float
    cumulus_threshold: float | None  # a lower value gives more cloud
    horizon_luminance: float  # the exposed luminance of the sky near the horizon
    white_radiance: float  # the exposed radiance of an unshaded horizontal white card at noon
    zenith_desaturation: float = 0.5
    stratus_contrast: float = 0.1  # the standard deviation of the logarithm of an unbroken layer's radiance
    cirrus_opacity: float = 0.0
    cumulus_sunlit_scale: float = 1.0
    cumulus_shade_scale: float = 1.0


SKY_PRESETS = {
    "clear": SkyPreset(0.05, 0.0, 0.29, 0.0065, 1.75, 0.55, 2.7),
    "cloudy": SkyPreset(0.07, 0.05, 0.32, 0.018, 0.3, 0.66, 2.7),
    "hazy": SkyPreset(0.14, 0.42, 0.33, 0.045, None, 0.84, 2.7),
    "overcast": SkyPreset(0.20, 1.0, 0.0, 0.1, None, 0.85, 2.6),
}


def sample_physical_preset(sky: str, rng: np.random.Generator) -> SkyPreset:
    """Draw one day's atmosphere. Only cloud attenuates the sun."""

    def sample_log_uniform(low: float, high: float) -> float:
        return low * (high / low) ** rng.random()

    preset = SKY_PRESETS[sky]._replace(
        horizon_luminance=0.85,
        zenith_desaturation=0.15,
        cirrus_opacity=max(rng.uniform(-0.6, 1.0), 0.0),
        cumulus_sunlit_scale=rng.uniform(1.2, 2.0),
        cumulus_shade_scale=rng.uniform(0.6, 1.5),
    )
    match sky:
        case "clear":
            return preset._replace(
                aerosol_depth=sample_log_uniform(0.015, 0.15),
                sun_scale=1.0,
                cumulus_threshold=rng.uniform(1.0, 2.2) if rng.random() < 0.55 else None,
            )
        case "cloudy":
            is_sun_obscured = rng.random() < 0.4
            return preset._replace(
                aerosol_depth=sample_log_uniform(0.03, 0.2),
                stratus_cover=rng.uniform(0.0, 0.35),
                sun_scale=rng.uniform(0.03, 0.15) if is_sun_obscured else rng.uniform(0.6, 1.0),
                sun_radius=0.1 if is_sun_obscured else 0.01,
                cumulus_threshold=rng.uniform(-1.4, -0.2) if is_sun_obscured else rng.uniform(-0.3, 0.8),
            )
        case "hazy":
            cover = rng.uniform(0.2, 0.85)
            return preset._replace(
                aerosol_depth=sample_log_uniform(0.1, 0.35), stratus_cover=cover, sun_scale=0.7 * (1 - cover)
            )
        case _:
            return preset._replace(cirrus_opacity=0.0, stratus_contrast=sample_log_uniform(0.06, 0.6))
