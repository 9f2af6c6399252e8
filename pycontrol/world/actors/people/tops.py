"""The torso and its clothing."""

from functools import cache

import numpy as np

from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import add_grid_surface, stack_xyz, superellipsoid
from pycontrol.world.actors.people import fabrics
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import Top
from pycontrol.world.actors.people.folds import TORSO
from pycontrol.world.actors.people.garment import Garment, compute_hem_rows
from pycontrol.world.actors.people.primitives import (
    LoftedSurface,
    build_skinned_mesh,
    column_vector,
    make_chain_weight_function,
    ring_angles,
)
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.modelling.texturing import smoothstep

# Height, then front x, back x and half width for a man and for a woman. Rows below the hips shape skirts.
_TORSO_PROFILE = np.array(
    [
        (0.25, 0.16, -0.18, 0.195, 0.165, -0.19, 0.205),
        (0.55, 0.14, -0.15, 0.188, 0.135, -0.155, 0.19),
        (0.68, 0.123, -0.135, 0.182, 0.118, -0.14, 0.184),
        (0.79, 0.105, -0.124, 0.176, 0.1, -0.13, 0.179),
        (0.88, 0.098, -0.122, 0.169, 0.092, -0.13, 0.172),
        (0.96, 0.103, -0.104, 0.157, 0.09, -0.106, 0.154),
        (1.05, 0.108, -0.086, 0.146, 0.087, -0.076, 0.126),
        (1.14, 0.111, -0.094, 0.148, 0.098, -0.08, 0.127),
        (1.24, 0.113, -0.112, 0.156, 0.124, -0.094, 0.138),
        (1.31, 0.099, -0.118, 0.164, 0.1, -0.1, 0.146),
        (1.365, 0.076, -0.11, 0.168, 0.067, -0.096, 0.148),
        (1.4, 0.06, -0.097, 0.142, 0.053, -0.085, 0.12),
        (1.43, 0.052, -0.08, 0.092, 0.046, -0.071, 0.076),
        (1.452, 0.05, -0.066, 0.059, 0.044, -0.06, 0.051),
    ]
)
_NECKLINE_Z = 1.452
# Per top: the hem height, the garment's offset from the body, and that offset at the hem.
FITS: dict[Top, tuple[float, float, float]] = {
    "suit": (0.79, 0.011, 0.013),
    "coat": (0.53, 0.014, 0.016),
    "jacket": (0.85, 0.016, 0.012),
    "puffer": (0.83, 0.022, 0.014),
    "sweater": (0.89, 0.012, 0.008),
    "hoodie": (0.86, 0.017, 0.009),
    "shirt": (0.98, 0.007, -0.003),
    "tee": (0.85, 0.009, 0.013),
}
OPEN_TOPS = ("suit", "coat", "jacket")
# Collar profiles: rows of radial offset from the neckline, vertical offset and colour factor.
_RIB_COLLAR = ((0.012, -0.008, 0.8), (0.007, 0.008, 1), (-0.001, 0.009, 1), (-0.008, -0.004, 0.3))
_TURNDOWN_COLLAR = (
    (0.022, -0.016, 0.35),
    (0.027, -0.004, 1),
    (0.006, 0.034, 1),
    (-0.001, 0.032, 0.9),
    (-0.003, -0.01, 0.3),
)
_STAND_COLLAR = ((0.018, -0.016, 0.5), (0.028, 0.016, 1), (0.022, 0.046, 1), (0.008, 0.05, 0.8), (-0.003, 0.0, 0.2))
_ROLL_COLLAR = ((0.03, -0.035, 0.4), (0.052, -0.01, 0.9), (0.046, 0.024, 1), (0.02, 0.042, 1), (-0.004, 0.015, 0.3))


@cache
def build_torso_surface(female: bool) -> LoftedSurface:
    return LoftedSurface(_TORSO_PROFILE[:, [0, 4, 5, 6] if female else [0, 1, 2, 3]], roundness=0.9)


def compute_torso_weights(points: np.ndarray) -> np.ndarray:
    """A short hem is skinned to the thighs. A long one is skinned to the hem bones, so the legs never intersect it."""
    weights = make_chain_weight_function(rig.PELVIS, (rig.WAIST_Z + 0.05, 0.13, rig.CHEST))(points)
    x, y, z = points.T
    leg_weight, hem_fraction = smoothstep(0.98, 0.74, z), smoothstep(0.84, 0.68, z)
    left, front = smoothstep(-0.085, 0.085, y), smoothstep(-0.12, 0.1, x)
    weights *= 1 - leg_weight[:, None]
    thigh_weight, hem_weight = leg_weight * (1 - hem_fraction), leg_weight * hem_fraction
    weights[:, rig.THIGH], weights[:, rig.THIGH + 1] = thigh_weight * left, thigh_weight * (1 - left)
    weights[:, rig.HEM_FRONT], weights[:, rig.HEM_BACK] = hem_weight * front, hem_weight * (1 - front)
    return weights


def build_top_garment(top: Top, female: bool) -> Garment:
    hem, ease, hem_ease = FITS[top]

    def evaluate_surface(z: np.ndarray, angles: np.ndarray, offset: np.ndarray) -> np.ndarray:
        clearance = ease * np.interp(z, [0.88, 1.05, 1.24, 1.38, _NECKLINE_Z], [1.1, 1.7, 0.9, 0.6, 0.1])
        points = build_torso_surface(female).evaluate_points(
            z, angles, offset + hem_ease + (clearance - hem_ease) * smoothstep(hem, hem + 0.08, z)
        )
        points[..., 2] -= 0.017 * (1 + np.cos(angles)) * smoothstep(1.37, _NECKLINE_Z + 0.02, z)
        points[..., 2] += 0.007 * np.sin(3 * angles + 1) * smoothstep(hem + 0.15, hem, z) * (top != "shirt")
        return points

    return Garment(
        top, evaluate_surface, lambda z: smoothstep(1.45, 1.35, z) * (0.3 + 0.7 * smoothstep(hem, hem + 0.06, z))
    )


@cache
def build_top(top: Top, female: bool) -> Mesh:
    builder, top_garment, paint = (
        MeshBuilder(),
        build_top_garment(top, female),
        fabrics.get_cloth_paint(top, True),
    )
    z, hem_offsets = compute_hem_rows(
        FITS[top][0],
        1.33,
        0.035 if top == "puffer" else 0.055 if top == "coat" else 0.044,
        1.365,
        1.39,
        1.412,
        1.432,
        _NECKLINE_Z,
    )
    gap = _compute_opening_angle(top, z)
    angles = gap + (np.pi - gap) * np.linspace(0, 2, 21)
    armpits = np.exp(-((np.cos(angles) / 0.5) ** 2)) * smoothstep(1.37, 1.27, z) * smoothstep(0.85, 1.2, z)
    top_garment.add_to_mesh(builder, paint, z, angles, hem_offsets, 1 - 0.55 * armpits)
    if top in OPEN_TOPS:
        _add_lapels(builder, top_garment, z[z > (0 if top == "jacket" else 1.14)][:, None], top)
        _add_collar(
            builder, top_garment, fabrics.TOP_CANVAS, _TURNDOWN_COLLAR, gap=0.95, radial_offset=0.008, drop=0.012
        )
    elif top == "hoodie":
        _add_collar(builder, top_garment, fabrics.TOP_CANVAS, _ROLL_COLLAR, gap=0.12, radial_offset=-0.006, drop=0.012)
        hood = superellipsoid((-0.115, 0, 1.375), (0.1, 0.23, 0.19), 1.0, 7, 12)
        hood[..., 0] += 0.006 * np.sin(70 * hood[..., 2] - 45 * np.abs(hood[..., 1]))
        add_grid_surface(builder, hood, fabrics.TOP_CANVAS, smoothstep(1.2, 1.4, hood[..., 2]))
    else:
        profile, collar_gap = {"shirt": (_TURNDOWN_COLLAR, 0.22), "puffer": (_STAND_COLLAR, 0.0)}.get(
            top, (_RIB_COLLAR, 0.0)
        )
        _add_collar(builder, top_garment, fabrics.TOP_CANVAS, profile, collar_gap, drop=0.022 * (top == "shirt"))
    return build_skinned_mesh(builder, compute_torso_weights)


@cache
def build_inner_top(top: Top, female: bool) -> Mesh:
    """Build the garment that is visible in the opening of a jacket or a coat."""
    builder, top_garment = MeshBuilder(), build_top_garment(top, female)
    z = np.linspace(FITS[top][0] + 0.025 if top == "jacket" else 1.14, _NECKLINE_Z, 10)[:, None]
    angles = (_compute_opening_angle(top, z) + 0.09) * np.linspace(-1, 1, 7)
    inner_garment = Garment("tee", top_garment.surface, lambda z: 0.2 * top_garment.displacement_scale(z))
    inner_garment.add_to_mesh(
        builder,
        fabrics.get_cloth_paint("tee", False),
        z,
        angles,
        -0.007,
        np.array([0.15, 0.75, 1, 1, 1, 0.75, 0.15]),
    )
    profile, gap = (_TURNDOWN_COLLAR, 0.16) if top == "suit" else (_RIB_COLLAR, 0.0)
    _add_collar(
        builder,
        top_garment,
        fabrics.CANVAS.scale_color(0.8),
        profile,
        gap,
        radial_offset=-0.005,
        drop=0.012 * (top == "suit"),
    )
    return build_skinned_mesh(builder, compute_torso_weights)


@cache
def build_tie() -> Mesh:
    builder, z = MeshBuilder(), column_vector(1.14, 1.2, 1.26, 1.32, 1.37, 1.415, 1.452)
    angles = column_vector(0.16, 0.2, 0.18, 0.16, 0.13, 0.1, 0.22) * np.linspace(-1, 1, 3)
    offset = column_vector(-0.004, -0.002, 0, 0, 0, 0.002, 0.008) + np.array([0, 0.003, 0])
    add_grid_surface(builder, build_top_garment("suit", False).surface(z, angles, offset), fabrics.CANVAS)
    return build_skinned_mesh(builder, compute_torso_weights)


@cache
def build_scarf(top: Top, female: bool) -> Mesh:
    builder, top_garment, paint = (
        MeshBuilder(),
        build_top_garment(top, female),
        fabrics.get_cloth_paint("tee", False),
    )
    _add_collar(builder, top_garment, paint, _ROLL_COLLAR, 0.0, radial_offset=0.004)
    top_garment.add_to_mesh(
        builder, paint, np.linspace(1.08, 1.42, 8)[:, None], np.linspace(0.05, 0.7, 4), np.array([2, 5, 4, 2]) / 200
    )
    return build_skinned_mesh(builder, compute_torso_weights)


def _compute_opening_angle(top: Top, z: np.ndarray) -> np.ndarray:
    """Return the half angle of the front opening at the heights `z`."""
    if top == "jacket":
        return np.interp(z, [0.85, 1.1, 1.3, 1.4, _NECKLINE_Z], [0.36, 0.26, 0.22, 0.42, 1.0])
    if top in OPEN_TOPS:
        return np.interp(z, [0.79, 1.0, 1.15, 1.36, 1.41, _NECKLINE_Z], [0.16 * (top == "suit"), 0, 0, 0.26, 0.45, 1.0])
    return 0 * z


def _add_lapels(builder: MeshBuilder, top_garment: Garment, z: np.ndarray, top: Top) -> None:
    width = np.interp(
        z, [1.15, 1.35, 1.385, _NECKLINE_Z], [0.1, 0.12, 0.16, 0.3] if top == "jacket" else [0.02, 0.4, 0.3, 0.5]
    )
    angles = _compute_opening_angle(top, z) + width * np.array([-0.02, 0, 0.5, 1, 1]) + np.array([0, 0, 0, 0, 0.03])
    offset, color_factor = np.array([-0.008, 0.007, 0.009, 0.009, 0.0]), np.array([0.4, 1, 1, 1, 0.3])
    for side in rig.SIDES:
        top_garment.add_to_mesh(builder, fabrics.TOP_CANVAS, z, side * angles, offset, color_factor)


def _add_collar(
    builder: MeshBuilder,
    top_garment: Garment,
    paint: Paint,
    profile: tuple[tuple[float, float, float], ...],
    gap: float,
    radial_offset: float = 0.0,
    drop: float = 0.0,
) -> None:
    """`gap` is the half angle of the front opening, where the outer edge is lowered by `drop` to form the points."""
    offset, up, color_factor = np.array(profile).T[..., None]
    outer = (up < 0) & (offset > 0)
    opening = gap + outer * 14 * drop
    angles = np.pi + (1 - opening / np.pi) * ring_angles(14)
    drop_z = drop * outer * np.linspace(-1, 1, 15) ** 4
    points = top_garment.surface(np.array(_NECKLINE_Z), angles, offset + radial_offset + 0.3 * drop_z) + stack_xyz(
        0, 0, up - drop_z
    )
    uvs = TORSO.compute_uvs(points[..., 2], angles)
    add_grid_surface(builder, points, paint, color_factor, uvs)
