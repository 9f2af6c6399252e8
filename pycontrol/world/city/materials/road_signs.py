"""The texture atlas of each region's road signs."""

import math
from functools import cache

import cv2
import numpy as np
import shapely

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Material
from pycontrol.world.city.materials.drawing import create_canvas, draw_text
from pycontrol.world.city.materials.patterns import get_atlas_cell_uv, pack_atlas
from pycontrol.world.city.materials.sign_catalogue import PICTOGRAMS, SIGNS, Legend, Shape, SignDesign
from pycontrol.world.modelling.builder import UvRect

_CELL_PX, _ATLAS_COLUMNS = 128, 8
_CANVAS_PX = 256  # along the longer side of a plate


def _create_regular_polygon(corner_count: int) -> np.ndarray:
    """Its sides touch the square from -1 to 1."""
    angles = (np.arange(corner_count) + 0.5) * 2 * np.pi / corner_count
    return np.column_stack([np.cos(angles), np.sin(angles)]) / math.cos(math.pi / corner_count)


# Convex and anticlockwise, from -1 to 1, with y up.
OUTLINES: dict[Shape, np.ndarray] = {
    "circle": _create_regular_polygon(20),
    "octagon": _create_regular_polygon(8),
    "rectangle": _create_regular_polygon(4),
    "diamond": np.array([(0.0, -1.0), (1, 0), (0, 1), (-1, 0)]),
    "triangle": np.array([(-1.0, -1.0), (1, -1), (0, 1)]),
    "inverted triangle": np.array([(0.0, -1.0), (1, 1), (-1, 1)]),
    "arrow": np.array([(-1.0, -1.0), (0.7, -1), (1, 0), (0.7, 1), (-1, 1)]),
}


@cache
def get_road_sign_material(region: RegionName) -> Material:
    cells = [_draw_sign_face(design) for design in SIGNS[region].values()]
    cells += cells[:1] * (_ATLAS_COLUMNS**2 - len(cells))
    return Material("road signs", (0.7, 0.7, 0.7), 0.4, color_map=pack_atlas(cells, _ATLAS_COLUMNS))


def get_road_sign_uv(region: RegionName, name: str) -> UvRect:
    return get_atlas_cell_uv(list(SIGNS[region]).index(name), _ATLAS_COLUMNS, _ATLAS_COLUMNS, 0.01)


def _draw_sign_face(design: SignDesign) -> np.ndarray:
    texels_per_m = _CANVAS_PX / max(design.size_m)
    width, height = (round(side * texels_per_m) for side in design.size_m)
    image = create_canvas(width, height, design.border)
    outline = shapely.Polygon((OUTLINES[design.shape] * (1, -1) + 1) / 2 * (width, height))
    field = shapely.get_coordinates(outline.buffer(-design.border_m * texels_per_m))
    cv2.fillPoly(image, [field.round().astype(np.int32)], design.background, cv2.LINE_AA)
    for legend in design.legends:
        _draw_legend(image, legend)
    return cv2.resize(image, (_CELL_PX, _CELL_PX), interpolation=cv2.INTER_AREA)


def _draw_legend(image: np.ndarray, legend: Legend) -> None:
    left, top, right, bottom = (np.array(legend.box) * (image.shape[1::-1] * 2) // 100).tolist()
    if legend.content not in PICTOGRAMS:
        draw_text(image, legend.content, (left, top, right, bottom), legend.color)
        return
    (stroke_width, lines), size = PICTOGRAMS[legend.content], np.array([right - left, bottom - top])
    points = [(np.reshape(line, (-1, 2)) * size // 100).astype(np.int32) for line in lines]
    thickness = max(stroke_width * int(size.min()) // 100, 1)
    cv2.polylines(image[top:bottom, left:right], points, False, legend.color, thickness, cv2.LINE_AA)
