"""Maps the columns of a pose file to quantities and units."""

import math
import re
from dataclasses import dataclass, field

from dataset_spec.errors import FogtownError

_TUM_COLUMNS = ("time", "x", "y", "z", "qx", "qy", "qz", "qw")
_KITTI_COLUMNS = ("r11", "r12", "r13", "x", "r21", "r22", "r23", "y", "r31", "r32", "r33", "z")
_COLUMN_GROUPS = (("x", "y", "z"), ("qx", "qy", "qz", "qw"), tuple(name for name in _KITTI_COLUMNS if name[0] == "r"))
_ANGLE_COLUMNS = ("yaw", "pitch", "roll")

# Matched against the letters and digits of a column name. They cover the names that ROS, EuRoC and evo use.
_POSITION_PREFIX = r"(?:t|p|pos|prsr|\w*position|\w*translation|loc|location|cam|camera)?"
_QUATERNION_PREFIX = r"(?:q|quat|quaternion|qrs|\w*orientation|\w*rotation|rot)"
_PATTERNS = {
    "time": r"t|time|times|timestamp|timestamps|stamp|ts|seconds|secs|sec",
    **{axis: _POSITION_PREFIX + axis for axis in "xyz"},
    **{f"q{axis}": _QUATERNION_PREFIX + axis for axis in "xyzw"},
    **{name: name for name in (*_ANGLE_COLUMNS, *_COLUMN_GROUPS[2])},
}
_TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_LENGTH_UNITS = {"m": 1.0, "cm": 1e-2, "mm": 1e-3}
_ANGLE_UNITS = {"rad": 1.0, "radians": 1.0, "deg": math.pi / 180, "degrees": math.pi / 180}
_UNITS = {"time": _TIME_UNITS, **dict.fromkeys("xyz", _LENGTH_UNITS), **dict.fromkeys(_ANGLE_COLUMNS, _ANGLE_UNITS)}


@dataclass(frozen=True)
class ColumnLayout:
    count: int
    index: dict[str, int]
    scale: dict[str, float] = field(default_factory=dict)  # to SI units, where the column name includes a unit


def infer_columns(column_count: int, line_number: int) -> ColumnLayout:
    """The column layout of a file with no header, inferred from `column_count`."""
    layouts = {8: _TUM_COLUMNS, 12: _KITTI_COLUMNS, 13: ("time", *_KITTI_COLUMNS), 16: _KITTI_COLUMNS}
    if column_count not in layouts:
        raise FogtownError(
            f"line {line_number} has {column_count} values, but TUM has 8 and KITTI 12; "
            "for other columns add a header such as time_s,x,y,z,yaw_deg"
        )
    return ColumnLayout(column_count, {name: column_index for column_index, name in enumerate(layouts[column_count])})


def parse_header(column_names: list[str], is_comment: bool) -> ColumnLayout | None:
    """The column layout that a header defines, or None if the line is a title or a comment."""
    column_names = [column_name[:80] for column_name in column_names]
    columns, unknown = ColumnLayout(len(column_names), {}), []
    for column_index, column_name in enumerate(column_names):
        if (parsed_column := _parse_column_name(column_name)) is None:
            unknown.append(column_name)
            continue
        name, scale = parsed_column
        if name in columns.index:
            if is_comment:
                return None
            raise FogtownError(
                f"both '{column_names[columns.index[name]]}' and '{column_name}' give {name}; rename one"
            )
        columns.index[name] = column_index
        if scale is not None:
            columns.scale[name] = scale
    names = columns.index.keys()
    # A comment such as "# format: t x y z" has words that are not column names.
    if len(names) < 3 or (is_comment and (not names >= {"x", "y", "z"} or column_names[0] in unknown)):
        return None
    for group in _COLUMN_GROUPS:
        if (missing := [name for name in group if name not in names]) and (group[0] == "x" or names & set(group)):
            raise FogtownError(f"the header has no column for {', '.join(missing)}; add or rename it")
    if not names & {"qw", "r11", "yaw"} and (
        ambiguous_names := [*(names & set(_ANGLE_COLUMNS)), *filter(_may_be_rotation, unknown)]
    ):
        raise FogtownError(
            f"cannot determine the orientation from '{ambiguous_names[0]}'; "
            "name the columns qx,qy,qz,qw or yaw_deg,pitch_deg,roll_deg"
        )
    if "time" not in names and (
        ambiguous_names := [column_name for column_name in unknown if re.search("(?i)time|stamp", column_name)]
    ):
        raise FogtownError(
            f"the unit of '{ambiguous_names[0]}' is unknown; name it time_s, time_ms, time_us or time_ns"
        )
    return columns


def _may_be_rotation(column_name: str) -> bool:
    return bool(re.fullmatch(r"(?i)[qr]\W?[\dxyzw]+|w|.*(heading|yaw|quat|rot|angle|theta|orient).*", column_name))


def _parse_column_name(column_name: str) -> tuple[str, float | None] | None:
    words = re.findall(r"[a-z0-9]+", column_name.lower().replace("°", " deg").replace("µ", "u"))
    for name, pattern in _PATTERNS.items():
        if re.fullmatch(pattern, "".join(words)):
            return name, None
        if words and words[-1] in _UNITS.get(name, ()) and re.fullmatch(pattern, "".join(words[:-1])):
            return name, _UNITS[name][words[-1]]
    return None
