"""2D drawing for sign textures. Images are uint8 sRGB, and boxes are (left, top, right, bottom) in texels."""

from functools import cache
from typing import Literal

import cv2
import numpy as np

from pycontrol.world.modelling.texturing import render_glyph

SrgbColor = tuple[int, int, int]
Box = tuple[int, int, int, int]
FontStyle = Literal["plain", "bold", "round", "serif", "brush", "italic"]
WHITE: SrgbColor = (240, 238, 232)


def parse_srgb_colors(hex_codes: str) -> tuple[SrgbColor, ...]:
    """sRGB colours from space-separated hex codes."""
    return tuple((red, green, blue) for red, green, blue in map(bytes.fromhex, hex_codes.split()))


def create_canvas(width: int, height: int, color: SrgbColor) -> np.ndarray:
    return np.tile(np.tile(np.array(color, np.uint8), (1, width, 1)), (height, 1, 1))


def fill_rectangle(image: np.ndarray, box: Box, color: SrgbColor) -> None:
    cv2.rectangle(image, box[:2], (box[2] - 1, box[3] - 1), color, -1)


def draw_ellipse(image: np.ndarray, box: Box, color: SrgbColor, thickness: int = -1) -> None:
    left, top, right, bottom = box
    centre, axes = ((left + right) // 2, (top + bottom) // 2), ((right - left) // 2, (bottom - top) // 2)
    cv2.ellipse(image, centre, axes, 0, 0, 360, color, thickness, cv2.LINE_AA)


def draw_text(image: np.ndarray, text: str, box: Box, color: SrgbColor, font_style: FontStyle = "bold") -> None:
    """Draw `text` centred in `box`, vertically if the box is tall, and compressed if it does not fit."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    if height > 1.5 * width:
        glyphs = [_render_styled_glyph(character, font_style) for character in text.replace("ー", "｜")]
        coverage = np.vstack([cv2.resize(glyph_image, glyph_image.shape[:1] * 2) for glyph_image in glyphs])
        size = width, min(height, round(1.15 * width * len(text)))
    else:
        coverage = np.hstack([_render_styled_glyph(character, font_style) for character in text])
        size = min(width, round(1.12 * height * coverage.shape[1] / len(coverage))), height
    alpha = cv2.resize(coverage, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    left, top = left + (width - size[0]) // 2, top + (height - size[1]) // 2
    region = image[top : top + size[1], left : left + size[0]]
    region[:] = cv2.blendLinear(create_canvas(*size, color), region, alpha, 1 - alpha)


@cache
def _render_styled_glyph(character: str, font_style: FontStyle) -> np.ndarray:
    """Every font style is derived from the one packaged typeface by image filters."""
    coverage = render_glyph(character)
    y, x = np.mgrid[: coverage.shape[0], : coverage.shape[1]].astype(np.float32)
    if font_style == "plain":
        return cv2.dilate(coverage, np.ones((2, 2)))
    if font_style == "serif":
        return cv2.dilate(cv2.erode(coverage, np.ones((3, 1))), np.ones((1, 6)))
    if font_style == "round":
        return cv2.convertScaleAbs(
            cv2.subtract(cv2.GaussianBlur(coverage, (0, 0), 2.4), np.full_like(coverage, 36)), alpha=7
        )
    if font_style == "brush":
        stroke_field = cv2.GaussianBlur(coverage, (0, 0), 2.2) - (
            55 + 36 * np.sin(x / 8 + ord(character)) * np.cos(y / 7)
        )
        coverage = np.clip(7 * stroke_field, 0, 255).astype(np.uint8)
        return cv2.remap(coverage, x + 1.5 * np.sin(y / 9), y + 0.12 * (x - x.mean()) + np.sin(x / 7), cv2.INTER_LINEAR)
    coverage = cv2.dilate(coverage, np.ones((5, 5)))
    return cv2.remap(coverage, x + 0.14 * (y - y.mean()), y, cv2.INTER_LINEAR) if font_style == "italic" else coverage
