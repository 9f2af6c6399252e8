"""Datasets written by released versions open, verify, take new weather and can be released.

format1.tar.xz was written by commit a1a387c and is never regenerated. It holds `dataset` (every output, camera effects,
night, rain, fog banks and a draw), its native `release`, and `arrays.npz`: what that commit's reader returned.
"""

import shutil
from pathlib import Path

import numpy as np
import pytest

from dataset_spec import open_dataset
from dataset_spec.errors import FogtownError
from dataset_spec.layout import CHUNKS
from dataset_spec.manifest import read_chunk
from pycontrol.release.formats import FORMATS
from tests.compatibility.arrays import read_arrays

both_copies = pytest.mark.parametrize("copy_name", ["dataset", "release"])


@pytest.fixture
def format1(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format1.tar.xz"), tmp_path, filter="data")
    return tmp_path


def assert_original_arrays(root, format1):
    actual = read_arrays(open_dataset(root))
    with np.load(format1 / "arrays.npz") as expected:
        for name in expected:
            np.testing.assert_allclose(actual[name], expected[name], rtol=1e-5, atol=1e-6, err_msg=name)


@both_copies
def test_format1_opens_with_the_original_values(format1, copy_name):
    assert_original_arrays(format1 / copy_name, format1)


@both_copies
def test_format1_verifies(fogtown, format1, copy_name):
    status, output = fogtown("verify", format1 / copy_name)
    assert status == 0, output


def test_format1_takes_new_weather_and_keeps_its_data(fogtown, format1):
    root = format1 / "dataset"
    status, output = fogtown("weather", root, "--set", "weather.dense.visibility_m=50")
    assert status == 0, output
    frame = open_dataset(root)[0]
    dense, high = frame.weather["dense"], frame.weather["high"]
    np.testing.assert_allclose(dense.transmission, high.transmission**3, atol=1e-5)
    assert dense.image.std() < high.image.std()
    assert fogtown("verify", root)[0] == 0
    assert_original_arrays(root, format1)


@both_copies
def test_native_release_of_format1_keeps_the_original_values(fogtown, format1, copy_name):
    status, output = fogtown("release", format1 / copy_name, "-o", format1 / "new")
    assert status == 0, output
    assert_original_arrays(format1 / "new", format1)


@pytest.mark.parametrize("format_name", FORMATS)
def test_format1_is_released_in_every_format(fogtown, format1, format_name):
    status, output = fogtown("release", format1 / "dataset", "-o", format1 / "new", "--format", format_name)
    assert (status, "Packaged 4 frames" in output) == (0, True), output
    assert fogtown("verify", format1 / "new")[0] == 0


def test_format1_takes_new_sequences_but_no_new_frames(fogtown, generate_streets, format1):
    recipe = open_dataset(root := format1 / "dataset").recipe
    first, *others = recipe.entries
    longer_entries = [first.model_copy(update={"frames": first.frames + 1}), *others]
    with pytest.raises(FogtownError, match="no record of the software that rendered it"):
        generate_streets(root, **dict(recipe) | {"sequences": longer_entries})
    generate_streets(root, **dict(recipe) | {"sequences": [*recipe.entries, {"name": "added", "frames": 1}]})
    assert open_dataset(root)[-1].sequence == "added"
    assert fogtown("verify", root)[0] == 0
    assert_original_arrays(root, format1)


def test_format1_record_uses_the_sequence_seed_as_its_noise_seed(format1):
    recipe = open_dataset(format1 / "dataset").recipe
    sequence = recipe.find_sequence("drawn_0000", "dataset")
    record = read_chunk(next((format1 / "dataset" / sequence.name / CHUNKS).glob("*.json"))).frames[0]
    assert record.get_seed(recipe, sequence) == sequence.seed != recipe.get_traffic_seed(sequence)
