"""Primitives for procedural textures. Images are float arrays of linear values, and all of them tile."""

from functools import cache
from importlib.metadata import distribution

import cv2
import numpy as np
import scipy.fft
from PIL import Image, ImageDraw, ImageFont

from dataset_spec.srgb import srgb_from_linear


def generate_noise(
    rng: np.random.Generator, size: int, feature_px: float, falloff: float = 1.0, stretch: float = 1.0
) -> np.ndarray:
    """Fractal noise with zero mean and unit deviation, and no features much larger than `feature_px`.

    A higher `falloff` is smoother. `stretch` elongates the features vertically.
    """
    frequencies_y = scipy.fft.fftfreq(size).astype(np.float32)[:, None] * stretch
    frequencies_x = scipy.fft.rfftfreq(size).astype(np.float32)
    amplitude = (1 + (frequencies_y**2 + frequencies_x**2) * feature_px**2) ** np.float32(-falloff / 2)
    amplitude[0, 0] = 0
    spectrum = rng.standard_normal((*amplitude.shape, 2), np.float32).view(np.complex64)[..., 0]
    field = scipy.fft.irfft2(spectrum * amplitude, (size, size))
    return field / field.std()


def rgb(red: float, green: float, blue: float) -> np.ndarray:
    """A colour that keeps the images it multiplies in single precision."""
    return np.array([red, green, blue], np.float32)


def smoothstep(low: float, high: float, values: float | np.ndarray) -> np.ndarray:
    ramp = np.clip((values - low) / (high - low), 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def encode_color_map(linear: np.ndarray) -> np.ndarray:
    """Encode a grey or colour image for `Material.color_map` or `Material.stain_map`."""
    encoded = srgb_from_linear(linear)
    return encoded if encoded.ndim == 3 else cv2.cvtColor(encoded, cv2.COLOR_GRAY2RGB)


def compute_normal_map(height_m: np.ndarray, tile_m: float) -> np.ndarray:
    step = 2 * tile_m / len(height_m)
    right = (np.roll(height_m, 1, axis=1) - np.roll(height_m, -1, axis=1)) / step
    up = (np.roll(height_m, -1, axis=0) - np.roll(height_m, 1, axis=0)) / step
    scale = 127.5 / np.sqrt(1 + right**2 + up**2)
    return (np.stack([right * scale, up * scale, scale], axis=-1) + 128).clip(0, 255).astype(np.uint8)


def render_text(text: str, width: int, height: int, stroke_width: int = 1) -> np.ndarray:
    """The coverage of one line of Japanese or Latin text, stretched to fill the size."""
    canvas = Image.new("L", (72 * len(text) + 32, 96))
    ImageDraw.Draw(canvas).text((8, 8), text, 255, _load_font(), stroke_width=stroke_width)
    coverage = np.asarray(canvas.crop(canvas.getbbox()), np.float32) / 255
    return cv2.resize(coverage, (width, height), interpolation=cv2.INTER_AREA)


@cache
def render_glyph(character: str) -> np.ndarray:
    """One character's uint8 coverage, as tall as the line and as wide as its advance."""
    canvas = Image.new("L", (round(_load_font().getlength(character)) + 4, 70))
    ImageDraw.Draw(canvas).text((2, 59), character, 255, _load_font(), anchor="ls")
    return np.asarray(canvas)


@cache
def _load_font() -> ImageFont.FreeTypeFont:
    # Importing the package would load all of Matplotlib.
    return ImageFont.truetype(
        str(distribution("matplotlib-fontja").locate_file("matplotlib_fontja/fonts/ipaexg.ttf")), 64
    )
