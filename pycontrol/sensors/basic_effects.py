"""Bloom, vignetting, noise and a tone curve on their own. Stored datasets take new weather with these exact pixels."""

from collections.abc import Sequence

import numpy as np

from dataset_spec import srgb
from dataset_spec.effects import EffectsSpec
from pycontrol.jit import kernel
from pycontrol.sensors.lens import apply_bloom, compute_vignette_terms

# The tone curve is a power of the light that saturates: it lifts mid grey a little and reaches white at `_TONE_WHITE`.
_TONE_WHITE = 3.0
_TONE_CONTRAST = 1.3
_TONE_KNEE = 0.5
# Fractions of the noise variance at white. Cameras denoise chroma far more than luma.
_READ_NOISE_FRACTION = 0.01
_COLOUR_NOISE_FRACTION = 0.15


def apply_basic_effects(
    radiance: np.ndarray, intrinsics: np.ndarray, effects: EffectsSpec, seed: Sequence[int]
) -> np.ndarray:
    """uint8 sRGB from linear light. One seed gives one noise pattern, whatever the weather."""
    height, width = radiance.shape[:2]
    radiance = apply_bloom(radiance, effects.bloom or 0.0)
    luma_noise, chroma_noise = (
        np.zeros((height, width), np.float32),
        np.zeros((height // 2 + 1, width // 2 + 1, 3), np.float32),
    )
    if effects.noise:
        rng = np.random.default_rng(list(seed))
        for field, fraction in ((luma_noise, 1 - _COLOUR_NOISE_FRACTION), (chroma_noise, _COLOUR_NOISE_FRACTION)):
            rng.standard_normal(out=field, dtype=np.float32)
            field *= effects.noise * fraction**0.5
    encode_lut, white = (_TONE_LUT, _TONE_WHITE) if effects.tone_curve else (srgb.CODE_FROM_LINEAR, 1.0)
    image = np.empty(radiance.shape, np.uint8)
    vignette_terms = compute_vignette_terms(intrinsics, width, height, effects.vignette or 0.0)
    _expose_sensor(radiance, *vignette_terms, luma_noise, chroma_noise, encode_lut, np.float32(white), image)
    return image


def _build_tone_lut() -> np.ndarray:
    power = np.linspace(0, _TONE_WHITE, 65536) ** _TONE_CONTRAST
    response = power / (power + _TONE_KNEE)
    return srgb.srgb_from_linear(response / response[-1])


_TONE_LUT = _build_tone_lut()


@kernel
def _expose_sensor(
    radiance: np.ndarray,
    column_terms: np.ndarray,
    row_terms: np.ndarray,
    luma_noise: np.ndarray,
    chroma_noise: np.ndarray,
    encode_lut: np.ndarray,
    white: np.float32,
    image: np.ndarray,
) -> None:
    zero, read_noise_fraction, steps = (
        np.float32(0),
        np.float32(_READ_NOISE_FRACTION),
        np.float32(len(encode_lut) - 1) / white,
    )
    for row in range(len(row_terms)):
        for column in range(len(column_terms)):
            secant_squared = column_terms[column] + row_terms[row]
            gain = np.float32(1) / (secant_squared * secant_squared)
            for channel in range(3):
                light = max(radiance[row, column, channel] * gain, zero)
                # Photon noise has a variance in proportion to the light.
                deviation = np.sqrt(light + read_noise_fraction * (np.float32(1) - light))
                light += deviation * (luma_noise[row, column] + chroma_noise[row >> 1, column >> 1, channel])
                image[row, column, channel] = encode_lut[
                    np.uint16(min(max(light, zero), white) * steps + np.float32(0.5))
                ]
