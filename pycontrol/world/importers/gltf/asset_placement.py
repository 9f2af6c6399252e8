"""Add custom assets to a built city: cars replace its parked cars, and props are placed along its kerbs."""

import logging
from dataclasses import replace
from functools import lru_cache

import numpy as np

from dataset_spec.assets import DEFAULT_PROP_COUNT, MAX_ASSETS, Assets, PropAsset
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Instance, Mesh
from pycontrol.scene.skinning.binding import merge_meshes
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.actors.parking import merge_vehicle_mesh
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.city import City
from pycontrol.world.importers.gltf.asset_geometry import read_asset_geometry
from pycontrol.world.importers.gltf.assets import load_custom_models
from pycontrol.world.importers.gltf.meshes import transform_mesh
from pycontrol.world.importers.gltf.verges import HEADROOM_M, VergeAllocator, select_obstacle_triangles

_log = logging.getLogger("fogtown")
_MAX_PARKED_LENGTH_M = 5.0
_MIN_PASSAGE_WIDTH_M = 1.5


def place_assets(city: City, assets: Assets, seed: int) -> City:
    """Existing instances keep their indices, and props are appended after them."""
    cars = list(load_custom_models(assets).vehicles.get("minivan", ()))  # the largest kind includes every custom car
    if not (cars or assets.props):
        return city
    rng = np.random.default_rng([seed, 0xA55E7])
    instances, object_count = list(city.instances), city.object_count
    if city.network.streets:
        instances = _replace_parked_cars(instances, cars, rng)
    verges = VergeAllocator(city.network, instances)  # obstacles are indexed lazily, after the explicitly placed props
    for asset in sorted(assets.props, key=lambda asset: asset.at is None):
        mesh = _read_prop(asset)
        explicit_poses = [(*pose.position, np.radians(pose.heading_deg)) for pose in asset.at or ()]
        poses = np.array(explicit_poses) if explicit_poses else _sample_verge_poses(verges, asset, mesh, rng)
        is_object = int(mesh.labels[0] >= Label.PERSON)
        for (x, y, heading), z in zip(poses, city.get_ground_height(poses[:, :2]), strict=True):
            object_count += is_object
            instances.append(Instance(mesh, create_transform(x, y, z, heading), object_id=object_count * is_object))
    return replace(city, instances=tuple(instances), object_count=object_count)


def compute_prop_footprints(assets: Assets) -> np.ndarray:
    """Return rows of x, y, heading, length and width for the props placed with `at`, and each leg of a gantry."""
    footprints = []
    for asset in (asset for asset in assets.props if asset.at):
        corners = select_obstacle_triangles(_read_prop(asset))[..., :2]
        bounds = np.stack([corners.min(axis=0), corners.max(axis=0)], axis=1)
        for group in (group for column in _split_at_passages(bounds, 0) for group in _split_at_passages(column, 1)):
            lower, upper = group[:, 0].min(axis=0), group[:, 1].max(axis=0)
            for pose in asset.at or ():
                heading, (x, y) = np.radians(pose.heading_deg), pose.position
                centre = transform_points(create_transform(x, y, 0, heading), np.append((lower + upper) / 2, 0)[None])
                footprints.append((*centre[0, :2], heading, *(upper - lower)))
    return np.reshape(footprints, (-1, 5))


def _split_at_passages(bounds: np.ndarray, axis: int) -> list[np.ndarray]:
    """Split (count, 2, 2) lower and upper corners wherever they leave a gap of `_MIN_PASSAGE_WIDTH_M` along `axis`."""
    bounds = bounds[np.argsort(bounds[:, 0, axis])]
    gaps = bounds[1:, 0, axis] - np.maximum.accumulate(bounds[:-1, 1, axis])
    return np.split(bounds, np.flatnonzero(gaps >= _MIN_PASSAGE_WIDTH_M) + 1) if len(bounds) else []


def _replace_parked_cars(instances: list[Instance], cars: list[Vehicle], rng: np.random.Generator) -> list[Instance]:
    meshes = [merge_vehicle_mesh(car) for car in cars if np.ptp(car.body.positions[:, 0]) <= _MAX_PARKED_LENGTH_M]
    return [
        replace(instance, mesh=meshes[rng.integers(len(meshes))])
        if meshes and instance.object_id and instance.mesh.labels[0] == Label.CAR
        else instance
        for instance in instances
    ]


@lru_cache(MAX_ASSETS)
def _read_prop(asset: PropAsset) -> Mesh:
    """Read a prop with its origin at the centre of its footprint, so that a traffic light is positioned by its pole."""
    geometry = read_asset_geometry(asset, Label[asset.label.upper()])
    geometry.validate_extent("a prop", int(geometry.size.argmax()), 0.05, 2.0, 300.0 if asset.at else 30.0)
    mesh = merge_meshes([replace(part, skin=None) for _, part in geometry.parts])
    footprint = mesh.positions[mesh.positions[:, 2] < HEADROOM_M, :2]
    return transform_mesh(mesh, create_transform(*-(footprint.min(axis=0) + footprint.max(axis=0)) / 2))


def _sample_verge_poses(verges: VergeAllocator, asset: PropAsset, mesh: Mesh, rng: np.random.Generator) -> np.ndarray:
    depth, width = np.ptp(mesh.positions[mesh.positions[:, 2] < HEADROOM_M, :2], axis=0)
    if not len(candidates := verges.find_candidates(depth, width)):
        raise FogtownError(
            f"{asset.file.name} has a footprint {depth:.2f} m deep, and this city has no verge that wide; "
            "set its position, as at: [{position: [x, y]}], or lower its scale"
        )
    requested_count = asset.count or DEFAULT_PROP_COUNT
    if (
        len(poses := verges.allocate_poses(rng.permutation(candidates), depth, width, requested_count))
        < requested_count
    ):
        _log.warning("%s: only %d of %d props fit on the verges", asset.file.name, len(poses), requested_count)
    return poses
