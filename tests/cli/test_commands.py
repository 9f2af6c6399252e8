import json
import struct

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from dataset_spec import open_dataset
from dataset_spec.loading import load_recipe


@pytest.fixture(autouse=True)
def _empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def settings(tiny_overrides):
    return [f"--set={override}" for override in [*tiny_overrides, "sequences.0.frames=2"]]


def test_init_generate_weather_and_verify(fogtown, settings, tmp_path):
    assert fogtown("init", "mine")[0] == 0
    assert load_recipe("mine.yaml") == load_recipe("demo")
    status, output = fogtown("generate", "mine.yaml", "-o", "霧 out", *settings, "--set=camera={width: 1, height: 1}")
    assert (status, "Rendered 2 frames" in output, "2/2" in output, "preview.jpg" in output) == (0, True, True, True)
    assert fogtown("weather", "霧 out", "--set", "weather.dense.visibility_m=20")[0] == 0
    assert open_dataset("霧 out")[1].weather["dense"].image.shape == (1, 1, 3)
    assert fogtown("verify", "霧 out")[0] == 0
    (tmp_path / "霧 out/morning/sky/000001.png").unlink()
    status, output = fogtown("verify", "霧 out")
    assert (status, "missing: morning/sky/000001.png" in output) == (1, True)


def test_exported_poses_equal_the_dataset_poses(fogtown, tiny_overrides, finished_dataset):
    assert (
        fogtown("export-poses", "demo", "-o", "poses.txt", *(f"--set={override}" for override in tiny_overrides))[0]
        == 0
    )
    rows = np.loadtxt("poses.txt")
    poses = np.array([frame.world_from_camera for frame in open_dataset(finished_dataset)])
    np.testing.assert_allclose(rows[:, :4], np.column_stack([np.arange(20) / 10, poses[:, :3, 3]]), atol=1e-5)
    np.testing.assert_allclose(Rotation.from_quat(rows[:, 4:]).as_matrix(), poses[:, :3, :3], atol=1e-5)


def test_the_map_warns_of_a_path_under_the_ground(fogtown, settings, tmp_path):
    (tmp_path / "map.png").write_text("an older map")
    path = "--set=sequences.0.trajectory.keyframes=[{time_s: 0, position: [0, 0, -5], yaw_deg: 0}]"
    status, output = fogtown("map", "demo", "-o", "map.png", "--force", *settings, path)
    assert (status, "ground" in output, Image.open("map.png").format) == (0, True, "PNG")


def test_export_scene_writes_binary_gltf(fogtown, settings, tmp_path):
    assert fogtown("export-scene", "demo", "-o", "scene.glb", *settings)[0] == 0
    with (tmp_path / "scene.glb").open("rb") as file:
        assert struct.unpack("<4sII", file.read(12)) == (b"glTF", 2, (tmp_path / "scene.glb").stat().st_size)


def test_schema_prints_json(fogtown):
    assert "sequences" in json.loads(fogtown("schema")[1])["properties"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("generate demo -o out --set camera.widht=3", "did you mean 'width'"),
        ("generate nothing.yaml -o out", "cannot read nothing.yaml"),
        ("generate demo -o out --shard 3/2", "--shard 3/2"),
        ("generate demo -o out --shard 0/0", "--shard 0/0"),
        ("generate demo -o out --workers 0", "--workers"),
        ("generate demo -o out --engine other", "--engine"),
        ("generate demo -o .", "holds other files, such as mine.glb"),
        ("weather out --set weather.a={}", "not a fogtown dataset"),
        ("verify .", "not a fogtown dataset"),
        ("init mine", "mine.yaml exists already"),
        ("export-scene demo -o mine.glb", "--force"),
        ("export-scene demo -o scene.obj", "must end in .glb"),
        ("export-scene demo -o scene.glb --sequence mroning", "did you mean 'morning'"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(fogtown, directory_contents, tmp_path, command, message):
    for name in ("mine.glb", "mine.yaml"):
        (tmp_path / name).write_text("mine")
    status, output = fogtown(*command.split())
    assert status == 2
    assert message in output
    assert directory_contents(tmp_path) == {"mine.glb": b"mine", "mine.yaml": b"mine"}


@pytest.mark.parametrize(
    "output", ["mine.yaml", "poses.txt", "link.txt", "sub/../town.osm", "car.gltf", "car body.bin"]
)
def test_an_input_is_not_overwritten_even_with_force(fogtown, directory_contents, tmp_path, output):
    files = {
        "mine.yaml": "sequences: [{trajectory: {file: poses.txt}, assets: {cars: [car.gltf]}}, "
        "{draw: {count: 1, city: [{osm: town.osm}]}}]",
        "poses.txt": "0 0 0 0 0 0 0 1",
        "town.osm": "<osm/>",
        "car.gltf": '{"buffers": [{"uri": "car%20body.bin"}]}',
        "car body.bin": "data",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "sub").mkdir()
    (tmp_path / "link.txt").symlink_to("poses.txt")
    before = directory_contents(tmp_path)
    status, message = fogtown("export-poses", "mine.yaml", "-o", output, "--force")
    assert (status, "is an input" in message, directory_contents(tmp_path)) == (2, True, before)
