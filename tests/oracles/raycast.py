"""A naive float64 reference ray caster that shares no code with the engine or the labels."""

import numpy as np


def intersect_triangles(corners, directions):
    """Moller-Trumbore for rays from the origin: the ray parameter (infinite on a miss) and two barycentrics."""
    a, ab, ac = corners[..., 0, :], corners[..., 1, :] - corners[..., 0, :], corners[..., 2, :] - corners[..., 0, :]
    p, q = np.cross(directions, ac), np.cross(-a, ab)
    with np.errstate(divide="ignore", invalid="ignore"):
        inverse = 1 / _dot(ab, p)
        u, v, t = _dot(-a, p) * inverse, _dot(directions, q) * inverse, _dot(ac, q) * inverse
        return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t > 0), t, np.inf), u, v


def find_nearest_hits(corners, directions):
    """For each ray: its parameter, the triangle, and the weights of that triangle's corners."""
    flat = directions.reshape(-1, 3)
    triangle = np.concatenate(
        [
            intersect_triangles(corners, rays[:, None])[0].argmin(axis=1)
            for rays in np.array_split(flat, len(flat) // 500 + 1)
        ]
    ).reshape(directions.shape[:-1])
    t, u, v = intersect_triangles(corners[triangle], directions)
    with np.errstate(invalid="ignore"):
        return t, triangle, np.stack([1 - u - v, u, v], axis=-1)


def render_mesh_depth(vertices, faces, intrinsics, width, height):
    """Depth at every pixel, testing each triangle only against the rays in its bounding rectangle."""
    depth, z = np.full((height, width), np.inf), vertices[:, 2]
    faces = faces[(z[faces] > 0).any(axis=1)]
    pixels = project_points(intrinsics, np.column_stack([vertices[:, :2], np.maximum(z, 1e-9)]))
    a, b, c = (pixels[corner] for corner in faces.T)
    low, high = np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)
    # A triangle that crosses the camera's plane runs off the image on whichever side it crosses.
    crossing = np.flatnonzero((z[faces] <= 0).any(axis=1))
    crossing_xy = vertices[faces[crossing], :2]
    low[crossing] = np.where((crossing_xy < 0).any(axis=1), -1, low[crossing])
    high[crossing] = np.where((crossing_xy > 0).any(axis=1), 1e9, high[crossing])
    first = np.ceil(low.clip(0, (width, height))).astype(int)
    size = np.floor(high.clip(-1, (width - 1, height - 1))).astype(int) + 1 - first
    counts = size.clip(0).prod(axis=1)
    face = np.repeat(np.arange(len(faces)), counts)
    row_offset, column_offset = np.divmod(np.arange(len(face)) - (counts.cumsum() - counts)[face], size[face, 0])
    rows, columns = first[face, 1] + row_offset, first[face, 0] + column_offset
    rays = np.column_stack([columns, rows, np.ones(len(rows))]) @ np.linalg.inv(intrinsics).T
    np.minimum.at(depth, (rows, columns), intersect_triangles(vertices[faces[face]], rays)[0])
    return depth


def make_pixel_grid(width, height):
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1).astype(float)


def make_pixel_rays(intrinsics, width, height):
    """(H, W, 3), with z = 1."""
    return np.dstack([make_pixel_grid(width, height), np.ones((height, width))]) @ np.linalg.inv(intrinsics).T


def project_points(intrinsics, points):
    return (points @ intrinsics.T)[..., :2] / points[..., 2:]


def transform_points(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def unproject_to_world(view):
    """Unproject anything with depth, intrinsics and a pose. Sky gives NaN."""
    depth = np.where(np.isfinite(view.depth), view.depth, np.nan)
    return transform_points(
        view.world_from_camera, make_pixel_rays(view.intrinsics, *depth.shape[::-1]) * depth[..., None]
    )


def compute_static_flow(view, other):
    """The flow that follows from depth and the two poses alone."""
    points = transform_points(np.linalg.inv(other.world_from_camera), unproject_to_world(view))
    return project_points(other.intrinsics, points) - make_pixel_grid(*view.depth.shape[::-1])


def get_camera_space_triangles(scene, state):
    """Every posed triangle of a small scene, as (T, 3, 3) in camera space, and the instance index of each."""
    corners = []
    for instance_index, instance in enumerate(scene.instances):
        mesh, positions = instance.mesh, instance.mesh.positions.astype(float)
        if instance_index in state.bones:
            blended = np.einsum(
                "vk,vkij->vij", mesh.skin.weights, state.bones[instance_index][mesh.skin.joints].astype(float)
            )
            positions = np.einsum("vij,vj->vi", blended[:, :3, :3], positions) + blended[:, :3, 3]
        camera_from_mesh = np.linalg.inv(state.camera.world_from_camera) @ state.world_from_mesh[instance_index]
        corners.append(transform_points(camera_from_mesh, positions)[mesh.triangles])
    return np.concatenate(corners), np.repeat(
        np.arange(len(corners)), [len(instance_corners) for instance_corners in corners]
    )


def _dot(a, b):
    return np.einsum("...i,...i->...", a, b)
