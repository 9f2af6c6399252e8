"""The frames, conditions and outputs of a dataset that are selected for a release."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import get_args

from dataset_spec.condition_summary import summarise_conditions
from dataset_spec.errors import FogtownError
from dataset_spec.frame import Frame
from dataset_spec.frame_files import REGENERATE_HINT
from dataset_spec.image_ids import compute_image_id
from dataset_spec.layout import format_weather_part, list_frame_parts, split_into_chunks
from dataset_spec.manifest import read_manifest
from dataset_spec.model import suggest_choice
from dataset_spec.reader import Dataset
from dataset_spec.recipe import BASE_OUTPUTS, Output, Recipe, SequenceSpec
from pycontrol.pipeline.chunk import Chunk
from pycontrol.release.splits import SPLITS, assign_splits
from pycontrol.util.parallel import map_parallel


@dataclass(frozen=True)
class ImageVariant:
    """The clear image of a frame, or its image in one weather condition."""

    name: str
    part: str
    condition: str | None  # None for the clear image

    @property
    def directory_suffix(self) -> str:
        """Distinguishes a condition's directory from the clear image's, as in `image_2_high`."""
        return "" if self.condition is None else f"_{self.condition}"


@dataclass(frozen=True)
class Sample:
    frame: Frame
    sequence: SequenceSpec
    split: str
    dataset_index: int  # in the dataset
    variants: tuple[ImageVariant, ...]  # the clear image first

    @property
    def stem(self) -> str:
        return f"{self.sequence.name}_{self.frame.index:06d}"

    def compute_image_id(self, condition: str | None = None) -> int:
        return compute_image_id(self.sequence.name, self.frame.index, condition)


class Selection:
    """`recipe` is the dataset's recipe without the excluded conditions and outputs."""

    def __init__(
        self, root: Path, conditions: Sequence[str] | None, outputs: Sequence[str] | None, splits: Sequence[str]
    ) -> None:
        manifest = read_manifest(root)
        self.root, self._full_recipe = root, manifest.recipe
        names = dict.fromkeys(
            name for sequence in self._full_recipe.sequences for name in self._full_recipe.get_weather(sequence)
        )
        for name in (name for name in conditions or () if name not in names):
            suggestion = suggest_choice(name, [*names, "none"])
            raise FogtownError(f"--conditions: {root} has no '{name}'; {suggestion} (the clear image is always kept)")
        for name in (name for name in outputs or () if name not in get_args(Output)):
            raise FogtownError(f"--outputs: there is no output '{name}'; {suggest_choice(name, get_args(Output))}")
        self.require_outputs(outputs or (), "--outputs")
        self.conditions = [name for name in names if conditions is None or name in conditions]
        self.recipe = _filter_recipe(
            self._full_recipe, self.conditions, self._full_recipe.outputs if outputs is None else outputs
        )
        self.manifest = manifest.model_copy(update={"recipe": self.recipe})
        self.dataset, self.splits = Dataset(root, self.recipe), assign_splits(self.recipe, splits)
        self.split_names = [split for split in SPLITS if split in self.splits.values()]
        self.condition_summaries = summarise_conditions(self.dataset, self.recipe.sequences)
        self._clear_name = "clear"
        while self._clear_name in map(str.casefold, names):
            self._clear_name += "_"

    def require_outputs(self, outputs: Iterable[str], option_name: str, alternative_remedy: str = "") -> None:
        if missing_outputs := [output for output in outputs if output not in self._full_recipe.outputs]:
            requested_outputs = [
                output for output in (*self._full_recipe.outputs, *missing_outputs) if output not in BASE_OUTPUTS
            ]
            raise FogtownError(
                f"{option_name} needs {' and '.join(missing_outputs)}, which {self.root} lacks; "
                "run its `fogtown generate` command "
                f"again with --set 'outputs=[{', '.join(requested_outputs)}]'{alternative_remedy}"
            )

    def require_complete_dataset(self) -> None:
        """Check file sizes and modification times. Checksums are verified later, when each file is read."""
        for sequence in self._full_recipe.sequences:
            directory, parts = self.root / sequence.name, list_frame_parts(self._full_recipe, sequence)
            for tasks in map_parallel(
                Chunk.find_pending_tasks,
                (Chunk(directory, frame_range, parts) for frame_range in split_into_chunks(sequence.frames)),
            ):
                for task in tasks:
                    raise FogtownError(
                        f"{self.root} is unfinished or damaged, first in "
                        f"{sequence.name}/{next(iter(task.missing_parts))} "
                        f"at frame {task.index}; `fogtown verify` lists every problem. To repair it, {REGENERATE_HINT}"
                    )

    def iter_samples(self, skip_count: int = 0) -> Iterator[Sample]:
        """Yield samples ordered by split, omitting the first `skip_count`."""
        sequences = self.recipe.sequences
        starts = accumulate((sequence.frames for sequence in sequences), initial=0)
        ordered_sequences = sorted(
            zip(sequences, starts, strict=False), key=lambda item: SPLITS.index(self.splits[item[0].name])
        )
        for sequence, start in ordered_sequences:
            clear_variant = ImageVariant(self._clear_name, "rgb", None)
            weather_variants = [
                ImageVariant(name, format_weather_part(name), name) for name in self.recipe.get_weather(sequence)
            ]
            for dataset_index in range(start + skip_count, start + sequence.frames):
                yield Sample(
                    self.dataset[dataset_index],
                    sequence,
                    self.splits[sequence.name],
                    dataset_index,
                    (clear_variant, *weather_variants),
                )
            skip_count = max(0, skip_count - sequence.frames)


def _filter_recipe(recipe: Recipe, conditions: Sequence[str], outputs: Sequence[str]) -> Recipe:
    def filter_conditions(weather: dict) -> dict:
        return {name: settings for name, settings in weather.items() if name in conditions}

    changes = {
        "outputs": [output for output in recipe.outputs if output in outputs],
        "weather": filter_conditions(recipe.weather),
        "sequences": [entry.map_conditions(filter_conditions) for entry in recipe.entries],
    }
    return Recipe.model_validate(dict(recipe) | changes)
