"""Utility poles and the wires that sag between them."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import transform_points
from pycontrol.world.city.lamps import LED, LENS_PAINTS, add_spot_light
from pycontrol.world.city.materials import signs, walls
from pycontrol.world.city.materials.plain import BLACK, GALVANISED, GREY_ENAMEL, WHITE_ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import StreetSide
from pycontrol.world.modelling.builder import MeshBuilder, Paint

_SPAN_M = 26.0
_POLE_DESIGN_COUNT = 8
# Offset toward the houses, height and radius: high voltage, low voltage, then telephone and fibre.
_WIRES = np.array(
    [
        *((y, 11.55, 0.011) for y in (-1.2, -0.6, 0.35)),
        *((-0.2, z, 0.011) for z in (8.9, 8.55, 8.2)),
        (-0.55, 6.9, 0.02),
        (-0.18, 6.4, 0.03),
        (-0.18, 5.9, 0.018),
        (-0.3, 6.88, 0.012),
        (-0.2, 5.6, 0.009),
    ]
)
_TIMBER_POLE_WIRES = np.array([(-1.0, 10.2, 0.009), (0.3, 10.2, 0.009), (1.0, 10.2, 0.009), (-0.16, 6.6, 0.015)])
_CABLE = BLACK._replace(label=Label.STATIC)
_EQUIPMENT = GREY_ENAMEL._replace(label=Label.STATIC)


class _Cable(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    radius: float


def add_overhead_wires(site: Site, sides: list[StreetSide]) -> dict[StreetSide, np.ndarray]:
    """Returns where along each side its poles stand."""
    stations: dict[StreetSide, np.ndarray] = {}
    ends: list[tuple[str, np.ndarray]] = []
    cables: list[_Cable] = []
    buildings = shapely.STRtree(site.footprints)
    for side in sides:
        stations[side] = np.linspace(2.5, side.length - 2.5, max(round(side.length / _SPAN_M), 1) + 1)
        frames = [side.get_roadside_frame(along) for along in stations[side]]
        for frame in frames:
            site.merge_mesh(_build_pole(site.rng.randrange(_POLE_DESIGN_COUNT)), frame)
            if not side.street.outskirts:
                cables += _generate_service_drops(site, side, frame, buildings)
        for first, second in pairwise(frames):
            cables += _connect_poles(first, second, _WIRES[:9:2] if side.street.outskirts else _WIRES)
        ends += zip(side.junctions, (frames[0], frames[-1]), strict=True)
    for (junction, first), (next_junction, second) in pairwise(sorted(ends, key=lambda end: end[0])):
        if junction == next_junction:
            cables += _connect_poles(first, second, _WIRES[[0, 1, 2, 4, 6, 7, 8]])
    if cables:
        _add_cables(site, cables)
    return stations


def add_timber_pole_lines(site: Site, sides: list[StreetSide]) -> dict[StreetSide, np.ndarray]:
    """Add North American distribution lines. Returns where along each side its poles stand."""
    stations = {side: np.linspace(2.5, side.length - 2.5, max(round(side.length / 40), 1) + 1) for side in sides}
    cables: list[_Cable] = []
    for side in sides:
        frames = [side.get_roadside_frame(along) for along in stations[side]]
        for frame in frames:
            site.merge_mesh(_build_timber_pole(site.rng.sample_bernoulli(0.25)), frame)
        for first, second in pairwise(frames):
            cables += _connect_poles(first, second, _TIMBER_POLE_WIRES)
    if cables:
        _add_cables(site, cables)
    return stations


def _connect_poles(first: np.ndarray, second: np.ndarray, wires: np.ndarray) -> list[_Cable]:
    attachment_points = wires[:, [0, 0, 1]] * (0, 1, 1)
    starts, ends = transform_points(first, attachment_points), transform_points(second, attachment_points)
    return list(map(_Cable, starts, ends, wires[:, 2], strict=True))


def _generate_service_drops(
    site: Site, side: StreetSide, frame: np.ndarray, buildings: shapely.STRtree
) -> Iterator[_Cable]:
    """Yield cables from a pole to the buildings on both sides of the street."""
    rng = site.rng
    for _ in range(rng.randint(3, 6)):
        across = rng.choice(
            [side.width - side.kerb_offset + 7, -side.kerb_offset - side.width - 7, -side.kerb_offset - side.width - 7]
        )
        start, end = transform_points(
            frame, np.array([(0, 0, rng.choice([6.4, 6.9, 8.2])), (rng.uniform(-16, 16), across, 5.5)])
        )
        line = shapely.linestrings([start[:2], end[:2]])
        intersected_footprints = [
            site.footprints[index] for index in buildings.query(line, "intersects") if site.heights[index] > end[2]
        ]
        if intersected_footprints:
            points = shapely.get_coordinates(shapely.intersection(intersected_footprints, line))
            wall = points[np.linalg.norm(points - start[:2], axis=1).argmin()]
            yield _Cable(start, np.append(wall, end[2]), rng.choice((0.006, 0.011)))


def _add_cables(site: Site, cables: list[_Cable]) -> None:
    starts, ends, radii = (np.array(column)[:, None] for column in zip(*cables, strict=True))
    span_fraction = np.linspace(0, 1, 9)[:, None]
    sags = site.array_rng.uniform(0.008, 0.024, (len(cables), 1, 1)) * np.linalg.norm(
        ends - starts, axis=2, keepdims=True
    )
    paths = starts + (ends - starts) * span_fraction - 4 * span_fraction * (1 - span_fraction) * sags * (0, 0, 1)
    site.mesh.add_tube(paths, radii, _CABLE, 3)
    # Telephone cables carry splice cases near their poles.
    spliced_paths = paths[(radii[:, 0] > 0.015) & (site.array_rng.random(len(cables)) < 0.4)]
    cases = (
        spliced_paths[:, :1] + (spliced_paths[:, 1:2] - spliced_paths[:, :1]) * np.array([[0.3], [0.52]]) - (0, 0, 0.08)
    )
    site.mesh.add_tube(cases[::2], 0.085, _CABLE, 6, caps=True)
    site.mesh.add_tube(cases[1::2], 0.085, _EQUIPMENT, 6, caps=True)


@cache
def _build_timber_pole(has_transformer: bool) -> Mesh:
    mesh, timber = MeshBuilder(Label.POLE), Paint(walls.get_spun_concrete_material(), (0.16, 0.11, 0.075))
    mesh.add_tube([(0, 0, -0.2), (0, 0, 10.6)], (0.16, 0.1), timber, 10, caps=True)
    mesh.add_box((-0.16, -0.07), (-1.15, 1.15), (9.95, 10.07), timber)
    for y, z, _ in _TIMBER_POLE_WIRES[:3]:
        mesh.add_tube([(-0.1, y, z - 0.15), (-0.1, y, z)], 0.04, GREY_ENAMEL, 5)
    if has_transformer:
        mesh.add_tube([(0.38, 0, 8.2), (0.38, 0, 9.1)], 0.26, _EQUIPMENT, 10, caps=True)
    return mesh.build()


@cache
def _build_pole(design: int) -> Mesh:
    mesh = MeshBuilder(Label.POLE)
    concrete = Paint(walls.get_spun_concrete_material(), (0.42, 0.41, 0.38)).scale_color(0.85 + 0.04 * design)
    mesh.add_tube([(0, 0, -0.2), (0, 0, 12.2)], (0.175, 0.1), concrete, 14, caps=True)
    mesh.add_box((-0.04, 0.04), (-1.3, 0.45), (11.25, 11.33), GALVANISED)
    mesh.add_box((-0.03, 0.03), (-0.65, 0.1), (6.82, 6.88), GALVANISED)
    mesh.add_tube([(0, -0.1, 10.5), (0, -0.9, 11.25)], 0.018, GALVANISED, 4)
    for y, z, _ in _WIRES[:6]:
        mesh.add_tube([(0, y, z - 0.22), (0, y, z - 0.1), (0, y, z)], (0.03, 0.06, 0.03), WHITE_ENAMEL, 5)
    for step, z in enumerate(np.arange(2.6, 10.6, 0.45)):
        mesh.add_box((-0.008, 0.008), (0, 0.3) if step % 2 else (-0.3, 0), (z, z + 0.016), GALVANISED)
    for z in (5.9, 6.4, 8.2, 8.9):
        mesh.add_tube([(0, 0, z - 0.03), (0, 0, z + 0.03)], 0.155, GALVANISED)
    if design % 3 == 0:
        mesh.add_box((-0.7, 0.7), (-0.2, -0.1), (9.1, 9.18), GALVANISED)
        for x in (-0.42, 0.42)[: 1 + design % 2]:
            mesh.add_tube([(x, -0.15, 9.18), (x, -0.15, 10.0)], 0.26, _EQUIPMENT, 10, caps=True)
            for y, z, _ in _WIRES[:3]:
                mesh.add_tube([(x, -0.15, 10.0), (1.4 * x, y - 0.2, 10.7), (0.3 * x, y, z)], 0.008, BLACK, 3)
    if design % 4 == 1:
        for stripe in range(8):
            paint = BLACK if stripe % 2 else Paint(walls.get_plaster_material(True), (0.6, 0.42, 0.04))
            mesh.add_tube([(0, 0, 0.4 + 0.16 * stripe), (0, 0, 0.56 + 0.16 * stripe)], 0.18, paint, 14)
    if design % 4:
        mesh.add_tube([(0, 0, 4.6), (0, -0.5, 4.85), (0, -0.95, 4.95)], (0.02, 0.03, 0.07), WHITE_ENAMEL, 6, caps=True)
        mesh.add_box((-0.05, 0.05), (-0.93, -0.6), (4.82, 4.9), LENS_PAINTS[LED])
        add_spot_light(mesh, (0, -0.8, 4.75), (0, -0.3, -1), 560, inner_angle=1.05)
    if design % 4 != 1:
        mesh.add_quad(
            (-0.18, 0.15, 1.9),
            (-0.18, -0.15, 1.9),
            (-0.17, -0.15, 3.2),
            (-0.17, 0.15, 3.2),
            *signs.get_pole_advert(design),
        )
    if design % 2 == 0:
        mesh.add_box((-0.14, 0.14), (-0.42, -0.15), (4.9 + 0.1 * design, 5.35 + 0.1 * design), _EQUIPMENT)
        coil_angles = np.linspace(0, 4 * np.pi, 20)
        coil = np.column_stack(
            [0.45 + 0.26 * np.cos(coil_angles), -0.2 - 0.01 * coil_angles, 6.15 + 0.26 * np.sin(coil_angles)]
        )
        mesh.add_tube(coil, 0.01, _CABLE, 3)
    for y, z, _ in _WIRES[:8]:
        mesh.add_tube(
            [(-0.7, y, z - 0.04), (-0.35, y - 0.1, z - 0.35), (0.3, y - 0.1, z - 0.4), (0.7, y, z - 0.04)],
            0.009,
            _CABLE,
            3,
        )
    mesh.add_tube([(0.17, 0.07, 0), (0.14, 0.06, 5.9)], 0.03, GREY_ENAMEL, 5)
    return mesh.build()
