"""Third-party dataset layouts: image pairs and FRIDA."""

import numpy as np
import pytest

from dataset_spec.errors import FogtownError

BLACK_IMAGE = np.zeros((12, 16, 3))
TOP_ROWS = np.arange(12)[:, None] + np.zeros(16) < 4


def get_mad(results, condition="hazy", distance=None):
    return pytest.approx(255 * results.score("none", condition, "mad", distance).value, abs=1e-3)


@pytest.mark.parametrize(
    ("hazy", "clear"),
    [
        ("hazy/{}.png", "clear/{}.bmp"),
        ("Hazy/{}_0.8_0.2.png", "GT/{}.PNG"),
        ("hazy/{}_outdoor_hazy.png", "gt/{}_outdoor_GT.png"),
        ("input/a b {}.png", "target/A B {}.png"),
    ],
)
def test_pairs_are_matched_by_public_dataset_naming_conventions(hazy, clear, tmp_path, save_image, run_benchmark):
    for number, level in (("1", 0), ("10", 100), ("1_1", 200)):
        save_image(tmp_path / "set" / clear.format(number), BLACK_IMAGE + level)
        save_image(tmp_path / "set" / hazy.format(number), BLACK_IMAGE + level + 7)
    assert get_mad(run_benchmark(tmp_path / "set", "none")) == 7


@pytest.mark.parametrize(
    ("directory", "mask"), [("sky", 255 * TOP_ROWS), ("mask", 255 * ~TOP_ROWS), ("masks", ~TOP_ROWS)]
)
def test_masks_exclude_pixels_unless_with_sky(directory, mask, tmp_path, save_image, run_benchmark):
    for name, pixels in {
        "clear": BLACK_IMAGE,
        "hazy": BLACK_IMAGE + 10 + 90 * TOP_ROWS[..., None],
        directory: mask,
    }.items():
        save_image(tmp_path / f"set/{name}/a.png", pixels)
    assert get_mad(run_benchmark(tmp_path / "set", "none")) == 10
    assert get_mad(run_benchmark(tmp_path / "set", "none", with_sky=True)) == 40


def test_all_sky_image_is_excluded_from_mean(tmp_path, save_image, run_benchmark):
    for scene, sky in enumerate((0, 255)):
        for name, level in {"clear": 0, "hazy": 10 + sky / 2, "sky": sky}.items():
            save_image(tmp_path / f"set/{name}/{scene}.png", BLACK_IMAGE + level)
    assert get_mad(run_benchmark(tmp_path / "set", "none")) == 10


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"hazy/a.png": BLACK_IMAGE, "clear/b.png": BLACK_IMAGE}, r"clear has no image for .*a\.png"),
        ({"hazy/a.png": BLACK_IMAGE, "clear/a.png": BLACK_IMAGE[1:]}, "is 16x11, but its hazy image is 16x12"),
        ({"hazy/a.png": BLACK_IMAGE, "clear/a.png": BLACK_IMAGE, "clear/a.jpg": BLACK_IMAGE}, "remove one"),
        ({"hazy/a.png": BLACK_IMAGE, "clear/a.png": BLACK_IMAGE, "gt/a.png": BLACK_IMAGE}, "rename one"),
        ({"a.png": BLACK_IMAGE}, "no directories named hazy and clear"),
        ({"LIma-000001.png": BLACK_IMAGE, "U080-000002.png": BLACK_IMAGE}, "LIma-000002.png should be beside it"),
        ({"LIma-000001.png": BLACK_IMAGE}, "nothing to score"),
    ],
)
def test_invalid_layouts_raise_descriptive_errors(files, message, tmp_path, save_image, run_benchmark):
    for name, pixels in files.items():
        save_image(tmp_path / "set" / name, pixels)
    with pytest.raises(FogtownError, match=message):
        run_benchmark(tmp_path / "set", "none")


@pytest.mark.parametrize(("sky_m", "bom", "newline"), [(1000, "", "\n"), (500, "\ufeff", "\r\n")])
def test_frida_layout_provides_conditions_and_distances(sky_m, bom, newline, tmp_path, save_image, run_benchmark):
    directory, metres = tmp_path / "set/frida", np.where(TOP_ROWS, sky_m, np.where(np.arange(16) < 8, 5, 60))
    save_image(directory / "LIma-000001.png", BLACK_IMAGE)
    for level, kind in enumerate(("U080", "K080", "L080", "M080"), 1):
        save_image(directory / f"{kind}-000001.png", BLACK_IMAGE + level * np.minimum(metres, 63)[..., None])
    rows = [" ".join(map(str, 1000 * row)) for row in metres]
    (directory / "Dmap-000001.fdd").write_bytes((bom + newline.join(["% depth", *rows, ""])).encode())
    results = run_benchmark(directory.parent, "none", airlight=True)
    assert results.conditions == ["U080", "K080", "L080", "M080", "all weather"]
    assert (get_mad(results, "U080"), get_mad(results, "K080", "0-10 m"), get_mad(results, "K080", "50-100 m")) == (
        32.5,
        10,
        120,
    )
    (directory / "Dmap-000001.fdd").write_text("1 2 x")
    with pytest.raises(FogtownError, match=r"Dmap-000001\.fdd is not rows of millimetres"):
        run_benchmark(directory, "none")
