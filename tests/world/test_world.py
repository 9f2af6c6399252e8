"""A complete world, built on the city that the rest of the suite also uses."""

import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Lamp
from pycontrol.world.world import build_world


@pytest.fixture(scope="module")
def night_world(tiny_recipe):
    recipe = tiny_recipe("sequences.0.hour=22", "sequences.0.traffic={vehicles: 0.3, pedestrians: 0.2}")
    return build_world(recipe, recipe.sequences[0])


def test_at_night_all_but_parked_vehicles_are_lit(night_world):
    is_lit = (night_world.get_frame_state(0).lamps & Lamp.DARK).astype(bool)
    is_parked = np.array(
        [0 < instance.object_id <= night_world.city.object_count for instance in night_world.scene.instances]
    )
    assert is_parked.any() and (is_lit == ~is_parked).all()


def test_ego_headlamps_are_symmetric_and_ahead_of_the_camera(night_world):
    state, lights = night_world.get_frame_state(7), night_world.scene.instances[-1].mesh.lights
    camera_from_car = np.linalg.inv(state.camera.world_from_camera) @ state.world_from_mesh[-1]
    lamps = {light.position for light in lights}
    (left, down, ahead, _), (right, *_) = sorted((camera_from_car @ (*lamp, 1)).tolist() for lamp in lamps)
    assert left == pytest.approx(-right, abs=1e-3) and 0.5 < down < 1.2 and 0.5 < ahead < 2


def test_actors_stand_on_the_ground(night_world):
    x, y, z = night_world.motion.tracks.sample_at(1.0, np.arange(len(night_world.object_ids)))[:, :3].T
    # An actor that is stepping over a kerb is between the two heights.
    assert (np.abs(z - night_world.city.get_ground_height(np.column_stack([x, y]))) < 0.01).mean() > 0.95
    assert z.min() >= 0 and z.max() == pytest.approx(0.15)


def test_a_time_past_the_end_is_rejected(night_world):
    with pytest.raises(FogtownError, match="give it more frames"):
        night_world.get_state_at(60)


def test_a_path_into_the_ground_is_rejected_with_its_time(tiny_recipe):
    frames = "[{time_s: 0, position: [0, 0, 400], yaw_deg: 0}, {time_s: 1, position: [0, 0, -400], yaw_deg: 0}]"
    recipe = tiny_recipe(f"sequences.0.trajectory={{keyframes: {frames}}}")
    with pytest.raises(FogtownError, match=r"the camera enters .* at 0\.\d\d s"):
        build_world(recipe, recipe.sequences[0])
