"""Encodes and decodes CAPTURE messages. A player's ids are validated before kernels use them as indices."""

import numpy as np

from pycontrol.engines.unity.protocol import LinkError, Message, MessageKind
from pycontrol.engines.unity.serialization import flatten_record
from pycontrol.jit import kernel
from pycontrol.scene.capture import Capture, EdgeLayer
from pycontrol.scene.model import Camera, Scene

# A GPU may round a vertex differently in two shaders, so that the passes disagree at a silhouette pixel.
_MAX_INCONSISTENT_FRACTION = 1e-4


def create_capture_message(capture: Capture, planes: list[str]) -> Message:
    fields_by_plane = {
        "radiance": {"radiance": capture.radiance},
        "depth": {"depth": capture.depth},
        "sky": {"sky": capture.sky},
        "ids": {"slot": capture.slot, "triangle": capture.triangle},
        "edges": flatten_record(capture.edges, "edges."),
    }
    return Message(
        MessageKind.CAPTURE, {name: value for plane in planes for name, value in fields_by_plane[plane].items()}
    )


def read_images(message: Message, camera: Camera) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Radiance, depth, the sky mask, slots and triangles, as they were sent."""
    shape = camera.height, camera.width
    return (
        message.get_array("radiance", np.float32, (*shape, 3)),
        message.get_array("depth", np.float32, shape),
        message.get_array("sky", np.uint8, shape) != 0,
        message.get_array("slot", np.int32, shape),
        message.get_array("triangle", np.int32, shape),
    )


def read_edges(message: Message, camera: Camera) -> EdgeLayer:
    pixels = message.get_array("edges.pixels", np.int32, (None,))
    if (np.diff(pixels, prepend=-1, append=camera.width * camera.height) <= 0).any():
        raise LinkError("returned edge pixels that are out of order or outside the frame")
    coverage, near, far = (
        message.get_array(f"edges.{name}", np.float32, pixels.shape)
        for name in ("near_coverage", "near_depth", "far_depth")
    )
    radiance = message.get_array("edges.near_radiance", np.float32, (len(pixels), 3))
    if not (((coverage >= 0) & (coverage <= 1) & (near > 0) & (far > 0)).all() and np.isfinite(radiance).all()):
        raise LinkError("returned edges whose coverage, depth or radiance is out of range")
    return EdgeLayer(pixels, coverage, near, far, radiance)


def read_depth(message: Message, camera: Camera) -> np.ndarray:
    depth = message.get_array("depth", np.float32, (camera.height, camera.width))
    if not depth.min() > 0:
        raise LinkError("returned a blank frame: its depth is zero, negative or not a number")
    return depth


class CaptureReader:
    def __init__(self, scene: Scene) -> None:
        self._triangle_counts = np.array([len(instance.mesh.triangles) for instance in scene.instances], np.int64)
        self._has_sky_radiance = bool(scene.daylight.sky.min() > 1e-3 and np.min(scene.daylight.ground) > 1e-3)

    def read_capture(self, message: Message, camera: Camera) -> Capture:
        radiance, _, sky, slot, triangle = read_images(message, camera)
        depth, max_radiance = read_depth(message, camera), radiance.max()
        if not np.isfinite(max_radiance) or (max_radiance <= 0 and self._has_sky_radiance and sky.any()):
            raise LinkError("returned a blank frame: its colours are all black, or not numbers")
        triangle_counts = self._triangle_counts
        inconsistent_count, invalid_id_count = _reconcile_sky_pixels(
            sky.ravel(), depth.ravel(), slot.ravel(), triangle.ravel(), triangle_counts
        )
        if inconsistent_count > max(1, _MAX_INCONSISTENT_FRACTION * sky.size):
            raise LinkError(
                f"returned a blank or corrupt frame: its mask, depth and ids disagree at {inconsistent_count} pixels"
            )
        if invalid_id_count:
            raise LinkError("returned ids of instances or triangles that the scene does not have")
        return Capture(radiance, depth, slot, triangle, read_edges(message, camera))


@kernel
def _reconcile_sky_pixels(
    sky: np.ndarray, depth: np.ndarray, slot: np.ndarray, triangle: np.ndarray, triangle_counts: np.ndarray
) -> tuple[int, int]:
    """Mark a pixel as sky in all planes if it is in any. Returns the counts of inconsistent pixels and invalid ids."""
    inconsistent_count = invalid_id_count = 0
    for pixel in range(len(sky)):
        sky_plane_count = int(sky[pixel]) + int(depth[pixel] == np.inf) + int(slot[pixel] < 0)
        if sky_plane_count:
            inconsistent_count += sky_plane_count < 3
            depth[pixel], slot[pixel], triangle[pixel] = np.inf, -1, -1
        elif slot[pixel] >= len(triangle_counts) or not 0 <= triangle[pixel] < triangle_counts[slot[pixel]]:
            invalid_id_count += 1
    return inconsistent_count, invalid_id_count
