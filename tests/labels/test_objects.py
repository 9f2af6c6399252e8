from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_spec.classes import Label
from dataset_spec.objects import ObjectRecord
from pycontrol.labels.silhouette import rasterise_silhouette
from pycontrol.scene.model import Instance
from pycontrol.scene.transforms import create_transform
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import Street, make_box_mesh, make_camera, render_static_shot

# From the origin, its front face covers columns 60 to 99 and rows 50 to 69.
CAR = make_box_mesh((10, 12), (-2, 2), (-1, 1), Label.CAR)


def render_single_record(*instances):
    (record,) = render_static_shot(instances, outputs=["objects"]).objects
    return record


def test_fully_visible_car_has_exact_boxes():
    record = render_single_record(Instance(CAR, object_id=4))
    assert (record.instance, record.label) == (4, Label.CAR)
    assert record.box_2d == record.box_2d_full == (60, 50, 100, 70)
    assert (record.visible_pixels, record.visible_fraction, record.truncation) == (800, 1, 0)
    np.testing.assert_allclose([record.box_3d.centre, record.box_3d.size], [(11, 0, 0), (2, 4, 2)], atol=1e-6)


def test_partial_occlusion_reduces_visible_box_and_fraction():
    record = render_single_record(Instance(CAR, object_id=1), Instance(make_box_mesh((4.9, 5), (0.5, 3), (-3, 3))))
    assert (record.box_2d, record.box_2d_full) == ((70, 50, 100, 70), (60, 50, 100, 70))
    assert record.visible_fraction == 0.75


def test_fully_occluded_car_has_no_visible_box():
    record = render_single_record(Instance(CAR, object_id=1), Instance(make_box_mesh((4, 5), (-3, 3), (-3, 3))))
    assert (record.box_2d, record.box_2d_full, record.visible_fraction) == (None, (60, 50, 100, 70), 0)
    assert record.distance_m == pytest.approx(11)


def test_car_half_outside_image_has_half_truncation():
    (record,) = render_static_shot([Instance(CAR, object_id=1)], make_camera(centre=(-0.5, 59.5)), ["objects"]).objects
    assert record.truncation == pytest.approx(0.5)
    assert (record.box_2d, record.visible_fraction) == ((0, 50, 20, 70), 1)


def test_bus_crossing_near_plane_is_truncated():
    record = render_single_record(Instance(make_box_mesh((-5, 5), (2.02, 4), (-1.01, 1.01), Label.BUS), object_id=1))
    assert record.visible_fraction == 1 and record.truncation > 0.99
    assert record.box_2d == record.box_2d_full == (0, 20, 40, 100)


def test_cars_behind_or_beside_the_view_are_not_listed():
    cars = [
        Instance(CAR, create_transform(*position), object_id=index + 1)
        for index, position in enumerate([(-20, 0), (0, 12.5)])
    ]
    assert render_static_shot(cars, outputs=["objects"]).objects == ()


def test_box_3d_follows_rotation_and_scale():
    mesh = make_box_mesh((-2, 2), (-1, 1), (0, 1), Label.TRUCK)
    box = render_single_record(Instance(mesh, create_transform(20, 3, -1, heading=0.7, scale=1.5), object_id=1)).box_3d
    np.testing.assert_allclose([box.centre, box.size], [(20, 3, -0.25), (6, 3, 1.5)], atol=1e-6)
    assert box.heading == pytest.approx(0.7)
    np.testing.assert_allclose(
        box.corners[7], raycast.transform_points(create_transform(20, 3, -1, 0.7), np.array([3, 1.5, 1.5]))
    )


def test_contrast_is_the_median_transmission_of_the_visible_pixels():
    shot = render_static_shot([Instance(CAR, create_transform(20, 9), object_id=1)], outputs=["objects", "instance"])
    assert shot.objects[0].contrast.keys() == {"low", "medium", "high"}
    for name, contrast in shot.objects[0].contrast.items():
        assert contrast == pytest.approx(np.median(shot.weather[name].transmission[shot.instance == 1]), abs=1e-3)


def test_boxes_are_tight_and_contain_masks_during_camera_rotation(street_shots):
    for shot in street_shots:
        assert [record.instance for record in shot.objects] == [Street.CAR, Street.LIMB, Street.HIDDEN_CAR]
        car, limb, occluded = shot.objects
        assert occluded.box_2d is None and (car.velocity, limb.label) == ((1, 3, 0), Label.PERSON)
        for record in (car, limb):
            rows, columns = np.nonzero(shot.instance == record.instance)
            assert record.box_2d == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            points = raycast.unproject_to_world(shot)[rows, columns]
            in_box = raycast.transform_points(np.linalg.inv(record.box_3d.world_from_box), points)
            assert (np.abs(in_box) <= np.array(record.box_3d.size) / 2 + 1e-4).all()
            assert ObjectRecord.model_validate_json(record.model_dump_json()).box_3d == record.box_3d


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.floats(-1, 6))
def test_silhouettes_match_ray_casting_even_across_the_cameras_plane(seed, distance):
    corners = (np.random.default_rng(seed).normal(size=(4, 3, 3)) + np.array([0, 0, distance])).astype(np.float32)
    intrinsics = make_camera(width=31, height=23, focal=20.0).intrinsics
    mask, extent = np.zeros((23, 31), np.uint8), np.array([np.inf, np.inf, -np.inf, -np.inf])
    image_from_mesh = np.eye(4)
    image_from_mesh[:3, :3] = intrinsics
    mesh = replace(make_box_mesh((0, 1), (0, 1), (0, 1)), triangles=np.arange(12, dtype=np.int32).reshape(4, 3))
    rasterise_silhouette(mesh, corners.reshape(-1, 3), image_from_mesh, mask, extent)
    depth = raycast.find_nearest_hits(corners.astype(float), raycast.make_pixel_rays(intrinsics, 31, 23))[0]
    assert np.array_equal(mask, np.isfinite(depth))
    rows, columns = np.nonzero(mask)
    assert ((columns >= extent[0]) & (rows >= extent[1]) & (columns <= extent[2]) & (rows <= extent[3])).all()
