"""Assign chunks to workers. A worker stays on one sequence, since each new one requires building a city."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from pycontrol.pipeline.plan import SequencePlan

# Enough that a worker's threads seldom wait for the last frame of a task.
_FRAMES_PER_THREAD = 8
# Building a city takes about as long as one thread takes for this many frames.
_CITY_BUILD_COST_FRAMES = 32


class Batch(NamedTuple):
    plan: SequencePlan
    next_plan: SequencePlan | None  # the plan that the same worker is likely to get next


class WorkQueue:
    def __init__(self, plans: Iterable[SequencePlan]) -> None:
        self._unassigned = deque(map(replace, plans))
        self._assigned: dict[str, deque[SequencePlan]] = defaultdict(deque)  # by worker

    def __bool__(self) -> bool:
        return bool(self._unassigned) or any(self._assigned.values())

    def take_batch(self, worker: str, thread_count: int, worker_count: int) -> Batch | None:
        """Return None if the remaining work is cheaper on the workers that have already built its city."""
        assigned_plans = self._assigned[worker]
        if not assigned_plans and (new_plan := self._unassigned.popleft() if self._unassigned else self._steal_work()):
            assigned_plans.append(new_plan)
        if not assigned_plans:
            return None
        if len(assigned_plans) == 1 and len(self._unassigned) >= worker_count:
            assigned_plans.append(self._unassigned.popleft())
        next_plan = assigned_plans[1] if len(assigned_plans) > 1 else None
        plan = _split_plan(assigned_plans[0], list(assigned_plans[0].chunks), thread_count * _FRAMES_PER_THREAD)
        if not assigned_plans[0].chunks:
            assigned_plans.popleft()
        return Batch(plan, next_plan and replace(next_plan, chunks={}))

    def requeue_work(self, worker: str, unfinished_plan: SequencePlan | None) -> None:
        """Requeue all the plans of a lost `worker`."""
        assigned_plans = self._assigned.pop(worker, deque())
        if unfinished_plan:
            remaining_chunks: Mapping[range, int] = (
                assigned_plans.popleft().chunks
                if assigned_plans and assigned_plans[0].sequence is unfinished_plan.sequence
                else {}
            )
            assigned_plans.appendleft(replace(unfinished_plan, chunks={**unfinished_plan.chunks, **remaining_chunks}))
        self._unassigned.extendleft(reversed(assigned_plans))

    def _steal_work(self) -> SequencePlan | None:
        """Take another worker's next sequence, or else the second half of the longest one in progress."""
        for worker_plans in self._assigned.values():
            if len(worker_plans) > 1:
                return worker_plans.pop()
        longest_plan = max(
            (worker_plans[0] for worker_plans in self._assigned.values() if worker_plans),
            key=lambda plan: plan.frames,
            default=None,
        )
        if longest_plan is None or longest_plan.frames < 2 * _CITY_BUILD_COST_FRAMES:
            return None
        second_half = _split_plan(longest_plan, reversed(list(longest_plan.chunks)), longest_plan.frames // 2)
        return replace(second_half, chunks=dict(reversed(list(second_half.chunks.items()))))


def _split_plan(plan: SequencePlan, order: Iterable[range], frame_count: int) -> SequencePlan:
    """Remove chunks from `plan`, in `order`, until they hold `frame_count` frames, and return them as a plan."""
    split_chunks, remaining_chunks = {}, dict(plan.chunks)
    for chunk in order:
        if frame_count <= 0:
            break
        split_chunks[chunk] = remaining_chunks.pop(chunk)
        frame_count -= split_chunks[chunk]
    plan.chunks = remaining_chunks
    return replace(plan, chunks=split_chunks)
