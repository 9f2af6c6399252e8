"""Determine a run's pending work before it writes anything."""

import math
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from dataset_spec.errors import FogtownError
from dataset_spec.layout import CHUNK_FRAMES, CHUNKS, get_part_kind, list_frame_parts, split_into_chunks
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.pipeline.chunk import Chunk, FrameTask
from pycontrol.pipeline.dataset_directory import find_last_index
from pycontrol.pipeline.file_status import Parts, find_unverified_chunks

# Typical of a city at 1280x720, rounded up. Other kinds of file take far less than the default.
_BYTES_PER_PIXEL = {
    "rgb": 1.8,
    "plain": 1.8,
    "weather": 1.3,
    "transmission": 2.5,
    "particles": 0.6,
    "depth": 1.0,
    "layers": 0.4,
    "flow": 8.0,
    "flow_backward": 8.0,
    "normals": 2.0,
}
_DEFAULT_BYTES_PER_PIXEL = 0.05
_BLOCK_BYTES = 4096


class Shard(NamedTuple):
    """One of `total` equal ranges of chunks. `number` wraps around, so that job arrays may count from 0 or from 1."""

    number: int = 0
    total: int = 1

    def select_chunks(self, chunk_count: int) -> range:
        """Neighbouring chunks stay together, so that a shard builds few cities."""
        shard_index = self.number % self.total
        return range(shard_index * chunk_count // self.total, (shard_index + 1) * chunk_count // self.total)


@dataclass(frozen=True, eq=False)
class PendingChunks(Mapping[range, int]):
    """The pending frame count of each unfinished chunk. A recipe may have 62 million, so the tail is not stored."""

    checked_chunks: dict[range, int]
    unstarted_frames: range  # begins at a chunk boundary, after `checked_chunks`

    def __getitem__(self, frames: range) -> int:
        return len(frames) if frames.start in self.unstarted_frames else self.checked_chunks[frames]

    def __iter__(self) -> Iterator[range]:
        yield from self.checked_chunks
        yield from split_into_chunks(self.unstarted_frames.stop, self.unstarted_frames.start)

    def __len__(self) -> int:
        return len(self.checked_chunks) + len(self.unstarted_frames[::CHUNK_FRAMES])


@dataclass(eq=False)
class SequencePlan:
    sequence: SequenceSpec
    chunks: Mapping[range, int]  # the pending frame count of each unfinished chunk
    render_count: int = 0
    estimated_bytes: int = 0

    @property
    def frames(self) -> int:
        if isinstance(self.chunks, PendingChunks):
            return sum(self.chunks.checked_chunks.values()) + len(self.chunks.unstarted_frames)
        return sum(self.chunks.values())


def plan_sequences(root: Path, recipe: Recipe, sequences: Sequence[SequenceSpec], shard: Shard) -> list[SequencePlan]:
    """Return the pending work of `sequences` in `shard`. Finished sequences are omitted."""
    pixel_count = recipe.camera.width * recipe.camera.height
    first_chunks = [0, *accumulate(math.ceil(sequence.frames / CHUNK_FRAMES) for sequence in sequences)]
    shard_range, plans = shard.select_chunks(first_chunks.pop()), []
    for sequence, first_chunk in zip(sequences, first_chunks, strict=True):
        start, stop = (max(0, index - first_chunk) * CHUNK_FRAMES for index in (shard_range.start, shard_range.stop))
        if frames := range(sequence.frames)[start:stop]:
            parts = list_frame_parts(recipe, sequence)
            plans.append(_plan_sequence(root / sequence.name, sequence, parts, frames, pixel_count))
    return [plan for plan in plans if plan.chunks]


def _plan_sequence(
    directory: Path, sequence: SequenceSpec, parts: Parts, frames: range, pixel_count: int
) -> SequencePlan:
    sizes = {part: _estimate_file_size(part, pixel_count) for part in parts}
    recorded_end = (find_last_index(directory / CHUNKS) // CHUNK_FRAMES + 1) * CHUNK_FRAMES
    unstarted_frames = range(min(max(frames.start, recorded_end), frames.stop), frames.stop)
    chunks = PendingChunks({}, unstarted_frames)
    plan = SequencePlan(sequence, chunks, len(unstarted_frames), len(unstarted_frames) * sum(sizes.values()))
    started_chunks = split_into_chunks(unstarted_frames.start, frames.start)
    for chunk_frames in find_unverified_chunks(directory, parts, started_chunks) if started_chunks else ():
        if tasks := Chunk(directory, chunk_frames, parts).find_pending_tasks():
            chunks.checked_chunks[chunk_frames] = len(tasks)
            plan.render_count += sum(task.needs_rendering for task in tasks)
            plan.estimated_bytes += sum(sizes[part] for task in tasks for part in _list_new_parts(task))
    return plan


def _list_new_parts(task: FrameTask) -> list[str]:
    """Return the missing parts that need more disk space, as opposed to those that replace a file."""
    return [
        part
        for part in task.missing_parts
        if task.stored_files is None or not task.stored_files.get_path(part).exists()
    ]


def _estimate_file_size(part: str, pixel_count: int) -> int:
    return _BLOCK_BYTES + round(pixel_count * _BYTES_PER_PIXEL.get(get_part_kind(part), _DEFAULT_BYTES_PER_PIXEL))


def require_disk_space(root: Path, required_bytes: int) -> None:
    free_bytes = shutil.disk_usage(
        next(directory for directory in (root, *root.absolute().parents) if directory.exists())
    ).free
    if required_bytes > free_bytes:
        raise FogtownError(
            f"this run needs about {format_size(required_bytes)}, but the disk of {root} has "
            f"{format_size(free_bytes)} free; "
            "free some space, choose another disk, or ask for fewer or smaller frames"
        )


def format_size(size: int) -> str:
    if size >= 1e12:
        return f"{size / 1e12:,.1f} TB"
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
