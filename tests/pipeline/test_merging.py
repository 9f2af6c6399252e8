import json

import pytest

from dataset_spec.errors import FogtownError
from dataset_spec.layout import MANIFEST
from dataset_spec.manifest import _dump_with_checksum, read_manifest
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.merging import extend_recipe

SNOW = {"weather": {"snow": {"preset": "snow"}}}
SNOW_DRAW = {"draw": {"count": 2, "weather": ["snow"]}}


class FirstSequenceStarted:
    def has_frames(self, sequence_name):
        return sequence_name in ("sequence0", "sequence0_0000")

    def count_started_frames(self, sequence_name):
        return int(self.has_frames(sequence_name))


def merge_entry(stored, entry):
    return extend_recipe(stored, Recipe(sequences=[entry]), FirstSequenceStarted(), "dataset")


def list_seasons(recipe):
    return sorted({sequence.season for sequence in recipe.sequences})


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({}, "summer"),
        ({"surface": "snow"}, "winter"),
        (SNOW, "winter"),
        (SNOW_DRAW, "winter"),
        (SNOW | {"surface": "wet"}, "summer"),
        (SNOW | {"season": "summer"}, "summer"),
        (SNOW_DRAW | {"season": "autumn"}, "autumn"),
        ({"draw": SNOW_DRAW["draw"] | {"season": ["spring"]}}, "spring"),
    ],
)
def test_a_snow_surface_defaults_the_season_to_winter(entry, expected):
    recipe = Recipe(sequences=[entry])
    stored = Recipe.model_validate(recipe.model_dump(mode="json"))
    assert list_seasons(recipe) == list_seasons(stored) == list_seasons(merge_entry(stored, entry)) == [expected]


@pytest.mark.parametrize("entry", [SNOW, SNOW_DRAW])
def test_format1_snow_stays_in_summer_and_matches_its_recipe(tmp_path, entry):
    data = Recipe(sequences=[entry]).model_dump_json()
    data = json.loads(data, object_hook=lambda fields: {key: fields[key] for key in fields if key != "season"})
    manifest = {"format_version": 1, "fogtown_version": "0.1.0", "recipe": data}
    (tmp_path / MANIFEST).write_bytes(_dump_with_checksum(manifest))
    stored = read_manifest(tmp_path).recipe
    assert list_seasons(stored) == ["summer"]
    assert merge_entry(stored, entry).model_dump() == stored.model_dump()
    with pytest.raises(FogtownError, match="another recipe's dataset"):
        merge_entry(stored, entry | {"season": "winter"})


def test_a_draw_allows_collisions_only_on_request_which_keeps_its_frames():
    entry = {"trajectory": {"kind": "orbit"}, "draw": {"count": 2}}
    stored = Recipe(sequences=[entry])
    merged = merge_entry(stored, entry | {"trajectory": {"kind": "orbit", "allow_collisions": True}})
    assert [sequence.trajectory.allow_collisions for sequence in stored.sequences] == [False, False]
    assert [sequence.trajectory.allow_collisions for sequence in merged.sequences] == [True, True]
