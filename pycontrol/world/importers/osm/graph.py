"""The road graph, and the operations that turn a map's centre lines into streets with a width."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from pycontrol.scene.transforms import normalize
from pycontrol.world.importers.osm.ways import Way
from pycontrol.world.network.polylines import compute_arc_lengths, resample_polyline

# A node is identified by its coordinates.
Node = tuple[float, float]

_BLEND_DISTANCE_M = 16.0
_MAX_CARRIAGEWAY_GAP_M = 36.0


@dataclass(frozen=True, eq=False)
class Edge:
    line: np.ndarray
    way: Way

    @property
    def ends(self) -> tuple[Node, Node]:
        (x0, y0), (x1, y1) = self.line[[0, -1]].tolist()
        return (x0, y0), (x1, y1)

    @property
    def length(self) -> float:
        return float(compute_arc_lengths(self.line)[-1])

    @property
    def shape(self) -> shapely.LineString:
        return shapely.LineString(self.line)

    def reverse_direction(self) -> Edge:
        return Edge(self.line[::-1], self.way.reverse_direction())

    def orient_from(self, node: Node) -> Edge:
        return self if self.ends[0] == node else self.reverse_direction()

    def split_at(self, distances: Iterable[float]) -> list[Edge]:
        arc_lengths = compute_arc_lengths(self.line)
        knots = [0.0, *sorted(distances), arc_lengths[-1]]
        points = np.column_stack([np.interp(knots, arc_lengths, axis) for axis in self.line.T])
        return [
            Edge(
                np.vstack([first, self.line[(arc_lengths > start + 0.01) & (arc_lengths < end - 0.01)], last]), self.way
            )
            for (start, end), (first, last) in zip(pairwise(knots), pairwise(points), strict=True)
        ]


def group_edges_by_node(edges: Iterable[Edge]) -> dict[Node, list[Edge]]:
    edges_by_node = defaultdict(list)
    for edge in edges:
        for node in edge.ends:
            edges_by_node[node].append(edge)
    return edges_by_node


def split_at_junctions(roads: list[tuple[np.ndarray, Way]]) -> list[Edge]:
    use_counts = Counter(point for line, _ in roads for point in map(tuple, line.tolist()))
    edges = []
    for line, way in roads:
        junction_indices = [
            index for index, point in enumerate(map(tuple, line[1:-1].tolist()), 1) if use_counts[point] > 1
        ]
        edges += [Edge(line[start : end + 1], way) for start, end in pairwise([0, *junction_indices, len(line) - 1])]
    return [edge for edge in edges if edge.length > 0]


def join_continuations(edges: list[Edge]) -> list[Edge]:
    """Join the two edges at each node of degree 2. The result has the `Way` of the longer edge."""
    edges_by_node = group_edges_by_node(edges)
    for node, incident_edges in list(edges_by_node.items()):
        if len(incident_edges) != 2 or incident_edges[0] is incident_edges[1]:
            continue
        first, second = incident_edges[0].orient_from(node).reverse_direction(), incident_edges[1].orient_from(node)
        has_same_directions = np.array_equal(np.sign(first.way.lanes), np.sign(second.way.lanes))
        if not has_same_directions or first.ends[0] == second.ends[1]:
            continue
        merged_edge = Edge(
            np.vstack([first.line, second.line[1:]]), max(first, second, key=lambda edge: edge.length).way
        )
        for old_edge, end in zip(edges_by_node.pop(node), merged_edge.ends, strict=True):
            edges_by_node[end][edges_by_node[end].index(old_edge)] = merged_edge
    unique = dict.fromkeys(edge for incident_edges in edges_by_node.values() for edge in incident_edges)
    return [edge if edge.way.lanes[0] else edge.reverse_direction() for edge in unique]


def move_nodes(edges: list[Edge], new_positions: dict[Node, Node]) -> list[Edge]:
    """Move nodes and bend their edges to follow. An edge that becomes a loop is dropped unless it exceeds 120 m."""
    result = []
    for edge in edges:
        start, end = (new_positions.get(node, node) for node in edge.ends)
        arc_lengths, shifts = (
            compute_arc_lengths(edge.line),
            np.linalg.norm(np.subtract((start, end), edge.ends), axis=1),
        )
        first, last = np.where(shifts > 0, _BLEND_DISTANCE_M + shifts, 0)
        line = np.vstack([start, edge.line[(arc_lengths > first) & (arc_lengths < arc_lengths[-1] - last)], end])
        if start != end:
            result.append(Edge(line, edge.way))
        elif (loop := Edge(line, edge.way)).length > 120:
            result += loop.split_at(loop.length * np.array([1, 2]) / 3)
    return result


def merge_opposite_edges(edges: list[Edge]) -> list[Edge]:
    """Merge two opposite one-way carriageways between the same nodes into one two-way edge."""
    result: list[Edge] = []
    unpaired_edges: dict[tuple[Node, ...], Edge] = {}
    for edge in edges:
        other = unpaired_edges.get(edge.ends[::-1]) if edge.way.is_one_way else None
        if other and shapely.hausdorff_distance(edge.shape, other.shape) < _MAX_CARRIAGEWAY_GAP_M:
            result.remove(unpaired_edges.pop(other.ends))
            count = max(round(edge.length / 4), 1)
            lines = [
                resample_polyline(carriageway.line, carriageway.length / count)
                for carriageway in (edge, other.reverse_direction())
            ]
            middle = shapely.LineString(np.mean(lines, axis=0)).simplify(0.3)
            line = np.vstack([edge.line[0], shapely.get_coordinates(middle)[1:-1], edge.line[-1]])
            edge = Edge(line, replace(edge.way, lanes=(edge.way.lanes[0], other.way.lanes[0]), setback_m=None))
        elif edge.way.is_one_way:
            unpaired_edges[edge.ends] = edge
        result.append(edge)
    return result


def compute_direction_at(edge: Edge, node: Node) -> np.ndarray:
    """The unit direction of `edge` at its end `node`, pointing away from that node."""
    return normalize(np.diff(edge.orient_from(node).split_at([min(10, edge.length / 2)])[0].line[[0, -1]], axis=0)[0])
