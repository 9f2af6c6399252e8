"""A whole glTF scene as a city without streets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import count

import numpy as np
import shapely

from dataset_spec.assets import GltfCity
from dataset_spec.errors import FogtownError
from dataset_spec.motion import MAX_COORDINATE_M
from pycontrol.scene.model import Instance, Light, Mesh
from pycontrol.scene.transforms import GLTF_FROM_WORLD, create_transform, normalize, transform_points
from pycontrol.world.city import City
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.asset_geometry import compute_bounds
from pycontrol.world.importers.gltf.classification import Classifier
from pycontrol.world.importers.gltf.ground import GroundSurface
from pycontrol.world.importers.gltf.meshes import GltfModel, transform_mesh
from pycontrol.world.importers.gltf.node_tree import MAX_NODES
from pycontrol.world.importers.gltf.objects import ObjectGrouper, ObjectPart, has_object_label
from pycontrol.world.network.model import StreetNetwork

MAX_SCENE_TRIANGLES = 40_000_000  # not counting instanced copies
MAX_OBJECTS = 40_000  # instance images have 16 bits, and props and actors need ids too
# Single precision is coarser than a centimetre beyond this.
_MAX_EXTENT_M = 5 * MAX_COORDINATE_M


@dataclass(frozen=True, eq=False)
class ImportedCity(City):
    ground: GroundSurface

    def __post_init__(self) -> None:
        """There is no roadway to index."""

    @property
    def built_height_m(self) -> float:
        return 0.0

    def get_ground_height(self, xy: np.ndarray) -> np.ndarray:
        return self.ground.compute_height(xy)


@lru_cache(maxsize=1)
def read_city(spec: GltfCity, labels_requested: bool) -> City:
    model = GltfModel(spec.gltf, MAX_NODES, MAX_SCENE_TRIANGLES)
    world_from_gltf, classifier = (
        create_transform(scale=spec.scale) @ GLTF_FROM_WORLD.T,
        Classifier(model, spec.classes),
    )
    instances = _build_instances(model, classifier, world_from_gltf)
    classifier.log_warnings(labels_requested)
    boxes = _compute_world_bounds(instances, spec)
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    if (object_count := max(part.object_id for part in instances)) > MAX_OBJECTS:
        raise FogtownError(f"{spec.gltf.name} has {object_count} vehicles and people; the limit is {MAX_OBJECTS}")
    ground = GroundSurface(instances, boxes[..., :2], default_height=min(low[2], 0.0))
    if lights := tuple(
        _read_lights(model, np.linalg.inv((first_instance := instances[0]).world_from_mesh) @ world_from_gltf)
    ):
        instances[0] = replace(first_instance, mesh=replace(first_instance.mesh, lights=lights))
    footprint = shapely.box(*low[:2], *high[:2])
    return ImportedCity(StreetNetwork((), (), ""), tuple(instances), object_count, (), (), (), footprint, ground)


def _build_instances(model: GltfModel, classifier: Classifier, world_from_gltf: np.ndarray) -> list[Instance]:
    to_z_up = cache(lambda mesh: transform_mesh(mesh, GLTF_FROM_WORLD.T))
    instances: list[Instance] = []
    object_parts: list[ObjectPart] = []
    id_by_exported_id: dict[int, int] = {}  # for objects whose ids `export-scene` stored

    def add_instance(mesh: Mesh, world_from_mesh: np.ndarray, object_id: int = 0) -> None:
        if _is_similarity_transform(world_from_mesh):
            instances.append(Instance(to_z_up(mesh), world_from_mesh @ GLTF_FROM_WORLD, object_id=object_id))
        else:
            model.reserve_triangles(len(mesh.triangles))
            instances.append(Instance(transform_mesh(mesh, world_from_mesh), object_id=object_id))

    for node in sorted(model.mesh_nodes):
        mesh, instance_transforms = model.read_node_mesh(node)
        mesh, matched_node = classifier.label_mesh(node, mesh)
        if len(instances) + len(object_parts) + len(instance_transforms) > MAX_NODES:
            raise FogtownError(f"{model.document.name} has more than {MAX_NODES} mesh instances; merge some meshes")
        exported_id = model.tree.nodes[node].get_int_extra("instance")
        if exported_id is None and has_object_label(mesh):
            node_path = model.tree.get_node_path(node)
            candidate_roots = (*node_path[node_path.index(node if matched_node is None else matched_node) :], node)
            object_parts += [
                ObjectPart(mesh, transform, candidate_roots) for transform in world_from_gltf @ instance_transforms
            ]
            continue
        for transform in world_from_gltf @ instance_transforms:
            add_instance(
                mesh,
                transform,
                id_by_exported_id.setdefault(exported_id, len(id_by_exported_id) + 1)
                if exported_id and has_object_label(mesh)
                else 0,
            )

    object_ids = count(len(id_by_exported_id) + 1)
    for mesh, transform, is_single_object in ObjectGrouper(model, world_from_gltf).group_objects(object_parts):
        if is_single_object:
            instances.append(Instance(mesh, transform, object_id=next(object_ids)))
        else:
            add_instance(mesh, transform)
            model.document.warn("a mesh is too large to be one vehicle or person, so it has a class but no instance")
    return instances


def _is_similarity_transform(transform: np.ndarray) -> bool:
    """Whether `transform` is only a rotation, a translation and a uniform scale, as `Instance` requires."""
    gram_matrix = transform[:3, :3].T @ transform[:3, :3]
    return (
        np.linalg.det(transform) > 0
        and np.abs(gram_matrix - gram_matrix[0, 0] * np.eye(3)).max() < 1e-5 * gram_matrix[0, 0]
    )


def _compute_world_bounds(instances: list[Instance], spec: GltfCity) -> np.ndarray:
    """Return world-space bounding boxes, of shape (instances, 2, 3)."""
    get_local_bounds = cache(lambda mesh: compute_bounds([mesh]))
    centres = np.array(
        [transform_points(part.world_from_mesh, get_local_bounds(part.mesh).mean(axis=0)) for part in instances]
    )
    half_extents = np.array(
        [np.abs(part.world_from_mesh[:3, :3]) @ np.ptp(get_local_bounds(part.mesh), axis=0) / 2 for part in instances]
    )
    boxes = np.stack([centres - half_extents, centres + half_extents], axis=1)
    if (extent := np.abs(boxes).max()) > _MAX_EXTENT_M:
        raise FogtownError(
            f"{spec.gltf.name} reaches {extent / 1000:.0f} km from its origin, but the limit is "
            f"{_MAX_EXTENT_M // 1000}; "
            "set scale if its unit is not the metre, or move it to the origin"
        )
    return boxes


def _read_lights(model: GltfModel, mesh_from_gltf: np.ndarray) -> Iterator[Light]:
    """Yield point and spot lights. Directional lights are skipped, because the sequence defines the sun."""
    document = model.document
    entries = document.parse_extensions(document.gltf, schema.PunctualLights, "KHR_lights_punctual").lights
    for node in model.tree.visible_nodes if entries else ():
        if (
            index := document.parse_extensions(
                model.tree.nodes[node], schema.PunctualLights, "KHR_lights_punctual"
            ).light
        ) is None:
            continue
        light, transform = document.get_item(entries, index, "light"), mesh_from_gltf @ model.tree.gltf_from_node[node]
        if light.type != "directional":
            cone = (light.spot.inner_cone_angle, light.spot.outer_cone_angle) if light.type == "spot" else (3.14, np.pi)
            rows = transform[:3, 3], -normalize(transform[:3, 2]), np.clip(light.color, 0, 1) * light.intensity
            position, direction, intensity = ((x, y, z) for x, y, z in np.array(rows).tolist())
            yield Light(position, direction, intensity, *cone)
