import pytest

from tests.oracles.synthetic_scenes import ALL_OUTPUTS, Street, make_renderer


@pytest.fixture(scope="session")
def street():
    return Street()


@pytest.fixture(scope="session")
def street_shots(street):
    renderer = make_renderer(street, ALL_OUTPUTS)
    return [renderer.render_shot(index) for index in range(3)]
