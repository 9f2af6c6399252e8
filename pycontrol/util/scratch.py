"""Temporary directories that are removed even if this process is killed, and that report a full disk."""

import errno
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dataset_spec.errors import FogtownError

_PROBE_BYTES = 2**20
# `read` returns when this process closes the pipe, or dies.
_CLEANUP_COMMAND = ("/bin/sh", "-c", 'read -r line; command -p rm -rf -- "$0"')


@contextmanager
def open_scratch_directory() -> Iterator[Path]:
    """Create a private directory in TMPDIR. If the block fails while that disk is full, raise `FogtownError`."""
    directory = Path(tempfile.gettempdir(), f"fogtown-{secrets.token_hex(8)}")
    with ExitStack() as exit_stack:
        if os.name == "posix":
            # Its own session keeps it alive when the process group is signalled.
            cleanup_process = subprocess.Popen(
                [*_CLEANUP_COMMAND, str(directory)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            exit_stack.enter_context(cleanup_process)
        exit_stack.callback(shutil.rmtree, directory, ignore_errors=True)
        try:
            directory.mkdir(mode=0o700)
            yield directory
        except Exception as error:
            # Other programs truncate their output silently, so a full disk can appear as any error.
            if _is_disk_full_error(error) or _is_disk_full(directory.parent):
                raise FogtownError(
                    f"the temporary directory {directory.parent} is full; free some space, or set TMPDIR to a "
                    "directory on another disk"
                ) from None
            raise


def _is_disk_full_error(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _is_disk_full(directory: Path) -> bool:
    """Test by writing, because the reported free space ignores quotas and inodes."""
    try:
        with tempfile.TemporaryFile(dir=directory) as file:
            file.write(os.urandom(_PROBE_BYTES))
    except OSError as error:
        return _is_disk_full_error(error)
    return False
