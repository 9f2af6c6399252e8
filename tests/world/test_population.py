from collections import Counter

import pytest
from pydantic import ValidationError

from dataset_spec.motion import TrafficSpec
from pycontrol.world.traffic.population import generate_population
from pycontrol.world.traffic.routes import Router


@pytest.fixture
def generate_vehicles(network_factory):
    router = Router(network_factory("downtown", 11))
    return lambda region="japan", **traffic: (
        generate_population(router, TrafficSpec(pedestrians=0, **traffic), 1, {}, region).vehicles
    )


def test_riders_scales_two_wheelers_and_leaves_other_vehicles(generate_vehicles):
    counts = [
        Counter(agent.kind in ("bicycle", "scooter") for agent in generate_vehicles(riders=riders))
        for riders in (0, 1, 4)
    ]
    assert [count[True] for count in counts] == pytest.approx([0, 25, 100], abs=2)
    assert [count[False] for count in counts] == pytest.approx([175] * 3, abs=2)


def test_zero_vehicles_has_no_riders(generate_vehicles):
    assert generate_vehicles(vehicles=0, riders=10) == []


def test_no_two_agents_share_a_spawn_point(generate_vehicles):
    agents = generate_vehicles(vehicles=2, riders=10)
    assert len({(agent.lane.id, agent.position_m) for agent in agents}) == len(agents) > 400


def test_a_denser_population_begins_with_a_sparser_one(generate_vehicles):
    sparse = generate_vehicles(vehicles=0.4, riders=3)
    assert generate_vehicles(riders=3)[: len(sparse)] == sparse


@pytest.mark.parametrize(
    ("region", "commonest", "absent"),
    [("japan", "kei", "pickup"), ("europe", "hatchback", "kei"), ("usa", "suv", "kei")],
)
def test_fleet_is_regional(generate_vehicles, region, commonest, absent):
    counts = Counter(agent.kind for agent in generate_vehicles(region, vehicles=2))
    assert commonest in dict(counts.most_common(2))
    assert absent not in counts


@pytest.mark.parametrize("riders", [-0.1, 10.1])
def test_riders_outside_the_range_is_refused(riders):
    with pytest.raises(ValidationError, match="riders"):
        TrafficSpec(riders=riders)
