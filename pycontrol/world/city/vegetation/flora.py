"""One city's species and plant meshes, sampled from its seed, region and season."""

import zlib
from collections.abc import Callable, Hashable

import numpy as np

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import RGB, Mesh
from pycontrol.world.city.vegetation.palms import build_palm
from pycontrol.world.city.vegetation.seasons import FoliageState, sample_foliage_state
from pycontrol.world.city.vegetation.shrubs import SHRUB_SPECIES, build_clipped_shrub, build_ivy_patch
from pycontrol.world.city.vegetation.species import PLANTING_WEIGHTS, SPECIES, CrownShape, PlantingRole, TreeSpecies
from pycontrol.world.city.vegetation.trees import TreeForm, build_tree

_SPECIES_COUNTS: dict[PlantingRole, int] = {"street": 3, "park": 5, "garden": 4}
# The first species is evergreen, and the second flowers.
_SHRUB_CHOICES: dict[RegionName, tuple[tuple[str, ...], ...]] = {
    "japan": (("box", "privet"), ("azalea",), ("photinia", "thuja")),
    "europe": (("privet", "laurel", "box"), ("hawthorn", "forsythia"), ("beech", "yew", "thuja")),
    "usa": (("box", "privet", "yew"), ("azalea", "forsythia"), ("thuja", "laurel", "photinia")),
}
_BUSH_CROWN = CrownShape(0.35, 2.2, 0.1, 45.0, 1.25, 0.9, 1.2, 0.9)


class Flora:
    """Builds each mesh on first use. A mesh depends on its arguments, and not on the order of the calls."""

    def __init__(self, seed: int, region: RegionName, season: SeasonName) -> None:
        self._seed, self._region, self._season = seed, region, season
        self._meshes: dict[Hashable, Mesh] = {}
        self.species_names = {role: self._sample_species_names(role) for role in _SPECIES_COUNTS}
        rng = self.create_rng("shrubs")
        self._shrub_names = [names[rng.integers(len(names))] for names in _SHRUB_CHOICES[region]]
        self._species = {name: _perturb_species(self.create_rng(name), species) for name, species in SPECIES.items()}

    def create_rng(self, *key: str | float) -> np.random.Generator:
        return np.random.default_rng([self._seed, zlib.crc32(" ".join(map(str, (self._region, *key))).encode())])

    def get_species(self, name: str) -> TreeSpecies:
        return self._species[name]

    def get_tree(self, name: str, form: TreeForm, variant: int = 0) -> Mesh:
        species = self._species[name]

        def build(rng: np.random.Generator) -> Mesh:
            colors = species.leaf_color, species.autumn_color, species.blossom_color
            foliage = sample_foliage_state(self.create_rng(name, form.height, variant), self._season, *colors)
            return build_tree(rng, species, form, foliage)

        return self._get_mesh((name, *form, variant), build)

    def get_bush(self, kind: int, form: TreeForm) -> Mesh:
        def build(rng: np.random.Generator) -> Mesh:
            foliage = self._sample_shrub_foliage(kind)
            return build_tree(rng, SPECIES["holly"]._replace(crown=_BUSH_CROWN), form, foliage)

        return self._get_mesh(("bush", kind, *form), build)

    def get_clipped_shrub(self, kind: int, half_size: tuple[float, float, float], squareness: float) -> Mesh:
        return self._get_mesh(
            ("clipped shrub", kind, *half_size, squareness),
            lambda rng: build_clipped_shrub(rng, self._sample_shrub_foliage(kind), half_size, squareness),
        )

    def get_ivy_patch(self) -> Mesh:
        def build(rng: np.random.Generator) -> Mesh:
            # Some cities have a creeper that turns red in autumn.
            autumn_color = (0.3, 0.05, 0.03) if rng.random() < 0.4 and self._season == "autumn" else None
            leaf_color = _perturb_leaf_color(rng, (0.045, 0.09, 0.028))
            return build_ivy_patch(rng, sample_foliage_state(rng, self._season, leaf_color, autumn_color))

        return self._get_mesh(("ivy",), build)

    def get_palm(self, variant: int) -> Mesh:
        return self._get_mesh(("palm", variant), build_palm)

    def _get_mesh(self, key: tuple[str | float, ...], build: Callable[[np.random.Generator], Mesh]) -> Mesh:
        if key not in self._meshes:
            self._meshes[key] = build(self.create_rng(*key))
        return self._meshes[key]

    def _sample_species_names(self, role: PlantingRole) -> list[str]:
        weights = PLANTING_WEIGHTS[self._region][role]
        probabilities = np.array(list(weights.values())) / sum(weights.values())
        return self.create_rng(role).choice(list(weights), _SPECIES_COUNTS[role], False, probabilities).tolist()

    def _sample_shrub_foliage(self, kind: int) -> FoliageState:
        rng = self.create_rng("shrub", kind)
        leaf_color, autumn_color, blossom_color = SHRUB_SPECIES[self._shrub_names[kind]]
        foliage = sample_foliage_state(
            rng, self._season, _perturb_leaf_color(rng, leaf_color), autumn_color, blossom_color
        )
        return foliage._replace(accent_fraction=0.55 * foliage.accent_fraction)


def _convert_to_rgb(color: np.ndarray) -> RGB:
    red, green, blue = color.tolist()
    return red, green, blue


def _perturb_leaf_color(rng: np.random.Generator, color: RGB) -> RGB:
    """Vary the brightness and the hue, and desaturate as dust and age do."""
    varied = np.array(color) * np.exp(rng.normal(0, 0.15) + rng.normal((0.06, 0, 0), (0.09, 0.03, 0.12)))
    return _convert_to_rgb(varied + rng.uniform(0, 0.3) * (varied.mean() - varied))


def _perturb_species(rng: np.random.Generator, species: TreeSpecies) -> TreeSpecies:
    crown = CrownShape(*(species.crown * rng.uniform(0.86, 1.14, len(species.crown))).tolist())
    return species._replace(
        height_m=species.height_m * rng.uniform(0.85, 1.1),
        radius_ratio=species.radius_ratio * rng.uniform(0.88, 1.12),
        crown=crown._replace(
            leader_fraction=min(crown.leader_fraction, 1.0), top_exponent=max(crown.top_exponent, 1.0)
        ),
        leaf_color=_perturb_leaf_color(rng, species.leaf_color),
        bark_color=_convert_to_rgb(
            np.array(species.bark_color) * np.exp(rng.normal(-0.2, 0.2) + rng.normal(0, 0.03, 3))
        ),
    )
