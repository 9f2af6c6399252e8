"""Fences. Each runs along x in the plane y = 0 of the current frame, and every gap is geometry."""

from typing import Literal, NamedTuple

from dataset_spec.classes import Label
from pycontrol.world.city.buildings.facade import FACES_WITHOUT_BOTTOM, add_wall_quad, compute_bays
from pycontrol.world.city.buildings.fittings import HORIZONTAL_BAR_FACES
from pycontrol.world.city.materials import walls
from pycontrol.world.city.materials.plain import ENAMEL, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import X_LOW, Y_LOW, Paint, Span

FenceKind = Literal["railing", "picket", "close-board", "ranch", "palisade", "chain-link", "site mesh", "hoarding"]

_IRON_COLORS = parse_linear_colors("18181a 18181a 202224 1c3024 2c3440 707478 b8b8b4")
_STEEL_COLORS = parse_linear_colors("909498 7c8084 a0a4a4 284c34 282a2c")
_TIMBER_COLORS = parse_linear_colors("70543c 8c7c68 54402c a07c50 787068 8c5434 3c342c")
_PAINTED_COLORS = parse_linear_colors("d0d0c8 d0d0c8 c4c0b4 70543c 8c7c68 38503c 54402c")
_HOARDING_COLORS = parse_linear_colors("284878 2c5840 c0c0bc 484c50 a08458")
_WIRE_PITCH_M, _WIRE_WIDTH_M = 0.11, 0.016


class Fence(NamedTuple):
    kind: FenceKind
    paint: Paint
    height: float
    pitch: float  # of its bars or boards
    bar_width: float
    post_width: float


def sample_fence(site: Site, kind: FenceKind) -> Fence:
    rng = site.rng
    # The palette, and the ranges of height, pitch and the fraction of the pitch that a bar covers.
    palette, heights, pitches, coverages = {
        "railing": (_IRON_COLORS, (1.1, 2.0), (0.1, 0.14), (0.2, 0.32)),
        "picket": (_PAINTED_COLORS, (0.9, 1.4), (0.11, 0.17), (0.55, 0.78)),
        "close-board": (_TIMBER_COLORS, (1.3, 2.0), (1, 1), (1, 1)),
        "ranch": (_PAINTED_COLORS, (1.0, 1.4), (0.22, 0.4), (0.4, 0.65)),
        "palisade": (_STEEL_COLORS, (1.8, 2.4), (0.14, 0.17), (0.42, 0.55)),
        "chain-link": (_STEEL_COLORS, (1.2, 2.2), (1, 1), (1, 1)),
        "site mesh": (_STEEL_COLORS, (1.7, 2.1), (0.06, 0.1), (0.14, 0.22)),
        "hoarding": (_HOARDING_COLORS, (2.0, 2.5), (1, 1), (1, 1)),
    }[kind]
    is_timber = kind in ("picket", "close-board", "ranch")
    material = walls.get_timber_material(site.textures) if is_timber else ENAMEL
    if kind == "hoarding":
        material = walls.get_corrugated_material(True, site.textures)
    paint, pitch = Paint(material, rng.jitter_color(rng.choice(palette), 0.2), Label.FENCE), rng.uniform(*pitches)
    return Fence(kind, paint, rng.uniform(*heights), pitch, pitch * rng.uniform(*coverages), 0.1 if is_timber else 0.06)


def add_fence(site: Site, x: Span, base: float, fence: Fence) -> None:
    """Add `fence` from height `base`, which is the top of a wall or 0, up to `fence.height`."""
    mesh, paint, top, half_post = site.mesh, fence.paint, fence.height, fence.post_width / 2
    panels = [(x[0] + start, x[0] + end) for start, end in compute_bays(x[1] - x[0] - half_post, 2.3, 1.0, half_post)]
    for post in [panels[0][0], *(end for _, end in panels)]:
        post_x = (post - half_post, post + half_post)
        mesh.add_box(post_x, (-half_post, half_post), (base, top + 0.06), paint.scale_color(0.85), FACES_WITHOUT_BOTTOM)
    for panel in panels:
        # Panels weather and settle independently.
        panel_paint, z = paint.scale_color(site.rng.uniform(0.8, 1.12)), (base + 0.04, top - site.rng.uniform(0, 0.04))
        if fence.kind in ("close-board", "hoarding"):
            add_wall_quad(site, panel, z, 0, panel_paint.scale_color(0.75), top_shade=1.4)
        elif fence.kind == "chain-link":
            _add_diamond_mesh(site, panel, z, panel_paint)
        elif fence.kind == "ranch":
            for low, _ in compute_bays(z[1] - z[0], fence.pitch, 0.5, 0.0):
                add_wall_quad(site, panel, (z[0] + low, z[0] + low + fence.bar_width), -0.02, panel_paint)
            continue
        else:
            _add_bars(site, panel, z, fence, panel_paint)
        inset = 0.0 if fence.kind in ("chain-link", "site mesh", "close-board") else 0.14
        for rail_z in (z[0] + 0.08, z[1] - inset - 0.045):
            mesh.add_box(panel, (-0.012, 0.03), (rail_z, rail_z + 0.045), panel_paint, HORIZONTAL_BAR_FACES)


def _add_bars(site: Site, x: Span, z: Span, fence: Fence, paint: Paint) -> None:
    bar_count, y = max(round((x[1] - x[0]) / fence.pitch), 1), (-0.014 - min(fence.bar_width, 0.022), -0.014)
    for index in range(bar_count):
        left = x[0] + (x[1] - x[0]) * (index + 0.5) / bar_count - fence.bar_width / 2
        right = left + fence.bar_width
        if fence.kind in ("picket", "palisade"):
            tip = ((left + right) / 2, y[0], z[1] + 0.06)
            site.mesh.add_quad((left, y[0], z[1]), (right, y[0], z[1]), tip, tip, paint)
        site.mesh.add_box((left, right), y, z, paint, X_LOW | Y_LOW)
    if fence.kind == "site mesh":
        for low, _ in compute_bays(z[1] - z[0], 0.2, 0.5, 0.0):
            add_wall_quad(site, x, (z[0] + low, z[0] + low + fence.bar_width), 0, paint)


def _add_diamond_mesh(site: Site, x: Span, z: Span, paint: Paint) -> None:
    """Add wires at 45 degrees in both directions, clipped to the panel."""
    width, height = x[1] - x[0] - _WIRE_WIDTH_M, z[1] - z[0]
    for index in range(1, int((width + height) / _WIRE_PITCH_M)):
        offset = index * _WIRE_PITCH_M - height
        start, end = max(offset, 0), min(offset + height, width)
        low, high = z[0] + start - offset, z[0] + end - offset
        for y, foot, head in (0.0, x[0] + start, x[0] + end), (0.004, x[0] + width - start, x[0] + width - end):
            site.mesh.add_quad(
                (foot, y, low), (foot + _WIRE_WIDTH_M, y, low), (head + _WIRE_WIDTH_M, y, high), (head, y, high), paint
            )
