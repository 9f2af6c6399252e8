"""Read `SHA256SUMS` (the `sha256sum --check` format) and verify a release against it."""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dataset_spec.layout import RELEASE_MARKERS
from pycontrol.util.parallel import map_parallel
from pycontrol.util.progress import Progress

CHECKSUMS_FILE, DESCRIPTION_FILE, CROISSANT_FILE, WORK_DIRECTORY = (
    "SHA256SUMS",
    "release.json",
    "croissant.json",
    ".packing",
)
_LINE_PATTERN = re.compile(r"([0-9a-f]{64}) [ *](.{1,4096}?)\r?\n?")
# Ultralytics caches a split's labels beside their directory, and with `cache=disk` each image beside its file.
_ULTRALYTICS_CACHE_PATTERN = re.compile(r"labels/(train|val|test)\.cache(\.npy)?|(?P<image>images/.+)\.npy")
# Git and the Hugging Face client keep their state in a downloaded copy.
_CLIENT_PATHS = (".git", ".gitattributes", ".cache/huggingface")


def is_release(root: Path) -> bool:
    """Two of the three metadata files suffice, so that verification can report the third as missing."""
    return any(all((root / name).exists() for name in names) for names in RELEASE_MARKERS)


def read_checksums(checksums_path: Path) -> Iterator[tuple[str, str] | None]:
    """Yield (digest, path) for each line, or None if it is malformed or its path leaves the release directory."""
    with checksums_path.open(encoding="utf-8", errors="replace", newline="\n") as lines:
        for line in lines:
            match = _LINE_PATTERN.fullmatch(line)
            is_inside_root = match and "\0" not in line and not {"", ".."} & set(match[2].split("/"))
            yield (match[1], match[2]) if match and is_inside_root else None


def find_mismatches(root: Path, checksums_path: Path, progress: Progress) -> Iterator[str]:
    for problem in map_parallel(partial(_verify_file, root), read_checksums(checksums_path)):
        if problem:
            yield problem
        progress.add_completed(1)


def verify_release(root: Path, progress: Progress) -> Iterator[str]:
    """Yield a message for each missing, altered or extra file. The caches of its readers are not extra files."""
    if (root / WORK_DIRECTORY).is_dir():
        yield f"unfinished: {root}"
        return
    if not (root / CHECKSUMS_FILE).is_file():
        yield f"missing: {CHECKSUMS_FILE}"
        return
    # An 8-byte hash per path: a set of millions of strings would take gigabytes.
    name_hashes = np.sort(
        np.fromiter((hash(line[1]) if line else 0 for line in read_checksums(root / CHECKSUMS_FILE)), np.int64)
    )
    progress.set_total(len(name_hashes), "files")
    yield from find_mismatches(root, root / CHECKSUMS_FILE, progress)

    def is_listed(name: str) -> bool:
        return bool(name_hashes.searchsorted(hash(name)) < name_hashes.searchsorted(hash(name), "right"))

    for name in _iter_file_names(root):
        if name != CHECKSUMS_FILE and not is_listed(name) and not _is_ultralytics_cache(root, name, is_listed):
            yield f"extra: {name}"


def _iter_file_names(root: Path) -> Iterator[str]:
    """Yield the relative paths of all files and symbolic links outside `_CLIENT_PATHS`."""
    client_paths = {root / name for name in _CLIENT_PATHS}
    for parent, directories, names in root.walk():
        directories[:] = sorted(name for name in directories if parent / name not in client_paths)
        paths = (parent / name for name in sorted(names))
        yield from (path.relative_to(root).as_posix() for path in paths if path not in client_paths)


def _is_ultralytics_cache(root: Path, name: str, is_listed: Callable[[str], bool]) -> bool:
    match = _ULTRALYTICS_CACHE_PATTERN.fullmatch(name)
    if match is None or not is_listed("data.yaml"):
        return False
    return is_listed(f"{match['image']}.png") if match["image"] else (root / "labels" / match[1]).is_dir()


def _verify_file(root: Path, entry: tuple[str, str] | None) -> str | None:
    if entry is None:
        return f"altered: {CHECKSUMS_FILE}"
    digest, name = entry
    if not (root / name).is_file():
        return f"missing: {name}"
    with (root / name).open("rb") as file:
        return None if hashlib.file_digest(file, "sha256").hexdigest() == digest else f"altered: {name}"
