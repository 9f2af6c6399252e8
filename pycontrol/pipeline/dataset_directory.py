"""A dataset's root directory, which several runs may write concurrently."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from dataset_spec.errors import FogtownError
from dataset_spec.layout import CHUNKS, IDENTITY, MANIFEST, MAP, RELEASE_MARKERS, list_frame_parts
from dataset_spec.manifest import IdentityRecord, Manifest, read_manifest
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.identity import require_same_identity
from pycontrol.util.files import is_temporary_path, translate_write_errors, write_atomically

_LOCK_NAME = ".lock"


class DatasetDirectory:
    """Opening one writes nothing. It must hold a dataset, be empty, or not exist."""

    def __init__(self, root: Path) -> None:
        self.root = root
        if root.exists() and not root.is_dir():
            raise FogtownError(f"{root} is a file; choose a directory for the dataset")
        if any(all((root / name).exists() for name in names) for names in RELEASE_MARKERS):
            raise FogtownError(
                f"{root} is a release, whose files must match its checksums. Change the dataset that it was made from "
                "and release that again, or copy a native release's dataset.json and sequences to a new directory"
            )
        # Listed first: a run that starts the dataset meanwhile writes the manifest before anything else.
        paths = list(root.iterdir()) if root.exists() else []
        self._manifest_bytes = self._read_manifest_bytes()
        self.manifest = None if self._manifest_bytes is None else read_manifest(root)
        other_paths = [path for path in paths if path.name != _LOCK_NAME and not is_temporary_path(path, MANIFEST)]
        if other_paths and self.manifest is None:
            raise FogtownError(
                f"{root} holds other files, such as {min(other_paths).name}; choose a new or an empty directory"
            )

    def count_started_frames(self, sequence_name: str) -> int:
        """Return one more than the highest index of a clear image or a chunk record, or 0 if there is none."""
        directory = self.root / sequence_name
        return 1 + max(find_last_index(directory / "rgb"), find_last_index(directory / CHUNKS))

    def has_frames(self, sequence_name: str) -> bool:
        directory = self.root / sequence_name
        return find_last_index(directory / CHUNKS) >= 0 or find_last_index(directory / "rgb") >= 0

    def require_no_path_conflicts(self, recipe: Recipe) -> None:
        """Reject a `recipe` that would write into a subdirectory that fogtown did not create."""
        if self.manifest is None:
            return
        stored_recipe = self.manifest.recipe
        parts = {sequence.name: list_frame_parts(stored_recipe, sequence) for sequence in stored_recipe.sequences}
        for sequence in recipe.sequences:
            stored_parts = parts.get(sequence.name)
            new_parts = (
                [""]
                if stored_parts is None
                else [part for part in list_frame_parts(recipe, sequence) if part not in stored_parts]
            )
            for path in (self.root / sequence.name / part for part in new_parts):
                if path.exists():
                    self.require_unchanged()
                    raise FogtownError(f"{path} already exists, and fogtown did not write it; move it elsewhere")

    def is_changed_by(self, manifest: Manifest) -> bool:
        return self.manifest is None or self.manifest.model_dump() != manifest.model_dump()

    def commit_manifest(self, manifest: Manifest, is_still_valid: Callable[[], bool] = lambda: True) -> None:
        """`is_still_valid` is evaluated under the lock, while no other run can start a sequence."""
        if self.is_changed_by(manifest):
            content = manifest.to_bytes()
            with self._hold_lock():
                if self._read_manifest_bytes() != content:
                    self.require_unchanged()
                    if not is_still_valid():
                        raise FogtownError(f"another run added frames to {self.root}; run this command again")
                    self._remove_dropped_sequences(manifest.recipe)
                    write_atomically(self.root / MANIFEST, content, durable=True)
            self._manifest_bytes, self.manifest = content, manifest

    @contextmanager
    def claim_sequence(self, name: str, identity: IdentityRecord, street_map: bytes | None) -> Iterator[None]:
        """Hold the lock while a run saves its first frame of a sequence, which fixes its settings and `identity`."""
        with self._hold_lock():
            self.require_unchanged()
            if self.has_frames(name):
                require_same_identity(self.root / name, identity)
            else:
                write_atomically(self.root / name / IDENTITY, identity.to_bytes(), durable=True)
            if street_map and not _has_content(self.root / name / MAP, street_map):
                write_atomically(self.root / name / MAP, street_map)
            yield

    def require_unchanged(self) -> None:
        if self._read_manifest_bytes() != self._manifest_bytes:
            raise FogtownError(f"another run changed the recipe in {self.root / MANIFEST}; run this command again")

    def write_file(self, name: str, content: bytes) -> None:
        """Write a file that belongs to no sequence, unless it already has this `content`."""
        if not _has_content(self.root / name, content):
            write_atomically(self.root / name, content)

    def _remove_dropped_sequences(self, recipe: Recipe) -> None:
        """Delete what fogtown wrote for the stored sequences that `recipe` lacks, which have no frames."""
        stored_names = {sequence.name for sequence in self.manifest.recipe.sequences} if self.manifest else set()
        for name in stored_names - {sequence.name for sequence in recipe.sequences}:
            directory = self.root / name
            for path in (directory / IDENTITY, directory / MAP, *directory.glob(f"{CHUNKS}/.[0-9]*.lock")):
                path.unlink(missing_ok=True)
            for path in (directory / "rgb", directory / CHUNKS, directory):
                with suppress(OSError):  # it is absent, or holds the user's files
                    path.rmdir()

    @contextmanager
    def _hold_lock(self) -> Iterator[None]:
        with translate_write_errors(self.root):
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / _LOCK_NAME):
                yield

    def _read_manifest_bytes(self) -> bytes | None:
        path = self.root / MANIFEST
        return path.read_bytes() if path.is_file() else None


def find_last_index(directory: Path) -> int:
    """Return the highest frame index that names a file in `directory`, or -1."""
    try:
        stems = (name.partition(".")[0] for name in os.listdir(directory))  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return -1
    return max((int(stem) for stem in stems if stem.isdecimal()), default=-1)


def _has_content(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content
