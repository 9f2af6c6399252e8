import errno
import getpass
import os
import shutil
import socket
import subprocess
import tarfile
import tracemalloc
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock

from dataset_spec.errors import FogtownError
from pycontrol.release.checksums import verify_release
from pycontrol.release.formats import FORMATS
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from pycontrol.util.progress import Progress


def list_problems(root):
    return sorted(verify_release(root, Progress()))


class InterruptingProgress(Progress):
    def __init__(self, frames):
        self.remaining_frames = frames

    def add_completed(self, frames):
        self.remaining_frames -= frames
        if not self.remaining_frames:
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("format", "size"),
    [
        *((format, None) for format in FORMATS[:6]),
        *((name, 2 * 10**6) for name in FORMATS[::2]),
        ("parquet", 2 * 10**6),
    ],
)
def test_resumed_release_is_byte_identical_to_uninterrupted(
    labelled_dataset, directory_contents, tmp_path, format, size
):
    options = ReleaseOptions(
        format, archive_bytes=size and (size if format in ("native", "webdataset", "parquet") else size // 8)
    )
    create_release(labelled_dataset, tmp_path / "unbroken", options, workers=1)
    with pytest.raises(KeyboardInterrupt):
        create_release(labelled_dataset, tmp_path / "resumed", options, workers=3, progress=InterruptingProgress(19))
    assert list_problems(tmp_path / "resumed") == [f"unfinished: {tmp_path / 'resumed'}"]
    assert not list(tmp_path.rglob("*.partial"))
    assert create_release(labelled_dataset, tmp_path / "resumed", options).packaged_count <= 6
    files = directory_contents(tmp_path / "resumed")
    assert files == directory_contents(tmp_path / "unbroken")
    assert list_problems(tmp_path / "resumed") == []
    assert create_release(labelled_dataset, tmp_path / "resumed", options).packaged_count is None
    assert all(
        len(content) <= options.archive_bytes for name, content in files.items() if name.endswith(("tar", "quet"))
    )
    # Short names could turn up by chance in compressed bytes.
    private_strings = [
        str(labelled_dataset.parent),
        labelled_dataset.name,
        str(Path.home()),
        socket.gethostname(),
        getpass.getuser(),
    ]
    for name, content in files.items():
        texts = private_strings if name.endswith((".md", ".json", ".yaml", ".csv", ".txt")) else private_strings[:2]
        assert not [text for text in texts if len(text) > 3 and text.encode() in content], name


def test_archives_extract_to_unarchived_release_and_have_no_owner(get_release, directory_contents, tmp_path):
    for path in get_release("kitti", archive_bytes=10**6).glob("*.tar"):
        subprocess.run(["tar", "-xf", path, "-C", tmp_path], check=True)
        with tarfile.open(path) as archive:
            assert {(member.uid, member.gid, member.uname, member.gname, member.mtime) for member in archive} == {
                (0, 0, "", "", 0)
            }
    assert directory_contents(tmp_path) == {
        name: content for name, content in directory_contents(get_release("kitti")).items() if "/" in name
    }


@pytest.mark.parametrize(
    "failing_path", ["images/val/side_street_000001_low.png", "annotations/panoptic_val.json", "SHA256SUMS"]
)
def test_release_recovers_from_full_disk_and_corrupted_files(
    labelled_dataset, directory_contents, tmp_path, monkeypatch, failing_path
):
    output, rename = tmp_path / "out", Path.replace

    def replace_or_fail(partial, path):
        if path == output / failing_path:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return rename(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_fail)
        with pytest.raises(FogtownError, match="No space left"):
            create_release(labelled_dataset, output, ReleaseOptions("coco"))
    if "annotations" in failing_path:
        os.truncate(output / "images/train/main_000002_high.png", 0)
    create_release(labelled_dataset, output, ReleaseOptions("coco"))
    create_release(labelled_dataset, tmp_path / "unbroken", ReleaseOptions("coco"))
    assert directory_contents(output) == directory_contents(tmp_path / "unbroken")


def test_verification_reports_missing_extra_and_altered_files(get_release, fogtown, tmp_path):
    root = shutil.copytree(get_release("yolo"), tmp_path / "copy")
    subprocess.run(["sha256sum", "--check", "--strict", "--quiet", "SHA256SUMS"], cwd=root, check=True)
    assert fogtown("verify", root)[0] == 0
    for name in ("release.json", "labels/test/港_000001_Wall.txt"):
        (root / name).unlink()
    for name in ("README.md", "labels/val/side_street_000000_low.txt", "labels/notes.txt", ".hidden"):
        (root / name).write_text("mine")
    assert list_problems(root) == [
        "altered: README.md",
        "altered: labels/val/side_street_000000_low.txt",
        "extra: .hidden",
        "extra: labels/notes.txt",
        "missing: labels/test/港_000001_Wall.txt",
        "missing: release.json",
    ]
    status, output = fogtown("verify", root)
    assert (status, "missing: release.json" in output) == (1, True)


def test_verification_ignores_only_the_caches_of_readers(get_release, tmp_path):
    root = shutil.copytree(get_release("yolo"), tmp_path / "copy")
    caches = ["labels/train.cache", "images/train/main_000000_low.npy", ".gitattributes", ".cache/huggingface/x.lock"]
    extra_names = [".cache/other", "images/train/other.npy", "labels/other.cache", "train.cache"]
    for name in caches + extra_names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "link").symlink_to(tmp_path)
    assert list_problems(root) == sorted(f"extra: {name}" for name in [*extra_names, "link"])


def test_corrupted_checksum_file_is_reported_and_outside_paths_are_rejected(get_release, tmp_path):
    root = shutil.copytree(get_release("reside"), tmp_path / "copy")
    first_line, *remaining_lines = (root / "SHA256SUMS").read_text().splitlines()
    (root / "SHA256SUMS").write_text("\r\n".join([f"{first_line[:66]}../outside", *remaining_lines]))
    assert list_problems(root) == ["altered: SHA256SUMS", f"extra: {first_line[66:]}"]
    (root / "SHA256SUMS").unlink()
    assert list_problems(root) == ["missing: SHA256SUMS"]


def test_incomplete_or_corrupted_dataset_is_rejected(labelled_dataset, tmp_path):
    dataset = shutil.copytree(labelled_dataset, tmp_path / "dataset")
    path = dataset / "main/rgb/000017.png"
    content, status = path.read_bytes(), path.stat()
    path.unlink()
    with pytest.raises(FogtownError, match="unfinished or damaged, first in main/rgb at frame 17"):
        create_release(dataset, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    # Silent corruption changes neither the size nor the modification time.
    path.write_bytes(content[:-20] + bytes(20))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(FogtownError, match=r"000017\.png was altered"):
        create_release(dataset, tmp_path / "out")
    assert not (tmp_path / "out/SHA256SUMS").exists()


def test_existing_files_are_never_overwritten(labelled_dataset, directory_contents, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("mine")
    create_release(labelled_dataset, tmp_path / "edited", ReleaseOptions("reside"))
    (tmp_path / "edited/README.md").write_text("mine")
    with pytest.raises(KeyboardInterrupt):
        create_release(labelled_dataset, tmp_path / "begun", ReleaseOptions("reside"), progress=InterruptingProgress(1))
    before = directory_contents(tmp_path)
    for output, format, message in [
        (tmp_path / "mine", "reside", "holds other files"),
        (tmp_path / "mine/README.md", "reside", "is a file"),
        (tmp_path / "edited", "reside", "has changed since .*README.md"),
        (tmp_path / "edited", "yolo", "with other options"),
        (tmp_path / "begun", "yolo", "unfinished release"),
        (labelled_dataset / "release", "reside", "inside the dataset"),
    ]:
        with pytest.raises(FogtownError, match=message):
            create_release(labelled_dataset, output, ReleaseOptions(format))
    with FileLock(tmp_path / "begun/.packing/lock"), pytest.raises(FogtownError, match="another run"):
        create_release(labelled_dataset, tmp_path / "begun", ReleaseOptions("reside"))
    assert directory_contents(tmp_path) == before


def test_release_fails_early_without_disk_space(labelled_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(FogtownError, match="needs about"):
        create_release(labelled_dataset, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["coco", "webdataset"])
def test_memory_does_not_grow_from_frame_to_frame(labelled_dataset, tmp_path, format):
    allocated_bytes = []

    class MemorySamplingProgress(Progress):
        def add_completed(self, frames):
            allocated_bytes.append(tracemalloc.get_traced_memory()[0])

    tracemalloc.start()
    try:
        create_release(labelled_dataset, tmp_path, ReleaseOptions(format), workers=1, progress=MemorySamplingProgress())
    finally:
        tracemalloc.stop()
    # Keeping these frames' files would take 12 MB, and their arrays more.
    assert allocated_bytes[-1] < 2.5e6
