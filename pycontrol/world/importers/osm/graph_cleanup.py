"""Simplifies the road graph so that its centre lines have space for lanes, pavements and junctions."""

import math
from collections import Counter, defaultdict

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from pycontrol.scene.transforms import normalize
from pycontrol.world.importers.osm.graph import (
    Edge,
    Node,
    compute_direction_at,
    group_edges_by_node,
    join_continuations,
    merge_opposite_edges,
    move_nodes,
)
from pycontrol.world.network.polylines import interpolate_polyline

_MAX_MEDIAN_M = 28.0
_SNAP_DISTANCE_M = 12.0
_MIN_ROUNDABOUT_M = 140.0  # circumference
_MIN_STUB_M = 22.0
_MAX_FORK_COSINE = math.cos(math.radians(28))


def clean_road_graph(edges: list[Edge], skipped_counts: Counter[str]) -> list[Edge]:
    edges = _remove_flyovers(edges, skipped_counts)
    edges = join_continuations(_merge_carriageways(join_continuations(_collapse_roundabouts(edges))))
    for _ in range(3):
        edges = join_continuations(
            _remove_stubs(
                _remove_overlaps(join_continuations(merge_opposite_edges(_merge_junctions(edges))), skipped_counts)
            )
        )
    return edges


def _rank_edge(edge: Edge) -> tuple[float, ...]:
    return edge.way.rank, not edge.way.is_one_way, edge.length


def _remove_flyovers(edges: list[Edge], skipped_counts: Counter[str]) -> list[Edge]:
    """The ground is flat, so where a raised road crosses one at ground level, the raised road is removed."""
    shapes = np.array([edge.shape for edge in edges], object)
    pairs = shapely.STRtree(shapes).query(shapes, "crosses").T.tolist()
    flyovers = {edges[a] for a, b in pairs if edges[a].way.is_raised and not edges[b].way.is_raised}
    skipped_counts["roads that pass over or under others"] += len(flyovers)
    return [edge for edge in edges if edge not in flyovers]


def _merge_node_groups(edges: list[Edge], groups: DisjointSet, weights: dict[Node, float]) -> list[Edge]:
    new_positions: dict[Node, Node] = {}
    for group in map(sorted, groups.subsets()):
        if len(group) > 1:
            x, y = np.average(group, axis=0, weights=[weights.get(node, 1.0) for node in group]).tolist()
            new_positions |= dict.fromkeys(group, (x, y))
    return move_nodes(edges, new_positions)


def _collapse_roundabouts(edges: list[Edge]) -> list[Edge]:
    """Replace each roundabout with a circumference below `_MIN_ROUNDABOUT_M` by an ordinary junction."""
    arcs = [edge for edge in edges if edge.way.is_roundabout]
    rings, small_rings = DisjointSet(group_edges_by_node(arcs)), DisjointSet(group_edges_by_node(arcs))
    for arc in arcs:
        rings.merge(*arc.ends)
    lengths: dict[Node, float] = defaultdict(float)
    for arc in arcs:
        lengths[rings[arc.ends[0]]] += arc.length
    collapsed_arcs = {arc for arc in arcs if lengths[rings[arc.ends[0]]] < _MIN_ROUNDABOUT_M}
    for arc in collapsed_arcs:
        small_rings.merge(*arc.ends)
    return _merge_node_groups([edge for edge in edges if edge not in collapsed_arcs], small_rings, {})


def _merge_carriageways(edges: list[Edge]) -> list[Edge]:
    """Merge each node of a dual carriageway with the opposite point, so that both sides share their nodes."""
    carriageways = [edge for edge in edges if edge.way.is_one_way and edge.way.rank > 2 and not edge.way.is_roundabout]
    tree, node_pairs = shapely.STRtree([edge.shape for edge in carriageways]), []
    split_distances: dict[Edge, list[float]] = defaultdict(list)
    for edge in carriageways:
        for node, sign in zip(edge.ends, (1, -1), strict=True):
            direction, point, candidates = sign * compute_direction_at(edge, node), shapely.Point(node), []
            for other in (carriageways[index] for index in sorted(tree.query(point, "dwithin", _MAX_MEDIAN_M))):
                arc_length = other.shape.project(point)
                behind, opposite_point, ahead = interpolate_polyline(other.line, arc_length + np.array([-3, 0, 3]))
                has_same_name = other.way.name == edge.way.name or "" in (other.way.name, edge.way.name)
                if (
                    has_same_name
                    and normalize(ahead - behind) @ direction < -0.85
                    and abs((opposite_point - node) @ direction) < _SNAP_DISTANCE_M
                ):
                    candidates.append((math.dist(opposite_point, node), arc_length, other))
            if candidates:
                _, arc_length, other = min(candidates, key=lambda candidate: candidate[0])
                nearest = min(
                    (0.0, other.length, *split_distances[other]),
                    key=lambda split_distance: abs(split_distance - arc_length),
                )
                if abs(nearest - arc_length) > _SNAP_DISTANCE_M:
                    split_distances[other].append(nearest := arc_length)
                x, y = interpolate_polyline(other.line, nearest).tolist()
                node_pairs.append((node, (x, y)))
    edges = [piece for edge in edges for piece in edge.split_at(split_distances.get(edge, ()))]
    groups = DisjointSet(node for node_pair in node_pairs for node in node_pair)
    for node_pair in node_pairs:
        groups.merge(*node_pair)
    return merge_opposite_edges(_merge_node_groups(edges, groups, {}))


def _merge_junctions(edges: list[Edge]) -> list[Edge]:
    """Merge junctions that have no space for a car between them. The wider road keeps its position."""
    edges_by_node = group_edges_by_node(edges)
    groups = DisjointSet(edges_by_node)

    def compute_junction_extent(edge: Edge, node: Node) -> float:
        """How far the junction at `node` extends along `edge`."""
        direction = compute_direction_at(edge, node)
        crossing_half_widths = [
            other.way.half_width
            for other in edges_by_node[node]
            if abs(compute_direction_at(other, node) @ direction) < 0.85
        ]
        return 6 + 0.8 * max(crossing_half_widths) if crossing_half_widths else 2.0

    for edge in sorted((edge for edge in edges if edge.length < 40), key=lambda edge: edge.length):
        first, second = (np.mean(sorted(groups.subset(node)), axis=0) for node in edge.ends)
        is_link = all(len(edges_by_node[node]) > 1 for node in edge.ends)
        if is_link and max(edge.length, math.dist(first, second)) < sum(
            compute_junction_extent(edge, node) for node in edge.ends
        ):
            groups.merge(*edge.ends)
    return _merge_node_groups(
        edges, groups, {node: sum(edge.way.half_width**4 for edge in edges_by_node[node]) for node in edges_by_node}
    )


def _remove_overlaps(edges: list[Edge], skipped_counts: Counter[str]) -> list[Edge]:
    """Where two roads would overlap, remove the one with the lower rank."""
    edges = sorted(edges, key=_rank_edge, reverse=True)
    shapes, widths = [edge.shape for edge in edges], [edge.way.half_width for edge in edges]
    tree, dropped = shapely.STRtree(shapes), set()
    for index, edge in enumerate(edges):
        for other_index in tree.query(shapes[index], "dwithin", widths[index] + max(widths)).tolist():
            if (
                other_index < index
                and other_index not in dropped
                and _do_edges_overlap(edge, edges[other_index], widths[index] + widths[other_index])
            ):
                dropped.add(index)
    skipped_counts["roads that would lie on others"] += len(dropped)
    return [edge for index, edge in enumerate(edges) if index not in dropped]


def _do_edges_overlap(edge: Edge, other: Edge, clearance_m: float) -> bool:
    shared_nodes, shape = set(edge.ends) & set(other.ends), edge.shape
    if any(
        compute_direction_at(edge, node) @ compute_direction_at(other, node) > _MAX_FORK_COSINE for node in shared_nodes
    ):
        return True
    # Ignore the area around a shared junction, where roads are necessarily close.
    shape -= shapely.MultiPoint(sorted(shared_nodes)).buffer(1.7 * clearance_m)
    return bool(shape.dwithin(other.shape, 0.78 * clearance_m))


def _remove_stubs(edges: list[Edge]) -> list[Edge]:
    edges_by_node = group_edges_by_node(edges)
    return [
        edge for edge in edges if edge.length > _MIN_STUB_M or all(len(edges_by_node[node]) > 1 for node in edge.ends)
    ]
