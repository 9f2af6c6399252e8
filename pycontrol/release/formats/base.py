"""The base class of release formats, which convert each frame to files and then write dataset-wide files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from inspect import cleandoc
from pathlib import Path
from typing import Any

import numpy as np

from dataset_spec.encodings import encode_png
from dataset_spec.errors import FogtownError
from dataset_spec.frame import Condition, Frame
from dataset_spec.image_ids import require_unique_image_ids
from pycontrol.release.selection import Sample, Selection
from pycontrol.release.settings import ReleaseOptions
from pycontrol.release.sinks import FileEntry, FileSink, TarShardSink
from pycontrol.release.workspace import Workspace

LABELLING_OPTIONS = ("min_contrast", "min_pixels")


@dataclass
class PackedSample:
    entries: list[FileEntry] = field(default_factory=list)
    image_paths: dict[str, str] = field(default_factory=dict)  # release path, by image name
    log_lines: dict[str, str] = field(default_factory=dict)  # text to append to the workspace's logs, by log name

    def add_file(self, path: str, content: bytes) -> None:
        self.entries.append(FileEntry(path, content))

    def copy_file(self, path: str, frame: Frame, part: str) -> None:
        """Add the dataset file `part` of `frame`, unchanged."""
        self.entries.append(FileEntry(path, frame.files.read_part(part), frame.files.record.files[part].sha256))


class Format:
    """A subclass's docstring is published in the dataset card. `pack_sample` must be thread-safe."""

    required_outputs: tuple[str, ...] = ()
    default_outputs: tuple[str, ...] = ()  # required unless --outputs is given
    supported_options: tuple[str, ...] = ()  # the format-specific fields of `ReleaseOptions` that apply
    image_patterns: tuple[str, ...] = ()  # patterns for Croissant
    hub_pattern = ""  # a pattern for Hugging Face
    default_archive_bytes: int | None = None
    uses_image_ids = False

    def __init__(self, selection: Selection, contents: ReleaseOptions) -> None:
        self.selection, self.recipe, self.contents = selection, selection.recipe, contents
        option_name = f"--format {contents.format}"
        optional_outputs = self.default_outputs if contents.outputs is None else ()
        alternative_remedy = ", or leave parts of the format out with --outputs" if optional_outputs else ""
        selection.require_outputs(
            (*self.required_outputs, *optional_outputs),
            option_name,
            alternative_remedy if set(self.required_outputs) <= set(self.recipe.outputs) else "",
        )
        if excluded_outputs := [output for output in self.required_outputs if output not in self.recipe.outputs]:
            raise FogtownError(f"{option_name} needs {' and '.join(excluded_outputs)}; add to --outputs")
        for option in (*LABELLING_OPTIONS, "transmission"):
            if getattr(contents, option) and option not in self.supported_options:
                raise FogtownError(f"--{option.replace('_', '-')} does not apply to {option_name}; remove it")
        if self.uses_image_ids:
            require_unique_image_ids(self.recipe)
        self.labelling_rule = contents.labelling_rule
        self.shard_bytes = contents.archive_bytes or self.default_archive_bytes
        self.is_sharded = self.shard_bytes is not None
        self.is_archived = self.is_sharded and self.default_archive_bytes is None

    def describe_layout(self) -> str:
        layout = cleandoc(self.__doc__ or "")
        if "min_contrast" not in self.supported_options:
            return layout
        return f"{layout}\n\n*Ignored* means {self.labelling_rule.describe_objects()}."

    def create_sink(self, root: Path, workspace: Workspace) -> FileSink:
        if self.shard_bytes is None:
            return FileSink(root, workspace.record_checksum)
        return TarShardSink(root, workspace.record_checksum, self.shard_bytes, workspace.shard_counts)

    def pack_sample(self, sample: Sample) -> PackedSample:
        raise NotImplementedError

    def build_global_files(self, workspace: Workspace) -> Iterator[FileEntry]:
        return iter(())


def require_unique_numbers(numbers_by_name: Mapping[str, object], kind: str) -> None:
    """Raise if two names have one hashed number. `kind` says what they name, in the plural."""
    names_by_number: dict[object, str] = {}
    for name, number in numbers_by_name.items():
        if (other_name := names_by_number.setdefault(number, name)) != name:
            raise FogtownError(f"the {kind} '{other_name}' and '{name}' would have the same file names; rename one")


def encode_json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False).encode() + b"\n"


def encode_transmission_png(condition: Condition) -> bytes:
    """Encode transmission as an 8-bit PNG, as in Foggy Cityscapes and RESIDE."""
    return encode_png((condition.transmission * np.float32(255) + np.float32(0.5)).astype(np.uint8))
