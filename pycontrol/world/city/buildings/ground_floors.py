"""Ground floors composed of random segments: blank walls, arcades, glazing, doorways, shutters and louvres."""

from pycontrol.world.city.buildings.cladding import sample_cladding, sample_gloss_paint, sample_opaque_glass
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    add_wall_quad,
    add_wall_with_openings,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import VERTICAL_BAR_FACES
from pycontrol.world.city.buildings.frames import push_placement
from pycontrol.world.city.buildings.wall_clutter import add_wall_clutter
from pycontrol.world.city.materials import interiors, wall_variants
from pycontrol.world.city.materials.glazing import SHOP_GLASS
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import BOTTOM, TOP, Y_LOW, Paint, Span

_SEGMENT_WEIGHTS = [
    ("blank", 4.0),
    ("slots", 2.5),
    ("glazing", 3.0),
    ("arcade", 2.0),
    ("doorway", 2.0),
    ("shutter", 1.0),
    ("louvres", 1.0),
]


def add_mixed_ground_floor(site: Site, length: float, height: float, wall: Paint) -> None:
    """Add a ground floor that projects at most 0.3 m from y = 0 below head height."""
    rng, paint = site.rng, sample_gloss_paint(site)
    for start, end in compute_bays(length, rng.uniform(4.5, 13), 1.0, 0.0):
        with push_placement(site, start):
            kind = rng.sample_weighted(_SEGMENT_WEIGHTS) if end - start > 3 else "blank"
            _add_segment(site, kind, end - start, height, wall, paint)


def add_blank_wall(site: Site, length: float, height: float, wall: Paint) -> None:
    """Add a wall without openings, with clutter and, at random, a plinth and piers."""
    rng = site.rng
    add_wall_quad(site, (0, length), (0, height), 0, wall)
    add_wall_clutter(site, (0, length))
    if rng.sample_bernoulli(0.55):
        plinth = rng.choice((wall.scale_color(0.55), sample_cladding(site, "concrete")))
        site.mesh.add_box((0, length), (-0.07, 0), (0, rng.uniform(0.25, 1.0)), plinth, VERTICAL_BAR_FACES | TOP)
    if length > 3 and rng.sample_bernoulli(0.3):
        for x in compute_bays(length, rng.uniform(2, 4), 0.14, 0.0):
            site.mesh.add_box(x, (-0.22, 0), (0, height - 0.1), wall, VERTICAL_BAR_FACES | TOP)


def add_glass_wall(site: Site, x: Span, z: Span, y: float, frame: Paint, glass: Paint) -> None:
    """Add panes with a random tilt at depth `y`, behind mullions and transoms."""
    rng, width = site.rng, site.rng.uniform(0.04, 0.13)
    columns = [(x[0] + a, x[0] + b) for a, b in compute_bays(x[1] - x[0], rng.uniform(0.9, 2.6), 1.0, 0.0)]
    for start, end in compute_bays(z[1] - z[0], rng.uniform(1.7, 3.6), 1.0, 0.0):
        low, high = z[0] + start, z[0] + end
        site.mesh.add_box(x, (y - 0.06, y), (low, low + width), frame, Y_LOW | BOTTOM)
        for left, right in columns:
            yaw, tilt = rng.uniform(-0.012, 0.012), rng.uniform(-0.015, 0.015)
            corners = (left, y, low), (right, y + yaw, low), (right, y + yaw + tilt, high), (left, y + tilt, high)
            site.mesh.add_quad(*corners, glass)
    for left in [*(start for start, _ in columns), x[1] - width]:
        site.mesh.add_box((left, left + width), (y - 0.11, y), z, frame, VERTICAL_BAR_FACES)


def add_display_window(site: Site, x: Span, z: Span, y: float, frame: Paint) -> None:
    """Add opaque glass, or clear glass 0.3 m in front of shelves of goods."""
    rng = site.rng
    if rng.sample_bernoulli(0.5):
        add_glass_wall(site, x, z, y, frame, sample_opaque_glass(site))
    else:
        add_glass_wall(site, x, z, y, frame, Paint(SHOP_GLASS))
        shelves = Paint(interiors.get_shop_wall_material(site.textures)).scale_color(rng.uniform(0.15, 0.8))
        for start, end in compute_bays(x[1] - x[0], 4.5, 1.0, 0.0):
            uv = interiors.sample_shop_wall_uv(rng, rng.choice(("store", "store", "cafe", "office")))
            add_wall_quad(site, (x[0] + start, x[0] + end), z, y + 0.3, shelves, uv)
    with push_placement(site, 0, y - 0.02):
        add_wall_clutter(site, (x[0], x[0] + (x[1] - x[0]) * rng.uniform(0.3, 1)), ("poster", "poster", "plaque"))


def _add_segment(site: Site, kind: str, length: float, height: float, wall: Paint, paint: Paint) -> None:
    rng, mesh, head = site.rng, site.mesh, height - site.rng.uniform(0.35, 0.8)
    if kind == "blank":
        add_blank_wall(site, length, height, wall)
        return
    # The bay pitch, the opening's fraction of the bay, the sill height and the recess depth.
    pitch, fraction, sill, recess = {
        "slots": (rng.uniform(1.1, 2.4), rng.uniform(0.25, 0.45), rng.uniform(0.2, 1.0), 0.2),
        "glazing": (rng.uniform(3, 12), 0.93, rng.uniform(0, 0.6), 0.45),
        "arcade": (rng.uniform(1.8, 3.8), rng.uniform(0.72, 0.92), 0.0, rng.uniform(0.8, 1.8)),
        "doorway": (rng.uniform(2.8, 5), rng.uniform(0.22, 0.4), 0.0, rng.uniform(0.3, 1.1)),
        "shutter": (rng.uniform(3, 5), 0.8, 0.0, 0.2),
        "louvres": (rng.uniform(2.5, 6), 0.85, rng.uniform(0.2, 0.8), 0.15),
    }[kind]
    openings, z = compute_bays(length, pitch, fraction, 0.25), (sill, head)
    add_wall_with_openings(site, length, (0, height), openings, z, wall, recess)
    infill = rng.choice((sample_opaque_glass(site), paint.scale_color(0.25), wall.scale_color(0.15)))
    if kind in ("shutter", "louvres"):
        ribs = wall_variants.get_ribbed_material(kind == "shutter" or rng.sample_bernoulli(0.5), site.textures)
        infill = Paint(ribs, rng.choice((paint.color, (0.45, 0.46, 0.47), (0.12, 0.12, 0.13))))
    has_frames = kind in ("arcade", "doorway", "slots") and rng.sample_bernoulli(0.45)
    for left, right in openings:
        mesh.add_box((left, right), (0, recess), (0, sill + 0.06), wall.scale_color(0.5), TOP)
        if kind == "glazing":
            add_display_window(site, (left, right), z, 0.13, paint)
        else:
            add_wall_quad(site, (left, right), z, recess, infill)
        for jamb in (left - 0.12, right) if has_frames else ():
            mesh.add_box((jamb, jamb + 0.12), (-0.1, 0), z, paint, VERTICAL_BAR_FACES)
    if kind in ("glazing", "arcade", "doorway") and rng.sample_bernoulli(0.4):
        canopy_z = (max(head, 2.6), max(head, 2.6) + rng.uniform(0.12, 0.6))
        mesh.add_box((0.2, length - 0.2), (-rng.uniform(0.3, 0.95), 0), canopy_z, paint, FACES_WITHOUT_BACK)
