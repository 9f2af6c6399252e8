"""A top-down map with world coordinates, for writing keyframes and checking them before rendering."""

import io
from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import AutoMinorLocator, MaxNLocator

from dataset_spec.recipe import SequenceSpec
from pycontrol.world.city_geometry import CityGeometry
from pycontrol.world.motion import Motion, compute_frame_times
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import resample_polyline
from pycontrol.world.tracks import get_actor_sizes
from pycontrol.world.traffic.boxes import compute_box_corners, create_boxes
from pycontrol.world.trajectories.collisions import Collision

_LANE_COLORS = {
    "walk": "#e6dcc8",
    "verge": "#c3d6b0",
    "cycle": "#a9b8c6",
    "drive": "#a8a8a8",
    "parking": "#bcbcbc",
    "median": "#cfcfcf",
}
_BUILDING_COLOR, _SEA_COLOR, _CAMERA_COLOR, _PLACED_COLOR, _AMBIENT_COLOR, _COLLISION_COLOR = (
    "#c9b8ad",
    "#cfe4f2",
    "#0050d0",
    "#e07000",
    "#404040",
    "#e00000",
)
_CLOSE_UP_MARGIN_M = 30.0
_TIME_TICK_COUNT = 8


def draw_map(
    city: CityGeometry, sequence: SequenceSpec, motion: Motion, collisions: Sequence[Collision], image_format: str
) -> bytes:
    """The whole town beside a close-up of the camera's path. Actors are shown at time 0."""
    times = compute_frame_times(sequence)
    poses = motion.camera(times)
    path = poses[:, :2, 3]
    town_lines = [street.lanes[0].centre for street in city.network.streets if not street.outskirts]
    placed_positions = motion.tracks.sample_at(0.0, np.arange(len(sequence.actors)))[:, :2]

    figure = Figure(figsize=(20, 10.4), layout="constrained")
    overview, close_up = figure.subplots(1, 2)
    for axes, visible_points in (
        (overview, [*town_lines, path, placed_positions]),
        (close_up, [path, placed_positions]),
    ):
        _draw_streets(axes, city.network)
        _fill_polygons(
            axes, [np.array(footprint.exterior.coords) for footprint in city.footprints], _BUILDING_COLOR, "#8a7a70"
        )
        _fill_polygons(
            axes, [np.array(ring.coords) for footprint in city.footprints for ring in footprint.interiors], "white"
        )
        _draw_actors(axes, sequence, motion, times, labelled=axes is close_up)
        _draw_camera(axes, times, poses, labelled=axes is close_up)
        for collision in collisions[:20]:
            axes.plot(*collision.position[:2], "X", color=_COLLISION_COLOR, markersize=12, zorder=6)
            _draw_label(axes, f"{collision.obstacle}, {collision.time_s:.2f} s", collision.position, _COLLISION_COLOR)
        _configure_axes(axes, np.vstack(visible_points))
    overview.set_title(f"{sequence.name}: the town. Arrows show the direction of traffic.", parse_math=False)
    close_up.set_title("The camera (blue), placed actors (orange) and traffic at 0 s (black)")
    output = io.BytesIO()
    figure.savefig(output, format=image_format, dpi=120)
    return output.getvalue()


def _fill_polygons(axes: Axes, outlines: Sequence[np.ndarray], color: str, edge_color: str | None = None) -> None:
    axes.add_collection(PolyCollection(outlines, facecolors=color, edgecolors=edge_color or color, linewidths=0.3))


def _buffer_line(line: np.ndarray, width: float) -> np.ndarray:
    return np.array(shapely.LineString(line).buffer(width / 2, cap_style="flat").exterior.coords)


def _draw_streets(axes: Axes, network: StreetNetwork) -> None:
    if network.shore_y is not None:
        axes.axhspan(-1e5, network.shore_y, color=_SEA_COLOR, zorder=0)
    lanes, junctions = [lane for street in network.streets for lane in street.lanes], network.junctions
    _fill_polygons(axes, [junction.outline for junction in junctions], _LANE_COLORS["drive"])
    for use, color in _LANE_COLORS.items():
        strips = [_buffer_line(lane.centre, lane.width) for lane in lanes if lane.use == use]
        _fill_polygons(axes, strips, color, "white" if use == "drive" else None)
    _fill_polygons(axes, [area for junction in junctions for area in junction.walking_areas], _LANE_COLORS["walk"])
    crossings = [crossing for junction in junctions for crossing in junction.crossings if crossing.painted]
    _fill_polygons(axes, [_buffer_line(crossing.centre, crossing.width) for crossing in crossings], "#e4e4e4")
    lines = [resample_polyline(lane.centre, 2.5) for lane in lanes if lane.use == "drive"]
    if not lines:
        return
    tails, tips = (np.vstack([line[start:end:16] for line in lines]) for start, end in ((3, -1), (4, None)))
    axes.quiver(
        *tails.T, *(tips - tails).T, color="white", angles="xy", scale_units="xy", scale=1, units="xy", width=0.3
    )


def _draw_actors(axes: Axes, sequence: SequenceSpec, motion: Motion, times: np.ndarray, labelled: bool) -> None:
    tracks, placed_count = motion.tracks, len(sequence.actors)
    start = tracks.sample_at(0.0, np.arange(len(tracks.kinds)))
    outlines = list(compute_box_corners(create_boxes(start[:, [0, 1, 3]], get_actor_sizes(tracks.kinds))))
    _fill_polygons(axes, outlines[placed_count:], _AMBIENT_COLOR)
    _fill_polygons(axes, outlines[:placed_count], _PLACED_COLOR)
    for index, actor in enumerate(sequence.actors):
        axes.plot(*tracks.sample_at(times, np.array(index))[:, :2].T, color=_PLACED_COLOR, linewidth=1.2)
        if labelled:
            _draw_label(axes, actor.name or actor.kind, start[index], _PLACED_COLOR)


def _draw_camera(axes: Axes, times: np.ndarray, poses: np.ndarray, labelled: bool) -> None:
    path = poses[:, :2, 3]
    axes.plot(*path.T, color=_CAMERA_COLOR, linewidth=2)
    axes.plot(*path[0], "o", color=_CAMERA_COLOR)
    if not labelled:
        return
    ticks = np.asarray(MaxNLocator(_TIME_TICK_COUNT).tick_values(0, times[-1]))
    last_label_position = None
    for index in np.searchsorted(times, ticks[(ticks >= 0) & (ticks <= times[-1])] - 1e-9):
        axes.quiver(*path[index], *poses[index, :2, 2], color=_CAMERA_COLOR, scale=28, width=0.003, zorder=5)
        if last_label_position is None or np.linalg.norm(path[index] - last_label_position) > 3:
            _draw_label(axes, f"{times[index]:.4g} s", path[index], _CAMERA_COLOR)
            last_label_position = path[index]


def _draw_label(axes: Axes, text: str, position: np.ndarray, color: str) -> None:
    label_box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 1}
    axes.annotate(
        text,
        tuple(position[:2]),
        (8, 8),
        textcoords="offset points",
        color=color,
        bbox=label_box,
        parse_math=False,
        zorder=7,
    )


def _configure_axes(axes: Axes, points: np.ndarray) -> None:
    (x, y), half_extent = (points.min(0) + points.max(0)) / 2, np.ptp(points, axis=0).max() / 2 + _CLOSE_UP_MARGIN_M
    axes.set(
        xlim=(x - half_extent, x + half_extent),
        ylim=(y - half_extent, y + half_extent),
        aspect=1,
        xlabel="x, east (m)",
        ylabel="y, north (m)",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(14, steps=[1, 5, 10]))
        axis.set_minor_locator(AutoMinorLocator(5))
    axes.grid(which="major", color="black", alpha=0.25, linewidth=0.5)
    axes.grid(which="minor", color="black", alpha=0.07, linewidth=0.5)
