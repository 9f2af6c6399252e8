"""A large dataset made quickly, from the frames of a small one's first sequence over and over."""

import shutil
from collections.abc import Callable
from pathlib import Path

from dataset_spec import open_dataset
from dataset_spec.layout import CHUNKS, MANIFEST, MAP, get_chunk_path, get_file_path, split_into_chunks
from dataset_spec.manifest import ChunkRecord, Manifest
from dataset_spec.recipe import Recipe


def tile_dataset(source: Path, target: Path, sequences: int, frames: int, copy: Callable[[Path, Path], object]) -> None:
    """`copy` makes each file of the sequence `s0`. The other sequences are links to that one."""
    dataset = open_dataset(source)
    template, first = dataset.recipe.sequences[0], target / "s0"
    originals = [frame.files for frame in dataset[: template.frames]]
    for part in (*originals[0].record.files, CHUNKS):
        (first / part).mkdir(parents=True)
    shutil.copy(source / template.name / MAP, first)
    for chunk in split_into_chunks(frames):
        chunk_frames = {index: originals[index % len(originals)] for index in chunk}
        for index, files in chunk_frames.items():
            for part in files.record.files:
                copy(files.get_path(part), get_file_path(first, part, index))
        record = ChunkRecord(frames={index: files.record for index, files in chunk_frames.items()})
        get_chunk_path(first, chunk.start).write_bytes(record.to_bytes())
    for sequence_index in range(1, sequences):
        (target / f"s{sequence_index}").symlink_to(first)
    copies = [
        dict(template) | {"name": f"s{sequence_index}", "frames": frames, "fps": 100}
        for sequence_index in range(sequences)
    ]
    recipe = Recipe(**dict(dataset.recipe) | {"sequences": copies})
    (target / MANIFEST).write_bytes(Manifest(fogtown_version="0", recipe=recipe).to_bytes())
