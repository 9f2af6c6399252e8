"""One frame's files, each checked against its record as it is read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dataset_spec.errors import FogtownError
from dataset_spec.layout import get_file_path, get_part_encoding
from dataset_spec.manifest import FrameRecord

REGENERATE_HINT = "run the same `fogtown generate` command again"


class MissingFileError(FogtownError):
    """A dataset file has not been generated yet, or does not match its record."""


@dataclass(frozen=True)
class FrameFiles:
    sequence_directory: Path
    index: int
    record: FrameRecord

    def get_path(self, part: str) -> Path:
        return get_file_path(self.sequence_directory, part, self.index)

    def load_part(self, part: str) -> Any:
        return get_part_encoding(part).decode(self.read_part(part))

    def read_part(self, part: str) -> bytes:
        get_path, file_record = self.get_path(part), self.record.files.get(part)
        if file_record is None:
            raise MissingFileError(f"{get_path} has not been made yet; {REGENERATE_HINT}")
        try:
            content = file_record.read_verified(get_path)
        except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
            raise MissingFileError(f"{get_path} is missing; {REGENERATE_HINT}") from None
        if content is None:
            raise MissingFileError(f"{get_path} was altered; delete it and {REGENERATE_HINT}")
        return content
