"""Lamp colours, emissive lens materials and spot lights for night scenes."""

from pycontrol.scene.model import RGB, Lamp, Light, Material
from pycontrol.world.modelling.builder import MeshBuilder, Paint

LED: RGB = (0.93, 1.01, 1.08)
WARM: RGB = (1.24, 0.97, 0.64)
SODIUM: RGB = (1.6, 0.88, 0.28)
LENS_PAINTS = {
    color: Paint(Material(f"{name} lamp", (0.6, 0.6, 0.58), 0.4, emission_nits=nits, lamp=Lamp.DARK))
    for name, color, nits in (
        ("white", LED, (47e3, 50e3, 53e3)),
        ("warm", WARM, (26e3, 17e3, 1.2e3)),
        ("sodium", SODIUM, (40e3, 12e3, 0.8e3)),
    )
}
Vector = tuple[float, float, float]


def add_spot_light(
    mesh: MeshBuilder,
    position: Vector,
    direction: Vector,
    candela: float,
    color: RGB = LED,
    lamp: Lamp = Lamp.DARK,
    inner_angle: float = 0.4,
) -> None:
    """Add a wide spot light whose outer angle, 1.5 rad, is just under a right angle."""
    intensity = (candela * color[0], candela * color[1], candela * color[2])
    mesh.add_light(Light(position, direction, intensity, inner_angle, 1.5, lamp))
