"""Depth, classes, normals, the drivable area and stereo, on a hand-made street."""

import cv2
import numpy as np
import pytest

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import (
    ALL_OUTPUTS,
    SKY_RADIANCE,
    Street,
    make_box_mesh,
    make_camera,
    render_static_shot,
)


def test_depth_and_labels_agree_with_an_independent_ray_caster(street, street_shots):
    shot = street_shots[1]
    corners, instance_indices = raycast.get_camera_space_triangles(street.scene, street.get_state_at(shot.time_s))
    depth, triangle, _ = raycast.find_nearest_hits(corners, raycast.make_pixel_rays(shot.intrinsics, 160, 120))
    labels = np.concatenate([instance.mesh.labels for instance in street.scene.instances])
    ids = np.array([instance.object_id for instance in street.scene.instances])[instance_indices]
    np.testing.assert_allclose(shot.depth, depth, rtol=1e-4)
    assert np.array_equal(shot.semantic, np.where(np.isinf(depth), Label.SKY, labels[triangle]))
    assert np.array_equal(shot.instance, np.where(np.isinf(depth), 0, ids[triangle]))
    assert len(np.unique(shot.semantic)) == 7


def test_pixels_unproject_onto_their_labelled_surfaces(street_shots):
    for shot in street_shots:
        points = raycast.unproject_to_world(shot)
        np.testing.assert_allclose(points[shot.semantic == Label.ROAD][:, 2], 0, atol=1e-4)
        np.testing.assert_allclose(points[shot.semantic == Label.BUILDING][:, 0], Street.WALL_X, atol=1e-4)
        from_axis = np.abs(points[shot.semantic == Label.POLE][:, :2] - Street.POLE).max(axis=1)
        np.testing.assert_allclose(from_axis, 0.2, atol=1e-4)


def test_sky_mask_sky_class_and_infinite_depth_are_the_same_pixels(street_shots):
    shot = street_shots[0]
    assert 0.1 < shot.sky.mean() < 0.9
    assert np.array_equal(shot.sky, shot.semantic == Label.SKY)
    assert not shot.instance[shot.sky].any() and not shot.normals[shot.sky].any()


def test_window_pixels_carry_the_cars_depth_class_and_instance(street, street_shots):
    shot = street_shots[0]
    camera_from_car = np.linalg.inv(shot.world_from_camera) @ street.get_state_at(0).world_from_mesh[Street.BODY_INDEX]
    centre = raycast.transform_points(camera_from_car, np.array([0, 0, 1.4]))
    column, row = np.rint(raycast.project_points(shot.intrinsics, centre)).astype(int)
    assert shot.depth[row, column] == pytest.approx(centre[2], abs=0.05)
    assert (shot.semantic[row, column], shot.instance[row, column]) == (Label.CAR, Street.CAR)


def test_colour_edges_align_with_depth_edges():
    # The block's outline is exactly between pixels: columns 60 to 99 and rows 50 to 69.
    shot = render_static_shot([Instance(make_box_mesh((10, 11), (-2, 2), (-1, 1)))])
    expected = np.zeros((120, 160), bool)
    expected[50:70, 60:100] = True
    assert np.array_equal(~shot.sky, expected)
    darkness = 1 - shot.view.decode_radiance()[45:75, 55:105, 1] / SKY_RADIANCE
    centroid = np.average(raycast.make_pixel_grid(160, 120)[45:75, 55:105], axis=(0, 1), weights=darkness)
    np.testing.assert_allclose(centroid, (79.5, 59.5), atol=0.1)


def test_normals_are_those_of_the_surfaces_in_the_cameras_frame(street, street_shots):
    shot = street_shots[1]
    in_world = shot.normals @ shot.world_from_camera[:3, :3].T
    assert np.abs(in_world[shot.semantic == Label.ROAD] - (0, 0, 1)).max() < 1e-6
    assert np.abs(in_world[shot.semantic == Label.BUILDING] - (-1, 0, 0)).max() < 1e-6
    rays = raycast.make_pixel_rays(shot.intrinsics, 160, 120)
    corners, _ = raycast.get_camera_space_triangles(street.scene, street.get_state_at(shot.time_s))
    hit = corners[raycast.find_nearest_hits(corners, rays)[1]][~shot.sky]
    normals = shot.normals[~shot.sky]
    assert np.abs(np.einsum("pci,pi->pc", hit[:, 1:] - hit[:, :1], normals)).max() < 1e-4
    assert (np.einsum("pi,pi->p", normals, rays[~shot.sky]) < 0).all()
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-6)


def test_drivable_area_is_visible_road_with_ego_lane_marked(street_shots):
    shot = street_shots[1]
    y, road = raycast.unproject_to_world(shot)[..., 1], shot.semantic == Label.ROAD
    assert np.array_equal(shot.drivable > 0, road)
    assert np.array_equal(shot.drivable == 2, road & (y > Street.LANE_Y[0]) & (y < Street.LANE_Y[1]))
    assert set(np.unique(shot.drivable)) == {0, 1, 2}


def test_disparity_maps_to_corresponding_right_view_pixel(street_shots):
    left, right = street_shots[1], street_shots[1].right
    np.testing.assert_allclose(
        raycast.compute_static_flow(left, right)[~left.sky], np.outer(-left.disparity[~left.sky], (1, 0)), atol=1e-4
    )
    assert not left.disparity[left.sky].any()
    target = (raycast.make_pixel_grid(160, 120) - left.disparity[..., None] * (1, 0)).astype(np.float32)
    # Inverse depth is linear across a plane, so it interpolates exactly.
    ratio = cv2.remap(1 / right.depth, target, None, cv2.INTER_LINEAR)[~left.sky] * left.depth[~left.sky]
    assert np.mean(np.abs(ratio - 1) < 1e-3) > 0.85
    foggy_left, foggy_right = (view.fog(30).image for view in (left, right))
    difference = cv2.absdiff(cv2.remap(foggy_right, target, None, cv2.INTER_LINEAR), foggy_left)
    assert np.median(difference[left.semantic == Label.BUILDING]) <= 1


@pytest.mark.parametrize(("width", "height"), [(1242, 375), (601, 333), (1, 1), (1, 7)])
def test_labels_are_correct_at_odd_and_tiny_resolutions(width, height):
    camera = make_camera(width=width, height=height, focal=200.0)
    wall = Instance(make_box_mesh((10, 11), (-4.012, 5.012), (-2.012, 3.012), Label.TRUCK), object_id=1)
    shot = render_static_shot([wall], camera, ALL_OUTPUTS, quality="draft")
    x, y, _ = np.moveaxis(10 * raycast.make_pixel_rays(camera.intrinsics, width, height), -1, 0)
    covered = (x > -5.012) & (x < 4.012) & (y > -3.012) & (y < 2.012)
    np.testing.assert_allclose(shot.depth, np.where(covered, 10, np.inf), rtol=1e-5)
    assert np.array_equal(shot.instance, covered)
    assert shot.objects[0].visible_pixels == covered.sum() and shot.objects[0].visible_fraction == 1
    assert np.abs(shot.flow).max() < 1e-4 and shot.flow_valid.all()
    assert np.mean((shot.fog(1000).image[..., 1] < 130) == covered) > 0.995
