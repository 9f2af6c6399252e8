"""Each method must recover the transmission of a synthetic image that satisfies its prior."""

import numpy as np
import pytest

from pycontrol.dehaze import dehaze, dehaze_bands
from pycontrol.dehaze.weights import load_weights

HEIGHT, WIDTH = 120, 240
AIRLIGHT = np.array([0.8, 0.82, 0.86])
RAMP = np.broadcast_to(np.linspace(0.85, 0.35, WIDTH), (HEIGHT, WIDTH))


def add_haze(clear, transmission=RAMP, airlight=AIRLIGHT):
    t = np.atleast_3d(transmission)
    return clear * t + airlight * (1 - t)


def make_random_colours(dark_value=0.0):
    """Random colours, each with one dark channel."""
    rng = np.random.default_rng(1)
    image = rng.uniform(dark_value, 0.8, (HEIGHT, WIDTH, 3))
    np.put_along_axis(image, rng.integers(3, size=(HEIGHT, WIDTH, 1)), dark_value, axis=2)
    return image


def compute_mean_error(actual, expected=RAMP):
    return np.abs(actual - expected)[:, 30:-30].mean()


@pytest.mark.parametrize(
    ("method", "dark_value", "expected", "tolerance"),
    [
        ("he09", 0, 1 - 0.95 * (1 - RAMP), 0.02),
        ("tarel09-plain", 0, 1 - 0.95 * (1 - RAMP), 0.005),
        ("tarel09", 0, 1 - 0.95 * (1 - RAMP), 0.005),
        ("tan08", 0, RAMP, 0.01),
        ("meng13", 30 / 255, RAMP**0.85, 0.005),
        ("bdpk-like", 0.1, RAMP, 0.03),
    ],
)
def test_transmission_is_recovered_when_dark_channel_prior_holds(method, dark_value, expected, tolerance):
    clear = make_random_colours(dark_value)
    result = dehaze(add_haze(clear), method, airlight=AIRLIGHT)
    assert compute_mean_error(result.transmission, expected) < tolerance
    if method != "tarel09":
        assert compute_mean_error(result.image, clear) < compute_mean_error(add_haze(clear), clear) / 4


def test_haze_lines_recover_transmission_without_dark_pixels():
    palette = np.array([[0.6, 0.3, 0.3], [0.3, 0.55, 0.35], [0.35, 0.3, 0.6], [0.6, 0.6, 0.3]])
    clear = palette[np.arange(HEIGHT) * 4 // HEIGHT][:, None].repeat(WIDTH, axis=1)
    true_transmission = np.broadcast_to(
        np.select([np.arange(WIDTH) < 80, np.arange(WIDTH) < 160], [1, 0.65], 0.35), RAMP.shape
    )
    result = dehaze(add_haze(clear, true_transmission), "berman16", airlight=AIRLIGHT)
    assert compute_mean_error(result.transmission, true_transmission) < 0.03
    assert (
        compute_mean_error(
            dehaze(add_haze(clear, true_transmission), "he09", airlight=AIRLIGHT).transmission, true_transmission
        )
        > 0.15
    )


def test_zhu15_recovers_transmission_under_colour_attenuation_prior():
    # For each column, the red of the clear colour (red, 0.1, 0.1) whose hazy form lies on Zhu's plane.
    reds = np.linspace(0.1, 1, 4000)[:, None]
    true_transmission = np.linspace(0.8, 0.6, WIDTH)
    value, min_channel = (
        reds * true_transmission + 0.7 * (1 - true_transmission),
        0.1 * true_transmission + 0.7 * (1 - true_transmission),
    )
    residual = np.abs(0.121779 + 0.959710 * value - 0.780245 * (1 - min_channel / value) + np.log(true_transmission))
    assert residual.min(axis=0).max() < 0.03
    clear = np.full((HEIGHT, WIDTH, 3), 0.1)
    clear[..., 0] = reds[residual.argmin(axis=0), 0]
    true_transmission = np.broadcast_to(true_transmission, RAMP.shape)
    assert (
        compute_mean_error(
            dehaze(add_haze(clear, true_transmission, 0.7), "zhu15", airlight=0.7).transmission, true_transmission
        )
        < 0.02
    )


def test_idgcp_recovers_transmission_under_gamma_correction_prior():
    # Depth follows from blue and its gamma-corrected copy, and reds down to black fix the scale.
    blue, level = np.broadcast_to(np.linspace(0.2, 0.7, WIDTH), RAMP.shape), 0.8
    virtual, virtual_level = 1 - np.sqrt(1 - blue), 1 - np.sqrt(1 - level)
    true_transmission = np.exp(
        -2.5 * (np.log((virtual_level - virtual) / (level - blue)) - np.log(virtual_level / level))
    )
    image = add_haze(make_random_colours(), true_transmission, level)
    image[..., 2] = blue
    assert compute_mean_error(dehaze(image, "idgcp-like", airlight=level).transmission, true_transmission) < 0.02


def test_vrohi_recovers_transmission_at_target_saturation():
    rng = np.random.default_rng(1)
    clear = rng.uniform(0.1, 0.5, (HEIGHT, WIDTH, 1)) * (1, 0.95, 0.88)
    clear[rng.random(RAMP.shape) < 0.1] = 0
    assert compute_mean_error(dehaze(add_haze(clear, RAMP, 0.8), "vrohi-like", airlight=0.8).transmission) < 0.06


def test_sarf_inverts_exponent_model():
    albedo = make_random_colours(0.1)
    result = dehaze(AIRLIGHT * albedo ** RAMP[..., None], "sarf-like", airlight=AIRLIGHT)
    assert compute_mean_error(result.transmission) < 0.02
    assert compute_mean_error(result.image, AIRLIGHT * albedo) < 0.02


@pytest.mark.parametrize("is_exponent_known", [True, False])
@pytest.mark.parametrize("exponent", [0, 1.3])
def test_bands_follow_rayleighs_law(exponent, is_exponent_known):
    wavelengths = np.array([655, 480, 560, 865, 1610])
    albedo = np.dstack([make_random_colours(0.1), np.full((HEIGHT, WIDTH, 2), 0.5)])
    true_transmission = RAMP[..., None] ** (480 / wavelengths) ** exponent
    result = dehaze_bands(
        0.9 * albedo**true_transmission, wavelengths, exponent=exponent if is_exponent_known else None, airlight=0.9
    )
    assert compute_mean_error(result.transmission, true_transmission) < 0.025
    assert compute_mean_error(result.image, 0.9 * albedo) < 0.02


def test_esarf_finds_blue_haze_in_an_rgb_image():
    true_transmission = RAMP[..., None] ** (465 / np.array([610, 550, 465])) ** 2
    assert (
        compute_mean_error(
            dehaze(0.9 * make_random_colours(0.1) ** true_transmission, "esarf-like", airlight=0.9).transmission,
            true_transmission,
        )
        < 0.025
    )


def test_idsl_recovers_transmission_under_linear_model():
    # On a flat grey image only brightness counts, so each transmission has one grey that fits it.
    offset, slope, *_ = load_weights("idsl-like")["coefficients"]
    true_transmission = np.broadcast_to(np.linspace(0.8, 0.5, WIDTH), RAMP.shape)
    image = 0.8 * (true_transmission - offset) / slope
    assert slope < 0 and image.min() >= 0 and image.max() <= 0.8
    assert compute_mean_error(dehaze(image, "idsl-like", airlight=0.8).transmission, true_transmission) < 0.02


def test_idsl_equalises_illumination():
    light = np.where(np.arange(WIDTH) < WIDTH // 2, 0.4, 1.0)[None, :, None]
    image = make_random_colours() * light
    plain, equalised = (dehaze(image, method, airlight=1).image for method in ("idsl-like-plain", "idsl-like"))
    assert plain[:, 150:].mean() / plain[:, :90].mean() > 2
    assert equalised[:, 150:].mean() / equalised[:, :90].mean() == pytest.approx(1, abs=0.25)


def test_bdpk_maps_reproduce_its_transmission():
    result = dehaze(add_haze(make_random_colours(0.1)), "bdpk-like", airlight=AIRLIGHT)
    np.testing.assert_allclose(
        np.exp(-result.maps["scattering"] * result.maps["depth"]), result.transmission, atol=1e-5
    )
    assert result.maps["scattering"].std() > 0 and 0.5 < result.maps["light"].mean() < 1.2


@pytest.mark.parametrize("method", ["he09", "tan08", "meng13", "berman16", "tang14", "ren16", "zhu15"])
def test_airlight_is_estimated_from_sky_not_small_white_object(method):
    transmission = RAMP.copy()
    transmission[:30] = 0
    image = add_haze(make_random_colours(), transmission)
    image[80:88, 100:108] = 1
    np.testing.assert_allclose(dehaze(image, method).airlight, AIRLIGHT, atol=1e-3)


def test_fusion_raises_contrast_and_leaves_a_flat_image_flat():
    image = add_haze(make_random_colours(), 0.5, np.array([0.6, 0.7, 0.95]))
    result = dehaze(image, "ancuti13")
    assert result.transmission is None and result.airlight is None
    assert result.image.std() > 1.3 * image.std() and result.image.mean() < image.mean()
    flat = dehaze(np.full((40, 40, 3), (0.5, 0.52, 0.56)), "ancuti13").image
    assert np.ptp(flat, axis=(0, 1)).max() < 1e-5
