import numpy as np
import pytest

from dataset_spec import optics
from dataset_spec.conditions import WeatherSpec
from dataset_spec.medium import ParticipatingMedium, ViewContext

# The rays of the three columns have x/z = 0, 0.75 and 1.5.
INTRINSICS = np.array([[4 / 3, 0, 0], [0, 1, 0], [0, 0, 1]])


def test_transmission_follows_the_ray_length_and_is_zero_on_sky():
    depth = np.array([[100, 160, np.inf]], np.float32)
    # The second ray is 160 * 1.25 = 200 m long, which is twice the visibility.
    expected = np.array([[0.05, 0.0025, 0]], np.float32)
    np.testing.assert_allclose(optics.transmission(depth, INTRINSICS, 100), expected, rtol=1e-5, strict=True)


@pytest.mark.parametrize("visibility_m", [0.001, 150, 1e9])
def test_transmission_equals_that_of_a_homogeneous_medium(visibility_m):
    depth = np.random.default_rng(0).uniform(0.1, 500, (37, 67)).astype(np.float32)
    depth[0, :2] = np.inf, np.finfo(np.float32).max
    medium = ParticipatingMedium(WeatherSpec(visibility_m=visibility_m), ViewContext(np.eye(4), np.ones(3)))
    expected = medium.compute_transmission(optics.Rays.from_depth_map(depth, INTRINSICS))
    np.testing.assert_array_equal(optics.transmission(depth, INTRINSICS, visibility_m), expected, strict=True)
