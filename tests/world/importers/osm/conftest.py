from collections import Counter

import pytest

from dataset_spec.places import OsmCity
from pycontrol.world.importers.osm.build import build_osm_network
from pycontrol.world.importers.osm.extract import read_extract


@pytest.fixture(scope="session")
def spec_factory(tmp_path_factory):
    def create_spec(content, **keys):
        (path := tmp_path_factory.mktemp("osm") / "place.osm").write_bytes(content)
        return OsmCity(osm=path, **keys)

    return create_spec


@pytest.fixture(scope="session")
def osm_network_factory(spec_factory):
    def build_network(town, **keys):
        spec = spec_factory(town.to_xml(), **keys)
        return build_osm_network(spec, read_extract(spec, Counter()), [], 0.5, 1, Counter())

    return build_network
