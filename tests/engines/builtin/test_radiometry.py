"""Light, against closed forms and Mitsuba."""

from dataclasses import replace

import mitsuba as mi
import numpy as np
import pytest

from benchmarks.mitsuba_peer import load_scene
from pycontrol.engines import open_engine
from pycontrol.scene.model import FrameState, Instance, Lamp, Light, Material, Scene
from pycontrol.scene.transforms import normalize
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from tests.oracles.raycast import make_pixel_rays
from tests.oracles.synthetic_scenes import (
    BLACK,
    SKY_RADIANCE,
    UNIFORM_DAYLIGHT,
    make_box_mesh,
    make_camera,
    make_emissive_material,
)

GREY = Material("grey", (0.5, 0.5, 0.5), reflectance=0.0)
NIGHT = replace(UNIFORM_DAYLIGHT, sky=UNIFORM_DAYLIGHT.sky * 0, ground=np.zeros(3), exposure=0.1, dark=True)
SUN = replace(NIGHT, sun_direction=normalize(np.array([0.6, 0.0, 0.8])), sun_irradiance=np.full(3, 2.0), dark=False)
FROM_ABOVE = make_camera((0, -0.001, 10), (0, 0, 0), width=32, height=32, focal=32.0)

both_qualities = pytest.mark.parametrize("quality", ["standard", "reference"])


def make_plane(material, z=0.0, x=(-500, 500)):
    builder = MeshBuilder()
    builder.add_quad((x[0], -500, z), (x[1], -500, z), (x[1], 500, z), (x[0], 500, z), Paint(material))
    return builder.build()


def capture_meshes(meshes, light, quality, camera=FROM_ABOVE, lamps=Lamp.DARK):
    scene = Scene(tuple(map(Instance, meshes)), light)
    state = replace(FrameState.at_rest(scene, camera), lamps=np.full(len(meshes), lamps, np.uint8))
    return open_engine("builtin", scene, quality).capture_frame(state)


def compute_ground_points(camera):
    directions = make_pixel_rays(camera.intrinsics, camera.width, camera.height) @ camera.world_from_camera[:3, :3].T
    eye = camera.world_from_camera[:3, 3]
    return eye - directions * eye[2] / directions[..., 2:]


@pytest.mark.parametrize("quality", ["draft", "standard", "reference"])
def test_diffuse_ground_reflects_albedo_times_irradiance(quality):
    light = replace(UNIFORM_DAYLIGHT, sun_direction=SUN.sun_direction, sun_irradiance=SUN.sun_irradiance)
    expected = 0.5 * (SKY_RADIANCE + 2.0 * 0.8 / np.pi)
    assert capture_meshes([make_plane(GREY)], light, quality).radiance == pytest.approx(expected, rel=0.01)


def test_white_furnace():
    white = replace(GREY, color=(1.0, 1.0, 1.0))
    boxes = [
        make_box_mesh((-3, 3), (-3, 3), (-1, 0), material=white),
        make_box_mesh((-1, 1), (-1, 1), (0.5, 2), material=white),
    ]
    assert capture_meshes(boxes, UNIFORM_DAYLIGHT, "reference").radiance.mean() == pytest.approx(
        SKY_RADIANCE, rel=0.005
    )


@both_qualities
def test_shadow_position_and_penumbra_match_the_geometry(quality):
    # The sun, 0.05 in radius, passes the roof's edge 20 m from the ground and lands at x = 0.
    row = (
        capture_meshes([make_plane(GREY), make_plane(BLACK, 16, (12, 500))], SUN, quality).radiance[..., 0].mean(axis=0)
    )
    x, lit_fraction = compute_ground_points(FROM_ABOVE)[0, :, 0], row / (0.5 * 2.0 * 0.8 / np.pi)
    assert lit_fraction[x < -2] == pytest.approx(1, abs=0.01)
    assert lit_fraction[x > 2] == pytest.approx(0, abs=0.01)
    assert np.interp(0, x, lit_fraction) == pytest.approx(0.5, abs=0.06)
    assert 0.05 < np.interp(0.6, x, lit_fraction) < 0.35


@both_qualities
def test_a_lamp_follows_the_inverse_square_law_and_its_cone(quality):
    lamp = Light((0, 0, 4), (0, 0, -1), (500, 500, 500), 0.5, 0.6)
    ground = replace(make_plane(GREY), lights=(lamp,))
    distance = np.linalg.norm(compute_ground_points(FROM_ABOVE) - lamp.position, axis=-1)
    angle, actual = np.arccos(4 / distance), capture_meshes([ground], NIGHT, quality).radiance[..., 1]
    expected = 0.5 / np.pi * 500 * NIGHT.exposure * np.cos(angle) / distance**2
    assert actual[angle < 0.35] == pytest.approx(expected[angle < 0.35], rel=0.01)
    assert actual[angle > 0.66].max() < 1e-6
    assert capture_meshes([ground], NIGHT, quality, lamps=Lamp.NONE).radiance.max() < 1e-6


@both_qualities
def test_occluded_lamp_contributes_nothing(quality):
    lamps = tuple(Light((x, 0, 20), (0, 0, -1), (5000, 5000, 5000), np.pi, np.pi) for x in (-20, 20))
    both = capture_meshes([replace(make_plane(GREY), lights=lamps), make_plane(BLACK, 15, (0, 500))], NIGHT, quality)
    one = capture_meshes([replace(make_plane(GREY), lights=lamps[:1])], NIGHT, quality)
    assert both.radiance.mean() == pytest.approx(one.radiance.mean(), rel=0.04)


@both_qualities
def test_translucent_surface_transmits_sunlight(quality):
    from_below = make_camera((0, -0.001, -10), (0, 0, 0), width=16, height=16, focal=32.0)
    actual = capture_meshes([make_plane(replace(GREY, translucency=0.3))], SUN, quality, from_below).radiance
    assert actual == pytest.approx(0.3 * 0.5 * 2.0 * 0.8 / np.pi, rel=0.01)


@both_qualities
def test_glass_reflects_and_transmits(quality):
    glass = make_plane(Material("glass", roughness=0.0, reflectance=0.1, transmission=1.0))
    actual = capture_meshes(
        [glass, make_plane(make_emissive_material(0.2), -1), make_plane(make_emissive_material(0.8), 11)],
        UNIFORM_DAYLIGHT,
        quality,
    )
    assert actual.radiance.mean() == pytest.approx(0.1 * 0.8 + 0.9 * 0.2, rel=0.01)
    assert (actual.slot == 0).all()


@both_qualities
def test_puddle_has_the_fresnel_reflectance_of_water(quality):
    puddle = replace(BLACK, wetness_map=np.full((2, 2, 3), 255, np.uint8))
    for cosine, fresnel in (1.0, 0.020), (0.1, 0.55):
        camera = make_camera((-np.sqrt(1.000001 - cosine**2), 0, cosine), (0, 0, 0), width=4, height=4, focal=1e4)
        actual = capture_meshes([make_plane(puddle)], UNIFORM_DAYLIGHT, quality, camera).radiance.mean()
        assert actual == pytest.approx(fresnel * SKY_RADIANCE, rel=0.1)


def test_indirect_light_in_a_street_canyon_matches_reference():
    walls = [make_box_mesh((-60, 60), (side * 12 - 5, side * 12 + 5), (0, 30), material=GREY) for side in (-1, 1)]
    camera = make_camera((0, -0.001, 3), (0, 0, 0), width=32, height=32, focal=256.0)
    actual, expected = (
        capture_meshes([make_plane(GREY), *walls], UNIFORM_DAYLIGHT, each, camera) for each in ("standard", "reference")
    )
    assert actual.radiance.mean() == pytest.approx(expected.radiance.mean(), rel=0.1)


def test_rough_specular_lobe_is_occluded_only_from_ahead():
    road, camera = (
        make_plane(replace(BLACK, reflectance=0.04, roughness=0.6)),
        make_camera((-6, 0, 1), (0, 0, 0), 32, 32, 3e3),
    )

    def render_radiance(x, quality):
        return capture_meshes(
            [road, make_box_mesh(x, (-50, 50), (1.5, 50), material=BLACK)], UNIFORM_DAYLIGHT, quality, camera
        ).radiance

    for x in (3, 4), (-4, -3):
        assert render_radiance(x, "standard").mean() == pytest.approx(render_radiance(x, "reference").mean(), rel=0.2)
    assert render_radiance((3, 4), "standard").mean() < 0.7 * render_radiance((-4, -3), "standard").mean()


def test_dynamic_instances_do_not_affect_irradiance_probes():
    roof = Instance(make_box_mesh((-20, 20), (-20, 20), (11, 12), material=BLACK), moves=True)
    scene = Scene(
        (Instance(make_plane(GREY)), Instance(make_box_mesh((4, 5), (-9, 9), (0, 9), material=GREY)), roof),
        UNIFORM_DAYLIGHT,
    )
    covered, uncovered = (FrameState.at_rest(scene, FROM_ABOVE) for _ in range(2))
    uncovered.world_from_mesh[2, 0, 3] = 1000
    engine = open_engine("builtin", scene)
    assert engine.capture_frame(covered).radiance.mean() < 0.5 * engine.capture_frame(uncovered).radiance.mean()
    assert (
        engine.capture_frame(uncovered).radiance == open_engine("builtin", scene).capture_frame(uncovered).radiance
    ).all()


def test_reference_agrees_with_mitsuba_and_standard_with_reference():
    red, pale = (replace(GREY, color=color) for color in ((0.6, 0.2, 0.1), (0.6, 0.7, 0.7)))
    meshes = [
        make_box_mesh((-30, 60), (-30, 30), (-1, 0), material=GREY),
        make_box_mesh((2, 30), (4, 9), (0.01, 8), material=red),
        make_box_mesh((4, 40), (-9, -4), (0.01, 6), material=pale),
        make_box_mesh((7, 11), (-1, 1), (0.3, 1.5), material=pale),
    ]
    light = replace(
        UNIFORM_DAYLIGHT, sun_direction=normalize(np.array([-0.3, -0.5, 0.7])), sun_irradiance=np.array([3, 2.8, 2.4])
    )
    light, camera = replace(light, sun_radius=0.003), make_camera((0, 0, 1.5), (10, 0, 1), 64, 48, 48.0)
    scene = Scene(tuple(map(Instance, meshes)), light)
    mi.set_variant("scalar_rgb")
    integrator = mi.load_dict({"type": "path", "max_depth": -1})
    expected = np.array(mi.render(load_scene(scene, FrameState.at_rest(scene, camera)), integrator=integrator, spp=128))
    reference, standard = (
        capture_meshes(meshes, light, quality, camera).radiance for quality in ("reference", "standard")
    )

    def compute_block_means(image):
        return image.reshape(3, 16, 4, 16, 3).mean(axis=(1, 3))

    assert reference.mean(axis=(0, 1)) == pytest.approx(expected.mean(axis=(0, 1)), rel=0.01)
    assert compute_block_means(reference) == pytest.approx(compute_block_means(expected), rel=0.02)
    assert standard.mean(axis=(0, 1)) == pytest.approx(reference.mean(axis=(0, 1)), rel=0.06)


@both_qualities
@pytest.mark.parametrize("roughness", [0.35, 0.6])
def test_glossy_highlight_agrees_with_mitsuba(quality, roughness):
    color = [0.9, 0.6, 0.3]
    meshes = [make_plane(Material("brass", tuple(color), roughness=roughness, metallic=1.0))]
    light, camera = replace(SUN, sun_radius=0.003, sun_direction=normalize(np.array([0.2, 0.0, 1.0]))), FROM_ABOVE
    scene = Scene(tuple(map(Instance, meshes)), light)
    mi.set_variant("scalar_rgb")
    bsdf = {"type": "principled", "base_color": {"type": "rgb", "value": color}, "roughness": roughness, "metallic": 1}
    peer_scene = load_scene(scene, FrameState.at_rest(scene, camera), bsdf)
    expected = np.array(mi.render(peer_scene, integrator=mi.load_dict({"type": "direct"}), spp=256))
    actual = capture_meshes(meshes, light, quality, camera).radiance
    # Hammon's approximation of the Smith term is 3% too dark at these angles, and 14% at 60 degrees from the normal.
    assert actual.reshape(8, 4, 8, 4, 3).mean(axis=(1, 3)) == pytest.approx(
        expected.reshape(8, 4, 8, 4, 3).mean(axis=(1, 3)), rel=0.05
    )
