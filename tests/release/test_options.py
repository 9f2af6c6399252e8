import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from dataset_spec import open_dataset
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe
from dataset_spec.places import OSM_CREDIT
from dataset_spec.recipe import Recipe
from pycontrol.release.settings import parse_size
from pycontrol.release.splits import assign_splits, find_shared_seeds
from pycontrol.visualization.statistics import compute_statistics

CITIES = st.fixed_dictionaries({"city": st.sampled_from(["downtown", "waterfront"]), "seed": st.integers(0, 14)})


@given(st.lists(CITIES, min_size=1, max_size=20), st.data())
def test_no_street_is_in_two_splits_however_the_dataset_grows(cities, data):
    sequences = [city | {"name": f"s{index}"} for index, city in enumerate(cities)]
    splits = assign_splits(Recipe(sequences=sequences))
    subset = data.draw(st.permutations(sequences))[: data.draw(st.integers(1, len(sequences)))]
    assert assign_splits(Recipe(sequences=subset)).items() <= splits.items()
    streets = {(sequence["city"], sequence["seed"]) for sequence in sequences}
    assert len({(sequence["city"], sequence["seed"], splits[sequence["name"]]) for sequence in sequences}) == len(
        streets
    )


def test_an_imported_city_follows_the_built_in_city_that_shares_its_seed(tmp_path):
    (tmp_path / "map.osm").write_text("<osm/>")
    imported = {"name": "imported", "city": {"osm": tmp_path / "map.osm"}}
    assert assign_splits(Recipe(seed=2, sequences=[imported])) == {"imported": "train"}
    recipe = Recipe(seed=2, sequences=[imported, {"name": "built_in"}])
    assert assign_splits(recipe) == {"imported": "val", "built_in": "val"}
    assert find_shared_seeds(recipe, assign_splits(recipe)) == []
    assert find_shared_seeds(recipe, assign_splits(recipe, ["imported=test"])) == [2]


def test_paper_recipe_has_each_city_in_every_split():
    splits = assign_splits(load_recipe("paper"))
    assert len({(name[:-1], split) for name, split in splits.items()}) == 9
    assert list(splits.values()).count("train") == 9


def test_split_override_applies_to_all_sequences_in_city():
    recipe = Recipe(sequences=[{"name": "a"}, {"name": "b", "seed": 0}, {"name": "c", "city": "waterfront"}])
    assert assign_splits(recipe, ["a=test"]) == {"a": "test", "b": "test", "c": "train"}
    with pytest.raises(FogtownError, match="'b' has the streets of 'a'"):
        assign_splits(recipe, ["a=test", "b=val"])


@pytest.mark.parametrize(("text", "size"), [("500MB", 5e8), ("2 GiB", 2**31), ("1.5g", 1.5e9), ("20000", 2e4)])
def test_parse_size_accepts_decimal_and_binary_units(text, size):
    assert parse_size(text) == size


def test_statistics_match_frames(labelled_dataset):
    dataset = open_dataset(labelled_dataset)
    charts = {chart.title: chart.bars for chart in compute_statistics(dataset)}
    depth, semantic = (np.array([getattr(frame, name) for frame in dataset]) for name in ("depth", "semantic"))
    assert charts["Classes"]["road"] == pytest.approx(100 * np.mean(semantic == Label.ROAD), abs=1.5)
    assert charts["Depth"]["5 to 10 m"] == pytest.approx(100 * np.mean((depth >= 5) & (depth < 10)), abs=1.5)
    assert charts["Depth"]["sky"] == pytest.approx(charts["Classes"]["sky"])
    assert charts["Visible objects"] == {"person": 1, "car": 1}
    assert {name: count for name, count in charts["Visibility"].items() if count} == {
        "under 50 m": 2,
        "100 to 200 m": 22,
        "500 to 1000 m": 20,
    }
    assert charts["Time of day"] == {"10:00 to 11:00": 20, "18:00 to 19:00": 2}
    assert charts["Weather"] == {"foggy": 44, "overcast": 20, "partly cloudy": 2}


def test_one_city_is_one_split_and_an_unset_licence_is_declared(fogtown, generate_streets, tmp_path):
    generate_streets(tmp_path / "dataset", sequences=[{"frames": 1}] * 2)
    status, output = fogtown("release", tmp_path / "dataset", "-o", tmp_path / "out", "--format", "native")
    assert (status, "train: 2 frames." in output, "no val or test split" in output) == (0, True, True)
    card = (tmp_path / "out/README.md").read_text()
    assert "No licence has been set" in card and "No citation has been set" in card
    samples, charts = (tmp_path / "out" / name for name in re.findall(r"!\[.*\]\((.*)\)", card))
    assert np.std(Image.open(samples)) > 10 and "Depth" in "".join(ElementTree.parse(charts).getroot().itertext())


def test_an_openstreetmap_city_is_credited_and_stays_in_one_split(fogtown, generate_streets, tmp_path):
    (tmp_path / "private.osm").write_text("<osm/>")
    cities = [{"osm": tmp_path / "private.osm", "style": style} for style in ("downtown", "residential")]
    sequences = [{"city": city, "seed": seed, "frames": 1} for seed, city in enumerate(cities, start=1)]
    generate_streets(tmp_path / "dataset", sequences=sequences)
    _, output = fogtown("release", tmp_path / "dataset", "-o", tmp_path / "out", "--split", "sequence0=test")
    assert "holds test: 2 frames." in output
    for name in ("README.md", "LICENSE.txt", "croissant.json"):
        assert OSM_CREDIT in (tmp_path / "out" / name).read_text()
    assert "private" not in (tmp_path / "out/recipe.yaml").read_text()


def test_user_text_is_escaped_and_input_paths_are_not_published(fogtown, labelled_dataset, tmp_path):
    name, citation = "Fog: <script>x</script> [a](b)\n# c", "@misc{fog,\n  note = {```}\n}"
    (tmp_path / "private.bib").write_bytes(citation.replace("\n", "\r\n").encode("utf-8-sig"))
    options = ["--name", name, "--citation", tmp_path / "private.bib", "--license", "MIT", "--conditions", "none"]
    assert fogtown("release", labelled_dataset, "-o", tmp_path / "out", "--outputs", "rgb", *options)[0] == 0
    _, front_matter, card = (tmp_path / "out/README.md").read_text().split("---\n", 2)
    assert (yaml.safe_load(front_matter)["pretty_name"], yaml.safe_load(front_matter)["license"]) == (
        name.replace("\n", " "),
        "mit",
    )
    assert "# Fog: \\<script\\>x\\</script\\> \\[a\\](b) \\# c\n" in card and f"````\n{citation}\n````" in card
    assert (tmp_path / "out/CITATION.txt").read_text() == f"{citation}\n"
    description = (tmp_path / "out/release.json").read_text()
    assert "private" not in description and json.loads(description)["conditions"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format cocoa", "did you mean 'coco'"),
        ("--format coco", "needs objects and instance and semantic, which"),
        ("--format yolo", "--set 'outputs=[flow, objects]'"),
        ("--format kitti", "leave parts of the format out with --outputs"),
        ("--format reside --conditions none", "needs a condition"),
        ("--conditions hihg", "did you mean 'high'"),
        ("--outputs flo", "did you mean 'flow'"),
        ("--outputs normals", "--outputs needs normals"),
        ("--split sequence0=validation", "SEQUENCE=SPLIT"),
        ("--split nowhere=val", "no sequence 'nowhere'"),
        ("--max-size 2,5GB", "as in 500MB"),
        ("--min-contrast 0.1", "does not apply"),
        ("--min-contrast nan", "--min-contrast"),
        ("--citation lost.bib", "cannot read lost.bib"),
        ("--date 01/02/2026", "YYYY-MM-DD"),
        ("--url javascript:x", "https://"),
    ],
)
def test_invalid_options_are_rejected_before_writing(fogtown, flow_dataset, tmp_path, options, message):
    status, output = fogtown("release", flow_dataset, "-o", tmp_path / "out", *options.split())
    assert status == 2
    assert message in output
    assert not (tmp_path / "out").exists()


@pytest.fixture(scope="module")
def flow_dataset(generate_streets, tmp_path_factory):
    return generate_streets(tmp_path_factory.mktemp("flow"), outputs=["flow"], sequences=[{"frames": 1}])
