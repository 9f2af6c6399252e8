"""Materials for vehicles."""

from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from dataset_spec.scenery import SeasonName
from pycontrol.scene.model import Material
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, smoothstep

_PLASTIC = Material("plastic", roughness=0.6, reflectance=0.02)
_MATT = Material("matt", roughness=0.9, reflectance=0.01)
_GLOSS = Material("gloss", roughness=0.7, reflectance=0.0, clearcoat=True)
_METAL = Material("brushed metal", roughness=0.38, metallic=0.7)
_GLASS = Material("car glass", roughness=0.02, reflectance=0.055, transmission=1.0)

PAINT = Paint(replace(_GLOSS, name="paint", tinted=True))
TRIM = Paint(_PLASTIC, (0.018, 0.018, 0.02))
GREY_TRIM = Paint(_PLASTIC, (0.2, 0.2, 0.21))
SHADOW = Paint(_MATT, (0.008, 0.008, 0.008))
UPHOLSTERY = Paint(_MATT, (0.06, 0.058, 0.058))
LINING = Paint(_MATT, (0.3, 0.29, 0.27))
RUBBER = Paint(Material("rubber", roughness=0.7, reflectance=0.015), (0.02, 0.019, 0.018))
GLOSS_BLACK = Paint(_GLOSS, (0.006, 0.006, 0.007))
GLOSS_WHITE = Paint(_GLOSS, (0.75, 0.75, 0.73))
REFLECTOR = Paint(_GLOSS, (0.2, 0.006, 0.006))
ALLOY = Paint(_METAL, (0.48, 0.48, 0.48))
CHROME = Paint(Material("chrome", roughness=0.2, metallic=1.0), (0.75, 0.76, 0.78))
GLASS = Paint(_GLASS, (0.5, 0.6, 0.57))
WINDSCREEN = Paint(_GLASS, (0.74, 0.84, 0.81))
PRIVACY_GLASS = Paint(_GLASS, (0.11, 0.13, 0.14))
AMBER_LENS = Paint(_GLOSS, (0.55, 0.17, 0.01))


def sample_dirt_level(rng: np.random.Generator, season: SeasonName, age: float) -> float:
    """From about 0.2, freshly washed, to 1.5. `age` is 0 for a new vehicle and 1 for an old one."""
    return rng.uniform(0.2, 0.8) + 0.3 * age + 0.4 * (season == "winter")


def build_body_paint(
    seams: Iterable[np.ndarray],
    size: tuple[float, float],
    axles: Iterable[float],
    dirt_level: float,
    rng: np.random.Generator,
) -> Paint:
    """Build paint textured in the side view of `size`, a length and a height.

    It has panel gaps along the (x, z) polylines `seams`, and road dirt and scuffs in proportion to `dirt_level`.
    """
    (length, height), gaps = size, np.zeros((256, 1024), np.uint8)

    def draw_line(line: np.ndarray, darkness: int) -> None:
        pixels = np.column_stack([(line[:, 0] / length + 0.5) * 1024, (1 - line[:, 1] / height) * 256])
        cv2.polylines(gaps, [np.rint(pixels * 16).astype(np.int32)], False, darkness, 1, cv2.LINE_AA, shift=4)

    for _ in range(rng.poisson(8 * dirt_level**2)):
        start = rng.uniform((-length / 2, 0.3), (length / 2, 0.8))
        draw_line(start + np.cumsum(rng.normal(0, (0.08, 0.008), (3, 2)), axis=0), int(rng.integers(30, 110)))
    for line in seams:
        draw_line(line, 255)
    x, z = np.linspace(-length / 2, length / 2, 128, dtype=np.float32), np.linspace(height, 0, 64)[:, None]
    spray = sum(np.exp(-(((x - axle + 0.6) / 0.4) ** 2)) for axle in axles) + smoothstep(0.5, 0, x + length / 2)
    blotches, streaks = generate_noise(rng, 128, 8, 2.0)[:64], generate_noise(rng, 128, 3, 1.6, stretch=16)[:64]
    dust = smoothstep(0.55 + 0.2 * dirt_level + 0.25 * spray, 0.1, z) * (0.36 + 0.14 * spray + 0.04 * blotches)
    dust = np.minimum(dirt_level * (dust + 0.025 * np.maximum(streaks, 0)), 0.7)
    albedo = cv2.resize(encode_color_map(1 - dust[..., None] * np.array([0.88, 1.0, 1.2])), gaps.shape[::-1])
    # Panel edges curve into the gap, which darkens a band wider than the gap itself.
    edges = cv2.addWeighted(gaps, 1.0, cv2.blur(gaps, (7, 7)), 0.3, 0)
    return Paint(
        replace(PAINT.material, color_map=cv2.multiply(albedo, cv2.merge([cv2.bitwise_not(edges)] * 3), scale=1 / 255))
    )


def build_grille_material(bar_count: int, is_chrome: bool, rng: np.random.Generator) -> Paint:
    u, slat = np.linspace(0, 1, 128)[None], np.linspace(0, bar_count, 64)[:, None] % 1
    bar = (0.42 if is_chrome else 0.03) * (1 - 1.6 * slat) * (slat < rng.uniform(0.2, 0.55))
    upright = (0.25 if is_chrome and rng.random() < 0.4 else 0.008) * (u * rng.uniform(10, 26) % 1 < 0.25)
    albedo = np.maximum(0.002 + upright, bar)
    return Paint(Material("grille", roughness=0.7, reflectance=0.005, color_map=encode_color_map(albedo)))
