"""The C# player and its shaders, run on the stand-in, compared with analytic results and the built-in engine."""

import subprocess
from contextlib import closing
from dataclasses import fields, replace

import numpy as np
import pytest

from pycontrol.engines import PlayerEngineFactory, open_engine
from pycontrol.engines.unity.conformance import run_conformance_checks
from pycontrol.engines.unity.requests import TEXTURE_FIELDS
from pycontrol.scene.model import FrameState, Instance, Lamp, Light, Material, Scene, Skin
from pycontrol.scene.transforms import create_transform
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import (
    ALL_OUTPUTS,
    BLACK,
    UNIFORM_DAYLIGHT,
    Street,
    make_box_mesh,
    make_camera,
    make_emissive_material,
    make_renderer,
)


@pytest.fixture(scope="module")
def engine_factory(listening_player_address):
    with closing(PlayerEngineFactory("unity", connect=listening_player_address)) as factory:
        yield factory


def capture_instances(engine_factory, instances, camera, daylight=UNIFORM_DAYLIGHT, lamps=0):
    scene = Scene(tuple(instances), daylight)
    state = FrameState.at_rest(scene, camera)
    return open_engine(engine_factory, scene).capture_frame(replace(state, lamps=state.lamps + lamps))


@pytest.mark.parametrize("convention", ["opengl", "reversed-z"])
def test_depth_and_sky_mask_are_accurate_to_two_kilometres(launch_player, convention):
    engine_factory = launch_player(quirks=f"{convention} rounded-vertices")
    assert [result for result in run_conformance_checks(engine_factory.remote) if result.failure] == []

    # One wall per pair of columns, far from the origin. The distances include the depth slice boundaries.
    distances = np.sort([*np.geomspace(0.1, 2000, 60), 8, 8.004, 1000, 1000.5])
    walls = [
        Instance(
            make_box_mesh((z, z * 1.0001), (z * (0.62 - 0.02 * index), z * (0.64 - 0.02 * index)), (0, z)),
            create_transform(700, -400),
        )
        for index, z in enumerate(distances)
    ]
    capture = capture_instances(engine_factory, walls, make_camera((700, -400, 0), (701, -400, 0), 128, 4))
    np.testing.assert_array_equal(capture.slot[0], np.arange(128) // 2)
    np.testing.assert_allclose(capture.depth[0], distances.repeat(2), rtol=1e-3)
    assert capture.sky.tolist() == [[False] * 128] * 2 + [[True] * 128] * 2

    # A horizontal road is the worst case: 1/512 of a pixel is 0.3% of its depth at 2 km.
    camera = make_camera((0, 0, 1.5), (1, 0, 1.5), 16, 32, focal=760, centre=(7.5, 3.43))
    road = capture_instances(engine_factory, [Instance(make_box_mesh((-10, 3000), (-500, 500), (-1, 0)))], camera)
    np.testing.assert_allclose(road.depth[4:, 8], 1.5 * 760 / (np.arange(4, 32) - 3.43), rtol=2e-4)
    assert road.depth[4, 8] == pytest.approx(2000, rel=1e-3)
    assert road.sky[:4].all()


def test_ground_truth_equals_an_independent_ray_cast(engine_factory):
    street = Street()
    engine = open_engine(engine_factory, street.scene, "draft")
    for time_s in (0.3, 0.0):
        state = street.get_state_at(time_s)
        corners, slots = raycast.get_camera_space_triangles(street.scene, state)
        depth, hit, _ = raycast.find_nearest_hits(corners, raycast.make_pixel_rays(state.camera.intrinsics, 160, 120))
        capture, has_hit = engine.capture_frame(state), np.isfinite(depth)
        ids_match = (capture.slot == slots[hit]) & (capture.triangle == hit - np.searchsorted(slots, slots[hit]))
        # A centre within 1/256 of a pixel of an edge may fall on either side.
        assert np.mean(np.where(has_hit, ids_match, capture.sky)) > 0.998
        np.testing.assert_allclose(capture.depth[has_hit & ids_match], depth[has_hit & ids_match], rtol=1e-4)
        np.testing.assert_array_equal(engine.capture_depth(state), capture.depth)
        assert {street.BODY_INDEX, street.WHEEL_INDEX, street.LIMB_INDEX} < set(capture.slot.flat)


def test_skinning_with_eight_influences_reflection_and_nonuniform_scale(engine_factory):
    rng, box = np.random.default_rng(1), make_box_mesh((-1, 1), (0.2, 1), (-1, 0.5))
    joints = rng.permuted(np.tile(np.arange(400, dtype=np.int32), (len(box.positions), 1)), axis=1)[:, :8]
    skin = Skin(joints, rng.dirichlet(np.ones(8), len(joints)).astype(np.float32))
    scene = Scene(
        (Instance(replace(box, skin=skin), create_transform(9, heading=0.4) @ np.diag([1, -2, 1.5, 1])),),
        UNIFORM_DAYLIGHT,
    )
    bones = np.array([create_transform(*rng.normal(0, 0.5, 4)) for _ in range(400)], np.float32)
    state = replace(FrameState.at_rest(scene, make_camera()), bones={0: bones})
    corners, _ = raycast.get_camera_space_triangles(scene, state)
    depth = raycast.find_nearest_hits(corners, raycast.make_pixel_rays(state.camera.intrinsics, 160, 120))[0]
    assert np.isfinite(depth).sum() > 400
    assert np.sum(~np.isclose(open_engine(engine_factory, scene).capture_depth(state), depth, rtol=1e-4)) <= 2


def test_labels_and_fog_agree_with_the_built_in_engine(engine_factory):
    street = Street()
    actual = make_renderer(street, ALL_OUTPUTS, open_engine(engine_factory, street.scene)).render_shot(1)
    expected = make_renderer(street, ALL_OUTPUTS).render_shot(1)
    for name in ("semantic", "instance", "drivable", "flow_valid", "sky"):
        assert np.mean(getattr(actual, name) == getattr(expected, name)) > 0.997, name
    assert np.quantile(np.abs(actual.flow - expected.flow), 0.995) < 0.01
    assert [record.box_2d for record in actual.objects] == [record.box_2d for record in expected.objects]
    assert np.abs(actual.fog(20).image.astype(int) - expected.fog(20).image).mean() < 1.5


def test_the_edge_layer_splits_a_pixel_between_its_two_depths(engine_factory):
    # The near wall covers the left third of column 80.
    walls = [
        make_box_mesh((10, 10.001), (-1 / 30, 5), (-9, 9), material=make_emissive_material(0.9)),
        make_box_mesh((50, 51), (-99, 99), (-99, 99), material=make_emissive_material(0.3)),
    ]
    capture = capture_instances(engine_factory, map(Instance, walls), make_camera(height=1))
    edge = list(capture.edges.pixels).index(80)
    edge_values = [
        values[edge] for values in (capture.edges.near_coverage, capture.edges.near_depth, capture.edges.far_depth)
    ]
    np.testing.assert_allclose(edge_values, [1 / 3, 10, 50], rtol=1e-3)
    np.testing.assert_allclose(
        [capture.edges.near_radiance[edge, 0], capture.radiance[0, 80, 0]], [0.3, 0.5], rtol=3e-3
    )


@pytest.mark.parametrize("size", [(1, 1), (601, 3), (7, 333)])
def test_odd_frame_sizes_are_read_back_correctly(engine_factory, size):
    camera, upper_left = make_camera(width=size[0], height=size[1]), make_box_mesh((10, 11), (-0.01, 99), (-0.01, 99))
    rows, columns = np.mgrid[: size[1], : size[0]]
    expected_sky = (2 * rows >= size[1]) | (2 * columns >= size[0])
    np.testing.assert_array_equal(capture_instances(engine_factory, [Instance(upper_left)], camera).sky, expected_sky)


def create_solid_texture(*color):
    return np.full((2, 2, 3), color, np.uint8)


MATT = Material("matt", (0.5, 0.4, 0.3), reflectance=0.0)
GLOSSY = Material("glossy", (0.5, 0.4, 0.3), roughness=0.5)
# For each `Material` field: a base material, and a value that changes its appearance.
LOOKS = {
    "color": (MATT, (0.1, 0.6, 0.2)),
    "roughness": (replace(GLOSSY, metallic=1.0), 0.9),
    "metallic": (GLOSSY, 1.0),
    "reflectance": (GLOSSY, 0.3),
    "clearcoat": (BLACK, True),
    "transmission": (replace(MATT, color=(0.5, 0.5, 0.5)), 0.9),
    "translucency": (MATT, 0.6),
    "emission_nits": (MATT, (3000.0, 0.0, 1000.0)),
    "lamp": (make_emissive_material(0.5), Lamp.BRAKE),
    "tinted": (MATT, True),
    "color_map": (MATT, create_solid_texture(200, 90, 30)),
    "normal_map": (MATT, create_solid_texture(204, 200, 200)),
    "metallic_roughness_map": (replace(GLOSSY, metallic=1.0), create_solid_texture(0, 230, 60)),
    "emission_map": (
        make_emissive_material(0.5, color_map=create_solid_texture(9, 9, 9)),
        create_solid_texture(200, 90, 30),
    ),
    "alpha_map": (MATT, create_solid_texture(127, 127, 127)),
    "stain_map": (MATT, create_solid_texture(120, 200, 30)),
    "stain_scale": (replace(MATT, stain_map=np.tile(np.uint8([[[40] * 3], [[250] * 3]]).repeat(8, 0), (1, 2, 1))), 3.0),
    "wetness_map": (replace(GLOSSY, color=(0.02, 0.02, 0.02), reflectance=0.3), create_solid_texture(255, 255, 255)),
}


def test_every_material_field_renders_as_in_the_built_in_engine(engine_factory):
    assert LOOKS.keys() == {field.name for field in fields(Material)} - {"name", "tile_m"} > set(TEXTURE_FIELDS)
    materials = [
        variant
        for name, (base_material, value) in LOOKS.items()
        for variant in (base_material, replace(base_material, **{name: value}))
    ]
    tiles = []
    for index, material in enumerate(materials):
        builder = MeshBuilder()
        builder.add_quad((-0.5, -0.5, 0), (0.5, -0.5, 0), (0.5, 0.5, 0), (-0.5, 0.5, 0), Paint(material))
        mesh = builder.build()
        mesh = replace(mesh, uvs=mesh.positions[:, :2] * np.float32([0.1, -0.1]) + np.float32(0.25))
        tiles.append(Instance(mesh, create_transform(index // 2 * 2 - 17, -(index % 2) * 2), tint=(1.0, 0.5, 0.2)))
    sunny = replace(
        UNIFORM_DAYLIGHT, sun_direction=np.array([0.48, 0.36, 0.8]), sun_irradiance=np.array([2.0, 1.8, 1.5])
    )
    camera = make_camera((0, 0, 40), (0, 0, 0), 300, 40, focal=320, centre=(150, 10))
    actual, expected = (
        capture_instances(variant, tiles, camera, sunny).radiance[10:27:16, 14:290:16]
        for variant in (engine_factory, "builtin")
    )
    for column, name in enumerate(LOOKS):
        assert np.abs(np.diff(expected[:, column], axis=0)).max() > 0.02, f"{name} has no measurable effect"
        np.testing.assert_allclose(actual[:, column], expected[:, column], rtol=0.06, atol=0.006, err_msg=name)


def test_alpha_cutouts_match_the_built_in_engine(engine_factory):
    alpha_map = np.random.default_rng(0).integers(0, 256, (4, 8, 1), np.uint8).repeat(3, axis=2)
    builder = MeshBuilder()
    builder.add_quad(
        (5, -3, -2), (5, 3, -2), (5, 3, 2), (5, -3, 2), Paint(replace(MATT, alpha_map=alpha_map, tile_m=2.3))
    )
    actual, expected = (
        capture_instances(variant, [Instance(builder.build())], make_camera(centre=(80.2, 60.3)))
        for variant in (engine_factory, "builtin")
    )
    assert 0.3 < actual.sky[25:95, 25:135].mean() < 0.7
    assert np.mean(actual.sky == expected.sky) > 0.998


def test_lamp_follows_the_inverse_square_law(engine_factory):
    night = replace(UNIFORM_DAYLIGHT, sky=0 * UNIFORM_DAYLIGHT.sky, ground=np.zeros(3), dark=True)
    road = make_box_mesh((-9, 9), (-9, 9), (-1, 0), material=MATT)
    lamp = Light((1.0, -2.0, 4.0), (0.0, 0.0, -1.0), (3e5, 3e5, 3e5), 0.2, 0.5)
    instances, camera = [Instance(replace(road, lights=(lamp,)))], make_camera((0, 0, 10), (0, 0, 0), 41, 61, focal=50)
    radiance = capture_instances(engine_factory, instances, camera, night, Lamp.DARK.value).radiance
    np.testing.assert_allclose(radiance[40, 25], np.array(MATT.color) / np.pi * 30 / 4**2, rtol=3e-3)
    assert not radiance[20].any()
    assert not capture_instances(engine_factory, instances, camera, night).radiance.any()


def test_roof_occludes_sky_light(engine_factory):
    ground, roof = (
        make_box_mesh((-40, 40), (-40, 40), (-1, 0), material=MATT),
        make_box_mesh((4, 12), (0, 8), (1, 1.1), material=MATT),
    )
    capture = capture_instances(
        engine_factory, [Instance(ground), Instance(roof)], make_camera((0, 0, 0.8), (8, 0, 0), 81, 21, focal=40)
    )
    occluded_radiance, unoccluded_radiance = capture.radiance[10, [20, 75], 0]
    assert occluded_radiance < 0.4 * unoccluded_radiance
    assert unoccluded_radiance == pytest.approx(0.5 * 0.7, rel=0.05)


def test_reported_asset_checksum_changes_only_when_an_asset_is_edited(create_stand_in, tmp_path):
    (tmp_path / "Assets").mkdir()
    devices = []
    for content in "original", "original", "modified":
        (tmp_path / "Assets/Wall.mat").write_text(content)
        command = [create_stand_in(), "-projectPath", tmp_path, "--fogtown-port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as editor:
            try:
                with closing(PlayerEngineFactory("unity", connect=editor.stdout.readline().split()[-1])) as factory:
                    devices.append(factory.remote.capabilities.device)
            finally:
                editor.kill()
    assert devices[0] == devices[1] != devices[2]
