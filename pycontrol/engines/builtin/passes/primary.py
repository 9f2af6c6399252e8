"""The ray through each pixel's centre, which all ground truth comes from."""

from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem
from pycontrol.engines.builtin.passes.tiling import locate_item
from pycontrol.engines.builtin.shading.rays import get_camera_ray, get_triangle, set_ray
from pycontrol.engines.builtin.tables import EVERYTHING, Frame, Hit, Pixel
from pycontrol.jit import inline

_SKY_KEY = -4  # has no flags


@inline
def _generate_ray(frame: Frame, item: WorkItem) -> bool:
    if not locate_item(item, 0, frame.width, frame.height):
        return False
    set_ray(item.ray, frame.eye, get_camera_ray(frame, item.x, item.y), EVERYTHING)
    return True


@inline
def _write_ground_truth(frame: Frame, item: WorkItem) -> None:
    index, hit = item.y * frame.width + item.x, item.hit
    initialize_pixel(frame, frame.pixels[index], hit)
    frame.depth[index], frame.instance_ids[index], frame.triangle_ids[index] = hit.distance, hit.instance, hit.triangle


@inline
def initialize_pixel(frame: Frame, pixel: Pixel, hit: Hit) -> None:
    pixel.hit, pixel.rough_slope, pixel.has_sharp_ray = hit, 0, False
    pixel.edge_samples = pixel.sample_count = 0
    if hit.instance < 0:
        pixel.surface_key = _SKY_KEY
    else:
        pixel.surface_key = (hit.instance & 0x7FFF) << 16 | get_triangle(frame, hit).surface_key


TRACE_PRIMARY_RAYS = RayPass("trace_primary_rays", WorkItem, _generate_ray, (Trace.COHERENT_HITS, _write_ground_truth))
