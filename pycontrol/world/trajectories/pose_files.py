"""Reads and writes pose files: TUM, KITTI odometry, and CSV with a header. All give `world_from_camera`."""

import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Literal

import numpy as np
from scipy.spatial.transform import Rotation

from dataset_spec.errors import FogtownError
from pycontrol.world.trajectories.pose_columns import ColumnLayout, infer_columns, parse_header
from pycontrol.world.trajectories.poses import (
    BODY_FROM_CAMERA,
    compose_poses,
    compute_camera_rotations,
    compute_yaw_pitch,
)

PoseFormat = Literal["tum", "kitti"]
MAX_POSES = 500_000
MAX_LINES, MAX_LINE_LENGTH, MAX_VALUES = 2_000_000, 10_000, 10_000_000
_MAX_TITLE_LINES, _MAX_COLUMNS = 1000, 256
_MAX_ABS_VALUE = 1e20
_FILE_CAMERA_FROM_CAMERA = {"optical": np.eye(3), "body": BODY_FROM_CAMERA, "opengl": np.diag([1.0, -1.0, -1.0])}
_SPREADSHEET_ERROR = re.compile(r'[ \t"]*#(N/A|[A-Z/0]+[!?])')
_NUMBER_PATTERN = re.compile(
    r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,4})?|[-+]?(nan|inf)", re.ASCII | re.IGNORECASE
)


def format_poses(times: np.ndarray, world_from_camera: np.ndarray, pose_format: PoseFormat) -> str:
    """TUM has world coordinates. KITTI has poses relative to the first, and no times."""
    if pose_format == "kitti":
        rows = (np.linalg.inv(world_from_camera[0]) @ world_from_camera)[:, :3].reshape(-1, 12)
    else:
        quaternions = Rotation.from_matrix(world_from_camera[:, :3, :3]).as_quat(canonical=True)
        rows = np.column_stack([times, world_from_camera[:, :3, 3], quaternions])
    return "".join(" ".join(f"{value:.9f}" for value in row) + "\n" for row in rows.round(9) + 0.0)


def read_poses(text: str, name: str, axes: str = "optical") -> tuple[np.ndarray | None, np.ndarray]:
    """Return the times relative to the first pose (None if the file has none), and the (N, 4, 4) poses."""
    try:
        columns, line_numbers, rows = _parse_table(text)
        table = _PoseTable(columns, line_numbers, rows)
        return table.parse_times(), compose_poses(table.get_values("x", "y", "z"), table.parse_rotations(axes))
    except (FogtownError, csv.Error) as error:
        raise FogtownError(f"{name}: {error}") from None


def _iter_rows(text: str) -> Iterator[tuple[int, bool, list[str]]]:
    """Each line that is not blank: its number, whether it is a comment, and its cells."""
    value_count = 0
    for line_number, raw_line in enumerate(io.StringIO(text.replace("−", "-"), newline=None), start=1):
        if len(line := raw_line.removesuffix("\n")) > MAX_LINE_LENGTH:
            raise FogtownError(f"line {line_number} is longer than the limit of {MAX_LINE_LENGTH:,} characters")
        if line_number > MAX_LINES or value_count > MAX_VALUES:
            raise FogtownError(f"it exceeds the limit of {MAX_LINES:,} lines or {MAX_VALUES:,} values; split it")
        is_comment = line.lstrip(' \t"').startswith(("#", "%", "//", "```")) and not _SPREADSHEET_ERROR.match(line)
        line = line.lstrip("#%/ ") if is_comment else line.partition(" #")[0]
        separator = next((candidate for candidate in ";|\t," if candidate in line.rstrip()), None)
        # If only spaces separate the numbers, any commas are decimal separators.
        if separator is None or (
            separator in ",\t" and re.search(r"\d +[-+]?\d", line) and all(map(_NUMBER_PATTERN.fullmatch, line.split()))
        ):
            cells = [cell.strip('"') for cell in line.split()]
        else:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
        value_count += len(cells)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line_number, is_comment, cells


def _parse_table(text: str) -> tuple[ColumnLayout, list[int], list[list[str]]]:
    columns, header, line_numbers = None, None, []
    rows: list[list[str]] = []
    for row_index, (line_number, is_comment, cells) in enumerate(_iter_rows(text)):
        is_data = (
            not is_comment and sum(bool(_NUMBER_PATTERN.fullmatch(cell)) for cell in cells[:64]) >= 3
            if not rows
            else not is_comment
        )
        if not is_data and not rows:
            if row_index == _MAX_TITLE_LINES:
                raise FogtownError(f"it holds no poses in its first {_MAX_TITLE_LINES:,} lines; remove the other text")
            if len(cells) <= _MAX_COLUMNS and (header_columns := parse_header(cells, is_comment)):
                columns, header = header_columns, cells
        elif is_data and cells != header:
            line_numbers.append(line_number)
            rows.append(cells)
            if len(rows) > MAX_POSES:
                raise FogtownError(f"it has more than the limit of {MAX_POSES} poses; subsample or split it")
    if not rows:
        raise FogtownError("it holds no poses; expected TUM, KITTI odometry, or CSV with a header such as time_s,x,y,z")
    if columns is None:
        columns = infer_columns(len(rows[0]), line_numbers[0])
    return columns, line_numbers, rows


class _PoseTable:
    def __init__(self, columns: ColumnLayout, line_numbers: list[int], rows: list[list[str]]) -> None:
        self._columns, self._line_numbers, self._rows = columns, line_numbers, rows
        min_column_count = max(columns.index.values()) + 1
        for line_number, row in zip(line_numbers, rows, strict=True):
            if not min_column_count <= len(row) <= columns.count:
                raise FogtownError(
                    f"line {line_number} has {len(row)} values, but {columns.count} are expected; correct or remove it"
                )

    def get_values(self, *names: str) -> np.ndarray:
        return np.column_stack([self._parse_column(name) * self._columns.scale.get(name, 1.0) for name in names])

    def parse_times(self) -> np.ndarray | None:
        if "time" not in self._columns.index:
            return None
        self._require_all_rows(
            np.abs(self.get_values("time")[:, 0]) < 1e11,
            "the time is too large for seconds; name the column time_ms, time_us or time_ns",
        )
        # Subtract as decimals: a float64 represents a Unix time only to a quarter of a microsecond.
        timestamps = [Decimal(cell) for cell in self._get_cells("time")]
        times = np.array([float(timestamp - timestamps[0]) for timestamp in timestamps]) * self._columns.scale.get(
            "time", 1.0
        )
        self._require_all_rows(
            np.diff(times, prepend=-1) > 0,
            "the time is not later than the one before; sort the lines and remove repeats",
        )
        return times

    def parse_rotations(self, axes: str) -> np.ndarray:
        index = self._columns.index
        if "qw" in index:
            quaternions = self.get_values("qx", "qy", "qz", "qw")
            is_unit = np.abs(np.linalg.norm(quaternions, axis=1) - 1) < 0.02
            self._require_all_rows(
                is_unit, "qx, qy, qz and qw are not a unit quaternion; check the order of the columns"
            )
            return Rotation.from_quat(quaternions).as_matrix() @ _FILE_CAMERA_FROM_CAMERA[axes]
        if "r11" in index:
            matrices = self.get_values(*(f"r{row}{column}" for row in "123" for column in "123")).reshape(-1, 3, 3)
            error = np.abs(matrices @ matrices.transpose(0, 2, 1) - np.eye(3)).max(axis=(1, 2))
            self._require_all_rows(
                (error < 0.02) & (np.linalg.det(matrices) > 0),
                "the matrix is not a rotation; expected the top three rows of a pose, row by row",
            )
            return Rotation.from_matrix(matrices).as_matrix() @ _FILE_CAMERA_FROM_CAMERA[axes]
        if "yaw" in index:
            return compute_camera_rotations(*(self._parse_angle(name) for name in ("yaw", "pitch", "roll")))
        return compute_camera_rotations(self._compute_travel_yaw())

    def _parse_angle(self, name: str) -> np.ndarray | float:
        if name not in self._columns.index:
            return 0.0
        angles = self.get_values(name)[:, 0]
        if name not in self._columns.scale:
            self._require_all_rows(
                np.abs(angles) < 6.3, f"{name} is too large for radians; name the column {name}_deg or {name}_rad"
            )
        return angles

    def _compute_travel_yaw(self) -> np.ndarray:
        positions = self.get_values("x", "y", "z")
        steps = np.gradient(positions, axis=0) if len(positions) > 1 else np.zeros((1, 3))
        moving_indices = np.flatnonzero(np.hypot(steps[:, 0], steps[:, 1]) > 1e-9)
        if not len(moving_indices):
            raise FogtownError("it has no orientation and does not move in x or y; add a yaw_deg column")
        return np.interp(np.arange(len(steps)), moving_indices, np.unwrap(compute_yaw_pitch(steps[moving_indices])[0]))

    def _get_cells(self, name: str) -> list[str]:
        return [row[self._columns.index[name]].replace(",", ".") for row in self._rows]

    def _parse_column(self, name: str) -> np.ndarray:
        cells = self._get_cells(name)
        values = np.array([float(cell) if _NUMBER_PATTERN.fullmatch(cell) else np.nan for cell in cells])
        for invalid_index in np.flatnonzero(~(np.abs(values) < _MAX_ABS_VALUE))[:1]:
            cell = self._rows[invalid_index][self._columns.index[name]][:40]
            raise FogtownError(
                f"line {self._line_numbers[invalid_index]}: {name} is {cell!r}; "
                "write a finite number, or remove the line"
            )
        return values

    def _require_all_rows(self, is_valid: np.ndarray, message: str) -> None:
        if not is_valid.all():
            raise FogtownError(f"line {self._line_numbers[np.argmin(is_valid)]}: {message}")
