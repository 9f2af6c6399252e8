"""The lens, in linear light: blur, lateral chromatic aberration, bloom, flare and vignetting."""

import math

import cv2
import numpy as np

from dataset_spec.optics import compute_ray_slopes

# Each ghost image: its magnification about the optical axis, and the reflectance of the coatings that form it.
_GHOSTS = ((-1.0, (0.5, 1.0, 0.6)), (-0.55, (1.0, 0.55, 0.9)), (-1.7, (0.25, 0.35, 0.6)), (0.45, (0.9, 0.6, 0.3)))
_GHOST_REFLECTANCE = 0.012
# Only radiance above this multiple of white forms a visible ghost.
_GHOST_THRESHOLD = 3.0


def apply_blur(radiance: np.ndarray, sigma_px: float) -> np.ndarray:
    if sigma_px == 0:
        return radiance
    # A sampled Gaussian narrower than a pixel has too little variance; three taps give exactly `sigma_px` squared.
    if sigma_px < 0.65:
        taps = np.array([sigma_px**2 / 2, 1 - sigma_px**2, sigma_px**2 / 2], np.float32)
        return cv2.sepFilter2D(radiance, -1, taps, taps)
    size = 2 * math.ceil(3 * sigma_px) + 1
    return cv2.GaussianBlur(radiance, (size, size), sigma_px)


def apply_chromatic_aberration(radiance: np.ndarray, centre: np.ndarray, corner_shift_px: float) -> np.ndarray:
    """Magnify red and shrink blue about `centre`. Green, which the ground truth describes, does not move."""
    if corner_shift_px == 0:
        return radiance
    magnification = corner_shift_px / (math.hypot(*radiance.shape[:2]) / 2)
    red, green, blue = cv2.split(radiance)
    red, blue = (
        _magnify_image(channel, centre, 1 + sign * magnification, cv2.BORDER_REPLICATE)
        for channel, sign in ((red, 1), (blue, -1))
    )
    return cv2.merge([red, green, blue])


def apply_bloom(radiance: np.ndarray, fraction: float) -> np.ndarray:
    """Equal energy in each octave of blur, which falls off with the square of the distance as lens glare does."""
    if fraction == 0:
        return radiance
    octaves = [radiance, cv2.pyrDown(radiance)]
    while max(octaves[-1].shape[:2]) > 24:
        octaves.append(cv2.pyrDown(octaves[-1]))
    total = octaves[-1]
    for octave in octaves[-2:0:-1]:
        total = cv2.pyrUp(total, dstsize=octave.shape[1::-1]) + octave
    glow = cv2.pyrUp(total / (len(octaves) - 1), dstsize=radiance.shape[1::-1])
    return cv2.addWeighted(radiance, 1 - fraction, glow, fraction, 0)


def compute_flare(thumbnail: np.ndarray, centre: np.ndarray, strength: float) -> np.ndarray:
    """The radiance of the defocused ghost images, on the line from each bright source through `centre`."""
    sources = cv2.GaussianBlur(np.maximum(thumbnail - np.float32(_GHOST_THRESHOLD), 0), (0, 0), 1.5)
    flare = np.zeros_like(thumbnail)
    for magnification, color in _GHOSTS:
        flare += _magnify_image(sources, centre, magnification, cv2.BORDER_CONSTANT) * np.array(color, np.float32)
    # The soft limit keeps the sun's ghosts translucent.
    return np.float32(0.3 * strength) * np.tanh(flare * np.float32(_GHOST_REFLECTANCE / 0.3))


def compute_vignette_terms(
    intrinsics: np.ndarray, width: int, height: int, corner_loss: float
) -> tuple[np.ndarray, np.ndarray]:
    """The column and row terms of 1 / cos² in the cos⁴ law, scaled so that the farthest corner loses `corner_loss`."""
    slope_x_squared, slope_y_squared = (slopes**2 for slopes in compute_ray_slopes(intrinsics, width, height))
    scale = (max(1 - corner_loss, 1e-4) ** -0.5 - 1) / max(slope_x_squared.max() + slope_y_squared.max(), 1e-12)
    return (1 + scale * slope_x_squared).astype(np.float32), (scale * slope_y_squared).astype(np.float32)


def _magnify_image(image: np.ndarray, centre: np.ndarray, magnification: float, border_mode: int) -> np.ndarray:
    transform = np.column_stack([magnification * np.eye(2), (1 - magnification) * centre])
    return cv2.warpAffine(image, transform, image.shape[1::-1], flags=cv2.INTER_LINEAR, borderMode=border_mode)
