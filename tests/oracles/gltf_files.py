"""Write small glTF files using only the specification. Coordinates are glTF's: y up, facing +z."""

import base64
import io
import json
import struct
from collections import defaultdict

import numpy as np
import trimesh
from PIL import Image

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], np.float32)
SQUARE_UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)


class GltfFile:
    def __init__(self, **keys):
        self.json, self.buffer = defaultdict(list, asset={"version": "2.0"}, **keys), bytearray()

    def add_entry(self, kind, **entry):
        self.json[kind].append(entry)
        return len(self.json[kind]) - 1

    def add_buffer_view(self, content, **keys):
        index = self.add_entry("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=len(content), **keys)
        self.buffer += content + bytes(-len(content) % 4)
        return index

    def add_accessor(self, values, dtype=np.float32, **keys):
        values = np.asarray(values, dtype).reshape(len(values), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(values.shape[1], f"VEC{values.shape[1]}")
        storage_keys = {
            "bufferView": self.add_buffer_view(values.tobytes()),
            "componentType": COMPONENTS[values.dtype.name],
        }
        return self.add_entry("accessors", count=len(values), type=kind, **storage_keys, **keys)

    def add_texture(self, pixels, image_format="PNG", **sampler):
        Image.fromarray(np.asarray(pixels, np.uint8)).save(content := io.BytesIO(), image_format, lossless=True)
        image = self.add_entry(
            "images", bufferView=self.add_buffer_view(content.getvalue()), mimeType=f"image/{image_format.lower()}"
        )
        return {"index": self.add_entry("textures", source=image, sampler=self.add_entry("samplers", **sampler))}

    def add_mesh(self, positions, faces, material=None, name=None, **attributes):
        arrays = {"POSITION": positions, **attributes}
        accessors = {
            key: self.add_accessor(values, np.uint8 if "JOINTS" in key else np.float32)
            for key, values in arrays.items()
        }
        primitive = {
            "attributes": accessors,
            "indices": self.add_accessor(np.ravel(faces), np.uint16),
            "material": material,
        }
        return self.add_entry("meshes", primitives=[primitive], name=name)

    def add_box(self, size, centre=(0, 0, 0), material=None):
        shape = trimesh.creation.box(size)
        return self.add_mesh(shape.vertices + centre, shape.faces, material)

    def add_square(self, material=None, uvs=SQUARE_UVS):
        return self.add_mesh(SQUARE, [(0, 1, 2), (0, 2, 3)], material, TEXCOORD_0=uvs, NORMAL=[(0, 0, 1)] * 4)

    def add_node(self, name=None, **keys):
        return self.add_entry("nodes", name=name, **keys)

    def add_clip(self, name, times, *channels, interpolation="LINEAR"):
        """Each channel is a node, a path and its values."""
        keys = self.add_accessor(times)
        samplers = [
            {"input": keys, "output": self.add_accessor(v), "interpolation": interpolation} for *_, v in channels
        ]
        targets = [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(channels)]
        self.add_entry("animations", name=name, samplers=samplers, channels=targets)

    def save(self, path, uri=None):
        """Write a .glb, or a .gltf whose buffer is embedded or, if `uri` is given, external."""
        document = {"buffers": [{"byteLength": len(self.buffer)}], **self.json}
        if "scenes" not in document:
            children = {child for node in self.json["nodes"] for child in node.get("children", ())}
            document["scenes"] = [{"nodes": sorted(set(range(len(self.json["nodes"]))) - children)}]
        if path.suffix == ".gltf":
            document["buffers"][0]["uri"] = uri or f"data:;base64,{base64.b64encode(self.buffer).decode()}"
            path.write_text(json.dumps(document))
            return path
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(self.buffer), b"BIN\0")
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks) + len(self.buffer)) + chunks + self.buffer)
        return path


def build_car_gltf(length=4.4, **root):
    """Offset from its origin, with unnamed tyres of radius 0.3, rims, callipers, and a coarser level of detail."""
    file = GltfFile()
    tyre, rim = (trimesh.creation.cylinder(radius, 0.2, sections=32) for radius in (0.3, 0.2))
    tyre, rim = (file.add_mesh(shape.vertices[:, ::-1], shape.faces) for shape in (tyre, rim))
    parts = [file.add_node("Body_LOD0", mesh=file.add_box((1.7, 1.1, length), (0, 0.75, 0)))]
    parts += [file.add_node("Body_LOD1", mesh=file.add_box((9, 9, 9)))]
    for x in (0.75, -0.75):
        for z in (1.4, -1.2):
            wheel_children = [
                file.add_node(mesh=rim),
                file.add_node(mesh=file.add_box((0.05, 0.1, 0.05), (0, 0, 0.15))),
            ]
            parts.append(file.add_node(mesh=tyre, translation=[x, 0.3, z], children=wheel_children))
    file.add_node(children=parts, translation=[5, -2, 7], **root)
    return file


def build_humanoid_gltf(rigged=True):
    """1.8 m tall, in a T-pose, made of boxes. Bones are unnamed, and the mesh node's transform must be ignored."""
    file, bars, nodes = GltfFile(), [], {}

    def add_bone(name, start, end, radius, parent=None):
        origin = nodes[parent][1] if parent else 0
        nodes[name] = file.add_node(translation=np.subtract(start, origin).tolist(), children=[]), np.array(start)
        if parent:
            file.json["nodes"][nodes[parent][0]]["children"].append(nodes[name][0])
        low, high = np.minimum(start, end) - radius, np.maximum(start, end) + radius
        bars.append(trimesh.creation.box(bounds=[np.maximum(low, (-9, 0, -9)), high]).subdivide().subdivide())

    add_bone("hips", (0, 0.98, 0), (0, 1.05, 0), 0.1)
    add_bone("chest", (0, 1.1, 0), (0, 1.38, 0), 0.12, "hips")
    add_bone("head", (0, 1.56, 0), (0, 1.72, 0), 0.08, "chest")
    for x in (1, -1):
        add_bone(f"thigh{x}", (0.09 * x, 0.93, 0), (0.1 * x, 0.53, 0), 0.05, "hips")
        add_bone(f"shin{x}", (0.1 * x, 0.53, 0), (0.11 * x, 0.15, 0), 0.04, f"thigh{x}")
        add_bone(f"foot{x}", (0.11 * x, 0.09, 0), (0.11 * x, 0.0, 0.14), 0.04, f"shin{x}")
        add_bone(f"arm{x}", (0.19 * x, 1.46, 0), (0.48 * x, 1.46, 0), 0.035, "chest")
        add_bone(f"forearm{x}", (0.48 * x, 1.46, 0), (0.88 * x, 1.46, 0), 0.03, f"arm{x}")
    merged_mesh = trimesh.util.concatenate(bars)
    if not rigged:
        file.add_node(mesh=file.add_mesh(merged_mesh.vertices, merged_mesh.faces))
        return file
    joints = np.repeat(np.arange(len(bars)), [len(bar.vertices) for bar in bars])[:, None] * (1, 0, 0, 0)
    mesh = file.add_mesh(
        merged_mesh.vertices, merged_mesh.faces, JOINTS_0=joints, WEIGHTS_0=np.tile([1, 0, 0, 0], (len(joints), 1))
    )
    inverse_bind_matrices = [trimesh.transformations.translation_matrix(-position).T for _, position in nodes.values()]
    skin = file.add_entry(
        "skins",
        joints=[node for node, _ in nodes.values()],
        inverseBindMatrices=file.add_accessor(inverse_bind_matrices),
    )
    file.add_node(mesh=mesh, skin=skin, scale=[100, 100, 100])
    return file


def build_robot_gltf(root_motion=True):
    """Rigid parts. Its walk takes two uneven steps of 0.6 m, and its idle clip raises its trunk by 0.1 m."""
    file, times = GltfFile(), np.linspace(0, 2, 41)
    trunk = file.add_node(mesh=file.add_box((0.5, 1.4, 0.2), (0, 1.0, 0)))
    feet = [file.add_node(mesh=file.add_box((0.1, 0.1, 0.2), (x, 0.05, 0))) for x in (0.1, -0.1)]
    distance = 0.6 * times + 0.04 * np.sin(2 * np.pi * times)
    removed_distance = distance * (not root_motion)
    swings = np.clip(times, 0, 1), np.clip(times - 1, 0, 1)
    paths = [
        np.column_stack([0 * times, 0.1 * np.sin(np.pi * swing), start + 1.2 * swing - removed_distance])
        for swing, start in zip(swings, (-0.3, 0.3), strict=True)
    ]
    channels = [(foot, "translation", path) for foot, path in zip(feet, paths, strict=True)]
    file.add_clip("Walk_Backwards", times, *((foot, kind, path[::-1]) for foot, kind, path in channels))
    file.add_clip("Walk", times, (trunk, "translation", np.outer(distance - removed_distance, (0, 0, 1))), *channels)
    file.add_clip("Idle", [0, 1, 2], (trunk, "translation", [(0, 0, 0), (0, 0.1, 0), (0, 0, 0)]))
    return file
