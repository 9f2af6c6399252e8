"""Tree species: their typical proportions and colours, and where each is planted."""

from typing import Literal, NamedTuple

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import RGB

BarkPattern = Literal["furrowed", "smooth", "mottled", "banded"]
PlantingRole = Literal["street", "park", "garden"]

_YELLOW, _OCHRE, _ORANGE = (0.42, 0.3, 0.035), (0.26, 0.16, 0.04), (0.42, 0.15, 0.025)
_RUSSET, _RED = (0.19, 0.09, 0.03), (0.33, 0.045, 0.025)
_PINK, _WHITE = (0.78, 0.56, 0.6), (0.76, 0.76, 0.68)


class CrownShape(NamedTuple):
    widest_fraction: float = 0.4  # the height of the widest point, as a fraction of the crown's height
    top_exponent: float = 2.0  # of the superellipse above the widest point: 1 is a cone and 2 a dome
    leader_fraction: float = 0.4  # how far the trunk continues into the crown
    branch_angle_deg: float = 42.0  # from the trunk
    lobe_scale: float = 1.0  # the relative radius of the lobes of foliage that make up the crown
    lobe_aspect: float = 0.75  # a lobe's height over its width
    coverage: float = 1.0  # the relative number of lobes
    shoot_rise: float = 0.5  # the vertical component of the direction of shoots; negative values droop
    leaf_aspect: float = 0.7  # width over length; leaves under 0.5 are aligned with their shoot


class TreeSpecies(NamedTuple):
    height_m: float  # of a mature tree
    radius_ratio: float  # the crown's radius over the tree's height
    crown: CrownShape
    leaf_color: RGB
    autumn_color: RGB | None  # None for an evergreen
    bark: BarkPattern = "furrowed"
    bark_color: RGB = (0.09, 0.08, 0.06)
    blossom_color: RGB | None = None
    is_conifer: bool = False  # keeps its lowest branches, unless it stands in a street


_VASE = CrownShape(0.62, 2.4, 0.08, 30.0)
_OVAL = CrownShape(0.33, 1.7, 0.7)
_SPREADING = CrownShape(0.38, 2.3, 0.22, 55.0, lobe_aspect=0.65, shoot_rise=0.3)
_CONE = CrownShape(0.06, 1.05, 0.97, 88.0, 0.85, 0.42, 1.15, -0.35, 0.36)
_COLUMN = CrownShape(0.25, 1.6, 0.9, 20.0, 1.1, 2.0, 1.5, 1.8, 0.45)
_PINE = CrownShape(0.45, 2.0, 0.85, 75.0, 1.0, 0.42, 0.62, 0.4, 0.42)
_WEEPING = CrownShape(0.3, 2.4, 0.3, 40.0, 0.85, 1.8, 1.2, -2.5, 0.28)
_DRAPED = CrownShape(0.42, 1.6, 0.88, 32.0, 0.9, 1.35, 0.85, -0.7)
_GREY_BARK, _RED_BARK = (0.13, 0.125, 0.1), (0.17, 0.1, 0.065)

SPECIES = {
    "plane": TreeSpecies(22, 0.36, CrownShape(0.42, 2.1, 0.3), (0.1, 0.15, 0.04), _OCHRE, "mottled", (0.2, 0.18, 0.13)),
    "lime": TreeSpecies(20, 0.28, _OVAL, (0.08, 0.145, 0.032), _YELLOW),
    "oak": TreeSpecies(19, 0.43, _SPREADING, (0.065, 0.11, 0.03), _RUSSET),
    "beech": TreeSpecies(23, 0.35, CrownShape(lobe_aspect=0.55), (0.07, 0.125, 0.028), _ORANGE, "smooth", _GREY_BARK),
    "copper beech": TreeSpecies(19, 0.36, CrownShape(), (0.065, 0.035, 0.035), _RUSSET, "smooth", _GREY_BARK),
    "chestnut": TreeSpecies(18, 0.36, CrownShape(0.3, coverage=1.15), (0.055, 0.115, 0.025), _OCHRE),
    "maple": TreeSpecies(16, 0.35, CrownShape(0.4, 2.0, 0.45), (0.08, 0.14, 0.033), _ORANGE),
    "red maple": TreeSpecies(17, 0.3, _OVAL, (0.08, 0.135, 0.04), _RED, "smooth", (0.16, 0.15, 0.13)),
    "elm": TreeSpecies(21, 0.4, _VASE, (0.07, 0.125, 0.035), _YELLOW),
    "zelkova": TreeSpecies(18, 0.37, _VASE, (0.095, 0.155, 0.038), _RUSSET, "smooth", _GREY_BARK),
    "ginkgo": TreeSpecies(17, 0.21, CrownShape(0.2, 1.3, 0.95, 50.0), (0.11, 0.185, 0.042), (0.58, 0.43, 0.04)),
    "birch": TreeSpecies(16, 0.22, _DRAPED, (0.11, 0.165, 0.042), _YELLOW, "banded", (0.48, 0.46, 0.41)),
    "poplar": TreeSpecies(24, 0.11, _COLUMN._replace(leaf_aspect=0.7), (0.085, 0.14, 0.04), _YELLOW),
    "willow": TreeSpecies(14, 0.46, _WEEPING, (0.14, 0.19, 0.06), (0.3, 0.28, 0.06)),
    "cherry": TreeSpecies(10, 0.5, _SPREADING, (0.085, 0.135, 0.035), _ORANGE, "banded", (0.11, 0.08, 0.07), _PINK),
    "pear": TreeSpecies(11, 0.32, _OVAL, (0.07, 0.13, 0.035), _RED, blossom_color=_WHITE),
    "japanese maple": TreeSpecies(7, 0.45, _SPREADING._replace(lobe_aspect=0.45), (0.13, 0.17, 0.04), _RED, "smooth"),
    "camphor": TreeSpecies(17, 0.42, CrownShape(0.4, 2.3, 0.2, 48.0), (0.09, 0.145, 0.032), None),
    "live oak": TreeSpecies(15, 0.52, _SPREADING, (0.055, 0.085, 0.033), None),
    "holly": TreeSpecies(8, 0.28, _OVAL._replace(coverage=1.3), (0.045, 0.085, 0.028), None, "smooth"),
    "pine": TreeSpecies(19, 0.26, _PINE, (0.05, 0.085, 0.042), None, bark_color=_RED_BARK),
    "spruce": TreeSpecies(19, 0.17, _CONE, (0.032, 0.062, 0.035), None, is_conifer=True),
    "cedar": TreeSpecies(
        20, 0.16, _CONE._replace(top_exponent=1.3, lobe_aspect=0.9), (0.05, 0.08, 0.028), None, is_conifer=True
    ),
    "yew": TreeSpecies(
        10, 0.36, CrownShape(0.2, 1.6, coverage=1.3, leaf_aspect=0.42), (0.028, 0.055, 0.024), None, is_conifer=True
    ),
    "cypress": TreeSpecies(14, 0.14, _COLUMN._replace(top_exponent=1.3), (0.05, 0.088, 0.03), None, is_conifer=True),
}  # fmt: skip

# The relative frequency of each species.
PLANTING_WEIGHTS: dict[RegionName, dict[PlantingRole, dict[str, float]]] = {
    "japan": {
        "street": {"zelkova": 4, "ginkgo": 4, "camphor": 2, "cherry": 2, "plane": 1, "maple": 1, "willow": 0.3},
        "park": {"camphor": 4, "zelkova": 3, "cedar": 2, "pine": 2, "cherry": 2, "ginkgo": 1, "oak": 1},
        "garden": {"holly": 4, "pine": 3, "japanese maple": 3, "cherry": 1, "camphor": 1, "cypress": 1},
    },
    "europe": {
        "street": {"lime": 4, "plane": 4, "maple": 3, "chestnut": 2, "oak": 2, "birch": 0.4, "cherry": 0.7},
        "park": {
            "oak": 4, "beech": 3, "lime": 2, "chestnut": 2, "birch": 1, "pine": 2, "spruce": 2, "poplar": 1,
            "willow": 1, "copper beech": 0.6,
        },
        "garden": {"birch": 1.2, "cherry": 2, "pear": 2, "maple": 2, "yew": 2, "cypress": 3, "spruce": 2, "holly": 2},
    },
    "usa": {
        "street": {"red maple": 3, "maple": 3, "oak": 3, "elm": 2, "plane": 2, "pear": 1.5, "live oak": 1.5, "lime": 1},
        "park": {"oak": 4, "maple": 3, "pine": 3, "elm": 2, "red maple": 2, "spruce": 2, "live oak": 1, "willow": 0.5},
        "garden": {"red maple": 3, "maple": 2, "spruce": 2, "pear": 2, "cherry": 2, "cypress": 2, "pine": 1},
    },
}  # fmt: skip
