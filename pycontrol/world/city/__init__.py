"""Cities, generated from a style, a seed, a region and a season, and cached on disk."""

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.world.city.cache import cache_latest_city, get_or_build_city
from pycontrol.world.city.conditions import apply_conditions
from pycontrol.world.city.model import City, Signal

__all__ = ["City", "Signal", "apply_conditions", "load_city"]


@cache_latest_city
def load_city(style: str, seed: int, region: RegionName = "japan", season: SeasonName = "summer") -> City:
    def build() -> City:
        # Importing the builders generates textures, which a cached city does not need.
        from pycontrol.world.city.build import build_city

        return build_city(style, seed, region, season)

    return get_or_build_city(f"{style} {seed} {region} {season}", build)
