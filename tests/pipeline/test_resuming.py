import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest
from filelock import FileLock

from dataset_spec import open_dataset
from dataset_spec.errors import FogtownError
from dataset_spec.layout import list_frame_parts, split_into_chunks
from pycontrol.pipeline.file_status import find_unverified_chunks
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import Shard
from pycontrol.pipeline.verify import verify_dataset
from pycontrol.util.progress import Progress


def list_problems(root):
    return sorted(verify_dataset(open_dataset(root), Progress()))


def raise_interrupt():
    raise KeyboardInterrupt


def flip_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_an_interrupted_run_resumes_where_it_stopped(
    tiny_recipe, finished_dataset, directory_contents, tmp_path, after_frames
):
    with pytest.raises(KeyboardInterrupt):
        generate_dataset(tiny_recipe(), tmp_path, workers=2, progress=after_frames(5, raise_interrupt))
    assert open_dataset(tmp_path)[4].rgb.shape == (37, 67, 3)
    with pytest.raises(FogtownError, match=r"frame 5 .* has not been made yet"):
        _ = open_dataset(tmp_path)[5].rgb
    assert "missing: morning/rgb/000005.png" in list_problems(tmp_path)
    assert generate_dataset(tiny_recipe(), tmp_path).rendered == 15
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


@pytest.mark.parametrize(
    "full_at", ["dataset.json", "morning/depth/000003.tiff", "morning/chunks/000016.json", "preview.jpg"]
)
def test_a_full_disk_leaves_only_complete_files(
    tiny_recipe, finished_dataset, directory_contents, tmp_path, monkeypatch, full_at
):
    rename = Path.replace

    def fail_rename(partial, path):
        if path == tmp_path / full_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail_rename)
        with pytest.raises(FogtownError, match="No space left"):
            generate_dataset(tiny_recipe(), tmp_path)
    written = {name: content for name, content in directory_contents(tmp_path).items() if "chunks" not in name}
    assert written.items() < directory_contents(finished_dataset).items()
    generate_dataset(tiny_recipe(), tmp_path)
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


@pytest.mark.parametrize("started", [False, True])
def test_a_read_only_directory_is_named(
    tiny_recipe, finished_dataset, directory_contents, tmp_path, monkeypatch, started
):
    def raise_read_only_error(*_, **__):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    if started:
        generate_dataset(tiny_recipe(), tmp_path, shard=Shard(0, 2))
    with monkeypatch.context() as patch:
        patch.setattr(FileLock, "acquire", raise_read_only_error)
        with pytest.raises(FogtownError, match=r"cannot write .*: Read-only file system; fix that"):
            generate_dataset(tiny_recipe(), tmp_path)
    generate_dataset(tiny_recipe(), tmp_path)
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


def test_corruption_is_reported_and_then_repaired(tiny_recipe, dataset, finished_dataset, directory_contents):
    assert list_problems(dataset) == []
    (dataset / "morning/weather/low/000001.png").unlink()
    os.truncate(dataset / "morning/depth/000002.tiff", 100)
    flip_bit(dataset / "morning/rgb/000003.png")
    flip_bit(dataset / "morning/chunks/000016.json")
    assert list_problems(dataset) == [
        "altered: morning/chunks/000016.json",
        "altered: morning/depth/000002.tiff",
        "altered: morning/rgb/000003.png",
        "missing: morning/weather/low/000001.png",
    ]
    summary = generate_dataset(tiny_recipe(), dataset)
    assert (summary.rendered, summary.weather_only) == (2 + 4, 1)
    assert directory_contents(dataset) == directory_contents(finished_dataset)


def test_only_modified_chunks_are_unverified(tiny_recipe, tmp_path):
    recipe = tiny_recipe("sequences.0.frames=17", "weather={霧: {preset: fog_banks}}")
    generate_dataset(recipe, tmp_path)

    def list_unverified(recipe):
        parts = list_frame_parts(recipe, recipe.sequences[0])
        return list(find_unverified_chunks(tmp_path / "morning", parts, split_into_chunks(17)))

    assert list_unverified(recipe) == []
    assert list_unverified(tiny_recipe("weather={霧: {preset: fog_banks, tint: 0.5}}")) == split_into_chunks(17)
    os.utime(tmp_path / "morning/sky/000016.png", (2**32, 2**32))
    assert list_unverified(recipe) == []
    flip_bit(tmp_path / "morning/sky/000016.png")
    os.utime(tmp_path / "morning/sky/000016.png", (2**32, 2**32))
    assert list_unverified(recipe) == [range(16, 17)]


def test_extra_files_are_reported_and_preserved(tiny_recipe, dataset):
    extras = ["morning/rgb/000020.png", "morning/rgb/1.png", "morning/weather/notes.txt", "notes.txt"]
    for name in [*extras, "morning/.DS_Store"]:
        (dataset / name).write_text("mine")
    generate_dataset(tiny_recipe(), dataset)
    assert list_problems(dataset) == [f"extra: {name}" for name in extras]


def test_two_runs_share_the_chunks(tiny_recipe, finished_dataset, directory_contents, tmp_path, after_frames):
    second_is_waiting = Event()

    class WaitingProgress(Progress):
        def set_status(self, activity):
            if "waiting" in activity:
                second_is_waiting.set()

    with ThreadPoolExecutor() as pool:
        second_runs = []

        def start_second():
            second_runs.append(pool.submit(generate_dataset, tiny_recipe(), tmp_path, progress=WaitingProgress()))
            assert second_is_waiting.wait(120)

        first = generate_dataset(tiny_recipe(), tmp_path, workers=1, progress=after_frames(1, start_second))
    assert (first.rendered, second_runs[0].result().rendered) == (16, 4)
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)


def test_a_run_stops_when_another_changes_the_recipe(tiny_recipe, tmp_path, after_frames):
    extended_recipe = tiny_recipe("weather.dense={}")
    other_run = after_frames(1, lambda: generate_dataset(extended_recipe, tmp_path, shard=Shard(1, 2)))
    with pytest.raises(FogtownError, match="another run changed the recipe"):
        generate_dataset(tiny_recipe(), tmp_path, workers=1, progress=other_run)
    generate_dataset(tiny_recipe(), tmp_path)
    assert list_problems(tmp_path) == []
    assert "dense" in open_dataset(tmp_path)[0].weather
