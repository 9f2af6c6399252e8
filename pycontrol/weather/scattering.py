"""Single scattering of spot lights into camera rays.

With h the ray's least distance from the lamp and w = tan(scattering angle / 2), the path from the lamp to the camera is
c + h w, where c is the distance to the ray's closest point. The integrand is smooth in log w, and the cone of a beam is
a quadratic in w. So Simpson's rule needs few steps, all inside the beam.
"""

from typing import Any

import numpy as np

from dataset_spec.optics import Rays
from pycontrol.jit import inline, kernel
from pycontrol.weather.fog_kernels import approximate_exp_negative
from pycontrol.weather.lamps import compute_spot_falloff, evaluate_phase_function

_LOG2_STEP_COUNT = 4
_STEP_COUNT = 2**_LOG2_STEP_COUNT
_BLOCK_SIZE = 128
# A lamp's size, which keeps the glow finite at its centre.
_LAMP_RADIUS_M = 0.1
# The contribution beyond these limits of w and of optical depth is negligible.
_MAX_HALF_TANGENT, _MAX_OPTICAL_DEPTH = 150.0, 7.0
# Relative to white. A lamp that cannot reach this in a block of rays is skipped for that block.
_MIN_RADIANCE = 5e-5
_NO_PEAKS = np.empty(0, np.float32)
# A block's columns lie in one array at fixed offsets, which lets the compiler vectorise loops that write several.
_X, _Y, _Z, _END, _CLOSEST, _HEIGHT, _W, _RATIO, _SINE, _COSINE, _SUM, _RED, _SCRATCH_SIZE = (
    column * _BLOCK_SIZE for column in (*range(12), 14)
)


def integrate_single_scattering(
    lamps: np.ndarray, rays: Rays, asymmetry: float, peaks: np.ndarray = _NO_PEAKS
) -> np.ndarray:
    """In-scattered radiance for a flat list of rays, float32 (N, 3). `peaks` is raised to each lamp's maximum.

    It is quickest when neighbours in the list are neighbours in the image.
    """
    inverse_length, count = 1 / rays.length_per_depth, len(rays.depth)
    ends = np.minimum(rays.depth / inverse_length, np.float32(1e6))
    columns = np.pad(
        [rays.slope_x * inverse_length, rays.slope_y * inverse_length, inverse_length, ends],
        ((0, 0), (0, -count % _BLOCK_SIZE)),
    )
    light = np.empty((columns.shape[1], 3), np.float32)
    _accumulate_scattering(lamps, columns, np.float32(asymmetry), np.empty(_SCRATCH_SIZE, np.float32), light, peaks)
    return light[:count]


@inline
def _compute_half_tangent(past_closest: Any, height: Any) -> Any:
    far = np.sqrt(past_closest * past_closest + height * height) + abs(past_closest)
    ahead = past_closest > np.float32(0)
    return (far if ahead else height) / (height if ahead else far)


@inline
def _set_integration_limits(lamp: Any, asymmetry: Any, scratch: np.ndarray) -> bool:
    """Clip each ray to the lamp's cone. Returns whether any ray can exceed `_MIN_RADIANCE`."""
    (px, py, pz), (ax, ay, az), (red, green, blue) = lamp.position, lamp.direction, lamp.intensity
    outer, extinction, start = lamp.outer_cosine, lamp.extinction, lamp.unshaded_from_m
    zero, one, max_half_tangent = np.float32(0), np.float32(1), np.float32(_MAX_HALF_TANGENT)
    threshold, any_contribution = np.float32(_MIN_RADIANCE) / (max(red, green, blue) * extinction), np.int32(0)
    for i in range(_BLOCK_SIZE):
        x, y, z = scratch[_X + i], scratch[_Y + i], scratch[_Z + i]
        closest = px * x + py * y + pz * z
        nx, ny, nz = closest * x - px, closest * y - py, closest * z - pz
        height = np.sqrt(nx * nx + ny * ny + nz * nz + np.float32(_LAMP_RADIUS_M**2))
        low, high = (
            _compute_half_tangent(start - closest, height),
            _compute_half_tangent(scratch[_END + i] - closest, height),
        )
        sine, cosine = (nx * ax + ny * ay + nz * az) / height, x * ax + y * ay + z * az
        discriminant = sine * sine + cosine * cosine - outer * outer
        root = sine + np.sqrt(max(discriminant, zero))
        cone_entry, cone_exit = (cosine + outer) / root, root / max(outer - cosine, np.float32(1e-9))
        cone_entry = cone_entry if (discriminant > zero) & (root > zero) else high
        # A beam wider than a hemisphere is not convex, and is left to the quadrature.
        low, high = max(low, cone_entry if outer >= zero else zero), min(high, cone_exit if outer >= zero else high)
        high = max(
            low, min(high, max_half_tangent * (one + low), low + np.float32(_MAX_OPTICAL_DEPTH) / (extinction * height))
        )
        scratch[_CLOSEST + i], scratch[_HEIGHT + i], scratch[_W + i], scratch[_RATIO + i] = (
            closest,
            height,
            low,
            high / low,
        )
        scratch[_SINE + i], scratch[_COSINE + i], scratch[_SUM + i] = sine, cosine, zero
        # The integrand is largest where it starts, and falls off within about this angle.
        inverse = one / (one + low * low)
        angle = min(high - low, low + one - asymmetry) * (inverse + inverse)
        upper_bound = (
            angle
            * evaluate_phase_function(inverse + inverse - one, asymmetry)
            * approximate_exp_negative(extinction * (closest + height * low))
        )
        any_contribution = np.int32(any_contribution | np.int32(upper_bound > threshold * height))
    return bool(any_contribution)


@inline
def _integrate_block(lamp: Any, asymmetry: Any, scratch: np.ndarray) -> None:
    outer, scale, extinction, one = lamp.outer_cosine, lamp.cone_scale, lamp.extinction, np.float32(1)
    for _ in range(_LOG2_STEP_COUNT):
        for i in range(_BLOCK_SIZE):
            scratch[_RATIO + i] = np.sqrt(scratch[_RATIO + i])
    for node in range(_STEP_COUNT + 1):
        weight = np.float32(1 if node == 0 or node == _STEP_COUNT else 4 if node & 1 else 2)
        for i in range(_BLOCK_SIZE):
            w = scratch[_W + i]
            twice = np.float32(2) / (one + w * w)
            sine, cosine = w * twice, twice - one
            level = compute_spot_falloff(
                scratch[_SINE + i] * sine - scratch[_COSINE + i] * cosine, outer, scale
            ) * evaluate_phase_function(cosine, asymmetry)
            scratch[_SUM + i] += (
                weight
                * level
                * sine
                * approximate_exp_negative(extinction * (scratch[_CLOSEST + i] + scratch[_HEIGHT + i] * w))
            )
            scratch[_W + i] = w * scratch[_RATIO + i]
    for i in range(_BLOCK_SIZE):
        root = np.sqrt(scratch[_RATIO + i])
        half = (root - one) / (root + one)
        step = np.float32(4) * half * (one + half * half * np.float32(1 / 3))  # the ratio's logarithm
        scratch[_SUM + i] *= step * extinction / (np.float32(3) * scratch[_HEIGHT + i])


@kernel
def _accumulate_scattering(
    lamps: np.ndarray,
    rays: np.ndarray,
    asymmetry: np.float32,
    scratch: np.ndarray,
    light: np.ndarray,
    peaks: np.ndarray,
) -> None:
    for block_start in range(0, rays.shape[1], _BLOCK_SIZE):
        for i in range(_BLOCK_SIZE):
            for column in range(4):
                scratch[column * _BLOCK_SIZE + i] = rays[column, block_start + i]
            scratch[_RED + i] = scratch[_RED + _BLOCK_SIZE + i] = scratch[_RED + 2 * _BLOCK_SIZE + i] = 0
        for index in range(len(lamps)):
            if _set_integration_limits(lamps[index], asymmetry, scratch):
                _integrate_block(lamps[index], asymmetry, scratch)
                red, green, blue = lamps[index].intensity
                for i in range(_BLOCK_SIZE):
                    level = scratch[_SUM + i]
                    scratch[_RED + i] += red * level
                    scratch[_RED + _BLOCK_SIZE + i] += green * level
                    scratch[_RED + 2 * _BLOCK_SIZE + i] += blue * level
                if len(peaks):
                    for i in range(_BLOCK_SIZE):
                        peaks[index] = max(peaks[index], max(red, green, blue) * scratch[_SUM + i])
        for i in range(_BLOCK_SIZE):
            for channel in range(3):
                light[block_start + i, channel] = scratch[_RED + channel * _BLOCK_SIZE + i]
