"""Every format and the benchmark ignore the same objects: a distant car always, and a bus in dense fog."""

import json
import tarfile

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dataset_spec import open_dataset
from dataset_spec.classes import Label
from dataset_spec.image_ids import compute_image_id
from dataset_spec.labelling import DEFAULT_RULE
from dataset_spec.recipe import Recipe
from pycontrol.benchmark import benchmark, run
from pycontrol.pipeline import session
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from pycontrol.scene.model import Instance
from tests.oracles.synthetic_scenes import StaticWorld, Street, make_box_mesh, make_camera

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
NEAR_CAR, BUS, FAR_CAR = 1, 2, 3
EXPECTED_OBJECTS = {"clear": [NEAR_CAR, BUS], "light": [NEAR_CAR, BUS], "dense": [NEAR_CAR]}
each_condition = pytest.mark.parametrize("condition", EXPECTED_OBJECTS)


@pytest.fixture(scope="module")
def dataset_root(tmp_path_factory):
    instances = [
        Instance(make_box_mesh((-5, 200), (-20, 20), (-1, 0), Label.ROAD)),
        Instance(make_box_mesh((6, 10), (-4, -2), (0.1, 1.5), Label.CAR), object_id=NEAR_CAR),
        Instance(make_box_mesh((20, 23), (3, 12), (0.1, 3.5), Label.BUS), object_id=BUS),
        Instance(make_box_mesh((50, 54), (-1, 1), (0.1, 1.6), Label.CAR), object_id=FAR_CAR),
    ]
    camera = make_camera((0, 0, 1.5), (20, 0, 1.5))
    recipe = Recipe(
        quality="draft",
        camera={"width": camera.width, "height": camera.height},
        outputs=["semantic", "instance", "objects"],
        weather={"light": {"visibility_m": 600}, "dense": {"visibility_m": 12}},
        sequences=[{"name": "a", "frames": 1}],
    )
    root = tmp_path_factory.mktemp("three_vehicles")
    world = StaticWorld(instances, camera)
    world.city = Street().city
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "build_world", lambda *_: world)
        generate_dataset(recipe, root, workers=1)
    return root


@pytest.fixture(scope="module")
def releases(dataset_root, tmp_path_factory):
    root = tmp_path_factory.mktemp("releases")
    for name in ("coco", "yolo", "kitti", "cityscapes", "webdataset"):
        create_release(dataset_root, root / name, ReleaseOptions(name, outputs=("semantic", "instance", "objects")))
    return root


@pytest.mark.parametrize(
    ("size", "expected"), [((3, 10, 25), True), ((2, 99, 99), False), ((99, 9, 99), False), ((9, 99, 24), False)]
)
def test_size_limits(size, expected):
    assert DEFAULT_RULE.accepts_size(*size) == expected


@each_condition
def test_coco_marks_crowds_and_yolo_omits_them(releases, condition):
    coco = COCO(releases / "coco/annotations/instances_train.json")
    annotations = coco.imgToAnns[compute_image_id("a", 0, None if condition == "clear" else condition)]
    assert [entry["track_id"] for entry in annotations if not entry["iscrowd"]] == EXPECTED_OBJECTS[condition]
    assert len(annotations) == 3
    lines = (releases / f"yolo/labels/train/a_000000_{condition}.txt").read_text().splitlines()
    assert len(lines) == len(EXPECTED_OBJECTS[condition])


def test_zero_limits_keep_every_object(dataset_root, fogtown, tmp_path):
    fogtown("release", dataset_root, "-o", tmp_path, "--format", "yolo", "--min-pixels", 0, "--min-contrast", 0)
    assert len((tmp_path / "labels/train/a_000000_dense.txt").read_text().splitlines()) == 3


def test_kitti_marks_dont_care_in_each_condition(releases):
    def read_types(directory):
        [path] = (releases / "kitti/object/training" / directory).iterdir()
        return [line.split()[0] for line in path.read_text().splitlines()]

    assert read_types("label_2") == read_types("label_2_light") == ["Car", "Misc", "DontCare"]
    assert read_types("label_2_dense") == ["Car", "DontCare", "DontCare"]


@pytest.mark.parametrize(
    ("directory", "expected_ids"), [("gtFine", [26_000, 28_000, 26]), ("gtFine_dense", [26_000, 0, 0])]
)
def test_cityscapes_marks_groups_and_void(releases, dataset_root, directory, expected_ids):
    frame = open_dataset(dataset_root)[0]
    ids = np.asarray(Image.open(releases / f"cityscapes/{directory}/train/a/a_000000_000000_gtFine_instanceIds.png"))
    assert [np.unique(ids[frame.instance == instance]).item() for instance in (NEAR_CAR, BUS, FAR_CAR)] == expected_ids
    assert (ids[frame.sky] == Label.SKY).all()


@each_condition
def test_rows_have_ignore_flags(releases, condition):
    with tarfile.open(releases / "webdataset/train-000000.tar") as archive:
        objects = json.load(archive.extractfile("a_000000.json"))["objects"]
    assert [entry["instance"] for entry in objects if not entry["ignore"][condition]] == EXPECTED_OBJECTS[condition]


def test_detection_scores_equal_pycocotools_on_the_release(releases, dataset_root, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "write_reports", lambda *_: None)
    coco = COCO(releases / "coco/annotations/instances_train.json")
    detections = [
        {key: entry[key] for key in ("image_id", "category_id", "bbox")} | {"score": entry["track_id"] / 10}
        for entry in coco.anns.values()
        if entry["track_id"] != BUS
    ]
    (tmp_path / "cars.json").write_text(json.dumps(detections))
    results = benchmark(dataset_root, tmp_path / "scores", tmp_path / "cars.json", task="detection")
    for image, expected_ap in zip(coco.dataset["images"], (0.5, 0.5, 1), strict=True):
        evaluation = COCOeval(coco, coco.loadRes(str(tmp_path / "cars.json")), "bbox")
        evaluation.params.imgIds = [image["id"]]
        for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
            step()
        assert evaluation.stats[0] == pytest.approx(expected_ap)
        assert results.score("cars", image["condition"], "ap").value == pytest.approx(expected_ap)


def test_segmentation_is_not_scored_on_obscured_pixels(dataset_root, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "write_reports", lambda *_: None)
    frame = open_dataset(dataset_root)[0]
    near_labels = np.where(frame.depth < 13, frame.semantic, np.uint8(Label.SKY))
    results = benchmark(dataset_root, tmp_path, {"near": lambda _: near_labels}, task="semantic")
    assert results.score("near", "dense", "miou").value == 1 and results.score("near", "light", "miou").value < 0.8
