"""Hair, as hair cards over a dark scalp shell, and hats."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from pycontrol.scene.model import Material, Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.actors.geometry import add_grid_surface, stack_xyz
from pycontrol.world.actors.people import fabrics
from pycontrol.world.actors.people.appearance import Hair, Hat
from pycontrol.world.actors.people.head import CROWN_Z, SKULL, WIDEST_Z
from pycontrol.world.actors.people.primitives import (
    LoftedSurface,
    build_skinned_mesh,
    column_vector,
    make_chain_weight_function,
    ring_angles,
)
from pycontrol.world.actors.people.skeleton import CHEST, HEAD
from pycontrol.world.modelling.builder import MeshBuilder, Paint, triangulate_grid
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, smoothstep

# Per style: the height of the shell's lower edge at each of these angles from the front, and its offset from the skull.
_EDGE_ANGLES = np.array([0.0, 0.35, 0.7, 0.95, 1.15, 1.38, 1.6, 1.9, 2.25, 2.7, np.pi])
_SHELLS = {
    "short": ((1.644, 1.644, 1.642, 1.625, 1.595, 1.572, 1.598, 1.585, 1.54, 1.522, 1.52), 0.012),
    "parted": ((1.628, 1.626, 1.624, 1.612, 1.585, 1.566, 1.59, 1.57, 1.53, 1.51, 1.506), 0.018),
    "bob": ((1.62, 1.618, 1.612, 1.55, 1.5, 1.49, 1.487, 1.485, 1.485, 1.485, 1.485), 0.016),
    "long": ((1.658, 1.645, 1.615, 1.52, 1.44, 1.43, 1.43, 1.42, 1.38, 1.34, 1.33), 0.014),
    "ponytail": ((1.642, 1.64, 1.632, 1.612, 1.585, 1.578, 1.595, 1.58, 1.545, 1.528, 1.524), 0.01),
    "cap": ((1.625, 1.625, 1.622, 1.618, 1.614, 1.61, 1.606, 1.6, 1.595, 1.59, 1.59), 0.017),
    "bucket": ((1.62, 1.62, 1.62, 1.618, 1.616, 1.615, 1.614, 1.612, 1.61, 1.608, 1.608), 0.024),
    "beanie": ((1.618, 1.618, 1.615, 1.608, 1.595, 1.58, 1.57, 1.562, 1.555, 1.55, 1.55), 0.022),
    "hood": ((1.635, 1.632, 1.615, 1.52, 1.45, 1.44, 1.43, 1.43, 1.42, 1.42, 1.42), 0.034),
    "cycle helmet": ((1.622, 1.622, 1.62, 1.616, 1.612, 1.61, 1.606, 1.6, 1.59, 1.585, 1.585), 0.036),
    "helmet": ((1.622, 1.622, 1.62, 1.61, 1.55, 1.51, 1.505, 1.51, 1.52, 1.53, 1.53), 0.036),
}
HAIR = Paint(Material("hair", roughness=0.58, reflectance=0.011))  # untextured; see `build_hair_material`
_HANGING_STYLES = ("bob", "long")
_HAIR_CARD_COUNT = 50
_WEIGHTS = make_chain_weight_function(CHEST, (1.45, 0.08, HEAD))


@cache
def build_hair(style: Hair, variant: int, has_hat: bool) -> Mesh:
    """With `has_hat`, only the triangles visible below a hat are kept."""
    builder, rng = MeshBuilder(), np.random.default_rng([variant, len(style)])
    angles = np.concatenate([-_EDGE_ANGLES[:0:-1], _EDGE_ANGLES])
    height_fraction = column_vector(0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85, 1)
    _add_strands(
        builder,
        _compute_shell_points(style, angles, height_fraction)[None],
        angles * np.ones_like(height_fraction),
        column_vector(0.5, *[0.7] * 7),
        has_hat,
    )

    is_hanging, along = (
        style in _HANGING_STYLES,
        column_vector(0, 0.22, 0.48, 0.74, 1) if style in _HANGING_STYLES else column_vector(0, 0.28, 0.62, 1),
    )
    tip_angle = (np.arange(_HAIR_CARD_COUNT) * 2.39996)[:, None, None] % (2 * np.pi) - np.pi
    layer, length, volume, brightness = rng.random((4, _HAIR_CARD_COUNT, 1, 1))
    # Most cards end near the shell's edge, to break up its outline; the rest cover the crown.
    tip = np.where(layer < 0.62, -0.14 * layer / 0.62, layer - 0.55) * (0.7 if is_hanging else 1)
    height_fraction = tip + (np.minimum(tip + (0.95 if is_hanging else 0.55 + 0.3 * length), 0.96) - tip) * along
    parting = (-1) ** variant * (0.0 if style == "long" else 0.45)
    sweep = np.tanh(4 * (tip_angle - parting)) * 0.4 * np.exp(-(tip_angle**2)) + rng.normal(
        0, 0.04 if is_hanging else 0.12, tip.shape
    )
    half_width = np.interp(along, [0, 0.25, 1], [0.008, 0.125, 0.22])
    angles = tip_angle - sweep * along + half_width * np.array([-1, 1])
    extra_offset = (
        np.interp(along, [0, 0.2, 0.7, 1], [0.6, 1, 1, 0.3])
        * (0.0015 + 0.0035 * volume)
        * (1.2 - height_fraction).clip(0, 1)
    )
    _add_strands(
        builder,
        _compute_shell_points(style, angles, height_fraction, extra_offset),
        angles,
        (0.6 + 0.4 * brightness) * np.ones_like(along),
        has_hat,
    )
    if style == "ponytail":
        rows = [(1.42, -0.112, -0.116, 0.002), (1.46, -0.102, -0.134, 0.017), (1.52, -0.102, -0.146, 0.026)]
        rows += [(1.57, -0.096, -0.14, 0.023), (1.595, -0.08, -0.122, 0.015), (1.605, -0.08, -0.09, 0.004)]
        tail = LoftedSurface(rows).sample_grid(8)
        add_grid_surface(builder, tail, HAIR, 0.8, _compute_uvs(tail, ring_angles(8) / 3))
    return build_skinned_mesh(builder, _WEIGHTS)


@cache
def build_hat(hat: Hat) -> Mesh:
    builder, angles = MeshBuilder(), ring_angles(20)
    paint = fabrics.HELMET if hat.endswith("helmet") else fabrics.TOP_CANVAS if hat == "hood" else fabrics.CANVAS
    height_fraction, extra_offset = (
        column_vector(0.01, 0, 0.1, 0.28, 0.46, 0.64, 0.82, 1),
        column_vector(-0.02, *[0.0] * 7),
    )
    vents = (hat == "cycle helmet") * (np.arange(len(angles)) % 2) * column_vector(0, 0, 0, 1, 1, 1, 0, 0)
    add_grid_surface(
        builder,
        _compute_shell_points(hat, angles, height_fraction, extra_offset, taper=False),
        paint,
        column_vector(0.05, 0.3, *[1] * 6) * (1 - 0.95 * vents),
    )
    if hat == "bucket":
        add_grid_surface(
            builder,
            SKULL.evaluate_points(column_vector(1.592, 1.61, 1.622), angles, column_vector(0.066, 0.045, 0.02)),
            paint,
        )
    elif hat == "cap":
        angles = np.linspace(-1.1, 1.1, 9)
        root = SKULL.evaluate_points(1.628, angles, 0.016)
        brim = root + stack_xyz(
            0.07 * np.cos(1.35 * angles) ** 0.6, 0, -0.006 - 0.016 * angles**2 * np.cos(1.35 * angles) ** 0.3
        )
        add_grid_surface(builder, np.stack([brim, root]), paint)
    return build_skinned_mesh(builder, make_chain_weight_function(HEAD))


def _compute_shell_points(
    style: str, angles: np.ndarray, height_fraction: np.ndarray, extra_offset: ArrayLike = 0.0, taper: bool = True
) -> np.ndarray:
    """Return points offset from the skull. `height_fraction` is 0 at the shell's edge and 1 at the crown."""
    heights, thickness = _SHELLS[style]
    edge_z = np.interp(np.abs((angles + np.pi) % (2 * np.pi) - np.pi), _EDGE_ANGLES, heights)
    z = (
        edge_z
        + (CROWN_Z - edge_z) * np.sin(np.pi / 2 * height_fraction)
        - 0.08 * np.maximum(-height_fraction, 0) * (edge_z > WIDEST_Z)
    )
    offset = thickness * (0.25 + 0.75 * smoothstep(0, 0.3, height_fraction) if taper else 1) + np.asarray(extra_offset)
    vertical_weight = smoothstep(1.62, CROWN_Z + 0.01, z)
    is_hanging = style in (*_HANGING_STYLES, "helmet", "hood")
    points = SKULL.evaluate_points(
        np.maximum(z, WIDEST_Z) if is_hanging else z, angles, offset * np.sqrt(1 - smoothstep(0.6, 1, height_fraction))
    )
    # Long hair is displaced outwards to clear the back.
    points[..., 0] -= 0.04 * smoothstep(1.5, 1.36, z) * smoothstep(1.5, 2.3, np.abs(angles))
    return stack_xyz(points[..., 0], points[..., 1], z + offset * vertical_weight)


def _add_strands(
    builder: MeshBuilder, grids: np.ndarray, angles: np.ndarray, color_factor: np.ndarray, has_hat: bool
) -> None:
    """Add a batch of vertex grids. They use the head's radial normals, so the highlight is continuous across them."""
    count, rows, columns, _ = grids.shape
    faces = (triangulate_grid(rows, columns).ravel() + rows * columns * np.arange(count)[:, None]).reshape(-1, 3)
    if has_hat:
        faces = faces[grids[..., 2].ravel()[faces].min(axis=1) < 1.59]
        grids = grids * (1 - 0.06 * smoothstep(1.57, 1.62, grids[..., 2:]) * np.array([1, 1, 0]))
    normals = normalize(grids - stack_xyz(0, 0, np.minimum(grids[..., 2], 1.6)))
    builder.add_triangles(
        grids,
        faces,
        HAIR,
        normals,
        _compute_uvs(grids, angles),
        np.broadcast_to(color_factor, grids.shape[:3]),
    )


def _compute_uvs(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    return np.stack(np.broadcast_arrays(angles / np.pi, -2 * points[..., 2]), axis=-1)


@lru_cache(1)
def build_hair_material(seed: int) -> Material:
    strands = generate_noise(np.random.default_rng([seed, 1]), 128, 10, 1.0, stretch=14)
    colors, normals = encode_color_map(0.7 + 0.18 * strands), compute_normal_map(strands * 0.001, 0.5)
    return replace(HAIR.material, color_map=colors, normal_map=normals)
