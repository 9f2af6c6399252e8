"""Setting up rays, and the geometry of what they hit."""

import numpy as np

from pycontrol.engines.builtin.tables import OPAQUE, Frame, Hit, PackedInstance, PackedMaterial, Ray, Triangle
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, dot, normalize, replace_w, vec


@inline
def set_ray(ray: Ray, origin: Vec, direction: Vec, mask: int) -> None:
    ray.origin, ray.direction, ray.mask = origin, replace_w(direction, np.inf), mask


@inline
def set_shadow_ray(ray: Ray, point: Vec, hit: Hit, to_light: Vec) -> None:
    """From whichever side of the surface faces the light. `to_light` has the ray's length in its last lane."""
    side = hit.normal if dot(hit.normal, to_light) > 0 else hit.normal * -1
    ray.origin, ray.direction, ray.mask = offset_origin(point, side, hit.distance), to_light, OPAQUE


@inline
def offset_origin(point: Vec, normal: Vec, distance: float) -> Vec:
    """An origin for the next ray, clear of the rounding error that grows with the `distance` of the last one."""
    return point + normal * (f32(0.002) + f32(2e-5) * distance)


@inline
def get_camera_ray(frame: Frame, x: float, y: float) -> Vec:
    return frame.first_ray + frame.right * x + frame.down * y


@inline
def get_pixel_point(frame: Frame, hit: Hit, x: int, y: int) -> Vec:
    return frame.eye + get_camera_ray(frame, x, y) * hit.distance


@inline
def record_miss(hit: Hit) -> None:
    hit.normal, hit.instance, hit.triangle, hit.u, hit.v = vec(0, 0, 0, np.inf), -1, -1, 0, 0


@inline
def record_normal(frame: Frame, hit: Hit, direction: Vec, normal_in_mesh: Vec, distance: float) -> None:
    """Complete a hit whose `instance` is set. `normal_in_mesh` may have any length and either sign."""
    normal = normalize(rotate_to_world(frame.instances[hit.instance], normal_in_mesh))
    hit.normal = replace_w(normal if dot(normal, direction) < 0 else normal * -1, distance)


@inline
def rotate_to_world(instance: PackedInstance, direction: Vec) -> Vec:
    return instance.columns[0] * direction.x + instance.columns[1] * direction.y + instance.columns[2] * direction.z


@inline
def get_triangle(frame: Frame, hit: Hit) -> Triangle:
    return frame.instances[hit.instance].triangles[hit.triangle]


@inline
def get_material(frame: Frame, hit: Hit) -> PackedMaterial:
    return frame.materials[get_triangle(frame, hit).material]
