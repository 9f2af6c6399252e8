"""The functions that run in a worker process, of Dask or of the local pool."""

import logging
import socket
import sys
from dataclasses import dataclass, fields
from functools import cached_property
from logging.handlers import BufferingHandler
from typing import Any

from dataset_spec.errors import FogtownError
from dataset_spec.layout import MANIFEST
from dataset_spec.manifest import IdentityRecord
from dataset_spec.recipe import Recipe
from pycontrol.engines import EngineFactory
from pycontrol.pipeline.cluster.work_queue import Batch
from pycontrol.pipeline.dataset_directory import DatasetDirectory
from pycontrol.pipeline.executor import PlanExecutor
from pycontrol.pipeline.identity import compute_identity
from pycontrol.pipeline.memory import ResourceBudget, compute_budget
from pycontrol.pipeline.session import SessionManager
from pycontrol.util.progress import Progress, Summary


@dataclass
class Job:
    """One run's state on one worker. Dask keeps it between tasks, and frees it when the client disconnects."""

    engine_factory: EngineFactory
    directory: DatasetDirectory
    recipe: Recipe
    budget: ResourceBudget
    identity: IdentityRecord | None  # of the machine that runs the job; None if it renders nothing

    @cached_property
    def sessions(self) -> SessionManager:
        return SessionManager(self.engine_factory, self.recipe, self.budget, Progress())

    def __getstate__(self) -> dict[str, Any]:
        """Dask may spill this object to disk. The sessions are omitted, and rebuilt on demand."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def create_job(
    engine_factory: EngineFactory, directory: DatasetDirectory, recipe: Recipe, threads: int, memory_limit: int | None
) -> Job:
    """`directory` holds the manifest as the client read it."""
    if not (directory.root / MANIFEST).is_file():
        raise FogtownError(
            f"{socket.gethostname()} cannot see {directory.root}; "
            "choose a directory on storage that every machine mounts at the same path"
        )
    directory.require_unchanged()
    return Job(
        engine_factory,
        directory,
        recipe,
        compute_budget(recipe.camera, threads, memory_limit),
        compute_identity(engine_factory),
    )


def execute_batch(job: Job, batch: Batch, progress: Progress | None = None) -> Summary:
    executor = PlanExecutor(
        job.directory, job.recipe, job.sessions.open_session, job.budget.workers, progress or Progress(), job.identity
    )
    return executor.execute_plans([batch.plan], batch.next_plan)


def execute_batch_with_warnings(job: Job, batch: Batch) -> tuple[Summary, list[str]]:
    """Also return the warnings, which would otherwise appear only in a Dask worker's log."""
    logger, handler = logging.getLogger("fogtown"), BufferingHandler(sys.maxsize)
    logger.addHandler(handler)
    try:
        return execute_batch(job, batch), [record.getMessage() for record in handler.buffer]
    finally:
        logger.removeHandler(handler)
