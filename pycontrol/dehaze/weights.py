"""The weights that training/train_dehazers.py writes, as plain NumPy arrays."""

from functools import cache
from pathlib import Path

import numpy as np

WEIGHTS_DIRECTORY = Path(__file__).with_name("trained")


@cache
def load_weights(method: str) -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_DIRECTORY / f"{method}.npz", allow_pickle=False) as archive:
        return dict(archive)
