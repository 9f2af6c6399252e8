"""fogtown's own layout."""

from collections.abc import Iterator
from pathlib import Path

from dataset_spec.errors import FogtownError
from dataset_spec.layout import (
    CHUNK_FRAMES,
    IDENTITY,
    MANIFEST,
    MAP,
    format_weather_part,
    get_chunk_path,
    get_file_path,
    list_frame_parts,
)
from dataset_spec.manifest import ChunkRecord, read_chunk
from pycontrol.release.checksums import CHECKSUMS_FILE
from pycontrol.release.formats.base import Format, PackedSample
from pycontrol.release.selection import Sample, Selection
from pycontrol.release.settings import ReleaseOptions
from pycontrol.release.sinks import FileEntry
from pycontrol.release.workspace import Workspace


class Native(Format):
    """The layout is fogtown's own, and lossless. `dataset_spec.open_dataset(DIRECTORY)` reads it, and so does OpenCV.

    - `<sequence>/rgb/` has the clear images, and `<sequence>/weather/<condition>/` the same views in weather.
    - `depth/` is float32 TIFF: metres along the optical axis, infinite on sky. Each label has its own directory.
    - `chunks/` has each frame's intrinsics and pose. The camera's x is right, y down and z forward.
      The world's z is up.
    - Labels include what is too small or too faint to see. `dataset_spec.labelling.DEFAULT_RULE` finds that.
    - `release.json` names each sequence's split.
    """

    def __init__(self, selection: Selection, contents: ReleaseOptions) -> None:
        super().__init__(selection, contents)
        self._parts = {
            sequence.name: list(list_frame_parts(self.recipe, sequence)) for sequence in self.recipe.sequences
        }
        if CHECKSUMS_FILE in map(str.upper, self._parts):
            raise FogtownError(
                f"a sequence called {CHECKSUMS_FILE} would hide the release's checksums; choose another format"
            )
        self.image_patterns = tuple(
            f"*/{part}/*.png" for part in ("rgb", *map(format_weather_part, selection.conditions))
        )

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame, directory = PackedSample(), sample.frame, Path(sample.sequence.name)
        parts = self._parts[directory.name]
        for part in parts:
            packed.copy_file(get_file_path(directory, part, frame.index).as_posix(), frame, part)
        packed.image_paths = {
            item.name: get_file_path(directory, item.part, frame.index).as_posix() for item in sample.variants
        }
        source_directory = self.selection.root / directory
        for name in (MAP, IDENTITY) if frame.index == 0 else ():
            if (source_directory / name).is_file():
                packed.add_file(f"{directory}/{name}", (source_directory / name).read_bytes())
        if frame.index % CHUNK_FRAMES == CHUNK_FRAMES - 1 or frame.index == sample.sequence.frames - 1:
            records = read_chunk(get_chunk_path(source_directory, frame.index)).frames
            filtered_records = {
                index: item.replace_files({part: item.files[part] for part in parts}) for index, item in records.items()
            }
            packed.add_file(
                get_chunk_path(directory, frame.index).as_posix(), ChunkRecord(frames=filtered_records).to_bytes()
            )
        return packed

    def build_global_files(self, workspace: Workspace) -> Iterator[FileEntry]:
        yield FileEntry(MANIFEST, self.selection.manifest.to_bytes())
