"""A fogtown dataset, as cases."""

from collections.abc import Iterable
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from dataset_spec import optics, srgb
from dataset_spec.errors import FogtownError
from dataset_spec.image_ids import compute_image_id
from dataset_spec.layout import format_weather_part, get_file_path
from dataset_spec.reader import Dataset, open_dataset
from pycontrol.benchmark.sources.cases import Case, GroundTruth, Sample, Source


def open_generated_source(directory: Path, label: str | None, sequences: Iterable[str] | None) -> Source:
    dataset = open_dataset(directory)
    if label and label not in dataset.recipe.outputs:
        raise FogtownError(
            f"{directory} has no {label}; add it to the recipe's outputs and run `fogtown generate` again"
        )
    all_sequences = dataset.sequences
    selected_names = {dataset.recipe.find_sequence(name, str(directory)).name for name in sequences or ()}
    frames: list[int] = []
    for sequence, end in zip(all_sequences, accumulate(sequence.frames for sequence in all_sequences), strict=True):
        if not selected_names or sequence.name in selected_names:
            # The last frame has flow, but no next image to estimate it from.
            frames += range(end - sequence.frames, end - 1 if label == "flow" else end)
    kind = (
        f"sequences {', '.join(sorted(selected_names))} of a fogtown dataset" if selected_names else "a fogtown dataset"
    )
    return Source(kind, "outside the sky mask", frames, partial(_list_cases, dataset, label), dataset)


def _list_cases(dataset: Dataset, label: str | None, dataset_index: int) -> list[Case]:
    frame = dataset[dataset_index]
    sequence, frame_stem, condition_names = frame.sequence, f"{frame.index:06d}", list(frame.weather)
    clear_name = "clear_" if "clear" in map(str.casefold, condition_names) else "clear"
    cases = []
    # The clear image is a case only for tasks other than dehazing.
    for weather in [None, *condition_names] if label else condition_names:
        part, condition = format_weather_part(weather) if weather else "rgb", weather or clear_name
        names = (
            f"{sequence}/{part}/{frame_stem}",
            f"{sequence}/{condition}/{frame_stem}",
            f"{condition}/{sequence}/{frame_stem}",
            f"{sequence}_{frame_stem}_{condition}",
        )
        inputs = [(input_part, frame.index) for input_part in (part, "depth", label or "rgb")]
        inputs += [(part, frame.index + 1)] if label == "flow" else []
        files = tuple(get_file_path(dataset.root / sequence, *part_and_index) for part_and_index in inputs)
        loader = partial(_load_sample, dataset, dataset_index, weather)
        coco_id = compute_image_id(sequence, frame.index, weather)
        cases.append(Case(f"{sequence}/{frame_stem}", sequence, condition, names, files, loader, not weather, coco_id))
    return cases


def _load_sample(dataset: Dataset, dataset_index: int, weather: str | None) -> Sample:
    frame = dataset[dataset_index]

    def load_ground_truth() -> GroundTruth:
        ground_truth = GroundTruth(frame.rgb, ~frame.sky, optics.ray_length(frame.depth, frame.intrinsics))
        if weather is None:
            return ground_truth
        condition = frame.weather[weather]
        return ground_truth._replace(
            transmission=condition.transmission, airlight=srgb.encode(condition.airlight.clip(0, 1))
        )

    return Sample(
        lambda: frame.weather[weather].image if weather else frame.rgb,
        cache(load_ground_truth),
        frame,
        cache(lambda: dataset[dataset_index + 1].weather[weather].image if weather else dataset[dataset_index + 1].rgb),
        weather,
    )
