"""Rain, snow, heterogeneous and coloured fog, and night, in every format."""

import csv
import io
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import webdataset
from PIL import Image

from dataset_spec import open_dataset
from dataset_spec.loading import load_recipe
from pycontrol.release.formats import FORMATS
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from pycontrol.visualization.statistics import compute_statistics

FADING = [{"time_s": 0, "visibility_m": 3000}, {"time_s": 0.1, "visibility_m": 60}]
SEQUENCES = [
    {"name": "day", "weather": {"banks": {"preset": "fog_banks"}, "haze": {"preset": "haze"}}},
    {"name": "night", "weather": {"rain": {"preset": "night_rain"}, "fading": {"visibility_over_time": FADING}}},
    {"name": "winter", "weather": {"snow": {"preset": "snow"}}},
]


@pytest.fixture(scope="module")
def releases_directory(generate_streets, tmp_path_factory):
    """The dataset, and beside it a release in each format."""
    releases_directory, outputs = (
        tmp_path_factory.mktemp("weather"),
        ["semantic", "instance", "objects", "flow", "drivable"],
    )
    generate_streets(
        releases_directory / "dataset", outputs=outputs, sequences=[sequence | {"frames": 2} for sequence in SEQUENCES]
    )
    for format in FORMATS:
        create_release(releases_directory / "dataset", releases_directory / format, ReleaseOptions(format))
    return releases_directory


def list_conditions(root):
    return [(frame, name, condition) for frame in open_dataset(root) for name, condition in frame.weather.items()]


def read_index(root):
    with (root / "frames.csv").open() as file:
        return {(row["sequence"], int(row["frame"]), row["condition"]): row for row in csv.DictReader(file)}


@pytest.mark.parametrize("format", FORMATS[:6])
def test_every_condition_has_its_image_and_its_row(releases_directory, format):
    rows = read_index(releases_directory / format)
    for frame, name, condition in list_conditions(releases_directory / "dataset"):
        row = rows[frame.sequence, frame.index, name]
        np.testing.assert_array_equal(Image.open(releases_directory / format / row["image"]), condition.image)
        assert float(row["visibility_m"]) == condition.visibility_m
        if format == "cityscapes":
            assert row["image"].endswith(f"_weather_{name}.png")
            stored = Image.open(releases_directory / format / row["image"].replace("_weather", "_transmittance"))
            np.testing.assert_allclose(np.asarray(stored) / 255, condition.transmission, atol=0.501 / 255)
    assert [(row["weather"], row["timeofday"]) for (_, index, _), row in rows.items() if index] == [
        *(("overcast", "daytime"), ("foggy", "daytime"), ("overcast", "daytime")),
        *(("overcast", "night"), ("rainy", "night"), ("foggy", "night")),
        *(("overcast", "daytime"), ("snowy", "daytime")),
    ]


def test_particle_masks_and_heterogeneous_transmission_are_exported(releases_directory):
    samples = list(webdataset.WebDataset(str(releases_directory / "webdataset/train-000000.tar"), shardshuffle=False))
    rows = pq.read_table(releases_directory / "parquet/data").to_pylist()
    for (frame, name, condition), native in zip(
        *(list_conditions(releases_directory / subdirectory) for subdirectory in ("dataset", "native")), strict=True
    ):
        (row,) = (row for row in rows if (row["sequence"], row["frame"]) == (frame.sequence, frame.index))
        sample = samples[rows.index(row)]
        np.testing.assert_array_equal(native[2].transmission, condition.transmission)
        if name in ("banks", "haze"):
            assert row[f"transmission_{name}"] == sample[f"transmission_{name}.npy"]
            np.testing.assert_array_equal(np.load(io.BytesIO(row[f"transmission_{name}"])), condition.transmission)
        else:
            assert json.loads(sample["json"])["weather"][name]["visibility_m"] == condition.visibility_m
        if name in ("rain", "snow"):
            assert row[f"particles_{name}"]["bytes"] == sample[f"particles_{name}.png"]
            mask = np.asarray(Image.open(io.BytesIO(sample[f"particles_{name}.png"])))
            assert mask.any() and (mask == condition.particle_mask).all() and (mask == native[2].particle_mask).all()


def test_recipe_without_rain_condition_keeps_hour_and_wet_surface(releases_directory, tmp_path):
    create_release(releases_directory / "dataset", tmp_path, ReleaseOptions(conditions=("fading",)))
    recipe = load_recipe(tmp_path / "recipe.yaml")
    assert recipe.model_dump() == open_dataset(tmp_path).recipe.model_dump()
    assert (recipe.sequences[1].hour, recipe.sequences[1].surface) == (22, "wet")


def test_statistics_follow_changing_visibility(releases_directory):
    charts = {chart.title: chart.bars for chart in compute_statistics(open_dataset(releases_directory / "dataset"))}
    assert (charts["Weather"]["rainy"], charts["Weather"]["snowy"], charts["Weather"]["foggy"]) == (2, 2, 3)
    assert charts["Visibility"]["50 to 100 m"] == 1
