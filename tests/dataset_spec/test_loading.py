import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dataset_spec.errors import FogtownError
from dataset_spec.loading import BUILT_IN_RECIPES, load_recipe, validate_model
from dataset_spec.recipe import Recipe

ALIAS_BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
ALIAS_CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "mine.yaml"

    def load(text, *overrides):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load_recipe(path, overrides)

    return load


def test_an_empty_file_is_the_default_recipe(load):
    assert load("# nothing\n") == Recipe()


def test_a_bom_and_crlf_line_endings_are_accepted(load):
    text = BUILT_IN_RECIPES["demo"].read_text()
    assert load("\ufeff" + text.replace("\n", "\r\n\r\n")) == load_recipe("demo")


def test_text_stays_text_and_numbers_are_decimal(load):
    recipe = load(
        "seed: 010\nsequences: [{name: 007}, {name: no}, {name: 2027-01-04}, {name: 霧}]\n"
        "weather: {off: {visibility_m: 1e3}}"
    )
    assert [sequence.name for sequence in recipe.sequences] == ["007", "no", "2027-01-04", "霧"]
    assert (recipe.seed, recipe.weather["off"].visibility_m) == (10, 1000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera: {widht: 3}", "camera: unknown key 'widht'; did you mean 'width'?"),
        ("camera: {fov: 3}", "did you mean 'fov_deg'?"),
        ("Seed: 3", "did you mean 'seed'?"),
        ("weather: {low: {visibility: 3}}", "weather.low: unknown key 'visibility'; did you mean 'visibility_m'?"),
        ("sequences: [{city: Downtwon}]", "sequences.0.city: unknown value 'Downtwon'; did you mean 'downtown'?"),
        ("sequences: [{trajectory: {mount: {hieght_m: 1}}}]", "did you mean 'height_m'?"),
        ("outputs: [rgb, lidar]", "outputs.1: unknown value 'lidar'; use one of: rgb, depth"),
        ("sequences: [{name: ../up}]", "sequences.0.name: '../up' cannot name a directory"),
        ("sequences: [{name: ''}]", "cannot name a directory"),
        ("weather: {/tmp: {}}", "'/tmp' cannot name a directory"),
        ("sequences: [{name: a}, {name: A}]", "the name 'a' is used 2 times"),
        ("weather: {a: {}, A: {}}", "the name 'a' is used 2 times"),
        ("sequences: []", "sequences: the list should have at least 1 item"),
        ("sequences: {name: a}", "sequences: expected a list"),
        ("camera: {width: 1000000}", "camera.width: must be less than or equal to 8192"),
        ("camera: {fov_deg: 60, fx: 100}", "remove one"),
        ("sequences: [{frames: 99999999999}]", "100000"),
        ("sequences: [{frames: 90000, fps: 1}]", "longer than the limit"),
        ("sequences: [{frames: true}]", "sequences.0.frames: expected an integer; got 'true'"),
        ("sequences: [{hour: '10:30'}]", "sequences.0.hour: expected a number"),
        ("weather: {a: {visibility_m: nan}}", "weather.a.visibility_m"),
        ("weather: {a: {visibility_m: -5}}", "weather.a.visibility_m: must be greater"),
        ("seed: 1\nseed: 2", "line 2: the key 'seed' appears twice"),
        ("seed: 1\ncamera: {width: [", "line "),
        ("camera:\n\twidth: 3", "'\\twidth: 3'"),
        ("- seed", "expected lines of `key: value`"),
        ("seed: !!python/object/apply:os.getpid []", "tags such as"),
        ("seed: \0", "characters that YAML forbids"),
        ("seed: 1".encode("utf-16"), "save it as UTF-8"),
        ("a: &a [*a]", "must come after the end"),
        pytest.param(ALIAS_BOMB, "limit of 300,000 values", id="alias bomb"),
        pytest.param(ALIAS_CHAIN, "limit of 20 levels", id="alias chain"),
        pytest.param("[" * 100 + "]" * 100, "limit of 20 levels", id="deep"),
        pytest.param("#" * 5_000_000, "limit of 4 MiB", id="large"),
        ("sequences: [{trajectory: {file: gone.txt}}]", "sequences.0.trajectory.file: cannot read"),
    ],
)
def test_invalid_input_names_the_file_the_key_and_the_remedy(load, text, message):
    with pytest.raises(FogtownError) as raised:
        load(text)
    assert "mine.yaml" in str(raised.value)
    assert message in str(raised.value)


def test_a_missing_recipe_lists_the_built_in_ones():
    with pytest.raises(FogtownError, match=r"cannot read dmeo.*demo, paper"):
        load_recipe("dmeo")


def test_overrides_apply_to_default_values(load):
    recipe = load("", "weather.dense.visibility_m=50", "weather.low=null", "sequences.0.frames=3", "outputs=[flow]")
    assert list(recipe.weather) == ["medium", "high", "dense"]
    assert (recipe.weather["dense"].visibility_m, recipe.total_frames, recipe.outputs[-1]) == (50, 3, "flow")


def test_overrides_select_sequences_by_name_index_or_wildcard(load):
    text = "sequences: [{name: a, trajectory: walk}, {name: b}]"
    overrides = [
        "sequences.*.fps=5",
        "sequences.b.frames=2",
        "sequences.2.name=c",
        "sequences.a.trajectory.shake_deg=1",
    ]
    sequences = load(text, *overrides).sequences
    assert [(sequence.name, sequence.fps, sequence.frames) for sequence in sequences] == [
        ("a", 5, 100),
        ("b", 5, 2),
        ("c", 10, 100),
    ]
    assert (sequences[0].trajectory.kind, sequences[0].trajectory.shake_deg) == ("walk", 1)


def test_an_override_changes_one_use_of_an_alias(load):
    recipe = load("weather: {a: &a {visibility_m: 9}, b: *a, c: {<<: *a, space: encoded}}", "weather.b.visibility_m=5")
    assert [weather.visibility_m for weather in recipe.weather.values()] == [9, 5, 9]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed", "write KEY=VALUE"),
        ("camera..width=3", "write KEY=VALUE"),
        ("camera.width=[", "--set camera.width"),
        ("sequences.mornign.frames=3", "did you mean 'morning'?"),
        ("sequences.5.frames=3", "no item '5'"),
        ("sequences.frames=3", "no item 'frames'"),
        ("qualty=draft", "did you mean 'quality'?"),
        ("qualty=", "a value"),
        ("qualty=null", "did you mean 'quality'?"),
    ],
)
def test_invalid_overrides_are_rejected(override, message):
    with pytest.raises(FogtownError) as raised:
        load_recipe("demo", [override])
    assert message in str(raised.value)


def test_an_input_file_is_relative_to_the_recipe_and_identified_by_its_digest(tmp_path):
    def dump_recipe(directory, name, poses):
        directory.mkdir()
        (directory / name).write_text(poses)
        (directory / "recipe.yaml").write_text(f"sequences: [{{trajectory: {{file: {name}}}}}]")
        recipe = load_recipe(directory / "recipe.yaml")
        assert recipe.sequences[0].trajectory.file.text == poses
        return recipe.model_dump_json()

    first = dump_recipe(tmp_path / "a", "a.txt", "1")
    assert first == dump_recipe(tmp_path / "b", "b.txt", "1") != dump_recipe(tmp_path / "c", "a.txt", "2")
    assert "a.txt" not in first


TOKENS = st.sampled_from(
    "seed camera preset kitti sequences name weather low airlight outputs trajectory kind file keyframes actors "  # noqa: SIM905
    "0 1 -1 1e999 * null ~ << { } [ ] , : - ? &a *a ' \n".split(" ")
)


def assert_round_trips(recipe):
    stored = recipe.model_dump(mode="json")
    assert validate_model(Recipe, stored, "dump").model_dump(mode="json") == stored


@settings(max_examples=300)
@given(st.lists(TOKENS, max_size=20).map(" ".join) | st.text())
@example("camera: {preset: kitti}")
@example("seed: -1")
def test_any_file_gives_a_valid_recipe_or_an_error_that_names_the_file(load, text):
    try:
        recipe = load(text)
    except FogtownError as error:
        assert re.match(r".*mine\.yaml(:|, line \d+:|) \S", str(error))
    else:
        assert_round_trips(recipe)


@settings(max_examples=300)
@given(st.lists(TOKENS, min_size=1, max_size=5).map(".".join), st.lists(TOKENS, max_size=5).map(" ".join))
@example("weather.low.airlight", "1")
@example("seed", "-1")
def test_any_override_gives_a_valid_recipe_or_an_error_that_names_the_option(key, value):
    try:
        recipe = load_recipe("demo", [f"{key}={value}"])
    except FogtownError as error:
        assert str(error).startswith(("--set ", "demo with --set: "))
    else:
        assert_round_trips(recipe)


@given(st.integers(-(2**64), 2**64))
@example(0)
@example(-1)
@example(2**63 - 1)
@example(2**63)
def test_a_seed_is_accepted_only_within_its_range(load, seed):
    for arguments in [f"seed: {seed}"], ["", f"seed={seed}"]:
        if 0 <= seed < 2**63:
            assert load(*arguments).seed == seed
        else:
            with pytest.raises(FogtownError, match="seed: must be"):
                load(*arguments)


@pytest.mark.parametrize("text", ["seed:\xa07\ncamera: {}\n", "\tseed: 7\n", "seed:\u30007\ncamera: {}\n"])
def test_unusual_spaces_are_named(tmp_path, text):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(FogtownError, match=r"line 1: .* type plain spaces"):
        load_recipe(tmp_path / "recipe.yaml")
