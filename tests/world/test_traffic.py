"""Ambient traffic, checked geometrically against the street network."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial import KDTree

from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Lamp
from pycontrol.scene.transforms import normalize
from pycontrol.world.network.model import SignalPlan
from pycontrol.world.timing import WARM_UP_S
from pycontrol.world.traffic.population import generate_population
from pycontrol.world.traffic.routes import Router
from pycontrol.world.traffic.signals import get_signal_lamps
from tests.oracles.streets import TrafficAudit, plan_network_motion

DURATION_S = 120
AUDITED_CITIES = [("downtown", 11), ("residential", 12), ("waterfront", 13), ("downtown", 3, "europe")]


@pytest.fixture(scope="module", params=AUDITED_CITIES, ids=str)
def audit(request, network_factory, recipe_factory):
    network = network_factory(*request.param)
    return TrafficAudit(network, plan_network_motion(network, recipe_factory(frames=DURATION_S)), DURATION_S)


def test_no_actors_overlap(audit):
    assert audit.find_overlaps() == {}


def test_vehicles_stay_on_the_road_and_pedestrians_on_sidewalks_and_crossings(audit):
    vehicles, pedestrians = audit.find_off_road_actors()
    assert len(vehicles) == 0
    # A crowd that waits at a corner may extend beyond the kerb.
    assert len(pedestrians) <= 0.01 * audit.is_pedestrian.sum()


def test_traffic_keeps_to_the_driving_side(audit):
    assert audit.compute_left_hand_fraction() == pytest.approx(float(audit.network.keeps_left), abs=0.01)


def test_signals_are_obeyed(audit):
    lamps, on_red = Counter(audit.get_stop_line_lamps()), audit.get_red_crossing_flags()
    # Occasionally a vehicle that has stopped on the line to turn starts as the yellow phase ends.
    assert lamps[Lamp.GREEN] > 50 and lamps[Lamp.RED] < 0.005 * lamps[Lamp.GREEN]
    assert len(on_red) > 50 and np.mean(on_red) < 0.005


def test_pedestrians_wait_behind_the_kerb(audit):
    spans = np.array(
        [
            crossing.centre
            for junction in audit.network.junctions
            if junction.signal_plan
            for crossing in junction.crossings
        ]
    )
    ends, inwards = spans.reshape(-1, 2), normalize(spans[:, ::-1] - spans).reshape(-1, 2)
    speed = audit.speed[::20, audit.is_pedestrian]
    waiting = audit.xy[: len(audit.speed) : 20, audit.is_pedestrian][(speed < 0.1) & (speed.max(axis=0) > 0.5)]
    distance, nearest = KDTree(ends).query(waiting)
    behind = ((ends[nearest] - waiting) * inwards[nearest]).sum(axis=1)[distance < 2.5]
    assert len(behind) > 100 and (behind > 0.4).mean() > 0.95


def test_acceleration_speed_and_lateral_slip_are_bounded(audit):
    assert audit.compute_max_accelerations()[~audit.is_pedestrian].max() < 9.81
    assert audit.speed[:, audit.is_pedestrian].max() < 3
    assert audit.compute_max_lateral_speed() < 0.2


def test_vehicles_queue_and_turn_without_gridlock(audit):
    vehicles = ~audit.is_pedestrian
    assert (audit.compute_max_wait_times() > 10).mean() > 0.1
    assert audit.compute_max_wait_times().max() < DURATION_S - 1
    assert (audit.speed[-100:, vehicles] > 0.5).mean() > 0.5
    assert ((audit.ahead[0] * audit.ahead).sum(-1).min(axis=0)[vehicles] < 0.2).mean() > 0.3


def test_the_ego_car_has_actors_in_view_and_keeps_moving(audit):
    pedestrians, ahead, oncoming = audit.count_visible_actors().T
    assert pedestrians[0] >= 5 and ahead[0] + oncoming[0] >= 2
    assert pedestrians[len(pedestrians) // 2 :].mean() > 3 and (ahead + oncoming)[len(pedestrians) // 2 :].mean() > 0.5
    speed = audit.compute_camera_speeds()
    assert speed[:30].min() > 3 and (speed > 1).mean() > 0.4


@pytest.mark.parametrize("keys", [{}, {"trajectory": "walk", "actors": [{"kind": "bus", "position": [0, 0]}]}])
def test_motion_does_not_depend_on_the_frame_count(network_factory, recipe_factory, keys):
    network = network_factory("residential", 12)
    short, long = (plan_network_motion(network, recipe_factory(frames=frames, **keys)) for frames in (2, 40))
    assert short.tracks.kinds == long.tracks.kinds and short.seeds == long.seeds
    # A pose samples the tracks up to 3 s ahead.
    steps = round((2 + 3 - short.tracks.start_s) / short.tracks.step_s)
    assert np.array_equal(short.tracks.samples[:steps], long.tracks.samples[:steps])
    assert np.array_equal(short.camera(np.arange(3.0)), long.camera(np.arange(3.0)))


def test_density_scales_the_population(network_factory, recipe_factory):
    router = Router(network_factory("downtown", 11))
    default_population, scaled_population = (
        generate_population(router, recipe_factory(traffic=traffic).sequences[0].traffic, 1, {})
        for traffic in ({}, {"vehicles": 0.5, "pedestrians": 2})
    )
    assert len(scaled_population.vehicles) == pytest.approx(len(default_population.vehicles) / 2, abs=2)
    assert len(scaled_population.pedestrians) == pytest.approx(len(default_population.pedestrians) * 2, abs=2)


@pytest.mark.parametrize(("kind", "speed", "height"), [("drive", 4.0, 1.5), ("walk", 0.8, 1.6)])
def test_a_camera_without_traffic_keeps_its_speed_and_height(network_factory, recipe_factory, kind, speed, height):
    trajectory = {"kind": kind, "speed_m_s": speed, "mount": {"height_m": height, "forward_m": 0}}
    recipe = recipe_factory(trajectory=trajectory, traffic={"vehicles": 0, "pedestrians": 0})
    motion = plan_network_motion(network_factory("residential", 12), recipe)
    positions = motion.camera(np.arange(10.0))[:, :3, 3]
    assert motion.tracks.kinds == ()
    assert np.linalg.norm(np.diff(positions, axis=0), axis=1).max() == pytest.approx(speed, rel=0.05)
    assert positions[:, 2] == pytest.approx(height)


def test_exceeding_the_actor_seconds_limit_is_rejected(network_factory, recipe_factory):
    with pytest.raises(FogtownError, match="actor-seconds; lower traffic"):
        plan_network_motion(network_factory("downtown", 11), recipe_factory(frames=3600, traffic={"pedestrians": 3}))


def test_a_crossing_signal_blinks_during_the_clearance_phase():
    plan = SignalPlan((5, 7, 3, 5), ("GG", "Gr", "yr", "rr"), offset=WARM_UP_S)
    lamp_states = [
        {tuple(get_signal_lamps(plan, start + step / 10)) for step in range(20)} for start in (1, 6, 12.5, 16)
    ]
    assert lamp_states == [
        {(Lamp.GREEN, Lamp.GREEN)},
        {(Lamp.GREEN, Lamp.GREEN), (Lamp.GREEN, Lamp.NONE)},
        {(Lamp.YELLOW, Lamp.RED)},
        {(Lamp.RED, Lamp.RED)},
    ]
