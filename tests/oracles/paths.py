"""Analytic actor tracks, and measurements of posed actors."""

import numpy as np

from pycontrol.scene.skinning import skin_mesh
from pycontrol.scene.transforms import transform_points
from pycontrol.world.tracks import Tracks

STEP_S = 0.05
TIMES = np.arange(-80, 200) * STEP_S


def create_arc_tracks(kinds, speed=0.0, curvature=0.0, jumping=False, ground=0.0):
    """All actors share one arc, and are at the origin facing +x at time 0. `speed` may be a function of time."""
    speeds = speed(TIMES) if callable(speed) else np.full(len(TIMES), speed)
    steps = np.append(0, (speeds[1:] + speeds[:-1]) / 2 * STEP_S)
    distance = np.cumsum(steps)
    arc_length = distance - np.interp(0, TIMES, distance)
    heading = curvature * arc_length
    x, y = (
        (np.sin(heading) / curvature, (1 - np.cos(heading)) / curvature) if curvature else (arc_length, 0 * arc_length)
    )
    samples = np.column_stack([x, y, ground + 0 * x, heading, distance])[:, None].repeat(len(kinds), axis=1)
    return Tracks(tuple(kinds), TIMES[0], STEP_S, samples.astype(np.float32), np.full(samples.shape[:2], jumping))


def compute_world_vertices(actors, time_s, slots=None):
    """Each slot's vertices in world coordinates."""
    poses = actors.compute_poses(time_s)
    return [
        transform_points(poses.world_from_mesh[slot], skin_mesh(actors.instances[slot].mesh, poses.bones.get(slot))[0])
        for slot in (range(len(actors.instances)) if slots is None else slots)
    ]


def measure_ground_contact(actors, times, contact_m=0.002):
    """Over all actors and `times`: the range of the lowest vertex's height, and the maximum foot slip speed."""
    frames = [compute_world_vertices(actors, time_s) for time_s in times]
    min_heights, slip_speeds = [], [0.0]
    for vertices in map(np.array, zip(*frames, strict=True)):
        min_heights.append(vertices[..., 2].min(axis=1))
        is_in_contact = vertices[..., 2] < contact_m
        displacements = np.linalg.norm(np.diff(vertices[..., :2], axis=0), axis=-1)[
            is_in_contact[1:] & is_in_contact[:-1]
        ]
        slip_speeds.append(displacements.max() / (times[1] - times[0]))
    return np.min(min_heights), np.max(min_heights), max(slip_speeds)
