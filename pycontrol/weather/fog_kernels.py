"""The kernels of uniform fog, for images of 8 or 16 bits."""

from functools import cache
from typing import Annotated, Any, NamedTuple

import numpy as np

from pycontrol.jit import f32, inline, inline_exact
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import Pointer, Struct, allocate_local, define_struct
from pycontrol.jit.vec import exact_sqrt
from pycontrol.weather.quantization import encode_value
from pycontrol.weather.transfers import SOURCE_DIRECTORIES

_SPAN = 256


class FogKernels(NamedTuple):
    parameters: type[Struct]
    blend_pixels: GridKernel  # a group for each row
    blend_edges: GridKernel  # one group


class _Span(Struct):
    transmission: Annotated[Pointer[float], _SPAN]


@cache
def create_fog_kernels(dtype: np.dtype) -> FogKernels:
    codes = Pointer[Annotated[int, dtype.type]]
    fields = {"airlight": Annotated[Pointer[float], 3], "width": int, "edge_pixels": Pointer[int]}
    fields |= dict.fromkeys(["rgb", "encode_lut", "image"], codes)
    # The squared optical depth for each metre of z is the sum of a column's term and a row's.
    fields |= dict.fromkeys(["depth", "column_terms", "row_terms", "decode_lut"], Pointer[float])
    fields |= dict.fromkeys(["edge_radiance", "near_radiance", "coverage", "near_depth", "far_depth"], Pointer[float])
    parameters = define_struct(f"FogParameters_{dtype}", fields)
    return FogKernels(
        parameters,
        GridKernel(f"fog_pixels_{dtype}", parameters, SOURCE_DIRECTORIES, _blend_pixel, _blend_row),
        GridKernel(f"fog_edges_{dtype}", parameters, SOURCE_DIRECTORIES, _blend_edge),
    )


def _approximate_exp_negative(optical_depth: Any) -> Any:
    """exp(-x) as a short series raised to the 32nd power: within 3e-6, and unlike the library's it vectorises."""
    x = min(optical_depth, f32(60)) * f32(1 / 32)
    root = f32(1) / (f32(1) + x * (f32(1) + x * (f32(1 / 2) + x * (f32(1 / 6) + x * f32(1 / 24)))))
    for _ in range(5):
        root *= root
    return root


approximate_exp_negative = inline(_approximate_exp_negative)
_repeatable_exp_negative = inline_exact(_approximate_exp_negative)


@inline_exact
def _compute_transmission(fog: Any, row: int, column: int, depth: float) -> float:
    return _repeatable_exp_negative(depth * exact_sqrt(fog.column_terms[column] + fog.row_terms[row]))


@inline_exact
def _write_pixel(fog: Any, pixel: int, transmission: float) -> None:
    for channel in range(3):
        airlight, clear = fog.airlight[channel], fog.decode_lut[fog.rgb[3 * pixel + channel]]
        fog.image[3 * pixel + channel] = encode_value(airlight + transmission * (clear - airlight), fog.encode_lut)


@inline_exact
def _blend_pixel(fog: Any, row: int, column: int) -> None:
    pixel = row * fog.width + column
    _write_pixel(fog, pixel, _compute_transmission(fog, row, column, fog.depth[pixel]))


@inline_exact
def _blend_row(fog: Any, row: int, width: int) -> None:
    """`_blend_pixel` as two loops, the first of which vectorises."""
    transmission = allocate_local(_Span).transmission
    for start in range(0, width, _SPAN):
        count, first_pixel = min(_SPAN, width - start), row * width + start
        for offset in range(count):
            transmission[offset] = _compute_transmission(fog, row, start + offset, fog.depth[first_pixel + offset])
        for offset in range(count):
            _write_pixel(fog, first_pixel + offset, transmission[offset])


@inline_exact
def _blend_edge(fog: Any, group: int, index: int) -> None:
    """Fog the near and far surfaces separately and sum them, which equals fogging every sample before averaging."""
    pixel = fog.edge_pixels[index]
    row, column = divmod(pixel, fog.width)
    t_near = _compute_transmission(fog, row, column, fog.near_depth[index])
    t_far = _compute_transmission(fog, row, column, fog.far_depth[index])
    airlight_weight = f32(1) - t_far - fog.coverage[index] * (t_near - t_far)
    for channel in range(3):
        total, near = fog.edge_radiance[3 * index + channel], fog.near_radiance[3 * index + channel]
        value = total * t_far + near * (t_near - t_far) + fog.airlight[channel] * airlight_weight
        fog.image[3 * pixel + channel] = encode_value(value, fog.encode_lut)
