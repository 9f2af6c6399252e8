"""Generates a town's road layout: junctions, and the centre lines of the roads between them.

A square bounded by a ring road is divided by two main roads and then subdivided recursively. A segment that would
end near an existing junction joins it; any other forms a T-junction. Finally the plane is warped, which bends all
but the main roads. In Europe a second warp bends those too.
"""

import math
import zlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dataset_spec.errors import FogtownError
from dataset_spec.scenery import RegionName
from pycontrol.world.network.cross_sections import CrossSection
from pycontrol.world.network.model import TOWN_RADIUS_M, StreetClass

OUTSKIRTS_LENGTH_M = 600.0
SHORE_SETBACK_M = 20.0
_CORNER_RADIUS_M = 38.0
_CURVE_STEP_M = 6.0


@dataclass(frozen=True)
class _LayoutStyle:
    main: tuple[StreetClass, StreetClass]  # east-west, north-south
    ring: tuple[StreetClass, StreetClass, StreetClass, StreetClass]  # south, north, west, east
    street_probabilities: tuple[
        float, float
    ]  # that the first split, and that any later split, is a street and not a lane
    warp_m: float
    pedestrian_density: float
    on_shore: bool = False


@dataclass(frozen=True)
class _RegionGrid:
    keeps_left: bool
    block_m: tuple[float, float]  # minimum and maximum side
    min_junction_spacing_m: float  # along one road; closer junctions leave no space for a queue between them
    town_warp_scale: float  # multiplies `warp_m` in all styles but the residential one
    main_road_bend_m: float


_GRIDS: dict[RegionName, _RegionGrid] = {
    "japan": _RegionGrid(True, (54.0, 112.0), 38.0, 1.0, 0.0),
    "europe": _RegionGrid(False, (58.0, 122.0), 42.0, 1.2, 11.0),
    "usa": _RegionGrid(False, (64.0, 135.0), 48.0, 0.0, 0.0),
}
_STYLES = {
    "downtown": _LayoutStyle(("avenue", "avenue"), ("street", "street", "street", "street"), (1.0, 0.45), 7.0, 1.0),
    "residential": _LayoutStyle(("street", "street"), ("lane", "lane", "lane", "lane"), (0.0, 0.0), 11.0, 0.9),
    "waterfront": _LayoutStyle(
        ("street", "avenue"), ("avenue", "street", "street", "street"), (0.6, 0.2), 9.0, 0.7, True
    ),
}


@dataclass(frozen=True, eq=False)
class Road:
    ends: tuple[int, int]  # indices into `Layout.nodes`
    centre: np.ndarray  # (N, 2)
    street_class: StreetClass
    outskirts: bool = False  # it leaves the town, or lies outside it
    sections: tuple[CrossSection, CrossSection] | None = (
        None  # along the line and against it; None selects the class default
    )


@dataclass(frozen=True, eq=False)
class Layout:
    nodes: np.ndarray  # (N, 2)
    roads: tuple[Road, ...]
    turning_circles: frozenset[int]  # indices of nodes that each end a two-way road
    pedestrian_density: float
    shore_y: float | None = None
    signals: frozenset[int] | None = None  # indices of signalled nodes; None derives them from the road classes
    keeps_left: bool = True
    town_radius_m: float = TOWN_RADIUS_M


@dataclass(frozen=True)
class _Segment:
    """An axis-aligned road of the layout before warping."""

    axis: int
    offset: float  # its coordinate on the other axis
    span: tuple[float, float]
    street_class: StreetClass

    def get_point(self, coordinate: float) -> tuple[float, float]:
        return (coordinate, self.offset) if self.axis == 0 else (self.offset, coordinate)

    def intersects(self, other: _Segment) -> bool:
        return (
            other.axis != self.axis
            and self.span[0] <= other.offset <= self.span[1]
            and other.span[0] <= self.offset <= other.span[1]
        )


def generate_layout(style_name: str, seed: int, region: RegionName = "japan") -> Layout:
    if style_name not in _STYLES:
        raise FogtownError(f"There is no city named {style_name!r}. Choose one of {', '.join(_STYLES)}.")
    style, grid = _STYLES[style_name], _GRIDS[region]
    rng = np.random.default_rng([seed, zlib.crc32(style_name.encode())])
    half_x, half_y = (float(half) for half in rng.uniform(202, 222, 2))
    main_x, main_y = (float(offset) for offset in rng.uniform(-45, 45, 2))
    xs, ys = (-half_x, half_x), (-half_y, half_y)
    segments = [
        _Segment(0, main_y, xs, style.main[0]),
        _Segment(1, main_x, ys, style.main[1]),
        *(_Segment(0, y, xs, street_class) for y, street_class in zip(ys, style.ring[:2], strict=True)),
        *(_Segment(1, x, ys, street_class) for x, street_class in zip(xs, style.ring[2:], strict=True)),
    ]
    # Each road out of town continues a straight road: the one along the shore, or else the east-west main road.
    through_y = -half_y if style.on_shore else main_y
    exits = [((-half_x, through_y), (-1, 0)), ((half_x, through_y), (1, 0)), ((main_x, half_y), (0, 1))]
    if not style.on_shore:
        exits.append(((main_x, -half_y), (0, -1)))
    _subdivide_blocks(
        segments,
        [(x, y) for x in pairwise((-half_x, main_x, half_x)) for y in pairwise((-half_y, main_y, half_y))],
        style,
        grid,
        rng,
    )

    lines = _split_at_junctions(segments)
    class_by_point = {(*line[end],): street_class for line, street_class in reversed(lines) for end in (0, -1)}
    if style.on_shore:
        class_by_point |= dict.fromkeys((exits[0][0], exits[1][0]), style.ring[0])
    corners = [(x, y) for x in xs for y in ys if y != through_y]
    lines = _round_corners(lines, corners)
    warp = _PlaneWarp(
        rng,
        style.warp_m * (1.0 if style_name == "residential" else grid.town_warp_scale),
        (main_x, through_y),
        rotation_angle=0.0 if style.on_shore else rng.uniform(0, 2 * math.pi),
        # The road along the shore stays straight.
        bend_m=(grid.main_road_bend_m, 0.0 if style.on_shore else grid.main_road_bend_m),
        half_size=(half_x, half_y),
    )

    node_indices: dict[tuple[float, ...], int] = {}

    def create_road(line: np.ndarray, centre: np.ndarray, street_class: StreetClass, outskirts: bool) -> Road:
        first, last = (node_indices.setdefault((*line[end],), len(node_indices)) for end in (0, -1))
        return Road((first, last), centre, street_class, outskirts)

    roads = [create_road(line, warp(_densify_line(line)), street_class, False) for line, street_class in lines]
    for start, direction in exits:
        line = np.array([start, np.add(start, np.multiply(direction, OUTSKIRTS_LENGTH_M))])
        roads.append(create_road(line, warp(line), class_by_point[start], True))
    shore_y = -half_y - SHORE_SETBACK_M if style.on_shore else None
    circles = frozenset(create_road.ends[1] for create_road in roads if create_road.outskirts)
    nodes = warp(np.array(list(node_indices)))
    return Layout(nodes, tuple(roads), circles, style.pedestrian_density, shore_y, keeps_left=grid.keeps_left)


_Block = tuple[tuple[float, float], tuple[float, float]]


def _subdivide_blocks(
    segments: list[_Segment], blocks: list[_Block], style: _LayoutStyle, grid: _RegionGrid, rng: np.random.Generator
) -> None:
    """Add segments, breadth first, until no side of a block exceeds the maximum of `grid`."""
    min_block_m, max_block_m = grid.block_m
    queue = [(block, 0) for block in blocks]
    for block, depth in queue:
        sides = np.ptp(block, axis=1)
        if sides.max() <= max_block_m:
            continue
        split_axis = int(np.argmax(sides * (sides > max_block_m) * rng.uniform(0.8, 1.2, 2)))
        (low, high), span = block[split_axis], block[1 - split_axis]
        neighbour_offsets = [
            segment.offset
            for segment in segments
            if segment.axis != split_axis and (span[0] in segment.span or span[1] in segment.span)
        ]
        aligned_offsets = [
            split_offset
            for split_offset in neighbour_offsets
            if low + min_block_m <= split_offset <= high - min_block_m
        ]
        random_offsets = rng.uniform(low + min_block_m, high - min_block_m, 20).tolist()
        candidates = aligned_offsets + random_offsets if rng.random() < 0.6 else random_offsets + aligned_offsets
        valid_offsets = (
            split_offset
            for split_offset in candidates
            if all(
                split_offset == other or abs(split_offset - other) > grid.min_junction_spacing_m
                for other in neighbour_offsets
            )
        )
        if (split_offset := next(valid_offsets, None)) is None:
            if sides[1 - split_axis] > max_block_m and depth < 12:
                queue.append((block, depth + 1))
            continue
        is_street = rng.random() < style.street_probabilities[min(depth, 1)]
        segments.append(_Segment(1 - split_axis, split_offset, span, "street" if is_street else "lane"))
        for part in ((low, split_offset), (split_offset, high)):
            queue.append(((part, span) if split_axis == 0 else (span, part), depth + 1))


def _split_at_junctions(segments: list[_Segment]) -> list[tuple[np.ndarray, StreetClass]]:
    return [
        (np.array([segment.get_point(start), segment.get_point(end)]), segment.street_class)
        for segment in segments
        for start, end in pairwise(sorted({other.offset for other in segments if segment.intersects(other)}))
    ]


def _round_corners(
    lines: list[tuple[np.ndarray, StreetClass]], corners: list[tuple[float, float]]
) -> list[tuple[np.ndarray, StreetClass]]:
    """Join the two roads that meet at each corner of the ring into one curve."""
    result, legs = [], defaultdict(list)
    for line, street_class in lines:
        if (*line[0],) in corners:
            legs[(*line[0],)].append((line[1], street_class))
        elif (*line[1],) in corners:
            legs[(*line[1],)].append((line[0], street_class))
        else:
            result.append((line, street_class))
    angles = np.linspace(0, math.pi / 2, 19)[:, None]
    for corner, ((start, street_class), (end, _)) in legs.items():
        backward, forward = (np.sign(point - corner) * _CORNER_RADIUS_M for point in (start, end))
        arc = corner + backward * (1 - np.sin(angles)) + forward * (1 - np.cos(angles))
        result.append((np.vstack([start, arc, end]), street_class))
    return result


def _densify_line(line: np.ndarray) -> np.ndarray:
    pieces = [np.linspace(a, b, math.ceil(math.dist(a, b) / _CURVE_STEP_M), endpoint=False) for a, b in pairwise(line)]
    return np.vstack([*pieces, line[-1]])


class _PlaneWarp:
    """A smooth warp of the plane that keeps two perpendicular lines straight, then a rotation about the origin.

    `bend_m` is the amplitude, in x and y, of a second warp that bends those lines within `half_size` of the origin.
    """

    def __init__(
        self,
        rng: np.random.Generator,
        warp_m: float,
        fixed_point: tuple[float, float],
        rotation_angle: float,
        bend_m: tuple[float, float],
        half_size: tuple[float, float],
    ) -> None:
        self._bend_m, self._half_size = np.array(bend_m), np.array(half_size)
        self._warp_m, self._fixed_point = warp_m, np.array(fixed_point)
        self._wavenumbers = 2 * math.pi / rng.uniform(230, 380, 2)
        self._phases = rng.uniform(0, 2 * math.pi, 2)
        self._rotation = np.array(
            [
                [math.cos(rotation_angle), math.sin(rotation_angle)],
                [-math.sin(rotation_angle), math.cos(rotation_angle)],
            ]
        )

    def __call__(self, points: np.ndarray) -> np.ndarray:
        falloff = np.tanh((points - self._fixed_point) / 110)
        angles = points[:, ::-1] * self._wavenumbers + self._phases
        envelope = np.cos(np.pi / 2 * np.clip(points / self._half_size, -1, 1))[:, ::-1] ** 2
        offsets = self._warp_m * falloff * np.sin(angles) + self._bend_m * envelope * np.cos(angles)
        return (points + offsets) @ self._rotation
