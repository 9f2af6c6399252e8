"""Binning the spot lights of a frame into the grid that `shading.lamps` reads."""

import math
from typing import NamedTuple

import numpy as np

from pycontrol.engines.builtin.compiling import host_kernel
from pycontrol.engines.builtin.shading.lamps import (
    CELL_M,
    GRID_LAYERS,
    GRID_SIDE,
    MAX_LAMPS_PER_CELL,
    MIN_DISTANCE_M,
    get_cell_index,
)
from pycontrol.engines.builtin.tables import SpotLight
from pycontrol.jit import f32
from pycontrol.jit.structs import as_pointer
from pycontrol.jit.vec import dot, load_vec, vec

_FLOOR_M = -3.0
# A lamp's range ends where it gives this exposed irradiance, which changes asphalt by less than one code.
_MIN_IRRADIANCE, _MAX_RANGE_M = 0.02, 90.0


class LampGrid(NamedTuple):
    corner: np.ndarray
    lamps: np.ndarray  # rows of `SpotLight`
    cell_starts: np.ndarray
    indices: np.ndarray


def build_lamp_grid(lights: np.ndarray, eye: np.ndarray) -> LampGrid:
    """`lights` has `LIGHT_DTYPE`. A full cell omits its faintest."""
    lights = lights[np.argsort(-lights["intensity"].max(axis=1), kind="stable")[: 1 << 16]]
    ranges = np.sqrt(lights["intensity"].max(axis=1) / _MIN_IRRADIANCE).clip(MIN_DISTANCE_M, _MAX_RANGE_M)
    falloff = 1 / (lights["inner_cosine"] - lights["outer_cosine"])
    columns = lights["position"], ranges, lights["direction"], lights["outer_cosine"], lights["intensity"], falloff
    lamps = np.column_stack(columns).astype(np.float32)
    corner = np.array([*(np.floor(eye[:2] / CELL_M) - GRID_SIDE // 2) * CELL_M, _FLOOR_M, 0], np.float32)

    counts, starts = np.zeros((2, GRID_SIDE * GRID_SIDE * GRID_LAYERS + 1), np.int32)
    _bin_lamps(lamps, corner, starts, counts, np.empty(0, np.uint16))
    np.cumsum(counts[:-1], out=starts[1:])
    indices = np.empty(starts[-1], np.uint16)
    _bin_lamps(lamps, corner, starts, np.zeros_like(counts), indices)
    return LampGrid(corner, lamps, starts, indices)


@host_kernel
def _bin_lamps(
    lamps: np.ndarray, corner: np.ndarray, starts: np.ndarray, counts: np.ndarray, indices: np.ndarray
) -> None:
    """Count the lamps that reach each cell, and also list them unless `indices` is empty."""
    cell_radius = f32(CELL_M * 0.87)
    for index in range(len(lamps)):
        lamp = as_pointer(lamps, SpotLight)[index]
        position = lamp.position - load_vec(corner, 0)
        low, high = (position - lamp.range) / CELL_M, (position + lamp.range) / CELL_M + 1
        sine = math.sqrt(max(f32(1) - lamp.outer_cosine**2, f32(0)))
        for x in range(max(int(low.x), 0), min(int(high.x), GRID_SIDE)):
            for y in range(max(int(low.y), 0), min(int(high.y), GRID_SIDE)):
                for z in range(max(int(low.z), 0), min(int(high.z), GRID_LAYERS)):
                    offset, cell = (vec(x, y, z, 0) + 0.5) * CELL_M - position, get_cell_index(x, y, z)
                    squared_distance, along = dot(offset, offset), dot(offset, lamp.axis)
                    across = math.sqrt(max(squared_distance - along * along, f32(0)))
                    is_in_cone = across * lamp.outer_cosine - along * sine < cell_radius
                    is_in_range = squared_distance < (lamp.range + cell_radius) ** 2
                    if is_in_cone and is_in_range and counts[cell] < MAX_LAMPS_PER_CELL:
                        if len(indices):
                            indices[starts[cell] + counts[cell]] = index
                        counts[cell] += 1
