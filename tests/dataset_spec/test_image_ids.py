import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec import image_ids
from dataset_spec.errors import FogtownError
from dataset_spec.image_ids import compute_annotation_id, compute_image_id, require_unique_image_ids
from dataset_spec.recipe import MAX_FRAMES, Recipe

NAMES = st.text("abc_-港0", min_size=1)


def test_image_id_follows_the_documented_formula():
    for text, condition in ((b"a/", None), (b"a/high", "high")):
        offset = int(hashlib.sha256(text).hexdigest()[:16], 16) % 8_000_000_000_000
        assert compute_image_id("a", 7, condition) == 1_000_000_000_000 + offset + 7


@given(NAMES, st.integers(0, MAX_FRAMES - 1), st.none() | NAMES)
def test_ids_have_13_digits_and_are_exact_as_float64(sequence_name, frame_index, condition):
    image_id = compute_image_id(sequence_name, frame_index, condition)
    assert len(str(image_id)) == 13
    assert compute_annotation_id(image_id, 999) < compute_annotation_id(image_id + 1, 0) < 2**53


def test_overlapping_id_ranges_are_rejected(monkeypatch):
    monkeypatch.setattr(image_ids, "_OFFSET_COUNT", 1000)
    gap = abs(compute_image_id("a", 0) - compute_image_id("b", 0))

    def create_recipe(frame_count):
        return Recipe(weather={}, sequences=[{"name": name, "frames": frame_count} for name in "ab"])

    require_unique_image_ids(create_recipe(gap))
    with pytest.raises(FogtownError, match="both have the image id"):
        require_unique_image_ids(create_recipe(gap + 1))
