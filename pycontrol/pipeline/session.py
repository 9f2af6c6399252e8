"""The world, engine and renderer of one sequence, which any number of threads may share."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.engines import EngineFactory
from pycontrol.export.street_map import render_street_map
from pycontrol.pipeline.memory import ResourceBudget, trim_heap
from pycontrol.pipeline.plan import SequencePlan
from pycontrol.pipeline.validation import select_sample_sequences
from pycontrol.rendering.renderer import Renderer
from pycontrol.util.progress import Progress
from pycontrol.world.unity_scene import UnityWorld
from pycontrol.world.world import World, build_world

# The builders cache shared models and materials, which concurrent builds could duplicate.
_BUILD_LOCK = threading.Lock()


class SequenceSession:
    def __init__(
        self,
        engine_factory: EngineFactory,
        world: World | UnityWorld,
        recipe: Recipe,
        sequence: SequenceSpec,
        threads: int,
    ) -> None:
        self._engine = engine_factory.open_engine(world.scene, recipe.quality, threads)
        self.renderer = Renderer(self._engine, world, recipe, sequence)
        self.street_map = None if isinstance(world, UnityWorld) else render_street_map(world.city)

    def close(self) -> None:
        self._engine.close()


class SessionManager:
    """Holds the current session, and at most one more that a background thread is building."""

    def __init__(
        self, engine_factory: EngineFactory, recipe: Recipe, budget: ResourceBudget, progress: Progress
    ) -> None:
        self._engine_factory, self._recipe, self._budget, self._progress = engine_factory, recipe, budget, progress
        self._prebuilt_worlds: dict[str, World | UnityWorld] = {}
        self._open_sessions: dict[str, SequenceSession] = {}
        self._prefetched_sessions: dict[str, Future[SequenceSession]] = {}
        self._builder = ThreadPoolExecutor(1, "stage")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        # Ctrl-C does not wait for the frames in flight, so their engine must stay open.
        if exception_type is not KeyboardInterrupt:
            self.close()

    def validate_sequences(self, sequences: list[SequenceSpec], keep_first: bool) -> None:
        """Build a world for each distinct input of `sequences`. `keep_first` also builds the first one, for reuse."""
        for sequence in select_sample_sequences(self._recipe, sequences):
            if not (keep_first and sequence is sequences[0]):
                self._build_world(self._report_build(sequence))
        self._prebuilt_worlds = {
            spec.name: self._build_world(self._report_build(spec)) for spec in sequences[:keep_first]
        }
        if not self._engine_factory.supports_any_scene:
            # Only the player can tell whether it can capture all that is in a user's own city.
            for sequence in {spec.city: spec for spec in sequences if not isinstance(spec.city, str)}.values():
                world = self._prebuilt_worlds.get(sequence.name) or self._build_world(self._report_build(sequence))
                self._engine_factory.open_engine(world.scene, self._recipe.quality, 1).close()

    def open_session(self, plan: SequencePlan, next_plan: SequencePlan | None) -> SequenceSession:
        """This closes the session of any other sequence, which must no longer be in use."""
        name = plan.sequence.name
        if name not in self._open_sessions:
            self._close_sessions(keep_name=name)
            self._report_build(plan.sequence)
            self._open_sessions[name] = (
                self._prefetched_sessions.pop(name).result()
                if self._prefetched_sessions
                else self._create_session(plan)
            )
        if (
            next_plan
            and not self._prefetched_sessions
            and self._budget.prefetch_enabled
            and self._engine_factory.supports_concurrent_scenes
        ):
            self._prefetched_sessions[next_plan.sequence.name] = self._builder.submit(self._create_session, next_plan)
        return self._open_sessions[name]

    def close(self) -> None:
        self._close_sessions()
        self._builder.shutdown()

    def _close_sessions(self, keep_name: str = "") -> None:
        while self._open_sessions:
            self._open_sessions.popitem()[1].close()
        if self._prefetched_sessions and keep_name not in self._prefetched_sessions:
            # Another run has taken that sequence, so its build error, if any, is ignored here.
            if (unused_future := self._prefetched_sessions.popitem()[1]).exception() is None:
                unused_future.result().close()
            del unused_future
        trim_heap()

    def _create_session(self, plan: SequencePlan) -> SequenceSession:
        world = self._prebuilt_worlds.pop(plan.sequence.name, None) or self._build_world(plan.sequence)
        threads = max(1, self._budget.workers // max(1, plan.render_count))
        session = SequenceSession(self._engine_factory, world, self._recipe, plan.sequence, threads)
        trim_heap()
        return session

    def _build_world(self, sequence: SequenceSpec) -> World | UnityWorld:
        if sequence.unity_scene:
            return UnityWorld(self._recipe, sequence)
        with _BUILD_LOCK:
            world = build_world(self._recipe, sequence)
        trim_heap()
        return world

    def _report_build(self, sequence: SequenceSpec) -> SequenceSpec:
        if not sequence.unity_scene:
            self._progress.set_status(f"{sequence.name}: building the city and its traffic")
        return sequence
