import errno
import fcntl
from concurrent.futures import ThreadPoolExecutor

import pytest

from pycontrol.util.files import get_temporary_path, open_atomically, write_atomically


@pytest.mark.parametrize("supports_locks", [True, False])
def test_interleaved_writers_each_publish_a_complete_file(tmp_path, monkeypatch, supports_locks):
    def reject_lock(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    if not supports_locks:
        monkeypatch.setattr(fcntl, "flock", reject_lock)
    path = tmp_path / "entry"
    with open_atomically(path) as file:
        file.write(b"first ")
        file.flush()
        write_atomically(path, b"second writer, longer")
        assert path.read_bytes() == b"second writer, longer"
        file.write(b"writer")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"first writer", [path])


def test_concurrent_writers_never_expose_mixed_content(tmp_path):
    path, contents = tmp_path / "entry", [bytes([value]) * 5000 * value for value in range(1, 9)]

    def write_and_read(content):
        write_atomically(path, content)
        return path.read_bytes()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(write_and_read, contents * 50)) <= set(contents)


def test_the_temporary_file_of_a_killed_writer_is_reused(tmp_path):
    get_temporary_path(path := tmp_path / "entry").write_bytes(b"a longer, unfinished file")
    write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"new", [path])
