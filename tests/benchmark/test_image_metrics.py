"""Dehazing's metrics against scikit-image."""

import numpy as np
import pytest
from scipy import ndimage
from skimage import color, metrics

from pycontrol.benchmark.tasks.image_metrics import ReferenceImage, compute_ciede2000


def generate_image_pair(kind):
    rng = np.random.default_rng(5)
    clear = rng.integers(0, 256, (130, 150, 3))
    smooth = ndimage.uniform_filter(clear, (5, 5, 1))
    return {
        "unrelated": (clear, rng.integers(0, 256, clear.shape)),
        "hazy": (smooth, 0.4 * smooth + (120, 125, 135)),
        "bright and flat": (250 + clear % 3, 251 + clear[::-1] % 2),
        "grey": (smooth[..., [0, 0, 0]], smooth[..., [1, 1, 1]]),
        "black and colour": (0 * clear, clear),
    }[kind]


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("kind", ["unrelated", "hazy", "bright and flat", "grey", "black and colour"])
def test_scores_match_scikit_image(kind, masked, tmp_path, save_image, run_benchmark):
    clear, hazy = (image.astype(np.uint8) for image in generate_image_pair(kind))
    non_sky = np.indices(clear.shape[:2]).sum(axis=0) >= 90 * masked
    for name, pixels in {"clear": clear, "hazy": hazy, "sky": 255 * ~non_sky}.items():
        save_image(tmp_path / f"set/{name}/a.png", pixels)
    similarity, similarities = metrics.structural_similarity(clear, hazy, channel_axis=2, full=True)
    difference = (clear[non_sky] - hazy[non_sky].astype(float)) / 255
    expected = {
        "mad": np.abs(difference).mean(),
        "msd": difference.mean(),
        "psnr": metrics.peak_signal_noise_ratio(clear[non_sky], hazy[non_sky]),
        "ssim": similarities[3:-3, 3:-3][non_sky[3:-3, 3:-3]].mean() if masked else similarity,
        "ciede2000": color.deltaE_ciede2000(color.rgb2lab(clear), color.rgb2lab(hazy))[non_sky].mean(),
    }
    results = run_benchmark(tmp_path / "set", "none")
    assert {key: results.score("none", "hazy", key).value for key in expected} == pytest.approx(expected, abs=1e-4)


def test_ciede2000_matches_scikit_image_per_colour():
    first, second = np.random.default_rng(1).uniform((0, -100, -100), (100, 100, 100), (2, 20_000, 3))
    np.testing.assert_allclose(compute_ciede2000(first.T, second.T), color.deltaE_ciede2000(first, second), atol=1e-4)


def test_identical_images_have_zero_error():
    image = generate_image_pair("hazy")[0].astype(np.uint8)
    maps = ReferenceImage(image).compute_error_maps(image)
    assert not maps["mad"].any() and maps["ciede2000"].max() < 1e-5
    np.testing.assert_allclose(maps["ssim"], 1, atol=1e-6)
