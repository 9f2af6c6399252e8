"""Dataset statistics, shown in the viewer and in a release's dataset card."""

from bisect import bisect_right
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dataset_spec.attributes import create_medium, get_bdd_attributes, get_region_name
from dataset_spec.classes import Label
from dataset_spec.condition_summary import read_weather_seed
from dataset_spec.frame import Frame
from dataset_spec.frame_files import MissingFileError
from dataset_spec.reader import Dataset
from pycontrol.util.parallel import map_parallel
from pycontrol.visualization.preview import select_evenly_spaced

# Time-varying visibility is sampled at the midpoints of at most this many intervals.
_MAX_TIME_INTERVALS = 100
_DEPTH_EDGES_M = (5, 10, 20, 50, 100, 200, 500)
_VISIBILITY_EDGES_M = (50, 100, 200, 500, 1000, 5000)
_PIXEL_STRIDE = 3


class Chart(NamedTuple):
    title: str
    unit: str
    bars: dict[str, float]


def get_sample_size(frame_count: int) -> int:
    """The number of frames decoded for pixel statistics. Decoding all would take longer than packaging."""
    return min(frame_count, max(24, frame_count // 20), 200)


def compute_statistics(dataset: Dataset) -> list[Chart]:
    """Frames that have not been generated yet are excluded from the sample."""
    recipe, hours, weather = dataset.recipe, Counter[int](), Counter[str]()
    regions, seasons = Counter[str](), Counter[str]()
    visibilities = np.zeros(len(_VISIBILITY_EDGES_M) + 1, int)
    for sequence in dataset.sequences:
        seed = read_weather_seed(dataset, sequence)
        hours[int(sequence.hour) % 24] += sequence.frames
        regions[get_region_name(sequence) or "as imported"] += sequence.frames
        seasons[sequence.season] += sequence.frames
        weather[get_bdd_attributes(sequence, None)["weather"]] += sequence.frames
        for settings in recipe.get_weather(sequence).values():
            interval_count = min(sequence.frames, _MAX_TIME_INTERVALS) if settings.visibility_over_time else 1
            for first, end in pairwise(
                sequence.frames * boundary // interval_count for boundary in range(interval_count + 1)
            ):
                medium = create_medium(settings, seed, sequence.get_time_s((first + end) // 2))
                weather[get_bdd_attributes(sequence, medium)["weather"]] += end - first
                visibilities[bisect_right(_VISIBILITY_EDGES_M, medium.visibility_m)] += end - first
    charts = [
        *_compute_sampled_charts(dataset),
        Chart(
            "Visibility",
            "images",
            dict(zip(_format_bin_labels(_VISIBILITY_EDGES_M), visibilities.tolist(), strict=True)),
        ),
        Chart("Time of day", "frames", {f"{hour}:00 to {hour + 1}:00": hours[hour] for hour in sorted(hours)}),
        Chart("Weather", "images", dict(weather.most_common())),
        *(
            Chart(title, "frames", dict(counts.most_common()))
            for title, counts in (("Region", regions), ("Season", seasons))
            if len(counts) > 1
        ),
    ]
    return [chart for chart in charts if any(chart.bars.values())]


def _compute_sampled_charts(dataset: Dataset) -> list[Chart]:
    indices = select_evenly_spaced(dataset, get_sample_size(len(dataset)))
    outputs = dataset.recipe.outputs
    counts = [
        histograms
        for histograms in map_parallel(lambda index: _compute_histograms(dataset[index], outputs), indices)
        if histograms is not None
    ]
    if not counts:
        return []
    depths, classes, objects = np.sum(counts, axis=0)

    def group_by_class(values: np.ndarray) -> dict[str, float]:
        return {
            label.caption: values[label] for label in sorted(Label, key=lambda index: -values[index]) if values[label]
        }

    depth_percentages = 100 * depths / depths.sum()
    return [
        Chart("Classes", "% of pixels", group_by_class(100 * classes / max(1, classes.sum()))),
        Chart("Visible objects", "in a frame", group_by_class(objects / len(counts))),
        Chart(
            "Depth",
            "% of pixels",
            dict(zip([*_format_bin_labels(_DEPTH_EDGES_M), "sky"], depth_percentages, strict=False)),
        ),
    ]


def _compute_histograms(frame: Frame, outputs: tuple[str, ...]) -> np.ndarray | None:
    """Return three histograms: pixels by depth bin, pixels by class, and objects by class."""
    counts, subsample = np.zeros((3, 256)), np.s_[::_PIXEL_STRIDE, ::_PIXEL_STRIDE]
    try:
        depth = frame.depth[subsample].ravel()
        tail_counts = [depth.size, *(int(np.count_nonzero(depth >= edge)) for edge in (*_DEPTH_EDGES_M, np.inf)), 0]
        counts[0, : len(tail_counts) - 1] = -np.diff(tail_counts)
        if "semantic" in outputs:
            counts[1] = np.bincount(frame.semantic[subsample].ravel(), minlength=256)
        if "objects" in outputs:
            counts[2] = np.bincount([record.label for record in frame.objects if record.box_2d], minlength=256)
    except MissingFileError:
        return None
    return counts


def _format_bin_labels(edges: tuple[int, ...]) -> list[str]:
    inner_labels = (f"{low} to {high} m" for low, high in pairwise(edges))
    return [f"under {edges[0]} m", *inner_labels, f"{edges[-1]} m or more"]
