from dataclasses import asdict
from typing import get_args

import cv2
import numpy as np
import pytest

from dataset_spec import srgb
from dataset_spec.effects import CameraPresetName, EffectsSpec
from pycontrol.sensors import CameraModel
from pycontrol.sensors.parameters import sample_parameters

PRESETS = get_args(CameraPresetName)


def develop_image(radiance, seed=0, daylight_fraction=1.0, **effects):
    height, width = radiance.shape[:2]
    intrinsics = np.array([[width, 0, (width - 1) / 2], [0, width, (height - 1) / 2], [0, 0, 1]])
    camera = CameraModel(EffectsSpec(**effects), intrinsics, (seed,), (seed,), daylight_fraction=daylight_fraction)
    return camera.develop_image(radiance)


def develop_linear(radiance, **effects):
    return srgb.linear_from_srgb(develop_image(radiance, **effects))


def make_flat_field(value, height=90, width=160):
    return np.full((height, width, 3), value, np.float32)


def test_neutral_parameters_give_plain_srgb():
    radiance = np.random.default_rng(0).uniform(0, 1.2, (45, 81, 3)).astype(np.float32)
    assert np.abs(develop_image(radiance, exposure_ev=0).astype(int) - srgb.srgb_from_linear(radiance)).max() <= 1


def test_one_stop_doubles_the_light():
    assert develop_linear(make_flat_field(0.2), exposure_ev=1) == pytest.approx(0.4, abs=0.004)


@pytest.mark.parametrize(("width", "blur"), [(640, 0.5), (640, 1.5), (1280, 1.5)])
def test_blur_has_the_requested_deviation_at_any_resolution(width, blur):
    line = make_flat_field(0, 8, width)
    line[:, width // 2] = 1
    profile = develop_linear(line, blur=blur)[4, :, 1]
    variance = np.average((np.arange(width) - width // 2) ** 2, weights=profile)
    assert variance**0.5 == pytest.approx(blur * width / 640, rel=0.03)


def test_chromatic_aberration_moves_red_outwards_and_blue_inwards():
    line = make_flat_field(0, 8, 640)
    line[:, 560] = 1
    profile = develop_linear(line, chromatic_aberration=2)[4]
    shift = 2 * (560 - 319.5) / 320
    assert np.arange(640) @ profile / profile.sum(axis=0) == pytest.approx([560 + shift, 560, 560 - shift], abs=0.05)


@pytest.mark.parametrize("level", [0.1, 0.5])
def test_noise_follows_the_shot_noise_law(level):
    image = develop_linear(make_flat_field(level), noise=0.05, exposure_ev=0)
    assert image.mean() == pytest.approx(level, abs=0.002)
    assert image.std() == pytest.approx(0.05 * level**0.5, rel=0.07)


def test_flare_appears_opposite_the_source():
    radiance = make_flat_field(0.05)
    radiance[18:22, 28:32] = 500
    image = develop_linear(radiance, flare=1)
    assert image[70, 130, 1] > 0.15
    assert image[20, 130, 1] == pytest.approx(0.05, abs=0.002)


def test_windscreen_reduces_contrast_and_absorbs_red():
    radiance = make_flat_field(0.8)
    radiance[45:] = 0
    image = develop_linear(radiance, windscreen=1)
    assert image[50:].min() > 0
    assert image[:40, :, 0].mean() < 0.97 * image[:40, :, 1].mean()


@pytest.mark.parametrize("preset", PRESETS)
def test_demosaicing_preserves_the_channel_order(preset):
    for channel in range(3):
        radiance = make_flat_field(0.05)
        radiance[30:60, 60:100, channel] = 0.3
        patch = develop_image(radiance, preset=preset, color_cast=0, saturation=1)[40:50, 70:90].mean(axis=(0, 1))
        assert patch[channel] > np.delete(patch, channel).max() + 50


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("seed", range(4))
def test_presets_do_not_displace_the_image(preset, seed):
    noise = np.random.default_rng(seed).standard_normal((180, 320), np.float32)
    texture = 0.2 * np.exp(2 * cv2.GaussianBlur(noise, (0, 0), 1.5))
    image = develop_image(cv2.merge([texture] * 3), seed, preset=preset)[..., 1].astype(np.float32)

    def compute_correlation(shift, axis):
        return np.corrcoef(np.roll(np.log(texture), shift, axis).ravel(), image.ravel())[0, 1]

    for axis in 0, 1:
        before, centre, after = (compute_correlation(shift, axis) for shift in (-1, 0, 1))
        assert abs((after - before) / (2 * (2 * centre - before - after))) < 0.05


def test_auto_exposure_compensates_for_the_scene_and_leaves_night_dark():
    dim, bright = (develop_linear(make_flat_field(level), preset="dashcam").mean() for level in (0.1, 0.8))
    assert 0.95 < bright / dim < 2
    assert develop_linear(make_flat_field(0.1), preset="dashcam", daylight_fraction=0).mean() < dim / 2


def test_an_override_changes_only_its_parameter():
    drawn = asdict(sample_parameters(EffectsSpec(preset="dashcam"), (5,)))
    overridden = asdict(sample_parameters(EffectsSpec(preset="dashcam", vignette=0, blur=2), (5,)))
    assert drawn["vignette"] > 0
    assert overridden == drawn | {"vignette": 0, "blur": 2}


def test_overrides_survive_serialization():
    for effects in EffectsSpec(preset="cctv", noise=0), EffectsSpec():
        assert EffectsSpec.model_validate_json(effects.model_dump_json()) == effects
    assert EffectsSpec() == EffectsSpec(tone_curve=False, noise=0, vignette=0, bloom=0)


def test_exposure_drifts_smoothly():
    stops = [sample_parameters(EffectsSpec(preset="dashcam"), (1,), index / 30).exposure_ev for index in range(600)]
    assert np.ptp(stops) > 0.1
    assert np.abs(np.diff(stops)).max() < 0.02


@pytest.mark.parametrize("shape", [(1, 1), (2, 5), (61, 47), (3, 400)])
@pytest.mark.parametrize("level", [0, 0.2, 65504])
def test_any_size_and_radiance_develops_deterministically_without_modifying_the_input(shape, level):
    radiance = make_flat_field(level, *shape)
    for seed, preset in enumerate(PRESETS):
        with np.errstate(all="raise", under="ignore"):
            image = develop_image(radiance, seed, preset=preset)
        assert image.shape == radiance.shape and image.dtype == np.uint8
        assert np.array_equal(image, develop_image(radiance, seed, preset=preset))
    assert (radiance == np.float32(level)).all()
