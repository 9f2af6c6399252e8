import numpy as np
import pytest
import shapely

from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.recipe import Recipe
from tests.oracles.streets import TrafficAudit, plan_network_motion

FRAME_COUNT = 20
TIMES = np.arange(float(FRAME_COUNT))


@pytest.fixture(scope="module")
def network(network_factory):
    return network_factory("waterfront", 13)


@pytest.fixture(scope="module")
def motion(network, recipe_factory):
    return plan_network_motion(network, recipe_factory(trajectory="stills", frames=FRAME_COUNT))


def test_stills_are_far_apart_in_lanes_and_clear_of_actors(network, motion):
    positions = motion.camera(TIMES)[:, :3, 3]
    assert np.median(np.linalg.norm(np.diff(positions, axis=0), axis=1)) > 40
    assert positions[:, 2] == pytest.approx(1.5)
    lanes = [lane for street in network.streets for lane in street.lanes if lane.use == "drive"]
    centres = shapely.MultiLineString([part.centre for lane in lanes for part in (lane, *lane.links)])
    assert shapely.distance(centres, shapely.points(positions[:, :2])).max() < 1.1
    outlines = shapely.polygons(TrafficAudit(network, motion, FRAME_COUNT).corners[::5][:FRAME_COUNT])
    assert shapely.distance(outlines, shapely.points(positions[:, None, :2])).min() > 0.9


def test_stills_stand_still_and_do_not_depend_on_the_frame_count(network, motion, recipe_factory):
    shorter = plan_network_motion(network, recipe_factory(trajectory="stills", frames=3))
    assert np.array_equal(shorter.camera(TIMES[:3]), motion.camera(TIMES[:3]))
    assert np.array_equal(motion.camera(TIMES + 0.001), motion.camera(TIMES))


def test_stills_with_flow_are_refused():
    with pytest.raises(FogtownError, match="have no flow"):
        validate_model(Recipe, {"outputs": ["flow"], "sequences": [{"trajectory": "stills"}]}, "recipe")
