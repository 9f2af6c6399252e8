"""`--set KEY=VALUE`: change one value of a recipe that has not been validated yet."""

from typing import Any

from dataset_spec.errors import FogtownError
from dataset_spec.model import suggest_choice
from dataset_spec.plain_yaml import MAX_NESTING, parse_yaml

_MAX_KEY_LENGTH = 200


def split_override(override: str) -> tuple[list[str], Any]:
    """The parts of the dotted key, and the value."""
    dotted_key, separator, text = override.partition("=")
    keys = dotted_key.strip().split(".")
    if not separator or not all(keys) or len(keys) > MAX_NESTING or max(map(len, keys)) > _MAX_KEY_LENGTH:
        raise FogtownError(f"--set {override[:80]}: write KEY=VALUE, as in --set camera.width=640")
    if not text.strip():
        raise FogtownError(f"--set {override[:80]}: add a value, or null for the default")
    return keys, parse_yaml(text, f"--set {dotted_key.strip()}")


def apply_override(data: Any, override: str) -> Any:
    """Return a modified copy. `data` is not mutated, because YAML aliases share their values."""
    return replace_value(data, *split_override(override))


def replace_value(data: Any, keys: list[str], value: Any) -> Any:
    """Like `apply_override`, for an override that is already split."""
    try:
        return _replace_value(data, keys, value)
    except FogtownError as error:
        raise FogtownError(f"--set {'.'.join(keys)}: {error}") from None


def _replace_value(node: Any, keys: list[str], value: Any) -> Any:
    if not keys:
        return value
    key, *remaining_keys = keys
    if isinstance(node, list):
        return _replace_item(node, key, remaining_keys, value)
    if isinstance(node, str):
        # The short form `trajectory: walk` stands for `{kind: walk}`.
        node = {"kind": node}
    mapping = node or {}
    if value is None and not remaining_keys and key in mapping:
        return {name: item for name, item in mapping.items() if name != key}
    return mapping | {key: _replace_value(mapping.get(key), remaining_keys, value)}


def _replace_item(items: list[Any], key: str, remaining_keys: list[str], value: Any) -> list[Any]:
    """`key` is an item's name, its index, the index after the last, or `*` for all."""
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    if key == "*":
        return [_replace_value(item, remaining_keys, value) for item in items]
    if key in names:
        index = names.index(key)
    elif key in map(str, range(len(items) + 1)):
        index = int(key)
    else:
        choices = [name if isinstance(name, str) else str(index) for index, name in enumerate(names)]
        raise FogtownError(f"the list has no item '{key}'; {suggest_choice(key, [*choices, '*'])}")
    new_item = _replace_value(items[index] if index < len(items) else None, remaining_keys, value)
    return [*items[:index], *([] if new_item is None else [new_item]), *items[index + 1 :]]
