from itertools import count

import numpy as np
import pytest

from dataset_spec.assets import Assets, GltfCity
from dataset_spec.loading import validate_model
from pycontrol.scene.transforms import transform_points
from pycontrol.world.importers.gltf.assets import load_custom_models
from pycontrol.world.importers.gltf.city import read_city


@pytest.fixture
def save_gltf(tmp_path):
    file_indices = count()
    return lambda file: str(file.save(tmp_path / f"model{next(file_indices)}.glb"))


@pytest.fixture
def load_city(save_gltf):
    """A function that loads a `GltfFile` or a path as a city."""

    def read_scene(file, **keys):
        path = save_gltf(file) if hasattr(file, "save") else str(file)
        return read_city(validate_model(GltfCity, {"gltf": path, **keys}, "test"), False)

    return read_scene


@pytest.fixture
def load_triangles(load_city):
    """A function that loads a scene's triangles as (T, 3, 3), converted back to glTF's axes."""

    def read_triangles(file, **keys):
        instances = load_city(file, **keys).instances
        x, y, z = np.concatenate(
            [transform_points(p.world_from_mesh, p.mesh.positions)[p.mesh.triangles] for p in instances]
        ).T
        return np.array([x, z, -y]).T

    return read_triangles


@pytest.fixture
def load_models(save_gltf):
    return lambda group, file, **keys: load_custom_models(
        validate_model(Assets, {group: [{"file": save_gltf(file), **keys}]}, "test")
    )
