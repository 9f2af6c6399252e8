"""Open a dataset as a sequence of frames."""

import operator
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from os import PathLike
from pathlib import Path
from typing import overload

from dataset_spec.frame import Frame
from dataset_spec.layout import get_chunk_path, list_frame_parts, split_into_chunks
from dataset_spec.manifest import read_chunk, read_manifest
from dataset_spec.recipe import Recipe, SequenceSpec


class Dataset(Sequence[Frame]):
    """All frames, one sequence after another. It holds no open file, so it can be pickled and shared by threads."""

    def __init__(self, root: Path, recipe: Recipe, sequences: Sequence[SequenceSpec] | None = None) -> None:
        self.recipe = recipe
        self.sequences = recipe.sequences if sequences is None else tuple(sequences)
        self.root = root.absolute()
        self._start_indices = [0, *accumulate(sequence.frames for sequence in self.sequences)]

    def __repr__(self) -> str:
        return f"<Dataset {self.root}: {len(self)} frames>"

    def __len__(self) -> int:
        return self._start_indices[-1]

    def __iter__(self) -> Iterator[Frame]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Frame: ...

    @overload
    def __getitem__(self, index: slice) -> list[Frame]: ...

    def __getitem__(self, index: int | slice) -> Frame | list[Frame]:
        if isinstance(index, slice):
            return [self[frame_index] for frame_index in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no frame {index} in a dataset of {len(self)}")
        index = operator.index(index) % len(self)
        sequence = bisect_right(self._start_indices, index) - 1
        return Frame(self.root, self.recipe, self.sequences[sequence], index - self._start_indices[sequence])


def open_dataset(folder: str | PathLike[str], *, finished_only: bool = False) -> Dataset:
    """Only `dataset.json` is read now; each frame's files are read on access.

    `finished_only` omits the sequences that lack any file. It reads every chunk record to find them.
    """
    root = Path(folder)
    recipe = read_manifest(root).recipe
    sequences = (sequence for sequence in recipe.sequences if not finished_only or _is_finished(root, recipe, sequence))
    return Dataset(root, recipe, list(sequences))


def _is_finished(root: Path, recipe: Recipe, sequence: SequenceSpec) -> bool:
    parts = list_frame_parts(recipe, sequence)
    for frames in split_into_chunks(sequence.frames):
        records = read_chunk(get_chunk_path(root / sequence.name, frames.start)).frames
        for index in frames:
            files = records[index].files if index in records else {}
            if any(part not in files or files[part].weather != weather for part, weather in parts.items()):
                return False
    return True
