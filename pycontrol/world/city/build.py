"""The sequence of steps that generates a city."""

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import Instance
from pycontrol.world.city.lots import LandAllocator, build_frontages
from pycontrol.world.city.model import City
from pycontrol.world.city.scenery.backdrop import add_hills, add_skyline, fill_back_lots
from pycontrol.world.city.scenery.harbour import build_harbour
from pycontrol.world.city.scenery.pylons import add_power_line
from pycontrol.world.city.scenery.viaduct import add_viaduct
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.furniture import add_street_furniture
from pycontrol.world.city.streets.markings import add_road_markings
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.city.streets.signals import add_traffic_signals
from pycontrol.world.city.streets.surfaces import add_ground_surfaces
from pycontrol.world.network import build_network


def build_city(style: str, seed: int, region: RegionName = "japan", season: SeasonName = "summer") -> City:
    network = build_network(style, seed, region)
    site, plan = Site(style, seed, region, season), StreetPlan(network)
    land = LandAllocator(plan)
    add_ground_surfaces(site, plan)
    add_road_markings(site, plan)
    add_traffic_signals(site, plan)
    (add_power_line if style == "residential" else add_viaduct)(site, land)
    build_frontages(site, land)
    add_street_furniture(site, plan)
    fill_back_lots(site, land)
    add_skyline(site, land)
    add_hills(site, network.shore_y)
    if network.shore_y is not None:
        build_harbour(site, network.shore_y)
    return finalize_city(site, plan)


def finalize_city(site: Site, plan: StreetPlan) -> City:
    return City(
        plan.network,
        (*site.instances, Instance(site.mesh.build())),
        site.object_count,
        tuple(site.signals),
        tuple(site.footprints),
        tuple(site.heights),
        plan.roadway,
        region=site.region,
    )
