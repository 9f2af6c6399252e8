"""The order of the passes for each quality, and the buffers that they need."""

import numpy as np

from pycontrol.engines.builtin.passes import probes, reference, secondary
from pycontrol.engines.builtin.passes.ambient import SHADE_AMBIENT_RAYS, TRACE_AMBIENT_RAYS
from pycontrol.engines.builtin.passes.ambient_filter import filter_ambient, share_openness
from pycontrol.engines.builtin.passes.antialiasing import TRACE_SAMPLES, enqueue_samples, resolve_samples
from pycontrol.engines.builtin.passes.edge_detection import MANY_SAMPLES, mark_edges, mark_wires
from pycontrol.engines.builtin.passes.primary import TRACE_PRIMARY_RAYS
from pycontrol.engines.builtin.passes.shade import shade_pixels
from pycontrol.engines.builtin.passes.shadows import MARK_HARD_SHADOWS, TRACE_SHADOWS, filter_shadows
from pycontrol.engines.builtin.passes.steps import RayPass
from pycontrol.engines.builtin.passes.tiling import get_tiled_grid
from pycontrol.engines.builtin.render_context import RenderContext
from pycontrol.engines.builtin.tables import AmbientSample, DepthEdge, Pixel, QueuedRay
from pycontrol.jit.grid import GridKernel

_VEC = np.dtype((np.float32, (4,)))
_AMBIENT_SHIFT = {"draft": 2, "standard": 1}
# Pixels whose samples are kept at once.
_CPU_PATH_BATCH, _GPU_PATH_BATCH = 1024, 32768


class Schedule:
    """Runs the passes of one frame, whose geometry and camera `context` already has."""

    def __init__(self, context: RenderContext) -> None:
        self._context, self._frame, self._run = context, context.frame, context.run_pass
        self._width, self._height = int(self._frame["width"]), int(self._frame["height"])
        self._pixel_count = self._width * self._height
        self._rows, self._tiles = (range(self._height), self._width), get_tiled_grid(self._width, self._height)
        self._frame["band_count"], self._frame["band_size"] = len(self._tiles[0]), self._tiles[1]

    def trace_primary_rays(self) -> None:
        self._context.reserve("pixels", self._pixel_count, Pixel.dtype)
        for field in "depth", "instance_ids", "triangle_ids":
            self._context.reserve(field, self._pixel_count, np.int32)
        self._run(TRACE_PRIMARY_RAYS, *self._tiles)

    def compute_radiance(self, quality: str) -> None:
        """Follows `trace_primary_rays`."""
        self._context.reserve("radiance", 3 * self._pixel_count, np.float32)
        self._context.reserve("edges", self._pixel_count, DepthEdge.dtype)
        self._context.reserve("edge_count", 1, np.int32, zeroed=True)
        if quality == "reference":
            self._trace_paths()
            return
        self._compute_visibility()
        self._compute_ambient(_AMBIENT_SHIFT[quality])
        self._shade_pixels()
        if quality == "standard":
            self._trace_edge_samples()
        self._run(resolve_samples, *self._rows)

    def _compute_visibility(self) -> None:
        has_lights = self._frame["sun_irradiance"].any() or self._frame["has_lamps"]
        self._context.reserve("visibility", self._pixel_count, np.float32, zeroed=not has_lights)
        if has_lights:
            self._context.reserve("half_filtered_visibility", self._pixel_count, np.float32)
            shift = int(self._frame["shadow_pattern"]["shift"])
            self._run(TRACE_SHADOWS, *get_tiled_grid(self._width, self._height, shift))
            if not self._frame["has_lamps"]:
                self._run(MARK_HARD_SHADOWS, *self._tiles)
            self._run_separable_filter(filter_shadows, *self._rows)

    def _compute_ambient(self, shift: int) -> None:
        width, height = -(-self._width >> shift), -(-self._height >> shift)
        self._frame["ambient_shift"], self._frame["ambient_width"], self._frame["ambient_height"] = shift, width, height
        for field in "ambient", "half_filtered_ambient":
            self._context.reserve(field, width * height, AmbientSample.dtype)
        groups, group_size = get_tiled_grid(width, height, int(self._frame["ambient_pattern"]["shift"]))
        # Secondary rays and then antialiasing samples reuse this buffer.
        ray_count = max(len(groups) * group_size, secondary.RAY_KIND_COUNT * len(self._tiles[0]) * self._tiles[1])
        self._frame["samples"] = self._context.reserve("queued_rays", ray_count, QueuedRay.dtype)
        self._trace_and_measure_probes(TRACE_AMBIENT_RAYS, groups, group_size)
        self._run(SHADE_AMBIENT_RAYS, groups, group_size)
        self._run_separable_filter(filter_ambient, range(height), width)
        self._context.reserve("openness", width * height, _VEC)
        self._run(share_openness, range(height), width)

    def _shade_pixels(self) -> None:
        band_count, band_size = len(self._tiles[0]), self._tiles[1]
        queues = range(secondary.RAY_KIND_COUNT * band_count)
        self._context.reserve("colors", secondary.COLOR_LAYER_COUNT * self._pixel_count, _VEC)
        counts = self._context.reserve("ray_counts", len(queues), np.int32, zeroed=True)
        self._run(shade_pixels, *self._tiles)
        self._trace_and_measure_probes(secondary.TRACE_SECONDARY_RAYS, queues, band_size, counts)
        for kinds in queues[:band_count], queues[band_count:]:
            self._run(secondary.SHADE_SECONDARY_RAYS, kinds, band_size, counts)
        self._run(secondary.filter_secondary, *self._rows)

    def _trace_edge_samples(self) -> None:
        bands, band_size = self._tiles
        self._run(mark_wires, range(1), self._context.scene.wire_count)
        self._run(mark_edges, *self._rows)
        counts = self._context.reserve("sample_counts", len(bands), np.int32, zeroed=True)
        self._run(enqueue_samples, bands, band_size)
        self._run(TRACE_SAMPLES, bands, band_size * MANY_SAMPLES, counts)

    def _trace_paths(self) -> None:
        batch_size = min(_GPU_PATH_BATCH if self._context.is_gpu else _CPU_PATH_BATCH, self._pixel_count)
        self._context.reserve("samples", batch_size * reference.SAMPLE_COUNT, _VEC)
        groups = range(-(-batch_size // reference.PIXELS_PER_GROUP))
        for first in range(0, self._pixel_count, batch_size):
            self._frame["first_pixel"], self._frame["end_pixel"] = first, min(first + batch_size, self._pixel_count)
            self._run(reference.TRACE_PATHS, groups, reference.PIXELS_PER_GROUP * reference.ITEMS_PER_PIXEL)
            self._run(reference.resolve_paths, groups, reference.PIXELS_PER_GROUP)

    def _run_separable_filter(self, kernel: GridKernel, rows: range, width: int) -> None:
        for is_vertical in 0, 1:
            self._frame["is_vertical"] = is_vertical
            self._run(kernel, rows, width)

    def _trace_and_measure_probes(self, ray_pass: RayPass, groups: range, group_size: int, counts: int = 0) -> None:
        """Run a pass that requests probes, and measure those."""
        if self._context.scene.static_frame is None:
            self._run(ray_pass, groups, group_size, counts)
            return
        static_frame, capacity = self._context.scene.static_frame.copy(), probes.REQUEST_GROUP_SIZE
        queues = range(probes.REQUEST_GROUP_COUNT)
        static_frame["probe_queue"] = self._context.reserve("probe_queue", len(queues) * capacity, np.int32)
        self._context.reserve("probe_requests", len(queues) * capacity, np.int32, zeroed=True)
        probe_counts = self._context.reserve("probe_counts", len(queues), np.int32, zeroed=True)
        self._run(ray_pass, groups, group_size, counts)
        self._run(probes.MEASURE_PROBES, queues, capacity, probe_counts, static_frame)
