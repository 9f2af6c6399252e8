"""Computes the sun, sky map, exposure and airlight from the hour and the sky preset."""

import math

import numpy as np

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import Daylight
from pycontrol.world.daylight.atmosphere import GROUND_ALBEDO, Atmosphere
from pycontrol.world.daylight.presets import SKY_PRESETS, sample_physical_preset
from pycontrol.world.daylight.sky import (
    LUMINANCE_WEIGHTS,
    compute_horizon_color,
    compute_horizontal_illuminance,
    compute_sky_radiance,
)
from pycontrol.world.daylight.sun import compute_sun_direction
from pycontrol.world.modelling.texturing import smoothstep

_LAMPS_ON_LUX = 900.0
_NIGHT_WHITE_NITS = 10.0
_MAX_SKY_RADIANCE = 1.08
_MAX_WALL_IRRADIANCE, _MAX_GROUND_IRRADIANCE = 3.9, 5.8
# For each surface: the ground albedo, and the exposure scale that compensates for its brightness.
_SURFACES = {"dry": (GROUND_ALBEDO, 1.0), "wet": (0.1, 0.8), "snow": (0.6, 0.47)}
# With physical light: the greatest exposed radiance of a horizontal white card, which keeps it near the airlight's,
# and that of the sun's aureole, which bounds the variance of ambient rays.
_PHYSICAL_WHITE_RADIANCE, _MAX_PHYSICAL_SKY_RADIANCE = 1.3, 8.0


def compute_daylight(
    hour: float,
    sky: str,
    seed: int,
    surface: str = "dry",
    built_height_m: float = 0.0,
    region: RegionName = "japan",
    season: SeasonName = "summer",
    is_physical: bool = False,
) -> Daylight:
    """`built_height_m` is the city's building volume divided by its area. A larger value increases the exposure.

    With `is_physical`, sky, sun and shade keep their true ratios, for a camera model to expose and tone-map. Otherwise
    they are compressed into the range of plain sRGB.
    """
    rng, to_sun = np.random.default_rng([seed, 0x5C1]), compute_sun_direction(hour, region, season)
    preset = sample_physical_preset(sky, rng) if is_physical else SKY_PRESETS[sky]
    atmosphere = Atmosphere(preset.aerosol_depth)
    radiance = compute_sky_radiance(preset, atmosphere, to_sun, rng)
    canyon_factor = float(smoothstep(4.0, 11.0, built_height_m))
    sun_irradiance = (
        atmosphere.sample_sunlight(to_sun[2])
        * preset.sun_scale
        * (1.0 if is_physical else 1.5 - 0.62 * canyon_factor)
        * smoothstep(0.0, 0.02, to_sun[2])
    )
    horizontal_illuminance = compute_horizontal_illuminance(radiance) + sun_irradiance * max(to_sun[2], 0)
    lux = float(horizontal_illuminance @ LUMINANCE_WEIGHTS)

    # Auto-exposure: weight the shade more in deep street canyons, and let the image darken through dusk.
    day_factor = float(smoothstep(0.0, 3.6, np.log10(lux)))
    ground_albedo, exposure_scale = _SURFACES[surface]
    white_radiance = (
        preset.white_radiance
        * exposure_scale
        * (0.12 + 0.88 * day_factor**1.7)
        * (0.65 + 0.35 * smoothstep(0.0, 0.5, to_sun[2]))
    )
    metered_illuminance = compute_horizontal_illuminance(radiance) * (
        1.16 - 0.5 * canyon_factor
    ) + sun_irradiance * max(to_sun[2], 0.4) * (1.16 - 0.6 * canyon_factor)
    white_nits = _NIGHT_WHITE_NITS + metered_illuminance @ LUMINANCE_WEIGHTS / (np.pi * white_radiance)
    white_balance = (metered_illuminance @ LUMINANCE_WEIGHTS / metered_illuminance) ** (0.25 + 0.4 * day_factor)
    gain = (white_balance / white_nits).astype(np.float32)
    radiance *= gain
    # White balance can give white regions of the sky a green cast, so the green channel is clamped.
    radiance[..., 1] = np.minimum(radiance[..., 1], np.maximum(radiance[..., 0], radiance[..., 2]))
    sky_scale = min(
        preset.horizon_luminance
        * (0.25 + 0.75 * day_factor)
        / float(compute_horizon_color(radiance) @ LUMINANCE_WEIGHTS),
        1.0,
    )
    sun_irradiance = sun_irradiance * gain
    if is_physical:
        # Reduce the exposure of the whole scene, not of the sky alone.
        white_card = float((horizontal_illuminance * gain) @ LUMINANCE_WEIGHTS) / np.pi
        scene_scale = min(sky_scale, _PHYSICAL_WHITE_RADIANCE * math.sqrt(exposure_scale) / white_card)
        radiance = _compress_highlights(radiance * np.float32(scene_scale), _MAX_PHYSICAL_SKY_RADIANCE)
        sun_irradiance, white_nits, sky_scale = sun_irradiance * scene_scale, white_nits / scene_scale, 1.0
    else:
        radiance = _compress_highlights(radiance, _MAX_SKY_RADIANCE / sky_scale)
        sun_irradiance = _limit_sun_irradiance(sun_irradiance, to_sun, exposure_scale)
    horizontal_illuminance = compute_horizontal_illuminance(radiance) + sun_irradiance * max(to_sun[2], 0)
    return Daylight(
        sun_direction=to_sun,
        sun_irradiance=sun_irradiance,
        sun_radius=preset.sun_radius,
        sky=radiance,
        ground=horizontal_illuminance * ground_albedo / np.pi,
        airlight=_compute_airlight(compute_horizon_color(radiance) * sky_scale, horizontal_illuminance, day_factor),
        exposure=float(1 / white_nits),
        dark=lux < _LAMPS_ON_LUX,
        sky_shown=sky_scale,
    )


def _limit_sun_irradiance(irradiance: np.ndarray, to_sun: np.ndarray, exposure_scale: float) -> np.ndarray:
    """Scale `irradiance` down so that neither sunlit walls nor the pavement clip."""
    highlight_scale = max(
        math.hypot(*to_sun[:2]) / _MAX_WALL_IRRADIANCE, to_sun[2] / (exposure_scale * _MAX_GROUND_IRRADIANCE)
    )
    return irradiance / max(float(irradiance @ LUMINANCE_WEIGHTS) * highlight_scale, 1)


def _compress_highlights(sky: np.ndarray, limit: float) -> np.ndarray:
    """Roll off radiance towards `limit`, so that clouds and the sun's aureole do not clip in the sRGB image."""
    peak = np.maximum(np.maximum(sky[..., 0], sky[..., 1]), sky[..., 2]) / np.float32(limit)
    return sky / np.cbrt(1 + peak * peak * peak)[..., None]


def _compute_airlight(horizon_color: np.ndarray, horizontal_illuminance: np.ndarray, day_factor: float) -> np.ndarray:
    """Fog scatters white light from all directions, so airlight has the sky's luminance and little of its chroma."""
    brightness = horizon_color @ LUMINANCE_WEIGHTS
    color = (
        0.75 * horizontal_illuminance / (horizontal_illuminance @ LUMINANCE_WEIGHTS) + 0.25 * horizon_color / brightness
    )
    return color * min(max(1.1 * brightness, 0.7 * day_factor**3), 0.8, 0.95 / color.max())
