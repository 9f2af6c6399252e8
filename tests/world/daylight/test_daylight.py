from functools import cache
from typing import get_args

import numpy as np
import pytest

from dataset_spec.optics import henyey_greenstein
from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.sky_map import compute_sky_directions
from pycontrol.world.daylight import compute_daylight
from pycontrol.world.daylight.atmosphere import SOLAR_ILLUMINANCE, Atmosphere
from pycontrol.world.daylight.sun import compute_sun_direction

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
cached_daylight = cache(compute_daylight)


def integrate_horizontal_illuminance(sky):
    """Integrates over elevation and azimuth, independently of the implementation's sum over texels."""
    elevation, azimuth = np.meshgrid((np.arange(90) + 0.5) * np.pi / 180, np.arange(180) * np.pi / 90)
    radius = np.cos(elevation) / (1 + np.sin(elevation))
    x, y = (((1 + radius * axis(azimuth)) * len(sky) / 2).astype(int) for axis in (np.cos, np.sin))
    return (sky[y, x] @ LUMINANCE * np.sin(elevation) * np.cos(elevation)).sum() * (np.pi / 180) * (np.pi / 90)


def test_sun_direction_matches_the_solar_position_formulas():
    # At 35.7 degrees north and a declination of 13: noon at 90 - 35.7 + 13, sunset where cos h = -tan tan.
    assert np.degrees(np.arcsin(compute_sun_direction(12)[2])) == pytest.approx(67.3)
    assert compute_sun_direction(12)[1] < 0 < compute_sun_direction(8)[0]
    assert compute_sun_direction(18.637)[2] == pytest.approx(0, abs=1e-3)
    assert np.linalg.norm(compute_sun_direction(3.3)) == pytest.approx(1)


@pytest.mark.parametrize("elevation_deg", [60, 30, 10])
def test_sunlight_attenuation_matches_kasten_young_air_mass(elevation_deg):
    atmosphere, sin_elevation = Atmosphere(0.1), np.sin(np.radians(elevation_deg))
    depths = -np.log(
        np.array([atmosphere.sample_sunlight(1.0), atmosphere.sample_sunlight(sin_elevation)])[:, 2] / SOLAR_ILLUMINANCE
    )
    assert depths[1] / depths[0] == pytest.approx(
        1 / (sin_elevation + 0.50572 * (elevation_deg + 6.07995) ** -1.6364), rel=0.03
    )


def test_the_phase_function_integrates_to_one():
    cosine = np.linspace(-1, 1, 20001)
    assert 2 * np.pi * np.trapezoid(henyey_greenstein(cosine, 0.68), cosine) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("hour", "min_lux", "max_lux"), [(12, 8e3, 25e3), (18.637, 250, 1200), (19.15, 0.7, 12)])
def test_clear_sky_illuminance_matches_reference_values_at_noon_sunset_and_civil_dusk(hour, min_lux, max_lux):
    assert (
        min_lux
        < integrate_horizontal_illuminance(
            Atmosphere(0.05).compute_sky_radiance(compute_sky_directions(64), compute_sun_direction(hour))
        )
        < max_lux
    )


@pytest.mark.parametrize("sky", ["clear", "cloudy", "hazy", "overcast"])
@pytest.mark.parametrize("hour", [0, 5.4, 12, 18.2])
def test_every_sky_is_exposed_within_range(sky, hour):
    daylight = cached_daylight(hour, sky, 1)
    assert np.isfinite(daylight.sky).all() and daylight.sky.min() > 0
    assert daylight.sky.max() * daylight.sky_shown < 1.1
    assert ((daylight.airlight > 0) & (daylight.airlight < 1)).all()
    assert daylight.sun_irradiance.any() == (daylight.sun_direction[2] > 0 and sky != "overcast")


def test_exposure_rises_monotonically_through_dusk_and_lamps_turn_on_near_sunset():
    evening = [cached_daylight(hour, "hazy", 1) for hour in (17, 18.2, 18.7, 19, 19.3, 24)]
    assert [daylight.dark for daylight in evening] == [False, False, True, True, True, True]
    assert (np.diff([daylight.exposure for daylight in evening]) > 0).all()
    assert (np.diff([daylight.airlight @ LUMINANCE for daylight in evening[1:]]) < 0).all()


def test_low_sun_is_red_shifted_and_the_sky_has_no_green_cast():
    daylight = cached_daylight(18.2, "clear", 1)
    assert daylight.sun_irradiance[0] > 2 * daylight.sun_irradiance[2]
    assert (daylight.sky[..., 1] <= 1.02 * daylight.sky[..., ::2].max(axis=2)).all()


def test_haze_reduces_the_direct_fraction_of_illuminance():
    def compute_sun_fraction(daylight):
        direct = daylight.sun_irradiance @ LUMINANCE * daylight.sun_direction[2]
        return direct / (direct + integrate_horizontal_illuminance(daylight.sky))

    assert (
        compute_sun_fraction(cached_daylight(12, "clear", 1))
        > compute_sun_fraction(cached_daylight(12, "hazy", 1))
        > 0.3
    )


def test_clouds_are_deterministic_for_a_seed():
    assert np.array_equal(compute_daylight(12, "cloudy", 1).sky, cached_daylight(12, "cloudy", 1).sky)
    assert np.abs(compute_daylight(12, "cloudy", 2).sky - cached_daylight(12, "cloudy", 1).sky).mean() > 0.05


def test_sunlit_snow_does_not_clip():
    daylight = compute_daylight(12, "hazy", 1, "snow")
    assert (
        0.8
        * (
            integrate_horizontal_illuminance(daylight.sky)
            + daylight.sun_irradiance @ LUMINANCE * daylight.sun_direction[2]
        )
        / np.pi
        < 1.15
    )


@pytest.mark.parametrize(
    ("region", "season", "expected_deg"),
    [("europe", "winter", 90 - 50 - 21), ("usa", "spring", 90 - 39 + 5), ("japan", "autumn", 90 - 35.7 - 12)],
)
def test_noon_elevation_follows_latitude_and_declination(region, season, expected_deg):
    assert np.degrees(np.arcsin(compute_sun_direction(12, region, season)[2])) == pytest.approx(expected_deg)


@pytest.mark.parametrize("region", get_args(RegionName))
@pytest.mark.parametrize("season", get_args(SeasonName))
def test_preset_hours_keep_their_meaning_in_every_region_and_season(region, season):
    morning, dusk, night = (np.degrees(np.arcsin(compute_sun_direction(h, region, season)[2])) for h in (7, 18.9, 22))
    assert 5 < morning < 21
    assert dusk == pytest.approx(-3.1, abs=0.2)
    assert night < -18


def test_physical_light_has_the_direct_fraction_of_a_real_clear_day():
    # Diffuse light is 8% to 25% of the global illuminance under a clear sky with a high sun.
    daylight = compute_daylight(12, "clear", 1, is_physical=True)
    direct = daylight.sun_irradiance @ LUMINANCE * daylight.sun_direction[2]
    total = direct + integrate_horizontal_illuminance(daylight.sky)
    assert 0.75 < direct / total < 0.92
    assert 80e3 < total / daylight.exposure < 130e3
    assert daylight.sky_shown == 1


def test_physical_overcast_sky_is_as_bright_as_the_white_card_under_it():
    daylight = compute_daylight(12, "overcast", 1, is_physical=True)
    white_card = integrate_horizontal_illuminance(daylight.sky) / np.pi
    assert 0.6 < daylight.airlight @ LUMINANCE / white_card < 1
    assert daylight.sky_shown == 1
