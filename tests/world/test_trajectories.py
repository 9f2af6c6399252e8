"""Scripted camera paths, their collisions, and the map."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec.errors import FogtownError
from pycontrol.world.motion import ScriptedMotion, compute_frame_times, plan_motion
from pycontrol.world.splines import fit_spline
from pycontrol.world.town_map import draw_map
from pycontrol.world.trajectories.collisions import find_collisions
from tests.oracles.streets import FlatCity


@pytest.fixture
def city(network_factory):
    courtyard = shapely.box(10, -20, 50, 20) - shapely.box(20, -10, 40, 10)
    return FlatCity(network_factory("residential", 12), (courtyard,), (8.0,))


@pytest.fixture
def scripted_motion_factory(city, recipe_factory):
    def create_scripted_motion(trajectory, **keys):
        recipe = recipe_factory(trajectory=trajectory, traffic={"vehicles": 0, "pedestrians": 0}, **keys)
        return ScriptedMotion(recipe, recipe.sequences[0], city)

    return create_scripted_motion


def create_keyframes(*rows, **orientation):
    return {"keyframes": [{"time_s": row[0], "position": row[1:], **(orientation or {"yaw_deg": 0})} for row in rows]}


def test_keyframes_are_interpolated_exactly_and_smoothly(scripted_motion_factory):
    rows = [(0, 0, 0, 2), (2, 10, 0, 3), (3, 14, 4, 2), (7, 14, 20, 2)]
    path = scripted_motion_factory(create_keyframes(*rows, look_at=[30, 30, 1])).camera
    assert path(np.array(rows)[:, 0])[:, :3, 3] == pytest.approx(np.array(rows)[:, 1:])
    poses = path(np.arange(0, 7, 0.001))
    # A discontinuity in linear or angular velocity would give a value a thousand times larger.
    assert np.abs(np.diff(poses, 2, axis=0)).max() < 2e-5
    to_target = (30, 30, 1) - poses[:, :3, 3]
    assert poses[:, :3, 2] == pytest.approx(to_target / np.linalg.norm(to_target, axis=1, keepdims=True))
    assert np.abs(poses[:, 2, 0]).max() < 1e-12


def test_yaw_is_interpolated_along_the_shortest_arc(scripted_motion_factory):
    frames = [{"time_s": time_s, "position": [0, 0, 2], "yaw_deg": yaw} for time_s, yaw in ((0, 350), (2, 10))]
    right, down, forward = scripted_motion_factory({"keyframes": frames}).camera(np.array([1.0]))[0, :3, :3].T
    assert np.array([right, down, forward]) == pytest.approx(np.array([(0, -1, 0), (0, 0, -1), (1, 0, 0)]), abs=1e-9)


@given(st.lists(st.tuples(st.floats(0.01, 5), st.floats(-50, 50)), min_size=2, max_size=8))
def test_a_spline_never_overshoots(steps):
    times, values = np.cumsum([step for step, _ in steps]), np.array([value for _, value in steps])
    interpolated = fit_spline(times, values)(np.linspace(times[:-1], times[1:], 20).ravel()).reshape(20, -1)
    assert (interpolated >= np.minimum(values[:-1], values[1:]) - 1e-6).all()
    assert (interpolated <= np.maximum(values[:-1], values[1:]) + 1e-6).all()


def test_an_orbit_circles_its_centre(scripted_motion_factory):
    orbit = {"centre": [5, 6, 1], "radius_m": 4, "height_m": 3, "period_s": 8, "clockwise": True}
    poses = scripted_motion_factory({"orbit": orbit}).camera(np.array([0.0, 2.0]))
    assert poses[:, :3, 3] == pytest.approx(np.array([(9, 6, 4), (5, 2, 4)]))
    assert poses[:, :3, 3] + 5 * poses[:, :3, 2] == pytest.approx(np.array([(5, 6, 1)] * 2))


def test_mount_angles_shake_and_body_pitch_rotate_the_camera(scripted_motion_factory):
    static_trajectory, times = create_keyframes((0, 0, 0, 2)), np.arange(0, 200, 0.05)
    rotated_poses = scripted_motion_factory(static_trajectory | {"mount": {"yaw_deg": 90, "pitch_deg": -30}}).camera(
        times[:1]
    )
    assert rotated_poses[0, :3, 2] == pytest.approx((0, 3**0.5 / 2, -0.5))
    shaken_poses = scripted_motion_factory(static_trajectory | {"shake_deg": 0.5}).camera(times)
    assert np.degrees(shaken_poses[:, 1:3, 2].std(axis=0)) == pytest.approx(0.5, rel=0.15)
    braking = create_keyframes((0, 0, 0, 2), (2, 20, 0, 2), (5, 32, 0, 2), (9, 32, 0, 2)) | {"body_pitch": 1}
    assert np.degrees(scripted_motion_factory(braking).camera(np.array([3.5]))[0, 2, 2]) < -0.5


@pytest.mark.parametrize(
    ("rows", "frames", "expected"),
    [
        ([(0, 0, 0, 2), (9, 45, 0, 2)], 10, [("a building", 2), ("a building", 8)]),
        ([(0, 0, 0, 2), (9, 45, 0, 2)], 2, []),
        ([(0, 0, 0, 9), (9, 45, 0, 9)], 10, []),
        ([(0, 0, 0, 3), (8, 0, 0, -1)], 10, [("the ground", 6)]),
    ],
)
def test_collisions_are_found_with_their_times(scripted_motion_factory, city, rows, frames, expected):
    scripted_motion = scripted_motion_factory(create_keyframes(*rows), frames=frames)
    collisions = find_collisions(scripted_motion.camera, compute_frame_times(scripted_motion.sequence), city)
    assert [(collision.obstacle, round(collision.time_s, 1)) for collision in collisions] == expected


def test_the_map_draws_the_path_and_marks_collisions(scripted_motion_factory, city):
    scripted_motion = scripted_motion_factory(
        create_keyframes((0, 0, 0, 2), (9, 45, 0, 2)), actors=[{"kind": "bus", "position": [0, 30]}]
    )
    motion = plan_motion(scripted_motion)
    collisions = find_collisions(motion.camera, compute_frame_times(scripted_motion.sequence), city)
    image = cv2.imdecode(
        np.frombuffer(draw_map(city, scripted_motion.sequence, motion, collisions, "png"), np.uint8), 1
    )
    close_up = image[:, image.shape[1] // 2 :, ::-1]
    camera, collision_marker, bus = (
        np.argwhere((close_up == rgb).all(-1)) for rgb in ((0, 80, 208), (224, 0, 0), (224, 112, 0))
    )
    assert np.ptp(camera[:, 1]) > 5 * np.ptp(camera[:, 0])
    assert camera[:, 1].min() < collision_marker[:, 1].min() < camera[:, 1].max()
    assert bus[:, 0].max() < camera[:, 0].min()


@pytest.mark.parametrize(
    ("trajectory", "message"),
    [
        ({"keyframes": [{"time_s": 0, "position": [0, 0, 1]}]}, "add look_at or yaw_deg"),
        (create_keyframes((1, 0, 0, 1), (0, 1, 0, 1)), "list them in order"),
        (create_keyframes((0, 0, 0, 1)) | {"orbit": {}}, "keep only one of"),
        ({"kind": "orbit", "speed_m_s": 2}, "its own timing"),
    ],
)
def test_contradictory_trajectories_are_rejected(recipe_factory, trajectory, message):
    with pytest.raises(FogtownError, match=message):
        recipe_factory(trajectory=trajectory)
