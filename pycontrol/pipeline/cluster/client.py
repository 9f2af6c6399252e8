"""Drive a Dask cluster. Each worker has one task at a time, and all its threads share that task's city."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from copy import copy
from dataclasses import dataclass
from typing import Any

from distributed import Client, Future, KilledWorker

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe
from pycontrol.engines import EngineFactory
from pycontrol.pipeline.cluster import worker
from pycontrol.pipeline.cluster.versions import get_software_versions
from pycontrol.pipeline.cluster.work_queue import WorkQueue
from pycontrol.pipeline.dataset_directory import DatasetDirectory
from pycontrol.pipeline.memory import MIN_MEMORY_BYTES
from pycontrol.pipeline.plan import SequencePlan
from pycontrol.util.progress import Progress, Summary

_log = logging.getLogger("fogtown")
CONNECT_TIMEOUT_S = 10.0
_POLL_INTERVAL_S, _WORKER_REFRESH_INTERVAL_S = 0.02, 0.5
_MAX_FAILURES_PER_CHUNK = 3
# Dask pauses a worker that passes this share of its memory limit.
_USABLE_MEMORY_FRACTION = 0.8
_MEMORY_HINT = "give each worker at least 4 GB"
_ENVIRONMENT_HINT = "run the scheduler, the workers and this command from one environment"


@dataclass
class _WorkerState:
    threads: int
    job: Future
    task: Future | None = None
    plan: SequencePlan | None = None  # of the task


class Cluster:
    def __init__(self, address: str, threads: int | None) -> None:
        """`threads` replaces each worker's own number."""
        self._address, self._threads = address, threads
        self._worker_states: dict[str, _WorkerState] = {}
        self._failure_counts = Counter[tuple[str, range]]()
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FogtownError(
                f"--scheduler {address}: cannot reach a Dask scheduler there ({error}); "
                "give the address that `dask scheduler` printed, as in tls://127.0.0.1:8786"
            ) from None
        if self._client.scheduler.address.startswith("tcp://"):
            _log.warning("any user who can reach %s can run code on its workers; use TLS (docs/clusters.md)", address)

    def require_same_software(self) -> None:
        """Check the scheduler, which deserializes each task. Workers are checked as they join."""
        try:
            response = self._client.run_on_scheduler(get_software_versions)
        except Exception as error:
            response = error
        _require_same_software("the scheduler", response)

    def close(self) -> None:
        # Dask logs a traceback when it is closed while it tries to reach a lost scheduler.
        logger = logging.getLogger("distributed.client")
        logger.disabled = True
        try:
            self._client.close()
        finally:
            logger.disabled = False

    def execute_plans(
        self,
        engine_factory: EngineFactory,
        directory: DatasetDirectory,
        recipe: Recipe,
        plans: Sequence[SequencePlan],
        progress: Progress,
    ) -> Summary:
        """Workers may join and leave. With no workers this waits, as a batch queue may start them later."""
        work_queue, summary = WorkQueue(plans), Summary()
        progress.set_total(sum(plan.frames for plan in plans))
        while work_queue or self._list_running_tasks():
            self._wait_for_task()
            live_workers = self._fetch_workers()
            for address in list(self._worker_states):
                if address not in live_workers or not self._collect_result(address, summary, progress):
                    self._remove_worker(address, work_queue)
            if work_queue and (new_addresses := live_workers.keys() - self._worker_states.keys()):
                self._register_workers(
                    {address: live_workers[address] for address in sorted(new_addresses)},
                    engine_factory,
                    directory,
                    recipe,
                )
            for address, worker_state in self._worker_states.items():
                if not worker_state.task and (
                    batch := work_queue.take_batch(address, worker_state.threads, len(self._worker_states))
                ):
                    worker_state.task, worker_state.plan = (
                        self._submit_task(address, worker.execute_batch_with_warnings, worker_state.job, batch),
                        batch.plan,
                    )
            worker_count = len(self._worker_states)
            progress.set_status(
                f"rendering on {worker_count} worker{'s' * (worker_count > 1)}"
                if worker_count
                else "waiting for workers"
            )
        return summary

    def _list_running_tasks(self) -> list[Future]:
        return [worker_state.task for worker_state in self._worker_states.values() if worker_state.task]

    def _wait_for_task(self) -> None:
        """Wait until a task ends, or until it is time to refresh the list of workers."""
        deadline = time.monotonic() + _WORKER_REFRESH_INTERVAL_S
        while time.monotonic() < deadline and not any(task.done() for task in self._list_running_tasks()):
            time.sleep(_POLL_INTERVAL_S)

    def _fetch_workers(self) -> dict[str, Any]:
        if self._client.status == "running" and (scheduler_info := self._client.scheduler_info(n_workers=-1)):
            return scheduler_info["workers"]
        raise FogtownError(
            f"the scheduler at {self._address} has disconnected; start it, and run the same command again"
        )

    def _register_workers(
        self, workers: dict[str, Any], engine_factory: EngineFactory, directory: DatasetDirectory, recipe: Recipe
    ) -> None:
        # A worker has a different working directory.
        directory = copy(directory)
        directory.root = directory.root.absolute()
        for address, response in self._client.run(
            get_software_versions, workers=list(workers), on_error="return"
        ).items():
            if isinstance(response, OSError):
                continue  # the worker has just disconnected
            _require_same_software(f"the worker {address}", response)
            threads = self._threads or workers[address]["nthreads"]
            memory = int(_USABLE_MEMORY_FRACTION * (workers[address]["memory_limit"] or 0)) or None
            if memory and memory < MIN_MEMORY_BYTES:
                _log.warning("Dask may pause or kill the worker %s for lack of memory; %s", address, _MEMORY_HINT)
            self._worker_states[address] = _WorkerState(
                threads,
                self._submit_task(address, worker.create_job, engine_factory, directory, recipe, threads, memory),
            )

    def _submit_task(self, address: str, function: Callable[..., Any], *arguments: Any) -> Future:
        return self._client.submit(function, *arguments, workers=[address], pure=False)

    def _collect_result(self, address: str, summary: Summary, progress: Progress) -> bool:
        """Collect the worker's result if its task is done. Return False if the worker died during the task."""
        worker_state = self._worker_states[address]
        if worker_state.task and worker_state.plan and worker_state.task.done():
            try:
                batch_summary, warnings = worker_state.task.result(CONNECT_TIMEOUT_S)
            except (KilledWorker, CancelledError, TimeoutError):
                return False
            except (FogtownError, OSError) as error:
                raise FogtownError(f"the worker {address}: {error}") from None
            summary.add_counts(batch_summary)
            for warning in warnings:
                _log.warning("%s", warning)
            progress.add_completed(worker_state.plan.frames)
            worker_state.task = worker_state.plan = None
        return True

    def _remove_worker(self, address: str, work_queue: WorkQueue) -> None:
        worker_state = self._worker_states.pop(address)
        self._client.cancel([worker_state.job, *filter(None, [worker_state.task])])
        work_queue.requeue_work(address, worker_state.plan)
        if worker_state.plan:
            name, chunk = worker_state.plan.sequence.name, next(iter(worker_state.plan.chunks))
            self._failure_counts[name, chunk] += 1
            if self._failure_counts[name, chunk] == _MAX_FAILURES_PER_CHUNK:
                raise FogtownError(
                    f"{_MAX_FAILURES_PER_CHUNK} workers died at frame {chunk.start} of '{name}'; see their logs, "
                    f"{_MEMORY_HINT}, and run the same command again"
                )
            _log.warning("the worker %s was lost; another takes over '%s'", address, name)


def _require_same_software(peer_name: str, response: dict[str, str] | Exception) -> None:
    if isinstance(response, Exception):
        raise FogtownError(
            f"{peer_name} cannot run fogtown ({type(response).__name__}: {response}); {_ENVIRONMENT_HINT}"
        )
    for name, local_version in get_software_versions().items():
        if response.get(name) != local_version:
            raise FogtownError(
                f"{peer_name} has {name} {response.get(name)}, but this command has {local_version}; "
                f"{_ENVIRONMENT_HINT}"
            )
