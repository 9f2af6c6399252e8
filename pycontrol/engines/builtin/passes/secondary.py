"""What pixels see in reflections and through glass. Such surfaces get no ambient rays of their own."""

from pycontrol.engines.builtin.passes.probes import request_probe, sample_probe
from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem, element_pass
from pycontrol.engines.builtin.shading.bilateral import get_pixel
from pycontrol.engines.builtin.shading.direct_light import can_illuminate, choose_light, evaluate_direct_light
from pycontrol.engines.builtin.shading.indirect_light import (
    estimate_openness_gain,
    estimate_reflection,
    evaluate_ambient_light,
)
from pycontrol.engines.builtin.shading.rays import set_ray, set_shadow_ray
from pycontrol.engines.builtin.shading.sky import sample_reflected_sky
from pycontrol.engines.builtin.shading.surface import evaluate_surface
from pycontrol.engines.builtin.tables import EVERYTHING, OPAQUE, Frame, QueuedRay
from pycontrol.jit import f32, inline
from pycontrol.jit.structs import add_atomically
from pycontrol.jit.vec import Vec, clamp_max, compute_luminance, lerp, replace_w, splat

# Each band of the image has a queue for each kind of ray, which is the group `kind * band_count + band`.
REFRACTED, MIRROR, ROUGH, RAY_KIND_COUNT = range(4)
# The surfaces' own colour comes first. Refracted rays share the layer of mirror rays, so they are shaded apart.
COLOR_LAYER_COUNT = 3
# A hit is taken to be this much as open as the ray's origin. A ray that goes far has left the room again.
_OUTDOOR_OPENNESS, _INDOOR_OPENNESS, _ROOM_M = 0.65, 0.21, 6.0
# One ray that finds a lamp would otherwise show as a patch the size of the filter.
_MAX_RADIANCE = 3.0


@inline
def _get_color_index(frame: Frame, kind: int, pixel: int) -> int:
    return max(kind, MIRROR) * frame.width * frame.height + pixel


@inline
def clear_layer(frame: Frame, kind: int, pixel: int) -> None:
    frame.colors[_get_color_index(frame, kind, pixel)] = splat(0)


@inline
def enqueue_ray(
    frame: Frame, kind: int, band: int, pixel: int, origin: Vec, direction: Vec, weight: Vec, openness: Vec
) -> None:
    """The last lane of `origin` is the ray's width."""
    group = kind * frame.band_count + band
    ray = frame.queued_rays[group * frame.band_size + add_atomically(frame.ray_counts, group, 1)]
    ray.origin, ray.direction, ray.weight, ray.pixel = (
        origin,
        replace_w(direction, compute_luminance(openness)),
        weight,
        pixel,
    )


@inline
def _get_queued_ray(frame: Frame, item: WorkItem) -> QueuedRay:
    return frame.queued_rays[item.group * frame.band_size + item.offset]


@inline
def _is_indoors(frame: Frame, item: WorkItem, ray: QueuedRay) -> bool:
    return item.group < frame.band_count and ray.hit.distance < f32(_ROOM_M)


@inline
def _load_ray(frame: Frame, item: WorkItem) -> bool:
    ray = _get_queued_ray(frame, item)
    set_ray(item.ray, ray.origin, ray.direction, OPAQUE if item.group < frame.band_count else EVERYTHING)
    return True


@inline
def _store_hit(frame: Frame, item: WorkItem) -> None:
    ray = _get_queued_ray(frame, item)
    ray.hit, ray.probe = item.hit, -1
    if not _is_indoors(frame, item, ray):
        request_probe(frame, ray)


class _SecondaryItem(WorkItem):
    color: Vec
    direct: Vec


@inline
def _shade_hit(frame: Frame, item: _SecondaryItem) -> bool:
    ray = _get_queued_ray(frame, item)
    hit, direction = ray.hit, ray.direction
    if hit.instance < 0:
        item.color = sample_reflected_sky(frame, frame.sky, direction)
        return True
    point = ray.origin + direction * hit.distance
    surface = evaluate_surface(frame, hit, point, direction, f32(1.5) * (ray.width + hit.distance * frame.pixel_angle))
    inherited = ray.openness * f32(_INDOOR_OPENNESS if _is_indoors(frame, item, ray) else _OUTDOOR_OPENNESS)
    openness = splat(f32(0.05) + inherited + estimate_openness_gain(direction.z * hit.distance))
    probed = sample_probe(frame, ray)
    openness = lerp(openness, replace_w(probed, compute_luminance(probed)), probed.w)
    color = evaluate_ambient_light(frame, surface, openness)
    item.color = color + estimate_reflection(frame, surface, direction, openness)
    light = choose_light(frame, point, hit.normal, False, f32(0.5))
    if can_illuminate(light, hit.normal, False):
        set_shadow_ray(item.shadow_ray, point, hit, light.direction)
        item.direct = evaluate_direct_light(frame, surface, direction)
    return True


@inline
def _add_to_layer(frame: Frame, item: _SecondaryItem) -> None:
    ray, kind = _get_queued_ray(frame, item), ROUGH if item.group >= ROUGH * frame.band_count else MIRROR
    color = item.color + item.direct if item.is_lit else item.color
    frame.colors[_get_color_index(frame, kind, ray.pixel)] += ray.weight * color


TRACE_SECONDARY_RAYS = RayPass("trace_secondary_rays", WorkItem, _load_ray, (Trace.HITS, _store_hit))
SHADE_SECONDARY_RAYS = RayPass("shade_secondary_rays", _SecondaryItem, _shade_hit, (Trace.SHADOWS, _add_to_layer))


@element_pass
def filter_secondary(frame: Frame, y: int, x: int) -> None:
    """One ray a pixel is aliased, so blend it with its neighbours. A rough surface stretches it down the image."""
    index = y * frame.width + x
    pixel = frame.pixels[index]
    if pixel.has_sharp_ray:
        frame.colors[index] += _filter_layer(frame, MIRROR, x, y, 1, 1)
    if pixel.rough_slope > 0:
        y_radius = min(1 + int(pixel.rough_slope * f32(0.25) / frame.pixel_angle), 8)
        frame.colors[index] += _filter_layer(frame, ROUGH, x, y, min(y_radius, 3), y_radius)


@inline
def _filter_layer(frame: Frame, kind: int, x: int, y: int, x_radius: int, y_radius: int) -> Vec:
    pixel, total, total_weight = get_pixel(frame, x, y), splat(0), f32(0)
    # Water lies across asphalt and paint alike.
    is_level = kind == ROUGH and pixel.hit.normal.z > f32(0.98)
    for row in range(max(y - y_radius, 0), min(y + y_radius + 1, frame.height)):
        for column in range(max(x - x_radius, 0), min(x + x_radius + 1, frame.width)):
            other = get_pixel(frame, column, row)
            has_ray = other.has_sharp_ray if kind == MIRROR else other.rough_slope > 0
            if has_ray and (other.surface_key == pixel.surface_key or (is_level and other.hit.normal.z > f32(0.98))):
                weight = (f32(y_radius - abs(row - y)) + f32(0.5)) * (f32(x_radius - abs(column - x)) + f32(0.5))
                color = frame.colors[_get_color_index(frame, kind, row * frame.width + column)]
                total += clamp_max(color, _MAX_RADIANCE) * weight
                total_weight += weight
    return total * (f32(1) / total_weight)
