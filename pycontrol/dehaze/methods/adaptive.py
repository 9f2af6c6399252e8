"""`tang14`'s transmission, applied in proportion to the haze that the image shows, and not to the sky.

Every estimator finds some haze in a clear image, and removing it costs more than thin haze does. Real skies are also
graded, so dividing their difference from one airlight by a small transmission blackens or clips them.
"""

import cv2
import numpy as np

from pycontrol.dehaze.colour import compute_luma
from pycontrol.dehaze.filters import apply_box_filter, apply_min_filter, downscale_image, resize_plane
from pycontrol.dehaze.methods import tang14
from pycontrol.dehaze.model import DehazeResult, recover_radiance

_SHORT_SIDE = 120  # of the maps that are computed here
# Each pair holds the inputs at which a linear ramp is 0 and 1.
_STRENGTH_BY_MEDIAN_OPACITY = (0.05, 0.3)
_SKY_BY_TEXTURE = (0.004, 0.0015)
_SKY_BY_TRANSMISSION = (0.7, 0.45)


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    airlight, transmission = tang14.estimate_haze(image, airlight)
    luma, small_transmission = downscale_image(np.stack([compute_luma(image), transmission]), _SHORT_SIDE)
    sky_weight = _estimate_sky_weight(luma, small_transmission)
    # The offset keeps the weights valid for an image that is all sky.
    median_opacity = np.quantile(1 - small_transmission, 0.5, weights=1.001 - sky_weight, method="inverted_cdf")
    strength = float(_apply_ramp(median_opacity, _STRENGTH_BY_MEDIAN_OPACITY))
    result = recover_radiance(image, airlight, transmission**strength)
    radiance = result.image.clip(0, 1)
    radiance += (image - radiance) * resize_plane(sky_weight, image.shape)
    return DehazeResult(radiance, result.transmission, airlight)


def _estimate_sky_weight(luma: np.ndarray, transmission: np.ndarray) -> np.ndarray:
    """From 0 to 1: how textureless and opaque each pixel's neighbourhood is."""
    detail = np.abs(luma - apply_box_filter(luma, 3))
    # The minimum filter undoes the box filter's spread of each outline into the sky.
    texture = apply_min_filter(apply_box_filter(detail, 7), 7)
    weight = _apply_ramp(texture, _SKY_BY_TEXTURE) * _apply_ramp(transmission, _SKY_BY_TRANSMISSION)
    return cv2.GaussianBlur(weight, (0, 0), 3).clip(0, 1)


def _apply_ramp(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return ((values - bounds[0]) / (bounds[1] - bounds[0])).clip(0, 1)
