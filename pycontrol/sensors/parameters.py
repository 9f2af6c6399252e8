"""The parameters of one camera, and the distributions that the presets draw them from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_spec.effects import CameraPresetName, EffectsSpec

# Lengths in the image are in pixels of an image whose longer side has this many.
REFERENCE_SIZE_PX = 640
_PARAMETER_STREAM = 0xCA3E8A
_DRIFT_PERIODS_S = np.array([3.1, 7.7, 19.0])


@dataclass(frozen=True)
class CameraParameters:
    """The defaults leave an image unchanged. A field with the name of an `EffectsSpec` key has that key's meaning."""

    windscreen: float = 0.0
    blur: float = 0.0
    chromatic_aberration: float = 0.0
    vignette: float = 0.0
    bloom: float = 0.0
    flare: float = 0.0
    auto_exposure: float = 0.0  # the fraction of the metered deviation, in stops, that is corrected
    metering_row: float = 0.5  # the centre of the metering weights, as a fraction of the height from the top
    exposure_ev: float = 0.0
    exposure_drift_ev: float = 0.0  # the standard deviation of the metering error over time
    local_tone_mapping: float = 0.0  # the fraction of low-frequency contrast, in stops, that is removed
    noise: float = 0.0
    low_light_noise_gain: float = 1.0  # multiplies `noise` at night
    demosaic_weight: float = 0.0  # below 1 for an image that was downscaled from a larger sensor
    auto_white_balance: float = 0.0  # the fraction of the grey-world correction that is applied
    color_cast: float = 0.0
    saturation: float = 1.0
    white_point: float = 1.0  # the exposed radiance that saturates the sensor
    contrast: float = 1.0  # the log-log slope of the tone curve in the shadows
    black_level: float = 0.0  # the encoded value of zero light; a negative one clips the shadows
    chroma_denoising: float = 0.0  # the standard deviation of the blur of chroma
    sharpening: float = 0.0
    jpeg_quality: float = 100


# The inverse of a cumulative distribution function.
type _Distribution = Callable[[float], float]


def _uniform(low: float, high: float) -> _Distribution:
    return lambda quantile: low + (high - low) * quantile


def _log_uniform(low: float, high: float) -> _Distribution:
    return lambda quantile: low * (high / low) ** quantile


def _from_deciles(low: float, first: float, median: float, ninth: float, high: float) -> _Distribution:
    """Piecewise uniform, so that a tenth of the cameras lie in each tail."""
    return lambda quantile: float(np.interp(quantile, (0, 0.1, 0.5, 0.9, 1), (low, first, median, ninth, high)))


_DASHCAM: dict[str, _Distribution] = {
    "windscreen": _from_deciles(0.0, 0.02, 0.18, 0.6, 1.0),
    "blur": _from_deciles(0.1, 0.15, 0.38, 0.75, 1.3),
    "chromatic_aberration": _uniform(0.0, 0.6),
    "vignette": _uniform(0.05, 0.5),
    "bloom": _log_uniform(0.006, 0.07),
    "flare": _uniform(0.0, 0.7),
    "auto_exposure": _uniform(0.8, 1.0),
    "metering_row": _uniform(0.35, 0.7),
    "exposure_ev": _from_deciles(-2.6, -1.4, -0.05, 0.9, 1.5),
    "exposure_drift_ev": _uniform(0.04, 0.16),
    "local_tone_mapping": _from_deciles(0.0, 0.0, 0.02, 0.22, 0.4),
    "noise": _log_uniform(0.004, 0.03),
    "low_light_noise_gain": _uniform(1.5, 3.0),
    "demosaic_weight": _uniform(0.05, 0.5),
    "auto_white_balance": _from_deciles(0.0, 0.0, 0.1, 0.45, 0.6),
    "color_cast": _uniform(0.1, 0.4),
    "saturation": _from_deciles(0.5, 0.75, 1.05, 1.4, 1.7),
    "white_point": _from_deciles(0.65, 0.75, 1.1, 2.4, 3.5),
    "contrast": _uniform(1.05, 1.55),
    "black_level": _from_deciles(-0.06, -0.035, 0.0, 0.04, 0.08),
    "chroma_denoising": _uniform(0.5, 1.3),
    "sharpening": _from_deciles(0.0, 0.15, 0.7, 1.4, 2.0),
    "jpeg_quality": _from_deciles(30, 55, 80, 93, 97),
}
_PRESETS: dict[CameraPresetName, dict[str, _Distribution]] = {
    "dashcam": _DASHCAM,
    # A machine-vision camera behind clean glass: high dynamic range, muted colour, and little processing.
    "automotive": _DASHCAM
    | {
        "windscreen": _uniform(0.0, 0.35),
        "blur": _uniform(0.15, 0.6),
        "chromatic_aberration": _uniform(0.0, 0.35),
        "vignette": _uniform(0.05, 0.35),
        "flare": _uniform(0.0, 0.3),
        "metering_row": _uniform(0.5, 0.75),
        "exposure_ev": _from_deciles(-1.9, -1.2, -0.4, 0.35, 0.9),
        "noise": _log_uniform(0.004, 0.02),
        "demosaic_weight": _uniform(0.2, 0.8),
        "saturation": _uniform(0.6, 1.2),
        "white_point": _log_uniform(0.9, 6.0),
        "contrast": _uniform(0.95, 1.3),
        "black_level": _uniform(-0.02, 0.04),
        "sharpening": _uniform(0.0, 0.6),
        "jpeg_quality": _uniform(88, 100),
    },
    # A surveillance camera with no windscreen: soft, oversharpened, noisy, and at a low bit rate.
    "cctv": _DASHCAM
    | {
        "windscreen": _uniform(0.0, 0.0),
        "blur": _uniform(0.5, 1.4),
        "chromatic_aberration": _uniform(0.1, 1.0),
        "bloom": _log_uniform(0.03, 0.18),
        "exposure_ev": _from_deciles(-1.4, -0.5, 0.3, 1.0, 1.5),
        "noise": _log_uniform(0.01, 0.045),
        "demosaic_weight": _uniform(0.5, 1.0),
        "saturation": _uniform(0.4, 1.2),
        "white_point": _log_uniform(0.8, 2.2),
        "black_level": _uniform(-0.04, 0.1),
        "sharpening": _uniform(0.6, 2.2),
        "jpeg_quality": _uniform(25, 75),
    },
}
# What `tone_curve` selects, unless it is true and a preset has drawn a curve.
_LINEAR_CURVE = {"white_point": 1.0, "contrast": 1.0, "black_level": 0.0, "local_tone_mapping": 0.0}
_DEFAULT_CURVE = {"white_point": 3.0, "contrast": 1.3}


def sample_parameters(effects: EffectsSpec, seed: Sequence[int], time_s: float = 0.0) -> CameraParameters:
    """Draw a camera from the preset and apply the overrides. Only `exposure_ev` depends on `time_s`.

    Every parameter is drawn whether or not it is overridden, so an override changes no other parameter.
    """
    rng = np.random.default_rng([_PARAMETER_STREAM, *seed])
    distributions = _PRESETS[effects.preset] if effects.preset else {}
    values = {name: distribution(rng.random()) for name, distribution in distributions.items()}
    if not effects.preset:
        values |= _DEFAULT_CURVE
    if effects.tone_curve is False:
        values |= _LINEAR_CURVE
    if effects.exposure_ev is not None:
        values["exposure_drift_ev"] = 0.0
    if effects.noise is not None:
        values["low_light_noise_gain"] = 1.0
    parameters = CameraParameters(**values | effects.model_dump(exclude={"preset", "tone_curve"}, exclude_none=True))
    phases = time_s / _DRIFT_PERIODS_S + rng.random(len(_DRIFT_PERIODS_S))
    drift = float(np.sin(2 * np.pi * phases).sum()) * math.sqrt(2 / len(phases))
    return replace(parameters, exposure_ev=parameters.exposure_ev + parameters.exposure_drift_ev * drift)
