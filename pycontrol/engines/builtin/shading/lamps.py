"""Spot lights after dark, binned in a grid around the camera so that each point meets only those that reach it."""

import math

from pycontrol.engines.builtin.tables import Frame, SpotLight
from pycontrol.jit import f32, i32, inline
from pycontrol.jit.vec import Vec, clamp, dot, replace_w, saturate

MAX_LAMPS_PER_CELL = 127
GRID_SIDE, GRID_LAYERS, CELL_M = 128, 5, 8.0
# A lamp has a size, so its irradiance stops growing this close to it.
MIN_DISTANCE_M = 0.5


@inline
def get_cell_index(x: int, y: int, z: int) -> int:
    return (x * GRID_SIDE + y) * GRID_LAYERS + z


@inline
def find_lamps(frame: Frame, point: Vec) -> tuple[int, int]:
    """The range of `frame.lamp_indices` for the cell of `point`. Beyond the grid that is the nearest cell."""
    position = (point - frame.lamp_grid_corner) * (1 / CELL_M)
    x, y = clamp(i32(position.x), 0, GRID_SIDE - 1), clamp(i32(position.y), 0, GRID_SIDE - 1)
    cell = get_cell_index(x, y, clamp(i32(position.z), 0, GRID_LAYERS - 1))
    return frame.lamp_cell_starts[cell], frame.lamp_cell_starts[cell + 1]


@inline
def evaluate_lamp(frame: Frame, entry: int, point: Vec) -> tuple[Vec, Vec]:
    """The direction to a lamp with its distance in the last lane, and its irradiance on a surface that faces it."""
    lamp: SpotLight = frame.lamps[frame.lamp_indices[entry]]
    offset = lamp.position - point
    squared_distance = dot(offset, offset) + f32(1e-12)
    distance = math.sqrt(squared_distance)
    direction = offset * (f32(1) / distance)
    in_cone = saturate((-dot(direction, lamp.axis) - lamp.outer_cosine) * lamp.falloff)
    in_range = max(f32(1) - (squared_distance / (lamp.range * lamp.range)) ** 2, f32(0))
    attenuation = in_cone * in_cone * in_range / max(squared_distance, f32(MIN_DISTANCE_M**2))
    return replace_w(direction, distance), lamp.intensity * attenuation
