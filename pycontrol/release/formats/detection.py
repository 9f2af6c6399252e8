"""The image layout shared by the YOLO and COCO formats."""

from dataset_spec.objects import ObjectRecord
from pycontrol.release.formats.base import LABELLING_OPTIONS, Format, PackedSample
from pycontrol.release.selection import ImageVariant, Sample


class DetectionFormat(Format):
    supported_options = LABELLING_OPTIONS
    image_patterns = ("images/*/*.png",)

    def add_image(self, packed: PackedSample, sample: Sample, variant: ImageVariant) -> None:
        packed.image_paths[variant.name] = f"images/{sample.split}/{sample.stem}_{variant.name}.png"
        packed.copy_file(packed.image_paths[variant.name], sample.frame, variant.part)


def get_box_xywh(record: ObjectRecord) -> list[int]:
    assert record.box_2d is not None
    left, top, right, bottom = record.box_2d
    return [left, top, right - left, bottom - top]
