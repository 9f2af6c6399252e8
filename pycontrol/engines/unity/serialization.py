"""Converts dataclasses to named arrays and back by reflection, so that a new field needs no change here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from pycontrol.engines.unity.protocol import Fields

SharedObjects = Mapping[
    type, Sequence[Any]
]  # by type: objects from earlier messages, which later ones reference by index

get_field_types: Callable[[type], dict[str, Any]] = cache(get_type_hints)


def flatten_record(record: Any, prefix: str = "") -> Fields:
    """Nested records get dotted names, and a tuple of records becomes columns. `None` and `()` are omitted."""
    flat_fields: Fields = {}
    for field in fields(record):
        name, value = prefix + field.name, getattr(record, field.name)
        if value is None or (isinstance(value, tuple | Mapping) and not value):
            continue
        if is_dataclass(value):
            flat_fields |= flatten_record(value, f"{name}.")
        elif isinstance(value, Mapping):
            flat_fields[f"{name}.keys"] = list(value)
            flat_fields[f"{name}.counts"] = [len(rows) for rows in value.values()]
            flat_fields[f"{name}.rows"] = np.concatenate(list(value.values()))
        elif isinstance(value, tuple) and is_dataclass(value[0]):
            rows = [flatten_record(row, f"{name}.") for row in value]
            flat_fields |= {column: np.array([row[column] for row in rows]) for column in set().union(*rows)}
        else:
            flat_fields[name] = value
    return dict(sorted(flat_fields.items()))


def restore_record[Record](
    record_type: type[Record], flat_fields: Fields, shared_objects: SharedObjects, prefix: str = ""
) -> Record:
    """Removes the fields that it consumes from `flat_fields`."""
    return record_type(
        **{
            name: _restore_value(field_type, flat_fields, shared_objects, prefix + name)
            for name, field_type in get_field_types(record_type).items()
        }
    )


def get_by_index[Record](items: Sequence[Record], index: Any) -> Record:
    if not 0 <= int(index) < len(items):
        raise ValueError(f"it references index {int(index)}, which was not sent")
    return items[int(index)]


def _restore_value(field_type: Any, flat_fields: Fields, shared_objects: SharedObjects, name: str) -> Any:
    origin, type_arguments = get_origin(field_type), get_args(field_type)
    if origin is UnionType and NoneType in type_arguments:
        return (
            _restore_value(type_arguments[0], flat_fields, shared_objects, name)
            if _find_nested_keys(name, flat_fields)
            else None
        )
    if origin is Mapping:
        if not _find_nested_keys(name, flat_fields):
            return {}
        keys, counts, rows = (flat_fields.pop(f"{name}.{suffix}") for suffix in ("keys", "counts", "rows"))
        return dict(zip(keys.tolist(), np.split(rows, np.cumsum(counts)[:-1]), strict=True))
    if origin is tuple and type_arguments[-1] is ...:
        columns = {column: flat_fields.pop(column) for column in _find_nested_keys(name, flat_fields)}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        values = tuple(_restore_value(type_arguments[0], row, shared_objects, name) for row in rows)
        flat_fields |= rows[0] if rows else {}
        return values
    if field_type in shared_objects:
        return get_by_index(shared_objects[field_type], flat_fields.pop(name))
    if isinstance(field_type, type) and is_dataclass(field_type):
        return restore_record(field_type, flat_fields, shared_objects, f"{name}.")
    value = flat_fields.pop(name)
    if origin is tuple:
        return tuple(
            element_type(element) for element_type, element in zip(type_arguments, value.tolist(), strict=True)
        )
    if field_type is str:
        return str(value)
    return np.asarray(value) if field_type is np.ndarray else field_type(value.item())


def _find_nested_keys(name: str, flat_fields: Fields) -> list[str]:
    return [key for key in flat_fields if key == name or key.startswith(f"{name}.")]
