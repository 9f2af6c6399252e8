"""Check a dataset against its recipe and its checksums."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dataset_spec.errors import FogtownError
from dataset_spec.layout import (
    IDENTITY,
    MANIFEST,
    MAP,
    PREVIEW,
    get_chunk_path,
    get_file_path,
    list_frame_parts,
    split_into_chunks,
)
from dataset_spec.manifest import read_chunk, read_identity
from dataset_spec.reader import Dataset
from pycontrol.pipeline.file_status import FileFault, Parts, find_file_fault
from pycontrol.util.parallel import map_parallel
from pycontrol.util.progress import Progress


def verify_dataset(dataset: Dataset, progress: Progress) -> Iterator[str]:
    """Yield a line for each missing, altered, unfinished or extra file. Hidden files are ignored."""
    recipe = dataset.recipe
    progress.set_total(len(dataset))
    expected_names = {MANIFEST, PREVIEW, *(sequence.name for sequence in recipe.sequences)}
    present_names = sorted(path.name for path in dataset.root.iterdir())
    yield from (f"extra: {name}" for name in present_names if name not in expected_names and name[0] != ".")
    for sequence in recipe.sequences:
        directory, parts, chunk_ranges = (
            dataset.root / sequence.name,
            list_frame_parts(recipe, sequence),
            split_into_chunks(sequence.frames),
        )
        try:
            read_identity(directory)
        except FogtownError:
            yield f"{FileFault.ALTERED}: {Path(sequence.name, IDENTITY)}"
        for frames, faults in zip(
            chunk_ranges, map_parallel(partial(_check_chunk, directory, parts), chunk_ranges), strict=True
        ):
            yield from (f"{fault}: {path.relative_to(dataset.root)}" for fault, path in faults)
            progress.add_completed(len(frames))
        yield from (
            f"extra: {path.relative_to(dataset.root)}" for path in _find_extra_files(directory, parts, sequence.frames)
        )


def _check_chunk(directory: Path, parts: Parts, frames: range) -> list[tuple[FileFault, Path]]:
    record_path = get_chunk_path(directory, frames.start)
    try:
        records = read_chunk(record_path).frames
    except FogtownError:
        return [(FileFault.ALTERED, record_path)]
    if not records:
        return [(FileFault.MISSING, record_path)]
    faults = []
    for index in frames:
        files = records[index].files if index in records else {}
        for part, weather in parts.items():
            path = get_file_path(directory, part, index)
            if fault := find_file_fault(path, files.get(part), weather):
                faults.append((fault, path))
    return faults


def _find_extra_files(directory: Path, parts: Parts, frame_count: int) -> Iterator[Path]:
    for parent, subdirectories, file_names in os.walk(directory):
        subdirectories[:] = sorted(name for name in subdirectories if name[0] != ".")
        part = Path(parent).relative_to(directory).as_posix()
        for path in (Path(parent, name) for name in sorted(file_names) if name[0] != "."):
            index = int(path.stem) if path.stem.isdecimal() else frame_count
            expected_path = get_file_path(directory, part, index) if part in parts else get_chunk_path(directory, index)
            if (index >= frame_count or path != expected_path) and path not in (directory / MAP, directory / IDENTITY):
                yield path
