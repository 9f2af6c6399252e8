"""`generate` and the Python API with a player as the engine."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from dataset_spec import open_dataset
from dataset_spec.classes import Label
from dataset_spec.loading import load_recipe
from pycontrol import Simulation
from pycontrol.api import simulation
from pycontrol.engines.unity.city_file import serialize_city
from pycontrol.engines.unity.protocol import Message, MessageKind
from pycontrol.pipeline import session
from tests.oracles.raycast import compute_static_flow
from tests.oracles.synthetic_scenes import ALL_OUTPUTS, StaticWorld, Street, build_street_world, make_renderer

SMALL_RECIPE_OVERRIDES = ["camera={width: 96, height: 54}", "sequences=[{name: a, frames: 2}]"]
KEYFRAMES = (
    "{keyframes: [{time_s: 0, position: [38, 0, 3], yaw_deg: 170}, {time_s: 1, position: [34, 0, 3], yaw_deg: 179}]}"
)


@pytest.fixture
def run_generate(fogtown, tmp_path):
    def run_command(*options, settings=(), directory="out"):
        overrides = [argument for setting in (*SMALL_RECIPE_OVERRIDES, *settings) for argument in ("--set", setting)]
        return fogtown("generate", "demo", "-o", tmp_path / directory, *overrides, *options)

    return run_command


@pytest.fixture
def small_street(monkeypatch):
    monkeypatch.setattr(session, "build_world", build_street_world)
    monkeypatch.setattr(simulation, "build_world", build_street_world)


def test_served_engine_generates_the_same_dataset_as_in_process(
    run_generate, directory_contents, tmp_path, monkeypatch
):
    command = [sys.executable, "-m", "pycontrol", "serve", "--port", "0"]
    settings = [f"outputs={ALL_OUTPUTS}", "sequences.0.hour=21", "sequences.0.surface=wet"]
    recipe = load_recipe("demo", [*SMALL_RECIPE_OVERRIDES, *settings])
    world = session.build_world(recipe, recipe.sequences[0])
    monkeypatch.setattr(session, "build_world", lambda *_: world)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("127.0.0.1:")
            assert (
                run_generate("--engine", "unity", "--connect", address, settings=settings, directory="served")[0] == 0
            )
        finally:
            server.kill()
    assert run_generate(settings=settings)[0] == 0
    assert directory_contents(tmp_path / "served") == directory_contents(tmp_path / "out")
    assert open_dataset(tmp_path / "served")[1].objects


@pytest.mark.usefixtures("small_street")
def test_launched_player_generates_a_dataset_that_matches_the_api(run_generate, create_stand_in, fogtown, tmp_path):
    player, settings = (
        create_stand_in(),
        [f"outputs={ALL_OUTPUTS}", "sequences=[{name: a, frames: 2}, {name: b, frames: 1}]"],
    )
    assert run_generate("--engine", "unity", "--player", player, "--workers", "3", settings=settings)[0] == 0
    assert fogtown("verify", tmp_path / "out")[0] == 0
    frame = open_dataset(tmp_path / "out")[1]
    with Simulation.from_recipe(
        "demo", overrides=[*SMALL_RECIPE_OVERRIDES, *settings], engine="unity", player=player
    ) as world:
        world.step()
        shot = world.capture()
    for name in ("rgb", "depth", "semantic", "flow"):
        np.testing.assert_array_equal(getattr(shot, name), getattr(frame, name))
    assert Label.CAR in frame.semantic

    status, output = run_generate(settings=[*settings, "sequences.0.frames=3"])
    assert (status, json.loads((tmp_path / "out/dataset.json").read_text())["renderer"]) == (2, "unity")
    assert "was rendered by the unity engine" in output


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        (["quality=reference"], "cannot render 'reference'; use draft or standard"),
        (["camera.width=4000"], "2730 pixels a side at most"),
        (["sequences.0.city={unity: Harbour}"], "has no scene 'Harbour'"),
    ],
)
def test_unsupported_recipe_is_rejected_before_any_output_is_written(
    run_generate, listening_player_address, tmp_path, settings, expected_message
):
    status, output = run_generate("--engine", "unity", "--connect", listening_player_address, settings=settings)
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert expected_message in output


def test_player_that_fails_conformance_writes_no_output(run_generate, start_server, tmp_path):
    def modify_reply(request, reply):
        return (
            Message(reply.kind, reply.fields | {"depth": reply.fields["depth"] * 2})
            if reply.kind == MessageKind.CAPTURE
            else reply
        )

    status, output = run_generate("--engine", "unity", "--connect", start_server(modify_reply))
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert "depth scale: depth is 2 times" in output


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--engine", "unity"], "needs either --player"),
        (["--engine", "unity", "--player", "a", "--connect", "b"], "needs either --player"),
        (["--player", "a"], "add --engine unity"),
        (["--engine", "unity", "--player", "nowhere"], "--player nowhere does not exist"),
        (["--engine", "unity", "--player", __file__], "is not an executable"),
        (["--set", "sequences.0.city={unity: Town}"], "only Unity can render"),
        (["--set", "sequences.0.city={unty: Town}"], "did you mean 'unity'?"),
    ],
)
def test_invalid_engine_options_are_rejected(run_generate, tmp_path, options, expected_message):
    status, output = run_generate(*options)
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert expected_message in output


@pytest.fixture(scope="module")
def street_file(tmp_path_factory):
    street, file = Street(), tmp_path_factory.mktemp("city") / "Street.fogtown"
    file.write_bytes(serialize_city(street.scene, street.get_state_at(0)))
    return file


def test_imported_city_renders_like_the_source_scene(run_generate, create_stand_in, street_file, tmp_path):
    # The second sequence shows that a scene can be opened again.
    sequences = [f"{{name: {name}, frames: 2, city: {{unity: Street}}, trajectory: {KEYFRAMES}}}" for name in "ab"]
    settings = ["outputs=[semantic, instance, flow, stereo]", f"sequences=[{', '.join(sequences)}]"]
    status, output = run_generate(
        "--engine", "unity", "--player", create_stand_in(chosen_file=street_file), settings=settings
    )
    assert status == 0, output
    frame, next_frame, reopened_frame, _ = open_dataset(tmp_path / "out")
    np.testing.assert_array_equal(reopened_frame.rgb, frame.rgb)

    static_instances = [instance for instance in Street().scene.instances if not instance.moves]
    camera = replace(
        Street().get_state_at(0).camera,
        width=96,
        height=54,
        intrinsics=frame.intrinsics,
        world_from_camera=frame.world_from_camera,
    )
    expected = make_renderer(StaticWorld(static_instances, camera), ["semantic", "instance"]).render_shot(0)
    assert np.mean(frame.semantic == expected.semantic) > 0.998
    assert np.mean(np.isclose(frame.depth, expected.depth, rtol=1e-4)) > 0.998
    assert np.abs(frame.rgb.astype(int) - expected.rgb).mean() < 2
    np.testing.assert_array_equal(frame.instance, frame.semantic == Label.CAR)
    assert frame.instance.any()
    np.testing.assert_allclose(frame.flow[~frame.sky], compute_static_flow(frame, next_frame)[~frame.sky], atol=1e-3)


def test_editor_changes_and_labels_appear_in_the_python_api(create_stand_in, street_file):
    player = create_stand_in(chosen_file=street_file, quirks="edited")
    with Simulation(
        {"unity": "Street"},
        engine="unity",
        player=player,
        outputs=["semantic", "instance"],
        camera={"width": 96, "height": 54},
    ) as world:
        world.set_camera((38, 0, 3), (20, 2, 1))
        shot = world.capture()
    assert set(shot.semantic.flat) == {Label.SKY, Label.ROAD, Label.FENCE, Label.CAR}
    np.testing.assert_array_equal(shot.instance, (shot.semantic == Label.FENCE) + 2 * (shot.semantic == Label.CAR))
    assert shot.depth[20, 48] == pytest.approx(17, rel=0.03)


def test_scene_with_renderers_that_lack_exact_depth_is_rejected(run_generate, create_stand_in, street_file, tmp_path):
    player = create_stand_in(chosen_file=street_file, quirks="edited particles")
    settings = ["sequences.0.city={unity: Street}", f"sequences.0.trajectory={KEYFRAMES}"]
    status, output = run_generate("--engine", "unity", "--player", player, settings=settings)
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert "'Smoke' is a Renderer, which has no exact depth" in output


@pytest.mark.parametrize(
    ("setting", "expected_message"),
    [
        ("outputs=[objects, normals]", "cannot give objects or normals"),
        ("sequences.0.trajectory=drive", "has no streets to follow"),
        ("sequences.0.trajectory=orbit", "has no streets to follow"),
        ("sequences.0.actors=[{kind: bus, position: [0, 0]}]", "takes no actors"),
    ],
)
def test_settings_unsupported_by_unity_scenes_are_rejected(
    run_generate, start_server, tmp_path, setting, expected_message
):
    address = start_server(lambda _, reply: Message(reply.kind, reply.fields | {"scenes": "Assets/Town.unity"}))
    settings = ["sequences.0.city={unity: Town}", f"sequences.0.trajectory={KEYFRAMES}", setting]
    status, output = run_generate("--engine", "unity", "--connect", address, settings=settings)
    assert (status, (tmp_path / "out").exists()) == (2, False)
    assert expected_message in output


def test_editor_rejects_a_truncated_city_file(create_stand_in, street_file, tmp_path):
    (truncated_file := tmp_path / "Cut.fogtown").write_bytes(street_file.read_bytes()[:-9])
    with subprocess.Popen(
        [create_stand_in(chosen_file=truncated_file), "--fogtown-port", "0"], stdout=subprocess.PIPE, text=True
    ) as editor:
        log_line = editor.stdout.readline()
        editor.kill()
    assert "is not a complete city" in log_line


def test_export_scene_writes_the_static_instances(fogtown, monkeypatch, street_file, tmp_path):
    street = Street()
    street.get_frame_state = street.get_state_at
    monkeypatch.setattr("pycontrol.world.world.build_world", lambda *_: street)
    assert fogtown("export-scene", "demo", "-o", tmp_path / "a.fogtown")[0] == 0
    assert (tmp_path / "a.fogtown").read_bytes() == street_file.read_bytes()
