"""The sky's radiance map in nits: the clear atmosphere, cloud layers and light pollution."""

import cv2
import numpy as np

from dataset_spec.optics import henyey_greenstein
from pycontrol.scene.sky_map import compute_sky_directions
from pycontrol.world.daylight import clouds
from pycontrol.world.daylight.atmosphere import Atmosphere
from pycontrol.world.daylight.presets import SkyPreset
from pycontrol.world.modelling.texturing import rgb, smoothstep

LUMINANCE_WEIGHTS = rgb(0.2126, 0.7152, 0.0722)
_SKY_MAP_PX, _COARSE_MAP_PX = 1024, 96
_CIRRUS_HEIGHT_M = 9000.0
# Light pollution scattered by the atmosphere: the radiance at the zenith, and the addition at the horizon.
_ZENITH_SKYGLOW_NITS, _HORIZON_SKYGLOW_NITS = rgb(0.035, 0.048, 0.09), rgb(0.17, 0.14, 0.125)


def compute_sky_radiance(
    preset: SkyPreset, atmosphere: Atmosphere, to_sun: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    directions, coarse_directions = compute_sky_directions(_SKY_MAP_PX), compute_sky_directions(_COARSE_MAP_PX)
    clear_sky = atmosphere.compute_sky_radiance(coarse_directions, to_sun)
    # Shadows are lit from the zenith. Desaturate it, as a camera's white balance would.
    clear_sky += (
        preset.zenith_desaturation
        * smoothstep(0.35, 0.9, coarse_directions[..., 2:])
        * (clear_sky.max(axis=2, keepdims=True) * rgb(0.72, 0.72, 0.8) - clear_sky)
    )
    cloud_sunlight = atmosphere.sample_sunlight(to_sun[2], 2000.0)
    cloud_light = compute_horizontal_illuminance(clear_sky) + cloud_sunlight * max(to_sun[2], 0)
    cloud_light = 0.5 * cloud_light + 0.5 * (cloud_light @ LUMINANCE_WEIGHTS) * rgb(0.93, 1.0, 1.06)
    skyglow = (_ZENITH_SKYGLOW_NITS + _HORIZON_SKYGLOW_NITS * np.exp(-4 * coarse_directions[..., 2:])) * (
        1 + preset.stratus_cover
    )

    radiance = _upsample_sky(clear_sky + skyglow)
    if preset.cirrus_opacity:
        # Cirrus is optically thin, so it only adds light. It is high enough to stay lit after sunset.
        phase = 0.06 + 0.3 * henyey_greenstein(coarse_directions @ to_sun, 0.6)
        cirrus = _upsample_sky(phase[..., None] * atmosphere.sample_sunlight(to_sun[2], _CIRRUS_HEIGHT_M))
        radiance += cirrus * (preset.cirrus_opacity * clouds.render_cirrus(rng, directions))[..., None]
    if preset.stratus_cover:
        glow = (
            0.7
            + 0.25 * coarse_directions[..., 2]
            + (0.1 + 1.5 * preset.sun_scale) * henyey_greenstein(coarse_directions @ to_sun, 0.5)
        )
        stratus = _upsample_sky(glow[..., None] * cloud_light * (0.48 / np.pi) + 1.3 * skyglow)
        stratus_noise = clouds.generate_stratus_noise(rng, directions, 1.0 if preset.stratus_cover == 1 else 1.8)
        # Rays near the horizon have a longer path through the stratus layer.
        cover = 1 - (1 - preset.stratus_cover) ** (
            np.exp(0.42 * stratus_noise) * 0.55 / (directions[..., 2] + np.float32(0.22))
        )
        stratus *= np.exp(preset.stratus_contrast * preset.stratus_cover**3 * stratus_noise)[..., None]
        radiance += (stratus - radiance) * cover[..., None]
    if preset.cumulus_threshold is not None:
        opacity, sunlit_fraction = clouds.render_cumulus(rng, directions, to_sun, preset.cumulus_threshold)
        sunlit_radiance = (0.045 + 0.035 * max(to_sun[2], 0)) * cloud_sunlight + 0.05 * cloud_light
        shade_radiance = 0.02 * cloud_light + 0.5 * np.median(clear_sky, axis=(0, 1)) + _HORIZON_SKYGLOW_NITS
        sunlit_radiance = (preset.cumulus_sunlit_scale * sunlit_radiance).astype(np.float32)
        shade_radiance = (preset.cumulus_shade_scale * shade_radiance).astype(np.float32)
        cumulus_radiance = shade_radiance + sunlit_fraction[..., None] * sunlit_radiance
        radiance += (cumulus_radiance - radiance) * (opacity * smoothstep(-0.01, 0.16, directions[..., 2]))[..., None]
    return radiance


def _upsample_sky(coarse: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse.astype(np.float32), (_SKY_MAP_PX, _SKY_MAP_PX), interpolation=cv2.INTER_CUBIC)


def _downsample_sky(sky: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a 64 x 64 copy of a sky map, and the sine of each texel's elevation."""
    return cv2.resize(sky, (64, 64), interpolation=cv2.INTER_AREA), compute_sky_directions(64)[..., 2]


def compute_horizontal_illuminance(sky: np.ndarray) -> np.ndarray:
    downsampled_sky, sin_elevation = _downsample_sky(sky)
    return (downsampled_sky * (sin_elevation * (1 + sin_elevation) ** 2)[..., None]).sum(axis=(0, 1), dtype=float) * (
        2 / len(downsampled_sky)
    ) ** 2


def compute_horizon_color(sky: np.ndarray) -> np.ndarray:
    """The geometric mean colour of the band of sky that a horizontal camera sees."""
    downsampled_sky, sin_elevation = _downsample_sky(sky)
    return np.exp(np.log(downsampled_sky[(sin_elevation > 0.01) & (sin_elevation < 0.42)]).mean(axis=0))
