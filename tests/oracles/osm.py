"""Writes small OpenStreetMap files from shapes in metres."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

# Metres in a degree of latitude and of longitude at 45°, from the usual table for WGS 84.
LATITUDE, METRES_PER_DEGREE = 45.0, np.array([111_131.8, 78_846.8])


class OsmBuilder:
    def __init__(self, half_m=150, longitude=7.0):
        self._origin, self._half_m = np.array([LATITUDE, longitude]), half_m
        self._nodes, self._elements = {}, []

    def _format_degrees(self, point):
        return [f"{value:.7f}" for value in self._origin + np.array(point[::-1]) / METRES_PER_DEGREE]

    def _add_element(self, name, tags, **attributes):
        element = Element(name, id=str(len(self._elements) + 1), **attributes)
        self._elements.append(element)
        return self._add_tags(element, tags)

    def _add_tags(self, element, tags):
        for key, value in tags.items():
            SubElement(element, "tag", k=key.replace("__", ":"), v=str(value))
        return element

    def add_node(self, point, **tags):
        if (point := tuple(point)) not in self._nodes:
            latitude, longitude = self._format_degrees(point)
            self._nodes[point] = self._add_element("node", {}, lat=latitude, lon=longitude)
        return self._add_tags(self._nodes[point], tags).get("id")

    def add_way(self, *points, **tags):
        """A point that is None refers to a node missing from the file. Two underscores in a key stand for a colon."""
        refs = ["999999999" if point is None else self.add_node(point) for point in points]
        element = self._add_element("way", tags)
        element.extend(Element("nd", ref=ref) for ref in refs)
        return element.get("id")

    def add_box(self, west, south, east, north, **tags):
        return self.add_way((west, south), (east, south), (east, north), (west, north), (west, south), **tags)

    def add_multipolygon(self, outer, inner, **tags):
        relation = self._add_element("relation", {"type": "multipolygon", **tags})
        for role, ref in ("outer", outer), ("inner", inner):
            SubElement(relation, "member", type="way", ref=ref, role=role)

    def to_xml(self):
        root, corners = (
            Element("osm", version="0.6"),
            [self._format_degrees([sign * self._half_m] * 2) for sign in (-1, 1)],
        )
        SubElement(
            root, "bounds", dict(zip(("minlat", "minlon", "maxlat", "maxlon"), corners[0] + corners[1], strict=True))
        )
        root.extend(sorted(self._elements, key=lambda element: ("node", "way", "relation").index(element.tag)))
        return tostring(root, "utf-8", xml_declaration=True)


def build_edge_case_town():
    """A ring of streets around a crossroads, with one instance of each irregularity that the importer handles."""
    town = OsmBuilder()
    town.add_way((-100, -100), (0, -100), (100, -100), (100, -6), (100, 6), (100, 100), highway="tertiary")
    town.add_way(
        (100, 100), (0, 100), (-100, 100), (-100, 6), (-100, -6), (-100, -100), highway="tertiary", maxspeed="20 mph"
    )
    town.add_way((100, 6), (0, 6), (-100, 6), highway="primary", oneway="yes", lanes=2)
    town.add_way((-100, -6), (0, -6), (100, -6), highway="primary", oneway="yes", lanes=2)
    town.add_way((0, 100), (0, 6), highway="residential", oneway=-1)
    town.add_way((0, 6), (0, -6), (0, -100), (0, -150), None, (0, -9000), (5, -9000), highway="residential")
    town.add_node((0, 6), highway="traffic_signals")
    town.add_way((-50, -140), (-50, 140), highway="primary", tunnel="yes")
    town.add_way((50, -140), (50, 140), highway="motorway", bridge="yes", layer=1)
    town.add_way((20, 20), (80, 80), highway="footway")
    town.add_box(20, 25, 40, 45, building="yes", height="12 m")
    town.add_box(50, 25, 70, 45, building="apartments", height="40'")
    town.add_box(20, 60, 40, 80, building="yes", building__levels=5, height="tall")
    town.add_box(-30, -70, 30, -50, building="yes", height=9)
    town.add_multipolygon(town.add_box(-85, 25, -20, 85), town.add_box(-65, 45, -40, 65), building="school", height=15)
    town.add_way((60, 60), (70, 60), None, (60, 70), (60, 60), building="yes")
    town.add_box(45, -85, 88, -55, leisure="park")
    town.add_box(55, -45, 80, -25, natural="water")
    town.add_box(-88, -45, -45, -20, amenity="parking")
    town.add_node((-60, -70), natural="tree")
    return town
