"""The left half of a rounded volume: a car's lower body or its cabin, a truck's cab, a bus."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pycontrol.world.actors.geometry import compute_grid_normals, stack_xyz
from pycontrol.world.modelling.builder import triangulate_grid

Profile = Callable[[np.ndarray], np.ndarray]

_FACE = np.linspace(0, 1, 5)
_ARC = np.linspace(0, np.pi / 2, 6)[1:]
_CAP = np.array([0.93, 0.78, 0.64, 0.54, 0.001])

# Grid columns at which the ends and the side meet the corners.
FRONT_EDGE, SIDE_START = len(_FACE) - 1, len(_FACE) + len(_ARC) - 1
SIDE_END, REAR_EDGE = -SIDE_START - 1, -FRONT_EDGE - 1


class EndProfile(NamedTuple):
    """The top view of a vehicle's end: a face curved by `bow`, then a corner of `corner_x` by `corner_y`."""

    bow: float
    corner_x: float
    corner_y: float

    def compute_outline(self, half_widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the setback from the tip and y, from the centre line around to the side."""
        y = np.hstack([(half_widths - self.corner_y) * _FACE, half_widths - self.corner_y * (1 - np.sin(_ARC))])
        corner = np.concatenate([0 * _FACE, self.corner_x * (1 - np.cos(_ARC))])
        return self.bow * (y / half_widths) ** 2 + corner, y


def build_shell_grid(
    rows: np.ndarray,
    ends: tuple[EndProfile, EndProfile],
    bottom: Profile,
    top: Profile,
    crown: float,
    side_columns: int,
) -> np.ndarray:
    """Build a (rows, columns, 3) vertex grid that runs from the front around to the back and is closed on top.

    Each row holds its height fraction between `bottom(x)` and `top(x)`, its front x, its rear x and its half width.
    """
    height_fraction, front, rear, half_width = rows.T[..., None]
    (front_setback, front_y), (rear_setback, rear_y) = (end.compute_outline(half_width) for end in ends)
    along = np.linspace(0, 1, side_columns + 2)[1:-1]
    start, stop = front - front_setback[:, -1:], rear + rear_setback[:, -1:]
    x = np.hstack([front - front_setback, start + (stop - start) * along, (rear + rear_setback)[:, ::-1]])
    y = np.hstack([front_y, half_width + 0 * along, rear_y[:, ::-1]])
    walls = stack_xyz(x, y, bottom(x) + height_fraction * (top(x) - bottom(x)))

    ridge_x, cap_scale = x[-1].clip(stop[-1], start[-1]), _CAP[:, None]
    cap_x = ridge_x + (x[-1] - ridge_x) * cap_scale
    return np.concatenate([walls, stack_xyz(cap_x, y[-1] * cap_scale, top(cap_x) + crown * (1 - cap_scale**3))])


def triangulate_half_shell(points: np.ndarray, rows: Sequence[int] = (), columns: Sequence[int] = ()) -> np.ndarray:
    """Convert a shell grid to a panel whose normals are continuous across the mirror plane.

    If `rows` and `columns` are given, only those of the grid are used, with the normals of the full grid.
    """
    normals = compute_grid_normals(points)
    normals[:, [0, -1], 1] = normals[-1, :, 1] = 0
    vertices = np.concatenate([points, normals], axis=-1)
    if rows:
        vertices = vertices[np.ix_(rows, columns)]
    return vertices.reshape(-1, 6)[triangulate_grid(*vertices.shape[:2]).reshape(-1, 3)]


def build_box_panel(rows: list[tuple[float, ...]], ends: tuple[EndProfile, EndProfile], crown: float) -> np.ndarray:
    """A panel from rows of height, front x, rear x and half width."""
    top = rows[-1][0]
    normalized_rows = np.array(rows) / (top, 1, 1, 1)
    return triangulate_half_shell(
        build_shell_grid(normalized_rows, ends, np.zeros_like, lambda x: np.full_like(x, top), crown, side_columns=3)
    )
