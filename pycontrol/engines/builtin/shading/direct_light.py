"""Light that comes straight from the sun and, after dark, from lamps."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from pycontrol.engines.builtin.shading.lamps import MAX_LAMPS_PER_CELL, evaluate_lamp, find_lamps
from pycontrol.engines.builtin.shading.sampling import sample_cone
from pycontrol.engines.builtin.shading.surface import Surface
from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import f32, inline, subroutine
from pycontrol.jit.structs import Pointer, Struct, allocate_local
from pycontrol.jit.vec import Vec, compute_luminance, dot, lerp, normalize, replace_w, splat

# A narrower highlight would fall between pixels and sparkle.
_MIN_HIGHLIGHT_SLOPE = 0.04
# A shadow ray stops this short of a lamp, clear of its housing.
_LAMP_RADIUS_M = 0.1


class LightSample(NamedTuple):
    direction: Vec  # toward the light, with the length of a shadow ray in the last lane
    irradiance: Vec  # on a surface that faces the light, divided by the probability of choosing it


class _CumulativeWeights(Struct):
    values: Annotated[Pointer[float], MAX_LAMPS_PER_CELL]


@inline
def choose_light(frame: Frame, point: Vec, normal: Vec, is_translucent: bool, choice: float) -> LightSample:
    """Choose in proportion to the unoccluded irradiance of each light. `choice` is in [0, 1)."""
    sun = LightSample(replace_w(frame.sun_direction, np.inf), frame.sun_irradiance)
    return _choose_among_lamps(frame, sun, point, normal, is_translucent, f32(choice)) if frame.has_lamps else sun


@inline
def can_illuminate(light: LightSample, normal: Vec, is_translucent: bool) -> bool:
    return compute_luminance(light.irradiance) > 0 and (is_translucent or dot(normal, light.direction) > 0)


@inline
def sample_light_direction(frame: Frame, light: LightSample, disc: Vec) -> Vec:
    """The direction of a shadow ray to a point of the sun's disc, or to the lamp."""
    if light.direction.w < np.inf:
        return light.direction
    return replace_w(sample_cone(light.direction, frame.sun_radius, disc), np.inf)


@inline
def evaluate_direct_light(frame: Frame, surface: Surface, direction: Vec) -> Vec:
    """Radiance back along the ray from all lights, ignoring shadows."""
    color = frame.sun_irradiance * evaluate_bsdf(frame, surface, direction, frame.sun_direction)
    return color + _evaluate_lamps(frame, surface, direction) if frame.has_lamps else color


@inline
def evaluate_bsdf(frame: Frame, surface: Surface, direction: Vec, to_light: Vec) -> Vec:
    """The BSDF times the cosine of incidence."""
    if dot(surface.face_normal, to_light) < 0:
        return surface.translucent * (dot(surface.face_normal, to_light) * f32(-1 / np.pi))
    light_cosine = dot(surface.normal, to_light)
    if light_cosine <= 0:
        return splat(0)
    half_vector = normalize(to_light - direction)
    view_cosine, half_cosine = max(-dot(surface.normal, direction), f32(0.02)), dot(surface.normal, half_vector)
    sun_slope = f32(0.5) * frame.sun_radius
    schlick = (f32(1) - min(dot(half_vector, to_light), f32(1))) ** 5
    fresnel = lerp(surface.specular, splat(min(f32(50) * surface.specular.y, f32(1))), schlick)
    bsdf = surface.diffuse * f32(1 / np.pi)
    bsdf += fresnel * _evaluate_ggx(max(surface.roughness**2, sun_slope), half_cosine, light_cosine, view_cosine)
    if surface.mirror.y > 0:
        alpha = max(sun_slope, surface.water_slope, f32(_MIN_HIGHLIGHT_SLOPE))
        bsdf += surface.mirror * _evaluate_ggx(alpha, half_cosine, light_cosine, view_cosine)
    return bsdf * light_cosine


@inline
def evaluate_ggx_distribution(alpha: float, half_cosine: float) -> float:
    """Times pi."""
    return (alpha / (half_cosine * half_cosine * (alpha * alpha - f32(1)) + f32(1))) ** 2


@inline
def _evaluate_ggx(alpha: float, half_cosine: float, light_cosine: float, view_cosine: float) -> float:
    """GGX's distribution times Hammon's approximation of Smith's visibility term."""
    product = f32(2) * light_cosine * view_cosine
    visibility = f32(0.5 / np.pi) / (product + (light_cosine + view_cosine - product) * alpha)
    return evaluate_ggx_distribution(alpha, half_cosine) * visibility


@subroutine
def _evaluate_lamps(frame: Frame, surface: Surface, direction: Vec) -> Vec:
    color = splat(0)
    start, end = find_lamps(frame, surface.origin)
    for entry in range(start, end):
        to_lamp, irradiance = evaluate_lamp(frame, entry, surface.origin)
        if compute_luminance(irradiance) > 0:
            color += irradiance * evaluate_bsdf(frame, surface, direction, to_lamp)
    return color


@subroutine
def _choose_among_lamps(
    frame: Frame, sun: LightSample, point: Vec, normal: Vec, is_translucent: bool, choice: float
) -> LightSample:
    cumulative = allocate_local(_CumulativeWeights).values
    start, end = find_lamps(frame, point)
    total = sun_weight = _compute_weight(sun.direction, sun.irradiance, normal, is_translucent)
    for entry in range(start, end):
        to_lamp, irradiance = evaluate_lamp(frame, entry, point)
        total += _compute_weight(to_lamp, irradiance, normal, is_translucent)
        cumulative[entry - start] = total
    if choice * total < sun_weight:
        return LightSample(sun.direction, sun.irradiance * (total / sun_weight))
    for entry in range(start, end):
        if choice * total < cumulative[entry - start]:
            to_lamp, irradiance = evaluate_lamp(frame, entry, point)
            scale = total / _compute_weight(to_lamp, irradiance, normal, is_translucent)
            return LightSample(replace_w(to_lamp, max(to_lamp.w - f32(_LAMP_RADIUS_M), f32(0))), irradiance * scale)
    return LightSample(sun.direction, splat(0))


@inline
def _compute_weight(to_light: Vec, irradiance: Vec, normal: Vec, is_translucent: bool) -> float:
    cosine = dot(normal, to_light)
    # The square root favours grazing lamps, whose highlight on a road can far exceed their diffuse light.
    return compute_luminance(irradiance) * math.sqrt(abs(cosine) if is_translucent else max(cosine, f32(0)))
