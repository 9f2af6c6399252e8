"""Independent viewpoints: for each frame, the camera's car stands at another free position in a lane."""

import math
from functools import lru_cache

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.network.polylines import resample_polyline
from pycontrol.world.tracks import ACTOR_SIZES, Tracks, get_actor_sizes
from pycontrol.world.traffic.boxes import compute_overlap_mask, create_boxes, heading_to_vector, rotate_left
from pycontrol.world.traffic.smoothing import vector_to_heading

_STATION_STEP_M = 1.0
_CANDIDATE_COUNT = 48
# The probability of a metre of each kind of path, relative to one of the lane nearest the sidewalk.
_INNER_LANE_WEIGHT, _JUNCTION_WEIGHT = 0.35, 0.15
# Headings follow Student's t distribution: mostly along the lane, and sometimes towards the roadside.
_HEADING_SCALE, _HEADING_DEGREES_OF_FREEDOM, _MAX_HEADING_OFFSET = math.radians(5), 2, math.radians(40)
_MAX_LATERAL_OFFSET_M = 0.6
# The car's footprint, extended so that no vehicle ahead fills the image.
_FREE_AREA_M = np.add(ACTOR_SIZES["sedan"][:2], (7.0, 0.3))
_HALF_VIEW_SLOPE, _MAX_VIEW_DISTANCE_M, _MAX_VIEW_OFFSET_M = 0.45, 40.0, 10.0
# Classes that cover few pixels raise a viewpoint's score most: the gain, and the apparent size at which it saturates.
_RIDER_SCORE, _PEDESTRIAN_SCORE, _VEHICLE_SCORE = (2.6, 1.0), (2.2, 1.2), (1.0, 1.5)


class StillViewpoints:
    """A frame's viewpoint depends only on the seed, the frame's index and the actors at its time."""

    def __init__(self, network: StreetNetwork, tracks: Tracks, fps: float, seed: int) -> None:
        self._tracks, self._fps, self._seed = tracks, fps, seed
        self._stations, self._probabilities = _list_stations(network)
        self._sizes = get_actor_sizes(tracks.kinds)
        kinds = np.array(tracks.kinds, str)
        is_rider, is_pedestrian = np.isin(kinds, ("bicycle", "scooter")), kinds == "pedestrian"
        self._scored_groups = (
            (is_rider, _RIDER_SCORE),
            (is_pedestrian, _PEDESTRIAN_SCORE),
            (~is_rider & ~is_pedestrian, _VEHICLE_SCORE),
        )

    def sample_poses(self, times: np.ndarray) -> np.ndarray:
        """(N, 4) x, y, z and heading of the car in the frame that is nearest to each time."""
        select_pose = lru_cache(1)(self._select_pose)
        planar_poses = np.array([select_pose(max(round(time_s * self._fps), 0)) for time_s in times.tolist()])
        return np.insert(planar_poses, 2, 0.0, axis=1)

    def _select_pose(self, frame_index: int) -> np.ndarray:
        rng = np.random.default_rng([self._seed, 4, frame_index])
        candidates = rng.choice(self._stations, _CANDIDATE_COUNT, p=self._probabilities)
        lateral_offsets = rng.uniform(-_MAX_LATERAL_OFFSET_M, _MAX_LATERAL_OFFSET_M, (_CANDIDATE_COUNT, 1))
        candidates[:, :2] += lateral_offsets * rotate_left(heading_to_vector(candidates[:, 2]))
        heading_offsets = _HEADING_SCALE * rng.standard_t(_HEADING_DEGREES_OF_FREEDOM, _CANDIDATE_COUNT)
        candidates[:, 2] += heading_offsets.clip(-_MAX_HEADING_OFFSET, _MAX_HEADING_OFFSET)
        actor_poses = self._tracks.sample_at(frame_index / self._fps, np.arange(len(self._sizes)))[:, [0, 1, 3]]
        is_occupied = compute_overlap_mask(
            create_boxes(candidates, _FREE_AREA_M)[:, None], create_boxes(actor_poses, self._sizes)
        ).any(axis=1)
        # Gumbel noise samples a candidate in proportion to exp(score), so that empty streets appear too.
        scores = self._score_views(candidates, actor_poses) + rng.gumbel(size=_CANDIDATE_COUNT)
        return candidates[np.argmax(scores - 1e3 * is_occupied)]

    def _score_views(self, candidates: np.ndarray, actor_poses: np.ndarray) -> np.ndarray:
        forward, offsets = heading_to_vector(candidates[:, None, 2]), actor_poses[:, :2] - candidates[:, None, :2]
        distances, lateral_offsets = np.vecdot(offsets, forward), np.abs(np.vecdot(offsets, rotate_left(forward)))
        is_in_view = (distances < _MAX_VIEW_DISTANCE_M) & (
            lateral_offsets < np.minimum(_HALF_VIEW_SLOPE * distances, _MAX_VIEW_OFFSET_M)
        )
        apparent_sizes = is_in_view * (12 / np.maximum(distances, 8)) ** 2
        return np.sum(
            [
                gain * np.tanh(apparent_sizes[:, group].sum(axis=1) / saturation)
                for group, (gain, saturation) in self._scored_groups
            ],
            axis=0,
        )


def _list_stations(network: StreetNetwork) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) x, y and heading along the town's driving lanes and across its junctions, and their probabilities."""
    weighted_lines = []
    for street in network.streets:
        lanes = [] if street.outskirts else [lane for lane in street.lanes if lane.use == "drive"]
        weighted_lines += [(lane.centre, _INNER_LANE_WEIGHT if index else 1.0) for index, lane in enumerate(lanes)]
        weighted_lines += [(link.centre, _JUNCTION_WEIGHT) for lane in lanes for link in lane.links]
    if not weighted_lines:
        raise FogtownError("trajectory: stills needs a lane for cars, and this city has none; use keyframes")
    stations, weights = [], []
    for line, weight in weighted_lines:
        points = resample_polyline(line, _STATION_STEP_M)
        stations.append(np.column_stack([points[:-1], vector_to_heading(np.diff(points, axis=0))]))
        weights += [weight] * (len(points) - 1)
    return np.vstack(stations), np.array(weights) / sum(weights)
