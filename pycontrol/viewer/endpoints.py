"""The viewer's endpoints. The cost of each is bounded independently of the frame count."""

import math
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from dataset_spec import optics
from dataset_spec.attributes import get_attribution, get_city_name
from dataset_spec.classes import COLOURS, Label
from dataset_spec.encodings import encode_png
from dataset_spec.errors import FogtownError
from dataset_spec.frame import Frame
from dataset_spec.layout import MAP, get_chunk_path, split_into_chunks
from dataset_spec.manifest import read_chunk
from dataset_spec.objects import ObjectRecord
from dataset_spec.reader import Dataset
from pycontrol.visualization.charts import render_charts_svg
from pycontrol.visualization.label_images import list_image_names, render_image
from pycontrol.visualization.preview import DEPTH_RANGE_M
from pycontrol.visualization.statistics import compute_statistics

_MAX_TRAJECTORY_CHUNKS = 300
_NEAR_PLANE_M = 0.1
# The indices of an edge's two corners differ in one bit.
_BOX_EDGES = [(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]


class RequestHandler:
    """Methods raise LookupError if the dataset has no such resource."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._recipe = dataset, dataset.recipe
        # Mouse movement requests many pixels of the same frame.
        self._get_cached_frame = lru_cache(maxsize=2)(dataset.__getitem__)

    def get_overview(self) -> dict[str, Any]:
        recipe = self._recipe
        starts = accumulate((sequence.frames for sequence in recipe.sequences), initial=0)
        sequences = [
            {
                "name": sequence.name,
                "start": start,
                "frames": sequence.frames,
                "fps": sequence.fps,
                "about": f"{get_city_name(sequence)}, seed {recipe.get_city_seed(sequence)}, hour {sequence.hour:g}, "
                f"{sequence.sky} sky, {sequence.surface}. {get_attribution([sequence])}",
                "conditions": list(recipe.get_weather(sequence)),
            }
            for sequence, start in zip(recipe.sequences, starts, strict=False)
        ]
        return {
            "name": self._dataset.root.resolve().name,
            "width": recipe.camera.width,
            "height": recipe.camera.height,
            "outputs": recipe.outputs,
            "sequences": sequences,
            "colours": {label.caption: COLOURS[label] for label in Label},
            "depth_range_m": DEPTH_RANGE_M,
        }

    @cached_property
    def statistics_svg(self) -> bytes:
        return render_charts_svg(compute_statistics(self._dataset), column_count=1)

    def get_street_map(self, sequence_index: int) -> bytes:
        map_path = self._dataset.root / self._recipe.sequences[sequence_index].name / MAP
        if not map_path.is_file() or map_path.is_symlink():
            raise LookupError
        return map_path.read_bytes()

    def get_trajectory(self, sequence_index: int) -> list[list[float]]:
        """The camera's world (x, y) positions over the generated frames of the sequence."""
        spec, points = self._recipe.sequences[sequence_index], []
        frame_ranges = split_into_chunks(spec.frames)
        step = math.ceil(len(frame_ranges) / _MAX_TRAJECTORY_CHUNKS)
        for frame_range in frame_ranges[::step]:
            with suppress(FogtownError):
                records = list(
                    read_chunk(get_chunk_path(self._dataset.root / spec.name, frame_range.start)).frames.values()
                )
                points += [[round(row[3], 2) for row in record.world_from_camera[:2]] for record in records[::step]]
        return points

    def get_frame_metadata(self, dataset_index: int) -> dict[str, Any]:
        frame = self._dataset[dataset_index]
        objects = frame.objects if "objects" in self._recipe.outputs else ()
        return {
            "time_s": frame.time_s,
            "pose": frame.world_from_camera.tolist(),
            "fov": 2 * math.atan(self._recipe.camera.width / 2 / frame.intrinsics[0, 0]),
            "visibility_m": {name: condition.visibility_m for name, condition in frame.weather.items()},
            "objects": [_project_object(record, frame) for record in objects if record.box_2d],
        }

    def get_image(self, dataset_index: int, name: str) -> bytes:
        frame = self._dataset[dataset_index]
        if name not in list_image_names(self._recipe.outputs, frame.weather):
            raise LookupError
        if name == "rgb" or name.startswith("weather/"):
            return frame.files.read_part(name)
        return encode_png(render_image(frame, name))

    def get_pixel(self, dataset_index: int, column: int, row: int, condition: str | None) -> dict[str, Any]:
        frame, outputs = self._get_cached_frame(dataset_index), self._recipe.outputs
        depth = float(frame.depth[row, column])
        values: dict[str, Any] = {"depth_m": None, "distance_m": None}
        if math.isfinite(depth):
            slopes_x, slopes_y = optics.compute_ray_slopes(frame.intrinsics, column + 1, row + 1)
            values = {"depth_m": depth, "distance_m": depth * math.hypot(1, slopes_x[-1], slopes_y[-1])}
        if condition is not None:
            values["transmission"] = np.ravel(frame.weather[condition].transmission[row, column]).tolist()
        if "semantic" in outputs:
            values["class"] = Label(int(frame.semantic[row, column])).caption
        if "instance" in outputs:
            values["instance"] = int(frame.instance[row, column])
        if "flow" in outputs:
            values["flow"] = frame.flow[row, column].tolist()
        return values


def _project_object(record: ObjectRecord, frame: Frame) -> dict[str, Any]:
    camera_from_world = np.linalg.inv(frame.world_from_camera)
    corners = (record.box_3d.corners @ camera_from_world[:3, :3].T + camera_from_world[:3, 3]) @ frame.intrinsics.T
    edges = []
    for pair in _BOX_EDGES:
        near, far = sorted(corners[list(pair)], key=lambda corner: corner[2])
        if far[2] > _NEAR_PLANE_M:
            if near[2] < _NEAR_PLANE_M:
                near = near + (far - near) * (_NEAR_PLANE_M - near[2]) / (far[2] - near[2])
            edges.append([round(float(value / end[2]), 1) for end in (near, far) for value in end[:2]])
    return {
        "class": record.label.caption,
        "box": record.box_2d,
        "edges": edges,
        "centre": record.box_3d.centre[:2],
        "distance_m": record.distance_m,
    }
