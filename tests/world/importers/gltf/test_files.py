import copy
import json
import os
import pickle
import struct

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dataset_spec.assets import Assets
from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe, validate_model
from dataset_spec.recipe import Recipe
from pycontrol.world.importers.gltf.assets import load_custom_models
from tests.oracles.gltf_files import GltfFile, build_humanoid_gltf, build_robot_gltf


def build_textured_gltf():
    file = GltfFile()
    colors = file.add_texture(np.full((2, 2, 3), 200))
    file.add_node(mesh=file.add_square(file.add_entry("materials", pbrMetallicRoughness={"baseColorTexture": colors})))
    return file


@pytest.mark.parametrize("uri", ["my%20data/a.bin", "my data\\a.bin", "./my data/../my data/a.bin"])
def test_glb_embedded_and_external_buffers_load_identically(load_triangles, tmp_path, uri):
    file = build_textured_gltf()
    (tmp_path / "my data").mkdir()
    (tmp_path / "my data/a.bin").write_bytes(file.buffer)
    external = file.save(tmp_path / "external.gltf", uri)
    edited = tmp_path / "EDITED.GLTF"
    edited.write_text(json.dumps(json.loads(external.read_text()), indent=2), "utf-8-sig", newline="\r\n")
    for path in (external, edited, file.save(tmp_path / "embedded.gltf")):
        np.testing.assert_array_equal(load_triangles(path), load_triangles(file))


def test_uri_outside_the_model_directory_is_rejected(load_city, tmp_path):
    file, directory, outside = build_textured_gltf(), tmp_path / "models", tmp_path / "outside.bin"
    directory.mkdir()
    outside.write_bytes(file.buffer)
    (directory / "link.bin").symlink_to(outside)
    relative = ["../outside.bin", "%2e%2e%2Foutside.bin", "..\\outside.bin", "link.bin", "a%00.bin"]
    for uri in (*relative, str(outside), outside.as_uri(), "https://models.invalid/a.bin", "//models.invalid/a.bin"):
        with pytest.raises(FogtownError, match=r"is not in its directory; copy that file beside it"):
            load_city(file.save(directory / "a.gltf", uri))


def test_missing_texture_error_names_the_file_and_the_remedy(load_city, tmp_path):
    file = build_textured_gltf()
    file.json["images"] = [{"uri": "Paint.PNG"}]
    with pytest.raises(FogtownError, match=r"needs 'Paint\.PNG', which is missing .* put it there"):
        load_city(file)
    os.mkfifo(tmp_path / "Paint.PNG")  # reading a FIFO would block forever
    (tmp_path / "paint.png").write_text("not a picture")
    with pytest.raises(FogtownError, match=r"rename 'paint\.png'"):
        load_city(file)
    file.json["images"] = [{"uri": "paint.png"}]
    with pytest.raises(FogtownError, match=r"image paint\.png is not a valid PNG"):
        load_city(file)


def test_unsupported_extension_is_rejected_only_if_required(load_city):
    file = build_textured_gltf()
    file.json["extensionsUsed"] = ["KHR_draco_mesh_compression"]
    assert len(load_city(file).instances) == 1
    file.json["extensionsRequired"] = ["KHR_texture_transform", "KHR_draco_mesh_compression"]
    with pytest.raises(FogtownError, match=r"requires KHR_draco_mesh_compression, .* without Draco compression"):
        load_city(file)


@pytest.mark.parametrize(
    ("corrupt_content", "message"),
    [
        (lambda content: content[:-40], "truncated"),
        (lambda content: content[:6], "truncated"),
        (lambda content: b"", "not a glTF 2.0 file"),
        (lambda content: b"Kaydara FBX Binary  \0", "not a glTF 2.0 file"),
        (lambda content: b"[" * 100_000, "not a glTF 2.0 file"),
        (lambda content: b"{}", "asset: field required"),
        (lambda content: b'{"asset": {"version": "2.0"}}', "no triangles"),
        (lambda content: b"glTF" + struct.pack("<I", 1) + content[8:], "is glTF 1"),
    ],
)
def test_invalid_gltf_raises_a_descriptive_error(load_city, tmp_path, corrupt_content, message):
    path = build_textured_gltf().save(tmp_path / "a.glb")
    path.write_bytes(corrupt_content(path.read_bytes()))
    with pytest.raises(FogtownError, match=message):
        load_city(path)


def test_node_graph_and_resource_limits_are_enforced(load_city):
    cyclic, shared, deep, huge, wide = (build_textured_gltf() for _ in range(5))
    cyclic.json["nodes"] += [{"children": [2]}, {"children": [1]}]
    shared.add_node(children=[0, 0])
    for child in range(300):
        deep.add_node(children=[child])
    empty_accessor = huge.add_entry("accessors", componentType=5126, type="VEC3", count=90_000_000)
    huge.json["meshes"][0]["primitives"] = [{"attributes": {"POSITION": empty_accessor}}] * 2
    wide.json["materials"][0]["normalTexture"] = wide.add_texture(np.zeros((1, 8193, 3)))
    cases = (cyclic, "a cycle"), (shared, "two parents"), (deep, "256 deep"), (huge, "decimate"), (wide, "8192 pixels")
    for file, message in cases:
        with pytest.raises(FogtownError, match=message):
            load_city(file)


def iterate_key_paths(value, path=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iterate_key_paths(child, (*path, key))
    if path:
        yield path


VALID_FILES = [build_textured_gltf(), build_humanoid_gltf(), build_robot_gltf()]


@settings(max_examples=120, suppress_health_check=list(HealthCheck))
@given(data=st.data(), value=st.sampled_from([None, -1, 0, 1, 2, 5, 5123, 10**6, 1e30, "x", [], {}]))
def test_any_single_invalid_value_gives_a_valid_model_or_fogtown_error(load_city, load_models, data, value):
    file = copy.deepcopy(data.draw(st.sampled_from(VALID_FILES)))
    *parents, last = data.draw(st.sampled_from(list(iterate_key_paths(file.json))))
    entry = file.json
    for key in parents:
        entry = entry[key]
    entry[last] = value
    file.json["scenes"] = []
    try:
        mesh = (
            load_city(file).instances[0].mesh
            if "images" in file.json
            else load_models("pedestrians", file).people[0].mesh
        )
    except FogtownError:
        return
    assert np.isfinite(mesh.positions).all()
    assert mesh.triangles.max() < len(mesh.positions)


def test_asset_digest_depends_on_texture_content_but_not_on_path(tmp_path):
    def load_recipe_with_texture(directory, pixels):
        (tmp_path / directory).mkdir()
        file = build_textured_gltf()
        file.json["images"] = [{"uri": "a.png"}]
        file.save(tmp_path / directory / "a.gltf")
        (tmp_path / directory / "a.png").write_bytes(pixels)
        (tmp_path / directory / "r.yaml").write_text("sequences: [{assets: {cars: [{file: a.gltf, class: bus}]}}]")
        return load_recipe(tmp_path / directory / "r.yaml")

    first, relocated, retextured = (
        load_recipe_with_texture("a", b"red"),
        load_recipe_with_texture("b", b"red"),
        load_recipe_with_texture("c", b"blue"),
    )
    assert first.model_dump() == relocated.model_dump() != retextured.model_dump()
    assert str(tmp_path) not in first.model_dump_json()
    assert pickle.loads(pickle.dumps(first)) == first
    stored = validate_model(Recipe, first.model_dump(mode="json"), "dataset.json", None)
    assert stored.model_dump() == first.model_dump()
    with pytest.raises(FogtownError, match="give the path"):
        load_custom_models(stored.sequences[0].assets)


@pytest.mark.parametrize(
    ("assets", "message"),
    [
        ({"cars": [{"clas": "bus"}]}, "unknown key 'clas'; did you mean 'class'"),
        ({"cars": [{"class": "trucks"}]}, "did you mean 'truck'"),
        ({"props": [{"class": "Trafic Light"}]}, "did you mean 'traffic_light'"),
        ({"props": [{"count": 3, "at": [{"position": [0, 0]}]}]}, "either count or at"),
        ({"pedestrians": [{"scale": 0}]}, r"pedestrians\.0\.scale"),
    ],
)
def test_invalid_asset_keys_raise_descriptive_errors(save_gltf, assets, message):
    complete = {group: [{"file": save_gltf(build_textured_gltf()), **keys}] for group, (keys,) in assets.items()}
    with pytest.raises(FogtownError, match=message):
        validate_model(Assets, complete, "test")
