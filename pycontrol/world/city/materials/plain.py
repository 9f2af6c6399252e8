"""Plain materials, which the paint's colour multiplies."""

import numpy as np

from dataset_spec.srgb import linear_from_srgb
from pycontrol.scene.model import RGB, Material
from pycontrol.world.modelling.builder import Paint
from pycontrol.world.modelling.texturing import encode_color_map, generate_noise, rgb, smoothstep


def _generate_grime_map() -> np.ndarray:
    """Dust, streaks and rust spots, so that outdoor surfaces are not uniform."""
    rng = np.random.default_rng(12)
    dust = 0.9 + 0.035 * generate_noise(rng, 256, 70, 1.2, 3.0)
    rust = smoothstep(2.0, 3.2, generate_noise(rng, 256, 26, 0.95, 1.6))
    return encode_color_map(dust[..., None] * (1 - rust[..., None] * rgb(0.4, 0.55, 0.66)))


MATT = Material("matt", roughness=0.85)
ENAMEL = Material("enamel", roughness=0.42, color_map=_generate_grime_map(), tile_m=1.7)
METAL = Material("metal", roughness=0.48, metallic=0.55, color_map=ENAMEL.color_map, tile_m=1.7)

BLACK = Paint(MATT, (0.015, 0.015, 0.016))
GALVANISED = Paint(METAL, (0.42, 0.44, 0.45))
ALUMINIUM = Paint(METAL, (0.55, 0.56, 0.57))
BRONZE = Paint(ENAMEL, (0.045, 0.033, 0.026))
WHITE_ENAMEL = Paint(ENAMEL, (0.66, 0.66, 0.63))
GREY_ENAMEL = Paint(ENAMEL, (0.36, 0.37, 0.37))
IVORY = Paint(ENAMEL, (0.58, 0.55, 0.47))


def parse_linear_colors(hex_codes: str) -> tuple[RGB, ...]:
    """Linear colours from space-separated sRGB hex codes."""
    srgb = np.frombuffer(bytes.fromhex(hex_codes), np.uint8).reshape(-1, 3)
    return tuple((red, green, blue) for red, green, blue in linear_from_srgb(srgb).tolist())
