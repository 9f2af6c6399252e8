"""A car from its design: the lower body, with a cabin on top and fittings at both ends."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from dataset_spec.classes import Label
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import fascia, fittings, materials
from pycontrol.world.actors.vehicles.bodywork import FLARE_M, BodyworkBuilder
from pycontrol.world.actors.vehicles.cabin import add_cabin, build_cabin_grid, triangulate_cabin
from pycontrol.world.actors.vehicles.designs import CarDesign, sample_design
from pycontrol.world.actors.vehicles.interior import add_controls, add_seats
from pycontrol.world.actors.vehicles.lettering import PlateType, build_plates, build_signwriting_paint
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.actors.vehicles.panels import (
    FRONT,
    REAR,
    SIDE,
    TOP,
    corner_view,
    rounded_hull,
    rounded_rectangle,
    sample_panel,
    split_panel,
)
from pycontrol.world.actors.vehicles.shell import EndProfile, Profile, build_shell_grid, triangulate_half_shell
from pycontrol.world.actors.vehicles.wheels import build_road_wheel, create_axle_rotors
from pycontrol.world.modelling import builder as box_faces
from pycontrol.world.modelling.texturing import smoothstep
from pycontrol.world.tracks import ActorKind

# Rows from bottom to top: height fraction, the setbacks of the front, rear and side, and the concavity of the doors.
# Closely spaced rows form creases: the sill, the bumper's ledge and the shoulder.
_SECTION = np.array(
    [
        (0.0, 0.06, 0.13, 0.05, 0.0),
        (0.06, 0.0, 0.055, 0.016, 0.0),
        (0.14, 0.008, 0.02, 0.006, 0.0),
        (0.18, 0.022, 0.002, 0.008, 0.008),
        (0.29, 0.018, 0.004, 0.008, 0.036),
        (0.42, 0.0, 0.0, 0.004, 0.024),
        (0.455, 0.0, 0.012, 0.003, 0.02),
        (0.48, 0.006, 0.058, 0.003, 0.017),
        (0.64, 0.02, 0.078, 0.004, 0.006),
        (0.77, 0.04, 0.066, 0.0, 0.0),
        (0.795, 0.047, 0.055, 0.007, 0.0),
        (0.83, 0.058, 0.055, 0.024, 0.0),
        (0.94, 0.105, 0.06, 0.046, 0.0),
        (0.98, 0.14, 0.066, 0.06, 0.0),
        (1.0, 0.19, 0.11, 0.082, 0.0),
    ]
)
_COARSE_ROWS = (0, 1, 4, 6, 7, 9, 12, 14, 17, 19)
_COARSE_COLUMNS = (0, 2, 4, 6, 8, 9, 11, 13, 15, 17, 18, 20, 22, 24, 26)
_ARCH_GAP_M = 0.035
_PLATE_MARGIN_M = 0.014  # reserved at each end for the number plates
_DECK_CROWN_M, _BONNET_RIDGE_M = 0.03, 0.014


def build_car(kind: ActorKind, rng: np.random.Generator, style: ActorStyle, is_coarse: bool) -> Vehicle:
    design = sample_design(kind, rng, style.region)
    label = Label.TRUCK if design.has_bed else Label.CAR  # Cityscapes counts a pickup as a truck, and a van as a car
    length, width, height = design.size
    deck = _build_deck_profile(design)
    lower_grid, upper = _build_lower_grid(design, deck, rng), build_cabin_grid(design, deck)
    lower = triangulate_half_shell(lower_grid, *((_COARSE_ROWS, _COARSE_COLUMNS) if is_coarse else ()))
    cabin = triangulate_cabin(upper, is_coarse)

    half_builder = BodyworkBuilder(label, is_coarse)
    fascia.add_front(half_builder, lower, design, rng)
    fascia.add_rear(half_builder, lower, design, rng)
    fittings.add_side_fittings(half_builder, lower, design, deck)
    add_cabin(half_builder, upper, design, rng)
    _add_body_panels(half_builder, lower, upper, design, deck, rng, style)
    seat = (design.to_body_x(design.pillars[0]) + 0.12, 0.2 * width, min(design.deck[1] + 0.29, height - 0.26))
    row_count = 1 if design.is_panel_van else 3 if kind == "minivan" else 2
    add_seats(half_builder, seat, row_count, pitch=0.7 if design.has_boot else 0.8)

    builder = BodyworkBuilder(label, is_coarse)
    builder.add_symmetric(half_builder.build())
    floor = (design.clearance - 0.02, design.clearance + 0.25)
    builder.add_box((0.42 - length / 2, length / 2 - 0.35), (0.3 - width / 2, width / 2 - 0.3), floor, materials.SHADOW)
    front_plate, rear_plate = (
        (view.facing[0] * (np.abs(surface[:, 0]).max() + 0.012), z)
        for view, z in zip((FRONT, REAR), fascia.compute_plate_heights(design), strict=True)
        for surface in [sample_panel(lower, view, [(0.01, z - 0.08), (0.01, z), (0.01, z + 0.08)])]
    )
    plate_type: PlateType = "kei" if kind == "kei" else "commercial" if kind == "taxi" else "private"
    builder.add_plates(build_plates(plate_type, rng, style), front_plate, rear_plate)
    if not is_coarse:
        fittings.add_asymmetric_fittings(builder, lower, cabin, design)
    if kind == "taxi":
        fittings.add_taxi_sign(builder, design, rng, style)
    if design.is_panel_van and rng.random() < 0.65:
        fittings.add_signwriting(builder, cabin, lower, design, build_signwriting_paint(rng, style.region))

    radius = design.wheel_radius
    tread, rim = 0.125 * width - 0.025, radius * (rng.uniform(0.66, 0.76) - 0.1 * design.age)
    wheel = build_road_wheel(label, (radius, tread, rim), design.spokes, rng, is_coarse)
    track = (width - tread) / 2 - 0.015
    front, rear = (design.to_body_x(distance) for distance in design.axles)
    rotors = create_axle_rotors(wheel, front, track, radius, steers=True)
    rotors += create_axle_rotors(wheel, rear, track, radius)
    seats = () if is_coarse else add_controls(builder, seat, style)
    return Vehicle(builder.build(), rotors, seats)


def _build_deck_profile(design: CarDesign) -> Profile:
    nose, cowl, quarter, tail = design.deck
    windscreen_base, length = design.cabin[0] + 0.25, design.size[0]
    stations = [length, min(design.cabin[3], length - 0.3), windscreen_base, 0.45 * windscreen_base, 0.0]
    heights = [tail - 0.015, quarter, cowl, nose + 0.62 * (cowl - nose), nose - 0.02]
    return PchipInterpolator([design.to_body_x(distance) for distance in stations], heights)


def _build_lower_grid(design: CarDesign, deck: Profile, rng: np.random.Generator) -> np.ndarray:
    height_fraction, nose, tail, flank, door_concavity = _SECTION.T
    height_fraction = height_fraction ** rng.uniform(0.85, 1.2)
    nose, tail, flank, door_concavity = (
        np.array([nose, tail, flank, door_concavity]) * rng.uniform((0.8, 0.7, 0.8, 0.2), 1.25)[:, None]
    )
    half_length, streamlining = design.size[0] / 2 - _PLATE_MARGIN_M, design.streamlining
    half_width = design.size[1] / 2 - FLARE_M - flank * (0.55 + 0.6 * streamlining)
    rows = np.column_stack(
        [
            height_fraction,
            half_length - nose * (0.6 + 0.4 * streamlining),
            tail * (0.55 + 0.5 * streamlining) - half_length,
            half_width,
        ]
    )
    ends = (
        EndProfile(0.05 + 0.17 * streamlining, 0.13 + 0.22 * streamlining, 0.15 + 0.1 * streamlining),
        EndProfile(0.03 + 0.1 * streamlining, 0.1 + 0.2 * streamlining, 0.12 + 0.1 * streamlining),
    )
    stations = [
        -half_length,
        design.to_body_x(design.axles[1]) - 0.3,
        design.to_body_x(design.axles[0]) + 0.2,
        half_length,
    ]

    def compute_sill_height(x: np.ndarray) -> np.ndarray:
        return design.clearance + np.interp(x, stations, [0.1, 0.01, 0.0, 0.02])

    points = build_shell_grid(rows, ends, compute_sill_height, deck, _DECK_CROWN_M, side_columns=7)
    from_nose = design.size[0] / 2 - points[..., 0]
    doors = np.sin(np.pi * np.interp(from_nose, design.axles, [0, 1])) ** 2
    points[: len(height_fraction), :, 1] -= (
        door_concavity[:, None] * doors[: len(height_fraction)] * (0.7 + 0.5 * streamlining)
    )
    points[-2:, :, 2] += _BONNET_RIDGE_M * smoothstep(0.2, 0.6, from_nose[-2:]) * (from_nose[-2:] < design.cabin[1])
    return points


def _add_body_panels(
    half_builder: BodyworkBuilder,
    lower: np.ndarray,
    upper: np.ndarray,
    design: CarDesign,
    deck: Profile,
    rng: np.random.Generator,
    style: ActorStyle,
) -> None:
    # The deck continues under the cabin, where it represents the dashboard and the interior below the windows.
    cabin_footprint = TOP.project_points(upper[0])
    lower = half_builder.add_inlay(
        lower,
        TOP,
        rounded_hull(np.vstack([cabin_footprint, cabin_footprint * (1, -1)]))
        .buffer(-0.015)
        .simplify(0.03 if half_builder.is_coarse else 0.01),
        materials.TRIM,
    )
    if design.has_bed:
        lower = _add_bed(half_builder, lower, design, has_cover=rng.random() < 0.3)
    flare = min(0.075, 0.15 * (design.size[0] - design.axles[1]) - 0.04)
    for distance in design.axles:
        lip = materials.TRIM if design.has_cladding else materials.PAINT.scale_color(0.88)
        lower = half_builder.add_wheel_arch(
            lower, design.to_body_x(distance), design.wheel_radius, design.wheel_radius + _ARCH_GAP_M, lip, flare
        )
    length, top = design.size[0], max(design.deck) + 0.1
    if design.has_cladding:
        lower = half_builder.add_inlay(
            lower, SIDE, rounded_rectangle(-length, 0, length, design.clearance + 0.13), materials.TRIM
        )
    if design.has_black_bumpers:
        lower = _add_black_bumpers(half_builder, lower, design, rng)
    if design.has_black_bumpers or rng.random() < design.age:
        front, rear = (design.to_body_x(distance) for distance in design.axles)
        margin, z = design.wheel_radius + 0.1, design.clearance + rng.uniform(0.28, 0.38)
        strip = rounded_rectangle(rear + margin, z, front - margin, z + rng.uniform(0.035, 0.08))
        half_builder.add_decal(lower, SIDE, strip, materials.TRIM)
    dirt_level = materials.sample_dirt_level(rng, style.season, design.age)
    paint = materials.build_body_paint(
        _compute_seams(design, deck), (length, top), map(design.to_body_x, design.axles), dirt_level, rng
    )
    half_builder.add_panel(lower, paint, SIDE, (-length / 2, 0, length / 2, top))


def _add_bed(half_builder: BodyworkBuilder, lower: np.ndarray, design: CarDesign, has_cover: bool) -> np.ndarray:
    """Cut a pickup's cargo bed out of the deck, and return the remainder."""
    rear, front = 0.2 - design.size[0] / 2, design.to_body_x(design.cabin[3]) - 0.08
    half_width = design.size[1] / 2 - 0.15
    outline = rounded_rectangle(rear, -half_width, front, half_width)
    if has_cover:
        return half_builder.add_inlay(lower, TOP, outline, materials.TRIM)
    heights = 2 * design.wheel_radius + 2 * _ARCH_GAP_M, design.deck[3] + 0.01
    faces = box_faces.ALL_FACES & ~box_faces.TOP & ~box_faces.Y_LOW
    half_builder.add_box((rear, front), (0, half_width), heights, materials.TRIM, faces)
    return split_panel(lower, TOP, outline)[1]


def _add_black_bumpers(
    half_builder: BodyworkBuilder, lower: np.ndarray, design: CarDesign, rng: np.random.Generator
) -> np.ndarray:
    """Replace the paint of both bumpers by unpainted plastic, and return the remainder."""
    top = min(design.clearance + rng.uniform(0.3, 0.38), design.deck[0] - 0.2)
    bottom = top - 0.13 if rng.random() < 0.35 else 0.0
    plastic = materials.TRIM.scale_color(rng.uniform(1, 2.5))
    for sign, distance in zip((1, -1), design.axles, strict=True):
        view = corner_view(sign * design.size[0] / 2)
        arch = np.array([design.to_body_x(distance), design.size[1] / 2, 0.0])
        outline = rounded_rectangle(-1, bottom, view.project_points(arch)[0] - 0.1, top)
        lower = half_builder.add_inlay(lower, view, outline, plastic)
    return lower


def _compute_seams(design: CarDesign, deck: Profile) -> list[np.ndarray]:
    """Return the panel gaps around the doors, the bumpers and the fuel flap, as polylines in the side view."""
    front, rear = (design.to_body_x(distance) for distance in design.axles)
    middle, last = (design.to_body_x(distance) for distance in design.pillars)
    radius, sill, belt = design.wheel_radius, design.clearance + 0.085, design.deck[2]
    hinge = (
        design.to_body_x(design.cabin[0] + 0.35) if design.axles[0] > design.cabin[0] + 0.6 else front - radius - 0.16
    )
    angles = np.linspace(0, np.pi / 2, 8)
    arch = np.column_stack([rear + (radius + 0.13) * np.cos(angles), radius + (radius + 0.13) * np.sin(angles)])
    arch = arch[arch[:, 0] > last + 0.05]
    door_bottom_x = arch[0, 0] if len(arch) else last
    doors = [
        (hinge - 0.06, belt),
        (hinge, 0.75 * belt),
        (hinge, sill + 0.08),
        (hinge - 0.06, sill),
        (door_bottom_x, sill),
    ]
    flap = rounded_hull(rounded_rectangle(rear - 0.27, belt - 0.28, rear - 0.11, belt - 0.14), 0.03)
    bumper = 0.62 * design.deck[3]
    return [
        np.array([*doors, *arch, (last - 0.03, belt - 0.15), (last - 0.02, belt + 0.05)]),
        np.array([(middle + 0.05, sill), (middle + 0.04, 0.7 * belt), (middle, belt + 0.05)]),
        np.array([(front + 0.7 * radius, 1.7 * radius), (front + radius + 0.1, design.deck[0] - 0.05)]),
        np.array([(rear - 0.7 * radius, 1.75 * radius), (rear - radius - 0.12, bumper), (-design.size[0], bumper)]),
        np.array(flap.exterior.coords),
    ]
