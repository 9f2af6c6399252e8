"""Assign semantic classes to the meshes of a glTF scene by name patterns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.world.importers.gltf.meshes import GltfModel

_MAX_LISTED_NAMES = 8


class Classifier:
    def __init__(self, model: GltfModel, patterns: Sequence[tuple[str, str]]) -> None:
        self._model, self._patterns = model, [pattern for pattern, _ in patterns]
        self._labels = np.array([Label[name.upper()] for _, name in patterns] + [Label.UNLABELED], np.uint8)
        self._matched: set[int] = set()
        self._unlabeled_nodes: Counter[str] = Counter()
        self._find_rank_cached, self._apply_labels_cached = cache(self._find_pattern_rank), cache(self._apply_labels)

    def label_mesh(self, node: int, mesh: Mesh) -> tuple[Mesh, int | None]:
        """Return the labelled mesh, and the topmost node whose name matched the applied pattern, if any."""
        tree = self._model.tree
        entry, node_path = tree.nodes[node], tree.get_node_path(node)
        assert entry.mesh is not None
        ranks = [self._find_rank_cached(tree.nodes[index].name) for index in node_path]
        rank = min(*ranks, self._find_rank_cached(self._model.document.gltf.meshes[entry.mesh].name))
        mesh = self._apply_labels_cached(mesh, rank)
        if not mesh.labels.all():
            self._unlabeled_nodes[entry.name or f"node {node}"] += 1
        return mesh, node_path[ranks.index(rank)] if rank in ranks and rank < len(self._patterns) else None

    def log_warnings(self, labels_requested: bool) -> None:
        warn = self._model.document.warn
        if unused_patterns := [pattern for rank, pattern in enumerate(self._patterns) if rank not in self._matched]:
            warn(f"classes: no node, mesh or material is named {_format_names(unused_patterns)}")
        if self._unlabeled_nodes and (labels_requested or self._patterns):
            warn(
                f"all or part of {_format_names(list(self._unlabeled_nodes))} stays unlabeled; "
                "add patterns under city.classes"
            )

    def _find_pattern_rank(self, name: str | None) -> int:
        # Names often contain brackets, so only * and ? are wildcards.
        patterns = (pattern.casefold().replace("[", "[[]") for pattern in self._patterns)
        ranks = [rank for rank, pattern in enumerate(patterns) if fnmatchcase((name or "").casefold(), pattern)]
        self._matched.update(ranks)
        return min(ranks, default=len(self._patterns))

    def _apply_labels(self, mesh: Mesh, rank: int) -> Mesh:
        ranks = np.array([min(rank, self._find_rank_cached(material.name)) for material in mesh.materials])[
            mesh.material_ids
        ]
        return replace(mesh, labels=np.where(ranks < len(self._patterns), self._labels[ranks], mesh.labels), skin=None)


def _format_names(names: list[str]) -> str:
    suffix = f" and {len(names) - _MAX_LISTED_NAMES} more" * (len(names) > _MAX_LISTED_NAMES)
    return ", ".join(repr(name[:60]) for name in names[:_MAX_LISTED_NAMES]) + suffix
