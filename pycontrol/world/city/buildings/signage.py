"""Signs mounted on buildings."""

from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BACK, add_wall_quad
from pycontrol.world.city.buildings.frames import push_placement
from pycontrol.world.city.materials import signs
from pycontrol.world.city.materials.plain import ALUMINIUM, BRONZE, GREY_ENAMEL
from pycontrol.world.city.site import Site
from pycontrol.world.city.two_sided_sign import add_two_sided_sign
from pycontrol.world.modelling.builder import Span

SHOP_TRADE_WEIGHTS = [("eatery", 3.0), ("store", 2.5), ("office", 2.5), ("cafe", 2.0)]


def add_fascia_sign(site: Site, x: Span, z: Span, trade: str, y: float = 0.0, thickness: float = 0.14) -> None:
    """Add a sign board as wide as its text or, at random, as wide as `x`."""
    paint, (left, top, right, bottom) = signs.sample_fascia_sign(site.rng, trade, site.textures)
    middle, half_width = (x[0] + x[1]) / 2, min((x[1] - x[0]) / 2, 2.2 * (z[1] - z[0]))
    text_span, front = (middle - half_width, middle + half_width), y - thickness - 0.005
    add_wall_quad(site, text_span, z, front, paint, (left, top, right, bottom))
    if 0.01 < text_span[0] - x[0] < 2.5 and site.rng.sample_bernoulli(0.7):
        for margin in (x[0], text_span[0]), (text_span[1], x[1]):
            add_wall_quad(site, margin, z, front, paint, (left, top, left + 0.002, bottom))
        text_span = x
    rim = (text_span[0] - 0.02, text_span[1] + 0.02), (y - thickness, y), (z[0] - 0.02, z[1] + 0.02)
    site.mesh.add_box(*rim, site.rng.choice((ALUMINIUM, BRONZE)), FACES_WITHOUT_BACK)


def add_blade_signs(site: Site, x: float, z: Span, width: float) -> None:
    """Add a vertical stack of tenant signs that projects from the wall."""
    pitch = 3.8 * width
    with push_placement(site, x):
        for index in range(max(int((z[1] - z[0]) / pitch), 1)):
            low, high = z[0] + index * pitch, z[0] + (index + 0.97) * pitch
            site.mesh.add_box((-0.1, 0.1), (-0.32 - width, -0.28), (low, high), ALUMINIUM)
            for bracket in (low + 0.3, high - 0.3):
                site.mesh.add_box((-0.03, 0.03), (-0.28, 0), (bracket, bracket + 0.08), GREY_ENAMEL)
            add_two_sided_sign(
                site,
                0.104,
                (-0.3 - width, -0.3),
                (low + 0.03, high - 0.03),
                signs.sample_blade_sign(site.rng, False, site.textures),
            )


def add_billboard(site: Site, x: float, z: float, size: float, y: float = 0.0) -> None:
    site.mesh.add_box(
        (x - 0.06, x + size + 0.06), (y - 0.2, y), (z - 0.06, z + size + 0.06), GREY_ENAMEL, FACES_WITHOUT_BACK
    )
    add_wall_quad(
        site, (x, x + size), (z, z + size), y - 0.205, *signs.sample_poster(site.rng, "advert", site.textures)
    )
