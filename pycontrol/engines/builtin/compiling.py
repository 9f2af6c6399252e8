"""The source that the engine's kernels are compiled from, which keys their cache."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from pycontrol.jit import compile_kernel
from pycontrol.scene import skinning

SOURCE_DIRECTORIES = Path(__file__).parent, Path(skinning.__file__).parent


def host_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """`jit.kernel`, for a function that uses code from anywhere in the engine."""
    return compile_kernel(function, SOURCE_DIRECTORIES)
