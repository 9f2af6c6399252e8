"""Numba decorators with this project's options and a cache that cannot go stale.

Numba only notices edits to a kernel's own file. Here the cache directory is named after all the source in the
kernel's directory and in this one, so compiled code may use functions and constants from those two and no others,
unless `compile_kernel` is given them. Every use of Numba's private API is in this package.
"""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

import numba
import numba.extending
import numpy as np

from pycontrol.jit.cache import KernelCache
from pycontrol.jit.ir_library import IrCompiler

# Compiled code computes in single precision only if every constant is wrapped in this.
f32 = cast(type[float], np.float32)
# Integer arithmetic widens to 64 bits, which costs a GPU two instructions and two registers. This narrows it again.
i32, i64 = cast(type[int], np.int32), cast(type[int], np.int64)

# Reference counts are atomic, and threads that share an array would contend for them. Without the runtime compiled
# code cannot allocate: callers pass every buffer in. Infinity marks the sky, so fast math must preserve it.
_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "nsz", "afn"},
    "no_cfunc_wrapper": True,
}
_CALLEE_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": IrCompiler}
_EXACT_OPTIONS: dict[str, Any] = _CALLEE_OPTIONS | {"fastmath": False}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return compile_kernel(function, [Path(inspect.getfile(function)).parent])


def compile_kernel[Function: Callable[..., Any]](function: Function, source_directories: Sequence[Path]) -> Function:
    """Like `kernel`, for a function that uses code from all of `source_directories`."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__name__}", source_directories)
    return cast(Function, dispatcher)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small function that only kernels call, and inline it into them."""
    return cast(Function, numba.njit(forceinline=True, **_CALLEE_OPTIONS)(function))


def inline_exact[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline`, with every operation rounded as IEEE 754 requires, so that all devices give the same bits."""
    return cast(Function, numba.njit(forceinline=True, **_EXACT_OPTIONS)(function))


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a large function that only kernels call. On the CPU they share one copy."""
    return cast(Function, numba.njit(**_CALLEE_OPTIONS)(function))


def intrinsic(function: Callable[..., Any]) -> Callable[..., Any]:
    """Define an operation by the LLVM code it emits. Callers omit the function's first parameter."""
    return numba.extending.intrinsic(function)
