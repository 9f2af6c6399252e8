import pytest

from pycontrol.world.city import load_city


@pytest.fixture(scope="package", params=["downtown", "residential", "waterfront"])
def style(request):
    return request.param


@pytest.fixture(scope="package")
def city(style):
    """Uses the demo's seed, so that other tests have often cached the city already."""
    return load_city(style, 7)
