"""Builds the messages that send a scene and a frame state to a player."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

import cv2
import numpy as np

from pycontrol.engines.unity.protocol import Message, MessageKind
from pycontrol.engines.unity.serialization import flatten_record, get_field_types
from pycontrol.scene.model import Daylight, FrameState, Material, Scene
from pycontrol.scene.sky_map import compute_sky_directions

PLANES = ("radiance", "depth", "sky", "ids", "edges")
TEXTURE_FIELDS = tuple(
    name for name, field_type in get_field_types(Material).items() if np.ndarray in get_args(field_type)
)
# The GPU decodes these textures from sRGB when it filters them. The others hold linear data.
SRGB_MAPS = frozenset({"color_map", "stain_map", "emission_map"})
_COARSE_SKY_PX = 32


def generate_scene_messages(scene: Scene, quality: str) -> Iterator[Message]:
    """Each texture, material and mesh is sent once, and is then referenced by its index among those of its type."""
    yield Message(MessageKind.BEGIN, {"quality": quality})
    mesh_indices = _assign_indices(instance.mesh for instance in scene.instances)
    material_indices = _assign_indices(material for mesh in mesh_indices for material in mesh.materials)
    texture_indices: dict[tuple[int, bool], int] = {}
    for material in material_indices:
        texture_fields: dict[str, Any] = {}
        for name in (name for name in TEXTURE_FIELDS if getattr(material, name) is not None):
            image, srgb = getattr(material, name), name in SRGB_MAPS
            if (id(image), srgb) not in texture_indices:
                texture_indices[id(image), srgb] = len(texture_indices)
                yield Message(MessageKind.TEXTURE, {"texels": image, "srgb": srgb})
            texture_fields[name] = texture_indices[id(image), srgb]
        yield Message(MessageKind.MATERIAL, flatten_record(replace(material, **texture_fields)))
    for mesh in mesh_indices:
        yield Message(
            MessageKind.MESH,
            flatten_record(replace(mesh, materials=tuple(material_indices[material] for material in mesh.materials))),
        )
    instances = tuple(replace(instance, mesh=mesh_indices[instance.mesh]) for instance in scene.instances)
    yield Message(
        MessageKind.SCENE,
        flatten_record(replace(scene, instances=instances)) | {"ambient": _compute_ambient_cube(scene.daylight)},
    )


def create_frame_message(
    state: FrameState, planes: tuple[str, ...], active_lights: np.ndarray | None = None
) -> Message:
    """`active_lights` holds world-space `LIGHT` rows, so that the player does not have to compute them."""
    fields = flatten_record(state) | {"wants": " ".join(planes)}
    if active_lights is not None and len(active_lights):
        columns = ("position", "inner_cosine", "direction", "outer_cosine", "intensity")
        fields["shining"] = np.column_stack([active_lights[column] for column in columns])
    return Message(MessageKind.FRAME, fields)


def _assign_indices(items: Iterator[Any]) -> dict[Any, Any]:
    return {item: index for index, item in enumerate(dict.fromkeys(items))}


def _compute_ambient_cube(daylight: Daylight) -> np.ndarray:
    """(6, 3): the radiance of unoccluded white surfaces facing +x, +y, +z, -x, -y and -z, without direct sunlight."""
    sky = cv2.resize(daylight.sky, (_COARSE_SKY_PX,) * 2, interpolation=cv2.INTER_AREA)
    directions, face_normals = compute_sky_directions(_COARSE_SKY_PX), np.vstack([np.eye(3), -np.eye(3)])
    solid_angles = np.where(directions[..., 2] > 1e-4, (1 + directions[..., 2]) ** 2, 0)
    weights = np.maximum(np.einsum("ijk,fk->fij", directions, face_normals), 0) * solid_angles
    mean_sky_radiance = np.einsum("fij,ijc->fc", weights, sky) / np.maximum(weights.sum(axis=(1, 2)), 1e-9)[:, None]
    sky_fraction = (1 + face_normals[:, 2:]) / 2
    return mean_sky_radiance * sky_fraction + daylight.ground * (1 - sky_fraction)
