import numpy as np
import pytest

from dataset_spec import srgb
from dataset_spec.recipe import EffectsSpec, WeatherSpec
from pycontrol.rendering.imaging import develop_clear_image
from pycontrol.sensors import CameraModel
from pycontrol.weather import StoredView
from tests.oracles.weather import render_weather_image

INTRINSICS = np.array([[100.0, 0, 80], [0, 100, 60], [0, 0, 1]])
CAMERA = CameraModel(EffectsSpec(tone_curve=True, noise=0.02, vignette=0.3, bloom=0.1), INTRINSICS, noise_seed=(3,))


def apply_effects(radiance, seed=0, **effects):
    radiance = np.broadcast_to(radiance, (121, 161, 3)).astype(np.float32)
    return srgb.linear_from_srgb(
        CameraModel(EffectsSpec(**effects), INTRINSICS, noise_seed=(seed,)).develop_image(radiance)
    )


def test_vignette_preserves_centre_and_attenuates_corners():
    image = apply_effects(0.5, vignette=0.4)
    assert image[60, 80] == pytest.approx(0.5, abs=0.004)
    assert image[::120, ::160] == pytest.approx(0.3, abs=0.004)


@pytest.mark.parametrize("level", [0.1, 0.5])
def test_noise_deviation_scales_with_square_root_of_radiance(level):
    image = apply_effects(level, noise=0.05)
    assert image.mean() == pytest.approx(level, abs=0.002)
    assert image.std() == pytest.approx(0.05 * level**0.5, rel=0.07)
    assert np.array_equal(image, apply_effects(level, noise=0.05))
    assert abs(np.corrcoef(image.ravel(), apply_effects(level, seed=1, noise=0.05).ravel())[0, 1]) < 0.03


def test_bloom_spreads_light_and_conserves_energy():
    lamp = np.zeros((121, 161, 3))
    lamp[55:66, 75:86] = 0.9
    image = apply_effects(lamp, bloom=0.3)
    assert image[60, 80, 0] > image[60, 88, 0] > image[60, 95, 0] > 0
    assert image.sum() == pytest.approx(lamp.sum(), rel=0.02)
    assert apply_effects(0.5, bloom=0.3) == pytest.approx(0.5, abs=0.004)


def test_tone_curve_is_monotonic_and_preserves_black_and_highlights():
    ramp = apply_effects(np.linspace(0, 3.2, 161)[:, None], tone_curve=True)[0, :, 0]
    assert ramp[0] == 0 and ramp[-1] == 1 and (np.diff(ramp) >= 0).all()
    assert ramp[9] == pytest.approx(0.2, abs=0.01)
    assert ramp[50] < ramp[75] < ramp[100] < 1


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (61, 47)])
def test_clear_and_foggy_images_get_identical_effects(shape):
    rgb = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    view = StoredView(rgb.copy(), np.ones(shape, np.float32), INTRINSICS)
    clear = develop_clear_image(view, CAMERA)
    assert (
        np.abs(
            render_weather_image(view, WeatherSpec(visibility_m=1e9), (1, 1, 1), CAMERA.develop_image)
            - clear.astype(int)
        ).max()
        <= 1
    )
    assert not np.array_equal(clear, rgb)
    assert np.array_equal(develop_clear_image(view, None), rgb)


def test_effects_are_applied_after_fog():
    view = StoredView(np.zeros((121, 161, 3), np.uint8), np.full((121, 161), np.inf, np.float32), INTRINSICS)
    image = render_weather_image(
        view, WeatherSpec(), (0.5, 0.5, 0.5), CameraModel(EffectsSpec(vignette=0.4), INTRINSICS).develop_image
    )
    assert srgb.linear_from_srgb(image[0, 0]) == pytest.approx(0.3, abs=0.004)
