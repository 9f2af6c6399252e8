"""Share captures between neighbouring frames: flow needs their depth for its occlusion masks."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

from pycontrol.labels import AdjacentFrame
from pycontrol.scene.capture import Capture, Engine
from pycontrol.scene.model import FrameState


class _Entry(NamedTuple):
    shaded: bool
    result: Future[tuple[AdjacentFrame, Capture | None]]


class CaptureCache:
    """An LRU cache of recent frames, so that threads that render a sequence in order capture each frame once."""

    def __init__(self, engine: Engine, get_state: Callable[[float], FrameState], prefetch_limit: int) -> None:
        """A next frame whose index is below `prefetch_limit` will be requested, so it is captured with shading."""
        self._engine, self._get_state, self._prefetch_limit = engine, get_state, prefetch_limit
        self._entries: dict[float, _Entry] = {}
        self._lock = threading.Lock()
        self._caller_count = self._max_caller_count = 0

    def capture_with_neighbours(self, index: float) -> tuple[FrameState, Capture, tuple[AdjacentFrame, AdjacentFrame]]:
        """A frame's state and capture, and the frames before and after it."""
        requests = [(index, True), (index + 1, index + 1 < self._prefetch_limit), (index - 1, False)]
        with self._track_caller():
            # Run every capture that no other thread has started before waiting for any result.
            results = [self._get_or_start_capture(*frame) for frame in requests]
        (current, capture), (next_frame, _), (previous_frame, _) = (result.result() for result in results)
        assert capture is not None
        return current.state, capture, (previous_frame, next_frame)

    @contextmanager
    def _track_caller(self) -> Iterator[None]:
        with self._lock:
            self._caller_count += 1
            self._max_caller_count = max(self._max_caller_count, self._caller_count)
        try:
            yield
        finally:
            with self._lock:
                self._caller_count -= 1

    def _get_or_start_capture(self, index: float, shaded: bool) -> Future[tuple[AdjacentFrame, Capture | None]]:
        with self._lock:
            entry = self._entries.pop(index, None)
            if entry is not None and entry.shaded >= shaded:
                self._entries[index] = entry
                return entry.result
            entry = self._entries[index] = _Entry(shaded, Future())
            while len(self._entries) > 3 * self._max_caller_count + 1:
                del self._entries[next(iter(self._entries))]
        try:
            state = self._get_state(index)
            capture = self._engine.capture_frame(state) if shaded else None
            entry.result.set_result(
                (AdjacentFrame(state, capture.depth if capture else self._engine.capture_depth(state)), capture)
            )
        except BaseException as error:
            with self._lock:
                self._entries.pop(index, None)
            entry.result.set_exception(error)
            raise
        return entry.result
