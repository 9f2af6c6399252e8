"""An asset's meshes in the body frame of a vehicle or a person, and validation of its size."""

from dataclasses import dataclass, replace

import numpy as np

from dataset_spec.assets import Asset
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import GLTF_FROM_WORLD, create_transform
from pycontrol.world.importers.gltf.meshes import GltfModel, transform_mesh

MAX_ASSET_NODES, MAX_ASSET_TRIANGLES = 10_000, 3_000_000
# The yaw that rotates each horizontal glTF axis to +x.
_HEADINGS = {"+x": 0.0, "+z": np.pi / 2, "-x": np.pi, "-z": -np.pi / 2}
_UNITS = {"centimetres": 0.01, "millimetres": 0.001, "inches": 0.0254, "feet": 0.3048, "decimetres": 0.1}


@dataclass(frozen=True, eq=False)
class AssetGeometry:
    """In metres and facing +x, with the origin at the bottom centre of the bounding box."""

    asset: Asset
    model: GltfModel
    body_from_gltf: np.ndarray
    parts: list[tuple[int, Mesh]]  # (node index, mesh) pairs
    size: np.ndarray

    def validate_extent(
        self, description: str, axis: int, min_m: float, typical_m: float, max_m: float, alternative_remedy: str = ""
    ) -> None:
        """Raise `FogtownError` unless the extent along `axis` is between `min_m` and `max_m`."""
        extent = float(self.size[axis])
        if min_m <= extent <= max_m:
            return
        unscaled_extent = extent / self.asset.scale
        remedy = f"set scale: {typical_m / max(unscaled_extent, 1e-9):.3g} to make it {typical_m:g} m"
        for unit, metres in _UNITS.items():
            if min_m <= unscaled_extent * metres <= max_m and 0.7 < unscaled_extent * metres / typical_m < 1.4:
                remedy = f"if the file is in {unit}, set scale: {metres:g}"
                break
        raise FogtownError(
            f"{self.asset.file.name} is {extent:.3g} m {('long', 'wide', 'tall')[axis]}, "
            f"but {description} is {min_m:g} to {max_m:g} m; {alternative_remedy}{remedy}"
        )


def read_asset_geometry(asset: Asset, label: Label) -> AssetGeometry:
    model = GltfModel(asset.file, MAX_ASSET_NODES, MAX_ASSET_TRIANGLES)
    oriented_from_gltf = create_transform(heading=_HEADINGS[asset.forward], scale=asset.scale) @ GLTF_FROM_WORLD.T
    parts = []
    for node in model.mesh_nodes:
        mesh, instance_transforms = model.read_node_mesh(node)
        if mesh.skin is None:
            model.reserve_triangles(len(instance_transforms) * len(mesh.triangles))
        mesh = replace(mesh, labels=np.full_like(mesh.labels, label))
        parts += [
            (node, transform_mesh(mesh, oriented_from_gltf @ gltf_from_mesh)) for gltf_from_mesh in instance_transforms
        ]
    low, high = compute_bounds([mesh for _, mesh in parts])
    x, y, _ = (low + high) / 2
    body_from_oriented = create_transform(-x, -y, -low[2])
    return AssetGeometry(
        asset,
        model,
        body_from_oriented @ oriented_from_gltf,
        [(node, transform_mesh(mesh, body_from_oriented)) for node, mesh in parts],
        high - low,
    )


def compute_bounds(meshes: list[Mesh]) -> np.ndarray:
    """Return the axis-aligned bounding box as the rows (minimum, maximum)."""
    mesh_bounds = np.array([(mesh.positions.min(axis=0), mesh.positions.max(axis=0)) for mesh in meshes], float)
    return np.array([mesh_bounds[:, 0].min(axis=0), mesh_bounds[:, 1].max(axis=0)])
