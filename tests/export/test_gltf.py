import io
from dataclasses import replace

import numpy as np
import pytest
import trimesh

from pycontrol.export.gltf import encode_glb
from pycontrol.scene.model import FrameState, Instance, Lamp, Material, Scene
from pycontrol.scene.transforms import create_transform
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from tests.oracles.glb import parse_glb, render_exported_depth
from tests.oracles.synthetic_scenes import UNIFORM_DAYLIGHT, Street, make_box_mesh, make_camera, make_renderer

TEXTURE = np.random.default_rng(0).integers(0, 256, (4, 4, 3), np.uint8)


@pytest.fixture(scope="module")
def materials_glb():
    """Three copies of a mesh with every kind of material: two red, and one blue with its brake lamp on."""
    builder = MeshBuilder()
    materials = [
        Material("paint", (0.5, 0.5, 0.5), tinted=True, clearcoat=True, color_map=TEXTURE, normal_map=TEXTURE),
        Material("lamp", emission_nits=(40_000, 10_000, 0), lamp=Lamp.BRAKE, reflectance=0.0),
        Material("glass", transmission=0.8, reflectance=0.08, stain_map=np.full((2, 2, 3), 188, np.uint8)),
    ]
    for level, material in enumerate(materials):
        builder.add_box((0, 1), (0, 1), (level, level + 1), Paint(material, (1.0, 0.5, 0.25)))
    mesh, tints = builder.build(), [(1.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)]
    scene = Scene(
        tuple(Instance(mesh, create_transform(2 * index), tint) for index, tint in enumerate(tints)), UNIFORM_DAYLIGHT
    )
    state = replace(FrameState.at_rest(scene, make_camera()), lamps=np.array([0, Lamp.LEFT, Lamp.BRAKE], np.uint8))
    return encode_glb(scene, state)


def test_raycast_depth_of_exported_scene_matches_engine():
    street = Street()
    depth = render_exported_depth(encode_glb(street.scene, street.get_state_at(0.2)))
    np.testing.assert_allclose(depth, make_renderer(street).render_shot(2).depth, rtol=1e-4)


def test_export_is_y_up_and_camera_looks_along_negative_z():
    scene = Scene((Instance(make_box_mesh((0, 1), (0, 2), (0, 3)), create_transform(10, 20, 30)),), UNIFORM_DAYLIGHT)
    content = encode_glb(scene, FrameState.at_rest(scene, make_camera((1, 2, 3), (1, 9, 3), focal=60.0)))
    np.testing.assert_allclose(trimesh.load_scene(io.BytesIO(content), "glb").bounds, [(10, 30, -22), (11, 33, -20)])
    document, _ = parse_glb(content)
    np.testing.assert_allclose(
        np.reshape(document["nodes"][0]["matrix"], (4, 4)).T, create_transform(1, 3, -2), atol=1e-12
    )
    perspective = document["cameras"][0]["perspective"]
    assert (perspective["yfov"], perspective["aspectRatio"]) == pytest.approx((np.pi / 2, 4 / 3))


def test_instances_share_meshes_and_vertex_data(materials_glb):
    document, _ = parse_glb(materials_glb)
    assert [node.get("mesh") for node in document["nodes"]] == [None, 0, 0, 1]
    red, blue = ([primitive["attributes"] for primitive in mesh["primitives"]] for mesh in document["meshes"])
    assert red == blue and len(document["images"]) == 1


def test_materials_keep_tints_textures_emission_and_extensions(materials_glb):
    document, _ = parse_glb(materials_glb)
    red, unlit, glass, blue, lit = document["materials"]
    assert [material["pbrMetallicRoughness"]["baseColorFactor"] for material in (red, blue)] == [
        [0.5, 0, 0, 1],
        [0, 0, 0.5, 1],
    ]
    assert "emissiveFactor" not in unlit and lit["emissiveFactor"] == [1, 0.25, 0]
    assert lit["extensions"]["KHR_materials_emissive_strength"] == {"emissiveStrength": 4}
    assert glass["extensions"]["KHR_materials_specular"] == {"specularColorFactor": [2, 2, 2]}
    assert glass["pbrMetallicRoughness"]["baseColorFactor"][0] == pytest.approx(0.5, abs=0.01)
    used = {name for material in document["materials"] for name in material["extensions"]}
    assert sorted(document["extensionsUsed"]) == sorted(used) and "extensionsRequired" not in document
    loaded = next(iter(trimesh.load_scene(io.BytesIO(materials_glb), "glb").geometry.values()))
    assert np.array_equal(loaded.visual.material.baseColorTexture, TEXTURE)


def test_accessors_conform_to_specification(materials_glb):
    document, buffer = parse_glb(materials_glb)
    assert document["buffers"] == [{"byteLength": len(buffer)}]

    def read_accessor(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        dtype = {5123: "<u2", 5125: "<u4", 5126: "<f4"}[accessor["componentType"]]
        values = np.frombuffer(buffer[view["byteOffset"] :][: view["byteLength"]], dtype)
        assert view["byteOffset"] % 4 == 0
        return values.reshape(accessor["count"], {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}[accessor["type"]])

    for primitive in document["meshes"][0]["primitives"]:
        attributes = {name: read_accessor(index) for name, index in primitive["attributes"].items()}
        positions, bounds = attributes["POSITION"], document["accessors"][primitive["attributes"]["POSITION"]]
        assert (bounds["min"], bounds["max"]) == (positions.min(axis=0).tolist(), positions.max(axis=0).tolist())
        assert all(len(values) == 24 and values.strides[0] % 4 == 0 for values in attributes.values())
        np.testing.assert_allclose(attributes["COLOR_0"][0] / 65535, (1, 0.5, 0.25, 1), atol=1e-4)
        faces = read_accessor(primitive["indices"]).reshape(-1, 3)
        a, b, c = positions[faces.T]
        np.testing.assert_allclose(np.cross(b - a, c - a), attributes["NORMAL"][faces[:, 0]], atol=1e-6)
