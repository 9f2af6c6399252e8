"""Placement of trees, shrubs, hedges and ivy. Each `frame` is in the current mesh frame, at the plant's foot."""

import math
from functools import cache
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial.transform import Rotation

from dataset_spec.classes import Label
from pycontrol.scene.model import RGB, Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.materials.plain import MATT, parse_linear_colors
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation.flora import Flora
from pycontrol.world.city.vegetation.shrubs import IVY_PATCH_SIZE_M
from pycontrol.world.city.vegetation.trees import TreeForm
from pycontrol.world.modelling.builder import MeshBuilder, Paint

Species = Literal["zelkova", "ginkgo", "camphor", "garden", "maple", "pine", "sapling", "shrub", "palm"]
_PRUNED_TREES: dict[Species, tuple[str, TreeForm]] = {
    "zelkova": ("zelkova", TreeForm(11.0, 3.0, 4.7, 9000)),
    "ginkgo": ("ginkgo", TreeForm(11.5, 2.1, 4.7, 8000)),
    "camphor": ("camphor", TreeForm(9.0, 3.3, 3.2, 9000)),
    "garden": ("holly", TreeForm(3.4, 0.85, 1.0, 1800)),
    "maple": ("japanese maple", TreeForm(3.7, 1.15, 1.5, 1800)),
    "pine": ("pine", TreeForm(3.6, 1.2, 1.3, 1800)),
    "sapling": ("holly", TreeForm(1.1, 0.27, 0.25, 200)),
}
_POT_COLORS = parse_linear_colors("9c5c3c 505458 c8c4b8 383430")
_DISTANT_TRIANGLE_COUNT = 1500
# Crowns stay above 4.2 m over a road at the smallest scale of their instances.
_STREET_CROWN_BASE_M, _PARK_HEADROOM_M = 4.5, 5.0
_floras: WeakKeyDictionary[Site, Flora] = WeakKeyDictionary()


def add_street_tree(site: Site, frame: np.ndarray, clearance: float, distant: bool = False) -> None:
    """Add a tree beside a street along x, with the nearest facade `clearance` metres towards +y.

    The crown is above 4.2 m, and leans over the road where the facade is near. A `distant` tree has few triangles.
    """
    flora, rng = _get_flora(site), site.rng
    names = flora.species_names["street"]
    name = names[_hash_street_line(flora, site.mesh.frame @ frame) % len(names)]
    name = rng.choice(names) if rng.sample_bernoulli(0.06) else name
    species = flora.get_species(name)
    # A few size classes bound the number of meshes: the maximum radius, the lean and the maximum height.
    if clearance < 2.4:
        max_radius, lean, max_height = 2.9, 1.2, 12.5
    elif clearance < 5.5:
        max_radius, lean, max_height = 4.8, 1.9, 17.0
    else:
        max_radius, lean, max_height = 7.0, 0.0, 21.0
    height = min(max(species.height_m, 11.0), max_height)
    radius = min(max(height * species.radius_ratio, 2.9), max_radius)
    form = TreeForm(
        height, radius, _STREET_CROWN_BASE_M, _get_triangle_count(height, radius, distant), lean * radius / max_radius
    )
    mesh = flora.get_tree(name, form, rng.randrange(2) if max_radius == 4.8 and not distant else 0)
    heading = rng.uniform(-0.6, 0.6) if lean else rng.uniform(0, math.tau)
    _add_instance(site, mesh, frame, rng.uniform(0.94, 1.14), heading)


def add_park_tree(site: Site, frame: np.ndarray, distant: bool = False) -> None:
    """Add a mature tree that has room on all sides. From 3.5 m off the trunk, its crown is above 4.2 m."""
    flora = _get_flora(site)
    name = site.rng.choice(flora.species_names["park"])
    species = flora.get_species(name)
    height = min(max(species.height_m, 14.0), 22.0)
    radius = min(height * species.radius_ratio, 3.0 if species.is_conifer else 8.0)
    crown_base = 1.0 if species.is_conifer else height * (0.4 if name == "pine" else 0.14)
    form = TreeForm(height, radius, crown_base, _get_triangle_count(height, radius, distant), headroom=_PARK_HEADROOM_M)
    _add_instance(site, flora.get_tree(name, form), frame, site.rng.uniform(0.85, 1.14))


def add_garden_tree(site: Site, frame: np.ndarray, max_radius_m: float, distant: bool = False) -> None:
    """Add a tree whose crown stays within `max_radius_m` of its trunk."""
    flora = _get_flora(site)
    name = site.rng.choice(flora.species_names["garden"])
    species = flora.get_species(name)
    max_height, radius = (5.0, 1.3) if max_radius_m < 2.2 else (13.0, 3.6)
    height = min(radius / species.radius_ratio, max_height, species.height_m)
    radius = height * species.radius_ratio
    crown_base = height * (0.05 if species.is_conifer else 0.24)
    mesh = flora.get_tree(name, TreeForm(height, radius, crown_base, _get_triangle_count(height, radius, distant)))
    _add_instance(site, mesh, frame, min(max_radius_m / _measure_radius(mesh), 1.35) * site.rng.uniform(0.8, 1.0))


def add_shrub(site: Site, frame: np.ndarray, radius_m: float) -> None:
    """Add an unclipped bush that stays within `radius_m` of its centre, and is about 1.5 times as tall."""
    mesh = _get_flora(site).get_bush(site.rng.randrange(3), TreeForm(2.0, 1.1, 0.05, 2400))
    _add_instance(site, mesh, frame, radius_m / _measure_radius(mesh))


def add_plant(
    site: Site, species: Species, frame_from_plant: np.ndarray, scale: float = 1.0, distant: bool = False
) -> None:
    """Add a plant of a given species, pruned to a fixed size."""
    flora, variant = _get_flora(site), site.rng.randrange(3)
    if species == "shrub":
        mesh = flora.get_clipped_shrub(site.rng.choice((0, variant)), (0.5, 0.5, 0.45), 2.2)
    elif species == "palm":
        mesh = flora.get_palm(variant)
    else:
        name, form = _PRUNED_TREES[species]
        mesh = flora.get_tree(name, form._replace(triangle_count=form.triangle_count // (7 if distant else 1)))
    _add_instance(site, mesh, frame_from_plant, scale)


def add_potted_plant(site: Site, x: float, y: float, scale: float) -> None:
    site.merge_mesh(_build_pot(site.rng.choice(_POT_COLORS)), create_transform(x, y, scale=scale))
    add_plant(site, "sapling", create_transform(x, y, 0.15 * scale), scale * site.rng.uniform(0.55, 1.0))


def add_hedge(site: Site, frame_from_start: np.ndarray, length: float, height: float, kind: int | None = None) -> None:
    """Add a clipped hedge along +x, 0.75 m thick. `kind`, from 0 to 2, selects one of the city's shrub species."""
    rng, segment_count = site.rng, max(round(length / 1.4), 1)
    kind = rng.choice((0, 0, 1 if height < 1 else 2)) if kind is None else kind
    # Heights are quantized in steps of 20%, which bounds the number of meshes.
    mesh_height = 0.75 * 1.2 ** round(math.log(height / 0.75, 1.2))
    mesh = _get_flora(site).get_clipped_shrub(kind, (0.9, 0.36, mesh_height / 2), 6.0)
    tint = rng.jitter_color((0.88, 0.9, 0.88), 0.1)
    for index in range(segment_count):
        frame = create_transform(
            (index + 0.5) * length / segment_count,
            heading=rng.choice([0, np.pi]),
            scale=height / mesh_height * rng.uniform(0.98, 1.06),
        )
        site.add_instance(mesh, frame_from_start @ frame, tint)


def add_ivy(site: Site, frame: np.ndarray, width: float, height: float) -> None:
    """Add ivy to the wall y = 0 of `frame`, facing -y, within x from 0 to `width` and z from 0 to `height`."""
    rng, mesh = site.rng, _get_flora(site).get_ivy_patch()
    size = min(IVY_PATCH_SIZE_M, width, height)
    top = height * rng.uniform(0.6, 1.0)
    for x in np.linspace(size / 2, width - size / 2, math.ceil(2 * width / size) - 1):
        top = min(max(top + rng.uniform(-0.5, 0.5) * size, size), height)
        for z in np.linspace(0.25 * size, top - size / 2, math.ceil(2 * top / size) - 1):
            patch_frame = create_transform(x, 0, z, scale=size / IVY_PATCH_SIZE_M)
            patch_frame[:3, :3] @= Rotation.from_euler("y", rng.uniform(-1.5, 1.5)).as_matrix()
            site.add_instance(mesh, frame @ patch_frame, rng.jitter_color((0.9, 0.9, 0.9), 0.1))


def _get_flora(site: Site) -> Flora:
    """The flora of `site`, which is released with it."""
    if site not in _floras:
        _floras[site] = Flora(site.seed, site.region, site.season)
    return _floras[site]


def _hash_street_line(flora: Flora, world_from_tree: np.ndarray) -> int:
    """A hash of the street's direction and of its offset from the origin, both coarsely quantized."""
    angle_index = round(math.atan2(world_from_tree[1, 0], world_from_tree[0, 0]) / (math.pi / 4)) % 4
    x, y = world_from_tree[:2, 3]
    offset = y * math.cos(angle_index * math.pi / 4) - x * math.sin(angle_index * math.pi / 4)
    return int(flora.create_rng("street line", angle_index, round(offset / 70)).integers(1 << 30))


def _get_triangle_count(height: float, radius: float, distant: bool) -> int:
    triangle_count = round(1250 * (height * radius) ** 0.58)
    return min(triangle_count // 8, _DISTANT_TRIANGLE_COUNT) if distant else triangle_count


def _measure_radius(mesh: Mesh) -> float:
    return math.sqrt((mesh.positions[:, 0] ** 2 + mesh.positions[:, 1] ** 2).max())


def _add_instance(site: Site, mesh: Mesh, frame: np.ndarray, scale: float, heading: float | None = None) -> None:
    rng = site.rng
    brightness = rng.uniform(0.72, 1.0)
    tint = brightness * rng.uniform(0.82, 1.0), brightness * rng.uniform(0.92, 1.0), brightness * rng.uniform(0.8, 1.0)
    heading = rng.uniform(0, math.tau) if heading is None else heading
    site.add_instance(mesh, frame @ create_transform(heading=heading, scale=scale), tint)


@cache
def _build_pot(color: RGB) -> Mesh:
    mesh = MeshBuilder(Label.STATIC)
    mesh.add_tube([(0, 0, 0), (0, 0, 0.28)], (0.11, 0.16), Paint(MATT, color).scale_color(0.8), caps=True)
    return mesh.build()
