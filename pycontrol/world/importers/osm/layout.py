"""Converts an extract's roads into a `Layout`, the type that the built-in cities use."""

import math
from collections import Counter

import numpy as np
import shapely
from scipy.spatial import KDTree

from pycontrol.scene.transforms import normalize
from pycontrol.world.importers.osm.extract import MAX_EXTENT_M, Extract
from pycontrol.world.importers.osm.graph import (
    Edge,
    Node,
    compute_direction_at,
    group_edges_by_node,
    split_at_junctions,
)
from pycontrol.world.importers.osm.graph_cleanup import clean_road_graph
from pycontrol.world.importers.osm.ways import iter_road_ways
from pycontrol.world.network.junctions import TURNING_CIRCLE_OFFSET_M, TURNING_CIRCLE_RADIUS_M
from pycontrol.world.network.layout import Layout, Road
from pycontrol.world.network.polylines import compute_arc_lengths

# Streets have full detail and pedestrians within this radius. It encloses a square of 600 m.
DETAIL_RADIUS_M = 430.0
_TRAFFIC_RADIUS_M = 300.0
_TOWN_MARGIN_M, _OUTSKIRTS_LENGTH_M = 40.0, 300.0  # beyond the mapped area
_MAX_SIGNAL_DISTANCE_M, _MIN_SEGMENT_M = 30.0, 45.0


def build_extract_layout(
    extract: Extract,
    footprints: list[shapely.Geometry],
    keeps_left: bool,
    pedestrian_density: float,
    skipped_counts: Counter[str],
) -> Layout | None:
    """Returns None if the extract has no road."""
    limit = extract.coverage.buffer(_OUTSKIRTS_LENGTH_M, join_style="mitre") & shapely.box(
        -MAX_EXTENT_M, -MAX_EXTENT_M, MAX_EXTENT_M, MAX_EXTENT_M
    )
    town = extract.coverage.buffer(_TOWN_MARGIN_M) & shapely.Point(0, 0).buffer(DETAIL_RADIUS_M)
    roads = [
        (shapely.get_coordinates(piece), way)
        for line, way in iter_road_ways(extract.lines, footprints, skipped_counts)
        for piece in shapely.get_parts(line if limit.covers(line) else shapely.clip_by_rect(line, *limit.bounds))
    ]
    if not (edges := clean_road_graph(split_at_junctions(roads), skipped_counts)):
        return None
    edges, circles = _add_turning_circles(edges, footprints, town, limit)
    edges, signals = _assign_signals(_split_at_town_boundary(edges, town), extract)
    node_indices = {node: index for index, node in enumerate(group_edges_by_node(edges))}
    return Layout(
        np.array(list(node_indices)),
        tuple(_create_road(edge, node_indices, town, keeps_left) for edge in edges),
        frozenset(node_indices[node] for node in circles),
        pedestrian_density,
        # If the extract has no signals they are assumed to be unmapped, and None selects the default placement.
        signals=frozenset(node_indices[node] for node in signals) or None,
        keeps_left=keeps_left,
        town_radius_m=_TRAFFIC_RADIUS_M,
    )


def _add_turning_circles(
    edges: list[Edge], footprints: list[shapely.Geometry], town: shapely.Geometry, limit: shapely.Geometry
) -> tuple[list[Edge], list[Node]]:
    """Extend roads that the extract truncates, where there is free space, and end each with a turning circle."""
    edges_by_node, updated_edges, circles = group_edges_by_node(edges), {edge: edge for edge in edges}, []
    obstacles = shapely.STRtree([*(edge.shape.buffer(edge.way.half_width) for edge in edges), *footprints])
    added_areas: list[shapely.Geometry] = []
    inner_town = town.buffer(-2 * _TOWN_MARGIN_M)
    ends = [(node, incident_edges[0]) for node, incident_edges in edges_by_node.items() if len(incident_edges) == 1]
    for node, edge in sorted(ends, key=lambda end: -end[1].way.rank):
        is_cut_off = not inner_town.contains(shapely.Point(node)) or edge.way.rank > 2
        if edge.way.lanes[0] != edge.way.lanes[1] or not is_cut_off:
            continue
        forward, edge_index = -compute_direction_at(edge, node), edges.index(edge)
        for extension_m in (250, 120, 40, 0):
            end = node + extension_m * forward
            circle = shapely.Point(end + TURNING_CIRCLE_OFFSET_M * forward).buffer(TURNING_CIRCLE_RADIUS_M + 5)
            required_area = circle | shapely.LineString([node, end + forward]).buffer(
                edge.way.half_width, cap_style="flat"
            )
            is_free = {*obstacles.query(required_area, "intersects").tolist()} <= {edge_index}
            if (
                is_free
                and not required_area.intersects(added_areas).any()
                and (extension_m == 0 or limit.covers(shapely.Point(end)))
            ):
                inbound_edge = updated_edges[edge].orient_from(node).reverse_direction()
                updated_edges[edge] = Edge(
                    np.vstack([inbound_edge.line, end]) if extension_m else inbound_edge.line, inbound_edge.way
                )
                added_areas.append(required_area)
                circles.append(updated_edges[edge].ends[1])
                break
    return list(updated_edges.values()), circles


def _split_at_town_boundary(edges: list[Edge], town: shapely.Geometry) -> list[Edge]:
    """Split each long road where it crosses the boundary of `town`. The outer part becomes outskirts."""
    pieces = []
    for edge in edges:
        distances = shapely.line_locate_point(
            edge.shape, shapely.points(shapely.get_coordinates(edge.shape & town.boundary))
        )
        pieces += edge.split_at(
            sorted(distance for distance in distances if _MIN_SEGMENT_M < distance < edge.length - _MIN_SEGMENT_M)[:1]
        )
    return pieces


def _assign_signals(edges: list[Edge], extract: Extract) -> tuple[list[Edge], list[Node]]:
    """A signal is mapped on its junction or on each stop line. One far from any junction is a pedestrian crossing."""
    points = [point for point, tags in extract.points if tags.get("highway") == "traffic_signals"]
    junctions = [node for node, incident_edges in group_edges_by_node(edges).items() if len(incident_edges) > 2]
    junction_tree, roads = KDTree(np.reshape(junctions, (-1, 2))), shapely.STRtree([edge.shape for edge in edges])
    signals, split_edges = [], {}
    for point in points:
        distance, index = junction_tree.query((point.x, point.y))
        if distance < _MAX_SIGNAL_DISTANCE_M:
            signals.append(junctions[index])
            continue
        for edge in (edges[index] for index in roads.query_nearest(point, 12, all_matches=False)):
            if (
                _MAX_SIGNAL_DISTANCE_M
                < (arc_length := edge.shape.project(point))
                < edge.length - _MAX_SIGNAL_DISTANCE_M
            ):
                split_edges[edge] = edge.split_at([arc_length])
    signals += [first.ends[1] for first, _ in split_edges.values()]
    return [piece for edge in edges for piece in split_edges.get(edge, [edge])], signals


def _create_road(edge: Edge, node_indices: dict[Node, int], town: shapely.Geometry, keeps_left: bool) -> Road:
    forward_section, backward_section = edge.way.build_cross_sections()
    line = _round_corners(shapely.get_coordinates(edge.shape.simplify(0.4)), edge.way.half_width + 6)
    # A layout's line separates the two directions, whereas a map's line is the middle of the whole road.
    shift = (backward_section.width - forward_section.width) / 2 * (1 if keeps_left else -1)
    line = line + shift * normalize(np.gradient(line, compute_arc_lengths(line), axis=0))[:, ::-1] * (-1, 1)
    is_outskirts = not town.contains(edge.shape.interpolate(0.5, normalized=True))
    start, end = edge.ends
    return Road(
        (node_indices[start], node_indices[end]),
        line,
        edge.way.street_class,
        is_outskirts,
        (forward_section, backward_section),
    )


def _round_corners(line: np.ndarray, radius_m: float) -> np.ndarray:
    """Replace corners with quadratic Bézier curves that a pavement and a truck can follow."""
    points = [line[0]]
    for before, corner, after in zip(line, line[1:], line[2:], strict=False):
        backward, forward = normalize(before - corner), normalize(after - corner)
        turn_angle = math.acos(min(max(-backward @ forward, -0.99), 1))
        tangent_length = min(
            radius_m * math.tan(turn_angle / 2) + 3, 0.48 * math.dist(before, corner), 0.48 * math.dist(corner, after)
        )
        fraction = np.linspace(0, 1, 2 + math.ceil(turn_angle / 0.15))[:, None]
        points += list(corner + tangent_length * (backward * (1 - fraction) ** 2 + forward * fraction**2))
    return np.array([*points, line[-1]])
