"""The `reference` quality: a path tracer over the same surfaces and lights, with no filtering and no reuse.

Several items share a pixel. Each starts its next sample as soon as a path ends, so packets and warps stay full.
"""

import numpy as np

from pycontrol.engines.builtin.passes.resolve import resolve_pixel
from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem, element_pass
from pycontrol.engines.builtin.shading.direct_light import (
    can_illuminate,
    choose_light,
    evaluate_bsdf,
    sample_light_direction,
)
from pycontrol.engines.builtin.shading.rays import get_camera_ray, set_ray, set_shadow_ray
from pycontrol.engines.builtin.shading.sampling import orient_around, sample_disc
from pycontrol.engines.builtin.shading.sky import sample_reflected_sky, sample_sky, sample_visible_sky
from pycontrol.engines.builtin.shading.surface import (
    Surface,
    evaluate_surface,
    fold_above,
    is_metallic,
    reflect_in_facet,
)
from pycontrol.engines.builtin.tables import EVERYTHING, OPAQUE, Frame
from pycontrol.jit import f32, inline
from pycontrol.jit.hashing import hash_to_unit_float
from pycontrol.jit.structs import LastLane
from pycontrol.jit.vec import Vec, clamp_max, compute_luminance, dot, normalize, replace_w, splat

# Consecutive Fibonacci numbers give the most even lattices. Each pair of dimensions takes another generator.
SAMPLE_COUNT = 610
_PIXEL_STRIDE, _LOBE_STRIDE, _BOUNCE_STRIDES, _SUN_STRIDES = 377, 583, (71, 537), (93, 291)
_MAX_BOUNCES = 12
# The sun, reflected off glass onto a wall, is a path too rare to converge.
_MAX_CAUSTIC_RADIANCE = 3.0
ITEMS_PER_PIXEL, PIXELS_PER_GROUP = 32, 32


class _PathItem(WorkItem):
    color: Vec
    throughput: Vec
    ray_width: LastLane
    direct: Vec
    depth: float
    pixel: int
    sample: int
    bounce: int
    is_specular: bool  # every bounce so far


@inline
def _start_item(frame: Frame, item: _PathItem) -> bool:
    item.pixel = frame.first_pixel + item.group * PIXELS_PER_GROUP + item.offset // ITEMS_PER_PIXEL
    item.sample = item.offset % ITEMS_PER_PIXEL - ITEMS_PER_PIXEL
    item.y, item.x = divmod(item.pixel, frame.width)
    return item.pixel < frame.end_pixel


@inline
def _continue_or_restart(frame: Frame, item: _PathItem) -> bool:
    if item.ray.mask:
        return True
    if item.sample >= 0:
        frame.samples[(item.pixel - frame.first_pixel) * SAMPLE_COUNT + item.sample] = replace_w(item.color, item.depth)
    item.sample += ITEMS_PER_PIXEL
    right = _get_lattice_point(item.sample, 1, f32(0.5 / SAMPLE_COUNT)) - f32(0.5)
    down = _get_lattice_point(item.sample, _PIXEL_STRIDE, f32(0.5 / SAMPLE_COUNT)) - f32(0.5)
    set_ray(item.ray, frame.eye, get_camera_ray(frame, f32(item.x) + right, f32(item.y) + down), EVERYTHING)
    item.color, item.throughput, item.bounce, item.is_specular = splat(0), replace_w(splat(1), 0), 0, True
    return item.sample < SAMPLE_COUNT


@inline
def _shade_vertex(frame: Frame, item: _PathItem) -> None:
    hit, bounce, throughput, direction = item.hit, item.bounce, item.throughput, normalize(item.ray.direction)
    if bounce == 0:
        item.depth = hit.distance
    if hit.instance < 0:
        item.color += throughput * _sample_background(frame, item, direction)
        return
    point = item.ray.origin + item.ray.direction * hit.distance
    width = item.ray_width + hit.distance * frame.pixel_angle * f32(1 if bounce else 0.5)
    surface = evaluate_surface(frame, hit, point, direction, width)
    item.color += throughput * surface.emission

    seed = ((item.pixel * SAMPLE_COUNT + item.sample) * _MAX_BOUNCES + bounce) * 8
    disc, is_translucent = _sample_path_disc(item, 0, _SUN_STRIDES, seed), surface.translucent.y > 0
    light = choose_light(frame, point, hit.normal, is_translucent, f32(1) - disc.z * disc.z)
    if can_illuminate(light, hit.normal, is_translucent):
        set_shadow_ray(item.shadow_ray, point, hit, sample_light_direction(frame, light, disc))
        direct = throughput * light.irradiance * evaluate_bsdf(frame, surface, direction, light.direction)
        item.direct = clamp_max(direct, _MAX_CAUSTIC_RADIANCE) if bounce else direct

    choice = hash_to_unit_float(seed + 4 if bounce else ~item.pixel)
    choice = choice if bounce else _get_lattice_point(item.sample, _LOBE_STRIDE, choice)
    disc = _sample_path_disc(item, 2, _BOUNCE_STRIDES, seed)
    weight, direction, is_specular = _sample_bsdf(surface, direction, choice, disc)
    throughput *= weight
    survival = min(f32(4) * max(throughput.x, throughput.y, throughput.z), f32(1)) if bounce else f32(1)
    if hash_to_unit_float(seed + 5) < survival and compute_luminance(throughput) > 0 and bounce + 1 < _MAX_BOUNCES:
        item.throughput, item.bounce = replace_w(throughput * (f32(1) / survival), width), bounce + 1
        item.is_specular &= is_specular
        # A ray that passes through a surface ignores glass, as in `standard`.
        if dot(direction, hit.normal) < 0:
            set_ray(item.ray, point * 2 - surface.origin, direction, OPAQUE)
        else:
            set_ray(item.ray, surface.origin, direction, EVERYTHING)


@inline
def _add_direct_light(frame: Frame, item: _PathItem) -> None:
    if item.is_lit:
        item.color += item.direct


@inline
def _sample_background(frame: Frame, item: _PathItem, direction: Vec) -> Vec:
    if item.bounce == 0:
        return sample_visible_sky(frame, direction)
    if item.is_specular:
        return sample_reflected_sky(frame, frame.sky, direction)
    return sample_sky(frame, frame.sky, direction)


@inline
def _get_lattice_point(sample: int, stride: int, shift: float) -> float:
    value = f32(np.uint32(sample * stride) % np.uint32(SAMPLE_COUNT)) * f32(1 / SAMPLE_COUNT) + shift
    return value - np.floor(value)


@inline
def _sample_path_disc(item: _PathItem, dimension: int, strides: tuple[int, int], seed: int) -> Vec:
    """A pixel's first bounces cover the disc as a randomly shifted lattice; later ones are independent."""
    key = dimension + (seed if item.bounce else item.pixel * 4 + (1 << 60))
    first, second = hash_to_unit_float(key), hash_to_unit_float(key + 1)
    if item.bounce == 0:
        first = _get_lattice_point(item.sample, strides[0], first)
        second = _get_lattice_point(item.sample, strides[1], second)
    return sample_disc(first, second)


@inline
def _sample_bsdf(surface: Surface, direction: Vec, choice: float, disc: Vec) -> tuple[Vec, Vec, bool]:
    """Choose a lobe in proportion to its albedo. Returns the weight, the direction and whether it is specular."""
    diffuse, sheen, mirror = (
        compute_luminance(surface.diffuse),
        compute_luminance(surface.sheen),
        compute_luminance(surface.mirror),
    )
    transmitted, translucent = compute_luminance(surface.transmitted), compute_luminance(surface.translucent)
    total = diffuse + sheen + mirror + transmitted + translucent
    choice *= total
    if choice < transmitted:
        return surface.transmitted * (total / transmitted), direction, True
    if choice < transmitted + mirror:
        return surface.mirror * (total / mirror), reflect_in_facet(surface, direction, surface.water_slope, disc), True
    if choice < transmitted + mirror + sheen:
        reflected = reflect_in_facet(surface, direction, surface.roughness**2, disc)
        return surface.sheen * (total / sheen), reflected, is_metallic(surface)
    if choice < transmitted + mirror + sheen + translucent:
        return surface.translucent * (total / translucent), orient_around(surface.face_normal * -1, disc), False
    scattered = fold_above(surface.face_normal, orient_around(surface.normal, disc))
    return surface.diffuse * (total / max(diffuse, f32(1e-9))), scattered, False


TRACE_PATHS = RayPass(
    "trace_paths",
    _PathItem,
    _start_item,
    (Trace.HITS, _shade_vertex, Trace.SHADOWS, _add_direct_light),
    repeat_while=_continue_or_restart,
)


@element_pass
def resolve_paths(frame: Frame, group: int, offset: int) -> None:
    index = group * PIXELS_PER_GROUP + offset
    if frame.first_pixel + index < frame.end_pixel:
        first = index * SAMPLE_COUNT
        resolve_pixel(frame, frame.first_pixel + index, frame.samples[first], 1, first + 1, SAMPLE_COUNT - 1)
