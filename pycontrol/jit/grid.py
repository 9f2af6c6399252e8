"""Kernels that run one function for every element of a grid, on any device.

A grid is a range of groups of equal size, such as the rows of an image. On the CPU one thread takes a whole group,
in order. On a GPU each element has a thread.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from pycontrol.jit import compile_kernel, inline
from pycontrol.jit.cache import KernelCache
from pycontrol.jit.structs import Struct, allocate_local, as_pointer, copy_struct

# Takes the parameters, a group, and an offset in that group.
type ElementFunction = Callable[[Any, int, int], None]
# Takes the parameters, a group, and the number of its elements.
type GroupFunction = Callable[[Any, int, int], None]


class _Count(Struct):
    value: int


class GridKernel:
    def __init__(
        self,
        name: str,
        parameters: type[Struct],
        source_directories: Sequence[Path],
        element: ElementFunction | None = None,
        process_group: GroupFunction | None = None,
        resident_blocks: int = 4,
    ) -> None:
        """`process_group` replaces the CPU's loop over `element`. See `compile_ptx` for `resident_blocks`."""
        self.name = name
        self._parameters, self._source_directories = parameters, source_directories
        self._element, self._process_group, self._resident_blocks = element, process_group, resident_blocks

    @cached_property
    def cpu_function(self) -> Callable[[int, int, int, int, int], None]:
        """Takes the parameters' address, the first and end group, the group size, and the counts' address or 0."""
        process_group = self._process_group or _create_element_loop(self._element)
        parameters_class = self._parameters

        def run_groups(address: int, first_group: int, end_group: int, group_size: int, counts: int) -> None:
            # No store can alias a local copy, so loops keep its fields in registers.
            parameters = allocate_local(parameters_class)
            copy_struct(parameters, as_pointer(address, parameters_class)[0])
            for group in range(first_group, end_group):
                process_group(parameters, group, as_pointer(counts, _Count)[group].value if counts else group_size)

        run_groups.__name__ = run_groups.__qualname__ = self.name
        return compile_kernel(run_groups, self._source_directories)

    @cached_property
    def ptx(self) -> bytes:
        cache = KernelCache(self.name, self._source_directories)
        if (ptx := cache.read_entry("ptx")) is None:
            from pycontrol.jit.ptx import compile_ptx

            ptx = compile_ptx(self._element, self._parameters, self._resident_blocks).encode()
            cache.write_entry("ptx", ptx)
        return ptx


def _create_element_loop(element: Any) -> GroupFunction:
    @inline
    def process_elements(parameters: Any, group: int, count: int) -> None:
        for offset in range(count):
            element(parameters, group, offset)

    return process_elements
