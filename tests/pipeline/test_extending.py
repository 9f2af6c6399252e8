import shutil
from types import SimpleNamespace

import pytest

from dataset_spec import open_dataset
from dataset_spec.errors import FogtownError
from pycontrol.pipeline import generate as pipeline
from pycontrol.pipeline import session
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import Shard
from pycontrol.world.world import build_world

SECOND_SEQUENCE = "sequences.1={name: later, frames: 2}"


def test_the_worker_count_does_not_change_a_byte(tiny_recipe, finished_dataset, directory_contents, tmp_path):
    assert generate_dataset(tiny_recipe(), tmp_path, workers=5).rendered == 20
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


@pytest.mark.parametrize("numbers", [(0, 1), (1, 2)])
def test_shards_combine_to_the_full_dataset(tiny_recipe, finished_dataset, directory_contents, tmp_path, numbers):
    rendered = [generate_dataset(tiny_recipe(), tmp_path, shard=Shard(number, 2)).rendered for number in numbers]
    assert sorted(rendered) == [4, 16]
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


def test_more_frames_and_conditions_extend_a_dataset(tiny_recipe, finished_dataset, directory_contents, tmp_path):
    generate_dataset(tiny_recipe("sequences.0.frames=3", "weather.high=null"), tmp_path)
    summary = generate_dataset(tiny_recipe(), tmp_path)
    assert (summary.rendered, summary.weather_only) == (17, 3)
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


def test_more_sequences_and_outputs_extend_it_and_rewrite_nothing(tiny_recipe, dataset, directory_contents, tmp_path):
    before = {path: path.stat().st_ino for path in dataset.rglob("*.png")}
    recipe = tiny_recipe(SECOND_SEQUENCE, "outputs=[semantic]")
    generate_dataset(recipe, dataset)
    generate_dataset(recipe, tmp_path / "fresh")
    assert directory_contents(dataset) == directory_contents(tmp_path / "fresh")
    assert {path: path.stat().st_ino for path in before} == before
    frames = open_dataset(dataset)
    assert [(frame.sequence, frame.index) for frame in frames[19:]] == [("morning", 19), ("later", 0), ("later", 1)]

    assert not generate_dataset(tiny_recipe("sequences.0.frames=1", "weather={}"), dataset).covers_dataset
    assert directory_contents(dataset) == directory_contents(tmp_path / "fresh")


@pytest.mark.usefixtures("no_rendering")
def test_a_finished_dataset_is_not_touched(tiny_recipe, dataset):
    before = {path: path.stat().st_mtime_ns for path in dataset.rglob("*")}
    assert generate_dataset(tiny_recipe(), dataset).written_bytes == 0
    assert {path: path.stat().st_mtime_ns for path in dataset.rglob("*")} == before


@pytest.mark.usefixtures("no_rendering")
@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=8", "its seed is 7, not 8"),
        ("camera.fov_deg=50", "its camera.fov_deg is unset, not 50"),
        ("effects.noise=0.1", "effects.noise"),
        ("sequences.0.hour=12", "its sequences.morning.hour is 10.5, not 12"),
        ("sequences.0.trajectory=walk", "sequences.morning.trajectory.kind is drive, not walk"),
        ("sequences.0.name=evening", "a sequence 'morning' that this recipe lacks"),
        ("weather.high.visibility_m=20", "`fogtown weather`"),
        ("sequences.0.weather.high.visibility_m=20", "sequences.morning.weather.high.visibility_m is 150"),
        ("weather={HIGH: {}}", "used 2 times"),
    ],
)
def test_an_incompatible_recipe_is_rejected(
    tiny_recipe, dataset, finished_dataset, directory_contents, override, message
):
    with pytest.raises(FogtownError, match=message):
        generate_dataset(tiny_recipe(override), dataset)
    assert directory_contents(dataset) == directory_contents(finished_dataset)


@pytest.mark.usefixtures("no_rendering")
@pytest.mark.parametrize("name", ["thesis.tex", ".bashrc", "dataset.json", "preview.jpg"])
def test_a_directory_of_other_files_is_rejected(tiny_recipe, directory_contents, tmp_path, name):
    (tmp_path / name).write_text("{}")
    for root in (tmp_path, tmp_path / name):
        with pytest.raises(FogtownError):
            generate_dataset(tiny_recipe(), root)
    assert directory_contents(tmp_path) == {name: b"{}"}


@pytest.mark.parametrize(
    ("directory", "override"), [("later", SECOND_SEQUENCE), ("morning/semantic", "outputs=[semantic]")]
)
def test_a_users_subdirectory_is_not_written_into(
    tiny_recipe, dataset, finished_dataset, directory_contents, directory, override
):
    (dataset / directory).mkdir()
    with pytest.raises(FogtownError, match="already exists, and fogtown did not write it"):
        generate_dataset(tiny_recipe(override), dataset)
    assert directory_contents(dataset) == directory_contents(finished_dataset)


@pytest.mark.usefixtures("no_rendering")
def test_a_run_without_enough_disk_space_does_not_start(tiny_recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with pytest.raises(FogtownError, match=r"needs about [4-9]\.\d GB, but .* has 1\.0 GB free"):
        generate_dataset(tiny_recipe("camera={}", "sequences.0.frames=1000"), tmp_path / "new" / "out")
    assert not (tmp_path / "new").exists()


def test_an_impossible_path_in_any_sequence_stops_the_run_before_it_writes(tiny_recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "build_world", build_world)
    underground = "sequences.1.trajectory.keyframes=[{time_s: 0, position: [0, 0, -5], yaw_deg: 0}]"
    with pytest.raises(FogtownError, match="ground"):
        generate_dataset(tiny_recipe(SECOND_SEQUENCE, underground), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_pose_file_may_move_but_not_change(tiny_recipe, tmp_path):
    def recipe(name, metres, frames):
        (tmp_path / name).write_text(f"0 0 0 0 0 0 0 1\n1 0 0 {metres} 0 0 0 1\n")
        return tiny_recipe(f"sequences.0.trajectory={{file: {tmp_path / name}}}", f"sequences.0.frames={frames}")

    generate_dataset(recipe("first.txt", 1, 1), tmp_path / "out")
    assert generate_dataset(recipe("moved.txt", 1, 1), tmp_path / "out").rendered == 0
    with pytest.raises(FogtownError, match=r"trajectory\.file had other content"):
        generate_dataset(recipe("moved.txt", 2, 2), tmp_path / "out")
    manifest = (tmp_path / "out/dataset.json").read_text()
    assert ".txt" not in manifest
    assert tmp_path.name not in manifest


def make_draw_override(count):
    return f"sequences.0={{name: town, frames: 1, draw: {{count: {count}, hour: [8, 16], weather: [haze, smog]}}}}"


def test_a_larger_count_extends_a_draw(tiny_recipe, directory_contents, tmp_path):
    generate_dataset(tiny_recipe(make_draw_override(2)), tmp_path / "grown")
    assert generate_dataset(tiny_recipe(make_draw_override(4)), tmp_path / "grown").rendered == 2
    generate_dataset(tiny_recipe(make_draw_override(4)), tmp_path / "fresh")
    assert not generate_dataset(tiny_recipe(make_draw_override(3)), tmp_path / "grown").covers_dataset
    assert directory_contents(tmp_path / "grown") == directory_contents(tmp_path / "fresh")
    with pytest.raises(FogtownError, match=r"sequences\.town\.draw\.hour is different"):
        generate_dataset(tiny_recipe(make_draw_override(4), "sequences.0.draw.hour=[8, 17]"), tmp_path / "grown")


def test_weather_added_to_a_draw_equals_weather_from_the_start(tiny_recipe, directory_contents, tmp_path):
    added = ["sequences.town.weather.dense.visibility_m=50", "sequences.town.draw.weather.0.conditions.thin={}"]
    generate_dataset(tiny_recipe(make_draw_override(4)), tmp_path / "later")
    assert pipeline.change_weather(tmp_path / "later", added).weather_only == 4
    assert generate_dataset(tiny_recipe(make_draw_override(4)), tmp_path / "later").written_bytes == 0
    haze = "sequences.0.draw.weather.0={conditions: {haze: {preset: haze}}}"
    generate_dataset(tiny_recipe(make_draw_override(4), haze, *added), tmp_path / "fresh")
    assert directory_contents(tmp_path / "later") == directory_contents(tmp_path / "fresh")
    assert {tuple(frame.weather) for frame in open_dataset(tmp_path / "later")} == {
        ("haze", "thin", "dense"),
        ("smog", "dense"),
    }


def test_a_release_of_a_draw_keeps_its_sequences_with_the_chosen_conditions(tiny_recipe, fogtown, tmp_path):
    generate_dataset(tiny_recipe(make_draw_override(4)), tmp_path / "all")
    assert fogtown("release", tmp_path / "all", "-o", tmp_path / "some", "--format=native", "--conditions=haze")[0] == 0
    original, released = (open_dataset(tmp_path / name).recipe.sequences for name in ("all", "some"))
    assert [(sequence.name, sequence.hour, [*sequence.weather]) for sequence in released] == [
        (sequence.name, sequence.hour, [name for name in sequence.weather if name == "haze"]) for sequence in original
    ]
