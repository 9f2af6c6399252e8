"""Random facade designs for the architectures of Europe and the USA."""

from typing import Literal, NamedTuple

from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.buildings.cladding import sample_cladding, sample_gloss_paint
from pycontrol.world.city.buildings.facade import Glazing
from pycontrol.world.city.materials import walls
from pycontrol.world.city.materials.plain import ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint

Architecture = Literal["brick", "stucco", "stone", "post-war", "timber"]
Surround = Literal["none", "lintel", "architrave", "pediment", "arch"]
RoofKind = Literal["gable", "mansard", "flat"]

_STUCCO_COLORS = parse_linear_colors(
    "dcd8cc d8ccb0 d4c090 c8b8a0 b8b4ac e0dcd4 ccac88 c49c88 a8b0a4 a4acb4 c8c4b8 9c9488 d8d4cc b88860"
)
_STONE_COLORS = parse_linear_colors("c0b090 b0a48c 989080 c8bca4 80786c a88068 b8b4a8 605a50 706450")
_TIMBER_COLORS = parse_linear_colors("dcdcd4 dcdcd4 d4ccb4 a8b4bc 98a08c c8bc90 848c94 a89880 784038 54647c 6c5844")
_TRIM_COLORS = parse_linear_colors("d4d0c4 c8c0ac b8b09c dcdcd4")
_JOINERY_COLORS = parse_linear_colors("1c1c1e 203c2c 1c2c4c 601c1c 4c3420 585c60 c8c8c0 38586c")
_SLATE_COLORS = parse_linear_colors("505258 44464c 5c5c5c 3c3c40 686c74 585048")
_CLAY_COLORS = parse_linear_colors("8c5038 744434 9c6044 5c4438 484040")


class MasonryDesign(NamedTuple):
    architecture: Architecture
    wall: Paint
    base: Paint  # of the ground floor
    trim: Paint
    joinery: Paint  # doors and shutters
    roofing: Paint
    roof_kind: RoofKind
    glazing: Glazing
    storey_height: float
    pitch: float
    window_width: float
    sill_height: float
    pane_grid: tuple[int, int]  # columns and rows
    surround: Surround
    cornice_depth: float
    has_string_courses: bool
    has_pilasters: bool
    has_shutters: bool
    balcony_probability: float


def sample_design(site: Site, architecture: Architecture) -> MasonryDesign:
    rng, wall = site.rng, _sample_wall(site, architecture)
    trim = Paint(walls.get_plaster_material(True, site.textures), finishes.sample_color(site, _TRIM_COLORS))
    joinery = Paint(ENAMEL, rng.jitter_color(rng.choice(_JOINERY_COLORS), 0.2))
    frame = joinery if rng.sample_bernoulli(0.22) else Paint(ENAMEL, rng.jitter_color((0.7, 0.7, 0.66)))
    glazing = finishes.sample_glazing(site, is_residential=True)
    is_tiled = site.region == "europe" and rng.sample_bernoulli(0.45)
    roofing = Paint(
        (walls.get_roof_tile_material if is_tiled else walls.get_roof_slate_material)(site.textures),
        rng.jitter_color(rng.choice(_CLAY_COLORS if is_tiled else _SLATE_COLORS), 0.2),
    )
    if not is_tiled and rng.sample_bernoulli(0.4):
        roofing = roofing._replace(material=walls.get_smooth_slate_material(site.textures))
    roof_weights: list[tuple[RoofKind, float]] = [
        ("gable", 4),
        ("mansard", 1 + 3 * (architecture != "brick")),
        ("flat", 1.5),
    ]
    design = MasonryDesign(
        architecture,
        wall,
        wall,
        trim,
        joinery,
        roofing,
        rng.sample_weighted(roof_weights) if site.region == "europe" else "flat",
        glazing._replace(
            glass=glazing.glass.scale_color(rng.uniform(0.45, 1)), frame=frame, recess=rng.uniform(0.1, 0.22)
        ),
        storey_height=rng.uniform(2.8, 3.2),
        pitch=rng.uniform(2.1, 2.9),
        window_width=rng.uniform(0.9, 1.25),
        sill_height=rng.uniform(0.7, 0.95),
        pane_grid=rng.choice(((1, 2), (2, 2), (3, 4), (1, 2))),
        surround=rng.choice(("lintel", "lintel", "arch", "none", "architrave")),
        cornice_depth=rng.uniform(0.1, 0.3 if site.region == "europe" else 0.55),
        has_string_courses=rng.sample_bernoulli(0.3),
        has_pilasters=rng.sample_bernoulli(0.12),
        has_shutters=False,
        balcony_probability=0.0,
    )
    return _specialize_design(site, design)


def sample_street_design(site: Site) -> MasonryDesign:
    """A design for a street frontage, whose trim, ground floor and proportions deviate from its architecture's."""
    rng, design = site.rng, sample_design(site, sample_street_architecture(site))
    paint, pitch = sample_gloss_paint(site), design.pitch * rng.uniform(0.8, 1.25)
    return design._replace(
        base=rng.sample_weighted([(design.base, 5), (sample_cladding(site), 3), (paint, 1)]),
        trim=rng.sample_weighted([(design.trim, 5), (design.wall, 2), (sample_cladding(site, "stone"), 2), (paint, 1)]),
        pitch=pitch,
        window_width=min(design.window_width * rng.uniform(0.6, 1.4), 0.8 * pitch),
        sill_height=design.sill_height * rng.uniform(0.6, 1.3),
        has_pilasters=design.has_pilasters or rng.sample_bernoulli(0.15),
    )


def _specialize_design(site: Site, design: MasonryDesign) -> MasonryDesign:
    """Replace the defaults, which are those of brick, by the proportions of `design.architecture`."""
    rng = site.rng
    match design.architecture:
        case "brick":
            return design._replace(base=design.trim if rng.sample_bernoulli(0.2) else design.wall)
        case "stucco":
            rustication = Paint(walls.get_ashlar_material(False, site.textures), design.wall.color).scale_color(0.8)
            return design._replace(
                base=rng.choice((rustication, design.wall.scale_color(0.7), design.wall)),
                storey_height=rng.uniform(3.0, 3.6),
                pane_grid=rng.choice(((2, 2), (2, 1), (2, 3))),
                surround=rng.choice(("architrave", "architrave", "pediment", "none")),
                cornice_depth=rng.uniform(0.25, 0.6),
                has_string_courses=rng.sample_bernoulli(0.7),
                has_shutters=rng.sample_bernoulli(0.22),
                balcony_probability=rng.choice((0, 0.15, 0.4, 0.9)),
            )
        case "stone":
            return design._replace(
                base=design.wall.scale_color(0.75),
                trim=design.wall.scale_color(rng.uniform(0.8, 1.2)),
                storey_height=rng.uniform(3.7, 4.5),
                pitch=rng.uniform(2.8, 3.8),
                window_width=rng.uniform(1.2, 1.7),
                pane_grid=rng.choice(((3, 4), (2, 3))),
                surround=rng.choice(("pediment", "arch", "architrave")),
                cornice_depth=rng.uniform(0.4, 0.7),
                has_string_courses=True,
                has_pilasters=rng.sample_bernoulli(0.7),
            )
        case "post-war":
            return design._replace(
                roof_kind="flat" if rng.sample_bernoulli(0.7) else design.roof_kind,
                storey_height=rng.uniform(2.7, 2.95),
                pitch=(pitch := rng.uniform(2.6, 3.8)),
                window_width=pitch * rng.uniform(0.45, 0.8),
                sill_height=0.95,
                pane_grid=(rng.randint(2, 3), 1),
                surround="none",
                cornice_depth=0.08,
                has_pilasters=rng.sample_bernoulli(0.3),
                balcony_probability=rng.choice((0, 0, 0.35)),
            )
        case "timber":
            return design._replace(
                glazing=design.glazing._replace(recess=0.04),
                storey_height=rng.uniform(2.65, 2.95),
                pitch=rng.uniform(2.5, 3.3),
                surround="architrave",
                has_string_courses=False,
                has_pilasters=False,
                has_shutters=rng.sample_bernoulli(0.45),
            )


def _sample_wall(site: Site, architecture: Architecture) -> Paint:
    rng, textures = site.rng, site.textures
    if architecture == "brick":
        return finishes.sample_brickwork(site)
    if architecture == "post-war" and rng.sample_bernoulli(0.7):
        return sample_cladding(site)
    if architecture == "stucco" and rng.sample_bernoulli(0.3):
        return sample_cladding(site, "render")
    if architecture == "stone":
        material, palette = (
            finishes.sample_wall_variant(site, walls.get_ashlar_material, rng.sample_bernoulli(0.3)),
            _STONE_COLORS,
        )
    elif architecture == "timber":
        material, palette = walls.get_siding_material(rng.sample_bernoulli(0.15), textures), _TIMBER_COLORS
    else:
        material, palette = finishes.sample_wall_variant(site, walls.get_plaster_material, False), _STUCCO_COLORS
    return Paint(material, finishes.sample_color(site, palette))


def sample_house_design(site: Site) -> MasonryDesign:
    if site.region == "usa":
        return sample_design(site, "timber" if site.rng.sample_bernoulli(0.8) else "brick")
    design = sample_design(site, "brick" if site.rng.sample_bernoulli(_get_brick_fraction(site)) else "stucco")
    return design._replace(
        storey_height=site.rng.uniform(2.65, 2.9),
        pitch=site.rng.uniform(2.9, 3.6),
        window_width=site.rng.uniform(1.0, 1.7),
        surround="lintel" if design.surround == "pediment" else design.surround,
        has_pilasters=False,
        balcony_probability=0.0,
    )


def sample_street_architecture(site: Site) -> Architecture:
    brick_fraction = _get_brick_fraction(site)
    weights: list[tuple[Architecture, float]] = [
        ("brick", brick_fraction),
        ("stucco", 1 - brick_fraction),
        ("stone", 0.12),
        ("post-war", 0.2),
    ]
    return site.rng.sample_weighted(weights)


def _get_brick_fraction(site: Site) -> float:
    """The city's share of brick among brick and stucco facades."""
    return 0.8 if site.region == "usa" else 0.15 + 0.75 * site.brickwork
