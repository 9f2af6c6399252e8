"""Outlines of painted symbols, for a driver heading along +x."""

from functools import cache

import cv2
import numpy as np
import shapely
from shapely import affinity

from pycontrol.world.modelling.texturing import render_text
from pycontrol.world.network.model import Turn

DIAMOND = shapely.Polygon([(-2.5, 0), (0, 0.75), (2.5, 0), (0, -0.75)], [[(-1.8, 0), (0, 0.54), (1.8, 0), (0, -0.54)]])
CHEVRON = shapely.Polygon([(0.75, 0), (-0.1, 0.33), (-0.75, 0.33), (0, 0), (-0.75, -0.33), (-0.1, -0.33)])
HUMP_TRIANGLE = shapely.Polygon([(-0.9, 0.38), (-0.9, -0.38), (0.9, 0)])
GIVE_WAY_TRIANGLE = shapely.Polygon([(1.8, 0.6), (1.8, -0.6), (-1.8, 0)], [[(1.25, 0.37), (1.25, -0.37), (-1.0, 0)]])


@cache
def build_bicycle_shape() -> shapely.Geometry:
    wheels = shapely.MultiPoint([(-0.3, 0), (0.3, 0)]).buffer(0.18, 3).boundary
    frame = shapely.LineString([(-0.3, 0), (-0.12, 0.3), (0.2, 0.3), (0, 0), (-0.3, 0), (-0.12, 0.3), (0, 0)])
    fork = shapely.LineString([(0.3, 0), (0.17, 0.42), (0.07, 0.42)])
    side_view = shapely.union_all([wheels, frame, fork]).buffer(0.02, 1)
    return affinity.affine_transform(side_view, [0, 2.2, 0.9, 0, 0, 0])


@cache
def build_arrow_shape(turns: tuple[Turn, ...]) -> shapely.Geometry:
    parts = [shapely.box(-2.5, -0.075, 0.0, 0.075)]
    if "straight" in turns:
        parts.append(
            shapely.Polygon([(0, -0.075), (0.6, -0.075), (0.6, -0.25), (2.5, 0), (0.6, 0.25), (0.6, 0.075), (0, 0.075)])
        )
    head = shapely.Polygon([(-0.75, 0.45), (0.15, 0.8), (1.05, 0.45)])
    branch = head | shapely.Polygon([(-0.75, 0), (-0.15, 0.46), (0.45, 0.46), (0.0, -0.075)])
    parts += [
        affinity.scale(branch, 1, sign, origin=(0, 0)) for turn, sign in (("left", 1), ("right", -1)) if turn in turns
    ]
    return shapely.union_all(parts)


@cache
def build_text_shape(text: str, length_m: float, width_m: float) -> shapely.Geometry:
    """The outline of `text`, upright for a driver heading along +x."""
    size = 128
    glyph_mask = (np.pad(render_text(text, size, size, stroke_width=1), 1) > 0.5).astype(np.uint8)
    shape = shapely.Polygon()
    for contour in cv2.findContours(glyph_mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if len(contour) > 2:
            shape ^= shapely.Polygon(contour[:, 0] / size - 0.5).buffer(0).simplify(0.008)
    return affinity.affine_transform(shape, [0, -length_m, -width_m, 0, 0, 0])
