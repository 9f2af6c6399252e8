import errno
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from dataset_spec.errors import FogtownError
from pycontrol.util.scratch import open_scratch_directory

KILLED_PROGRAM = """
import os, signal
from pycontrol.util.scratch import open_scratch_directory
with open_scratch_directory() as directory:
    (directory / "net.xml").write_text("<net>")
    os.killpg(0, signal.SIGKILL)
"""


def test_truncated_output_names_tmpdir_only_if_the_disk_is_full(tmp_path, monkeypatch):
    def raise_disk_full(**_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(ElementTree.ParseError), open_scratch_directory():
        ElementTree.fromstring("<net><edge")
    monkeypatch.setattr(tempfile, "TemporaryFile", raise_disk_full)
    with pytest.raises(FogtownError, match=f"{tmp_path} is full.*TMPDIR"), open_scratch_directory():
        ElementTree.fromstring("<net><edge")
    assert not list(tmp_path.iterdir())


def test_the_directory_is_removed_after_its_process_group_is_killed(tmp_path):
    result = subprocess.run(
        [sys.executable, "-c", KILLED_PROGRAM],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        start_new_session=True,
    )
    assert result.returncode == -signal.SIGKILL
    deadline = time.monotonic() + 60
    while list(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not list(tmp_path.iterdir())
