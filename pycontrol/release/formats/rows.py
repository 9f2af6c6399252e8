"""The base of the WebDataset and Parquet formats: one record per frame, with one field per file."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dataset_spec.attributes import is_uniform
from dataset_spec.frame import View
from dataset_spec.layout import RIGHT, get_part_kind, list_camera_sides, list_frame_parts
from dataset_spec.objects import ObjectRecord
from dataset_spec.recipe import SequenceSpec
from pycontrol.release.formats.base import LABELLING_OPTIONS, Format
from pycontrol.release.frame_index import get_frame_metadata
from pycontrol.release.selection import Sample

# Only `fogtown weather` reads `layers` and `plain`; objects are in the metadata; the reader computes transmission.
_EXCLUDED_PART_KINDS = ("layers", "plain", "objects", "transmission")


class RowFormat(Format):
    supported_options = (*LABELLING_OPTIONS, "transmission")
    default_archive_bytes = 10**9

    def list_stored_parts(self, sequence: SequenceSpec) -> list[str]:
        return [
            part for part in list_frame_parts(self.recipe, sequence) if get_part_kind(part) not in _EXCLUDED_PART_KINDS
        ]

    def list_transmission_parts(self, sequence: SequenceSpec) -> dict[str, tuple[str, str]]:
        """Map each part to (side, condition). Uniform fog is omitted by default: it is large and cheap to recompute."""
        conditions = self.recipe.get_weather(sequence).items()
        names = [name for name, weather in conditions if self.contents.transmission or not is_uniform(weather)]
        return {f"{side}transmission/{name}": (side, name) for side in list_camera_sides(self.recipe) for name in names}

    def iter_transmissions(self, sample: Sample) -> Iterator[tuple[str, np.ndarray]]:
        for part, (side, name) in self.list_transmission_parts(sample.sequence).items():
            view: View = sample.frame.right if side == RIGHT else sample.frame
            yield part, view.weather[name].transmission

    def build_metadata(self, sample: Sample) -> dict[str, Any]:
        frame = sample.frame
        fields = get_frame_metadata(self.selection, sample)
        fields |= {"intrinsics": frame.intrinsics.tolist(), "world_from_camera": frame.world_from_camera.tolist()}
        fields["baseline_m"] = self.recipe.camera.baseline_m
        fields["weather"] = {
            name: item.settings.model_dump(mode="json")
            | {"visibility_m": item.visibility_m, "airlight": item.airlight.tolist()}
            for name, item in frame.weather.items()
        }
        if "objects" in self.recipe.outputs:
            fields["objects"] = [self._build_object_metadata(sample, record) for record in frame.objects]
        return fields

    def _build_object_metadata(self, sample: Sample, record: ObjectRecord) -> dict[str, Any]:
        ignore_flags = {
            variant.name: not self.labelling_rule.accepts_object(record, variant.condition)
            for variant in sample.variants
        }
        return record.model_dump(mode="json") | {"contrast": record.contrast, "ignore": ignore_flags}


def get_field_name(part: str) -> str:
    return part.replace("/", "_")
