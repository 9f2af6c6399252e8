import json
import pickle
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from dataset_spec import open_dataset, srgb
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from dataset_spec.manifest import Manifest
from dataset_spec.recipe import Recipe

ALL_OUTPUTS_OVERRIDE = "outputs=[semantic, instance, objects, flow, drivable, normals, stereo]"
VIEW_FIELDS = ("rgb", "depth", "sky", "intrinsics", "world_from_camera")
LABEL_FIELDS = ("semantic", "instance", "drivable", "normals", "disparity")
FLOW_FIELDS = ("flow", "flow_valid", "flow_backward", "flow_backward_valid")


def test_a_dataset_is_a_sequence_of_frames(finished_dataset):
    dataset = open_dataset(str(finished_dataset))
    assert len(dataset) == 20
    assert [(frame.sequence, frame.index, frame.time_s) for frame in dataset] == [
        ("morning", i, i / 10) for i in range(20)
    ]
    assert (dataset[-1].index, dataset[np.int64(17)].index, [frame.index for frame in dataset[2:7:2]]) == (
        19,
        17,
        [2, 4, 6],
    )
    for index in (20, -21):
        with pytest.raises(IndexError):
            dataset[index]
    copy, frame = pickle.loads(pickle.dumps((dataset, dataset[17])))
    np.testing.assert_array_equal(copy[17].depth, frame.depth)


def test_standard_libraries_decode_the_same_values(finished_dataset):
    frame, directory = open_dataset(finished_dataset)[17], finished_dataset / "morning"
    for name, array in {"rgb": frame.rgb, "weather/high": frame.weather["high"].image, "sky": frame.sky * 255}.items():
        np.testing.assert_array_equal(Image.open(directory / name / "000017.png"), array)
    np.testing.assert_array_equal(Image.open(directory / "depth/000017.tiff"), frame.depth, strict=True)
    record = json.loads((directory / "chunks/000016.json").read_text())["frames"]["17"]
    np.testing.assert_array_equal(record["world_from_camera"], frame.world_from_camera)
    assert cv2.imread(str(finished_dataset / "preview.jpg")).std() > 10


def test_the_stored_fields_rebuild_the_fog(finished_dataset):
    frame = open_dataset(finished_dataset)[0]
    layers = np.load(finished_dataset / "morning/layers/000000.npz")
    is_layered = np.unpackbits(layers["edge_mask"] | layers["highlight_mask"], count=frame.sky.size).reshape(37, 67) > 0
    assert is_layered.mean() < 0.7
    v, u = np.indices(frame.depth.shape)
    rays = np.linalg.norm(np.dstack([u, v, np.ones_like(u)]) @ np.linalg.inv(frame.intrinsics).T, axis=-1)
    for fog in frame.weather.values():
        np.testing.assert_allclose(fog.transmission, 0.05 ** (frame.depth * rays / fog.visibility_m), atol=1e-6)
        t = fog.transmission[..., None]
        rebuilt = 255 * srgb.encode(srgb.decode(frame.rgb / 255) * t + fog.airlight * (1 - t))
        assert np.abs(rebuilt - fog.image)[~is_layered].max() <= 1


def test_every_field_equals_what_the_python_api_captures(
    tiny_overrides, tiny_recipe, generate_streets, tmp_path, monkeypatch
):
    from pycontrol.api.simulation import Simulation
    from tests.oracles.synthetic_scenes import build_street_world

    monkeypatch.setattr("pycontrol.api.simulation.build_world", build_street_world)
    settings = [ALL_OUTPUTS_OVERRIDE, "camera={width: 161, height: 91}", "effects.noise=0.01", "sequences.0.frames=2"]
    generate_streets(tmp_path, **dict(tiny_recipe(*settings)))
    frame = open_dataset(tmp_path)[1]
    with Simulation.from_recipe("demo", overrides=[*tiny_overrides, *settings]) as simulation:
        simulation.step()
        shot = simulation.capture()
    for stored, captured, fields in (
        (frame, shot, VIEW_FIELDS + LABEL_FIELDS + FLOW_FIELDS),
        (frame.right, shot.right, VIEW_FIELDS),
    ):
        for field in fields:
            np.testing.assert_allclose(getattr(stored, field), getattr(captured, field), 0, 1e-12, strict=True)
        for field in ("image", "transmission", "airlight"):
            fogs = stored.weather["high"], captured.weather["high"]
            np.testing.assert_array_equal(*(getattr(fog, field) for fog in fogs), strict=True)
    assert frame.objects == shot.objects != ()
    np.testing.assert_array_equal(frame.sky, frame.semantic == Label.SKY)
    assert not np.array_equal(frame.depth, frame.right.depth)


@pytest.mark.parametrize(("field", "output"), [("semantic", "semantic"), ("flow_valid", "flow"), ("right", "stereo")])
def test_an_absent_output_says_how_to_add_it(finished_dataset, field, output):
    with pytest.raises(FogtownError, match=f"add '{output}' to the recipe's outputs"):
        getattr(open_dataset(finished_dataset)[0], field)


def test_a_replaced_file_is_rejected(dataset):
    (dataset / "morning/rgb/000001.png").replace(dataset / "morning/rgb/000000.png")
    for index, message in enumerate(["000000.png was altered", "000001.png is missing"]):
        with pytest.raises(FogtownError, match=message):
            _ = open_dataset(dataset)[index].rgb


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"seed": 7', '"seed": 8', "was altered"),
        ('"format_version": 2', '"format_version": 3', "is 3"),
        ("{", "", "damaged"),
    ],
)
def test_an_edited_manifest_is_rejected(finished_dataset, tmp_path, old, new, message):
    (tmp_path / "dataset.json").write_text((finished_dataset / "dataset.json").read_text().replace(old, new, 1))
    with pytest.raises(FogtownError, match=message):
        open_dataset(tmp_path)


def test_opening_needs_only_the_manifest_and_no_renderer(tmp_path):
    recipe = Recipe(sequences=[{"frames": 10_000}] * 100)
    (tmp_path / "dataset.json").write_bytes(Manifest(fogtown_version="1", recipe=recipe).to_bytes())
    script = (
        "import sys; from dataset_spec import open_dataset; dataset = open_dataset(sys.argv[1]);"
        "print(len(dataset), dataset[123_456], {'pycontrol', 'numba', 'scipy'} & set(sys.modules))"
    )
    stdout = subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2], text=True)
    assert stdout == "1000000 <Frame sequence12/3456> set()\n"
