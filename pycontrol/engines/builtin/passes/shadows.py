"""The fraction of direct light that reaches each pixel.

Each pixel sends one ray, in directions that repeat across the image, and the filter spans exactly one period. A flat
surface so receives every direction once, with no noise, and the same directions in every frame, with no flicker.
"""

from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem, element_pass
from pycontrol.engines.builtin.passes.tiling import locate_item
from pycontrol.engines.builtin.shading.bilateral import compute_bilateral_weight, get_pixel
from pycontrol.engines.builtin.shading.direct_light import can_illuminate, choose_light, sample_light_direction
from pycontrol.engines.builtin.shading.rays import get_camera_ray, get_pixel_point, set_ray, set_shadow_ray
from pycontrol.engines.builtin.shading.sampling import get_pattern_point
from pycontrol.engines.builtin.tables import FOLIAGE, OPAQUE, TRANSLUCENT, Frame, Pixel
from pycontrol.jit import f32, i64, inline
from pycontrol.jit.vec import dot, replace_w

# Almost zero, and negative to mark a shadow whose penumbra is narrower than this, which the filter skips.
_HARD_SHADOW, _HARD_PENUMBRA_PX = -1e-6, 1.4


@inline
def _set_pixel_shadow_ray(frame: Frame, item: WorkItem) -> None:
    pixel = get_pixel(frame, item.x, item.y)
    hit, is_translucent = pixel.hit, pixel.surface_key & TRANSLUCENT != 0
    if hit.instance >= 0:
        point, disc = (
            get_pixel_point(frame, hit, item.x, item.y),
            get_pattern_point(frame.shadow_pattern, item.x, item.y),
        )
        light = choose_light(frame, point, hit.normal, is_translucent, disc.w)
        if can_illuminate(light, hit.normal, is_translucent):
            # A leaf covers too few pixels to average the pattern, so its rays go to the sun's centre.
            is_leaf = pixel.surface_key & FOLIAGE != 0 and is_translucent
            set_shadow_ray(
                item.shadow_ray, point, hit, light.direction if is_leaf else sample_light_direction(frame, light, disc)
            )


@inline
def _generate_ray(frame: Frame, item: WorkItem) -> bool:
    if not locate_item(item, frame.shadow_pattern.shift, frame.width, frame.height):
        return False
    _set_pixel_shadow_ray(frame, item)
    if not item.shadow_ray.mask:
        item.is_lit = False
        _write_visibility(frame, item)
    return item.shadow_ray.mask != 0


@inline
def _write_visibility(frame: Frame, item: WorkItem) -> None:
    index = item.y * frame.width + item.x
    frame.visibility[index] = frame.half_filtered_visibility[index] = item.is_lit


@inline
def _is_near_shadow_edge(frame: Frame, x: int, y: int) -> bool:
    radius, traced, total = 1 << frame.shadow_pattern.shift >> 1, frame.half_filtered_visibility, f32(0)
    left, right = max(x - radius, 0), min(x + radius, frame.width - 1)
    for row in (max(y - radius, 0), i64(y), min(y + radius, frame.height - 1)):
        start = row * frame.width
        total += traced[start + left] + traced[start + x] + traced[start + right]
    return 0 < total < 9


@inline
def _generate_short_ray(frame: Frame, item: WorkItem) -> bool:
    """To the sun's centre, as far as an occluder whose penumbra is too narrow to average the pattern over."""
    if not (locate_item(item, 0, frame.width, frame.height) and _is_near_shadow_edge(frame, item.x, item.y)):
        return False
    _set_pixel_shadow_ray(frame, item)
    pixel_width = get_pixel(frame, item.x, item.y).hit.distance * frame.pixel_angle
    item.ray.direction = item.shadow_ray.direction
    item.shadow_ray.direction = replace_w(frame.sun_direction, f32(_HARD_PENUMBRA_PX) * pixel_width / frame.sun_radius)
    return item.shadow_ray.mask != 0


@inline
def _mark_hard_shadow(frame: Frame, item: WorkItem) -> None:
    """Where the short ray is clear, a blocked ray is repeated from that distance on, past the near occluders."""
    index, ray = item.y * frame.width + item.x, item.shadow_ray
    if not item.is_lit:
        frame.visibility[index] = _HARD_SHADOW
    elif frame.visibility[index] == 0:
        set_ray(ray, ray.origin + item.ray.direction * ray.max_distance, item.ray.direction, OPAQUE)


@inline
def _write_distant_visibility(frame: Frame, item: WorkItem) -> None:
    if item.is_lit:
        frame.visibility[item.y * frame.width + item.x] = 1


TRACE_SHADOWS = RayPass("trace_shadows", WorkItem, _generate_ray, (Trace.COHERENT_SHADOWS, _write_visibility))
MARK_HARD_SHADOWS = RayPass(
    "mark_hard_shadows",
    WorkItem,
    _generate_short_ray,
    (Trace.COHERENT_SHADOWS, _mark_hard_shadow, Trace.SHADOWS, _write_distant_visibility),
)


@inline
def has_shadow_sample(frame: Frame, pixel: Pixel) -> bool:
    """A pixel that faces away from the sun says nothing about the visibility at its neighbours."""
    return frame.has_lamps or pixel.surface_key & TRANSLUCENT != 0 or dot(pixel.hit.normal, frame.sun_direction) > 0


@element_pass
def filter_shadows(frame: Frame, y: int, x: int) -> None:
    """One direction of the separable filter."""
    down, radius, index = frame.is_vertical, 1 << frame.shadow_pattern.shift >> 1, y * frame.width + x
    source = frame.half_filtered_visibility if down else frame.visibility
    target = frame.visibility if down else frame.half_filtered_visibility
    position, size, stride = (y, frame.height, frame.width) if down else (x, frame.width, 1)
    first, last = max(-radius, -position), min(radius, size - 1 - position)
    # Most pixels are far from a shadow's edge.
    variation, pixel = f32(0), frame.pixels[index]
    for offset in range(first, last + 1):
        variation += abs(source[index + offset * stride] - source[index])
    if variation < f32(1e-4) or source[index] < 0 or pixel.hit.instance < 0 or not has_shadow_sample(frame, pixel):
        target[index] = source[index]
        return
    ray, total, total_weight = get_camera_ray(frame, x, y), f32(0), f32(1e-9)
    for offset in range(first, last + 1):
        value = source[index + offset * stride]
        if value >= 0 and has_shadow_sample(frame, frame.pixels[index + offset * stride]):
            weight = compute_bilateral_weight(frame, pixel, ray, x + offset * (1 - down), y + offset * down)
            # The two outermost taps hold the same direction, and share one weight.
            weight *= f32(1 if abs(offset) == radius else 2)
            total += value * weight
            total_weight += weight
    target[index] = total / total_weight
