"""The small parts of a car: handles, mirrors, exhaust, aerial, taxi signs and signwriting."""

import numpy as np

from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles import materials
from pycontrol.world.actors.vehicles.bodywork import BodyworkBuilder
from pycontrol.world.actors.vehicles.designs import CarDesign
from pycontrol.world.actors.vehicles.lettering import build_sign_material, sample_accent_color, sample_place_name
from pycontrol.world.actors.vehicles.panels import REAR, SIDE, TOP, rounded_rectangle, sample_panel
from pycontrol.world.actors.vehicles.shell import Profile
from pycontrol.world.modelling.builder import Paint


def add_side_fittings(half_builder: BodyworkBuilder, lower: np.ndarray, design: CarDesign, deck: Profile) -> None:
    paint = materials.TRIM if design.has_black_bumpers or design.front_style == "plain" else materials.PAINT
    for pillar in design.pillars:
        x = design.to_body_x(pillar) + 0.19
        _, y, z, *_ = sample_panel(lower, SIDE, (x, float(deck(np.array(x))) - 0.14))[0]
        half_builder.add_decal(
            lower,
            SIDE,
            rounded_rectangle(x - 0.06, z - 0.035, x + 0.06, z + 0.02),
            materials.PAINT.scale_color(0.3),
            0.5,
        )
        if not half_builder.is_coarse:
            half_builder.add_superellipsoid(
                (x, y, z), (0.2, 0.026, 0.032), materials.CHROME if design.chrome else paint, 0.5, 3
            )
    x = design.to_body_x(design.cabin[0] + 0.42 + 0.25 * design.streamlining)
    y, z = design.size[1] / 2 + 0.065, float(deck(np.array(x))) + 0.09
    half_builder.add_superellipsoid(
        (x, y, z), (0.1, 0.2, 0.22 if design.is_panel_van or design.has_bed else 0.125), paint, 0.65, 5
    )
    half_builder.add_superellipsoid((x - 0.04, y, z), (0.03, 0.18, 0.11), materials.CHROME.scale_color(0.5), 0.5, 3)
    if not half_builder.is_coarse:
        half_builder.add_superellipsoid((x - 0.004, y, z - 0.035), (0.1, 0.2, 0.075), materials.TRIM, 0.65, 4)
    half_builder.add_superellipsoid((x, y - 0.09, z - 0.06), (0.07, 0.16, 0.04), materials.TRIM, 0.6, 3)


def add_asymmetric_fittings(builder: BodyworkBuilder, lower: np.ndarray, cabin: np.ndarray, design: CarDesign) -> None:
    """Add the exhaust, the aerial, the model badge and the rear wiper."""
    tail, low = -design.size[0] / 2, design.clearance + 0.06
    builder.add_tube(
        [(tail + 0.7, -0.4, low), (tail + 0.3, -0.42, low), (tail + 0.28, -0.46, low)], 0.075, materials.TRIM
    )
    builder.add_tube([(tail + 0.3, -0.48, low), (tail + 0.12, -0.48, low)], 0.028, materials.ALLOY.scale_color(0.5))
    x, _, z = sample_panel(cabin, TOP, (design.to_body_x(design.cabin[2] - 0.3), 0.01))[0, :3]
    fin = np.array([(0.1, 0, -0.012), (0.0, 0, -0.004), (-0.07, 0, 0.002), (-0.075, 0, 0.002)]) + np.array([x, 0, z])
    builder.add_tube(fin, [0.008, 0.022, 0.034, 0.002], materials.PAINT, 6)
    for letter in sample_panel(
        lower, REAR, [(0.5 - 0.026 * index, 0.62 * design.deck[3] + 0.06) for index in range(5)]
    ):
        x, y, z = letter[:3]
        builder.add_box((x - 0.004, x), (y - 0.009, y + 0.009), (z - 0.01, z + 0.01), materials.ALLOY.scale_color(0.7))
    if not design.has_boot and not design.is_panel_van:
        blade = sample_panel(cabin, REAR, [(y, design.deck[3] + 0.1 + 0.03 * y) for y in (0.005, 0.06, 0.36)])
        builder.add_tube(
            (blade[:, :3] + 0.02 * blade[:, 3:]) * (1, -1, 1), [0.022, 0.012, 0.007], materials.TRIM, 5, True
        )


def add_taxi_sign(builder: BodyworkBuilder, design: CarDesign, rng: np.random.Generator, style: ActorStyle) -> None:
    x, z = design.to_body_x(design.cabin[1] + 0.45), design.size[2]
    is_japanese = style.region == "japan"
    color = (0.75, 0.6, 0.05) if style.region == "europe" else (0.75, 0.75, 0.73)
    builder.add_superellipsoid((x, 0, z + 0.06), (0.13, 0.34, 0.17), materials.GLOSS_WHITE._replace(color=color), 0.55)
    company_sign = build_sign_material(
        sample_place_name(rng, "japan") if is_japanese else "TAXI", color, sample_accent_color(rng)
    )
    for face, side in ((x + 0.067, 0.11), (x - 0.067, -0.11)):
        low, high = z + 0.03, z + 0.11
        builder.add_quad(
            (face, -side, low), (face, side, low), (face, side, high), (face, -side, high), company_sign, (0, 0, 1, 1)
        )
    if is_japanese:
        vacancy_sign = build_sign_material("空車", (0, 0, 0), (0.8, 0, 0), 6_000)
        builder.add_sign(
            design.to_body_x(design.cabin[0] + 0.42), design.deck[1] + 0.1, 0.22, 0.09, vacancy_sign, y=0.35
        )


def add_signwriting(
    builder: BodyworkBuilder, cabin: np.ndarray, lower: np.ndarray, design: CarDesign, paint: Paint
) -> None:
    """Add a company graphic to both sides of a van's cargo area, and to its rear doors."""
    belt, front_x = design.deck[2], design.to_body_x(design.pillars[0]) - 0.2
    builder.add_graphic(cabin, SIDE, (0.45 - design.size[0] / 2, belt + 0.03, front_x, design.size[2] - 0.17), paint)
    builder.add_graphic(lower, REAR, (-0.5, 0.7 * belt + 0.13, 0.5, belt - 0.02), paint)
