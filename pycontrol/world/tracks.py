"""Actor tracks over time: the output of the traffic simulation, and the input for posing actor models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_spec.motion import ActorKind

# The maximum length, width and height of a model of each kind, excluding mirrors, swinging limbs and umbrellas.
ACTOR_SIZES: dict[ActorKind, tuple[float, float, float]] = {
    "kei": (3.395, 1.475, 1.8),
    "hatchback": (4.1, 1.72, 1.6),
    "sedan": (4.6, 1.78, 1.48),
    "estate": (4.75, 1.82, 1.55),
    "suv": (4.8, 1.9, 1.85),
    "minivan": (4.7, 1.73, 1.95),
    "van": (5.0, 1.92, 2.45),
    "pickup": (5.3, 1.92, 1.92),
    "taxi": (4.4, 1.695, 1.95),
    "truck": (5.2, 1.9, 2.9),
    "bus": (10.5, 2.49, 3.25),
    "double_decker": (10.5, 2.49, 4.3),
    "bicycle": (1.8, 0.6, 1.85),
    "scooter": (1.85, 0.7, 1.7),
    "pedestrian": (0.4, 0.55, 1.9),
}
BUS_KINDS: tuple[ActorKind, ...] = ("bus", "double_decker")

# Tracks extend this far beyond both ends of a sequence. A pose that sampled farther would depend on the frame count.
TRACK_MARGIN_S = 3.0


def get_actor_sizes(kinds: Sequence[ActorKind]) -> np.ndarray:
    """(actors, 3) lengths, widths and heights."""
    return np.array([ACTOR_SIZES[kind] for kind in kinds]).reshape(-1, 3)


@dataclass(frozen=True, eq=False)
class Tracks:
    """Smooth paths, sampled uniformly and finely enough for linear interpolation."""

    kinds: tuple[ActorKind, ...]
    start_s: float
    step_s: float
    # float32 (steps, actors, 5): x, y, z of the ground under the centre, heading (unwrapped), and distance covered
    samples: np.ndarray
    jumping: np.ndarray  # bool (steps, actors): whether a pedestrian's jump animation is requested

    def select_actors(self, actors: Sequence[int]) -> Tracks:
        kinds = tuple(self.kinds[actor] for actor in actors)
        return replace(self, kinds=kinds, samples=self.samples[:, actors], jumping=self.jumping[:, actors])

    def sample_at(self, time_s: float | np.ndarray, actors: np.ndarray) -> np.ndarray:
        """Interpolate the samples of the given actors, at one time or at times that broadcast against them."""
        fractional_steps = (np.asarray(time_s) - self.start_s) / self.step_s
        step_indices = np.floor(fractional_steps).astype(int)
        first, second = self.samples[step_indices, actors], self.samples[step_indices + 1, actors]
        return first + (second - first) * (fractional_steps - step_indices)[..., None]
