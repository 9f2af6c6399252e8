"""The hidden working directory of a release in progress: its checkpoint and append-only logs."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from dataset_spec.errors import FogtownError
from pycontrol.release.checksums import CHECKSUMS_FILE, WORK_DIRECTORY, find_mismatches
from pycontrol.util.files import write_atomically
from pycontrol.util.progress import Progress


class Workspace:
    """Logs are append-only, so a checkpoint stores their lengths and resuming truncates them to those lengths."""

    def __init__(self, root: Path, identity: str) -> None:
        """`identity` identifies the dataset and every option that determines the data files."""
        self.directory, self._root, self._identity = root / WORK_DIRECTORY, root, identity
        self.completed_frames = 0
        self.shard_counts: dict[str, int] = {}
        self._logs: dict[str, BinaryIO] = {}
        self._lock = FileLock(self.directory / "lock")

    def __enter__(self) -> Workspace:
        self.directory.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise FogtownError(f"another run is packaging {self._root}; wait for it") from None
        try:
            self._restore_checkpoint()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        for file in self._logs.values():
            # Data lost to a full disk is after the last checkpoint, so resuming would truncate it anyway.
            with suppress(OSError):
                file.close()
        self._lock.release()

    def append_log(self, name: str, text: str) -> None:
        if name not in self._logs:
            self._logs[name] = self._get_log_path(name).open("ab")
        self._logs[name].write(text.encode())

    def record_checksum(self, path: str, sha256: str) -> None:
        self.append_log(CHECKSUMS_FILE, f"{sha256}  {path}\n")

    def flush_log(self, name: str) -> Path:
        """Flush the log `name` and return its path."""
        self.append_log(name, "")
        self._logs[name].flush()
        return self._get_log_path(name)

    def read_log(self, name: str) -> Iterator[str]:
        with self.flush_log(name).open(encoding="utf-8", newline="\n") as file:
            yield from (line.removesuffix("\n") for line in file)

    def save_checkpoint(self, completed_frames: int) -> None:
        for file in self._logs.values():
            file.flush()
        lengths = {path.name: path.stat().st_size for path in self.directory.glob("*.list")}
        state = {
            "identity": self._identity,
            "frames": completed_frames,
            "shards": self.shard_counts,
            "lengths": lengths,
        }
        write_atomically(self.directory / "state.json", json.dumps(state).encode())

    def remove_directory(self) -> None:
        shutil.rmtree(self.directory)

    def _get_log_path(self, name: str) -> Path:
        return self.directory / f"{name}.list"

    def _restore_checkpoint(self) -> None:
        state: dict[str, Any] = {}
        with suppress(FileNotFoundError, ValueError):
            state = json.loads((self.directory / "state.json").read_bytes())
        if state.get("identity", self._identity) != self._identity:
            raise FogtownError(
                f"{self._root} holds an unfinished release of another dataset, or with other options; "
                "finish it with its own command, or choose another directory"
            )
        # If a power failure or a user has corrupted a written file, restart from frame 0.
        is_valid = state and self._truncate_logs(state["lengths"])
        if is_valid and not any(find_mismatches(self._root, self.flush_log(CHECKSUMS_FILE), Progress())):
            self.completed_frames, self.shard_counts = state["frames"], state["shards"]
        else:
            self._truncate_logs({})
        self.save_checkpoint(self.completed_frames)

    def _truncate_logs(self, lengths: dict[str, int]) -> bool:
        """Truncate each log to its entry in `lengths`. Return whether every log had at least that length."""
        current_sizes = {path.name: path.stat().st_size for path in self.directory.glob("*.list")}
        for name, size in current_sizes.items():
            os.truncate(self.directory / name, min(size, lengths.get(name, 0)))
        return all(current_sizes.get(name, -1) >= length for name, length in lengths.items())
