"""`fogtown dehaze`."""

import cv2
import numpy as np
import pytest
from PIL import Image

from pycontrol.dehaze import METHODS, dehaze

IMAGE = np.random.default_rng(0).integers(60, 220, (23, 31, 3), np.uint8)


@pytest.fixture(autouse=True)
def input_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(IMAGE).save("in.png")


def read_pixels(path):
    return np.asarray(Image.open(path))


def test_command_output_equals_function_result(fogtown):
    options = "--method", "meng13", "--airlight", "0.9,0.8,0.7", "--transmission"
    assert fogtown("dehaze", "in.png", "-o", "out.png", *options) == (0, "Wrote out.png. Airlight: 0.900,0.800,0.700\n")
    expected = dehaze(IMAGE, "meng13", airlight=(0.9, 0.8, 0.7))
    assert np.array_equal(read_pixels("out.png"), expected.image)
    np.testing.assert_allclose(read_pixels("out.transmission.png") / 65535, expected.transmission, atol=1e-5)


def test_alpha_greyscale_and_bit_depth_are_preserved_and_exif_is_applied(fogtown):
    Image.fromarray(np.dstack([IMAGE, IMAGE[..., 0]])).save("alpha.png")
    cv2.imwrite("deep.png", IMAGE[..., 0] * np.uint16(257))
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(IMAGE).save("turned.JPG", exif=exif)
    assert fogtown("dehaze", ".", "-o", "out")[0] == 0
    assert np.array_equal(read_pixels("out/alpha.png"), np.dstack([dehaze(IMAGE).image, IMAGE[..., 0]]))
    assert np.array_equal(read_pixels("out/deep.png"), dehaze(IMAGE[..., 0] * np.uint16(257)).image)
    assert read_pixels("out/turned.png").shape == (31, 23, 3)


def test_directory_run_skips_corrupt_file_and_is_idempotent(fogtown, tmp_path, directory_contents):
    (tmp_path / "deep").mkdir()
    for name in ("in.jpg", "deep/a.b.tif", "._in.png"):
        Image.fromarray(IMAGE).save(name)
    (tmp_path / "bad.png").write_text("no image")
    for _ in range(2):
        status, output = fogtown("dehaze", ".", "-o", "out")
        assert status == 2 and "Wrote 3 of 4" in output and "bad.png is damaged" in output
        assert set(directory_contents(tmp_path / "out")) == {"in.jpg.png", "in.png.png", "deep/a.b.png"}


def test_different_existing_output_requires_force(fogtown):
    fogtown("dehaze", "in.png", "-o", "out.png", "--method", "none")
    status, output = fogtown("dehaze", "in.png", "-o", "out.png")
    assert status == 2 and "--force" in output and np.array_equal(read_pixels("out.png"), IMAGE)
    assert fogtown("dehaze", "in.png", "-o", "out.png", "--force")[0] == 0
    assert np.array_equal(read_pixels("out.png"), dehaze(IMAGE).image)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in.png -o in.png --force", "is the input"),
        ("in.png -o . --force", "is the input"),
        (". -o . --force", "could replace"),
        (". -o in.png", "needs an output directory"),
        ("in.png -o out.gif", "must end in"),
        ("gone.png -o out.png", "cannot read gone.png"),
        ("in.png -o out.png --method dcp", "no dehazing method"),
        ("in.png -o out.png --airlight white", "R,G,B"),
        ("in.png -o out.png --airlight 200", "from 0 to 1"),
        ("in.png -o out.png --method ancuti13 --transmission", "no transmission"),
    ],
)
def test_invalid_arguments_are_reported_and_write_nothing(arguments, message, fogtown, tmp_path, directory_contents):
    before = directory_contents(tmp_path)
    status, output = fogtown("dehaze", *arguments.split())
    assert status == 2 and message in output
    assert directory_contents(tmp_path) == before


def test_method_list_marks_like_methods_as_not_by_ju(fogtown):
    lines = dict(line.split(maxsplit=1) for line in fogtown("dehaze", "--list")[1].splitlines())
    assert list(lines) == list(METHODS)
    assert all("not Ju's" in summary for name, summary in lines.items() if name.endswith("-like"))
