"""Every task on a fogtown dataset, with predictions whose errors are known."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

from dataset_spec import open_dataset, optics, srgb
from dataset_spec.classes import COLOURS, TRAIN_IDS, Label
from dataset_spec.encodings import encode_flo, encode_png
from dataset_spec.errors import FogtownError
from dataset_spec.image_ids import compute_image_id
from pycontrol.benchmark.sources.cases import Sample
from pycontrol.benchmark.tasks import create_task
from pycontrol.dehaze import dehaze
from pycontrol.dehaze.registry import DEFAULT_METHOD

SIDE_STREET = {"sequences": ["side_street"]}


@pytest.fixture
def frames(labelled_dataset):
    return open_dataset(labelled_dataset)[:2]


@pytest.fixture
def write_predictions(frames, tmp_path):
    """Writes a directory with the same prediction for each of a frame's images."""

    def write_files(suffix, get_content, parts=("rgb", "weather/low", "weather/high")):
        for frame in frames:
            for part in parts:
                path = tmp_path / f"mine/{frame.sequence}/{part}/{frame.index:06d}{suffix}"
                path.parent.mkdir(parents=True, exist_ok=True)
                content = get_content(frame)
                if isinstance(content, Image.Image):
                    content.save(path)
                elif isinstance(content, bytes):
                    path.write_bytes(content)
                else:
                    np.save(path, content)
        return tmp_path / "mine"

    return write_files


def get_score(results, metric, condition="high", distance=None, method="mine"):
    return pytest.approx(results.score(method, condition, metric, distance).value, abs=1e-4)


def test_dehazing_excludes_sky_and_groups_by_distance(labelled_dataset, frames, run_benchmark):
    results = run_benchmark(labelled_dataset, ["none", "he09"], airlight=True, **SIDE_STREET)
    assert results.conditions == ["low", "high", "all weather"]
    errors = [np.abs(frame.rgb / 255 - frame.weather["high"].image / 255).mean(axis=2) for frame in frames]
    assert get_score(results, "mad", method="none") == np.mean(
        [error[~frame.sky].mean() for error, frame in zip(errors, frames, strict=True)]
    )
    distances = np.array([optics.ray_length(frame.depth, frame.intrinsics) for frame in frames])
    in_band = np.array(errors)[(distances >= 10) & (distances < 25)]
    assert get_score(results, "mad", distance="10-25 m", method="none") == in_band.mean()
    assert results.score("none", "high", "mad", "over 200 m") is None
    transmission_errors = []
    for frame in frames:
        fog = frame.weather["high"]
        estimate = dehaze(fog.image, "he09", airlight=srgb.encode(fog.airlight)).transmission
        transmission_errors.append(np.abs(estimate - fog.transmission)[~frame.sky].mean())
    assert get_score(results, "transmission_mad", method="he09") == np.mean(transmission_errors)


def test_a_dehazed_dataset_can_be_scored_with_its_transmission(labelled_dataset, fogtown, run_benchmark, tmp_path):
    assert "Wrote 88 of 88" in fogtown("dehaze", labelled_dataset, "-o", tmp_path / "mine", "--transmission")[1]
    results = run_benchmark(labelled_dataset, [DEFAULT_METHOD, tmp_path / "mine"], frames=11)
    assert results.conditions == ["low", "high", "Wall", "all weather"]
    for metric in ("mad", "transmission_mad"):
        assert get_score(results, metric, "Wall") == results.score(DEFAULT_METHOD, "Wall", metric).value


@pytest.mark.parametrize(
    ("suffix", "encode", "tolerance"),
    [
        (".flo", encode_flo, 1e-4),
        (".npy", lambda flow: flow.transpose(2, 0, 1), 1e-4),
        (".png", lambda flow: encode_png(np.dstack([flow * 64 + 32768.5, flow[..., 0] * 0 + 1]).astype("u2")), 0.01),
    ],
)
def test_flow_scores_match_known_error(
    suffix, encode, tolerance, labelled_dataset, frames, write_predictions, run_benchmark
):
    error_mask = np.indices(frames[0].sky.shape)[1] < 60
    directory = write_predictions(suffix, lambda frame: encode(frame.flow + error_mask[..., None] * (3, -4)))
    results = run_benchmark(labelled_dataset, directory, task="flow", **SIDE_STREET)
    error_fraction = error_mask[frames[0].flow_valid & ~frames[0].sky].mean()
    assert results.score("mine", "clear", "epe").value == pytest.approx(5 * error_fraction, abs=tolerance)
    assert get_score(results, "f1_all") == 100 * error_fraction
    assert get_score(results, "f1_all_occluded") == 100 * error_mask[~frames[0].sky].mean() != 100 * error_fraction
    assert results.score("mine", "high", "epe", "0-10 m") and results.score("mine", "high", "epe").images == 1


def test_f1_tolerates_five_percent_error_on_large_flow(labelled_dataset, frames):
    frames[0].flow = np.full_like(frames[0].flow, 100)
    truth = None, ~frames[0].sky, None
    scorer = create_task("flow").create_scorer(Sample(None, lambda: truth, frames[0]))
    assert [np.divide(*scorer(frames[0].flow * gain)["ratios"]["f1_all"]) for gain in (1.04, 1.06)] == [0, 100]


@pytest.mark.parametrize("shape", [(90, 120), (9, 200)])
def test_flow_baseline_recovers_translation(shape):
    texture = cv2.blur(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8), (3, 3))
    flow = create_task("flow").bind_built_in_method(
        "dis", Sample(lambda: texture, None, None, lambda: np.roll(texture, 3, 1))
    )()
    assert np.median(flow, axis=(0, 1)) == pytest.approx((3, 0), abs=0.2)


def test_drivable_scores_match_known_confidence(labelled_dataset, frames, write_predictions, run_benchmark):
    # Confidence is 1 on the road in the left half, and 0.5 everywhere in the right half.
    right = np.indices(frames[0].sky.shape)[1] >= 80
    directory = write_predictions(
        ".npy", lambda frame: np.where(right, 0.5, frame.drivable > 0), ("weather/low", "weather/high")
    )
    results = run_benchmark(labelled_dataset, directory, task="drivable", **SIDE_STREET)
    road = np.array([frame.drivable > 0 for frame in frames])
    confident_recall, full_precision = (road & ~right).sum() / road.sum(), road.sum() / (road | right).sum()
    precision, recall = max((1, confident_recall), (full_precision, 1), key=min)
    assert "clear" not in results.conditions
    assert (get_score(results, "precision"), get_score(results, "recall")) == (precision, recall)
    assert get_score(results, "max_f") == 2 * precision * recall / (precision + recall)
    assert get_score(results, "ap") == np.where(np.arange(11) / 10 <= confident_recall, 1, full_precision).mean()


def convert_to_palette_image(ids):
    image = Image.fromarray(ids)
    image.putpalette([level for index in range(34) for level in COLOURS.get(index, (index, 1, 2))])
    return image


def convert_to_train_ids(ids):
    return np.vectorize(lambda label: TRAIN_IDS.get(label, 255))(ids)


@pytest.mark.parametrize(
    ("suffix", "encode"),
    [(".png", Image.fromarray), (".png", convert_to_palette_image), (".npy", convert_to_train_ids)],
)
def test_semantic_scores_match_known_confusion(
    suffix, encode, labelled_dataset, frames, write_predictions, run_benchmark
):
    directory = write_predictions(
        suffix, lambda frame: encode(np.where(frame.semantic == Label.CAR, 7, frame.semantic))
    )
    results = run_benchmark(
        labelled_dataset, directory, task="semantic", train_ids=encode is convert_to_train_ids, **SIDE_STREET
    )
    counts = np.bincount(np.ravel([frame.semantic for frame in frames]))
    classes, road = np.count_nonzero(counts), counts[7] / (counts[7] + counts[Label.CAR])
    assert (get_score(results, "iou_car"), get_score(results, "iou_road")) == (0, road)
    assert get_score(results, "miou") == (classes - 2 + road) / classes
    assert get_score(results, "accuracy") == 1 - counts[Label.CAR] / counts.sum()


def test_detections_are_read_from_directory_and_coco_file(
    labelled_dataset, frames, write_predictions, run_benchmark, tmp_path
):
    def get_car_boxes(frame):
        return [record.box_2d for record in frame.objects if record.box_2d and record.label == Label.CAR]

    entries = [[{"label": "Car", "box": box, "score": 1} for box in get_car_boxes(frame)] for frame in frames]
    directory = write_predictions(".json", lambda frame: json.dumps(entries[frame.index]).encode("utf-8-sig"))
    coco_entries = [
        {
            "image_id": compute_image_id("side_street", frame.index, "high"),
            "category_id": 26,
            "bbox": [x0, y0, x1 - x0, y1 - y0],
            "score": 1,
        }
        for frame in frames
        for x0, y0, x1, y1 in get_car_boxes(frame)
    ]
    (tmp_path / "coco.json").write_text(json.dumps(coco_entries))
    results = run_benchmark(labelled_dataset, [directory, tmp_path / "coco.json"], task="detection", **SIDE_STREET)
    assert [get_score(results, metric) for metric in ("ap", "ap_car", "ap_person")] == [0.5, 1, 0]
    assert get_score(results, "ap_car", method="coco") == 1
    assert [results.score("coco", condition, "ap") for condition in ("clear", "low", "all weather")] == [None] * 3
    assert results.notes == ["coco has no predictions, and so no score, in clear, low."]
    with pytest.raises(FogtownError, match="nothing for the sequence main"):
        run_benchmark(labelled_dataset, tmp_path / "coco.json", task="detection")
    (tmp_path / "coco.json").rename(tmp_path / "out/results.json")
    with pytest.raises(FogtownError, match="would be overwritten"):
        run_benchmark(labelled_dataset, tmp_path / "out/results.json", task="detection", **SIDE_STREET)


@pytest.mark.parametrize(
    ("task", "suffix", "content", "message"),
    [
        ("flow", ".flo", lambda frame: encode_flo(frame.flow)[:-8], "truncated"),
        ("flow", ".png", lambda frame: encode_png(frame.rgb), "16-bit"),
        ("flow", ".npy", lambda frame: np.array([None]), "not a NumPy array of numbers"),
        ("drivable", ".npy", lambda frame: frame.drivable - 1.0, "spans -1 to 1, not 0 to 1"),
        (
            "semantic",
            ".png",
            lambda frame: encode_png(np.asarray(convert_to_palette_image(frame.semantic).convert("RGB"))),
            "colour",
        ),
        ("semantic", ".npy", lambda frame: convert_to_train_ids(frame.semantic), "add --train-ids"),
        ("detection", ".json", lambda frame: b"[{", "not JSON"),
        ("detection", ".json", lambda frame: b'[{"label": 3, "box": [0, 0, 1, 1], "score": 1}]', r"car \(26\)"),
        ("detection", ".json", lambda frame: b'[{"label": "car", "box": [5, 5, 1, 1], "score": 1}]', "x0, y0, x1, y1"),
        ("detection", ".json", lambda frame: b'[{"label": "car", "box": [0, 0, 1, 1]}]', "0.score"),
    ],
)
def test_invalid_predictions_raise_descriptive_errors(
    task, suffix, content, message, labelled_dataset, write_predictions, run_benchmark
):
    with pytest.raises(FogtownError, match=rf"000000\{suffix} .*{message}"):
        run_benchmark(labelled_dataset, write_predictions(suffix, content), task=task, **SIDE_STREET)


def test_perfect_flow_can_be_plotted(labelled_dataset, write_predictions, fogtown, tmp_path):
    directory = write_predictions(".flo", lambda frame: encode_flo(frame.flow))
    options = "--task", "flow", "--sequences", "side_street", "--methods", directory
    assert fogtown("benchmark", labelled_dataset, "-o", tmp_path / "out", *options)[0] == 0


def test_the_command_reports_the_flow_baseline_by_distance(labelled_dataset, fogtown, tmp_path):
    status, output = fogtown("benchmark", labelled_dataset, "-o", tmp_path / "out", "--task", "flow", "--frames", 2)
    assert status == 0 and "dis" in output
    assert "<summary>F1-all (%), high</summary>" in (tmp_path / "out/report.html").read_text()
