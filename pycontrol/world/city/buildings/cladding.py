"""The wall material, colour and gloss of one European or American building."""

from collections.abc import Callable
from typing import Literal

from pycontrol.scene.model import RGB, Material
from pycontrol.world.city.buildings import finishes
from pycontrol.world.city.materials import wall_variants, walls
from pycontrol.world.city.materials.plain import parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint

CladdingKind = Literal["brick", "render", "stone", "concrete", "panel", "ribbed", "boarding", "tile"]

_PALE_COLORS = parse_linear_colors("f0f0ec ecece8 e4e6ea dce0e8 c4d4e4 b4c8dc d4d6d8 e8e0cc")
_MINERAL_COLORS = parse_linear_colors("b8b0a0 a09c94 88847c c8bca0 6c6860 b0a080 58544c 9c9ca0 c4c0b8 a48c78")
_METAL_COLORS = parse_linear_colors("9ca0a8 44484c 24282c 28406c 70242c 305848 787c84 b8bcc0")
_BOARDING_COLORS = parse_linear_colors("8c6844 6c5c4c 38302c a89070 848078 d8d8d0")
_PAINT_COLORS = parse_linear_colors(
    "141416 141416 24262c e4e4e0 e4e4e0 dcd4bc 182c60 2050a0 8c1820 581828 b82420 18482c 388478 482860 687078 90a8b8"
    " c8a028 141416 1c1c20 38383c 585858 302418 ececec e0dcd0 b0b0ac 141c30 14281c"
)
_GLASS_COLORS = parse_linear_colors("607480 4c6460 8494a4 585450 384450")
_CLADDING_WEIGHTS: list[tuple[CladdingKind, float]] = [
    ("brick", 5),
    ("render", 3),
    ("stone", 3),
    ("concrete", 2.5),
    ("panel", 3),
    ("ribbed", 1.2),
    ("boarding", 0.7),
    ("tile", 1),
]
_MATERIALS: dict[CladdingKind, tuple[tuple[Callable[..., Material], ...], tuple[RGB, ...]]] = {
    "render": ((walls.get_plaster_material,), _PALE_COLORS),
    "stone": ((walls.get_ashlar_material,), _MINERAL_COLORS),
    "concrete": ((walls.get_concrete_material, walls.get_block_material), _MINERAL_COLORS),
    "panel": ((walls.get_panel_material,), 2 * _PALE_COLORS + _METAL_COLORS),
    "ribbed": ((wall_variants.get_ribbed_material,), _PALE_COLORS + _METAL_COLORS),
    "boarding": ((walls.get_siding_material,), _BOARDING_COLORS),
    "tile": ((walls.get_stone_material,), _MINERAL_COLORS + _METAL_COLORS[:3]),
}


def sample_cladding(site: Site, kind: CladdingKind | None = None) -> Paint:
    """Cladding of `kind`, or of a random kind if it is None."""
    rng = site.rng
    kind = kind or rng.sample_weighted(_CLADDING_WEIGHTS)
    if kind == "brick":
        return finishes.sample_brickwork(site)
    getters, palette = _MATERIALS[kind]
    flag = kind == "concrete" or (kind in ("stone", "ribbed") and rng.sample_bernoulli(0.4))
    index = rng.randrange(wall_variants.VARIANT_COUNT)
    if kind in ("render", "panel") and rng.sample_bernoulli(0.6):
        index = wall_variants.VARIANT_COUNT - 1  # the cleanest
    material = wall_variants.get_wall_variant(rng.choice(getters), flag, index, site.textures)
    return Paint(material, rng.jitter_color(rng.choice(palette), 0.12))


def sample_gloss_paint(site: Site) -> Paint:
    """The paint of shop fronts, doors and metalwork."""
    return Paint(wall_variants.GLOSS_PAINT, site.rng.jitter_color(site.rng.choice(_PAINT_COLORS), 0.15))


def sample_opaque_glass(site: Site) -> Paint:
    """Mirror glass or dark glass, without a visible interior."""
    color = site.rng.jitter_color(site.rng.choice(_GLASS_COLORS), 0.2)
    if site.rng.sample_bernoulli(0.4):
        return Paint(wall_variants.MIRROR_GLASS, color)
    return Paint(wall_variants.DARK_GLASS, color).scale_color(0.12)
