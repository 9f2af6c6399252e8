"""Cityscapes, with the names of Foggy Cityscapes."""

import math
import zlib
from collections import Counter
from typing import Any

import numpy as np

from dataset_spec import optics
from dataset_spec.attributes import is_constant_uniform_fog
from dataset_spec.classes import PALETTE, TRAIN_IDS
from dataset_spec.encodings import encode_png
from dataset_spec.frame import Frame
from dataset_spec.layout import RIGHT, list_camera_sides
from pycontrol.release.formats.base import (
    LABELLING_OPTIONS,
    Format,
    PackedSample,
    encode_json,
    encode_transmission_png,
    require_unique_numbers,
)
from pycontrol.release.formats.segments import compute_labelled_segment_ids, convert_segments_to_classes
from pycontrol.release.selection import Sample, Selection
from pycontrol.release.settings import ReleaseOptions

_TRAIN_IDS = np.array([TRAIN_IDS.get(label, 255) for label in range(256)], np.uint8)


class Cityscapes(Format):
    """The layout is that of Cityscapes: `<type>/<split>/<city>/<city>_<number>_<frame>_<type>.png`, with a sequence
    for each "city".

    - `leftImg8bit` has the clear images. `gtFine` has `labelIds`, `labelTrainIds`, `instanceIds` and `color`; the
      labels are exact masks, so there are no polygons.
      Ignored objects are group regions, which hold the class id in `instanceIds`.
    - `gtFine_<condition>` has the same file names for each condition. There, surfaces below the minimum contrast are
      `unlabeled`.
    - `leftImg8bit_foggy` has uniform fog, named by its extinction per metre, as in `_foggy_beta_0.02`.
      `leftImg8bit_weather` has any other condition, by name. `leftImg8bit_transmittance` is 255 times transmission.
    - `disparity` is 16-bit: a value p is (p - 1) / 256 pixels, so sky is 1; 0 is too near to encode. Depth is
      `baseline * fx / disparity`, with those from `camera`.
    """

    default_outputs = ("semantic", "instance")
    supported_options = LABELLING_OPTIONS
    image_patterns = tuple(f"leftImg8bit{file_type}/*/*/*.png" for file_type in ("", "_foggy", "_weather"))

    def __init__(self, selection: Selection, contents: ReleaseOptions) -> None:
        super().__init__(selection, contents)
        require_unique_numbers(
            {sequence.name: _get_city_and_number(sequence.name) for sequence in self.recipe.sequences}, "sequences"
        )

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame = PackedSample(), sample.frame
        city, sequence_number = _get_city_and_number(sample.sequence.name)

        def build_path(file_type: str, file_suffix: str = ".png", directory_suffix: str = "") -> str:
            name = f"{city}_{sequence_number:06d}_{frame.index:06d}_{file_type}{file_suffix}"
            return f"{file_type}{directory_suffix}/{sample.split}/{city}/{name}"

        suffixes = _get_weather_suffixes(frame)
        for side in list_camera_sides(self.recipe):
            file_type = "rightImg8bit" if side == RIGHT else "leftImg8bit"
            for variant in sample.variants:
                directory_suffix, file_suffix = suffixes[variant.condition] if variant.condition else ("", "")
                packed.copy_file(
                    image_path := build_path(file_type + directory_suffix, f"{file_suffix}.png"),
                    frame,
                    side + variant.part,
                )
                packed.image_paths.setdefault(variant.name, image_path)
        for key, condition in frame.weather.items():
            packed.add_file(
                build_path("leftImg8bit_transmittance", f"{suffixes[key][1]}.png"), encode_transmission_png(condition)
            )
        baseline_m = self.recipe.camera.baseline_m
        disparity_codes = np.rint(256 * optics.disparity(frame.depth, frame.intrinsics, baseline_m)) + 1
        packed.add_file(
            build_path("disparity"), encode_png(np.where(disparity_codes < 2**16, disparity_codes, 0).astype(np.uint16))
        )
        packed.add_file(build_path("camera", ".json"), encode_json(_build_camera_json(frame, baseline_m), indent=4))
        for variant in sample.variants if "semantic" in self.recipe.outputs else ():
            for kind, image in self._build_label_images(frame, variant.condition).items():
                packed.add_file(build_path("gtFine", f"_{kind}.png", variant.directory_suffix), encode_png(image))
        return packed

    def _build_label_images(self, frame: Frame, condition: str | None) -> dict[str, np.ndarray]:
        segment_ids = compute_labelled_segment_ids(frame, condition, self.labelling_rule)
        classes = convert_segments_to_classes(segment_ids)
        images = {
            "labelIds": classes,
            "labelTrainIds": _TRAIN_IDS.take(classes),
            "color": PALETTE.take(classes, axis=0),
        }
        return images | ({"instanceIds": segment_ids} if "instance" in self.recipe.outputs else {})


def _get_city_and_number(sequence_name: str) -> tuple[str, int]:
    """Cityscapes' tools split names at underscores. The number distinguishes `a_b` from `a-b`."""
    return sequence_name.replace("_", "-"), zlib.crc32(sequence_name.encode()) % 10**6 if "_" in sequence_name else 0


def _get_weather_suffixes(frame: Frame) -> dict[str, tuple[str, str]]:
    """For each condition, the suffixes that follow `leftImg8bit` in its directory name and in its file names."""
    betas = {
        name: _format_beta(condition.visibility_m)
        for name, condition in frame.weather.items()
        if is_constant_uniform_fog(condition.settings)
    }
    beta_counts = Counter(betas.values())
    return {
        name: ("_foggy", f"_beta_{betas[name]}")
        if name in betas and beta_counts[betas[name]] == 1
        else ("_weather", f"_{name}")
        for name in frame.weather
    }


def _format_beta(visibility_m: float) -> str:
    """Extinction with the fewest digits accurate to 0.5%, so 600, 300 and 150 m get Foggy Cityscapes' names."""
    beta = optics.compute_extinction(visibility_m)
    candidates = (np.format_float_positional(beta, digits, fractional=False, trim="-") for digits in (1, 2, 3, 4))
    return next(text for text in candidates if math.isclose(float(text), beta, rel_tol=0.005))


def _build_camera_json(frame: Frame, baseline_m: float) -> dict[str, Any]:
    """The vehicle frame is on the road below the camera, with the camera's yaw: x forward, y left, z up."""
    (fx, _, u0), (_, fy, v0), _ = frame.intrinsics.tolist()
    right_z, down_z, forward_z, height = frame.world_from_camera[2].tolist()
    pitch, roll = math.atan2(-forward_z, math.hypot(right_z, down_z)), math.atan2(-right_z, -down_z)
    return {
        "extrinsic": {
            "baseline": baseline_m,
            "pitch": pitch,
            "roll": roll,
            "x": 0.0,
            "y": 0.0,
            "yaw": 0.0,
            "z": height,
        },
        "intrinsic": {"fx": fx, "fy": fy, "u0": u0, "v0": v0},
    }
