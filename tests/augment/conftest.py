from typing import NamedTuple

import numpy as np
import pytest


class RgbdImage(NamedTuple):
    image: np.ndarray
    depth: np.ndarray


@pytest.fixture(scope="session")
def street():
    """A road, a red wall at 40 m and a dark green post at 8 m, under a pale sky."""
    rows = np.arange(120)[:, None].repeat(200, axis=1)
    depth = np.where(rows > 64, 180 / np.maximum(rows - 60, 1), np.inf).astype(np.float32)
    image = np.where((rows > 64)[..., None], (90, 90, 95), (205, 220, 245))
    image[25:65, :150], depth[25:65, :150] = (150, 70, 60), 40
    image[10:83, 60:80], depth[10:83, 60:80] = (20, 60, 30), 8
    return RgbdImage((image + np.random.default_rng(0).integers(-2, 3, image.shape)).astype(np.uint8), depth)
