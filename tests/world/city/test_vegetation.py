"""Plants, each on an empty site."""

import gc
import weakref
from typing import get_args

import cv2
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import Material
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.city.site import Site
from pycontrol.world.city.snow import SnowCover
from pycontrol.world.city.vegetation import plants
from pycontrol.world.city.vegetation.branching import grow_skeleton
from pycontrol.world.city.vegetation.flora import Flora
from pycontrol.world.city.vegetation.seasons import tint_ground_cover
from pycontrol.world.city.vegetation.species import PLANTING_WEIGHTS, SPECIES
from pycontrol.world.city.vegetation.trees import TreeForm
from pycontrol.world.network.model import StreetNetwork

FORM = TreeForm(16.0, 5.0, 4.0, 12_000)
CLIMATES = [(region, season) for region in get_args(RegionName) for season in get_args(SeasonName)]


@pytest.fixture(params=CLIMATES, ids="-".join)
def site(request):
    return Site("residential", CLIMATES.index(request.param), *request.param)


def pop_points(site):
    points = [transform_points(instance.world_from_mesh, instance.mesh.positions) for instance in site.instances]
    site.instances.clear()
    return np.concatenate(points)


def select_triangles(mesh, material_name):
    return mesh.triangles[np.array([material_name in material.name for material in mesh.materials])[mesh.material_ids]]


def compute_leaf_color(name, season):
    mesh = Flora(1, "europe", season).get_tree(name, FORM)
    return mesh.colors[select_triangles(mesh, "leaf")].mean(axis=(0, 1))


def measure_crown_opacity(mesh):
    """The fraction of the central 5 m by 6 m of `FORM`'s crown that is covered in an orthographic side view."""
    image = np.zeros((1200, 1000), np.uint8)
    for corners in ((mesh.positions[mesh.triangles][..., ::2] - (-2.5, 6.5)) * 200).round().astype(np.int32):
        cv2.fillConvexPoly(image, corners, 1)
    return image.mean()


def test_street_trees_are_tall_and_overhang_the_road_above_4_m(site):
    for clearance in 1.5, 3.5, 9.0:
        plants.add_street_tree(site, np.eye(4), clearance)
        points = pop_points(site)
        assert 9.5 < points[:, 2].max() < 26
        assert points[:, 1].min() < -2
        assert points[np.hypot(*points[:, :2].T) > 0.9, 2].min() > 4


def test_park_trees_clear_a_road_3_5_m_away(site):
    for distant in False, True, True:
        plants.add_park_tree(site, np.eye(4), distant)
        assert len(site.instances[0].mesh.triangles) < (3500 if distant else 35_000)
        points = pop_points(site)
        assert 11 < points[:, 2].max() < 27
        assert (points[np.hypot(*points[:, :2].T) > 3.5, 2] > 4).all()


def test_garden_plants_stay_within_their_radius(site):
    for radius in 0.6, 1.8, 5.0:
        plants.add_garden_tree(site, np.eye(4), radius)
        plants.add_shrub(site, np.eye(4), radius)
        assert np.hypot(*pop_points(site)[:, :2].T).max() == pytest.approx(radius, rel=1e-4)


@pytest.mark.parametrize("height", [0.5, 1.1, 2.9])
def test_hedge_and_ivy_have_the_requested_size(height):
    site = Site("residential", 3, "europe")
    plants.add_hedge(site, np.eye(4), 9.0, height)
    points = pop_points(site)
    assert np.percentile(points[:, 2], 99) == pytest.approx(height, abs=0.2)
    assert np.ptp(points[:, 0]) == pytest.approx(9.5, abs=0.6)
    plants.add_ivy(site, np.eye(4), 4.0, height)
    points = pop_points(site)
    assert (points.min(axis=0) > (-0.1, -0.35, -0.5)).all() and (points.max(axis=0) < (4.1, 0, height + 0.1)).all()


def test_every_species_is_planted_and_has_a_valid_mesh():
    assert {name for roles in PLANTING_WEIGHTS.values() for names in roles.values() for name in names} == set(SPECIES)
    for seed, name in enumerate(SPECIES):
        mesh = Flora(seed, "usa", get_args(SeasonName)[seed % 4]).get_tree(name, FORM._replace(triangle_count=900))
        assert np.isfinite(mesh.positions).all() and np.isfinite(mesh.uvs).all(), name
        np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-4, err_msg=name)
        assert (mesh.labels == Label.VEGETATION).all() and mesh.colors.min() >= 0, name


def test_crown_is_opaque_in_summer_and_partly_open_in_winter():
    summer, winter = (Flora(1, "europe", season).get_tree("lime", FORM) for season in ("summer", "winter"))
    assert measure_crown_opacity(summer) > 0.93
    assert 0.7 < measure_crown_opacity(winter) < 0.93
    assert len(select_triangles(winter, "leaf")) == 0


def test_leaf_colours_follow_the_season():
    spring, summer, autumn = (compute_leaf_color("maple", season) for season in ("spring", "summer", "autumn"))
    assert summer.argmax() == 1 and spring[1] > 1.2 * summer[1]
    assert autumn[0] / autumn[1] > 1.5 * summer[0] / summer[1]
    assert compute_leaf_color("spruce", "winter").argmax() == 1
    assert compute_leaf_color("cherry", "spring").min() > 0.4


def test_snow_covers_part_of_a_bare_tree():
    mesh = SnowCover(StreetNetwork((), (), "")).cover_mesh(Flora(1, "europe", "winter").get_tree("oak", FORM))
    assert 0.1 < len(select_triangles(mesh, "snow")) / len(mesh.triangles) < 0.5


def test_lawns_are_dormant_in_a_japanese_winter_and_green_in_a_european_one():
    grass, asphalt = Material("grass", (0.1, 0.14, 0.04)), Material("asphalt")
    for seed in range(20):
        assert np.argmax(tint_ground_cover(grass, "japan", "winter", seed).color) == 0
        assert np.argmax(tint_ground_cover(grass, "europe", "winter", seed).color) == 1
    assert tint_ground_cover(asphalt, "japan", "winter", 0) is asphalt


def test_meshes_depend_on_the_seed_and_not_on_the_call_order():
    first, second, other = (Flora(seed, "europe", "summer") for seed in (1, 1, 2))
    second.get_tree("oak", FORM)
    expected, actual, different = (flora.get_tree("lime", FORM).positions for flora in (first, second, other))
    np.testing.assert_array_equal(actual, expected)
    assert not np.array_equal(different[:100], expected[:100])


def test_trees_along_a_street_share_a_species():
    site = Site("residential", 1, "europe")
    for x in range(0, 400, 10):
        plants.add_street_tree(site, create_transform(x, 6), 9.0, distant=True)
    meshes = [instance.mesh for instance in site.instances]
    assert max(map(meshes.count, meshes)) >= 32


def test_meshes_are_released_with_their_site():
    site = Site("residential", 1, "usa")
    plants.add_park_tree(site, np.eye(4))
    plants.add_hedge(site, np.eye(4), 1.0, 1.0)
    references = [weakref.ref(instance.mesh) for instance in site.instances]
    del site
    gc.collect()
    assert [reference() for reference in references] == [None, None]


@pytest.mark.parametrize("seed", range(5))
def test_skeleton_is_a_short_tree_that_tapers(seed):
    targets = np.random.default_rng(seed).uniform((-4, -4, 4), (4, 4, 12), (200, 3))
    positions, parents, radii, _ = grow_skeleton(np.outer(range(6), (0.0, 0, 1)), targets, 3.0, 0.7, (0.02, 0.3))
    assert connected_components(coo_array((np.ones(206), (np.arange(206), parents)), (206, 206)))[0] == 1
    assert (parents[6:] >= 3).all()
    assert (radii <= radii[parents]).all() and (radii[0], radii.min()) == pytest.approx((0.3, 0.02))
    length = np.linalg.norm(positions - positions[parents], axis=1).sum()
    assert length < 1.7 * minimum_spanning_tree(cdist(positions, positions)).sum()
