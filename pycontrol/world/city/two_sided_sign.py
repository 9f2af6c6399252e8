"""A sign with a face on each side, on a building or on a pole."""

from pycontrol.world.city.materials.signs import Sign
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Span


def add_two_sided_sign(site: Site, half_thickness: float, y: Span, z: Span, sign: Sign) -> None:
    """Add a sign perpendicular to the wall, whose text is unmirrored on both sides."""
    for x, (first, second) in (-half_thickness, y[::-1]), (half_thickness, y):
        site.mesh.add_quad((x, first, z[0]), (x, second, z[0]), (x, second, z[1]), (x, first, z[1]), *sign)
