"""How traffic behaves over two minutes in each city, and what simulating it costs.

Run from the repository's root: python -m benchmarks.traffic [behaviour | speed]
"""

import os
import sys
import time
from collections import Counter

import numpy as np

from dataset_spec.loading import load_recipe
from pycontrol.scene.model import Lamp
from pycontrol.world.city import load_city
from pycontrol.world.motion import ScriptedMotion, plan_motion
from pycontrol.world.network import build_network
from pycontrol.world.world import World
from tests.oracles.streets import TrafficAudit, plan_network_motion

SEEDS, SECONDS = (21, 22, 23, 24), 120


def make_recipe(seed: int = 7, **keys: object):
    return load_recipe("demo", [f"seed={seed}", *(f"sequences.0.{key}={value}" for key, value in keys.items())])


def compute_metrics(audit: TrafficAudit) -> dict[str, float]:
    lamps, neighbour_counts, off_network = (
        Counter(audit.get_stop_line_lamps()),
        audit.count_visible_actors(),
        audit.find_off_road_actors(),
    )
    vehicles = ~audit.is_pedestrian
    return {
        "vehicles": vehicles.sum(),
        "people": audit.is_pedestrian.sum(),
        "pairs that overlap": len(audit.find_overlaps()),
        "vehicles that leave the road": len(off_network[0]),
        "people who step off a walk or crossing": len(off_network[1]),
        "vehicles that pass a red signal, %": 100 * lamps[Lamp.RED] / lamps.total(),
        "people who step out on red, %": 100 * np.mean(audit.get_red_crossing_flags()),
        "vehicles moving in the last 20 s, %": 100 * (audit.speed[-100:, vehicles] > 0.5).mean(),
        "longest wait, s": audit.compute_max_wait_times().max(),
        "camera moving, %": 100 * (audit.compute_camera_speeds() > 1).mean(),
        "people within 60 m, first frame": neighbour_counts[0, 0],
        "vehicles within 60 m, first frame": neighbour_counts[0, 1:].sum(),
        "people within 60 m, mean": neighbour_counts[:, 0].mean(),
        "vehicles within 60 m, mean": neighbour_counts[:, 1:].sum(axis=1).mean(),
    }


def report_behaviour() -> None:
    for city in ("downtown", "residential", "waterfront"):
        runs = []
        for seed in SEEDS:
            network, recipe = build_network(city, seed), make_recipe(seed, city=city, frames=SECONDS, fps=1)
            runs.append(compute_metrics(TrafficAudit(network, plan_network_motion(network, recipe), SECONDS)))
        print(city)
        for name in runs[0]:
            print(
                f"  {name}:", ", ".join(f"{run[name]:.3g}" if run[name] < 100 else f"{run[name]:.0f}" for run in runs)
            )


def report_speed() -> None:
    city = load_city("downtown", 7)
    for density, seconds in (0.008, 10), (1, 10), (1, 100), (2, 10):
        recipe = make_recipe(traffic=f"{{vehicles: {density}, pedestrians: {density}}}", frames=10 * seconds, fps=10)
        start = sum(os.times()[:4])
        motion = plan_motion(ScriptedMotion(recipe, recipe.sequences[0], city))
        simulation_s = sum(os.times()[:4]) - start
        world, start = World(recipe, recipe.sequences[0], city, motion), time.process_time()
        for frame in range(50):
            world.get_frame_state(frame)
        state_ms = (time.process_time() - start) / 50 * 1000
        print(f"{len(motion.tracks.kinds)} actors, {seconds} s: {simulation_s:.1f} s of CPU; a state {state_ms:.1f} ms")


if __name__ == "__main__":
    for name in sys.argv[1:] or ("behaviour", "speed"):
        {"behaviour": report_behaviour, "speed": report_speed}[name]()
