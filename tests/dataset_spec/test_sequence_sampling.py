import hashlib
import pickle
from collections import Counter

import jsonschema
import numpy as np
import pytest
import yaml
from scipy import stats

from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.manifest import Manifest, read_manifest
from dataset_spec.recipe import Recipe
from pycontrol.release.splits import assign_splits

RANGES = yaml.safe_load("""
    city: [downtown, downtown, residential, waterfront]
    hour: [7, 18]
    vehicles: [0.3, 1.5]
    pedestrians: [0, 2]
    weather:
      - rain
      - {conditions: {fog: {visibility_range_m: [50, 600]}}, sky: cloudy}
      - {conditions: {dark: {preset: night_snow}}, hour: 23}
""")


def make_recipe(count, draw=RANGES, **keys):
    return validate_model(Recipe, {"sequences": [{"name": "town", "draw": draw | {"count": count}} | keys]}, "recipe")


@pytest.fixture(scope="module")
def million_frame_recipe():
    return make_recipe(10_000)


def test_a_million_frame_recipe_round_trips_through_a_small_manifest(million_frame_recipe, tmp_path):
    assert million_frame_recipe.total_frames == 1_000_000
    (tmp_path / "dataset.json").write_bytes(
        content := Manifest(fogtown_version="0", recipe=million_frame_recipe).to_bytes()
    )
    assert len(content) < 10_000
    assert [dict(sequence) for sequence in read_manifest(tmp_path).recipe.sequences] == [
        dict(sequence) for sequence in million_frame_recipe.sequences
    ]


def test_draws_are_uniform_within_their_ranges_and_independent(million_frame_recipe):
    daytime_sequences = [sequence for sequence in million_frame_recipe.sequences if "dark" not in sequence.weather]
    numbers = np.array(
        [(sequence.hour, sequence.traffic.vehicles, sequence.traffic.pedestrians) for sequence in daytime_sequences]
    )
    for values, (low, high) in zip(
        numbers.T, (RANGES[key] for key in ("hour", "vehicles", "pedestrians")), strict=True
    ):
        assert low <= values.min() < values.max() <= high
        assert stats.kstest(values, "uniform", (low, high - low)).pvalue > 0.001
    assert np.abs(np.corrcoef(numbers.T) - np.eye(3)).max() < 0.05
    pairs = Counter((sequence.city, *sequence.weather) for sequence in million_frame_recipe.sequences)
    expected = [10_000 * RANGES["city"].count(city) / 12 for city, _ in pairs]
    assert stats.chisquare(list(pairs.values()), expected).pvalue > 0.001


def test_each_sequence_gets_the_scenery_of_its_weather(million_frame_recipe):
    actual = {
        (*sequence.weather, sequence.sky, sequence.surface, sequence.hour == 23)
        for sequence in million_frame_recipe.sequences
    }
    assert actual == {
        ("rain", "overcast", "wet", False),
        ("fog", "cloudy", "dry", False),
        ("dark", "overcast", "snow", True),
    }


def test_draws_are_stable_when_the_count_or_other_keys_change(million_frame_recipe):
    assert make_recipe(7).sequences == million_frame_recipe.sequences[:7]
    only_cities = make_recipe(50, {"city": RANGES["city"]})
    assert [sequence.city for sequence in only_cities.sequences] == [
        sequence.city for sequence in million_frame_recipe.sequences[:50]
    ]
    (first,) = make_recipe(1, {"hour": [0, 24]}, seed=40).sequences
    fraction = int(hashlib.sha256(b"40/hour").hexdigest()[:12], 16) / 16**12
    assert (first.name, first.seed, first.hour) == ("town_0000", 40, round(24 * fraction, 2))


def test_every_sequence_has_a_unique_city_seed_and_a_tenth_go_to_each_held_out_split(million_frame_recipe):
    assert len({million_frame_recipe.get_city_seed(sequence) for sequence in million_frame_recipe.sequences}) == 10_000
    assert Counter(assign_splits(million_frame_recipe).values()) == {"train": 8000, "val": 1000, "test": 1000}


def test_other_keys_apply_to_all_drawn_sequences_and_order_is_preserved():
    shared_settings = {"name": "a", "fps": 2, "traffic": {"pedestrians": 3}, "weather": {"thin": {}}}
    recipe = Recipe(
        sequences=[{}, shared_settings | {"draw": {"count": 2, "vehicles": [0, 0], "weather": ["haze"]}}, {}]
    )
    assert [sequence.name for sequence in recipe.sequences] == ["sequence0", "a_0000", "a_0001", "sequence2"]
    for sequence in recipe.sequences[1:3]:
        assert (sequence.fps, dict(sequence.traffic)) == (2, {"vehicles": 0, "pedestrians": 3, "riders": 1})
        assert list(recipe.get_weather(sequence)) == ["haze", "thin"]
    assert pickle.loads(pickle.dumps(recipe)).sequences == Recipe(**dict(recipe)).sequences == recipe.sequences


@pytest.mark.parametrize(
    ("count", "draw", "keys", "message"),
    [
        (10_001, {}, {}, "draw.count: must be less than or equal to 10000"),
        (2, {"hour": [18, 7]}, {}, "draw.hour: put the lower number first"),
        (2, {"vehicles": [0, 9]}, {}, "draw.vehicles.1: must be less"),
        (2, {"city": ["downtwon"]}, {}, "did you mean 'downtown'"),
        (2, {"weather": ["rian"]}, {}, "draw.weather.0: unknown value 'rian'; did you mean 'rain'"),
        (2, {"hours": [1, 2]}, {}, "did you mean 'hour'"),
        (2, {"sky": []}, {}, "at least 1 item"),
        (2, {"hour": [7, 9]}, {"hour": 12}, "hour is both given and drawn"),
        (2, {"vehicles": [0, 1]}, {"traffic": {"vehicles": 2}}, "vehicles is both given and drawn"),
        (2, {"weather": ["rain"]}, {"surface": "dry"}, "would fall on a dry street"),
        (2, {"weather": ["rain"]}, {"weather": {"Rain": {}}}, "used 2 times"),
        (2, {}, {"name": "x" * 58}, "shorten it by 3"),
    ],
)
def test_an_invalid_draw_is_named_in_the_error(count, draw, keys, message):
    with pytest.raises(FogtownError, match=message):
        make_recipe(count, draw, **keys)


@pytest.mark.parametrize(
    ("other", "message"), [({"name": "A_0001"}, "used 2 times"), ({"draw": {"count": 9999}}, "10,001 sequences exceed")]
)
def test_entries_together_must_be_distinct_and_within_the_limit(other, message):
    with pytest.raises(FogtownError, match=message):
        validate_model(Recipe, {"sequences": [{"name": "a", "draw": {"count": 2}}, other]}, "recipe")


def test_the_schema_validates_draws():
    schema = Recipe.model_json_schema()
    jsonschema.validate({"sequences": [{"draw": RANGES | {"count": 5}}]}, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"sequences": [{"draw": {"count": 5, "weather": ["sleet"]}}]}, schema)


def test_draw_varies_region_season_effects_camera_and_riders():
    draw = {
        "region": ["europe", "usa"],
        "season": ["winter", "autumn"],
        "effects": [{"noise": 0.1}, {}],
        "fov_deg": [40, 100],
        "mount": {"height_m": [1, 2], "pitch_deg": [-5, 0]},
        "riders": [2, 4],
    }
    recipe = make_recipe(400, draw, trajectory={"mount": {"yaw_deg": 10}})
    sequences = recipe.sequences
    assert len({(sequence.region, sequence.season, recipe.get_effects(sequence)) for sequence in sequences}) == 8
    focal_lengths = np.array([recipe.get_camera(sequence).intrinsics[0, 0] for sequence in sequences])
    for values, (low, high) in (
        (np.degrees(2 * np.arctan(640 / focal_lengths)), (40, 100)),
        ([sequence.trajectory.mount.height_m for sequence in sequences], (1, 2)),
        ([sequence.trajectory.mount.pitch_deg for sequence in sequences], (-5, 0)),
        ([sequence.traffic.riders for sequence in sequences], (2, 4)),
    ):
        assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 0.001
    assert {sequence.trajectory.mount.yaw_deg for sequence in sequences} == {10}


@pytest.mark.parametrize(
    ("trajectory", "message"), [({"mount": {"height_m": 2}}, "height_m is both given"), ("orbit", "only the angles")]
)
def test_drawn_mount_must_fit_the_trajectory(trajectory, message):
    with pytest.raises(FogtownError, match=message):
        make_recipe(1, {"mount": {"height_m": [1, 2]}}, trajectory=trajectory)


def test_night_preset_is_refused_at_a_drawn_daytime_hour():
    with pytest.raises(FogtownError, match=r"night_fog.*hour: 22"):
        make_recipe(2, {"hour": [11, 13], "weather": ["night_fog"]}).require_compatible_hours()
    recipe = make_recipe(2, {"weather": ["night_fog"]})
    recipe.require_compatible_hours()
    assert [sequence.hour for sequence in recipe.sequences] == [22, 22]


@pytest.mark.parametrize(
    ("preset", "bright_hour", "dark_hour"),
    [("night_fog", 18.7, 19.1), ("night_rain", 5.2, 4.9), ("dusk_fog", 18.4, 18.5)],
)
def test_a_night_preset_needs_a_darker_hour_than_a_dusk_preset(preset, bright_hour, dark_hour):
    make_recipe(1, {"hour": [dark_hour] * 2, "weather": [preset]}).require_compatible_hours()
    with pytest.raises(FogtownError, match="darkness must be rendered"):
        make_recipe(1, {"hour": [bright_hour] * 2, "weather": [preset]}).require_compatible_hours()
