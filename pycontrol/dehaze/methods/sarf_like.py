"""After the description of Ju's SARF: the scattering model in exponent form, I/A = albedo ** t.

A patch's darkest albedo is taken to be a constant above zero, so its logarithm gives t with no search.
"""

import math

import numpy as np

from pycontrol.dehaze.filters import apply_guided_filter, apply_min_filter, subsample_plane
from pycontrol.dehaze.model import (
    DARK_CHANNEL_WINDOW,
    DehazeResult,
    compute_dark_channel,
    estimate_patch_airlight,
    normalise_by_airlight,
)

MIN_ALBEDO = 0.1
_RGB_NM = np.array([610, 550, 465], np.float32)
_INFRARED_NM = 750


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    ratio = normalise_by_airlight(image, airlight)
    transmission = _estimate_transmission(ratio)
    return DehazeResult(_recover_radiance(ratio, airlight, transmission), transmission, airlight)


def remove_haze_spectral(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    return remove_haze_by_wavelength(image, airlight, _RGB_NM, None)


def remove_haze_by_wavelength(
    image: np.ndarray, airlight: np.ndarray | None, wavelengths: np.ndarray, exponent: float | None
) -> DehazeResult:
    """The shortest wavelength is the haziest and shows its transmission best. Rayleigh's law gives the others."""
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    ratio, shortest_index = normalise_by_airlight(image, airlight), wavelengths.argmin()
    if exponent is None:
        # Leaves are bright in the infrared, where the prior does not hold.
        visible = wavelengths <= _INFRARED_NM
        exponent = _estimate_exponent(ratio[visible], wavelengths[visible])
    optical_depths = (wavelengths[shortest_index] / wavelengths) ** float(exponent)
    transmission = _estimate_transmission(ratio[shortest_index, None]) ** optical_depths[:, None, None]
    return DehazeResult(_recover_radiance(ratio, airlight, transmission), np.moveaxis(transmission, 0, -1), airlight)


def _estimate_transmission(ratio: np.ndarray) -> np.ndarray:
    return _convert_dark_channel_to_transmission(
        apply_guided_filter(ratio.mean(axis=0).clip(0, 1), compute_dark_channel(ratio), radius=30, epsilon=1e-3)
    )


def _convert_dark_channel_to_transmission(dark_values: np.ndarray) -> np.ndarray:
    return (np.log(dark_values.clip(1e-3, 0.999)) / math.log(MIN_ALBEDO)).clip(0.1, 1)


def _estimate_exponent(ratio: np.ndarray, wavelengths: np.ndarray) -> float:
    """Fit the power law of median optical depth against wavelength. Returns 0 for fewer than two wavelengths."""
    if len(set(wavelengths.tolist())) < 2:
        return 0.0
    dark_values = np.array(
        [np.median(subsample_plane(apply_min_filter(band, DARK_CHANNEL_WINDOW), 4)) for band in ratio]
    )
    optical_depths = np.maximum(-np.log(_convert_dark_channel_to_transmission(dark_values)), 0.01)
    return float(np.clip(-np.polyfit(np.log(wavelengths, dtype=float), np.log(optical_depths), 1)[0], 0, 4))


def _recover_radiance(ratio: np.ndarray, airlight: np.ndarray, transmission: np.ndarray) -> np.ndarray:
    # The model is undefined above the airlight, so brighter values are unchanged.
    return np.maximum(ratio, 1) * ratio.clip(1e-4, 1) ** (1 / transmission) * airlight[:, None, None]
