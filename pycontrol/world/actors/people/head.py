"""Heads, and the masks and glasses worn on them."""

from functools import cache

import numpy as np

from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import add_grid_surface, stack_xyz
from pycontrol.world.actors.people import fabrics
from pycontrol.world.actors.people.face import FACE, compute_face_uvs
from pycontrol.world.actors.people.primitives import (
    LoftedSurface,
    build_skinned_mesh,
    column_vector,
    make_chain_weight_function,
    ring_angles,
)
from pycontrol.world.actors.people.skeleton import CHEST, HEAD, NECK_Z, SIDES
from pycontrol.world.modelling.builder import MeshBuilder
from pycontrol.world.modelling.texturing import smoothstep

WIDEST_Z, CROWN_Z = 1.61, 1.688
SKULL = LoftedSurface(
    [
        (1.466, 0.074, 0.04, 0.004),
        (1.471, 0.087, 0.015, 0.022),
        (1.484, 0.092, -0.02, 0.042),
        (1.505, 0.094, -0.046, 0.058),
        (1.533, 0.095, -0.062, 0.067),
        (1.565, 0.095, -0.079, 0.073),
        (1.585, 0.094, -0.086, 0.074),
        (WIDEST_Z, 0.097, -0.089, 0.075),
        (1.638, 0.091, -0.083, 0.071),
        (1.662, 0.074, -0.068, 0.058),
        (1.68, 0.044, -0.043, 0.035),
        (CROWN_Z, 0.002, -0.002, 0.002),
    ],
    roundness=0.93,
)
_NECK = np.array(
    [
        (1.39, 0.046, -0.07, 0.07),
        (1.43, 0.039, -0.06, 0.054),
        (1.465, 0.042, -0.053, 0.05),
        (1.5, 0.054, -0.054, 0.052),
        (1.54, 0.05, -0.06, 0.055),
    ]
)
# Vertices are denser around the nose and the mouth.
_ROWS_MM = (1466, 1471, 1481, 1495, 1505, 1512, 1518, 1532, 1538, 1546, 1558, 1574, 1586, 1603, 1625, 1655, 1678, 1688)
_HALF_FACE_ANGLES = np.array([0.09, 0.19, 0.32, 0.5, 0.72, 1.0, 1.35, 1.8, 2.45, np.pi])
# Gaussian bumps, mirrored on both sides of the face: centre y and z, radius y and z, and height.
_FEATURES = np.array(
    [
        (0.014, 1.543, 0.007, 0.007, 0.007),  # nostril
        (0.026, 1.586, 0.017, 0.011, -0.005),  # socket
        (0.044, 1.557, 0.022, 0.02, 0.006),  # cheek
        (0.0, 1.515, 0.024, 0.016, 0.004),  # mouth
        (0.0, 1.518, 0.018, 0.004, 0.003),
        (0.0, 1.505, 0.016, 0.004, 0.003),
        (0.0, 1.495, 0.02, 0.005, -0.002),
        (0.0, 1.479, 0.02, 0.011, 0.003),  # chin
    ]
)
_SHADOWED_SKIN = np.array([0.55, 0.47, 0.44])


@cache
def build_head(female: bool, variant: int) -> Mesh:
    builder, angles = MeshBuilder(), np.concatenate([-_HALF_FACE_ANGLES[::-1], [0.0], _HALF_FACE_ANGLES])
    points = SKULL.evaluate_points(column_vector(*_ROWS_MM) / 1000, angles)
    in_front = np.abs(angles) < np.pi / 2
    y, z = points[..., 1].copy(), points[..., 2]
    centre_y, centre_z, radius_y, radius_z, depth = _FEATURES.T[..., None, None]
    features = (depth * np.exp(-(((np.abs(y) - centre_y) / radius_y) ** 2) - ((z - centre_z) / radius_z) ** 2)).sum(
        axis=0
    )
    nose = np.interp(z, [1.532, 1.538, 1.546, 1.558, 1.574, 1.6], [0, 0.012, 0.02, 0.016, 0.008, 0])
    points[..., 0] += in_front * (features + (1 - 0.15 * female) * nose * np.exp(-((y / 0.012) ** 2)))
    points[..., 1] *= 1 + (0.04 * variant - 0.02 - 0.05 * female) * smoothstep(1.57, 1.5, z)
    under_jaw = smoothstep(1.484, 1.466, z - 0.035 * smoothstep(0.6, 2.0, np.abs(angles)))[..., None]
    uvs = compute_face_uvs(np.where(in_front, y, np.sign(angles)), z)
    add_grid_surface(builder, points, FACE, 1 + under_jaw * (_SHADOWED_SKIN - 1), uvs)
    for side in SIDES:
        _add_ear(builder, side)
    return build_skinned_mesh(builder, make_chain_weight_function(HEAD))


@cache
def build_neck(female: bool) -> Mesh:
    builder, points = MeshBuilder(), LoftedSurface(_NECK * [1, *[0.87 if female else 1.0] * 3]).sample_grid(10)
    under_chin = column_vector(0.3, 0.35, 0.8, 1.0, 0.8) * (0.65 + 0.35 * np.cos(ring_angles(10)))
    add_grid_surface(builder, points, fabrics.SKIN, 1 + under_chin[..., None] * (_SHADOWED_SKIN - 1))
    return build_skinned_mesh(builder, make_chain_weight_function(CHEST, (NECK_Z, 0.04, HEAD)))


def _add_ear(builder: MeshBuilder, side: float) -> None:
    """Add an ear as vertex rings from its base, over its rim, to its centre."""
    angles, size = ring_angles(6), column_vector(0.6, 1.0, 0.75, 0.05)
    back, up = size * 0.015 * np.cos(angles), size * 0.029 * np.sin(angles)
    lateral = column_vector(0.064, 0.079, 0.079, 0.073) + column_vector(0, 0.5, 0.5, 0) * back + 0.12 * up
    color_factor = np.array([(0.6, 0.5, 0.47), (1, 0.88, 0.86), (0.85, 0.7, 0.67), (0.35, 0.24, 0.22)])[:, None]
    add_grid_surface(
        builder, stack_xyz(-0.002 - back - 0.2 * up, side * lateral, 1.567 + up), fabrics.SKIN, color_factor
    )


@cache
def build_glasses() -> Mesh:
    builder, frame = MeshBuilder(), fabrics.LEATHER._replace(color=(0.02, 0.016, 0.014))
    angles = ring_angles(10)
    y, z = 0.033 + 0.0245 * np.cos(angles), 1.583 + 0.017 * np.sin(angles).clip(-0.9, 0.75)
    for side in SIDES:
        builder.add_tube(stack_xyz(0.11 - 3 * y**2, side * y, z), 0.0015, frame, 3)
        builder.add_tube(
            [(0.1, side * 0.057, 1.591), (0.088, side * 0.071, 1.591), (-0.005, side * 0.078, 1.592)], 0.002, frame, 3
        )
    builder.add_tube([(0.11, -0.01, 1.589), (0.11, 0.01, 1.589)], 0.0015, frame, 3)
    return build_skinned_mesh(builder, make_chain_weight_function(HEAD))


@cache
def build_mask() -> Mesh:
    builder, angles = MeshBuilder(), np.linspace(-1.15, 1.15, 11)
    z = np.linspace(1.468 + 0.028 * angles**2, 1.572 - 0.014 * np.abs(angles), 7)
    offset = 0.0075 + column_vector(0, 0.008, 0.013, 0.016, 0.02, 0.019, 0.005) * np.exp(-((angles / 0.55) ** 2))
    add_grid_surface(
        builder,
        SKULL.evaluate_points(z, angles, offset),
        fabrics.CANVAS,
        column_vector(0.45, 0.62, 0.7, 0.6, 0.72, 0.72, 0.62),
    )
    for side in SIDES:
        for start, end in ((1.554, 1.59), (1.507, 1.54)):
            loop = SKULL.evaluate_points(np.linspace(start, end, 3), side * np.linspace(1.1, 1.6, 3), 0.004)
            builder.add_tube(loop, 0.0015, fabrics.CANVAS.scale_color(0.65), 3)
    return build_skinned_mesh(builder, make_chain_weight_function(HEAD))
