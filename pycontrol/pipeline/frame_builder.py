"""Render and encode a frame's missing files in memory. Worker threads run this concurrently."""

from collections.abc import Container, Iterator
from typing import Any, NamedTuple

import numpy as np

from dataset_spec.frame_files import FrameFiles
from dataset_spec.layout import (
    RIGHT,
    format_weather_part,
    get_part_encoding,
    get_unprocessed_rgb_part,
    list_camera_sides,
    list_frame_parts,
    list_weather_kinds,
)
from dataset_spec.manifest import FileRecord, FrameRecord
from dataset_spec.medium import ParticipatingMedium
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.pipeline.chunk import FrameTask
from pycontrol.pipeline.session import SequenceSession
from pycontrol.rendering.imaging import create_camera_model, develop_weather_arrays
from pycontrol.rendering.shot import Shot
from pycontrol.weather import StoredView


class EncodedFrame(NamedTuple):
    record: FrameRecord
    contents: dict[str, bytes]  # by part: the files to write


class FrameBuilder:
    def __init__(self, recipe: Recipe, sequence: SequenceSpec) -> None:
        self._recipe, self._sequence = recipe, sequence
        self._parts = list_frame_parts(recipe, sequence)

    def render_frame(self, task: FrameTask, session: SequenceSession) -> EncodedFrame:
        """Render every part, so that all come from one capture even if another CPU type rendered the stored ones."""
        shot = session.renderer.render_shot(task.index)
        record = FrameRecord.from_view_context(
            shot.view_context, shot.intrinsics, {} if task.stored_files is None else task.stored_files.record.files
        )

        def generate_values() -> Iterator[tuple[str, Any]]:
            for side in list_camera_sides(self._recipe):
                side_shot = shot.right if side == RIGHT else shot
                yield from _generate_clear_values(side, side_shot)
                yield from self._generate_weather_values(task.index, side, side_shot.view, record, self._parts)
            yield "objects", shot.records
            yield from shot.labels.items()

        return self._encode_parts(record, generate_values())

    def add_weather(self, task: FrameTask) -> EncodedFrame:
        stored_files = task.stored_files
        assert stored_files is not None

        def generate_values() -> Iterator[tuple[str, Any]]:
            for side in list_camera_sides(self._recipe):
                view = self._load_view(stored_files, side)
                yield from self._generate_weather_values(
                    task.index, side, view, stored_files.record, task.missing_parts
                )

        return self._encode_parts(stored_files.record, generate_values())

    def _load_view(self, stored_files: FrameFiles, side: str) -> StoredView:
        rgb, depth, layers = (
            stored_files.load_part(side + part)
            for part in (get_unprocessed_rgb_part(self._recipe, self._sequence), "depth", "layers")
        )
        return StoredView(rgb, depth, np.array(stored_files.record.intrinsics), layers)

    def _generate_weather_values(
        self, index: int, side: str, view: StoredView, record: FrameRecord, requested_parts: Container[str]
    ) -> Iterator[tuple[str, Any]]:
        baseline_m = self._recipe.camera.baseline_m if side == RIGHT else 0.0
        view_context = record.to_view_context(record.get_seed(self._recipe, self._sequence), baseline_m)
        camera_model = create_camera_model(self._recipe, self._sequence, index, view.intrinsics, view_context)
        for name, weather in self._recipe.get_weather(self._sequence).items():
            if any(side + format_weather_part(name, kind) in requested_parts for kind in list_weather_kinds(weather)):
                medium = ParticipatingMedium(weather, view_context)
                for kind, array in develop_weather_arrays(view, medium, camera_model).items():
                    yield side + format_weather_part(name, kind), array

    def _encode_parts(self, record: FrameRecord, part_values: Iterator[tuple[str, Any]]) -> EncodedFrame:
        """Encode the values that the recipe stores. Files that are on disk already are not written again."""
        files, contents = dict(record.files), {}
        for part, value in part_values:
            if part in self._parts:
                content = get_part_encoding(part).encode(value)
                files[part] = FileRecord.from_content(content, self._parts[part])
                if files[part] != record.files.get(part):
                    contents[part] = content
        return EncodedFrame(record.replace_files(files), contents)


def _generate_clear_values(side: str, shot: Shot) -> Iterator[tuple[str, Any]]:
    clear_parts = {
        "rgb": shot.rgb,
        "plain": shot.view.rgb,
        "layers": shot.view.layers,
        "depth": shot.depth,
        "sky": shot.sky,
    }
    return ((side + part, value) for part, value in clear_parts.items())
