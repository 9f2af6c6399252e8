"""Conversion of mapped roads into a drivable street network."""

import numpy as np
import pytest
import shapely

from dataset_spec.errors import FogtownError
from pycontrol.world.city.streets.plan import StreetPlan
from tests.oracles.osm import OsmBuilder, build_edge_case_town
from tests.oracles.streets import TrafficAudit, plan_network_motion


def find_lane_crossings(network, start, end):
    """Where each traffic lane crosses a line, and the direction that it runs in."""
    gate, crossings = shapely.LineString([start, end]), []
    for lane in (lane for street in network.streets for lane in street.lanes if lane.use == "drive"):
        if gate.intersects(line := shapely.LineString(lane.centre)):
            direction = lane.centre[-1] - lane.centre[0]
            crossings.append((*shapely.get_coordinates(gate & line)[0], *direction / np.linalg.norm(direction)))
    return np.array(sorted(crossings, key=lambda row: row[0] + row[1]))


@pytest.fixture(scope="module", params=["left", "right"])
def network(request, osm_network_factory):
    return osm_network_factory(build_edge_case_town(), driving_side=request.param)


def test_a_dual_carriageway_becomes_one_avenue_on_its_driving_side(network):
    east = 1 if network.keeps_left else -1
    expected = [(50, y, np.sign(y) * east, 0) for y in (-4.8, -1.6, 1.6, 4.8)]
    assert find_lane_crossings(network, (50, -30), (50, 30)) == pytest.approx(np.array(expected), abs=0.1)


def test_a_one_way_street_has_one_lane_down_its_middle(network):
    assert find_lane_crossings(network, (-80, 50), (80, 50)) == pytest.approx(np.array([(0, 50, 0, 1)]), abs=0.1)


def test_signals_and_speed_limits_match_the_tags(network):
    (signalled,) = (junction for junction in network.junctions if junction.signal_plan)
    assert signalled.position == pytest.approx((0, 0), abs=0.1)
    northern = max(network.streets, key=lambda street: street.lanes[0].centre[:, 1].mean())
    assert 0.85 * 8.94 < northern.speed_limit <= 8.94


def test_traffic_moves_on_its_driving_side_without_overlaps(network, recipe_factory):
    audit = TrafficAudit(network, plan_network_motion(network, recipe_factory(frames=60)), 60)
    assert audit.find_overlaps() == {} and len(audit.find_off_road_actors()[0]) == 0
    assert audit.compute_left_hand_fraction() == pytest.approx(float(network.keeps_left), abs=0.01)
    assert (audit.compute_camera_speeds() > 1).mean() > 0.3 and audit.speed[:, audit.is_pedestrian].max() < 3


def test_a_small_roundabout_becomes_a_junction(osm_network_factory):
    town, ring = OsmBuilder(), [(12, 0), (0, 12), (-12, 0), (0, -12)]
    town.add_way(*ring, ring[0], highway="tertiary", junction="roundabout")
    for point in ring:
        town.add_way(point, np.multiply(point, 12), highway="tertiary")
    network = osm_network_factory(town)
    (centre,) = (junction for junction in network.junctions if np.abs(junction.position).max() < 100)
    assert sum(street.to_junction == centre.id for street in network.streets) == 4


def test_an_isolated_road_is_drivable_unless_it_is_one_way(osm_network_factory, recipe_factory):
    two_way, one_way = OsmBuilder(), OsmBuilder()
    two_way.add_way((-150, 0), (150, 20), highway="secondary")
    one_way.add_way((-150, 0), (150, 20), highway="secondary", oneway="yes")
    path = plan_network_motion(osm_network_factory(two_way), recipe_factory()).camera(np.array([0.0, 5.0]))[:, :2, 3]
    assert np.linalg.norm(path[1] - path[0]) > 20
    with pytest.raises(FogtownError, match="no circuit for a drive"):
        plan_network_motion(osm_network_factory(one_way), recipe_factory())


def test_an_extract_without_roads_is_rejected(osm_network_factory):
    town = OsmBuilder()
    town.add_box(0, 0, 10, 10, building="yes")
    with pytest.raises(FogtownError, match=r"no road for cars near latitude 45\.0"):
        osm_network_factory(town)


def build_random_road_map(seed):
    """Roads of every class between random points, with arbitrary crossings and overlaps."""
    rng, town = np.random.default_rng(seed), OsmBuilder()
    points = rng.uniform(-170, 170, (22, 2)).round()
    for _ in range(22):
        chain = [rng.integers(len(points))]
        for _ in range(rng.integers(1, 5)):
            chain.append(rng.choice(np.argsort(np.linalg.norm(points - points[chain[-1]], axis=1))[:5]))
        town.add_way(
            *points[chain],
            highway=rng.choice(["primary", "tertiary", "residential", "residential", "service", "trunk_link"]),
            oneway=rng.choice(["no", "no", "no", "yes", "-1"]),
            lanes=rng.choice(["", "", "1", "3", "40", "2;3", "-2"]),
        )
    for point in points[:5]:
        town.add_node(point, highway="traffic_signals")
    return town


@pytest.mark.parametrize("seed", range(8))
def test_random_road_maps_give_lanes_on_the_roadway(osm_network_factory, seed):
    network = osm_network_factory(build_random_road_map(seed))
    lanes = [lane for street in network.streets for lane in street.lanes if lane.use == "drive"]
    lanes = np.vstack([line for lane in lanes for link in lane.links for line in (lane.centre, link.centre)])
    assert shapely.dwithin(StreetPlan(network).roadway, shapely.points(lanes), 0.01).all()
