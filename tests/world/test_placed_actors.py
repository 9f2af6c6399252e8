"""Actors and cameras that a recipe places, and how ambient traffic avoids them."""

import numpy as np
import pytest
import shapely

from dataset_spec.errors import FogtownError
from pycontrol.world.importers.gltf.asset_placement import compute_prop_footprints
from pycontrol.world.network.polylines import compute_arc_lengths, interpolate_polyline
from tests.oracles.gltf_files import GltfFile
from tests.oracles.streets import TrafficAudit, plan_network_motion

NO_TRAFFIC = {"vehicles": 0, "pedestrians": 0}
OVERHEAD_TRAJECTORY = {"keyframes": [{"time_s": 0, "position": [0, 0, 50], "look_at": [0, 1, 0]}]}


@pytest.fixture(scope="module")
def network(network_factory):
    return network_factory("waterfront", 13)


@pytest.fixture(scope="module")
def avenue_point(network):
    """A function from (`along`, `left`) to a point: metres from the middle of a central avenue's outer lane."""
    streets = [street for street in network.streets if street.street_class == "avenue" and not street.outskirts]
    lines = [next(lane.centre for lane in street.lanes if lane.use == "drive") for street in streets]
    line = min((line for line in lines if compute_arc_lengths(line)[-1] > 60), key=lambda line: np.abs(line).mean())

    def get_point(along, left=0.0):
        position, next_position = interpolate_polyline(line, compute_arc_lengths(line)[-1] / 2 + along + np.arange(2))
        return (position + left * (next_position - position)[::-1] * (-1, 1)).tolist()

    return get_point


def test_traffic_yields_to_a_pedestrian_crossing_from_behind_a_parked_bus(network, avenue_point, recipe_factory):
    path = [
        (0, avenue_point(6.5, 3.5)),
        (6, avenue_point(6.5, 3.5)),
        (11, avenue_point(6.5, -3.2)),
        (40, avenue_point(6.5, -3.2)),
    ]
    actors = [
        {"kind": "bus", "position": avenue_point(0, 0.8)},
        {"kind": "pedestrian", "path": [{"time_s": time_s, "position": point} for time_s, point in path]},
    ]
    motion = plan_network_motion(network, recipe_factory(frames=40, actors=actors, trajectory=OVERHEAD_TRAJECTORY))
    audit = TrafficAudit(network, motion, 40)
    assert motion.warnings == () and audit.find_overlaps() == {}
    for time_s, point in path[:3]:
        assert audit.xy[round(time_s * 5), 1] == pytest.approx(point, abs=1e-3)
    assert audit.ahead[0, 0] == pytest.approx(np.subtract(avenue_point(1), avenue_point(0)), abs=0.01)
    waiting = (
        (np.linalg.norm(audit.xy[-1] - avenue_point(-15), axis=1) < 25) & (audit.speed[-1] < 0.1) & ~audit.is_pedestrian
    )
    assert waiting[2:].any()


def test_traffic_never_drives_through_a_scripted_camera(network, avenue_point, recipe_factory):
    keyframes = [
        {"time_s": time_s, "position": [*avenue_point(along), 1.4], "look_at": [*avenue_point(25), 1.4]}
        for time_s, along in ((0, -10), (10, 10), (40, 10))
    ]
    motion = plan_network_motion(network, recipe_factory(frames=40, trajectory={"keyframes": keyframes}))
    audit = TrafficAudit(network, motion, 40)
    distances = shapely.distance(shapely.polygons(audit.corners), shapely.points(audit.camera[:, None, :2, 3]))
    assert distances.min() > 0.3 and audit.find_overlaps() == {}
    assert distances[:, ~audit.is_pedestrian].min() < 5


def test_the_ego_car_stops_for_a_pedestrian_on_its_route(network, recipe_factory):
    unobstructed_positions = plan_network_motion(network, recipe_factory(traffic=NO_TRAFFIC)).camera(
        np.array([0.0, 4.0])
    )[:, :2, 3]
    actors = [{"kind": "pedestrian", "position": unobstructed_positions[1].tolist()}]
    motion = plan_network_motion(network, recipe_factory(traffic=NO_TRAFFIC, actors=actors, frames=15))
    distances = np.linalg.norm(motion.camera(np.arange(0, 15, 0.1))[:, :2, 3] - unobstructed_positions[1], axis=1)
    assert motion.warnings == () and 2 < distances.min() < 25


def test_animations_speeds_and_headings_match_the_recipe(network, recipe_factory):
    actors = [
        {"kind": "pedestrian", "position": [1, 2], "animation": "jump"},
        {"kind": "pedestrian", "position": [5, 2], "animation": "walk", "heading_deg": 90},
        {"kind": "taxi", "position": [9, 9], "heading_deg": 180, "speed_m_s": 5},
    ]
    tracks = plan_network_motion(
        network, recipe_factory(actors=actors, traffic=NO_TRAFFIC, trajectory=OVERHEAD_TRAJECTORY)
    ).tracks
    assert tracks.kinds == ("pedestrian", "pedestrian", "taxi")
    assert tracks.jumping.all(axis=0).tolist() == tracks.jumping.any(axis=0).tolist() == [True, False, False]
    assert tracks.sample_at(2.0, np.arange(3))[:, :2] == pytest.approx(np.array([(1, 2), (5, 4.6), (-1, 9)]), abs=1e-4)


def test_a_following_camera_keeps_its_actor_centred(network, recipe_factory):
    path = [{"time_s": 0, "position": [0, 0]}, {"time_s": 4, "position": [20, 0]}, {"time_s": 9, "position": [30, 20]}]
    keys = {"actors": [{"kind": "kei", "name": "hero", "path": path}], "traffic": NO_TRAFFIC}
    motion = plan_network_motion(network, recipe_factory(trajectory={"follow": "hero"}, **keys))
    times = np.arange(9.0)
    poses, actor = motion.camera(times), motion.tracks.sample_at(times, np.array(0))[:, :3]
    camera_positions = np.einsum("nij,ni->nj", poses[:, :3, :3], actor - poses[:, :3, 3])
    assert camera_positions[:, 0] == pytest.approx(0, abs=1e-4) and (camera_positions[:, 2] > 5).all()
    with pytest.raises(FogtownError, match="did you mean 'hero'"):
        plan_network_motion(network, recipe_factory(trajectory={"follow": "heor"}, **keys))


@pytest.mark.parametrize(
    ("actor", "message"),
    [
        ({"kind": "kei"}, "either position or path"),
        ({"kind": "kei", "position": [0, 0], "animation": "jump"}, "only a pedestrian"),
        ({"kind": "pedestrian", "position": [0, 0], "animation": "stand", "speed_m_s": 1}, "feet would slide"),
        ({"kind": "bus", "path": [{"time_s": t, "position": [100 * t, 0]} for t in (0, 1)]}, "allow more time"),
        ({"kind": "bus", "path": [{"time_s": t, "position": [t, 0]} for t in (1, 0)]}, "list them in order"),
    ],
)
def test_invalid_actors_are_rejected(recipe_factory, actor, message):
    with pytest.raises(FogtownError, match=message):
        recipe_factory(actors=[actor])


def create_prop_assets(path, boxes, pose):
    """`boxes` holds the size and centre of each part, in glTF's axes."""
    file = GltfFile()
    for size, centre in boxes:
        file.add_entry("nodes", mesh=file.add_box(size, centre))
    file.add_entry("scenes", nodes=list(range(len(boxes))))
    file.save(path)
    return {"props": [{"file": str(path), "class": "static", "at": [pose]}]}


def test_the_ego_car_stops_before_a_prop_in_its_lane(network, recipe_factory, tmp_path):
    position = plan_network_motion(network, recipe_factory(traffic=NO_TRAFFIC)).camera(np.array([4.0]))[0, :2, 3]
    assets = create_prop_assets(tmp_path / "crate.glb", [((1, 1, 1), (0, 0.5, 0))], {"position": position.tolist()})
    motion = plan_network_motion(network, recipe_factory(traffic=NO_TRAFFIC, assets=assets, frames=15))
    distances = np.linalg.norm(motion.camera(np.arange(0, 15, 0.1))[:, :2, 3] - position, axis=1)
    assert 2 < distances.min() < 10 and motion.warnings == ()


def test_only_the_legs_of_a_gantry_are_obstacles(recipe_factory, tmp_path):
    parts = [((1, 6, 1), (-5, 3, 0)), ((1, 6, 1), (5, 3, 0)), ((11, 1, 1), (0, 6.5, 0))]
    assets = create_prop_assets(tmp_path / "gantry.glb", parts, {"position": [10, 20], "heading_deg": 90})
    footprints = compute_prop_footprints(recipe_factory(assets=assets).sequences[0].assets)
    expected = [[x, 20, np.pi / 2, 1, 1] for x in (5, 15)]
    np.testing.assert_allclose(footprints[np.argsort(footprints[:, 0])], expected, atol=1e-4)
