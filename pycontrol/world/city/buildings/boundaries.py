"""The boundaries of lots: combinations of a wall, a fence and a hedge."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad, compute_bays
from pycontrol.world.city.buildings.fences import Fence, FenceKind, add_fence, sample_fence
from pycontrol.world.city.buildings.frames import Lot, push_placement
from pycontrol.world.city.materials import walls
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.plants import add_hedge
from pycontrol.world.modelling.builder import Paint, Span

BoundaryUse = Literal["garden", "lawn", "public", "industrial", "building site"]
BOUNDARY_OFFSET_M = 0.25  # from the lot's edge to the boundary's centre plane

# For each use: the weights of its fences (None is no fence), and the probabilities of a wall and of a hedge.
_BOUNDARY_MIXES: dict[BoundaryUse, tuple[list[tuple[FenceKind | None, float]], float, float]] = {
    "garden": (
        [(None, 6), ("railing", 3), ("picket", 2), ("close-board", 2), ("ranch", 0.7), ("site mesh", 0.7)],
        0.6,
        0.5,
    ),
    "lawn": (
        [(None, 6), ("picket", 2.5), ("chain-link", 2), ("railing", 1), ("close-board", 1), ("ranch", 1)],
        0.1,
        0.25,
    ),
    "public": ([(None, 4), ("railing", 6), ("ranch", 0.7), ("chain-link", 0.7), ("site mesh", 0.7)], 0.45, 0.4),
    "industrial": (
        [("palisade", 3), ("chain-link", 3), ("site mesh", 2), ("railing", 1), ("close-board", 1)],
        0.2,
        0.15,
    ),
    "building site": ([("site mesh", 3), ("hoarding", 2), ("chain-link", 1)], 0.0, 0.0),
}
_HEDGE_HEIGHTS_M = (0.75, 1.5, 1.5, 2.1)  # discrete, because each height is a separate mesh


class Boundary(NamedTuple):
    wall: Paint | None
    wall_height: float
    fence: Fence | None
    hedge_height: float  # 0 for no hedge


def sample_boundary(site: Site, use: BoundaryUse) -> Boundary:
    rng, (fence_weights, wall_probability, hedge_probability) = site.rng, _BOUNDARY_MIXES[use]
    kind = rng.sample_weighted(fence_weights)
    fence, wall, wall_height = sample_fence(site, kind) if kind else None, None, 0.0
    if rng.sample_bernoulli(wall_probability):
        wall = _sample_masonry(site)._replace(label=Label.WALL)
        wall_height = (
            rng.uniform(0.3, 0.65)
            if fence
            else rng.uniform(*rng.choice(((0.6, 1.1), (0.6, 1.1), (1.4, 2.2), (1.9, 3.2))))
        )
        fence = fence and fence._replace(height=max(fence.height, wall_height + 0.75))
    is_opaque = wall_height > 1.2 or kind == "close-board"
    has_hedge = not is_opaque and rng.sample_bernoulli(hedge_probability * (0.5 + site.greenery))
    return Boundary(wall, wall_height, fence, rng.choice(_HEDGE_HEIGHTS_M) if has_hedge else 0.0)


def _sample_masonry(site: Site) -> Paint:
    if site.region != "japan" and site.rng.sample_bernoulli(0.6):
        return finishes.sample_brickwork(site)
    color = site.rng.jitter_color((0.36, 0.335, 0.29), 0.3)
    if site.region == "europe" and site.rng.sample_bernoulli(0.6):
        return Paint(walls.get_ashlar_material(True, site.textures), color)
    return Paint(walls.get_block_material(True, site.textures), color)


def add_boundary(site: Site, x: Span, boundary: Boundary, gaps: Sequence[Span] = ()) -> None:
    """Add `boundary` along y = `BOUNDARY_OFFSET_M`, except in `gaps`. A hedge is on the side of greater y."""
    start = x[0]
    with push_placement(site, 0, BOUNDARY_OFFSET_M):
        for gap_start, gap_end in [*sorted(gaps), (x[1], x[1])]:
            if gap_start - start > 0.5:
                _add_boundary_run(site, (start, gap_start), boundary)
            start = max(start, gap_end)


def enclose_lot(site: Site, lot: Lot, boundary: Boundary, gaps: Sequence[Span] = (), front_depth: float = 0.0) -> None:
    """Add `boundary` along the front and every side that faces a street.

    The left boundary with a neighbour is `front_depth` long, and has no hedge.
    """
    if lot.distant:
        return
    add_boundary(site, (0.05, lot.width - 0.05), boundary, gaps)
    for wall_index, x, y, length in (
        (1, lot.width, 0, lot.depth),
        (2, lot.width, lot.depth, lot.width),
        (3, 0, lot.depth, lot.depth),
    ):
        with push_placement(site, x, y, 0.003, wall_index * math.pi / 2):
            if lot.open_sides[wall_index]:
                add_boundary(site, (0.45, length - 0.45), boundary)
            elif wall_index == 3 and front_depth > 2:
                add_boundary(site, (length - front_depth, length - 0.45), boundary._replace(hedge_height=0.0))


def _add_boundary_run(site: Site, x: Span, boundary: Boundary) -> None:
    wall, height, fence, hedge_height = boundary
    if wall:
        site.mesh.add_box(x, (-0.11, 0.11), (0, height), wall, 15)
        add_wall_quad(site, x, (0, min(0.4, height)), -0.114, wall.scale_color(0.55), top_shade=1.8)
        site.mesh.add_box(x, (-0.14, 0.14), (height, height + 0.06), wall.scale_color(0.65))
        for start, _ in [*compute_bays(x[1] - x[0] - 0.32, 4.5, 1.0, 0.0), (x[1] - x[0] - 0.32, 0.0)]:
            pier_x = (x[0] + start - 0.01, x[0] + start + 0.33)
            site.mesh.add_box(pier_x, (-0.17, 0.17), (0, height + 0.25), wall.scale_color(0.88), FACES_WITHOUT_BOTTOM)
    if fence:
        add_fence(site, x, height, fence)
    if hedge_height and x[1] - x[0] > 2:
        add_hedge(site, create_transform(x[0] + 0.3, 0.6), x[1] - x[0] - 0.6, hedge_height)
