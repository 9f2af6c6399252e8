"""The composition of each region's vehicle fleet."""

from collections.abc import Mapping

import numpy as np

from dataset_spec.motion import ActorKind
from dataset_spec.scenery import RegionName

KindWeights = Mapping[ActorKind, float]

# The weights of a region's three tables add up to 100.
PRIVATE_CAR_WEIGHTS: dict[RegionName, KindWeights] = {
    "japan": {"kei": 23, "hatchback": 13, "sedan": 8, "minivan": 13, "suv": 7, "estate": 2},
    "europe": {"hatchback": 29, "sedan": 9, "minivan": 5, "suv": 15, "estate": 11, "van": 9, "pickup": 1},
    "usa": {"hatchback": 6, "sedan": 26, "minivan": 5, "suv": 29, "estate": 2, "van": 4, "pickup": 14},
}
COMMERCIAL_WEIGHTS: dict[RegionName, KindWeights] = {
    "japan": {"taxi": 8, "van": 4, "truck": 7, "bus": 2.5},
    "europe": {"taxi": 3, "truck": 3, "bus": 1.7, "double_decker": 0.8},
    "usa": {"taxi": 2, "truck": 4, "bus": 2},
}
TWO_WHEELER_WEIGHTS: dict[RegionName, KindWeights] = {
    "japan": {"bicycle": 7.5, "scooter": 5},
    "europe": {"bicycle": 10, "scooter": 2.5},
    "usa": {"bicycle": 5, "scooter": 1},
}


def sample_weighted[Option](rng: np.random.Generator, weights: Mapping[Option, float]) -> Option:
    """Sample a key of `weights`, with a probability proportional to its value."""
    remainder = rng.random() * sum(weights.values())
    for option, weight in weights.items():
        if (remainder := remainder - weight) < 0:
            return option
    return max(weights, key=weights.__getitem__)
