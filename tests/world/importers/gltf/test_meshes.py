import numpy as np
import pytest
import trimesh
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pycontrol.scene.transforms import normalize
from tests.oracles.gltf_files import SQUARE, GltfFile

FACES = [(0, 1, 2), (0, 2, 3)]


def sort_centroids(triangles):
    return np.sort(triangles.mean(axis=1), axis=0)


@settings(max_examples=15, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 10_000))
def test_random_node_tree_transforms_match_trimesh(load_city, load_triangles, save_gltf, seed):
    rng, file = np.random.default_rng(seed), GltfFile()
    sphere = trimesh.creation.icosphere(1)
    mesh = file.add_mesh(sphere.vertices + 0.01 * seed, sphere.faces, NORMAL=sphere.vertices)
    del file.json["meshes"][0]["name"], file.json["meshes"][0]["primitives"][0]["material"]
    for index in range(5):
        scale = rng.uniform(0.5, 2, rng.choice([1, 3])) * rng.choice([1, 1, -1]) * np.ones(3)
        rotation, translation = Rotation.random(random_state=rng), rng.normal(0, 3, 3)
        matrix = np.block([[rotation.as_matrix() * scale, translation[:, None]], [np.eye(4)[3]]])
        pose = {"translation": translation.tolist(), "rotation": rotation.as_quat().tolist(), "scale": scale.tolist()}
        file.add_node(
            f"n{index}", mesh=mesh, children=[], **({"matrix": matrix.T.ravel().tolist()} if index % 2 else pose)
        )
        if index:
            file.json["nodes"][rng.integers(index)]["children"].append(index)
    path = save_gltf(file)
    expected = trimesh.load_scene(path, process=False).to_mesh().triangles
    np.testing.assert_allclose(sort_centroids(load_triangles(path)), sort_centroids(expected), rtol=1e-4, atol=2e-3)
    for part in load_city(path).instances:
        a, b, c = part.mesh.positions[part.mesh.triangles.T]
        assert (normalize(np.cross(b - a, c - a)) * normalize(part.mesh.normals[part.mesh.triangles].sum(1))).sum(
            1
        ).mean() > 0.9


def test_strips_and_fans_are_triangulated_and_lines_are_skipped(load_triangles):
    file = GltfFile()
    points = {"POSITION": file.add_accessor(SQUARE)}
    strip = {"attributes": points, "mode": 5, "indices": file.add_accessor([0, 1, 3, 2], np.uint8)}
    file.add_node(
        mesh=file.add_entry(
            "meshes", primitives=[strip, {"attributes": points, "mode": 6}, {"attributes": points, "mode": 1}]
        )
    )
    a, b, c = load_triangles(file).swapaxes(0, 1)
    np.testing.assert_allclose(np.cross(b - a, c - a), [(0, 0, 4)] * 4)


def test_interleaved_quantised_and_sparse_data_and_morphs_are_decoded(load_triangles):
    file = GltfFile(extensionsRequired=["KHR_mesh_quantization"])
    rows = np.full((4, 6), 77, np.int16)
    rows[:, 2:5] = np.where(SQUARE < 0, -32768, 32767 * SQUARE)
    storage_keys = {
        "bufferView": file.add_buffer_view(rows.tobytes(), byteStride=12),
        "byteOffset": 4,
        "componentType": 5122,
    }
    positions = file.add_entry("accessors", type="VEC3", count=4, normalized=True, **storage_keys)
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.add_buffer_view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": file.add_buffer_view(np.float32([0, 0, 4]).tobytes())},
    }
    morph = file.add_entry("accessors", type="VEC3", count=4, componentType=5126, sparse=sparse)
    primitive = {"attributes": {"POSITION": positions}, "indices": file.add_accessor(np.ravel(FACES), np.uint32)}
    file.add_node(
        mesh=file.add_entry("meshes", primitives=[primitive | {"targets": [{"POSITION": morph}]}], weights=[0.25])
    )
    np.testing.assert_allclose(load_triangles(file), (SQUARE + np.outer([0, 0, 1, 0], (0, 0, 1)))[FACES])


def test_instances_share_their_mesh(load_city, load_triangles):
    file = GltfFile()
    instancing = {"attributes": {"TRANSLATION": file.add_accessor([(0, 0, 0), (5, 0, 0)])}}
    file.add_node(mesh=file.add_square(), scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": instancing})
    file.add_node(mesh=0, translation=[0, 0, 3])
    assert len({part.mesh for part in load_city(file).instances}) == 1
    np.testing.assert_allclose(
        load_triangles(file, scale=0.5).reshape(3, 6, 3).max(axis=1), [(1, 1, 0), (6, 1, 0), (0.5, 0.5, 1.5)]
    )


def test_only_the_default_scene_is_imported_without_colliders(load_city):
    file = GltfFile(scene=1, scenes=[{"nodes": [0]}, {"nodes": [1, 2, 3]}])
    for height, name in enumerate(("other", "UCX_wall", "wall", "tower_LOD2")):
        file.add_node(name, mesh=file.add_square(), translation=[0, height, 0])
    assert [part.world_from_mesh[2, 3] for part in load_city(file).instances] == pytest.approx([2, 3])
