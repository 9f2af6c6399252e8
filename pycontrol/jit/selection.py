"""Choosing the devices that `--device` names."""

import logging
from functools import cache

from dataset_spec.errors import FogtownError
from pycontrol.jit.cuda import CudaDevice, list_gpus

# A town, its BVH and the buffers of one frame in flight, at 1280x720.
MIN_FREE_GPU_BYTES = 2 << 30

_log = logging.getLogger("fogtown")


@cache
def select_gpus(device: str) -> tuple[CudaDevice, ...]:
    """The GPUs to render on, or none for the CPU. `cuda` raises `FogtownError` where `auto` falls back to the CPU."""
    if device == "cpu":
        return ()
    try:
        gpus = list_gpus()
    except FogtownError:
        if device == "cuda":
            raise
        return ()
    try:
        gpus = _require_free_memory(gpus)
    except FogtownError as error:
        if device == "cuda":
            raise
        _log.warning("rendering on the CPU, because %s", error)
        return ()
    _log.info("rendering on %s", gpus[0].name if len(gpus) == 1 else f"{len(gpus)} GPUs, each an {gpus[0].name}")
    return gpus


def _require_free_memory(gpus: tuple[CudaDevice, ...]) -> tuple[CudaDevice, ...]:
    free_bytes = [gpu.get_free_memory() for gpu in gpus]
    if max(free_bytes) < MIN_FREE_GPU_BYTES:
        raise FogtownError(
            f"the {gpus[0].name} has {max(free_bytes) / 2**30:.1f} GiB of free memory, and rendering needs "
            f"{MIN_FREE_GPU_BYTES / 2**30:g} GiB; stop other programs that use it, or use --device cpu"
        )
    return tuple(gpu for gpu, free in zip(gpus, free_bytes, strict=True) if free >= MIN_FREE_GPU_BYTES)
