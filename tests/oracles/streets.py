"""Geometric checks of tracks against the street network, independent of the simulation code."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from scipy.spatial import KDTree

from pycontrol.scene.model import Lamp
from pycontrol.scene.transforms import normalize
from pycontrol.world.motion import ScriptedMotion, plan_motion
from pycontrol.world.network.model import STOP_LINE_SETBACK_M, StreetNetwork
from pycontrol.world.network.polylines import resample_polyline
from pycontrol.world.tracks import ACTOR_SIZES
from pycontrol.world.traffic.signals import get_signal_lamps

STEP_S = 0.2


@dataclass(frozen=True)
class FlatCity:
    """A street network on flat ground, which is much faster to build than a city."""

    network: StreetNetwork
    footprints: tuple = ()
    heights: tuple = ()
    instances: tuple = ()
    region: str = "japan"

    def get_ground_height(self, points):
        return np.zeros(points.shape[:-1])


def plan_network_motion(network, recipe):
    return plan_motion(ScriptedMotion(recipe, recipe.sequences[0], FlatCity(network)))


def _buffer_line(line, width):
    return shapely.LineString(line).buffer(width / 2, cap_style="flat")


def _build_region(shapes, margin):
    region = shapely.union_all([shape.buffer(margin) for shape in shapes])
    shapely.prepare(region)
    return region


def _create_valid_polygon(outline):
    return shapely.make_valid(shapely.Polygon(outline)) if len(outline) > 2 else shapely.Polygon()


class TrafficAudit:
    def __init__(self, network, motion, duration_s):
        self.network, self.kinds = network, np.array(motion.tracks.kinds, str)
        self.times = np.arange(0, duration_s, STEP_S)
        samples = motion.tracks.sample_at(self.times[:, None], np.arange(len(self.kinds)))
        self.xy, heading = samples[..., :2].astype(float), samples[..., 3]
        self.ahead = np.stack([np.cos(heading), np.sin(heading)], axis=-1)
        self.left = self.ahead[..., ::-1] * (-1, 1)
        self.is_pedestrian = self.kinds == "pedestrian"
        self.length, self.width = np.array([ACTOR_SIZES[kind][:2] for kind in self.kinds]).reshape(-1, 2).T
        self.velocity = np.diff(self.xy, axis=0) / STEP_S
        self.speed = np.linalg.norm(self.velocity, axis=-1)
        self.camera = motion.camera(self.times)

    @cached_property
    def corners(self):
        # Inset the boxes, because vehicles have rounded corners, and pedestrians more so.
        inset = np.where(self.is_pedestrian, 0.08, 0.06)
        along, across = self.ahead * (self.length / 2 - inset)[:, None], self.left * (self.width / 2 - inset)[:, None]
        return self.xy[:, :, None] + np.stack([along + across, across - along, -along - across, along - across], axis=2)

    def find_overlaps(self):
        """The first time at which each pair of actors overlaps."""
        first_times = {}
        for time_s, corners in zip(self.times, self.corners, strict=True):
            outlines = shapely.polygons(corners)
            for pair in shapely.STRtree(outlines).query(outlines, "intersects").T.tolist():
                if pair[0] < pair[1]:
                    first_times.setdefault(tuple(pair), time_s)
        return first_times

    def find_off_road_actors(self):
        """The indices of vehicles that leave the carriageway, and of pedestrians that leave sidewalks and crossings."""
        lanes = [lane for street in self.network.streets for lane in street.lanes]
        junctions = self.network.junctions
        open_lanes = [lane for street in self.network.streets if not street.has_kerb for lane in street.lanes]
        road = [
            _buffer_line(lane.centre, lane.width)
            for lane in lanes
            if lane.use in ("drive", "cycle") or lane in open_lanes
        ]
        road = _build_region(road + [_create_valid_polygon(junction.outline) for junction in junctions], 0.35)
        walkable_area = [_buffer_line(lane.centre, lane.width) for lane in lanes if lane.use in ("walk", "verge")]
        walkable_area += [
            _buffer_line(crossing.centre, crossing.width) for junction in junctions for crossing in junction.crossings
        ]
        walkable_area = _build_region(
            walkable_area + [_create_valid_polygon(area) for junction in junctions for area in junction.walking_areas],
            0.6,
        )
        on_road = shapely.contains_xy(road, *np.moveaxis(self.corners[::2, ~self.is_pedestrian], -1, 0)).all(
            axis=(0, 2)
        )
        on_walkable_area = shapely.contains_xy(
            walkable_area, *np.moveaxis(self.xy[::2, self.is_pedestrian], -1, 0)
        ).all(axis=0)
        return np.flatnonzero(~self.is_pedestrian)[~on_road], np.flatnonzero(self.is_pedestrian)[~on_walkable_area]

    def compute_left_hand_fraction(self):
        """The fraction of the vehicles on two-way streets that have the oncoming lane on their right."""
        lanes = [lane for street in self.network.streets for lane in street.lanes if lane.use == "drive"]
        points = np.vstack([resample_polyline(lane.centre, 1.0)[1:] for lane in lanes])
        directions = np.vstack([normalize(np.diff(resample_polyline(lane.centre, 1.0), axis=0)) for lane in lanes])
        xy, ahead, left = (
            array[::25, ~self.is_pedestrian].reshape(-1, 2) for array in (self.xy, self.ahead, self.left)
        )
        sides = []
        for position, direction, left_normal, neighbours in zip(
            xy, ahead, left, KDTree(points).query_ball_point(xy, 7), strict=True
        ):
            oncoming = points[neighbours][directions[neighbours] @ direction < -0.98]
            if len(oncoming) > 5:
                sides.append(((oncoming - position) @ left_normal).mean() < 0)
        return np.mean(sides)

    def get_stop_line_lamps(self):
        """The lamp that each vehicle faced a step before it passed the stop line of a signal."""
        plans = {junction.id: junction.signal_plan for junction in self.network.junctions}
        fronts = (self.xy + self.ahead * self.length[:, None] / 2)[:, ~self.is_pedestrian]
        return [
            get_signal_lamps(plans[street.to_junction], time_s - STEP_S)[lane.signal_link]
            for street in self.network.streets
            for lane in street.lanes
            if lane.signal_link is not None
            for ahead in [normalize(lane.centre[-1] - lane.centre[-2])]
            for time_s in self._find_gate_crossing_times(
                fronts, lane.centre[-1] - STOP_LINE_SETBACK_M * ahead, ahead, lane.width
            )
        ]

    def get_red_crossing_flags(self):
        """For each pedestrian who advanced 1 m onto a signalled crossing: whether it was red for the previous 4 s."""
        return [
            all(
                get_signal_lamps(junction.signal_plan, time_s - offset_s)[crossing.signal_link] == Lamp.RED
                for offset_s in (0, 2, 4)
            )
            for junction in self.network.junctions
            for crossing in junction.crossings
            if crossing.signal_link is not None
            for start, end in (crossing.centre, crossing.centre[::-1])
            for gate in [start + normalize(end - start)]
            for time_s in self._find_gate_crossing_times(
                self.xy[:, self.is_pedestrian], gate, normalize(end - start), crossing.width
            )
        ]

    def _find_gate_crossing_times(self, points, gate, direction, width):
        points = points[:, np.abs(points[::10] - gate).max(axis=-1).min(axis=0) < 30] - gate
        along, lateral = points @ direction, np.abs(points @ (-direction[1], direction[0]))
        return self.times[np.nonzero((along[:-1] < 0) & (along[1:] >= 0) & (lateral[1:] < width / 2))[0]]

    def compute_max_lateral_speed(self):
        """The maximum lateral speed of any rear axle."""
        axles = self.xy - 0.3 * self.length[:, None] * self.ahead
        across = (np.diff(axles, axis=0) / STEP_S * (self.left[1:] + self.left[:-1]) / 2).sum(-1)
        return np.abs(across[:, ~self.is_pedestrian]).max()

    def compute_max_accelerations(self):
        """Each actor's maximum acceleration, which exposes any discontinuity in position."""
        return np.linalg.norm(np.diff(self.velocity, axis=0), axis=-1).max(axis=0) / STEP_S

    def compute_max_wait_times(self):
        """Each vehicle's longest standstill, in seconds."""
        max_waits = current_waits = np.zeros((~self.is_pedestrian).sum())
        for speed in self.speed[:, ~self.is_pedestrian]:
            current_waits = (current_waits + STEP_S) * (speed < 0.1)
            max_waits = np.maximum(max_waits, current_waits)
        return max_waits

    def compute_camera_speeds(self):
        return np.linalg.norm(np.diff(self.camera[:, :3, 3], axis=0), axis=1) / STEP_S

    def count_visible_actors(self):
        """At each time, the counts of pedestrians, same-direction vehicles and oncoming vehicles within 60 m ahead."""
        offsets, forward = self.xy - self.camera[:, None, :2, 3], self.camera[:, None, :2, 2]
        ahead, lateral = (offsets * forward).sum(-1), np.abs((offsets * forward[..., ::-1] * (-1, 1)).sum(-1))
        is_visible = (ahead < 60) & (lateral < np.minimum(0.84 * ahead, 14))
        heading_cosines = (self.ahead * forward).sum(-1)
        groups = (
            self.is_pedestrian,
            ~self.is_pedestrian & (heading_cosines > 0.7),
            ~self.is_pedestrian & (heading_cosines < -0.7),
        )
        return np.array([(is_visible & group).sum(axis=1) for group in groups]).T
