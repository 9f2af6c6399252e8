"""Converts the front bumper positions that SUMO simulates into kinematically consistent vehicle poses."""

import numpy as np

from pycontrol.world.network.polylines import compute_arc_lengths, interpolate_polyline
from pycontrol.world.traffic.boxes import heading_to_vector
from pycontrol.world.traffic.smoothing import smooth_over_time, vector_to_heading, wrap_angle

# Fractions of the length, from the front bumper. The guide point follows the lane, so that the rear clears the kerb.
_GUIDE_POINT_FRACTION = 0.3
REAR_AXLE_FRACTION = 0.8


def compute_vehicle_poses(
    bumper_positions: np.ndarray, lengths: np.ndarray, initial_headings: np.ndarray
) -> np.ndarray:
    """(steps, vehicles, 3) x and y of the centre, and heading. The rear axle has no lateral slip."""
    guide_points = np.empty_like(bumper_positions)
    for index, (length, heading) in enumerate(zip(lengths, initial_headings, strict=True)):
        line = np.vstack([bumper_positions[0, index] - length * heading_to_vector(heading), bumper_positions[:, index]])
        guide_points[:, index] = interpolate_polyline(
            line, compute_arc_lengths(line)[1:] - _GUIDE_POINT_FRACTION * length
        )
    guide_points = smooth_over_time(guide_points, 0.3)

    poses = np.empty((*bumper_positions.shape[:2], 3), np.float32)
    heading, trail_lengths = initial_headings, (REAR_AXLE_FRACTION - _GUIDE_POINT_FRACTION) * lengths
    for step, guide_point in enumerate(guide_points):
        displacement = guide_point - guide_points[max(step - 1, 0)]
        # The tractrix: while the guide point moves straight, tan(heading_error / 2) decays with distance.
        heading_error = wrap_angle(vector_to_heading(displacement) - heading)
        heading = (
            heading
            + heading_error
            - 2 * np.arctan(np.tan(heading_error / 2) * np.exp(-np.linalg.norm(displacement, axis=1) / trail_lengths))
        )
        poses[step, :, :2] = guide_point - ((0.5 - _GUIDE_POINT_FRACTION) * lengths)[:, None] * heading_to_vector(
            heading
        )
        poses[step, :, 2] = heading
    return poses
