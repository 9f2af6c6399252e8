"""The scattering model I = J·t + A·(1 - t), and the usual estimates of its airlight A.

Inside this package an image is float32 (channels, H, W) in 0..1, since NumPy and OpenCV are quickest on whole planes.
A method takes such an image, which it must not change, and a known airlight or None.
"""

from dataclasses import dataclass, field

import numpy as np

from pycontrol.dehaze.filters import apply_min_filter

# Methods divide by the airlight, which a black image would make zero.
MIN_AIRLIGHT = 1 / 255
DARK_CHANNEL_WINDOW = 15


@dataclass(frozen=True)
class DehazeResult:
    image: np.ndarray
    """With the shape and the type of the input."""
    transmission: np.ndarray | None = None
    """float32 (H, W) in 0..1, or (H, W, channels) where it differs by wavelength."""
    airlight: np.ndarray | None = None
    """float32 (channels,) in 0..1, encoded as the image is."""
    maps: dict[str, np.ndarray] = field(default_factory=dict)
    """Additional maps that the method estimates, each float32 (H, W)."""


def normalise_by_airlight(image: np.ndarray, airlight: np.ndarray) -> np.ndarray:
    """I/A, in which the airlight is white."""
    return image * (1 / airlight)[:, None, None]


def recover_radiance(image: np.ndarray, airlight: np.ndarray, transmission: np.ndarray) -> DehazeResult:
    """Solve the model for J."""
    colour = airlight[:, None, None]
    clear = image - colour
    clear /= transmission
    clear += colour
    return DehazeResult(clear, transmission, airlight)


def compute_dark_channel(image: np.ndarray) -> np.ndarray:
    return apply_min_filter(image.min(axis=0), DARK_CHANNEL_WINDOW)


def select_haziest_colours(image: np.ndarray, haziness: np.ndarray) -> np.ndarray:
    """(channels, N): the top 0.1% of the pixels, and any that tie with them."""
    values = haziness.ravel()
    rank = values.size - 1 - values.size // 1000
    return image.reshape(len(image), -1)[:, np.flatnonzero(values >= np.partition(values, rank)[rank])]


def estimate_brightest_airlight(image: np.ndarray, haziness: np.ndarray) -> np.ndarray:
    """He's estimate: the brightest of the haziest pixels."""
    colours = select_haziest_colours(image, haziness)
    return np.maximum(colours[:, colours.sum(axis=0).argmax()], MIN_AIRLIGHT)


def estimate_median_airlight(image: np.ndarray, haziness: np.ndarray) -> np.ndarray:
    """Tang's estimate: the median of the haziest pixels."""
    return np.maximum(np.median(select_haziest_colours(image, haziness), axis=1), MIN_AIRLIGHT)


def estimate_patch_airlight(image: np.ndarray) -> np.ndarray:
    """Meng's estimate: the maximum of each minimum-filtered channel."""
    return np.array(
        [max(apply_min_filter(plane, DARK_CHANNEL_WINDOW).max(), MIN_AIRLIGHT) for plane in image], np.float32
    )
