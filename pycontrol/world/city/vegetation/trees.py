"""The mesh of a tree: lobes of foliage within a crown's envelope, and the branches and twigs that carry them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.city.vegetation.branching import Skeleton, add_branches, grow_skeleton
from pycontrol.world.city.vegetation.foliage import (
    UP,
    add_leaves,
    sample_leaf_colors,
    sample_leaf_corners,
    sample_twig_corners,
    sample_wave_noise,
)
from pycontrol.world.city.vegetation.materials import BARK_MAP_MEAN, TWIG, get_bark_material
from pycontrol.world.city.vegetation.seasons import FoliageState
from pycontrol.world.city.vegetation.species import CrownShape, TreeSpecies
from pycontrol.world.modelling.builder import MeshBuilder, Paint

# Triangle areas, as multiples of the area of the crown's silhouette.
_LEAF_AREA_RATIO, _INTERIOR_AREA_RATIO, _TWIG_AREA_RATIO = 4.4, 4.6, 2.3
_SIDE_TWIG_COUNT = 4
# Length over width. The ray cost of a bare crown is proportional to it, because it inflates the twigs' bounding boxes.
_TWIG_ASPECT = 11
_TWIG_ALBEDO_GAIN = 1.6  # a triangle represents a bundle of fine twigs, which shades itself less
_MAX_TWIG_OFFSET_M = 1.2  # keeps the long twigs of a distant tree near its crown
_MAX_TRUNK_RADIUS_M = 0.42


class TreeForm(NamedTuple):
    """The dimensions of one tree, in metres."""

    height: float
    radius: float
    crown_base: float
    triangle_count: int  # of the leaves or twigs; fewer triangles are larger, and cover the same area
    lean: float = 0.0  # the offset of the crown's centre towards -y
    headroom: float = 0.0  # the minimum height of the crown from 3 m off the trunk

    @property
    def silhouette_area(self) -> float:
        return np.pi / 2 * self.radius * (self.height - self.crown_base)

    def compute_min_heights(self, points: np.ndarray) -> np.ndarray:
        distances = np.hypot(points[..., 0], points[..., 1])
        return np.interp(distances, (1.5, 3.0), (self.crown_base, max(self.crown_base, self.headroom)))


class _Lobes(NamedTuple):
    centres: np.ndarray
    half_sizes: np.ndarray  # (N, 3)


def build_tree(rng: np.random.Generator, species: TreeSpecies, form: TreeForm, foliage: FoliageState) -> Mesh:
    """Build a tree whose trunk stands at the origin. Its branches depend on `rng`, and not on `foliage`."""
    mesh, lobes = MeshBuilder(Label.VEGETATION), _sample_lobes(rng, species.crown, form)
    shoot_count = int(np.clip(form.triangle_count / 40, 12, 420))
    lobe_indices = np.arange(max(shoot_count, len(lobes.centres))) % len(lobes.centres)
    offsets = normalize(rng.standard_normal((len(lobe_indices), 3)) + 0.25 * UP)
    shoots = lobes.centres[lobe_indices] + offsets * lobes.half_sizes[lobe_indices] * rng.uniform(
        0.45, 0.9, (len(offsets), 1)
    )
    shoots[:, 2] = np.maximum(shoots[:, 2], form.compute_min_heights(shoots) + 0.03 * form.height)
    skeleton = _grow_branches(rng, species.crown, form, shoots[:shoot_count])

    bark_color = np.array(species.bark_color)
    twig_color = np.minimum(bark_color, (0.13, 0.105, 0.085)) * rng.uniform(0.75, 1.1)
    bark = get_bark_material(species.bark)
    trunk_paint, branch_paint = (Paint(bark, tuple(color / BARK_MAP_MEAN)) for color in (bark_color, twig_color))
    is_detailed = form.triangle_count > 3000
    # Dense foliage hides the thinnest branches.
    min_radius = skeleton.radii.min() * (1.3 if foliage.density > 0.8 or not is_detailed else 0)
    add_branches(mesh, skeleton, trunk_paint, branch_paint, min_radius, 10 if is_detailed else 5)
    if foliage.density < 0.8:
        corners = _sample_twigs(rng, species.crown, form, skeleton, 1 - foliage.density)
        mesh.add_triangles(corners, np.arange(3 * len(corners)), Paint(TWIG, tuple(_TWIG_ALBEDO_GAIN * twig_color)))
    if foliage.density > 0:
        _add_shoot_leaves(mesh, rng, species.crown, form, foliage, shoots, _Lobes(*(a[lobe_indices] for a in lobes)))
    if foliage.density > 0.6:
        _add_interior_leaves(mesh, rng, form, foliage, lobes)
    # No thin segments: branches lie among leaves and twigs, where every pixel is already supersampled.
    return replace(mesh.build(), thin_segments=np.empty((0, 7), np.float32))


def _compute_profile(shape: CrownShape, height_fractions: np.ndarray) -> np.ndarray:
    """The crown's radius at `height_fractions`, relative to its maximum."""
    above = np.clip((height_fractions - shape.widest_fraction) / (1 - shape.widest_fraction), 0, 1)
    below = np.clip(1 - height_fractions / shape.widest_fraction, 0, 1)
    return (1 - above**shape.top_exponent) ** (1 / shape.top_exponent) * (1 - shape.widest_fraction * below**2)


def _sample_lobes(rng: np.random.Generator, shape: CrownShape, form: TreeForm) -> _Lobes:
    crown_height = form.height - form.crown_base
    lobe_radius = shape.lobe_scale * min(0.16 * np.sqrt(form.silhouette_area), 0.42 * form.radius)
    lobe_count = round(shape.coverage * 1.0 * form.silhouette_area / (lobe_radius**2 * shape.lobe_aspect)) + 4
    # Heights are stratified in proportion to the envelope's area, and azimuths follow the golden angle.
    grid = np.linspace(0, 1, 33)
    profile = _compute_profile(shape, grid)
    areas = np.cumsum((profile + 0.25) * np.hypot(crown_height, form.radius * np.gradient(profile, grid)))
    quantiles = (np.arange(lobe_count) + rng.random(lobe_count)) / lobe_count
    height_fractions = np.interp(quantiles * areas[-1], areas, grid)
    azimuths = 2.4 * np.arange(lobe_count) + rng.normal(0, 0.45, lobe_count)
    widths = _compute_profile(shape, height_fractions)
    radii = lobe_radius * rng.uniform(0.7, 1.3, lobe_count) * (0.4 + 0.6 * widths ** (2 / shape.top_exponent**2))
    distances = np.maximum(form.radius * widths - 0.7 * radii, 0) * rng.uniform(0.25, 1, lobe_count) ** 0.35
    margin = min(lobe_radius * shape.lobe_aspect, 0.2 * crown_height)
    heights = form.crown_base + 0.6 * margin + (crown_height - 1.2 * margin) * height_fractions
    centres = np.column_stack([distances * np.cos(azimuths), distances * np.sin(azimuths), heights])
    centres[:, :2] *= 1 + 0.13 * sample_wave_noise(rng, centres, 2 * form.radius).clip(-2, 1)[:, None]
    centres[:, 1] -= form.lean
    centres[:, 2] = np.maximum(heights, form.compute_min_heights(centres) + 0.5 * margin)
    return _Lobes(centres, radii[:, None] * (1, 1, shape.lobe_aspect))


def _grow_branches(rng: np.random.Generator, shape: CrownShape, form: TreeForm, shoots: np.ndarray) -> Skeleton:
    crown_height, fork_height = form.height - form.crown_base, form.crown_base + 0.01 * form.height
    root_radius = min(0.011 * form.height + 0.018 * form.radius, _MAX_TRUNK_RADIUS_M) * rng.uniform(0.8, 1.1)
    leader_heights = np.linspace(0, shape.leader_fraction * 0.95 * crown_height, 2 + round(10 * shape.leader_fraction))
    heights = np.concatenate([[-0.1], fork_height * np.array([0.15, 0.55]), fork_height + leader_heights])
    trunk = np.column_stack([np.cumsum(rng.normal(0, 0.15 * root_radius, (len(heights), 2)), axis=0), heights])
    trunk[:2, :2] = 0
    trunk[:, 1] -= form.lean * np.clip((heights - fork_height) / crown_height, 0, 1)
    # Points between the trunk and the shoots let limbs divide before they reach the foliage.
    anchors = shoots[rng.integers(len(shoots), size=len(shoots) // 4)]
    origins = np.outer(fork_height + shape.leader_fraction * (anchors[:, 2] - fork_height), UP)
    inner_points = origins + (anchors - origins) * rng.uniform(0.25, 0.85, (len(anchors), 1))
    inner_points[:, 2] = np.maximum(inner_points[:, 2], form.compute_min_heights(inner_points) + 0.03 * form.height)
    targets = np.concatenate([shoots, inner_points])
    radius_range = root_radius * len(targets) ** -0.46, root_radius
    return grow_skeleton(trunk, targets, fork_height, np.radians(shape.branch_angle_deg), radius_range)


def _is_above_floor(form: TreeForm, corners: np.ndarray) -> np.ndarray:
    return (corners[..., 2] >= form.compute_min_heights(corners)).all(axis=1)


def _compute_relative_sizes(points: np.ndarray) -> np.ndarray:
    """Low leaves and twigs come nearest to a camera, so they are the smallest."""
    return np.maximum(points[:, 2], 3) + 1.5


def _sample_twigs(
    rng: np.random.Generator, shape: CrownShape, form: TreeForm, skeleton: Skeleton, bare_fraction: float
) -> np.ndarray:
    positions, parents, radii, _ = skeleton
    thin_nodes = np.flatnonzero(radii <= 2.2 * radii.min())
    twig_count = 0.6 * form.triangle_count
    # The mean area of a twig or side twig is about a quarter of `length` times `width`.
    width = np.sqrt(4 * _TWIG_AREA_RATIO * form.silhouette_area / (twig_count * _TWIG_ASPECT))
    length = _TWIG_ASPECT * width
    nodes = rng.choice(thin_nodes, max(round(bare_fraction * twig_count / (1 + _SIDE_TWIG_COUNT)), 1))
    branch_vectors = positions[nodes] - positions[parents[nodes]]
    roots = positions[nodes] - branch_vectors * rng.random((len(nodes), 1)) ** 1.5
    outward = normalize(roots - (0, -form.lean, form.crown_base))
    directions = 0.6 * normalize(branch_vectors) + 0.6 * outward + 0.6 * shape.shoot_rise * UP
    vectors = normalize(directions + 0.6 * rng.standard_normal(roots.shape)) * rng.uniform(0.5, 1.3, (len(nodes), 1))
    roots += vectors * min(length, _MAX_TWIG_OFFSET_M) * rng.choice((0, 0.4, 0.8), (len(nodes), 1))
    relative_widths = _compute_relative_sizes(roots)
    corners = sample_twig_corners(
        rng, roots, vectors * length, width * relative_widths / relative_widths.mean(), _SIDE_TWIG_COUNT
    )
    return corners[_is_above_floor(form, corners)]


def _add_shoot_leaves(
    mesh: MeshBuilder,
    rng: np.random.Generator,
    shape: CrownShape,
    form: TreeForm,
    foliage: FoliageState,
    shoots: np.ndarray,
    shoot_lobes: _Lobes,
) -> None:
    """Add a clump of leaves around each of `shoots`."""
    relative_lengths = _compute_relative_sizes(shoots) * shoot_lobes.half_sizes[:, 0] ** 0.8
    weights = (shoot_lobes.half_sizes[:, 0] / relative_lengths) ** 2
    indices = rng.choice(len(shoots), round(0.9 * form.triangle_count * foliage.density), p=weights / weights.sum())
    leaf_area = _LEAF_AREA_RATIO * form.silhouette_area / (0.9 * form.triangle_count)
    lengths = relative_lengths[indices] * np.sqrt(
        2 * leaf_area / shape.leaf_aspect / np.mean(relative_lengths[indices] ** 2)
    )
    lobe_centres, half_sizes = shoot_lobes.centres[indices], shoot_lobes.half_sizes[indices]
    scatter = normalize(rng.standard_normal((len(indices), 3))) * rng.random((len(indices), 1)) ** 0.45
    centres = shoots[indices] + 0.52 * half_sizes * scatter
    lobe_offsets = (centres - lobe_centres) / half_sizes
    radial = normalize((centres - (0, -form.lean, 0)) * (1, 1, 0))
    outward = normalize(lobe_offsets + 0.5 * scatter + 0.4 * radial)
    directions = normalize(radial + shape.shoot_rise * UP) if shape.leaf_aspect < 0.5 else None
    corners = sample_leaf_corners(rng, centres, outward, lengths, shape.leaf_aspect, directions)
    # Leaves on the top of a lobe are lighter than those in its shade.
    colors = sample_leaf_colors(rng, foliage, centres, 0.6 * form.radius) * (1 + 0.25 * lobe_offsets[:, 2:].clip(-1, 1))
    is_kept = _is_above_floor(form, corners)
    add_leaves(mesh, rng, corners[is_kept], outward[is_kept], colors[is_kept])


def _add_interior_leaves(
    mesh: MeshBuilder, rng: np.random.Generator, form: TreeForm, foliage: FoliageState, lobes: _Lobes
) -> None:
    """Fill each lobe with large, dark triangles. They make the crown opaque, and end rays early."""
    count = max(form.triangle_count // 8, 3 * len(lobes.centres))
    indices = np.arange(count) % len(lobes.centres)
    half_sizes, outward = lobes.half_sizes[indices], normalize(rng.standard_normal((count, 3)))
    centres = lobes.centres[indices] + outward * half_sizes * rng.uniform(0.15, 0.6, (count, 1))
    centres[:, :2] += (np.array([0, -form.lean]) - centres[:, :2]) * rng.uniform(0.25, 0.8, (count, 1)) ** 2
    area = _INTERIOR_AREA_RATIO * foliage.density**3 * form.silhouette_area / count
    lengths = half_sizes[:, 0] * np.sqrt(2 * area / np.mean(half_sizes[:, 0] ** 2))
    corners = sample_leaf_corners(rng, centres, outward, lengths, 1.0)
    colors = 0.7 * sample_leaf_colors(rng, foliage, centres, 0.6 * form.radius)
    is_kept = _is_above_floor(form, corners - 0.02 * form.height * UP)
    add_leaves(mesh, rng, corners[is_kept], outward[is_kept], colors[is_kept])
