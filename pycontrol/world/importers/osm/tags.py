"""Parses tag values in the forms that occur in real data. An unparsable value is treated as missing."""

import re
import unicodedata

from pycontrol.world.importers.osm.extract import Tags

_NUMBER_PATTERN = r"(\d{1,6}(?:[.,]\d+)?)"
_FOOT_M, _MILE_KM = 0.3048, 1.609344
_METRES_PER_UNIT = {"": 1.0, "m": 1.0, "meter": 1.0, "metre": 1.0, "ft": _FOOT_M, "feet": _FOOT_M, "foot": _FOOT_M}


def _get_normalized_value(tags: Tags, key: str) -> str:
    """The normalised value of `key`: the first, if there are several separated by semicolons."""
    return unicodedata.normalize("NFKC", tags.get(key, "")).lower().partition(";")[0].strip(" ~")


def _parse_decimal(text: str) -> float:
    return float(text.replace(",", "."))


def parse_number(tags: Tags, key: str) -> float | None:
    number_match = re.match(rf"(-?){_NUMBER_PATTERN}", _get_normalized_value(tags, key))
    return _parse_decimal(number_match[1] + number_match[2]) if number_match else None


def parse_length_m(tags: Tags, key: str) -> float | None:
    """Parse forms such as `12`, `12 m`, `12,5m`, `40'`, `7'4"` or `40 ft`."""
    text = _get_normalized_value(tags, key).replace("’", "'").replace("′", "'")
    if number_match := re.fullmatch(rf"{_NUMBER_PATTERN} *' *(?:{_NUMBER_PATTERN} *(?:\"|'')?)?", text):
        return (_parse_decimal(number_match[1]) + _parse_decimal(number_match[2] or "0") / 12) * _FOOT_M
    number_match = re.fullmatch(rf"{_NUMBER_PATTERN} *([a-z]*?)s?\.?", text)
    return (
        _parse_decimal(number_match[1]) * _METRES_PER_UNIT[number_match[2]]
        if number_match and number_match[2] in _METRES_PER_UNIT
        else None
    )


def parse_speed_km_h(tags: Tags) -> float | None:
    speed = parse_number(tags, "maxspeed")
    return speed and speed * (_MILE_KM if "mph" in _get_normalized_value(tags, "maxspeed") else 1)


def is_set(tags: Tags, key: str) -> bool:
    return _get_normalized_value(tags, key) not in ("", "no", "false", "0")


def is_underground(tags: Tags) -> bool:
    return (is_set(tags, "tunnel") and tags["tunnel"] != "building_passage") or tags.get("location") == "underground"
