from functools import cache

import pytest

from dataset_spec.loading import validate_model
from dataset_spec.recipe import Recipe
from pycontrol.world.network import build_network


@pytest.fixture(scope="session")
def network_factory():
    return cache(build_network)


@pytest.fixture(scope="session")
def recipe_factory():
    """A recipe of one sequence with the given keys, at one frame a second."""
    return lambda **keys: validate_model(Recipe, {"seed": 5, "sequences": [{"fps": 1, "frames": 10, **keys}]}, "recipe")
