import json

import numpy as np
import pytest
import yaml
from cityscapesscripts.evaluation import evalPanopticSemanticLabeling as panoptic
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from dataset_spec.classes import Label
from dataset_spec.image_ids import compute_image_id
from pycontrol.release.formats.segments import compute_box_from_runs, find_column_runs

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
SPLITS = ("train", "val", "test")


def compute_tight_box(mask):
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1]


@pytest.mark.parametrize("split", SPLITS)
def test_pycocotools_reads_the_datasets_masks_and_boxes(get_release, frames, split):
    root = get_release("coco")
    coco = COCO(root / f"annotations/instances_{split}.json")
    assert len(coco.imgs) == {"train": 54, "val": 6, "test": 6}[split]
    assert len(coco.anns) == len(coco.dataset["annotations"]) and 0 < min(coco.anns) < max(coco.anns) < 2**53
    for image in coco.imgs.values():
        frame, annotations = frames[image["sequence"], image["frame"]], coco.imgToAnns[image["id"]]
        expected = frame.rgb if image["condition"] == "clear" else frame.weather[image["condition"]].image
        np.testing.assert_array_equal(Image.open(root / "images" / split / image["file_name"]), expected)
        assert {entry["track_id"] for entry in annotations} == set(np.unique(frame.instance)) - {0} != set()
        for entry in annotations:
            mask = frame.instance == entry["track_id"]
            np.testing.assert_array_equal(coco.annToMask(entry), mask)
            assert (entry["bbox"], entry["area"]) == (compute_tight_box(mask), mask.sum())
            assert coco.cats[entry["category_id"]]["name"] == Label(frame.semantic[mask][0]).caption


@pytest.mark.parametrize("kind", ["bbox", "segm"])
def test_the_annotations_score_one_against_themselves(get_release, kind):
    coco = COCO(get_release("coco") / "annotations/instances_val.json")
    detections = coco.loadRes([entry | {"score": 1} for entry in coco.anns.values()])
    evaluation = COCOeval(coco, detections, kind)
    for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
        step()
    assert evaluation.stats[0] == pytest.approx(1)


def test_images_have_bdd100k_attributes(get_release):
    clear, _, foggy = COCO(get_release("coco") / "annotations/instances_val.json").dataset["images"][:3]
    assert clear["attributes"] == {"weather": "partly cloudy", "timeofday": "dawn/dusk", "scene": "residential"}
    assert (foggy["visibility_m"], foggy["condition"], foggy["attributes"]["weather"]) == (150, "high", "foggy")


def test_panoptic_segments_match_images_and_score_one(get_release, frames):
    directory = get_release("coco") / "annotations/panoptic_test"
    document = json.loads(directory.with_suffix(".json").read_text())
    images = {image["id"]: image for image in document["images"]}
    assert {entry["image_id"] for entry in document["annotations"]} == images.keys()
    for annotation in document["annotations"]:
        ids = panoptic.rgb2id(np.asarray(Image.open(directory / annotation["file_name"])))
        image = images[annotation["image_id"]]
        frame = frames["港", image["frame"]]
        semantic = frame.semantic
        obscured = (frame.weather["Wall"].transmission < 0.05) & ~frame.sky & (image["condition"] == "Wall")
        np.testing.assert_array_equal(ids == 0, obscured)
        assert sum(segment["area"] for segment in annotation["segments_info"]) == np.count_nonzero(ids)
        for segment in annotation["segments_info"]:
            mask = ids == segment["id"]
            assert (segment["area"], segment["bbox"]) == (mask.sum(), compute_tight_box(mask))
            assert (semantic[mask] == segment["category_id"]).all()
    categories = {entry["id"]: entry for entry in document["categories"]}
    pairs = [(entry, entry) for entry in document["annotations"]]
    scores = panoptic.average_pq(
        panoptic.pq_compute_single_core(0, pairs, directory, directory, categories), categories
    )
    assert [scores[group]["pq"] for group in ("All", "Things", "Stuff")] == [1, 1, 1]


@pytest.mark.parametrize("min_contrast", [0, 0.15])
def test_yolo_boxes_match_coco(get_release, min_contrast):
    root = get_release("yolo", min_contrast=min_contrast)
    data, counts = yaml.safe_load((root / "data.yaml").read_text()), {}
    for split in SPLITS:
        coco = COCO(get_release("coco", min_contrast=min_contrast) / f"annotations/instances_{split}.json")
        assert {path.name for path in (root / data[split]).iterdir()} == {
            image_entry["file_name"] for image_entry in coco.imgs.values()
        }
        for image in coco.imgs.values():
            labels = (root / data[split].replace("images", "labels") / image["file_name"]).with_suffix(".txt")
            lines = labels.read_text().splitlines()
            counts[image["condition"]] = len(lines)
            for line, entry in zip(lines, coco.loadAnns(coco.getAnnIds(image["id"], iscrowd=False)), strict=True):
                class_index, *box = line.split()
                image_entry, y, width, height = np.array(box, float) * (161, 91, 161, 91)
                np.testing.assert_allclose(
                    [image_entry - width / 2, y - height / 2, width, height], entry["bbox"], atol=1e-4
                )
                assert data["names"][int(class_index)] == coco.cats[entry["category_id"]]["name"]
    # With 8 m of visibility 15% of the contrast is left at 5.1 m, between the person and the car.
    assert (counts["clear"], counts["high"], counts["Wall"]) == (2, 2, 1 if min_contrast else 2)


def test_min_pixels_excludes_small_objects(get_release, frames):
    largest = max(entry.visible_pixels for entry in frames["港", 0].objects)
    coco = COCO(get_release("coco", min_pixels=largest) / "annotations/instances_test.json")
    annotations = coco.imgToAnns[compute_image_id("港", 0)]
    assert [entry["area"] for entry in annotations if not entry["iscrowd"]] == [largest]


@given(arrays(np.uint16, st.tuples(st.integers(1, 6), st.integers(1, 6)), elements=st.integers(0, 2)))
def test_column_runs_give_area_and_box_of_each_value(image):
    runs = find_column_runs(image)
    assert list(runs) == np.unique(image).tolist()
    for value, (starts, ends) in runs.items():
        assert (ends - starts).sum() == (image == value).sum()
        assert compute_box_from_runs(starts, ends, len(image)) == compute_tight_box(image == value)
