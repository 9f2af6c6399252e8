"""A tree's trunk and branches, grown towards points that fill its crown."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from pycontrol.scene.transforms import normalize
from pycontrol.world.modelling.builder import MeshBuilder, Paint

# The weight of the path from the root in the Prim-Dijkstra cost: 0 gives a minimum spanning tree and 1 a star.
_PATH_WEIGHT = 0.68


class Skeleton(NamedTuple):
    """Nodes of a rooted tree. The first `trunk_node_count` are the trunk's, from the ground up."""

    positions: np.ndarray
    parents: np.ndarray  # the root is its own parent
    radii: np.ndarray
    trunk_node_count: int


def grow_skeleton(
    trunk: np.ndarray, targets: np.ndarray, fork_height: float, branch_angle: float, radius_range: tuple[float, float]
) -> Skeleton:
    """Connect `targets` to `trunk` from `fork_height` up. `radius_range`: of a tip and of the root."""
    positions, trunk_node_count = np.concatenate([trunk, targets]), len(trunk)
    parents, order = _connect_nodes(positions, trunk_node_count, fork_height, branch_angle)
    node_counts, main_children = np.ones(len(positions)), np.arange(len(positions))
    for node in order[:0:-1]:
        parent = parents[node]
        node_counts[parent] += node_counts[node]
        if main_children[parent] == parent or node_counts[node] > node_counts[main_children[parent]]:
            main_children[parent] = node
    is_inner = main_children != np.arange(len(positions))
    is_inner[:trunk_node_count] = False
    for _ in range(2):
        positions[is_inner] = (0.5 * positions + 0.25 * (positions[parents] + positions[main_children]))[is_inner]
    # The pipe model: the radius is a power of the number of nodes that a branch carries.
    tip_radius, root_radius = radius_range
    radii = tip_radius * node_counts ** (np.log(root_radius / tip_radius) / np.log(len(positions)))
    return Skeleton(positions, parents, radii, trunk_node_count)


def _connect_nodes(
    positions: np.ndarray, trunk_node_count: int, fork_height: float, branch_angle: float
) -> tuple[np.ndarray, list[int]]:
    """Return each node's parent, and the nodes in an order in which parents precede their children."""
    heights, distances = positions[:, 2], cdist(positions, positions)
    # The exponent favours short edges, and the second term rising ones.
    spacing = np.median(np.partition(distances, 3, axis=1)[:, 3])
    edge_costs = distances * (distances / spacing) ** 0.12 + 0.6 * np.maximum(heights[:, None] - heights, 0)
    # With this cost per metre of trunk, the cheapest branch leaves it at `branch_angle`.
    path_costs = heights * np.cos(branch_angle)
    parents, best_costs = np.maximum(np.arange(len(positions)) - 1, 0), np.full(len(positions), np.inf)
    is_pending, order = np.arange(len(positions)) >= trunk_node_count, []
    for index in range(len(positions)):
        node = index if index < trunk_node_count else int(best_costs.argmin())
        order.append(node)
        if index >= trunk_node_count:
            path_costs[node] = path_costs[parents[node]] + _PATH_WEIGHT * distances[parents[node], node]
            is_pending[node], best_costs[node] = False, np.inf
        elif heights[node] < fork_height:
            continue
        costs = path_costs[node] + edge_costs[node]
        is_cheaper = is_pending & (costs < best_costs)
        best_costs[is_cheaper], parents[is_cheaper] = costs[is_cheaper], node
    return parents, order


def add_branches(
    mesh: MeshBuilder, skeleton: Skeleton, trunk_paint: Paint, branch_paint: Paint, min_radius: float, max_sides: int
) -> None:
    """Add the trunk, and a curved tube for each branch that is at least `min_radius` thick."""
    positions, parents, radii, trunk_node_count = skeleton
    flare = np.interp(positions[:trunk_node_count, 2] / radii[0], (0, 3, 20), (1.3, 1.0, 0.85))
    mesh.add_tube(positions[:trunk_node_count], radii[:trunk_node_count] * flare, trunk_paint, max_sides)
    vectors = positions - positions[parents]
    lengths, directions = np.linalg.norm(vectors, axis=1, keepdims=True), normalize(vectors)
    starts = positions[parents]
    # A branch starts in the direction of its parent, and overlaps its children so that no joint opens.
    middles = starts + vectors / 2 + 0.14 * lengths * (directions[parents] - directions)
    paths = np.stack([starts, middles, positions + directions * radii[:, None] / 2], axis=1)
    start_radii = np.minimum(radii[parents], 1.3 * radii)
    path_radii = 0.85 * np.column_stack([start_radii, (start_radii + radii) / 2, radii])
    is_branch = (np.arange(len(positions)) >= trunk_node_count) & (radii >= min_radius)
    is_limb = radii > 0.2 * radii[0]
    for selected, paint, sides in (
        (is_branch & is_limb, trunk_paint, max(max_sides - 4, 3)),
        (is_branch & ~is_limb, branch_paint, 3),
    ):
        if selected.any():
            mesh.add_tube(paths[selected], path_radii[selected], paint, sides)
