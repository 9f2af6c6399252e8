"""Asphalt wear and fixtures: tyre tracks, repair patches, tar seams, manhole covers and drain grates."""

import numpy as np
import shapely
from numpy.lib.stride_tricks import sliding_window_view

from dataset_spec.classes import Label
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.materials import ground
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.design import RoadDesign
from pycontrol.world.city.streets.plan import LAYER_M, Polyline, StreetSide
from pycontrol.world.modelling.builder import TOP, Paint, Span
from pycontrol.world.network.model import KERB_HEIGHT_M, Junction

# Fractions of a lane's width, and their shades: two dark tyre tracks, lighter grit outside, oil stains between.
TRACK_OFFSETS = np.array([0, 0.14, 0.27, 0.39, 0.5, 0.61, 0.73, 0.86])
TRACK_SHADES = np.array([1.1, 0.99, 0.82, 0.97, 0.94, 0.97, 0.82, 0.99])
_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES])
_FAN_TRIANGLES = [(0, corner, corner + 1) for corner in range(1, 15)]


def add_street_wear(site: Site, side: StreetSide, design: RoadDesign) -> None:
    rng, along, asphalt = site.rng, site.rng.uniform(0, design.patch_spacing_m), design.asphalt_paint
    while along < side.length - 4:
        length, width = rng.choice(
            [
                (rng.uniform(1, 4), rng.uniform(0.9, 2)),
                (rng.uniform(8, 30), rng.uniform(0.6, 1.1)),
                (rng.uniform(0.6, 1.0), side.kerb_offset - 0.6),
                (rng.uniform(4, 12), min(3.0, side.kerb_offset - 0.6)),
                (rng.uniform(6, 25), side.kerb_offset - 0.6),
            ]
        )
        left, end = rng.uniform(0.05, side.kerb_offset - 0.5 - width), min(along + length, side.length)
        _add_patch(site, side, (along, end), (left, left + width), LAYER_M / 2, asphalt)
        along = end + rng.uniform(1, design.patch_spacing_m)
    if design.has_worn_markings:
        _add_tar_seam(site, side, asphalt)
    for along in np.arange(rng.uniform(2, 12), side.length, rng.uniform(16, 45)).tolist():
        with site.mesh.push_transform(side.get_frame(along, rng.uniform(0.7, side.kerb_offset - 1.1))):
            _add_manhole_cover(site, asphalt)
    for along in np.arange(rng.uniform(2, 8), side.length - 1, 20).tolist():
        with site.mesh.push_transform(side.get_frame(along, side.kerb_offset, 3 * LAYER_M)):
            corners = (0, -0.4, 0), (0.65, -0.4, 0), (0.65, -0.05, 0), (0, -0.05, 0)
            site.mesh.add_quad(*corners, Paint(ground.get_grating_material(), label=Label.ROAD), (0, 0, 1, 1))


def add_sidewalk_wear(site: Site, side: StreetSide, paint: Paint) -> None:
    """Add repairs in the sidewalk's own material, and utility covers."""
    rng, (inner, outer) = site.rng, (side.kerb_offset + 0.3, side.width - 0.05)
    along = rng.uniform(0, 20)
    while along < side.length - 2:
        is_trench = rng.sample_bernoulli(0.35)
        width = min(0.6, outer - inner) if is_trench else rng.uniform(0.5, 1) * (outer - inner)
        left = rng.uniform(inner, outer - width)
        end = min(along + (rng.uniform(6, 20) if is_trench else rng.uniform(0.6, 3)), side.length)
        _add_patch(site, side, (along, end), (left, left + width), KERB_HEIGHT_M + 1.4 * LAYER_M, paint)
        along = end + rng.uniform(1, 18)
    iron = Paint(ground.get_manhole_material(), label=Label.SIDEWALK)
    for along in np.arange(rng.uniform(2, 12), side.length - 1, rng.uniform(9, 25)).tolist():
        length, width = rng.uniform(0.25, 0.9), rng.uniform(0.25, 0.55)
        frame = side.get_frame(along, rng.uniform(inner, outer - width), KERB_HEIGHT_M + 2.8 * LAYER_M)
        with site.mesh.push_transform(frame):
            corners = (0, 0, 0), (length, 0, 0), (length, width, 0), (0, width, 0)
            site.mesh.add_quad(*corners, iron, (0.25, 0.25, 0.75, 0.75))


def add_junction_wear(site: Site, junction: Junction, roadway: shapely.Geometry, asphalt: Paint) -> None:
    """Add up to four manhole covers around the centre of `junction`."""
    for index in range(site.rng.randint(2, 4)):
        distance, bearing = site.rng.uniform(1.2, 2.6), 1.57 * index + site.rng.uniform(0, 0.4)
        x, y = junction.position + distance * np.array([np.cos(bearing), np.sin(bearing)])
        if roadway.contains(shapely.Point(x, y).buffer(1.0, 2)):
            with site.mesh.push_transform(create_transform(x, y, 0, bearing)):
                _add_manhole_cover(site, asphalt)


def _add_patch(site: Site, line: Polyline, along: Span, across: Span, z: float, asphalt: Paint) -> None:
    """Newer or older asphalt, darker along the seal at its edges."""
    (left, right), tone = across, site.rng.uniform(0.6, 1.45)
    offsets = np.array([left, left + 0.03, left + 0.07, right - 0.07, right - 0.03, right])
    seal = site.rng.uniform(0.5, 0.85)
    shades = np.array([seal, seal, 1, 1, seal, seal]) * site.array_rng.uniform(
        0.93, 1.07, (len(line.sample_stations(along)), 1)
    )
    line.add_ribbon(site.mesh, along, offsets, z, asphalt.scale_color(tone), shades)


def _add_tar_seam(site: Site, side: StreetSide, asphalt: Paint) -> None:
    """Add a sealed longitudinal joint, whose offset follows a random walk."""
    rng = site.rng
    start = rng.uniform(0, side.length / 2)
    stations = np.linspace(start, min(start + rng.uniform(15, 45), side.length), 20)
    offsets = rng.uniform(0.1, side.kerb_offset - 0.6) + np.cumsum(site.array_rng.normal(0, 0.05, len(stations)))
    along, across = (sliding_window_view(values, 2) for values in (stations, offsets.clip(0.1, side.kerb_offset - 0.4)))
    side.add_strokes(site.mesh, along, across, rng.uniform(0.04, 0.1), 0.9 * LAYER_M, asphalt.scale_color(0.45))


def _add_manhole_cover(site: Site, asphalt: Paint) -> None:
    rng, radius = site.rng, site.rng.choice((0.33, 0.33, 0.33, 0.13))
    if rng.sample_bernoulli(0.5):
        patch_span, tone = (-2 * radius, 2 * radius), rng.choice((0.65, 0.8, 1.3))
        site.mesh.add_box(
            patch_span,
            patch_span,
            (0, 1.25 * LAYER_M),
            asphalt.scale_color(tone),
            TOP,
        )
    iron = Paint(ground.get_manhole_material(), label=Label.ROAD)
    site.mesh.add_triangles(
        _CIRCLE * radius + (0, 0, 3.5 * LAYER_M), _FAN_TRIANGLES, iron, uvs=_CIRCLE[:, :2] / 2 + 0.5
    )
