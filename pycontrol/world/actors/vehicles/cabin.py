"""A car above its beltline: glass, pillars and roof."""

from itertools import pairwise

import numpy as np
import shapely

from pycontrol.world.actors.geometry import stack_xyz
from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder
from pycontrol.world.actors.vehicles.designs import CarDesign
from pycontrol.world.actors.vehicles.panels import (
    FRONT,
    REAR,
    SIDE,
    OrthographicView,
    rounded_hull,
    rounded_rectangle,
    sample_panel,
    split_panel,
)
from pycontrol.world.actors.vehicles.shell import (
    FRONT_EDGE,
    REAR_EDGE,
    SIDE_END,
    SIDE_START,
    EndProfile,
    Profile,
    build_shell_grid,
    triangulate_half_shell,
)

_HEIGHT_FRACTIONS = np.array([0.0, 0.22, 0.48, 0.72, 0.89, 0.955, 1.0])
_ROOF_INSETS = np.array([0, 0, 0, 0, 0.0, 0.018, 0.06])  # per row, to round the edge of the roof
_WINDOW_TOP_ROW = 4  # the row at which the side windows end
_MAX_WINDOW_HEIGHT_M = 0.8  # from the cowl to the roof
_COARSE_ROWS, _COARSE_COLUMNS = (0, 2, 4, 6, 8, 11), (0, 2, 4, 6, 9, 11, 12, 14, 16, 19, 21, 23)


def build_cabin_grid(design: CarDesign, deck: Profile) -> np.ndarray:
    windscreen_base_x, windscreen_top_x, roof_end, rear_window_base_x = (
        design.to_body_x(distance) for distance in design.cabin
    )
    streamlining, bulge = design.streamlining, 4 * _HEIGHT_FRACTIONS * (1 - _HEIGHT_FRACTIONS)
    beltline_half_width = design.size[1] / 2 - 0.055 - 0.05 * streamlining
    rows = np.column_stack(
        [
            _HEIGHT_FRACTIONS,
            windscreen_base_x
            + (windscreen_top_x - windscreen_base_x) * _HEIGHT_FRACTIONS
            + 0.07 * (windscreen_base_x - windscreen_top_x) * bulge
            - _ROOF_INSETS,
            rear_window_base_x
            + (roof_end - rear_window_base_x) * _HEIGHT_FRACTIONS
            - 0.07 * (roof_end - rear_window_base_x) * bulge
            + _ROOF_INSETS,
            beltline_half_width - (0.075 + 0.09 * streamlining) * _HEIGHT_FRACTIONS**1.35 - _ROOF_INSETS,
        ]
    )
    crown = 0.04

    def compute_roof_height(x: np.ndarray) -> np.ndarray:
        along = (x - windscreen_top_x) / (roof_end - windscreen_top_x)
        return design.size[2] - crown - (0.02 + 0.055 * streamlining) * np.minimum((2.1 * along - 0.9) ** 2, 1.6)

    ends = (
        EndProfile(0.13 + 0.14 * streamlining, 0.07, 0.06),
        EndProfile(0.04 + 0.13 * streamlining, 0.1 + 0.06 * streamlining, 0.1 + 0.03 * streamlining),
    )
    return build_shell_grid(rows, ends, lambda x: deck(x) - 0.015, compute_roof_height, crown, side_columns=4)


def triangulate_cabin(grid: np.ndarray, is_coarse: bool) -> np.ndarray:
    return triangulate_half_shell(grid, _COARSE_ROWS, _COARSE_COLUMNS) if is_coarse else triangulate_half_shell(grid)


def add_cabin(half_builder: BodyworkBuilder, grid: np.ndarray, design: CarDesign, rng: np.random.Generator) -> None:
    is_coarse = half_builder.is_coarse
    cabin_panel = triangulate_cabin(grid, is_coarse)
    # The roof of a tall van continues above its windows.
    header = max(design.size[2] - design.deck[1] - _MAX_WINDOW_HEIGHT_M, 0.0)
    rear_glass = materials.PRIVACY_GLASS if design.has_privacy_glass or design.is_panel_van else materials.GLASS
    screen = _compute_end_window(grid, FRONT, FRONT_EDGE + 1, 0.0, 0.8 * header)
    rear_window = _compute_end_window(
        grid, REAR, REAR_EDGE - 1, rng.uniform(0.03, 0.09), 0.015 + header + 0.12 * design.is_panel_van
    )
    remainder = cabin_panel
    end_windows = [(FRONT, screen, materials.WINDSCREEN)]
    if not design.is_panel_van or rng.random() < 0.45:
        end_windows.append((REAR, rear_window, rear_glass))
    for view, exact_outline, glass in end_windows:
        outline = exact_outline.simplify(0.015) if is_coarse else exact_outline
        frame, remainder = split_panel(remainder, view, outline)
        pane = rounded_hull(
            outline.buffer(-0.035) & shapely.box(-9, outline.bounds[1] + 0.03 + 0.05 * (view is FRONT), 9, 9),
            0.0 if is_coarse else 0.03,
        )
        half_builder.add_panel(half_builder.add_inlay(frame, view, pane, glass), materials.GLOSS_BLACK)

    opening = _compute_side_opening(grid, design)
    if design.is_panel_van or header:
        rear_x = design.to_body_x(design.pillars[0]) if design.is_panel_van else -9
        opening = rounded_hull(opening & shapely.box(rear_x, 0, 9, opening.bounds[3] - 0.85 * header), 0.03)
    if is_coarse:
        opening = opening.simplify(0.02)
    frame, remainder = split_panel(remainder, SIDE, opening)
    glazed_area = opening.buffer(-0.018)
    pillar_xs = [9.0, *(design.to_body_x(distance) for distance in design.pillars), -9.0]
    for index, (front_x, back_x) in enumerate(pairwise(pillar_xs)):
        pane = glazed_area & shapely.box(back_x + 0.045, 0, front_x - 0.045, 9)
        if pane.area > 0.03:
            frame = half_builder.add_inlay(frame, SIDE, rounded_hull(pane), rear_glass if index else materials.GLASS)
    half_builder.add_panel(frame, materials.GLOSS_BLACK)
    half_builder.add_panel(remainder, materials.PAINT)
    _add_lining(half_builder, grid)
    if design.is_panel_van:
        _add_cargo_fittings(half_builder, cabin_panel, design)
    if design.has_roof_rails:
        _add_roof_rail(half_builder, grid)

    if design.has_rain_guards and not is_coarse:
        _add_visor(half_builder, cabin_panel, opening, pillar_xs[2])
    if design.chrome:
        ring = shapely.get_coordinates(opening.segmentize(0.6))
        half_builder.add_tube(sample_panel(cabin_panel, SIDE, ring)[:, :3], 0.008, materials.CHROME, 3)
    wiper = sample_panel(cabin_panel, FRONT, [(y, screen.bounds[1] + 0.085 + 0.04 * y) for y in (0.04, 0.3, 0.55)])
    half_builder.add_tube(wiper[:, :3] + 0.018 * wiper[:, 3:], 0.009, materials.TRIM, 3)
    top = rear_window.bounds[3]
    half_builder.add_decal(
        cabin_panel, REAR, rounded_rectangle(-0.14, top - 0.055, 0.14, top - 0.03), lamps.build_brake_lamp_material()
    )
    if not design.has_boot and not design.is_panel_van and design.age < 0.55:
        _add_spoiler(half_builder, grid)


def _add_cargo_fittings(half_builder: BodyworkBuilder, cabin: np.ndarray, design: CarDesign) -> None:
    """Add the bulkhead behind the seats, and the gaps of the sliding door and the rear doors."""
    x, low, high = design.to_body_x(design.pillars[0]) - 0.2, design.deck[2], design.size[2] - 0.2
    half_builder.add_box((x - 0.02, x), (0, design.size[1] / 2 - 0.22), (low, high), materials.UPHOLSTERY)
    door_x = design.to_body_x(design.pillars[1])
    for view, centre in ((SIDE, x + 0.1), (SIDE, door_x), (REAR, 0.0)):
        half_builder.add_decal(
            cabin, view, rounded_rectangle(centre - 0.006, 0, centre + 0.006, high), materials.SHADOW, 1.5
        )


def _add_roof_rail(half_builder: BodyworkBuilder, grid: np.ndarray) -> None:
    path = grid[_WINDOW_TOP_ROW + 3, SIDE_START : SIDE_END + 1].copy()
    path[1:-1, 2] += 0.03
    half_builder.add_tube(path, 0.017, materials.TRIM, 4)


def _compute_end_window(
    grid: np.ndarray, view: OrthographicView, column: int, sill: float, header: float
) -> shapely.Polygon:
    edge = view.project_points(grid[: _WINDOW_TOP_ROW + 2, column])
    outline = rounded_hull(np.vstack([edge, edge * (-1, 1)]))
    return rounded_hull(outline & shapely.box(-9, edge[0, 1] + sill, 9, edge[-1, 1] - header), 0.04)


def _compute_side_opening(grid: np.ndarray, design: CarDesign) -> shapely.Polygon:
    projected = SIDE.project_points(grid[: _WINDOW_TOP_ROW + 1, SIDE_START : SIDE_END + 1]).copy()
    projected[0, :, 1] += 0.025
    projected[:, 0, 0] -= 0.035
    projected[:, -1, 0] += design.rear_pillar
    projected[0, -1] += (0.1 * design.streamlining, 0.0)
    return rounded_hull(np.vstack([projected[:, 0], projected[:, -1], projected[-1, 1:-2]]), 0.03)


def _add_visor(half_builder: BodyworkBuilder, cabin: np.ndarray, opening: shapely.Polygon, rear_x: float) -> None:
    """Add the tinted rain guard that most Japanese cars have above their door windows."""
    corners = shapely.get_coordinates(opening.segmentize(0.3))[:-1]
    corners = corners[(corners[:, 1] > opening.bounds[1] + 0.12) & (corners[:, 0] > rear_x)]
    edge = sample_panel(cabin, SIDE, corners[np.argsort(corners[:, 0])])[:, :3]
    half_builder.add_surface(
        edge + np.array([(-0.02, 0.036, -0.06), (-0.008, 0.026, -0.02), (0, 0.003, 0.004)])[:, None],
        materials.GLOSS_BLACK,
    )


def _add_lining(half_builder: BodyworkBuilder, grid: np.ndarray) -> None:
    """Without it the underside of the roof would show the body's paint."""
    roof = grid[[_WINDOW_TOP_ROW + 1, -1], ::3]
    half_builder.add_loft(roof[..., :3] * (1, 0.97, 1) - (0, 0, 0.012), materials.LINING)


def _add_spoiler(half_builder: BodyworkBuilder, grid: np.ndarray) -> None:
    roof, edge, underside = (
        grid[row, SIDE_END :: 3 if half_builder.is_coarse else 1]
        for row in (_WINDOW_TOP_ROW + 3, _WINDOW_TOP_ROW + 2, _WINDOW_TOP_ROW + 1)
    )
    overhang = np.linspace(0, 1.6, len(edge)).clip(0, 1)
    tip = stack_xyz(underside[:, 0] - 0.055 * overhang, underside[:, 1], edge[:, 2] - 0.02 * (1 - overhang))
    half_builder.add_surface(np.stack([tip - (0, 0, 0.018), tip, roof + np.array([0, 0, 0.002])]), materials.PAINT)
    half_builder.add_surface(np.stack([underside - (0, 0, 0.02), tip - (0, 0, 0.018)]), materials.TRIM)
