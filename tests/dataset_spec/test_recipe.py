import hashlib
import re
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from dataset_spec.loading import BUILT_IN_RECIPES, load_recipe
from dataset_spec.recipe import CameraSpec, EffectsSpec, Recipe, SequenceSpec, WeatherSpec
from dataset_spec.sequence_sampling import Draw


def test_the_defaults_are_those_of_the_manual():
    recipe = Recipe()
    assert (recipe.camera.width, recipe.camera.height, recipe.outputs) == (1280, 720, ("rgb", "depth", "sky"))
    assert {name: fog.visibility_m for name, fog in recipe.weather.items()} == {"low": 600, "medium": 300, "high": 150}
    assert not recipe.effects.enabled


@pytest.mark.parametrize(
    ("settings", "fx", "fy", "cx", "cy"),
    [
        ({"width": 200, "height": 100, "fov_deg": 90}, 100, 100, 99.5, 49.5),
        ({"fx": 500, "cx": 0}, 500, 500, 0, 359.5),
        ({"fx": 500, "fy": 510, "cx": 600, "cy": 300}, 500, 510, 600, 300),
        ({"preset": "kitti"}, 721.5377, 721.5377, 609.5593, 172.854),
        ({"preset": "cityscapes", "width": 1024, "height": 512}, 1131.26, 1132.65, 548.24, 256.3185),
    ],
)
def test_intrinsics_follow_the_camera_settings(settings, fx, fy, cx, cy):
    np.testing.assert_allclose(CameraSpec(**settings).intrinsics, [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], atol=1e-9)


def test_a_preset_sets_resolution_mount_height_and_baseline():
    camera = CameraSpec(preset="kitti")
    assert (camera.width, camera.height, camera.mount_height_m, camera.baseline_m) == (1242, 375, 1.65, 0.54)


def test_sequences_share_streets_but_not_traffic_unless_they_have_a_seed():
    recipe = Recipe(seed=5, sequences=[{"name": "a"}, {"name": "b"}, {"seed": 0}])
    assert [recipe.get_city_seed(sequence) for sequence in recipe.sequences] == [5, 5, 0]
    first, second, explicit_seed = (recipe.get_traffic_seed(sequence) for sequence in recipe.sequences)
    assert first == int.from_bytes(hashlib.sha256(b"5/a").digest()[:4]) // 2 != second
    assert explicit_seed == Recipe(seed=0).get_traffic_seed(Recipe().sequences[0])


def test_a_sequence_can_replace_the_weather_even_with_none():
    recipe = Recipe(sequences=[{}, {"weather": {}}, {"weather": {"thick": {"airlight": 0.5}}}])
    assert [list(recipe.get_weather(sequence)) for sequence in recipe.sequences] == [
        ["low", "medium", "high"],
        [],
        ["thick"],
    ]
    assert recipe.sequences[2].weather["thick"].airlight == (0.5, 0.5, 0.5)


def test_outputs_always_include_what_weather_needs():
    assert Recipe(outputs=["flow", "semantic", "flow"]).outputs == ("rgb", "depth", "sky", "semantic", "flow")


def test_the_built_in_recipes_have_their_stated_size():
    assert load_recipe("demo").total_frames == 12
    paper = load_recipe("paper")
    assert paper.total_frames >= 2000
    assert {sequence.city for sequence in paper.sequences} == {"downtown", "residential", "waterfront"}


def test_the_schema_accepts_valid_recipes_and_rejects_invalid_ones():
    schema = Recipe.model_json_schema()
    for path in BUILT_IN_RECIPES.values():
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    jsonschema.validate({"sequences": [{"trajectory": {"file": "a.txt"}}], "weather": {"a": {"airlight": 1}}}, schema)
    for invalid_recipe in ({"sede": 1}, {"camera": {"width": 0}}, {"sequences": [{"city": "paris"}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(invalid_recipe, schema)


def test_the_manual_lists_every_key_and_its_examples_load(tmp_path):
    manual, camera_manual = (
        (Path(__file__).parents[2] / f"docs/{name}.md").read_text() for name in ("recipe", "camera")
    )
    for model in (Recipe, SequenceSpec, Draw, CameraSpec, WeatherSpec, EffectsSpec):
        keys = [field.alias or name for name, field in model.model_fields.items()]
        page = camera_manual if model is EffectsSpec else manual
        assert [key for key in keys if f"`{key}`" not in page] == []
    for example, frames in zip(re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL), (150, 10**6), strict=True):
        (tmp_path / "example.yaml").write_text(example)
        assert load_recipe(tmp_path / "example.yaml").total_frames == frames
