"""After the description of Ju's IDSL: I = L·albedo·t + A·(1 - t), with a light L for each region of the scene.

Transmission is a learned linear function of brightness, saturation and gradient. Both are estimated at a small size.
"""

from dataclasses import replace

import numpy as np

from pycontrol.dehaze.colour import compute_luma, compute_value_and_saturation
from pycontrol.dehaze.filters import apply_box_filter, apply_guided_filter, compute_gradient_magnitude, downscale_image
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, normalise_by_airlight, recover_radiance
from pycontrol.dehaze.weights import load_weights

SHORT_SIDE = 180
_CLUSTER_COUNT = 4


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    """Recover the albedo, relit by the mean of the regions' lights."""
    result = remove_haze_plain(image, airlight)
    cluster_light = _estimate_cluster_light(downscale_image(result.image, SHORT_SIDE).clip(0, 1))
    light = apply_guided_filter(compute_luma(image), cluster_light, _get_filter_radius(image), epsilon=1e-2).clip(
        0.2, 1
    )
    return replace(result, image=result.image * (light.mean() / light), maps={"light": light})


def remove_haze_plain(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    features = compute_features(normalise_by_airlight(downscale_image(image, SHORT_SIDE), airlight))
    initial_transmission = np.einsum("c,cyx->yx", load_weights("idsl-like")["coefficients"], features)
    return recover_radiance(
        image,
        airlight,
        apply_guided_filter(compute_luma(image), initial_transmission, _get_filter_radius(image), epsilon=1e-2).clip(
            0.1, 1
        ),
    )


def compute_features(image: np.ndarray) -> np.ndarray:
    """(4, H, W) features of I/A: a constant, value, saturation and mean gradient magnitude."""
    value, saturation = compute_value_and_saturation(image.clip(0, 1))
    return np.stack(
        [np.ones_like(value), value, saturation, apply_box_filter(compute_gradient_magnitude(compute_luma(image)), 15)]
    )


def _get_filter_radius(image: np.ndarray) -> int:
    return max(2, min(image.shape[1:]) // 18)


def _estimate_cluster_light(image: np.ndarray) -> np.ndarray:
    """Cluster pixels by k-means on smoothed brightness. A cluster's light is its 99th percentile of HSV value."""
    brightness, value = apply_box_filter(compute_luma(image), 15), image.max(axis=0)
    centres = np.quantile(brightness, (np.arange(_CLUSTER_COUNT) + 0.5) / _CLUSTER_COUNT)
    for _ in range(8):
        cluster_indices = np.searchsorted((centres[1:] + centres[:-1]) / 2, brightness)
        count, total = (
            np.bincount(cluster_indices.ravel(), values, _CLUSTER_COUNT) for values in (None, brightness.ravel())
        )
        centres = np.sort(np.where(count > 0, total / np.maximum(count, 1), centres))
    light = np.empty_like(value)
    for cluster in np.flatnonzero(count):
        light[cluster_indices == cluster] = np.quantile(value[cluster_indices == cluster], 0.99)
    return light
