"""The ground-truth checks of the synthetic scenes, repeated on the stored files of a generated city."""

from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import shapely

from dataset_spec import open_dataset, srgb
from dataset_spec.classes import Label
from dataset_spec.recipe import Recipe
from pycontrol import Simulation
from pycontrol.export.gltf import encode_glb
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.world.world import build_world
from tests.oracles import raycast
from tests.oracles.glb import render_exported_depth
from tests.oracles.synthetic_scenes import ALL_OUTPUTS

WIDTH, HEIGHT = 480, 270
SETTINGS = {"seed": 7, "outputs": ALL_OUTPUTS, "camera": {"width": WIDTH, "height": HEIGHT, "cx": 225.5, "cy": 140.25}}
# Following a car makes sure that a large moving object is in view.
SEQUENCE = {"city": "downtown", "trajectory": "follow", "traffic": {"vehicles": 0.5, "pedestrians": 0.3}}
RECIPE = Recipe(**SETTINGS, sequences=[SEQUENCE | {"frames": 3}])


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    directory = tmp_path_factory.mktemp("dataset")
    generate_dataset(RECIPE, directory, workers=2)
    return list(open_dataset(directory))


def warp_image(image, flow, interpolation=cv2.INTER_LINEAR):
    target = (raycast.make_pixel_grid(WIDTH, HEIGHT) + flow).astype(np.float32)
    return cv2.remap(image, target, None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def test_depth_agrees_with_an_independent_ray_caster_on_the_exported_scene(frames):
    world = build_world(RECIPE, RECIPE.sequences[0])
    depth = render_exported_depth(encode_glb(world.scene, world.get_frame_state(0)), stride=5)
    agrees = np.isclose(frames[0].depth[::5, ::5], depth, rtol=1e-4)
    # A ray that grazes an outline can fall either side of it in float32.
    assert agrees.mean() > 0.998
    on_objects = frames[0].instance[::5, ::5] > 0
    assert on_objects.sum() > 20 and agrees[on_objects].mean() > 0.98


def test_the_api_captures_what_the_pipeline_writes(frames):
    with Simulation(**SETTINGS, **SEQUENCE) as simulation:
        simulation.step(0.05)
        simulation.step(0.15)
        shot, frame = simulation.capture(), frames[2]
    for field in ("rgb", "depth", "sky", "world_from_camera", "disparity", *shot.labels):
        assert np.array_equal(getattr(shot, field), getattr(frame, field)), field
    assert shot.objects == frame.objects
    assert np.array_equal(shot.fog(150).image, frame.weather["high"].image)
    assert np.array_equal(shot.right.fog(150).image, frame.right.weather["high"].image)


def test_sky_is_the_same_pixels_everywhere_and_roads_lie_on_the_ground(frames):
    frame = frames[0]
    assert np.array_equal(frame.sky, np.isinf(frame.depth)) and np.array_equal(frame.sky, frame.semantic == Label.SKY)
    road = frame.semantic == Label.ROAD
    assert frame.sky.any() and road.mean() > 0.1
    assert np.abs(raycast.unproject_to_world(frame)[road][:, 2]).max() < 0.05
    assert np.array_equal(frame.instance > 0, frame.semantic >= Label.PERSON)
    assert (frame.drivable[-5:, 220:230] != 1).all() and (frame.drivable == 1).any() and (frame.drivable == 2).any()


def test_the_map_has_a_road_under_the_camera(frames):
    svg_root = ElementTree.parse(frames[0]._root / "sequence0/map.svg").getroot()
    rings = svg_root.find("*[@fill='#a8a8a8']").get("d").strip("MZ").split("ZM")
    points = raycast.unproject_to_world(frames[0])[HEIGHT // 2 :: 7, ::7] * (1, -1, 1)
    crossings = sum(
        shapely.contains_xy(shapely.Polygon(np.loadtxt(ring.split(), delimiter=",")), points[..., 0], points[..., 1])
        for ring in rings
    )
    labels = frames[0].semantic[HEIGHT // 2 :: 7, ::7]
    assert (crossings % 2)[labels == Label.ROAD].mean() > 0.95
    assert (crossings % 2)[labels == Label.SIDEWALK].mean() < 0.2


def test_static_flow_equals_the_flow_from_depth_and_pose(frames):
    before, frame, after = frames
    for flow, valid, other in (
        (frame.flow, frame.flow_valid, after),
        (frame.flow_backward, frame.flow_backward_valid, before),
    ):
        static = valid & ~frame.sky & (frame.instance == 0)
        assert static.mean() > 0.4 and np.abs(flow[static]).max() > 5
        assert np.abs(flow - raycast.compute_static_flow(frame, other))[static].max() < 0.02


def test_static_points_reproject_between_two_frames(frames):
    frame, other = frames[0], frames[2]
    flow = np.nan_to_num(raycast.compute_static_flow(other, frame))
    expected = raycast.transform_points(np.linalg.inv(frame.world_from_camera), raycast.unproject_to_world(other))[
        ..., 2
    ]
    is_static = (other.instance == 0) & (warp_image(frame.instance, flow, cv2.INTER_NEAREST) == 0)
    error = np.abs(warp_image(1 / frame.depth, flow) * expected - 1)[~other.sky & is_static]
    assert np.median(error) < 1e-3 and np.mean(error < 0.02) > 0.8


def test_warping_by_the_flow_matches_colours_and_instances(frames):
    frame, next_frame = frames[:2]

    def error(offset):
        return cv2.absdiff(warp_image(next_frame.rgb, frame.flow + offset), frame.rgb)[frame.flow_valid].mean()

    assert all(error((0, 0)) < error(shift) for shift in [(0.5, 0), (-0.5, 0), (0, 0.5), (0, -0.5)])
    is_same_instance = warp_image(next_frame.instance, frame.flow, cv2.INTER_NEAREST) == frame.instance
    assert is_same_instance[frame.flow_valid & (frame.instance > 0)].mean() > 0.9


def test_colour_depth_and_label_edges_match_best_at_zero_shift(frames):
    def compute_gradient_magnitude(image):
        return np.hypot(*np.gradient(image.astype(float)))

    colour = compute_gradient_magnitude(frames[1].rgb.mean(axis=2))
    shifts = [(row_shift, column_shift) for row_shift in (-1, 0, 1) for column_shift in (-1, 0, 1)]
    for other in (compute_gradient_magnitude(frames[1].sky), compute_gradient_magnitude(frames[1].semantic) > 0):
        assert max(shifts, key=lambda shift: (colour * np.roll(other, shift, (0, 1))).sum()) == (0, 0)


def test_objects_agree_with_the_instance_image(frames):
    frame = frames[1]
    points = raycast.unproject_to_world(frame)
    assert {record.instance for record in frame.objects if record.box_2d} == set(np.unique(frame.instance)) - {0}
    assert len(frame.objects) > 5
    for record in frame.objects:
        rows, columns = np.nonzero(frame.instance == record.instance)
        assert record.visible_pixels == len(rows) and 0 <= record.visible_fraction <= 1
        if len(rows):
            assert record.box_2d == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            in_box = raycast.transform_points(np.linalg.inv(record.box_3d.world_from_box), points[rows, columns])
            assert (np.abs(in_box) <= np.array(record.box_3d.size) / 2 + 0.005).all()


def test_velocities_match_how_far_the_cars_move(frames):
    before, current, after = (
        {record.instance: record for record in frame.objects if record.label == Label.CAR} for frame in frames
    )
    cars = sorted(before.keys() & current.keys() & after.keys())
    measured = [np.subtract(after[car].box_3d.centre, before[car].box_3d.centre) / 0.2 for car in cars]
    assert np.abs(measured).max() > 1
    np.testing.assert_allclose([current[car].velocity for car in cars], measured, atol=0.3)


def test_the_foggy_image_can_be_rebuilt_away_from_edges_and_highlights(frames):
    frame = frames[0]
    fog, t = frame.weather["high"], frame.weather["high"].transmission[..., None]
    rebuilt = srgb.srgb_from_linear(srgb.linear_from_srgb(frame.rgb) * t + fog.airlight * (1 - t))
    close = (cv2.absdiff(rebuilt, fog.image) <= 1).all(axis=2)
    smooth = cv2.morphologyEx(t, cv2.MORPH_GRADIENT, np.ones((3, 3))) < 0.01
    # The remaining errors are wires that pass between the centre rays.
    assert smooth.mean() > 0.4 and close[smooth & (frame.rgb < 255).all(axis=2)].mean() > 0.99
