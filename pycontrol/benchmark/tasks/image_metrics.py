"""Per-pixel error metrics against a clear image, with scikit-image's definitions."""

import cv2
import numpy as np

from dataset_spec import srgb
from pycontrol.dehaze.colour import convert_linear_to_lab
from pycontrol.dehaze.filters import apply_box_filter

SSIM_WINDOW = 7
_C1, _C2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
_BESSEL_CORRECTION = SSIM_WINDOW**2 / (SSIM_WINDOW**2 - 1)
# CIEDE2000 takes about a hundred passes, so it is computed on strips that fit in the CPU cache.
_STRIP_PIXELS = 16_384


class ReferenceImage:
    """A uint8 RGB reference image, with its SSIM moments and L*a*b* values precomputed."""

    def __init__(self, clear: np.ndarray) -> None:
        self._channels = _split_channels(clear)
        self._channel_moments = [_compute_moments(channel) for channel in self._channels]
        self._lab_strips = [_convert_to_lab(strip) for strip in _split_strips(clear)]

    def compute_error_maps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Maps of the absolute, signed and squared difference in 0..1, of SSIM and of CIEDE2000."""
        absolute, signed, squared, similarity = np.zeros((4, *image.shape[:2]), np.float32)
        for clear, moments, channel in zip(self._channels, self._channel_moments, _split_channels(image), strict=True):
            difference = clear - channel
            signed += difference
            cv2.accumulateSquare(difference, squared)
            absolute += np.abs(difference, out=difference)
            similarity += _compute_ssim(
                moments, _compute_moments(channel), apply_box_filter(clear * channel, SSIM_WINDOW)
            )
        colour = [
            compute_ciede2000(lab, _convert_to_lab(strip))
            for lab, strip in zip(self._lab_strips, _split_strips(image), strict=True)
        ]
        return {
            "mad": absolute / (3 * 255),
            "msd": signed / (3 * 255),
            "squared": squared / (3 * 255**2),
            "ssim": similarity / 3,
            "ciede2000": np.concatenate(colour).reshape(signed.shape),
        }


def _split_channels(image: np.ndarray) -> list[np.ndarray]:
    """Centred on zero, which keeps variances precise in float32."""
    return [channel - np.float32(128) for channel in cv2.split(image)]


def _compute_moments(channel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = apply_box_filter(channel, SSIM_WINDOW)
    return mean, apply_box_filter(channel * channel, SSIM_WINDOW) - mean * mean


def _compute_ssim(
    first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray], mean_product: np.ndarray
) -> np.ndarray:
    first_mean, second_mean, stabilizer = first[0] + 128, second[0] + 128, _C2 / _BESSEL_CORRECTION
    luminance = (2 * first_mean * second_mean + _C1) / (first_mean * first_mean + second_mean * second_mean + _C1)
    return luminance * (2 * (mean_product - first[0] * second[0]) + stabilizer) / (first[1] + second[1] + stabilizer)


def _split_strips(image: np.ndarray) -> list[np.ndarray]:
    pixels = image.reshape(-1, 3)
    return [pixels[start : start + _STRIP_PIXELS] for start in range(0, len(pixels), _STRIP_PIXELS)]


def _convert_to_lab(pixels: np.ndarray) -> np.ndarray:
    return convert_linear_to_lab(cv2.LUT(np.ascontiguousarray(pixels.T), srgb.LINEAR_FROM_CODE))


def compute_ciede2000(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between (3, N) L*a*b* colours, with unit weights (Sharma, Wu and Dalal 2005)."""
    (lightness1, a1, b1), (lightness2, a2, b2) = first, second
    a_scale = 1.5 - _compute_chroma_weight((np.sqrt(a1 * a1 + b1 * b1) + np.sqrt(a2 * a2 + b2 * b2)) / 2) / 2
    a1, a2 = a1 * a_scale, a2 * a_scale
    chroma1, chroma2 = np.sqrt(a1 * a1 + b1 * b1), np.sqrt(a2 * a2 + b2 * b2)
    # The signed hue difference in [-pi, pi]. An achromatic colour's hue is irrelevant, as its term is zero.
    delta_hue = np.arctan2(a1 * b2 - b1 * a2, a1 * a2 + b1 * b2)
    hue, chroma = np.arctan2(b1, a1) + delta_hue / 2, (chroma1 + chroma2) / 2
    hue += (hue < 0) * np.float32(2 * np.pi)
    degree = np.pi / 180
    hue_weight = (
        1
        - 0.17 * np.cos(hue - 30 * degree)
        + 0.24 * np.cos(2 * hue)
        + 0.32 * np.cos(3 * hue + 6 * degree)
        - 0.20 * np.cos(4 * hue - 63 * degree)
    )
    lightness_offset_squared = np.square((lightness1 + lightness2) / 2 - 50)
    lightness_term = (lightness2 - lightness1) / (
        1 + 0.015 * lightness_offset_squared / np.sqrt(20 + lightness_offset_squared)
    )
    chroma_term = (chroma2 - chroma1) / (1 + 0.045 * chroma)
    hue_term = 2 * np.sqrt(chroma1 * chroma2) * np.sin(delta_hue / 2) / (1 + 0.015 * chroma * hue_weight)
    # The clamps here and below avoid subnormal numbers, which are slow.
    rotation_weight = np.exp(-np.minimum(np.square((hue / degree - 275) / 25), 20))
    rotation = -2 * _compute_chroma_weight(chroma) * np.sin(60 * degree * rotation_weight)
    return np.sqrt(np.maximum(lightness_term**2 + chroma_term**2 + hue_term**2 + rotation * chroma_term * hue_term, 0))


def _compute_chroma_weight(chroma: np.ndarray) -> np.ndarray:
    ratio = np.maximum(chroma / 25, 0.01)
    seventh_power = np.square(ratio * ratio * ratio) * ratio
    return np.sqrt(seventh_power / (seventh_power + 1))
