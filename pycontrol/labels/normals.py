"""Geometric (face) normals, which agree with depth."""

import numpy as np

from pycontrol.jit import kernel
from pycontrol.labels.surfaces import VisibleSurfaces
from pycontrol.labels.vectors import cross, dot, load_triangle, subtract, transform_point


def compute_normals(surfaces: VisibleSurfaces) -> np.ndarray:
    """float32 (H, W, 3): unit vectors in the camera's frame, on the side that faces it. Zero on sky."""
    triangle_ids = surfaces.capture.triangle
    image = np.zeros((triangle_ids.size, 3), np.float32)
    camera_from_world = np.linalg.inv(surfaces.camera.world_from_camera)
    for instance_index in surfaces.visible_instance_indices:
        geometry = surfaces.get_positions(instance_index), surfaces.instances[instance_index].mesh.triangles
        camera_from_mesh = camera_from_world @ surfaces.get_world_from_mesh(instance_index)
        _write_face_normals(
            surfaces.get_pixels(instance_index), triangle_ids.ravel(), *geometry, camera_from_mesh, image
        )
    return image.reshape(*triangle_ids.shape, 3)


@kernel
def _write_face_normals(
    pixels: np.ndarray,
    triangle_ids: np.ndarray,
    positions: np.ndarray,
    triangles: np.ndarray,
    camera_from_mesh: np.ndarray,
    image: np.ndarray,
) -> None:
    triangle, normal, scale = -1, (0.0, 0.0, 0.0), 0.0
    for pixel in pixels:
        if triangle_ids[pixel] != triangle:
            triangle = triangle_ids[pixel]
            a, b, c = load_triangle(positions, triangles, triangle)
            normal = transform_point(camera_from_mesh, cross(subtract(b, a), subtract(c, a)), 0.0)
            is_back_facing = dot(normal, transform_point(camera_from_mesh, a, 1.0)) > 0
            scale = (-1.0 if is_back_facing else 1.0) / max(np.sqrt(dot(normal, normal)), 1e-30)
        for axis in range(3):
            image[pixel, axis] = normal[axis] * scale
