"""Correctness and determinism of the built-in engine's captures."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_spec.errors import FogtownError
from pycontrol.engines import open_engine
from pycontrol.engines.builtin.engine import BuiltinEngine
from pycontrol.engines.builtin.shading.sampling import build_interleaved_pattern
from pycontrol.scene.model import FrameState, Instance, Scene
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import (
    BLACK,
    SKY_RADIANCE,
    UNIFORM_DAYLIGHT,
    Street,
    make_camera,
    make_emissive_material,
)

STREET = Street()
SUNNY_STREET = replace(STREET.scene, daylight=replace(UNIFORM_DAYLIGHT, sun_irradiance=np.ones(3)))
CHECKERBOARD = np.repeat(np.array([[0, 255], [255, 0]], np.uint8)[..., None], 3, axis=2)


@pytest.fixture(scope="module")
def engine(backend):
    return BuiltinEngine(SUNNY_STREET, "standard", [backend])


def build_wall(material, x=10.0):
    builder = MeshBuilder()
    builder.add_quad((x, 64, -64), (x, -64, -64), (x, -64, 64), (x, 64, 64), Paint(material))
    return builder.build()


def capture_meshes(meshes, camera, light=UNIFORM_DAYLIGHT):
    scene = Scene(tuple(map(Instance, meshes)), light)
    return open_engine("builtin", scene).capture_frame(FrameState.at_rest(scene, camera))


@settings(max_examples=15)
@given(st.integers(1, 70), st.integers(1, 140), st.floats(0, 0.4))
def test_depth_and_instance_indices_match_reference_ray_caster(engine, width, height, time_s):
    state = STREET.get_state_at(time_s, make_camera((0, 0.0137, 1.513), (20, 1.1, 1), width, height, 61.7))
    corners, instance_indices = raycast.get_camera_space_triangles(STREET.scene, state)
    depth, triangle, _ = raycast.find_nearest_hits(
        corners, raycast.make_pixel_rays(state.camera.intrinsics, width, height)
    )
    actual = engine.capture_frame(state)
    assert actual.depth == pytest.approx(depth, rel=1e-4)
    assert np.array_equal(actual.slot, np.where(np.isinf(depth), -1, instance_indices[triangle]))
    assert np.array_equal(engine.capture_depth(state), actual.depth)
    assert np.isfinite(actual.radiance).all()


def test_capture_is_independent_of_thread_count_and_previous_frames():
    engine = open_engine("builtin", SUNNY_STREET)
    state = STREET.get_state_at(0.2, make_camera((0, 0, 1.5), (20, 0, 1), 201, 333))
    engine.capture_frame(STREET.get_state_at(0.4))
    reused_capture, fresh_capture = (
        engine.capture_frame(state),
        open_engine("builtin", SUNNY_STREET, threads=3).capture_frame(state),
    )
    assert reused_capture.radiance.tobytes() == fresh_capture.radiance.tobytes()
    assert reused_capture.edges.near_radiance.tobytes() == fresh_capture.edges.near_radiance.tobytes()


def test_minified_texture_averages_in_linear_space():
    result = capture_meshes(
        [build_wall(make_emissive_material(1.0, color_map=CHECKERBOARD, tile_m=0.01))], make_camera(width=24, height=24)
    )
    assert result.radiance == pytest.approx(0.5, abs=0.01)


def test_an_emission_map_replaces_the_colour_map():
    emissive = replace(
        make_emissive_material(0.6), color_map=CHECKERBOARD * 0, emission_map=np.full((1, 1, 3), 255, np.uint8)
    )
    assert capture_meshes([build_wall(emissive)], make_camera(width=4, height=4)).radiance == pytest.approx(
        0.6, rel=0.01
    )


def test_alpha_cutouts_affect_depth_and_shadows():
    fence = build_wall(replace(BLACK, alpha_map=CHECKERBOARD, tile_m=4.0))
    background = build_wall(replace(BLACK, color=(1.0, 1.0, 1.0)), x=11.0)
    light = replace(
        UNIFORM_DAYLIGHT,
        sky=UNIFORM_DAYLIGHT.sky * 0,
        ground=np.zeros(3),
        sun_direction=np.array([-1.0, 0, 0]),
        sun_irradiance=np.full(3, np.pi),
        sun_radius=0.001,
    )
    result = capture_meshes([fence, background], make_camera(width=40, height=40), light)
    quarters = result.depth.reshape(2, 20, 2, 20).transpose(0, 2, 1, 3).reshape(4, -1)
    assert sorted(quarters.mean(axis=1)) == pytest.approx([10, 10, 11, 11])
    assert np.median(result.radiance[result.slot == 1]) == pytest.approx(1, rel=0.01)


def test_subpixel_wire_is_continuous_with_correct_coverage():
    builder = MeshBuilder()
    builder.add_tube([(10, -9, -0.43), (10, 9, 0.51)], 0.015, Paint(BLACK))
    darkness = (1 - capture_meshes([builder.build()], make_camera()).radiance[..., 0] / SKY_RADIANCE).sum(axis=0)
    assert darkness.min() > 0.1
    assert darkness.mean() == pytest.approx(0.3, rel=0.15)


@pytest.mark.parametrize("period", [2, 4, 8, 16])
def test_a_pattern_has_one_point_in_each_ring_of_equal_area(period):
    rings = build_interleaved_pattern(period)[..., 3].ravel() * period**2
    assert sorted(rings.astype(int)) == list(range(period**2))


def test_unknown_quality_raises_descriptive_error():
    with pytest.raises(FogtownError, match="'best' is not one of draft"):
        open_engine("builtin", STREET.scene, "best")
