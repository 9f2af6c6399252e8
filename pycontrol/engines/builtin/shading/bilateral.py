"""Edge-stopping functions: how far one pixel's light or colour applies to another."""

import numpy as np

from pycontrol.engines.builtin.shading.rays import get_camera_ray
from pycontrol.engines.builtin.tables import FOLIAGE, Frame, Hit, Pixel
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, dot


@inline
def get_pixel(frame: Frame, x: int, y: int) -> Pixel:
    return frame.pixels[y * frame.width + x]


@inline
def compute_plane_distance(frame: Frame, hit: Hit, ray: Vec, other: Hit, other_ray: Vec) -> float:
    """How far the point `other` lies from the plane of `hit`, in widths of a pixel there."""
    return abs(dot(hit.normal, other_ray * other.distance - ray * hit.distance)) / (hit.distance * frame.pixel_angle)


@inline
def compute_bilateral_weight(frame: Frame, pixel: Pixel, ray: Vec, x: int, y: int) -> float:
    """The weight of the light at (`x`, `y`) for `pixel`: 1 on the same plane, falling toward 0."""
    neighbor = get_pixel(frame, x, y)
    hit, other = pixel.hit, neighbor.hit
    if hit.triangle == other.triangle and hit.instance == other.instance:
        return f32(1)
    if other.distance == np.inf:
        return f32(0)
    depth_gap = f32(6) * (other.distance - hit.distance) / hit.distance
    proximity = f32(1) / (f32(1) + depth_gap * depth_gap)
    # A leaf holds too few samples of its own, so it shares the light of all the leaves around it.
    if pixel.surface_key & FOLIAGE:
        return proximity if neighbor.surface_key & FOLIAGE else f32(0.1) * proximity
    alignment = max(dot(hit.normal, other.normal), f32(0))
    plane_distance = compute_plane_distance(frame, hit, ray, other, get_camera_ray(frame, x, y))
    coplanarity = alignment * alignment * (f32(1) - f32(0.2) * plane_distance)
    return max(coplanarity, proximity * (f32(0.05) + f32(0.6) * alignment))


@inline
def is_same_surface(frame: Frame, pixel: Pixel, ray: Vec, x: int, y: int) -> bool:
    neighbor = get_pixel(frame, x, y)
    hit, other = pixel.hit, neighbor.hit
    if pixel.surface_key != neighbor.surface_key:
        return False
    if hit.triangle == other.triangle:
        return True
    if dot(hit.normal, other.normal) <= f32(0.9):
        return False
    return compute_plane_distance(frame, hit, ray, other, get_camera_ray(frame, x, y)) < f32(1)
