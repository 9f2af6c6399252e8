"""RESIDE's indoor training set, whose layout most dehazing code reads."""

import zlib

from dataset_spec import srgb
from dataset_spec.errors import FogtownError
from pycontrol.release.formats.base import Format, PackedSample, encode_transmission_png, require_unique_numbers
from pycontrol.release.selection import Sample, Selection
from pycontrol.release.settings import ReleaseOptions


class Reside(Format):
    """The layout is that of RESIDE's ITS. The text before a name's first underscore is the clear image's name.

    - `<split>/clear/<id>.png` has the clear images. The id is a hash of the sequence's name, plus the frame index.
    - `<split>/hazy/<id>_<k>_<A>.png` has each condition. k is a hash of its name, which `frames.csv` gives. A is the
      mean of its airlight's sRGB values, from 0 to 1.
    - `<split>/trans/<id>_<k>.png` has 255 times the transmission. Unless a condition has `space: encoded`, fog is mixed
      in linear light, and so sRGB must be decoded before `I = J * t + A * (1 - t)` holds. Camera effects, which
      `frames.csv` lists, are applied after the fog, and make that equation approximate.
    """

    image_patterns = ("*/clear/*.png", "*/hazy/*.png")
    uses_image_ids = True

    def __init__(self, selection: Selection, contents: ReleaseOptions) -> None:
        super().__init__(selection, contents)
        if not selection.conditions:
            raise FogtownError("--format reside needs a condition; keep one, or add one with `fogtown weather`")
        self._condition_numbers = {name: zlib.crc32(name.encode()) % 10**6 for name in selection.conditions}
        require_unique_numbers(self._condition_numbers, "conditions")

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame, image_number = PackedSample(), sample.frame, sample.compute_image_id()
        for variant in sample.variants:
            path = f"{sample.split}/clear/{image_number}.png"
            if variant.condition is not None:
                condition, condition_number = frame.weather[variant.condition], self._condition_numbers[variant.name]
                airlight = srgb.encode(condition.airlight).mean()
                path = f"{sample.split}/hazy/{image_number}_{condition_number}_{airlight:.5f}.png"
                packed.add_file(
                    f"{sample.split}/trans/{image_number}_{condition_number}.png", encode_transmission_png(condition)
                )
            packed.copy_file(path, frame, variant.part)
            packed.image_paths[variant.name] = path
        return packed
