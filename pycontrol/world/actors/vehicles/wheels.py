"""Tyres and rims."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import Y, add_grid_surface, rotation_matrix, stack_xyz
from pycontrol.world.actors.vehicles import materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder
from pycontrol.world.actors.vehicles.model import Rotor
from pycontrol.world.modelling.builder import Paint, triangulate_grid
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, smoothstep

_SEGMENTS = 26


def revolve_profile(builder: BodyworkBuilder, profile: ArrayLike, paint: Paint, segments: int = _SEGMENTS) -> None:
    """Add the surface of revolution of the (radius, y) points `profile` about the y axis."""
    if builder.is_coarse:
        segments = segments * 2 // 3 - 1
    radius, y = np.asarray(profile, float).T[..., None]
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    points = stack_xyz(radius * np.cos(angles), y, -radius * np.sin(angles))
    uvs = np.stack(np.meshgrid(np.linspace(0, 16, segments + 1), np.linspace(0, 1, len(radius))), axis=-1)
    add_grid_surface(builder, points, paint, uvs=uvs)


def create_axle_rotors(mesh: Mesh, x: float, y: float, radius: float, steers: bool = False) -> tuple[Rotor, ...]:
    return tuple(Rotor(mesh, (x, side * y, radius), radius, steers) for side in (1, -1))


def build_road_wheel(
    label: Label,
    size: tuple[float, float, float],
    spoke_count: int,
    rng: np.random.Generator,
    is_coarse: bool = False,
) -> Mesh:
    """`size` is the radius, the width and the rim's radius. With `spoke_count` 0 the wheel is pressed steel."""
    radius, width, rim_radius = size
    builder, face_y = BodyworkBuilder(label, is_coarse), width / 2
    tread = [(radius, 0.03 - face_y), (radius, face_y - 0.03)]
    if not is_coarse:
        tread = [(radius - 0.03, -face_y), *tread, (radius - 0.02, face_y - 0.006)]
    revolve_profile(builder, [(0.01, tread[0][1]), tread[0]], materials.SHADOW, 12)
    revolve_profile(builder, tread, materials.RUBBER if is_coarse else _build_tread_material())
    sidewall = [tread[-1], ((radius + rim_radius) / 2, face_y), (rim_radius, face_y - 0.014)]
    revolve_profile(builder, sidewall, materials.RUBBER.scale_color(rng.uniform(0.7, 1.5)))

    angles = np.linspace(0, 2 * np.pi, 17 if is_coarse else _SEGMENTS + 1)
    radii, y = np.array([[rim_radius + 0.002], [0.0]]), face_y - np.array([[0.013], [rng.uniform(0.0, 0.03)]])
    disc = stack_xyz(radii * np.cos(angles), y, -radii * np.sin(angles))
    normals = np.broadcast_to((0.0, 1.0, 0.0), disc.shape) + 0.35 * disc * (1, 0, 1) / rim_radius
    corners = triangulate_grid(*disc.shape[:2])[:, :, 0]
    uvs = 0.5 + disc[..., ::2] / (2 * radii[0])
    builder.add_triangles(disc, corners, _build_rim_material(spoke_count, rng), normals, uvs)
    return builder.build()


def _build_rim_material(spoke_count: int, rng: np.random.Generator) -> Paint:
    """The face of a rim, with dark openings between its spokes and a normal map for their bevels."""
    v, u = np.meshgrid(*[np.linspace(-1, 1, 128, dtype=np.float32)] * 2, indexing="ij")
    radius, count = np.hypot(u, v), spoke_count or int(rng.integers(6, 13))
    twist = rng.uniform(-0.5, 0.5) * (rng.random() < 0.3)
    # The arc length to the centre line of the nearest spoke.
    offset = np.abs(((np.arctan2(v, u) + twist * radius) * count / (2 * np.pi)) % 1 - 0.5) * 2 * np.pi / count * radius
    if spoke_count:
        splay = rng.uniform(0.08, 0.16) * radius if spoke_count < 7 and rng.random() < 0.5 else 0 * radius
        half_width = rng.uniform(0.4, 0.85) / count * (0.45 if splay.any() else 1)
        opening = np.minimum(np.abs(offset - splay) - half_width, np.minimum(radius - 0.3, 0.9 - radius))
    else:
        opening = rng.uniform(0.06, 0.1) - np.hypot(0.7 * offset, radius - 0.68)
    metal = smoothstep(0.02, -0.02, opening)
    brightness = rng.uniform(0.3, 0.6) if rng.random() < 0.87 else rng.uniform(0.03, 0.12)
    brake_disc = 0.004 + 0.03 * (radius < 0.68)
    hub = 1 - 0.7 * np.exp(-(((radius - 0.17) / 0.03) ** 2))
    albedo = brake_disc + metal * (brightness * hub - brake_disc)
    height_m = 0.008 * smoothstep(0.02, -0.07, opening) + 0.004 * np.cos(9 * radius)
    return Paint(
        replace(
            materials.ALLOY.material,
            name="rim",
            metallic=0.5,
            reflectance=0.01,
            color_map=encode_color_map(albedo),
            normal_map=compute_normal_map(height_m, 0.45),
        )
    )


@cache
def _build_tread_material() -> Paint:
    """Dusty blocks between four grooves. The map's middle third is the tyre's crown."""
    along, across = np.linspace(0, 4, 32, endpoint=False), np.linspace(-1.5, 1.5, 128)[:, None]
    grooves = (np.abs(across) < 0.45) & (across * 4.5 % 1 > 0.36) & (across * 4.5 % 1 < 0.64)
    sipes = (np.abs(across) > 0.33) & (np.abs(across) < 1.1) & (along % 1 < 0.2)
    albedo = np.where(grooves | sipes, 0.005, 0.022 + 0.022 * (np.abs(across) < 0.7))
    return Paint(
        replace(materials.RUBBER.material, color_map=encode_color_map(albedo[..., None] * np.array([1, 0.96, 0.9])))
    )


def build_wire_wheel(radius: float, half_width: float, rim: Paint, is_coarse: bool) -> Mesh:
    builder, bead = BodyworkBuilder(Label.BICYCLE, is_coarse), radius - 2 * half_width
    tyre = [(bead, -half_width), (radius, 0), (bead, half_width)]
    if not is_coarse:
        tyre[1:2] = (radius - 0.5 * half_width, -half_width), (radius, 0), (radius - 0.5 * half_width, half_width)
    revolve_profile(builder, tyre, materials.RUBBER)
    revolve_profile(builder, [(bead + 0.001, 0.013), (bead - 0.022, 0), (bead + 0.001, -0.013)], rim)
    builder.add_tube([(0, -0.05, 0), (0, 0.05, 0)], 0.028, materials.ALLOY, 4, caps=True)
    spoke_count = 8 if is_coarse else 18
    sides = (-1) ** np.arange(spoke_count)
    spokes = np.stack([stack_xyz(0, 0.03 * sides, 0.025 * sides), stack_xyz(bead - 0.02, 0 * sides, 0)], axis=1)
    spin_matrices = rotation_matrix(Y, np.arange(spoke_count) * 2 * np.pi / spoke_count)
    builder.add_tube(spokes @ spin_matrices.transpose(0, 2, 1), 0.0016, materials.ALLOY, 3)
    return builder.build()


def add_mudguard(
    builder: BodyworkBuilder,
    hub: tuple[float, float],
    radius: float,
    half_width: float,
    arc: tuple[float, float],
    paint: Paint,
) -> None:
    angles = np.linspace(*arc, 8 if builder.is_coarse else 12)[:, None]
    radii = radius - half_width * np.array([0.9, 0.25, 0, 0.25, 0.9])
    builder.add_surface(
        stack_xyz(
            hub[0] + radii * np.cos(angles),
            half_width * np.array([-1, -0.7, 0, 0.7, 1]),
            hub[1] + radii * np.sin(angles),
        ),
        paint,
    )
