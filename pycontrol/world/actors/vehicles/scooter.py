"""Scooters."""

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.world.actors.geometry import Y, rigid_transform, rotation_matrix
from pycontrol.world.actors.people.riding import Saddle
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder
from pycontrol.world.actors.vehicles.lettering import build_plates
from pycontrol.world.actors.vehicles.model import Rotor, Vehicle
from pycontrol.world.actors.vehicles.wheels import add_mudguard, revolve_profile


def build_scooter(rng: np.random.Generator, style: ActorStyle, is_coarse: bool) -> Vehicle:
    radius, front, rear = rng.uniform(0.21, 0.26), rng.uniform(0.6, 0.65), -rng.uniform(0.54, 0.59)
    half_builder, builder = BodyworkBuilder(Label.MOTORCYCLE, is_coarse), BodyworkBuilder(Label.MOTORCYCLE, is_coarse)
    roundness, shield_width, tail_width = rng.uniform((0.55, 0.36, 0.32), (0.95, 0.5, 0.46))
    paint, trim = materials.PAINT, materials.TRIM

    def pitched_transform(x: float, z: float, pitch: float) -> np.ndarray:
        return rigid_transform(rotation_matrix(Y, pitch), (x, 0, z))

    with builder.push_transform(pitched_transform(0.47, 0.63, -0.33)):
        builder.add_superellipsoid((0.03, 0, 0), (0.26, shield_width, 0.62), paint, roundness, 8)
        builder.add_superellipsoid((-0.06, 0, -0.04), (0.14, shield_width + 0.04, 0.66), trim, 0.5)
        builder.add_superellipsoid((0.13, 0, -0.02), (0.09, 0.26, 0.17), materials.GLOSS_BLACK, 0.8)
        builder.add_superellipsoid((0.145, 0, -0.02), (0.08, 0.21, 0.12), lamps.SMALL_HEADLAMP, 0.8)
    with builder.push_transform(pitched_transform(-0.44, 0.55, rng.uniform(0.04, 0.2))):
        builder.add_superellipsoid((0, 0, 0), (0.86, tail_width, rng.uniform(0.26, 0.36)), paint, roundness, 8)
    builder.add_superellipsoid((-0.36, 0, 0.72), (0.72, 0.3, 0.13), trim, 0.6, 8)
    builder.add_superellipsoid((0.1, 0, 0.24), (0.66, 0.4, 0.11), trim, 0.4)
    builder.add_superellipsoid((-0.15, 0, 0.4), (0.26, 0.32, 0.36), trim, 0.5)
    builder.add_superellipsoid((-0.42, 0.1, 0.26), (0.52, 0.1, 0.17), materials.GREY_TRIM, 0.6)
    builder.add_tube([(-0.35, -0.14, 0.25), (-0.8, -0.15, 0.34)], 0.05, trim, 12, caps=True)
    builder.add_superellipsoid((0.36, 0, 0.98), (0.18, 0.36, 0.13), paint, 0.8)
    builder.add_superellipsoid((-0.85, 0, 0.63), (0.07, 0.18, 0.08), lamps.build_tail_lamp_material(rng), 0.6, 4)
    builder.add_superellipsoid((-0.875, 0, 0.63), (0.03, 0.1, 0.05), lamps.build_brake_lamp_material(), 0.6, 3)
    lamps.add_low_beam(builder, (0.7, 0.0, 0.67), 5_000)
    lamps.add_tail_light(builder, (-0.92, 0.0, 0.63))
    builder.add_sign(-0.9, 0.48, 0.17, 0.1, build_plates("private", rng, style).rear)
    add_mudguard(builder, (front, radius), radius + 0.045, 0.07, (0.5, 2.9), paint)
    add_mudguard(builder, (rear, radius), radius + 0.07, 0.07, (1.5, 3.0), trim)
    if rng.random() < 0.35:
        builder.add_superellipsoid((0.42, 0, 1.2), (0.02, 0.4, rng.uniform(0.3, 0.45)), materials.WINDSCREEN, 0.6, 4)
    if rng.random() < 0.5:
        builder.add_superellipsoid((-0.72, 0, 0.93), (0.38, 0.42, 0.3), trim, 0.45)
    half_builder.add_tube([(0.35, 0.15, 0.98), (0.3, 0.32, 0.98)], 0.018, trim, 5, caps=True)
    half_builder.add_tube([(0.36, 0.17, 1.0), (0.35, 0.26, 1.18)], 0.006, trim, 3)
    half_builder.add_superellipsoid((0.35, 0.28, 1.21), (0.03, 0.12, 0.08), trim, 0.8, 5)
    half_builder.add_tube([(0.55, 0.07, 0.5), (front, 0.07, radius)], 0.018, materials.ALLOY, 5)
    for position in ((0.53, 0.16, 0.72), (-0.81, 0.12, 0.62)):
        half_builder.add_superellipsoid(position, (0.08, 0.06, 0.05), lamps.INDICATOR, 0.8, 4)
    builder.add_symmetric(half_builder.build())
    wheel = _build_scooter_wheel(radius, is_coarse)
    rotors = Rotor(wheel, (front, 0, radius), radius, steers=True), Rotor(wheel, (rear, 0, radius), radius)
    return Vehicle(
        builder.build(),
        rotors,
        saddle=Saddle((-0.24, 0, 0.85), (0.22, 0.25, 1.01), (0.17, 0.12, 0.28), rng.uniform(0.1, 0.25)),
        rider_seed=int(rng.integers(2**32)),
    )


def _build_scooter_wheel(radius: float, is_coarse: bool) -> Mesh:
    """Build a wheel from two mirrored faces, because both sides are visible."""
    builder = BodyworkBuilder(Label.MOTORCYCLE)
    face_builder = BodyworkBuilder(Label.MOTORCYCLE, is_coarse)
    revolve_profile(
        face_builder, [(radius, 0), (radius - 0.015, 0.035), (radius - 0.05, 0.048), (0.14, 0.036)], materials.RUBBER
    )
    revolve_profile(face_builder, [(0.142, 0.038), (0.125, 0.03), (0.12, 0.012)], materials.ALLOY.scale_color(0.6))
    revolve_profile(face_builder, [(0.122, 0.012), (0.001, 0.012)], materials.SHADOW, 12)
    for spoke_rotation in rotation_matrix(Y, np.arange(5) * 0.4 * np.pi):
        face_builder.add_tube(
            np.array([(0, 0.025, 0), (0.125, 0.012, 0)]) @ spoke_rotation.T,
            [0.022, 0.012],
            materials.ALLOY.scale_color(0.6),
            4,
        )
    builder.add_symmetric(face_builder.build())
    return builder.build()
