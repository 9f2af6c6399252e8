"""How a pass is declared.

A step is a compiled function of the frame and one work item. Between steps, a `Trace` has the backend intersect the
rays that the items hold: a packet of items at a time on the CPU, and one item for each thread on a GPU.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from pycontrol.engines.builtin.compiling import SOURCE_DIRECTORIES
from pycontrol.engines.builtin.tables import Frame, Hit, Ray
from pycontrol.jit import inline
from pycontrol.jit.grid import ElementFunction, GridKernel
from pycontrol.jit.structs import Struct


class WorkItem(Struct):
    """The state of one element of a pass. A pass adds fields by inheriting from it."""

    ray: Ray
    hit: Hit
    shadow_ray: Ray
    group: int
    offset: int
    x: int
    y: int
    is_lit: bool  # `shadow_ray` was set, and is clear
    is_active: bool


class Trace(Enum):
    """Each ray is traced once: its mask is then 0. Coherent rays are nearly parallel, and start close together."""

    HITS = auto()  # from `ray` to `hit`
    COHERENT_HITS = auto()
    SHADOWS = auto()  # from `shadow_ray` to `is_lit`
    COHERENT_SHADOWS = auto()

    @property
    def is_shadow(self) -> bool:
        return self in (Trace.SHADOWS, Trace.COHERENT_SHADOWS)

    @property
    def is_coherent(self) -> bool:
        return self in (Trace.COHERENT_HITS, Trace.COHERENT_SHADOWS)


type Step = Callable[[Frame, Any], Any] | Trace


@dataclass(frozen=True, eq=False)
class RayPass:
    """If `start` returns true for an item, `steps` run once, or for as long as `repeat_while` returns true."""

    name: str
    item: type[WorkItem]
    start: Callable[[Frame, Any], bool]
    steps: tuple[Step, ...]
    repeat_while: Callable[[Frame, Any], bool] | None = None
    # Where two triangles tie, the one that a packet finds may depend on its other rays. This forbids packets.
    is_order_independent: bool = False


def element_pass(function: ElementFunction) -> GridKernel:
    """A pass that traces no rays, from a function of the frame, a group and an offset."""
    return GridKernel(function.__name__, Frame, SOURCE_DIRECTORIES, inline(function))


@inline
def initialize_item(item: WorkItem, group: int, offset: int) -> None:
    item.group, item.offset, item.ray.mask, item.shadow_ray.mask = group, offset, 0, 0
