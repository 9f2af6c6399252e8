"""Parsing of the file formats and tag values that occur in real extracts."""

import bz2
import gzip
import re
from collections import Counter

import osmium
import pytest
import shapely

from dataset_spec.errors import FogtownError
from pycontrol.world.importers.osm import extract
from pycontrol.world.importers.osm.driving_side import is_left_hand_traffic
from pycontrol.world.importers.osm.extract import read_extract
from pycontrol.world.importers.osm.landscape import collect_land_covers
from pycontrol.world.importers.osm.tags import parse_length_m
from tests.oracles.osm import OsmBuilder, build_edge_case_town


def convert_to_pbf(xml, directory):
    source = osmium.FileProcessor(osmium.io.FileBuffer(xml, "osm"))
    with osmium.SimpleWriter(directory / "town.osm.pbf", header=source.header) as writer:
        for item in source:
            writer.add(item)
    return (directory / "town.osm.pbf").read_bytes()


def move_ways_first(xml):
    start, end = xml.index(b"<node"), xml.index(b"<way")
    return (xml[:start] + xml[end:]).replace(b"</osm>", xml[start:end] + b"</osm>")


@pytest.mark.parametrize(
    "encode",
    [
        lambda xml, _: gzip.compress(xml),
        lambda xml, _: bz2.compress(xml),
        convert_to_pbf,
        lambda xml, _: b"\xef\xbb\xbf" + xml.replace(b"><", b">\r\n<"),
        lambda xml, _: move_ways_first(xml),
        lambda xml, _: re.sub(rb'(id|ref)="', rb'\1="-', xml),
    ],
    ids=["gzip", "bzip2", "pbf", "windows", "overpass", "unsaved edits"],
)
def test_every_encoding_gives_the_same_shapes(spec_factory, tmp_path, encode):
    xml = build_edge_case_town().to_xml()
    expected, actual = (read_extract(spec_factory(content), Counter()) for content in (xml, encode(xml, tmp_path)))
    assert len(expected.areas) == 8 and (expected.points, expected.lines, expected.areas) == (
        actual.points,
        actual.lines,
        actual.areas,
    )


def test_shapes_are_in_metres_from_the_centre(spec_factory):
    town = OsmBuilder(500)
    town.add_box(300, -400, 330, -380, building="yes")
    for keys, expected in ({}, (300, -400, 330, -380)), ({"centre": (45.001, 7)}, (300, -511.13, 330, -491.13)):
        (building,) = read_extract(spec_factory(town.to_xml(), **keys), Counter()).areas
        assert building.shape.bounds == pytest.approx(expected, abs=0.05)


def test_a_clipped_way_is_not_joined_across_its_gap(spec_factory):
    town = OsmBuilder()
    town.add_way((0, 0), (10, 0), None, (50, 50), (60, 50), highway="primary")
    lines = read_extract(spec_factory(town.to_xml()), Counter()).lines
    assert shapely.length([line.shape for line in lines]) == pytest.approx([10, 10], abs=0.02)


@pytest.mark.parametrize(
    ("text", "metres"),
    [
        *((text, 12.5) for text in ("12.5", "12,5m", " 12.5 M", "12.5 metres", "12.5;20", "１２.５ｍ", "~12.5")),
        *((text, 12.192) for text in ("40'", "40 ft", "39'12\"", "40 feet", "40’")),
        *((text, None) for text in ("", "tall", "-3", "nan", "1e999", "12 storeys", "10-20")),
    ],
)
def test_lengths_are_parsed_in_metres(text, metres):
    assert parse_length_m({"height": text}, "height") == pytest.approx(metres)


@pytest.mark.parametrize("extent_m", [160, 2000])
def test_the_sea_is_on_the_right_of_a_coastline(spec_factory, extent_m):
    town = OsmBuilder()
    town.add_way((-extent_m, -50), (0, -40), natural="coastline")
    town.add_way((0, -40), (extent_m, -50), natural="coastline")
    town.add_way((0, 20), (0, 100), waterway="river", width=10)
    town.add_way((50, 20), (50, 100), waterway="stream", tunnel="culvert")
    water = shapely.union_all(collect_land_covers(read_extract(spec_factory(town.to_xml()), Counter()))["water"])
    assert shapely.contains_xy(water, [0, 4, 6, 50, 0], [-100, 50, 50, 50, 0]).tolist() == [1, 1, 0, 0, 0]


def test_the_driving_side_follows_the_country():
    left = [(43.07, 141.35), (26.2, 127.7), (51.5, -0.1), (53.3, -6.3), (-33.9, 151.2), (-36.8, 174.8), (28.6, 77.2)]
    left += [(13.75, 100.5), (1.3, 103.8), (-6.2, 106.8), (22.3, 114.17), (-26.2, 28.0), (-1.3, 36.8), (23.8, 90.4)]
    right = [(37.6, 127.0), (35.1, 129.05), (25.0, 121.5), (48.9, 2.35), (50.95, 1.85), (40.7, -74.0), (14.6, 121.0)]
    right += [(21.0, 105.8), (11.55, 104.9), (16.8, 96.2), (23.1, 113.3), (-1.95, 30.06), (34.5, 69.2), (-8.8, 13.2)]
    assert all(is_left_hand_traffic(*coordinates) for coordinates in left) and not any(
        is_left_hand_traffic(*coordinates) for coordinates in right
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "cannot be read"),
        (b"<html>Too many requests</html>", "cannot be read"),
        (build_edge_case_town().to_xml()[:900], "cannot be read"),
        (gzip.compress(build_edge_case_town().to_xml())[:300], "cannot be read"),
        (b"PK\x03\x04", "unpack any other archive"),
        (b'<osm version="0.6"><way id="1"/></osm>', "has no nodes"),
    ],
    ids=["empty", "web page", "truncated", "truncated gzip", "zip", "no nodes"],
)
def test_invalid_files_are_rejected(spec_factory, content, message):
    with pytest.raises(FogtownError, match=rf"place\.osm.*{message}"):
        read_extract(spec_factory(content), Counter())


def test_too_many_nodes_are_rejected(spec_factory, monkeypatch):
    monkeypatch.setattr(extract, "MAX_OBJECTS", 10)
    with pytest.raises(FogtownError, match="more than the limit of 10"):
        read_extract(spec_factory(build_edge_case_town().to_xml()), Counter())
