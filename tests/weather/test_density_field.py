import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from pycontrol.weather import apply_weather
from pycontrol.weather.density_field import build_density_textures, compute_texels_from_world
from tests.oracles.synthetic_scenes import make_camera
from tests.oracles.weather import compute_world_rays, make_flat_view, make_medium

CAMERA = make_camera((0, 0, 1.5), (1, 0, 1.6), width=320, height=180, focal=190.0)


def compute_optical_depth(camera, depth, situation=None, **settings):
    medium = make_medium(camera, situation, **{"visibility_m": 150, "patchiness": 1} | settings)
    return -np.log(apply_weather(make_flat_view(camera, depth), medium)["transmission"])


@pytest.mark.parametrize("layer_m", [None, 8])
def test_the_transmission_is_the_integral_of_the_field(layer_m):
    rng = np.random.default_rng(0)
    depth, pixels = rng.uniform(3, 90, (180, 320)), (rng.integers(0, 110, 300), rng.integers(0, 320, 300))
    medium = make_medium(CAMERA, {"seed": 4}, visibility_m=150, patchiness=1, layer_height_m=layer_m)
    ends = (compute_world_rays(CAMERA) * depth[..., None])[pixels]
    points = CAMERA.world_from_camera[:3, 3] + ends[:, None] * (np.arange(600)[:, None] + 0.5) / 600
    density = np.exp(-points[..., 2] / (layer_m or np.inf))
    for transform, texture in zip(compute_texels_from_world(medium), build_density_textures(1.0), strict=True):
        texels = np.moveaxis(points @ transform[:, :3].T + transform[:, 3], -1, 0)
        density *= map_coordinates(texture[..., 0], texels, order=1, mode="grid-wrap")
    expected = 0.05 ** (density.mean(axis=1) * np.linalg.norm(ends, axis=1) / 150)
    error = np.abs(apply_weather(make_flat_view(CAMERA, depth), medium)["transmission"][pixels] - expected)
    assert error.mean() < 0.007 and error.max() < 0.04


def test_density_field_preserves_mean_optical_depth():
    camera = make_camera(width=16, height=9, focal=8.0)
    uniform = compute_optical_depth(camera, 40, patchiness=1e-9)
    ratios = np.array([compute_optical_depth(camera, 40, {"seed": seed}) / uniform for seed in range(80)])
    assert ratios.mean() == pytest.approx(1, abs=0.08) and ratios.std() > 0.3


def test_density_field_is_advected_by_wind():
    drifted = make_camera((30, -20, 1.5), (31, -20, 1.6), width=320, height=180, focal=190.0)
    first = compute_optical_depth(CAMERA, 40, wind_m_s=(3, -2))
    np.testing.assert_allclose(compute_optical_depth(drifted, 40, {"time_s": 10}, wind_m_s=(3, -2)), first, atol=2e-3)
    assert np.abs(compute_optical_depth(CAMERA, 40, {"time_s": 10}, wind_m_s=(3, -2)) - first).mean() > 0.1


def test_optical_depth_is_additive_along_ray():
    def compute_segment_optical_depth(start, length):
        camera = make_camera((start, 0, 1.5), (start + 1, 0, 1.5), width=3, height=3)
        return compute_optical_depth(camera, length)[1, 1]

    for start in range(0, 200, 25):
        assert compute_segment_optical_depth(start, 25) + compute_segment_optical_depth(
            start + 25, 35
        ) == pytest.approx(compute_segment_optical_depth(start, 60), abs=0.04)


def test_transmission_is_stereo_consistent():
    right = make_camera((0, -0.3, 1.5), (1, -0.3, 1.6), width=320, height=180, focal=190.0)
    left_t, right_t = np.exp(-compute_optical_depth(CAMERA, 28.5)), np.exp(-compute_optical_depth(right, 28.5))
    assert np.abs(left_t[:, 2:] - right_t[:, :-2]).mean() < 0.1 * left_t.std()
