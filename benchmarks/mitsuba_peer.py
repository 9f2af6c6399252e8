"""Mitsuba 3 and Open Image Denoise, drawing the clear image of one of our frames."""

import math

import mitsuba as mi
import numpy as np

from benchmarks.peer_scene import FlatMesh, flatten_scene, make_panorama
from pycontrol.scene.model import Camera, FrameState, Scene

# Mitsuba's camera has x left and y up, and its environment maps have y up.
_OPTICAL_FROM_MITSUBA = np.diag([-1.0, -1.0, 1.0, 1.0])
_WORLD_FROM_ENVIRONMENT = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


def load_scene(scene: Scene, state: FrameState, bsdf: dict | None = None, sky: dict | None = None) -> mi.Scene:
    """Call `mitsuba.set_variant` first. `bsdf` replaces the diffuse vertex colours, and `sky` the sky's map."""
    light = scene.daylight
    return mi.load_dict(
        {
            "type": "scene",
            "mesh": _convert_mesh(flatten_scene(scene, state), bsdf),
            "sensor": _make_sensor(state.camera),
            "sky": sky
            or {
                "type": "envmap",
                "bitmap": mi.Bitmap(make_panorama(light)),
                "to_world": mi.ScalarTransform4f(_WORLD_FROM_ENVIRONMENT),
            },
            "sun": {
                "type": "directional",
                "direction": (-light.sun_direction).tolist(),
                "irradiance": {"type": "rgb", "value": light.sun_irradiance.tolist()},
            },
        }
    )


def load_fastest_scene(scene: Scene, state: FrameState) -> mi.Scene:
    """The same triangles with one two-sided diffuse material, under a constant sky and the sun."""
    sky = {"type": "constant", "radiance": {"type": "rgb", "value": scene.daylight.sky.mean(axis=(0, 1)).tolist()}}
    return load_scene(scene, state, {"type": "twosided", "inner": {"type": "diffuse"}}, sky)


def render_denoised(scene: mi.Scene, camera: Camera, seed: int) -> np.ndarray:
    """Path depth 3 and 4 samples, then the denoiser's fast setting. Albedo and normal guides would cost it more."""
    import pyoidn

    parameters = mi.traverse(scene.sensors()[0])
    parameters["to_world"] = mi.ScalarTransform4f(camera.world_from_camera @ _OPTICAL_FROM_MITSUBA)
    parameters.update()
    image = mi.render(scene, integrator=mi.load_dict({"type": "path", "max_depth": 3}), spp=4, seed=seed)
    return pyoidn.denoise(np.array(image), hdr=True, quality="fast")


def _convert_mesh(mesh: FlatMesh, bsdf: dict | None) -> mi.Mesh:
    diffuse = {"type": "diffuse", "reflectance": {"type": "mesh_attribute", "name": "vertex_color"}}
    flat = mi.Mesh("city", face_normals=True)
    flat.from_fields(mi.TensorXu(mesh.triangles.astype(np.uint32)), mi.TensorXf(mesh.positions))
    if bsdf is None:
        flat.add_attribute("vertex_color", mi.TensorXf(mesh.colors))
    flat.set_bsdf(mi.load_dict(bsdf or {"type": "twosided", "inner": diffuse}))
    return flat


def _make_sensor(camera: Camera) -> dict:
    return {
        "type": "perspective",
        "fov": math.degrees(2 * math.atan(camera.width / 2 / camera.intrinsics[0, 0])),
        "far_clip": 1e5,
        "to_world": mi.ScalarTransform4f(camera.world_from_camera @ _OPTICAL_FROM_MITSUBA),
        "film": {"type": "hdrfilm", "width": camera.width, "height": camera.height, "rfilter": {"type": "box"}},
    }
