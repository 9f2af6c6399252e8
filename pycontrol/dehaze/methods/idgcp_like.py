"""After the description of Ju's IDGCP: a gamma-corrected copy is a virtual second image at another fog density.

The pair gives depth up to a scale factor, found by a global search. The search's cost function is our own.
"""

import numpy as np

from pycontrol.dehaze.filters import compute_gradient_magnitude, subsample_plane
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, normalise_by_airlight, recover_radiance

_CLIPPING_COST = 20
_MIN_TRANSMISSION = 0.05


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    depth = estimate_relative_depth(image[2], float(airlight[2]))
    step = (depth.size / 20_000) ** 0.5
    subsampled = normalise_by_airlight(np.stack([subsample_plane(plane, step) for plane in image]), airlight)
    return recover_radiance(
        image,
        airlight,
        np.exp(-_search_depth_scale(subsampled, subsample_plane(depth, step)) * depth).clip(_MIN_TRANSMISSION, 1),
    )


def estimate_relative_depth(blue: np.ndarray, airlight: float) -> np.ndarray:
    """ln((As - S)/(A - I)) - ln(As/A), where S = 1 - sqrt(1 - I). The difference A - I cancels, and with it a pole."""
    airlight = min(airlight, 0.95)
    root = (1 - airlight) ** 0.5
    return np.log((1 + root) / (np.sqrt(1 - np.minimum(blue, airlight)) + root))


def _search_depth_scale(image: np.ndarray, depth: np.ndarray) -> float:
    """The scale that maximises contrast, with a penalty for pixels clipped below zero."""
    contrast = max(compute_gradient_magnitude(image).mean(), 1e-6)

    def compute_cost(scale: float) -> float:
        albedo = 1 + (image - 1) * np.exp(scale * depth)
        return (
            _CLIPPING_COST * float(np.mean(albedo < 0))
            - compute_gradient_magnitude(albedo.clip(0, 1)).mean() / contrast
        )

    return min(np.linspace(0, -np.log(_MIN_TRANSMISSION) / max(depth.max(), 1e-3), 41).tolist(), key=compute_cost)
