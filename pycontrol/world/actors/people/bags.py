"""Carried items. Hand bags and umbrellas attach to the left hand, and a phone to the right."""

from functools import cache

import numpy as np

from pycontrol.scene.model import RGB, Material, Mesh
from pycontrol.world.actors.geometry import X, Y, add_grid_surface, rotation_matrix, stack_xyz, superellipsoid
from pycontrol.world.actors.people import fabrics
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import Bag, Top
from pycontrol.world.actors.people.primitives import build_skinned_mesh, column_vector, make_chain_weight_function
from pycontrol.world.actors.people.tops import FITS, build_top_garment
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.modelling.texturing import smoothstep

_UMBRELLA_CLOTH = Paint(Material("umbrella", roughness=0.4, reflectance=0.03, translucency=0.25))


@cache
def build_hand_bag(bag: Bag) -> Mesh:
    builder, y = MeshBuilder(), rig.SHOULDER_Y - 0.005
    if bag == "briefcase":
        paint = fabrics.LEATHER
        _add_pouch(builder, paint, (0, y, 0.55), (0.38, 0.09, 0.27), 0.28, dent_depth=0.002, taper=0.45)
    else:
        paint = fabrics.CANVAS
        _add_pouch(builder, paint, (0, y, 0.51), (0.28, 0.14, 0.31), 0.45, dent_depth=0.008, taper=0.7)
    _add_handle(builder, paint, (0, y - 0.012, rig.GRIP_Z + 0.012), (0, y, 0.64))
    return build_skinned_mesh(builder, make_chain_weight_function(rig.HAND_BAG))


@cache
def build_shoulder_bag(bag: Bag, top: Top, female: bool) -> Mesh:
    builder, ease, surface = MeshBuilder(), FITS[top][1], build_top_garment(top, female).surface
    z, offset = np.array([1.06, 1.14, 1.22, 1.29, 1.35, 1.39, 1.412, 1.42, 1.412, 1.38, 1.31, 1.12]), np.array(0.013)
    angles = np.array([1.5, 1.1, 0.8, 0.66, 0.62, 0.72, 1.0, 1.57, 2.2, 2.55, 2.6, 2.3])
    if bag == "tote":
        _add_pouch(builder, fabrics.LEATHER, (-0.12, 0.19, 0.99), (0.31, 0.1, 0.28), 0.35, dent_depth=0.004, taper=0.6)
        _add_strap(builder, fabrics.LEATHER, surface(z, angles, offset), np.full_like(z, 0.01))
    else:
        paint = fabrics.get_cloth_paint("tee", False)
        _add_pouch(builder, paint, (-0.175 - ease, 0, 1.15), (0.17, 0.3, 0.44), 0.6, dent_depth=0.006, taper=0.25)
        _add_pouch(
            builder,
            paint.scale_color(0.85),
            (-0.245 - ease, 0, 1.06),
            (0.07, 0.22, 0.19),
            0.45,
            dent_depth=0.003,
            taper=0,
        )
        half_width = np.interp(z, [1.14, 1.25], [0.01, 0.024])
        for side in rig.SIDES:
            _add_strap(builder, fabrics.CANVAS.scale_color(0.8), surface(z, side * angles, offset), half_width)
    return build_skinned_mesh(builder, make_chain_weight_function(rig.CHEST))


@cache
def build_phone() -> Mesh:
    builder = MeshBuilder()
    phone = superellipsoid((0.046, 0.03 - rig.SHOULDER_Y, 0.755), (0.009, 0.068, 0.14), 0.2, 4, 8)
    add_grid_surface(builder, phone, fabrics.LEATHER._replace(color=(0.03, 0.03, 0.035)))
    return build_skinned_mesh(builder, make_chain_weight_function(rig.FOREARM + 1))


def build_umbrella(color: RGB, rng: np.random.Generator) -> Mesh:
    """An open umbrella. It is skinned to the upright bone at the left hand, and tilts back over the head."""
    builder, grip = MeshBuilder(), np.array([0, rig.SHOULDER_Y, rig.GRIP_Z])
    radius, depth = rng.uniform(0.42, 0.54), rng.uniform(0.17, 0.25)
    shaft_m = depth + rng.uniform(0.58, 0.66)
    tilt = rotation_matrix(X, rng.uniform(0.0, 0.1)) @ rotation_matrix(Y, -rng.uniform(0.08, 0.24))
    angles, is_rib = np.linspace(0, 2 * np.pi, 17), np.arange(17) % 2 == 0
    fraction = column_vector(1, 0.75, 0.4, 0.01)
    radii = radius * fraction * np.where(is_rib, 1, 0.9)
    canopy = stack_xyz(radii * np.cos(angles), radii * np.sin(angles), shaft_m - depth * fraction**2.2)
    add_grid_surface(builder, grip + canopy @ tilt.T, _UMBRELLA_CLOTH._replace(color=color), 0.8 + 0.2 * is_rib)
    shaft = stack_xyz(0, 0, [-0.08, shaft_m + 0.05]) @ tilt.T
    builder.add_tube(grip + shaft, 0.006, fabrics.LEATHER.scale_color(0.05), 4)
    return build_skinned_mesh(builder, make_chain_weight_function(rig.HAND_BAG))


def _add_pouch(
    builder: MeshBuilder, paint: Paint, centre: tuple, size: tuple, roundness: float, dent_depth: float, taper: float
) -> None:
    """Add a soft bag whose thickness shrinks towards its top by the fraction `taper`."""
    points = superellipsoid((0, 0, 0), size, roundness, 7, 12)
    height_fraction = points[..., 2] / size[2] + 0.5
    points[..., np.argmin(size)] *= 1 - taper * height_fraction**2
    dents = np.sin(points @ [(38, 47, 30), (31, 20, 44), (17, 26, 9)])
    uvs = np.stack(np.broadcast_arrays(np.linspace(0, 1, 13), 0.6 - 0.4 * height_fraction), axis=-1)
    color_factor = (0.6 + 0.3 * smoothstep(0, 0.4, height_fraction)) * (1 + 20 * dent_depth * dents[..., 1])
    add_grid_surface(builder, centre + points + dent_depth * dents, paint, color_factor, uvs)


def _add_strap(builder: MeshBuilder, paint: Paint, centreline: np.ndarray, half_width: np.ndarray) -> None:
    """Add a padded strap whose outer edge follows the slope of the shoulder."""
    lateral_offsets = half_width[:, None] * np.array([-1, -0.7, 0.7, 1])
    x, y, z = centreline.T[..., None]
    is_edge = np.array([1, 0, 0, 1])
    slope = smoothstep(1.33, 1.4, z) * (0.004 - 0.008 * is_edge - 0.55 * np.sign(y) * lateral_offsets)
    add_grid_surface(
        builder, stack_xyz(x * (1 - 0.07 * is_edge), y + lateral_offsets, z + slope), paint, 1 - 0.4 * is_edge
    )


def _add_handle(builder: MeshBuilder, paint: Paint, hand: tuple[float, ...], bag: tuple[float, ...]) -> None:
    path = (
        bag + column_vector(0, 0.85, 1, 0.85, 0) * np.subtract(hand, bag) + stack_xyz(np.linspace(-0.08, 0.08, 5), 0, 0)
    )
    builder.add_tube(path + stack_xyz(np.array([0, -0.01, 0, 0.01, 0]), 0, 0), 0.006, paint.scale_color(0.8), 4)
