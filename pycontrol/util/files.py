"""Atomic file writes: a reader never sees a partially written file."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from dataset_spec.errors import FogtownError

if sys.platform != "win32":
    import fcntl


def get_temporary_path(path: Path) -> Path:
    """The name is deterministic, so a run that resumes after a kill overwrites the leftover temporary file."""
    return path.with_name(f".{path.name}.partial")


def is_temporary_path(path: Path, target_name: str) -> bool:
    return path.name.startswith(f".{target_name}.") and path.suffix == ".partial"


def write_atomically(path: Path, content: bytes, durable: bool = False) -> None:
    """Only a `durable` file is synced to disk. After a power failure the others fail validation and are regenerated."""
    with open_atomically(path) as file:
        file.write(content)
        if durable:
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def open_atomically(path: Path) -> Iterator[BinaryIO]:
    """Open a temporary file, and rename it to `path` when the block exits without an exception.

    Concurrent writers of one `path` use separate temporary files, and the last one to finish wins.
    """
    with translate_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = get_temporary_path(path)
        if (descriptor := _open_locked_file(temporary_path)) is None:
            temporary_path = temporary_path.with_suffix(f".{secrets.token_hex(8)}.partial")
        try:
            # Closing the duplicate reports write errors, while `descriptor` holds the lock until after the rename.
            with temporary_path.open("xb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as file:
                yield file
            temporary_path.replace(path)
        except BaseException:
            temporary_path.unlink(missing_ok=True)
            raise
        finally:
            if descriptor is not None:
                os.close(descriptor)


def _open_locked_file(path: Path) -> int | None:
    """Return a locked descriptor of the truncated file, or None if another writer has it or locks are unsupported."""
    if sys.platform == "win32":
        return None
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    except PermissionError:  # the file may belong to another user of a shared directory
        return None
    with suppress(OSError):
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            if not isinstance(error, BlockingIOError):
                path.unlink()
            raise
        # The previous holder of the lock may have renamed the file since it was opened.
        if os.path.samestat(status := os.fstat(descriptor), path.stat()):
            if status.st_size:
                os.ftruncate(descriptor, 0)
            return descriptor
    os.close(descriptor)
    return None


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert an `OSError`, such as a full or read-only disk, to a `FogtownError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise FogtownError(f"cannot write {path}: {error.strerror}; fix that and run the same command again") from None
