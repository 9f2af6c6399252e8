"""A car's lamps, grilles and badges, and the seams of its bonnet and tailgate."""

import numpy as np
import shapely

from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder, compute_light_position
from pycontrol.world.actors.vehicles.designs import CarDesign
from pycontrol.world.actors.vehicles.panels import (
    FRONT,
    REAR,
    TOP,
    OrthographicView,
    corner_view,
    rounded_hull,
    rounded_rectangle,
)
from pycontrol.world.modelling.builder import Paint


def compute_plate_heights(design: CarDesign) -> tuple[float, float]:
    """Return the heights of the front and the rear number plate."""
    return design.clearance + 0.25, design.clearance + 0.3 if is_plate_on_bumper(design) else 0.7 * design.deck[3]


def is_plate_on_bumper(design: CarDesign) -> bool:
    return design.has_bed or (design.tail_lamps == "upright" and design.size[0] < 3.9)


def add_front(half_builder: BodyworkBuilder, body: np.ndarray, design: CarDesign, rng: np.random.Generator) -> None:
    half_width, streamlining, bumper_bottom_z = design.size[1] / 2, design.streamlining, design.clearance
    lamp_top_z = design.deck[0] - 0.055
    inner = half_width * (rng.uniform(0.43, 0.55) + 0.05 * (design.front_style == "bold"))
    outer, depth = (
        half_width + 0.05 + rng.uniform(0.1, 0.26) * streamlining,
        rng.uniform(0.13, 0.2) - 0.05 * streamlining,
    )
    sweep = 0.015 + (design.deck[1] - design.deck[0]) * rng.uniform(0.3, 0.5) * (1 - 0.6 * design.age)
    start = inner + 0.04 + 0.03 * streamlining
    lamp = [
        (start - 0.04 * streamlining, lamp_top_z),
        (start + 0.05 * streamlining, lamp_top_z - depth * (1 - 0.2 * streamlining)),
    ]
    lamp += [
        (outer - 0.04 - 0.14 * streamlining, lamp_top_z - depth + 0.3 * sweep),
        (outer, lamp_top_z + sweep - 0.04),
        (outer, lamp_top_z + sweep),
    ]
    lamps.add_low_beam(
        half_builder,
        compute_light_position(
            _add_lens(
                half_builder,
                body,
                corner_view(design.to_body_x(0)),
                lamp,
                lamps.build_headlamp_material(rng, design.age),
            )
        ),
    )
    indicator = rounded_rectangle(
        outer - 0.15 - 0.1 * streamlining,
        lamp_top_z - 0.075 + 0.4 * sweep,
        outer - 0.05 - 0.1 * streamlining,
        lamp_top_z - 0.035 + 0.4 * sweep,
    )
    half_builder.add_decal(body, corner_view(design.to_body_x(0)), indicator, lamps.INDICATOR, 3)

    bottom = {
        "slim": lamp_top_z - rng.uniform(0.06, 0.1),
        "wide": lamp_top_z - rng.uniform(0.1, 0.17),
        "plain": lamp_top_z - depth,
        "bold": min(bumper_bottom_z + rng.uniform(0.33, 0.42), lamp_top_z - 0.1),
    }[design.front_style]
    grille = _trapezium(
        inner * rng.uniform(0.7, 1.0), bottom, inner * rng.uniform(0.85, 1.03), lamp_top_z - 0.005, 0.02
    )
    slats = materials.build_grille_material(
        max(2, round((lamp_top_z - bottom) / rng.uniform(0.035, 0.08))), design.chrome, rng
    )
    half_builder.add_recess(body, FRONT, grille, slats, materials.CHROME if design.chrome else materials.PAINT)
    _add_badge(half_builder, body, FRONT, lamp_top_z - 0.055)
    air_intake_top = max(min(bumper_bottom_z + rng.uniform(0.2, 0.32), bottom - 0.05), bumper_bottom_z + 0.15)
    air_intake = _trapezium(
        half_width * rng.uniform(0.42, 0.64),
        bumper_bottom_z + 0.075,
        half_width * rng.uniform(0.45, 0.62),
        air_intake_top,
        0.03,
    )
    half_builder.add_recess(
        body, FRONT, air_intake, materials.build_grille_material(4, False, rng), materials.PAINT.scale_color(0.8)
    )
    if design.front_style != "plain" and rng.random() < 0.75:
        fog_lamp_outline = [
            (0.68 * half_width, bumper_bottom_z + 0.1),
            (0.85 * half_width, bumper_bottom_z + 0.1),
            (0.87 * half_width, bumper_bottom_z + 0.28),
            (0.72 * half_width, bumper_bottom_z + 0.2),
        ]
        recess = half_builder.add_recess(
            body, FRONT, rounded_hull(fog_lamp_outline), materials.TRIM, materials.PAINT.scale_color(0.8)
        )
        if not half_builder.is_coarse:
            half_builder.add_decal(
                recess,
                FRONT,
                shapely.Point(0.78 * half_width, bumper_bottom_z + 0.155).buffer(0.03, quad_segs=2),
                materials.CHROME,
            )
    bonnet = [
        (design.to_body_x(0.2 + 0.15 * streamlining), 0.62 * half_width),
        (design.to_body_x(design.cabin[0] + 0.2), 0.86 * half_width),
    ]
    _add_seam(half_builder, body, TOP, bonnet)
    if design.age > 0.6:
        amber = rounded_rectangle(outer - 0.09, lamp_top_z - 0.1, outer + 0.01, lamp_top_z - 0.01)
        half_builder.add_decal(body, corner_view(design.to_body_x(0)), amber, materials.AMBER_LENS, 2.4)
    _add_seam(half_builder, body, FRONT, [(0, lamp_top_z + 0.018), (inner, lamp_top_z + 0.018)])


def add_rear(half_builder: BodyworkBuilder, body: np.ndarray, design: CarDesign, rng: np.random.Generator) -> None:
    half_width, streamlining, top = design.size[1] / 2, design.streamlining, design.deck[3] - 0.07
    view, bumper = corner_view(-design.to_body_x(0)), 0.62 * design.deck[3]
    if design.tail_lamps == "wide":
        inner, outer = rng.uniform(0.4, 0.6) * half_width, half_width + 0.06 + rng.uniform(0.1, 0.22) * streamlining
        depth = rng.uniform(0.13, 0.19) + 0.04 * design.age
        lamp = [
            (inner, top - rng.uniform(0, 0.05) * streamlining),
            (inner + 0.06 * streamlining, top - depth + rng.uniform(0, 0.03) * streamlining),
            (outer - 0.14 * streamlining, top - depth - 0.015),
            (outer, top - 0.04),
            (outer, top),
        ]
        indicator = rounded_rectangle(inner + 0.08, top - 0.122, inner + 0.2, top - 0.092, 0.008)
        brake = rounded_rectangle(inner + 0.22, top - 0.125, outer - 0.04 - 0.11 * streamlining, top - 0.045, 0.015)
    else:
        depth = rng.uniform(0.27, 0.37)
        inner, outer = half_width - rng.uniform(0.16, 0.26), half_width + 0.03 + 0.12 * streamlining
        top -= 0.14 if design.tail_lamps == "low" else -0.02
        lamp = [
            (inner + 0.02, top),
            (inner, top - depth),
            (outer - 0.07 * streamlining, top - depth - 0.01),
            (outer, top),
        ]
        indicator = rounded_rectangle(
            inner + 0.025, top - depth + 0.03, outer - 0.06 - 0.05 * streamlining, top - depth + 0.085, 0.01
        )
        brake = rounded_rectangle(
            inner + 0.035, top - depth + 0.1, outer - 0.05 - 0.04 * streamlining, top - 0.05, 0.02
        )
    lens = lamps.build_tail_lamp_material(rng)
    _add_lens(half_builder, body, view, lamp, lens)
    if design.tail_lamps == "wide" and design.age < 0.15 and rng.random() < 0.5:
        half_builder.add_decal(body, REAR, rounded_rectangle(-inner, top - 0.05, inner, top - 0.02), lens)
    lamps.add_tail_light(
        half_builder,
        compute_light_position(half_builder.add_decal(body, view, brake, lamps.build_brake_lamp_material(), 3)),
    )
    half_builder.add_decal(body, view, indicator, lamps.INDICATOR, 3)

    plate = compute_plate_heights(design)[1]
    half_builder.add_recess(
        body,
        REAR,
        _trapezium(rng.uniform(0.27, 0.32), plate - 0.1, rng.uniform(0.29, 0.38), plate + 0.11, 0.02),
        materials.TRIM
        if is_plate_on_bumper(design) and design.has_black_bumpers
        else materials.PAINT.scale_color(0.72),
        materials.PAINT,
    )
    handle = max(plate + 0.11, bumper + 0.13)
    half_builder.add_decal(
        body,
        REAR,
        rounded_rectangle(-0.3, handle, 0.3, handle + 0.03),
        materials.CHROME if design.chrome else materials.TRIM,
    )
    _add_badge(half_builder, body, REAR, min(handle + 0.085, design.deck[3] - 0.07))
    _add_seam(half_builder, body, REAR, [(0.68 * half_width, bumper), (0.74 * half_width, design.deck[3] - 0.02)])
    has_parking_sensors = design.age < 0.4 and not half_builder.is_coarse
    for y in (0.35 * half_width, 0.8 * half_width) * has_parking_sensors:
        half_builder.add_decal(
            body, REAR, shapely.Point(y, bumper - 0.1).buffer(0.011, quad_segs=2), materials.PAINT.scale_color(0.45)
        )
    valance = design.clearance + (0.27 if design.has_cladding else rng.uniform(0.12, 0.22))
    half_builder.add_decal(
        body, REAR, _trapezium(0.92 * half_width, 0, 0.72 * half_width, valance, 0.03), materials.TRIM
    )
    half_builder.add_decal(
        body,
        REAR,
        rounded_rectangle(0.68 * half_width, valance + 0.04, 0.85 * half_width, valance + 0.068),
        materials.REFLECTOR,
    )


def _trapezium(
    bottom_half_width: float, bottom: float, top_half_width: float, top: float, radius: float
) -> shapely.Polygon:
    return rounded_hull(
        [(-bottom_half_width, bottom), (bottom_half_width, bottom), (top_half_width, top), (-top_half_width, top)],
        radius,
    )


def _add_lens(
    half_builder: BodyworkBuilder,
    body: np.ndarray,
    view: OrthographicView,
    corners: list[tuple[float, float]],
    lens: Paint,
) -> np.ndarray:
    """Add a lens, surrounded by a dark gap that separates it from the bodywork."""
    outline = rounded_hull(corners, 0.018)
    if not half_builder.is_coarse:
        half_builder.add_decal(body, view, outline.buffer(0.007, join_style="mitre"), materials.SHADOW, 0.7)
    return half_builder.add_decal(body, view, outline, lens, 1.8)


def _add_badge(half_builder: BodyworkBuilder, body: np.ndarray, view: OrthographicView, z: float) -> None:
    half_builder.add_decal(body, view, _trapezium(0.035, z - 0.03, 0.05, z + 0.03, 0.022), materials.CHROME, 2.6)
    if not half_builder.is_coarse:
        half_builder.add_decal(
            body, view, _trapezium(0.02, z - 0.019, 0.036, z + 0.012, 0.012), materials.GLOSS_BLACK, 3.2
        )


def _add_seam(
    half_builder: BodyworkBuilder, body: np.ndarray, view: OrthographicView, line: list[tuple[float, float]]
) -> None:
    if not half_builder.is_coarse:
        half_builder.add_decal(
            body, view, shapely.LineString(line).buffer(0.003, cap_style="flat"), materials.SHADOW, 0.3
        )
