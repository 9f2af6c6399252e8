"""Read an exported scene with trimesh, and ray cast it from the camera stored in the file."""

import io
import json
import struct

import numpy as np
import trimesh

from tests.oracles import raycast


def parse_glb(content):
    magic, version, length, text_length, kind = struct.unpack_from("<4sIII4s", content)
    assert (magic, version, length, kind, text_length % 4) == (b"glTF", 2, len(content), b"JSON", 0)
    buffer = memoryview(content)[28 + text_length :]
    assert struct.unpack_from("<I4s", content, 20 + text_length) == (len(buffer), b"BIN\0")
    return json.loads(content[20 : 20 + text_length]), buffer


def render_exported_depth(content, stride=1):
    """Depth at every `stride`-th pixel."""
    document, _ = parse_glb(content)
    (node,) = (node for node in document["nodes"] if "camera" in node)
    camera_extras = document["cameras"][node["camera"]]["extras"]
    camera_from_file = np.diag([1.0, -1, -1, 1]) @ np.linalg.inv(np.reshape(node["matrix"], (4, 4)).T)
    intrinsics = np.diag([1 / stride, 1 / stride, 1]) @ camera_extras["intrinsics"]
    width, height = (len(range(0, camera_extras[side], stride)) for side in ("width", "height"))
    scene = trimesh.load_scene(io.BytesIO(content), file_type="glb", process=False, skip_materials=True)
    depth = np.full((height, width), np.inf)
    for name in scene.graph.nodes_geometry:
        file_from_mesh, geometry = scene.graph[name]
        mesh = scene.geometry[geometry]
        vertices = raycast.transform_points(camera_from_file @ file_from_mesh, np.asarray(mesh.vertices))
        u, v, z = intrinsics @ vertices.T
        if all(inside.any() for inside in (z > 0, u > -z, v > -z, u < width * z, v < height * z)):
            mesh_depth = raycast.render_mesh_depth(vertices, np.asarray(mesh.faces), intrinsics, width, height)
            np.minimum(depth, mesh_depth, out=depth)
    return depth
