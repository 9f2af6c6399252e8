"""The dark channel prior: without haze, nearly every patch has a pixel that is dark in some channel."""

import numpy as np

from pycontrol.dehaze.colour import compute_luma
from pycontrol.dehaze.filters import apply_guided_filter
from pycontrol.dehaze.model import (
    DehazeResult,
    compute_dark_channel,
    estimate_brightest_airlight,
    normalise_by_airlight,
    recover_radiance,
)

_HAZE_REMOVAL_FRACTION = 0.95  # the paper's omega: the remaining haze is a depth cue


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_brightest_airlight(image, compute_dark_channel(image))
    veil = apply_guided_filter(
        compute_luma(image), compute_dark_channel(normalise_by_airlight(image, airlight)), radius=30, epsilon=1e-3
    )
    veil *= -_HAZE_REMOVAL_FRACTION
    veil += 1
    return recover_radiance(image, airlight, veil.clip(0.1, 1, out=veil))
