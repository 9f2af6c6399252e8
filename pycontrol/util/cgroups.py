"""The resource limits that a container or a batch scheduler sets on this process through Linux cgroups."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

SYSTEM_ROOT = Path("/")


def read_cpu_quotas(system_root: Path) -> Iterator[float]:
    """In CPUs. Version 2 of cgroups keeps the quota and its period in one file, and version 1 in two."""
    for quota, period in _read_cgroup_values(
        system_root, "cpu", ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")
    ):
        if quota > 0:
            yield quota / period


def read_memory_limits(system_root: Path) -> Iterator[int]:
    """In bytes."""
    return (
        limit for (limit,) in _read_cgroup_values(system_root, "memory", ("memory.max",), ("memory.limit_in_bytes",))
    )


def _read_cgroup_values(
    system_root: Path, controller: str, files_v2: tuple[str, ...], files_v1: tuple[str, ...]
) -> Iterator[list[int]]:
    """Read the process's cgroup and each ancestor, since SLURM and systemd set limits on intermediate groups."""
    groups = {"": "/", controller: "/"}
    with suppress(OSError):
        for line in (system_root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            groups |= dict.fromkeys(controllers.split(","), group)
    for hierarchy, names in ("", files_v2), (controller, files_v1):
        process_group = PurePosixPath(groups[hierarchy].lstrip("/"))
        for directory in (
            system_root / "sys/fs/cgroup" / hierarchy / group for group in (process_group, *process_group.parents)
        ):
            # A group without a limit has no such file, or the word `max` in it.
            with suppress(OSError, ValueError):
                yield [int(token) for name in names for token in (directory / name).read_text().split()]
