"""Average precision against COCO's own evaluator."""

from types import SimpleNamespace

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from pycontrol.benchmark.tasks import create_task

TASK = create_task("detection")


def generate_random_boxes(rng):
    """Overlapping ground-truth boxes, and detections that are missing, displaced, duplicated or misclassified."""
    ground_truth = [(rng.choice([24, 26, 28]), np.r_[rng.uniform(0, 60, 2), rng.uniform(4, 50, 2)]) for _ in range(12)]
    detections = [
        {
            "category_id": int(label if rng.random() < 0.9 else 27),
            "bbox": (box * rng.normal(1, 0.06, 4)).tolist(),
            "score": round(rng.random(), 2),
        }
        for label, box in ground_truth
        for _ in range(rng.integers(3))
    ]
    return ground_truth, detections


def score_boxes(ground_truth, detections):
    objects = [
        SimpleNamespace(label=label, box_2d=(*box[:2], *box[:2] + box[2:]), visible_pixels=99, get_contrast=lambda _: 1)
        for label, box in ground_truth
    ]
    sample = SimpleNamespace(labels=SimpleNamespace(objects=objects), weather=None)
    return TASK.create_scorer(sample)(TASK.validate_prediction(detections, sample))


def compute_coco_scores(images):
    def build_coco(entries):
        coco = COCO()
        boxes = [{"id": index + 1, "iscrowd": 0, "area": 99} | entry for index, entry in enumerate(entries)]
        coco.dataset = {
            "images": [{"id": index} for index in range(len(images))],
            "categories": [{"id": label} for label in (24, 26, 27, 28)],
            "annotations": boxes,
        }
        coco.createIndex()
        return coco

    ground_truth = [
        {"image_id": index, "category_id": category_id, "bbox": list(box), "iscrowd": int(box[3] < 10)}
        for index, image in enumerate(images)
        for category_id, box in image[0]
    ]
    detections = [entry | {"image_id": index} for index, image in enumerate(images) for entry in image[1]]
    evaluation = COCOeval(build_coco(ground_truth), build_coco(detections), "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[:3]


@pytest.mark.parametrize("seed", range(4))
def test_ap_matches_pycocotools(seed):
    rng = np.random.default_rng(seed)
    images = [generate_random_boxes(rng) for _ in range(8)]
    scores = TASK.aggregate_records([score_boxes(*image) for image in images], np.ones((1, 8)))
    assert [scores[key][0] for key in ("ap", "ap50", "ap75")] == pytest.approx(compute_coco_scores(images), abs=1e-9)


def test_record_weight_equals_repeating_the_image():
    rng = np.random.default_rng(0)
    records = [score_boxes(*generate_random_boxes(rng)) for _ in range(3)]
    weighted = TASK.aggregate_records(records, np.array([[2.0, 0, 1]]))
    repeated = TASK.aggregate_records([records[0], records[0], records[2]], np.ones((1, 3)))
    assert weighted["ap"] == pytest.approx(repeated["ap"], abs=1e-3)
