"""Every kernel compiles for CUDA, which needs no GPU."""

import importlib
import pkgutil

from pycontrol.engines import builtin
from pycontrol.engines.builtin.backends.software import create_item_kernel
from pycontrol.engines.builtin.passes.steps import RayPass
from pycontrol.jit.grid import GridKernel


def find_kernels():
    modules = pkgutil.walk_packages(builtin.__path__, f"{builtin.__name__}.")
    values = [value for module in modules for value in vars(importlib.import_module(module.name)).values()]
    kernels = [create_item_kernel(value) if isinstance(value, RayPass) else value for value in values]
    return {kernel.name: kernel for kernel in kernels if isinstance(kernel, GridKernel)}


def test_every_kernel_compiles_to_single_precision_ptx():
    kernels = find_kernels()
    assert {"software_trace_paths", "shade_pixels", "skin_vertices", "refit_nodes"} <= kernels.keys()
    for name, kernel in kernels.items():
        assert kernel.ptx.count(b".entry") == 1, name
        # Most GPUs run double precision at 1/64 of the rate, and a call would move its structs to memory.
        assert b".f64" not in kernel.ptx, name
        assert b".func" not in kernel.ptx, name
