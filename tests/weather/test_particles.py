import numpy as np
import pytest
from scipy.spatial import KDTree

from dataset_spec import optics, srgb
from pycontrol.weather import apply_weather
from pycontrol.weather.particles import compute_rain_distribution, compute_snow_distribution, find_particles_in_view
from tests.oracles.synthetic_scenes import make_camera
from tests.oracles.weather import make_flat_view, make_lit_view, make_medium, make_spot_light

CAMERA = make_camera((5, 5, 1.5), (6, 5, 1.5), width=320, height=180, focal=400.0)
WINDOW = np.array([[-0.5, 0.5], [-0.5, 0.5]])


def find_particles(distribution, camera=CAMERA, max_depth_m=3.0, **situation):
    medium = make_medium(camera, situation, wind_m_s=(2, -1))
    return find_particles_in_view(distribution, medium, WINDOW, np.full(len(distribution.per_m3), max_depth_m))


def transform_to_world(particles, camera=CAMERA):
    rotation, origin = camera.world_from_camera[:3, :3], camera.world_from_camera[:3, 3]
    return particles.position @ rotation.T + origin, particles.velocity @ rotation.T


def render_particle_mask(depth=np.inf, camera=CAMERA, situation=None, **settings):
    return apply_weather(make_flat_view(camera, depth), make_medium(camera, situation, **settings))["particles"]


@pytest.mark.parametrize(("rate", "per_m3", "over_1_mm"), [(1, 1951, 32), (10, 3165, 253), (100, 5132, 1080)])
def test_drop_counts_follow_marshall_and_palmer(rate, per_m3, over_1_mm):
    sizes, volume = find_particles(compute_rain_distribution(rate), max_depth_m=4.0).diameter_m, 4**3 / 3
    # Drops under 0.15 mm are left to the extinction.
    assert len(sizes) / volume == pytest.approx(per_m3 * np.exp(-0.15 * 4.1 * rate**-0.21), rel=0.02)
    assert (sizes > 1e-3).sum() / volume == pytest.approx(over_1_mm, rel=0.06)


@pytest.mark.parametrize("rate", [2, 25, 100])
def test_drop_distribution_matches_rain_rate_and_extinction(rate):
    drops = find_particles(compute_rain_distribution(rate), max_depth_m=4.0)
    sizes, fall_speed, volume = drops.diameter_m.astype(float), -transform_to_world(drops)[1][:, 2], 4**3 / 3
    assert 1 < (np.pi / 6 * sizes**3 * fall_speed).sum() / volume * 3.6e6 / rate < 1.25
    assert (np.pi / 2 * sizes**2).sum() / volume == pytest.approx(optics.compute_rain_extinction(rate), rel=0.15)
    assert np.interp([1e-3, 2e-3], sizes, fall_speed) == pytest.approx([4.0, 6.55], rel=0.01)


@pytest.mark.parametrize("rate", [0.5, 2, 5])
def test_flakes_are_slow_and_agree_with_the_extinction_of_snow(rate):
    flakes = compute_snow_distribution(rate)
    assert flakes.fall_m_s.min() > 0.2 and flakes.fall_m_s.max() < 2
    assert 0.7 < (np.pi / 2 * flakes.diameter_m**2 * flakes.per_m3).sum() / optics.compute_snow_extinction(rate) < 1.6


@pytest.mark.parametrize("distribution", [compute_rain_distribution(5), compute_snow_distribution(1)])
def test_particles_are_consistent_across_cameras_and_time(distribution):
    position, velocity = transform_to_world(first := find_particles(distribution, max_depth_m=1.5, time_s=900))
    behind = make_camera((3.5, 5.3, 1.5), (6, 5, 1.4))
    later = find_particles(distribution, behind, max_depth_m=3.6, time_s=900.01)
    distance, nearest = KDTree(transform_to_world(later, behind)[0]).query(position + 0.01 * velocity)
    assert len(distance) > 500 and distance.max() < 2e-4
    assert np.array_equal(later.random_value[nearest], first.random_value)


def test_particle_mask_matches_image_change():
    view = make_flat_view(CAMERA, 6, code=20)
    wet, dry = (apply_weather(view, make_medium(CAMERA, visibility_m=900, rain_mm_h=rate)) for rate in (8, 1e-9))
    change = srgb.linear_from_srgb(wet["weather"]) - srgb.linear_from_srgb(dry["weather"])
    untouched = wet["particles"] == 0
    assert 0.2 < untouched.mean() < 0.99 and not change[untouched].any()
    assert np.abs(change[..., 0] / 0.68 - wet["particles"] / 255).max() < 0.01


def test_streaks_cover_the_area_of_their_drops_whatever_the_exposure():
    def measure_coverage(exposure_s):
        medium = make_medium(CAMERA, visibility_m=1e9, airlight=1, rain_mm_h=60, streak_gain=1, exposure_s=exposure_s)
        return srgb.linear_from_srgb(apply_weather(make_flat_view(CAMERA, 2), medium)["weather"]).mean()

    # Half of the extinction is shadow. Drops fade in from 0.3 m to 0.6 m, and the smallest are not drawn.
    max_coverage = optics.compute_rain_extinction(60) / 2 * (2 - 0.45)
    assert 0.65 * max_coverage < measure_coverage(0.002) < max_coverage and measure_coverage(0.02) == pytest.approx(
        measure_coverage(0.002), rel=0.15
    )


def test_nearer_surfaces_occlude_particles():
    depth = np.repeat([0.25, 1.2, np.inf, np.inf], 80)
    occluded, partial, *unoccluded = render_particle_mask(depth, snow_mm_h=4).reshape(180, 4, 80).mean(axis=(0, 2))
    assert occluded == 0 < partial < min(unoccluded) / 2


def test_streaks_slant_with_the_cameras_motion():
    def measure_slant(velocity):
        streaks = render_particle_mask(
            situation={"velocity": np.array(velocity)}, rain_mm_h=20, wind_m_s=(0, 0)
        ).astype(float)
        streaks -= streaks.mean()
        return np.argmax([(streaks[:-4] * np.roll(streaks[4:], -shift, axis=1)).sum() for shift in range(-6, 7)]) - 6

    # Drops fall at about 6 m/s, and north is to the camera's left.
    assert (
        measure_slant((0, 0, 0)) == 0
        and measure_slant((0, 6, 0)) in (3, 4, 5)
        and measure_slant((0, -6, 0)) in (-3, -4, -5)
    )


def test_lamps_light_the_flakes_in_their_beam():
    view = make_lit_view(CAMERA, np.inf, [make_spot_light((8, 5.7, 4), (0, 0, -1), 0.1, 0.22, 400)])
    image = apply_weather(view, make_medium(CAMERA, snow_mm_h=3, airlight=0, lamp_glow=0))["weather"]
    assert image[:, :150].max() > 100 and not image[:, 220:].any()


def test_windscreen_drops_persist_over_time_and_differ_between_cameras():
    def render_drop_mask(density=0.5, **situation):
        return render_particle_mask(0.2, situation=situation, windscreen_drops=density) > 128

    initial_mask = render_drop_mask()
    assert 0 < render_drop_mask(0.15).mean() < initial_mask.mean() < render_drop_mask(1).mean() < 0.5
    assert (initial_mask & render_drop_mask(time_s=0.1)).sum() > 0.8 * initial_mask.sum()
    assert (
        (initial_mask & render_drop_mask(time_s=30)).sum()
        < 0.4 * initial_mask.sum()
        > (initial_mask & render_drop_mask(baseline_m=0.3)).sum()
    )
