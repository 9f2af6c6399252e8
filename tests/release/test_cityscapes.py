import json

import cv2
import numpy as np
import pytest
from cityscapesscripts.evaluation import evalInstanceLevelSemanticLabeling as instances
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as pixels
from cityscapesscripts.helpers.csHelpers import getCsFileInfo
from cityscapesscripts.helpers.labels import id2label
from PIL import Image
from scipy.spatial.transform import Rotation

from dataset_spec.classes import COLOURS, THINGS, TRAIN_IDS, Label
from pycontrol.release.formats.segments import compute_segment_ids
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from tests.oracles import raycast


@pytest.fixture(autouse=True)
def _numpy_in1d_shim(monkeypatch):
    monkeypatch.setattr(np, "in1d", lambda *arrays, **options: np.isin(*arrays, **options).ravel(), raising=False)


def test_classes_match_cityscapes():
    for label in Label:
        reference = id2label[label]
        assert (label.caption, COLOURS[label], label in THINGS) == (
            reference.name,
            reference.color,
            reference.hasInstances,
        )
        assert TRAIN_IDS.get(label, 255) == reference.trainId


def test_the_labels_score_one_against_themselves(get_release, monkeypatch, tmp_path):
    paths = sorted(map(str, get_release("cityscapes").glob("gtFine/*/*/*_gtFine_labelIds.png")))
    assert len({getCsFileInfo(path)[:3] for path in paths}) == 22
    for name, value in {"quiet": True, "JSONOutput": False, "exportFile": str(tmp_path / "scores.json")}.items():
        monkeypatch.setattr(pixels.args, name, value)
    scores = pixels.evaluateImgLists(paths, paths, pixels.args)
    assert scores["averageScoreClasses"] == scores["averageScoreInstClasses"] == 1
    assert scores["classScores"]["road"] == scores["classInstScores"]["car"] == scores["classInstScores"]["person"] == 1


def test_dataset_masks_score_one_as_instances(get_release, frames, monkeypatch, tmp_path):
    frame, lines = frames["main", 3], []
    for record in (record for record in frame.objects if record.box_2d):
        Image.fromarray(frame.instance == record.instance).save(tmp_path / f"{record.instance}.png")
        lines.append(f"{record.instance}.png {record.label.value} 1.0\n")
    (tmp_path / "found.txt").write_text("".join(lines))
    settings = {"quiet": True, "JSONOutput": False, "predictionPath": str(tmp_path)}
    for name, value in (settings | {"gtInstancesFile": str(tmp_path / "truth.json")}).items():
        monkeypatch.setattr(instances.args, name, value)
    # It would write its matches to the working directory, and fail on NumPy 2's integers.
    monkeypatch.setattr(instances, "writeDict2JSON", lambda *_: None)
    truth = get_release("cityscapes") / "gtFine/train/main/main_000000_000003_gtFine_instanceIds.png"
    scores = instances.evaluateImgLists([str(tmp_path / "found.txt")], [str(truth)], instances.args)["averages"]
    assert scores["allAp"] == scores["classes"]["car"]["ap"] == 1


def test_images_have_foggy_cityscapes_names_and_the_datasets_values(get_release, iter_index_rows):
    root, suffixes = get_release("cityscapes"), {"clear": "bit.png", "low": "_foggy_beta_0.005.png"}
    suffixes |= {"high": "_foggy_beta_0.02.png", "Wall": "_foggy_beta_0.374.png"}
    for row, frame, image in iter_index_rows(root):
        name = row["condition"]
        assert row["image"].endswith(suffixes[name])
        np.testing.assert_array_equal(Image.open(root / row["image"]), image)
        right = Image.open(root / row["image"].replace("leftImg", "rightImg"))
        np.testing.assert_array_equal(right, frame.right.rgb if name == "clear" else frame.right.weather[name].image)
        if name != "clear":
            stored = np.asarray(Image.open(root / row["image"].replace("foggy", "transmittance")))
            np.testing.assert_allclose(stored / 255, frame.weather[name].transmission, atol=0.501 / 255)


def test_disparity_and_camera_file_unproject_road_to_ground_plane(get_release, frames):
    root, frame, stem = get_release("cityscapes"), frames["main", 17], "train/main/main_000000_000017"
    camera = json.loads((root / f"camera/{stem}_camera.json").read_text())
    intrinsic, extrinsic = camera["intrinsic"], camera["extrinsic"]
    disparity_codes = cv2.imread(str(root / f"disparity/{stem}_disparity.png"), cv2.IMREAD_UNCHANGED)
    np.testing.assert_allclose((disparity_codes - 1) / 256, frame.disparity, atol=0.501 / 256)
    assert (disparity_codes[frame.sky] == 1).all()
    road = (frame.semantic == Label.ROAD) & (frame.depth < 10)
    intrinsics = np.array([[intrinsic["fx"], 0, intrinsic["u0"]], [0, intrinsic["fy"], intrinsic["v0"]], [0, 0, 1]])
    depth = extrinsic["baseline"] * intrinsic["fx"] / ((disparity_codes[road] - 1) / 256)
    right, down, forward = (raycast.make_pixel_rays(intrinsics, 161, 91)[road] * depth[:, None]).T
    rotation = Rotation.from_euler("ZYX", [extrinsic["yaw"], extrinsic["pitch"], extrinsic["roll"]])
    heights = rotation.apply(np.column_stack([forward, -right, -down]))[:, 2] + extrinsic["z"]
    assert extrinsic["pitch"] > 0.02 and np.abs(heights).max() < 0.005
    np.testing.assert_array_equal(Image.open(root / f"gtFine/{stem}_gtFine_labelIds.png"), frame.semantic)
    assert (np.asarray(Image.open(root / f"gtFine/{stem}_gtFine_color.png"))[road] == (128, 64, 128)).all()
    assert (np.asarray(Image.open(root / f"gtFine/{stem}_gtFine_labelTrainIds.png"))[frame.sky] == 10).all()


def test_no_two_conditions_or_sequences_share_a_name(generate_streets, tmp_path):
    weather = {"grey": {"visibility_m": 150}, "brown": {"visibility_m": 150, "airlight": 0.3}, "clear": {}}
    sequences = [{"name": name, "frames": 1} for name in ("a_b", "a-b")]
    generate_streets(tmp_path / "dataset", weather=weather, sequences=sequences, outputs=["objects"])
    create_release(tmp_path / "dataset", tmp_path / "cityscapes", ReleaseOptions("cityscapes", outputs=()))
    create_release(tmp_path / "dataset", tmp_path / "yolo", ReleaseOptions("yolo"))
    assert len(list(tmp_path.glob("cityscapes/leftImg8bit_weather/*/*/*_weather_brown.png"))) == 2
    assert len(list(tmp_path.glob("cityscapes/leftImg8bit*/*/*/*.png"))) == 2 * (1 + 3 + 3)
    assert len(list(tmp_path.glob("yolo/images/train/*.png"))) == 2 * 4


def test_objects_past_the_thousandth_become_a_crowd():
    ids = compute_segment_ids(np.full((1, 1002), Label.PERSON, np.uint8), np.arange(5, 1007, dtype=np.uint16)[None])
    assert ids[0].tolist() == [*range(24_000, 25_000), 24, 24]
