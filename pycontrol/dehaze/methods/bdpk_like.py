"""After the description of Ju's BDPK: a MAP estimate of a model whose light and scattering vary by pixel.

The priors and the energy are our own. With I/A = light·albedo·t + 1 - t and t = exp(-scattering·depth), the darkest
pixel of a patch gives

    -ln(1 - I/A) = scattering·depth + floor + noise,    floor = -ln(1 - light·darkest albedo).

The noise is small where the patch has contrast, and large where it is flat and may have no dark pixel. Each unknown has
a Gaussian prior on its value and on its gradient, so the negative log posterior is quadratic in each of them, and
alternating minimisation never raises it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pycontrol.dehaze.colour import compute_luma
from pycontrol.dehaze.filters import (
    apply_box_filter,
    apply_guided_filter,
    apply_max_filter,
    apply_min_filter,
    downscale_image,
    resize_plane,
)
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, normalise_by_airlight, recover_radiance
from pycontrol.dehaze.smoothing import compute_edge_weights, solve_weighted_least_squares

_SHORT_SIDE = 120
_MIN_ALBEDO = 0.15
_ITERATION_COUNT = 5


class Prior(NamedTuple):
    mean: np.ndarray
    precision: float
    edge_weights: tuple[np.ndarray | float, np.ndarray | float]  # the precision of each difference between neighbours

    def solve_posterior(
        self, observed: np.ndarray, gain: np.ndarray | float, noise_precision: np.ndarray
    ) -> np.ndarray:
        """The most likely x, given that observed = gain·x + noise."""
        weight = noise_precision * gain**2 + self.precision
        return solve_weighted_least_squares(
            (noise_precision * gain * observed + self.precision * self.mean) / weight, weight, self.edge_weights
        )


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    scattering, depth, floor = _estimate_maps(
        normalise_by_airlight(downscale_image(image, _SHORT_SIDE), airlight).clip(0, 0.98)
    )
    depth = apply_guided_filter(compute_luma(image), depth, max(2, min(image.shape[1:]) // 36), epsilon=1e-3).clip(
        0, None
    )
    scattering = resize_plane(scattering, image.shape).clip(0, None)
    light = resize_plane(-np.expm1(-floor) / _MIN_ALBEDO, image.shape).clip(0, None)
    result = recover_radiance(image, airlight, np.exp(-scattering * depth).clip(0.1, 1))
    return replace(result, maps={"scattering": scattering, "depth": depth, "light": light})


def _estimate_maps(image: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    patch_min, patch_max = apply_min_filter(image.min(axis=0), 5), apply_max_filter(image.max(axis=0), 5)
    observed = -np.log1p(-patch_min)
    # Haze scales both differences alike, so their ratio is the clear patch's.
    noise_precision = np.square((patch_max - patch_min) / (1 - patch_min))
    floor = -np.log1p(-_MIN_ALBEDO * apply_box_filter(apply_max_filter(patch_max, 15), 15))
    scattering = np.ones_like(observed)
    # The prior mean of depth is the minimum depth in the neighbourhood.
    min_nearby_depth = (apply_box_filter(apply_min_filter(observed, 31), 31) - floor).clip(0, None)
    depth_prior = Prior(min_nearby_depth, 0.02, compute_edge_weights(compute_luma(image), strength=2e-4, epsilon=1e-4))
    scattering_prior, floor_prior = Prior(scattering, 0.2, (200.0, 200.0)), Prior(floor, 1.0, (200.0, 200.0))
    for _ in range(_ITERATION_COUNT):
        depth = depth_prior.solve_posterior(observed - floor, scattering, noise_precision)
        scattering = scattering_prior.solve_posterior(observed - floor, depth, noise_precision)
        floor = floor_prior.solve_posterior(observed - scattering * depth, 1.0, noise_precision)
    return scattering, depth, floor
