import io
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from dataset_spec.encodings import FLO, MASK, NPZ, PNG, TIFF

SIZES = st.tuples(st.integers(1, 40), st.integers(1, 40))
COLOUR_SIZES = SIZES.map(lambda size: (*size, 3))
FLOATS = st.floats(width=32, allow_nan=False)


@given(arrays(np.uint8, SIZES | COLOUR_SIZES) | arrays(np.uint16, SIZES))
def test_pillow_and_the_reader_open_png_unchanged(image):
    content = PNG.encode(image)
    Image.open(io.BytesIO(content)).verify()
    np.testing.assert_array_equal(np.asarray(Image.open(io.BytesIO(content))), image, strict=True)
    np.testing.assert_array_equal(PNG.decode(content), image, strict=True)


@given(arrays(np.float32, SIZES, elements=FLOATS))
def test_pillow_opens_depth_bit_for_bit(depth):
    assert np.asarray(Image.open(io.BytesIO(TIFF.encode(depth)))).tobytes() == depth.tobytes()


@given(arrays(np.float32, SIZES | COLOUR_SIZES, elements=FLOATS))
def test_tiff_keeps_every_value(image):
    np.testing.assert_array_equal(TIFF.decode(TIFF.encode(image)), image, strict=True)


def test_a_mask_is_black_and_white():
    mask = np.array([[True, False, False]])
    assert np.asarray(Image.open(io.BytesIO(MASK.encode(mask)))).tolist() == [[255, 0, 0]]
    np.testing.assert_array_equal(MASK.decode(MASK.encode(mask)), mask, strict=True)


def test_opencv_opens_flow(tmp_path):
    flow = np.random.default_rng(0).normal(0, 30, (5, 7, 2)).astype(np.float32)
    (tmp_path / "a.flo").write_bytes(FLO.encode(flow))
    np.testing.assert_array_equal(cv2.readOpticalFlow(str(tmp_path / "a.flo")), flow, strict=True)
    np.testing.assert_array_equal(FLO.decode(FLO.encode(flow)), flow, strict=True)


def test_layers_do_not_depend_on_the_clock(monkeypatch):
    layers = {"mask": np.arange(9, dtype=np.uint8), "none": np.empty((0, 3), np.float16)}
    content = NPZ.encode(layers)
    monkeypatch.setattr("time.time", lambda: 1e9)
    assert NPZ.encode(layers) == content
    for name, array in NPZ.decode(content).items():
        np.testing.assert_array_equal(array, layers[name], strict=True)


def test_layers_are_a_valid_and_compressed_zip_archive():
    content = NPZ.encode({"zeros": np.zeros(100_000), "ramp": np.arange(7)})
    assert zipfile.ZipFile(io.BytesIO(content)).testzip() is None
    assert len(content) < 5000


def test_layers_are_never_unpickled():
    content = io.BytesIO()
    np.savez(content, mask=np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle"):
        NPZ.decode(content.getvalue())


def test_bytes_do_not_depend_on_memory_layout():
    image = np.random.default_rng(0).integers(0, 8, (375, 1242, 3), np.uint8)
    assert PNG.encode(np.asfortranarray(image)) == PNG.encode(image)
    depth = image[..., 0].astype(np.float32)
    assert TIFF.encode(np.asfortranarray(depth)) == TIFF.encode(depth)
