"""Execute a plan. Worker threads build whole frames; only the calling thread takes locks and writes files."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from dataset_spec.layout import list_frame_parts
from dataset_spec.manifest import IdentityRecord
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.chunk import Chunk, FrameTask
from pycontrol.pipeline.dataset_directory import DatasetDirectory
from pycontrol.pipeline.frame_builder import EncodedFrame, FrameBuilder
from pycontrol.pipeline.plan import SequencePlan
from pycontrol.pipeline.session import SequenceSession
from pycontrol.util.progress import Progress, Summary

# The arguments are the plan to render now and the next plan.
OpenSession = Callable[[SequencePlan, SequencePlan | None], SequenceSession]


class PlanExecutor:
    def __init__(
        self,
        directory: DatasetDirectory,
        recipe: Recipe,
        open_session: OpenSession,
        workers: int,
        progress: Progress,
        identity: IdentityRecord | None = None,
    ) -> None:
        """`identity` is required for rendering."""
        self._identity = identity
        self._unclaimed_name: str | None = None  # of the open session, until its first rendered frame is saved
        self._directory, self._recipe, self._open_session = directory, recipe, open_session
        self._workers, self._progress = workers, progress
        self._pool = ThreadPoolExecutor(workers, "frame")
        self._in_flight: deque[tuple[Chunk, FrameTask, Future[EncodedFrame]]] = deque()
        self._session: SequenceSession | None = None
        self._locked_chunks: list[Chunk] = []  # of the current sequence
        self._next_plans: dict[SequencePlan, SequencePlan | None] = {}
        self._summary = Summary()

    def execute_plans(self, plans: Sequence[SequencePlan], next_plan: SequencePlan | None = None) -> Summary:
        """`next_plan` is the plan that a later executor will open from the same sessions."""
        self._progress.set_total(sum(plan.frames for plan in plans))
        plans_to_render = [plan for plan in plans if plan.render_count]
        self._next_plans = dict(zip(plans_to_render, [*plans_to_render[1:], next_plan], strict=False))
        interrupted = False
        try:
            # First process the unlocked chunks. Then wait for the others, and finish those whose run died.
            contended_chunks = [self._process_chunks(plan, plan.chunks, wait=False) for plan in plans]
            self._next_plans = {}
            for plan, chunks in zip(plans, contended_chunks, strict=True):
                self._process_chunks(plan, chunks, wait=True)
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            # Workers write nothing, so Ctrl-C need not wait for them.
            self._pool.shutdown(wait=not interrupted, cancel_futures=True)
            for chunk in self._locked_chunks:
                chunk.release_lock()
        return self._summary

    def _process_chunks(self, plan: SequencePlan, chunks: Iterable[range], wait: bool) -> list[range]:
        """Returns the chunks that another run holds."""
        builder, contended_chunks = FrameBuilder(self._recipe, plan.sequence), []
        parts = list_frame_parts(self._recipe, plan.sequence)
        for frames in chunks:
            if wait:
                # Release held chunks first: two runs that each wait while holding one could deadlock.
                self._drain_results(0)
                self._progress.set_status(f"{plan.sequence.name}: waiting for another run")
            self._locked_chunks.append(chunk := Chunk(self._directory.root / plan.sequence.name, frames, parts))
            tasks = chunk.acquire_tasks(wait)
            if tasks is None:
                contended_chunks.append(frames)
                continue
            self._directory.require_unchanged()
            self._progress.add_completed(max(0, plan.chunks[frames] - len(tasks)))
            chunk.drop_stale_records()
            if not tasks:
                chunk.release_lock()
            for task in tasks:
                future = self._pool.submit(_pop_and_call, [self._prepare_task(plan, builder, task)])
                self._in_flight.append((chunk, task, future))
                self._drain_results(2 * self._workers)
        self._drain_results(0)
        self._session, self._locked_chunks = None, []
        return contended_chunks

    def _prepare_task(self, plan: SequencePlan, builder: FrameBuilder, task: FrameTask) -> Callable[[], EncodedFrame]:
        if task.needs_rendering and self._session is None:
            self._session = self._open_session(plan, self._next_plans.get(plan))
            self._unclaimed_name = plan.sequence.name
        self._progress.set_status(f"{plan.sequence.name}: {'rendering' if self._session else 'applying weather'}")
        if task.needs_rendering:
            assert self._session is not None
            return partial(builder.render_frame, task, self._session)
        return partial(builder.add_weather, task)

    def _claim_sequence(self) -> AbstractContextManager[None]:
        name, self._unclaimed_name = self._unclaimed_name, None
        if name is None:
            return nullcontext()
        assert self._identity is not None and self._session is not None
        return self._directory.claim_sequence(name, self._identity, self._session.street_map)

    def _drain_results(self, max_in_flight: int) -> None:
        while self._in_flight and (len(self._in_flight) > max_in_flight or self._in_flight[0][2].done()):
            chunk, task, future = self._in_flight.popleft()
            record, contents = future.result()
            with self._claim_sequence() if task.needs_rendering else nullcontext():
                chunk.save_frame(task.index, record, contents)
            self._summary.rendered += task.needs_rendering
            self._summary.weather_only += not task.needs_rendering
            self._summary.written_bytes += sum(map(len, contents.values()))
            self._progress.add_completed(1)


def _pop_and_call(functions: list[Callable[[], EncodedFrame]]) -> EncodedFrame:
    """The pool holds its arguments until after the result is set, which would keep a finished session in memory."""
    return functions.pop()()
