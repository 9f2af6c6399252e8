"""The sky as rays see it, and the light that it gives to an unoccluded surface."""

import math

import numpy as np

from pycontrol.engines.builtin.tables import Frame, SkyMap
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.vec import Vec, clamp, dot, exp2, lerp, saturate, splat, vec

_LOG2_E = math.log2(math.e)


@inline
def sample_sky(frame: Frame, sky_map: SkyMap, direction: Vec) -> Vec:
    """Radiance without the sun, for a unit direction."""
    if not direction.z >= 0:
        return frame.ground
    size, texels = sky_map.size, sky_map.texels
    half_size = f32(0.5) * f32(size)
    position = direction * (half_size / (f32(1) + direction.z)) + (half_size - f32(0.5))
    column, row = clamp(i32(position.x), 0, size - 2), clamp(i32(position.y), 0, size - 2)
    right, down, first = saturate(position.x - f32(column)), saturate(position.y - f32(row)), row * size + column
    upper = lerp(texels[first], texels[first + 1], right)
    return lerp(upper, lerp(texels[first + size], texels[first + size + 1], right), down)


@inline
def sample_visible_sky(frame: Frame, direction: Vec) -> Vec:
    """What the camera sees: the sky, and the sun as a Gaussian spot that holds its whole irradiance."""
    radiance = sample_sky(frame, frame.sky, direction) * frame.sky_shown
    offset, sharpness = direction - frame.sun_direction, f32(2) / frame.sun_radius**2
    exponent = sharpness * dot(offset, offset)
    if exponent < f32(20):
        radiance += frame.sun_irradiance * (exp2(exponent * f32(-_LOG2_E)) * sharpness * f32(1 / np.pi))
    return radiance


@inline
def sample_reflected_sky(frame: Frame, sky_map: SkyMap, direction: Vec) -> Vec:
    """Dimmed half as much as the visible sky, or puddles and glass would be brighter than what they reflect."""
    return sample_sky(frame, sky_map, direction) * math.sqrt(frame.sky_shown)


@inline
def get_unoccluded_light(frame: Frame, normal: Vec) -> float:
    """The mean luminance over a surface's hemisphere with nothing in the way, as a quadratic fit in the normal."""
    terms = normal * (frame.unoccluded_light[0] + normal * frame.unoccluded_light[1])
    terms += normal * vec(normal.y, normal.z, normal.x, 0) * frame.unoccluded_light[2]
    return max(dot(terms, splat(1)), f32(1e-4))
