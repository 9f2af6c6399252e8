"""Diffuse rays, at a reduced resolution and in directions that repeat across the image as the shadow rays do."""

from pycontrol.engines.builtin.passes.probes import request_probe, sample_probe
from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem
from pycontrol.engines.builtin.passes.tiling import locate_item
from pycontrol.engines.builtin.shading.bilateral import get_pixel
from pycontrol.engines.builtin.shading.direct_light import evaluate_ggx_distribution
from pycontrol.engines.builtin.shading.indirect_light import estimate_openness_gain, evaluate_bounce
from pycontrol.engines.builtin.shading.rays import get_camera_ray, get_material, get_pixel_point, offset_origin, set_ray
from pycontrol.engines.builtin.shading.sampling import get_pattern_point, orient_around
from pycontrol.engines.builtin.shading.sky import get_unoccluded_light
from pycontrol.engines.builtin.tables import OPAQUE, Frame, Hit, QueuedRay
from pycontrol.jit import f32, inline
from pycontrol.jit.vec import Vec, compute_luminance, dot, normalize, replace_w, vec

# A road reflects a car from farther away than the car shades it.
_CONTACT_M, _SHEEN_CONTACT_M = 1.5, 3.0
# A narrower lobe would hold too few of the rays.
_MIN_SHEEN_SLOPE = 0.25


class _AmbientItem(WorkItem):
    light: Vec
    unprobed: Vec
    direct: Vec


@inline
def _locate_surface(frame: Frame, item: WorkItem) -> bool:
    is_inside = locate_item(item, frame.ambient_pattern.shift, frame.ambient_width, frame.ambient_height)
    return is_inside and _get_primary_hit(frame, item).instance >= 0


@inline
def _get_primary_hit(frame: Frame, item: WorkItem) -> Hit:
    return get_pixel(frame, item.x << frame.ambient_shift, item.y << frame.ambient_shift).hit


@inline
def _get_queued_ray(frame: Frame, item: WorkItem) -> QueuedRay:
    side = 4 << frame.ambient_pattern.shift
    return frame.queued_rays[item.group * (frame.ambient_width + side - 1 & -side) * side + item.offset]


@inline
def _generate_ray(frame: Frame, item: WorkItem) -> bool:
    if not _locate_surface(frame, item):
        return False
    hit, disc = _get_primary_hit(frame, item), get_pattern_point(frame.ambient_pattern, item.x, item.y)
    point = get_pixel_point(frame, hit, item.x << frame.ambient_shift, item.y << frame.ambient_shift)
    set_ray(item.ray, offset_origin(point, hit.normal, hit.distance), orient_around(hit.normal, disc), OPAQUE)
    return True


@inline
def _store_hit(frame: Frame, item: WorkItem) -> None:
    ray = _get_queued_ray(frame, item)
    ray.origin, ray.direction, ray.hit = item.ray.origin, item.ray.direction, item.hit
    request_probe(frame, ray)


@inline
def _shade_hit(frame: Frame, item: _AmbientItem) -> bool:
    if not _locate_surface(frame, item):
        return False
    ray, choice = _get_queued_ray(frame, item), get_pattern_point(frame.ambient_pattern, item.x, item.y).w
    light, unprobed, item.direct = evaluate_bounce(frame, ray.origin, ray.direction, ray.hit, choice, item.shadow_ray)
    if ray.hit.instance >= 0:
        probed = sample_probe(frame, ray)
        light += unprobed * probed * probed.w
        unprobed *= f32(1) - probed.w
        light += unprobed * estimate_openness_gain(ray.direction.z * ray.hit.distance)
    item.light, item.unprobed = light, unprobed
    return True


@inline
def _write_sample(frame: Frame, item: _AmbientItem) -> None:
    primary, ray = _get_primary_hit(frame, item), _get_queued_ray(frame, item)
    sample = frame.ambient[item.y * frame.ambient_width + item.x]
    scale = f32(1) / get_unoccluded_light(frame, primary.normal)
    light, unprobed = (item.light + item.direct if item.is_lit else item.light) * scale, item.unprobed * scale
    clearance = min(ray.hit.distance * f32(1 / _CONTACT_M), f32(1)) ** 2
    sample.light, sample.unprobed = replace_w(light, clearance), replace_w(unprobed, clearance)

    view = normalize(get_camera_ray(frame, item.x << frame.ambient_shift, item.y << frame.ambient_shift))
    half_vector = normalize(ray.direction - view)
    slope = max(f32(0.8) * get_material(frame, primary).roughness ** 2, f32(_MIN_SHEEN_SLOPE))
    # GGX's density for this direction over the cosine's, which chose it.
    weight = evaluate_ggx_distribution(slope, dot(half_vector, primary.normal))
    weight /= max(dot(half_vector, ray.direction), f32(0.2)) * max(dot(primary.normal, ray.direction), f32(0.15))
    clearance = min(ray.hit.distance * f32(1 / _SHEEN_CONTACT_M), f32(1)) ** 2
    sample.sheen = vec(1, compute_luminance(light + unprobed * f32(0.25)), clearance, 0) * weight
    sample.near_sheen = vec(1, clearance, 0, 0) * weight


TRACE_AMBIENT_RAYS = RayPass("trace_ambient_rays", WorkItem, _generate_ray, (Trace.HITS, _store_hit))
SHADE_AMBIENT_RAYS = RayPass("shade_ambient_rays", _AmbientItem, _shade_hit, (Trace.SHADOWS, _write_sample))
