"""Segment the sky among a depth map's holes, and matte the pixels that it shares with the foreground."""

import cv2
import numpy as np

from dataset_spec.srgb import linear_from_srgb
from pycontrol.scene.capture import EdgeLayer

_SEARCH_PIXELS = 100_000
# In 8-bit codes.
_MAX_GRADIENT, _MIN_BRIGHTNESS, _COLOUR_TOLERANCE, _MIN_BLUENESS, _MAX_REDNESS = 14, 110, 22, 25, 12
# Sky that is not blue is the brightest region at the top of an image, unlike a grey wall.
_MIN_RELATIVE_BRIGHTNESS, _MIN_RELATIVE_AREA = 0.85, 0.1
# The maximum fraction of a sky patch that may have measured depth.
_MAX_MEASURED_FRACTION = 0.02
_OUTLINE_PX = 3


def find_sky(rgb: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """bool (H, W): smooth, bright holes that reach the top or known sky, and holes of their colour, as among leaves."""
    height, width = depth.shape
    scale = max(round((depth.size / _SEARCH_PIXELS) ** 0.5), 1)
    size = max(width // scale, 1), max(height // scale, 1)
    # Closing removes wires and twigs, which would cut the sky into pieces.
    downscaled = cv2.morphologyEx(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.MORPH_CLOSE, np.ones((5, 5)))
    known_sky = depth == np.inf
    measured = (depth > 0) & ~known_sky
    on_wires = cv2.subtract(cv2.resize(downscaled[..., 2], (width, height)), rgb[..., 2]) > _MAX_GRADIENT
    measured_fraction = cv2.resize((measured & ~on_wires).astype(np.float32), size, interpolation=cv2.INTER_AREA)
    unmeasured = cv2.blur(measured_fraction, (7, 7)) < _MAX_MEASURED_FRACTION

    seeds = cv2.resize(known_sky.view(np.uint8), size) > 0
    seeds[:2] = True
    open_sky = _find_sky_regions(downscaled, unmeasured, seeds)
    if not open_sky.any():
        return known_sky

    # Sky ends shortly below the lowest open sky; a matching colour further down is more likely a white vehicle.
    end_row = int((np.flatnonzero(open_sky.any(axis=1))[-1] + 10) * height / size[1])
    colour = cv2.resize(_fill_from_nearest(downscaled, open_sky), (width, height))[:end_row]
    matches_colour = cv2.inRange(cv2.absdiff(rgb[:end_row], colour), (0,) * 3, (_COLOUR_TOLERANCE,) * 3) > 0
    # Next to open sky, the few measurements on a roof's edge are ignored.
    allowed = unmeasured | (cv2.dilate(open_sky.view(np.uint8), np.ones((11, 11))) > 0)
    sky = known_sky.copy()
    sky[:end_row] |= (
        matches_colour & ~measured[:end_row] & (cv2.resize(allowed.view(np.uint8), (width, height))[:end_row] > 0)
    )
    return sky


def _find_sky_regions(image: np.ndarray, unmeasured: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """Smooth, sky-coloured regions that touch `seeds`, and disconnected regions of matching colour."""
    smooth = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2) < _MAX_GRADIENT
    brightness, blueness = image.max(axis=2), image[..., 2].astype(np.int16) - image[..., 0]
    candidate_mask = smooth & unmeasured & (brightness > _MIN_BRIGHTNESS)
    # A sunset is warm, so warm colours are excluded only if a cooler candidate exists.
    if (candidate_mask & seeds & (blueness > -_MAX_REDNESS)).any():
        candidate_mask &= blueness > -_MAX_REDNESS
    max_brightness = brightness[candidate_mask & seeds].max(initial=0)
    candidate_mask &= (blueness > _MIN_BLUENESS) | (
        brightness >= max(_MIN_RELATIVE_BRIGHTNESS * max_brightness, np.median(brightness))
    )
    _, regions = cv2.connectedComponents(candidate_mask.view(np.uint8), connectivity=4)
    areas, candidates = np.bincount(regions.ravel()), np.unique(regions[candidate_mask & seeds])
    if not len(candidates):
        return np.zeros_like(candidate_mask)
    # Drop regions much smaller than the largest, such as a window at the top of the image.
    sky = np.isin(regions, candidates[areas[candidates] > _MIN_RELATIVE_AREA * areas[candidates].max()])
    rows = np.arange(len(sky))[:, None]
    matching = candidate_mask & (cv2.absdiff(image, _fill_from_nearest(image, sky)).max(axis=2) < _COLOUR_TOLERANCE / 2)
    matching &= rows <= max(int(rows[sky.any(axis=1)].max()), len(sky) // 3)
    is_mostly_matching = 2 * np.bincount(regions[matching], minlength=len(areas)) > areas
    return sky | is_mostly_matching[regions]


def _fill_from_nearest(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The image where it is known, and the colour of the nearest known pixel elsewhere."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    return image[known][nearest - 1]


def estimate_sky_edges(rgb: np.ndarray, depth: np.ndarray) -> EdgeLayer:
    """Pixels next to the sky are partly sky. Fogged as opaque, they would form a bright halo around every tree."""
    sky, window = np.isinf(depth), np.ones((2 * _OUTLINE_PX + 1,) * 2)
    pixels = np.flatnonzero(cv2.dilate(sky.view(np.uint8), window).view(bool) & ~sky).astype(np.int32)
    background = cv2.dilate(cv2.bitwise_and(rgb, rgb, mask=sky.view(np.uint8)), window)
    pixel_radiance, background, foreground = (
        linear_from_srgb(image.reshape(-1, 3)[pixels]) for image in (rgb, background, cv2.erode(rgb, window))
    )
    # The sky coverage is bounded by the channel with the lowest estimate.
    sky_coverage = ((pixel_radiance - foreground) / np.maximum(background - foreground, 0.05)).min(axis=1).clip(0, 1)
    near_radiance = np.maximum(pixel_radiance - sky_coverage[:, None] * background, 0)
    return EdgeLayer(pixels, 1 - sky_coverage, depth.ravel()[pixels], np.full(len(pixels), np.inf), near_radiance)
