"""A lot, and the coordinate frames of the walls built on it."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.site import Site


@dataclass(frozen=True)
class Lot:
    """A rectangle whose frame has its origin at the left end of the frontage, and y running in from the street."""

    width: float
    depth: float
    open_sides: tuple[bool, bool, bool, bool]  # front, right, back, left: which face a street
    street_class: str
    distant: bool  # far from every default camera, so built with less detail
    occluded_height_m: tuple[float, float, float, float] = (
        0,
        0,
        0,
        0,
    )  # per side, the height that a neighbour occludes


def iterate_wall_frames(site: Site, width: float, depth: float) -> Iterator[tuple[int, float]]:
    """Enter the frame of the front, right, back and left wall in turn, yielding its index and length."""
    for wall_index, (x, y) in enumerate(((0, 0), (width, 0), (width, depth), (0, depth))):
        with site.mesh.push_transform(create_transform(x, y, 0, wall_index * math.pi / 2)):
            yield wall_index, depth if wall_index % 2 else width


def push_placement(
    site: Site, x: float = 0.0, y: float = 0.0, z: float = 0.0, heading: float = 0.0
) -> AbstractContextManager[None]:
    return site.mesh.push_transform(create_transform(x, y, z, heading))
