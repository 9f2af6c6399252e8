"""Import custom pedestrians."""

from dataclasses import replace

import numpy as np

from dataset_spec.assets import PedestrianAsset
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from dataset_spec.model import suggest_choice
from pycontrol.scene.model import Mesh
from pycontrol.scene.skinning.binding import merge_meshes, select_top_influences
from pycontrol.world.actors.custom_models import Character
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.asset_geometry import read_asset_geometry
from pycontrol.world.importers.gltf.clips import build_clip_character
from pycontrol.world.importers.gltf.document import Document
from pycontrol.world.importers.gltf.landmarks import estimate_landmarks_from_shape, find_landmarks_from_rig
from pycontrol.world.importers.gltf.retargeting import build_retargeted_character

_CLIP_KEYWORDS = {"walk": ("walk",), "stand": ("idle", "stand"), "jump": ("jump",)}


def read_person(asset: PedestrianAsset) -> Character:
    geometry = read_asset_geometry(asset, Label.PERSON)
    (depth, width, height), document = geometry.size, geometry.model.document
    if depth > 1.5 * height:
        raise FogtownError(f"{document.name} is lying down; export it with +y up")
    geometry.validate_extent("a person", 2, 0.8, 1.7, 2.3)
    if depth > 1.3 * width:
        raise FogtownError(
            f"{document.name} is deeper ({depth:.2f} m) than it is wide ({width:.2f} m), so it seems to face sideways; "
            "set forward to the axis that it faces along"
        )
    mesh = merge_meshes([part if part.skin else _bind_rigidly(node, part) for node, part in geometry.parts])
    animations = [_find_animation(document, action, getattr(asset.clips, action)) for action in _CLIP_KEYWORDS]
    if animations[0]:
        return build_clip_character(geometry, mesh, animations)
    if document.gltf.animations:
        document.warn("no clip name contains 'walk', so the built-in walk is used; to select a clip, set clips.walk")
    if (landmarks := find_landmarks_from_rig(geometry, mesh)) is None:
        document.warn("it has no rig with legs, arms and a spine, so its joints are guessed from its shape")
    character = build_retargeted_character(mesh, landmarks or estimate_landmarks_from_shape(mesh))
    if -character.sole["heel_x"] > 1.5 * character.sole["toe_x"]:
        opposite_axis = asset.forward.translate(str.maketrans("+-", "-+"))
        raise FogtownError(f"{document.name}: its toes point backwards; set forward: {opposite_axis}")
    return character


def _bind_rigidly(node: int, part: Mesh) -> Mesh:
    """Bind every vertex of `part` to `node`, as for a hat on a head or a robot's limb."""
    count = len(part.positions)
    return replace(part, skin=select_top_influences(np.full((count, 4), node), np.tile([1.0, 0, 0, 0], (count, 1))))


def _find_animation(document: Document, action: str, requested_name: str | None) -> schema.Animation | None:
    animations_by_name = {
        animation.name or str(index): animation for index, animation in enumerate(document.gltf.animations)
    }
    if requested_name is not None:
        if requested_name not in animations_by_name:
            remedy = (
                suggest_choice(requested_name, animations_by_name)
                if animations_by_name
                else "it has none, so remove clips"
            )
            raise FogtownError(f"{document.name} has no clip {requested_name!r}; {remedy}")
        return animations_by_name[requested_name]
    matching_names = [
        name for name in animations_by_name if any(word in name.lower() for word in _CLIP_KEYWORDS[action])
    ]
    return (
        animations_by_name[min(matching_names, key=lambda name: (len(name), "loop" not in name.lower()))]
        if matching_names
        else None
    )
