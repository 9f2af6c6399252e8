"""Read each whole-frame format back with the library that its users would use."""

import io
import json
import re
import tarfile

import numpy as np
import pytest
import webdataset
from PIL import Image

from dataset_spec import open_dataset, srgb
from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe
from pycontrol.pipeline.verify import verify_dataset
from pycontrol.util.progress import Progress

ARRAYS = ("depth", "sky", "semantic", "instance", "flow", "flow_valid", "flow_backward", "drivable", "normals")


def test_native_release_contains_dataset_files(get_release, labelled_dataset, directory_contents):
    original = {
        name: content
        for name, content in directory_contents(labelled_dataset).items()
        if not name.endswith(("lock", "jpg"))
    }
    assert original.items() < directory_contents(get_release("native")).items()
    assert len(open_dataset(get_release("native"))) == 22


def test_filtered_release_extracts_to_valid_dataset_reproducible_from_recipe(
    get_release, frames, generate_streets, directory_contents, tmp_path
):
    root = get_release("native", conditions=("high",), outputs=("semantic",), archive_bytes=300_000)
    for path in root.glob("*.tar"):
        with tarfile.open(path) as archive:
            archive.extractall(tmp_path / "unpacked", filter="data")
    dataset = open_dataset(tmp_path / "unpacked")
    assert list(verify_dataset(dataset, Progress())) == []
    assert [list(frame.weather) for frame in dataset] == [["high"]] * 22
    np.testing.assert_array_equal(dataset[-1].semantic, frames["港", 1].semantic)
    with pytest.raises(FogtownError, match="has no flow"):
        _ = dataset[0].flow
    generate_streets(tmp_path / "again", **dict(load_recipe(root / "recipe.yaml")))
    assert directory_contents(tmp_path / "unpacked").items() < directory_contents(tmp_path / "again").items()


def test_reside_names_identify_clear_image_and_transmission(get_release, iter_index_rows):
    root = get_release("reside")
    for row, frame, image in iter_index_rows(root):
        np.testing.assert_array_equal(Image.open(root / row["image"]), image)
        if row["condition"] != "clear":
            number, k, airlight = re.fullmatch(rf"{row['split']}/hazy/(\d+)_(\d+)_([\d.]+)\.png", row["image"]).groups()
            fog = frame.weather[row["condition"]]
            np.testing.assert_array_equal(Image.open(root / row["split"] / f"clear/{number}.png"), frame.rgb)
            stored = np.asarray(Image.open(root / row["split"] / f"trans/{number}_{k}.png"))
            np.testing.assert_allclose(stored / 255, fog.transmission, atol=0.501 / 255)
            assert float(airlight) == pytest.approx(srgb.encode(fog.airlight).mean(), abs=1e-5)


def assert_same_frame(frames, metadata, get_value):
    frame = frames[metadata["sequence"], metadata["frame"]]
    for name in ("rgb", *ARRAYS):
        value, expected = get_value(name), getattr(frame, name)
        np.testing.assert_array_equal(value > 0 if expected.dtype == bool else value, expected, strict=True)
    np.testing.assert_array_equal(get_value("right_depth"), frame.right.depth)
    np.testing.assert_array_equal(metadata["world_from_camera"], frame.world_from_camera)
    np.testing.assert_array_equal(metadata["intrinsics"], frame.intrinsics)
    assert [entry["contrast"] for entry in metadata["objects"]] == [entry.contrast for entry in frame.objects]
    for name, fog in frame.weather.items():
        np.testing.assert_array_equal(get_value(f"weather_{name}"), fog.image)
        np.testing.assert_array_equal(get_value(f"transmission_{name}"), fog.transmission)
        assert metadata["weather"][name]["airlight"] == fog.airlight.tolist()


def test_webdataset_decodes_every_value(get_release, frames):
    shards = sorted(get_release("webdataset", archive_bytes=3_000_000, transmission=True).glob("*.tar"))
    samples = list(webdataset.WebDataset(list(map(str, shards)), shardshuffle=False).decode("pil"))
    assert len(shards) > 5 and len({sample["__key__"] for sample in samples}) == len(samples) == 22
    for sample in samples:

        def get_value(name, sample=sample):
            value = np.asarray(sample.get(f"{name.lower()}.png") or sample[f"{name.lower()}.npy"])
            return value[..., 0] if name in ("sky", "semantic", "drivable", "flow_valid") else value

        assert_same_frame(frames, sample["json"], get_value)


def test_hugging_face_decodes_every_value(get_release, frames):
    import datasets

    loaded = datasets.load_dataset(str(get_release("parquet", archive_bytes=3_000_000, transmission=True)))
    assert {split: len(rows) for split, rows in loaded.items()} == {"train": 18, "val": 2, "test": 2}
    assert loaded["train"][0]["weather_Wall"] is None
    for row in (*loaded["train"].select([0, 17]), *loaded["val"], *loaded["test"]):

        def get_value(name, row=row):
            return np.load(io.BytesIO(row[name])) if isinstance(row[name], bytes) else np.asarray(row[name])

        assert_same_frame(frames, row | {name: json.loads(row[name]) for name in ("weather", "objects")}, get_value)


@pytest.mark.parametrize(
    ("format", "options"),
    [
        *((format, {}) for format in ("native", "cityscapes", "kitti", "coco", "yolo", "reside")),
        ("yolo", {"archive_bytes": 400_000}),
        *((format, {"archive_bytes": 3_000_000, "transmission": True}) for format in ("webdataset", "parquet")),
    ],
)
@pytest.mark.filterwarnings("ignore::DeprecationWarning:rdflib")
def test_mlcroissant_reads_the_table_and_the_images(get_release, iter_index_rows, format, options):
    import mlcroissant

    # The cases share one CROISSANT_CACHE, and the archives of yolo and webdataset have equal names.
    root = get_release(format, **options)
    dataset = mlcroissant.Dataset(root / "croissant.json")
    assert not dataset.metadata.issues.warnings
    assert dataset.metadata.license == ["https://spdx.org/licenses/CC-BY-4.0.html"]
    expected = {row["image"]: image for row, _, image in iter_index_rows(root)}
    records = list(dataset.records("frames"))
    assert len(records) == 66 and records[2]["frames/visibility_m"] == 150
    if format != "parquet":
        images = {entry["images/path"].decode(): entry["images/image"] for entry in dataset.records("images")}
        assert {name for name in images if "/right/" not in name} == expected.keys()
        assert all(np.array_equal(images[name], image) for name, image in expected.items())
