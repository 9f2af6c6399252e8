"""The identity baseline."""

import numpy as np

from pycontrol.dehaze.model import DehazeResult


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    return DehazeResult(image, np.ones_like(image[0]))
