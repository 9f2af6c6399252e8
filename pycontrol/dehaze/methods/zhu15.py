"""The colour attenuation prior: haze raises brightness and lowers saturation, so their difference estimates depth."""

import numpy as np

from pycontrol.dehaze.colour import compute_value_and_saturation
from pycontrol.dehaze.filters import apply_guided_filter, apply_min_filter
from pycontrol.dehaze.model import DehazeResult, estimate_brightest_airlight, recover_radiance


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    value, saturation = compute_value_and_saturation(image)
    # The minimum filter keeps small white objects from being classified as distant.
    depth = apply_min_filter(0.121779 + 0.959710 * value - 0.780245 * saturation, 15)
    if airlight is None:
        airlight = estimate_brightest_airlight(image, depth)
    return recover_radiance(
        image, airlight, np.exp(-apply_guided_filter(image, depth, radius=30, epsilon=1e-3)).clip(0.1, 0.9)
    )
