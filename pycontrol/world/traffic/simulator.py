"""Runs SUMO on a population and returns every agent's position at each step."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pycontrol.util.scratch import open_scratch_directory
from pycontrol.world import sumo_process
from pycontrol.world.network.model import StreetNetwork
from pycontrol.world.timing import STEP_S
from pycontrol.world.traffic.perception import EgoDriver
from pycontrol.world.traffic.population import Population, build_demand_xml
from pycontrol.world.traffic.routes import Router

_OPTIONS = {
    "net-file": "net.xml",
    "route-files": "demand.xml",
    "step-length": STEP_S,
    "xml-validation": "never",
    "no-warnings": True,
    "no-step-log": True,
    # By default SUMO teleports stuck or colliding vehicles.
    "time-to-teleport": -1,
    "collision.action": "none",
    "lanechange.duration": 3,
    # After this wait, in seconds, a driver accepts a gap that makes others brake.
    "time-to-impatience": 20,
    "pedestrian.striping.stripe-width": 0.55,
    "pedestrian.striping.dawdling": 0,
    "pedestrian.striping.reserve-oncoming": 0.34,
    "pedestrian.striping.walkingarea-detail": 8,
    "pedestrian.striping.mingap-to-vehicle": 0.6,
    # A pedestrian blocked for this many seconds ignores obstacles and red signals, so it spans two signal cycles.
    "pedestrian.striping.jamtime": 120,
    "pedestrian.striping.jamtime.crossing": 4,
}


@dataclass(frozen=True)
class SpeedOverride:
    """Overrides the maximum speed of one agent."""

    agent_index: int
    speed: float


def run_sumo(
    network: StreetNetwork,
    router: Router,
    population: Population,
    step_count: int,
    obstacles: np.ndarray,
    speed_override: SpeedOverride | None = None,
    ego_driver: EgoDriver | None = None,
) -> np.ndarray:
    """(steps, agents, 2) positions: of a vehicle's front bumper, or of a pedestrian.

    `obstacles` are the boxes that vehicles yield to, at each step from `SCRIPT_START_S` until `RESERVATION_S` past
    the end.
    """
    if not population.agents:
        return np.empty((step_count, 0, 2), np.float32)
    job = {
        "options": sumo_process.format_options(_OPTIONS),
        "vehicles": len(population.vehicles),
        "people": len(population.pedestrians),
        "steps": step_count,
        "speed_override": speed_override and (speed_override.agent_index, speed_override.speed),
        "ego_index": ego_driver and ego_driver.agent_index,
        "town_speed_limit": max(street.speed_limit for street in network.streets),
    }
    with open_scratch_directory() as directory:
        (directory / "job.json").write_text(json.dumps(job), "utf-8")
        (directory / "net.xml").write_text(network.sumo_xml, "utf-8")
        demand = build_demand_xml(
            router, population, step_count * STEP_S, speed_override.speed if speed_override else 0
        )
        (directory / "demand.xml").write_text(demand, "utf-8")
        np.save(directory / "obstacles.npy", obstacles)
        if ego_driver:
            np.save(directory / "occluders.npy", ego_driver.occluders)
        # libsumo allows one simulation per process and loads its own BLAS and Arrow, so it runs in a subprocess.
        search_path = os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path)
        command = [sys.executable, "-m", "pycontrol.world.traffic.sumo_worker"]
        sumo_process.run_process(command, directory, PYTHONPATH=search_path, OPENBLAS_NUM_THREADS="1")
        return np.load(directory / "positions.npy")
