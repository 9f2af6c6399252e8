"""COCO's instance and panoptic annotations."""

import heapq
import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from dataset_spec.classes import COLOURS, THINGS, TRAIN_IDS, Label
from dataset_spec.encodings import encode_png
from dataset_spec.image_ids import MAX_ANNOTATIONS_PER_IMAGE, compute_annotation_id
from dataset_spec.objects import ObjectRecord
from pycontrol.release.formats.base import PackedSample
from pycontrol.release.formats.detection import DetectionFormat, get_box_xywh
from pycontrol.release.formats.segments import (
    compute_box_from_runs,
    compute_labelled_segment_ids,
    convert_segments_to_classes,
    find_column_runs,
    get_segment_class,
)
from pycontrol.release.frame_index import get_image_attributes
from pycontrol.release.selection import ImageVariant, Sample
from pycontrol.release.sinks import FileEntry
from pycontrol.release.workspace import Workspace

_IS_SCORED = np.isin(np.arange(256), list(TRAIN_IDS))


class Coco(DetectionFormat):
    """The layout is COCO's. Category ids are Cityscapes' label ids.

    - `images/<split>/<sequence>_<frame>_<condition>.png` has every frame, clear and in each condition. Each image's
      `attributes` are BDD100K's `weather`, `timeofday` and `scene`, and its id never changes.
    - `annotations/instances_<split>.json` has a box and a run-length mask of each object's visible pixels. `track_id`
      is stable over a sequence, and `contrast` is the fraction of the object's contrast that the weather leaves.
      Ignored objects have `iscrowd: 1`.
    - `annotations/panoptic_<split>.json` and the directory of that name have the panoptic segments. Ignored objects
      form a crowd segment of their class. Surfaces below the minimum contrast, and the classes that Cityscapes
      ignores, are void.
    """

    required_outputs = ("objects", "instance")
    default_outputs = ("semantic",)
    uses_image_ids = True

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame, split = PackedSample(), sample.frame, sample.split
        height, width = frame.instance.shape
        runs = find_column_runs(frame.instance)
        masks = {key: json.dumps(_encode_rle(*record, height, width)) for key, record in runs.items() if key}
        images, instances, panoptic = [], [], []
        records = _list_annotated_objects(frame.objects)
        for variant in sample.variants:
            self.add_image(packed, sample, variant)
            image_id = sample.compute_image_id(variant.condition)
            file_name = packed.image_paths[variant.name].rpartition("/")[2]
            for object_index, record in enumerate(records):
                fields = {
                    "id": compute_annotation_id(image_id, object_index),
                    "image_id": image_id,
                    "category_id": record.label,
                    "bbox": get_box_xywh(record),
                    "area": record.visible_pixels,
                    "iscrowd": int(not self.labelling_rule.accepts_object(record, variant.condition)),
                    "track_id": record.instance,
                    "visible_fraction": round(record.visible_fraction, 4),
                    "contrast": round(record.get_contrast(variant.condition), 4),
                }
                # The mask is serialized once for all conditions.
                instances.append(f'{json.dumps(fields)[:-1]}, "segmentation": {masks[record.instance]}}}')
            image = {
                "id": image_id,
                "file_name": file_name,
                "width": width,
                "height": height,
                "sequence": frame.sequence,
                "frame": frame.index,
                "condition": variant.name,
                "visibility_m": variant.condition and frame.weather[variant.condition].visibility_m,
                "attributes": get_image_attributes(sample, variant),
            }
            images.append(json.dumps(image))
            if "semantic" in self.recipe.outputs:
                segments = self._add_panoptic_image(packed, sample, variant, file_name)
                panoptic.append(json.dumps({"image_id": image_id, "file_name": file_name, "segments_info": segments}))
        logs = {"images": images, "instances": instances, "panoptic": panoptic}
        packed.log_lines = {f"{name}_{split}": "".join(f"{line}\n" for line in lines) for name, lines in logs.items()}
        return packed

    def build_global_files(self, workspace: Workspace) -> Iterator[FileEntry]:
        for split in self.selection.split_names:
            yield self._write_document(workspace, "instances", split, THINGS, workspace.read_log(f"instances_{split}"))
            if "semantic" in self.recipe.outputs:
                yield self._write_document(
                    workspace, "panoptic", split, map(Label, TRAIN_IDS), workspace.read_log(f"panoptic_{split}")
                )

    def _add_panoptic_image(
        self, packed: PackedSample, sample: Sample, variant: ImageVariant, file_name: str
    ) -> list[dict[str, Any]]:
        ids = compute_labelled_segment_ids(sample.frame, variant.condition, self.labelling_rule)
        ids *= _IS_SCORED.take(convert_segments_to_classes(ids))
        colours = np.zeros((*ids.shape, 3), np.uint8)
        colours[..., 0], colours[..., 1] = ids & 255, ids >> 8
        packed.add_file(f"annotations/panoptic_{sample.split}/{file_name}", encode_png(colours))
        return [
            {
                "id": segment,
                "category_id": get_segment_class(segment),
                "area": int((ends - starts).sum()),
                "bbox": compute_box_from_runs(starts, ends, len(ids)),
                "iscrowd": int(segment in THINGS),
            }
            for segment, (starts, ends) in find_column_runs(ids).items()
            if segment
        ]

    def _write_document(
        self, workspace: Workspace, kind: str, split: str, labels: Iterable[Label], annotations: Iterable[str]
    ) -> FileEntry:
        """Stream the JSON document line by line, since it can be larger than memory."""
        info = {"description": f"Rendered by fogtown {self.selection.manifest.fogtown_version}"}
        arrays = {
            "categories": map(_encode_category, labels),
            "images": workspace.read_log(f"images_{split}"),
            "annotations": annotations,
        }
        path = workspace.directory / "document.json"
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write(f'{{"info": {json.dumps(info)}, "licenses": []')
            for name, lines in arrays.items():
                file.write(f',\n"{name}": [')
                file.writelines(f"{',' * bool(index)}\n{line}" for index, line in enumerate(lines))
                file.write("\n]")
            file.write("}\n")
        return FileEntry(f"annotations/{kind}_{split}.json", path)


def _list_annotated_objects(records: Iterable[ObjectRecord]) -> list[ObjectRecord]:
    """Return the visible objects in instance order, without the smallest if they exceed the annotation id range."""
    visible_records = (record for record in records if record.box_2d)
    largest = heapq.nlargest(MAX_ANNOTATIONS_PER_IMAGE, visible_records, key=lambda record: record.visible_pixels)
    return sorted(largest, key=lambda record: record.instance)


def _encode_category(label: Label) -> str:
    supercategory = "stuff" if label not in THINGS else "human" if label <= Label.RIDER else "vehicle"
    fields = {"supercategory": supercategory, "isthing": int(label in THINGS), "color": COLOURS[label]}
    return json.dumps({"id": label, "name": label.caption, **fields})


def _encode_rle(starts: np.ndarray, ends: np.ndarray, height: int, width: int) -> dict[str, Any]:
    lengths = np.diff(np.column_stack([starts, ends]).ravel(), prepend=0, append=height * width).tolist()
    return {"size": [height, width], "counts": lengths if lengths[-1] else lengths[:-1]}
