"""Choose the veil that leaves each patch the most contrast, in a Markov random field that keeps it smooth."""

import cv2
import numpy as np

from pycontrol.dehaze.filters import apply_min_filter
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, normalise_by_airlight, recover_radiance
from pycontrol.jit import kernel

_SMOOTHNESS = 1.0
_SWEEP_COUNT = 3


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    # A thicker veil would make some pixel of the patch negative.
    max_veil = max(0.0, 1 - 20 / (255 * float(airlight.sum())))
    bound = apply_min_filter(normalise_by_airlight(image, airlight).min(axis=0), 5).clip(0, max_veil)
    veil = np.pad(cv2.GaussianBlur(bound, (0, 0), 3), 1, mode="edge")
    for half_sweep in range(2 * _SWEEP_COUNT):
        _run_icm_sweep(veil, bound, half_sweep % 2)
    return recover_radiance(image, airlight, 1 - veil[1:-1, 1:-1].clip(0, max_veil))


@kernel
def _run_icm_sweep(veil: np.ndarray, bound: np.ndarray, parity: int) -> None:
    """Iterated conditional modes on the checkerboard cells of one `parity`.

    Contrast grows as 1/(1 - veil), which is convex, and the smoothness term is piecewise linear. So the best veil is
    the bound or a neighbour's, and no other label need be tried.
    """
    for y in range(bound.shape[0]):
        for x in range((y + parity) & 1, bound.shape[1], 2):
            limit = bound[y, x]
            up, down, left, right = veil[y, x + 1], veil[y + 2, x + 1], veil[y + 1, x], veil[y + 1, x + 2]
            best_label, best_score = limit, -np.inf
            for label in (limit, up, down, left, right):
                contrast = (1 - limit) / (1 - label) if label <= limit else 0.0
                roughness = abs(label - up) + abs(label - down) + abs(label - left) + abs(label - right)
                score = contrast - _SMOOTHNESS * roughness
                if score > best_score:
                    best_label, best_score = label, score
            veil[y + 1, x + 1] = best_label
