import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_spec import optics, srgb
from dataset_spec.errors import FogtownError
from dataset_spec.recipe import WeatherSpec
from pycontrol.scene.model import Instance
from pycontrol.scene.transforms import create_transform
from pycontrol.weather import StoredView
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import (
    UNIFORM_DAYLIGHT,
    make_box_mesh,
    make_camera,
    make_emissive_material,
    make_rotation,
    render_static_shot,
)
from tests.oracles.weather import encode_srgb_levels, make_two_surface_view, render_weather_image

GREY = (0.8, 0.8, 0.8)


def compute_reference_fog(radiance, depth, intrinsics, visibility_m, airlight):
    distance = depth * np.linalg.norm(raycast.make_pixel_rays(intrinsics, *depth.shape[::-1]), axis=-1)
    t = (0.05 ** (distance / visibility_m))[..., None]
    return radiance * t + np.asarray(airlight) * (1 - t)


def make_single_pixel_view(code, depth):
    return StoredView(np.full((1, 1, 3), code, np.uint8), np.full((1, 1), depth, np.float32), np.eye(3))


def test_a_black_target_at_the_visibility_has_five_percent_contrast_against_the_horizon():
    shot = render_static_shot([Instance(make_box_mesh((150, 151), (-20, 20), (-20, 20)))])
    image = srgb.linear_from_srgb(shot.fog(150, airlight=0.8).image)
    assert 1 - image[60, 80] / image[60, 0] == pytest.approx(0.05, abs=0.005)
    assert shot.fog(150).transmission[60, 80] == pytest.approx(0.05, rel=1e-3)


def test_a_wall_facing_the_camera_has_one_depth_and_thicker_fog_in_the_corners():
    shot = render_static_shot([Instance(make_box_mesh((50, 51), (-99, 99), (-99, 99)))], make_camera(centre=(80, 60)))
    fog = shot.fog(300)
    np.testing.assert_allclose(shot.depth, 50, rtol=1e-6)
    # The corner's ray is (-0.8, -0.6, 1).
    assert np.log(fog.transmission[0, 0]) / np.log(fog.transmission[60, 80]) == pytest.approx(2**0.5, rel=1e-5)
    assert (fog.image[0, 0] > fog.image[60, 80] + 10).all()


def test_sky_and_far_surfaces_meet_in_the_airlight_with_no_seam():
    shot = render_static_shot([Instance(make_box_mesh((900, 901), (-999, 999), (-999, 13)))])
    assert 0.3 < shot.sky.mean() < 0.7
    assert (shot.fog(150).image == np.rint(encode_srgb_levels(UNIFORM_DAYLIGHT.airlight))).all()


@pytest.mark.parametrize(("t", "linear", "encoded"), [(0.5, 150, 115), (0.9, 74, 43)])
def test_linear_and_encoded_mixing_give_their_known_codes(t, linear, encoded):
    view, airlight = (
        make_single_pixel_view(25.5, -np.log(t) / optics.compute_extinction(100)),
        float(srgb.decode(np.array(0.8))),
    )
    for space, expected in (("linear", linear), ("encoded", encoded)):
        image = render_weather_image(view, WeatherSpec(visibility_m=100, airlight=airlight, space=space), GREY)
        assert int(image[0, 0, 0]) == pytest.approx(expected, abs=1)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(1, 40), st.integers(1, 9), st.floats(-3, 9), st.booleans())
def test_fog_matches_koschmieder_model_at_any_size_and_visibility(seed, width, height, log_visibility, encoded):
    rng = np.random.default_rng(seed)
    visibility, airlight = np.clip(10**log_visibility, 1e-3, 1e9), rng.random(3)
    depth = np.where(rng.random((height, width)) < 0.2, np.inf, visibility * rng.random((height, width)) ** 3 * 3)
    intrinsics = make_camera(focal=rng.uniform(5, 50), centre=tuple(rng.uniform(-9, 40, 2))).intrinsics
    view = StoredView(rng.integers(0, 256, (height, width, 3), np.uint8), depth.astype(np.float32), intrinsics)
    image = render_weather_image(
        view, WeatherSpec(visibility_m=visibility, space="encoded" if encoded else "linear"), airlight
    )
    if encoded:
        expected = compute_reference_fog(view.rgb, depth, intrinsics, visibility, encode_srgb_levels(airlight))
    else:
        expected = encode_srgb_levels(
            compute_reference_fog(srgb.decode(view.rgb / 255), depth, intrinsics, visibility, airlight)
        )
    assert np.abs(image - expected).max() < 0.56


def test_clear_image_transmission_and_airlight_rebuild_the_foggy_image():
    blocks = [
        Instance(make_box_mesh((x, x + 1), (y, y + 9), (-5, 5), material=make_emissive_material(0.3)))
        for x, y in [(20, 0), (70, -9)]
    ]
    shot = render_static_shot(blocks)
    fog = shot.fog(150)
    t = fog.transmission[..., None]
    error = np.abs(
        encode_srgb_levels(srgb.linear_from_srgb(shot.rgb) * t + fog.airlight * (1 - t)) - fog.image
    ).reshape(-1, 3)
    assert len(shot.view.edges.pixels) < 0.05 * len(error)
    assert np.delete(error, shot.view.edges.pixels, axis=0).max() <= 1


def test_hdr_highlight_remains_brighter_than_white_surface_in_fog():
    def render_centre_pixel(level):
        shot = render_static_shot(
            [Instance(make_box_mesh((100, 101), (-9, 9), (-9, 9), material=make_emissive_material(level)))]
        )
        assert (shot.rgb[60, 80] == 255).all()
        return srgb.linear_from_srgb(shot.fog(100, airlight=0.4).image[60, 80])

    assert render_centre_pixel(1) == pytest.approx(0.05 + 0.95 * 0.4, abs=0.005)
    assert render_centre_pixel(10) == pytest.approx(0.5 + 0.95 * 0.4, abs=0.005)


@pytest.mark.parametrize("level", [0.0, 0.3])
def test_a_rendered_pole_against_the_sky_has_no_fringe(level):
    pole = make_box_mesh((-0.1, 0.1), (-0.17, 0.17), (-50, 50), material=make_emissive_material(level))
    instances, airlight = [Instance(pole, create_transform(10) @ make_rotation("x", 0.2))], (0.25, 0.25, 0.25)
    shot = render_static_shot(instances, make_camera(width=32, height=32))
    supersampled = render_static_shot(instances, make_camera(width=512, height=512, focal=1600.0), quality="draft")
    samples = compute_reference_fog(
        np.where(supersampled.sky, 0.7, level)[..., None], supersampled.depth, supersampled.intrinsics, 40, airlight
    )
    expected = encode_srgb_levels(samples.reshape(32, 16, 32, 16, 3).mean(axis=(1, 3)))
    single_depth_fog = encode_srgb_levels(
        compute_reference_fog(shot.view.decode_radiance(), shot.depth, shot.intrinsics, 40, airlight)
    )
    error = np.abs(shot.fog(40, airlight=airlight).image - expected)
    assert error.max() < 10 and error.mean() < np.abs(single_depth_fog - expected).mean() / 3


@pytest.mark.parametrize("max_radiance", [1, 5])
def test_stored_edges_equal_fogging_each_surface_and_then_averaging(max_radiance):
    view, surfaces = make_two_surface_view(np.random.default_rng(1), 3000, max_radiance)
    expected = sum(
        coverage * compute_reference_fog(light, depth, view.intrinsics, 150, GREY)
        for coverage, light, depth in surfaces
    )
    error = np.abs(render_weather_image(view, WeatherSpec(visibility_m=150), GREY) - encode_srgb_levels(expected))
    assert error.max() < 2 and error.mean() < 0.35


def test_encoded_fog_on_an_edge_stays_between_its_two_surfaces():
    view, surfaces = make_two_surface_view(np.random.default_rng(2), 3000, 1)
    near, far = (
        compute_reference_fog(encode_srgb_levels(light), z, view.intrinsics, 150, encode_srgb_levels(np.array(GREY)))
        for _, light, z in surfaces
    )
    image = render_weather_image(view, WeatherSpec(visibility_m=150, space="encoded"), GREY)
    outside = np.maximum(np.minimum(near, far) - image, image - np.maximum(near, far))
    assert outside.max() < 3


@pytest.mark.parametrize("visibility", [float("nan"), float("inf"), -5, 0, "thick"])
def test_invalid_visibility_raises_descriptive_error(visibility):
    with pytest.raises(FogtownError, match="visibility_m"):
        render_static_shot([Instance(make_box_mesh((5, 6), (-1, 1), (-1, 1)))], make_camera(width=1, height=1)).fog(
            visibility
        )
