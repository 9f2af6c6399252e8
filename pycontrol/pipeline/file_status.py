"""The rule for whether a dataset file is up to date. Planning, resuming and verifying all apply it."""

import hashlib
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path
from typing import Any

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.layout import get_chunk_path, get_part_encoding
from dataset_spec.manifest import FileRecord, read_raw_chunk

# The expected parts of each frame, with the weather settings of those that have any.
Parts = Mapping[str, WeatherSpec | None]


class FileFault(StrEnum):
    """Why a file is not up to date. `fogtown verify` prints the values."""

    MISSING = "missing"
    UNFINISHED = "unfinished"  # not recorded, or recorded with other weather settings
    ALTERED = "altered"


def find_file_fault(
    path: Path, record: FileRecord | None, expected_weather: WeatherSpec | None, record_mtime_ns: int | None = None
) -> FileFault | None:
    """Return None if the file is up to date.

    Hashing every file would make resuming as slow as verifying. So with `record_mtime_ns`, the modification time of
    the chunk record, only files modified after it are hashed.
    """
    if record is None:
        return _find_fault(path, False, 0, "", record_mtime_ns)
    return _find_fault(path, record.weather == expected_weather, record.size, record.sha256, record_mtime_ns)


def find_unverified_chunks(sequence_directory: Path, parts: Parts, chunks: Iterable[range]) -> Iterator[range]:
    """Yield the chunks that may have pending tasks.

    Records are read as plain JSON, because validating them would be most of the time of resuming a large dataset.
    """
    expected_files = [
        (
            part,
            f"{sequence_directory}/{part}/",
            get_part_encoding(part).suffix,
            weather and weather.model_dump(mode="json", exclude_none=True),
        )
        for part, weather in parts.items()
    ]
    return (frames for frames in chunks if not _is_chunk_up_to_date(sequence_directory, frames, expected_files))


def _is_chunk_up_to_date(
    sequence_directory: Path, frames: range, expected_files: list[tuple[str, str, str, Any]]
) -> bool:
    record_path = get_chunk_path(sequence_directory, frames.start)
    try:
        record_mtime_ns, frame_records = record_path.stat().st_mtime_ns, read_raw_chunk(record_path)["frames"]
        for index in frames:
            file_records, stem = frame_records[str(index)]["files"], f"{index:06d}"
            for part, prefix, suffix, weather in expected_files:
                # Constructing a `Path` takes longer than the system call, so this is a string.
                path, record = f"{prefix}{stem}{suffix}", file_records[part]
                if _find_fault(
                    path, record.get("weather") == weather, record["size"], record["sha256"], record_mtime_ns
                ):
                    return False
    except (OSError, KeyError, FogtownError):
        return False
    return True


def _find_fault(
    path: str | Path, has_current_record: bool, size: int, sha256: str, record_mtime_ns: int | None
) -> FileFault | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return FileFault.MISSING
    if has_current_record and status.st_size == size:
        if record_mtime_ns is not None and status.st_mtime_ns <= record_mtime_ns:
            return None
        if stat.S_ISREG(status.st_mode) and hashlib.sha256(Path(path).read_bytes()).hexdigest() == sha256:
            return None
    if not stat.S_ISREG(status.st_mode):
        return FileFault.MISSING
    return FileFault.ALTERED if has_current_record else FileFault.UNFINISHED
