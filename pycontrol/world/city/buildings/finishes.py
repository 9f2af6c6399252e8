"""Random cladding and glazing for modern buildings."""

from collections.abc import Callable, Sequence

from pycontrol.scene.model import RGB, Material
from pycontrol.world.city.buildings.facade import Glazing
from pycontrol.world.city.materials import glazing, walls
from pycontrol.world.city.materials.plain import ALUMINIUM, BRONZE, WHITE_ENAMEL, parse_linear_colors
from pycontrol.world.city.materials.texture_set import TextureSet, cache_per_texture_set
from pycontrol.world.city.materials.wall_variants import VARIANT_COUNT, get_wall_variant
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint

_LIGHT_COLORS = parse_linear_colors("e0dcd2 dcd2c0 d4d2cc dcd0bc c8c4bc ccbca4 e4e2dc bcbec0 dcc8b8 c8ccc4 d0c0a8")
_DARK_COLORS = parse_linear_colors("b89c78 a07858 8c8a86 a86c50 74604e 5c5c60 b89884 94a0ac c0a070 a88468")
_BRICK_COLORS = parse_linear_colors("a06448 885c44 b88860 705448 c4a078")
_STONE_COLORS = parse_linear_colors("484644 6c625c 8c8480 9c8474 383838 b8ac9c")
_HOUSE_COLORS = parse_linear_colors(
    "e4e2dc e4e0d6 e0d8c4 d0c4ac b8ac9c d8d4cc a09c94 686460 dcccb8 c4c6c6 7c6450 545a64 dcdcd8 d8d8d4"
)
_GLASS_TINTS = ((1.0, 1.0, 1.0), (0.8, 0.95, 0.92), (0.75, 0.87, 1.0), (0.85, 0.8, 0.72))


@cache_per_texture_set
def _get_palette_gains(textures: TextureSet) -> RGB:
    """The city's gain on each colour channel of its cladding."""
    rng = textures.create_rng("palette")
    shade, warmth = rng.uniform(0.8, 1.04), rng.uniform(-0.03, 0.07)
    return shade * (1 + warmth), shade, shade * (1 - warmth)


def sample_color(site: Site, palette: Sequence[RGB]) -> RGB:
    """A jittered colour from `palette`, multiplied by the city's gains."""
    (red, green, blue), gains = site.rng.jitter_color(site.rng.choice(palette)), _get_palette_gains(site.textures)
    return red * gains[0], green * gains[1], blue * gains[2]


@cache_per_texture_set
def _get_brick_weights(textures: TextureSet) -> list[tuple[str, float]]:
    """One or two kinds of brick predominate in each city."""
    weights = textures.create_rng("brick weights").dirichlet((1.4, 0.9, 0.9, 0.4))
    return list(zip(walls.BRICK_COLORS, weights.tolist(), strict=True))


def sample_brickwork(site: Site) -> Paint:
    kind = site.rng.sample_weighted(_get_brick_weights(site.textures))
    if site.rng.sample_bernoulli(0.25):
        kind = site.rng.choice(list(walls.BRICK_COLORS))
    material = sample_wall_variant(site, walls.get_facing_brick_material, kind)
    return Paint(material, site.rng.jitter_color((0.88, 0.88, 0.88), 0.3))


def sample_wall_variant(site: Site, get_material: Callable[..., Material], argument: str | bool) -> Material:
    return get_wall_variant(get_material, argument, site.rng.randrange(VARIANT_COUNT), site.textures)


def sample_city_cladding(site: Site) -> Paint:
    rng = site.rng
    if site.region != "japan":
        if rng.sample_bernoulli(0.45):
            return sample_brickwork(site)
        get_material = rng.choice((walls.get_panel_material, walls.get_concrete_material))
        return Paint(get_material(True, site.textures), sample_color(site, _LIGHT_COLORS + _STONE_COLORS))
    get_material, palette = rng.sample_weighted(
        [
            ((walls.get_tile_material, _LIGHT_COLORS), 5),
            ((walls.get_tile_material, _DARK_COLORS), 4),
            ((walls.get_brick_material, _BRICK_COLORS), 2),
            ((walls.get_panel_material, _LIGHT_COLORS + _DARK_COLORS[2:3] + _DARK_COLORS[5:]), 3),
            ((walls.get_plaster_material, _LIGHT_COLORS), 3),
            ((walls.get_concrete_material, _LIGHT_COLORS[4:5] + _LIGHT_COLORS[7:]), 1),
        ]
    )
    return Paint(get_material(rng.sample_bernoulli(0.3), site.textures), sample_color(site, palette)).scale_color(0.9)


def sample_plinth_cladding(site: Site) -> Paint:
    """The stone or tile of a ground floor."""
    rng = site.rng
    get_material, palette = rng.sample_weighted(
        [
            ((walls.get_stone_material, _STONE_COLORS), 3),
            ((walls.get_brick_material, _BRICK_COLORS), 1),
            ((walls.get_tile_material, _DARK_COLORS), 1),
        ]
    )
    return Paint(get_material(False, site.textures), sample_color(site, palette))


def sample_house_cladding(site: Site) -> Paint:
    rng = site.rng
    get_material = rng.sample_weighted(
        [(walls.get_siding_material, 5), (walls.get_plaster_material, 5), (walls.get_tile_material, 1)]
    )
    return Paint(get_material(rng.sample_bernoulli(0.3), site.textures), sample_color(site, _HOUSE_COLORS)).scale_color(
        0.92
    )


def sample_trim(site: Site) -> Paint:
    """Painted concrete, for bands, balconies and parapets."""
    rng = site.rng
    return Paint(
        walls.get_plaster_material(rng.sample_bernoulli(0.35), site.textures), sample_color(site, _LIGHT_COLORS)
    )


def sample_glazing(site: Site, is_residential: bool, coated: bool = False) -> Glazing:
    rng = site.rng
    glass = Paint(
        glazing.get_coated_glass_material(site.textures) if coated else glazing.get_window_material(site.textures),
        _GLASS_TINTS[0] if is_residential else rng.choice(_GLASS_TINTS),
    )
    frame = rng.sample_weighted([(ALUMINIUM, 5), (BRONZE, 4), (WHITE_ENAMEL, 1)])
    pane_width, lit_fraction = (0.88, 0.36) if is_residential else (rng.uniform(1.0, 1.5), rng.uniform(0.1, 0.7))
    return Glazing(
        glass, frame, is_residential, rng.uniform(0.1, 0.28), pane_width, lit_fraction, rng.uniform(0.1, 0.7)
    )
