"""A fixed range of frames: the unit of locking and of record keeping."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from dataset_spec.errors import FogtownError
from dataset_spec.frame_files import FrameFiles
from dataset_spec.layout import get_chunk_path, get_file_path
from dataset_spec.manifest import ChunkRecord, FileRecord, FrameRecord, read_chunk
from pycontrol.pipeline.file_status import Parts, find_file_fault
from pycontrol.util.files import translate_write_errors, write_atomically


@dataclass(frozen=True)
class FrameTask:
    """A frame that lacks some of its parts."""

    index: int
    missing_parts: Parts
    stored_files: FrameFiles | None  # the parts that it has

    @property
    def needs_rendering(self) -> bool:
        return None in self.missing_parts.values()


class Chunk:
    """A frame's files are written before its record, so every recorded file is complete."""

    def __init__(self, sequence_directory: Path, frames: range, parts: Parts) -> None:
        self._directory, self._frames, self._parts = sequence_directory, frames, parts
        self._path = get_chunk_path(sequence_directory, frames.start)
        self._records: dict[int, FrameRecord] = {}
        self._lock: FileLock | None = None
        self._unsaved_count = 0

    def find_pending_tasks(self) -> list[FrameTask]:
        """Return the pending tasks. This takes no lock and writes nothing."""
        return self._build_tasks(self._filter_up_to_date(self._read_records()))

    def acquire_tasks(self, wait: bool) -> list[FrameTask] | None:
        """Lock the chunk until its tasks are saved or it is released. Return None if another run holds the lock."""
        self._lock = FileLock(self._path.with_name(f".{self._path.stem}.lock"))
        with translate_write_errors(self._path):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire(blocking=wait)
            except Timeout:
                return None
        self._records = self._filter_up_to_date(self._read_records())
        tasks = self._build_tasks(self._records)
        self._unsaved_count = len(tasks)
        return tasks

    def drop_stale_records(self) -> None:
        """Call before replacing files, or a killed run could leave a record of a file that has since changed."""
        if self._records != (stored_records := self._read_records()):
            self._remove_obsolete_files(stored_records)
            self._write_records()

    def save_frame(self, index: int, record: FrameRecord, contents: Mapping[str, bytes]) -> None:
        for part, content in contents.items():
            write_atomically(get_file_path(self._directory, part, index), content)
        self._records[index] = record
        self._write_records()
        self._unsaved_count -= 1
        if not self._unsaved_count:
            self.release_lock()

    def release_lock(self) -> None:
        if self._lock is not None:
            self._lock.release()
        self._lock, self._records = None, {}

    def _read_records(self) -> dict[int, FrameRecord]:
        try:
            return read_chunk(self._path).frames
        except FogtownError:
            # Without a valid record the files cannot be verified, so they are regenerated.
            return {}

    def _remove_obsolete_files(self, records: dict[int, FrameRecord]) -> None:
        """Delete the unmodified files of conditions that no longer have fog banks or particles."""
        for index, record in records.items():
            for part, file_record in record.files.items():
                if file_record.weather and part not in self._parts:
                    path = get_file_path(self._directory, part, index)
                    if not find_file_fault(path, file_record, file_record.weather):
                        path.unlink()
                        # This fails while the directories are not empty.
                        with suppress(OSError):
                            path.parent.rmdir()
                            path.parent.parent.rmdir()

    def _write_records(self) -> None:
        write_atomically(self._path, ChunkRecord(frames=self._records).to_bytes())

    def _filter_up_to_date(self, records: dict[int, FrameRecord]) -> dict[int, FrameRecord]:
        """Return `records` without the files that are missing, altered, or generated with other settings."""
        record_mtime_ns = self._path.stat().st_mtime_ns if records else 0
        return {
            index: record.replace_files(
                {
                    part: file_record
                    for part, file_record in record.files.items()
                    if self._is_up_to_date(index, part, file_record, record_mtime_ns)
                }
            )
            for index, record in records.items()
        }

    def _is_up_to_date(self, index: int, part: str, file_record: FileRecord, record_mtime_ns: int) -> bool:
        if part not in self._parts:
            return False
        return not find_file_fault(
            get_file_path(self._directory, part, index), file_record, self._parts[part], record_mtime_ns
        )

    def _build_tasks(self, records: dict[int, FrameRecord]) -> list[FrameTask]:
        tasks = []
        for index in self._frames:
            if (record := records.get(index)) is None:
                tasks.append(FrameTask(index, self._parts, None))
            elif missing_parts := {part: weather for part, weather in self._parts.items() if part not in record.files}:
                tasks.append(FrameTask(index, missing_parts, FrameFiles(self._directory, index, record)))
        return tasks
