"""Adapts a built city to one sequence: emission scaled to the exposure, the colour of lawns, and rain or snow."""

from dataclasses import replace
from functools import cache

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.scenery import SeasonName
from pycontrol.scene.model import RGB, Daylight, Instance, Material, Mesh
from pycontrol.world.city.materials.haze import apply_haze
from pycontrol.world.city.model import City
from pycontrol.world.city.snow import SnowCover
from pycontrol.world.city.vegetation.seasons import tint_ground_cover
from pycontrol.world.modelling.texturing import generate_noise, smoothstep

_DAYLIGHT_WHITE_NITS = 8000.0
# The emission of signs, windows and signals is specified for daylight. It is divided by this power of the camera's
# gain, which approximates a wide dynamic range: at night they are bright, and still legible.
_EMISSION_COMPRESSION = 0.75
_PAVED_LABELS = (Label.ROAD, Label.SIDEWALK, Label.PARKING, Label.GROUND)


def apply_conditions(
    city: City, surface: str, daylight: Daylight, season: SeasonName = "summer", seed: int = 0
) -> tuple[Instance, ...]:
    """The city's instances in the same order, with the same triangles and labels. `surface` is dry, wet or snow.

    `season` and `seed` decide the colour of lawns and of distant forest.
    """
    emission_scale = (_DAYLIGHT_WHITE_NITS * daylight.exposure) ** -_EMISSION_COMPRESSION
    snow = SnowCover(city.network) if surface == "snow" else None

    @cache
    def adapt_material(material: Material) -> Material:
        material = tint_ground_cover(material, city.region, season, seed)
        emission = material.emission_nits
        return apply_haze(
            replace(material, emission_nits=_scale_color(emission, emission_scale)) if any(emission) else material,
            daylight,
        )

    @cache
    def adapt_mesh(mesh: Mesh, is_scenery: bool) -> Mesh:
        if snow:
            mesh = snow.cover_mesh(mesh)
        elif surface == "wet":
            mesh = _apply_rain(mesh)
        return replace(mesh, materials=tuple(map(adapt_material, mesh.materials))) if is_scenery else mesh

    return tuple(
        replace(instance, mesh=adapt_mesh(instance.mesh, instance.object_id == 0)) for instance in city.instances
    )


def _apply_rain(mesh: Mesh) -> Mesh:
    paved_material_ids = set(np.unique(mesh.material_ids[np.isin(mesh.labels, _PAVED_LABELS)]).tolist())
    return replace(
        mesh,
        materials=tuple(
            _make_wet_material(material, index in paved_material_ids) for index, material in enumerate(mesh.materials)
        ),
    )


def _make_wet_material(material: Material, is_paved: bool) -> Material:
    """Darken `material` as water in its pores would: paved surfaces most, and walls in proportion to roughness."""
    if material.name == "water" or (material.stain_map is None and not is_paved):
        return material
    if is_paved:
        return replace(
            material,
            color=_scale_color(material.color, 0.95 if "paint" in material.name else 0.55),
            wetness_map=_generate_wetness_map(),
        )
    return replace(material, color=_scale_color(material.color, 1 - 0.28 * material.roughness))


@cache
def _generate_wetness_map() -> np.ndarray:
    """A water film that varies with the road's texture, plus puddles elongated along the road."""
    rng = np.random.default_rng(70)
    depressions = generate_noise(rng, 1024, 170, 1.75, 2.2)
    film = (
        0.3
        + 0.1 * depressions
        + 0.08 * generate_noise(rng, 1024, 30, 1.1, 12.0)
        + 0.05 * generate_noise(rng, 1024, 4, 1.0)
    )
    depth = np.clip(film + 0.6 * smoothstep(0.7, 1.9, depressions), 0, 1)
    return np.repeat((255 * depth).astype(np.uint8)[..., None], 3, axis=2)


def _scale_color(color: RGB, factor: float) -> RGB:
    return color[0] * factor, color[1] * factor, color[2] * factor
