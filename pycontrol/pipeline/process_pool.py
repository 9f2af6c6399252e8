"""Render sequences in child processes, each with a share of the threads.

Building a city, its traffic and its actors holds the GIL. When sequences are short that is most of the work, and only
separate processes can do it on several cores. The messages are pickles on private pipes between parent and child.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from dataset_spec.errors import FogtownError
from pycontrol.pipeline.cluster.work_queue import WorkQueue
from pycontrol.pipeline.cluster.worker import Job
from pycontrol.pipeline.memory import ResourceBudget
from pycontrol.pipeline.plan import SequencePlan
from pycontrol.util.progress import Progress, Summary

# -P keeps the working directory, which may hold any file, off the module search path.
WORKER_COMMAND = (sys.executable, "-P", "-m", "pycontrol.pipeline.process_worker")
_WORKER_DIED_MESSAGE = (
    "a worker process died, possibly for lack of memory; run the same command again, if necessary with fewer --workers"
)


class _WorkerProcess:
    """It exits when its standard input closes, so it cannot outlive this process."""

    def __init__(self, name: str, thread_count: int, messages: SimpleQueue[tuple["_WorkerProcess", str, Any]]) -> None:
        self.name, self.thread_count, self._messages = name, thread_count, messages
        search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        self._process = subprocess.Popen(
            WORKER_COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl-C reaches only the parent
        )
        self._reader = threading.Thread(target=self._read_messages, daemon=True)
        self._reader.start()

    def send_message(self, message: object) -> None:
        assert self._process.stdin is not None
        with suppress(BrokenPipeError):  # `_read_messages` reports the exit
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
            self._reader.join()

    def _read_messages(self) -> None:
        assert self._process.stdout is not None
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    kind, value = pickle.load(self._process.stdout)
                    self._messages.put((self, kind, value))
        finally:
            self._messages.put((self, "exit", None))


def execute_in_processes(job: Job, plans: Sequence[SequencePlan], process_count: int, progress: Progress) -> Summary:
    """After an error in one process, the others finish their current batch, and then that error is raised."""
    work_queue, summary, errors = WorkQueue(plans), Summary(), list[Exception]()
    messages = SimpleQueue[tuple[_WorkerProcess, str, Any]]()
    running_plans: dict[_WorkerProcess, SequencePlan] = {}
    progress.set_total(sum(plan.frames for plan in plans))
    progress.set_status(f"building and rendering {process_count} sequences at a time")
    with ExitStack() as exit_stack:
        workers = []
        for index in range(process_count):
            thread_count = len(range(index, job.budget.workers, process_count))
            workers.append(worker := _WorkerProcess(str(index), thread_count, messages))
            exit_stack.callback(worker.close)
        for worker in workers:
            worker.send_message(replace(job, budget=ResourceBudget(worker.thread_count, prefetch_enabled=False)))
        while True:
            for worker in [] if errors else [worker for worker in workers if worker not in running_plans]:
                if batch := work_queue.take_batch(worker.name, worker.thread_count, process_count):
                    running_plans[worker] = batch.plan
                    worker.send_message(batch)
            if not running_plans:
                break
            worker, kind, value = messages.get()
            if kind == "completed":
                progress.add_completed(value)
            elif kind == "log":
                logging.getLogger("fogtown").log(value[0], "%s", value[1])
            elif kind == "summary":
                summary.add_counts(value)
                del running_plans[worker]
            else:
                errors.append(value if kind == "error" else FogtownError(_WORKER_DIED_MESSAGE))
                running_plans.pop(worker, None)
    if errors:
        raise errors[0]
    return summary
