"""Street networks: generated from a seed or a map, compiled by SUMO's netconvert and parsed into plain data."""

from dataset_spec.scenery import RegionName
from pycontrol.world.network.layout import Layout, generate_layout
from pycontrol.world.network.model import StreetNetwork


def build_network(style: str, seed: int, region: RegionName = "japan") -> StreetNetwork:
    """The streets of a `downtown`, `residential` or `waterfront` town, centred on the origin."""
    return compile_layout(generate_layout(style, seed, region), seed, region)


def compile_layout(layout: Layout, seed: int, region: RegionName = "japan") -> StreetNetwork:
    from pycontrol.world.network.netconvert import run_netconvert
    from pycontrol.world.network.reader import read_network

    return read_network(run_netconvert(layout, seed, region), layout)
