import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec import srgb
from pycontrol import FogtownError, add_fog, fill_depth
from tests.oracles.weather import encode_srgb_levels


def simulate_lidar(depth):
    """Every third row below the wall's middle, with gaps, and nothing from the sky."""
    sample_mask = np.random.default_rng(1).random(depth.shape) < 0.6
    sample_mask[:45] = sample_mask[1::3] = sample_mask[2::3] = False
    return np.where(sample_mask & np.isfinite(depth), depth, 0)


@pytest.mark.parametrize(
    ("dtype", "max_value", "tolerance"), [(np.uint8, 255, 0.56), (np.uint16, 65535, 0.03), ("f4", 1, 0.03)]
)
def test_fog_matches_koschmieder_model_at_every_bit_depth(street, dtype, max_value, tolerance):
    image = (street.image * (max_value / 255)).astype(dtype)
    foggy = add_fog(image, street.depth, 90, fov_deg=90, airlight=(0.5, 0.6, 0.7))
    rows, columns = np.indices(street.depth.shape)
    distance = street.depth * np.sqrt(1 + ((columns - 99.5) ** 2 + (rows - 59.5) ** 2) / 100**2)
    t = 0.05 ** (distance[..., None] / 90)
    expected = encode_srgb_levels(srgb.decode(street.image / 255) * t + np.array([0.5, 0.6, 0.7]) * (1 - t))
    assert foggy.dtype == dtype and np.abs(foggy * (255 / max_value) - expected).max() < tolerance


def test_greyscale_and_alpha_are_preserved(street):
    grey, alpha = street.image[..., 1], street.image[..., 0]
    expected = add_fog(np.dstack([grey] * 3), street.depth, 60)
    assert np.array_equal(add_fog(grey, street.depth, 60), expected[..., 0])
    assert np.array_equal(add_fog(np.dstack([grey, alpha]), street.depth, 60), np.dstack([expected[..., 0], alpha]))
    assert np.array_equal(add_fog(np.dstack([grey] * 3 + [alpha]), street.depth, 60), np.dstack([expected, alpha]))


def test_airlight_follows_sky_brightness_with_reduced_saturation(street):
    day, dusk = (add_fog(image, street.depth, 50)[0, -1].astype(int) for image in (street.image, street.image // 3))
    assert 210 < day[0] < day[2] < day[0] + 12 and abs(dusk[1] - 220 / 3) < 3


def test_lidar_completion_respects_edges_and_sky_is_infinite(street):
    sparse = simulate_lidar(street.depth)
    completed, non_sky = fill_depth(street.image, sparse), np.isfinite(street.depth)
    assert np.array_equal(np.isinf(completed), ~non_sky) and np.array_equal(completed[sparse > 0], sparse[sparse > 0])
    error = np.abs(np.log(completed[non_sky] / street.depth[non_sky]))
    assert np.median(error) < 0.02 and np.mean(error > 0.2) < 0.04
    # The post rises far above the last measured row, and keeps its own depth against the wall.
    assert completed[15:44, 63:77] == pytest.approx(8, rel=0.15) and completed[28:44, 84:140] == pytest.approx(
        40, rel=0.15
    )


def test_depth_holes_cause_no_artefacts_and_inputs_are_not_modified(street):
    holes = street.depth.copy()
    for value, fraction in ((np.nan, 0.05), (0, 0.05), (-1, 0.02)):
        holes[np.random.default_rng(int(fraction * 100) + (value == 0)).random(holes.shape) < fraction] = value
    holes.flags.writeable = False
    error = np.abs(add_fog(street.image, holes, 80).astype(int) - add_fog(street.image, street.depth, 80))
    assert np.mean(error > 8) < 0.002


def test_soft_edge_against_white_sky_has_no_halo():
    light = np.tile(np.interp(np.arange(40), (19, 22), (0.02, 1)), (40, 1))
    depth = np.zeros((40, 40))
    depth[::2, :12] = 30
    foggy = add_fog(srgb.srgb_from_linear(light), depth, 100, airlight=0.4)
    assert foggy[:, -1] == pytest.approx(encode_srgb_levels(0.4), abs=1) and foggy.max() <= foggy[0, -1] + 3


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 999))
def test_any_small_image_with_one_measurement_is_filled(width, height, seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (height, width, 3), np.uint8) | np.uint8(250 * (seed % 2))
    depth = np.zeros((height, width))
    depth[rng.integers(height), rng.integers(width)] = 12
    completed = fill_depth(image, depth)
    assert (
        completed[np.isfinite(completed)] == pytest.approx(12, rel=1e-3)
        and add_fog(image, depth, 50).shape == image.shape
    )


def test_snow_is_determined_by_seed(street):
    first, repeated, other = (add_fog(*street, preset="snow", seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, repeated) and not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("modify_inputs", "message"),
    [
        (lambda image, depth: (image, depth[:60, :100]), "the image is 200x120 but its depth is 100x60"),
        (lambda image, depth: (image.transpose(2, 0, 1), depth), "channels last"),
        (lambda image, depth: (image.astype(float), depth), "floats from 0 to 1"),
        (lambda image, depth: (image, np.ones_like(depth, np.uint16)), "scale differs"),
        (lambda image, depth: (image, depth / 99), "may be relative"),
        (lambda image, depth: (image, depth * 1000), "another unit"),
        (lambda image, depth: (image, image), "colour channels"),
    ],
)
def test_invalid_arrays_raise_descriptive_error(street, modify_inputs, message):
    with pytest.raises(FogtownError, match=message):
        add_fog(*modify_inputs(*street), 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"visibility_m": float("nan")}, "visibility_m"),
        ({"visibility": 5}, "did you mean 'visibility_m'"),
        ({"depth_format": "meters"}, "did you mean 'metres'"),
        ({"fov_deg": 200}, "fov_deg"),
        ({"intrinsics": np.eye(4)}, "intrinsics: expected"),
        ({"intrinsics": [[700, 0, 600], [0, 700, 180], [0, 0, 1]]}, "scale the calibration"),
        ({"seed": -1}, "seed"),
    ],
)
def test_invalid_options_raise_descriptive_error(street, options, message):
    with pytest.raises(FogtownError, match=message):
        add_fog(*street, **options)
