"""Apply the `--set` options of `fogtown weather` to a dataset's stored recipe."""

import logging
import operator
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dataset_spec.conditions import EDITABLE, WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.medium import DEFAULT_VISIBILITY_M
from dataset_spec.overrides import replace_value, split_override
from dataset_spec.recipe import Recipe
from dataset_spec.scenery_defaults import require_compatible_hour
from pycontrol.pipeline.merging import extend_draw, get_shared_weather

_log = logging.getLogger("fogtown")
_WEATHER_KEY = re.compile(r"(weather|sequences\.[^.]+\.(weather|draw\.weather\.[^.]+\.conditions))(\.|$)")
_Data = dict[str, Any]


def apply_weather_overrides(stored: Recipe, overrides: Sequence[str], source: str) -> Recipe:
    """Return `stored` with conditions added or changed by `KEY=VALUE` overrides.

    `weather.NAME` changes that condition in every sequence that has it. If none has it, it is added to all.
    """
    data = stored.model_dump(mode="json", context=EDITABLE)
    stored_names = {name for sequence in stored.sequences for name in stored.get_weather(sequence)}
    for keys, value in (item for override in overrides for item in _split_weather_override(override)):
        if keys[0] == "weather":
            data = _set_in_all_sequences(data, keys[1:], value, is_new=keys[1] not in stored_names)
        else:
            data = replace_value(_copy_inherited_conditions(data, keys), keys, value)
    recipe = validate_model(Recipe, data, f"{source} with --set")
    if [entry.name for entry in recipe.entries] != [entry.name for entry in stored.entries]:
        raise FogtownError(f"{source} has only {len(stored.entries)} sequences; `fogtown generate` adds more")
    weather = stored.weather | recipe.weather
    sequences = []
    for old, new in zip(stored.entries, recipe.entries, strict=True):
        if old.draw and new.draw and len(old.draw.weather or ()) != len(new.draw.weather or ()):
            raise FogtownError(f"{source}: another choice in sequences.{old.name}.draw.weather would change its draws")
        sequence_conditions = None if new.weather is None else get_shared_weather(old, weather) | new.weather
        sequences.append(dict(old) | {"weather": sequence_conditions, "draw": extend_draw(old, new, operator.or_)})
    recipe = validate_model(Recipe, dict(stored) | {"weather": weather, "sequences": sequences}, source)
    require_compatible_changes(stored, recipe, source)
    return recipe


def require_compatible_changes(stored: Recipe, recipe: Recipe, source: str) -> None:
    """Check the hour for each condition that a sequence gains, or whose preset changes. Format 1 allowed any hour."""
    stored_weather = {sequence.name: stored.get_weather(sequence) for sequence in stored.sequences}
    for sequence in recipe.sequences:
        for name, weather in recipe.get_weather(sequence).items():
            old_weather = stored_weather.get(sequence.name, {}).get(name)
            if old_weather is None or old_weather.preset != weather.preset:
                try:
                    require_compatible_hour(name, weather, sequence.hour)
                except ValueError as error:
                    raise FogtownError(
                        f"{source}: sequence '{sequence.name}': {error}. "
                        f"The key sequences.NAME.weather.{name} adds it to one sequence only"
                    ) from None


def warn_of_ambiguous_names(recipe: Recipe) -> None:
    """Warn of each condition name that has different visibility settings in different sequences."""
    sequences_by_name: dict[str, dict[str, str]] = defaultdict(dict)  # the first sequence of each visibility
    for sequence in recipe.sequences:
        for name, weather in recipe.get_weather(sequence).items():
            sequences_by_name[name].setdefault(_describe_visibility(weather), sequence.name)
    for name, sequences in sequences_by_name.items():
        if len(sequences) > 1:
            examples = [f"{visibility} in '{sequence}'" for visibility, sequence in list(sequences.items())[:2]]
            _log.warning("the condition '%s' has %s; give each its own name", name, " and ".join(examples))


def _describe_visibility(weather: WeatherSpec) -> str:
    keys = {"visibility_m", "visibility_range_m", "visibility_over_time"}
    settings = weather.model_dump(mode="json", include=keys, exclude_none=True)
    if not settings and weather.has_precipitation:
        settings = weather.model_dump(include={"rain_mm_h", "snow_mm_h"}, exclude_defaults=True)
    return (
        ", ".join(f"{key} {str(value)[:60]}" for key, value in settings.items())
        or f"visibility_m {DEFAULT_VISIBILITY_M}"
    )


def _split_weather_override(override: str) -> Iterator[tuple[list[str], Any]]:
    """Yield keys and values. A mapping for the top-level `weather` yields one for each condition."""
    keys, value = split_override(override)
    if not _WEATHER_KEY.match(dotted_key := ".".join(keys)):
        raise FogtownError(
            f"--set {dotted_key}: only weather can change without rendering; "
            "start the key with weather.NAME or sequences.NAME.weather.NAME, as in weather.dense.visibility_m=50"
        )
    if value is None and {"weather", "conditions"} & set(keys[-2:]):
        raise FogtownError(f"--set {dotted_key}: conditions can be added and changed, but not removed")
    if keys != ["weather"]:
        yield keys, value
    elif isinstance(value, dict) and None not in value.values():
        yield from (([*keys, name], settings) for name, settings in value.items())
    else:
        raise FogtownError("--set weather: expected conditions by name, as in weather={dense: {visibility_m: 50}}")


def _set_in_all_sequences(data: _Data, keys: list[str], value: Any, is_new: bool) -> _Data:
    """`keys` start with the condition's name. The entries of `data` are modified in place."""
    name, entries = keys[0], data["sequences"]
    weather = replace_value(data, ["weather", *keys], value)["weather"]
    for entry in (entry for entry in entries if not _inherits_weather(entry)):
        condition_sets = [entry["weather"] or {}, *(choice["conditions"] for choice in _list_choices(entry))]
        matching_sets = [conditions for conditions in condition_sets if name in conditions]
        for conditions in matching_sets:
            conditions[name] = replace_value({"weather": conditions}, ["weather", *keys], value)["weather"][name]
        if is_new and not matching_sets:
            entry["weather"] = (entry["weather"] or {}) | {name: weather[name]}
    # Otherwise the name belongs to particular sequences, and the others must not gain a default version of it.
    return data | {"weather": weather} if is_new or name in data["weather"] else data


def _copy_inherited_conditions(data: _Data, keys: list[str]) -> _Data:
    """Give the entries that `keys` select their own copy, so that changing one key keeps the condition's others."""
    for index, entry in enumerate(data["sequences"]):
        if keys[1] in ("*", entry["name"], str(index)) and keys[2] == "weather" and _inherits_weather(entry):
            entry["weather"] = dict(data["weather"])
    return data


def _inherits_weather(entry: _Data) -> bool:
    return entry["weather"] is None and not _list_choices(entry)


def _list_choices(entry: _Data) -> list[_Data]:
    return (entry["draw"] or {}).get("weather") or []
