"""The built-in engine: a pool of render contexts over one or more devices."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import cycle
from queue import Empty, SimpleQueue

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.engines.builtin.backends import Backend
from pycontrol.engines.builtin.compiling import host_kernel
from pycontrol.engines.builtin.packing import PackedScene
from pycontrol.engines.builtin.render_context import RenderContext
from pycontrol.engines.builtin.schedule import Schedule
from pycontrol.engines.builtin.tables import DepthEdge
from pycontrol.jit.structs import as_pointer
from pycontrol.scene.capture import Capture, EdgeLayer
from pycontrol.scene.model import FrameState, Scene

QUALITIES = ("draft", "standard", "reference")
# Enough frames in flight to keep a GPU busy while others are prepared or copied back. Each costs device memory.
_CONTEXTS_PER_GPU = 6


class BuiltinEngine:
    def __init__(self, scene: Scene, quality: str, backends: Sequence[Backend]) -> None:
        """Concurrent captures take `backends` in turn. The scene is copied to each one's device on first use."""
        if quality not in QUALITIES:
            raise FogtownError(f"quality: {quality!r} is not one of {', '.join(QUALITIES)}.")
        self._scene, self._quality, self._backends = scene, quality, backends
        self._packed_scenes = {backends[0]: PackedScene(backends[0], scene)}
        self._next_backend, self._packing_lock = cycle(backends), threading.Lock()
        self._idle_contexts: SimpleQueue[RenderContext] = SimpleQueue()
        self._context_limit: AbstractContextManager = nullcontext()
        if backends[0].device.is_gpu:
            self._context_limit = threading.Semaphore(_CONTEXTS_PER_GPU * len(backends))

    def capture_frame(self, state: FrameState) -> Capture:
        shape = state.camera.height, state.camera.width
        with self._acquire_context() as context:
            context.update_geometry(state)
            context.update_lamps(state)
            schedule = Schedule(context)
            schedule.trace_primary_rays()
            schedule.compute_radiance(self._quality)
            edges = context.read("edges", (int(context.read("edge_count", (), np.int32)),), DepthEdge.dtype)
            radiance, depth = (
                context.read("radiance", (*shape, 3), np.float32),
                context.read("depth", shape, np.float32),
            )
            instances, triangles = (context.read(field, shape, np.int32) for field in ("instance_ids", "triangle_ids"))
        gpu = context.scene.backend.device if context.is_gpu else None
        return Capture(radiance, depth, instances, triangles, _build_edge_layer(edges, depth.size), gpu)

    def capture_depth(self, state: FrameState) -> np.ndarray:
        with self._acquire_context() as context:
            context.update_geometry(state)
            Schedule(context).trace_primary_rays()
            return context.read("depth", (state.camera.height, state.camera.width), np.float32)

    def close(self) -> None:
        for backend in self._backends:
            backend.device.close()
        self._idle_contexts = SimpleQueue()
        self._packed_scenes.clear()

    @contextmanager
    def _acquire_context(self) -> Iterator[RenderContext]:
        with self._context_limit:
            try:
                context = self._idle_contexts.get_nowait()
            except Empty:
                context = RenderContext(self._get_next_scene())
            yield context
            self._idle_contexts.put(context)

    def _get_next_scene(self) -> PackedScene:
        with self._packing_lock:
            backend = next(self._next_backend)
            if backend not in self._packed_scenes:
                self._packed_scenes[backend] = PackedScene(backend, self._scene)
            return self._packed_scenes[backend]


def _build_edge_layer(edges: np.ndarray, pixel_count: int) -> EdgeLayer:
    pixels, scalars = np.empty(len(edges), np.int32), np.empty((3, len(edges)), np.float32)
    radiance = np.empty((len(edges), 3), np.float32)
    _sort_edges(edges.ctypes.data, np.zeros(pixel_count, np.int32), pixels, scalars, radiance)
    return EdgeLayer(pixels, scalars[0], scalars[1], scalars[2], radiance)


@host_kernel
def _sort_edges(address: int, ranks: np.ndarray, pixels: np.ndarray, scalars: np.ndarray, radiance: np.ndarray) -> None:
    """A counting sort by pixel, since threads append edges in any order. `ranks` starts as zeros."""
    edges, total = as_pointer(address, DepthEdge), 0
    for index in range(len(pixels)):
        ranks[edges[index].pixel] = 1
    for pixel in range(len(ranks)):
        ranks[pixel], total = total, total + ranks[pixel]
    for index in range(len(pixels)):
        edge = edges[index]
        rank, color = ranks[edge.pixel], edge.near_radiance
        pixels[rank] = edge.pixel
        scalars[0, rank], scalars[1, rank], scalars[2, rank] = edge.near_coverage, edge.near_depth, edge.far_depth
        radiance[rank, 0], radiance[rank, 1], radiance[rank, 2] = color.x, color.y, color.z
