"""The subprocess of `simulator`: steps libsumo through the job in the working directory."""

import json
from itertools import chain
from pathlib import Path

import libsumo
import numpy as np

from pycontrol.world.timing import SCRIPT_START_S, time_to_step
from pycontrol.world.traffic.perception import EgoDriver
from pycontrol.world.traffic.yielding import YieldController


def main() -> None:
    job = json.loads(Path("job.json").read_text("utf-8"))
    agent_ids = [str(index) for index in range(job["vehicles"] + job["people"])]
    vehicle_ids, pedestrian_ids = agent_ids[: job["vehicles"]], agent_ids[job["vehicles"] :]
    positions = np.empty((job["steps"], len(agent_ids), 2), np.float32)
    obstacles = np.load("obstacles.npy")
    ego_driver = None if job["ego_index"] is None else EgoDriver(job["ego_index"], np.load("occluders.npy"))

    libsumo.start(["sumo", *job["options"]])
    for agent_id in vehicle_ids:
        # Routes need no lane changes, and SUMO's own would slide queued cars sideways.
        libsumo.vehicle.setLaneChangeMode(agent_id, 0)
    yield_controller = YieldController(vehicle_ids, obstacles, ego_driver)
    script_start_step = time_to_step(SCRIPT_START_S)
    for step in range(job["steps"]):
        libsumo.simulationStep()
        step_positions = chain(
            map(libsumo.vehicle.getPosition, vehicle_ids), map(libsumo.person.getPosition, pedestrian_ids)
        )
        positions[step] = np.fromiter(chain.from_iterable(step_positions), np.float32).reshape(-1, 2)
        if step == script_start_step and job["speed_override"]:
            agent_index, speed = job["speed_override"]
            _set_max_speed(agent_ids[agent_index], agent_index < len(vehicle_ids), speed, job["town_speed_limit"])
        if step >= script_start_step and obstacles.size:
            yield_controller.control_vehicles(step - script_start_step, positions[step, : len(vehicle_ids)])
    if libsumo.vehicle.getIDCount() + libsumo.person.getIDCount() != len(agent_ids):
        raise RuntimeError("an agent left the simulation before its last step")
    libsumo.close()
    np.save("positions.npy", positions)


def _set_max_speed(agent_id: str, is_vehicle: bool, speed: float, town_speed_limit: float) -> None:
    if is_vehicle:
        libsumo.vehicle.setMaxSpeed(agent_id, speed)
        libsumo.vehicle.setSpeedFactor(agent_id, max(1.0, speed / town_speed_limit))
    else:
        libsumo.person.setSpeedFactor(agent_id, speed / libsumo.person.getMaxSpeed(agent_id))


if __name__ == "__main__":
    main()
