"""What each condition name stands for across a dataset. Sequences may give one name different settings."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from dataset_spec.attributes import create_medium
from dataset_spec.conditions import WeatherSpec
from dataset_spec.frame import View
from dataset_spec.frame_files import MissingFileError
from dataset_spec.reader import Dataset
from dataset_spec.recipe import SequenceSpec

_MAX_LISTED_VARIANTS = 4


@dataclass
class ConditionSummary:
    sequences_by_settings: dict[WeatherSpec, list[str]] = field(default_factory=dict)
    visibilities_m: set[float] = field(default_factory=set)  # includes the extremes of each sequence

    @property
    def is_mixed(self) -> bool:
        """Whether the images of this name differ in visibility or in another setting."""
        return len(self.sequences_by_settings) > 1 or len(self.visibilities_m) > 1

    def format_visibility(self) -> str:
        extremes = min(self.visibilities_m), max(self.visibilities_m)
        return " to ".join(dict.fromkeys(f"{float(f'{metres:.4g}'):.10g}" for metres in extremes)) + " m"

    def format_title(self, name: str) -> str:
        """Return `name`, with a suffix if it is mixed."""
        if not self.is_mixed:
            return name
        visibility = self.format_visibility()
        return f"{name} ({visibility if ' to ' in visibility else 'mixed settings'})"

    def format_variants(self) -> str:
        """List the settings. If there are several, each is followed by the sequences that have it."""
        if len(self.sequences_by_settings) == 1:
            return _format_settings(next(iter(self.sequences_by_settings)))
        variants = [
            f"{_format_settings(settings)} in {names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''}"
            for settings, names in list(self.sequences_by_settings.items())[:_MAX_LISTED_VARIANTS]
        ]
        omitted_count = len(self.sequences_by_settings) - len(variants)
        return "; ".join(variants + [f"and {omitted_count:,} other settings"] * bool(omitted_count))


def read_weather_seed(dataset: Dataset, sequence: SequenceSpec) -> int:
    """The seed that draws the sequence's visibilities. It is read from a frame, since format 1 derived another."""
    if any(settings.visibility_range_m for settings in dataset.recipe.get_weather(sequence).values()):
        with suppress(MissingFileError):
            return View(dataset.root, dataset.recipe, sequence, 0).view_context.seed
    return dataset.recipe.get_traffic_seed(sequence)


def summarise_conditions(dataset: Dataset, sequences: Iterable[SequenceSpec]) -> dict[str, ConditionSummary]:
    summaries: dict[str, ConditionSummary] = {}
    for sequence in sequences:
        seed, end_time_s = read_weather_seed(dataset, sequence), sequence.get_time_s(sequence.frames - 1)
        for name, settings in dataset.recipe.get_weather(sequence).items():
            summary = summaries.setdefault(name, ConditionSummary())
            summary.sequences_by_settings.setdefault(settings, []).append(sequence.name)
            # Visibility is monotonic between steps, so its extremes are at a step or at an end of the sequence.
            times_s = {0.0, end_time_s, *(min(step.time_s, end_time_s) for step in settings.visibility_over_time or ())}
            summary.visibilities_m.update(create_medium(settings, seed, time_s).visibility_m for time_s in times_s)
    return summaries


def _format_settings(settings: WeatherSpec) -> str:
    fields = settings.model_dump(mode="json", include={"visibility_m"}, exclude_none=True)
    fields |= settings.model_dump(mode="json", exclude_defaults=True)
    return yaml.safe_dump(fields, default_flow_style=True, width=1e6, sort_keys=False).strip()
