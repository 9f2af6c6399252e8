"""The invisible car or pedestrian that carries the camera."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.world.tracks import Tracks


class Carrier(NamedTuple):
    kind: ActorKind
    sample_poses: Callable[[np.ndarray], np.ndarray]  # from times to x, y, z and heading, in a new last axis

    @classmethod
    def from_track(cls, track: Tracks) -> Self:
        return cls(track.kinds[0], lambda times: track.sample_at(times, np.array(0))[..., :4])
