"""Town, trekking, mountain and road bicycles, each sized around its rider's posture."""

from functools import cache
from typing import Literal

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Mesh
from pycontrol.world.actors.fleet import sample_weighted
from pycontrol.world.actors.geometry import stack_xyz
from pycontrol.world.actors.people.riding import Saddle, compute_shoulder_offset
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder
from pycontrol.world.actors.vehicles.lettering import sample_accent_color
from pycontrol.world.actors.vehicles.model import Rotor, Vehicle
from pycontrol.world.actors.vehicles.wheels import add_mudguard, build_wire_wheel, revolve_profile
from pycontrol.world.modelling.builder import Paint

BicycleType = Literal["town", "trekking", "mountain", "road"]

_TYPE_WEIGHTS: dict[RegionName, dict[BicycleType, float]] = {
    "japan": {"town": 7, "trekking": 1.5, "mountain": 0.5, "road": 1},
    "europe": {"town": 3.5, "trekking": 3.5, "mountain": 1.8, "road": 1.2},
    "usa": {"town": 1.5, "trekking": 3, "mountain": 2.5, "road": 3},
}
# The range of the rider's forward lean in radians, the tyre's half width, and the handlebar's half width.
_GEOMETRY: dict[BicycleType, tuple[tuple[float, float], float, float]] = {
    "town": ((0.1, 0.35), 0.02, 0.26),
    "trekking": ((0.42, 0.68), 0.02, 0.26),
    "mountain": ((0.55, 0.8), 0.029, 0.27),
    "road": ((0.8, 1.0), 0.014, 0.2),
}
_CRANK_M, _ARM_REACH_M = 0.16, 0.46
_BRACKET = (-0.11, 0.0, 0.28)


def build_bicycle(rng: np.random.Generator, style: ActorStyle, is_coarse: bool) -> Vehicle:
    bicycle_type = sample_weighted(rng, _TYPE_WEIGHTS[style.region])
    lean_range, tyre_half_width, bar_y = _GEOMETRY[bicycle_type]
    is_town, radius, lean = bicycle_type == "town", rng.uniform(0.32, 0.345), rng.uniform(*lean_range)
    front, rear = rng.uniform(0.52, 0.55), -rng.uniform(0.51, 0.54)
    hip_z = rng.uniform(0.89, 0.95) if is_town else rng.uniform(0.94, 1.02)
    hips = np.array([_BRACKET[0] - 0.26 * (hip_z - _BRACKET[2]), 0, hip_z])
    arm_angle = 0.78 - 0.17 * lean  # from the vertical
    wrist = hips + compute_shoulder_offset(lean) + _ARM_REACH_M * stack_xyz(np.sin(arm_angle), 0, -np.cos(arm_angle))
    wrist[1] = bar_y - 0.01
    grip = wrist + np.array([0.05, 0, -0.045])

    builder, half_builder = BodyworkBuilder(Label.BICYCLE, is_coarse), BodyworkBuilder(Label.BICYCLE, is_coarse)
    metal = materials.ALLOY if rng.random() < (0.7 if is_town else 0.25) else materials.TRIM
    stem = _add_frame(builder, half_builder, bicycle_type, (front, rear, radius), hips, grip[2], metal, rng)
    _add_handlebar(half_builder, bicycle_type, stem, grip, metal)
    if is_town or (bicycle_type == "trekking" and rng.random() < 0.7):
        _add_commuting_equipment(builder, half_builder, (front, rear, radius), metal, is_town, rng)
    if is_town and rng.random() < (0.95 if style.region == "japan" else 0.55):
        _add_basket(builder, metal, is_wicker=style.region != "japan" and rng.random() < 0.5)
    builder.add_superellipsoid((0.44, 0, 0.7), (0.07, 0.05, 0.05), lamps.SMALL_HEADLAMP, 0.8, 2)
    lamps.add_low_beam(builder, (0.49, 0.0, 0.7), 400)
    builder.add_symmetric(half_builder.build())

    wheel, gearing = build_wire_wheel(radius, tyre_half_width, metal, is_coarse), rng.uniform(0.65, 0.9)
    rotors = (
        Rotor(wheel, (front, 0, radius), radius, steers=True),
        Rotor(wheel, (rear, 0, radius), radius),
        Rotor(_build_cranks(), _BRACKET, gearing),
    )
    pedal = _BRACKET[0], 0.12, _BRACKET[2]
    saddle = Saddle(tuple(hips.tolist()), tuple(wrist.tolist()), pedal, lean, _CRANK_M, gearing)
    return Vehicle(builder.build(), rotors, saddle=saddle, rider_seed=int(rng.integers(2**32)))


def _add_frame(
    builder: BodyworkBuilder,
    half_builder: BodyworkBuilder,
    bicycle_type: BicycleType,
    axles: tuple[float, float, float],
    hips: np.ndarray,
    grip_z: float,
    metal: Paint,
    rng: np.random.Generator,
) -> np.ndarray:
    """`axles` holds the front x, the rear x and the height of the hubs. Return the top of the stem."""
    front, rear, radius = axles
    paint, bracket = materials.PAINT, np.array(_BRACKET)
    tube_radius = rng.uniform(0.016, 0.021) + 0.006 * (bicycle_type == "mountain")
    seat = hips - (0.01, 0, 0.095)
    seat_lug = bracket + (seat - bracket) * rng.uniform(0.68, 0.82)
    crown, head, stem = (
        np.array([front - 0.05 - 0.31 * (z - radius), 0, z])
        for z in (2 * radius + 0.04, min(0.88, grip_z - 0.04), grip_z - 0.01)
    )
    if bicycle_type == "town" and rng.random() < 0.75:
        builder.add_tube(np.array([crown, (0.2, 0, 0.42), (0.06, 0, 0.3), bracket]), tube_radius, paint, 5)
        builder.add_tube([head - (0, 0, 0.05), (0.12, 0, 0.53), (-0.02, 0, 0.46), (-0.16, 0, 0.47)], 0.015, paint, 5)
    else:
        builder.add_tube([[crown, bracket], [head - (0, 0, 0.02), seat_lug]], tube_radius, paint, 5)
    builder.add_tube([[bracket, seat_lug], [crown, head]], tube_radius, paint, 5)
    builder.add_tube([[seat_lug, seat], [head, stem]], 0.013, metal, 4)
    builder.add_superellipsoid(seat, (0.27, 0.19 if bicycle_type == "town" else 0.14, 0.06), materials.TRIM, 0.8, 3)
    fork_radius = 0.02 if bicycle_type == "mountain" else 0.012
    half_builder.add_tube([np.add(crown, (0, 0.035, 0)), (front, 0.05, radius)], fork_radius, paint, 4)
    rear_hub = np.array([rear, 0.06, radius])
    half_builder.add_tube([[seat_lug, rear_hub], [bracket, rear_hub]], 0.01, paint, 4)
    builder.add_superellipsoid(bracket - (0, 0.055, 0), (0.19, 0.012, 0.19), metal, 1.0, 3)
    if bicycle_type == "town":
        builder.add_superellipsoid((-0.3, -0.055, 0.305), (0.6, 0.025, 0.15), materials.TRIM, 0.7, 3)
    return stem


def _add_handlebar(
    half_builder: BodyworkBuilder, bicycle_type: BicycleType, stem: np.ndarray, grip: np.ndarray, metal: Paint
) -> None:
    x, y, z = grip
    if bicycle_type == "road":
        drop = [(x - 0.06, y, z), (x + 0.02, y, z - 0.03), (x + 0.02, y, z - 0.11), (x - 0.1, y, z - 0.14)]
        half_builder.add_tube(np.array([stem, (x - 0.07, 0, z), *drop]), 0.013, materials.TRIM, 4)
        return
    bend_x = max(stem[0], x) + 0.02
    half_builder.add_tube(np.array([stem, (bend_x, 0.02, z), (bend_x, 0.6 * y, z), (x, y - 0.04, z)]), 0.011, metal, 4)
    half_builder.add_tube([(x, y - 0.06, z), (x - 0.03, y + 0.03, z)], 0.017, materials.TRIM, 4, caps=True)


def _add_commuting_equipment(
    builder: BodyworkBuilder,
    half_builder: BodyworkBuilder,
    axles: tuple[float, float, float],
    metal: Paint,
    is_town: bool,
    rng: np.random.Generator,
) -> None:
    """Add mudguards, a rack, and sometimes panniers or a child seat."""
    front, rear, radius = axles
    for x, arc in ((front, (1.0, 3.4)), (rear, (0.3, 3.3))):
        add_mudguard(builder, (x, radius), radius + 0.02, 0.03, arc, metal)
    rack_z = 2 * radius + 0.06
    half_builder.add_tube([(-0.25, 0.05, rack_z), (-0.76, 0.07, rack_z), (-0.78, 0, rack_z)], 0.007, metal, 3)
    half_builder.add_tube([(-0.7, 0.07, rack_z), (rear, 0.07, radius)], 0.006, metal, 3)
    builder.add_superellipsoid((-0.79, 0, rack_z - 0.03), (0.02, 0.1, 0.05), materials.REFLECTOR, 0.6, 2)
    if (load := rng.random()) < 0.35:
        paint = materials.UPHOLSTERY._replace(color=sample_accent_color(rng)) if load < 0.15 else materials.TRIM
        half_builder.add_superellipsoid((-0.6, 0.15, rack_z - 0.16), (0.32, 0.15, rng.uniform(0.3, 0.4)), paint, 0.5, 4)
    elif is_town and load > 0.85:
        builder.add_superellipsoid((-0.6, 0, rack_z + 0.08), (0.3, 0.32, 0.14), materials.TRIM, 0.5, 4)
        builder.add_superellipsoid((-0.75, 0, rack_z + 0.28), (0.09, 0.32, 0.48), materials.TRIM, 0.6, 4)


def _add_basket(builder: BodyworkBuilder, paint: Paint, is_wicker: bool) -> None:
    outline = np.array([(-1, -1), (0, -1), (1, -1), (1, -0.33), (1, 0.33), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
    taper = np.array([[0.8], [0.9], [1.0]])
    rings = stack_xyz(0.58 + outline[:, 0] * 0.14 * taper, outline[:, 1] * 0.18 * taper, [[0.75], [0.86], [0.97]])
    if is_wicker:
        paint = materials.UPHOLSTERY._replace(color=(0.22, 0.12, 0.05))
        builder.add_surface(rings, paint)
    else:
        builder.add_tube(rings, 0.005, paint, 3)
        builder.add_tube(rings[::2, :-1].transpose(1, 0, 2), 0.004, paint, 3)
    builder.add_box((0.47, 0.69), (-0.14, 0.14), (0.745, 0.75), paint)


@cache
def _build_cranks() -> Mesh:
    builder = BodyworkBuilder(Label.BICYCLE)
    for side in (1, -1):
        builder.add_tube([(0, 0.075 * side, 0), (_CRANK_M * side, 0.08 * side, 0)], 0.011, materials.ALLOY, 4)
        builder.add_superellipsoid((_CRANK_M * side, 0.125 * side, 0), (0.05, 0.09, 0.035), materials.TRIM, 0.4, 2)
    revolve_profile(builder, [(0.025, -0.08), (0.025, 0.08)], materials.ALLOY, 6)
    return builder.build()
