"""Procedural face textures, as multipliers of the skin colour."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from pycontrol.scene.model import Material
from pycontrol.world.actors.people.fabrics import SKIN
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, smoothstep

FACE = Paint(replace(SKIN.material, name="face"))  # untextured; `build_face_material` gives its replacement
_TEXTURE_SIZE, _HALF_WIDTH_M, _MIN_Z, _MAX_Z = 256, 0.08, 1.46, 1.66


def compute_face_uvs(y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The texture is an orthographic projection from the front."""
    return np.stack([0.5 + y / (2 * _HALF_WIDTH_M), (_MAX_Z - z) / (_MAX_Z - _MIN_Z)], axis=-1).clip(0.01, 0.99)


@lru_cache(6)
def build_face_material(female: bool, variant: int, seed: int) -> Material:
    """`variant` is 0, 1 or 2, in order of increasing age."""
    rng = np.random.default_rng([seed, female, variant])
    y = np.linspace(0, _HALF_WIDTH_M, _TEXTURE_SIZE // 2, dtype=np.float32)
    z = np.linspace(_MAX_Z, _MIN_Z, _TEXTURE_SIZE, dtype=np.float32)[:, None]
    half_image = np.ones((_TEXTURE_SIZE, _TEXTURE_SIZE // 2, 3), np.float32)

    def draw_ellipse(
        centre: tuple, size: tuple, color: tuple, softness: float = 0.5, arch: float = 0, tilt: float = 0
    ) -> None:
        rows = np.abs(z[:, 0] - centre[1]) < 2 * size[1] + 4 * arch + 2 * abs(tilt)
        normalized_y = (y - centre[0]) / size[0]
        distance = np.hypot(
            normalized_y, (z[rows] - centre[1] + arch * normalized_y**2 - tilt * normalized_y) / size[1]
        )
        half_image[rows] *= 1 + smoothstep(1 + softness, 1 - softness, distance)[..., None] * (
            np.array(color, np.float32) - 1
        )

    age, eye_z, eye_half_height_m = variant / 2, 1.5845, rng.uniform(0.003, 0.0038) + 0.0006 * female
    if not female:
        draw_ellipse((0, 1.485), (0.055, 0.022), tuple(np.array([0.8, 0.84, 0.88]) ** rng.uniform(0.5, 4)), 0.8)
        draw_ellipse((0.008, 1.525), (0.02, 0.006), (0.82, 0.85, 0.88), 0.8)
    draw_ellipse((0.042, 1.552), (0.022, 0.017), (0.97, 0.85, 0.85), 1.0)
    draw_ellipse((0, 1.547), (0.013, 0.01), (0.98, 0.88, 0.87), 1.0)
    # Baked ambient occlusion, finer than the sky light resolves: eye sockets, around the nose, under the lip.
    draw_ellipse((0.03, 1.589), (0.021, 0.012), (0.68, 0.61, 0.59), 0.9)
    draw_ellipse((0.014, 1.582), (0.006, 0.016), (0.8, 0.75, 0.73), 1.0)
    draw_ellipse((0.033, 1.574), (0.015, 0.003), (0.9 - 0.1 * age,) * 3, 1.0)
    draw_ellipse(
        (0.027, 1.526), (0.004, 0.012), (0.9 - 0.13 * age, 0.86 - 0.15 * age, 0.85 - 0.15 * age), 1.0, tilt=-0.006
    )
    draw_ellipse((0, 1.535), (0.018, 0.0045), (0.66, 0.54, 0.5), 0.9)
    draw_ellipse((0.018, 1.542), (0.0025, 0.006), (0.78, 0.68, 0.66), 1.0)
    draw_ellipse((0.009, 1.537), (0.0045, 0.002), (0.35, 0.25, 0.24), 0.7)
    draw_ellipse((0, 1.497), (0.016, 0.0042), (0.74, 0.68, 0.66), 1.0)

    draw_ellipse((0.032, eye_z), (0.0125, eye_half_height_m), (1.05, 1.55, 1.95), 0.3, tilt=0.0007)
    draw_ellipse((0.0315, eye_z + 0.0006), (0.0058, eye_half_height_m + 0.0012), (0.05, 0.04, 0.04), 0.25)
    draw_ellipse(
        (0.033, eye_z + eye_half_height_m + 0.0004),
        (0.0148, 0.0013 + 0.0004 * female),
        (0.08,) * 3,
        0.7,
        0.0036,
        0.0008,
    )
    draw_ellipse((0.033, eye_z - eye_half_height_m), (0.012, 0.0008), (0.6, 0.48, 0.46), 0.9, tilt=0.001)
    brow_color = (0.3, 0.3, 0.31) if female else (0.17, 0.2, 0.24)
    draw_ellipse(
        (0.034, 1.606), (0.021, rng.uniform(0.0026, 0.0034) + 0.001 * (not female)), brow_color, 0.85, 0.003, 0.001
    )
    lip_color = (0.8, 0.5, 0.56) if female else (0.8, 0.64, 0.68)
    draw_ellipse((0, 1.5115), (rng.uniform(0.021, 0.024), 0.0075), lip_color, 0.35)
    draw_ellipse((0, 1.515), (0.021, 0.003), (0.78, 0.74, 0.74), 0.6)
    draw_ellipse((0, 1.512), (0.025, 0.001), (0.36, 0.26, 0.26), 0.8, arch=0.0008 * age)
    image = np.hstack([half_image[:, ::-1], half_image])
    image *= 0.97 + generate_noise(rng, _TEXTURE_SIZE, 30, 1.2)[..., None] * np.array([0.01, 0.02, 0.02], np.float32)
    return replace(FACE.material, color_map=encode_color_map(image))
