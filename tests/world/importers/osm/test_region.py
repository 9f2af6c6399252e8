import pytest

from pycontrol.world.importers.osm.region import infer_region


@pytest.mark.parametrize(
    ("latitude", "longitude", "expected_region"),
    [
        pytest.param(43.07, 141.35, "japan", id="Sapporo"),
        pytest.param(26.21, 127.68, "japan", id="Naha"),
        pytest.param(51.51, -0.13, "europe", id="London"),
        pytest.param(64.15, -21.94, "europe", id="Reykjavik"),
        pytest.param(52.29, 104.28, "europe", id="Irkutsk"),
        pytest.param(41.88, -87.63, "usa", id="Chicago"),
        pytest.param(21.31, -157.86, "usa", id="Honolulu"),
        pytest.param(-33.87, 151.21, "usa", id="Sydney"),
    ],
)
def test_region_follows_the_coordinates(latitude, longitude, expected_region):
    assert infer_region(latitude, longitude) == expected_region
