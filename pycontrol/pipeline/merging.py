"""Merge a requested recipe into a dataset's stored recipe. Only what has no frames is ever replaced or removed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.recipe import Recipe, SequenceSpec
from dataset_spec.sequence_sampling import Draw

_Conditions = dict[str, WeatherSpec]
_ANOTHER_DIRECTORY_HINT = "choose another directory"
# The keys of a sequence that do not affect the frames it already has.
_CONTENT_NEUTRAL_KEYS: Any = {"frames": True, "trajectory": {"allow_collisions"}}


class StoredFrames(Protocol):
    """Which frames of a dataset's sequences are on disk."""

    def has_frames(self, sequence_name: str) -> bool: ...

    def count_started_frames(self, sequence_name: str) -> int: ...


def extend_recipe(stored: Recipe, requested: Recipe, stored_frames: StoredFrames, source: str) -> Recipe:
    """Add the frames, sequences, outputs and conditions of `requested` to `stored`.

    All other keys must be equal, except in sequences that have no frames: those follow `requested`.
    """
    old = {entry.name: entry for entry in stored.entries if any(map(stored_frames.has_frames, entry.names))}
    if not old:
        return requested
    extensible_keys = {"outputs", "entries", "weather"}
    _require_equal(
        stored.model_dump(exclude=extensible_keys), requested.model_dump(exclude=extensible_keys), "", source
    )
    weather = _merge_conditions(stored.weather, requested.weather, "weather", source)
    new, stored_entries = ({entry.name: entry for entry in recipe.entries} for recipe in (requested, stored))
    if old.keys() - new.keys() and new.keys() - stored_entries.keys():
        omitted_name = next(name for name in old if name not in new)
        raise FogtownError(
            f"{source} holds another recipe's dataset, with a sequence '{omitted_name}' that this recipe lacks; "
            f"keep that sequence in the recipe to extend the dataset, or {_ANOTHER_DIRECTORY_HINT}"
        )
    entries = old | new
    for name in (name for name in old if name in new):
        entries[name] = _extend_entry(stored, old[name], requested, new[name], stored_frames, source)
    order = new if new.keys() - stored_entries.keys() else [name for name in stored_entries if name in entries]
    changes = {
        "outputs": stored.outputs + requested.outputs,
        "weather": weather,
        "sequences": [entries[name] for name in order],
    }
    return validate_model(Recipe, dict(requested) | changes, source)


def _extend_entry(
    stored: Recipe, old: SequenceSpec, requested: Recipe, new: SequenceSpec, stored_frames: StoredFrames, source: str
) -> SequenceSpec:
    key = f"sequences.{new.name}"
    # A season that the recipe omits does not conflict with snow that was rendered in summer, as in format 1.
    if _list_seasons(summer_entry := new.reset_inferred_seasons()) == _list_seasons(old):
        new = summer_entry
    extensible_keys: Any = {
        **_CONTENT_NEUTRAL_KEYS,
        "weather": True,
        "draw": {"count": True, "weather": {"__all__": {"conditions"}}},
    }
    old_settings, new_settings = (entry.model_dump(exclude=extensible_keys) for entry in (old, new))
    is_corrected = old_settings != new_settings and _draws_same_started_sequences(stored, old, new, stored_frames)
    if not is_corrected:
        directories = f"{old.name}_NNNN" if old.draw else old.name
        remedy = f"{_ANOTHER_DIRECTORY_HINT}, or delete {source}/{directories} to render it again"
        _require_equal(old_settings, new_settings, key, source, remedy)
    # A shorter request keeps the stored length only if that holds frames beyond it. The same goes for a draw's count.
    keeps_length = new.frames < old.frames and max(map(stored_frames.count_started_frames, old.names)) > new.frames
    changes: dict[str, Any] = {"frames": old.frames if keeps_length else new.frames}
    if old.weather is not None or new.weather is not None:
        shared_conditions = get_shared_weather(old, stored.weather), get_shared_weather(new, requested.weather)
        changes["weather"] = _merge_conditions(*shared_conditions, f"{key}.weather", source)
    if old.draw and new.draw and not is_corrected:
        draw = extend_draw(old, new, partial(_merge_conditions, key=f"{key}.draw.weather", source=source))
        keeps_count = any(map(stored_frames.has_frames, old.names[new.draw.count :]))
        changes["draw"] = draw.model_copy(update={"count": old.draw.count}) if draw and keeps_count else draw
    return validate_model(SequenceSpec, dict(new) | changes, source)


def _list_seasons(entry: SequenceSpec) -> list[str | None]:
    return [entry.season, *(choice.season for choice in (entry.draw and entry.draw.weather) or ())]


def _draws_same_started_sequences(
    stored: Recipe, old: SequenceSpec, new: SequenceSpec, stored_frames: StoredFrames
) -> bool:
    """Whether two draws differ only in sequences that have no frames, as when one of several city files is replaced."""
    if not (old.draw and new.draw):
        return False
    new_sequences = {sequence.name: sequence for sequence in new.expand_draw(stored.seed)}
    return all(
        sequence.name in new_sequences
        and sequence.model_dump(exclude=_CONTENT_NEUTRAL_KEYS)
        == new_sequences[sequence.name].model_dump(exclude=_CONTENT_NEUTRAL_KEYS)
        for sequence in old.expand_draw(stored.seed)
        if stored_frames.has_frames(sequence.name)
    )


def get_shared_weather(entry: SequenceSpec, recipe_conditions: _Conditions) -> _Conditions:
    """The conditions that all of an entry's sequences have."""
    if entry.weather is not None:
        return entry.weather
    return {} if entry.draw and entry.draw.weather else recipe_conditions


def extend_draw(
    old: SequenceSpec, new: SequenceSpec, merge: Callable[[_Conditions, _Conditions], _Conditions]
) -> Draw | None:
    """Return the draw of `new`, with the conditions of each weather choice merged with those of `old`."""
    if old.draw is None or new.draw is None:
        return None
    weather_choices = tuple(
        old_value.model_copy(update={"conditions": merge(old_value.conditions, new_value.conditions)})
        for old_value, new_value in zip(old.draw.weather or (), new.draw.weather or (), strict=True)
    )
    return new.draw.model_copy(update={"weather": weather_choices or None})


def _merge_conditions(stored: _Conditions, requested: _Conditions, key: str, source: str) -> _Conditions:
    remedy = (
        f"give the recipe the dataset's value, change the dataset with `fogtown weather`, or {_ANOTHER_DIRECTORY_HINT}"
    )
    for name in (name for name in stored if name in requested):
        _require_equal(stored[name].model_dump(), requested[name].model_dump(), f"{key}.{name}", source, remedy)
    return stored | requested


def _require_equal(stored: Any, requested: Any, key: str, source: str, remedy: str = _ANOTHER_DIRECTORY_HINT) -> None:
    for difference in _describe_differences(stored, requested, key):
        raise FogtownError(f"{source} holds another recipe's dataset: {difference}; {remedy}")


def _describe_differences(stored: Any, requested: Any, key: str) -> Iterator[str]:
    if isinstance(stored, dict) and isinstance(requested, dict) and stored.keys() == requested.keys():
        for name in stored:
            yield from _describe_differences(stored[name], requested[name], f"{key}.{name}".lstrip("."))
    elif stored != requested:
        if key.endswith(".sha256"):
            yield f"{key.removesuffix('.sha256')} had other content when it was made"
        elif any(isinstance(value, dict | tuple) for value in (stored, requested)):
            yield f"its {key} is different"
        else:
            yield (
                f"its {key} is {'unset' if stored is None else stored}, not "
                f"{'unset' if requested is None else requested}"
            )
