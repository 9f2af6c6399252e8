"""The image sensor: saturation, a Bayer mosaic, shot and read noise, and demosaicing."""

import cv2
import numpy as np

from pycontrol.jit import f32, kernel
from pycontrol.sensors.parameters import CameraParameters

# The fraction of the noise variance at white that does not depend on the light.
_READ_NOISE_FRACTION = 0.004
# Raw values are 16-bit: the pedestal keeps negative noise, and saturation leaves headroom for positive noise.
_RAW_PEDESTAL, _RAW_RANGE = 8192.0, 49152.0
_BORDER_PX = 2


def read_sensor(
    exposure: np.ndarray, parameters: CameraParameters, noise: float, rng: np.random.Generator
) -> np.ndarray:
    """float32 (H, W, 3): the demosaiced signal. `noise` is its standard deviation at an exposure of 1."""
    signal = cv2.threshold(exposure, parameters.white_point, 0, cv2.THRESH_TRUNC)[1]
    if noise == 0 and parameters.demosaic_weight == 0:
        return signal
    deviates = rng.standard_normal(signal.shape[:2], np.float32)
    raw, raw_scale = np.empty(deviates.shape, np.uint16), _RAW_RANGE / parameters.white_point
    # Downscaling averages demosaicing artefacts away, so only a fraction of the signal passes through the mosaic.
    _sample_mosaic(signal, deviates, f32(parameters.demosaic_weight), f32(noise), f32(raw_scale), raw)
    padded = np.pad(raw, _BORDER_PX, "reflect")
    demosaiced = cv2.demosaicing(padded, cv2.COLOR_BayerRGGB2RGB)[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX]
    return cv2.addWeighted(
        demosaiced.astype(np.float32), 1 / raw_scale, signal, 1 - parameters.demosaic_weight, -_RAW_PEDESTAL / raw_scale
    )


@kernel
def _sample_mosaic(
    signal: np.ndarray, deviates: np.ndarray, signal_weight: float, noise: float, raw_scale: float, raw: np.ndarray
) -> None:
    # Bilinear demosaicing leaves 0.56 of the variance in red and blue, and 0.625 in green.
    raw_noise = noise * f32(1.31)
    for row in range(raw.shape[0]):
        for column in range(raw.shape[1]):
            light = max(signal[row, column, (row & 1) + (column & 1)], f32(0))
            deviation = raw_noise * np.sqrt(light * f32(1 - _READ_NOISE_FRACTION) + f32(_READ_NOISE_FRACTION))
            value = (signal_weight * light + deviation * deviates[row, column]) * raw_scale + f32(_RAW_PEDESTAL + 0.5)
            raw[row, column] = np.uint16(min(max(value, f32(0)), f32(65535)))
