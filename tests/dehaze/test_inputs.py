"""Valid and invalid inputs of `dehaze`."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dataset_spec.errors import FogtownError
from pycontrol.dehaze import METHODS, dehaze, dehaze_bands

pytestmark = pytest.mark.filterwarnings("error")
IMAGE = np.random.default_rng(0).integers(60, 220, (23, 31, 3), np.uint8)


def assert_valid_result(result, image):
    assert (result.image.shape, result.image.dtype) == (image.shape, image.dtype)
    for values in (result.image, result.transmission, result.airlight):
        assert values is None or np.all((values >= 0) & (values <= 1))
    assert result.transmission is None or result.transmission.shape[:2] == image.shape[:2]
    assert all(np.isfinite(estimated_map).all() for estimated_map in result.maps.values())


@pytest.mark.parametrize("method", METHODS)
def test_flat_and_tiny_images_give_finite_results(method):
    for shape in ((1, 1, 3), (1, 1), (1, 40, 3), (40, 1, 3), (2, 2, 3), (33, 47, 3)):
        for level in (0, 0.5, 1):
            image = np.full(shape, level, np.float32)
            assert_valid_result(dehaze(image, method), image)


@settings(max_examples=150)
@given(
    st.sampled_from(list(METHODS)),
    arrays(np.uint8, st.tuples(st.integers(1, 20), st.integers(1, 20), st.just(3))),
    st.none() | st.tuples(*[st.sampled_from([0, 0.1, 0.7, 1])] * 3),
)
def test_any_image_and_airlight_give_finite_results(method, codes, airlight):
    image = codes / 255
    assert_valid_result(dehaze(image, method, airlight=airlight), image)


@pytest.mark.parametrize("method", METHODS)
def test_result_is_independent_of_dtype_and_input_is_not_modified(method):
    floats = IMAGE / np.float32(255)
    expected = dehaze(floats, method).image
    assert np.array_equal(floats, IMAGE / np.float32(255))
    np.testing.assert_allclose(dehaze(IMAGE, method).image / 255, expected, atol=0.51 / 255)
    np.testing.assert_allclose(dehaze(IMAGE * np.uint16(257), method).image / 65535, expected, atol=1e-4)


def test_strided_and_greyscale_inputs_match_contiguous_rgb():
    view = IMAGE[::-1, ::2, ::-1]
    assert np.array_equal(dehaze(view).image, dehaze(view.copy()).image)
    grey = IMAGE[..., 0]
    assert np.array_equal(dehaze(grey).image, dehaze(np.dstack([grey] * 3)).image[..., 0])


def test_none_method_is_identity_and_explicit_airlight_is_used():
    assert np.array_equal(dehaze(IMAGE, "none").image, IMAGE)
    assert dehaze(IMAGE, "HE09", airlight=0.5).airlight.tolist() == [0.5] * 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dehaze(IMAGE, "he"), "choose from none, adaptive"),
        (lambda: dehaze(IMAGE.transpose(2, 0, 1)), "shape"),
        (lambda: dehaze(IMAGE[:0]), "from 1 to"),
        (lambda: dehaze(np.broadcast_to(np.uint8(0), (20_000, 20_000))), "20000x20000"),
        (lambda: dehaze(IMAGE.astype(float)), "0..1"),
        (lambda: dehaze(IMAGE * np.nan), "nan"),
        (lambda: dehaze(IMAGE.astype(int)), "int64"),
        (lambda: dehaze(IMAGE, airlight=(200, 200, 200)), "from 0 to 1"),
        (lambda: dehaze(IMAGE, airlight=(1, 1)), "one number or 3"),
        (lambda: dehaze_bands(IMAGE, [450, 550]), "one wavelength per band"),
        (lambda: dehaze_bands(IMAGE, [0.45, 0.55, 0.65]), "nanometres"),
        (lambda: dehaze_bands(IMAGE, [450, 550, 650], exponent=9), "from 0 to 4"),
    ],
)
def test_invalid_input_raises_descriptive_error(call, message):
    with pytest.raises(FogtownError, match=message):
        call()


def test_the_learned_methods_do_not_import_torch_or_scikit_learn():
    program = """
import sys
sys.modules.update(torch=None, sklearn=None)
from pycontrol.dehaze import dehaze
print([dehaze([[0.5]], method).image.shape for method in ("tang14", "ren16")])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[(1, 1), (1, 1)]"
