"""Shop fronts, and the rooms behind them."""

import math

from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.buildings.cladding import sample_gloss_paint
from pycontrol.world.city.buildings.displays import add_shop_display, add_vending_machines, build_lantern
from pycontrol.world.city.buildings.facade import (
    FACES_WITHOUT_BACK,
    add_wall_quad,
    add_wall_with_openings,
    compute_bays,
)
from pycontrol.world.city.buildings.fittings import HORIZONTAL_BAR_FACES, VERTICAL_BAR_FACES
from pycontrol.world.city.buildings.ground_floors import add_display_window
from pycontrol.world.city.buildings.signage import SHOP_TRADE_WEIGHTS, add_blade_signs, add_fascia_sign
from pycontrol.world.city.lamps import LED, WARM, add_spot_light
from pycontrol.world.city.materials import glazing, interiors, signs, walls
from pycontrol.world.city.materials.plain import ALUMINIUM, BLACK, BRONZE, ENAMEL, WHITE_ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import BOTTOM, TOP, Paint, Span

SHOP_DEPTH_M = 3.6  # from the facade to the shop's back wall
_OPENING_M, _RECESS_M = 2.75, 0.35
_CANVAS_COLORS = parse_linear_colors("9c2824 245c40 284878 c87428 5a4030 d0c8b0 2e2e30")
_TIMBER_COLORS = parse_linear_colors("4a3220 8c6840 2c2420 b08c5c")
_FROSTED = Paint(ENAMEL, (0.5, 0.55, 0.55))


def add_shop_row(
    site: Site, length: float, height: float, wall: Paint, margin: float = 0.15, single_trade: str | None = None
) -> None:
    """Add a row of shops, `margin` from both corners. `single_trade` gives one shop of that trade, without a sign."""
    rng = site.rng
    openings = (
        compute_bays(length, length if single_trade else rng.uniform(4.2, 6), 0.9, margin)
        if length > 2 * margin + 2.5
        else []
    )
    add_wall_with_openings(site, length, (0, height), openings, (0, _OPENING_M), wall, _RECESS_M)
    for x in openings:
        trade = single_trade or rng.sample_weighted(SHOP_TRADE_WEIGHTS)
        if not single_trade and rng.sample_bernoulli(0.1):
            shutter = Paint(
                walls.get_corrugated_material(True, site.textures, horizontal=True),
                rng.jitter_color((0.58, 0.57, 0.52), 0.2),
            )
            add_wall_quad(site, x, (0, _OPENING_M), _RECESS_M, shutter)
            if x[1] - x[0] > 2.4:
                add_vending_machines(site, x[0] + 0.1, -0.36)
        elif site.region != "japan" and rng.sample_bernoulli(0.65):
            _add_painted_shop(site, x, height, trade)
        else:
            _add_open_shop(site, x, trade)
        if single_trade:
            continue
        add_fascia_sign(site, x, (_OPENING_M + 0.14, min(height - 0.08, _OPENING_M + rng.uniform(0.85, 1.3))), trade)
        if trade == "eatery" and site.region == "japan" and rng.sample_bernoulli(0.5):
            _add_tiled_eave(site, x)
        elif rng.sample_bernoulli(0.15 if trade == "office" else 0.5 if site.region == "japan" else 0.3):
            _add_awning(site, x)
        if rng.sample_bernoulli(0.25 if site.region == "japan" else 0.08):
            add_blade_signs(site, x[1] + 0.13, (2.6, 2.7), 0.4)


def _add_painted_shop(site: Site, x: Span, height: float, trade: str) -> None:
    """Add a shop front with gloss-painted pilasters, fascia and stall riser."""
    rng, mesh, paint, (left, right) = site.rng, site.mesh, sample_gloss_paint(site), x
    width, riser_height = rng.uniform(0.12, 0.35), rng.uniform(0.2, 0.9)
    door = rng.choice((left + width, right - width - 0.95))
    for start in left - 0.05, right + 0.05 - width:
        mesh.add_box((start, start + width), (-0.15, 0), (0, _OPENING_M), paint, VERTICAL_BAR_FACES)
    mesh.add_box((left - 0.1, right + 0.1), (-0.06, 0), (_OPENING_M, height - 0.07), paint, FACES_WITHOUT_BACK)
    for span in (left, door), (door + 0.95, right):
        mesh.add_box(span, (0.0, _RECESS_M), (0, riser_height), paint, VERTICAL_BAR_FACES | TOP)
    if rng.sample_bernoulli(0.5):
        _add_open_shop(site, x, trade, paint)
        return
    add_wall_quad(site, (door, door + 0.95), (0, _OPENING_M), 0.01, BLACK)
    add_display_window(site, x, (0, _OPENING_M), 0.05, rng.choice((paint, paint, WHITE_ENAMEL)))


def _add_open_shop(site: Site, x: Span, trade: str, frame: Paint | None = None) -> None:
    rng, mesh, (left, right), front = site.rng, site.mesh, x, _RECESS_M
    warm, timber = (
        trade in ("eatery", "cafe"),
        Paint(walls.get_timber_material(site.textures), rng.choice(_TIMBER_COLORS)),
    )
    frame = frame or rng.choice((timber, timber, BLACK) if warm else (ALUMINIUM, ALUMINIUM, BRONZE, WHITE_ENAMEL))
    add_wall_quad(site, x, (0, _OPENING_M), front, Paint(glazing.SHOP_GLASS))
    panes = [(left + start, left + end) for start, end in compute_bays(right - left, rng.uniform(0.9, 1.5), 1.0, 0.0)]
    for start in [pane[0] for pane in panes] + [right - 0.06]:
        mesh.add_box((start, start + 0.06), (front - 0.07, front + 0.02), (0, _OPENING_M), frame, VERTICAL_BAR_FACES)
    for rail in (0, 0.1), (2.15, rng.choice((2.22, 2.22, _OPENING_M - 0.01))):
        mesh.add_box(x, (front - 0.05, front + 0.02), rail, frame, HORIZONTAL_BAR_FACES)
    door, dado = rng.choice(panes), rng.uniform(0.5, 1.0) if warm else 0.0
    mesh.add_box((door[0] + 0.14, door[0] + 0.17), (front - 0.09, front - 0.06), (0.8, 1.4), ALUMINIUM)
    has_screens = rng.sample_bernoulli(0.5)
    for start, end in (pane for pane in panes if pane != door):
        if dado:
            mesh.add_box(
                (start, end),
                (front - 0.2, front),
                (0, dado),
                timber,
                HORIZONTAL_BAR_FACES if len(panes) < 2 else FACES_WITHOUT_BACK,
            )
        if trade == "eatery" and has_screens and site.region == "japan":
            for slat, _ in compute_bays(end - start, 0.11, 0.4, 0.07):
                mesh.add_box(
                    (start + slat, start + slat + 0.035), (front - 0.06, front - 0.03), (dado, 2.15), timber, 7
                )
        elif trade == "office" and has_screens:
            add_wall_quad(site, (start, end), (0.7, 1.7), front - 0.008, _FROSTED)
        elif rng.sample_bernoulli(0.2 if trade == "cafe" else 0.55):
            kind = {"eatery": "menu", "office": rng.choice(("listings", "advert"))}.get(trade, "advert")
            z, width = rng.uniform(1.0, 1.2), min(rng.uniform(0.5, 0.9), end - start - 0.2)
            add_wall_quad(
                site,
                (start + 0.14, start + 0.14 + width),
                (z, z + width),
                front - 0.01,
                *signs.sample_poster(rng, kind, site.textures),
            )
    if trade == "eatery" and site.region == "japan":
        _add_noren(site, (max(door[0] - 0.3, left), min(door[1] + 0.3, right)))
        is_red = rng.sample_bernoulli(0.6)
        for lantern_x in rng.choice(([], [left + 0.2], [left + 0.2, right - 0.2], [start + 0.2 for start, _ in panes])):
            site.merge_mesh(build_lantern(is_red), create_transform(lantern_x, -0.25, 2.5))
    add_spot_light(mesh, ((left + right) / 2, -0.55, 2.1), (0, -1, -1.0), 60 if warm else 110, WARM if warm else LED)
    _add_shop_interior(site, x, trade, warm)
    add_shop_display(site, x, trade)


def _add_shop_interior(site: Site, x: Span, trade: str, warm: bool) -> None:
    (left, right), front, mesh, top = x, _RECESS_M, site.mesh, _OPENING_M
    interior_paint = Paint(interiors.get_shop_wall_material(site.textures))

    def add_partition(start: Span, end: Span, height: float) -> None:
        """Add a partition that shows the lower part of a wall texture, at its true scale."""
        u0, v0, u1, v1 = interiors.sample_shop_wall_uv(site.rng, trade)
        uv = (u0, v1 + (v0 - v1) * height / top, u0 + (u1 - u0) * min(math.dist(start, end) / 5, 1), v1)
        mesh.add_quad((*start, 0), (*end, 0), (*end, height), (*start, height), interior_paint, uv)

    for start, end in compute_bays(right - left, 5, 1.0, 0.0):
        add_partition((left + start, SHOP_DEPTH_M), (left + end, SHOP_DEPTH_M), top)
    add_partition((left, front), (left, SHOP_DEPTH_M), top)
    add_partition((right, SHOP_DEPTH_M), (right, front), top)
    for start, end in compute_bays(right - left, 2.2, 0.55):
        y, height = site.rng.uniform(1.0, 1.9), 1.45 if trade == "store" else 0.95
        add_partition((left + start, y), (left + end, y), height)
        add_partition((left + start, y + 0.9), (left + start, y), height)
        add_partition((left + end, y), (left + end, y + 0.9), height)
    mesh.add_box(
        x, (front, SHOP_DEPTH_M), (0, 0.02), Paint(interiors.get_shop_floor_material(warm, site.textures)), TOP
    )
    mesh.add_box(
        x, (front, SHOP_DEPTH_M), (top, top), Paint(interiors.get_shop_ceiling_material(warm, site.textures)), BOTTOM
    )


def _add_noren(site: Site, x: Span) -> None:
    """The split curtain over an eatery's door."""
    (cloth, (u0, v0, u1, v1)), length = signs.sample_noren_sign(site.rng, site.textures), x[1] - x[0]
    for start, end in compute_bays(length, 0.36, 0.96, 0.0):
        left, right, sway = x[0] + start, x[0] + end, site.rng.uniform(0.04, 0.16)
        uv = (u0 + (u1 - u0) * start / length, v0, u0 + (u1 - u0) * end / length, v1)
        site.mesh.add_quad((left, sway, 1.65), (right, 0.1, 1.65), (right, 0.12, 2.3), (left, 0.12, 2.3), cloth, uv)


def _add_tiled_eave(site: Site, x: Span) -> None:
    (left, right), top, edge = x, _OPENING_M + 0.11, _OPENING_M - 0.15
    tiles = Paint(walls.get_roof_tile_material(site.textures), (0.09, 0.09, 0.1))
    site.mesh.add_quad((left, -0.6, edge), (right, -0.6, edge), (right, 0, top), (left, 0, top), tiles)
    site.mesh.add_box(
        x,
        (-0.62, 0),
        (edge - 0.1, edge - 0.005),
        Paint(walls.get_timber_material(site.textures), _TIMBER_COLORS[0]),
        FACES_WITHOUT_BACK,
    )


def _add_awning(site: Site, x: Span) -> None:
    canvas, overhang = (
        Paint(walls.get_canvas_material(site.textures), site.rng.choice(_CANVAS_COLORS)),
        site.rng.uniform(0.6, 0.95),
    )
    top, edge = _OPENING_M + 0.1, _OPENING_M - 0.3
    striped = site.rng.sample_bernoulli(0.2)
    for index, (start, end) in enumerate(compute_bays(x[1] - x[0], 0.2 if striped else 0.9, 1.0, 0.0)):
        paint = canvas._replace(color=(0.62, 0.6, 0.55)) if striped and index % 2 else canvas
        paint, left, right = paint.scale_color(site.rng.uniform(0.92, 1.05)), x[0] + start, x[0] + end
        site.mesh.add_quad(
            (left, -overhang, edge), (right, -overhang, edge), (right, 0, top), (left, 0, top), paint, top_shade=0.8
        )
        add_wall_quad(site, (left, right), (edge - 0.18, edge), -overhang, paint)
    for side in x:
        site.mesh.add_quad(
            (side, -overhang, edge - 0.18), (side, 0, edge - 0.18), (side, 0, top), (side, -overhang, edge), canvas
        )
