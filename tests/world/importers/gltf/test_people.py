import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from dataset_spec.errors import FogtownError
from pycontrol.scene.skinning import skin_mesh
from pycontrol.world.actors import build_actor_set
from tests.oracles.gltf_files import build_humanoid_gltf, build_robot_gltf
from tests.oracles.paths import compute_world_vertices, create_arc_tracks, measure_ground_contact


def build_pedestrian(custom_models, **path):
    return build_actor_set(create_arc_tracks(["pedestrian"], **path), [0], 1, models=custom_models)


@pytest.mark.parametrize("rigged", [True, False])
def test_character_without_clips_uses_the_retargeted_walk(load_models, caplog, rigged):
    custom_models = load_models("pedestrians", build_humanoid_gltf(rigged))
    assert ("guessed from its shape" in caplog.text) != rigged
    lowest, highest, slide = measure_ground_contact(
        build_pedestrian(custom_models, speed=1.3), np.arange(0, 1.2, 0.02), contact_m=0.0005
    )
    assert (lowest, highest) == pytest.approx((0, 0), abs=0.006)
    assert slide < 0.08
    (standing,), (striding,) = (
        compute_world_vertices(build_pedestrian(custom_models), 0),
        compute_world_vertices(build_pedestrian(custom_models, speed=1.3), 0.3),
    )
    depth, width, height = np.ptp(standing, axis=0)
    assert (depth < 0.45, width < 0.7, height) == (True, True, pytest.approx(1.8, abs=0.03))  # the arms are lowered
    assert np.abs(striding - (0.39, 0, 0) - standing)[standing[:, 2] < 0.1].max() > 0.1
    assert compute_world_vertices(build_pedestrian(custom_models, jumping=True), 0.5)[0][:, 2].min() == pytest.approx(
        0.32, abs=0.01
    )


def test_backward_facing_character_is_rejected(load_models):
    with pytest.raises(FogtownError, match=r"its toes point backwards; set forward: \+z"):
        load_models("pedestrians", build_humanoid_gltf(), forward="-z")


@pytest.mark.parametrize("root_motion", [True, False])
@pytest.mark.parametrize("speed", [0.6, 1.7])
def test_a_walk_clip_keeps_its_feet_planted_at_any_speed(load_models, root_motion, speed):
    custom_models = load_models("pedestrians", build_robot_gltf(root_motion))
    assert custom_models.people[0].walk.knots[-1] == pytest.approx(1.2, abs=0.01)
    walker = build_pedestrian(custom_models, speed=speed)
    lowest, highest, slide = measure_ground_contact(walker, np.arange(0, 1.3 / speed, 0.02), contact_m=0.0005)
    assert (lowest, highest) == pytest.approx((0, 0), abs=0.004)
    assert slide < 0.05 * speed
    assert compute_world_vertices(walker, 4)[0][:, 0].mean() == pytest.approx(4 * speed, abs=0.1)


def test_stationary_character_plays_the_idle_clip_and_can_jump(load_models):
    custom_models = load_models("pedestrians", build_robot_gltf())
    heights = [
        compute_world_vertices(build_pedestrian(custom_models), time_s)[0][:, 2].max()
        for time_s in np.arange(0, 2, 0.05)
    ]
    assert (min(heights), max(heights)) == pytest.approx((1.7, 1.8), abs=0.006)
    assert compute_world_vertices(build_pedestrian(custom_models, jumping=True), 0.5)[0][:, 2].min() == pytest.approx(
        0.32, abs=0.001
    )


@pytest.mark.parametrize("interpolation", ["LINEAR", "STEP", "CUBICSPLINE"])
def test_keyframe_interpolation_matches_the_specification(load_models, interpolation):
    file, start, end = build_robot_gltf(), np.array([0, 0, 0, 1.0]), -Rotation.from_euler("y", 2.0).as_quat()
    keys = (
        [0 * start, start, (0, 0.5, 0, 0), 0 * end, -end, 0 * end] if interpolation == "CUBICSPLINE" else [start, end]
    )
    file.add_clip("Turn", [1, 3], (0, "rotation", keys), interpolation=interpolation)
    (character,) = load_models("pedestrians", file, clips={"stand": "Turn"}).people
    t = 0.25
    cubic = (
        (2 * t**3 - 3 * t**2 + 1) * start
        + 2 * (t**3 - 2 * t**2 + t) * np.array([0, 0.5, 0, 0])
        + (2 * t**3 - 3 * t**2) * end
    )
    expected = {"LINEAR": Slerp([0, 1], Rotation.from_quat([start, end]))(t), "CUBICSPLINE": Rotation.from_quat(cubic)}
    angle = expected.get(interpolation, Rotation.identity()).as_rotvec()[1]
    trunk = character.mesh.positions[:, 2] > 1
    before, after = (
        skin_mesh(character.mesh, bones)[0][trunk] for bones in character.stand.sample_bones(np.array([0, 2 * t]))
    )
    rotation, _ = Rotation.align_vectors(
        *(np.vstack([points - points.mean(axis=0), (0, 0, 1)]) for points in (after, before))
    )
    np.testing.assert_allclose(rotation.as_rotvec(), (0, 0, angle), atol=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"clips": {"walk": "Wlak"}}, "has no clip 'Wlak'; use one of: Walk_Backwards, Walk, Idle"),
        ({"clips": {"walk": "Idle"}}, "do not walk forwards in the clip 'Idle'"),
        ({"forward": "-z"}, "do not walk forwards in the clip 'Walk'; set forward"),
        ({"forward": "+x"}, "seems to face sideways"),
        ({"scale": 100}, "is 170 m tall, but a person is 0.8 to 2.3 m; set scale: 1 "),
    ],
)
def test_invalid_pedestrian_setting_raises_a_descriptive_error(load_models, keys, message):
    with pytest.raises(FogtownError, match=message):
        load_models("pedestrians", build_robot_gltf(), **keys)
