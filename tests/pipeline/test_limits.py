import os

import pytest

from dataset_spec.recipe import CameraSpec
from pycontrol.pipeline.memory import choose_process_count, compute_budget, get_usable_memory
from pycontrol.util.parallel import count_usable_cpus

GB = 10**9


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Simulates a machine with 8 CPUs and 64 GB. The function creates its cgroups, and returns its root directory."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 64 * GB // 4000, "SC_PAGE_SIZE": 4000}.get)

    def create_cgroups(files, membership=""):
        for name, text in {f"sys/fs/cgroup/{name}": text for name, text in files.items()}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        if membership:
            (tmp_path / "proc/self").mkdir(parents=True)
            (tmp_path / "proc/self/cgroup").write_text(membership)
        return tmp_path

    return create_cgroups


@pytest.mark.parametrize(
    ("files", "membership", "cpus", "memory"),
    [
        ({}, "", 8, 64),
        ({"cpu.max": "max 100000", "memory.max": "max"}, "0::/\n", 8, 64),
        ({"cpu.max": "250000 100000", "memory.max": 4 * GB}, "0::/\n", 3, 4),
        ({"cpu.max": "6400000 100000", "memory.max": 900 * GB}, "0::/\n", 8, 64),
        (
            {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000, "memory/memory.limit_in_bytes": 2**63},
            "",
            8,
            64,
        ),
        # Docker shows the host's name for the group, and mounts the group itself as the root.
        ({"cpu/cpu.cfs_quota_us": 50000, "cpu/cpu.cfs_period_us": 100000}, "3:cpu,cpuacct:/docker/1f\n", 1, 64),
        ({"memory/slurm/job_7/memory.limit_in_bytes": 6 * GB}, "4:memory:/slurm/job_7/step_0\n0::/\n", 8, 6),
        (
            {"a/memory.max": 5 * GB, "a/b/memory.max": 9 * GB, "c/memory.max": GB, "a/b/cpu.max": "2 1"},
            "0::/a/b\n",
            2,
            5,
        ),
    ],
)
def test_the_lowest_limit_among_ancestor_cgroups_applies(system, files, membership, cpus, memory):
    root = system(files, membership)
    assert (count_usable_cpus(root), get_usable_memory(root)) == (cpus, memory * GB)


@pytest.mark.parametrize(
    ("limit_gb", "side", "requested_workers", "expected"),
    [
        (64, 1000, None, (8, True)),
        (4, 1000, None, (4, False)),
        (17, 4000, None, (3, True)),
        (1, 1000, None, (1, False)),
        (1, 1000, 6, (6, False)),
        (64, 1000, 2, (2, False)),
    ],
)
def test_memory_limits_the_worker_count_and_prefetching(system, limit_gb, side, requested_workers, expected):
    root = system({"memory.max": limit_gb * GB})
    assert compute_budget(CameraSpec(width=side, height=side), requested_workers, system_root=root) == expected


@pytest.mark.parametrize(
    ("limit_gb", "workers", "render_counts", "expected"),
    [
        (64, 2, [16] * 36, 2),
        (64, 8, [16] * 6, 3),
        (10, 8, [16] * 36, 2),
        (4, 2, [16] * 36, 1),
        (64, 1, [16] * 36, 1),
        (64, 2, [16] * 3, 1),
        (64, 2, [1000] * 36, 1),
        (64, 2, [], 1),
    ],
)
def test_only_many_short_sequences_use_processes_within_the_memory(system, limit_gb, workers, render_counts, expected):
    root = system({"memory.max": limit_gb * GB})
    assert choose_process_count(CameraSpec(width=1000, height=1000), workers, render_counts, root) == expected


@pytest.mark.parametrize("limit_gb", range(6, 24))
def test_child_processes_fit_in_the_memory_limit_at_their_peak_rss(system, limit_gb):
    root, camera, peak_rss_gb = system({"memory.max": limit_gb * GB}), CameraSpec(width=640, height=360), 2.5
    workers = compute_budget(camera, None, system_root=root).workers
    assert choose_process_count(camera, workers, [12] * 50, root) * peak_rss_gb < limit_gb
