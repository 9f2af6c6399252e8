"""Sequences that differ in field of view, region and weather, in a dataset that is later extended."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from pykitti.utils import read_calib_file

from dataset_spec import open_dataset
from dataset_spec.condition_summary import summarise_conditions
from dataset_spec.errors import FogtownError
from dataset_spec.image_ids import compute_image_id
from dataset_spec.reader import Dataset
from dataset_spec.recipe import Recipe
from pycontrol.benchmark import benchmark
from pycontrol.benchmark.reports import format_terminal_table
from pycontrol.pipeline import session
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.release.formats.base import require_unique_numbers
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from tests.oracles.synthetic_scenes import Street

OUTPUTS = ["semantic", "instance", "objects", "flow", "drivable"]
FOG = {"fog": {"visibility_m": 150}}
NARROW = {
    "name": "narrow",
    "frames": 2,
    "fov_deg": 60,
    "region": "usa",
    "season": "winter",
    "effects": {"vignette": 0.2},
}


def generate_varied_streets(root, **settings):
    recipe = Recipe(quality="draft", camera={"width": 161, "height": 91}, outputs=OUTPUTS, **settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "build_world", lambda _, sequence: Street(recipe.get_camera(sequence)))
        generate_dataset(recipe, root, workers=1)
    return root


@pytest.fixture(scope="module")
def original_dataset(tmp_path_factory):
    return generate_varied_streets(tmp_path_factory.mktemp("original"), weather=FOG, sequences=[NARROW])


@pytest.fixture(scope="module")
def extended_dataset(tmp_path_factory):
    """It has a sequence and a condition before the original ones, and another frame."""
    sequences = [{"name": "wide", "frames": 1, "weather": {"fog": {"visibility_m": 50}}}, NARROW | {"frames": 3}]
    weather = {"mist": {"visibility_m": 900}} | FOG
    return generate_varied_streets(tmp_path_factory.mktemp("extended"), weather=weather, sequences=sequences)


@pytest.mark.parametrize("format_name", ["cityscapes", "coco", "kitti", "reside", "yolo"])
def test_extension_keeps_every_name_and_id(
    format_name, original_dataset, extended_dataset, directory_contents, tmp_path
):
    def create_files(root):
        create_release(root, tmp_path / root.name, ReleaseOptions(format_name))
        return directory_contents(tmp_path / root.name)

    original, extended = create_files(original_dataset), create_files(extended_dataset)
    assert original.keys() < extended.keys()
    assert all(extended[name] == content for name, content in original.items() if name.endswith(".png"))
    if format_name == "coco":
        before, after = (json.loads(files["annotations/instances_train.json"]) for files in (original, extended))
        for key in ("images", "annotations"):
            assert before[key] and all(entry in after[key] for entry in before[key])


def test_colliding_numbers_are_rejected():
    with pytest.raises(FogtownError, match="conditions 'a' and 'c'"):
        require_unique_numbers({"a": 1, "b": 2, "c": 1}, "conditions")


def test_kitti_release_has_each_sequences_camera_and_attributes(extended_dataset, fogtown, tmp_path):
    _, output = fogtown("release", extended_dataset, "-o", tmp_path, "--format", "kitti")
    frames = open_dataset(extended_dataset)
    assert [frame.intrinsics[0, 0] for frame in frames[:2]] == pytest.approx(80.5 / np.tan(np.radians([40, 30])))
    numbers = (tmp_path / "object/ImageSets/train.txt").read_text().split()
    for frame, number in zip(frames, numbers, strict=True):
        for name in (
            f"object/training/calib/{number}.txt",
            f"road/training/calib/um_{number}.txt",
            f"odometry/sequences/{compute_image_id(frame.sequence, 0)}/calib.txt",
        ):
            np.testing.assert_allclose(read_calib_file(tmp_path / name)["P2"].reshape(3, 4)[:, :3], frame.intrinsics)
    rows = csv.DictReader((tmp_path / "frames.csv").read_text().splitlines())
    assert {(row["sequence"], row["region"], row["season"], row["fov_deg"], row["effects"]) for row in rows} == {
        ("wide", "japan", "summer", "80.0", "none"),
        ("narrow", "usa", "winter", "60.0", "custom"),
    }
    card = (tmp_path / "README.md").read_text()
    assert "60.0 to 80.0 degrees" in card and "japan, usa" in card
    assert "fog (50 to 150 m)" in card and "fog (50 to 150 m)" in output and "mist (" not in output


def test_card_says_whether_splits_share_their_models(original_dataset, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility/format1.tar.xz", tmp_path, filter="data")
    for root, expected in ((original_dataset, False), (tmp_path / "dataset", True)):
        create_release(root, tmp_path / f"{root.name}_release")
        assert ("share their vehicles" in (tmp_path / f"{root.name}_release/README.md").read_text()) == expected


def test_every_report_shows_a_name_that_stands_for_two_visibilities(extended_dataset, tmp_path):
    results = benchmark(extended_dataset, tmp_path, "none", workers=1)
    for text in (
        format_terminal_table(results),
        *((tmp_path / name).read_text() for name in ("results.json", "results.csv", "table.tex", "report.html")),
    ):
        assert "fog (50 to 150 m)" in text and "mist (" not in text


@pytest.mark.parametrize(
    ("first", "second", "expected_title"),
    [
        ({"visibility_m": 80}, {"visibility_m": 80}, "fog"),
        ({"visibility_m": 80}, {"visibility_m": 80, "patchiness": 1}, "fog (mixed settings)"),
        (
            *[{"visibility_over_time": [{"time_s": 0, "visibility_m": 400}, {"time_s": 2, "visibility_m": 100}]}] * 2,
            "fog (200 to 400 m)",
        ),
    ],
)
def test_condition_titles(first, second, expected_title, tmp_path):
    recipe = Recipe(sequences=[{"frames": 11, "weather": {"fog": settings}} for settings in (first, second)])
    assert (
        summarise_conditions(Dataset(tmp_path, recipe), recipe.sequences)["fog"].format_title("fog") == expected_title
    )
