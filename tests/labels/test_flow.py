import cv2
import numpy as np
import pytest

from dataset_spec.classes import Label
from pycontrol.scene.model import Instance
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import StaticWorld, Street, make_box_mesh, make_camera, make_renderer

DIRECTIONS = [("flow", 2), ("flow_backward", 0)]


def track_surface_points(street, shot, other):
    """Each pixel's surface point in the other camera's frame, the triangles there, and each pixel's instance index."""
    (source_triangles, instance_indices), (target_triangles, _) = (
        raycast.get_camera_space_triangles(street.scene, street.get_state_at(frame.time_s)) for frame in (shot, other)
    )
    rays = raycast.make_pixel_rays(shot.intrinsics, 160, 120)
    _, triangle, weights = raycast.find_nearest_hits(source_triangles, rays)
    sky = 1e9 * rays @ shot.world_from_camera[:3, :3].T @ other.world_from_camera[:3, :3]
    points = np.where(shot.sky[..., None], sky, np.einsum("hwc,hwci->hwi", weights, target_triangles[triangle]))
    return points, target_triangles, np.where(shot.sky, -1, instance_indices[triangle])


@pytest.mark.parametrize(("name", "other"), DIRECTIONS)
def test_flow_and_occlusion_match_reference_ray_caster(street, street_shots, name, other):
    shot, other = street_shots[1], street_shots[other]
    points, triangles, instance_indices = track_surface_points(street, shot, other)
    target = raycast.project_points(other.intrinsics, points)
    np.testing.assert_allclose(getattr(shot, name), target - raycast.make_pixel_grid(160, 120), atol=0.002)
    assert all(
        (instance_indices == instance_index).sum() > 100
        for instance_index in (-1, Street.WHEEL_INDEX, Street.LIMB_INDEX)
    )

    inside = ((target >= -0.5) & (target < (159.5, 119.5))).all(axis=-1)
    visible = inside & (raycast.find_nearest_hits(triangles, points)[0] > 1 - 1e-6)
    valid = getattr(shot, f"{name}_valid")
    assert (inside & ~visible).mean() > 0.015
    assert not valid[~inside].any()
    assert (valid == visible).mean() > 0.99
    # The other frame's depth is sampled at pixel centres, so only pixels on an occlusion's outline may differ.
    outline = cv2.morphologyEx(other.semantic, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    columns, rows = np.rint(target[valid != visible]).astype(int).T
    assert (outline | (other.instance > 0))[rows, columns].all()


@pytest.mark.parametrize(("name", "other"), DIRECTIONS)
def test_static_flow_equals_the_flow_from_depth_and_pose(street_shots, name, other):
    shot = street_shots[1]
    static = ~shot.sky & (shot.instance == 0)
    assert np.abs(getattr(shot, name) - raycast.compute_static_flow(shot, street_shots[other]))[static].max() < 0.001


def test_warping_by_the_flow_matches_the_frame_best_at_zero_shift(street_shots):
    shot, next_shot = street_shots[:2]

    def compute_warp_error(shift):
        target = (raycast.make_pixel_grid(160, 120) + shot.flow + shift).astype(np.float32)
        warped = cv2.remap(next_shot.rgb, target, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return cv2.absdiff(warped, shot.rgb)[shot.flow_valid].mean()

    assert compute_warp_error((0, 0)) < 3
    assert all(
        compute_warp_error((0, 0)) < compute_warp_error(shift) for shift in [(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)]
    )


class MovingCameraWorld(StaticWorld):
    def __init__(self, instances, velocity):
        super().__init__(instances, None)
        self._velocity = np.array(velocity)

    def get_state_at(self, time_s, camera=None):
        position = self._velocity * time_s
        return super().get_state_at(time_s, make_camera(position, np.add(position, (1, 0, 0))))


def test_leftward_camera_motion_gives_rightward_flow_and_zero_sky_flow():
    shot = make_renderer(
        MovingCameraWorld([Instance(make_box_mesh((10, 11), (-3, 3), (-2, 2)))], (0, 5, 0)), ["flow"]
    ).render_shot(0)
    np.testing.assert_allclose(shot.flow[60, 80], (5, 0), atol=1e-4)
    np.testing.assert_allclose(shot.flow_backward[60, 80], (-5, 0), atol=1e-4)
    assert np.abs(shot.flow[shot.sky]).max() < 1e-6
    covered_sky = np.zeros((120, 160), bool)
    covered_sky[40:80, 110:115] = True
    assert np.array_equal(~shot.flow_valid, covered_sky)


def test_points_behind_other_camera_are_invalid_and_finite():
    shot = make_renderer(
        MovingCameraWorld([Instance(make_box_mesh((1, 1.2), (-3, 3), (-2, 2)))], (20, 0, 0)), ["flow"]
    ).render_shot(0)
    assert not shot.flow_valid.any() and not shot.flow.any()


def test_road_at_grazing_angle_does_not_self_occlude():
    road = Instance(make_box_mesh((-10, 900), (-900, 900), (-2, -1.5), Label.ROAD))
    wall = Instance(make_box_mesh((60, 61), (-900, 900), (-1.6, 900), Label.BUILDING))
    shot = make_renderer(MovingCameraWorld([road, wall], (13, 0, 0)), ["flow"]).render_shot(0)
    assert shot.flow_backward_valid.all()
