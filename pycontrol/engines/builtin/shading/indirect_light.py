"""Light from the sky and from other surfaces.

It is measured as openness: the fraction of `get_unoccluded_light` that arrives, with the sheen's in the last lane.
"""

from typing import NamedTuple

import numpy as np

from pycontrol.engines.builtin.shading.direct_light import can_illuminate, choose_light
from pycontrol.engines.builtin.shading.rays import set_shadow_ray
from pycontrol.engines.builtin.shading.sky import get_unoccluded_light, sample_reflected_sky, sample_sky
from pycontrol.engines.builtin.shading.surface import Surface, is_emitting, reflect
from pycontrol.engines.builtin.tables import Frame, Hit, Ray
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, clamp_max, compute_luminance, dot, splat

# A wall that faces sunlit ground gets more light than in the open, but what it sees of the street does not.
_MAX_BOUNCE_OPENNESS = 0.58
# One ray that hits right beside a lamp would otherwise light a whole period of the filter.
_MAX_BOUNCE_RADIANCE, _MAX_EMISSION = 3.0, 1.0


class Bounce(NamedTuple):
    """The radiance that a diffuse ray finds where it ends."""

    emitted: Vec  # by the sky or by the surface
    unoccluded: Vec  # the sky light that the surface would reflect if nothing stood around it
    direct: Vec  # what it adds if its shadow ray is clear


@inline
def evaluate_ambient_light(frame: Frame, surface: Surface, openness: Vec) -> Vec:
    """Emission, and radiance from the rough lobes."""
    color = (surface.diffuse * openness + surface.sheen * openness.w) * get_unoccluded_light(frame, surface.normal)
    if surface.translucent.y > 0:
        color += surface.translucent * openness * get_unoccluded_light(frame, surface.normal * -1)
    return color + surface.emission


@inline
def estimate_reflection(frame: Frame, surface: Surface, direction: Vec, openness: Vec) -> Vec:
    """The mirror lobe where a ray is not worth its cost: the sky, dimmed as the ambient light is."""
    if surface.mirror.y <= 0:
        return splat(0)
    sky = sample_reflected_sky(frame, frame.blurred_sky, reflect(surface, direction, surface.normal))
    return surface.mirror * openness * sky


@inline
def evaluate_bounce(frame: Frame, origin: Vec, direction: Vec, hit: Hit, choice: float, shadow_ray: Ray) -> Bounce:
    """From the mean colour of the material. This also sets `shadow_ray`, if a light can reach the hit."""
    if hit.instance < 0:
        return Bounce(sample_sky(frame, frame.blurred_sky, direction), splat(0), splat(0))
    instance = frame.instances[hit.instance]
    triangle = instance.triangles[hit.triangle]
    material = frame.materials[triangle.material]
    albedo = material.mean_albedo * instance.vertices[triangle.corners[0]].color
    albedo = (albedo * instance.tint if material.tinted else albedo) + material.reflectance
    emitted = clamp_max(material.mean_emission, _MAX_EMISSION) if is_emitting(instance, material) else splat(0)

    point, is_translucent, direct = origin + direction * hit.distance, material.translucency > 0, splat(0)
    light = choose_light(frame, point, hit.normal, is_translucent, choice)
    if can_illuminate(light, hit.normal, is_translucent):
        set_shadow_ray(shadow_ray, point, hit, light.direction)
        cosine = dot(hit.normal, light.direction)
        fraction = max(cosine, f32(0)) - cosine * material.translucency
        direct = clamp_max(albedo * light.irradiance * (fraction * f32(1 / np.pi)), _MAX_BOUNCE_RADIANCE)
    return Bounce(emitted, albedo * get_unoccluded_light(frame, hit.normal), direct)


@inline
def add_later_bounces(light: Vec, unoccluded: Vec) -> Vec:
    """Sum every further bounce, taking the surfaces in sight to be about as open as this point.

    From the bottom of a deep street they are less so, since most rays continue down or across it.
    """
    openness = compute_luminance(light) / (f32(1) - min(compute_luminance(unoccluded), f32(0.7)))
    return light + unoccluded * min(openness * (f32(0.5) + f32(0.3) * openness), f32(_MAX_BOUNCE_OPENNESS))


@inline
def estimate_openness_gain(rise_m: float) -> float:
    """How much more of the sky a surface sees for being `rise_m` farther up a street's walls."""
    return f32(0.12) * max(rise_m, f32(0)) / (abs(rise_m) + f32(15))
