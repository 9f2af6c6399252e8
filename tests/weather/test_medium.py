import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad

from dataset_spec import srgb
from dataset_spec.optics import Rays
from pycontrol.weather import apply_weather
from tests.oracles.synthetic_scenes import make_camera
from tests.oracles.weather import (
    compute_world_rays,
    encode_srgb_levels,
    make_flat_view,
    make_medium,
    make_two_surface_view,
)

CAMERA = make_camera((3, -2, 1.5), (20, 5, 3), width=65, height=49, focal=50.0)
SUN = {"sun_direction": np.array([0.96, 0, 0.28]), "sun_irradiance": np.array([2.0, 1.8, 1.5])}
HETEROGENEOUS_FOG = {"visibility_m": 120, "layer_height_m": 9, "wavelength_exponent": 1.3, "airlight_variation": 0.6}


def compute_transmission(medium, depth, camera=CAMERA):
    return medium.compute_transmission(Rays.from_depth_map(make_flat_view(camera, depth).depth, camera.intrinsics))


@given(st.floats(0.5, 200), st.floats(0.1, 300), st.integers(0, 48), st.floats(0, 30))
def test_height_fog_is_the_integral_of_its_density(layer_m, depth, row, camera_height):
    camera = make_camera((0, 0, camera_height), (1, 0, camera_height + 0.1), width=3, height=49, focal=50.0)
    ray = compute_world_rays(camera)[row, 0]
    depth = min(depth, (camera_height + 1) / -ray[2]) if ray[2] < 0 else depth
    path, _ = quad(lambda z: np.exp(-(camera_height + ray[2] * z) / layer_m), 0, depth)
    t = compute_transmission(make_medium(camera, visibility_m=100, layer_height_m=layer_m), depth, camera)
    assert t[row, 0] == pytest.approx(0.05 ** (path * np.linalg.norm(ray) / 100), abs=1e-5)


def test_the_sky_shows_through_a_layer_above_the_horizon_only():
    camera = make_camera((0, 0, 0), (1, 0, 0), width=1, height=3, focal=1.0)
    up, level, down = compute_transmission(make_medium(camera, visibility_m=100, layer_height_m=10), np.inf, camera)[
        :, 0
    ]
    assert (up, level, down) == pytest.approx((0.05 ** (10 * 2**0.5 / 100), 0, 0))


@pytest.mark.parametrize("settings", [{}, {"layer_height_m": 5}, {"wavelength_exponent": 2}, {"rain_mm_h": 30}])
def test_ground_level_transmission_is_five_percent_at_visibility(settings):
    camera = make_camera(width=1, height=1)
    t = compute_transmission(make_medium(camera, visibility_m=180, **settings), 180, camera).ravel()
    assert np.median(t) == pytest.approx(0.05, rel=1e-4)


def test_haze_attenuates_blue_more_than_red():
    t = compute_transmission(make_medium(CAMERA, visibility_m=2000, wavelength_exponent=1.3), 500)[24, 32]
    assert np.log(t) / np.log(t[1]) == pytest.approx([0.874, 1, 1.244], abs=1e-3)


@pytest.mark.parametrize(
    ("key", "rate", "metres"),
    [("rain_mm_h", 1, 9600), ("rain_mm_h", 25, 1110), ("rain_mm_h", 100, 440), ("snow_mm_h", 2, 460)],
)
def test_precipitation_rate_sets_default_visibility(key, rate, metres):
    medium = make_medium(CAMERA, **{key: rate})
    assert medium.visibility_m == pytest.approx(metres, rel=0.01)
    assert compute_transmission(medium, metres)[24, 32] == pytest.approx(0.05, rel=0.03)


def test_rain_extinction_applies_above_fog_layer():
    camera = make_camera((0, 0, 50), (1, 0, 50), width=1, height=1)
    medium = make_medium(camera, visibility_m=50, layer_height_m=2, rain_mm_h=25)
    assert compute_transmission(medium, 1110, camera).item() == pytest.approx(0.05, rel=0.01)


def test_visibility_is_interpolated_geometrically_and_clamped():
    steps = [{"time_s": 2, "visibility_m": 800}, {"time_s": 6, "visibility_m": 50}]
    actual = [
        make_medium(CAMERA, {"time_s": time_s}, visibility_over_time=steps).visibility_m for time_s in (0, 3, 4, 6, 99)
    ]
    assert actual == pytest.approx([800, 400, 200, 50, 50])


def test_visibility_is_sampled_log_uniformly_per_sequence():
    def sample_visibility(seed, time_s=0):
        return make_medium(CAMERA, {"seed": seed, "time_s": time_s}, visibility_range_m=(50, 800)).visibility_m

    assert sample_visibility(1) == sample_visibility(1, time_s=9)
    quantiles = np.quantile([sample_visibility(seed) for seed in range(600)], [0, 0.25, 0.5, 0.75, 1])
    assert quantiles == pytest.approx([50, 100, 200, 400, 800], rel=0.15)


def test_the_airlight_is_brightest_towards_the_sun_and_a_tint_colours_it():
    airlight_map = make_medium(CAMERA, SUN, sun_glow=1).compute_airlight_map(CAMERA.intrinsics, 65, 49)
    rays = compute_world_rays(CAMERA)
    assert airlight_map[..., 1].argmax() == (rays @ SUN["sun_direction"] / np.linalg.norm(rays, axis=2)).argmax()
    assert airlight_map.max() > 2 * airlight_map.min()
    tinted = make_medium(CAMERA, SUN, sun_glow=1, tint=(1, 0.5, 0.25)).compute_airlight_map(CAMERA.intrinsics, 65, 49)
    np.testing.assert_allclose(tinted, airlight_map * (1, 0.5, 0.25), rtol=1e-5)


def test_airlight_variation_is_fixed_in_world_space():
    def get_horizon_airlight(camera):
        return make_medium(camera, airlight_variation=1).compute_airlight_map(camera.intrinsics, 101, 51)[25, :, 0]

    ahead = get_horizon_airlight(make_camera(width=101, height=51))
    rotated = get_horizon_airlight(make_camera((9, 9, 0), (10, 9.3, 0), width=101, height=51))
    assert rotated[80] == pytest.approx(ahead[50], rel=1e-3)
    assert np.ptp(ahead) > 0.1


@pytest.mark.parametrize("space", ["linear", "encoded"])
def test_the_image_is_rebuilt_from_transmission_and_the_airlight_map(space):
    rng = np.random.default_rng(0)
    view = make_flat_view(CAMERA, np.where(rng.random((49, 65)) < 0.1, np.inf, rng.uniform(1, 200, (49, 65))))
    view.rgb[:] = rng.integers(0, 256, view.rgb.shape)
    medium = make_medium(CAMERA, SUN, **HETEROGENEOUS_FOG, patchiness=0.8, sun_glow=0.2, space=space)
    outputs, airlight = apply_weather(view, medium), medium.compute_airlight_map(CAMERA.intrinsics, 65, 49)
    t = outputs["transmission"]
    if space == "linear":
        expected = encode_srgb_levels(srgb.decode(view.rgb / 255) * t + airlight * (1 - t))
    else:
        expected = view.rgb * t + 255 * srgb.encode(airlight) * (1 - t)
    assert np.abs(outputs["weather"] - expected.clip(0, 255)).max() < 0.6


def test_heterogeneous_fog_on_edges_equals_per_surface_average():
    view, surfaces = make_two_surface_view(np.random.default_rng(1), 3000, 3)
    camera = make_camera((0, 0, 1), (1, 0, 1.1), width=3000, height=1, focal=3000)
    medium = make_medium(camera, **HETEROGENEOUS_FOG, patchiness=0.8)
    airlight, expected = medium.compute_airlight_map(camera.intrinsics, 3000, 1), 0
    for coverage, light, depth in surfaces:
        t = apply_weather(make_flat_view(camera, depth), medium)["transmission"]
        expected += coverage * (light * t + airlight * (1 - t))
    error = np.abs(apply_weather(view, medium)["weather"] - encode_srgb_levels(expected))
    assert error.max() < 2 and error.mean() < 0.35


@pytest.mark.filterwarnings("error")
@given(
    st.fixed_dictionaries(
        {},
        optional={
            "visibility_m": st.sampled_from([0.001, 30, 1e9]),
            "layer_height_m": st.sampled_from([0.1, 1e5]),
            "patchiness": st.just(1),
            "bank_size_m": st.sampled_from([1, 5000]),
            "wavelength_exponent": st.just(4),
            "sun_glow": st.just(1),
            "rain_mm_h": st.sampled_from([1e-9, 300]),
            "snow_mm_h": st.sampled_from([1e-9, 30]),
            "exposure_s": st.sampled_from([1e-5, 0.1]),
            "windscreen_drops": st.just(1),
            "space": st.just("encoded"),
        },
    ),
    st.sampled_from([(1, 1), (7, 2), (3, 31)]),
    st.sampled_from([0.3, 40.0, 9000.0]),
)
def test_extreme_settings_and_tiny_images_stay_finite(settings, size, focal):
    camera = make_camera((1e4, 0, 90), (1e4, 50, 80), *size, focal=focal)
    depth = np.resize([np.inf, 0.01, 1e6, 20], size[::-1])
    medium = make_medium(camera, {**SUN, "time_s": 3600, "velocity": np.array([0, 40.0, 0])}, **settings)
    outputs = apply_weather(make_flat_view(camera, depth), medium)
    t = outputs.get("transmission", compute_transmission(medium, depth, camera))
    assert outputs["weather"].shape == (*size[::-1], 3) and ((t >= 0) & (t <= 1)).all()
