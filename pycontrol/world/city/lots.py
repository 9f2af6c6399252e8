"""Subdivision of street frontages into lots, and generation of their buildings."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.buildings.open_lots import INFILL_SIZE_M, add_infill
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import StreetPlan, StreetSide
from pycontrol.world.city.zoning import STREET_CLASSES, LandUse, Zoning, sample_zoning
from pycontrol.world.modelling.builder import Span
from pycontrol.world.network.model import KERB_HEIGHT_M

_REPEAT_PROBABILITY = 0.35  # that a lot has its neighbour's use, which gives runs of similar lots
_DETAILED_OUTSKIRTS_M, _MAX_FRONTAGE_DISTANCE_M = 50.0, 190.0  # beyond the second, only low-detail blocks
_CORNER_EXTENT_M, _STEP_M = 14.0, 0.25
_CELL_M = 24.0
_CORNER_SETBACK_M = 1.4  # a lot's maximum setback, to clear a corner's curve


class _Plot(NamedTuple):
    use: LandUse
    along: Span
    frame: np.ndarray
    lot: Lot


class LandAllocator:
    """Tracks which ground is reserved."""

    def __init__(self, plan: StreetPlan) -> None:
        self.plan = plan
        self._reserved: list[shapely.Polygon] = []
        self._reserved_by_cell: dict[tuple[int, int], list[shapely.Polygon]] = defaultdict(list)

    def try_reserve_rectangle(self, frame: np.ndarray, width: float, depth: float) -> bool:
        """Reserve a `width` by `depth` rectangle in `frame` if all of it is free. Returns whether it was reserved."""
        (ax, bx, _, x), (ay, by, _, y) = frame[:2].tolist()
        corners = [
            (x + ax * u + bx * v, y + ay * u + by * v)
            for u, v in ((0.05, 0), (width - 0.05, 0), (width - 0.05, depth), (0.05, depth))
        ]
        xs, ys = zip(*corners, strict=True)
        shore = self.plan.network.shore_y
        if shore is not None and min(ys) < shore + 12:
            return False
        nearby_polygons = [
            polygon
            for cell in _iterate_grid_cells(min(xs), min(ys), max(xs), max(ys))
            for polygon in self._reserved_by_cell.get(cell, ())
        ]
        # Most attempts fail, and a point test is much cheaper than a polygon test.
        if shapely.contains_xy(nearby_polygons, sum(xs) / 4, sum(ys) / 4).any():
            return False
        outline = shapely.polygons(corners)
        if shapely.intersects([self.plan.public_area, *nearby_polygons], outline).any():
            return False
        self.reserve_polygon(outline)
        return True

    def reserve_polygon(self, outline: shapely.Polygon) -> None:
        self._reserved.append(outline)
        for cell in _iterate_grid_cells(*outline.bounds):
            self._reserved_by_cell[cell].append(outline)

    def find_free_frontages(self, side: StreetSide) -> list[Span]:
        """The unreserved intervals along `side`, including its corners."""
        along = np.arange(-_CORNER_EXTENT_M, side.length + _CORNER_EXTENT_M, _STEP_M)
        points = side.get_point(along[:, None], side.width + np.array([_CORNER_SETBACK_M + 0.2, 4.5])).reshape(-1, 2)
        is_occupied = shapely.contains_xy(self.plan.public_area, points[:, 0], points[:, 1])
        is_occupied[shapely.STRtree(self._reserved).query(shapely.points(points), "within")[0]] = True
        is_free = np.pad(~is_occupied.reshape(-1, 2).any(axis=1), 1)
        runs = np.flatnonzero(is_free[1:] != is_free[:-1]).reshape(-1, 2)
        return [(float(along[first]), float(along[last - 1])) for first, last in runs]


def _iterate_grid_cells(west: float, south: float, east: float, north: float) -> Iterator[tuple[int, int]]:
    columns, rows = (
        range(int(low // _CELL_M), int(high // _CELL_M) + 1) for low, high in ((west, east), (south, north))
    )
    return product(columns, rows)


def build_frontages(site: Site, land: LandAllocator) -> None:
    zoning = sample_zoning(site)
    # Main roads are processed first, so that corner lots face them.
    for side in sorted(
        land.plan.sides, key=lambda side: (side.street.outskirts, STREET_CLASSES.index(side.street.street_class))
    ):
        for frontage in land.find_free_frontages(side):
            _build_plot_row(site, list(_subdivide_frontage(site, land, zoning, side, frontage)))
    for side in land.plan.sides:
        for along in () if side.street.outskirts else np.arange(-8, side.length + 8, 1.7).tolist():
            frame = side.get_frame(along, side.width + 0.3, KERB_HEIGHT_M)
            if land.try_reserve_rectangle(frame, INFILL_SIZE_M, INFILL_SIZE_M):
                with site.mesh.push_transform(frame, Label.STATIC):
                    add_infill(site)


def _subdivide_frontage(
    site: Site, land: LandAllocator, zoning: Zoning, side: StreetSide, frontage: Span
) -> Iterator[_Plot]:
    (along, end), uses = frontage, zoning.weights[side.street.street_class]
    if side.street.outskirts:
        is_outbound = side.get_distance_from_town(0) == 0
        along, end = (
            (along, min(end, _MAX_FRONTAGE_DISTANCE_M))
            if is_outbound
            else (max(along, side.length - _MAX_FRONTAGE_DISTANCE_M), end)
        )
    plot = None
    while end - along > 3:
        options = [site.rng.sample_weighted(uses), site.rng.sample_weighted(uses), zoning.gap_filler]
        if (
            plot
            and plot.use.is_repeatable
            and plot.use != zoning.gap_filler
            and site.rng.sample_bernoulli(_REPEAT_PROBABILITY)
        ):
            options[0] = plot.use
        plot = next(
            filter(
                None, (_fit_plot(site, land, side, (along, end), use, zoning.gap_filler.width[0]) for use in options)
            ),
            None,
        )
        along = plot.along[1] + 0.1 if plot else along + 0.5
        if plot:
            yield plot


def _fit_plot(
    site: Site, land: LandAllocator, side: StreetSide, free_span: Span, use: LandUse, min_remainder: float
) -> _Plot | None:
    """Reserve a plot for `use` at the start of `free_span`, leaving no remainder narrower than `min_remainder`."""
    (along, free_length), width = (free_span[0], free_span[1] - free_span[0]), site.rng.uniform(*use.width)
    if free_length < 0.9 * use.width[0]:
        return None
    if free_length - width < min_remainder:
        width = free_length if free_length < 1.25 * use.width[1] else free_length / 2
    min_depth, max_depth = use.depth
    for setback in (0, _CORNER_SETBACK_M):
        start, middle, end = side.get_point(along + np.array([0, width / 2, width]), side.width + 0.12 + setback)
        (dx, dy), chord = end - start, math.dist(start, end)
        sagitta = (dx * (middle - start)[1] - dy * (middle - start)[0]) / chord
        frame = create_transform(start[0], start[1], KERB_HEIGHT_M, math.atan2(dy, dx)) @ create_transform(
            y=1.1 * max(sagitta, 0)
        )
        for depth in max_depth * site.rng.uniform(0.9, 1), (min_depth + max_depth) / 2, min_depth:
            if chord > 0.85 * use.width[0] and land.try_reserve_rectangle(frame, chord, depth):
                probes = [
                    [(chord + gap, depth / 3, 0), (chord / 2, depth + gap / 2, 0), (-gap, depth / 3, 0)]
                    for gap in (3, 6, 10)
                ]
                right, back, left = (
                    shapely.contains_xy(land.plan.public_area, *transform_points(frame, np.array(probes)).T[:2])
                    .any(axis=1)
                    .tolist()
                )
                distant = side.get_distance_from_town(along) > _DETAILED_OUTSKIRTS_M
                lot = Lot(chord, depth, (True, right, back, left), side.street.street_class, distant)
                return _Plot(use, (along, along + width), frame, lot)
    return None


def _build_plot_row(site: Site, row: list[_Plot]) -> None:
    for index, plot in enumerate(row):
        previous_plots, next_plots = row[max(index - 1, 0) : index], row[index + 1 : index + 2]
        min_occluder_depth = 0.7 * plot.lot.depth
        left = sum(
            neighbour.use.min_wall_height
            for neighbour in previous_plots
            if plot.along[0] - neighbour.along[1] < 1.2 and neighbour.lot.depth > min_occluder_depth
        )
        right = sum(
            neighbour.use.min_wall_height
            for neighbour in next_plots
            if neighbour.along[0] - plot.along[1] < 1.2 and neighbour.lot.depth > min_occluder_depth
        )
        _, open_right, open_back, open_left = plot.lot.open_sides
        open_sides = (True, open_right and not right, open_back, open_left and not left)
        with site.mesh.push_transform(plot.frame, Label.BUILDING):
            plot.use.build(site, replace(plot.lot, open_sides=open_sides, occluded_height_m=(0, right, 0, left)))
