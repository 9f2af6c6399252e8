from dataclasses import replace

import numpy as np

from pycontrol.scene.model import Skin
from pycontrol.scene.skinning import skin_mesh
from tests.oracles.synthetic_scenes import make_box_mesh


def test_skinning_is_the_weighted_sum_of_the_bones():
    rng, mesh = np.random.default_rng(0), make_box_mesh((0, 1), (0, 2), (0, 3))
    weights = rng.random((24, 4), np.float32) * (rng.random((24, 4)) < 0.6)
    joints, bones = rng.integers(0, 5, (24, 4), np.int32), rng.normal(size=(5, 4, 4)).astype(np.float32)
    positions, normals = skin_mesh(replace(mesh, skin=Skin(joints, weights)), bones)
    blended = np.einsum("vk,vkij->vij", weights, bones[joints])[:, :3]
    np.testing.assert_allclose(normals, np.einsum("vij,vj->vi", blended[..., :3], mesh.normals), atol=1e-5)
    expected = np.einsum("vij,vj->vi", blended[..., :3], mesh.positions) + blended[..., 3]
    np.testing.assert_allclose(positions, expected, atol=1e-5)
