"""A texture atlas of small wall-mounted equipment."""

from functools import cache

import cv2
import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.city.materials.drawing import create_canvas, draw_ellipse, draw_text, fill_rectangle
from pycontrol.world.city.materials.patterns import get_atlas_cell_uv, pack_atlas
from pycontrol.world.modelling.builder import UvRect

_NAMES = ("air conditioner", "louvre", "meter", "door", "cabinet", "crate", "machine back", "lantern")


@cache
def get_hardware_material() -> Material:
    return Material("hardware", roughness=0.45, color_map=pack_atlas([_draw_hardware(name) for name in _NAMES], 4))


def get_hardware_uv(name: str) -> UvRect:
    return get_atlas_cell_uv(_NAMES.index(name), 4, 2)


def _draw_hardware(name: str) -> np.ndarray:
    image, dark, line = create_canvas(128, 128, (250, 250, 250)), (60, 60, 60), (170, 170, 170)
    if name == "air conditioner":
        draw_ellipse(image, (8, 10, 84, 118), dark)
        draw_ellipse(image, (36, 50, 56, 78), line)
        image[8:120:5, 6:86] = image[8:120, 6:86:10] = 225
        fill_rectangle(image, (92, 0, 93, 128), line)
        fill_rectangle(image, (100, 18, 120, 26), (110, 120, 160))
    elif name == "louvre":
        image[10:118, 8:120] = np.tile(np.linspace(50, 250, 12), 9)[:, None, None]
    elif name == "meter":
        cv2.rectangle(image, (8, 8), (119, 119), line, 2)
        fill_rectangle(image, (36, 22, 92, 54), dark)
        fill_rectangle(image, (44, 84, 84, 96), (230, 200, 70))
    elif name in ("cabinet", "machine back"):
        for left in (5, 66):
            cv2.rectangle(image, (left, 6), (left + 56, 121), (140, 140, 140), 1)
            image[14:36:3, left + 10 : left + 46] = image[96:114:3, left + 10 : left + 46] = 90
        fill_rectangle(image, (18, 48, 44, 60), (250, 220, 80))
        fill_rectangle(image, (69, 60, 73, 74), dark)
    elif name == "crate":
        image[40:116, 8:120] = 70
        image[:, 6::19] = image[:, 7::19] = image[:, 8::19] = image[74:82] = 245
        fill_rectangle(image, (40, 12, 88, 28), dark)
    elif name == "lantern":
        image[:] = (250 * np.sin(np.linspace(0.5, 2.65, 128)))[:, None, None]
        image[::6] = image[::6] * 0.8
        draw_text(image, "やきとり", (42, 10, 86, 118), (30, 30, 30), "brush")
    else:
        cv2.rectangle(image, (7, 3), (120, 127), dark, 2)
        fill_rectangle(image, (34, 14, 94, 48), (130, 144, 148))
        fill_rectangle(image, (102, 66, 114, 69), dark)
        image[100:120:3, 34:94] = 120
    return image
