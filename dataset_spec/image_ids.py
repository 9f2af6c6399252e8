"""Numeric ids that depend only on names and the frame index, so that they survive any change to the recipe.

The frames of a sequence in one condition have consecutive ids from a hashed offset. Overlapping ranges are therefore
rare, and can be detected without listing the images.
"""

import hashlib
from itertools import pairwise

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe

MAX_ANNOTATIONS_PER_IMAGE = 1000
# Image ids have 13 digits, so none needs padding. Annotation ids stay below 2**53, and so are exact as float64.
_MIN_IMAGE_ID, _OFFSET_COUNT = 10**12, 8 * 10**12


def compute_image_id(sequence_name: str, frame_index: int, condition: str | None = None) -> int:
    """`condition` is None for the clear image, whose id also identifies the frame."""
    digest = hashlib.sha256(f"{sequence_name}/{condition or ''}".encode()).digest()
    return _MIN_IMAGE_ID + int.from_bytes(digest[:8]) % _OFFSET_COUNT + frame_index


def compute_annotation_id(image_id: int, object_index: int) -> int:
    """`object_index` must be below `MAX_ANNOTATIONS_PER_IMAGE`."""
    return image_id * MAX_ANNOTATIONS_PER_IMAGE + object_index


def require_unique_image_ids(recipe: Recipe) -> None:
    id_ranges = sorted(
        (compute_image_id(sequence.name, 0, condition), sequence.frames, sequence.name, condition or "the clear image")
        for sequence in recipe.sequences
        for condition in (None, *recipe.get_weather(sequence))
    )
    for (start, frame_count, *first_names), (next_start, _, *second_names) in pairwise(id_ranges):
        if next_start < start + frame_count:
            first, second = (f"'{name}' ({condition})" for name, condition in (first_names, second_names))
            raise FogtownError(
                f"the sequences {first} and {second} both have the image id {next_start}; "
                "rename one of these sequences or conditions"
            )
