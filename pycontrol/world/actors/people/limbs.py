"""Arms, legs and their clothing. Each function builds the left part."""

from functools import cache

import numpy as np

from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import add_grid_surface, stack_xyz
from pycontrol.world.actors.people import fabrics
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import Bottom, Top
from pycontrol.world.actors.people.garment import Garment, compute_hem_rows
from pycontrol.world.actors.people.primitives import (
    LoftedSurface,
    build_skinned_mesh,
    column_vector,
    make_chain_weight_function,
    ring_angles,
)
from pycontrol.world.actors.people.tops import FITS, build_torso_surface, compute_torso_weights
from pycontrol.world.modelling.builder import MeshBuilder
from pycontrol.world.modelling.texturing import smoothstep

_BARE_LEG = np.array(
    [
        (0.04, 0.05, -0.044, 0.03),
        (0.08, 0.031, -0.036, 0.029),
        (0.13, 0.026, -0.032, 0.025),
        (0.2, 0.031, -0.042, 0.033),
        (0.29, 0.038, -0.062, 0.046),
        (0.37, 0.043, -0.066, 0.05),
        (0.43, 0.047, -0.052, 0.047),
        (0.475, 0.055, -0.047, 0.049),
        (0.52, 0.058, -0.052, 0.053),
        (0.62, 0.07, -0.064, 0.065),
        (0.72, 0.08, -0.077, 0.076),
        (0.81, 0.084, -0.098, 0.08),
        (0.89, 0.08, -0.106, 0.074),
        (0.96, 0.06, -0.07, 0.05),
    ]
)
_BARE_ARM = np.array(
    [
        (0.85, 0.025, -0.025, 0.018),
        (0.88, 0.025, -0.025, 0.019),
        (0.95, 0.031, -0.031, 0.026),
        (1.04, 0.039, -0.04, 0.034),
        (1.095, 0.035, -0.04, 0.034),
        (1.15, 0.04, -0.042, 0.036),
        (1.24, 0.044, -0.05, 0.039),
        (1.32, 0.046, -0.06, 0.042),
        (1.37, 0.04, -0.064, 0.042),
        (1.4, 0.022, -0.056, 0.036),
        (1.42, 0.0, -0.036, 0.02),
    ]
)
_PALM = [(0.764, 0.03, -0.026, 0.003), (0.774, 0.038, -0.035, 0.012), (0.8, 0.039, -0.037, 0.015)]
_PALM += [(0.83, 0.034, -0.032, 0.018), (0.855, 0.025, -0.025, 0.017), (0.89, 0.024, -0.024, 0.018)]
# Along the shoe: x, half width, the heights of its underside and its top.
_SHOE = np.array(
    [
        (-0.07, 0.002, 0.008, 0.07),
        (rig.HEEL_X, 0.025, 0.0, 0.08),
        (-0.03, 0.035, 0.0, 0.08),
        (0.03, 0.038, 0.0, 0.084),
        (0.07, 0.043, 0.0, 0.066),
        (0.11, 0.045, 0.0, 0.05),
        (rig.TOE_X, 0.037, 0.0, 0.045),
        (0.172, 0.025, 0.017, 0.043),
        (0.184, 0.002, 0.029, 0.036),
    ]
)
# The radius of a trouser leg at the knee and at the hem, and the hem's height.
_TROUSERS = {
    "trousers": (0.064, 0.052, 0.058),
    "jeans": (0.058, 0.046, 0.066),
    "wide": (0.078, 0.08, 0.1),
    "shorts": (0.072, 0.06, 0.53),
}
SKIRT_HEMS = {"skirt": 0.46, "long skirt": 0.26}
_ARM_WEIGHTS = make_chain_weight_function(rig.FOREARM, (rig.ELBOW_Z, 0.05, rig.UPPER_ARM), (1.39, 0.07, rig.CHEST))
_LEG_WEIGHTS = make_chain_weight_function(
    rig.FOOT, (0.07, 0.04, rig.SHIN), (rig.KNEE_Z, 0.06, rig.THIGH), (rig.HIP_Z, 0.1, rig.PELVIS)
)


@cache
def _build_arm_surface(female: bool) -> LoftedSurface:
    return LoftedSurface(_BARE_ARM * [1, *[0.85 if female else 1.0] * 3], rig.SHOULDER_Y)


@cache
def build_sleeve(top: Top, female: bool) -> Mesh:
    ease = 0.004 + 0.5 * FITS[top][1]
    cuff_ease = 0.3 if top in ("sweater", "hoodie", "shirt", "puffer") else 1.3

    def evaluate_surface(z: np.ndarray, angles: np.ndarray, offset: np.ndarray) -> np.ndarray:
        clearance = ease * np.interp(z, [0.85, 0.88, 0.92, 1.25, 1.42], [cuff_ease, cuff_ease, 1.5, 0.9, 0.3])
        points = _build_arm_surface(female).evaluate_points(z, angles, clearance + offset)
        # The top of the sleeve moves inwards, to blend into the slope of the shoulder.
        points[..., 1] -= 0.085 * (np.maximum(z - 1.3, 0) / 0.12) ** 2.6 + 0.024 * female * smoothstep(1.1, 1.36, z)
        return points

    builder, garment_type, angles = MeshBuilder(), "puffer sleeve" if top == "puffer" else "sleeve", ring_angles(10)
    z, hem_offsets = compute_hem_rows(1.17 if top == "tee" else 0.85, 1.32, 0.04, 1.35, 1.378, 1.4, 1.42)
    color_factor = 1 - 0.5 * np.maximum(-np.sin(angles), 0) * smoothstep(1.37, 1.27, z) * smoothstep(0.9, 1.2, z)
    cloth_surface = Garment(garment_type, evaluate_surface, lambda z: smoothstep(1.42, 1.3, z))
    cloth_surface.add_to_mesh(
        builder, fabrics.get_cloth_paint(garment_type, True), z, angles, hem_offsets, color_factor
    )
    return build_skinned_mesh(builder, _ARM_WEIGHTS)


@cache
def build_bare_arm(female: bool) -> Mesh:
    builder, points = MeshBuilder(), _build_arm_surface(female).sample_grid(10, high=1.2)
    points[..., 1] -= 0.024 * female * smoothstep(1.1, 1.36, points[..., 2])
    add_grid_surface(builder, points, fabrics.SKIN, 1 - 0.5 * smoothstep(1.1, 1.2, points[..., 2]))
    return build_skinned_mesh(builder, _ARM_WEIGHTS)


@cache
def build_hand(gripping: bool) -> Mesh:
    builder = MeshBuilder()
    add_grid_surface(
        builder,
        LoftedSurface(_PALM, rig.SHOULDER_Y).sample_grid(6),
        fabrics.SKIN,
        column_vector(0.7, 0.9, 0.95, 0.95, 0.8, 0.5),
    )
    finger = fabrics.SKIN._replace(color=(0.88, 0.8, 0.78))
    for index, length in enumerate((0.08, 0.088, 0.082, 0.066)):
        bends = np.radians((35, 125, 180) if gripping else np.array([10, 46, 70]) * (1 + 0.16 * index))
        bones = length * column_vector(0.48, 0.44, 0.08) * stack_xyz(0, -np.sin(bends), -np.cos(bends))
        path = np.cumsum([(0.028 - 0.0178 * index, rig.SHOULDER_Y + 0.002, 0.778 + 0.001 * index**2), *bones], axis=0)
        builder.add_tube(path, [0.0115, 0.0105, 0.008, 0.001], finger, 3)
    thumb = np.array([(20, -4, 842), (38, -14, 805), (43, -24, 778), (39, -30, 756), (38, -31, 751)]) / 1000
    builder.add_tube(thumb + stack_xyz(0, rig.SHOULDER_Y, 0), [0.013, 0.0135, 0.01, 0.008, 0.001], finger, 4)
    return build_skinned_mesh(builder, make_chain_weight_function(rig.FOREARM))


def _get_bottom_garment_type(bottom: Bottom) -> str:
    return "skirt" if bottom in SKIRT_HEMS else "jeans" if bottom == "jeans" else "trousers"


@cache
def build_pelvis_garment(bottom: Bottom, female: bool, waist: float, tinted: bool) -> Mesh:
    """Build a skirt, or the part of trousers above the crotch, up to the height `waist`."""
    builder, garment_type = MeshBuilder(), _get_bottom_garment_type(bottom)
    is_skirt = bottom in SKIRT_HEMS

    def evaluate_surface(z: np.ndarray, angles: np.ndarray, offset: np.ndarray) -> np.ndarray:
        points = build_torso_surface(female).evaluate_points(
            z, angles, offset - 0.008 * is_skirt * smoothstep(0.9, 0.7, z)
        )
        return points if is_skirt else points * (1 - smoothstep(0.88, 0.76, z)[..., None] * np.array([0.42, 0.12, 0]))

    z, hem_offsets = compute_hem_rows(SKIRT_HEMS.get(bottom, 0.775), waist, 0.09 if is_skirt else 0.05)
    cloth_surface = Garment(
        garment_type, evaluate_surface, lambda z: is_skirt * smoothstep(waist - 0.05, waist - 0.3, z)
    )
    cloth_surface.add_to_mesh(
        builder, fabrics.get_cloth_paint(garment_type, tinted), z, ring_angles(32 if is_skirt else 16), hem_offsets
    )
    return build_skinned_mesh(builder, compute_torso_weights)


@cache
def build_belt(female: bool) -> Mesh:
    builder = MeshBuilder()
    points = build_torso_surface(female).evaluate_points(
        column_vector(0.958, 0.96, 0.988, 0.99), ring_angles(20), column_vector(0, 0.007, 0.007, -0.004)
    )
    add_grid_surface(builder, points, fabrics.LEATHER._replace(color=(0.02, 0.015, 0.012)))
    return build_skinned_mesh(builder, compute_torso_weights)


@cache
def build_trouser_leg(bottom: Bottom, top_z: float, tinted: bool) -> Mesh:
    knee, cuff, low = _TROUSERS[bottom]
    rows = _BARE_LEG[1:].copy()
    tube = np.interp(rows[:, :1], [0.08, 0.47, 0.81, 0.96], [cuff, knee, 0.078, 0.04])
    rows[:, 1:] = np.maximum(np.abs(rows[:, 1:]) + 0.004, tube * [1, 1.1, 0.86]) * [1, -1, 1]
    builder, garment_type, angles = MeshBuilder(), _get_bottom_garment_type(bottom), ring_angles(10)
    z, hem_offsets = compute_hem_rows(low, top_z, 0.05)
    color_factor = 1 - 0.5 * np.maximum(-np.sin(angles), 0) * smoothstep(0.3, 0.75, z)
    cloth_surface = Garment(
        garment_type, LoftedSurface(rows, rig.HIP_Y).evaluate_points, lambda z: smoothstep(top_z - 0.1, top_z - 0.25, z)
    )
    cloth_surface.add_to_mesh(
        builder, fabrics.get_cloth_paint(garment_type, tinted), z, angles, hem_offsets, color_factor
    )
    return build_skinned_mesh(builder, _LEG_WEIGHTS)


@cache
def build_bare_leg(top_z: float) -> Mesh:
    builder = MeshBuilder()
    add_grid_surface(builder, LoftedSurface(_BARE_LEG, rig.HIP_Y).sample_grid(8, high=top_z), fabrics.SKIN)
    return build_skinned_mesh(builder, _LEG_WEIGHTS)


@cache
def build_shoe_parts(trainers: bool, female: bool) -> tuple[Mesh, Mesh]:
    """Return the upper, which is tinted with the shoe colour, and the sole."""
    x, half_width, low, high = _SHOE.T[..., None]
    half_width = half_width * (0.86 if female else 1.0)
    welt = np.minimum(low + (0.022 if trainers else 0.011), high)
    width_fraction, height_fraction = (
        np.array([0.96, 0.92, 0.6, 0, -0.6, -0.92, -0.96]),
        np.array([0, 0.45, 0.88, 1, 0.88, 0.45, 0]),
    )
    laces = (x > 0.02) & (x < 0.09) & (width_fraction == 0)
    upper, sole = MeshBuilder(), MeshBuilder()
    points = stack_xyz(x, rig.HIP_Y + half_width * width_fraction, welt + (high - welt) * height_fraction)
    color_factor = (0.65 + 0.35 * (height_fraction > 0)) * (1 - 0.6 * laces) * (1 - 0.5 * (x < 0.04) * height_fraction)
    add_grid_surface(upper, points, fabrics.CANVAS if trainers else fabrics.LEATHER, color_factor)
    is_edge = np.array([1, 0, 0, 1])
    points = stack_xyz(x, rig.HIP_Y + half_width * np.array([-1, -1, 1, 1]), low + (welt - low) * is_edge)
    add_grid_surface(
        sole, points, fabrics.CANVAS._replace(color=(0.5, 0.49, 0.45) if trainers else (0.02,) * 3), 0.4 + 0.6 * is_edge
    )
    return build_skinned_mesh(upper, make_chain_weight_function(rig.FOOT)), build_skinned_mesh(
        sole, make_chain_weight_function(rig.FOOT)
    )
