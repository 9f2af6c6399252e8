"""A working directory with every input that the manual's examples name."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

from dataset_spec import open_dataset
from dataset_spec.image_ids import compute_image_id
from tests.oracles.gltf_files import GltfFile

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def example_inputs(generate_streets, tmp_path_factory):
    root = tmp_path_factory.mktemp("manual")
    draw = {"count": 1, "weather": [{"conditions": {"high": {"visibility_m": 150}}}]}
    sequences = [{"name": "morning", "frames": 2}, {"name": "town", "frames": 2, "draw": draw}]
    outputs = ["semantic", "instance", "objects", "flow"]
    dataset = open_dataset(generate_streets(root / "out", outputs=outputs, sequences=sequences))
    shutil.copytree(root / "out", root / "town")
    for directory in "benchmarks", "training", "examples":
        shutil.copytree(PROJECT / directory, root / directory)

    def write_image(name, pixels):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(root / name), pixels)

    first_frame = dataset[0]
    for name in "foggy.jpg", "foggy.png", "photos/a.png":
        write_image(name, first_frame.weather["high"].image)
    for name in "street.png", "leftImg8bit/a_leftImg8bit.png":
        write_image(name, first_frame.rgb)
    write_image("depth.png", np.where(first_frame.sky, 0, 256 * first_frame.depth).astype(np.uint16))
    write_image("disparity/a_disparity.png", (256 * 20 / first_frame.depth + 1).astype(np.uint16))
    boxes = []
    for frame in dataset:
        for name, condition in frame.weather.items():
            write_image(f"results/{frame.sequence}/weather/{name}/{frame.index:06d}.png", condition.image)
            image_id = compute_image_id(frame.sequence, frame.index, name)
            boxes.append({"image_id": image_id, "category_id": 26, "bbox": [0, 0, 9, 9], "score": 1})
    camera = {"extrinsic": {"baseline": 0.2}, "intrinsic": {"fx": 100, "fy": 100, "u0": 80, "v0": 45}}
    (root / "camera").mkdir()
    for name, text in {
        "boxes.json": json.dumps(boxes),
        "calib.txt": "P2: 100 0 80 0 0 100 45 0 0 0 1 0",
        "camera/a_camera.json": json.dumps(camera),
        "million.yaml": "sequences: [{name: town, draw: {count: 2}}]",
        "model.py": "def dehaze(image):\n    return image",
        "paper.bib": "@misc{roads}",
        "sapporo.osm": "<osm/>",
    }.items():
        (root / name).write_text(text)
    model = GltfFile()
    model.add_node(mesh=model.add_box((1, 1, 1)))
    for name in ["models/sedan.glb", "models/bus.glb", "models/man.glb", "models/signal.glb", "scenes/square.glb"]:
        (root / name).parent.mkdir(exist_ok=True)
        model.save(root / name)
    model.save(root / "models/kiosk.gltf", "kiosk.bin")
    (root / "models/kiosk.bin").write_bytes(model.buffer)
    return root


@pytest.fixture
def example_directory(example_inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(directory := shutil.copytree(example_inputs, tmp_path / "examples"))
    return directory
