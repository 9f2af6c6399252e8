"""The colour at each pixel's centre: its surface in the filtered light, and a queued ray for each glossy lobe."""

from pycontrol.engines.builtin.passes.ambient_filter import interpolate_openness
from pycontrol.engines.builtin.passes.secondary import MIRROR, REFRACTED, ROUGH, clear_layer, enqueue_ray
from pycontrol.engines.builtin.passes.steps import element_pass
from pycontrol.engines.builtin.passes.tiling import locate_sample
from pycontrol.engines.builtin.shading.direct_light import evaluate_direct_light
from pycontrol.engines.builtin.shading.indirect_light import evaluate_ambient_light
from pycontrol.engines.builtin.shading.rays import get_camera_ray
from pycontrol.engines.builtin.shading.sampling import get_pattern_point
from pycontrol.engines.builtin.shading.sky import sample_visible_sky
from pycontrol.engines.builtin.shading.surface import evaluate_surface, is_metallic, reflect, reflect_in_facet
from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import f32
from pycontrol.jit.vec import compute_luminance, normalize, replace_w, splat


@element_pass
def shade_pixels(frame: Frame, band: int, offset: int) -> None:
    x, y = locate_sample(band, offset, 0)
    if x >= frame.width or y >= frame.height:
        return
    index, ray = y * frame.width + x, get_camera_ray(frame, x, y)
    pixel, direction = frame.pixels[index], normalize(ray)
    if pixel.hit.instance < 0:
        frame.colors[index] = sample_visible_sky(frame, direction)
        return
    point, width = frame.eye + ray * pixel.hit.distance, pixel.hit.distance * frame.pixel_angle
    surface = evaluate_surface(frame, pixel.hit, point, direction, width)
    openness = interpolate_openness(frame, pixel, ray, x, y)

    slope, rough, mirror = surface.water_slope, surface.mirror, surface.mirror
    if slope > 0:
        mirror = splat(0)
    elif is_metallic(surface):
        slope, rough = surface.roughness**2, surface.sheen
        openness = replace_w(openness, f32(0))
    color = evaluate_ambient_light(frame, surface, openness)
    if frame.visibility[index] > 0:
        color += evaluate_direct_light(frame, surface, direction) * frame.visibility[index]
    frame.colors[index] = color

    pixel.rough_slope, pixel.has_sharp_ray = slope, compute_luminance(surface.transmitted + mirror) > 0
    if pixel.has_sharp_ray:
        clear_layer(frame, MIRROR, index)
        if compute_luminance(surface.transmitted) > 0:
            enqueue_ray(
                frame, REFRACTED, band, index, replace_w(point, width), direction, surface.transmitted, openness
            )
        if compute_luminance(mirror) > 0:
            reflected = reflect(surface, direction, surface.normal)
            enqueue_ray(frame, MIRROR, band, index, replace_w(surface.origin, width), reflected, mirror, openness)
    if slope > 0:
        clear_layer(frame, ROUGH, index)
        reflected = reflect_in_facet(surface, direction, slope, get_pattern_point(frame.reflection_pattern, x, y))
        enqueue_ray(frame, ROUGH, band, index, replace_w(surface.origin, f32(8) * width), reflected, rough, openness)
