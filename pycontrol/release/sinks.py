"""Writers for a release's files: directly into a directory, or into numbered archives."""

import hashlib
import logging
import tarfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pycontrol.util.files import open_atomically

_BLOCK_BYTES = 2**20
_FRAMES_BETWEEN_CHECKPOINTS = 16
_log = logging.getLogger("fogtown")

ChecksumCallback = Callable[[str, str], None]  # called with the path and SHA-256 of each completed file


class FileEntry(NamedTuple):
    """A file of a release. `content` is its bytes, or the path of a temporary file if it is large."""

    path: str
    content: bytes | Path
    sha256: str | None = None  # if precomputed
    link_target: str | None = None  # path of an earlier entry of the frame with the same content

    @property
    def size(self) -> int:
        return self.content.stat().st_size if isinstance(self.content, Path) else len(self.content)

    def iter_blocks(self) -> Iterator[bytes]:
        if isinstance(self.content, Path):
            with self.content.open("rb") as file:
                yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
        else:
            yield self.content

    def compute_sha256(self) -> str:
        if self.sha256 is not None:
            return self.sha256
        hasher = hashlib.sha256()
        for block in self.iter_blocks():
            hasher.update(block)
        return hasher.hexdigest()


class FileSink:
    """Writes individual files. Added entries are on disk and their checksums recorded when `commit_entries` returns."""

    def __init__(self, root: Path, record_checksum: ChecksumCallback) -> None:
        self._root, self._record_checksum, self._uncommitted_count = root, record_checksum, 0

    def needs_commit_before(self, entries: Sequence[FileEntry], group: str) -> bool:
        return self._uncommitted_count >= _FRAMES_BETWEEN_CHECKPOINTS

    def add_entries(self, entries: Sequence[FileEntry], group: str = "") -> None:
        for entry in entries:
            if not self._try_hard_link(entry):
                with open_atomically(self._root / entry.path) as file:
                    file.writelines(entry.iter_blocks())
            self._record_checksum(entry.path, entry.compute_sha256())
        self._uncommitted_count += 1

    def commit_entries(self) -> None:
        self._uncommitted_count = 0

    def abort_writes(self, error: BaseException) -> None:
        """Remove partially written files."""

    def _try_hard_link(self, entry: FileEntry) -> bool:
        # Some file systems have no hard links.
        with suppress(OSError):
            if entry.link_target is not None:
                path = self._root / entry.path
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
                path.hardlink_to(self._root / entry.link_target)
                return True
        return False


class HashingWriter:
    """Counts and hashes the bytes written, so that an archive never has to be read back."""

    closed = False

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.digest, self.size = file, hashlib.sha256(), 0

    def write(self, content: bytes) -> int:
        self.digest.update(content)
        self.size += len(content)
        return self._file.write(content)


class ShardSink(FileSink):
    """Writes size-limited shards, numbered within each group. A frame never spans two shards."""

    pattern: str

    def __init__(
        self, root: Path, record_checksum: ChecksumCallback, max_bytes: int, shard_counts: dict[str, int]
    ) -> None:
        """`shard_counts` holds the number of committed shards per group, and is updated in place."""
        super().__init__(root, record_checksum)
        self._max_bytes, self._shard_counts = max_bytes, shard_counts
        self._group, self._reserved_bytes, self._stack = "", 0, ExitStack()
        self._file: HashingWriter | None = None

    def needs_commit_before(self, entries: Sequence[FileEntry], group: str) -> bool:
        return self._file is not None and (
            group != self._group or self._reserved_bytes + self._estimate_bytes(entries) > self._max_bytes
        )

    def add_entries(self, entries: Sequence[FileEntry], group: str = "") -> None:
        if self._file is None:
            self._group = group
            self._file = HashingWriter(self._stack.enter_context(open_atomically(self._root / self._shard_name)))
            self._reserved_bytes = self._start_shard(self._file)
        self._reserved_bytes += self._estimate_bytes(entries)
        self._write_entries(self._file, entries)

    def commit_entries(self) -> None:
        if self._file is not None:
            self._finish_shard(self._file)
            self._stack.close()
            if self._file.size > self._max_bytes:
                _log.warning("%s is over the size limit, as it holds one item that cannot be divided", self._shard_name)
            self._record_checksum(self._shard_name, self._file.digest.hexdigest())
            self._shard_counts[self._group], self._file = self._shard_counts.get(self._group, 0) + 1, None

    def abort_writes(self, error: BaseException) -> None:
        self._stack.__exit__(type(error), error, error.__traceback__)

    @property
    def _shard_name(self) -> str:
        return self.pattern.format(group=self._group, number=self._shard_counts.get(self._group, 0))

    def _start_shard(self, file: HashingWriter) -> int:
        """Return the size in bytes of an empty shard."""
        raise NotImplementedError

    def _estimate_bytes(self, entries: Sequence[FileEntry]) -> int:
        """Return an upper bound on the bytes that `entries` add."""
        raise NotImplementedError

    def _write_entries(self, file: HashingWriter, entries: Sequence[FileEntry]) -> None:
        raise NotImplementedError

    def _finish_shard(self, file: HashingWriter) -> None:
        raise NotImplementedError


class TarShardSink(ShardSink):
    """Self-contained tar archives. They are uncompressed, since most members are already compressed."""

    pattern = "{group}-{number:06d}.tar"
    _END_MARKER = bytes(2 * tarfile.BLOCKSIZE)

    def _start_shard(self, file: HashingWriter) -> int:
        return len(self._END_MARKER)

    def _estimate_bytes(self, entries: Sequence[FileEntry]) -> int:
        return sum(len(header) + size + -size % tarfile.BLOCKSIZE for header, size in map(_build_tar_header, entries))

    def _write_entries(self, file: HashingWriter, entries: Sequence[FileEntry]) -> None:
        for entry in entries:
            header, size = _build_tar_header(entry)
            for block in chain([header], entry.iter_blocks() if size else (), [bytes(-size % tarfile.BLOCKSIZE)]):
                file.write(block)

    def _finish_shard(self, file: HashingWriter) -> None:
        file.write(self._END_MARKER)


def _build_tar_header(entry: FileEntry) -> tuple[bytes, int]:
    """Return the header and the payload size. A default TarInfo has no timestamp or owner."""
    member = tarfile.TarInfo(entry.path)
    if entry.link_target is None:
        member.size = entry.size
    else:
        member.type, member.linkname = tarfile.LNKTYPE, entry.link_target
    return member.tobuf(tarfile.PAX_FORMAT, "utf-8"), member.size
