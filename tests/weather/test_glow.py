import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_spec.optics import Rays, compute_extinction, henyey_greenstein
from pycontrol.weather.compositor import FogCompositor
from pycontrol.weather.scattering import integrate_single_scattering
from tests.oracles.synthetic_scenes import make_camera
from tests.oracles.weather import make_flat_view, make_lit_view, make_medium, make_spot_light

SINGLE_RAY_CAMERA = make_camera(width=1, height=1)


def render_glow(view, camera, **settings):
    return FogCompositor(view, make_medium(camera, airlight=0, **settings)).compute_radiance()


@pytest.mark.parametrize(
    ("beta", "lamp_m", "angle_deg", "surface_m", "expected"),
    [(0.02, 30, 5, 100, 9.030181e-4), (0.02, 30, 20, 100, 1.690907e-4), (0.06, 20, 10, 15, 1.867312e-4)],
)
def test_point_light_matches_closed_form_of_sun_et_al(beta, lamp_m, angle_deg, surface_m, expected):
    angle = np.radians(angle_deg)
    point_light = make_spot_light((lamp_m * np.cos(angle), lamp_m * np.sin(angle), 0), intensity=1000)
    view = make_lit_view(SINGLE_RAY_CAMERA, surface_m, [point_light])
    medium = make_medium(SINGLE_RAY_CAMERA, visibility_m=compute_extinction(1) / beta, asymmetry=0)
    # The closed form has no shadows, so the lamp is taken from an unoccluded view.
    lamps = FogCompositor(make_lit_view(SINGLE_RAY_CAMERA, np.inf, [point_light]), medium).lamps.rows
    ray = Rays(*(component.ravel() for component in Rays.from_depth_map(view.depth, SINGLE_RAY_CAMERA.intrinsics)))
    assert integrate_single_scattering(lamps, ray, 0) / 1000 == pytest.approx(expected, rel=0.003)


def test_the_phase_function_has_its_known_values():
    cosines = np.cos(np.radians([0, 10, 30, 90, 180]))
    assert henyey_greenstein(cosines, 0.85) == pytest.approx([6.543, 2.079, 0.1764, 0.0098, 0.0035], rel=0.01)


@given(st.integers(0, 10_000))
def test_spot_light_scattering_matches_ray_marching(seed):
    rng = np.random.default_rng(seed)
    position, outer = rng.uniform((-5, 1, -4), (40, 6, 4)), rng.uniform(0.15, 1.5)
    direction = np.array([rng.uniform(1, 50), 0, 0]) - position + rng.normal(size=3)
    light = make_spot_light(position, direction / np.linalg.norm(direction), 0.3 * outer, outer, intensity=1e4)
    distance = (np.arange(40_000) + 0.5) / 100
    light_to_sample = distance[:, None] * (1, 0, 0) - position
    light_distance, beta = np.linalg.norm(light_to_sample, axis=1), compute_extinction(120)
    cone = (
        (light_to_sample @ light["direction"] / light_distance - np.cos(outer)) / (np.cos(0.3 * outer) - np.cos(outer))
    ).clip(0, 1) ** 2
    integrand = (
        beta
        * 1e4
        * cone
        / light_distance**2
        * henyey_greenstein(-light_to_sample[:, 0] / light_distance, 0.85)
        * np.exp(-beta * (light_distance + distance))
    )
    actual = render_glow(make_lit_view(SINGLE_RAY_CAMERA, np.inf, [light]), SINGLE_RAY_CAMERA, visibility_m=120)
    assert actual == pytest.approx(integrand.sum() / 100, rel=0.03, abs=3e-4)


def make_street_view(camera):
    lights = [make_spot_light((x, y, 6), (0, 0, -1), 0.9, 1.4, 200) for x in (12, 30, 55) for y in (-4, 5)]
    lights.append(make_spot_light((25, 2, 0.7), (-0.99, 0, -0.14), 0.05, 0.3, 500))
    rows = np.arange(camera.height)[:, None] - camera.intrinsics[1, 2]
    depth = np.where(rows > 0, 1.5 * camera.intrinsics[0, 0] / np.abs(rows), np.inf).repeat(camera.width, axis=1)
    depth[:, 101:103], depth[60:200, 500:590] = np.minimum(depth[:, 101:103], 7), 9
    return make_lit_view(camera, depth, lights)


def test_interpolated_glow_matches_per_ray_integration():
    camera = make_camera((0, 0, 1.5), (1, 0, 1.5), 640, 360, focal=380.0)
    view = make_street_view(camera)
    compositor = FogCompositor(view, make_medium(camera, airlight=0, visibility_m=100))
    rays = Rays(
        *(component.ravel() for component in np.broadcast_arrays(*Rays.from_depth_map(view.depth, camera.intrinsics)))
    )
    exact = integrate_single_scattering(compositor.lamps.rows, rays, 0.85).reshape(360, 640, 3)
    error = np.abs(compositor.compute_radiance() - exact) / (exact + 0.01)
    assert exact.max() > 1 and error.mean() < 0.003 and error.max() < 0.15


def test_wall_occludes_halo_and_thin_pole_does_not():
    camera = make_camera(width=161, height=121)
    lamp, pole = [make_spot_light((30, 0, 0), intensity=300)], np.full((121, 161), np.inf)
    pole[:, 80] = 10
    unoccluded, behind_pole, behind_wall = (
        render_glow(make_lit_view(camera, depth, lamp), camera, visibility_m=100)[60, 84, 0]
        for depth in (np.inf, pole, 10)
    )
    assert behind_pole == pytest.approx(unoccluded, rel=0.01) and behind_wall < 0.01 * unoccluded


def test_glow_is_zero_without_lamps_or_with_zero_lamp_glow():
    lamp = make_lit_view(SINGLE_RAY_CAMERA, np.inf, [make_spot_light((9, 1, 0), intensity=99)])
    assert render_glow(lamp, SINGLE_RAY_CAMERA).min() > 0.01
    assert (
        not render_glow(lamp, SINGLE_RAY_CAMERA, lamp_glow=0).any()
        and not render_glow(make_flat_view(SINGLE_RAY_CAMERA, np.inf), SINGLE_RAY_CAMERA).any()
    )
