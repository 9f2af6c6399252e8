import numpy as np
import pytest

from dataset_spec import open_dataset
from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import chunk
from pycontrol.pipeline.generate import change_weather, generate_dataset
from pycontrol.pipeline.weather_overrides import apply_weather_overrides, warn_of_ambiguous_names

CHANGES = ["weather.dense={visibility_m: 30, airlight: [0.5, 0.6, 0.7]}", "weather.high.space=encoded"]


@pytest.mark.parametrize("settings", [[], ["outputs=[stereo]", "effects={tone_curve: true, noise: 0.02, bloom: 0.1}"]])
def test_weather_added_later_equals_weather_from_the_start(tiny_recipe, directory_contents, tmp_path, settings):
    settings = [*settings, "sequences.0.frames=3"]
    generate_dataset(tiny_recipe(*settings, *CHANGES), tmp_path / "at once")
    generate_dataset(tiny_recipe(*settings), tmp_path / "later")
    summary = change_weather(tmp_path / "later", CHANGES)
    assert (summary.rendered, summary.weather_only) == (0, 3)
    assert directory_contents(tmp_path / "later") == directory_contents(tmp_path / "at once")


@pytest.mark.usefixtures("no_rendering")
@pytest.mark.parametrize("override", ["weather={dense: {}}", "sequences.morning.weather.dense.visibility_m=300"])
def test_the_original_command_still_works_after_adding(tiny_recipe, dataset, directory_contents, override):
    change_weather(dataset, [override])
    assert list(open_dataset(dataset)[0].weather) == ["low", "medium", "high", "dense"]
    changed_contents = directory_contents(dataset)
    generate_dataset(tiny_recipe(), dataset)
    assert directory_contents(dataset) == changed_contents


@pytest.mark.usefixtures("no_rendering")
def test_an_interrupted_change_never_pairs_an_image_with_other_settings(
    dataset, finished_dataset, directory_contents, monkeypatch
):
    opened_before, write = open_dataset(dataset), chunk.write_atomically
    recorded_before = opened_before[2]
    assert recorded_before.intrinsics.any()

    def interrupt_before_record(path, content):
        write(path, content)
        if path.name == "000002.png":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(chunk, "write_atomically", interrupt_before_record)
        with pytest.raises(KeyboardInterrupt):
            change_weather(dataset, ["weather.high.visibility_m=10"])
    reopened = open_dataset(dataset)
    assert reopened[1].weather["high"].visibility_m == 10
    assert not np.array_equal(
        reopened[1].weather["high"].image, open_dataset(finished_dataset)[1].weather["high"].image
    )
    for frame in (reopened[2], reopened[3], reopened[19], opened_before[1], opened_before[2], recorded_before):
        assert frame.weather["low"].image.any()
        with pytest.raises(FogtownError):
            _ = frame.weather["high"].image

    change_weather(dataset, ["weather.high.visibility_m=150"])
    assert directory_contents(dataset) == directory_contents(finished_dataset)


@pytest.mark.usefixtures("no_rendering")
@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed=3", "only weather can change"),
        ("sequences.0.hour=9", "only weather can change"),
        ("weather.low=null", "not removed"),
        ("weather.low.visibility=3", "did you mean 'visibility_m'"),
        ("sequences.1.weather.a={}", "generate"),
        ("weather={../a: {}}", "cannot name a directory"),
    ],
)
def test_invalid_overrides_are_rejected(dataset, finished_dataset, directory_contents, override, message):
    with pytest.raises(FogtownError, match=message):
        change_weather(dataset, [override])
    assert directory_contents(dataset) == directory_contents(finished_dataset)


@pytest.mark.usefixtures("no_rendering")
def test_weather_needs_a_finished_dataset(dataset, directory_contents):
    (dataset / "morning/layers/000017.npz").unlink()
    before = directory_contents(dataset)
    with pytest.raises(FogtownError, match="unfinished or damaged"):
        change_weather(dataset, CHANGES)
    assert directory_contents(dataset) == before


def list_visibilities(recipe):
    return [
        {name: weather.visibility_m for name, weather in recipe.get_weather(sequence).items()}
        for sequence in recipe.sequences
    ]


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["weather.x.visibility_m=50"], [{"a": 100, "x": 50}, {"a": 100, "b": 200, "x": 50}, {"c": 400, "x": 50}]),
        (["weather.a.visibility_m=80"], [{"a": 80}, {"a": 80, "b": 200}, {"c": 400}]),
        (["weather.c.visibility_m=80"], [{"a": 100}, {"a": 100, "b": 200}, {"c": 80}]),
        (["sequences.*.weather.a.airlight=0.5"], [{"a": 100}, {"a": 100, "b": 200}, {"c": 400, "a": None}]),
        (
            ["weather.x.visibility_m=50", "weather.x.airlight=0.5", "weather={b: {visibility_m: 9}}"],
            [{"a": 100, "x": 50}, {"a": 100, "b": 9, "x": 50}, {"c": 400, "x": 50}],
        ),
    ],
)
def test_overrides_reach_inherited_own_and_drawn_weather(overrides, expected):
    a, b, c = ({name: {"visibility_m": metres}} for name, metres in [("a", 100), ("b", 200), ("c", 400)])
    recipe = Recipe(
        weather=a, sequences=[{}, {"weather": a | b}, {"draw": {"count": 1, "weather": [{"conditions": c}]}}]
    )
    assert list_visibilities(apply_weather_overrides(recipe, overrides, "out")) == expected


def test_a_dataset_with_drawn_weather_takes_a_new_condition_and_its_original_command(tiny_recipe, tmp_path):
    recipe = tiny_recipe("sequences.0={frames: 1, draw: {count: 2, weather: [fog_banks, haze]}}")
    generate_dataset(recipe, tmp_path)
    assert change_weather(tmp_path, ["weather.x.visibility_m=50"]).weather_only == 2
    assert generate_dataset(recipe, tmp_path).written_bytes == 0
    assert [frame.weather["x"].visibility_m for frame in open_dataset(tmp_path)] == [50, 50]


def test_a_night_preset_needs_a_night_sequence():
    recipe = Recipe(sequences=[{"name": "day"}, {"name": "night", "hour": 23}])
    with pytest.raises(FogtownError, match=r"sequence 'day'.*must be rendered.*hour: 22.*sequences\.NAME\.weather\.n"):
        apply_weather_overrides(recipe, ["weather.n.preset=night_fog"], "out")
    day, night = list_visibilities(
        apply_weather_overrides(recipe, ["sequences.night.weather.n.preset=night_fog"], "out")
    )
    assert ("n" in day, "n" in night) == (False, True)


def test_one_name_for_two_visibilities_is_reported(caplog):
    recipe = Recipe(sequences=[{"name": "a"}, {"name": "b"}])
    warn_of_ambiguous_names(apply_weather_overrides(recipe, ["sequences.b.weather.high.airlight=0.5"], "out"))
    assert caplog.messages == []
    warn_of_ambiguous_names(apply_weather_overrides(recipe, ["sequences.b.weather.high.visibility_m=80"], "out"))
    assert "'high' has visibility_m 150.0 in 'a' and visibility_m 80.0 in 'b'" in caplog.text


def test_a_release_is_never_modified(fogtown, tiny_recipe, finished_dataset, directory_contents, tmp_path):
    assert fogtown("release", finished_dataset, "-o", tmp_path)[0] == 0
    before = directory_contents(tmp_path)
    with pytest.raises(FogtownError, match="is a release"):
        change_weather(tmp_path, CHANGES)
    with pytest.raises(FogtownError, match="is a release"):
        generate_dataset(tiny_recipe("sequences.0.frames=21"), tmp_path)
    assert directory_contents(tmp_path) == before
