"""Parametric surfaces around the skeleton, and helpers that turn them into skinned mesh parts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from pycontrol.scene.model import RGB, Mesh, Skin
from pycontrol.scene.skinning.binding import select_top_influences
from pycontrol.world.actors.geometry import mirror_mesh, signed_power, stack_xyz
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.modelling.builder import MeshBuilder
from pycontrol.world.modelling.texturing import smoothstep

WeightFunction = Callable[[np.ndarray], np.ndarray]  # from (V, 3) points to (V, bones) weights


class LoftedSurface:
    """A vertical body part, interpolated from rows of (height, front x, back x, half width). Angle 0 is the front."""

    def __init__(self, rows: ArrayLike, y: float = 0.0, roundness: float = 1.0) -> None:
        table = np.asarray(rows, float)
        self.heights, self._profile = table[:, 0], PchipInterpolator(table[:, 0], table[:, 1:])
        self._y, self._roundness = y, roundness

    def evaluate_points(self, z: ArrayLike, angles: ArrayLike, offset: ArrayLike = 0.0) -> np.ndarray:
        """Return points on the surface, displaced outwards by `offset`."""
        profile = self._profile(np.clip(z, self.heights[0], self.heights[-1]))
        front, back, half_width = profile[..., 0], profile[..., 1], profile[..., 2]
        x = (front + back) / 2 + ((front - back) / 2 + offset) * signed_power(np.cos(angles), self._roundness)
        return stack_xyz(x, self._y + (half_width + offset) * signed_power(np.sin(angles), self._roundness), z)

    def sample_grid(
        self, segments: int, low: float = -np.inf, high: float = np.inf, offset: ArrayLike = 0.0
    ) -> np.ndarray:
        """Return the vertex grid between the heights `low` and `high`, with its seam at the back."""
        return self.evaluate_points(np.unique(self.heights.clip(low, high))[:, None], ring_angles(segments), offset)


def ring_angles(segments: int) -> np.ndarray:
    return np.linspace(-np.pi, np.pi, segments + 1)


def column_vector(*values: float) -> np.ndarray:
    """An (n, 1) array: one value per row of a vertex grid."""
    return np.array(values)[:, None]


def make_chain_weight_function(lowest_bone: int, *joints: tuple[float, float, int]) -> WeightFunction:
    """Skin weights for a vertical bone chain. Each joint is (height, half blend range, the bone above it)."""

    def compute_weights(points: np.ndarray) -> np.ndarray:
        weights = np.zeros((len(points), rig.BONE_COUNT))
        weights[:, lowest_bone] = 1
        for z, blend, bone in joints:
            upper_weight = smoothstep(z - blend, z + blend, points[:, 2])
            weights *= 1 - upper_weight[:, None]
            weights[:, bone] += upper_weight
        return weights

    return compute_weights


def build_skinned_mesh(builder: MeshBuilder, compute_weights: WeightFunction) -> Mesh:
    mesh = builder.build()
    weights = compute_weights(mesh.positions)
    return replace(mesh, skin=select_top_influences(np.broadcast_to(np.arange(rig.BONE_COUNT), weights.shape), weights))


def tint_mesh(part: Mesh, color: RGB | np.ndarray) -> Mesh:
    return replace(part, colors=part.colors * np.asarray(color, np.float32))


def mirror_skinned_mesh(mesh: Mesh) -> Mesh:
    assert mesh.skin
    return replace(mirror_mesh(mesh), skin=Skin(rig.OPPOSITE_BONES[mesh.skin.joints], mesh.skin.weights))
