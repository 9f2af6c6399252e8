"""Head, tail and brake lamps: lens materials and light sources."""

import math
from dataclasses import replace
from functools import cache

import numpy as np

from pycontrol.scene.model import Lamp, Light, Material
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.modelling.texturing import compute_normal_map, encode_color_map, smoothstep

_LENS = Material("lens", roughness=0.5, reflectance=0.0, clearcoat=True)
_U, _V = np.linspace(0, 1, 128, dtype=np.float32)[None], np.linspace(0, 1, 64, dtype=np.float32)[:, None]
_RED = np.array([1.0, 0.018, 0.02])
# A narrow and a wide cone, aimed below oncoming drivers' eyes: pitch, inner and outer angle, relative intensity.
_LOW_BEAM_CONES = (0.115, 0.02, 0.18, 1.1), (0.42, 0.1, 0.5, 0.2)
_LOW_BEAM_CD = 7_000.0

INDICATORS = {
    side: replace(_LENS, name="indicator", color=(0.3, 0.24, 0.2), emission_nits=(30_000, 4_200, 0), lamp=side)
    for side in (Lamp.LEFT, Lamp.RIGHT)
}
INDICATOR = Paint(INDICATORS[Lamp.LEFT])
# For lamps too small to show a reflector.
SMALL_HEADLAMP = Paint(replace(_LENS, color=(0.45, 0.46, 0.48), emission_nits=(600, 570, 500), lamp=Lamp.DARK))


def add_low_beam(builder: MeshBuilder, position: tuple[float, float, float], peak_cd: float = _LOW_BEAM_CD) -> None:
    for pitch, inner, outer, relative_intensity in _LOW_BEAM_CONES:
        red, green, blue = (relative_intensity * peak_cd * tint for tint in (1, 0.95, 0.84))
        builder.add_light(Light(position, (math.cos(pitch), 0.0, -math.sin(pitch)), (red, green, blue), inner, outer))


def add_tail_light(builder: MeshBuilder, position: tuple[float, float, float]) -> None:
    for lamp, red_cd in ((Lamp.DARK, 20.0), (Lamp.BRAKE, 160.0)):
        builder.add_light(Light(position, (-1.0, 0.0, 0.0), (red_cd, 0.02 * red_cd, 0.01 * red_cd), 0.4, 1.4, lamp))


def build_headlamp_material(rng: np.random.Generator, age: float = 0.5) -> Paint:
    """Reflector bowls and a projector in a dark or bright housing. The bowls are normal-mapped, for reflections."""
    housing, bowl_width = rng.uniform(0.02, 0.2) + 0.4 * age**2, rng.uniform(0.1, 0.14)
    albedo = housing * (1.25 - 0.5 * _V) * np.ones_like(_U)
    height_map = 0.0004 * np.sin(110 * _U) * smoothstep(0.6, 0.7, _U) + 0.012 * np.sin(7 * _V)
    for centre, is_projector in ((rng.uniform(0.18, 0.26), False), (0.5, rng.random() > age)):
        radius = (np.abs((_U - centre) / bowl_width) ** 2.6 + np.abs((_V - 0.55) / 0.33) ** 2.6) ** (1 / 2.6)
        inside, core = smoothstep(1.0, 0.92, radius), 0.66 if is_projector else 0.2
        bowl = (0.8 - 0.68 * smoothstep(core + 0.05, core - 0.05, radius)) * (1 - 0.45 * smoothstep(0.6, 0.3, _V))
        albedo += inside * (bowl - albedo)
        height_map += 0.035 * np.minimum(radius, 1) ** 2 * (-1 if is_projector else 1) + 0.0005 * inside * np.sin(
            150 * _U
        )
    albedo += (
        (age < 0.4) * (0.85 - albedo) * smoothstep(0.05, 0.03, np.abs(_V - 0.9 + 0.55 * smoothstep(0.55, 0.95, _U)))
    )
    albedo *= 0.03 + smoothstep(0.07, 0.17, _V) * smoothstep(0.01, 0.04, _U)
    return Paint(
        Material(
            "headlamp",
            roughness=0.2,
            metallic=0.62,
            clearcoat=True,
            emission_nits=(2_400, 2_300, 2_000),
            emission_map=encode_color_map(
                0.003 * albedo + np.exp(-(((_U - 0.5) / 0.085) ** 4) - ((_V - 0.55) / 0.22) ** 4)
            ),
            lamp=Lamp.DARK,
            color_map=encode_color_map(albedo[..., None] * np.array([0.95, 0.98 - 0.06 * age, 1.0 - 0.2 * age])),
            normal_map=compute_normal_map(height_map, 0.3),
        )
    )


def build_tail_lamp_material(rng: np.random.Generator) -> Paint:
    rim = np.maximum(np.abs(_U - 0.5), np.abs(_V - 0.5))
    guides = (
        np.abs(rim - rng.uniform(0.28, 0.38)) < 0.045,
        np.sin(_V * rng.uniform(14, 32)) > 0.4,
        np.abs(_V - rng.uniform(0.15, 0.4)) < 0.07,
    )[rng.integers(3)]
    albedo = (rng.uniform(0.06, 0.22) + 0.05 * _V + 0.14 * guides) * (1 + 0.2 * np.sin(rng.uniform(80, 170) * _U))
    lens = encode_color_map((albedo * (1 - 0.85 * smoothstep(0.44, 0.49, rim)))[..., None] * _RED)
    return Paint(replace(_LENS, name="tail lamp", color_map=lens, emission_nits=(260, 200, 60), lamp=Lamp.DARK))


@cache
def build_brake_lamp_material() -> Paint:
    """Brightest over its bulb, which a camera sees as orange."""
    bulb = np.exp(-((_U - 0.5) ** 2 + (_V - 0.5) ** 2) / 0.09)
    albedo = (0.15 + 0.14 * bulb) * (1 + 0.3 * np.sin(44 * _U) * np.sin(25 * _V))
    lens = encode_color_map(albedo[..., None] * _RED)
    return Paint(replace(_LENS, name="brake lamp", color_map=lens, emission_nits=(9e4, 1_200, 250), lamp=Lamp.BRAKE))
