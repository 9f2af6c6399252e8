"""The interior visible through the windows: seats and controls."""

import numpy as np

from pycontrol.world.actors.geometry import stack_xyz
from pycontrol.world.actors.people.riding import STEERING_WHEEL_FROM_HEAD, Point
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder


def add_seats(half_builder: BodyworkBuilder, head: Point, row_count: int, pitch: float = 0.8) -> None:
    """`head` is the position of the head in the left front seat."""
    x, y, z = head
    for row in range(row_count):
        backrest_x = x - 0.2 - row * pitch
        half_builder.add_superellipsoid(
            (backrest_x, y, z - 0.03 - 0.04 * row), (0.1, 0.24, 0.18), materials.UPHOLSTERY, 0.6, 3
        )
        half_builder.add_superellipsoid(
            (backrest_x + 0.02, y, z - 0.38), (0.14, 0.48, 0.5), materials.UPHOLSTERY, 0.5, 3
        )


def add_controls(builder: BodyworkBuilder, left_head: Point, style: ActorStyle) -> tuple[Point, Point]:
    """Add the steering wheel, the instrument hood and the mirror.

    `left_head` is the head position in the left front seat. Return those of the driver and the front passenger.
    """
    x, y, z = left_head[0], -left_head[1] if style.is_right_hand_drive else left_head[1], left_head[2]
    hub, angles = np.add((x, y, z), STEERING_WHEEL_FROM_HEAD), np.linspace(0, 2 * np.pi, 13)
    builder.add_tube(
        hub + stack_xyz(0.06 * np.cos(angles), 0.17 * np.sin(angles), 0.16 * np.cos(angles)), 0.016, materials.TRIM, 4
    )
    builder.add_superellipsoid(hub + np.array([0.2, 0, 0.02]), (0.26, 0.36, 0.16), materials.TRIM, 0.7, 3)
    builder.add_superellipsoid((x + 0.44, 0, z + 0.06), (0.03, 0.23, 0.065), materials.TRIM, 0.4, 3)
    return (x, y, z), (x, -y, z)
