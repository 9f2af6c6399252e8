"""Wheel tracks in snow, as stain maps: a fine one per street layout, and a coarse overview map for junctions."""

from functools import cache

import cv2
import numpy as np
import shapely
from scipy.spatial import KDTree

from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, rgb, smoothstep
from pycontrol.world.network.model import StreetNetwork

STREET_MAP_SIZE_M = 24.0
_OVERVIEW_SIZE_PX = 4096
_HALF_TRACK_M = 0.74


class Ruts:
    def __init__(self, network: StreetNetwork) -> None:
        self._network, sides = network, {side.street.id: side for side in StreetPlan(network).sides}
        centres = np.concatenate([side.points for side in sides.values() if not side.street.outskirts])
        self.origin, self.overview_size_m = centres.min(axis=0) - 40, float(np.ptp(centres, axis=0).max()) + 80
        self._lines = [side for side in sides.values() if side.is_primary]
        # Each street's lane offsets, to the left of its centre line.
        layouts = [
            tuple(
                sign * round(sum(span) / 2, 1)
                for sign, side in ((1, line), (-1, sides.get(line.street.opposite or "")))
                for lane, span in (side.spans.items() if side else ())
                if lane.use == "drive"
            )
            for line in self._lines
        ]
        self.layouts = sorted(set(layouts))
        self._layout_indices = np.array([self.layouts.index(layout) for layout in layouts])

    def project_onto_streets(self, corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For (triangles, 3, 2) `corners`: layout indices (-1 in a junction), and (across, along) in metres."""
        samples = []
        for line_index, line in enumerate(self._lines):
            stations = np.linspace(0, line.length, int(line.length) + 2)
            centres, ones = line.get_point(stations), np.ones(len(stations))
            left_normals = line.get_point(stations, 1.0) - centres
            samples.append(np.column_stack([centres, left_normals, stations, line_index * ones, line.length * ones]))
        table = np.concatenate(samples)
        x, y, left_x, left_y, station, street, length = np.moveaxis(table[KDTree(table[:, :2]).query(corners)[1]], 2, 0)
        dx, dy = corners[..., 0] - x, corners[..., 1] - y
        across, along = dx * left_x + dy * left_y, station + dx * left_y - dy * left_x
        is_within_street = ((street == street[:, :1]) & (along > -0.3) & (along < length + 0.3)).all(axis=1)
        layouts = np.where(is_within_street, self._layout_indices[street[:, 0].astype(int)], -1)
        return layouts, np.stack([across + STREET_MAP_SIZE_M / 2, along + 7 * street], axis=-1)

    def draw_overview_map(self) -> np.ndarray:
        rng, texels_per_m = np.random.default_rng(71), _OVERVIEW_SIZE_PX / self.overview_size_m
        lanes = [lane for street in self._network.streets for lane in street.lanes if lane.use == "drive"]
        links = [link for lane in lanes for link in lane.links]
        paths = [lane.centre for lane in lanes] + [link.centre for link in links if link.turn == "straight"]
        turns = [link.centre for link in links if link.turn != "straight"]
        image = np.full((_OVERVIEW_SIZE_PX, _OVERVIEW_SIZE_PX), 255, np.uint8)

        def draw_tracks(
            lines: list[np.ndarray], offsets: tuple[float, ...], jitter_m: float, width_m: float, grey: int
        ) -> None:
            curves = shapely.offset_curve([[shapely.LineString(line)] for line in lines], offsets).ravel()
            points = [shapely.get_coordinates(curve) for curve in curves]
            points = [
                (line + rng.normal(0, jitter_m, line.shape) - self.origin) * texels_per_m - 0.5 for line in points
            ]
            fixed_point = [(16 * line).astype(np.int32) for line in points if len(line)]
            cv2.polylines(image, fixed_point, False, grey, max(round(width_m * texels_per_m), 1), cv2.LINE_AA, 4)

        wheel_offsets = (-_HALF_TRACK_M, _HALF_TRACK_M)
        draw_tracks(paths + turns, (0.0,), 0.08, 2.3, 222)
        draw_tracks(paths + turns, wheel_offsets, 0.05, 0.6, 180)
        draw_tracks(turns, wheel_offsets, 0.03, 0.15, 125)
        draw_tracks(paths, wheel_offsets, 0.03, 0.28, 92)
        return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


@cache
def generate_street_rut_map(lanes: tuple[float, ...]) -> np.ndarray:
    """White snow, grey slush, and wet asphalt where most wheels have run."""
    rng, size = np.random.default_rng(73), 1024
    across = ((np.arange(size) + 0.5) / size - 0.5).astype(np.float32) * STREET_MAP_SIZE_M
    phase = np.arange(size, dtype=np.float32)[:, None] * np.float32(2 * np.pi / size)
    traffic = np.zeros((size, size), np.float32)
    for lane in lanes:
        columns = np.abs(across - lane) < 2
        # One dominant track, and two weaker ones with more lateral drift.
        for drift_m, width, weight in (0.04, 0.24, 1.0), (0.25, 0.07, 0.35), (0.4, 0.07, 0.3):
            wheel_distance = (
                np.abs(across[columns] - lane - drift_m * np.sin(phase + rng.uniform(0, 6))) - _HALF_TRACK_M
            )
            traffic[:, columns] += weight * np.exp(-((wheel_distance / width) ** 2))
        traffic[:, columns] += 0.2 * np.exp(-(((across[columns] - lane) / 1.3) ** 4))
    wear = traffic * (1 + _generate_rut_noise()) + 0.25 * _generate_rut_noise() * np.minimum(8 * traffic, 1)
    slush, exposed_fraction = smoothstep(0.05, 0.7, wear)[..., None], smoothstep(0.7, 0.95, wear)[..., None]
    return encode_color_map((1 - slush * rgb(0.56, 0.58, 0.61)) * (1 - 0.8 * exposed_fraction))


@cache
def _generate_rut_noise() -> np.ndarray:
    rng = np.random.default_rng(74)
    return 0.14 * generate_noise(rng, 1024, 14, 1.0, 30.0) + 0.16 * generate_noise(rng, 1024, 24, 0.9, 1.6)
