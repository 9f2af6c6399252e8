"""Single-deck and double-deck city buses."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from shapely import Polygon

from dataset_spec.classes import Label
from pycontrol.scene.model import Lamp, Material
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import lamps, materials
from pycontrol.world.actors.vehicles.bodywork import (
    FLARE_M,
    BodyworkBuilder,
    compute_light_position,
    mirror_vehicle_mesh,
)
from pycontrol.world.actors.vehicles.interior import add_controls
from pycontrol.world.actors.vehicles.lettering import (
    build_advert_paint,
    build_plates,
    build_sign_material,
    sample_accent_color,
    sample_place_name,
)
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.actors.vehicles.panels import (
    FRONT,
    REAR,
    SIDE,
    OrthographicView,
    corner_view,
    rounded_rectangle,
    split_panel,
)
from pycontrol.world.actors.vehicles.shell import EndProfile, build_box_panel
from pycontrol.world.actors.vehicles.wheels import build_road_wheel, create_axle_rotors
from pycontrol.world.modelling.builder import Paint

_CEILING_LAMP = Paint(Material("ceiling lamp", emission_nits=(180, 190, 200), lamp=Lamp.DARK))
_SEAT_ROWS = np.arange(-4.5, 3.3, 0.85)
_HALF_LENGTH_M = 5.22


class _BusDesign(NamedTuple):
    axles: tuple[float, float]
    wheel_radius: float
    upper_deck_m: float  # the height that an upper deck adds; 0 for a single deck
    ends: tuple[EndProfile, EndProfile]
    window_sill_z: float
    window_count: int
    has_rear_window: bool
    stripes: tuple[tuple[float, float], ...]  # the bottom and top of each
    paint: Paint
    livery: Paint
    headlamp: Paint
    tail_lamp: Paint
    grille: Paint


def build_bus(rng: np.random.Generator, style: ActorStyle, is_double_decker: bool) -> Vehicle:
    design, half_length = _sample_design(rng, style, is_double_decker), _HALF_LENGTH_M
    builder = BodyworkBuilder(Label.BUS)
    # The doors face the kerb, which is on the side opposite the driver.
    builder.add_mesh(_build_bus_side(design, has_doors=style.is_right_hand_drive).build())
    builder.add_mesh(mirror_vehicle_mesh(_build_bus_side(design, has_doors=not style.is_right_hand_drive).build()))
    if not is_double_decker:
        builder.add_superellipsoid((rng.uniform(-3, 2), 0, 3.03), (rng.uniform(2, 4), 1.7, 0.36), materials.PAINT, 0.3)
    route = f"{rng.integers(1, 100)} {sample_place_name(rng, style.region)}"
    route_sign = build_sign_material(route, (0, 0, 0), (0.9, 0.3, 0), 2_500)
    builder.add_sign(half_length - 0.02, 2.68, 1.5, 0.28, route_sign)
    builder.add_sign(0.005 - half_length, 2.66, 1.0, 0.22, route_sign)
    advert = build_advert_paint(rng, style.region)
    height = 0.4 if design.has_rear_window else 1.15
    builder.add_sign(-half_length - 0.005, 1.28 + height / 2, 1.5, height, advert)
    low, high, length = (2.62, 3.08, 4.5) if is_double_decker else (0.55, 1.15, 1.6)
    for y, start, stop in ((1.232, 2.1, 2.1 - length), (-1.232, 2.1 - length, 2.1)):
        builder.add_quad((start, y, low), (stop, y, low), (stop, y, high), (start, y, high), advert, (0, 0, 1, 1))
    plates = build_plates("commercial", rng, style)
    builder.add_plates(plates, (half_length + 0.015, 0.52), (-half_length - 0.015, 0.85))
    radius = design.wheel_radius
    wheel = build_road_wheel(Label.BUS, (radius, 0.28, 0.29), 0, rng)
    rotors = create_axle_rotors(wheel, design.axles[0], 1.07, radius, steers=True)
    rotors += create_axle_rotors(wheel, design.axles[1], 1.07, radius)
    passengers = [(x + 0.2, y, 1.72 + 0.25 * (x < -1)) for x in _SEAT_ROWS.tolist() for y in (0.85, -0.85)]
    seats = add_controls(builder, (4.2, 0.7, 1.85), style)[0], *passengers
    return Vehicle(builder.build(), rotors, seats)


def _sample_design(rng: np.random.Generator, style: ActorStyle, is_double_decker: bool) -> _BusDesign:
    axles, sill_z = (rng.uniform(2.7, 3.0), -rng.uniform(2.3, 2.9)), rng.uniform(1.2, 1.42)
    hatches = [np.array([(x, 0.2), (x, sill_z)]) for x in np.arange(-4.9, 5, rng.uniform(1.1, 1.6))]
    paint = materials.build_body_paint(
        hatches, (10.5, 4.4), axles, materials.sample_dirt_level(rng, style.season, 0.3), rng
    )
    stripes = (
        (rng.uniform(0.2, 0.5), rng.uniform(0.65, 1.0)),
        (1.04, rng.uniform(1.1, 1.2)),
        (2.66, rng.uniform(2.72, 2.9)),
    )
    front, rear = (EndProfile(*rng.uniform((0.03, 0.1, 0.1), (bow, 0.2, 0.2))) for bow in (0.16, 0.06))
    return _BusDesign(
        axles=axles,
        wheel_radius=rng.uniform(0.45, 0.49),
        upper_deck_m=rng.uniform(1.15, 1.29) if is_double_decker else 0.0,
        ends=(front, rear),
        window_sill_z=sill_z,
        window_count=int(rng.integers(5, 9)),
        has_rear_window=rng.random() < (0.2 if style.region == "usa" else 0.75),
        stripes=tuple(stripe for stripe in stripes if rng.random() < 0.65),
        paint=paint,
        livery=Paint(replace(paint.material, tinted=False), sample_accent_color(rng)),
        headlamp=lamps.build_headlamp_material(rng),
        tail_lamp=lamps.build_tail_lamp_material(rng),
        grille=materials.build_grille_material(int(rng.integers(4, 10)), False, rng),
    )


def _add_glazing(half_builder: BodyworkBuilder, body: np.ndarray, design: _BusDesign) -> np.ndarray:
    """Cut the windows of each deck out of `body`, and return the remainder."""
    pitch = 9.66 / design.window_count

    def create_side_band(low: float, high: float) -> tuple[OrthographicView, Polygon, list[Polygon]]:
        starts = np.arange(design.window_count) * pitch - 4.77
        panes = [rounded_rectangle(x, low + 0.06, x + pitch - 0.1, high - 0.06) for x in starts]
        return SIDE, rounded_rectangle(-4.85, low, 4.9, high), panes

    def create_end_window(
        view: OrthographicView, half_width: float, low: float, high: float, header: float
    ) -> tuple[OrthographicView, Polygon, list[Polygon]]:
        pane = rounded_rectangle(0.06 - half_width, low + 0.08, half_width - 0.06, high - header, 0.06)
        return view, rounded_rectangle(-half_width, low, half_width, high, 0.08), [pane]

    glazing = [create_side_band(design.window_sill_z, 2.58), create_end_window(FRONT, 1.13, 1.02, 2.85, 0.39)]
    if design.has_rear_window:
        glazing.append(create_end_window(REAR, 1.0, 1.75, 2.82, 0.34))
    if design.upper_deck_m:
        top = 2.72 + design.upper_deck_m
        glazing += [create_side_band(3.12, top), create_end_window(FRONT, 1.1, 3.1, top, 0.06)]
        glazing.append(create_end_window(REAR, 0.9, 3.25, top, 0.06))
    for view, outline, panes in glazing:
        frame, body = split_panel(body, view, outline)
        for pane in panes:
            frame = half_builder.add_inlay(
                frame, view, pane, materials.WINDSCREEN if view is FRONT else materials.GLASS
            )
        half_builder.add_panel(frame, materials.GLOSS_BLACK)
    return body


def _build_bus_side(design: _BusDesign, has_doors: bool) -> BodyworkBuilder:
    half_length, radius, ends = _HALF_LENGTH_M, design.wheel_radius, design.ends
    half_width = 1.24 - FLARE_M
    rows = [(0.28, 0.04, 0.02), (0.36, 0, 0), (0.66, 0, 0), (0.7, 0.02, 0), (1.15, 0.02, 0), (1.9, 0.04, 0.01)]
    eaves = (2.75, 0.09, 0.035), (2.86, 0.12, 0.06), (2.93, 0.22, 0.15)
    rows += [(z + design.upper_deck_m, setback, inset) for z, setback, inset in eaves]
    body = build_box_panel(
        [(z, half_length - setback, setback / 2 - half_length, half_width - inset) for z, setback, inset in rows],
        ends,
        0.07,
    )
    half_builder = BodyworkBuilder(Label.BUS)
    lamps.add_low_beam(
        half_builder,
        compute_light_position(
            half_builder.add_decal(body, FRONT, rounded_rectangle(0.62, 0.72, 1.06, 0.89, 0.03), design.headlamp)
        ),
    )
    half_builder.add_decal(
        body, corner_view(half_length), rounded_rectangle(1.13, 0.72, 1.27, 0.89, 0.02), lamps.INDICATOR, 2
    )
    half_builder.add_decal(body, FRONT, rounded_rectangle(-1.3, 0.3, 1.3, 0.42), materials.TRIM)
    half_builder.add_decal(body, REAR, rounded_rectangle(0.88, 0.8, 1.08, 0.97, 0.03), design.tail_lamp)
    lamps.add_tail_light(
        half_builder,
        compute_light_position(
            half_builder.add_decal(
                body, REAR, rounded_rectangle(0.88, 0.99, 1.08, 1.16, 0.03), lamps.build_brake_lamp_material()
            )
        ),
    )
    half_builder.add_decal(body, REAR, rounded_rectangle(0.88, 1.18, 1.08, 1.32, 0.03), lamps.INDICATOR)
    half_builder.add_decal(body, REAR, rounded_rectangle(-0.7, 1.05, 0.7, 1.2, 0.03), design.grille)
    half_builder.add_decal(body, REAR, rounded_rectangle(-1.3, 0.3, 1.3, 0.6), materials.TRIM)
    half_builder.add_decal(body, SIDE, rounded_rectangle(-4.85, 0.6, -3.9, 1.15), design.grille)
    half_builder.add_tube([(half_length - 0.01, 0.15, 1.1), (half_length - 0.02, 0.3, 1.85)], 0.012, materials.TRIM, 3)

    if has_doors:
        for start in (3.75, -0.7):
            frame, body = split_panel(body, SIDE, rounded_rectangle(start, 0.36, start + 1.08, 2.55))
            for leaf in (start + 0.06, start + 0.58):
                frame = half_builder.add_inlay(
                    frame, SIDE, rounded_rectangle(leaf, 0.55, leaf + 0.44, 2.45), materials.GLASS
                )
            half_builder.add_panel(frame, materials.TRIM)
    body = _add_glazing(half_builder, body, design)
    for x in design.axles:
        body = half_builder.add_wheel_arch(body, x, radius, radius + 0.07, materials.TRIM)
    side_view = (-5.25, 0, 5.25, 4.4)
    for view in (SIDE, FRONT, REAR):
        for low, high in design.stripes:
            stripe, body = split_panel(body, view, rounded_rectangle(-6, low, 6, high))
            half_builder.add_panel(stripe, design.livery, SIDE, side_view)
    half_builder.add_panel(body, design.paint, SIDE, side_view)

    half_builder.add_box((0.2 - half_length, half_length - 0.2), (0, 0.9), (0.27, 0.95), materials.TRIM)
    half_builder.add_box((0.2 - half_length, half_length - 0.3), (0, half_width - 0.08), (2.6, 2.62), materials.LINING)
    half_builder.add_box((0.6 - half_length, half_length - 1.2), (0.3, 0.38), (2.57, 2.6), _CEILING_LAMP)
    half_builder.add_box((half_length - 0.65, half_length - 0.2), (0, 1.0), (0.95, 1.25), materials.TRIM)
    seats = [(x, 0.85, 1.25 + 0.25 * (x < -1)) for x in _SEAT_ROWS]
    for centre in seats + [(x, 0.8, 3.05) for x in _SEAT_ROWS if design.upper_deck_m]:
        half_builder.add_superellipsoid(
            centre,
            (0.12, 0.55, 0.75),
            materials.UPHOLSTERY._replace(color=(0.03, 0.06, 0.16)),
            0.4,
            3,
        )
    for x in np.arange(-3.6, 3.6, 1.7):
        half_builder.add_tube(
            [(x, 0.5, 0.95), (x, 0.5, 2.6)], 0.017, materials.GLOSS_WHITE._replace(color=(0.8, 0.25, 0.02)), 4
        )
    half_builder.add_side_mirror(
        (half_length - 0.3, half_width - 0.05, 2.5), (half_length - 0.08, half_width + 0.18, 2.15)
    )
    return half_builder
