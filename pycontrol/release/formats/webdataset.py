"""WebDataset: uncompressed tar shards in which a frame's files are consecutive."""

from dataset_spec.encodings import encode_npy
from dataset_spec.layout import get_part_encoding
from pycontrol.release.formats.base import PackedSample, encode_json
from pycontrol.release.formats.rows import RowFormat, get_field_name
from pycontrol.release.selection import Sample


class Webdataset(RowFormat):
    """The files are WebDataset shards, `<split>-000000.tar` and up, with a sample for each frame:
    `webdataset.WebDataset(shards).decode("rgb8")`.

    - `rgb.png` is the clear image, and `weather_<condition>.png` the same view in weather.
    - `depth.npy` is float32 metres along the optical axis, infinite on sky. Whatever has more than 8 bits is `.npy`,
      since WebDataset's image decoders would clip it. Each label has its own name.
    - `particles_<condition>.png` is the opacity of rain and snow.
    - `json` has the intrinsics, the pose, the objects, and each condition's visibility and linear airlight.
      An object's `ignore` says, for the clear image and each condition, whether it is ignored there.
    - Where there is no `transmission_<condition>.npy`, transmission is `0.05 ** (ray length / visibility_m)`.
    """

    hub_pattern = "{split}-*.tar"
    image_patterns = ("*.rgb.png", "*.weather_*.png")

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame = PackedSample(), sample.frame

        def build_path(part: str, suffix: str) -> str:
            # A sample's key ends at the first dot, which recipe names cannot contain. Readers lower-case the rest.
            return f"{sample.stem}.{get_field_name(part).lower()}{suffix}"

        for part in self.list_stored_parts(sample.sequence):
            if get_part_encoding(part).suffix == ".png" and part != "instance":
                packed.copy_file(build_path(part, ".png"), frame, part)
            else:
                packed.add_file(build_path(part, ".npy"), encode_npy(frame.files.load_part(part)))
        for part, transmission in self.iter_transmissions(sample):
            packed.add_file(build_path(part, ".npy"), encode_npy(transmission))
        packed.add_file(f"{sample.stem}.json", encode_json(self.build_metadata(sample)))
        packed.image_paths = {variant.name: build_path(variant.part, ".png") for variant in sample.variants}
        return packed
