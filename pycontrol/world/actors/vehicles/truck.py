"""Cab-over trucks."""

from itertools import pairwise

import cv2
import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import RGB, Material
from pycontrol.world.actors.geometry import superellipsoid
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder, compute_light_position
from pycontrol.world.actors.vehicles.interior import add_controls, add_seats
from pycontrol.world.actors.vehicles.lettering import build_plates, draw_company_graphic, sample_accent_color
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.actors.vehicles.panels import (
    FRONT,
    REAR,
    SIDE,
    corner_view,
    rounded_hull,
    rounded_rectangle,
    split_panel,
)
from pycontrol.world.actors.vehicles.shell import EndProfile, build_box_panel
from pycontrol.world.actors.vehicles.wheels import build_road_wheel, create_axle_rotors
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, generate_noise, rgb

_REAR_X, _FLOOR_Z = -2.54, 0.88


def build_truck(rng: np.random.Generator, style: ActorStyle, is_coarse: bool) -> Vehicle:
    front_x, cab_rear_x, half_width, radius = 2.57, 0.98, rng.uniform(0.85, 0.92), rng.uniform(0.34, 0.37)
    rake, lamp_z, grille_half_width = rng.uniform((0.55, 0.72, 0.38), (1.15, 0.79, 0.54))
    rows = [(0.36, 0.05, 0.03), (0.42, 0, 0), (0.66, 0, 0), (0.69, 0.025, 0.008), (1.0, 0.02, 0), (1.2, 0.04, 0.004)]
    rows += [(1.26, 0.06, 0.018), (1.6, 0.14, 0.045), (1.9, 0.23, 0.08), (1.96, 0.28, 0.105), (1.99, 0.36, 0.16)]
    ends = EndProfile(*rng.uniform((0.04, 0.09, 0.09), (0.08, 0.14, 0.13))), EndProfile(0.0, 0.06, 0.06)
    cab = build_box_panel(
        [(z, front_x - rake * setback, cab_rear_x, half_width - inset) for z, setback, inset in rows], ends, 0.04
    )
    half_builder = BodyworkBuilder(Label.TRUCK, is_coarse)
    half_builder.add_decal(
        cab,
        FRONT,
        rounded_rectangle(-grille_half_width, 0.76, grille_half_width, rng.uniform(0.9, 1.04), 0.03),
        materials.build_grille_material(3, rng.random() < 0.3, rng),
    )
    half_builder.add_decal(
        cab, FRONT, rounded_rectangle(-0.52, 0.44, 0.52, 0.6, 0.03), materials.build_grille_material(2, False, rng)
    )
    half_builder.add_decal(cab, FRONT, rounded_rectangle(-0.16, 1.06, 0.16, 1.1), materials.CHROME)
    headlamp = half_builder.add_decal(
        cab,
        corner_view(front_x),
        rounded_rectangle(0.58, lamp_z, 0.92, 0.92, 0.025),
        lamps.build_headlamp_material(rng),
    )
    lamps.add_low_beam(half_builder, compute_light_position(headlamp))
    half_builder.add_decal(cab, corner_view(front_x), rounded_rectangle(0.72, 0.93, 0.93, 1.0, 0.02), lamps.INDICATOR)
    half_builder.add_decal(cab, SIDE, rounded_rectangle(1.3, 1.08, 1.46, 1.13), materials.TRIM)
    windows = (
        (FRONT, rounded_hull([(-0.77, 1.22), (0.77, 1.22), (0.7, 1.9), (-0.7, 1.9)], 0.06)),
        (SIDE, rounded_hull([(2.28, 1.14), (2.1, 1.86), (1.27, 1.86), (1.27, 1.27)], 0.05)),
        (REAR, rounded_rectangle(-0.55, 1.42, 0.55, 1.8, 0.05)),
    )
    for view, outline in windows:
        frame, cab = split_panel(cab, view, outline)
        half_builder.add_panel(
            half_builder.add_inlay(frame, view, outline.buffer(-0.03), materials.WINDSCREEN), materials.TRIM
        )
    cab = half_builder.add_wheel_arch(cab, 1.55, radius, radius + 0.07, materials.TRIM)
    door = np.array(
        [(1.2, 1.92), (1.2, 0.9), (1.85, 0.86), (2.08, 0.55), (2.33, 0.55), (2.33, 1.2), (2.15, 1.92), (1.2, 1.92)]
    )
    dirt_level = materials.sample_dirt_level(rng, style.season, 0.7)
    seams = door, np.array([(2.0, 0.68), (2.6, 0.68)])
    paint = materials.build_body_paint(seams, (5.2, 2.1), [1.55, 2.8], dirt_level, rng)
    half_builder.add_panel(cab, paint, SIDE, (-2.6, 0, 2.6, 2.1))
    half_builder.add_box((cab_rear_x + 0.05, front_x - 0.2), (0, half_width - 0.05), (0.85, 1.2), materials.TRIM)
    half_builder.add_box(
        (cab_rear_x + 0.05, front_x - 0.42), (0, half_width - 0.14), (1.91, 1.92), materials.UPHOLSTERY
    )
    half_builder.add_tube([(0.04 + front_x - 0.1, 0.05, 1.27), (front_x - 0.12, 0.6, 1.3)], 0.01, materials.TRIM, 3)
    half_builder.add_side_mirror((2.25, half_width - 0.06, 1.85), (2.42, half_width + 0.14, 1.55))
    seat = (1.42, 0.42, 1.64)
    add_seats(half_builder, seat, row_count=1)
    _add_chassis(half_builder, rng)

    builder = BodyworkBuilder(Label.TRUCK, is_coarse)
    if rng.random() < 0.72:
        roof_z = rng.uniform(2.4, 2.85)
        color = (0.7, 0.7, 0.68) if rng.random() < 0.7 else sample_accent_color(rng)
        graphic = draw_company_graphic(rng, style.region, color)
        _add_van_body(half_builder, roof_z, color)
        _add_van_panels(builder, roof_z, _build_van_panel_paint(graphic, color, dirt_level, rng))
    else:
        _add_open_bed(half_builder, rng)
    builder.add_symmetric(half_builder.build())
    builder.add_plates(build_plates("commercial", rng, style), (front_x + 0.015, 0.52), (-2.53, 0.66))
    front, rear = (build_road_wheel(Label.TRUCK, (radius, tread, 0.21), 0, rng, is_coarse) for tread in (0.19, 0.4))
    rotors = create_axle_rotors(front, 1.55, half_width - 0.12, radius, steers=True)
    rotors += create_axle_rotors(rear, -1.25, 0.68, radius)
    seats = add_controls(builder, seat, style)
    return Vehicle(builder.build(), rotors, seats)


def _add_chassis(half_builder: BodyworkBuilder, rng: np.random.Generator) -> None:
    half_builder.add_box((-2.48, 2.2), (0, 0.42), (0.42, 0.86), materials.SHADOW)
    half_builder.add_superellipsoid((0.2, 0.6, 0.55), (0.8, 0.4, 0.36), materials.TRIM, 0.3)
    half_builder.add_tube([(-1.25, 0, 0.33), (-1.25, 0.5, 0.35)], [0.15, 0.06], materials.SHADOW)
    for z in (0.42, 0.64):
        half_builder.add_tube([(0.85, 0.88, z), (-0.7, 0.88, z)], 0.02, materials.ALLOY, 5)
    for x in (0.7, -0.55):
        half_builder.add_box((x, x + 0.04), (0.84, 0.87), (0.4, 0.86), materials.TRIM)
    half_builder.add_box((-1.74, -1.72), (0.46, 0.9), (0.2, 0.86), materials.RUBBER)
    half_builder.add_box((-2.54, -2.47), (0, 0.8), (0.4, 0.49), materials.GREY_TRIM)
    half_builder.add_sign(-2.53, 0.7, 0.12, 0.11, lamps.build_tail_lamp_material(rng), y=0.48)
    half_builder.add_sign(-2.53, 0.7, 0.12, 0.11, lamps.build_brake_lamp_material(), y=0.61)
    lamps.add_tail_light(half_builder, (-2.56, 0.55, 0.7))
    half_builder.add_sign(-2.545, 0.445, 0.26, 0.05, materials.REFLECTOR, y=0.6)
    half_builder.add_sign(-2.53, 0.7, 0.12, 0.11, lamps.INDICATOR, y=0.74)


def _build_van_panel_paint(graphic: np.ndarray, color: RGB, dirt_level: float, rng: np.random.Generator) -> Paint:
    """A smooth or ribbed panel of `color` with `graphic` across it, overlaid with road dirt."""
    top = int(rng.integers(30, 80))
    image = np.full((256, 256, 3), color, np.float32)
    image[top : top + 112, 16:240] = cv2.resize(graphic, (224, 112), interpolation=cv2.INTER_AREA)
    row_fraction = np.linspace(0, 1, 256, dtype=np.float32)[:, None]
    streaks = 1 + generate_noise(rng, 256, 10, 1.6, stretch=14)
    dirt = dirt_level * (0.3 * row_fraction**4 + (0.03 + 0.05 * (2 * row_fraction - 1) ** 2) * streaks)
    image *= 1 - dirt[..., None] * rgb(0.88, 1.0, 1.2)
    ribs = np.abs(np.sin(np.pi * rng.integers(8, 22) * row_fraction)) ** 6 * np.ones(4, np.float32)
    normal_map = compute_normal_map(0.008 * ribs, 1.8) if rng.random() < 0.5 else None
    return Paint(Material("van panel", roughness=0.4, color_map=encode_color_map(image), normal_map=normal_map))


def _add_van_panels(builder: BodyworkBuilder, roof_z: float, paint: Paint) -> None:
    corners = (0.88, 0.934), (_REAR_X - 0.004, 0.934), (_REAR_X - 0.004, -0.934), (0.88, -0.934)
    for start, end in pairwise(corners):
        builder.add_quad((*start, _FLOOR_Z), (*end, _FLOOR_Z), (*end, roof_z), (*start, roof_z), paint, (0, 0, 1, 1))


def _add_van_body(half_builder: BodyworkBuilder, roof: float, color: RGB) -> None:
    front, rear, half_width, floor = 0.88, _REAR_X, 0.93, _FLOOR_Z
    half_builder.add_box((rear, front), (0, half_width), (floor, roof), materials.GREY_TRIM._replace(color=color))
    for z in (floor - 0.03, roof - 0.06):
        half_builder.add_box((rear - 0.012, front + 0.012), (0, half_width + 0.012), (z, z + 0.1), materials.ALLOY)
    for x in (rear - 0.016, front - 0.064):
        half_builder.add_box((x, x + 0.08), (half_width - 0.07, half_width + 0.016), (floor, roof), materials.ALLOY)
    half_builder.add_box((rear - 0.007, rear), (0, 0.012), (floor, roof), materials.RUBBER)
    half_builder.add_tube([(rear - 0.03, 0.25, floor), (rear - 0.03, 0.25, roof)], 0.014, materials.ALLOY, 6)
    half_builder.add_box((rear - 0.04, rear), (0.25, 0.55), (1.15, 1.19), materials.CHROME)
    for z in np.linspace(1.1, roof - 0.24, 4):
        half_builder.add_box(
            (rear - 0.025, rear),
            (half_width - 0.26, half_width - 0.02),
            (z, z + 0.06),
            materials.ALLOY.scale_color(0.7),
        )


def _add_open_bed(half_builder: BodyworkBuilder, rng: np.random.Generator) -> None:
    front, rear, half_width = 0.88, _REAR_X, 0.88
    half_builder.add_box((rear, front), (0, half_width), (0.86, 1.26), materials.PAINT.scale_color(0.9))
    for z in (0.84, 1.03, 1.23):
        half_builder.add_box((rear - 0.02, front + 0.01), (0, half_width + 0.02), (z, z + 0.05), materials.PAINT)
    for x in np.linspace(rear - 0.025, front - 0.04, 6):
        half_builder.add_box(
            (x, x + 0.06), (half_width - 0.05, half_width + 0.026), (0.82, 1.27), materials.PAINT.scale_color(0.8)
        )
    half_builder.add_tube(
        [(front, 0.8, 1.26), (front, 0.78, 2.0), (front, 0.7, 2.08), (front, 0, 2.08)], 0.03, materials.PAINT, 5
    )
    load = superellipsoid((-0.6, 0, 1.3), (rng.uniform(1.8, 3.0), 1.66, rng.uniform(0.4, 1.5)), 0.4, 10, 32)[4:]
    tarpaulin = materials.RUBBER._replace(color=sample_accent_color(rng)).scale_color(0.4)
    half_builder.add_surface(load + 0.022 * np.sin(load @ [(9, 2, 7), (3, 5, 4), (6, 11, 3)]), tarpaulin)
