"""Running a pass on the CPU: each step for a packet of items, with Embree tracing the packet between steps."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from pycontrol.engines.builtin.backends.composition import Stage, compose_pass
from pycontrol.engines.builtin.backends.embree_api import PACKET_LANES
from pycontrol.engines.builtin.backends.embree_rays import create_tracer
from pycontrol.engines.builtin.compiling import SOURCE_DIRECTORIES
from pycontrol.engines.builtin.passes.steps import RayPass, Step, Trace, initialize_item
from pycontrol.engines.builtin.tables import Frame
from pycontrol.jit import inline
from pycontrol.jit.grid import GridKernel
from pycontrol.jit.structs import Pointer, allocate_local, define_struct


@cache
def create_packet_kernel(ray_pass: RayPass) -> GridKernel:
    lanes = 1 if ray_pass.is_order_independent else PACKET_LANES
    fields = {"items": Annotated[Pointer[ray_pass.item], lanes]}  # type: ignore[name-defined]
    packet_class = define_struct(f"{ray_pass.name}_items{lanes}", fields)

    def adapt_condition(condition: Callable[[Frame, Any], bool]) -> Stage:
        @inline
        def filter_items(frame: Frame, items: Any) -> bool:
            is_any_active = False
            for lane in range(lanes):
                item = items[lane]
                item.is_active = item.is_active and condition(frame, item)
                is_any_active |= item.is_active
            return is_any_active

        return filter_items

    def adapt_step(step: Step) -> Stage:
        if isinstance(step, Trace):
            return create_tracer(step, lanes)

        @inline
        def run_step(frame: Frame, items: Any) -> None:
            for lane in range(lanes):
                if items[lane].is_active:
                    step(frame, items[lane])

        return run_step

    start_item, finish_items = ray_pass.start, compose_pass(ray_pass, adapt_condition, adapt_step)

    @inline
    def process_group(frame: Frame, group: int, count: int) -> None:
        """Only items that pass their first step take a lane, so packets stay full in sparse passes."""
        items, offset = allocate_local(packet_class).items, 0
        while offset < count:
            used_lanes = 0
            while used_lanes < lanes and offset < count:
                initialize_item(items[used_lanes], group, offset)
                used_lanes += start_item(frame, items[used_lanes])
                offset += 1
            for lane in range(lanes):
                items[lane].is_active = lane < used_lanes
            finish_items(frame, items)

    return GridKernel(f"embree_{ray_pass.name}{lanes}", Frame, SOURCE_DIRECTORIES, process_group=process_group)
