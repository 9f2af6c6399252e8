"""A recipe's errors are found before the first write, and a corrected recipe replaces what has no frames."""

import threading

import pytest

from dataset_spec import open_dataset
from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import session
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.validation import select_sample_sequences
from tests.oracles.synthetic_scenes import build_street_world

FIRST, FAILING = {"name": "a", "frames": 2}, {"name": "b", "frames": 40, "hour": 13}


def make_recipe(*sequences, **settings):
    return Recipe(quality="draft", camera={"width": 32, "height": 16}, sequences=sequences, **settings)


def generate_until_failure(recipe, root, is_failing=lambda sequence: sequence.hour == 13):
    def build_failing_world(recipe, sequence):
        if is_failing(sequence):
            raise FogtownError("no circuit")
        return build_street_world(recipe, sequence)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "build_world", build_failing_world)
        with pytest.raises(FogtownError, match="no circuit"):
            generate_dataset(recipe, root, workers=1)


@pytest.mark.usefixtures("no_rendering")
def test_a_bad_asset_in_the_last_sequence_stops_the_run_before_it_writes(tmp_path):
    (path := tmp_path / "car.gltf").write_text('{"asset": {"version": "2.0"}}')
    recipe = make_recipe(FIRST, {"name": "b", "assets": {"cars": [path]}, "draw": {"count": 3}})
    with pytest.raises(FogtownError, match=r"sequence 'b_0000': .*car\.gltf"):
        generate_dataset(recipe, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_draw_is_validated_once_for_each_city_file(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name)
    draw = {"count": 9000, "city": ["downtown", {"osm": tmp_path / "a"}, {"osm": tmp_path / "b"}]}
    recipe = make_recipe({"draw": draw}, {"name": "orbit", "trajectory": "orbit", "draw": {"count": 999}}, FIRST)
    *drawn, scripted = select_sample_sequences(recipe, recipe.sequences)
    assert (sorted(sequence.city.osm.text for sequence in drawn), scripted.name) == (["a", "b"], "orbit_0000")


@pytest.mark.parametrize(
    "corrections",
    [
        [{"name": "b", "frames": 1, "region": "usa", "season": "winter", "fov_deg": 50, "effects": {"noise": 0.1}}],
        [{"name": "renamed", "frames": 1}],
        [{"name": "b", "frames": 1, "draw": {"count": 2}}],
        [],
    ],
)
def test_a_corrected_recipe_replaces_a_sequence_without_frames(directory_contents, tmp_path, corrections):
    generate_until_failure(make_recipe(FIRST, FAILING), tmp_path / "out")
    assert [frame.rgb.shape for frame in open_dataset(tmp_path / "out", finished_only=True)] == [(16, 32, 3)] * 2
    corrected = make_recipe(FIRST, *corrections)
    assert generate_dataset(corrected, tmp_path / "out").rendered == corrected.total_frames - 2
    generate_dataset(corrected, tmp_path / "fresh")
    assert directory_contents(tmp_path / "out") == directory_contents(tmp_path / "fresh")
    assert len(list((tmp_path / "out").iterdir())) == len(list((tmp_path / "fresh").iterdir()))


@pytest.mark.parametrize(
    "change", [{"region": "usa"}, {"season": "winter"}, {"fov_deg": 50}, {"effects": {"noise": 0.1}}]
)
def test_a_sequence_with_frames_is_never_replaced(tmp_path, change):
    generate_until_failure(make_recipe(FIRST, FAILING), tmp_path)
    with pytest.raises(FogtownError, match=rf"its sequences\.a\.{next(iter(change))} is"):
        generate_dataset(make_recipe(FIRST | change), tmp_path)


def test_a_draw_can_end_before_its_failing_sequence_or_change_only_that(tmp_path):
    def make_draw(count, second_city="waterfront"):
        return make_recipe({"frames": 1, "seed": 0, "draw": {"count": count, "city": ["downtown", second_city]}})

    recipe = make_draw(20)
    first_city = recipe.sequences[0].city
    failing_index = next(index for index, sequence in enumerate(recipe.sequences) if sequence.city != first_city)
    generate_until_failure(recipe, tmp_path, lambda sequence: sequence.city != first_city)
    assert generate_dataset(make_draw(failing_index), tmp_path).covers_dataset
    cities = [city if city == first_city else "residential" for city in ("downtown", "waterfront")]
    corrected = make_recipe({"frames": 1, "seed": 0, "draw": {"count": failing_index + 1, "city": cities}})
    assert generate_dataset(corrected, tmp_path).rendered == 1
    with pytest.raises(FogtownError, match=r"draw\.city is different"):
        generate_dataset(recipe, tmp_path)


def test_a_run_does_not_save_frames_of_a_sequence_that_another_run_replaced(tmp_path, monkeypatch):
    corrected = make_recipe(FIRST, FAILING | {"frames": 1, "hour": 12}, {"name": "c", "frames": 1})

    def build_replaced_world(recipe, sequence):
        if sequence.hour == 13:
            generate_until_failure(corrected, tmp_path, lambda _: True)
        return build_street_world(recipe, sequence)

    monkeypatch.setattr(session, "build_world", build_replaced_world)
    monkeypatch.setattr(session, "_BUILD_LOCK", threading.RLock())  # the second run is nested in the first
    monkeypatch.setattr(session.SessionManager, "validate_sequences", lambda *_, **__: None)
    with pytest.raises(FogtownError, match="another run changed the recipe"):
        generate_dataset(make_recipe(FIRST, FAILING), tmp_path, workers=1)
    assert not (tmp_path / "b/rgb").exists()
