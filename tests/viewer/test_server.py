import http.client
import io
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dataset_spec import manifest, open_dataset
from dataset_spec.manifest import Manifest, read_manifest
from dataset_spec.recipe import Recipe
from pycontrol.visualization.label_images import list_image_names


def send_get_request(port, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def request_with_token(viewer, path, **headers):
    return send_get_request(viewer.server_port, f"{path}?token={viewer.token}", **headers)


def test_no_data_is_served_without_the_token(start_viewer, labelled_dataset):
    viewer, other_viewer = start_viewer(labelled_dataset), start_viewer(labelled_dataset)
    for path in (
        "/",
        "/dataset.json",
        "/statistics.svg",
        "/frames/0.json",
        "/frames/0/rgb.png",
        "/frames/0/pixel/0/0.json",
        "/sequences/0/path.json",
    ):
        assert request_with_token(viewer, path)[0] == 200, path
        for query in "", "?token=", "?token=%C3%A9%FF", f"?token={viewer.token[:-1]}", f"?token={other_viewer.token}":
            status, body = send_get_request(viewer.server_port, path + query)
            assert (status, body.startswith(b"The token is missing or wrong")) == (403, True), path + query
    assert send_get_request(viewer.server_port, "/frames/999.json")[0] == 403


def test_server_serves_every_image_and_rejects_other_paths(start_viewer, labelled_dataset, tmp_path):
    root = shutil.copytree(labelled_dataset, tmp_path / "dataset")
    for directory in (root, tmp_path):
        (directory / "notes.txt").write_text("mine")
    viewer = start_viewer(root)
    assert viewer.socket.getsockname()[0] == "127.0.0.1"
    for name in list_image_names(open_dataset(root).recipe.outputs, ["low", "high"]):
        image = Image.open(io.BytesIO(request_with_token(viewer, f"/frames/3/{name}.png")[1]))
        assert image.size == (161, 91), name
    for path in (
        "/notes.txt",
        "/../notes.txt",
        "/frames/0/..%2F..%2Fnotes.png",
        "/frames/0/weather/../../rgb.png",
        "/frames/0/layers.png",
        "/frames/22.json",
        "/frames/-1.json",
        "/frames/0/pixel/161/0.json",
        "/frames/0/pixel/0/0/none.json",
        "/sequences/3/map.svg",
        "/server.py",
    ):
        assert request_with_token(viewer, path)[0] == 404, path
    assert request_with_token(viewer, "/dataset.json", Host="example.org")[0] == 403
    assert request_with_token(viewer, "/dataset.json", Host="localhost:9000")[0] == 200


def test_request_cost_is_independent_of_frame_count(start_viewer, labelled_dataset, tmp_path, monkeypatch):
    original_recipe = read_manifest(labelled_dataset).recipe
    recipe = Recipe(**dict(original_recipe) | {"sequences": [dict(original_recipe.sequences[1]) | {"frames": 100_000}]})
    (tmp_path / "dataset.json").write_bytes(Manifest(fogtown_version="1", recipe=recipe).to_bytes())
    shutil.copytree(labelled_dataset / "main", tmp_path / "main")
    checked_paths, exists = [], Path.exists
    monkeypatch.setattr(manifest.Path, "exists", lambda path: checked_paths.append(path) or exists(path))
    viewer = start_viewer(tmp_path)
    assert json.loads(request_with_token(viewer, "/dataset.json")[1])["sequences"][0]["frames"] == 100_000
    assert b"road" in request_with_token(viewer, "/statistics.svg")[1]
    assert json.loads(request_with_token(viewer, "/sequences/0/path.json")[1])[0] == [0, 0.01]
    status, text = request_with_token(viewer, "/frames/99999.json")
    assert (status, b"has not been made yet" in text) == (409, True)
    assert 0 < len(checked_paths) < 600  # of 6,250 chunks


def test_projected_3d_box_encloses_2d_box(start_viewer, labelled_dataset):
    objects = json.loads(request_with_token(start_viewer(labelled_dataset), "/frames/5.json")[1])["objects"]
    assert [record["class"] for record in objects] == ["car", "person"]
    for record in objects:
        points, box = np.reshape(record["edges"], (24, 2)), np.reshape(record["box"], (2, 2))
        assert (points.min(axis=0) <= box[0]).all() and (points.max(axis=0) >= box[1] - 1).all()
        assert np.ptp(points[:, 1]) < 1.5 * np.ptp(box[:, 1])


def test_view_command_serves_until_interrupted(labelled_dataset, fogtown):
    command = [sys.executable, "-m", "pycontrol", "view", labelled_dataset, "--no-browser"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True) as process:
        try:
            port, path = re.search(r"127\.0\.0\.1:(\d+)(/\?token=[0-9a-f]{48})#", process.stdout.readline()).groups()
            assert b"<canvas" in send_get_request(int(port), path)[1]
            status, output = fogtown("view", labelled_dataset, "--port", port)
            assert (status, "choose another --port" in output) == (2, True)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o a.avi", "must end in .mp4 or .gif"),
        ("-o a.gif --show hihg", "did you mean 'high'"),
        ("-o a.gif --frames 2:", "within the sequence's 0:2"),
        ("-o a.gif --sequence mian", "did you mean 'main'"),
        ("-o a.gif --sequence main --width 8000", "a GIF is limited"),
        ("-o a.mp4 --width 8000 --show rgb,low,high", "side is limited"),
        ("--show depth", "add -o"),
    ],
)
def test_invalid_options_are_rejected(fogtown, labelled_dataset, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    status, output = fogtown("view", labelled_dataset, *options.split())
    assert (status, message in output, list(tmp_path.iterdir())) == (2, True, [])
