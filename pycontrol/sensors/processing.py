"""The image signal processor: colour matrix, tone curve, chroma denoising, sharpening and compression."""

import cv2
import numpy as np

from dataset_spec import srgb
from pycontrol.jit import f32, kernel
from pycontrol.sensors.metering import LUMINANCE_WEIGHTS
from pycontrol.sensors.parameters import CameraParameters

_MID_GREY = 0.18
_LUT_SIZE = 4096
_SHARPENING_SIGMA = 1.0  # in pixels at the reference size


def process_signal(signal: np.ndarray, parameters: CameraParameters, pixel_scale: float) -> np.ndarray:
    """uint8 sRGB from the demosaiced signal. `pixel_scale` is the image's size over the reference size."""
    color_matrix = parameters.saturation * np.eye(3) + (1 - parameters.saturation) * LUMINANCE_WEIGHTS
    normalized = cv2.transform(signal, color_matrix / parameters.white_point)
    image = np.empty(signal.shape, np.uint8)
    _apply_lut(normalized.reshape(-1), _build_tone_lut(parameters), image.reshape(-1))
    if parameters.chroma_denoising:
        image = _blur_chroma(image, parameters.chroma_denoising * pixel_scale)
    if parameters.sharpening:
        image = _sharpen_luma(image, parameters.sharpening, _SHARPENING_SIGMA * pixel_scale)
    quality = round(parameters.jpeg_quality)
    return _compress_image(image, quality) if quality < 100 else image


def _build_tone_lut(parameters: CameraParameters) -> np.ndarray:
    """Codes by the square root of the signal over the white point. The Naka-Rushton curve preserves mid grey."""
    power = np.linspace(0, 1, _LUT_SIZE) ** (2 * parameters.contrast)
    grey_power = (_MID_GREY / parameters.white_point) ** parameters.contrast
    shoulder = (_MID_GREY - grey_power) / (grey_power * (1 - _MID_GREY))
    encoded = srgb.encode(power * (1 + shoulder) / (1 + shoulder * power))
    return np.rint(255 * np.clip(encoded + parameters.black_level * (1 - encoded), 0, 1)).astype(np.uint8)


@kernel
def _apply_lut(values: np.ndarray, lut: np.ndarray, codes: np.ndarray) -> None:
    for index in range(len(values)):
        root = np.sqrt(min(max(values[index], f32(0)), f32(1)))
        codes[index] = lut[np.uint16(root * f32(_LUT_SIZE - 1) + f32(0.5))]


def _blur_chroma(image: np.ndarray, sigma_px: float) -> np.ndarray:
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
    blurred = [cv2.GaussianBlur(channel, (0, 0), sigma_px) for channel in chroma]
    return cv2.cvtColor(cv2.merge([luma, *blurred]), cv2.COLOR_YCrCb2RGB)


def _sharpen_luma(image: np.ndarray, gain: float, sigma_px: float) -> np.ndarray:
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.addWeighted(luma, gain, cv2.GaussianBlur(luma, (0, 0), sigma_px), -gain, 0, dtype=cv2.CV_16S)
    return cv2.add(image, cv2.merge([detail] * 3), dtype=cv2.CV_8U)


def _compress_image(image: np.ndarray, quality: int) -> np.ndarray:
    _, content = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    decoded = cv2.imdecode(content, cv2.IMREAD_COLOR_RGB)
    assert decoded is not None
    return decoded
