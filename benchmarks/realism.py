"""Does a detector that has only seen photographs find what is in our frames, clear and in fog?

pip install ".[realism]"
python benchmarks/realism.py [--seeds 9001 9002] [--frames 10] [--conditions clear high] [--misses DIRECTORY]
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.optimize import linear_sum_assignment
from tqdm import tqdm

from dataset_spec import open_dataset
from dataset_spec.classes import Label
from dataset_spec.objects import ObjectRecord
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.generate import generate_dataset

MODEL = "facebook/detr-resnet-50"
MIN_SCORE, MIN_IOU, MIN_HEIGHT_PX = 0.7, 0.5, 50
CITIES = ("downtown", "residential", "waterfront")
CONDITIONS = ("clear", *Recipe().weather)
# At this frame rate consecutive frames show different objects.
FPS = 0.25
# The COCO categories accepted for each label. COCO's own labels are inconsistent on whether a van is a car or a truck.
FOUR_WHEEL_CATEGORIES = ("car", "truck", "bus")
ACCEPTED_CATEGORIES = {
    Label.CAR: FOUR_WHEEL_CATEGORIES,
    Label.TRUCK: FOUR_WHEEL_CATEGORIES,
    Label.BUS: FOUR_WHEEL_CATEGORIES,
    Label.BICYCLE: ("bicycle",),
    Label.MOTORCYCLE: ("motorcycle",),
    Label.PERSON: ("person",),
}

Detection = tuple[str, Sequence[float]]  # COCO's name, and (x0, y0, x1, y1)


def load_detr() -> Callable[[np.ndarray], list[Detection]]:
    import torch
    from transformers import AutoImageProcessor, AutoModelForObjectDetection

    processor, model = AutoImageProcessor.from_pretrained(MODEL), AutoModelForObjectDetection.from_pretrained(MODEL)

    @torch.inference_mode()
    def detect_objects(image: np.ndarray) -> list[Detection]:
        outputs = model(**processor(images=image, return_tensors="pt"))
        (detections,) = processor.post_process_object_detection(outputs, MIN_SCORE, [image.shape[:2]])
        names = [model.config.id2label[label] for label in detections["labels"].tolist()]
        return list(zip(names, detections["boxes"].tolist(), strict=True))

    return detect_objects


def is_scored(record: ObjectRecord) -> bool:
    """Whether the object is over `MIN_HEIGHT_PX` tall, and over half of it is inside the image and unoccluded."""
    if record.label not in ACCEPTED_CATEGORIES or record.box_2d is None:
        return False
    return (
        record.box_2d[3] - record.box_2d[1] > MIN_HEIGHT_PX and record.visible_fraction * (1 - record.truncation) > 0.5
    )


def compute_iou(first: Sequence[float], second: Sequence[float]) -> float:
    boxes = np.reshape([first, second], (2, 2, 2))
    intersection = np.maximum(boxes[:, 1].min(axis=0) - boxes[:, 0].max(axis=0), 0).prod()
    return intersection / ((boxes[:, 1] - boxes[:, 0]).prod(axis=1).sum() - intersection)


def match_detections(records: Sequence[ObjectRecord], detections: Sequence[Detection]) -> list[str | None]:
    """The category of the detection matched to each record, or None. A detection matches at most one record."""
    weights = np.zeros((len(records), len(detections)))
    for row, record in enumerate(records):
        for column, (name, box) in enumerate(detections):
            if name in ACCEPTED_CATEGORIES[record.label] and (iou := compute_iou(record.box_2d, box)) >= MIN_IOU:
                weights[row, column] = len(records) + iou  # more matches always beat better ones
    pairs = zip(*linear_sum_assignment(weights, maximize=True), strict=True)
    names = {row: detections[column][0] for row, column in pairs if weights[row, column]}
    return [names.get(row) for row in range(len(records))]


def list_outcomes(record: ObjectRecord, name: str | None) -> Iterator[tuple[str, bool]]:
    """Each row of the table that an object belongs to, and whether it is a success there."""
    if record.label == Label.PERSON:
        yield "Pedestrians", name is not None
    else:
        yield "Vehicles", name is not None
        yield "Vehicles, by exact class", name == record.label.name.lower()
        yield f"Vehicles: {record.label.name.lower()}", name is not None


def save_misses(image: np.ndarray, missed: list[ObjectRecord], detections: list[Detection], path: Path) -> None:
    canvas = Image.fromarray(image)
    draw = ImageDraw.Draw(canvas)
    for name, box in detections:
        draw.rectangle(box, outline="lime")
        draw.text(box[:2], name, "lime")
    for record in missed:
        draw.rectangle(record.box_2d, outline="red", width=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs="+", default=[9001, 9002], help="never tune on the default ones")
    parser.add_argument("--frames", type=int, default=10, help="for each city and seed")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    parser.add_argument("--misses", type=Path, help="a directory for the images with a missed object")
    options = parser.parse_args()
    sequences = [
        {"name": f"{city}{seed}", "city": city, "seed": seed, "frames": options.frames, "fps": FPS}
        for city in CITIES
        for seed in options.seeds
    ]
    detect_objects, object_counts, match_counts = load_detr(), Counter(), Counter()
    with tempfile.TemporaryDirectory() as directory:
        generate_dataset(Recipe.model_validate({"outputs": ["objects"], "sequences": sequences}), Path(directory))
        for frame in tqdm(open_dataset(directory), "detecting"):
            if not (records := list(filter(is_scored, frame.objects))):
                continue
            for condition in options.conditions:
                image = frame.rgb if condition == "clear" else frame.weather[condition].image
                detections = detect_objects(image)
                matches = list(zip(records, match_detections(records, detections), strict=True))
                for row, success in (outcome for pair in matches for outcome in list_outcomes(*pair)):
                    object_counts[row, condition] += 1
                    match_counts[row, condition] += success
                if options.misses and (missed := [record for record, name in matches if name is None]):
                    path = options.misses / f"{frame.sequence}_{frame.index}_{condition}.jpg"
                    save_misses(image, missed, detections, path)

    print(f"{MODEL} on {len(sequences) * options.frames} frames\n")
    print(f"| Found | Objects | {' | '.join(options.conditions)} |\n|{'---|' * (2 + len(options.conditions))}")
    for row in sorted({row for row, _ in object_counts}):
        recalls = (
            f"{match_counts[row, condition] / object_counts[row, condition]:.1%}" for condition in options.conditions
        )
        print(f"| {row} | {object_counts[row, options.conditions[0]]} | {' | '.join(recalls)} |")


if __name__ == "__main__":
    main()
