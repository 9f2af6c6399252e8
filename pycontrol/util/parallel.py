"""The usable CPU count, and a parallel map on a thread pool."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pycontrol.util.cgroups import SYSTEM_ROOT, read_cpu_quotas


def count_usable_cpus(system_root: Path = SYSTEM_ROOT) -> int:
    """Return the number of CPUs in the process's affinity mask, or its cgroup quota if that is less."""
    cpu_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return math.ceil(min([cpu_count, *read_cpu_quotas(system_root)]))


def map_parallel[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None
) -> Iterator[Result]:
    """Yield the results in order. At most 2 * `workers` items are submitted ahead, so memory use is bounded."""
    workers = workers or count_usable_cpus()
    pool = ThreadPoolExecutor(workers)
    try:
        yield from pool.map(function, items, buffersize=2 * workers)
    finally:
        pool.shutdown(cancel_futures=True)
