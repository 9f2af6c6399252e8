"""Gable and mansard roofs between party walls, parapets, dormers and chimneys."""

from itertools import pairwise

from pycontrol.world.city.buildings.cladding import sample_opaque_glass
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, compute_bays
from pycontrol.world.city.buildings.masonry import add_framed_window
from pycontrol.world.city.buildings.masonry_design import MasonryDesign
from pycontrol.world.city.materials.plain import GALVANISED, MATT
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint

MANSARD_RUN_M, MANSARD_RISE_M = 1.0, 2.7
_CHIMNEY_POT = Paint(MATT, (0.3, 0.14, 0.08))


def add_masonry_roof(site: Site, width: float, depth: float, z: float, design: MasonryDesign, detailed: bool) -> float:
    """Add a roof of `design.roof_kind` whose ridge runs along x. Returns its height."""
    rng, mesh = site.rng, site.mesh
    if design.roof_kind == "flat":
        return _add_parapet_roof(site, width, depth, z, design)
    if design.roof_kind == "mansard":
        profile = [(0.0, z), (MANSARD_RUN_M, z + MANSARD_RISE_M), (depth / 2, z + MANSARD_RISE_M + 0.12 * depth)]
    else:
        profile = [(0.0, z), (depth / 2, z + min(depth / 2 * rng.uniform(0.6, 1.0), 4.8))]
    for (y0, z0), (y1, z1) in pairwise(profile):
        mesh.add_quad((0, y0, z0), (width, y0, z0), (width, y1, z1), (0, y1, z1), design.roofing)
        back0, back1 = depth - y0, depth - y1
        mesh.add_quad((width, back0, z0), (0, back0, z0), (0, back1, z1), (width, back1, z1), design.roofing)
        mesh.add_quad((0, back0, z0), (0, y0, z0), (0, y1, z1), (0, back1, z1), design.wall)
        mesh.add_quad((width, y0, z0), (width, back0, z0), (width, back1, z1), (width, y1, z1), design.wall)
    ridge = profile[-1][1]
    if detailed and (design.roof_kind == "mansard" or rng.sample_bernoulli(0.35)):
        run_per_rise = profile[1][0] / (profile[1][1] - z)
        for start, end in compute_bays(width, design.pitch * rng.choice((1, 1, 2)), 1.0, 0.3):
            add_dormer(site, (start + end) / 2, z, run_per_rise, design)
    elif detailed and rng.sample_bernoulli(0.5):  # roof lights
        glass, (run, top) = sample_opaque_glass(site), profile[1]
        (y0, z0), (y1, z1) = ((run * fraction, z + (top - z) * fraction + 0.06) for fraction in (0.25, 0.5))
        for left, right in compute_bays(width, rng.uniform(2.5, 5), 0.28):
            mesh.add_quad((left, y0, z0), (right, y0, z0), (right, y1, z1), (left, y1, z1), glass)
    for start, _ in compute_bays(width, rng.uniform(5, 9), 1.0, 0.05):
        add_chimney(site, start, depth * rng.uniform(0.3, 0.5), (z, ridge + rng.uniform(0.5, 1.3)), design, detailed)
    return ridge


def _add_parapet_roof(site: Site, width: float, depth: float, z: float, design: MasonryDesign) -> float:
    top = z + site.rng.uniform(0.4, 1.1)
    site.mesh.add_box((0, width), (0, depth), (z, top), design.wall, 15)
    site.mesh.add_box((0, width), (-0.06, depth), (top, top + 0.1), design.trim.scale_color(0.6))
    if design.architecture != "post-war" and site.rng.sample_bernoulli(0.35):
        site.mesh.add_box(
            (0.3 * width, 0.7 * width), (0, 0.3), (top + 0.1, top + 0.7), design.wall, FACES_WITHOUT_BOTTOM
        )
    if min(width, depth) > 7:
        x, y = site.rng.uniform(1, width - 4), site.rng.uniform(2.5, depth - 4)
        site.mesh.add_box(
            (x, x + 3), (y, y + 3), (top, top + site.rng.uniform(1, 2.4)), design.wall, FACES_WITHOUT_BOTTOM
        )
    return top


def add_dormer(site: Site, centre: float, eave_z: float, run_per_rise: float, design: MasonryDesign) -> None:
    """Add a dormer to the roof slope that rises from y = 0 at height `eave_z`."""
    x, z, y = (centre - 0.6, centre + 0.6), (eave_z + 0.45, eave_z + 1.85), 0.4 * run_per_rise
    back = 2.0 * run_per_rise
    site.mesh.add_box(x, (y, back), (eave_z + 0.3, z[1] + 0.05), design.trim.scale_color(0.8), 7)
    site.mesh.add_box((x[0] - 0.1, x[1] + 0.1), (y - 0.12, back), (z[1] + 0.05, z[1] + 0.17), design.roofing)
    add_framed_window(site, (x[0] + 0.1, x[1] - 0.1), z, y - 0.01, design)


def add_chimney(site: Site, x: float, y: float, z: tuple[float, float], design: MasonryDesign, detailed: bool) -> None:
    rng, mesh, pot_count = site.rng, site.mesh, site.rng.randint(1, 4 if site.region == "europe" else 1)
    back, paint = y + 0.3 + 0.34 * pot_count, design.wall.scale_color(0.7)
    mesh.add_box((x, x + 0.55), (y, back), z, paint, FACES_WITHOUT_BOTTOM)
    if not detailed:
        return
    mesh.add_box((x - 0.05, x + 0.6), (y - 0.05, back + 0.05), (z[1] - 0.25, z[1] - 0.1), paint.scale_color(0.7))
    for index in range(pot_count):
        pot_y = y + 0.22 + 0.34 * index
        mesh.add_box((x + 0.18, x + 0.38), (pot_y, pot_y + 0.2), (z[1], z[1] + rng.uniform(0.3, 0.6)), _CHIMNEY_POT, 15)
    if site.region == "europe" and rng.sample_bernoulli(0.4):  # a television aerial
        mesh.add_box((x, x + 0.03), (y, y + 0.03), (z[1], z[1] + 1.6), GALVANISED, 15)
        mesh.add_box((x - 0.5, x + 0.5), (y, y + 0.03), (z[1] + 1.5, z[1] + 1.53), GALVANISED)
