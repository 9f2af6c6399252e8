"""Measure the CPU time that one city's vehicles and people take to build: `python -m benchmarks.actors`."""

import time
from typing import get_args

import numpy as np

from dataset_spec.scenery import RegionName
from pycontrol.world.actors import ActorStyle, build_actor_set, create_parked_vehicle, sample_parked_car_kind
from pycontrol.world.actors.fleet import COMMERCIAL_WEIGHTS, PRIVATE_CAR_WEIGHTS, TWO_WHEELER_WEIGHTS, sample_weighted
from pycontrol.world.tracks import Tracks


def measure_build_times(style: ActorStyle) -> tuple[float, float]:
    """Return the CPU seconds for the parked vehicles and for the moving actors."""
    rng, start_s = np.random.default_rng(0), time.process_time()
    for index in range(400):
        create_parked_vehicle(sample_parked_car_kind(rng, style) if index % 8 else "bicycle", rng, np.eye(4), 1, style)
    parked_s = time.process_time()
    tables = PRIVATE_CAR_WEIGHTS, COMMERCIAL_WEIGHTS, TWO_WHEELER_WEIGHTS
    weights = {kind: weight for table in tables for kind, weight in table[style.region].items()}
    kinds = [sample_weighted(rng, weights) if index < 200 else "pedestrian" for index in range(880)]
    tracks = Tracks(tuple(kinds), 0.0, 0.1, np.zeros((2, len(kinds), 5), np.float32), np.zeros((2, len(kinds)), bool))
    build_actor_set(tracks, range(len(kinds)), 1, style=style)
    return parked_s - start_s, time.process_time() - parked_s


def main() -> None:
    create_parked_vehicle("kei", np.random.default_rng(0), np.eye(4), 1)  # loads the compiled kernels
    print("| Region | Parked | Moving |\n|---|---|---|")
    for seed, region in enumerate(get_args(RegionName), start=1):
        parked_s, moving_s = measure_build_times(ActorStyle(seed, region, "autumn"))
        print(f"| `{region}` | {parked_s:.1f} s | {moving_s:.1f} s |")


if __name__ == "__main__":
    main()
