"""A top-down SVG map of a city in world coordinates, stored in the dataset for the viewer."""

from collections.abc import Iterable

import numpy as np
import shapely

from pycontrol.world.city import City

_TOLERANCE_M = 0.15
_MARGIN_M = 30


def render_street_map(city: City) -> bytes:
    """One SVG unit is a metre. SVG's y axis points down, so it is the world's -y."""
    west, south, east, north = shapely.total_bounds([city.roadway, *city.footprints]).round()
    left, top = west - _MARGIN_M, -north - _MARGIN_M
    width, height = east - west + 2 * _MARGIN_M, north - south + 2 * _MARGIN_M
    shore_y = city.network.shore_y
    sea = [] if shore_y is None else [shapely.box(left, -top - height, left + width, shore_y)]
    layers = {"#cfe4f2": sea, "#a8a8a8": [city.roadway], "#c9b8ad": city.footprints}
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:g} {top:g} {width:g} {height:g}">\n'
        + "".join(
            f'<path fill="{fill}" fill-rule="evenodd" d="{_format_path_data(geometries)}"/>\n'
            for fill, geometries in layers.items()
        )
        + "</svg>\n"
    ).encode()


def _format_path_data(shapes: Iterable[shapely.Geometry]) -> str:
    rings = shapely.get_rings(shapely.get_parts(shapely.simplify(np.array(shapes, object), _TOLERANCE_M)))
    return "".join("M" + " ".join(f"{x:.1f},{-y:.1f}" for x, y in ring.coords[:-1]) + "Z" for ring in rings)
