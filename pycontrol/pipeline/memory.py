"""Size a run's concurrency to the available memory, and return freed memory to the operating system."""

import ctypes
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dataset_spec.camera import CameraSpec
from pycontrol.util.cgroups import SYSTEM_ROOT, read_memory_limits
from pycontrol.util.parallel import count_usable_cpus

# Measured in the built-in cities, and rounded up. A worker has its own top-level BVH, people and frame buffers.
# The program's share includes compiling the kernels.
_PROGRAM_BYTES, _SESSION_BYTES = 1.0e9, 1.4e9
_WORKER_BYTES, _WORKER_BYTES_PER_PIXEL = 0.15e9, 250
MIN_MEMORY_BYTES = _PROGRAM_BYTES + _SESSION_BYTES
# In a longer sequence, threads spend little of their time waiting for its world.
_SHORT_SEQUENCE_FRAMES_PER_WORKER = 64
# With fewer, the last sequence would leave the other processes idle for much of the run.
_MIN_SEQUENCES_PER_PROCESS = 2


class ResourceBudget(NamedTuple):
    workers: int
    prefetch_enabled: bool  # the next sequence is built while this one renders


def get_usable_memory(system_root: Path = SYSTEM_ROOT) -> int:
    """Return the physical memory in bytes, or the cgroup limit if that is less."""
    physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else sys.maxsize
    return min([physical_bytes, *read_memory_limits(system_root)])


def compute_budget(
    camera: CameraSpec, workers: int | None, max_bytes: int | None = None, system_root: Path = SYSTEM_ROOT
) -> ResourceBudget:
    """Without a number of `workers`, as many as both the CPUs and the memory allow."""
    spare_bytes = min(get_usable_memory(system_root), max_bytes or sys.maxsize) - MIN_MEMORY_BYTES
    bytes_per_worker = _estimate_worker_bytes(camera)
    workers = workers or max(1, min(count_usable_cpus(system_root), int(spare_bytes / bytes_per_worker)))
    # With two workers only one waits for a city, and building ahead measured no faster.
    return ResourceBudget(workers, workers > 2 and spare_bytes - workers * bytes_per_worker >= _SESSION_BYTES)


def choose_process_count(
    camera: CameraSpec, workers: int, render_counts: Sequence[int], system_root: Path = SYSTEM_ROOT
) -> int:
    """Return how many processes share the `workers`, for sequences with `render_counts` frames left to render."""
    if sum(render_counts) > _SHORT_SEQUENCE_FRAMES_PER_WORKER * workers * len(render_counts):
        return 1
    spare_bytes = get_usable_memory(system_root) - _PROGRAM_BYTES - workers * _estimate_worker_bytes(camera)
    return max(1, min(workers, len(render_counts) // _MIN_SEQUENCES_PER_PROCESS, int(spare_bytes / MIN_MEMORY_BYTES)))


def _estimate_worker_bytes(camera: CameraSpec) -> float:
    return _WORKER_BYTES + _WORKER_BYTES_PER_PIXEL * camera.width * camera.height


def trim_heap() -> None:
    """glibc retains freed memory in per-thread arenas, which grow to gigabytes over a few cities."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
