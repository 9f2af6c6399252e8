"""A scripted camera against trees, poles and parked cars."""

import numpy as np
import pytest
import shapely
import trimesh

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from pycontrol.scene.transforms import create_transform
from pycontrol.world.mesh_queries import find_triangles_in_box, intersect_segments, slice_triangles
from pycontrol.world.motion import ScriptedMotion
from pycontrol.world.trajectories.collisions import find_collisions
from pycontrol.world.trajectories.poses import compose_poses
from pycontrol.world.trajectories.scripted import find_main_junction
from tests.oracles.streets import FlatCity
from tests.oracles.synthetic_scenes import make_box_mesh

INSTANCES = (
    Instance(make_box_mesh((-0.05, 0.05), (-0.05, 0.05), (0, 6), Label.POLE), create_transform(10, 0)),
    Instance(
        make_box_mesh((-2, 2), (-0.9, 0.9), (0, 1.5), Label.CAR), create_transform(30, 0, 0, np.pi / 2), object_id=1
    ),
    Instance(make_box_mesh((49.95, 50.05), (0.1, 0.2), (2.95, 3.05), Label.VEGETATION)),
    Instance(make_box_mesh((70, 70.02), (-20, 20), (6.99, 7.01), Label.STATIC)),
)


@pytest.mark.parametrize(
    ("start", "velocity", "expected"),
    [
        ((0, 0, 1), (10, 0, 0), [("a pole", 1.0), ("a parked car", 2.9)]),
        ((0, 0, 3), (10, 0, 0), [("a pole", 1.0), ("a tree or a hedge", 5.0)]),
        ((0, 0, 3), (900, 0, 0), [("a pole", 0.0)]),
        ((0, 0, 7), (10, 0, 0), []),
        ((0, 2.5, 1), (10, 0, 0), []),
        ((30, 1.5, 1), (0, 0, 0), [("a parked car", 0.0)]),
    ],
)
def test_collisions_with_meshes_have_their_class_and_time(start, velocity, expected):
    def path(times):
        return compose_poses(start + times[:, None] * velocity, np.tile(np.eye(3), (len(times), 1, 1)))

    collisions = find_collisions(path, np.arange(10.0), FlatCity(None, instances=INSTANCES))
    assert [(collision.obstacle, round(collision.time_s, 1)) for collision in collisions] == expected


def test_segment_intersections_agree_with_trimesh():
    rng = np.random.default_rng(0)
    corners, starts, ends = rng.normal(size=(60, 3, 3)), rng.normal(size=(40, 3)), rng.normal(size=(40, 3))
    expected = np.zeros((40, 60), bool)
    for index, triangle in enumerate(corners):
        normal = np.cross(triangle[1] - triangle[0], triangle[2] - triangle[0])
        points, is_crossing = trimesh.intersections.plane_lines(triangle[0], normal, np.stack([starts, ends]))
        weights = trimesh.triangles.points_to_barycentric(np.tile(triangle, (len(points), 1, 1)), points)
        expected[is_crossing, index] = (weights >= 0).all(axis=1)
    assert expected.sum() > 50
    assert np.array_equal(intersect_segments(starts, ends, corners), expected)


def test_slice_of_a_box_is_its_outline():
    corners, labels = find_triangles_in_box(INSTANCES, np.array([20, -9, 1]), np.array([40, 9, 1]))
    outline = shapely.multilinestrings(shapely.linestrings(slice_triangles(corners, 1.0)))
    assert set(labels) == {Label.CAR}
    assert (outline.length, *outline.bounds) == pytest.approx((11.6, 29.1, -2, 30.9, 2))


@pytest.mark.parametrize(("pole_height_m", "expected_z"), [(6, 8), (12, 14)])
def test_the_default_orbit_rises_above_obstacles(network_factory, recipe_factory, pole_height_m, expected_z):
    network, recipe = network_factory("residential", 12), recipe_factory(trajectory="orbit", frames=1)
    pole = make_box_mesh((-11, -9), (-1, 1), (0, pole_height_m), Label.POLE)
    city = FlatCity(network, instances=(Instance(pole, create_transform(*find_main_junction(network))),))
    assert ScriptedMotion(recipe, recipe.sequences[0], city).camera(np.zeros(1))[0, 2, 3] == pytest.approx(expected_z)
