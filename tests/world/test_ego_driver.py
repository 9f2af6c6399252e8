"""The camera's car reacts to a placed actor only once its driver can see it."""

import numpy as np
import pytest

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from pycontrol.scene.transforms import create_transform
from pycontrol.world.motion import ScriptedMotion, plan_motion
from tests.oracles.streets import FlatCity
from tests.oracles.synthetic_scenes import make_box_mesh

TIMES = np.arange(0, 12, 0.1)
ARRIVAL_S = 8.0  # when the unobstructed car, by then at constant speed, reaches the point where the pedestrian stops
# The path's smoothing spreads a change of speed about this far back in time.
SMOOTHING_S = 0.6


@pytest.fixture(scope="module")
def drive(network_factory, recipe_factory):
    """A function that gives the camera's planar positions and the warnings of a drive among `actors`."""

    def simulate_drive(actors=(), instances=()):
        recipe = recipe_factory(traffic={"vehicles": 0, "pedestrians": 0}, actors=list(actors), frames=12)
        city = FlatCity(network_factory("waterfront", 13), instances=instances)
        motion = plan_motion(ScriptedMotion(recipe, recipe.sequences[0], city))
        return motion.camera(TIMES)[:, :2, 3], motion.warnings

    return simulate_drive


@pytest.fixture(scope="module")
def unobstructed(drive):
    return drive()[0]


@pytest.fixture(scope="module")
def world_from_crossing(unobstructed):
    index = round(ARRIVAL_S * 10)
    dx, dy = unobstructed[index] - unobstructed[index - 10]
    assert np.hypot(dx, dy) > 5
    return create_transform(*unobstructed[index], 0, np.arctan2(dy, dx))


def make_pedestrian(world_from_crossing, *times_and_offsets):
    path = [
        {"time_s": time_s, "position": (world_from_crossing @ (0, left_m, 0, 1))[:2].tolist()}
        for time_s, left_m in times_and_offsets
    ]
    return {"kind": "pedestrian", "path": path}


def find_reaction_time(positions, unobstructed):
    return TIMES[np.argmax(np.linalg.norm(positions - unobstructed, axis=1) > 0.02)]


def test_car_does_not_brake_before_a_standing_pedestrian_moves(drive, unobstructed, world_from_crossing):
    positions, warnings = drive([make_pedestrian(world_from_crossing, (0, 2.5), (5.5, 2.5), (7, 0), (20, 0))])
    assert 5.5 - SMOOTHING_S <= find_reaction_time(positions, unobstructed) < ARRIVAL_S
    assert warnings == ()
    assert np.linalg.norm(positions - world_from_crossing[:2, 3], axis=1).min() > 1.5


def test_car_brakes_later_for_a_pedestrian_behind_a_wall(drive, unobstructed, world_from_crossing):
    # The pedestrian passes the wall's face, 1.5 m from the lane's centre, between 6.2 s and 6.7 s.
    (x, y), heading = (world_from_crossing @ (0, 10.9, 0, 1))[:2], np.arctan2(*-world_from_crossing[1::-1, 1])
    pedestrian = {"kind": "pedestrian", "position": [x, y], "heading_deg": np.degrees(heading), "speed_m_s": 1.45}
    wall = Instance(make_box_mesh((-40, -0.6), (1.5, 12), (0, 3), Label.WALL), world_from_crossing)
    in_sight_s, hidden_s = (
        find_reaction_time(drive([pedestrian], instances)[0], unobstructed) for instances in ((), (wall,))
    )
    assert in_sight_s + 0.3 < hidden_s
    assert hidden_s >= 6.2 - SMOOTHING_S
