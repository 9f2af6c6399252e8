"""After the description of Ju's VROHI: haze is an added layer, a power of the image's lowest frequencies."""

import numpy as np
from scipy import fft

from pycontrol.dehaze.colour import compute_value_and_saturation
from pycontrol.dehaze.filters import downscale_image, resize_plane, subsample_plane
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight

_HAZE_REMOVAL_FRACTION = 0.95
_TARGET_SATURATION = 0.103  # the assumed mean saturation of a haze-free image
_POWERS = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    light = estimate_patch_airlight(image) if airlight is None else airlight
    low_pass = _apply_low_pass(image.min(axis=0))
    step = (image[0].size / 40_000) ** 0.5
    subsampled = np.stack([subsample_plane(plane, step) for plane in image])
    subsampled_low_pass = resize_plane(low_pass, subsampled.shape)
    # For each power, the thickest layer that leaves all but 2% of the pixels above black.
    scales = {
        power: _HAZE_REMOVAL_FRACTION * float(np.quantile(subsampled.min(axis=0) / subsampled_low_pass**power, 0.02))
        for power in _POWERS
    }

    def compute_saturation_error(power: float) -> float:
        clear = _subtract_haze_layer(subsampled, light, scales[power] * subsampled_low_pass**power).image.clip(0, 1)
        return abs(compute_value_and_saturation(clear)[1].mean() - _TARGET_SATURATION)

    power = min(_POWERS, key=compute_saturation_error)
    return _subtract_haze_layer(image, light, resize_plane(scales[power] * low_pass**power, image.shape))


def _apply_low_pass(plane: np.ndarray) -> np.ndarray:
    """Gaussian low-pass in the DCT domain, at a reduced size that still represents every retained frequency."""
    spectrum = fft.dctn(downscale_image(plane[None], 90)[0], norm="ortho")
    row_frequency, column_frequency = np.indices(spectrum.shape, np.float32)
    return fft.idctn(spectrum * np.exp(-(row_frequency**2 + column_frequency**2) / 128), norm="ortho").clip(1e-3, 1)


def _subtract_haze_layer(image: np.ndarray, airlight: np.ndarray, layer: np.ndarray) -> DehazeResult:
    """Subtract `layer`, then divide by the transmission that it implies."""
    # Clamping the layer instead of the transmission preserves the colour of the sky.
    layer = np.minimum(np.minimum(layer, _HAZE_REMOVAL_FRACTION * image.min(axis=0)), 0.9 * airlight.min())
    transmission = 1 - layer / airlight[:, None, None]
    return DehazeResult((image - layer) / transmission, transmission.mean(axis=0), airlight)
