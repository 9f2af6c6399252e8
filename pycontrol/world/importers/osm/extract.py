"""Reads an OpenStreetMap file into tagged shapes, in metres east and north of its centre."""

import math
from array import array
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import osmium
import shapely

from dataset_spec.errors import FogtownError
from dataset_spec.places import OsmCity

Tags = dict[str, str]

# Half the side of the square that is built. The ground mesh extends slightly beyond it.
MAX_EXTENT_M = 960.0
MAX_OBJECTS = 5_000_000
_FEATURE_KEYS = (
    "highway",
    "building",
    "building:part",
    "natural",
    "leisure",
    "landuse",
    "waterway",
    "amenity",
    "railway",
)
_FORMAT_BY_MAGIC = {b"\x1f\x8b": "osm.gz", b"BZh": "osm.bz2", b"\x00\x00\x00": "pbf"}
_EQUATORIAL_RADIUS_M, _ECCENTRICITY_SQUARED = 6378137.0, 0.00669438


class Feature(NamedTuple):
    shape: shapely.Geometry
    tags: Tags


@dataclass(frozen=True, eq=False)
class Extract:
    centre: tuple[float, float]  # latitude and longitude
    coverage: shapely.Polygon  # the area that the file covers completely
    is_cropped: bool
    points: list[Feature]
    lines: list[Feature]  # a way is split at its missing nodes
    areas: list[Feature]


def read_extract(spec: OsmCity, skipped_counts: Counter[str]) -> Extract:
    try:
        return _parse_extract(spec, skipped_counts)
    except (RuntimeError, ValueError, IndexError, osmium.InvalidLocationError) as error:
        raise FogtownError(
            f"{spec.osm.name} cannot be read as OpenStreetMap data ({str(error)[:200]}); "
            "give a complete .osm, .osm.gz, .osm.bz2 or .pbf file, and unpack any other archive"
        ) from None


def _parse_extract(spec: OsmCity, skipped_counts: Counter[str]) -> Extract:
    # One pass for each entity type, because Overpass and editors write them in any order.
    ids, degrees, tagged_nodes = array("q"), array("d"), []
    for node in _iter_objects(spec, osmium.osm.NODE):
        if (location := node.location).valid():
            if node.tags and (node.tags.get("highway") == "traffic_signals" or node.tags.get("natural") == "tree"):
                tagged_nodes.append((len(ids), dict(node.tags)))
            ids.append(node.id)
            degrees.extend((location.lat, location.lon))
    if not ids:
        raise FogtownError(f"{spec.osm.name} has no nodes; with Overpass, ask for them with (._;>;); out body;")
    coordinates = np.reshape(degrees, (-1, 2))
    box = _create_processor(spec, osmium.osm.NOTHING).header.box()
    corners = [(corner.lat, corner.lon) for corner in (box.bottom_left, box.top_right) if box.valid()]
    bounds = np.array(corners) if corners else np.percentile(coordinates, [2, 98], axis=0)
    latitude, longitude = spec.centre or bounds.mean(axis=0).tolist()
    xy, bounds = (
        _project_to_tangent_plane(coordinates, latitude, longitude),
        _project_to_tangent_plane(bounds, latitude, longitude),
    )
    coverage = shapely.box(*bounds.clip(-MAX_EXTENT_M, MAX_EXTENT_M).ravel())

    relations = [
        ([member.ref for member in relation.members if member.type == "w"], dict(relation.tags))
        for relation in _iter_objects(spec, osmium.osm.RELATION)
        if relation.tags.get("type") == "multipolygon" and any(key in relation.tags for key in _FEATURE_KEYS)
    ]
    members = {member for member_ids, _ in relations for member in member_ids}
    order, extent = np.argsort(ids), shapely.box(-MAX_EXTENT_M, -MAX_EXTENT_M, MAX_EXTENT_M, MAX_EXTENT_M)
    sorted_ids, pieces_by_way = np.asarray(ids)[order], {}
    lines, outlines = [], []
    for way in _iter_objects(spec, osmium.osm.WAY):
        if not ((is_feature := any(key in way.tags for key in _FEATURE_KEYS)) or way.id in members):
            continue
        refs = np.array([node.ref for node in way.nodes], np.int64)
        indices = np.minimum(np.searchsorted(sorted_ids, refs), len(sorted_ids) - 1)
        pieces_by_way[way.id] = pieces = list(_split_at_missing_nodes(xy[order[indices]], sorted_ids[indices] == refs))
        if is_feature and (not pieces or shapely.intersects(shapely.envelope(pieces), extent).any()):
            tags = dict(way.tags)
            lines += [Feature(piece, tags) for piece in pieces]
            if len(refs) > 3 and refs[0] == refs[-1]:
                outlines.append((pieces, tags))
    outlines += [
        ([piece for member in member_ids for piece in pieces_by_way.get(member, ())], tags)
        for member_ids, tags in relations
    ]

    areas = []
    for pieces, tags in outlines:
        if (area := shapely.build_area(shapely.union_all(pieces))).is_empty:
            skipped_counts["outlines that the extract cuts short"] += "highway" not in tags
        elif not (area := shapely.make_valid(area) & extent).is_empty:
            areas.append(Feature(area, tags))
    points = [
        Feature(shapely.Point(xy[index]), tags)
        for index, tags in tagged_nodes
        if np.abs(xy[index]).max() < MAX_EXTENT_M
    ]
    return Extract((latitude, longitude), coverage, bool(np.abs(bounds).max() > MAX_EXTENT_M), points, lines, areas)


def _create_processor(spec: OsmCity, entity_type: Any) -> Any:
    content = spec.osm.content
    file_format = next((name for magic, name in _FORMAT_BY_MAGIC.items() if content.startswith(magic)), "osm")
    return osmium.FileProcessor(osmium.io.FileBuffer(content, file_format), entity_type)


def _iter_objects(spec: OsmCity, entity_type: Any) -> Iterator[Any]:
    for count, item in enumerate(_create_processor(spec, entity_type)):
        if count == MAX_OBJECTS:
            raise FogtownError(
                f"{spec.osm.name} has more than the limit of {MAX_OBJECTS} nodes, ways or relations; "
                "crop it with `osmium extract`"
            )
        if item.visible:
            yield item


def _project_to_tangent_plane(degrees: np.ndarray, latitude: float, longitude: float) -> np.ndarray:
    """Project latitudes and longitudes in `degrees` onto the WGS 84 tangent plane at `latitude`, `longitude`."""
    flattening = 1 - _ECCENTRICITY_SQUARED * math.sin(math.radians(latitude)) ** 2
    prime_vertical_radius = _EQUATORIAL_RADIUS_M / math.sqrt(flattening)
    east = (
        np.radians((degrees[:, 1] - longitude + 180) % 360 - 180)
        * prime_vertical_radius
        * np.cos(np.radians(degrees[:, 0]))
    )
    north = np.radians(degrees[:, 0] - latitude) * prime_vertical_radius * (1 - _ECCENTRICITY_SQUARED) / flattening
    return np.column_stack([east, north])


def _split_at_missing_nodes(points: np.ndarray, is_present: np.ndarray) -> Iterator[shapely.LineString]:
    for start, end in np.flatnonzero(np.diff(is_present, prepend=False, append=False)).reshape(-1, 2):
        if (points[start:end] != points[start]).any():
            yield shapely.LineString(points[start:end])
