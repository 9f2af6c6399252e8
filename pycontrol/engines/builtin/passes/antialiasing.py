"""Extra camera rays for marked pixels. A ray that hits a neighbour's surface reuses that neighbour's colour."""

import numpy as np

from pycontrol.engines.builtin.passes.ambient_filter import interpolate_openness
from pycontrol.engines.builtin.passes.edge_detection import MANY_SAMPLES, get_edge_sample_count
from pycontrol.engines.builtin.passes.primary import initialize_pixel
from pycontrol.engines.builtin.passes.resolve import resolve_pixel, write_radiance
from pycontrol.engines.builtin.passes.shadows import has_shadow_sample
from pycontrol.engines.builtin.passes.steps import RayPass, Trace, WorkItem, element_pass
from pycontrol.engines.builtin.passes.tiling import locate_sample
from pycontrol.engines.builtin.shading.bilateral import compute_bilateral_weight, get_pixel, is_same_surface
from pycontrol.engines.builtin.shading.direct_light import can_illuminate, choose_light, evaluate_direct_light
from pycontrol.engines.builtin.shading.indirect_light import estimate_reflection, evaluate_ambient_light
from pycontrol.engines.builtin.shading.rays import get_camera_ray, set_ray, set_shadow_ray
from pycontrol.engines.builtin.shading.sky import sample_visible_sky
from pycontrol.engines.builtin.shading.surface import evaluate_surface
from pycontrol.engines.builtin.tables import EVERYTHING, FOLIAGE, TRANSLUCENT, Frame, Pixel
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.structs import add_atomically, allocate_local
from pycontrol.jit.vec import Vec, clamp, normalize, replace_w, vec

# With the centre, the first four make a lattice that no two rows or columns share; all eight halve its spacing.
_OFFSETS = np.array(
    [(0.2, -0.4), (0.4, 0.2), (-0.2, 0.4), (-0.4, -0.2), (0.1, 0.3), (0.3, -0.1), (-0.1, -0.3), (-0.3, 0.1)], np.float32
)


@inline
def _get_sample_index(frame: Frame, band: int, offset: int) -> int:
    return band * frame.band_size * MANY_SAMPLES + offset


@element_pass
def enqueue_samples(frame: Frame, band: int, offset: int) -> None:
    """Until it is traced, a sample holds its pixel and its offset from the centre."""
    x, y = locate_sample(band, offset, 0)
    if x >= frame.width or y >= frame.height:
        return
    pixel = get_pixel(frame, x, y)
    is_on_wire, traced_count = pixel.sample_count > 0, 0
    count = MANY_SAMPLES if is_on_wire else get_edge_sample_count(frame, x, y)
    if count == 0:
        return
    # Between four centres on one surface there is taken to be nothing else, except among wires and leaves.
    uniform_quadrants = 0 if is_on_wire or pixel.surface_key & FOLIAGE else _find_uniform_quadrants(frame, x, y)
    for index in range(count):
        traced_count += not uniform_quadrants >> _get_quadrant(index) & 1
    position = _get_sample_index(frame, band, add_atomically(frame.sample_counts, band, traced_count))
    pixel.sample_count, pixel.centre_weight, pixel.first_sample = traced_count, 1 + count - traced_count, position
    for index in range(count):
        if not uniform_quadrants >> _get_quadrant(index) & 1:
            frame.samples[position] = vec(x, y, _OFFSETS[index, 0], _OFFSETS[index, 1])
            position += 1


@inline
def _get_quadrant(sample_index: int) -> int:
    return int(_OFFSETS[sample_index, 0] > 0) + 2 * int(_OFFSETS[sample_index, 1] > 0)


@inline
def _find_uniform_quadrants(frame: Frame, x: int, y: int) -> int:
    """A bit for each quadrant in which the three neighbours show the pixel's own surface."""
    pixel, ray, quadrants = get_pixel(frame, x, y), get_camera_ray(frame, x, y), 0
    for quadrant in range(4):
        column = clamp(x + (1 if quadrant & 1 else -1), 0, frame.width - 1)
        row = clamp(y + (1 if quadrant & 2 else -1), 0, frame.height - 1)
        is_uniform = is_same_surface(frame, pixel, ray, column, y) and is_same_surface(frame, pixel, ray, x, row)
        quadrants |= int(is_uniform and is_same_surface(frame, pixel, ray, column, row)) << quadrant
    return quadrants


class _SampleItem(WorkItem):
    color: Vec
    direct: Vec
    # With `x` and `y`, these give the four pixel centres around the sample.
    column: int
    row: int


@inline
def _generate_ray(frame: Frame, item: _SampleItem) -> bool:
    sample = frame.samples[_get_sample_index(frame, item.group, item.offset)]
    item.x, item.y = i32(sample.x), i32(sample.y)
    item.column = clamp(item.x + (1 if sample.z > 0 else -1), 0, frame.width - 1)
    item.row = clamp(item.y + (1 if sample.w > 0 else -1), 0, frame.height - 1)
    set_ray(item.ray, frame.eye, get_camera_ray(frame, sample.x + sample.z, sample.y + sample.w), EVERYTHING)
    return True


@inline
def _get_neighbor(item: _SampleItem, corner: int) -> tuple[int, int]:
    return item.column if corner & 1 else item.x, item.row if corner & 2 else item.y


@inline
def _shade_hit(frame: Frame, item: _SampleItem) -> None:
    pixel, hit, ray = allocate_local(Pixel), item.hit, item.ray.direction
    initialize_pixel(frame, pixel, hit)
    for corner in range(4):
        x, y = _get_neighbor(item, corner)
        if is_same_surface(frame, pixel, ray, x, y):
            item.color = frame.colors[y * frame.width + x]
            return
    direction = normalize(ray)
    if hit.instance < 0:
        item.color = sample_visible_sky(frame, direction)
        return

    point = frame.eye + ray * hit.distance
    surface = evaluate_surface(frame, hit, point, direction, hit.distance * frame.pixel_angle)
    openness = interpolate_openness(frame, pixel, ray, item.x, item.y)
    color = evaluate_ambient_light(frame, surface, openness)
    item.color = color + estimate_reflection(frame, surface, direction, openness)
    item.direct = evaluate_direct_light(frame, surface, direction)
    visibility, total_weight = f32(0), f32(0)
    for corner in range(4):
        x, y = _get_neighbor(item, corner)
        if has_shadow_sample(frame, get_pixel(frame, x, y)):
            weight = compute_bilateral_weight(frame, pixel, ray, x, y)
            visibility += frame.visibility[y * frame.width + x] * weight
            total_weight += weight
    if total_weight >= f32(1e-3):
        item.color += item.direct * (max(visibility, f32(0)) / total_weight)
        return
    # No neighbour's visibility applies here.
    is_translucent = pixel.surface_key & TRANSLUCENT != 0
    light = choose_light(frame, point, hit.normal, is_translucent, f32(0.5))
    if can_illuminate(light, hit.normal, is_translucent):
        set_shadow_ray(item.shadow_ray, point, hit, light.direction)


@inline
def _write_sample(frame: Frame, item: _SampleItem) -> None:
    color = item.color + item.direct if item.is_lit else item.color
    frame.samples[_get_sample_index(frame, item.group, item.offset)] = replace_w(color, item.hit.distance)


TRACE_SAMPLES = RayPass(
    "trace_samples", _SampleItem, _generate_ray, (Trace.COHERENT_HITS, _shade_hit, Trace.SHADOWS, _write_sample)
)


@element_pass
def resolve_samples(frame: Frame, y: int, x: int) -> None:
    index = y * frame.width + x
    pixel = frame.pixels[index]
    if pixel.sample_count:
        centre = replace_w(frame.colors[index], pixel.hit.distance)
        resolve_pixel(frame, index, centre, pixel.centre_weight, pixel.first_sample, pixel.sample_count)
    else:
        write_radiance(frame, index, frame.colors[index])
