"""Filtering ambient samples into openness, and interpolating that for each pixel."""

import math

from pycontrol.engines.builtin.passes.steps import element_pass
from pycontrol.engines.builtin.shading.bilateral import compute_bilateral_weight, get_pixel
from pycontrol.engines.builtin.shading.indirect_light import add_later_bounces
from pycontrol.engines.builtin.shading.rays import get_camera_ray
from pycontrol.engines.builtin.tables import FOLIAGE, Frame, Pixel
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, compute_luminance, dot, replace_w, splat, vec

# The filter is metres long on a road seen at a slant, and would erase the shade under a car. So clearance is also
# averaged over a window of about this depth, and darkens the result by comparison.
_CONTACT_WINDOW_M, _CONTACT_TAPS = 0.12, 6.5
# Small surfaces also share light with similar ones on a 5 x 5 grid, whose taps are this many samples apart.
_SHARING_STRIDE, _FULL_SUPPORT = 4, 0.9
# Small surfaces are mostly recesses, which the light of their surroundings would make too bright.
_SMALL_SURFACE_DIMMING = 0.11


@element_pass
def filter_ambient(frame: Frame, y: int, x: int) -> None:
    """One direction of the separable filter. The vertical one comes last, and leaves the openness in `light`."""
    down, shift, radius = frame.is_vertical, frame.ambient_shift, 1 << frame.ambient_pattern.shift >> 1
    source = frame.half_filtered_ambient if down else frame.ambient
    target = (frame.ambient if down else frame.half_filtered_ambient)[y * frame.ambient_width + x]
    pixel, ray = get_pixel(frame, x << shift, y << shift), get_camera_ray(frame, x << shift, y << shift)
    if pixel.hit.instance < 0:
        return
    light, unprobed, sheen, near_sheen, weights = splat(0), splat(0), splat(1e-9), splat(1e-9), splat(1e-9)
    depth = pixel.hit.distance
    inverse_window = f32(1) / (f32(_CONTACT_WINDOW_M) + depth * frame.pixel_angle * f32(1 << shift))
    position, size = (y, frame.ambient_height) if down else (x, frame.ambient_width)
    first, last = max(-radius, -position), min(radius, size - 1 - position)
    for offset in range(first, last + 1):
        column, row = x + offset * (1 - down), y + offset * down
        other = get_pixel(frame, column << shift, row << shift).hit
        if other.instance >= 0:
            wide = compute_bilateral_weight(frame, pixel, ray, column << shift, row << shift)
            # The two outermost taps hold the same direction, and share one weight.
            wide *= f32(1 if abs(offset) == radius else 2)
            sample = source[row * frame.ambient_width + column]
            if down:
                wide *= math.sqrt(sample.near_sheen.z)
            gap = (other.distance - depth) * inverse_window
            narrow = max(f32(_CONTACT_TAPS) - abs(f32(offset)), f32(0)) / (f32(1) + gap * gap) ** 2
            weight = vec(1, 1, 1, narrow) * wide
            light += sample.light * wide
            unprobed += sample.unprobed * weight
            sheen += sample.sheen * wide
            near_sheen += sample.near_sheen * weight.w
            weights += weight
    light, unprobed, sheen, near_sheen = (
        light / weights.x,
        unprobed / weights,
        sheen / weights.x,
        near_sheen / weights.w,
    )
    # The fraction of the filter's taps in the image that lie on this surface.
    support = weights.x / f32(2 * (last - first + 1) - (first == -radius) - (last == radius))
    target.near_sheen = vec(near_sheen.x, near_sheen.y, support, 0)
    if down:
        floor = f32(1 if pixel.surface_key & FOLIAGE else 0.03)
        diffuse = add_later_bounces(light, unprobed) * _compute_contact_shadow(unprobed.w, light.w, floor)
        sheen_shadow = _compute_contact_shadow(near_sheen.y / near_sheen.x, sheen.z / sheen.x, f32(0.05))
        # Few samples leave the narrow lobe noisier than the diffuse one.
        diffuse_weight = f32(0.4) * (f32(1) - support)
        gloss = sheen.y / sheen.x * sheen_shadow * (f32(1) - diffuse_weight)
        target.light = replace_w(diffuse, gloss + compute_luminance(diffuse) * diffuse_weight)
    else:
        target.light, target.unprobed, target.sheen = light, unprobed, sheen


@element_pass
def share_openness(frame: Frame, y: int, x: int) -> None:
    """Reduce the noise of surfaces that are smaller than the filter, such as leaves and ledges."""
    shift, width = frame.ambient_shift, frame.ambient_width
    pixel, sample = get_pixel(frame, x << shift, y << shift), frame.ambient[y * width + x]
    if pixel.hit.instance < 0:
        frame.openness[y * width + x] = splat(0)
        return
    total, total_weight, deficit = sample.light, f32(1), (f32(1) - sample.near_sheen.z) ** 2
    if sample.near_sheen.z < f32(_FULL_SUPPORT):
        for row in range(y - 2 * _SHARING_STRIDE, y + 3 * _SHARING_STRIDE, _SHARING_STRIDE):
            for column in range(x - 2 * _SHARING_STRIDE, x + 3 * _SHARING_STRIDE, _SHARING_STRIDE):
                if 0 <= row < frame.ambient_height and 0 <= column < width:
                    other = get_pixel(frame, column << shift, row << shift)
                    if other.hit.instance >= 0:
                        weight = deficit * _compute_similarity(pixel, other)
                        total += frame.ambient[row * width + column].light * weight
                        total_weight += weight
    frame.openness[y * width + x] = total * ((f32(1) - f32(_SMALL_SURFACE_DIMMING) * deficit) / total_weight)


@inline
def _compute_similarity(pixel: Pixel, other: Pixel) -> float:
    alignment = max(dot(pixel.hit.normal, other.hit.normal), f32(0)) ** 4
    if pixel.surface_key & other.surface_key & FOLIAGE:
        alignment = f32(0.5) + f32(0.5) * alignment
    elif pixel.surface_key != other.surface_key:
        alignment *= f32(0.4)
    depth_gap = f32(6) * (other.hit.distance - pixel.hit.distance) / pixel.hit.distance
    return alignment / (f32(1) + depth_gap * depth_gap)


@inline
def _compute_contact_shadow(near_clearance: float, wide_clearance: float, floor: float) -> float:
    return min((near_clearance + floor) / (wide_clearance + floor), f32(1.6))


@inline
def interpolate_openness(frame: Frame, pixel: Pixel, ray: Vec, x: int, y: int) -> Vec:
    """From the four samples around (`x`, `y`). A wire against the sky has none, and counts as nearly unoccluded."""
    shift = frame.ambient_shift
    left, top, spacing = x >> shift, y >> shift, f32(1) / f32(1 << shift)
    right_weight, lower_weight = f32(x - (left << shift)) * spacing, f32(y - (top << shift)) * spacing
    total_weight = f32(1e-6)
    total = splat(0.8) * total_weight
    for corner in range(4):
        column, row = min(left + corner % 2, frame.ambient_width - 1), min(top + corner // 2, frame.ambient_height - 1)
        bilinear = right_weight if corner % 2 else f32(1) - right_weight
        bilinear *= lower_weight if corner // 2 else f32(1) - lower_weight
        weight = (bilinear + f32(0.1)) * compute_bilateral_weight(frame, pixel, ray, column << shift, row << shift)
        total += frame.openness[row * frame.ambient_width + column] * weight
        total_weight += weight
    return total * (f32(1) / total_weight)
