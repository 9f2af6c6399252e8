"""Ultralytics' layout for detection."""

from collections.abc import Iterator

import yaml

from dataset_spec.classes import THINGS
from pycontrol.release.formats.base import PackedSample
from pycontrol.release.formats.detection import DetectionFormat, get_box_xywh
from pycontrol.release.selection import Sample
from pycontrol.release.sinks import FileEntry
from pycontrol.release.workspace import Workspace


class Yolo(DetectionFormat):
    """The layout is Ultralytics' YOLO: train with `data=data.yaml`.

    - `images/<split>/<sequence>_<frame>_<condition>.png` has every frame, clear and in each condition.
    - `labels/<split>/` has a line for each object: its class, then the centre, width and height of its visible pixels
      as fractions of the image. The format cannot mark a region, so ignored objects are omitted.
    """

    required_outputs = ("objects",)

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, image_width, image_height = PackedSample(), self.recipe.camera.width, self.recipe.camera.height
        for variant in sample.variants:
            self.add_image(packed, sample, variant)
            boxes = [
                (record.label, get_box_xywh(record))
                for record in sample.frame.objects
                if self.labelling_rule.accepts_object(record, variant.condition)
            ]
            lines = [
                f"{THINGS.index(label)} {(x + width / 2) / image_width:.7f} "
                f"{(y + height / 2) / image_height:.7f} "
                f"{width / image_width:.7f} {height / image_height:.7f}\n"
                for label, (x, y, width, height) in boxes
            ]
            packed.add_file(f"labels/{sample.split}/{sample.stem}_{variant.name}.txt", "".join(lines).encode())
        return packed

    def build_global_files(self, workspace: Workspace) -> Iterator[FileEntry]:
        directories = {split: f"images/{split}" for split in self.selection.split_names}
        names = {"names": dict(enumerate(label.caption for label in THINGS))}
        yield FileEntry("data.yaml", yaml.safe_dump(directories | names, sort_keys=False).encode())
