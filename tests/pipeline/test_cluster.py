"""A real scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import LocalCluster
from filelock import FileLock
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec.errors import FogtownError
from dataset_spec.layout import split_into_chunks
from dataset_spec.recipe import SequenceSpec
from pycontrol.pipeline.cluster import client
from pycontrol.pipeline.cluster.work_queue import WorkQueue
from pycontrol.pipeline.dataset_directory import DatasetDirectory
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import SequencePlan
from pycontrol.util.progress import Progress

PROJECT = Path(__file__).parents[2]
ANY_PORT = "127.0.0.1:0"
EXTRA_SEQUENCES = ["sequences.1={name: noon, frames: 3}", "sequences.2={name: night, frames: 18}"]


def wait_until(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def log_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def cluster(log_directory):
    with ExitStack() as stack:
        cluster = stack.enter_context(LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=ANY_PORT))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host=127.0.0.1", f"--dashboard-address={ANY_PORT}", "--no-dashboard", "--nthreads=2"]
        command += ["--memory-limit=0", "--preload=tests.pipeline.street_worker", f"--local-directory={log_directory}"]
        for _ in range(2):
            worker = subprocess.Popen(
                command, cwd=log_directory, env=os.environ | {"NOTES": log_directory, "PYTHONPATH": PROJECT}
            )
            stack.enter_context(worker)
            stack.callback(worker.kill)
        wait_until(lambda: len(cluster.scheduler.workers) == 2)
        yield cluster


@pytest.fixture
def log_counts(log_directory):
    """How often the workers have built each sequence, or written each file."""
    (log_directory / "log").write_text("")
    return lambda verb: Counter(
        line.partition(" ")[2] for line in (log_directory / "log").read_text().splitlines() if line.startswith(verb)
    )


def test_a_cluster_writes_the_same_bytes_and_builds_each_city_once(
    cluster, log_counts, tiny_recipe, directory_contents, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    generate_dataset(tiny_recipe(*EXTRA_SEQUENCES), Path("alone"), workers=1)
    summary = generate_dataset(tiny_recipe(*EXTRA_SEQUENCES), Path("shared"), scheduler=cluster.scheduler_address)
    assert directory_contents(tmp_path / "shared") == directory_contents(tmp_path / "alone")
    assert (summary.rendered, log_counts("built")) == (41, {"morning": 1, "noon": 1, "night": 1})
    assert "warning about noon" in caplog.messages


def test_a_worker_with_other_software_versions_is_rejected(cluster, tiny_recipe, tmp_path, monkeypatch):
    original = client.get_software_versions

    def get_mismatched_versions():
        return original() | ({"numba": "0.1"} if "NOTES" in os.environ else {})

    monkeypatch.setattr(client, "get_software_versions", get_mismatched_versions)
    with pytest.raises(FogtownError, match=r"the worker tcp://127.* has numba 0\.1, but this command has"):
        generate_dataset(tiny_recipe(), tmp_path, scheduler=cluster.scheduler_address)


def test_a_directory_that_workers_cannot_access_is_named(cluster, tiny_recipe, tmp_path, monkeypatch):
    """It is moved away once the run has begun, so that workers find nothing at its path."""
    commit = DatasetDirectory.commit_manifest

    def commit_and_hide(directory, *arguments):
        commit(directory, *arguments)
        directory.root.rename(tmp_path / "elsewhere")

    monkeypatch.setattr(DatasetDirectory, "commit_manifest", commit_and_hide)
    with pytest.raises(FogtownError, match=r"the worker tcp:.* cannot see .*out; choose a directory on storage"):
        generate_dataset(tiny_recipe(), tmp_path / "out", scheduler=cluster.scheduler_address)
    assert not (tmp_path / "out").exists()


def test_a_killed_worker_and_a_killed_client_lose_nothing(
    cluster, log_directory, log_counts, tiny_command, tiny_recipe, directory_contents, tmp_path
):
    root = tmp_path / "shared"
    generate_dataset(tiny_recipe(*EXTRA_SEQUENCES), tmp_path / "alone", workers=1)
    generate_dataset(tiny_recipe("sequences.0.frames=1"), root)
    (log_directory / "die at morning depth 000005").touch()
    command = tiny_command(
        root, f"--scheduler={cluster.scheduler_address}", *(f"--set={item}" for item in EXTRA_SEQUENCES)
    )
    # While this lock is held the run cannot finish, however late the kill comes.
    with FileLock(root / "morning/chunks/.000016.lock"):
        with subprocess.Popen(command, cwd=PROJECT) as run:
            wait_until(lambda: (root / "morning/depth/000008.tiff").exists() or run.poll() is not None)
            run.kill()
        assert (run.returncode, len(cluster.scheduler.workers)) == (-9, 1)
    generate_dataset(tiny_recipe(*EXTRA_SEQUENCES), root, scheduler=cluster.scheduler_address)
    assert directory_contents(root) == directory_contents(tmp_path / "alone")
    # Only the frame that the worker died in, and had not recorded, was begun again.
    rewritten_paths = [Path(name) for name, count in log_counts("wrote").items() if count > 1 and "chunks" not in name]
    assert {(path.relative_to(root).parts[0], path.stem) for path in rewritten_paths} == {("morning", "000005")}


def test_an_unreachable_scheduler_is_named_before_anything_is_written(fogtown, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        for address in f"127.0.0.1:{bound_socket.getsockname()[1]}", "pigeon://127.0.0.1:1", "127.0.0.1:port", "":
            status, output = fogtown("generate", "demo", "-o", tmp_path / "out", "--scheduler", address)
            assert (status, "cannot reach a Dask scheduler" in output) == (2, True)
    assert not (tmp_path / "out").exists()


def test_a_run_waits_for_workers_and_reports_a_disconnected_scheduler(tiny_recipe, tmp_path):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=ANY_PORT) as empty_cluster:

        class ClosingProgress(Progress):
            def set_status(self, activity):
                assert activity == "waiting for workers"
                empty_cluster.close()

        with pytest.raises(FogtownError, match=r"the scheduler at tcp://127.* has disconnected"):
            generate_dataset(
                tiny_recipe(), tmp_path, scheduler=empty_cluster.scheduler_address, progress=ClosingProgress()
            )


def make_work_queue(lengths):
    plans = [
        SequencePlan(SequenceSpec(name=f"s{index}"), {item: len(item) for item in split_into_chunks(frames)})
        for index, frames in enumerate(lengths)
    ]
    return WorkQueue(plans), Counter((plan.sequence.name, chunk) for plan in plans for chunk in plan.chunks)


@given(st.lists(st.integers(1, 300), max_size=8), st.integers(1, 5), st.randoms(use_true_random=True))
def test_every_chunk_is_finished_once_as_workers_join_and_leave(lengths, workers, rng):
    (work_queue, expected), finished, running_plans = make_work_queue(lengths), Counter(), {}
    while work_queue or running_plans:
        worker = str(rng.randrange(workers))
        if rng.random() < 0.1:
            work_queue.requeue_work(worker, running_plans.pop(worker, None))
        elif plan := running_plans.pop(worker, None):
            finished.update((plan.sequence.name, chunk) for chunk in plan.chunks)
        elif batch := work_queue.take_batch(worker, rng.randint(1, 8), workers):
            running_plans[worker] = batch.plan
    assert finished == expected


@pytest.mark.parametrize(("lengths", "max_city_builds", "max_rounds"), [([100] * 21, 21, 42), ([1600], 4, 28)])
def test_workers_stay_on_their_sequences_and_split_a_long_one(lengths, max_city_builds, max_rounds):
    work_queue, cities, rounds = make_work_queue(lengths)[0], set(), 0
    while work_queue:
        batches = {worker: work_queue.take_batch(worker, 2, 4) for worker in "abcd"}
        cities |= {(worker, batch.plan.sequence.name) for worker, batch in batches.items() if batch}
        rounds += 1
    assert len(cities) <= max_city_builds + 1
    assert rounds <= max_rounds
