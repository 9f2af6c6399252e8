"""Cities built from OpenStreetMap extracts, and cached on disk."""

import logging

from dataset_spec.places import OsmCity
from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.world.city import City
from pycontrol.world.city.cache import cache_latest_city, get_or_build_city

_log = logging.getLogger("fogtown")


@cache_latest_city
def load_osm_city(spec: OsmCity, seed: int, region: RegionName | None = None, season: SeasonName = "summer") -> City:
    def build_city() -> City:
        from pycontrol.world.importers.osm.build import build_osm_city

        return build_osm_city(spec, seed, region, season)

    city = get_or_build_city(f"{spec.model_dump_json()} {seed} {region} {season}", build_city)
    for note in city.notes:
        _log.warning("%s: %s", spec.osm.name, note)
    return city
