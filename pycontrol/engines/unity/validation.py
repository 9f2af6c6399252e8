"""Validates a scene received over a socket before it reaches kernels, which do no bounds checking."""

from typing import Any

import numpy as np

from pycontrol.engines.unity.protocol import MAX_FRAME_SIDE, Fields, has_dtype_and_shape
from pycontrol.scene.model import FrameState, Mesh, Scene

_MAX_TEXTURE_SIDE = 16384
# Products of larger values overflow float32, and a texture lookup would use the result as an index.
_MAX_MAGNITUDE = 1e10


def validate_magnitudes(fields: Fields) -> None:
    for name, value in fields.items():
        if not isinstance(value, str) and not np.abs(value).max(initial=0) <= _MAX_MAGNITUDE:
            raise ValueError(f"'{name}' holds numbers that are not finite, or are beyond {_MAX_MAGNITUDE:g}")


def validate_texture(texels: Any) -> np.ndarray:
    _validate_array("texels", texels, np.uint8, (None, None, 3))
    if any(side.bit_count() != 1 or side > _MAX_TEXTURE_SIDE for side in texels.shape[:2]):
        raise ValueError(f"the width and height of 'texels' must be powers of two up to {_MAX_TEXTURE_SIDE}")
    return texels


def validate_mesh(mesh: Mesh) -> Mesh:
    _validate_array("positions", mesh.positions, np.floating, (None, 3))
    vertex_count = len(mesh.positions)
    for name, width in ("normals", 3), ("uvs", 2), ("colors", 3):
        _validate_array(name, getattr(mesh, name), np.floating, (vertex_count, width))
    _validate_array("triangles", mesh.triangles, np.integer, (None, 3), upper_bound=vertex_count)
    _validate_array(
        "material_ids", mesh.material_ids, np.integer, (len(mesh.triangles),), upper_bound=len(mesh.materials)
    )
    _validate_array("labels", mesh.labels, np.integer, (len(mesh.triangles),), upper_bound=256)
    _validate_array("thin_segments", mesh.thin_segments, np.floating, (None, 7))
    if mesh.skin:
        _validate_array("skin.joints", mesh.skin.joints, np.integer, (vertex_count, None), upper_bound=2**16)
        _validate_array("skin.weights", mesh.skin.weights, np.floating, mesh.skin.joints.shape)
    return mesh


def validate_scene(scene: Scene) -> Scene:
    for instance in scene.instances[:1]:
        _validate_array("instances.world_from_mesh", instance.world_from_mesh, np.floating, (4, 4))
    sky = scene.daylight.sky
    _validate_array("daylight.sky", sky, np.float32, (None, None, 3))
    if not 2 <= len(sky) == sky.shape[1]:
        raise ValueError("'daylight.sky' must be square, and at least 2 texels wide")
    return scene


def validate_frame_state(state: FrameState, scene: Scene) -> FrameState:
    camera, slot_count = state.camera, len(scene.instances)
    if not (0 < camera.width <= MAX_FRAME_SIDE and 0 < camera.height <= MAX_FRAME_SIDE):
        raise ValueError(f"'camera.width' and 'camera.height' must be from 1 to {MAX_FRAME_SIDE} pixels")
    _validate_array("camera.intrinsics", camera.intrinsics, np.number, (3, 3))
    _validate_array("camera.world_from_camera", camera.world_from_camera, np.number, (4, 4))
    rotation = camera.world_from_camera[:3, :3]
    if camera.intrinsics.diagonal().min() < 1e-3 or not np.allclose(rotation.T @ rotation, np.eye(3), atol=1e-3):
        raise ValueError("the camera needs positive focal lengths and a rigid pose")
    _validate_array("world_from_mesh", state.world_from_mesh, np.floating, (slot_count, 4, 4))
    _validate_array("lamps", state.lamps, np.uint8, (slot_count,))
    for slot, bones in state.bones.items():
        _validate_array("bones.rows", bones, np.floating, (None, 4, 4))
        skin = scene.instances[slot].mesh.skin if 0 <= slot < slot_count else None
        if skin is None or len(bones) <= skin.joints.max(initial=0):
            raise ValueError(f"slot {slot} has no skin, or needs more bones")
    return state


def _validate_array(
    name: str, value: Any, dtype: type, shape: tuple[int | None, ...], upper_bound: int | None = None
) -> None:
    if not has_dtype_and_shape(value, dtype, shape):
        raise ValueError(f"'{name}' is not {dtype.__name__} {shape}")
    if upper_bound is not None and value.size and not 0 <= value.min() <= value.max() < upper_bound:
        raise ValueError(f"'{name}' holds an index outside 0 to {upper_bound - 1}")
