"""Synthetic views and participating media for the weather tests, built without an engine."""

import numpy as np

from dataset_spec import srgb
from dataset_spec.conditions import WeatherSpec
from dataset_spec.medium import ParticipatingMedium, ViewContext
from pycontrol.scene.capture import Capture, EdgeLayer
from pycontrol.scene.lights import LIGHT_DTYPE
from pycontrol.weather import StoredView, apply_weather
from tests.oracles import raycast
from tests.oracles.synthetic_scenes import make_camera


def render_weather_image(view, settings, airlight, develop_image=None):
    medium = ParticipatingMedium(settings, ViewContext(np.eye(4), np.array(airlight)))
    return apply_weather(view, medium, develop_image)["weather"]


def encode_srgb_levels(linear):
    return 255 * srgb.encode(np.clip(linear, 0, 1))


def make_two_surface_view(rng, count, max_radiance):
    near, far = rng.random((2, count, 3)) ** 3 * max_radiance
    coverage, near_depth = rng.integers(1, 16, (count, 1)) / 16, rng.uniform(2, 80, count)
    far_depth = np.where(rng.random(count) < 0.5, np.inf, near_depth + rng.uniform(1, 300, count))
    parts = (coverage[:, 0], near_depth, far_depth, coverage * near)
    edges = EdgeLayer(np.arange(count, dtype=np.int32), *(part.astype(np.float32) for part in parts))
    radiance, ids = (coverage * near + (1 - coverage) * far)[None].astype(np.float32), np.zeros((1, count), np.int32)
    intrinsics = make_camera(width=count, height=1, focal=count).intrinsics
    view = StoredView.from_capture(Capture(radiance, edges.far_depth[None], ids, ids, edges), intrinsics)
    return view, [(coverage, near, near_depth[None]), (1 - coverage, far, far_depth[None])]


def make_medium(camera, situation=None, **settings):
    return ParticipatingMedium(
        WeatherSpec(**settings), ViewContext(camera.world_from_camera, np.full(3, 0.7), **(situation or {}))
    )


def make_flat_view(camera, depth, code=0):
    depth = np.broadcast_to(depth, (camera.height, camera.width)).astype(np.float32)
    return StoredView(np.full((*depth.shape, 3), code, np.uint8), depth, camera.intrinsics)


def compute_world_rays(camera):
    """(H, W, 3): each pixel's step in the world for one metre of depth."""
    return raycast.make_pixel_rays(camera.intrinsics, camera.width, camera.height) @ camera.world_from_camera[:3, :3].T


def make_spot_light(position, direction=(0, 0, -1), inner=None, outer=None, intensity=1.0):
    """A row of `LIGHT_DTYPE`: an isotropic point light unless `inner` and `outer` are set."""
    cosines = (-1.0, -2.0) if outer is None else np.cos([inner, outer])
    return np.array((position, cosines[0], direction, cosines[1], (intensity,) * 3, 0), LIGHT_DTYPE)


def make_lit_view(camera, depth, lights):
    view, empty = make_flat_view(camera, depth), np.empty(0, np.float32)
    edges = EdgeLayer(np.empty(0, np.int32), empty, empty, empty, np.empty((0, 3), np.float32))
    capture = Capture(np.zeros(view.rgb.shape, np.float32), view.depth, None, None, edges)
    return StoredView.from_capture(capture, camera.intrinsics, np.array(lights))
