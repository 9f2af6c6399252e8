"""Tracing the rays of a packet of work items with Embree."""

from functools import cache
from typing import Annotated, Any

from pycontrol.engines.builtin.backends.composition import Stage
from pycontrol.engines.builtin.backends.embree_api import link_embree
from pycontrol.engines.builtin.passes.steps import Trace
from pycontrol.engines.builtin.shading.rays import record_miss, record_normal
from pycontrol.engines.builtin.shading.textures import is_cut_out
from pycontrol.engines.builtin.tables import Frame, Ray
from pycontrol.jit import inline
from pycontrol.jit.callbacks import define_callback
from pycontrol.jit.structs import Int64, Pointer, Struct, allocate_local, as_pointer, define_struct, get_address
from pycontrol.jit.vec import get_float_bits, vec

_COHERENT = 1 << 16


class _Query(Struct):
    """RTCIntersectArguments."""

    flags: int
    features: int
    context: Int64
    filter: Int64
    intersect: Int64
    reserved: Int64


class _Context(Struct):
    """RTCRayQueryContext, extended with the address of the frame."""

    instance: int
    instance_primitive: int
    frame: Int64


class _FilterArguments(Struct):
    """RTCFilterFunctionNArguments. A hit is arrays of `count` words: the normal, u, v, and then the ids."""

    valid: Pointer[int]
    user_data: Int64
    context: Pointer[_Context]
    rays: Int64
    hits: Pointer[float]
    count: int


@inline
def _reject_cut_outs(arguments: _FilterArguments) -> None:
    context, hits, count = arguments.context[0], arguments.hits, arguments.count
    frame = as_pointer(context.frame, Frame)[0]
    for lane in range(count):
        if arguments.valid[lane]:
            triangle = get_float_bits(hits[5 * count + lane])
            if is_cut_out(frame, context.instance, triangle, hits[3 * count + lane], hits[4 * count + lane]):
                arguments.valid[lane] = 0


_get_filter_address = define_callback(_reject_cut_outs, _FilterArguments)


@cache
def _define_packet(lanes: int) -> type[Struct]:
    """RTCRayHit with that many lanes, and then its `valid` mask."""
    floats, integers = Annotated[Pointer[float], lanes], Annotated[Pointer[int], lanes]
    fields = dict.fromkeys(["ox", "oy", "oz", "near", "dx", "dy", "dz", "time", "far"], floats)
    fields |= dict.fromkeys(["mask", "id", "flags"], integers) | dict.fromkeys(["nx", "ny", "nz", "u", "v"], floats)
    fields |= dict.fromkeys(["triangle", "geometry", "instance", "instance_primitive", "valid"], integers)
    return define_struct(f"RayHit{lanes}", fields)


@inline
def _load_lane(packet: Any, lane: int, ray: Ray, is_active: bool) -> bool:
    """Move `ray` into the packet, and return whether there is one."""
    is_valid = is_active and ray.mask != 0
    packet.valid[lane] = -1 if is_valid else 0
    if is_valid:
        packet.ox[lane], packet.oy[lane], packet.oz[lane] = ray.origin.x, ray.origin.y, ray.origin.z
        packet.dx[lane], packet.dy[lane], packet.dz[lane] = ray.direction.x, ray.direction.y, ray.direction.z
        packet.far[lane], packet.mask[lane], ray.mask = ray.max_distance, ray.mask, 0
    return is_valid


@cache
def create_tracer(trace: Trace, lanes: int) -> Stage:
    packet_class, is_shadow, is_coherent = _define_packet(lanes), trace.is_shadow, trace.is_coherent
    query_embree = _link_query("Occluded" if is_shadow else "Intersect", lanes)

    @inline
    def trace_items(frame: Frame, items: Any) -> None:
        packet, query, context = allocate_local(packet_class), allocate_local(_Query), allocate_local(_Context)
        has_rays = False
        for lane in range(lanes):
            item = items[lane]
            has_rays |= _load_lane(packet, lane, item.shadow_ray if is_shadow else item.ray, item.is_active)
        if has_rays:
            for lane in range(lanes):
                packet.near[lane] = packet.time[lane] = packet.flags[lane] = 0
                packet.geometry[lane] = packet.instance[lane] = -1
            # Shadow rays to lamps diverge.
            query.flags = _COHERENT if is_coherent and not (is_shadow and frame.has_lamps) else 0
            query.features, query.context, query.intersect, query.reserved = -1, get_address(context), 0, 0
            query.filter = _get_filter_address() if frame.has_cut_outs else 0
            context.instance, context.instance_primitive, context.frame = -1, -1, get_address(frame)
            query_embree(frame.bvh, packet, query)
        for lane in range(lanes):
            if is_shadow:
                items[lane].is_lit = packet.valid[lane] != 0 and packet.far[lane] >= 0
            elif packet.valid[lane]:
                _store_hit(frame, packet, lane, items[lane])

    return trace_items


@inline
def _store_hit(frame: Frame, packet: Any, lane: int, item: Any) -> None:
    hit = item.hit
    if packet.instance[lane] < 0:
        record_miss(hit)
    else:
        hit.instance, hit.triangle = packet.instance[lane], packet.triangle[lane]
        hit.u, hit.v = packet.u[lane], packet.v[lane]
        normal = vec(packet.nx[lane], packet.ny[lane], packet.nz[lane], 0)
        record_normal(frame, hit, item.ray.direction, normal, packet.far[lane])


def _link_query(kind: str, lanes: int) -> Any:
    procedure = link_embree(f"rtc{kind}{lanes}", 3 if lanes == 1 else 4)

    def query_ray(scene: int, packet: Any, query: _Query) -> None:
        procedure(scene, get_address(packet), get_address(query))

    def query_packet(scene: int, packet: Any, query: _Query) -> None:
        procedure(get_address(packet.valid), scene, get_address(packet), get_address(query))

    return inline(query_ray if lanes == 1 else query_packet)
