"""Scores with confidence intervals, computed from per-image records."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pycontrol.benchmark.sources.cases import Case
from pycontrol.benchmark.tasks.task import Metric, ScoreRecord, Task

POOLED_CONDITION = "all weather"
RESAMPLE_COUNT = 1000
# With fewer independent units, a bootstrap has too few distinct resamples for an interval.
_MIN_UNITS = 5


class Score(NamedTuple):
    method: str
    condition: str
    distance: str | None  # a band, or None for the whole image
    metric: str
    value: float
    low: float | None  # 95% interval bound; None for a single frame
    high: float | None
    images: int


class Example(NamedTuple):
    scene: str
    condition: str
    thumbnails: list[tuple[str, str]]  # (caption, base64-encoded JPEG)


@dataclass(frozen=True)
class Results:
    task: str
    title: str
    protocol: list[str]
    methods: dict[str, str]  # description by name, in rank order
    conditions: list[str]  # ends with the pooled condition, if there are several
    metrics: list[Metric]
    scores: list[Score]
    images: list[dict[str, str | float]]  # per-image scores, for the metrics that define them
    examples: list[Example]
    condition_titles: dict[str, str]  # by name; the title of a name that stands for several settings shows that
    notes: list[str]  # the sentences of `protocol` that a table is misleading without

    def score(self, method: str, condition: str, metric: str, distance: str | None = None) -> Score | None:
        return self._scores_by_key.get((method, condition, distance, metric))

    @cached_property
    def _scores_by_key(self) -> dict[tuple, Score]:
        return {score[:4]: score for score in self.scores}


class Bootstrap:
    """A block bootstrap that draws the same frames for every method and condition.

    Neighbouring frames are correlated, so a block is a whole sequence, or with few sequences a contiguous part of one.
    """

    def __init__(self, cases: Sequence[Case]) -> None:
        scenes_by_sequence: dict[str, dict[str, None]] = {}
        for case in cases:
            scenes_by_sequence.setdefault(case.sequence, {})[case.scene] = None
        blocks_per_sequence = math.ceil(_MIN_UNITS / len(scenes_by_sequence))
        self._block_by_scene: dict[str, int] = {}
        count = 0
        for _, scenes in sorted(scenes_by_sequence.items()):
            block_count = min(blocks_per_sequence, len(scenes))
            self._block_by_scene |= {
                scene: count + index * block_count // len(scenes) for index, scene in enumerate(scenes)
            }
            count += block_count
        self._block_count, self._sequence_count = count, len(scenes_by_sequence)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLE_COUNT)
        self._weights = np.vstack([np.ones(count), draws])

    @property
    def protocol(self) -> str:
        if self._block_count == 1:
            return "One frame gives no confidence intervals."
        if self._block_count == self._sequence_count:
            units = "scenes" if self._block_count == len(self._block_by_scene) else "sequences"
        else:
            units = "blocks of consecutive frames, so they describe these sequences and not other cities"
        return (
            f"Intervals are 95% percentile intervals from {RESAMPLE_COUNT} resamplings of the {self._block_count} "
            f"{units}."
        )

    def compute_scores(
        self, task: Task, method: str, condition: str, case_records: list[tuple[Case, ScoreRecord]]
    ) -> Iterator[Score]:
        units = [self._block_by_scene[case.scene] for case, _ in case_records]
        for key, values in task.aggregate_records(
            [record for _, record in case_records], self._weights[:, units]
        ).items():
            if np.isfinite(values[0]):
                metric, _, band = key.partition("@")
                low, high = np.nanquantile(values, (0.025, 0.975)).tolist() if len(set(units)) > 1 else (None, None)
                yield Score(method, condition, band or None, metric, float(values[0]), low, high, len(case_records))


def compute_loss(metric: Metric, value: float) -> float:
    return {"lowest": value, "highest": -value, "zero": abs(value)}[metric.best]
