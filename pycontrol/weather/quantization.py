"""Quantising linear radiance to 8-bit sRGB."""

from typing import Any

import numpy as np

from dataset_spec.srgb import CODE_FROM_LINEAR
from pycontrol.jit import f32, i32, inline_exact
from pycontrol.jit.devices import Device
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import Pointer, Struct, UInt8
from pycontrol.weather.transfers import SOURCE_DIRECTORIES, Transfers

_GROUP_PIXELS = 4096


class _Parameters(Struct):
    radiance: Pointer[float]
    encode_lut: Pointer[UInt8]
    rgb: Pointer[UInt8]
    is_clipped: Pointer[bool]
    pixel_count: int


def encode_radiance(radiance: np.ndarray, gpu: Device | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The uint8 sRGB image, and a flat mask of the pixels that it clips."""
    transfers, parameters, pixel_count = Transfers(gpu), np.zeros(1, _Parameters.dtype), radiance.size // 3
    parameters["pixel_count"] = pixel_count
    transfers.send_inputs(parameters, radiance=np.asarray(radiance, np.float32), encode_lut=CODE_FROM_LINEAR)
    transfers.reserve_output(parameters, "rgb", radiance.shape, np.uint8)
    transfers.reserve_output(parameters, "is_clipped", (pixel_count,), bool)
    transfers.stream.launch(QUANTIZE_PIXELS, parameters, range(-(-pixel_count // _GROUP_PIXELS)), _GROUP_PIXELS)
    return transfers.receive_output("rgb"), transfers.receive_output("is_clipped")


@inline_exact
def encode_value(value: float, encode_lut: Any) -> int:
    """`encode_lut` has 65,536 steps from 0 to 1. NaN gives the first."""
    clipped = min(value, f32(1)) if value > 0 else f32(0)
    return encode_lut[i32(clipped * f32(65535) + f32(0.5))]


@inline_exact
def _quantize_pixel(parameters: _Parameters, group: int, offset: int) -> None:
    pixel, peak = group * _GROUP_PIXELS + offset, f32(0)
    if pixel < parameters.pixel_count:
        for index in range(3 * pixel, 3 * pixel + 3):
            value = parameters.radiance[index]
            peak = max(peak, value)
            parameters.rgb[index] = encode_value(value, parameters.encode_lut)
        parameters.is_clipped[pixel] = peak > 1


QUANTIZE_PIXELS = GridKernel("quantize_pixels", _Parameters, SOURCE_DIRECTORIES, _quantize_pixel)
