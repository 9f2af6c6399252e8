"""The shipped weights, on a city that they were not trained on."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dataset_spec import open_dataset, srgb
from dataset_spec.loading import load_recipe
from pycontrol import add_fog
from pycontrol.dehaze import dehaze
from pycontrol.dehaze.weights import WEIGHTS_DIRECTORY
from pycontrol.pipeline.generate import generate_dataset

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def frame(tiny_recipe, tmp_path_factory):
    root = tmp_path_factory.mktemp("street")
    fog = "weather={fog: {visibility_m: 150, space: encoded}}"
    generate_dataset(tiny_recipe("camera={width: 640, height: 360}", "sequences.0.frames=1", fog), root, workers=1)
    return open_dataset(root)[0]


@pytest.mark.parametrize("method", ["tang14", "ren16", "idsl-like-plain"])
def test_estimated_transmission_matches_ground_truth(method, frame):
    fog, ground = frame.weather["fog"], ~frame.sky
    result = dehaze(fog.image, method, airlight=srgb.encode(fog.airlight))
    assert np.abs(result.transmission - fog.transmission)[ground].mean() < 0.15
    assert np.corrcoef(result.transmission[ground], fog.transmission[ground])[0, 1] > 0.6
    hazy_error, dehazed_error = (
        np.abs(image / 255 - frame.rgb / 255)[ground].mean() for image in (fog.image, result.image)
    )
    assert dehazed_error < 0.75 * hazy_error


@pytest.mark.parametrize("expected", [0.2, 0.5, 0.8])
def test_forest_estimates_uniform_transmission(expected, frame):
    estimated = dehaze(frame.rgb / 255 * expected + 0.8 * (1 - expected), "tang14", airlight=0.8).transmission
    assert np.median(estimated[~frame.sky]) == pytest.approx(expected, abs=0.15)


@pytest.mark.parametrize("visibility_m", [1500, 600, 300, 150, 50])
def test_default_method_beats_no_dehazing(visibility_m, frame):
    hazy = add_fog(frame.rgb, frame.depth, visibility_m, airlight=frame.weather["fog"].airlight.tolist())
    hazy_error, dehazed_error = (
        np.abs(image / 255 - frame.rgb / 255)[~frame.sky].mean() for image in (hazy, dehaze(hazy).image)
    )
    assert dehazed_error < 0.9 * hazy_error


def test_default_method_hardly_changes_a_clear_image(frame):
    assert np.abs(dehaze(frame.rgb).image / 255 - frame.rgb / 255).mean() < 0.02


def test_default_method_preserves_a_graded_sky(frame):
    image = frame.weather["fog"].image.copy()
    image[:150] = np.linspace(170, 230, 150)[:, None, None]
    default_error, tang_error = (
        np.abs(dehaze(image, method).image[:120] - image[:120].astype(int)).max() for method in ("adaptive", "tang14")
    )
    assert default_error <= 3 < 50 < tang_error


def test_command_uses_the_default_method(frame, fogtown, tmp_path):
    Image.fromarray(frame.weather["fog"].image).save(tmp_path / "hazy.png")
    fogtown("dehaze", tmp_path / "hazy.png", "-o", tmp_path / "out.png")
    np.testing.assert_array_equal(Image.open(tmp_path / "out.png"), dehaze(frame.weather["fog"].image).image)


def test_no_benchmark_uses_a_training_city():
    def get_seeds(source):
        recipe = load_recipe(str(source))
        return {recipe.seed if sequence.seed is None else sequence.seed for sequence in recipe.sequences}

    benchmarks = get_seeds("demo") | get_seeds("paper") | get_seeds(ROOT / "benchmarks/dehazing.yaml")
    assert benchmarks.isdisjoint(get_seeds(ROOT / "training/scenes.yaml"))


def test_weight_files_are_under_500_kb():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS_DIRECTORY.iterdir()) < 500_000
